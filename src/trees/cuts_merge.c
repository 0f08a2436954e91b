/* cuts_merge.c: adds up what each rank has counted of its rows. */
#include "trees/cuts_counting.h"

#include <stdlib.h>

enum { ZONES_AT_ONCE = 1 << 12, COUNTERS_AT_ONCE = 1 << 15 };

/* Moves a zone's listed cells behind those of the earlier ranks. */
static void shift_listed(const lin_zone *zone, lin_counter *listed, uint64_t earlier)
{
    uint64_t cells = listed->cells;
    earlier = LIN_MIN(earlier, zone->counters);
    size_t count = LIN_MIN(cells, zone->counters - earlier);
    listed->cells = 0;
    memmove(listed + earlier, listed, count * sizeof *listed);
    memset(listed, 0, earlier * sizeof *listed);
    listed->cells = cells;
}

static lin_status shift_zones(lin_ranks *ranks, const lin_zone *const *zones, size_t count,
                              lin_counter *counters, lin_error *err)
{
    uint32_t own[ZONES_AT_ONCE] = {0};
    for (size_t i = 0; i < count; i++)
        own[i] = (uint32_t)LIN_MIN(counters[zones[i]->first_counter].cells, zones[i]->counters);
    lin_gathered all;
    lin_status status = lin_ranks_gather(ranks, own, count * sizeof *own, &all, err);
    for (size_t i = 0; status == LIN_OK && i < count; i++) {
        uint64_t earlier = 0;
        for (int rank = 0; rank < lin_own_rank(ranks); rank++)
            earlier += ((const uint32_t *)(all.data + all.starts[rank]))[i];
        shift_listed(zones[i], counters + zones[i]->first_counter, earlier);
    }
    lin_gathered_free(&all);
    return status;
}

/* After this no two ranks list a cell in one counter, so lists add up as counts do. */
static lin_status keep_lists_apart(lin_ranks *ranks, const lin_count_job *job, lin_error *err)
{
    const lin_zone *waiting[ZONES_AT_ONCE];
    size_t count = 0;
    for (const lin_zone_list *list = job->columns; list < job->columns + job->table.cols; list++) {
        for (uint32_t i = list->first; i < list->first + list->count; i++) {
            if (job->zones[i].factor == 0) waiting[count++] = &job->zones[i];
            if (count < ZONES_AT_ONCE) continue;
            LIN_TRY(shift_zones(ranks, waiting, count, job->counters, err));
            count = 0;
        }
    }
    return count > 0 ? shift_zones(ranks, waiting, count, job->counters, err) : LIN_OK;
}

/* `words` has room for two for each counter. */
static lin_status merge_some(lin_ranks *ranks, lin_counter *counters, size_t count, bool weighted,
                             int64_t *words, lin_error *err)
{
    int64_t *second = words + count;
    for (size_t i = 0; i < count; i++) {
        words[i] = (int64_t)counters[i].cells;
        second[i] = (int64_t)counters[i].weight;
    }
    LIN_TRY(lin_ranks_reduce(ranks, LIN_COMBINE_SUM, words, weighted ? 2 * count : count, err));
    for (size_t i = 0; i < count; i++) {
        counters[i].cells = (uint64_t)words[i];
        counters[i].weight = weighted ? (uint64_t)second[i] : 0;
        words[i] = counters[i].inverted_low;
        second[i] = counters[i].high;
    }
    LIN_TRY(lin_ranks_reduce(ranks, LIN_COMBINE_MAX, words, 2 * count, err));
    for (size_t i = 0; i < count; i++) {
        counters[i].inverted_low = (uint32_t)words[i];
        counters[i].high = (uint32_t)second[i];
    }
    return LIN_OK;
}

lin_status lin_merge_counters(lin_ranks *ranks, const lin_count_job *job, size_t count,
                              bool weighted, lin_error *err)
{
    LIN_TRY(keep_lists_apart(ranks, job, err));
    int64_t *words = malloc(sizeof *words * 2 * COUNTERS_AT_ONCE);
    lin_status status = words ? LIN_OK : lin_fail_memory(err);
    for (size_t done = 0; status == LIN_OK && done < count; done += COUNTERS_AT_ONCE)
        status = merge_some(ranks, job->counters + done,
                            LIN_MIN(count - done, (size_t)COUNTERS_AT_ONCE), weighted, words, err);
    free(words);
    return status;
}
