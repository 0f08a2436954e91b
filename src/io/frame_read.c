/* frame_read.c: a frame from CSV or from text cells. */
#include "io/csv_advice.h"
#include "io/csv_doubts.h"
#include "io/decode.h"
#include "io/frame_binary.h"
#include "io/frame_files.h"
#include "io/frame_records.h"
#include "io/metadata.h"
#include "io/source.h"

#include <inttypes.h>
#include <stdlib.h>

/* Short lines are filled up, so a few bytes could stand for many cells. */
enum { ALWAYS_ALLOWED_CELLS = 1 << 22, MOST_CELLS_PER_BYTE = 100 };

typedef struct reader {
    size_t room;
    lin_warner warner;
    lin_spec spec;
    lin_source source;
    lin_cursor cursor;
    lin_frame *frame;
    lin_span first_line; /* of a csv file, that is not blank */
    lin_text cell;
    lin_error *err;
} reader;

/* Lasts until the next call. NULL if memory ran out. */
static const char *string_of(reader *r, lin_span text)
{
    r->cell.length = 0;
    lin_text_append(&r->cell, text.begin, lin_span_length(text));
    return r->cell.failed ? NULL : lin_text_string(&r->cell);
}

static lin_status set_cell(reader *r, int64_t row, int64_t col, lin_span text, lin_span place)
{
    const char *string = string_of(r, text);
    if (!string) return lin_fail_memory(r->err);
    lin_status status = lin_frame_set_text(r->frame, row, col, string, r->err);
    if (status != LIN_ERR_TYPE) return status;
    return lin_fail_at(r->err, r->cursor.part, place,
                       "column %" PRId64 " is %s, so it cannot hold %s\n"
                       "Correct the schema, or list the value in naStrings.",
                       col + 1, lin_frame_type_name(r->frame->columns[col]->type),
                       lin_quote(text).text);
}

static lin_status annotate(reader *r, bool imputed, int64_t col, lin_span text)
{
    if (imputed) {
        if (lin_span_is_empty(text) || lin_span_spells(text, "null")) return LIN_OK;
        const char *string = string_of(r, text);
        return string ? lin_frame_set_imputed(r->frame, col, string, r->err)
                      : lin_fail_memory(r->err);
    }
    int64_t distinct;
    if (!lin_parse_whole(text, &distinct))
        return lin_fail_at(r->err, r->cursor.part, text, "%s is not a count of distinct values",
                           lin_quote(text).text);
    r->frame->columns[col]->distinct = LIN_MAX(distinct, 0);
    return LIN_OK;
}

lin_status lin_check_frame_room(const lin_source *source, int64_t rows, int64_t cols, size_t room,
                                lin_error *err)
{
    const double column_bytes = sizeof(lin_frame_column) + 2 * sizeof(void *);
    double needed = (double)cols * (column_bytes + (double)rows * (sizeof(lin_frame_cell) + 1));
    if (rows > LIN_MAX_EXTENT || cols > LIN_MAX_EXTENT)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "%s: a frame of %" PRId64 " x %" PRId64
                        " exceeds the limit of %d rows or columns",
                        source->path, rows, cols, LIN_MAX_EXTENT);
    if (needed <= (double)room) return LIN_OK;
    return lin_fail(err, LIN_ERR_MEMORY,
                    "%s: a frame of %" PRId64 " x %" PRId64
                    " needs over %.1f GB, and the machine has %.1f GB\n"
                    "A frame is held in memory whole. A matrix need not be.",
                    source->path, rows, cols, needed / 1e9, (double)room / 1e9);
}

