/* double_double.h: a logarithm and a cosine that give the same bits on every device.
 *
 * They sum their series in pairs of doubles, to some 100 bits, and round once. That takes
 * microseconds, so they are for the rare value whose last bit decides much else. */
#ifndef LIN_GRAPH_DOUBLE_DOUBLE_H
#define LIN_GRAPH_DOUBLE_DOUBLE_H

#include "base/portable.h"

#include <math.h>

/* high + low, where `high` is that sum rounded. */
typedef struct lin_dd {
    double high, low;
} lin_dd;

/* a + b, exactly. */
LIN_PORTABLE lin_dd lin_dd_of(double a, double b)
{
    double sum = a + b;
    double from_b = sum - a;
    lin_dd result = {sum, (a - (sum - from_b)) + (b - from_b)};
    return result;
}

LIN_PORTABLE lin_dd lin_dd_add(lin_dd a, lin_dd b)
{
    lin_dd sum = lin_dd_of(a.high, b.high);
    return lin_dd_of(sum.high, sum.low + a.low + b.low);
}

LIN_PORTABLE lin_dd lin_dd_multiply(lin_dd a, lin_dd b)
{
    double product = a.high * b.high;
    return lin_dd_of(product, fma(a.high, b.high, -product) + a.high * b.low + a.low * b.high);
}

LIN_PORTABLE lin_dd lin_dd_divide(lin_dd a, lin_dd b)
{
    double quotient = a.high / b.high;
    lin_dd rest = lin_dd_add(a, lin_dd_multiply(b, lin_dd_of(-quotient, 0)));
    return lin_dd_of(quotient, rest.high / b.high);
}

/* For x in [0, 1]. With x = m 2^e, it is e log 2 + 2 atanh((m - 1) / (m + 1)). */
LIN_PORTABLE double lin_precise_log(double x)
{
    if (x == 0) return -INFINITY;
    int exponent;
    double m = frexp(x, &exponent);
    lin_dd ratio = lin_dd_divide(lin_dd_of(m, -1), lin_dd_of(m, 1));
    lin_dd square = lin_dd_multiply(ratio, ratio);
    lin_dd power = lin_dd_add(ratio, ratio);
    lin_dd ln2 = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
    lin_dd sum = lin_dd_multiply(ln2, lin_dd_of(exponent, 0));
    for (int k = 1; k < 70; k += 2) {
        sum = lin_dd_add(sum, lin_dd_divide(power, lin_dd_of(k, 0)));
        power = lin_dd_multiply(power, square);
    }
    return sum.high;
}

/* For x in [0, 2 pi], by Taylor's series. */
LIN_PORTABLE double lin_precise_cos(double x)
{
    lin_dd factor = lin_dd_multiply(lin_dd_of(-x, 0), lin_dd_of(x, 0));
    lin_dd term = lin_dd_of(1, 0);
    lin_dd sum = term;
    for (int k = 2; k < 70; k += 2) {
        term = lin_dd_divide(lin_dd_multiply(term, factor), lin_dd_of(k * (k - 1), 0));
        sum = lin_dd_add(sum, term);
    }
    return sum.high;
}

#endif
