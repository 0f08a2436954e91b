/* batch_copy.c: keeps the first pass of a source that has no second.
 *
 * A slice is a header, and then those of its arrays that it has, in the order of `array`. */
#include "trees/batch_reader.h"

#include <stdlib.h>

typedef enum array { CELLS, INDICES, ROW_STARTS, WEIGHTS, NAME_COUNTS, NAMES, ARRAYS } array;

typedef struct header {
    lin_table table; /* its pointers are stale */
    size_t bytes[ARRAYS];
} header;

struct lin_batch_copy {
    const lin_table *described;
    lin_strip *bytes;
    int64_t next_byte;
    lin_workspace host; /* the arrays of the slice at hand */
};

lin_status lin_batch_copy_new(lin_engine *engine, const lin_table *described, lin_batch_copy **out,
                              lin_error *err)
{
    *out = malloc(sizeof **out);
    if (!*out) return lin_fail_memory(err);
    **out = (lin_batch_copy){described, .host = lin_workspace_open(engine, LIN_HOST)};
    return lin_strip_new(lin_engine_memory(engine), 1, &(*out)->bytes, err);
}

void lin_batch_copy_free(lin_batch_copy *copy)
{
    if (!copy) return;
    lin_workspace_release(&copy->host, 0);
    lin_strip_free(copy->bytes);
    free(copy);
}

/* ---- Writing ------------------------------------------------------------------------------- */

static lin_status put(lin_batch_copy *copy, const void *bytes, size_t size, lin_error *err)
{
    return lin_strip_append(copy->bytes, bytes, (int64_t)size, err);
}

static header header_of(const lin_table *table, const float *weights)
{
    size_t rows = (size_t)table->rows, cells = (size_t)lin_stored_cells(table);
    header made = {*table,
                   {[CELLS] = cells * lin_cell_bytes(table->type),
                    [INDICES] = table->row_starts ? cells * sizeof(int32_t) : 0,
                    [ROW_STARTS] = table->row_starts ? (rows + 1) * sizeof(int64_t) : 0,
                    [WEIGHTS] = weights ? rows * sizeof(float) : 0}};
    for (int64_t col = 0; table->columns && col < table->cols; col++) {
        if (!lin_has_names(table->columns, col)) continue;
        made.bytes[NAME_COUNTS] = (size_t)table->cols * sizeof(int64_t);
        for (size_t code = 0; code < table->columns[col].category_count; code++)
            made.bytes[NAMES] += strlen(table->columns[col].categories[code]) + 1;
    }
    return made;
}

static lin_status put_cells(lin_batch_copy *copy, const header *slice, lin_error *err)
{
    const lin_table *table = &slice->table;
    const char *cells = table->cells;
    size_t size = lin_cell_bytes(table->type);
    if (table->row_starts) {
        size_t first = (size_t)table->row_starts[0];
        if (slice->bytes[CELLS] > 0) {
            LIN_TRY(put(copy, cells + first * size, slice->bytes[CELLS], err));
            LIN_TRY(put(copy, table->indices + first, slice->bytes[INDICES], err));
        }
        return put(copy, table->row_starts, slice->bytes[ROW_STARTS], err);
    }
    if (table->stride == table->cols) return put(copy, cells, slice->bytes[CELLS], err);
    for (int64_t row = 0; row < table->rows; row++)
        LIN_TRY(put(copy, cells + (size_t)(row * table->stride) * size, (size_t)table->cols * size,
                    err));
    return LIN_OK;
}

/* A column without names has the count -1. */
static lin_status put_names(lin_batch_copy *copy, const lin_table *table, lin_error *err)
{
    const lin_column *columns = table->columns;
    for (int64_t col = 0; col < table->cols; col++) {
        int64_t count = lin_has_names(columns, col) ? (int64_t)columns[col].category_count : -1;
        LIN_TRY(put(copy, &count, sizeof count, err));
    }
    for (int64_t col = 0; col < table->cols; col++)
        for (size_t i = 0; lin_has_names(columns, col) && i < columns[col].category_count; i++)
            LIN_TRY(
                put(copy, columns[col].categories[i], strlen(columns[col].categories[i]) + 1, err));
    return LIN_OK;
}

