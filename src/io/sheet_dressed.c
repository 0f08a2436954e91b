#include "io/sheet_dressed.h"

#include "base/number.h"

enum { LONGEST_DRESSED = 64 };

/* Dollar, euro, pound, yen and rupee. */
static const char *const currencies[] = {"$",        "\xe2\x82\xac", "\xc2\xa3",
                                         "\xc2\xa5", "\xe2\x82\xb9", NULL};
static const char *const spaces[] = {" ", "\xc2\xa0", "\xe2\x80\xaf", NULL};
static const char *const apostrophes[] = {"'", "\xe2\x80\x99", NULL};
static const char *const minuses[] = {"-", "\xe2\x88\x92", NULL};

static bool take(lin_span *rest, const char *mark)
{
    bool found = lin_span_starts_with(*rest, mark);
    if (found) rest->begin += strlen(mark);
    return found;
}

static bool take_any(lin_span *rest, const char *const *marks)
{
    for (; *marks; marks++)
        if (take(rest, *marks)) return true;
    return false;
}

static size_t take_digits(lin_span *rest)
{
    const char *begin = rest->begin;
    while (!lin_span_is_empty(*rest) && *rest->begin >= '0' && *rest->begin <= '9')
        rest->begin++;
    return (size_t)(rest->begin - begin);
}

bool lin_looks_dressed(lin_span text)
{
    static const char *const others[] = {",", ".", "(", ")", NULL};
    size_t digits = 0;
    bool is_amount = false;
    for (lin_span rest = text; digits += take_digits(&rest), !lin_span_is_empty(rest);) {
        if (take_any(&rest, currencies) || take(&rest, "%"))
            is_amount = true;
        else if (!take_any(&rest, others) && !take_any(&rest, spaces) &&
                 !take_any(&rest, apostrophes) &&
                 !(digits == 0 && (take_any(&rest, minuses) || take(&rest, "+"))))
            return false;
    }
    double value;
    return digits > 0 && (is_amount || lin_parse_dressed(text, false, &value) ||
                          lin_parse_dressed(text, true, &value));
}

/* Copies the digits to *plain, and counts them. */
static size_t move_digits(lin_span *rest, char **plain)
{
    size_t count = take_digits(rest);
    *plain = mempcpy(*plain, rest->begin - count, count);
    return count;
}

/* The last group has three digits. Those before it may have two, as in India. */
static bool move_groups(lin_span *rest, const char *mark, char **plain)
{
    bool may_be_grouped = !lin_span_starts_with(*rest, "0");
    size_t first = move_digits(rest, plain), last = 0;
    for (lin_span next = *rest;
         take(&next, mark) || take_any(&next, spaces) || take_any(&next, apostrophes);
         *rest = next) {
        size_t count = move_digits(&next, plain);
        if (count == 0) break;
        if (!may_be_grouped || first == 0 || first > 3 || count < 2 || count > 3) return false;
        last = count;
    }
    return last == 0 || last == 3;
}

bool lin_parse_dressed(lin_span text, bool decimal_comma, double *out)
{
    if (lin_span_length(text) > LONGEST_DRESSED) return false;
    bool negative = take_any(&text, minuses), has_sign = negative || take(&text, "+");
    bool bracket = !has_sign && take(&text, "("), has_unit = take_any(&text, currencies);
    if (has_unit) take_any(&text, spaces);
    if (!has_sign && !bracket) {
        negative = take_any(&text, minuses);
        bracket = !negative && take(&text, "(");
    }

    char plain[LONGEST_DRESSED + sizeof "e-2"], *end = plain;
    if (negative || bracket) *end++ = '-';
    if (!move_groups(&text, decimal_comma ? "." : ",", &end)) return false;
    if (take(&text, decimal_comma ? "," : ".")) {
        *end++ = '.';
        move_digits(&text, &end);
    }
    take_any(&text, spaces);
    if (!has_unit && !take_any(&text, currencies) && take(&text, "%")) end = stpcpy(end, "e-2");
    return (!bracket || take(&text, ")")) && lin_span_is_empty(text) &&
           lin_parse_double(plain, end, out);
}
