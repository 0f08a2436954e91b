#include "data/frame.h"

#include "base/machine.h"
#include "data/value.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* ---- Columns ------------------------------------------------------------------------------- */

static lin_frame_column *column_new(lin_frame_type type, int64_t rows)
{
    lin_frame_column *column =
        calloc(1, sizeof *column + (size_t)rows * (sizeof(lin_frame_cell) + sizeof(bool)));
    if (!column) return NULL;
    atomic_init(&column->owners, 1);
    column->type = type;
    column->present = (bool *)(column->cells + rows);
    return column;
}

static void column_release(lin_frame_column *column, int64_t rows)
{
    if (!column || atomic_fetch_sub(&column->owners, 1) > 1) return;
    for (int64_t i = 0; column->type == LIN_FRAME_STRING && i < rows; i++)
        free(column->cells[i].text);
    free(column->imputed);
    free(column);
}

static lin_status own_column(lin_frame *frame, int64_t col, lin_error *err)
{
    lin_frame_column *shared = frame->columns[col];
    if (atomic_load(&shared->owners) == 1) return LIN_OK;
    lin_frame_column *copy = column_new(shared->type, frame->rows);
    if (copy && shared->imputed) copy->imputed = strdup(shared->imputed);
    if (!copy || (shared->imputed && !copy->imputed)) {
        free(copy);
        return lin_fail_memory(err);
    }
    copy->distinct = shared->distinct;
    for (int64_t i = 0; i < frame->rows; i++) {
        copy->present[i] = shared->present[i];
        copy->cells[i] = shared->cells[i];
        if (shared->type != LIN_FRAME_STRING || !shared->present[i]) continue;
        copy->cells[i].text = strdup(shared->cells[i].text);
        if (copy->cells[i].text) continue;
        column_release(copy, frame->rows);
        return lin_fail_memory(err);
    }
    column_release(shared, frame->rows);
    frame->columns[col] = copy;
    return LIN_OK;
}

void lin_frame_share_column(lin_frame *frame, int64_t col, const lin_frame *source,
                            int64_t source_col)
{
    lin_frame_column *shared = source->columns[source_col];
    atomic_fetch_add(&shared->owners, 1);
    column_release(frame->columns[col], frame->rows);
    frame->columns[col] = shared;
}

/* ---- Frames -------------------------------------------------------------------------------- */

static lin_frame *without_columns(int64_t rows, int64_t cols)
{
    lin_frame *frame = calloc(1, sizeof *frame + 2 * (size_t)cols * sizeof(void *));
    if (!frame) return NULL;
    atomic_init(&frame->owners, 1);
    frame->rows = rows;
    frame->cols = cols;
    frame->names = (char **)(frame->columns + cols);
    return frame;
}

/* The system would grant each column in turn, and end the process as they were filled. */
static bool exceeds_memory(int64_t rows, int64_t cols)
{
    const double surely_fits = 1 << 28;
    double column_bytes = sizeof(lin_frame_column) + 2 * sizeof(void *) +
                          (double)rows * (sizeof(lin_frame_cell) + sizeof(bool));
    double bytes = (double)cols * column_bytes;
    return bytes > surely_fits && bytes > (double)lin_machine_total_memory();
}

lin_status lin_frame_new(int64_t rows, int64_t cols, const lin_frame_type *types, lin_frame **out,
                         lin_error *err)
{
    *out = NULL;
    if (LIN_MIN(rows, cols) < 0 || LIN_MAX(rows, cols) > LIN_MAX_EXTENT)
        return lin_fail(err, LIN_ERR_SHAPE, "a frame cannot be %" PRId64 " x %" PRId64, rows, cols);
    if (exceeds_memory(rows, cols))
        return lin_fail(err, LIN_ERR_MEMORY,
                        "a frame of %" PRId64 " x %" PRId64 " is larger than this machine's memory",
                        rows, cols);
    lin_frame *frame = without_columns(rows, cols);
    if (!frame) return lin_fail_memory(err);
    for (int64_t j = 0; j < cols; j++) {
        frame->columns[j] = column_new(types ? types[j] : LIN_FRAME_STRING, rows);
        if (frame->columns[j]) continue;
        lin_frame_release(frame);
        return lin_fail_memory(err);
    }
    *out = frame;
    return LIN_OK;
}

lin_frame *lin_frame_retain(lin_frame *frame)
{
    atomic_fetch_add(&frame->owners, 1);
    return frame;
}

void lin_frame_release(lin_frame *frame)
{
    if (!frame || atomic_fetch_sub(&frame->owners, 1) > 1) return;
    for (int64_t j = 0; j < frame->cols; j++) {
        column_release(frame->columns[j], frame->rows);
        free(frame->names[j]);
    }
    free(frame);
}

