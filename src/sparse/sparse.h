/* sparse.h: the sparse forms of operators, on the host. Their cost follows the non-zeros.
 *
 * Each gives the cells that the dense kernel would, but for rounding and the sign of a zero: a zero
 * that is not stored, times NaN or an infinity, is NaN. A result is stored as its density asks.
 * Sums are ordered by shape and content, never by thread. */
#ifndef LIN_SPARSE_SPARSE_H
#define LIN_SPARSE_SPARSE_H

#include "data/builder.h"
#include "graph/backend.h"
#include "graph/cell_math.h"

/* A pinned input, in either storage. */
typedef struct lin_operand {
    lin_tile tile; /* its shape, and its cells if it is dense; never immediate */
    lin_csr csr;   /* `starts` is NULL if it is dense */
} lin_operand;

/* The cell of a dense operand, which is stretched if it has one row or one column. */
static inline double lin_stretched_cell(const lin_tile *tile, int64_t row, int64_t col)
{
    return tile->data[(tile->rows == 1 ? 0 : row * tile->stride) + (tile->cols == 1 ? 0 : col)];
}

typedef struct lin_sparse_call {
    lin_builder builder;
    int variant;
    const lin_param *params;
    int input_count;
    lin_operand inputs[LIN_MAX_INPUTS];
    int64_t rows, cols; /* of the result, which is not empty */
    lin_storage storage;
} lin_sparse_call;

/* *out stays NULL if the work is better left to the dense kernel. */
typedef lin_status lin_sparse_fn(const lin_sparse_call *call, lin_value **out, lin_error *err);

/* generate.c: all their inputs are dense. */
lin_sparse_fn lin_sparse_zeros, lin_sparse_rand, lin_sparse_diagonal, lin_sparse_table,
    lin_sparse_one_hot;
/* cellwise.c: a sparse input has the result's shape. */
lin_sparse_fn lin_sparse_cellwise;
/* structure.c: the first input is sparse, but for a bind, where either may be. */
lin_sparse_fn lin_sparse_bind, lin_sparse_assign, lin_sparse_slice, lin_sparse_reshape,
    lin_sparse_transpose, lin_sparse_diagonal_of;
/* choose.c: the matrix that is chosen from is sparse, and the other input dense. */
lin_sparse_fn lin_sparse_rotate, lin_sparse_take_rows, lin_sparse_compact;
/* fold.c */
lin_sparse_fn lin_sparse_fold_all, lin_sparse_fold_rows, lin_sparse_fold_cols, lin_sparse_row_index;
/* product.c: of two sparse inputs, neither transposed. */
lin_sparse_fn lin_sparse_times_sparse;

/* For those above: the call's result, from a recipe that visits about `work` cells. */
static inline lin_status
lin_sparse_result(const lin_sparse_call *call,
                  void (*put_band)(const void *, lin_band, const lin_sink *), const void *job,
                  double work, lin_value **out, lin_error *err)
{
    lin_recipe recipe = {call->rows, call->cols, put_band, job, work, .storage = call->storage};
    return lin_build(&call->builder, recipe, out, err);
}

/* The cells that a pass over all its inputs visits. */
static inline double lin_stored_cells(const lin_sparse_call *call)
{
    double cells = 0;
    for (const lin_operand *input = call->inputs; input < call->inputs + call->input_count; input++)
        cells +=
            (double)(input->csr.starts ? input->csr.nonzeros : input->tile.rows * input->tile.cols);
    return cells;
}

#endif
