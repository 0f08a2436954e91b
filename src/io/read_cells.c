/* read_cells.c: lines of "row column value". */
#include "io/fields.h"
#include "io/readers.h"

#include <inttypes.h>
#include <stdlib.h>

bool lin_is_entry(lin_span line)
{
    line = lin_trim(line);
    return !lin_span_is_empty(line) && *line.begin != '%';
}

static lin_status refuse_line(const lin_cell_list *list, const lin_part *part, lin_span line,
                              lin_error *err)
{
    return lin_fail_at(err, part, line, "expected \"row column%s\", but found %s%s",
                       list->pattern ? "" : " value", lin_quote(line).text,
                       lin_span_contains(line, ",") && list->least_entries == 0
                           ? "\nIf this is a table with commas, pass format=\"csv\"."
                           : "");
}

static lin_status parse_index(const lin_part *part, lin_span word, const char *name, int64_t extent,
                              int32_t *out, lin_error *err)
{
    int64_t index;
    if (!lin_parse_whole(word, &index))
        return lin_fail_at(err, part, word, "%s is not a %s number", lin_quote(word).text, name);
    if (index < 1 || index > extent)
        return lin_fail_at(err, part, word, "%s %" PRId64 " is not between 1 and %" PRId64, name,
                           index, extent);
    *out = (int32_t)(index - 1);
    return LIN_OK;
}

static lin_status parse_entry(const lin_cell_list *list, const lin_part *part, lin_span line,
                              lin_entry *out, lin_error *err)
{
    lin_span rest = line;
    lin_span row = lin_next_word(&rest);
    lin_span col = lin_next_word(&rest);
    lin_span value = list->pattern ? lin_span_of("1") : lin_next_word(&rest);
    if (lin_span_is_empty(col) || lin_span_is_empty(value) || !lin_is_blank(rest))
        return refuse_line(list, part, line, err);
    if (!lin_parse_cell(value, &out->value))
        return lin_fail_at(
            err, part, value, "the value %s is not a number%s", lin_quote(value).text,
            lin_span_contains(value, ",") ? "\nNumbers must have a decimal point, and no commas."
                                          : "");

    /* SystemDS writes "0 0 0" for a matrix of zeros. */
    if (out->value == 0 && lin_span_spells(row, "0") && lin_span_spells(col, "0")) return LIN_OK;
    LIN_TRY(parse_index(part, row, "row", list->rows, &out->row, err));
    LIN_TRY(parse_index(part, col, "column", list->cols, &out->col, err));
    if (list->symmetry == LIN_SKEW && out->row == out->col && out->value != 0)
        return lin_fail_at(err, part, line, "%s lies on the diagonal of a skew-symmetric matrix",
                           lin_quote(line).text);
    return LIN_OK;
}

static lin_status parse_entries(const lin_cell_list *list, const lin_chunk *chunk,
                                lin_entries *found, lin_error *err)
{
    for (lin_span rest = chunk->text, line; lin_next_line(&rest, &line);) {
        if (!lin_is_entry(line)) continue;
        lin_entry entry;
        LIN_TRY(parse_entry(list, chunk->part, line, &entry, err));
        if (entry.value != 0) LIN_TRY(LIN_PUSH(&found->kept, entry, err));
        found->count++;
    }
    return LIN_OK;
}

lin_status lin_read_cell_list(const lin_reading *reading, const lin_cell_list *list,
                              lin_value **out, lin_error *err)
{
    lin_chunks chunks = {0};
    lin_status status = lin_cut_chunks(list->start, &chunks, err);
    if (status == LIN_OK)
        status = lin_scatter_entries(reading, list, &chunks, parse_entries, out, err);
    free(chunks.items);
    return status;
}

lin_status lin_read_text(const lin_reading *reading, lin_value **out, lin_error *err)
{
    lin_cell_list list = {.start = lin_cursor_at_start(&reading->source),
                          .rows = reading->spec.rows,
                          .cols = reading->spec.cols};
    if (list.rows == LIN_UNKNOWN || list.cols == LIN_UNKNOWN)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "%s: the text format does not state the matrix's size\n"
                        "Pass rows and cols, or give them in a .mtd file.",
                        reading->source.path);
    return lin_read_cell_list(reading, &list, out, err);
}
