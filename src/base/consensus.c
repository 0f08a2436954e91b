#include "base/consensus.h"

#include <assert.h>

lin_status lin_ranks_wait(lin_ranks *ranks, lin_error *err)
{
    return lin_ranks_reduce(ranks, LIN_COMBINE_SUM, NULL, 0, err);
}

lin_status lin_ranks_any(lin_ranks *ranks, bool *flag, lin_error *err)
{
    int64_t value = *flag;
    LIN_TRY(lin_ranks_reduce(ranks, LIN_COMBINE_MAX, &value, 1, err));
    *flag = value != 0;
    return LIN_OK;
}

lin_status lin_ranks_compare(lin_ranks *ranks, bool knows, int64_t *facts, size_t count,
                             size_t *disputed, lin_error *err)
{
    assert(count <= LIN_MOST_FACTS);
    /* The largest complement is that of the least. */
    int64_t ends[2 * LIN_MOST_FACTS] = {0};
    for (size_t i = 0; i < count; i++) {
        ends[2 * i] = knows ? facts[i] : INT64_MIN;
        ends[2 * i + 1] = knows ? ~facts[i] : INT64_MIN;
    }
    LIN_TRY(lin_ranks_reduce(ranks, LIN_COMBINE_MAX, ends, 2 * count, err));
    *disputed = count;
    for (size_t i = count; i-- > 0;) {
        int64_t largest = ends[2 * i], least = ~ends[2 * i + 1];
        if (largest > least) *disputed = i;
        if (!knows && largest >= least) facts[i] = largest;
    }
    return LIN_OK;
}
