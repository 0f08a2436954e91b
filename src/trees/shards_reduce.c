/* shards_reduce.c: folds the shards' arrays on the host, a window of neighbouring ranges at a time.
 */
#include "trees/shards.h"

/* A transfer's latency costs as much as a gap of this size. */
enum { MOST_GAP_BYTES = 128 << 10, WINDOW_BYTES = 8 << 20 };

static void fold_range(lin_fold fold, void *restrict into, const void *restrict from, size_t bytes)
{
    uint64_t *wide = into;
    uint32_t *narrow = into;
    for (size_t i = 0; fold == LIN_FOLD_SUM_64 && i < bytes / sizeof *wide; i++)
        wide[i] += ((const uint64_t *)from)[i];
    for (size_t i = 0; fold == LIN_FOLD_MAX_64 && i < bytes / sizeof *wide; i++)
        wide[i] = LIN_MAX(wide[i], ((const uint64_t *)from)[i]);
    for (size_t i = 0; fold == LIN_FOLD_MAX_32 && i < bytes / sizeof *narrow; i++)
        narrow[i] = LIN_MAX(narrow[i], ((const uint32_t *)from)[i]);
}

static size_t end_of(const lin_byte_range *range)
{
    return range->offset + range->bytes;
}

static lin_status reduce_window(lin_shards *shards, const lin_reduction *window,
                                lin_workspace *host, lin_error *err)
{
    const lin_byte_range *first = window->ranges, *end = first + window->range_count;
    size_t start = first->offset, bytes = end_of(end - 1) - start;
    char *total = NULL, *part = NULL;
    LIN_TRY(lin_workspace_take(host, LIN_MAX(bytes, 1), &total, err));
    LIN_TRY(lin_workspace_take(host, LIN_MAX(bytes, 1), &part, err));
    for (int i = 0; i < shards->count; i++) {
        LIN_TRY(lin_workspace_get(&shards->items[i].space, i == 0 ? total : part,
                                  (char *)window->arrays[i] + start, bytes, err));
        for (const lin_byte_range *range = first; i > 0 && range < end; range++)
            fold_range(window->fold, total + (range->offset - start),
                       part + (range->offset - start), range->bytes);
    }
    for (int i = 0; i < shards->count; i++)
        LIN_TRY(lin_workspace_put(&shards->items[i].space, (char *)window->arrays[i] + start, total,
                                  bytes, err));
    return LIN_OK;
}

lin_status lin_reduce(lin_shards *shards, const lin_reduction *reduction, lin_error *err)
{
    const lin_byte_range *next = reduction->ranges, *end = next + reduction->range_count;
    lin_status status = LIN_OK;
    while (status == LIN_OK && shards->count > 1 && next < end) {
        lin_reduction window = {reduction->fold, reduction->arrays, next++, 1};
        for (; next < end && next->offset - end_of(next - 1) <= MOST_GAP_BYTES &&
               end_of(next) - window.ranges->offset <= WINDOW_BYTES;
             next++)
            window.range_count++;
        lin_workspace host = lin_workspace_open(shards->items[0].space.task.engine, LIN_HOST);
        status = reduce_window(shards, &window, &host, err);
        lin_workspace_release(&host, 0);
    }
    return status;
}
