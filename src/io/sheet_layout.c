#include "io/sheet_layout.h"

#include "io/records.h"
#include "io/sheet_rows.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

enum { SAMPLE_RECORDS = 200, LEAST_SAMPLED = 3, MOST_TITLE_LINES = 20 };
enum { LEAST_NUMBERED_COLUMNS = 5 };

/* The first records that are not empty. */
typedef struct sample {
    char separator;
    int count;
    lin_span records[SAMPLE_RECORDS];
    int64_t widths[SAMPLE_RECORDS], filled[SAMPLE_RECORDS];
    int64_t usual_width;
    int agreeing; /* records of the usual width */
} sample;

static void take_sample(lin_span text, const lin_sheet *sheet, sample *out)
{
    char separator = sheet->separator;
    *out = (sample){.separator = separator};
    const char *start = text.begin;
    for (lin_span record; out->count < SAMPLE_RECORDS &&
                          (out->count < LEAST_SAMPLED || text.begin - start < LIN_SAMPLE_BYTES) &&
                          lin_next_record(&text, separator, &record);) {
        if (lin_record_is_empty(record, separator) || lin_is_skipped(sheet, record)) continue;
        lin_fields fields = lin_record_fields(record, &out->separator);
        for (lin_span field; lin_next_record_field(&fields, &field); out->widths[out->count]++)
            out->filled[out->count] += !lin_span_is_empty(field);
        out->records[out->count++] = record;
    }
    for (int i = 0; i < out->count; i++) {
        int agreeing = 0;
        for (int j = 0; j < out->count; j++)
            agreeing += out->widths[j] == out->widths[i];
        if (agreeing > out->agreeing ||
            (agreeing == out->agreeing && out->widths[i] > out->usual_width)) {
            out->agreeing = agreeing;
            out->usual_width = out->widths[i];
        }
    }
}

static int64_t count_numbers(const sample *lines, int index, const lin_cell_style *style)
{
    lin_fields fields = lin_record_fields(lines->records[index], &lines->separator);
    int64_t count = 0;
    double value;
    for (lin_span field; lin_next_record_field(&fields, &field);)
        count += lin_read_cell(style, field, &value) == LIN_CELL_NUMBER;
    return count;
}

/* Whether the last line has a number between spaces, and is neither one date nor fields that are
 * parted by `rival` and a space. */
static bool parts_at_spaces(const sample *lines, char rival)
{
    lin_span last = lines->records[lines->count - 1];
    lin_fields fields = lin_record_fields(last, &lines->separator);
    for (lin_span field; lin_next_record_field(&fields, &field);)
        if (rival && !lin_span_is_empty(field) && field.end[-1] == rival) return false;
    lin_date date;
    return count_numbers(lines, lines->count - 1, &(lin_cell_style){0}) > 0 &&
           !lin_parse_date(lin_trim(last), &date);
}

/* The one that cuts the most lines alike. A comma also marks decimals, and a space parts words, so
 * those two lose a tie. */
static char choose_separator(lin_span text, const lin_skips *skips)
{
    char best = ',';
    int most_agreeing = 0;
    for (const char *candidate = "\t;|, "; *candidate; candidate++) {
        sample lines;
        take_sample(text, &(lin_sheet){.separator = *candidate, .skips = *skips}, &lines);
        if (lines.usual_width < 2 || lines.agreeing <= most_agreeing) continue;
        if (*candidate == ' ' && !parts_at_spaces(&lines, most_agreeing > 0 ? best : '\0'))
            continue;
        best = *candidate;
        most_agreeing = lines.agreeing;
    }
    return best;
}

static bool uses_decimal_commas(const sample *lines)
{
    int64_t commas = 0, points = 0;
    for (int i = 0; i < lines->count; i++) {
        lin_fields fields = lin_record_fields(lines->records[i], &lines->separator);
        double value;
        for (lin_span field; lin_next_record_field(&fields, &field);) {
            commas += lin_has_decimal_comma(field);
            points += lin_span_contains(field, ".") && lin_parse_cell(field, &value);
        }
    }
    return commas > points;
}

static bool spells_name(lin_span field, const char *padded)
{
    lin_span name = lin_trim(lin_span_of(padded));
    return !lin_span_is_empty(name) && lin_span_length(name) == lin_span_length(field) &&
           strncasecmp(field.begin, name.begin, lin_span_length(name)) == 0;
}

