/* shards_reduce.c: folds the shards' arrays on the host, a window of neighbouring ranges at a time.
 */
#include "trees/shards.h"

#include <string.h>

/* A transfer's latency costs as much as a gap of this size. A collective's costs more, and skips
 * gaps. */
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

/* Copies the ranges of `array`, which begins at the window's first, to `words` or back. */
static size_t pack(const lin_reduction *window, char *array, int64_t *words, bool back)
{
    size_t count = 0;
    for (size_t r = 0; r < window->range_count; r++) {
        char *own = array + (window->ranges[r].offset - window->ranges->offset);
        size_t bytes = window->ranges[r].bytes;
        if (window->fold != LIN_FOLD_MAX_32) {
            memcpy(back ? own : (char *)(words + count), back ? (char *)(words + count) : own,
                   bytes);
            count += bytes / sizeof *words;
            continue;
        }
        for (uint32_t *narrow = (uint32_t *)own; (char *)narrow < own + bytes; narrow++, count++)
            if (back)
                *narrow = (uint32_t)words[count];
            else
                words[count] = *narrow;
    }
    return count;
}

/* No maximum is of numbers above INT64_MAX. */
static lin_status fold_ranks(lin_ranks *ranks, const lin_reduction *window, char *array,
                             lin_workspace *host, lin_error *err)
{
    size_t bytes = 0;
    for (size_t r = 0; r < window->range_count; r++)
        bytes += window->ranges[r].bytes;
    int64_t *words = NULL;
    LIN_TRY(lin_workspace_take(host, (window->fold == LIN_FOLD_MAX_32 ? 2 : 1) * bytes + 1, &words,
                               err));
    size_t count = pack(window, array, words, false);
    LIN_TRY(lin_ranks_reduce(ranks,
                             window->fold == LIN_FOLD_SUM_64 ? LIN_COMBINE_SUM : LIN_COMBINE_MAX,
                             words, count, err));
    pack(window, array, words, true);
    return LIN_OK;
}

static lin_status reduce_window(lin_shards *shards, const lin_reduction *window,
                                lin_workspace *host, lin_error *err)
{
    const lin_byte_range *first = window->ranges, *end = first + window->range_count;
    size_t start = first->offset, bytes = end_of(end - 1) - start;
    if (shards->count == 1 && shards->items[0].space.task.side == LIN_HOST)
        return fold_ranks(shards->ranks, window, (char *)window->arrays[0] + start, host, err);

    char *total = NULL, *part = NULL;
    LIN_TRY(lin_workspace_take(host, LIN_MAX(bytes, 1), &total, err));
    if (shards->count > 1) LIN_TRY(lin_workspace_take(host, LIN_MAX(bytes, 1), &part, err));
    for (int i = 0; i < shards->count; i++) {
        LIN_TRY(lin_workspace_get(&shards->items[i].space, i == 0 ? total : part,
                                  (char *)window->arrays[i] + start, bytes, err));
        for (const lin_byte_range *range = first; i > 0 && range < end; range++)
            fold_range(window->fold, total + (range->offset - start),
                       part + (range->offset - start), range->bytes);
    }
    if (shards->ranks) LIN_TRY(fold_ranks(shards->ranks, window, total, host, err));
    for (int i = 0; i < shards->count; i++)
        LIN_TRY(lin_workspace_put(&shards->items[i].space, (char *)window->arrays[i] + start, total,
                                  bytes, err));
    return LIN_OK;
}

lin_status lin_reduce(lin_shards *shards, const lin_reduction *reduction, lin_error *err)
{
    const lin_byte_range *next = reduction->ranges, *end = next + reduction->range_count;
    lin_status status = LIN_OK;
    size_t most_gap = shards->ranks ? WINDOW_BYTES : MOST_GAP_BYTES;
    while (status == LIN_OK && lin_shards_are_several(shards) && next < end) {
        lin_reduction window = {reduction->fold, reduction->arrays, next++, 1};
        for (; next < end && next->offset - end_of(next - 1) <= most_gap &&
               end_of(next) - window.ranges->offset <= WINDOW_BYTES;
             next++)
            window.range_count++;
        lin_workspace host = lin_workspace_open(shards->items[0].space.task.engine, LIN_HOST);
        status = reduce_window(shards, &window, &host, err);
        lin_workspace_release(&host, 0);
    }
    return status;
}
