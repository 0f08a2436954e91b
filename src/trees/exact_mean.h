/* exact_mean.h: weighted means that do not depend on the order of their terms.
 *
 * One pass finds the largest term, which sets a grid of 62 bits. A second adds each term's steps
 * times its weight's, in 128 bits. So a row of weight 0 changes nothing, and a whole-number weight
 * equals that many copies of the row. */
#ifndef LIN_TREES_EXACT_MEAN_H
#define LIN_TREES_EXACT_MEAN_H

#include "trees/fixed_point.h"
#include "trees/portable_math.h"

enum { LIN_TOTAL_DIGITS = 4 };

typedef __int128 lin_wide;

typedef struct lin_weighting {
    const float *weights; /* or NULL */
    double scale;         /* steps in a weight of 1: a power of two that keeps `total` below 2^62 */
    int64_t total;        /* in steps */
} lin_weighting;

typedef struct lin_exact_sum {
    unsigned long long largest;                  /* lin_term_magnitude */
    unsigned long long digits[LIN_TOTAL_DIGITS]; /* sums of lin_wide_digit, not yet carried */
} lin_exact_sum;

LIN_PORTABLE int64_t lin_weight_steps(const lin_weighting *weighting, int64_t row)
{
    return (int64_t)(weighting->weights ? weighting->weights[row] * weighting->scale
                                        : weighting->scale);
}

/* They order as the magnitudes do, and NaN is the largest. */
LIN_PORTABLE uint64_t lin_term_magnitude(double term)
{
    return lin_bits_of_f64(term) & (uint64_t)INT64_MAX;
}

LIN_PORTABLE bool lin_term_is_finite(uint64_t largest)
{
    return largest >> 52 < 0x7FF;
}

LIN_PORTABLE int lin_grid_exponent(uint64_t largest)
{
    int field = (int)(largest >> 52);
    return 62 + 1022 - (field < 128 ? 128 : field);
}

LIN_PORTABLE lin_wide lin_weighted_steps(double term, double grid, int64_t weight)
{
    return (lin_wide)(int64_t)(weight > 0 ? term * grid : 0) * weight;
}

LIN_PORTABLE uint32_t lin_wide_digit(lin_wide sum, int digit)
{
    return (uint32_t)((unsigned __int128)sum >> (32 * digit));
}

LIN_PORTABLE double lin_double_of_wide(lin_wide sum)
{
    lin_wide size = sum < 0 ? -sum : sum;
    double value = (double)(uint64_t)(size >> 64) * 18446744073709551616.0 + (double)(uint64_t)size;
    return sum < 0 ? -value : value;
}

/* Infinite or NaN if a term was. */
LIN_PORTABLE double lin_exact_mean(const lin_exact_sum *total, const lin_weighting *weighting)
{
    if (!lin_term_is_finite(total->largest)) return lin_f64_of_bits(total->largest);
    unsigned __int128 sum = 0;
    for (int digit = LIN_TOTAL_DIGITS - 1; digit >= 0; digit--)
        sum = (sum << 32) + total->digits[digit];
    return lin_double_of_wide((lin_wide)sum) / (double)weighting->total *
           lin_power_of_two(-lin_grid_exponent(total->largest));
}

#endif
