/* cuts_rule.h: the choice of one column's cuts, which every device compiles.
 *
 * It sees a column only as runs of equal values along an axis of summed weight, and compares
 * ratios exactly. So neither the order of rows nor the unit of weight can change it. */
#ifndef LIN_TREES_CUTS_RULE_H
#define LIN_TREES_CUTS_RULE_H

#include "base/status.h"
#include "trees/bins_jobs.h"

/* Both sort after every value. */
#define LIN_ORDER_MISSING UINT32_C(0xFFFFFFFE)
#define LIN_ORDER_DROPPED UINT32_C(0xFFFFFFFF)

/* An integer that sorts as the value does. */
LIN_PORTABLE uint32_t lin_order_of(float value)
{
    float without_negative_zero = value + 0.0F;
    uint32_t bits;
    memcpy(&bits, &without_negative_zero, sizeof bits);
    uint32_t order = bits ^ ((0U - (bits >> 31)) | UINT32_C(0x80000000));
    return isnan(value) ? LIN_ORDER_MISSING : order;
}

LIN_PORTABLE float lin_order_value(uint32_t order)
{
    uint32_t bits = order >> 31 ? order ^ UINT32_C(0x80000000) : ~order;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A column's cells in rising order, without the missing ones and those of weight 0. */
typedef struct lin_sorted_column {
    const uint32_t *orders; /* cell i is orders[i * step] */
    int64_t step, count;
    const uint64_t *sums; /* sums[i] - base weighs cells 0 to i; NULL if each cell weighs 1 */
    uint64_t base;
    bool has_missing;
    /* NULL, unless cells stand for ranges of values: whether the one at a position hides some. */
    bool (*must_guess)(const struct lin_sorted_column *column, uint64_t position);
} lin_sorted_column;

/* All the cells of one value. They take up [start, end) of the column's weight. */
typedef struct lin_value_run {
    uint64_t start, end;
    uint32_t order;
} lin_value_run;

/* The values that weigh `least` or more, and the stretches of lighter ones between them. */
typedef struct lin_heavy_values {
    uint64_t least, light_weight;
    int32_t count, stretches;
} lin_heavy_values;

typedef unsigned __int128 lin_wide_weight;

LIN_PORTABLE uint64_t lin_weight_before(const lin_sorted_column *column, int64_t cell)
{
    if (!column->sums || cell == 0) return (uint64_t)cell;
    return column->sums[cell - 1] - column->base;
}

/* How many cells in a row equal `cell`, going in `direction` through at most `room` others. */
LIN_PORTABLE int64_t lin_equal_neighbours(const lin_sorted_column *column, int64_t cell,
                                          int64_t direction, int64_t room)
{
    const uint32_t *from = column->orders + cell * column->step;
    int64_t step = direction * column->step, equal = 0, leap = 1;
    for (; equal + leap <= room && from[(equal + leap) * step] == *from; leap *= 2)
        equal += leap;
    for (leap /= 2; leap > 0; leap /= 2)
        if (equal + leap <= room && from[(equal + leap) * step] == *from) equal += leap;
    return equal;
}

/* `position` is below the column's weight. */
LIN_PORTABLE int64_t lin_cell_at(const lin_sorted_column *column, uint64_t position)
{
    int64_t cell = column->sums ? 0 : (int64_t)position;
    for (int64_t high = column->sums ? column->count - 1 : cell; cell < high;) {
        int64_t middle = (cell + high) / 2;
        if (column->sums[middle] - column->base <= position)
            cell = middle + 1;
        else
            high = middle;
    }
    return cell;
}

LIN_PORTABLE lin_value_run lin_run_at(const lin_sorted_column *column, uint64_t position)
{
    int64_t cell = lin_cell_at(column, position);
    int64_t first = cell - lin_equal_neighbours(column, cell, -1, cell);
    int64_t last = cell + lin_equal_neighbours(column, cell, 1, column->count - 1 - cell);
    lin_value_run run = {lin_weight_before(column, first), lin_weight_before(column, last + 1),
                         column->orders[cell * column->step]};
    return run;
}

/* The first run from `position` on that weighs `least`, or an empty one at the column's end. */
LIN_PORTABLE lin_value_run lin_next_heavy(const lin_sorted_column *column, uint64_t position,
                                          uint64_t least)
{
    uint64_t total = lin_weight_before(column, column->count);
    while (least <= total - position) {
        lin_value_run run = lin_run_at(column, position + least - 1);
        if (run.end - run.start >= least) return run;
        position = run.end;
    }
    lin_value_run none = {total, total, 0};
    return none;
}

/* A value is heavy if it would fill a bin. Setting those aside makes the other bins smaller, which
 * may make more values heavy. The column has over `bins` distinct values. */
LIN_PORTABLE lin_heavy_values lin_find_heavy(const lin_sorted_column *column, int32_t bins)
{
    const int most_rounds = 16;
    uint64_t total = lin_weight_before(column, column->count);
    lin_heavy_values heavy = {0, total, 0, 1};
    for (int round = 0; round < most_rounds; round++) {
        uint64_t light_bins = (uint64_t)(bins - heavy.count);
        lin_heavy_values found = {(heavy.light_weight + light_bins - 1) / light_bins, 0, 0, 0};
        for (uint64_t position = 0; position < total;) {
            lin_value_run run = lin_next_heavy(column, position, found.least);
            found.light_weight += run.start - position;
            found.stretches += run.start > position;
            found.count += run.end > run.start;
            position = run.end;
        }
        if (found.count == heavy.count) return found;
        heavy = found;
    }
    return heavy;
}

/* Cuts [start, end) into at most `bins` of about equal weight, and returns how many. */
LIN_PORTABLE int32_t lin_cut_evenly(const lin_sorted_column *column, uint64_t start, uint64_t end,
                                    int32_t bins, float *values)
{
    int32_t made = 0;
    while (made < bins && start < end) {
        uint64_t left = (uint64_t)(bins - made), weight = end - start;
        values[made++] = lin_order_value(lin_run_at(column, start).order);
        if (left == 1) break;
        if (column->must_guess && column->must_guess(column, start + weight / left)) {
            start += weight < left ? 1 : (weight + (left - 1) / 2) / left;
            continue;
        }
        lin_value_run run = lin_run_at(column, start + weight / left);
        bool start_is_nearer = (lin_wide_weight)weight * 2 <=
                               (lin_wide_weight)(run.start + run.end - 2 * start) * left;
        start = start_is_nearer && run.start > start ? run.start : run.end;
    }
    return made;
}

/* Each stretch gets a bin, if there are enough for that, and a share of the rest by its weight. */
LIN_PORTABLE int32_t lin_cut_around_heavy(const lin_sorted_column *column, int32_t bins,
                                          float *values)
{
    uint64_t total = lin_weight_before(column, column->count), light_weight = 0;
    lin_heavy_values heavy = lin_find_heavy(column, bins);
    int32_t each = heavy.count + heavy.stretches <= bins;
    int32_t spare = bins - heavy.count - each * heavy.stretches, made = 0, promised = 0;
    for (uint64_t position = 0; position < total;) {
        lin_value_run run = lin_next_heavy(column, heavy.count ? position : total, heavy.least);
        if (run.start > position) {
            light_weight += run.start - position;
            promised += each;
            int32_t share =
                (int32_t)((lin_wide_weight)light_weight * spare / LIN_MAX(heavy.light_weight, 1));
            made +=
                lin_cut_evenly(column, position, run.start, promised + share - made, values + made);
        }
        if (run.end > run.start) {
            values[made++] = lin_order_value(run.order);
            promised++;
        }
        position = run.end;
    }
    values[0] = lin_order_value(column->orders[0]);
    return made;
}

LIN_PORTABLE int32_t lin_bins_to_fill(const lin_cut_job *job, int64_t col,
                                      const lin_sorted_column *column)
{
    const lin_column_cuts *cuts = &job->columns[col];
    return cuts->categorical ? cuts->room : job->max_bin - column->has_missing;
}

/* Fills in the job's results for one column. */
LIN_PORTABLE void lin_cut_column(const lin_cut_job *job, int64_t col,
                                 const lin_sorted_column *column)
{
    lin_column_cuts *cuts = &job->columns[col];
    float *values = job->values + cuts->first_value;
    int32_t bins = lin_bins_to_fill(job, col, column), made = 0;
    uint64_t total = lin_weight_before(column, column->count), position = 0;
    while (made < bins && position < total) {
        lin_value_run run = lin_run_at(column, position);
        values[made++] = lin_order_value(run.order);
        position = run.end;
    }
    if (position < total && !cuts->categorical) made = lin_cut_around_heavy(column, bins, values);
    cuts->count = made;
    cuts->has_missing = column->has_missing;
}

#endif
