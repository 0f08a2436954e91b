/* dataset_convert.c: data sets from cells of any type and layout. */
#include "api/context.h"
#include "api/dataset.h"
#include "trees/workspace.h"

#include <inttypes.h>
#include <stdlib.h>

static lin_status convert_chunks(lin_workspace *space, lin_convert_job job,
                                 const lin_foreign_rows *chunks, size_t chunk_count,
                                 uint32_t *inexact, lin_error *err)
{
    LIN_TRY(lin_workspace_take_zeros(space, sizeof *inexact, &job.inexact, err));
    for (size_t i = 0; i < chunk_count; i++) {
        job.rows = chunks[i].rows;
        if (job.rows == 0) continue;
        LIN_TRY(lin_workspace_share(space, chunks[i].columns,
                                    (size_t)job.cols * sizeof *job.columns, &job.columns, err));
        LIN_TRY(lin_workspace_run(space, "convert_cells", &job, err));
        job.cells = (char *)job.cells + (size_t)(job.rows * job.cols) * lin_cell_bytes(job.type);
    }
    return lin_workspace_get(space, inexact, job.inexact, sizeof *inexact, err);
}

static lin_status take_cells(lin_engine *engine, lin_side side, lin_dataset *dataset, void **out,
                             lin_error *err)
{
    lin_loan *loan = &lin_dataset_owner(dataset)->converted;
    const lin_table *table = &dataset->data.table;
    lin_loan_release(loan);
    lin_buffer *buffer = NULL;
    LIN_TRY(lin_buffer_new(lin_engine_memory(engine),
                           (size_t)(table->rows * table->cols) * lin_cell_bytes(table->type),
                           LIN_NOWHERE, &buffer, err));
    lin_status status = lin_buffer_pin(buffer, side, LIN_WRITE, out, err);
    if (status == LIN_OK)
        *loan = (lin_loan){.buffer = buffer, .side = side};
    else
        lin_buffer_release(buffer);
    return status;
}

lin_status lin_dataset_convert(lin_engine *engine, lin_side side, const lin_foreign_rows *chunks,
                               size_t chunk_count, lin_dataset *dataset, lin_error *err)
{
    lin_table *table = &dataset->data.table;
    table->on_device = side == LIN_DEVICE;
    LIN_TRY(lin_matrix_check_size(table->rows, table->cols, err));
    if (table->rows == 0 || table->cols == 0) return LIN_OK;
    if (side == LIN_DEVICE) LIN_TRY(lin_engine_start_device(engine, err));
    for (table->type = LIN_FLOAT32;; table->type = LIN_FLOAT64) {
        lin_convert_job job = {.cols = table->cols, .type = table->type};
        LIN_TRY(take_cells(engine, side, dataset, &job.cells, err));
        table->cells = job.cells;
        uint32_t inexact = 0;
        lin_workspace space = lin_workspace_open(engine, side);
        lin_status status = convert_chunks(&space, job, chunks, chunk_count, &inexact, err);
        lin_workspace_release(&space, 0);
        if (status != LIN_OK || !inexact) return status;
    }
}

static lin_status check_cells(const void *cells, lin_element element, const lin_table *table,
                              lin_error *err)
{
    if ((unsigned)element > LIN_ELEMENT_UINT64)
        return lin_fail(err, LIN_ERR_ARGUMENT, "there is no element type number %d", (int)element);
    if (!cells && table->rows > 0 && table->cols > 0)
        return lin_fail(err, LIN_ERR_ARGUMENT, "the cells are NULL");
    return LIN_OK;
}

lin_status lin_dataset_from_strided(lin_context *context, const void *cells, lin_element element,
                                    lin_location location, int64_t rows, int64_t cols,
                                    int64_t row_bytes, int64_t col_bytes, lin_dataset **out,
                                    lin_error *err)
{
    *out = NULL;
    LIN_TRY(check_cells(cells, element, &(lin_table){.rows = rows, .cols = cols}, err));
    if (location != LIN_IN_HOST_MEMORY && location != LIN_IN_GPU_MEMORY)
        return lin_fail(err, LIN_ERR_ARGUMENT, "there is no location number %d", (int)location);
    int64_t size = element == LIN_ELEMENT_FLOAT32 ? sizeof(float) : sizeof(double);
    bool adjacent = (col_bytes == size || cols == 1) && (uintptr_t)cells % (size_t)size == 0;
    bool rising = rows == 1 || (row_bytes % size == 0 && row_bytes / size >= cols);
    if (element <= LIN_ELEMENT_FLOAT64 && adjacent && rising)
        return lin_dataset_from_dense(cells, element, location, rows, cols, row_bytes / size, out,
                                      err);

    LIN_TRY(lin_dataset_new(rows, cols, out, err));
    lin_foreign_column *columns = calloc((size_t)cols + 1, sizeof *columns);
    if (!columns) return lin_dataset_keep_if(lin_fail_memory(err), out);
    for (int64_t col = 0; rows > 0 && col < cols; col++)
        columns[col] = (lin_foreign_column){.cells = (const char *)cells + col * col_bytes,
                                            .element = (int)element,
                                            .row_bytes = row_bytes};
    lin_side side = location == LIN_IN_GPU_MEMORY ? LIN_DEVICE : LIN_HOST;
    lin_status status = lin_dataset_convert(context->engine, side,
                                            &(lin_foreign_rows){rows, columns}, 1, *out, err);
    free(columns);
    return lin_dataset_keep_if(status, out);
}

lin_status lin_dataset_from_columns(lin_context *context, const lin_column_cells *columns,
                                    int64_t rows, int64_t cols, lin_dataset **out, lin_error *err)
{
    LIN_TRY(lin_dataset_new(rows, cols, out, err));
    lin_foreign_column *foreign = calloc((size_t)cols + 1, sizeof *foreign);
    lin_status status = foreign ? LIN_OK : lin_fail_memory(err);
    for (int64_t col = 0; status == LIN_OK && col < cols; col++) {
        const lin_column_cells *given = &columns[col];
        foreign[col] = (lin_foreign_column){.cells = given->cells,
                                            .element = (int)given->element,
                                            .row_bytes = given->row_bytes,
                                            .missing = given->missing};
        if (check_cells(given->cells, given->element, &(*out)->data.table, err) != LIN_OK)
            status =
                lin_fail(err, LIN_ERR_ARGUMENT, "column %" PRId64 ": %s", col + 1, err->message);
    }
    if (status == LIN_OK)
        status = lin_dataset_convert(context->engine, LIN_HOST, &(lin_foreign_rows){rows, foreign},
                                     1, *out, err);
    free(foreign);
    return lin_dataset_keep_if(status, out);
}
