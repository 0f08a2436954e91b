/* fixed_point.h: gradients as integers, so that their sums do not depend on order.
 *
 * A gradient is rounded to a grid set by the largest, and only then multiplied by its row's weight,
 * so a whole-number weight equals that many copies of the row. The grid has 16 bits where there is
 * much data and most of it is within 256 times of the largest, and else 31. Weights too large to be
 * counts of rows would magnify that rounding, so they are applied first. */
#ifndef LIN_TREES_FIXED_POINT_H
#define LIN_TREES_FIXED_POINT_H

#include "trees/growth.h"
#include "trees/portable_math.h"

#include <math.h>

enum { LIN_NARROW_BITS = 15, LIN_WIDE_BITS = 30, LIN_SUM_BITS = 62, LIN_COUNT_BITS = 52 };

/* The total weight from which 16 bits may be used. */
#define LIN_AMPLE_WEIGHT 65536.0
/* A total weight above this cannot be a count of rows. */
#define LIN_COUNTABLE_WEIGHT 0x1p31

typedef struct lin_scale {
    double g_grid, h_grid; /* steps in 1 */
    double weight;         /* integers in a weight of 1 */
    double g_unit, h_unit; /* what 1 in a sum stands for */
    double most;           /* steps in a gradient */
    bool weigh_first;
    bool packed; /* a row is one word: g in the high half, h in the low */
} lin_scale;

LIN_PORTABLE double lin_power_of_two(int exponent)
{
    return lin_f64_of_bits((uint64_t)(1023 + exponent) << 52);
}

/* They order as the magnitudes do, and NaN is the largest. */
LIN_PORTABLE uint32_t lin_magnitude_bits(float value)
{
    return lin_bits_of_f32(value) & 0x7FFFFFFFU;
}

LIN_PORTABLE bool lin_bits_are_finite(uint32_t magnitude)
{
    return magnitude < 0x7F800000U;
}

LIN_PORTABLE float lin_row_weight(const lin_growth *job, int64_t row)
{
    return job->weights ? job->weights[row] : 1;
}

/* What the row adds to header->ample[which], for `value` its g (0) or h (1). */
LIN_PORTABLE uint64_t lin_count_row(const lin_growth *job, uint32_t largest, float value,
                                    float weight)
{
    const uint32_t factor_256 = 8U << 23;
    if (lin_magnitude_bits(value) + factor_256 < largest) return 0;
    return (uint64_t)(weight * lin_power_of_two(LIN_COUNT_BITS - job->weight_exponent));
}

/* Once tree_measure and tree_count have run. */
LIN_PORTABLE lin_scale lin_scale_of(const lin_growth *job, const lin_tree_header *header)
{
    double half = job->total_weight * lin_power_of_two(LIN_COUNT_BITS - 1 - job->weight_exponent);
    bool narrow =
        job->may_narrow && (double)header->ample[0] >= half && (double)header->ample[1] >= half;
    int bits = narrow ? LIN_NARROW_BITS : LIN_WIDE_BITS;
    /* Every value is below 2 to the power of its exponent field less 126. */
    int g_exponent = bits + 126 - (int)(header->largest[0] >> 23);
    int h_exponent = bits + 127 - (int)(header->largest[1] >> 23);

    lin_scale scale;
    scale.weigh_first = job->total_weight > LIN_COUNTABLE_WEIGHT;
    scale.packed = narrow && !job->weighted;
    int weight_exponent = job->weighted ? LIN_SUM_BITS - 1 - bits - job->weight_exponent : 0;
    scale.g_grid = lin_power_of_two(g_exponent);
    scale.h_grid = lin_power_of_two(h_exponent);
    scale.weight = lin_power_of_two(weight_exponent);
    scale.g_unit = lin_power_of_two(-g_exponent - weight_exponent);
    scale.h_unit = lin_power_of_two(-h_exponent - weight_exponent);
    scale.most = lin_power_of_two(bits) - 1;
    return scale;
}

/* A hessian has no sign, and so one more bit. A negative one counts as 0, and so does NaN, which
 * the grower reports. */
LIN_PORTABLE lin_sums lin_fix_row(const lin_scale *scale, lin_gradient gradient,
                                  const float *weight)
{
    double g = gradient.g * scale->g_grid, h = gradient.h * scale->h_grid;
    double most_h = 2 * scale->most + 1;
    g = g >= -scale->most ? (g < scale->most ? g : scale->most) : g == g ? -scale->most : 0;
    h = h > 0 ? (h < most_h ? h : most_h) : 0;
    if (weight && scale->weigh_first) {
        double factor = *weight * scale->weight;
        lin_sums weighted = {(int64_t)rint(g * factor), (int64_t)rint(h * factor)};
        return weighted;
    }
    g = rint(g);
    h = rint(h);
    if (weight) {
        /* In integers where it can be, since a double would round a large product. */
        double factor = *weight * scale->weight;
        int64_t whole = (int64_t)factor;
        double rest = factor - (double)whole;
        lin_sums weighted = {(int64_t)g * whole + (int64_t)rint(g * rest),
                             (int64_t)h * whole + (int64_t)rint(h * rest)};
        return weighted;
    }
    lin_sums plain = {(int64_t)g, (int64_t)h};
    return plain;
}

LIN_PORTABLE uint32_t lin_pack(lin_sums row)
{
    return (uint32_t)row.g << 16 | (uint32_t)row.h;
}

LIN_PORTABLE lin_sums lin_unpack(uint32_t word)
{
    lin_sums row = {(int32_t)word >> 16, word & 0xFFFF};
    return row;
}

LIN_PORTABLE lin_sums lin_sums_add(lin_sums a, lin_sums b)
{
    lin_sums sum = {a.g + b.g, a.h + b.h};
    return sum;
}

LIN_PORTABLE lin_sums lin_sums_less(lin_sums a, lin_sums b)
{
    lin_sums difference = {a.g - b.g, a.h - b.h};
    return difference;
}

LIN_PORTABLE bool lin_sums_empty(lin_sums sums)
{
    return sums.g == 0 && sums.h == 0;
}

#endif
