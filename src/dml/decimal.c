#include "dml/decimal.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void trim(dml_decimal *decimal)
{
    while (decimal->count > 0 && decimal->digits[decimal->count - 1] == '0')
        decimal->count--;
    if (decimal->count == 0) decimal->point = 1;
}

static dml_decimal shortest(double number)
{
    char text[LIN_NUMBER_TEXT_SIZE];
    lin_format_double(fabs(number), text);

    dml_decimal decimal = {.point = (int)strcspn(text, ".")};
    const char *at = text;
    for (; *at && *at != 'E'; at++) {
        if (*at == '0' && decimal.count == 0)
            decimal.point--;
        else if (*at != '.')
            decimal.digits[decimal.count++] = *at;
    }
    if (*at) decimal.point += (int)strtol(at + 1, NULL, 10);
    trim(&decimal);
    return decimal;
}

static char digit(const dml_decimal *decimal, int index)
{
    return (char)(index >= 0 && index < decimal->count ? decimal->digits[index] : '0');
}

/* Keeps the first `kept` digits, and adds one to the last of them if `up`. */
static dml_decimal cut(dml_decimal decimal, int kept, bool up)
{
    if (kept >= decimal.count) return decimal;
    decimal.count = LIN_MAX(kept, 0);
    if (up) {
        while (decimal.count > 0 && decimal.digits[decimal.count - 1] == '9')
            decimal.count--;
        if (decimal.count == 0) return (dml_decimal){"1", 1, decimal.point + 1};
        decimal.digits[decimal.count - 1]++;
    }
    trim(&decimal);
    return decimal;
}

dml_decimal dml_round_half_even(double number, int places)
{
    dml_decimal decimal = shortest(number);
    int kept = decimal.point + places;
    bool looks_halfway = kept == decimal.count - 1 && digit(&decimal, kept) == '5';
    if (!looks_halfway) return cut(decimal, kept, digit(&decimal, kept) >= '5');

    /* Java takes a lone 5 in scientific notation, such as 5.0E-4, for an exact half. */
    if (kept == 0 && fabs(number) < 1e-3) return cut(decimal, kept, false);

    /* The short digits cannot tell which side the number is on, but printf sees all its bits. */
    char exact[DML_MAX_PLACES + LIN_NUMBER_TEXT_SIZE];
    snprintf(exact, sizeof exact, "%.*f", places, number);
    return cut(decimal, kept, exact[strlen(exact) - 1] != digit(&decimal, kept - 1));
}

dml_decimal dml_round_half_up(double number, int places)
{
    return dml_round_significant(number, shortest(number).point + places);
}

dml_decimal dml_round_significant(double number, int count)
{
    dml_decimal decimal = shortest(number);
    return cut(decimal, count, digit(&decimal, count) >= '5');
}

void dml_add_fixed(lin_text *text, const dml_decimal *decimal, int places, bool grouped)
{
    for (int power = LIN_MAX(decimal->point - 1, 0); power >= -places; power--) {
        char next = digit(decimal, decimal->point - 1 - power);
        if (power == -1) lin_text_add(text, ".");
        lin_text_append(text, &next, 1);
        if (grouped && power > 0 && power % 3 == 0) lin_text_add(text, ",");
    }
}

void dml_add_scientific(lin_text *text, const dml_decimal *decimal, int places)
{
    dml_decimal mantissa = *decimal;
    mantissa.point = 1;
    dml_add_fixed(text, &mantissa, places, false);
    lin_text_printf(text, "e%+03d", decimal->point - 1);
}
