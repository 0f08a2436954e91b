#include "dml/format.h"

#include "dml/decimal.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static void add_shortest(lin_text *text, double number)
{
    char buffer[LIN_NUMBER_TEXT_SIZE];
    lin_text_append(text, buffer, lin_format_double(number, buffer));
}

/* ---- Matrices ------------------------------------------------------------------------------ */

void dml_format_cell(lin_text *text, double cell, int64_t decimals)
{
    if (!isfinite(cell)) {
        add_shortest(text, cell);
        return;
    }
    int places = decimals < 0 ? 3 : (int)LIN_MIN(decimals, DML_MAX_PLACES);
    dml_decimal rounded = dml_round_half_even(cell, places);
    if (decimals < 0) places = LIN_MAX(rounded.count - rounded.point, 0);
    if (cell < 0) lin_text_add(text, "-");
    dml_add_fixed(text, &rounded, places, false);
}

void dml_format_matrix(lin_text *text, const lin_tile *cells, const dml_layout *layout)
{
    for (int64_t i = 0; i < cells->rows && !dml_is_spoilt(text); i++) {
        for (int64_t j = 0; j < cells->cols && !dml_is_spoilt(text); j++) {
            double cell = cells->data ? cells->data[i * cells->stride + j] : cells->immediate;
            if (!layout->sparse) {
                if (j > 0) lin_text_add(text, layout->separator);
                dml_format_cell(text, cell, layout->decimals);
            } else if (cell != 0) {
                lin_text_printf(text, "%" PRId64 "%s%" PRId64 "%s", i + 1, layout->separator, j + 1,
                                layout->separator);
                dml_format_cell(text, cell, layout->decimals);
                lin_text_add(text, layout->line_end);
            }
        }
        if (!layout->sparse) lin_text_add(text, layout->line_end);
    }
}

/* ---- Formats ------------------------------------------------------------------------------- */

enum { ABSENT = -1, MAX_WIDTH = 100000, USUAL_PRECISION = 6 };

/* field -> '%' [index '$'] { flag } [width] ['.' precision] conversion */
typedef struct field {
    const char *begin, *flags, *end;
    size_t flag_count;
    int index, width, precision;
    char conversion; /* in lower case */
    bool upper;
} field;

static int read_count(const char **at)
{
    int count = ABSENT;
    for (; **at >= '0' && **at <= '9'; ++*at)
        count = LIN_MIN(LIN_MAX(count, 0) * 10 + (**at - '0'), MAX_WIDTH);
    return count;
}

static field read_field(const char *percent)
{
    const char *at = percent + 1;
    field f = {.begin = percent, .index = read_count(&at), .precision = ABSENT};
    if (*at == '$') {
        at++;
    } else {
        at = percent + 1;
        f.index = ABSENT;
    }
    f.flags = at;
    f.flag_count = strspn(at, "-+ 0,(");
    at += f.flag_count;
    f.width = read_count(&at);
    if (*at == '.') {
        at++;
        f.precision = read_count(&at);
    }
    f.upper = *at >= 'A' && *at <= 'Z';
    f.conversion = (char)(f.upper ? *at - 'A' + 'a' : *at);
    f.end = *at ? at + 1 : at;
    return f;
}