/* As in SystemDS, a number or a boolean that the file leaves out is zero. */
static lin_status start_frame(reader *r, int64_t rows, int64_t cols)
{
    LIN_TRY(lin_check_frame_room(&r->source, rows, cols, r->room, r->err));
    LIN_TRY(lin_frame_new(rows, cols, NULL, &r->frame, r->err));
    lin_fields names =
        lin_fields_of(lin_span_of(lin_text_string(&r->spec.schema)), lin_span_of(","));
    int64_t count = 0;
    for (lin_span name; lin_next_field(&names, &name);) {
        if (lin_span_is_empty(name) || lin_span_spells(name, "*") || count++ >= cols) continue;
        lin_frame_type type;
        const char *string = string_of(r, name);
        if (!string) return lin_fail_memory(r->err);
        if (lin_frame_type_parse(string, &type, r->err) != LIN_OK)
            return lin_fail(r->err, LIN_ERR_ARGUMENT, "%s: %s", r->source.path, r->err->message);
        lin_frame_column *column = r->frame->columns[count - 1];
        column->type = type;
        memset(column->present, type != LIN_FRAME_STRING, (size_t)rows);
    }
    if (count == 0 || count == cols) return LIN_OK;
    return lin_fail(r->err, LIN_ERR_SHAPE,
                    "%s has %" PRId64 " columns, but its schema has %" PRId64 " types",
                    r->source.path, cols, count);
}

/* ---- CSV ----------------------------------------------------------------------------------- */

static lin_fields fields_of(const reader *r, lin_span record)
{
    return lin_fields_of(record, lin_span_of(r->spec.csv.separator));
}

static bool next_record(reader *r, lin_span *record)
{
    while (!lin_next_frame_record(&r->cursor.rest, lin_span_of(r->spec.csv.separator), record))
        if (!lin_cursor_next_part(&r->cursor)) return false;
    return true;
}

/* A blank line is how a missing cell is written in a frame of one column. */
static bool is_row(lin_span record, int64_t cols, char separator)
{
    if (lin_is_annotation(record)) return false;
    return cols == 1 || !lin_is_blank(record) ||
           memchr(record.begin, separator, lin_span_length(record));
}

static lin_status refuse_long_row(reader *r, lin_span record)
{
    const lin_csv_dialect *csv = &r->spec.csv;
    lin_error_set_at(r->err, r->cursor.part, record,
                     "this line has more fields than the %" PRId64 " of the first line, %s",
                     r->frame->cols, lin_quote(r->first_line).text);
    const char *other = lin_csv_other_separator(csv, r->first_line, record);
    if (other)
        return lin_fail(r->err, LIN_ERR_FORMAT,
                        "%s\nThe file seems to have another separator: pass sep=%s.",
                        r->err->message, lin_quote(lin_span_of(other)).text);
    if (lin_csv_is_separator_hint(r->first_line))
        return lin_fail(r->err, LIN_ERR_FORMAT,
                        "%s\nThat is meant for Excel: remove it, and pass that separator as sep.",
                        r->err->message);
    return lin_fail(r->err, LIN_ERR_FORMAT,
                    "%s\nCheck sep, remove any title lines, and quote text that holds %s.",
                    r->err->message, lin_quote(lin_span_of(csv->separator)).text);
}

static lin_status read_names(reader *r, lin_span record)
{
    lin_fields fields = fields_of(r, record);
    lin_span name;
    for (int64_t j = 0; j < r->frame->cols && lin_next_frame_field(&fields, &name); j++) {
        const char *string = string_of(r, name);
        if (!string) return lin_fail_memory(r->err);
        LIN_TRY(lin_frame_set_name(r->frame, j, *string ? string : NULL, r->err));
    }
    return LIN_OK;
}

static lin_status read_annotation(reader *r, lin_span record)
{
    lin_fields fields = fields_of(r, record);
    lin_span field;
    for (int64_t j = -1; lin_next_frame_field(&fields, &field); j++) {
        if (j == r->frame->cols) return refuse_long_row(r, record);
        if (j >= 0) LIN_TRY(annotate(r, lin_span_starts_with(record, LIN_IMPUTED_LINE), j, field));
    }
    return LIN_OK;
}

static lin_status read_row(reader *r, int64_t row, lin_span record, const char *filling)
{
    lin_fields fields = fields_of(r, record);
    lin_span field;
    for (int64_t j = 0; lin_next_frame_field(&fields, &field); j++) {
        if (j >= r->frame->cols && !lin_span_is_empty(field)) return refuse_long_row(r, record);
        if (j >= r->frame->cols) continue;
        bool is_string = r->frame->columns[j]->type == LIN_FRAME_STRING;
        bool missing = lin_span_is_empty(field) || lin_is_na_string(&r->spec.csv, field);
        if (!missing && (is_string || !lin_span_spells(field, "\"\"")))
            LIN_TRY(set_cell(r, row, j, field, record));
        else if (*filling)
            LIN_TRY(set_cell(r, row, j, lin_span_of(filling), record));
    }
    return LIN_OK;
}

