/* distributions.c: libm has the error function. The incomplete gamma and beta functions are summed
 * here, by the series and continued fractions of Abramowitz and Stegun (6.5.29, 6.5.31, 26.5.8). */
#include "graph/distributions.h"

#include "graph/backend.h"

#include <float.h>
#include <math.h>

/* They need about the square root of the degrees of freedom. */
enum { MOST_TERMS = 1 << 20 };

static double log_gamma(double x)
{
    int sign;
    return lgamma_r(x, &sign);
}

/* A continued fraction b0 + a1 / (b1 + a2 / (b2 + ...)), by Lentz's method. */
typedef struct fraction {
    double value, upper, lower;
} fraction;

static double off_zero(double x)
{
    return x == 0 ? 1e-300 : x;
}

static fraction fraction_from(double b0)
{
    return (fraction){off_zero(b0), off_zero(b0), 0};
}

/* Returns whether the term still changed it. */
static bool extend(fraction *so_far, double a, double b)
{
    so_far->upper = off_zero(b + a / so_far->upper);
    so_far->lower = 1 / off_zero(b + a * so_far->lower);
    so_far->value *= so_far->upper * so_far->lower;
    return fabs(so_far->upper * so_far->lower - 1) > DBL_EPSILON;
}

/* P(a, x), for a positive and finite x. */
static double incomplete_gamma(double a, double x)
{
    double scale = exp(a * log(x) - x - log_gamma(a));
    if (x < a + 1) {
        double term = 1 / a, sum = term;
        for (int n = 1; n < MOST_TERMS && term > DBL_EPSILON / 4 * sum; n++)
            sum += term *= x / (a + n);
        return scale * sum;
    }
    fraction tail = fraction_from(x + 1 - a);
    for (int n = 1; n < MOST_TERMS && extend(&tail, n * (a - n), x + 1 - a + 2.0 * n);)
        n++;
    return 1 - scale / tail.value;
}

/* I(a, b) at the x whose odds, x / (1 - x), are given. So neither end loses digits. */
static double incomplete_beta(double a, double b, double odds)
{
    if (odds == 0 || odds == INFINITY) return odds == 0 ? 0 : 1;
    bool mirrored = odds > (a + 1) / (b + 1);
    double p = mirrored ? b : a, q = mirrored ? a : b;
    double x = (mirrored ? 1 : odds) / (1 + odds);
    double scale = exp(p * log(x) - q * log1p(mirrored ? 1 / odds : odds) + log_gamma(p + q) -
                       log_gamma(p) - log_gamma(q));
    fraction sum = fraction_from(1);
    for (int n = 0; n < MOST_TERMS; n++) {
        bool changed =
            extend(&sum, -(p + n) * (p + q + n) * x / ((p + 2 * n) * (p + 2 * n + 1)), 1);
        changed |= extend(&sum, (n + 1) * (q - n - 1) * x / ((p + 2 * n + 1) * (p + 2 * n + 2)), 1);
        if (!changed) break;
    }
    double share = scale / (p * sum.value);
    return mirrored ? 1 - share : share;
}

double lin_cdf(lin_distribution of, double x)
{
    if (isnan(x)) return x;
    if (of.family == LIN_FAMILY_NORMAL) return erfc((of.first - x) / (of.second * M_SQRT2)) / 2;
    if (of.family == LIN_FAMILY_STUDENT) {
        double tail = incomplete_beta(of.first / 2, 0.5, of.first / (x * x)) / 2;
        return x < 0 ? tail : 1 - tail;
    }
    if (x <= 0 || x == INFINITY) return x > 0;
    if (of.family == LIN_FAMILY_EXPONENTIAL) return -expm1(-of.first * x);
    if (of.family == LIN_FAMILY_CHI_SQUARED) return incomplete_gamma(of.first / 2, x / 2);
    return incomplete_beta(of.first / 2, of.second / 2, of.first / of.second * x);
}

/* The distance from 0, in the direction of `sign`, at which the distribution passes p. Positive
 * doubles rise as their bits do, so 63 halvings find it. */
static double search(lin_distribution of, double sign, double p)
{
    lin_param near = {.real = 0}, far = {.real = INFINITY};
    while (far.integer - near.integer > 1) {
        lin_param middle = {.integer = near.integer + (far.integer - near.integer) / 2};
        *(sign * (lin_cdf(of, sign * middle.real) - p) < 0 ? &near : &far) = middle;
    }
    return far.real;
}

double lin_inverse_cdf(lin_distribution of, double p)
{
    if (!(p >= 0 && p <= 1)) return NAN;
    if (of.family == LIN_FAMILY_EXPONENTIAL) return -log1p(-p) / of.first;
    if (of.family == LIN_FAMILY_CHI_SQUARED || of.family == LIN_FAMILY_FISHER)
        return p == 0 ? 0 : p == 1 ? INFINITY : search(of, 1, p);

    /* The others are symmetric, and their lower tail is the one that keeps its digits. */
    bool normal = of.family == LIN_FAMILY_NORMAL;
    double tail = fmin(p, 1 - p);
    lin_distribution centred = normal ? (lin_distribution){LIN_FAMILY_NORMAL, 0, 1} : of;
    double distance = tail == 0 ? INFINITY : tail == 0.5 ? 0 : search(centred, -1, tail);
    double x = p < 0.5 ? -distance : distance;
    return normal ? of.first + of.second * x : x;
}
