/* dataset_arrow.c: data sets from Arrow's record batches.
 *
 * Each column is first described as foreign cells, chunk by chunk. Numbers are described where they
 * lie; strings and dictionaries become codes, which are the same in all chunks. */
#include "api/arrow_abi.h"
#include "api/context.h"
#include "api/dataset.h"
#include "data/names.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { VIEW_BYTES = 16, MOST_INLINE_BYTES = 12 };

typedef struct arrow_column {
    lin_names names;
    float *codes; /* NULL unless it is categorical */
    bool failed;
} arrow_column;

typedef struct arrow_table {
    struct ArrowSchema schema;
    LIN_VECTOR(struct ArrowArray) chunks;
    int64_t rows, cols;
    arrow_column *columns;
    lin_foreign_column *cells; /* [chunk][column] */
} arrow_table;

/* ---- One array ----------------------------------------------------------------------------- */

static bool is_text(const char *format)
{
    return !strcmp(format, "u") || !strcmp(format, "U") || !strcmp(format, "vu");
}

static bool is_integer(const char *format)
{
    return strlen(format) == 1 && strchr("cCsSiIlL", format[0]);
}

/* "d:precision,scale", and then perhaps a width in bits. */
static bool is_decimal128(const char *format, double *divisor)
{
    const char *scale = strncmp(format, "d:", 2) == 0 ? strchr(format, ',') : NULL;
    if (!scale) return false;
    char *width = NULL;
    *divisor = pow(10, (double)strtol(scale + 1, &width, 10));
    return !*width || !strcmp(width, ",128");
}

/* Sets the element and the size of a cell, if the format is one of numbers. */
static bool describe_numbers(const char *format, lin_foreign_column *out)
{
    static const struct {
        char format[2];
        int element, bytes;
    } types[] = {
        {"f", LIN_ELEMENT_FLOAT32, 4}, {"g", LIN_ELEMENT_FLOAT64, 8}, {"e", LIN_ELEMENT_FLOAT16, 2},
        {"b", LIN_ELEMENT_BIT, 0},     {"c", LIN_ELEMENT_INT8, 1},    {"C", LIN_ELEMENT_UINT8, 1},
        {"s", LIN_ELEMENT_INT16, 2},   {"S", LIN_ELEMENT_UINT16, 2},  {"i", LIN_ELEMENT_INT32, 4},
        {"I", LIN_ELEMENT_UINT32, 4},  {"l", LIN_ELEMENT_INT64, 8},   {"L", LIN_ELEMENT_UINT64, 8},
        {"n", LIN_ELEMENT_FLOAT32, 0}};
    *out = (lin_foreign_column){.element = LIN_ELEMENT_DECIMAL, .row_bytes = sizeof(__int128)};
    for (size_t i = 0; i < LIN_COUNT(types); i++) {
        if (strcmp(format, types[i].format) != 0) continue;
        out->element = types[i].element;
        out->row_bytes = types[i].bytes;
        return true;
    }
    return is_decimal128(format, &out->divisor);
}

static const uint8_t *present_bits(const struct ArrowArray *array)
{
    return array->null_count != 0 ? array->buffers[0] : NULL;
}

/* The array's cells from `first` on. */
static lin_foreign_column numbers_of(const char *format, const struct ArrowArray *array,
                                     int64_t first)
{
    static const float null_cell = NAN;
    lin_foreign_column cells;
    (void)describe_numbers(format, &cells);
    cells.cells = (const char *)&null_cell;
    if (format[0] == 'n' || array->length == 0) return cells;
    cells.first_bit = array->offset + first;
    cells.cells = (const char *)array->buffers[1] + cells.first_bit * cells.row_bytes;
    cells.present = present_bits(array);
    return cells;
}

/* `at` counts from the start of the buffers. */
static const char *text_at(const char *format, const struct ArrowArray *array, int64_t at,
                           size_t *length)
{
    if (format[0] == 'v') {
        const char *bytes = (const char *)array->buffers[1] + at * VIEW_BYTES;
        struct {
            int32_t length, prefix, buffer, offset;
        } view;
        memcpy(&view, bytes, sizeof view);
        *length = (size_t)view.length;
        return view.length <= MOST_INLINE_BYTES
                   ? bytes + sizeof view.length
                   : (const char *)array->buffers[2 + view.buffer] + view.offset;
    }
    const int32_t *narrow = array->buffers[1];
    const int64_t *wide = array->buffers[1];
    int64_t start = format[0] == 'u' ? narrow[at] : wide[at];
    *length = (size_t)((format[0] == 'u' ? narrow[at + 1] : wide[at + 1]) - start);
    return *length ? (const char *)array->buffers[2] + start : "";
}

