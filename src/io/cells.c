#include "io/cells.h"

#include "io/fields.h"
#include "io/sheet_dressed.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST_RESPELLED = 64, LONGEST_MISSING = 8 };

#define MINUS_SIGN "\xe2\x88\x92"

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool has_digit(lin_span text)
{
    while (!lin_span_is_empty(text) && !is_digit(*text.begin))
        text.begin++;
    return !lin_span_is_empty(text);
}

static bool spells_one_of(lin_span text, const char *const *words)
{
    if (lin_span_length(text) > LONGEST_MISSING) return false;
    for (; *words; words++)
        if (lin_span_spells(text, *words)) return true;
    return false;
}

bool lin_text_is_missing(const lin_cell_style *style, lin_span text)
{
    static const char *const usual[] = {"",     "NA",  "N/A", "#N/A", "<NA>", "n.a.",
                                        "null", "NaN", "\\N", "?",    NULL};
    return spells_one_of(text, usual) || (style->missing && lin_span_spells(text, style->missing));
}

static bool number_is_missing(const lin_cell_style *style, lin_span text)
{
    static const char *const usual[] = {"none", "nil", "NaT",          "missing",      "-",
                                        "--",   ".",   "\xe2\x80\x93", "\xe2\x80\x94", NULL};
    return lin_text_is_missing(style, text) || spells_one_of(text, usual);
}

static bool parse_plain(lin_span text, double *value)
{
    /* Java would read a cabin such as 12D or 7F as a number. */
    char last = text.end[-1];
    if (lin_span_length(text) > 1 && last && strchr("dDfF", last) &&
        (is_digit(text.end[-2]) || text.end[-2] == '.'))
        return false;
    return lin_parse_cell(text, value);
}

static bool parse_number(bool decimal_comma, lin_span text, double *value)
{
    if (lin_span_is_empty(text)) return false;
    bool typeset_minus = lin_span_starts_with(text, MINUS_SIGN);
    if (!decimal_comma && !typeset_minus) return parse_plain(text, value);
    if (lin_span_length(text) > LONGEST_RESPELLED) return false;

    char plain[LONGEST_RESPELLED], *end = plain;
    if (typeset_minus) {
        *end++ = '-';
        text.begin += strlen(MINUS_SIGN);
    }
    for (; text.begin < text.end; text.begin++) {
        if (decimal_comma && *text.begin == '.') return false;
        *end++ = decimal_comma && *text.begin == ',' ? '.' : *text.begin;
    }
    return parse_plain((lin_span){plain, end}, value);
}

static lin_cell_kind kind_of_date(const lin_cell_style *style, lin_date date)
{
    if (date.short_year && !style->date_order) return LIN_CELL_SHORT_YEAR;
    if (isnan(date.month_first)) return LIN_CELL_DAY_FIRST;
    if (isnan(date.day_first)) return LIN_CELL_MONTH_FIRST;
    return date.day_first == date.month_first ? LIN_CELL_DATE : LIN_CELL_EITHER_ORDER;
}

lin_cell_kind lin_read_cell(const lin_cell_style *style, lin_span text, double *value)
{
    if (parse_number(style->decimal_comma, text, value))
        return isnan(*value) ? LIN_CELL_MISSING : LIN_CELL_NUMBER;
    *value = NAN;
    if (number_is_missing(style, text)) return LIN_CELL_MISSING;
    if (!has_digit(text)) return LIN_CELL_WORD;
    lin_date date;
    if (lin_parse_date(text, &date)) return kind_of_date(style, date);
    if (!lin_looks_dressed(text)) return LIN_CELL_WORD;
    if (style->reads_dressed && lin_parse_dressed(text, style->decimal_comma, value))
        return LIN_CELL_NUMBER;
    *value = NAN;
    return LIN_CELL_DRESSED;
}

bool lin_has_decimal_comma(lin_span text)
{
    double value;
    const char *comma = memchr(text.begin, ',', lin_span_length(text));
    if (!comma || !parse_number(true, text, &value)) return false;
    return text.end - comma != 4 || fabs(value) < 1 || fabs(value) >= 1000;
}

char *lin_copy_field(lin_span text)
{
    char *copy = malloc(lin_span_length(text) + 1), *end = copy;
    if (!copy) return NULL;
    for (const char *at = text.begin; at < text.end; at++) {
        at += at[0] == '"' && at + 1 < text.end && at[1] == '"';
        *end++ = *at;
    }
    *end = '\0';
    return copy;
}
