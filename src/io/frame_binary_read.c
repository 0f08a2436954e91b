/* frame_binary_read.c: all records are checked before the frame is made, and then decoded. */
#include "io/big_endian.h"
#include "io/frame_binary.h"
#include "io/frame_files.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct plain_array {
    lin_array_layout layout;
    lin_span cells;
} plain_array;

typedef struct stored_column {
    lin_frame_type type;
    lin_span name, imputed;
    int64_t distinct;
    int64_t filled;      /* rows that `values` has */
    plain_array values;  /* and, unless its cells are NULL... */
    plain_array present; /* ...which of them count */
} stored_column;

typedef struct row_block {
    lin_keyed_record record;
    int64_t first_row, rows, cols;
    bool plain;
    lin_span columns;
} row_block;

typedef struct frame_reader {
    LIN_VECTOR(row_block) blocks;
    LIN_VECTOR(lin_frame_type) types;
    double record_bytes;
    size_t room;
    lin_frame *frame;
    lin_text string;
} frame_reader;

/* ---- Finding the parts of a record --------------------------------------------------------- */

static lin_span take_text(lin_bytes *bytes)
{
    return lin_take_bytes(bytes, (uint16_t)lin_take_integer(bytes, 2), 1);
}

static plain_array take_cells(lin_bytes *bytes, int64_t layout, int64_t rows)
{
    bytes->ran_short |= layout < 0 || layout > LIN_ARRAY_HASH32;
    plain_array array = {bytes->ran_short ? LIN_ARRAY_BOOLEAN : (lin_array_layout)layout, {0}};
    int size = lin_array_cell_bytes(array.layout);
    if (size > 0) {
        array.cells = lin_take_bytes(bytes, rows, (size_t)size);
    } else if (layout == LIN_ARRAY_BITS) {
        (void)lin_take_integer(bytes, 4);
        int64_t words = lin_take_integer(bytes, 4);
        array.cells = lin_take_bytes(bytes, words * 64 < rows ? -1 : words, 8);
    } else {
        bytes->ran_short |= layout != LIN_ARRAY_STRING;
        (void)lin_take_integer(bytes, 8);
        array.cells.begin = bytes->rest.begin;
        for (int64_t i = 0; i < rows && !bytes->ran_short; i++)
            (void)take_text(bytes);
        array.cells.end = bytes->rest.begin;
    }
    return array;
}

/* Characters and hashes become strings, and small integers INT32. */
static lin_frame_type frame_type_of(int64_t code)
{
    for (lin_frame_type type = LIN_FRAME_BOOLEAN; type < LIN_FRAME_STRING; type++)
        if (lin_column_coding_of(type).type == code) return type;
    return code < lin_column_coding_of(LIN_FRAME_FP32).type ? LIN_FRAME_INT32 : LIN_FRAME_STRING;
}

static lin_status take_column(const row_block *block, lin_bytes *bytes, stored_column *out,
                              lin_error *err)
{
    int64_t code = lin_take_integer(bytes, 1);
    *out = (stored_column){.type = frame_type_of(llabs(code))};
    if (!block->plain) {
        out->name = take_text(bytes);
        out->distinct = lin_take_integer(bytes, 8);
        out->imputed = take_text(bytes);
    }
    if (code > 0 && block->rows > 0) {
        int64_t layout = lin_take_integer(bytes, 1);
        out->filled = block->rows;
        if (layout == LIN_ARRAY_RAGGED) {
            (void)lin_take_integer(bytes, 4);
            out->filled = lin_take_integer(bytes, 4);
            layout = lin_take_integer(bytes, 1);
        }
        if (layout == LIN_ARRAY_DICTIONARY)
            return lin_fail(err, LIN_ERR_UNSUPPORTED,
                            "%s holds a compressed frame, which is not supported",
                            block->record.part->path);
        bool optional = layout == LIN_ARRAY_OPTIONAL;
        out->values =
            take_cells(bytes, optional ? lin_take_integer(bytes, 1) : layout, out->filled);
        if (optional) out->present = take_cells(bytes, lin_take_integer(bytes, 1), out->filled);
        bytes->ran_short |= optional && out->present.layout != LIN_ARRAY_BOOLEAN &&
                            out->present.layout != LIN_ARRAY_BITS;
    }
    if (!bytes->ran_short && code != 0 && out->filled >= 0) return LIN_OK;
    return lin_fail_in_record(err, block->record, "a column does not fit its record");
}

