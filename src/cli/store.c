#include "cli/store.h"

#include <math.h>
#include <stdlib.h>

enum { BATCH_CELLS = 1 << 20, NARROWED_CELLS = 1 << 13 };

static const size_t item_bytes[CLI_ARRAYS] = {
    [CLI_LABEL] = sizeof(float),       [CLI_WEIGHT] = sizeof(float),
    [CLI_GROUP] = sizeof(int64_t),     [CLI_BASE_MARGIN] = sizeof(float),
    [CLI_CELLS] = sizeof(double),      [CLI_INDICES] = sizeof(int32_t),
    [CLI_ROW_STARTS] = sizeof(int64_t)};

static lin_status reserve(cli_array *self, size_t bytes, lin_error *err)
{
    return lin_reserve(&self->items, &self->capacity, bytes + 1, 1, err);
}

lin_status cli_store_extend(cli_store *store, int array, size_t count, void *address,
                            lin_error *err)
{
    cli_array *self = &store->arrays[array];
    LIN_TRY(reserve(self, (self->count + count) * item_bytes[array], err));
    char *room = self->items + self->count * item_bytes[array];
    memcpy(address, &room, sizeof room);
    self->count += count;
    return LIN_OK;
}

lin_status cli_store_append(cli_store *store, int array, const void *items, size_t count,
                            lin_error *err)
{
    void *room = NULL;
    LIN_TRY(cli_store_extend(store, array, count, &room, err));
    memcpy(room, items, count * item_bytes[array]);
    return LIN_OK;
}

lin_status cli_store_move(cli_store *store, int array, void *address, size_t count, lin_error *err)
{
    cli_array *self = &store->arrays[array];
    char *items = NULL;
    memcpy(&items, address, sizeof items);
    if (self->count > 0) return cli_store_append(store, array, items, count, err);
    free(self->items);
    *self = (cli_array){items, count, count * item_bytes[array], self->spooled};
    memset(address, 0, sizeof items);
    return LIN_OK;
}

int64_t cli_store_count(const cli_store *store, int array)
{
    const cli_array *self = &store->arrays[array];
    return (int64_t)self->count + (self->spooled ? lin_strip_count(self->spooled) : 0);
}

size_t cli_store_item_bytes(int array)
{
    return item_bytes[array];
}

void cli_store_clear(cli_store *store)
{
    for (int array = 0; array < CLI_ARRAYS; array++)
        store->arrays[array].count = 0;
}

static void free_heap(cli_store *store)
{
    for (cli_array *each = store->arrays; each < store->arrays + CLI_ARRAYS; each++) {
        free(each->items);
        *each = (cli_array){.spooled = each->spooled};
    }
}

static lin_status spool_cells(cli_array *self, lin_error *err)
{
    const double *cells = (const double *)self->items;
    for (size_t first = 0; first < self->count; first += NARROWED_CELLS) {
        float narrow[NARROWED_CELLS];
        size_t count = LIN_MIN(self->count - first, (size_t)NARROWED_CELLS);
        for (size_t i = 0; i < count; i++)
            narrow[i] = (float)cells[first + i];
        LIN_TRY(lin_strip_append(self->spooled, narrow, (int64_t)count, err));
    }
    return LIN_OK;
}

size_t cli_store_heap_bytes(const cli_store *store)
{
    size_t bytes = 0;
    for (int array = 0; array < CLI_ARRAYS; array++)
        bytes += store->arrays[array].count * item_bytes[array];
    return bytes;
}

lin_status cli_store_spool(cli_store *store, lin_memory *memory, lin_error *err)
{
    for (int array = 0; array < CLI_ARRAYS; array++) {
        cli_array *self = &store->arrays[array];
        if (!self->items) continue;
        if (!self->spooled)
            LIN_TRY(lin_strip_new(memory, array == CLI_CELLS ? sizeof(float) : item_bytes[array],
                                  &self->spooled, err));
        LIN_TRY(array == CLI_CELLS
                    ? spool_cells(self, err)
                    : lin_strip_append(self->spooled, self->items, (int64_t)self->count, err));
    }
    cli_store_clear(store);
    /* From now on the heap needs room for one window only. */
    if (!store->spooled) free_heap(store);
    store->spooled = true;
    return LIN_OK;
}

