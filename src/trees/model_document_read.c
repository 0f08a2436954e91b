/* model_document_read.c: JSON, with XGBoost's bare NaN and Infinity, and UBJSON. */
#include "base/number_scan.h"
#include "base/vector.h"
#include "trees/model_document.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 64, FEW_ITEMS = 4 };

typedef struct reader {
    const char *begin, *at, *end;
    bool binary;
    int depth;
    lin_error *err;
} reader;

void lin_doc_free(lin_doc *doc)
{
    for (size_t i = 0; doc->items && i < doc->count; i++)
        lin_doc_free(&doc->items[i]);
    free(doc->items);
    free(doc->numbers);
    free(doc->string);
    free(doc->key);
    *doc = (lin_doc){0};
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const lin_doc *)a)->key, ((const lin_doc *)b)->key);
}

const lin_doc *lin_doc_get(const lin_doc *object, const char *key)
{
    if (!object || object->kind != LIN_DOC_OBJECT || object->count == 0) return NULL;
    return bsearch(&(lin_doc){.key = (char *)key}, object->items, object->count, sizeof(lin_doc),
                   compare_keys);
}

static lin_status expected(const reader *in, const char *what)
{
    const char *format = in->binary ? "UBJSON" : "JSON";
    if (in->at >= in->end)
        return lin_fail(in->err, LIN_ERR_FORMAT, "the %s is cut short after %td bytes", format,
                        in->end - in->begin);
    size_t line = 1;
    for (const char *at = in->begin; !in->binary && at < in->at; at++)
        line += *at == '\n';
    if (line > 1)
        return lin_fail(in->err, LIN_ERR_FORMAT, "line %zu of the JSON: expected %s", line, what);
    return lin_fail(in->err, LIN_ERR_FORMAT, "byte %td of the %s: expected %s",
                    in->at - in->begin + 1, format, what);
}

static void skip_space(reader *in)
{
    while (!in->binary && in->at < in->end &&
           (*in->at == ' ' || *in->at == '\n' || *in->at == '\r' || *in->at == '\t'))
        in->at++;
}

static bool take(reader *in, char wanted)
{
    skip_space(in);
    if (in->at == in->end || *in->at != wanted) return false;
    in->at++;
    return true;
}

/* Gives the container one more item, which is empty. Its packed numbers become items first. */
static lin_status add_item(reader *in, lin_doc *container, size_t *capacity, lin_doc **out)
{
    if (container->kind == LIN_DOC_NUMBERS) *capacity = 0;
    LIN_TRY(
        lin_reserve(&container->items, capacity, container->count + 1, sizeof(lin_doc), in->err));
    if (container->kind == LIN_DOC_NUMBERS) {
        for (size_t i = 0; i < container->count; i++)
            container->items[i] =
                (lin_doc){.kind = LIN_DOC_NUMBER, .number = container->numbers[i]};
        container->kind = LIN_DOC_ARRAY;
    }
    *out = &container->items[container->count++];
    **out = (lin_doc){0};
    return LIN_OK;
}

static lin_status add_number(reader *in, lin_doc *array, size_t *capacity, double number)
{
    if (array->count == *capacity)
        LIN_TRY(lin_reserve(&array->numbers, capacity, array->count + 1, sizeof number, in->err));
    array->numbers[array->count++] = number;
    return LIN_OK;
}

static lin_status open_container(reader *in, bool object, lin_doc *out)
{
    out->kind = object ? LIN_DOC_OBJECT : LIN_DOC_NUMBERS;
    if (++in->depth <= DEEPEST) return LIN_OK;
    return lin_fail(in->err, LIN_ERR_FORMAT, "byte %td: arrays and objects are nested over %d deep",
                    in->at - in->begin, DEEPEST);
}

static lin_status close_container(reader *in, lin_doc *out)
{
    in->depth--;
    if (!out->items || out->count == 0) return LIN_OK;
    /* Else a file of small containers would take hundreds of times its size. */
    if (out->count < FEW_ITEMS) {
        lin_doc *fitted = malloc(out->count * sizeof *fitted);
        if (!fitted) return lin_fail_memory(in->err);
        memcpy(fitted, out->items, out->count * sizeof *fitted);
        free(out->items);
        out->items = fitted;
    }
    if (out->kind != LIN_DOC_OBJECT) return LIN_OK;
    qsort(out->items, out->count, sizeof *out->items, compare_keys);
    for (size_t i = 1; i < out->count; i++)
        if (!compare_keys(&out->items[i - 1], &out->items[i]))
            return lin_fail(in->err, LIN_ERR_FORMAT,
                            "the object that ends at byte %td has the key '%.80s' twice",
                            in->at - in->begin, out->items[i].key);
    return LIN_OK;
}