lin_status lin_frame_own(lin_frame **frame, lin_error *err)
{
    lin_frame *shared = *frame;
    if (atomic_load(&shared->owners) == 1) return LIN_OK;
    lin_frame *copy = without_columns(shared->rows, shared->cols);
    lin_status status = copy ? LIN_OK : lin_fail_memory(err);
    for (int64_t j = 0; status == LIN_OK && j < shared->cols; j++) {
        lin_frame_share_column(copy, j, shared, j);
        status = lin_frame_set_name(copy, j, shared->names[j], err);
    }
    if (status == LIN_OK) *frame = copy;
    lin_frame_release(status == LIN_OK ? shared : copy);
    return status;
}

/* ---- Types and names ----------------------------------------------------------------------- */

static const char *const type_names[] = {
    [LIN_FRAME_BOOLEAN] = "BOOLEAN", [LIN_FRAME_INT32] = "INT32", [LIN_FRAME_INT64] = "INT64",
    [LIN_FRAME_FP32] = "FP32",       [LIN_FRAME_FP64] = "FP64",   [LIN_FRAME_STRING] = "STRING"};

const char *lin_frame_type_name(lin_frame_type type)
{
    return type_names[type];
}

lin_status lin_frame_type_parse(const char *name, lin_frame_type *out, lin_error *err)
{
    /* SystemDS's other types only save memory. */
    static const char *const aliases[][2] = {
        {"double", "FP64"},   {"int", "INT64"},     {"UINT4", "INT32"},      {"UINT8", "INT32"},
        {"HASH32", "STRING"}, {"HASH64", "STRING"}, {"CHARACTER", "STRING"}, {"UNKNOWN", "STRING"}};
    const char *usual = name;
    for (size_t i = 0; i < LIN_COUNT(aliases); i++)
        if (strcasecmp(name, aliases[i][0]) == 0) usual = aliases[i][1];
    for (*out = 0; *out < LIN_COUNT(type_names); ++*out)
        if (strcasecmp(usual, type_names[*out]) == 0) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT, "\"%.40s\" is not a column's type\n%s", name,
                    "The types are STRING, FP64, FP32, INT64, INT32 and BOOLEAN.");
}

double lin_as_float(double number)
{
    float single = (float)number;
    for (int digits = FLT_DIG; isfinite(single) && digits <= FLT_DECIMAL_DIG; digits++) {
        char text[LIN_NUMBER_TEXT_SIZE];
        (void)snprintf(text, sizeof text, "%.*g", digits, single);
        if (strtof(text, NULL) == single) return strtod(text, NULL);
    }
    return single;
}

static bool holds(lin_frame_type type, double number)
{
    switch (type) {
    case LIN_FRAME_BOOLEAN: return number == 0 || number == 1;
    case LIN_FRAME_INT32: return number == floor(number) && number >= -0x1p31 && number < 0x1p31;
    case LIN_FRAME_INT64: return number == floor(number) && number >= -0x1p63 && number < 0x1p63;
    case LIN_FRAME_FP32: return isnan(number) || lin_as_float(number) == number;
    default: return true;
    }
}

lin_frame_type lin_frame_type_for(double number, lin_frame_type least)
{
    while (!holds(least, number))
        least++;
    return least;
}

const char *lin_frame_name(const lin_frame *frame, int64_t col, char buffer[LIN_NUMBER_TEXT_SIZE])
{
    if (frame->names[col]) return frame->names[col];
    (void)snprintf(buffer, LIN_NUMBER_TEXT_SIZE, "C%" PRId64, col + 1);
    return buffer;
}

lin_status lin_frame_set_name(lin_frame *frame, int64_t col, const char *name, lin_error *err)
{
    char *copy = name ? strdup(name) : NULL;
    if (name && !copy) return lin_fail_memory(err);
    free(frame->names[col]);
    frame->names[col] = copy;
    return LIN_OK;
}

/* ---- Cells --------------------------------------------------------------------------------- */

bool lin_frame_get(const lin_frame *frame, int64_t row, int64_t col, lin_scalar *out)
{
    const lin_frame_column *column = frame->columns[col];
    lin_frame_cell cell = column->cells[row];
    switch (column->type) {
    case LIN_FRAME_BOOLEAN: *out = (lin_scalar){LIN_BOOLEAN, .boolean = cell.integer}; break;
    case LIN_FRAME_INT32:
    case LIN_FRAME_INT64: *out = (lin_scalar){LIN_INTEGER, .integer = cell.integer}; break;
    case LIN_FRAME_STRING: *out = (lin_scalar){LIN_STRING, .string = cell.text}; break;
    default: *out = (lin_scalar){LIN_DOUBLE, .real = cell.real}; break;
    }
    return column->present[row];
}

static const char *text_of(const lin_scalar *value, char buffer[LIN_NUMBER_TEXT_SIZE])
{
    if (value->type == LIN_STRING) return value->string;
    if (value->type == LIN_BOOLEAN) return value->boolean ? "true" : "false";
    if (value->type == LIN_INTEGER)
        (void)snprintf(buffer, LIN_NUMBER_TEXT_SIZE, "%" PRId64, value->integer);
    else
        lin_format_double(value->real, buffer);
    return buffer;
}

