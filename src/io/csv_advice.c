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

lin_advice lin_csv_advice(lin_csv_fault fault)
{
    lin_advice advice = {""};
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
    else if (means_missing(fault.field))
        add_note(&advice, "To read it as NaN, pass naStrings=[", lin_quote(fault.field).text, "].");
    else if (in_first_line && !(better && first_line_has_numbers))
        add_note(&advice, "If this line holds the column names, pass header=TRUE.", "", "");
    else if (has_open_quote(fault.first_line) || has_open_quote(fault.line))
        add_note(&advice, "A quoted field must end on the line where it starts.", "", "");
    else if (!better && !in_first_line && count_numbers(fault.line, separator) == 0)
        add_note(&advice, "Only one line, the header, may come before the numbers.", "", "");
    return advice;
}
