/* plan.h: which candidates share their trees, and in what order they are fitted.
 *
 * A family is the candidates that grow the same trees and differ in how many they keep. Its longest
 * comes first, so that the cache gives the others as prefixes. A family in one fold is the unit of
 * work, and any subset of a plan's families is a plan. */
#ifndef LIN_SEARCH_PLAN_H
#define LIN_SEARCH_PLAN_H

#include "search/space.h"

typedef struct lin_family {
    const size_t *members; /* candidates */
    size_t count;
    double levels; /* of all its trees together, by model */
} lin_family;

/* Those that share bins are adjacent, the costliest first. It depends on the candidates alone. */
typedef struct lin_plan {
    lin_family *families;
    size_t count;
    size_t *members;
} lin_plan;

/* Free *out on failure too. */
LIN_CHECKED lin_status lin_plan_search(const lin_candidates *candidates, const lin_targets *targets,
                                       lin_plan *out, lin_error *err);
void lin_plan_free(lin_plan *plan);

/* Trees in a round, and the most leaves in each. */
int lin_trees_per_round(const lin_tree_params *params, const lin_targets *targets);
double lin_most_leaves(const lin_tree_params *params, const lin_targets *targets);

#endif
