#include "api/sparse_array.h"

#include "engine/storage.h"

#include <inttypes.h>

static lin_status check_row(const char *name, const lin_sparse_array *array, int64_t row,
                            lin_error *err)
{
    const int64_t *starts = array->row_starts;
    if (starts[row] < 0 || starts[row + 1] < starts[row] || starts[row + 1] > starts[array->rows])
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "the row starts of the matrix %s are out of order at row %" PRId64, name,
                        row);
    for (int64_t k = starts[row], last = -1; k < starts[row + 1]; last = array->indices[k++])
        if (array->indices[k] <= last || array->indices[k] >= array->cols)
            return lin_fail(err, LIN_ERR_ARGUMENT,
                            "row %" PRId64 " of the matrix %s has the index %" PRId32
                            "\nIndices must ascend within a row, from 0 to %" PRId64 ".",
                            row, name, array->indices[k], array->cols - 1);
    return LIN_OK;
}

static void put_given(const void *job, lin_band band, const lin_sink *to)
{
    const lin_sparse_array *array = job;
    for (int64_t i = band.first; i < band.end; i++)
        for (int64_t k = array->row_starts[i]; k < array->row_starts[i + 1]; k++)
            lin_put(to, i, array->indices[k], array->values[k]);
}

lin_status lin_matrix_from_sparse_array(lin_engine *engine, const char *name,
                                        const lin_sparse_array *array, lin_value **out,
                                        lin_error *err)
{
    *out = NULL;
    LIN_TRY(lin_matrix_check_size(array->rows, array->cols, err));
    if (!array->row_starts ||
        (array->row_starts[array->rows] > 0 && (!array->values || !array->indices)))
        return lin_fail(err, LIN_ERR_ARGUMENT, "the matrix %s has no data", name);
    for (int64_t i = 0; i < array->rows; i++)
        LIN_TRY(check_row(name, array, i, err));
    lin_builder builder = lin_engine_builder(engine, LIN_NOWHERE);
    lin_recipe recipe = {array->rows,
                         array->cols,
                         put_given,
                         array,
                         .work = (double)array->row_starts[array->rows],
                         .storage = engine->settings.no_sparse ? LIN_AS_DENSE : LIN_BY_DENSITY};
    return lin_build(&builder, recipe, out, err);
}

static void put_cells(const void *job, lin_band band, const lin_sink *to)
{
    const lin_tile *cells = job;
    for (int64_t i = band.first; i < band.end; i++)
        for (int64_t j = 0; j < cells->cols; j++)
            lin_put(to, i, j, cells->data[i * cells->stride + j]);
}

static lin_status compress(lin_run *run, lin_node *node, lin_value **out, lin_error *err)
{
    lin_cells cells;
    LIN_TRY(lin_run_cells(run, node, &cells, err));
    lin_builder builder = lin_engine_builder(lin_run_engine(run), node->where);
    lin_recipe recipe = {cells.tile.rows,
                         cells.tile.cols,
                         put_cells,
                         &cells.tile,
                         .work = lin_shape_cells(node->shape),
                         .storage = LIN_AS_SPARSE};
    lin_status status = lin_build(&builder, recipe, out, err);
    lin_cells_release(&cells);
    return status;
}

lin_status lin_run_nonzeros(lin_run *run, lin_node *node, lin_nonzeros *out, lin_error *err)
{
    *out = (lin_nonzeros){0};
    lin_value *matrix = NULL;
    LIN_TRY(lin_run_evaluate(run, &node, 1, err));
    if (node->is_sparse)
        matrix = lin_value_retain(node->value);
    else
        LIN_TRY(compress(run, node, &matrix, err));
    lin_csr csr;
    lin_status status = lin_sparse_pin(matrix, LIN_HOST, LIN_READ, &csr, err);
    if (status == LIN_OK)
        *out = (lin_nonzeros){{csr.values, csr.starts, csr.indices, csr.rows, csr.cols}, matrix};
    else
        lin_value_release(matrix);
    return status;
}

void lin_nonzeros_release(lin_nonzeros *nonzeros)
{
    if (!nonzeros->owner) return;
    lin_sparse_unpin(nonzeros->owner, LIN_HOST);
    lin_value_release(nonzeros->owner);
    *nonzeros = (lin_nonzeros){0};
}
