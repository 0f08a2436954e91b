/* cuts_weights.c: weights as integers, so that no order of rows changes their sums. */
#include "trees/bins_source.h"

#include <inttypes.h>

enum { WEIGHT_BITS = 61 };

lin_status lin_weight_range_add(lin_weight_range *range, const float *weights, int64_t first_row,
                                int64_t rows, lin_error *err)
{
    lin_weight_range own = *range;
    for (int64_t row = 0; row < rows; row++) {
        if (!(weights[row] >= 0) || isinf(weights[row]))
            return lin_fail(err, LIN_ERR_ARGUMENT,
                            "row %" PRId64 " has the weight %g\nWeights must be finite, and not "
                            "negative.",
                            first_row + row + 1, weights[row]);
        own.largest = LIN_MAX(own.largest, weights[row]);
        own.weighed += weights[row] > 0;
    }
    *range = own;
    return LIN_OK;
}

lin_status lin_weight_range_check(lin_weight_range range, lin_error *err)
{
    return range.weighed > 0 ? LIN_OK : lin_fail(err, LIN_ERR_ARGUMENT, "all weights are zero");
}

/* The unit is a power of two, so whole weights stay exact. No positive weight becomes 0. */
uint64_t lin_fix_weights(lin_weight_range range, const float *weights, int64_t rows, uint64_t *out)
{
    double scale =
        ldexp(1, WEIGHT_BITS - (ilogbf(range.largest) + 1) - (ilogb((double)range.weighed) + 1));
    uint64_t sum = 0;
    for (int64_t row = 0; row < rows; row++) {
        /* A source that has changed since the range was taken may give anything. */
        float weight = weights[row] > 0 ? LIN_MIN(weights[row], range.largest) : 0;
        int64_t units = (int64_t)(weight * scale);
        sum += out[row] = (uint64_t)(units > 0 ? units : weight > 0);
    }
    return sum;
}