/* ---- JSON ---------------------------------------------------------------------------------- */

static bool take_word(reader *in, const char *word)
{
    size_t length = strlen(word);
    if ((size_t)(in->end - in->at) < length || memcmp(in->at, word, length) != 0) return false;
    in->at += length;
    return true;
}

static bool json_number(reader *in, double *out)
{
    static const struct {
        const char *word;
        double value;
    } words[] = {
        {"true", 1}, {"false", 0}, {"NaN", NAN}, {"Infinity", INFINITY}, {"-Infinity", -INFINITY}};
    skip_space(in);
    const char *stop = lin_scan_decimal(in->at, in->end, out);
    if (stop) in->at = stop;
    for (size_t i = 0; !stop && i < LIN_COUNT(words); i++) {
        *out = words[i].value;
        if (take_word(in, words[i].word)) return true;
    }
    return stop != NULL;
}

static bool take_hex(reader *in, uint32_t *out)
{
    *out = 0;
    for (int i = 0; i < 4; i++, in->at++) {
        if (in->at == in->end) return false;
        unsigned digit = (unsigned)(*in->at - '0'), letter = (unsigned)((*in->at | 0x20) - 'a');
        if (digit > 9 && letter > 5) return false;
        *out = *out * 16 + (digit <= 9 ? digit : letter + 10);
    }
    return true;
}

/* What follows \u, as UTF-8. Returns its end, or NULL. */
static char *put_code_point(reader *in, char *out)
{
    uint32_t code, low;
    if (!take_hex(in, &code)) return NULL;
    if (code >> 10 == 0x36) {
        if (!take_word(in, "\\u") || !take_hex(in, &low) || low >> 10 != 0x37) return NULL;
        code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
    }
    static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(leads[more] | code >> 6 * more);
    while (more-- > 0)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3F));
    return out;
}

