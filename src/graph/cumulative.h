/* cumulative.h: the kernels that give running results, and their arithmetic.
 *
 *   kernel          variant           result
 *   cumulate_down   ADD, MIN or MAX   each cell folded with those above it
 *   cumulate_right  ADD               each cell folded with those to its left
 *   cumprod         MULTIPLY          as cumulate_down. In another order a product could overflow
 *   cumsumprod                        y[i] = x[i, 1] + x[i, 2] * y[i - 1] */
#ifndef LIN_GRAPH_CUMULATIVE_H
#define LIN_GRAPH_CUMULATIVE_H

#include "graph/cell_math.h"
#include "graph/double_double.h"

/* A sum keeps what rounding has lost in `low`. So ten times 0.1 is 1, as in SystemDS, and the order
 * of the terms seldom shows. */
LIN_PORTABLE lin_dd lin_running_start(lin_cell_fn fn)
{
    lin_dd start = {lin_cell_identity(fn), 0};
    return start;
}

LIN_PORTABLE lin_dd lin_running_add(lin_cell_fn fn, lin_dd so_far, double cell)
{
    if (fn != LIN_CELL_ADD) {
        so_far.high = lin_cell(fn, so_far.high, cell, 0);
        return so_far;
    }
    lin_dd sum = lin_dd_of(so_far.high, cell);
    sum.low += so_far.low;
    return sum;
}

LIN_PORTABLE lin_dd lin_running_join(lin_cell_fn fn, lin_dd earlier, lin_dd later)
{
    lin_dd joined = lin_running_add(fn, earlier, later.high);
    joined.low += later.low;
    return joined;
}

/* `low` is NaN once a sum is not finite. */
LIN_PORTABLE double lin_running_result(lin_cell_fn fn, lin_dd so_far)
{
    return fn == LIN_CELL_ADD && so_far.low == so_far.low ? so_far.high + so_far.low : so_far.high;
}

#endif
