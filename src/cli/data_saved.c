/* data_saved.c: a parsed table in the cache folder.
 *
 * Its entry is a tuple of parcels: a description, and then the store's arrays piece by piece, with
 * their categories' final codes. A parcel is a matrix of one row whose cells are raw bytes, so the
 * folder leaves it on disk until it is copied into the store. */
#include "cache/folder.h"
#include "cli/data.h"
#include "engine/cost.h"
#include "trees/codecs.h"

#include <stdlib.h>

enum { PIECE_ITEMS = 1 << 18, ABSENT = -1 };

typedef struct outline {
    int64_t rows, cols;
    int64_t counts[CLI_ARRAYS]; /* or ABSENT */
    int64_t narrow;             /* the cells are float32 */
    int64_t has_columns, has_other_labels, has_scattered_groups;
} outline;

typedef LIN_VECTOR(lin_value *) parcels;

static size_t saved_item_bytes(const outline *table, int array)
{
    return array == CLI_CELLS && table->narrow ? sizeof(float) : cli_store_item_bytes(array);
}

/* ---- Saving -------------------------------------------------------------------------------- */

/* The caller fills the parcel at *room, and unpins it. */
static lin_value *add_parcel(const cli_data *data, parcels *all, size_t bytes, void **room)
{
    lin_value *parcel = NULL;
    lin_tile tile;
    int64_t cells = (int64_t)(bytes / sizeof(double) + 1);
    if (lin_matrix_new(lin_engine_memory(data->engine), 1, cells, LIN_NOWHERE, &parcel, NULL) ==
            LIN_OK &&
        lin_value_pin(parcel, LIN_HOST, LIN_WRITE, &tile, NULL) == LIN_OK &&
        LIN_PUSH(all, parcel, NULL) == LIN_OK) {
        tile.data[cells - 1] = 0;
        *room = tile.data;
        return parcel;
    }
    lin_value_release(parcel);
    return NULL;
}

static bool add_description(const cli_data *data, const outline *table, parcels *all)
{
    lin_packer packer = {0};
    LIN_PACK(&packer, *table);
    for (int64_t j = 0; table->has_columns && j < table->cols; j++)
        lin_pack_column(&packer, &data->features[j]);
    lin_pack_column(&packer, &data->classes);
    lin_pack_string(&packer, data->unused.data);
    lin_pack_string(&packer, data->dates.data);
    const lin_text *text = &packer.description;
    void *room = NULL;
    lin_value *parcel = text->failed ? NULL : add_parcel(data, all, text->length, &room);
    if (parcel) {
        memcpy(room, text->data, text->length);
        lin_value_unpin(parcel, LIN_HOST);
    }
    lin_packer_free(&packer);
    return parcel != NULL;
}

static bool add_array(const cli_data *data, const outline *table, int array, parcels *all)
{
    for (int64_t first = 0; first < table->counts[array]; first += PIECE_ITEMS) {
        int64_t count = LIN_MIN(table->counts[array] - first, PIECE_ITEMS);
        void *room = NULL;
        lin_value *parcel =
            add_parcel(data, all, (size_t)count * saved_item_bytes(table, array), &room);
        if (!parcel) return false;
        lin_status status =
            cli_store_copy_out(&data->store, array, table->rows, first, count, room, NULL);
        lin_value_unpin(parcel, LIN_HOST);
        if (status != LIN_OK) return false;
    }
    return true;
}

static outline outline_of(const cli_data *data)
{
    outline table = {.rows = data->set.table.rows,
                     .cols = data->set.table.cols,
                     .narrow = data->store.spooled,
                     .has_columns = data->features != NULL,
                     .has_other_labels = data->pass.has_other_labels,
                     .has_scattered_groups = data->pass.groups.scattered};
    for (int array = 0; array < CLI_ARRAYS; array++) {
        const cli_array *stored = &data->store.arrays[array];
        table.counts[array] =
            stored->items || stored->spooled ? cli_store_count(&data->store, array) : ABSENT;
    }
    return table;
}

void cli_save_parsed(const cli_data *data, lin_key key)
{
    const lin_settings *settings = lin_engine_settings(data->engine);
    outline table = outline_of(data);
    double bytes = 0;
    for (int array = 0; array < CLI_ARRAYS; array++)
        bytes += (double)LIN_MAX(table.counts[array], 0) * (double)saved_item_bytes(&table, array);
    if (bytes > (double)settings->cache_folder_budget) {
        cli_note("%s is not saved: it exceeds the folder's limit (--cache-dir-size)", data->path);
        return;
    }
    /* A file that was written to while it was parsed must not be saved under the key it had. */
    lin_key now;
    if (!cli_data_key(data, &now) || !lin_key_equal(now, key)) return;

    parcels all = {0};
    bool whole = add_description(data, &table, &all);
    for (int array = 0; whole && array < CLI_ARRAYS; array++)
        whole = add_array(data, &table, array, &all);
    lin_result result = {.work = lin_parsing_seconds(bytes, settings->threads)};
    if (whole && lin_tuple_new(all.items, all.count, &result.value, NULL) == LIN_OK)
        lin_folder_save(lin_engine_folder(data->engine), key, &result, settings->threads,
                        LIN_NOWHERE);
    lin_value_release(result.value);
    for (size_t i = 0; i < all.count; i++)
        lin_value_release(all.items[i]);
    free(all.items);
}

/* ---- Loading ------------------------------------------------------------------------------- */

typedef struct reader {
    const lin_value *tuple;
    size_t next;
} reader;

