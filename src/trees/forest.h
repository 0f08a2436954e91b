/* forest.h: the trees of one training, and their entry in the cache.
 *
 * The key leaves out the round count, so a longer training resumes from a shorter one, and a
 * shorter one is cut from a longer. */
#ifndef LIN_TREES_FOREST_H
#define LIN_TREES_FOREST_H

#include "trees/bin_tree.h"

/* Start from `{0}`, which is never cached. */
typedef struct lin_forest {
    LIN_VECTOR(lin_value *) trees; /* round by round, each a lin_bin_tree */
    bool keyed;
    lin_key key;
    size_t cached; /* how many of the trees came from the cache */
} lin_forest;

/* Keys the forest and takes what the cache has. `start_margins` is NULL or [row][output]. */
LIN_CHECKED lin_status lin_forest_recall(lin_forest *forest, lin_engine *engine,
                                         const lin_bins *bins, const lin_tree_params *params,
                                         const lin_targets *targets, const float *start_margins,
                                         int outputs, int first_round, lin_error *err);
/* Gives the cache the whole rounds, if there are more than it had. */
void lin_forest_remember(const lin_forest *forest, lin_engine *engine, int outputs,
                         double seconds_per_tree);
void lin_forest_free(lin_forest *forest);

static inline const lin_bin_tree *lin_forest_tree(const lin_forest *forest, size_t index)
{
    return forest->trees.items[index]->opaque.object;
}

#endif