/* By the first line that is not blank. */
static int64_t count_columns(reader *r)
{
    lin_span record, field;
    r->cursor = lin_cursor_at_start(&r->source);
    while (next_record(r, &record)) {
        if (!is_row(record, 0, *r->spec.csv.separator)) continue;
        r->first_line = record;
        int64_t count = 0;
        for (lin_fields fields = fields_of(r, record); lin_next_frame_field(&fields, &field);)
            count++;
        return count;
    }
    return r->spec.cols == LIN_UNKNOWN ? 1 : r->spec.cols;
}

/* Goes to the first row, past the header if there is one. */
static lin_span rewind_rows(reader *r)
{
    lin_span header = lin_span_of("");
    r->cursor = lin_cursor_at_start(&r->source);
    for (bool more = r->spec.csv.header; more && lin_is_blank(header);)
        more = next_record(r, &header);
    return header;
}

static lin_status check_size(reader *r, const char *what, int64_t found, int64_t declared)
{
    if (declared == LIN_UNKNOWN || declared == found) return LIN_OK;
    return lin_fail(r->err, LIN_ERR_SHAPE,
                    "%s has %" PRId64 " %s, but is said to have %" PRId64 "\n"
                    "Check header and sep, in the options or in the .mtd file.",
                    r->source.path, found, what, declared);
}

static lin_status check_filling(const reader *r, int64_t rows, int64_t cols)
{
    double bytes = 0, cells = (double)rows * (double)cols;
    for (size_t i = 0; i < r->source.parts.count; i++)
        bytes += (double)lin_span_length(r->source.parts.items[i].text);
    if (cells <= ALWAYS_ALLOWED_CELLS || cells <= MOST_CELLS_PER_BYTE * bytes) return LIN_OK;
    return lin_fail(
        r->err, LIN_ERR_FORMAT,
        "%s: the first line has %" PRId64 " fields, and the %" PRId64
        " rows have far fewer\nCheck sep. The limit is %d cells for each byte of the file.",
        r->source.path, cols, rows, MOST_CELLS_PER_BYTE);
}

static lin_status read_csv(reader *r)
{
    const lin_csv_dialect *csv = &r->spec.csv;
    int64_t rows = 0, cols = count_columns(r);
    lin_span record, header = rewind_rows(r);
    while (next_record(r, &record))
        rows += is_row(record, cols, *csv->separator);
    LIN_TRY(check_size(r, "columns", cols, r->spec.cols));
    LIN_TRY(check_size(r, "rows", rows, r->spec.rows));
    LIN_TRY(check_filling(r, rows, cols));
    LIN_TRY(start_frame(r, rows, cols));
    LIN_TRY(read_names(r, header));

    char filling[LIN_NUMBER_TEXT_SIZE] = "";
    if (csv->fill && csv->fill_value != 0) lin_format_double(csv->fill_value, filling);
    rewind_rows(r);
    for (int64_t row = 0; next_record(r, &record);) {
        if (lin_is_annotation(record))
            LIN_TRY(read_annotation(r, record));
        else if (row < rows && is_row(record, cols, *csv->separator))
            LIN_TRY(read_row(r, row++, record, filling));
    }
    lin_warn_of_csv(r->warner, &r->source, &r->spec, cols);
    return LIN_OK;
}

/* ---- Text ---------------------------------------------------------------------------------- */

static lin_status read_cell(reader *r, lin_span line)
{
    lin_span rest = line;
    int64_t row, col;
    if (!lin_parse_whole(lin_next_word(&rest), &row) ||
        !lin_parse_whole(lin_next_word(&rest), &col))
        return lin_fail_at(r->err, r->cursor.part, line,
                           "%s is not a row, a column and a value\n"
                           "If this is a CSV file, pass format=\"csv\".",
                           lin_quote(line).text);
    if (row == 0 && col == 0) return LIN_OK; /* all that an empty frame has */
    if (row == 0 || row < LIN_IMPUTED_ROW || row > r->frame->rows || col < 1 ||
        col > r->frame->cols)
        return lin_fail_at(r->err, r->cursor.part, line,
                           "row %" PRId64 ", column %" PRId64 " is outside a %" PRId64 " x %" PRId64
                           " frame",
                           row, col, r->frame->rows, r->frame->cols);
    if (row < 0) return annotate(r, row == LIN_IMPUTED_ROW, col - 1, lin_trim(rest));
    return set_cell(r, row - 1, col - 1, lin_trim(rest), line);
}