static lin_status add_block(void *job, lin_keyed_record record, lin_error *err)
{
    frame_reader *reader = job;
    lin_bytes bytes = {.rest = record.bytes};
    row_block block = {.record = record};
    int64_t key = lin_take_integer(&bytes, 8);
    block.rows = lin_take_integer(&bytes, 4);
    block.cols = lin_take_integer(&bytes, 4);
    block.plain = lin_take_integer(&bytes, 1) != 0;
    block.columns = bytes.rest;
    if (key < 1 || block.rows < 0 || block.cols < 0 || bytes.ran_short ||
        (reader->blocks.count > 0 && block.cols != reader->blocks.items->cols))
        return lin_fail_in_record(err, block.record, "a block has an impossible place or size");
    block.first_row = key - 1;
    for (size_t j = 0; j < (size_t)block.cols; j++) {
        stored_column column;
        LIN_TRY(take_column(&block, &bytes, &column, err));
        if (j == reader->types.count) LIN_TRY(LIN_PUSH(&reader->types, column.type, err));
        reader->types.items[j] = LIN_MAX(reader->types.items[j], column.type);
    }
    if (!lin_span_is_empty(bytes.rest))
        return lin_fail_in_record(err, block.record, "bytes follow the last column");
    reader->record_bytes += (double)lin_span_length(record.bytes);
    return LIN_PUSH(&reader->blocks, block, err);
}

/* ---- Cells --------------------------------------------------------------------------------- */

static void add_utf8(lin_text *to, int code)
{
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    char bytes[4] = {(char)((more ? 0xf80 >> more : 0) | code >> 6 * more)};
    for (int i = 1; i <= more; i++)
        bytes[i] = (char)(0x80 | (code >> 6 * (more - i) & 0x3f));
    lin_text_append(to, bytes, (size_t)more + 1);
}

/* Joins the two halves in which Java writes a character beyond 16 bits. */
static void add_java_text(lin_text *to, lin_span text)
{
    enum { PAIR_BYTES = 6 };
    while (!lin_span_is_empty(text)) {
        const unsigned char *at = (const unsigned char *)text.begin;
        bool pair = lin_span_length(text) >= PAIR_BYTES && at[0] == 0xed && at[1] >> 4 == 0xa &&
                    at[3] == 0xed && at[4] >> 4 == 0xb;
        if (pair)
            add_utf8(to, 0x10000 + ((at[1] & 0xf) << 16 | (at[2] & 0x3f) << 10 |
                                    (at[4] & 0xf) << 6 | (at[5] & 0x3f)));
        else
            lin_text_append(to, text.begin, 1);
        text.begin += pair ? PAIR_BYTES : 1;
    }
}

/* NULL if it is empty. Lasts until the next call. */
static char *string_of(frame_reader *reader, lin_span text)
{
    reader->string.length = 0;
    add_java_text(&reader->string, text);
    return reader->string.length > 0 ? reader->string.data : NULL;
}

static bool flag_at(const plain_array *array, int64_t row)
{
    if (array->layout == LIN_ARRAY_BOOLEAN) return array->cells.begin[row] != 0;
    return (uint64_t)lin_load_int64(array->cells.begin + row / 64 * 8) >> row % 64 & 1;
}

/* Takes the rows in order. A string may be NULL. */
static lin_scalar take_value(frame_reader *reader, const plain_array *array, lin_bytes *rest,
                             int64_t row)
{
    if (array->layout == LIN_ARRAY_STRING)
        return (lin_scalar){LIN_STRING, .string = string_of(reader, take_text(rest))};
    if (array->layout == LIN_ARRAY_BOOLEAN || array->layout == LIN_ARRAY_BITS)
        return (lin_scalar){LIN_BOOLEAN, .boolean = flag_at(array, row)};
    int64_t bits = lin_take_integer(rest, lin_array_cell_bytes(array->layout));
    lin_text *string = &reader->string;
    string->length = 0;
    float single;
    switch (array->layout) {
    case LIN_ARRAY_FP64:
        return (lin_scalar){LIN_DOUBLE, .real = lin_load_double(rest->rest.begin - 8)};
    case LIN_ARRAY_FP32:
        memcpy(&single, &(int32_t){(int32_t)bits}, sizeof single);
        return (lin_scalar){LIN_DOUBLE, .real = single};
    case LIN_ARRAY_CHARACTER: add_utf8(string, (uint16_t)bits); break;
    case LIN_ARRAY_HASH32: lin_text_printf(string, "%" PRIx32, (uint32_t)bits); break;
    case LIN_ARRAY_HASH64: lin_text_printf(string, "%" PRIx64, (uint64_t)bits); break;
    default: return (lin_scalar){LIN_INTEGER, .integer = bits};
    }
    return (lin_scalar){LIN_STRING, .string = string->data};
}

