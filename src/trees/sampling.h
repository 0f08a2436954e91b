/* sampling.h: choices of rows and features, from counters. No state is kept, so no order matters.
 */
#ifndef LIN_TREES_SAMPLING_H
#define LIN_TREES_SAMPLING_H

#include "trees/growth.h"

/* SplitMix64's finaliser, over a key and a counter. */
LIN_PORTABLE uint64_t lin_mix(uint64_t key, uint64_t counter)
{
    uint64_t x = key + (counter + 1) * UINT64_C(0x9E3779B97F4A7C15);
    x = (x ^ x >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    x = (x ^ x >> 27) * UINT64_C(0x94D049BB133111EB);
    return x ^ x >> 31;
}

/* `row` counts from the block's first. */
LIN_PORTABLE bool lin_in_bag(const lin_growth *job, int64_t row)
{
    if (job->weights && job->weights[row] == 0) return false;
    if (job->rules.subsample >= 1) return true;
    uint32_t draw = (uint32_t)(lin_mix(job->round_key, (uint64_t)(job->first_row + row)) >> 32);
    return (double)draw < job->rules.subsample * 0x1p32;
}

/* Where a shuffle of 0 to count - 1 puts `index`: a Feistel network, repeated until in range. */
LIN_PORTABLE int32_t lin_shuffled(uint64_t key, int32_t index, int32_t count)
{
    int half = 1;
    while ((int64_t)1 << 2 * half < count)
        half++;
    uint32_t mask = (1U << half) - 1, place = (uint32_t)index;
    do {
        for (uint64_t round = 0; round < 6; round++) {
            uint32_t low = place & mask, high = place >> half;
            place = low << half | ((high ^ (uint32_t)lin_mix(key, round << 32 | low)) & mask);
        }
    } while (place >= (uint32_t)count);
    return (int32_t)place;
}

/* Keeps a `share` of *count items, and says whether *index is among them, renumbering it. */
LIN_PORTABLE bool lin_survives(uint64_t key, double share, int32_t *index, int32_t *count)
{
    if (share >= 1) return true;
    *index = lin_shuffled(key, *index, *count);
    *count = LIN_MAX(1, (int32_t)(share * *count));
    return *index < *count;
}

LIN_PORTABLE bool lin_tree_has_feature(const lin_growth *job, int32_t feature)
{
    int32_t count = job->feature_count;
    return lin_survives(job->tree_key, job->rules.colsample_bytree, &feature, &count);
}

/* Column sampling by tree, level and node, and interaction constraints. */
LIN_PORTABLE bool lin_may_split_on(const lin_growth *job, const lin_grown_node *node,
                                   int32_t feature)
{
    if (job->interaction_groups && node->parent != LIN_NO_NODE &&
        !(node->groups & job->interaction_groups[feature]) &&
        job->nodes[node->parent].split.feature != feature)
        return false;
    const lin_growth_rules *rules = &job->rules;
    int32_t count = job->feature_count;
    return lin_survives(job->tree_key, rules->colsample_bytree, &feature, &count) &&
           (rules->colsample_bylevel >= 1 ||
            lin_survives(lin_mix(job->tree_key, (uint64_t)node->depth + 2),
                         rules->colsample_bylevel, &feature, &count)) &&
           lin_survives(node->key, rules->colsample_bynode, &feature, &count);
}

#endif
