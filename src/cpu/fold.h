/* fold.h: many cells folded into few. Reductions and matrix-vector products are both this.
 *
 * The order of the operations follows from the shape, whatever the strides and the threads.
 * Sums are taken in short runs that are then joined, which keeps their rounding error small. */
#ifndef LIN_CPU_FOLD_H
#define LIN_CPU_FOLD_H

#include "cpu/simd.h"
#include "graph/backend.h"
#include "graph/cell_math.h"

typedef struct lin_fold {
    lin_cell_fn fn; /* ADD, MULTIPLY, MIN or MAX */
    lin_tile cells;
    /* Only with ADD, and only if it has data: a row or a column with a factor for each of the cells
     * that one result sums. */
    lin_tile weights;
} lin_fold;

/* lin_cell, but with no branch that depends on which of two numbers is the greater. */
LIN_SPECIALISED double lin_fold_step(lin_cell_fn fn, double result, double cell)
{
    if (fn != LIN_CELL_MIN && fn != LIN_CELL_MAX) return lin_cell(fn, result, cell, 0);
    double extreme = (fn == LIN_CELL_MIN ? cell < result : cell > result) ? cell : result;
    return cell != cell ? cell : extreme;
}

double lin_fold_all(lin_threads *threads, const lin_fold *fold);
/* out[i] is the fold of row i. */
void lin_fold_rows(lin_threads *threads, const lin_fold *fold, double *out);
/* out[j] is the fold of column j. Asks for the call's scratch space at most once. */
LIN_CHECKED lin_status lin_fold_cols(lin_call *call, const lin_fold *fold, double *out,
                                     lin_error *err);

/* The parts of lin_fold_cols, for a caller that cuts the rows itself: results that have taken in
 * nothing yet, more rows taken in on this thread, and a few such rows of results joined. */
void lin_fold_start(lin_cell_fn fn, double *results, int64_t count);
void lin_fold_cols_onto(const lin_fold *fold, double *totals);
void lin_fold_partials(lin_threads *threads, lin_cell_fn fn, lin_tile partials, double *out);

/* out[i] is the column, from 1, of row i's extreme. On this thread. */
void lin_index_rows(lin_cell_fn fn, lin_tile x, double *out);

#endif
