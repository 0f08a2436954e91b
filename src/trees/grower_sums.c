/* grower_sums.c: the parts of a growing tree that are summed over the shards. */
#include "trees/grower.h"

#include "trees/expansion.h"

#include <stddef.h>

#define MEMBER(type, member, base)                                                                 \
    ((lin_byte_range){(base) + offsetof(type, member), sizeof(((type *)NULL)->member)})

/* The ranges count from the header. */
static lin_status reduce_tree(lin_grower *grower, lin_fold fold, const lin_byte_range *ranges,
                              size_t count, lin_error *err)
{
    void *trees[LIN_MOST_DEVICES];
    for (int shard = 0; shard < grower->shards->count; shard++)
        trees[shard] = grower->jobs[shard].header;
    return lin_reduce(grower->shards, &(lin_reduction){fold, trees, ranges, count}, err);
}

lin_status lin_sum_measure(lin_grower *grower, lin_error *err)
{
    return reduce_tree(grower, LIN_FOLD_MAX_32, &MEMBER(lin_tree_header, largest, 0), 1, err);
}

lin_status lin_sum_count(lin_grower *grower, lin_error *err)
{
    return reduce_tree(grower, LIN_FOLD_SUM_64, &MEMBER(lin_tree_header, ample, 0), 1, err);
}

lin_status lin_sum_quantise(lin_grower *grower, lin_error *err)
{
    const lin_byte_range root[] = {MEMBER(lin_grown_node, sums, lin_grown_bytes(0)),
                                   MEMBER(lin_grown_node, rows, lin_grown_bytes(0))};
    return reduce_tree(grower, LIN_FOLD_SUM_64, root, LIN_COUNT(root), err);
}

static lin_status sum_children_rows(lin_grower *grower, int32_t expansions, lin_error *err)
{
    for (int32_t slot = 0; slot < 2 * expansions; slot++)
        grower->ranges[slot] = MEMBER(
            lin_grown_node, rows, lin_grown_bytes(grower->expansions[slot / 2].left + slot % 2));
    return reduce_tree(grower, LIN_FOLD_SUM_64, grower->ranges, 2 * (size_t)expansions, err);
}

static lin_status sum_built_children(lin_grower *grower, int32_t expansions, lin_error *err)
{
    size_t bytes = (size_t)grower->jobs[0].total_bins * sizeof(lin_sums), count = 0;
    for (int32_t slot = 0; slot < 2 * expansions; slot++)
        if (lin_is_built(&grower->expansions[slot / 2], slot % 2))
            grower->ranges[count++] = (lin_byte_range){(size_t)slot * bytes, bytes};
    void *histograms[LIN_MOST_DEVICES] = {0};
    for (int shard = 0; shard < grower->shards->count; shard++)
        histograms[shard] = lin_histogram_at(&grower->jobs[shard], grower->pass, 0);
    /* A rank without rows works on the host, and no kernel has cleared its slots. */
    for (size_t i = 0; grower->rows->bins->page_count == 0 && i < count; i++)
        memset((char *)lin_histogram_at(grower->jobs, grower->pass, 0) + grower->ranges[i].offset,
               0, bytes);
    lin_reduction reduction = {LIN_FOLD_SUM_64, histograms, grower->ranges, count};
    return lin_reduce(grower->shards, &reduction, err);
}

lin_status lin_sum_histogram(lin_grower *grower, lin_error *err)
{
    if (!lin_shards_are_several(grower->shards)) return LIN_OK;
    const lin_growth *job = &grower->jobs[0];
    lin_workspace *space = &grower->shards->items[0].space;
    lin_tree_header header;
    LIN_TRY(lin_workspace_get(space, &header, job->header, sizeof header, err));
    LIN_TRY(lin_workspace_get(space, grower->expansions, job->expansions,
                              (size_t)header.expansion_count * sizeof(lin_expansion), err));
    if (grower->pass > 0 && job->rules.min_child_samples > 0)
        LIN_TRY(sum_children_rows(grower, header.expansion_count, err));
    return sum_built_children(grower, header.expansion_count, err);
}