static lin_status read_cells(reader *r)
{
    if (r->spec.rows == LIN_UNKNOWN || r->spec.cols == LIN_UNKNOWN)
        return lin_fail(r->err, LIN_ERR_ARGUMENT,
                        "cannot tell the size of %s\n"
                        "Pass format=\"csv\", or format=\"text\" with rows and cols.",
                        r->source.path);
    LIN_TRY(start_frame(r, r->spec.rows, r->spec.cols));
    r->cursor = lin_cursor_at_start(&r->source);
    for (lin_span line; lin_cursor_next_filled_line(&r->cursor, &line);)
        LIN_TRY(read_cell(r, line));
    return LIN_OK;
}

/* ---- Either -------------------------------------------------------------------------------- */

static lin_status make_utf8(lin_part *part, lin_error *err)
{
    if (!lin_is_utf8(part->text)) {
        lin_decoder decoder = {0};
        lin_text text = {0};
        lin_text_append(&text, part->text.begin, lin_span_length(part->text));
        lin_status status = lin_text_status(&text, err);
        if (status == LIN_OK) status = lin_decode(&decoder, &text, 0, true, err);
        lin_decoder_close(&decoder);
        if (status == LIN_ERR_FORMAT) /* the text ends at the fault */
            lin_error_set(
                err, status,
                "%s:%zu: this is neither UTF-8 nor Windows-1252 text\nSave the file as UTF-8.",
                part->path,
                lin_count_line_ends((lin_span){text.data, text.data + text.length}) + 1);
        if (status != LIN_OK) {
            lin_text_free(&text);
            return status;
        }
        lin_part_free_text(part);
        part->storage = text.data;
        part->mapped_bytes = 0;
        part->text = (lin_span){text.data, text.data + text.length};
    }
    const char *nul = memchr(part->text.begin, '\0', lin_span_length(part->text));
    if (!nul) return LIN_OK;
    return lin_fail_at(err, part, ((lin_span){nul, nul}),
                       "this line has a NUL byte, so the file is not text, or is damaged");
}

static lin_status read_frame(reader *r, const lin_file *file)
{
    lin_spec *spec = &r->spec;
    LIN_TRY(lin_spec_for_reading(file, spec, r->err));
    spec->data_type = LIN_DATA_FRAME;
    if (spec->format == LIN_FORMAT_UNSTATED)
        spec->format =
            lin_is_named_as(file->path, LIN_FORMAT_CSV) ? LIN_FORMAT_CSV : LIN_FORMAT_TEXT;
    LIN_TRY(lin_check_frame_format(file->path, spec->format, r->err));
    LIN_TRY(lin_source_open(file->path, &r->source, r->err));
    if (r->source.parts.count == 0 && spec->rows != 0 && spec->cols != 0)
        return lin_fail(r->err, LIN_ERR_FORMAT, "%s is empty", file->path);
    if (r->source.parts.count == 0)
        return start_frame(r, LIN_MAX(spec->rows, 0), LIN_MAX(spec->cols, 0));
    if (spec->format == LIN_FORMAT_BINARY || lin_is_sequence_file(&r->source))
        return lin_read_binary_frame(&r->source, spec, r->room, &r->frame, r->err);
    for (size_t i = 0; i < r->source.parts.count; i++)
        LIN_TRY(make_utf8(&r->source.parts.items[i], r->err));
    return spec->format == LIN_FORMAT_CSV ? read_csv(r) : read_cells(r);
}

lin_status lin_read_frame(const lin_file *file, size_t room, lin_warner warner, lin_frame **out,
                          lin_error *err)
{
    reader r = {.room = room, .warner = warner, .first_line = lin_span_of(""), .err = err};
    lin_status status = read_frame(&r, file);
    lin_text_free(&r.cell);
    lin_source_close(&r.source);
    lin_spec_free(&r.spec);
    return lin_frame_deliver(r.frame, status, out);
}