/* Through a double only where that is exact. */
static size_t print_integer(const char *format, const struct ArrowArray *array, int64_t index,
                            char *out, size_t room)
{
    lin_foreign_column cell = numbers_of(format, array, index);
    if (format[0] == 'l') return (size_t)snprintf(out, room, "%" PRId64, *(int64_t *)cell.cells);
    if (format[0] == 'L') return (size_t)snprintf(out, room, "%" PRIu64, *(uint64_t *)cell.cells);
    return (size_t)snprintf(out, room, "%.0f", lin_foreign_cell(&cell, cell.element, 0));
}

/* The codes of `count` strings or integers from `first` on. */
static lin_status name_cells(const char *format, const struct ArrowArray *array, int64_t first,
                             int64_t count, lin_names *names, float *codes, lin_error *err)
{
    const uint8_t *present = present_bits(array);
    bool textual = is_text(format);
    for (int64_t i = 0; i < count; i++) {
        int64_t at = array->offset + first + i;
        codes[i] = NAN;
        if (present && !lin_bit_at(present, at)) continue;
        char digits[24];
        size_t length =
            textual ? 0 : print_integer(format, array, first + i, digits, sizeof digits);
        const char *text = textual ? text_at(format, array, at, &length) : digits;
        if (memchr(text, '\0', length))
            return lin_fail(err, LIN_ERR_ARGUMENT, "the category that starts '%s' has a NUL", text);
        int32_t code = 0;
        LIN_TRY(lin_names_code(names, text, length, &code, err));
        codes[i] = (float)code;
    }
    return LIN_OK;
}

static lin_status look_up_cells(const struct ArrowSchema *field, const struct ArrowArray *array,
                                int64_t first, int64_t count, lin_names *names, float *codes,
                                lin_error *err)
{
    int64_t entries = array->dictionary->length;
    float *meanings = calloc((size_t)entries + 1, sizeof *meanings);
    if (!meanings) return lin_fail_memory(err);
    lin_status status =
        name_cells(field->dictionary->format, array->dictionary, 0, entries, names, meanings, err);
    lin_foreign_column indices = numbers_of(field->format, array, first);
    for (int64_t i = 0; status == LIN_OK && i < count; i++) {
        double index = lin_foreign_cell(&indices, indices.element, i);
        if (index < 0 || index >= (double)entries)
            status = lin_fail(err, LIN_ERR_ARGUMENT,
                              "the index %.0f is outside a dictionary of %" PRId64, index, entries);
        else
            codes[i] = isnan(index) ? NAN : meanings[(int64_t)index];
    }
    free(meanings);
    return status;
}

/* ---- One column ---------------------------------------------------------------------------- */

static lin_status check_type(const struct ArrowSchema *field, lin_error *err)
{
    const char *format = field->dictionary ? field->dictionary->format : field->format;
    bool numbers =
        field->dictionary ? is_integer(format) : describe_numbers(format, &(lin_foreign_column){0});
    if (numbers || is_text(format)) return LIN_OK;
    const char *advice =
        format[0] == 't' ? "Convert dates and times to numbers or strings. A model from `lineal "
                           "train` takes the days since the origin in its attribute lineal_dates."
                         : "Convert it to numbers or strings.";
    return lin_fail(err, LIN_ERR_TYPE, "%s the Arrow type '%s' cannot be a feature\n%s",
                    field->dictionary ? "a dictionary of" : "cells of", format, advice);
}

static lin_status describe_column(arrow_table *self, int64_t col, lin_error *err)
{
    const struct ArrowSchema *field = self->schema.children[col];
    arrow_column *column = &self->columns[col];
    LIN_TRY(check_type(field, err));
    float *codes = NULL;
    if (field->dictionary || is_text(field->format)) {
        codes = column->codes = malloc(((size_t)self->rows + 1) * sizeof *codes);
        if (!codes) return lin_fail_memory(err);
    }
    for (size_t i = 0; i < self->chunks.count; i++) {
        const struct ArrowArray *chunk = &self->chunks.items[i], *array = chunk->children[col];
        lin_foreign_column *cells = &self->cells[(int64_t)i * self->cols + col];
        if (!codes) {
            *cells = numbers_of(field->format, array, chunk->offset);
            continue;
        }
        LIN_TRY(field->dictionary ? look_up_cells(field, array, chunk->offset, chunk->length,
                                                  &column->names, codes, err)
                                  : name_cells(field->format, array, chunk->offset, chunk->length,
                                               &column->names, codes, err));
        *cells = (lin_foreign_column){.cells = (const char *)codes,
                                      .element = LIN_ELEMENT_FLOAT32,
                                      .row_bytes = sizeof *codes};
        codes += chunk->length;
    }
    return LIN_OK;
}

static void free_column(arrow_column *column)
{
    lin_names_free(&column->names);
    free(column->codes);
    column->codes = NULL;
}

static void describe_in_parallel(void *opaque, size_t col, int worker)
{
    (void)worker;
    arrow_table *self = opaque;
    lin_error unsaid;
    self->columns[col].failed = describe_column(self, (int64_t)col, &unsaid) != LIN_OK;
}

