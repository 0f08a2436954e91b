/* cuts_counters.h: counting a table's cells within chosen ranges of each column's values.
 *
 *   kernel        job             result
 *   count_cells   lin_count_job   adds the cells of rows that weigh anything to the counters of
 *                                 their zones; a device takes dense tables only
 *
 * Values are orders, as in cuts_rule.h. Absent cells are not counted. */
#ifndef LIN_TREES_CUTS_COUNTERS_H
#define LIN_TREES_CUTS_COUNTERS_H

#include "trees/cuts_rule.h"

/* Starts from zeros. */
typedef struct lin_counter {
    unsigned long long cells, weight; /* the second only if the job has weights */
    uint32_t inverted_low, high;
} lin_counter;

/* Its counters share its range evenly. If `factor` is 0 they list its cells instead: each takes one
 * cell's `high` and `weight`, and the `cells` of the first says how many have come. */
typedef struct lin_zone {
    uint32_t low, high;
    uint32_t first_counter, counters;
    uint64_t factor; /* counters for each order, times 2^32 */
} lin_zone;

/* A column's zones ascend. */
typedef struct lin_zone_list {
    uint32_t first, count;
} lin_zone_list;

typedef struct lin_count_job {
    lin_table table;
    const uint64_t *weights; /* as in lin_cut_job */
    const lin_zone_list *columns;
    const lin_zone *zones;
    const uint32_t *lows; /* of the zones, packed for searching */
    lin_counter *counters;
} lin_count_job;

/* The only zone that can hold the order, in a column that has any. */
LIN_PORTABLE const lin_zone *lin_nearest_zone(const lin_count_job *job, lin_zone_list list,
                                              uint32_t order)
{
    while (list.count > 1) {
        uint32_t half = list.count / 2;
        list.first += half & (0U - (job->lows[list.first + half] <= order));
        list.count -= half;
    }
    return &job->zones[list.first];
}

LIN_PORTABLE bool lin_zone_holds(const lin_zone *zone, uint32_t order)
{
    return order - zone->low <= zone->high - zone->low;
}

LIN_PORTABLE lin_counter *lin_counter_of(const lin_count_job *job, const lin_zone *zone,
                                         uint32_t order)
{
    return &job->counters[zone->first_counter + ((order - zone->low) * zone->factor >> 32)];
}

#endif