static bool has_flag(const field *f, char flag)
{
    return memchr(f->flags, flag, f->flag_count) != NULL;
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

static void add_string(lin_text *body, const field *f, const char *string)
{
    size_t length = 0;
    for (int shown = 0; string[length] && shown != f->precision; shown++) {
        do
            length++;
        while (continues_character(string[length]));
    }
    lin_text_append(body, string, length);
}

static void add_integer(lin_text *body, const field *f, int64_t integer)
{
    if (f->conversion != 'd') {
        lin_text_printf(body, f->conversion == 'x' ? "%" PRIx64 : "%" PRIo64, (uint64_t)integer);
        return;
    }
    dml_decimal whole;
    whole.count = whole.point = snprintf(whole.digits, sizeof whole.digits, "%" PRIu64,
                                         integer < 0 ? -(uint64_t)integer : (uint64_t)integer);
    dml_add_fixed(body, &whole, 0, has_flag(f, ','));
}

static void add_real(lin_text *body, const field *f, double real)
{
    int precision = f->precision == ABSENT ? USUAL_PRECISION : f->precision;
    if (!isfinite(real)) {
        add_shortest(body, fabs(real));
    } else if (f->conversion == 'f') {
        dml_decimal rounded = dml_round_half_up(real, precision);
        dml_add_fixed(body, &rounded, precision, has_flag(f, ','));
    } else {
        int digits = f->conversion == 'e' ? precision + 1 : LIN_MAX(precision, 1);
        dml_decimal rounded = dml_round_significant(real, digits);
        if (f->conversion == 'g' && rounded.point > -4 && rounded.point <= digits)
            dml_add_fixed(body, &rounded, digits - rounded.point, has_flag(f, ','));
        else
            dml_add_scientific(body, &rounded, digits - 1);
    }
}

static void add_repeated(lin_text *text, const char *filler, int count)
{
    while (count-- > 0)
        lin_text_add(text, filler);
}

/* Zeros go between the sign and the body, and spaces outside both. */
static void add_padded(lin_text *text, const field *f, const char *sign, const char *body)
{
    const char *closing = sign[0] == '(' ? ")" : "";
    int padding = f->width - (int)strlen(sign) - (int)strlen(closing);
    for (const char *at = body; *at; at++)
        if (!continues_character(*at)) padding--;
    bool left = has_flag(f, '-'), zeros = !left && has_flag(f, '0') && !strchr("IN", body[0]);

    if (!left && !zeros) add_repeated(text, " ", padding);
    lin_text_add(text, sign);
    if (zeros) add_repeated(text, "0", padding);
    for (const char *at = body; *at; at++) {
        char shown = (char)(f->upper && *at >= 'a' && *at <= 'z' ? *at - 'a' + 'A' : *at);
        lin_text_append(text, &shown, 1);
    }
    lin_text_add(text, closing);
    if (left) add_repeated(text, " ", padding);
}

static const char *sign_of(const field *f, double number)
{
    if (!strchr("defg", f->conversion) || isnan(number)) return "";
    if (signbit(number)) return has_flag(f, '(') ? "(" : "-";
    return has_flag(f, '+') ? "+" : has_flag(f, ' ') ? " " : "";
}

static lin_status add_field(lin_text *text, const field *f, const dml_value *value, lin_error *err)
{
    dml_type needed = strchr("dox", f->conversion)   ? DML_INTEGER
                      : strchr("efg", f->conversion) ? DML_DOUBLE
                                                     : DML_ANY;
    bool fits = needed == DML_ANY || value->type == needed || value->type == DML_INTEGER;
    if (!fits)
        return lin_fail(err, LIN_ERR_TYPE, "%.*s needs %s, not %s", (int)(f->end - f->begin),
                        f->begin, dml_type_name(needed), dml_type_name(value->type));

    lin_text body = {0};
    char buffer[LIN_NUMBER_TEXT_SIZE];
    if (needed == DML_INTEGER)
        add_integer(&body, f, value->integer);
    else if (needed == DML_DOUBLE)
        add_real(&body, f, dml_value_number(value));
    else if (f->conversion == 'b' || value->type == DML_BOOLEAN)
        add_string(&body, f, value->type == DML_BOOLEAN && !value->boolean ? "false" : "true");
    else
        add_string(&body, f, dml_value_text(value, buffer));

    add_padded(text, f, needed == DML_ANY ? "" : sign_of(f, dml_value_number(value)),
               lin_text_string(&body));
    lin_status status = lin_text_status(&body, err);
    lin_text_free(&body);
    return status;
}

lin_status dml_format_values(lin_text *text, const char *format, const dml_value *values,
                             size_t count, lin_error *err)
{
    size_t next = 0;
    for (const char *percent = strchr(format, '%'); percent && !dml_is_spoilt(text);
         percent = strchr(format, '%')) {
        lin_text_append(text, format, (size_t)(percent - format));
        field f = read_field(percent);
        int length = (int)(f.end - f.begin);
        format = f.end;

        if (f.conversion == '%' || f.conversion == 'n') {
            lin_text_add(text, f.conversion == 'n' ? "\n" : "%");
            continue;
        }
        if (!f.conversion || !strchr("bdefgosx", f.conversion))
            return lin_fail(err, LIN_ERR_ARGUMENT, "unknown format %.*s\n%s", length, f.begin,
                            "The formats are %s, %d, %f, %e, %g, %x, %o, %b, %n and %%.");
        size_t index = f.index == ABSENT ? next++ : (size_t)f.index - 1;
        if (index >= count)
            return lin_fail(err, LIN_ERR_ARGUMENT, "no argument is left for %.*s", length, f.begin);
        LIN_TRY(add_field(text, &f, &values[index], err));
    }
    lin_text_add(text, format);
    return LIN_OK;
}