static bool has_known_name(const sample *lines, int index, const lin_sheet_options *options)
{
    /* One would do, and a wide table must not cost the square of its width. */
    enum { MOST_TRIED = 64 };
    lin_fields fields = lin_record_fields(lines->records[index], &lines->separator);
    double value;
    for (lin_span field; lin_next_record_field(&fields, &field);)
        for (size_t i = 0; i < LIN_MIN(options->name_count, (size_t)MOST_TRIED); i++)
            if (spells_name(field, options->names[i]) && !lin_parse_cell(field, &value))
                return true;
    return false;
}

/* Lines of another shape than the table's count as titles only if a header follows them. */
static int count_title_lines(const sample *lines, const lin_cell_style *style)
{
    if (lines->usual_width < 2) return 0;
    for (int i = 0; i < LIN_MIN(lines->count - 1, MOST_TITLE_LINES); i++) {
        bool has_numbers = count_numbers(lines, i, style) > 0;
        bool padded_title = !has_numbers && lines->filled[i] * 2 <= lines->usual_width &&
                            lines->filled[i] <= 2 && count_numbers(lines, i + 1, style) == 0 &&
                            lines->filled[i] < lines->usual_width - 1;
        if (lines->widths[i] >= lines->usual_width - 1 && lines->filled[i] > 1 && !padded_title)
            return has_numbers ? 0 : i;
    }
    return 0;
}

/* Details of an export, such as "Source:,survey", can be as wide as a narrow table. The header
 * below them has a known name and no number, has more fields than each, and stands on numbers. */
static int find_named_header(const sample *lines, const lin_cell_style *style,
                             const lin_sheet_options *options)
{
    int64_t most_filled = 0;
    for (int i = 0; i < LIN_MIN(lines->count - 1, MOST_TITLE_LINES); i++) {
        if (has_known_name(lines, i, options))
            return lines->filled[i] > most_filled && count_numbers(lines, i, style) == 0 &&
                           count_numbers(lines, i + 1, style) > 0
                       ? i
                       : 0;
        most_filled = LIN_MAX(most_filled, lines->filled[i]);
    }
    return 0;
}

typedef struct column_sample {
    lin_span first;
    int numbers, words, dates;
    bool first_recurs, filled;
} column_sample;

static void sample_columns(const sample *lines, int first, const lin_cell_style *style,
                           column_sample *columns)
{
    for (int i = first; i < lines->count; i++) {
        lin_fields fields = lin_record_fields(lines->records[i], &lines->separator);
        lin_span field;
        for (int64_t j = 0; j < lines->widths[first] && lin_next_record_field(&fields, &field);
             j++) {
            column_sample *column = &columns[j];
            size_t length = lin_span_length(field);
            column->filled |= length > 0;
            if (i == first) {
                column->first = field;
                continue;
            }
            double value;
            lin_cell_kind kind = lin_read_cell(style, field, &value);
            column->words += kind == LIN_CELL_WORD;
            column->dates += kind >= LIN_CELL_DATE;
            column->numbers += kind == LIN_CELL_NUMBER || kind == LIN_CELL_DRESSED;
            column->first_recurs |= length > 0 && length == lin_span_length(column->first) &&
                                    memcmp(field.begin, column->first.begin, length) == 0;
        }
    }
}

static lin_status detect_header(const lin_sheet *sheet, const lin_sheet_options *options,
                                const column_sample *columns, const lin_part *part, bool *header,
                                lin_error *err)
{
    int64_t numbers = 0, above_numbers = 0, recurring = 0, words = 0, own_indices = 0;
    lin_span example = {0};
    for (int64_t j = 0; j < sheet->cols; j++) {
        double value;
        lin_cell_kind kind = lin_read_cell(&sheet->style, columns[j].first, &value);
        bool dated = columns[j].dates > columns[j].numbers + columns[j].words;
        /* A date names a column of numbers, but in a column of dates it is data. */
        bool is_data = kind == LIN_CELL_NUMBER || (kind >= LIN_CELL_DATE && dated);
        numbers += is_data;
        own_indices += value == (double)j;
        if (is_data || kind < LIN_CELL_WORD) continue;
        words++;
        recurring += columns[j].first_recurs;
        if ((dated || columns[j].numbers > columns[j].words) && above_numbers++ == 0)
            example = columns[j].first;
    }
    /* pandas names columns so when it has no names. */
    if (own_indices == sheet->cols && own_indices >= LEAST_NUMBERED_COLUMNS)
        return lin_fail_at(err, part, columns[0].first,
                           "cannot tell whether this line is a header: it counts the columns from "
                           "0\nPass --header yes or --header no.");
    if (above_numbers > 0 && numbers >= above_numbers)
        return lin_fail_at(err, part, example,
                           "cannot tell whether this line is a header: it has numbers, but %s "
                           "stands above a column of numbers\nPass --header yes or --header no.",
                           lin_quote(example).text);
    *header = above_numbers > 0 ||
              (words > 0 && numbers == 0 && recurring == 0 && !options->names_are_all);
    return LIN_OK;
}

