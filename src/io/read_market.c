/* read_market.c: Matrix Market's header, and its array form. read_cells.c has the other form.
 *
 *   %%MatrixMarket matrix (coordinate | array) FIELD SYMMETRY
 *   % comments
 *   ROWS COLS [ENTRIES]
 */
#include "io/fields.h"
#include "io/readers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct market_header {
    bool array;
    lin_cell_list body;
} market_header;

static lin_status refuse_word(const lin_part *part, lin_span word, const char *wanted,
                              lin_error *err)
{
    lin_error_set_at(err, part, word, "expected %s in the banner, but found %s", wanted,
                     lin_quote(word).text);
    if (lin_span_spells(word, "complex") || lin_span_spells(word, "hermitian"))
        return lin_fail(err, LIN_ERR_UNSUPPORTED, "%s\nComplex numbers are not supported.",
                        err->message);
    return LIN_ERR_FORMAT;
}

static lin_status parse_banner(lin_span line, market_header *header, lin_error *err)
{
    const lin_part *part = header->body.start.part;
    lin_span rest = line;
    if (!lin_span_spells(lin_next_word(&rest), "%%MatrixMarket") ||
        !lin_span_spells(lin_next_word(&rest), "matrix"))
        return lin_fail_at(
            err, part, line,
            "expected a banner that starts \"%%%%MatrixMarket matrix\", but found %s",
            lin_quote(line).text);

    lin_span form = lin_next_word(&rest);
    header->array = lin_span_spells(form, "array");
    if (!header->array && !lin_span_spells(form, "coordinate"))
        return refuse_word(part, form, "coordinate or array", err);

    lin_span field = lin_next_word(&rest);
    header->body.pattern = !header->array && lin_span_spells(field, "pattern");
    if (!header->body.pattern && !lin_span_spells(field, "real") &&
        !lin_span_spells(field, "integer"))
        return refuse_word(part, field,
                           header->array ? "real or integer" : "real, integer or pattern", err);

    lin_span symmetry = lin_trim(rest);
    if (lin_span_spells(symmetry, "symmetric"))
        header->body.symmetry = LIN_SYMMETRIC;
    else if (lin_span_spells(symmetry, "skew-symmetric"))
        header->body.symmetry = LIN_SKEW;
    else if (!lin_span_spells(symmetry, "general"))
        return refuse_word(part, symmetry, "general, symmetric or skew-symmetric", err);
    return LIN_OK;
}

static bool take_count(lin_span *rest, int64_t *count)
{
    return lin_parse_whole(lin_next_word(rest), count) && *count >= 0;
}

static lin_status parse_size(lin_span line, const lin_spec *spec, market_header *header,
                             lin_error *err)
{
    lin_cell_list *body = &header->body;
    const lin_part *part = body->start.part;
    lin_span rest = line;
    if (!take_count(&rest, &body->rows) || !take_count(&rest, &body->cols) ||
        (!header->array && !take_count(&rest, &body->least_entries)) || !lin_is_blank(rest))
        return lin_fail_at(err, part, line, "expected the size, \"rows columns%s\", but found %s",
                           header->array ? "" : " entries", lin_quote(line).text);

    const char *fault = NULL;
    if (body->rows > LIN_MAX_EXTENT || body->cols > LIN_MAX_EXTENT)
        fault = "exceeds the limit of 2147483647 rows or columns";
    else if (body->symmetry != LIN_GENERAL && body->rows != body->cols)
        fault = "is not square, so it has no symmetry";
    else if ((spec->rows != LIN_UNKNOWN && spec->rows != body->rows) ||
             (spec->cols != LIN_UNKNOWN && spec->cols != body->cols))
        fault = "is not what rows and cols give, in read() or the .mtd file";
    if (!fault) return LIN_OK;
    return lin_fail_at(err, part, line, "a matrix of %" PRId64 " x %" PRId64 " %s", body->rows,
                       body->cols, fault);
}

