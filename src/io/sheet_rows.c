#include "io/sheet_rows.h"

#include "io/records.h"

#include <ctype.h>
#include <inttypes.h>

/* The record from its first filled field on, and within that field's quotes. */
static lin_span from_first_text(lin_span record, char separator)
{
    while (!lin_span_is_empty(record) &&
           (*record.begin == separator || *record.begin == '"' || lin_is_space(*record.begin)))
        record.begin++;
    return record;
}

/* "Total" must not take "Totality" with it, nor "-" every negative number. */
static bool starts_with_whole(lin_span text, const char *start)
{
    if (!lin_span_starts_with(text, start)) return false;
    const char *next = text.begin + strlen(start);
    return next == text.end || !isalnum((unsigned char)*next) ||
           !(isalnum((unsigned char)next[-1]) || strchr("+-.", next[-1]));
}

bool lin_is_skipped(const lin_sheet *sheet, lin_span record)
{
    const lin_skips *skips = &sheet->skips;
    for (size_t i = 0; i < skips->count; i++)
        if (starts_with_whole(from_first_text(record, sheet->separator), skips->starts[i]))
            return true;
    return false;
}

/* A doubled quote in the field stands for one. */
static bool is_name(lin_span field, const char *name)
{
    for (const char *at = field.begin; at < field.end && *at; at++) {
        at += at[0] == '"' && at + 1 < field.end && at[1] == '"';
        if (*at != *name++) return false;
    }
    return !*name;
}

bool lin_is_header(const lin_sheet *sheet, lin_span record)
{
    lin_fields fields = lin_record_fields(record, &sheet->separator);
    int64_t j = 0;
    for (lin_span field; lin_next_record_field(&fields, &field); j++)
        if (!is_name(field, j < sheet->cols ? sheet->names[j] : "")) return false;
    return j >= sheet->cols;
}

static const char *const total_words[] = {"total", "totals", "subtotal", "grand total", "sum"};

static bool may_mean_total(char first)
{
    for (size_t i = 0; i < LIN_COUNT(total_words); i++)
        if ((first | ' ') == *total_words[i]) return true;
    return false;
}

static bool means_total(lin_span cell)
{
    if (cell.end[-1] == ':') cell.end--;
    for (size_t i = 0; i < LIN_COUNT(total_words); i++)
        if (lin_span_spells(cell, total_words[i])) return true;
    return false;
}

lin_status lin_check_not_total(const lin_sheet *sheet, const lin_sheet_column *columns,
                               const lin_part *part, lin_span row, lin_error *err)
{
    lin_span text = from_first_text(row, sheet->separator), cell;
    if (lin_span_is_empty(text) || !may_mean_total(*text.begin)) return LIN_OK;
    lin_fields fields = lin_record_fields(row, &sheet->separator);
    for (int64_t j = 0; j < sheet->cols && lin_next_record_field(&fields, &cell); j++) {
        if (lin_span_is_empty(cell)) continue;
        if (!columns[j].refuses_totals || !means_total(cell)) break;
        return lin_fail_at(
            err, part, cell,
            "%s in %s seems to start a row of totals\n--skip '%.*s' passes over such "
            "rows. If it is a category, pass that column to --categorical.",
            lin_quote(cell).text, lin_sheet_title(sheet, j).text, (int)lin_span_length(cell),
            cell.begin);
    }
    return LIN_OK;
}

static int64_t count_fields(const lin_sheet *sheet, lin_span row)
{
    lin_fields fields = lin_record_fields(row, &sheet->separator);
    int64_t count = 0;
    for (lin_span field; lin_next_record_field(&fields, &field);)
        count++;
    return count;
}

lin_status lin_refuse_width(const lin_sheet *sheet, const lin_part *part, lin_span row,
                            lin_error *err)
{
    int64_t count = count_fields(sheet, row);
    const char *note = lin_may_end_within_quotes(row, sheet->separator)
                           ? "A quote here is not closed at the end of a field, within 1 MiB."
                       : count > sheet->cols
                           ? "A field that holds it needs quotes."
                           : "--skip TEXT passes over lines that start with TEXT.";
    return lin_fail_at(err, part, row,
                       "%s has %" PRId64 " field%s, but the %s has %" PRId64
                       "\nThe separator is %s; --separator names another. %s",
                       lin_quote(row).text, count, count == 1 ? "" : "s",
                       sheet->names ? "header" : "first row", sheet->cols,
                       lin_quote((lin_span){&sheet->separator, &sheet->separator + 1}).text, note);
}

lin_status lin_check_rows_fill(const lin_sheet *sheet, lin_error *err)
{
    const lin_chunk *chunks = sheet->chunks.items;
    bool filled = true;
    for (size_t i = 0; i < sheet->chunks.count; i++)
        filled &= chunks[i].records * (sheet->cols - 1) <= (int64_t)lin_span_length(chunks[i].text);
    for (size_t i = 0; !filled && i < sheet->chunks.count; i++)
        for (lin_span rest = chunks[i].text, row; lin_sheet_next_row(sheet, &rest, &row);)
            if (count_fields(sheet, row) < sheet->cols)
                return lin_refuse_width(sheet, chunks[i].part, row, err);
    return LIN_OK;
}
