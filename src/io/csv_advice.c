#include "io/csv_advice.h"

#include "io/fields.h"

#include <stdio.h>

static void add_note(lin_advice *advice, const char *before, const char *quoted, const char *after)
{
    size_t used = strlen(advice->text);
    snprintf(advice->text + used, sizeof advice->text - used, "\n%s%s%s", before, quoted, after);
}

static int64_t count_numbers(lin_span line, const char *separator)
{
    lin_fields fields = lin_fields_of(line, lin_span_of(separator));
    int64_t count = 0;
    double number;
    for (lin_span field; lin_next_field(&fields, &field);)
        count += lin_parse_cell(field, &number);
    return count;
}

/* A usual separator that suits the line better than the given one, or NULL. */
static const char *better_separator(const lin_csv_fault *fault)
{
    static const char *const usual[] = {";", "\t", "|", ",", " "};
    const char *given = fault->dialect->separator;
    int64_t numbers = count_numbers(fault->line, given);
    int64_t fields = lin_count_fields(fault->first_line, lin_span_of(given));
    for (size_t i = 0; i < LIN_COUNT(usual); i++) {
        int64_t other_fields = lin_count_fields(fault->first_line, lin_span_of(usual[i]));
        if (other_fields == 1 || !strcmp(usual[i], given)) continue;
        if (count_numbers(fault->line, usual[i]) > numbers) return usual[i];
        bool usual_in_names = !strcmp(usual[i], " ") || !strcmp(usual[i], ",");
        if (fields == 1 && !usual_in_names) return usual[i];
    }
    return NULL;
}

const char *lin_csv_other_separator(const lin_csv_dialect *dialect, lin_span first_line,
                                    lin_span line)
{
    static const char *const usual[] = {";", "\t", "|", ","};
    int64_t fields = lin_count_fields(first_line, lin_span_of(dialect->separator));
    for (size_t i = 0; i < LIN_COUNT(usual); i++) {
        int64_t other_fields = lin_count_fields(first_line, lin_span_of(usual[i]));
        /* Decimal commas may cut a line into one piece more than it has fields. */
        bool more = other_fields > fields || (other_fields > 2 && other_fields + 1 >= fields);
        if (more && !strstr(dialect->separator, usual[i]) &&
            lin_count_fields(line, lin_span_of(usual[i])) == other_fields)
            return usual[i];
    }
    return NULL;
}

bool lin_csv_is_total_row(const lin_csv_dialect *dialect, lin_span line)
{
    static const char *const labels[] = {"total", "totals", "grand total", "sum",
                                         "summe", "gesamt", "totale",      "totaal"};
    lin_fields fields = lin_fields_of(line, lin_span_of(dialect->separator));
    lin_span field = lin_span_of("");
    while (lin_next_field(&fields, &field) && lin_span_is_empty(field))
        continue;
    if (!lin_span_is_empty(field) && field.end[-1] == ':') field.end--;
    bool is_total = false;
    for (size_t i = 0; i < LIN_COUNT(labels); i++)
        is_total |= lin_span_spells(field, labels[i]);
    for (double number; is_total && lin_next_field(&fields, &field);)
        is_total = lin_span_is_empty(field) || lin_parse_cell(field, &number);
    return is_total;
}

bool lin_csv_is_separator_hint(lin_span line)
{
    return lin_span_length(line) == strlen("sep=;") && lin_span_starts_with(line, "sep=");
}

static bool has_digit(lin_span text)
{
    for (; text.begin < text.end; text.begin++)
        if (*text.begin >= '0' && *text.begin <= '9') return true;
    return false;
}

static bool has_comma_between_digits(lin_span text)
{
    for (const char *at = text.begin; text.end - at >= 3; at++)
        if (at[1] == ',' && has_digit((lin_span){at, at + 1}) &&
            has_digit((lin_span){at + 2, at + 3}))
            return true;
    return false;
}

static bool has_open_quote(lin_span line)
{
    bool open = false;
    for (; line.begin < line.end; line.begin++)
        open ^= *line.begin == '"';
    return open;
}

static bool means_missing(lin_span field)
{
    static const char *const usual[] = {"NA",  "N/A",     "#N/A", "n.a.", "null", "none",
                                        "\\N", "missing", "?",    "-",    "--",   "."};
    for (size_t i = 0; i < LIN_COUNT(usual); i++)
        if (lin_span_spells(field, usual[i])) return true;
    return false;
}

/* A row of units may have a dash too. */
static bool is_row_of_data(lin_span line, const char *separator)
{
    lin_fields fields = lin_fields_of(line, lin_span_of(separator));
    bool all_missing = true;
    for (lin_span field; lin_next_field(&fields, &field);)
        all_missing &= lin_span_is_empty(field) || means_missing(field);
    return all_missing || count_numbers(line, separator) > 0;
}

lin_advice lin_csv_advice(lin_csv_fault fault)
{
    lin_advice advice = {""};
    if (lin_csv_is_separator_hint(fault.first_line)) {
        add_note(&advice, "The first line, ", lin_quote(fault.first_line).text,
                 ", is meant for Excel: remove it, and pass that separator as sep.");
        return advice;
    }
    if (lin_csv_is_total_row(fault.dialect, fault.line)) {
        add_note(&advice, "This line seems to hold totals: remove it.", "", "");
        return advice;
    }
    const char *better = better_separator(&fault);
    const char *separator = better ? better : fault.dialect->separator;
    if (better)
        add_note(&advice, "The file seems to have another separator: pass sep=",
                 lin_quote(lin_span_of(better)).text, ".");

    bool in_first_line = fault.line.begin == fault.first_line.begin;
    bool first_line_has_numbers = count_numbers(fault.first_line, separator) > 0;
    if (strcmp(separator, ",") == 0 ? !better && has_comma_between_digits(fault.field)
                                    : has_comma_between_digits(fault.line))
        add_note(&advice, "Numbers must have a decimal point, and no commas.", "", "");
    else if (means_missing(fault.field) && is_row_of_data(fault.line, separator))
        add_note(&advice, "To read it as NaN, pass naStrings=[", lin_quote(fault.field).text, "].");
    else if (in_first_line && !(better && first_line_has_numbers))
        add_note(&advice, "If this line holds the column names, pass header=TRUE.", "", "");
    else if (has_open_quote(fault.first_line) || has_open_quote(fault.line))
        add_note(&advice, "A quoted field must end on the line where it starts.", "", "");
    else if (!better && !in_first_line && count_numbers(fault.line, separator) == 0)
        add_note(&advice, "Only one line, the header, may hold text: remove titles and notes.", "",
                 "");
    else if (!better && !in_first_line && !lin_span_is_empty(fault.field))
        add_note(&advice,
                 "Correct it, or list it in naStrings to read it as NaN. To keep text, pass "
                 "data_type=\"frame\".",
                 "", "");
    else if (!better && fault.dialect->header &&
             lin_count_fields(fault.first_line, lin_span_of(separator)) == 1)
        add_note(&advice, "If the first line is a title, remove it.", "", "");
    return advice;
}