static lin_status parse_header(const lin_reading *reading, market_header *header, lin_error *err)
{
    *header = (market_header){.body.start = lin_cursor_at_start(&reading->source)};
    lin_cursor *cursor = &header->body.start;
    lin_span line;
    if (lin_cursor_next_filled_line(cursor, &line)) LIN_TRY(parse_banner(line, header, err));
    while (lin_cursor_next_line(cursor, &line))
        if (lin_is_entry(line)) return parse_size(line, &reading->spec, header, err);
    return lin_fail(err, LIN_ERR_FORMAT, "%s ends before it gives the matrix's size",
                    reading->source.path);
}

/* ---- The array form: a value a line, column after column ----------------------------------- */

/* With a symmetry, only the lower triangle is stored. */
static int64_t first_stored_row(const lin_cell_list *body, int64_t col)
{
    return body->symmetry == LIN_GENERAL ? 0 : col + (body->symmetry == LIN_SKEW);
}

static int64_t stored_values(const lin_cell_list *body)
{
    if (body->symmetry == LIN_GENERAL) return body->rows * body->cols;
    return body->rows * (body->rows + body->symmetry) / 2;
}

static bool is_value(const void *format, lin_span line)
{
    (void)format;
    return lin_is_entry(line);
}

static lin_status parse_values(const lin_cell_list *body, const lin_chunk *chunk,
                               lin_entries *found, lin_error *err)
{
    int64_t col = 0, row = first_stored_row(body, 0) + chunk->first_record;
    if (body->symmetry == LIN_GENERAL &&
        body->rows > 0) { /* there may be too many to step through */
        col = row / body->rows;
        row %= body->rows;
    }
    int64_t left = chunk->records;
    for (lin_span rest = chunk->text, line; left > 0 && lin_next_line(&rest, &line);) {
        if (!lin_is_entry(line)) continue;
        double value;
        if (!lin_parse_cell(lin_trim(line), &value))
            return lin_fail_at(err, chunk->part, line, "expected one number, but found %s",
                               lin_quote(line).text);
        while (row >= body->rows)
            row += first_stored_row(body, ++col) - body->rows;

        if (value != 0 || signbit(value))
            LIN_TRY(LIN_PUSH(&found->kept, ((lin_entry){(int32_t)row, (int32_t)col, value}), err));
        found->kept_zeros += value == 0 && signbit(value);
        row++;
        left--;
    }
    return left == 0 ? LIN_OK : lin_fail_changed(err, chunk);
}

static lin_status count_values(const lin_reading *reading, const lin_cell_list *body,
                               lin_chunks *chunks, lin_error *err)
{
    LIN_TRY(lin_cut_chunks(body->start, chunks, err));
    int64_t found = lin_number_records(reading->io->threads, chunks, is_value, NULL);
    if (found == stored_values(body)) return LIN_OK;
    return lin_fail(err, LIN_ERR_FORMAT,
                    "%s has %" PRId64 " lines of values, but its %" PRId64 " x %" PRId64
                    " array needs %" PRId64,
                    reading->source.path, found, body->rows, body->cols, stored_values(body));
}

static lin_status read_array(const lin_reading *reading, const lin_cell_list *body, lin_value **out,
                             lin_error *err)
{
    lin_chunks chunks = {0};
    lin_status status = count_values(reading, body, &chunks, err);
    if (status == LIN_OK)
        status = lin_scatter_entries(reading, body, &chunks, parse_values, out, err);
    free(chunks.items);
    return status;
}

/* An entry takes four bytes at least, as in "1 1\n". */
static lin_status check_announced(const lin_source *source, int64_t entries, lin_error *err)
{
    size_t bytes = 0;
    for (size_t i = 0; i < source->parts.count; i++)
        bytes += lin_span_length(source->parts.items[i].text);
    if ((size_t)entries <= bytes / 4) return LIN_OK;
    return lin_fail(err, LIN_ERR_FORMAT,
                    "%s ends after %zu bytes, too few for the %" PRId64
                    " entries that it announces",
                    source->path, bytes, entries);
}

lin_status lin_read_market(const lin_reading *reading, lin_value **out, lin_error *err)
{
    market_header header;
    LIN_TRY(parse_header(reading, &header, err));
    LIN_TRY(check_announced(&reading->source, header.body.least_entries, err));
    return header.array ? read_array(reading, &header.body, out, err)
                        : lin_read_cell_list(reading, &header.body, out, err);
}
