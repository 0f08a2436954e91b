/* distributions.h: the probability distributions of cdf() and icdf().
 *
 * The kernel `distribution` applies lin_cdf, or for the variant 1 its inverse, to each cell. Its
 * params are the members of a lin_distribution. */
#ifndef LIN_GRAPH_DISTRIBUTIONS_H
#define LIN_GRAPH_DISTRIBUTIONS_H

typedef enum lin_family {
    LIN_FAMILY_NORMAL,
    LIN_FAMILY_EXPONENTIAL,
    LIN_FAMILY_CHI_SQUARED,
    LIN_FAMILY_STUDENT,
    LIN_FAMILY_FISHER
} lin_family;

typedef struct lin_distribution {
    lin_family family;
    /* The mean and deviation, the rate, or one or two degrees of freedom. All but a mean are
     * positive and finite. */
    double first, second;
} lin_distribution;

/* The probability of at most x. */
double lin_cdf(lin_distribution of, double x);
/* Its inverse. NaN unless p is from 0 to 1. */
double lin_inverse_cdf(lin_distribution of, double p);

#endif