lin_status lin_batch_copy_add(lin_batch_copy *copy, lin_slice *slice, lin_error *err)
{
    lin_table table;
    LIN_TRY(lin_raw_view(&slice->raw, LIN_HOST, &table, err));
    const header made = header_of(&table, slice->batch.targets.weights);
    LIN_TRY(put(copy, &made, sizeof made, err));
    LIN_TRY(put_cells(copy, &made, err));
    LIN_TRY(put(copy, slice->batch.targets.weights, made.bytes[WEIGHTS], err));
    return made.bytes[NAME_COUNTS] ? put_names(copy, &table, err) : LIN_OK;
}

/* ---- Reading ------------------------------------------------------------------------------- */

static lin_status get(lin_batch_copy *copy, void *bytes, size_t size, lin_error *err)
{
    copy->next_byte += (int64_t)size;
    return lin_strip_read(copy->bytes, copy->next_byte - (int64_t)size, (int64_t)size, bytes, err);
}

static lin_status restore_columns(lin_batch_copy *copy, const int64_t *counts, char *names,
                                  lin_table *table, lin_error *err)
{
    const lin_column *described = copy->described->columns;
    table->columns = NULL;
    if (!described) return LIN_OK;
    size_t total = 1;
    for (int64_t col = 0; counts && col < table->cols; col++)
        total += (size_t)LIN_MAX(counts[col], 0);
    lin_column *columns = NULL;
    char **categories = NULL;
    LIN_TRY(lin_workspace_take(&copy->host, (size_t)table->cols * sizeof *columns, &columns, err));
    LIN_TRY(lin_workspace_take(&copy->host, total * sizeof *categories, &categories, err));
    for (int64_t col = 0; col < table->cols; col++) {
        columns[col] = (lin_column){described[col].name, described[col].categorical, NULL, 0};
        if (!counts || counts[col] < 0) continue;
        columns[col].categories = categories;
        columns[col].category_count = (size_t)counts[col];
        for (int64_t code = 0; names && code < counts[col]; code++, names += strlen(names) + 1)
            *categories++ = names;
    }
    table->columns = columns;
    return LIN_OK;
}

static lin_status next_slice(void *state, lin_batch *out, bool *more, lin_error *err)
{
    lin_batch_copy *copy = state;
    lin_workspace_release(&copy->host, 0);
    *more = copy->next_byte < lin_strip_count(copy->bytes);
    if (!*more) return LIN_OK;
    header slice;
    void *arrays[ARRAYS] = {0};
    LIN_TRY(get(copy, &slice, sizeof slice, err));
    for (int i = 0; i < ARRAYS; i++) {
        if (slice.bytes[i] == 0) continue;
        LIN_TRY(lin_workspace_take(&copy->host, slice.bytes[i], &arrays[i], err));
        LIN_TRY(get(copy, arrays[i], slice.bytes[i], err));
    }
    int64_t *starts = arrays[ROW_STARTS];
    for (int64_t row = slice.table.rows; starts && row >= 0; row--)
        starts[row] -= starts[0];

    *out = (lin_batch){.table = slice.table, .targets.weights = arrays[WEIGHTS]};
    out->table.cells = arrays[CELLS];
    out->table.stride = slice.table.cols;
    out->table.indices = arrays[INDICES];
    out->table.row_starts = starts;
    return restore_columns(copy, arrays[NAME_COUNTS], arrays[NAMES], &out->table, err);
}

static lin_status rewind_slices(void *state, lin_error *err)
{
    (void)err;
    ((lin_batch_copy *)state)->next_byte = 0;
    return LIN_OK;
}

lin_batches lin_batch_copy_replay(lin_batch_copy *copy)
{
    return (lin_batches){copy, rewind_slices, next_slice, LIN_REREAD_TRUSTED};
}