lin_batch cli_store_view(const cli_store *store, lin_table shape)
{
    const cli_array *arrays = store->arrays;
    size_t rows = (size_t)LIN_MAX(shape.rows, 1);
    shape.type = store->spooled ? LIN_FLOAT32 : LIN_FLOAT64;
    shape.cells = arrays[CLI_CELLS].items;
    shape.row_starts = (const int64_t *)arrays[CLI_ROW_STARTS].items;
    shape.indices = (const int32_t *)arrays[CLI_INDICES].items;
    shape.stride = shape.row_starts ? 0 : shape.cols;
    return (lin_batch){.table = shape,
                       .targets = {.rows = shape.rows,
                                   .columns = (int)(arrays[CLI_LABEL].count / rows),
                                   .labels = (const float *)arrays[CLI_LABEL].items,
                                   .weights = (const float *)arrays[CLI_WEIGHT].items,
                                   .base_margins = (const float *)arrays[CLI_BASE_MARGIN].items,
                                   .margin_columns = (int)(arrays[CLI_BASE_MARGIN].count / rows)},
                       .queries = (const int64_t *)arrays[CLI_GROUP].items};
}

/* ---- Serving ------------------------------------------------------------------------------- */

/* Some of an array's items, from number `first` on. */
typedef struct stretch {
    void *items;
    size_t first, count, width; /* the last is that of a row */
} stretch;

static void recode_stretch(const cli_store *store, cli_recoding by, stretch part)
{
    double *wide = part.items;
    float *narrow = part.items;
    bool is_wide = by.array == CLI_CELLS && !store->spooled;
    size_t start = ((size_t)by.column + part.width - part.first % part.width) % part.width;
    for (size_t at = start; at < part.count; at += part.width)
        if (is_wide && !isnan(wide[at]))
            wide[at] = by.codes[(size_t)wide[at]];
        else if (!is_wide && !isnan(narrow[at]))
            narrow[at] = (float)by.codes[(size_t)narrow[at]];
}

static void recode(cli_store *store, int64_t rows)
{
    for (size_t k = 0; k < store->recodings.count; k++) {
        cli_recoding by = store->recodings.items[k];
        const cli_array *array = &store->arrays[by.array];
        if (array->count > 0)
            recode_stretch(store, by,
                           (stretch){array->items, 0, array->count, array->count / (size_t)rows});
    }
}

lin_status cli_store_copy_out(const cli_store *store, int array, int64_t rows, int64_t first,
                              int64_t count, void *out, lin_error *err)
{
    const cli_array *self = &store->arrays[array];
    if (store->spooled)
        LIN_TRY(lin_strip_read(self->spooled, first, count, out, err));
    else
        memcpy(out, self->items + (size_t)first * item_bytes[array],
               (size_t)count * item_bytes[array]);
    stretch part = {out, (size_t)first, (size_t)count,
                    (size_t)(cli_store_count(store, array) / rows)};
    for (size_t k = 0; k < store->recodings.count; k++)
        if (store->recodings.items[k].array == array)
            recode_stretch(store, store->recodings.items[k], part);
    return LIN_OK;
}

static lin_status load(cli_store *store, int array, int64_t first, int64_t count, lin_error *err)
{
    cli_array *self = &store->arrays[array];
    self->count = (size_t)count;
    LIN_TRY(reserve(self, self->count * item_bytes[array], err));
    return lin_strip_read(self->spooled, first, count, self->items, err);
}

/* Lessens *rows until their entries make a batch. */
static lin_status load_entries(cli_store *store, int64_t *rows, lin_error *err)
{
    LIN_TRY(load(store, CLI_ROW_STARTS, store->next_row, *rows + 1, err));
    int64_t *starts = (int64_t *)store->arrays[CLI_ROW_STARTS].items, first = starts[0];
    for (int64_t i = 0; i <= *rows; i++) {
        starts[i] -= first;
        if (starts[i] >= BATCH_CELLS) *rows = i;
    }
    LIN_TRY(load(store, CLI_INDICES, first, starts[*rows], err));
    return load(store, CLI_CELLS, first, starts[*rows], err);
}

