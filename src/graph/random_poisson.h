/* random_poisson.h: Poisson variates that match SystemDS's.
 *
 * To stay in step with it, each sampler must take exactly the uniforms that Commons Math 3 takes,
 * in the same order. So none of them can be swapped for a better one. */
#ifndef LIN_GRAPH_RANDOM_POISSON_H
#define LIN_GRAPH_RANDOM_POISSON_H

#include "graph/random_bits.h"

#include <math.h>
#include <stdbool.h>

typedef struct lin_poisson {
    lin_well well;
    double spare_normal; /* the second of a pair, or NaN */

    /* A large mean is split in two, and a variate of each part is added. */
    double small_mean, large_mean;
    double least_product; /* exp(-small_mean) */

    /* The envelope over the large part: a normal body up to `reach`, then an exponential tail. */
    double reach, width;
    double body_share, tail_share;
} lin_poisson;

LIN_PORTABLE void lin_poisson_start(lin_poisson *poisson, double mean, uint64_t seed)
{
    lin_well_seed(&poisson->well, seed);
    poisson->spare_normal = NAN;
    poisson->large_mean = mean >= 40 && mean < INFINITY ? floor(mean) : 0;
    poisson->small_mean = mean - poisson->large_mean;
    poisson->least_product = exp(-poisson->small_mean);

    double large = fmax(poisson->large_mean, 1.0);
    double reach = sqrt(large * log(32 * large / LIN_PI + 1));
    double width = 2 * large + reach;
    double body = sqrt(LIN_PI * width) * exp(1 / (8 * large));
    double tail = width / reach * exp(-reach * (1 + reach) / width);
    poisson->reach = reach;
    poisson->width = width;
    poisson->body_share = body / (body + tail + 1);
    poisson->tail_share = tail / (body + tail + 1);
}

/* Box and Muller's method. */
LIN_PORTABLE double lin_poisson_normal(lin_poisson *poisson)
{
    double spare = poisson->spare_normal;
    poisson->spare_normal = NAN;
    if (spare == spare) return spare;

    double angle = 2 * LIN_PI * lin_well_uniform(&poisson->well);
    double radius = sqrt(-2 * log(lin_well_uniform(&poisson->well)));
    poisson->spare_normal = radius * sin(angle);
    return radius * cos(angle);
}

/* Ahrens and Dieter's algorithm SA, for a mean of 1. */
LIN_PORTABLE double lin_well_exponential(lin_well *well)
{
    const double ln2 = 0.6931471805599453;
    double whole = 0;
    double u = lin_well_uniform(well);
    while (u > 0 && u < 0.5) {
        whole += ln2;
        u *= 2;
    }
    u += u - 1;
    if (u <= ln2) return whole + u;

    /* The least of k uniforms, where k terms of the series of exp(ln 2) - 1 first reach u. */
    double least = lin_well_uniform(well);
    double term = ln2;
    double series = ln2;
    for (int k = 2; u > series && k <= 16; k++) {
        least = fmin(least, lin_well_uniform(well));
        term *= ln2 / k;
        series += term;
    }
    return whole + least * ln2;
}

/* Counts the uniforms whose product stays at or above exp(-mean). */
LIN_PORTABLE double lin_poisson_small(lin_poisson *poisson)
{
    double count = 0;
    double product = 1;
    while (count < 1000 * poisson->small_mean) {
        product *= lin_well_uniform(&poisson->well);
        if (product <= 0 || product < poisson->least_product) break;
        count++;
    }
    return count;
}

/* Whether `height` lies under log(P(mean + offset) / P(mean)). Cheap bounds decide most cases. */
LIN_PORTABLE bool lin_poisson_accepts(double mean, double offset, double height)
{
    double t = offset * (offset + 1) / (2 * mean);
    if (offset >= 0 && height < -t) return true;
    double upper = t * ((2 * offset + 1) / (6 * mean) - 1);
    double lower = upper - t * t / (3 * (mean + (offset < 0 ? offset + 1 : 0)));
    if (height < lower) return true;
    if (height > upper) return false;

    double log_ratio = 0;
    for (int64_t k = 1; k <= (int64_t)offset; k++)
        log_ratio -= log1p((double)k / mean);
    for (int64_t k = -1; k > (int64_t)offset; k--)
        log_ratio += log1p((double)k / mean);
    return height < log_ratio;
}

/* Devroye's rejection method (1981), for a whole mean. */
LIN_PORTABLE double lin_poisson_large(lin_poisson *poisson)
{
    double mean = poisson->large_mean;
    for (;;) {
        double part = lin_well_uniform(&poisson->well);
        if (part > poisson->body_share + poisson->tail_share) return mean;

        double x;
        double envelope;
        if (part <= poisson->body_share) {
            double normal = lin_poisson_normal(poisson);
            x = normal * sqrt(mean + poisson->reach / 2) - 0.5;
            if (x > poisson->reach || x < -mean) continue;
            envelope = 1 / (8 * mean) - normal * normal / 2;
        } else {
            double scale = poisson->width / poisson->reach;
            x = poisson->reach + scale * lin_well_exponential(&poisson->well);
            envelope = -(x + 1) / scale;
        }
        double offset = x < 0 ? floor(x) : ceil(x);
        double height = envelope - lin_well_exponential(&poisson->well);
        if (lin_poisson_accepts(mean, offset, height)) return mean + offset;
    }
}

LIN_PORTABLE double lin_poisson_next(lin_poisson *poisson)
{
    double count = lin_poisson_small(poisson);
    if (poisson->large_mean > 0) count += lin_poisson_large(poisson);
    return fmin(count, (double)INT32_MAX);
}

#endif
