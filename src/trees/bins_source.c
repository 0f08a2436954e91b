#include "trees/bins_source.h"

#include "engine/run.h"

#include <inttypes.h>
#include <stdio.h>

static lin_status check_sparse_row(const lin_table *table, int64_t row, lin_error *err)
{
    int64_t previous = -1;
    for (int64_t i = table->row_starts[row]; i < table->row_starts[row + 1]; i++) {
        int32_t index = table->indices[i];
        if (index < 0 || index >= table->cols)
            return lin_fail(err, LIN_ERR_ARGUMENT,
                            "row %" PRId64 " of the sparse table has the index %" PRId32
                            ", outside 0 to %" PRId64,
                            row + 1, index, table->cols - 1);
        if (index <= previous)
            return lin_fail(err, LIN_ERR_ARGUMENT,
                            "row %" PRId64 " of the sparse table has the index %" PRId32
                            " after %" PRId64 "\nIndices must rise within a row, without repeats.",
                            row + 1, index, previous);
        previous = index;
    }
    return LIN_OK;
}

static lin_status check_sparse(const lin_table *table, lin_error *err)
{
    const int64_t *starts = table->row_starts;
    if (table->on_device)
        return lin_fail(err, LIN_ERR_UNSUPPORTED, "a sparse table must be in the host's memory");
    if (starts[0] < 0)
        return lin_fail(err, LIN_ERR_ARGUMENT, "row 1 of the sparse table has a negative offset");
    for (int64_t row = 0; row < table->rows; row++)
        if (starts[row + 1] < starts[row])
            return lin_fail(err, LIN_ERR_ARGUMENT,
                            "row %" PRId64 " of the sparse table ends before it starts", row + 1);
    if (starts[table->rows] > starts[0] && (!table->cells || !table->indices))
        return lin_fail(err, LIN_ERR_ARGUMENT, "the sparse table lacks its values or its indices");
    for (int64_t row = 0; row < table->rows; row++)
        LIN_TRY(check_sparse_row(table, row, err));
    return LIN_OK;
}

static lin_status check_categories(const lin_raw_table *source, int64_t col, lin_error *err)
{
    const lin_column *column = &source->table->columns[col];
    if (!column->categorical || !column->categories) return LIN_OK;
    if (column->category_count > LIN_CATEGORY_NUMBERS)
        return lin_fail(err, LIN_ERR_ARGUMENT, "%s names %zu categories, and codes end at %d",
                        lin_raw_column(source, col).text, column->category_count,
                        LIN_CATEGORY_NUMBERS - 1);
    for (size_t code = 0; code < column->category_count; code++)
        if (!column->categories[code])
            return lin_fail(err, LIN_ERR_ARGUMENT, "%s has no name for the code %zu",
                            lin_raw_column(source, col).text, code);
    return LIN_OK;
}

lin_raw_table lin_raw_of(lin_engine *engine, const lin_table *table, lin_side side)
{
    lin_raw_table source = {
        .engine = engine,
        .table = table,
        .side = table->row_starts ? LIN_HOST : side,
        .copies = {lin_workspace_open(engine, LIN_HOST), lin_workspace_open(engine, LIN_DEVICE)}};
    source.cells[table->on_device ? LIN_DEVICE : LIN_HOST] = table->cells;
    return source;
}

lin_status lin_raw_open(lin_raw_table *source, lin_engine *engine, const lin_table *table,
                        lin_side side, lin_error *err)
{
    *source = lin_raw_of(engine, table, side);
    LIN_TRY(lin_matrix_check_size(table->rows, table->cols, err));
    if (table->cols == 0) return lin_fail(err, LIN_ERR_SHAPE, "the table has no feature columns");
    for (int64_t col = 0; table->columns && col < table->cols; col++)
        LIN_TRY(check_categories(source, col, err));
    if (table->row_starts)
        LIN_TRY(check_sparse(table, err));
    else if (table->rows > 0 && !table->cells)
        return lin_fail(err, LIN_ERR_ARGUMENT, "the table lacks its cells");
    else if (table->rows > 1 && table->stride < table->cols)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "the table has %" PRId64 " columns, but its rows are %" PRId64
                        " cells apart",
                        table->cols, table->stride);
    return side == LIN_DEVICE || table->on_device ? lin_engine_start_device(engine, err) : LIN_OK;
}

void lin_raw_close(lin_raw_table *source)
{
    for (int side = 0; side < LIN_SIDES; side++)
        lin_workspace_release(&source->copies[side], 0);
}

lin_status lin_raw_view(lin_raw_table *source, lin_side side, lin_table *out, lin_error *err)
{
    const lin_table *table = source->table;
    if (!source->cells[side] && !table->row_starts && table->rows > 0) {
        size_t bytes =
            (size_t)((table->rows - 1) * table->stride + table->cols) * lin_cell_bytes(table->type);
        void *copy = NULL;
        LIN_TRY(lin_workspace_take(&source->copies[side], bytes, &copy, err));
        LIN_TRY(lin_memory_send(lin_engine_memory(source->engine), side, copy, table->cells, bytes,
                                LIN_NOWHERE, err));
        source->cells[side] = copy;
    }
    *out = *table;
    out->cells = source->cells[side];
    out->on_device = side == LIN_DEVICE;
    return LIN_OK;
}

lin_status lin_raw_check_cancel(const lin_raw_table *source, lin_error *err)
{
    return source->run ? lin_run_check_cancel(source->run, err) : LIN_OK;
}

bool lin_raw_falls_back(lin_raw_table *source, lin_status status)
{
    if (status != LIN_ERR_MEMORY || source->side == LIN_HOST) return false;
    source->side = LIN_HOST;
    lin_workspace_release(&source->copies[LIN_DEVICE], 0);
    if (!source->table->on_device) source->cells[LIN_DEVICE] = NULL;
    return true;
}

int64_t lin_find_cell(const lin_table *table, int64_t row, int64_t col)
{
    if (!table->row_starts) return row * table->stride + col;
    int64_t low = table->row_starts[row], end = table->row_starts[row + 1];
    for (int64_t high = end; low < high;) {
        int64_t middle = (low + high) / 2;
        if (table->indices[middle] < col)
            low = middle + 1;
        else
            high = middle;
    }
    return low < end && table->indices[low] == col ? low : -1;
}

lin_phrase lin_raw_column(const lin_raw_table *source, int64_t col)
{
    const lin_column *columns = source->table->columns;
    lin_phrase phrase;
    if (columns && columns[col].name && strlen(columns[col].name) + 10 < sizeof phrase.text)
        snprintf(phrase.text, sizeof phrase.text, "column '%s'", columns[col].name);
    else
        snprintf(phrase.text, sizeof phrase.text, "column %" PRId64, col + 1);
    return phrase;
}
