/* model_document_write.c: JSON and UBJSON, in the forms that XGBoost reads. */
#include "trees/model_document.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static char *put_integer(char *out, int64_t value)
{
    char digits[20], *first = digits + sizeof digits;
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--first = (char)('0' + size % 10);
    while ((size /= 10) > 0);
    if (value < 0) *out++ = '-';
    return mempcpy(out, first, (size_t)(digits + sizeof digits - first));
}

/* value * 10^exponent, for an exponent from -63 to 63. */
static double shifted(double value, int exponent)
{
    static const double ones[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
    static const double eights[] = {1e0, 1e8, 1e16, 1e24, 1e32, 1e40, 1e48, 1e56};
    double power = ones[abs(exponent) % 8] * eights[abs(exponent) / 8];
    return exponent < 0 ? value / power : value * power;
}

/* digits * 10^exponent, for a finite value above zero. It keeps clear of the midpoints between
 * floats, so a reader that goes by way of a double gets the same value. */
static int64_t decimal_digits(float value, int *exponent)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits--;
    float below;
    memcpy(&below, &bits, sizeof below);
    double leeway = 0.499 * ((double)value - below);
    int magnitude = (ilogbf(value) * 1262611) >> 22; /* of ten; it may be one too low */
    for (*exponent = magnitude - 5;; --*exponent) {
        double scaled = shifted(value, -*exponent);
        int64_t digits = (int64_t)(scaled + 0.5);
        if (fabs((double)digits - scaled) < shifted(leeway, -*exponent)) return digits;
    }
}

size_t lin_format_float(float value, char text[LIN_FLOAT_TEXT_SIZE])
{
    char *out = text;
    if (signbit(value)) *out++ = '-';
    if (value == 0 || !isfinite(value)) /* JSON has no infinity, but this rounds to one */
        return (size_t)(stpcpy(out, value == 0 ? "0E0" : "1E39") - text);
    int exponent;
    int64_t digits = decimal_digits(fabsf(value), &exponent);
    for (; digits % 10 == 0; digits /= 10)
        exponent++;
    char *end = put_integer(out + 1, digits);
    int decimals = (int)(end - out) - 2;
    out[0] = out[1];
    out[1] = '.';
    out = decimals > 0 ? end : out + 1;
    *out++ = 'E';
    out = put_integer(out, exponent + decimals);
    *out = '\0';
    return (size_t)(out - text);
}

static char *put_big_endian(char *out, uint64_t bits, int width)
{
    while (width-- > 0)
        *out++ = (char)(bits >> 8 * width);
    return out;
}

static void add_binary_integer(lin_text *out, int64_t value)
{
    char bytes[9] = "L";
    put_big_endian(bytes + 1, (uint64_t)value, 8);
    lin_text_append(out, bytes, sizeof bytes);
}

static void add_string(const lin_emitter *emitter, const char *string)
{
    static const char specials[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    lin_text *out = emitter->out;
    if (emitter->binary) {
        add_binary_integer(out, (int64_t)strlen(string));
        lin_text_add(out, string);
        return;
    }
    lin_text_add(out, "\"");
    for (;; string++) {
        const char *plain = string;
        while ((unsigned char)*string >= ' ' && *string != '"' && *string != '\\')
            string++;
        lin_text_append(out, plain, (size_t)(string - plain));
        if (!*string) break;
        const char *special = strchr(specials, *string);
        if (special)
            lin_text_printf(out, "\\%c", letters[special - specials]);
        else
            lin_text_printf(out, "\\u%04x", (unsigned)*string);
    }
    lin_text_add(out, "\"");
}

static void begin_value(lin_emitter *emitter, const char *key)
{
    if (emitter->after_value && !emitter->binary) lin_text_add(emitter->out, ",");
    emitter->after_value = true;
    if (key) add_string(emitter, key);
    if (key && !emitter->binary) lin_text_add(emitter->out, ":");
}

void lin_emit_object(lin_emitter *emitter, const char *key)
{
    begin_value(emitter, key);
    lin_text_add(emitter->out, "{");
    emitter->after_value = false;
}

void lin_emit_object_end(lin_emitter *emitter)
{
    lin_text_add(emitter->out, "}");
    emitter->after_value = true;
}

static void begin_array(lin_emitter *emitter, const char *key, lin_emitted_type type, size_t count)
{
    begin_value(emitter, key);
    lin_text_add(emitter->out, "[");
    emitter->after_value = false;
    if (!emitter->binary) return;
    if (type != LIN_EMIT_UNTYPED) lin_text_append(emitter->out, (char[]){'$', (char)type}, 2);
    lin_text_add(emitter->out, "#");
    add_binary_integer(emitter->out, (int64_t)count);
}

void lin_emit_array(lin_emitter *emitter, const char *key, size_t count)
{
    begin_array(emitter, key, LIN_EMIT_UNTYPED, count);
}

void lin_emit_array_end(lin_emitter *emitter)
{
    if (!emitter->binary) lin_text_add(emitter->out, "]");
    emitter->after_value = true;
}

void lin_emit_string(lin_emitter *emitter, const char *key, const char *value)
{
    begin_value(emitter, key);
    if (emitter->binary) lin_text_add(emitter->out, "S");
    add_string(emitter, value);
}

void lin_emit_integer(lin_emitter *emitter, const char *key, int64_t value)
{
    begin_value(emitter, key);
    if (emitter->binary)
        add_binary_integer(emitter->out, value);
    else
        lin_text_printf(emitter->out, "%lld", (long long)value);
}

static char *put_binary_number(char *out, lin_emitted_type type, double value)
{
    if (type == LIN_EMIT_FLOAT) {
        float single = (float)value;
        uint32_t bits;
        memcpy(&bits, &single, sizeof bits);
        return put_big_endian(out, bits, 4);
    }
    if (type == LIN_EMIT_UNTYPED) *out++ = LIN_EMIT_INT64;
    int width = type == LIN_EMIT_INT8 || type == LIN_EMIT_UINT8 ? 1
                : type == LIN_EMIT_INT32                        ? 4
                                                                : 8;
    return put_big_endian(out, (uint64_t)(int64_t)value, width);
}

void lin_emit_numbers(lin_emitter *emitter, const char *key, lin_emitted_type type,
                      const double *values, size_t count)
{
    begin_array(emitter, key, type, count);
    char buffer[4096], *out = buffer;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && !emitter->binary) *out++ = ',';
        if (emitter->binary)
            out = put_binary_number(out, type, values[i]);
        else if (type == LIN_EMIT_FLOAT)
            out += lin_format_float((float)values[i], out);
        else
            out = put_integer(out, (int64_t)values[i]);
        if (i + 1 == count || buffer + sizeof buffer - out <= LIN_FLOAT_TEXT_SIZE) {
            lin_text_append(emitter->out, buffer, (size_t)(out - buffer));
            out = buffer;
        }
    }
    lin_emit_array_end(emitter);
}