/* A column that failed on another thread is described again, for the words. */
static lin_status adopt_column(arrow_table *self, int64_t col, lin_dataset *dataset, lin_error *err)
{
    arrow_column *column = &self->columns[col];
    const char *name = self->schema.children[col]->name;
    if (column->failed) {
        free_column(column);
        lin_status status = describe_column(self, col, err);
        if (status != LIN_OK)
            return lin_fail(err, status, "column '%s': %s", name ? name : "", err->message);
    }
    LIN_TRY(lin_dataset_set_name(dataset, col, name, err));
    if (!column->codes) return LIN_OK;
    size_t count = column->names.list.count;
    const char *const *names = (const char *const *)column->names.list.items;
    return lin_dataset_set_categories(dataset, col, count ? names : &name, count, err);
}

/* ---- The stream ---------------------------------------------------------------------------- */

static lin_status fail_stream(struct ArrowArrayStream *stream, int code, lin_error *err)
{
    const char *message = stream->get_last_error(stream);
    return lin_fail(err, LIN_ERR_IO, "the Arrow stream failed: %s",
                    message ? message : strerror(code));
}

static lin_status check_chunk(const arrow_table *self, const struct ArrowArray *chunk,
                              lin_error *err)
{
    bool whole = chunk->n_children == self->cols;
    for (int64_t col = 0; whole && col < self->cols; col++)
        whole = chunk->children[col]->length >= chunk->offset + chunk->length &&
                !chunk->children[col]->dictionary == !self->schema.children[col]->dictionary;
    if (!whole)
        return lin_fail(err, LIN_ERR_SHAPE, "record batch %zu does not match its schema",
                        self->chunks.count);
    const uint8_t *present = present_bits(chunk);
    for (int64_t i = 0; present && i < chunk->length; i++)
        if (!lin_bit_at(present, chunk->offset + i))
            return lin_fail(err, LIN_ERR_ARGUMENT, "row %" PRId64 " is null as a whole",
                            self->rows + i + 1);
    return LIN_OK;
}

static lin_status read_stream(arrow_table *self, struct ArrowArrayStream *stream, lin_error *err)
{
    int code = stream->get_schema(stream, &self->schema);
    if (code != 0) return fail_stream(stream, code, err);
    if (strcmp(self->schema.format, "+s") != 0)
        return lin_fail(err, LIN_ERR_TYPE, "the Arrow stream has the type '%s', and is no table",
                        self->schema.format);
    self->cols = self->schema.n_children;
    for (;;) {
        LIN_TRY(LIN_PUSH(&self->chunks, (struct ArrowArray){0}, err));
        struct ArrowArray *chunk = &self->chunks.items[self->chunks.count - 1];
        code = stream->get_next(stream, chunk);
        if (code != 0 || !chunk->release) {
            self->chunks.count--;
            return code != 0 ? fail_stream(stream, code, err) : LIN_OK;
        }
        LIN_TRY(check_chunk(self, chunk, err));
        self->rows += chunk->length;
    }
}

static lin_status convert(arrow_table *self, lin_engine *engine, lin_dataset *dataset,
                          lin_error *err)
{
    size_t cols = (size_t)self->cols, count = self->chunks.count;
    self->columns = calloc(cols + 1, sizeof *self->columns);
    self->cells = calloc(count * cols + 1, sizeof *self->cells);
    if (!self->columns || !self->cells) return lin_fail_memory(err);
    lin_parallel_for(lin_engine_threads(engine), cols, describe_in_parallel, self);
    for (int64_t col = 0; col < self->cols; col++)
        LIN_TRY(adopt_column(self, col, dataset, err));

    lin_foreign_rows *chunks = calloc(count + 1, sizeof *chunks);
    if (!chunks) return lin_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        chunks[i] = (lin_foreign_rows){self->chunks.items[i].length, self->cells + i * cols};
    lin_status status = lin_dataset_convert(engine, LIN_HOST, chunks, count, dataset, err);
    free(chunks);
    return status;
}

static void free_table(arrow_table *self)
{
    for (int64_t col = 0; self->columns && col < self->cols; col++)
        free_column(&self->columns[col]);
    for (size_t i = 0; i < self->chunks.count; i++)
        self->chunks.items[i].release(&self->chunks.items[i]);
    if (self->schema.release) self->schema.release(&self->schema);
    free(self->chunks.items);
    free(self->columns);
    free(self->cells);
}

lin_status lin_dataset_from_arrow(lin_context *context, struct ArrowArrayStream *stream,
                                  lin_dataset **out, lin_error *err)
{
    *out = NULL;
    if (!stream || !stream->release)
        return lin_fail(err, LIN_ERR_ARGUMENT, "the Arrow stream is NULL, or has been released");
    arrow_table self = {0};
    lin_status status = read_stream(&self, stream, err);
    if (status == LIN_OK) status = lin_dataset_new(self.rows, self.cols, out, err);
    if (status == LIN_OK) status = convert(&self, context->engine, *out, err);
    free_table(&self);
    stream->release(stream);
    return lin_dataset_keep_if(status, out);
}