static lin_status copy_names(lin_sheet *sheet, const column_sample *columns, lin_error *err)
{
    /* Separators at the ends of the lines make no columns. */
    while (sheet->cols > 1 && !columns[sheet->cols - 1].filled)
        sheet->cols--;
    sheet->names = calloc((size_t)sheet->cols, sizeof *sheet->names);
    if (!sheet->names) return lin_fail_memory(err);
    for (int64_t j = 0; j < sheet->cols; j++) {
        sheet->names[j] = lin_copy_field(columns[j].first);
        if (!sheet->names[j]) return lin_fail_memory(err);
        double value;
        sheet->header_is_no_row |=
            columns[j].numbers > columns[j].words &&
            lin_read_cell(&sheet->style, columns[j].first, &value) == LIN_CELL_WORD;
    }
    return LIN_OK;
}

char lin_take_separator_line(lin_span *text)
{
    lin_span rest = *text, line;
    if (!lin_next_line(&rest, &line) || lin_span_length(line) != strlen("sep=;") ||
        !lin_span_starts_with(line, "sep="))
        return '\0';
    *text = rest;
    return line.end[-1];
}

lin_status lin_find_layout(const lin_sheet_options *options, const lin_part *start,
                           lin_sheet *sheet, lin_error *err)
{
    lin_span text = start->text;
    sheet->separator = lin_take_separator_line(&text);
    if (options->separator) sheet->separator = options->separator;
    if (!sheet->separator) sheet->separator = choose_separator(text, &sheet->skips);
    sample lines;
    take_sample(text, sheet, &lines);
    if (lines.count == 0)
        return lin_fail(err, LIN_ERR_FORMAT, "%s is empty", sheet->feed->window.path);
    for (int i = 0; i < lines.count; i++)
        if (lines.widths[i] > LIN_MOST_COLUMNS)
            return lin_fail_at(err, start, lines.records[i],
                               "this line has %" PRId64 " fields, and the limit is %d columns",
                               lines.widths[i], LIN_MOST_COLUMNS);
    if (memchr(lines.records[0].begin, '\0', lin_span_length(lines.records[0])))
        return lin_fail(err, LIN_ERR_FORMAT, "%s is not a text file", start->path);
    sheet->style.missing = options->missing;
    sheet->style.date_order = options->date_order;
    sheet->style.reads_dressed = options->decimal_comma != LIN_DETECT;
    sheet->style.decimal_comma = options->decimal_comma == LIN_DETECT
                                     ? uses_decimal_commas(&lines)
                                     : options->decimal_comma == LIN_YES;

    int first = 0;
    if (options->header != LIN_NO) first = find_named_header(&lines, &sheet->style, options);
    if (options->header != LIN_NO && first == 0) first = count_title_lines(&lines, &sheet->style);
    sheet->title_lines = first;
    sheet->cols = lines.widths[first];
    column_sample *columns = calloc((size_t)sheet->cols, sizeof *columns);
    if (!columns) return lin_fail_memory(err);
    sample_columns(&lines, first, &sheet->style, columns);

    lin_status status = LIN_OK;
    bool header = options->header == LIN_YES || first > 0 ||
                  (options->header == LIN_DETECT && has_known_name(&lines, first, options));
    if (!header && options->header == LIN_DETECT)
        status = detect_header(sheet, options, columns, start, &header, err);
    if (status == LIN_OK && header) status = copy_names(sheet, columns, err);
    free(columns);
    return status;
}
