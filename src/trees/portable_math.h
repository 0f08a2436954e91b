/* portable_math.h: elementary functions that round alike on every CPU and GPU.
 *
 * They use IEEE's basic operations alone, and selections in place of branches, so that loops over
 * them vectorise. Each is good to a few units in the last place, and passes NaN on. */
#ifndef LIN_TREES_PORTABLE_MATH_H
#define LIN_TREES_PORTABLE_MATH_H

#include "base/portable.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

LIN_PORTABLE uint32_t lin_bits_of_f32(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

LIN_PORTABLE float lin_f32_of_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

LIN_PORTABLE uint64_t lin_bits_of_f64(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

LIN_PORTABLE double lin_f64_of_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* NaN stays NaN. */
LIN_PORTABLE float lin_clamp_f32(float x, float low, float high)
{
    x = x < low ? low : x;
    return x > high ? high : x;
}

LIN_PORTABLE double lin_clamp_f64(double x, double low, double high)
{
    x = x < low ? low : x;
    return x > high ? high : x;
}

/* e^r - 1 by its series, for |r| up to ln(2) / 2. */
LIN_PORTABLE float lin_small_expm1_f32(float r)
{
    float sum = 1.0F / 720 + r * (1.0F / 5040);
    sum = 1.0F / 120 + r * sum;
    sum = 1.0F / 24 + r * sum;
    sum = 1.0F / 6 + r * sum;
    sum = 0.5F + r * sum;
    return r + r * r * sum;
}

LIN_PORTABLE float lin_exp_f32(float x)
{
    const float rounder = 12582912.0F; /* 1.5 * 2^23: adding it leaves an integer in the low bits */
    x = lin_clamp_f32(x, -105, 89);
    float shifted = x * 1.44269504F + rounder, n = shifted - rounder;
    float r = (x - n * 0.693359375F) + n * 2.12194440e-4F;
    /* 2^n in two factors, which reach overflow and the subnormals. */
    uint32_t both = lin_bits_of_f32(shifted) - lin_bits_of_f32(rounder) + 254, first = both >> 1;
    return (1 + lin_small_expm1_f32(r)) * lin_f32_of_bits(first << 23) *
           lin_f32_of_bits((both - first) << 23);
}

LIN_PORTABLE float lin_log_f32(float x)
{
    const uint32_t root_half = 0x3F3504F3U;
    uint32_t bits = lin_bits_of_f32(x < FLT_MIN ? x * 8388608.0F : x) + (0x3F800000U - root_half);
    float n = (float)(int32_t)(bits >> 23) - (x < FLT_MIN ? 150.0F : 127.0F);
    /* x = 2^n (1 + f), and ln(1 + f) = 2 artanh(s). */
    float f = lin_f32_of_bits((bits & 0x7FFFFFU) + root_half) - 1, s = f / (2 + f), z = s * s;
    float tail = z * (2.0F / 3 + z * (2.0F / 5 + z * (2.0F / 7 + z * (2.0F / 9))));
    float result = n * 0.693359375F + (f - (s * (f - tail) + n * 2.12194440e-4F));
    result = x <= FLT_MAX ? result : x;
    result = x == 0 ? -INFINITY : result;
    return x < 0 ? NAN : result;
}

LIN_PORTABLE float lin_log1p_f32(float x)
{
    /* The second term restores what 1 + x rounded away. */
    float u = 1 + x, lost = (x - (u - 1)) / u;
    return lin_log_f32(u) + (fabsf(lost) < 1 ? lost : 0);
}

LIN_PORTABLE float lin_tanh_f32(float x)
{
    float twice = -2 * fabsf(x);
    float near = lin_small_expm1_f32(twice), far = lin_exp_f32(twice) - 1;
    float less_one = twice > -0.34F ? near : far;
    return copysignf(less_one / (2 + less_one), x);
}

LIN_PORTABLE float lin_sigmoid_f32(float x)
{
    return 1 / (1 + lin_exp_f32(-x));
}

LIN_PORTABLE double lin_exp_f64(double x)
{
    const double rounder = 6755399441055744.0; /* 1.5 * 2^52 */
    x = lin_clamp_f64(x, -747, 710);
    double shifted = x * 1.4426950408889634 + rounder, n = shifted - rounder;
    double r = (x - n * 0.6931471803691238) - n * 1.9082149292705877e-10;
    double sum = 1.0 / 479001600 + r * (1.0 / 6227020800.0);
    sum = 1.0 / 3628800 + r * (1.0 / 39916800 + r * sum);
    sum = 1.0 / 40320 + r * (1.0 / 362880 + r * sum);
    sum = 1.0 / 720 + r * (1.0 / 5040 + r * sum);
    sum = 1.0 / 24 + r * (1.0 / 120 + r * sum);
    sum = 0.5 + r * (1.0 / 6 + r * sum);
    uint64_t both = lin_bits_of_f64(shifted) - lin_bits_of_f64(rounder) + 2046, first = both >> 1;
    return (1 + (r + r * r * sum)) * lin_f64_of_bits(first << 52) *
           lin_f64_of_bits((both - first) << 52);
}

LIN_PORTABLE double lin_log_f64(double x)
{
    const uint64_t root_half = UINT64_C(0x3FE6A09E667F3BCD), one = UINT64_C(0x3FF0000000000000);
    const double two_52 = 4503599627370496.0;
    uint64_t bits = lin_bits_of_f64(x < DBL_MIN ? x * two_52 : x) + (one - root_half);
    double n = (lin_f64_of_bits(bits >> 52 | lin_bits_of_f64(two_52)) - two_52) -
               (x < DBL_MIN ? 1075.0 : 1023.0);
    double f = lin_f64_of_bits((bits & UINT64_C(0xFFFFFFFFFFFFF)) + root_half) - 1;
    double s = f / (2 + f), z = s * s;
    double tail = 2.0 / 15 + z * (2.0 / 17 + z * (2.0 / 19 + z * (2.0 / 21)));
    tail = 2.0 / 9 + z * (2.0 / 11 + z * (2.0 / 13 + z * tail));
    tail = z * (2.0 / 3 + z * (2.0 / 5 + z * (2.0 / 7 + z * tail)));
    double result = n * 0.6931471803691238 + (f - (s * (f - tail) - n * 1.9082149292705877e-10));
    result = x <= DBL_MAX ? result : x;
    result = x == 0 ? -(double)INFINITY : result;
    return x < 0 ? (double)NAN : result;
}

LIN_PORTABLE double lin_log1p_f64(double x)
{
    double u = 1 + x, lost = (x - (u - 1)) / u;
    return lin_log_f64(u) + (fabs(lost) < 1 ? lost : 0);
}

LIN_PORTABLE double lin_sigmoid_f64(double x)
{
    return 1 / (1 + lin_exp_f64(-x));
}

#endif
