/* fold.c: aggregates of a sparse matrix. */
#include "graph/row_index.h"
#include "sparse/sparse.h"

/* Short runs that are then joined keep a sum's rounding error small. */
enum { RUN_CELLS = 256 };

/* Zeros that are not stored come first, so that a product does not overflow before it meets one. */
static double start_of(lin_cell_fn fn, int64_t stored, int64_t cells)
{
    return stored < cells ? 0 : lin_cell_identity(fn);
}

/* NOLINTNEXTLINE(misc-no-recursion): it halves `count` */
static double sum_of(const double *values, int64_t count)
{
    if (count > RUN_CELLS)
        return sum_of(values, count / 2) + sum_of(values + count / 2, count - count / 2);
    double sum = 0;
    for (int64_t k = 0; k < count; k++)
        sum += values[k];
    return sum;
}

static double fold(lin_cell_fn fn, const double *values, int64_t stored, int64_t cells)
{
    if (fn == LIN_CELL_ADD) return sum_of(values, stored);
    double result = start_of(fn, stored, cells);
    for (int64_t k = 0; k < stored; k++)
        result = lin_cell(fn, result, values[k], 0);
    return result;
}

static void put_fold_of_all(const void *job, lin_band band, const lin_sink *to)
{
    (void)band;
    const lin_sparse_call *call = job;
    const lin_csr *x = &call->inputs[0].csr;
    lin_put(to, 0, 0, fold((lin_cell_fn)call->variant, x->values, x->nonzeros, x->rows * x->cols));
}

lin_status lin_sparse_fold_all(const lin_sparse_call *call, lin_value **out, lin_error *err)
{
    return lin_sparse_result(call, put_fold_of_all, call, 0, out, err);
}

static void put_folds_of_rows(const void *job, lin_band band, const lin_sink *to)
{
    const lin_sparse_call *call = job;
    const lin_csr *x = &call->inputs[0].csr;
    for (int64_t i = band.first; i < band.end; i++)
        lin_put(to, i, 0,
                fold((lin_cell_fn)call->variant, x->values + x->starts[i],
                     x->starts[i + 1] - x->starts[i], x->cols));
}

lin_status lin_sparse_fold_rows(const lin_sparse_call *call, lin_value **out, lin_error *err)
{
    return lin_sparse_result(call, put_folds_of_rows, call, lin_stored_cells(call), out, err);
}

/* The sink is one dense row, which first counts each column's non-zeros. */
static void put_folds_of_cols(const void *job, lin_band band, const lin_sink *to)
{
    (void)band;
    const lin_sparse_call *call = job;
    const lin_csr *x = &call->inputs[0].csr;
    lin_cell_fn fn = (lin_cell_fn)call->variant;
    double *results = to->values;
    if (fn == LIN_CELL_ADD) {
        for (int64_t k = 0; k < x->nonzeros; k++)
            results[x->indices[k]] += x->values[k];
        return;
    }
    for (int64_t k = 0; k < x->nonzeros; k++)
        results[x->indices[k]]++;
    for (int64_t j = 0; j < x->cols; j++)
        results[j] = start_of(fn, (int64_t)results[j], x->rows);
    for (int64_t k = 0; k < x->nonzeros; k++)
        results[x->indices[k]] = lin_cell(fn, results[x->indices[k]], x->values[k], 0);
}

lin_status lin_sparse_fold_cols(const lin_sparse_call *call, lin_value **out, lin_error *err)
{
    lin_recipe recipe = {1, call->cols, put_folds_of_cols, call, .storage = LIN_AS_DENSE};
    return lin_build(&call->builder, recipe, out, err);
}

/* Of a run of zeros, only the first or the last can win. */
static lin_extreme join_zeros(lin_cell_fn fn, lin_extreme best, int64_t first, int64_t end)
{
    if (first == end) return best;
    best = lin_extreme_join(fn, best, (lin_extreme){0, first});
    return lin_extreme_join(fn, best, (lin_extreme){0, end - 1});
}

static void put_indices(const void *job, lin_band band, const lin_sink *to)
{
    const lin_sparse_call *call = job;
    const lin_csr *x = &call->inputs[0].csr;
    lin_cell_fn fn = (lin_cell_fn)call->variant;
    for (int64_t i = band.first; i < band.end; i++) {
        lin_extreme best = lin_extreme_start(fn);
        int64_t col = 0;
        for (int64_t k = x->starts[i]; k < x->starts[i + 1]; col = x->indices[k++] + 1) {
            best = join_zeros(fn, best, col, x->indices[k]);
            best = lin_extreme_join(fn, best, (lin_extreme){x->values[k], x->indices[k]});
        }
        lin_put(to, i, 0, (double)(join_zeros(fn, best, col, x->cols).col + 1));
    }
}

lin_status lin_sparse_row_index(const lin_sparse_call *call, lin_value **out, lin_error *err)
{
    return lin_sparse_result(call, put_indices, call, lin_stored_cells(call), out, err);
}