static lin_status json_string(reader *in, char **out)
{
    static const char escapes[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    if (!take(in, '"')) return expected(in, "a string");
    size_t length = 0, left = (size_t)(in->end - in->at);
    while (length < left && in->at[length] != '"')
        length += in->at[length] == '\\' ? 2 : 1;
    if (length >= left) {
        in->at = in->end;
        return expected(in, "a quote");
    }
    const char *stop = in->at + length;
    char *to = *out = calloc(length + 1, 1);
    if (!to) return lin_fail_memory(in->err);
    while (in->at < stop) {
        if (*in->at != '\\') {
            *to++ = *in->at++;
            continue;
        }
        char letter = in->at[1];
        const char *escape = memchr(escapes, letter, sizeof escapes - 1);
        in->at += 2;
        if (escape)
            *to++ = meanings[escape - escapes];
        else
            to = letter == 'u' ? put_code_point(in, to) : NULL;
        if (!to) return expected(in, "a valid escape");
    }
    in->at++;
    return LIN_OK;
}

static lin_status json_value(reader *in, lin_doc *out);

static lin_status json_container(reader *in, bool object, lin_doc *out)
{
    char closer = object ? '}' : ']';
    LIN_TRY(open_container(in, object, out));
    for (size_t capacity = 0; !take(in, closer);) {
        if (out->count > 0 && !take(in, ','))
            return expected(in, object ? "',' or '}'" : "',' or ']'");
        double number;
        if (out->kind == LIN_DOC_NUMBERS && json_number(in, &number)) {
            LIN_TRY(add_number(in, out, &capacity, number));
            continue;
        }
        lin_doc *item;
        LIN_TRY(add_item(in, out, &capacity, &item));
        if (object) LIN_TRY(json_string(in, &item->key));
        if (object && !take(in, ':')) return expected(in, "':'");
        LIN_TRY(json_value(in, item));
    }
    return close_container(in, out);
}

static lin_status json_value(reader *in, lin_doc *out)
{
    if (take(in, '{')) return json_container(in, true, out);
    if (take(in, '[')) return json_container(in, false, out);
    if (in->at < in->end && *in->at == '"') {
        out->kind = LIN_DOC_STRING;
        return json_string(in, &out->string);
    }
    if (take_word(in, "null")) return LIN_OK;
    out->kind = LIN_DOC_NUMBER;
    return json_number(in, &out->number) ? LIN_OK : expected(in, "a value");
}

/* ---- UBJSON -------------------------------------------------------------------------------- */

/* 0 if the marker is not a number's. */
static int number_width(char marker)
{
    switch (marker) {
    case 'i':
    case 'U':
    case 'C': return 1;
    case 'I': return 2;
    case 'l':
    case 'd': return 4;
    case 'L':
    case 'D': return 8;
    default: return 0;
    }
}

static lin_status binary_number(reader *in, char marker, double *out)
{
    int width = number_width(marker);
    if (in->end - in->at < width) in->at = in->end;
    if (width == 0 || in->at == in->end) return expected(in, "a value");
    uint64_t bits = 0;
    for (int i = 0; i < width; i++)
        bits = bits << 8 | (unsigned char)*in->at++;
    if (marker == 'D') {
        memcpy(out, &bits, sizeof *out);
    } else if (marker == 'd') {
        uint32_t word = (uint32_t)bits;
        float value;
        memcpy(&value, &word, sizeof value);
        *out = value;
    } else {
        int spare = marker == 'U' ? 0 : 64 - 8 * width;
        *out = (double)((int64_t)(bits << spare) >> spare);
    }
    return LIN_OK;
}

static lin_status take_marker(reader *in, char *out)
{
    if (in->at == in->end) return expected(in, "a value");
    *out = *in->at++;
    return LIN_OK;
}

/* Of bytes or items, each of which takes at least a byte of what is left. */
static lin_status binary_length(reader *in, size_t *out)
{
    char marker = 0;
    double length = 0;
    LIN_TRY(take_marker(in, &marker));
    LIN_TRY(binary_number(in, marker, &length));
    if (length > (double)(in->end - in->at)) in->at = in->end;
    if (!(length >= 0 && length <= (double)(in->end - in->at))) return expected(in, "a length");
    *out = (size_t)length;
    return LIN_OK;
}

static lin_status binary_string(reader *in, char **out)
{
    size_t length = 0;
    LIN_TRY(binary_length(in, &length));
    *out = strndup(in->at, length);
    in->at += length;
    return *out ? LIN_OK : lin_fail_memory(in->err);
}

static lin_status binary_value(reader *in, char marker, lin_doc *out);

static lin_status binary_container(reader *in, bool object, lin_doc *out)
{
    LIN_TRY(open_container(in, object, out));
    char type = 0;
    size_t count = 0, capacity = 0;
    if (take(in, '$')) LIN_TRY(take_marker(in, &type));
    bool counted = take(in, '#');
    if (type && (!counted || !number_width(type)))
        return expected(in, "a counted array of numbers");
    if (counted) LIN_TRY(binary_length(in, &count));
    if (type && !object)
        LIN_TRY(lin_reserve(&out->numbers, &capacity, count, sizeof(double), in->err));
    while (counted ? out->count < count : !take(in, object ? '}' : ']')) {
        lin_doc *item = NULL;
        if (object) {
            LIN_TRY(add_item(in, out, &capacity, &item));
            LIN_TRY(binary_string(in, &item->key));
        }
        char marker = type;
        if (!type) LIN_TRY(take_marker(in, &marker));
        if (out->kind == LIN_DOC_NUMBERS &&
            (number_width(marker) || marker == 'T' || marker == 'F')) {
            double number = marker == 'T';
            if (number_width(marker)) LIN_TRY(binary_number(in, marker, &number));
            LIN_TRY(add_number(in, out, &capacity, number));
            continue;
        }
        if (!object) LIN_TRY(add_item(in, out, &capacity, &item));
        LIN_TRY(binary_value(in, marker, item));
    }
    return close_container(in, out);
}

static lin_status binary_value(reader *in, char marker, lin_doc *out)
{
    if (marker == '{' || marker == '[') return binary_container(in, marker == '{', out);
    if (marker == 'Z') return LIN_OK;
    out->kind = marker == 'S' ? LIN_DOC_STRING : LIN_DOC_NUMBER;
    if (marker == 'S') return binary_string(in, &out->string);
    out->number = marker == 'T';
    return marker == 'T' || marker == 'F' ? LIN_OK : binary_number(in, marker, &out->number);
}

lin_status lin_doc_parse(const char *bytes, size_t size, lin_doc *out, lin_error *err)
{
    *out = (lin_doc){0};
    reader in = {bytes, bytes, bytes + size, .err = err};
    in.binary = size > 1 && bytes[0] == '{' && (number_width(bytes[1]) || bytes[1] == '#');
    in.at += in.binary;
    LIN_TRY(in.binary ? binary_container(&in, true, out) : json_value(&in, out));
    skip_space(&in);
    return in.at == in.end ? LIN_OK : expected(&in, "the end");
}