static lin_status next_batch(void *state, lin_batch *out, bool *more, lin_error *err)
{
    cli_store *store = state;
    lin_table shape = store->shape;
    *more = store->next_row < shape.rows;
    if (!*more) {
        free_heap(store);
        return LIN_OK;
    }
    LIN_TRY(cli_check_interrupt(err));
    bool sparse = store->arrays[CLI_ROW_STARTS].spooled != NULL;
    int64_t cells_per_row = lin_strip_count(store->arrays[CLI_CELLS].spooled) / shape.rows;
    /* A row's targets take the room of a few cells. */
    int64_t rows = LIN_MIN(shape.rows - store->next_row, BATCH_CELLS / (cells_per_row + 4) + 1);
    if (sparse) LIN_TRY(load_entries(store, &rows, err));
    for (int array = 0; array < (sparse ? CLI_CELLS : CLI_INDICES); array++) {
        if (!store->arrays[array].spooled) continue;
        int64_t width = lin_strip_count(store->arrays[array].spooled) / shape.rows;
        LIN_TRY(load(store, array, store->next_row * width, rows * width, err));
    }
    recode(store, rows);
    store->next_row += shape.rows = rows;
    *out = cli_store_view(store, shape);
    return LIN_OK;
}

static lin_status rewind_batches(void *state, lin_error *err)
{
    (void)err;
    cli_store *store = state;
    store->next_row = store->skipped_rows;
    return LIN_OK;
}

lin_status cli_store_serve(cli_store *store, lin_data_set *set, lin_error *err)
{
    if (!store->spooled) return cli_store_serve_table(store, set, err);
    free_heap(store);
    store->shape = set->table;
    store->shape.rows += store->skipped_rows;
    store->batches = (lin_batches){store, rewind_batches, next_batch, LIN_REREAD_TRUSTED};
    set->batches = &store->batches;
    return LIN_OK;
}

static lin_status unspool_all_but_cells(cli_store *store, lin_error *err)
{
    free_heap(store);
    for (int array = 0; array < CLI_ARRAYS; array++) {
        cli_array *self = &store->arrays[array];
        if (!self->spooled || array == CLI_CELLS || array == CLI_INDICES) continue;
        LIN_TRY(load(store, array, 0, lin_strip_count(self->spooled), err));
        lin_strip_free(self->spooled);
        self->spooled = NULL;
    }
    return LIN_OK;
}

lin_status cli_store_read_cells(void *store, int64_t first, int64_t count, void *cells,
                                int32_t *indices, lin_error *err)
{
    const cli_store *self = store;
    if (indices)
        LIN_TRY(lin_strip_read(self->arrays[CLI_INDICES].spooled, first, count, indices, err));
    return cli_store_copy_out(self, CLI_CELLS, self->shape.rows, first, count, cells, err);
}

lin_status cli_store_serve_table(cli_store *store, lin_data_set *set, lin_error *err)
{
    if (store->spooled) LIN_TRY(unspool_all_but_cells(store, err));
    int64_t rows = set->table.rows;
    lin_table stored = set->table;
    stored.rows += store->skipped_rows;
    store->shape = stored;
    recode(store, stored.rows);
    lin_batch all = lin_batch_rows(cli_store_view(store, stored), store->skipped_rows, rows);
    *set = (lin_data_set){.table = all.table, .targets = all.targets};
    if (!all.queries) return LIN_OK;
    for (int64_t i = 0; i <= rows; i++)
        if (i == 0 || i == rows || all.queries[i] != all.queries[i - 1])
            LIN_TRY(LIN_PUSH(&store->group_starts, i, err));
    set->targets.group_starts = store->group_starts.items;
    set->targets.group_count = (int64_t)store->group_starts.count - 1;
    return LIN_OK;
}

void cli_store_free(cli_store *store)
{
    free_heap(store);
    for (int array = 0; array < CLI_ARRAYS; array++)
        lin_strip_free(store->arrays[array].spooled);
    for (size_t k = 0; k < store->recodings.count; k++)
        free(store->recodings.items[k].codes);
    free(store->recodings.items);
    free(store->group_starts.items);
    *store = (cli_store){0};
}