const char *lin_frame_text(const lin_frame *frame, int64_t row, int64_t col,
                           char buffer[LIN_NUMBER_TEXT_SIZE])
{
    lin_scalar value;
    return lin_frame_get(frame, row, col, &value) ? text_of(&value, buffer) : NULL;
}

/* To an integer or a double, which a CSV file may have left in quotes. Returns whether it is one.
 */
static bool make_numeric(lin_scalar *value)
{
    if (value->type == LIN_BOOLEAN) *value = (lin_scalar){LIN_INTEGER, .integer = value->boolean};
    if (value->type != LIN_STRING) return true;

    const char *text = value->string, *begin = text + strspn(text, " \t\"");
    const char *end = begin + strlen(begin);
    while (end > begin && strchr(" \t\"", end[-1]))
        end--;
    value->type = LIN_INTEGER;
    value->integer = strcasecmp(text, "true") == 0 || strcasecmp(text, "t") == 0;
    if (value->integer || strcasecmp(text, "false") == 0 || strcasecmp(text, "f") == 0 ||
        lin_parse_integer(begin, end, &value->integer))
        return true;
    value->type = LIN_DOUBLE;
    return lin_parse_double(begin, end, &value->real);
}

static double number_of(const lin_scalar *numeric)
{
    return numeric->type == LIN_DOUBLE ? numeric->real : (double)numeric->integer;
}

static bool is_empty(const lin_scalar *value)
{
    return value->type == LIN_STRING && (!value->string[0] || strcmp(value->string, "\"\"") == 0);
}

lin_status lin_frame_number(const lin_frame *frame, int64_t row, int64_t col, double *out,
                            lin_error *err)
{
    lin_scalar value;
    *out = NAN;
    if (!lin_frame_get(frame, row, col, &value) || is_empty(&value)) return LIN_OK;
    if (!make_numeric(&value))
        return lin_fail(
            err, LIN_ERR_TYPE, "row %" PRId64 ", column %" PRId64 " of the frame is \"%.40s\", %s",
            row + 1, col + 1, frame->columns[col]->cells[row].text, "which is not a number");
    *out = number_of(&value);
    return LIN_OK;
}

/* For any type but strings. Returns whether the value is one of it. */
static bool convert(lin_scalar value, lin_frame_type type, lin_frame_cell *out)
{
    if (!make_numeric(&value)) return false;
    double number = number_of(&value);
    if (type >= LIN_FRAME_FP32)
        out->real = type == LIN_FRAME_FP32 ? lin_as_float(number) : number;
    else if (type == LIN_FRAME_INT64 && value.type == LIN_INTEGER)
        out->integer = value.integer;
    else if (holds(type, type == LIN_FRAME_BOOLEAN ? number : trunc(number)))
        out->integer = (int64_t)number;
    else
        return false;
    return true;
}

lin_status lin_frame_set(lin_frame *frame, int64_t row, int64_t col, const lin_scalar *value,
                         lin_error *err)
{
    LIN_TRY(own_column(frame, col, err));
    lin_frame_column *column = frame->columns[col];
    char buffer[LIN_NUMBER_TEXT_SIZE];
    lin_frame_cell cell = {0};
    bool present = value && (column->type == LIN_FRAME_STRING || !is_empty(value));
    if (present && column->type == LIN_FRAME_STRING) {
        cell.text = strdup(text_of(value, buffer));
        if (!cell.text) return lin_fail_memory(err);
    } else if (present && !convert(*value, column->type, &cell)) {
        return lin_fail(err, LIN_ERR_TYPE,
                        "column %" PRId64 " of the frame is %s, so row %" PRId64
                        " cannot hold \"%.40s\"",
                        col + 1, type_names[column->type], row + 1, text_of(value, buffer));
    }
    if (column->type == LIN_FRAME_STRING) free(column->cells[row].text);
    column->cells[row] = cell;
    column->present[row] = present;
    return LIN_OK;
}

lin_status lin_frame_set_text(lin_frame *frame, int64_t row, int64_t col, const char *text,
                              lin_error *err)
{
    lin_scalar value = {LIN_STRING, .string = (char *)text};
    return lin_frame_set(frame, row, col, text ? &value : NULL, err);
}

lin_status lin_frame_set_number(lin_frame *frame, int64_t row, int64_t col, double number,
                                lin_error *err)
{
    return lin_frame_set(frame, row, col, &(lin_scalar){LIN_DOUBLE, .real = number}, err);
}

lin_status lin_frame_set_imputed(lin_frame *frame, int64_t col, const char *text, lin_error *err)
{
    LIN_TRY(own_column(frame, col, err));
    char *copy = text ? strdup(text) : NULL;
    if (text && !copy) return lin_fail_memory(err);
    free(frame->columns[col]->imputed);
    frame->columns[col]->imputed = copy;
    return LIN_OK;
}
