#include "io/cells.h"

#include "io/fields.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST_RESPELLED = 64, LONGEST_MISSING = 8 };

#define MINUS_SIGN "\xe2\x88\x92"

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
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
    static const char *const usual[] = {"none", "nil",          "missing",      "-", "--",
                                        ".",    "\xe2\x80\x93", "\xe2\x80\x94", NULL};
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

static bool is_dressed_number(lin_span text)
{
    static const char *const ornaments[] = {",",
                                            ".",
                                            " ",
                                            "'",
                                            "%",
                                            "$",
                                            "(",
                                            ")",
                                            "\xe2\x82\xac",
                                            "\xc2\xa3",
                                            "\xc2\xa5",
                                            "\xc2\xa0",
                                            "\xe2\x80\xaf",
                                            "\xe2\x80\x99"};
    size_t digits = 0, points = 0;
    while (!lin_span_is_empty(text)) {
        char c = *text.begin;
        size_t length = is_digit(c) || (digits == 0 && (c == '-' || c == '+'));
        for (size_t i = 0; length == 0 && i < LIN_COUNT(ornaments); i++)
            if (lin_span_starts_with(text, ornaments[i])) length = strlen(ornaments[i]);
        if (length == 0) return false;
        /* Dates, versions and addresses have several points, without three digits after each. */
        if (c == '.' && points++ > 0 &&
            (text.begin[-1] == '.' || digits < 4 || text.begin[-4] != '.'))
            return false;
        digits += is_digit(c);
        text.begin += length;
    }
    return digits > 0;
}

lin_cell_kind lin_read_cell(const lin_cell_style *style, lin_span text, double *value)
{
    if (parse_number(style->decimal_comma, text, value))
        return isnan(*value) ? LIN_CELL_MISSING : LIN_CELL_NUMBER;
    *value = NAN;
    if (number_is_missing(style, text)) return LIN_CELL_MISSING;
    return is_dressed_number(text) ? LIN_CELL_DRESSED : LIN_CELL_WORD;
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
