/* structure.c: operators that move a sparse matrix's cells and compute nothing. */
#include "graph/operators.h"
#include "graph/pieces.h"
#include "sparse/sparse.h"

/* Columns `first` up to `end` of a row. */
typedef struct span {
    int64_t row, first, end;
} span;

/* Puts the span into `row`, from column `col`. */
static void put_span(const lin_operand *from, span part, int64_t row, int64_t col,
                     const lin_sink *to)
{
    const lin_csr *csr = &from->csr;
    int64_t shift = col - part.first;
    if (!csr->starts) {
        for (int64_t j = part.first; j < part.end; j++)
            lin_put(to, row, j + shift, lin_stretched_cell(&from->tile, part.row, j));
        return;
    }
    int64_t k = lin_csr_find(csr, part.row, part.first),
            end = lin_csr_find(csr, part.row, part.end);
    if (lin_sink_counts(to))
        to->next[row] += end - k;
    else
        for (; k < end; k++)
            lin_put(to, row, csr->indices[k] + shift, csr->values[k]);
}

static span whole_row(const lin_operand *of, int64_t row)
{
    return (span){row, 0, of->tile.cols};
}

/* ---- Indexing ------------------------------------------------------------------------------ */

static void put_slice(const void *job, lin_band band, const lin_sink *to)
{
    const lin_sparse_call *call = job;
    int64_t top = call->params[LIN_FIRST_ROW].integer - 1;
    int64_t left = call->params[LIN_FIRST_COL].integer - 1;
    for (int64_t i = band.first; i < band.end; i++)
        put_span(call->inputs, (span){top + i, left, left + call->cols}, i, 0, to);
}

lin_status lin_sparse_slice(const lin_sparse_call *call, lin_value **out, lin_error *err)
{
    const int64_t *starts = call->inputs[0].csr.starts + call->params[LIN_FIRST_ROW].integer - 1;
    return lin_sparse_result(call, put_slice, call, (double)(starts[call->rows] - starts[0]), out,
                             err);
}

static void put_assigned(const void *job, lin_band band, const lin_sink *to)
{
    const lin_sparse_call *call = job;
    const lin_operand *target = &call->inputs[0], *source = &call->inputs[1];
    const lin_param *range = call->params;
    int64_t top = range[LIN_FIRST_ROW].integer - 1, left = range[LIN_FIRST_COL].integer - 1;
    int64_t right = range[LIN_LAST_COL].integer;
    bool clears = source->tile.rows * source->tile.cols == 1 && source->tile.data[0] == 0;
    for (int64_t i = band.first; i < band.end; i++) {
        if (i < top || i >= range[LIN_LAST_ROW].integer) {
            put_span(target, whole_row(target, i), i, 0, to);
            continue;
        }
        put_span(target, (span){i, 0, left}, i, 0, to);
        if (!clears) put_span(source, (span){i - top, 0, right - left}, i, left, to);
        put_span(target, (span){i, right, call->cols}, i, right, to);
    }
}

lin_status lin_sparse_assign(const lin_sparse_call *call, lin_value **out, lin_error *err)
{
    return lin_sparse_result(call, put_assigned, call, lin_stored_cells(call), out, err);
}

static void put_bound(const void *job, lin_band band, const lin_sink *to)
{
    const lin_sparse_call *call = job;
    const lin_operand *first = &call->inputs[0], *second = &call->inputs[1];
    bool below = call->variant == LIN_VIEW_BELOW;
    int64_t top = below ? first->tile.rows : 0, left = below ? 0 : first->tile.cols;
    for (int64_t i = band.first; i < band.end; i++) {
        if (i < first->tile.rows) put_span(first, whole_row(first, i), i, 0, to);
        if (i >= top) put_span(second, whole_row(second, i - top), i, left, to);
    }
}

lin_status lin_sparse_bind(const lin_sparse_call *call, lin_value **out, lin_error *err)
{
    return lin_sparse_result(call, put_bound, call, lin_stored_cells(call), out, err);
}

/* ---- Other shapes -------------------------------------------------------------------------- */

static void put_reshaped(const void *job, lin_band band, const lin_sink *to)
{
    const lin_sparse_call *call = job;
    const lin_csr *from = &call->inputs[0].csr;
    int64_t first = band.first * call->cols, end = band.end * call->cols;
    for (int64_t i = first / from->cols; i * from->cols < end; i++) {
        int64_t before = i * from->cols, last = lin_csr_find(from, i, end - before);
        for (int64_t k = lin_csr_find(from, i, first - before); k < last; k++) {
            int64_t cell = before + from->indices[k];
            lin_put(to, cell / call->cols, cell % call->cols, from->values[k]);
        }
    }
}

lin_status lin_sparse_reshape(const lin_sparse_call *call, lin_value **out, lin_error *err)
{
    return lin_sparse_result(call, put_reshaped, call, lin_stored_cells(call), out, err);
}

static void put_transposed(const void *job, lin_band band, const lin_sink *to)
{
    const lin_csr *from = job;
    for (int64_t i = 0; i < from->rows; i++) {
        int64_t end = from->starts[i + 1];
        for (int64_t k = lin_csr_find(from, i, band.first); k < end && from->indices[k] < band.end;
             k++)
            lin_put(to, from->indices[k], i, from->values[k]);
    }
}

/* Each band searches every row, so there is one for each thread. */
lin_status lin_sparse_transpose(const lin_sparse_call *call, lin_value **out, lin_error *err)
{
    lin_recipe recipe = {call->rows,
                         call->cols,
                         put_transposed,
                         &call->inputs[0].csr,
                         .band_rows = call->rows / lin_threads_count(call->builder.threads) + 1,
                         .storage = call->storage};
    return lin_build(&call->builder, recipe, out, err);
}

static void put_diagonal_of(const void *job, lin_band band, const lin_sink *to)
{
    for (int64_t i = band.first; i < band.end; i++)
        put_span(job, (span){i, i, i + 1}, i, 0, to);
}

lin_status lin_sparse_diagonal_of(const lin_sparse_call *call, lin_value **out, lin_error *err)
{
    return lin_sparse_result(call, put_diagonal_of, call->inputs, 0, out, err);
}
