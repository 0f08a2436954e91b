/* read_csv.c: one pass numbers the rows, and a second parses each straight into its place. */
#include "io/csv_advice.h"
#include "io/csv_doubts.h"
#include "io/fields.h"
#include "io/readers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct csv_reader {
    lin_threads *threads;
    const lin_csv_dialect *dialect;
    lin_span separator;
    bool blank_separator; /* a tab, say, which at the edge of a line may be mere padding */
    bool plain_numbers;   /* whether lin_take_plain_number may be used */
    lin_span first_line;  /* the first that is not blank */
    int64_t rows, cols;
    lin_chunks chunks;

    /* The block being filled. Without data, the text is only checked. */
    lin_tile cells;
    int64_t first_row;
    size_t first_chunk;
    _Atomic int64_t nonzeros;
} csv_reader;

/* Whether each blank separator at the edges of the line marks an empty field. */
static bool edges_are_fields(const csv_reader *reader, lin_span line)
{
    return reader->blank_separator && lin_count_fields(line, reader->separator) == reader->cols;
}

static lin_span without_padding(const csv_reader *reader, lin_span line)
{
    lin_span trimmed = lin_trim(line);
    bool padded = lin_span_length(trimmed) < lin_span_length(line);
    return padded && edges_are_fields(reader, line) ? line : trimmed;
}

/* With one column, a blank line is an empty field. */
static bool is_row(const void *format, lin_span line)
{
    const csv_reader *reader = format;
    return reader->cols == 1 || !lin_is_blank(line) || edges_are_fields(reader, line);
}

static bool holds_a_number(const lin_text *strings)
{
    double number;
    for (size_t at = 0; at < strings->length; at += strlen(strings->data + at) + 1)
        if (lin_parse_cell(lin_span_of(strings->data + at), &number) && !isnan(number)) return true;
    return false;
}

static bool parse_field(const lin_csv_dialect *dialect, lin_span field, double *value)
{
    if (lin_span_is_empty(field)) {
        *value = dialect->fill_value;
        return dialect->fill;
    }
    *value = NAN;
    return lin_is_na_string(dialect, field) || lin_parse_cell(field, value);
}

static lin_status refuse_field(const csv_reader *reader, const lin_part *part, lin_span line,
                               int64_t col, lin_span field, lin_error *err)
{
    if (lin_span_is_empty(field))
        return lin_fail_at(err, part, line, "column %" PRId64 " is empty, and fill is FALSE",
                           col + 1);
    lin_csv_fault fault = {reader->dialect, reader->first_line, line, field};
    return lin_fail_at(err, part, line, "%s in column %" PRId64 " is not a number%s",
                       lin_quote(field).text, col + 1, lin_csv_advice(fault).text);
}

static lin_status refuse_width(const csv_reader *reader, const lin_part *part, lin_span line,
                               lin_error *err)
{
    int64_t fields = lin_count_fields(without_padding(reader, line), reader->separator);
    lin_csv_fault fault = {reader->dialect, reader->first_line, line, lin_span_of("")};
    return lin_fail_at(err, part, line, "%s has %" PRId64 " field%s, but the %s has %" PRId64 "%s",
                       lin_quote(line).text, fields, fields == 1 ? "" : "s",
                       reader->dialect->header ? "header" : "first row", reader->cols,
                       lin_csv_advice(fault).text);
}

/* `row` may be NULL. Empty fields past the last column are let be. */
static lin_status parse_row(const csv_reader *reader, const lin_part *part, lin_span line,
                            double *row, int64_t *nonzeros, lin_error *err)
{
    lin_fields fields = lin_fields_of(without_padding(reader, line), reader->separator);
    lin_span field;
    for (int64_t col = 0; col < reader->cols; col++) {
        double value;
        if (!reader->plain_numbers || !lin_take_plain_number(&fields, &value)) {
            if (!lin_next_field(&fields, &field)) return refuse_width(reader, part, line, err);
            if (!parse_field(reader->dialect, field, &value))
                return refuse_field(reader, part, line, col, field, err);
        }
        if (row) row[col] = value;
        *nonzeros += value != 0;
    }
    while (lin_next_field(&fields, &field))
        if (!lin_span_is_empty(field)) return refuse_width(reader, part, line, err);
    return LIN_OK;
}

static lin_status parse_rows(void *job, const lin_chunk *chunk, lin_error *err)
{
    csv_reader *reader = job;
    const lin_tile *cells = &reader->cells;
    int64_t row = chunk->first_record - reader->first_row, nonzeros = 0;
    int64_t end = LIN_MIN(row + chunk->records, cells->rows);
    for (lin_span rest = chunk->text, line; row < end && lin_next_line(&rest, &line);) {
        if (!is_row(reader, line) || row++ < 0) continue;
        double *place = cells->data ? cells->data + (row - 1) * cells->stride : NULL;
        LIN_TRY(parse_row(reader, chunk->part, line, place, &nonzeros, err));
    }
    reader->nonzeros += nonzeros;
    return row == end ? LIN_OK : lin_fail_changed(err, chunk);
}