static lin_status annotate(frame_reader *reader, int64_t col, const stored_column *column,
                           lin_error *err)
{
    char by_place[LIN_NUMBER_TEXT_SIZE];
    const char *name = string_of(reader, column->name);
    if (name && strcmp(name, lin_frame_name(reader->frame, col, by_place)) != 0)
        LIN_TRY(lin_frame_set_name(reader->frame, col, name, err));
    reader->frame->columns[col]->distinct = LIN_MAX(column->distinct, 0);
    return lin_frame_set_imputed(reader->frame, col, string_of(reader, column->imputed), err);
}

static lin_status fill_column(frame_reader *reader, const row_block *block, int64_t col,
                              const stored_column *column, lin_error *err)
{
    lin_bytes rest = {.rest = column->values.cells};
    for (int64_t i = 0; i < LIN_MIN(column->filled, block->rows); i++) {
        lin_scalar value = take_value(reader, &column->values, &rest, i);
        if (value.type == LIN_STRING && !value.string) continue;
        if (column->present.cells.begin && !flag_at(&column->present, i)) continue;
        lin_status status = lin_frame_set(reader->frame, block->first_row + i, col, &value, err);
        if (status == LIN_ERR_TYPE)
            return lin_fail_in_record(err, block->record, "%s", err->message);
        LIN_TRY(status);
    }
    return LIN_OK;
}

static lin_status fill_block(frame_reader *reader, const row_block *block, lin_error *err)
{
    lin_bytes bytes = {.rest = block->columns};
    for (int64_t j = 0; j < block->cols; j++) {
        stored_column column;
        LIN_TRY(take_column(block, &bytes, &column, err));
        if (block->first_row == 0) LIN_TRY(annotate(reader, j, &column, err));
        LIN_TRY(fill_column(reader, block, j, &column, err));
    }
    lin_part_forget(block->record.part, block->record.bytes);
    return lin_text_status(&reader->string, err);
}

/* ---- The whole ----------------------------------------------------------------------------- */

static int compare_first_rows(const void *first, const void *second)
{
    const row_block *a = first, *b = second;
    return (a->first_row > b->first_row) - (a->first_row < b->first_row);
}

static lin_status count_rows(frame_reader *reader, int64_t *rows, lin_error *err)
{
    row_block *blocks = reader->blocks.items;
    if (reader->blocks.count > 1)
        qsort(blocks, reader->blocks.count, sizeof *blocks, compare_first_rows);
    for (size_t i = 0; i < reader->blocks.count; *rows += blocks[i++].rows)
        if (blocks[i].first_row != *rows)
            return lin_fail_in_record(err, blocks[i].record,
                                      "a block starts at row %" PRId64
                                      ", but the others end at %" PRId64,
                                      blocks[i].first_row + 1, *rows);
    return LIN_OK;
}

static lin_status check_size(const frame_reader *reader, const lin_source *source,
                             const lin_spec *spec, int64_t rows, int64_t cols, lin_error *err)
{
    const lin_part *last = &source->parts.items[source->parts.count - 1];
    if ((spec->rows != LIN_UNKNOWN && spec->rows != rows) ||
        (spec->cols != LIN_UNKNOWN && spec->cols != cols))
        return lin_fail_at_byte(err, last, last->text.end,
                                "%s ends after %" PRId64 " x %" PRId64
                                " cells, which is not its given size",
                                source->path, rows, cols);
    /* A column without an array could claim any number of rows. */
    if (spec->rows != LIN_UNKNOWN ||
        (reader->blocks.count > 0 && (double)rows * (double)cols <= 8 * reader->record_bytes))
        return LIN_OK;
    return lin_fail_at_byte(err, last, last->text.end,
                            "%s ends with few of its cells, or none\n"
                            "If it is whole, pass rows=%" PRId64 ".",
                            source->path, rows);
}

static lin_status read_frame(frame_reader *reader, const lin_source *source, const lin_spec *spec,
                             lin_error *err)
{
    LIN_TRY(lin_sequence_walk(source, LIN_FRAME_RECORDS, add_block, reader, err));
    int64_t rows = 0, cols = (int64_t)reader->types.count;
    LIN_TRY(count_rows(reader, &rows, err));
    LIN_TRY(check_size(reader, source, spec, rows, cols, err));
    LIN_TRY(lin_check_frame_room(source, rows, cols, reader->room, err));
    LIN_TRY(lin_frame_new(rows, cols, reader->types.items, &reader->frame, err));
    for (size_t i = 0; i < reader->blocks.count; i++)
        LIN_TRY(fill_block(reader, &reader->blocks.items[i], err));
    return LIN_OK;
}

lin_status lin_read_binary_frame(const lin_source *source, const lin_spec *spec, size_t room,
                                 lin_frame **out, lin_error *err)
{
    frame_reader reader = {.room = room};
    lin_status status = read_frame(&reader, source, spec, err);
    free(reader.blocks.items);
    free(reader.types.items);
    lin_text_free(&reader.string);
    return lin_frame_deliver(reader.frame, status, out);
}
