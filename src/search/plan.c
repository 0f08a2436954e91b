#include "search/plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct entry {
    lin_key trees;
    int rounds;
    size_t candidate;
} entry;

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_trees_then_longest(const void *first, const void *second)
{
    const entry *a = first, *b = second;
    int order = memcmp(&a->trees, &b->trees, sizeof a->trees);
    if (order == 0) order = COMPARE(b->rounds, a->rounds);
    return order ? order : COMPARE(a->candidate, b->candidate);
}

static int by_bins_then_costliest(const void *first, const void *second, void *candidates)
{
    const lin_family *a = first, *b = second;
    const lin_candidate *all = candidates;
    int order = COMPARE(all[*b->members].params.max_bin, all[*a->members].params.max_bin);
    if (order == 0) order = COMPARE(b->levels, a->levels);
    return order ? order : COMPARE(*a->members, *b->members);
}

int lin_trees_per_round(const lin_tree_params *params, const lin_targets *targets)
{
    return LIN_MAX(LIN_MAX(params->loss.classes, params->loss.quantile_count), targets->columns);
}

double lin_most_leaves(const lin_tree_params *params, const lin_targets *targets)
{
    const lin_growth_rules *rules = &params->growth;
    double leaves = fmin((double)targets->rows, rules->max_leaves ? rules->max_leaves : INFINITY);
    return rules->max_depth ? fmin(leaves, ldexp(1, rules->max_depth)) : leaves;
}

lin_status lin_plan_search(const lin_candidates *candidates, const lin_targets *targets,
                           lin_plan *out, lin_error *err)
{
    size_t count = candidates->count;
    *out = (lin_plan){.families = calloc(count, sizeof(lin_family)),
                      .members = calloc(count, sizeof(size_t))};
    entry *entries = out->families && out->members ? calloc(count, sizeof *entries) : NULL;
    if (!entries) return lin_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        const lin_tree_params *params = &candidates->items[i].params;
        entries[i] = (entry){lin_tree_params_key(params), params->rounds, i};
    }
    qsort(entries, count, sizeof *entries, by_trees_then_longest);

    for (size_t i = 0; i < count; i++) {
        out->members[i] = entries[i].candidate;
        if (i == 0 || !lin_key_equal(entries[i].trees, entries[i - 1].trees)) {
            const lin_tree_params *params = &candidates->items[out->members[i]].params;
            double trees = (double)params->rounds * lin_trees_per_round(params, targets);
            out->families[out->count++] =
                (lin_family){.members = &out->members[i],
                             .levels = 1 + trees * log2(lin_most_leaves(params, targets) + 1)};
        }
        out->families[out->count - 1].count++;
    }
    free(entries);
    qsort_r(out->families, out->count, sizeof *out->families, by_bins_then_costliest,
            candidates->items);
    return LIN_OK;
}

void lin_plan_free(lin_plan *plan)
{
    free(plan->families);
    free(plan->members);
    *plan = (lin_plan){0};
}