static lin_status fill_rows(void *job, int64_t first_row, lin_tile cells, int64_t *nonzeros,
                            lin_error *err)
{
    csv_reader *reader = job;
    reader->cells = cells;
    reader->first_row = first_row;
    reader->nonzeros = 0;
    const lin_chunk *chunks = reader->chunks.items;
    size_t first = reader->first_chunk;
    while (first + 1 < reader->chunks.count && chunks[first + 1].first_record <= first_row)
        first++;
    size_t end = first;
    while (end < reader->chunks.count && chunks[end].first_record < first_row + cells.rows)
        end++;
    if (end == first) return LIN_OK;
    LIN_TRY(
        lin_parse_chunks(reader->threads, chunks + first, end - first, parse_rows, reader, err));
    reader->first_chunk = end - 1; /* it may have rows of the next block too */
    *nonzeros = reader->nonzeros;
    return LIN_OK;
}

/* The fields of the first line. Blank separators at its edges count only if the declared width
 * or another line shows that there are columns for them. */
static int64_t count_columns(const csv_reader *reader, lin_cursor later, int64_t declared)
{
    int64_t all = lin_count_fields(reader->first_line, reader->separator);
    if (!reader->blank_separator || all == declared) return all;
    int64_t inner = lin_count_fields(lin_trim(reader->first_line), reader->separator);
    enum { LINES_IN_MEMORY = 4096 };
    int64_t lines = 0;
    for (lin_span line; inner < all && lin_cursor_next_line(&later, &line);) {
        if (lin_count_fields(lin_trim(line), reader->separator) > inner) return all;
        if (++lines % LINES_IN_MEMORY == 0) lin_part_forget(later.part, later.part->text);
    }
    return inner;
}

/* Finds the shape, and cuts the rows into chunks. */
static lin_status survey(csv_reader *reader, const lin_reading *reading, lin_error *err)
{
    const lin_spec *spec = &reading->spec;
    lin_cursor start = lin_cursor_at_start(&reading->source), after_first_line = start;
    if (lin_cursor_next_filled_line(&after_first_line, &reader->first_line)) {
        reader->cols = count_columns(reader, after_first_line, spec->cols);
    } else {
        reader->first_line = lin_span_of("");
        reader->cols = spec->cols == LIN_UNKNOWN ? 1 : spec->cols;
    }

    if (spec->csv.header) {
        lin_span header;
        while (lin_cursor_next_line(&start, &header) && !is_row(reader, header))
            continue;
    }
    LIN_TRY(lin_cut_chunks(start, &reader->chunks, err));
    reader->rows = lin_number_records(reader->threads, &reader->chunks, is_row, reader);
    if (reader->rows == 0 && reader->cols == 0) reader->rows = LIN_MAX(spec->rows, 0);
    return LIN_OK;
}

/* Whether the text is long enough for the separators of that many cells. */
static bool text_can_hold_cells(const csv_reader *reader)
{
    double bytes = 0;
    for (size_t i = 0; i < reader->chunks.count; i++)
        bytes += (double)lin_span_length(reader->chunks.items[i].text);
    return (double)reader->rows * (double)(reader->cols - 1) <= bytes;
}

static lin_status check_shape(csv_reader *reader, const lin_reading *reading, lin_error *err)
{
    lin_status status = lin_check_declared_shape(reading, reader->rows, reader->cols, err);
    if (status == LIN_OK && text_can_hold_cells(reader)) return LIN_OK;

    /* A bad line is the likelier cause, and the better clue. */
    int64_t nonzeros;
    LIN_TRY(fill_rows(reader, 0, (lin_tile){.rows = reader->rows}, &nonzeros, err));
    reader->first_chunk = 0;
    return status;
}

lin_status lin_read_csv(const lin_reading *reading, lin_value **out, lin_error *err)
{
    const lin_csv_dialect *dialect = &reading->spec.csv;
    lin_span separator = lin_span_of(dialect->separator);
    csv_reader reader = {
        .threads = reading->io->threads,
        .dialect = dialect,
        .separator = separator,
        .blank_separator = lin_is_space(*separator.begin) || lin_is_space(separator.end[-1]),
        .plain_numbers = lin_is_plain_separator(separator) && !holds_a_number(&dialect->na_strings),
    };
    lin_status status = survey(&reader, reading, err);
    if (status == LIN_OK) status = check_shape(&reader, reading, err);
    if (status == LIN_OK) {
        lin_filler filler = {reader.rows, reader.cols, LIN_WRITE,
                             fill_rows,   &reader,     .starts_anywhere = true};
        status = lin_fill_matrix(reading, filler, out, err);
    }
    if (status == LIN_OK)
        lin_warn_of_csv(reading->io->warner, &reading->source, &reading->spec, reader.cols);
    free(reader.chunks.items);
    return status;
}
