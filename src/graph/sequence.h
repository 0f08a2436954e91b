/* sequence.h: a cell of seq(), without making those before it. */
#ifndef LIN_GRAPH_SEQUENCE_H
#define LIN_GRAPH_SEQUENCE_H

#include "graph/backend.h"

#include <math.h>

/* What adding the step again and again gives at the call's first row.
 *
 * Between two powers of two all sums round to one grain, so once ties have gone to an even cell,
 * each addition moves equally far, and many can be made at once. */
static inline double lin_seq_first(const lin_call *call)
{
    double value = call->params[LIN_SEQ_FROM].real, step = call->params[LIN_SEQ_STEP].real;
    for (int64_t left = call->first_row; left > 0;) {
        double before = value;
        value += step;
        left--;
        if (!isfinite(value) || value == before) break;
        if (value == 0 || before == 0 || ilogb(value) != ilogb(before) ||
            (value < 0) != (before < 0))
            continue;
        double move = (value + step) - value, low = ldexp(1, ilogb(value));
        double room = (move > 0) == (value > 0) ? low - (fabs(value) - low) : fabs(value) - low;
        double moves = move == 0 ? 0 : fmin(floor(room / fabs(move)) - 2, (double)left);
        if (moves <= 0) continue;
        value += moves * move;
        left -= (int64_t)moves;
    }
    return value;
}

#endif