/* NULL if there is no other. */
static lin_buffer *next_parcel(reader *from)
{
    const lin_value *parcel =
        from->next < from->tuple->count ? from->tuple->items[from->next++] : NULL;
    return parcel && parcel->kind == LIN_MATRIX && parcel->count == 1 ? parcel->blocks[0].buffer
                                                                      : NULL;
}

/* Training checks the items themselves, as it does those of any caller. */
static bool has_sound_counts(const outline *table)
{
    const int64_t *counts = table->counts, rows = table->rows;
    if (rows < 1 || counts[CLI_LABEL] == ABSENT || table->cols < 0 || table->cols > INT32_MAX)
        return false;
    for (int array = 0; array < CLI_ARRAYS; array++)
        if (counts[array] < ABSENT) return false;
    for (int array = 0; array < CLI_DROP; array++)
        if (counts[array] != ABSENT && (counts[array] < rows || counts[array] % rows != 0))
            return false;
    if (counts[CLI_ROW_STARTS] != ABSENT)
        return counts[CLI_ROW_STARTS] - 1 == rows && counts[CLI_INDICES] == counts[CLI_CELLS];
    return counts[CLI_CELLS] % rows == 0 && counts[CLI_CELLS] / rows == table->cols;
}

static void unpack_text(lin_unpacker *from, lin_text *out)
{
    char *text = lin_unpack_string(from);
    if (text) lin_text_add(out, text);
    from->failed |= out->failed;
    free(text);
}

static void unpack_description(lin_unpacker *from, cli_data *data, outline *table)
{
    LIN_UNPACK(from, *table);
    if (!lin_unpack_expect(from, has_sound_counts(table))) return;
    if (table->has_columns)
        data->features = lin_unpack_room(from, (size_t)table->cols, sizeof(lin_column), 1);
    data->set.table.rows = table->rows;
    data->set.table.cols = table->cols;
    data->set.table.columns = data->features;
    data->pass.has_other_labels = table->has_other_labels;
    data->pass.groups.scattered = table->has_scattered_groups;
    for (int64_t j = 0; data->features && j < table->cols; j++)
        lin_unpack_column(from, &data->features[j]);
    lin_unpack_column(from, &data->classes);
    unpack_text(from, &data->unused);
    unpack_text(from, &data->dates);
}

static bool take_description(reader *from, cli_data *data, outline *table)
{
    lin_buffer *parcel = next_parcel(from);
    void *bytes = NULL;
    if (!parcel || lin_buffer_pin(parcel, LIN_HOST, LIN_READ, &bytes, NULL) != LIN_OK) return false;
    lin_unpacker unpacker = {.next = bytes, .end = (char *)bytes + lin_buffer_bytes(parcel)};
    unpack_description(&unpacker, data, table);
    lin_buffer_unpin(parcel, LIN_HOST);
    return !unpacker.failed;
}

/* The floats fill the first half of the room. */
static void widen(void *room, size_t count)
{
    while (count-- > 0) {
        float cell;
        memcpy(&cell, (char *)room + count * sizeof cell, sizeof cell);
        ((double *)room)[count] = cell;
    }
}

/* Whether the row starts rise from *last, within the entries. */
static bool are_in_order(const int64_t *starts, size_t count, int64_t entries, int64_t *last)
{
    for (size_t i = 0; i < count; *last = starts[i++])
        if (starts[i] < *last || starts[i] > entries) return false;
    return true;
}

static bool take_array(reader *from, cli_data *data, const outline *table, int array)
{
    void *room = NULL;
    int64_t last_start = 0;
    if (table->counts[array] == 0)
        return cli_store_extend(&data->store, array, 0, &room, NULL) == LIN_OK;
    for (int64_t first = 0; first < table->counts[array]; first += PIECE_ITEMS) {
        size_t count = (size_t)LIN_MIN(table->counts[array] - first, PIECE_ITEMS);
        size_t bytes = count * saved_item_bytes(table, array);
        lin_buffer *parcel = next_parcel(from);
        if (!parcel || lin_buffer_bytes(parcel) < bytes ||
            cli_store_extend(&data->store, array, count, &room, NULL) != LIN_OK ||
            lin_buffer_read(parcel, 0, bytes, room, NULL) != LIN_OK)
            return false;
        if (array == CLI_ROW_STARTS &&
            !are_in_order(room, count, table->counts[CLI_CELLS], &last_start))
            return false;
        if (array == CLI_CELLS && table->narrow) widen(room, count);
        if (cli_relieve_heap(data, NULL) != LIN_OK) return false;
    }
    return cli_relieve_heap(data, NULL) == LIN_OK;
}

static void start_over(cli_data *data)
{
    cli_data_free(data);
    *data = (cli_data){data->engine, data->command,  data->path,          data->missing,
                       data->schema, data->predicts, .whole = data->whole};
}

bool cli_take_parsed(cli_data *data, const lin_value *entry)
{
    reader from = {entry, 0};
    outline table;
    bool whole = entry->kind == LIN_TUPLE && take_description(&from, data, &table);
    for (int array = 0; whole && array < CLI_ARRAYS; array++)
        whole = take_array(&from, data, &table, array);
    if (!whole) start_over(data);
    return whole;
}

bool cli_load_parsed(cli_data *data, lin_key key)
{
    lin_destination to = {
        lin_engine_memory(data->engine), lin_engine_threads(data->engine), {SIZE_MAX, 1}};
    lin_result found;
    if (!lin_folder_load(lin_engine_folder(data->engine), key, to, &found)) return false;
    bool whole = cli_take_parsed(data, found.value);
    lin_value_release(found.value);
    return whole;
}
