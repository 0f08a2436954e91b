#include "dml/value.h"

#include "dml/list.h"
#include "graph/cell_math.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static lin_status check_length(size_t length, lin_error *err)
{
    if (length <= DML_MOST_STRING_BYTES) return LIN_OK;
    return lin_fail(err, LIN_ERR_MEMORY, "a string may have at most %d bytes",
                    DML_MOST_STRING_BYTES);
}

/* NULL when memory has run out. */
static dml_string *string_with_room(const char *text, size_t length, size_t room)
{
    dml_string *string = malloc(sizeof *string + room + 1);
    if (!string) return NULL;
    atomic_init(&string->owners, 1);
    string->length = length;
    string->room = room;
    memcpy(string->text, text, length + 1);
    return string;
}

lin_status dml_string_new(const char *text, dml_value *out, lin_error *err)
{
    size_t length = strlen(text);
    LIN_TRY(check_length(length, err));
    dml_string *string = string_with_room(text, length, length);
    if (!string) return lin_fail_memory(err);
    *out = (dml_value){.type = DML_STRING, .string = string};
    return LIN_OK;
}

lin_status dml_string_extend(dml_value *string, const char *text, lin_error *err)
{
    dml_string *old = string->string, *grown = old;
    size_t added = strlen(text), length = old->length + added;
    LIN_TRY(check_length(length, err));
    bool is_shared = atomic_load(&old->owners) > 1;
    if (is_shared || length > old->room)
        grown = string_with_room(old->text, old->length, is_shared ? length : length + length / 2);
    if (!grown) return lin_fail_memory(err);
    memcpy(grown->text + grown->length, text, added + 1);
    grown->length = length;
    if (grown != old) dml_object_release(string);
    string->string = grown;
    string->label = NULL;
    return LIN_OK;
}

void dml_object_retain(const dml_value *value)
{
    if (value->type == DML_STRING)
        atomic_fetch_add(&value->string->owners, 1);
    else if (value->type == DML_FRAME)
        lin_frame_retain(value->frame);
    else
        value->list->owners++;
}

void dml_object_release(const dml_value *value)
{
    if (value->type == DML_LIST)
        dml_list_release(value->list);
    else if (value->type == DML_FRAME)
        lin_frame_release(value->frame);
    else if (atomic_fetch_sub(&value->string->owners, 1) == 1)
        free(value->string);
}

lin_shape dml_shape_of(const dml_value *value)
{
    if (value->type == DML_LIST) return (lin_shape){(int64_t)value->list->count, 1, LIN_UNKNOWN};
    if (value->type == DML_MATRIX) return value->node->shape;
    return (lin_shape){value->frame->rows, value->frame->cols, LIN_UNKNOWN};
}

int64_t dml_truncate(double real)
{
    if (isnan(real)) return 0;
    if (fabs(real) >= 0x1p63) return real > 0 ? INT64_MAX : INT64_MIN;
    int64_t whole = (int64_t)real;
    return (double)whole == real ? whole : (int64_t)lin_truncate(real);
}

const char *dml_value_text(const dml_value *value, char buffer[LIN_NUMBER_TEXT_SIZE])
{
    switch (value->type) {
    case DML_STRING: return value->string->text;
    case DML_BOOLEAN: return value->boolean ? "TRUE" : "FALSE";
    case DML_INTEGER: snprintf(buffer, LIN_NUMBER_TEXT_SIZE, "%" PRId64, value->integer); break;
    default: lin_format_double(value->real, buffer); break;
    }
    return buffer;
}

const char *dml_type_name(dml_type type)
{
    static const char *const names[] = {
        [DML_NOTHING] = "nothing", [DML_BOOLEAN] = "a boolean", [DML_INTEGER] = "an integer",
        [DML_DOUBLE] = "a double", [DML_STRING] = "a string",   [DML_MATRIX] = "a matrix",
        [DML_LIST] = "a list",     [DML_FRAME] = "a frame",     [DML_ANY] = "a value",
    };
    return names[type];
}

lin_key dml_hash_value(lin_key first, const dml_value *value)
{
    uint64_t words[] = {value->type, (uint64_t)value->integer, 0};
    if (value->type == DML_LIST) {
        words[1] = value->list->count;
        for (size_t i = 0; i < value->list->count; i++) {
            const dml_item *item = &value->list->items[i];
            first = dml_hash_value(dml_hash_value(first, &item->name), &item->value);
        }
    }
    if (value->node || value->type == DML_STRING || value->type == DML_FRAME) {
        lin_key key = value->node ? value->node->key
                      : value->type == DML_FRAME
                          ? lin_frame_key(value->frame)
                          : lin_hash(value->string->text, value->string->length);
        words[1] = key.low;
        words[2] = key.high;
    }
    return lin_hash_after(first, words, sizeof words);
}

lin_status dml_value_from_scalar(const lin_scalar *scalar, dml_value *out, lin_error *err)
{
    switch (scalar->type) {
    case LIN_BOOLEAN: *out = dml_boolean(scalar->boolean); break;
    case LIN_INTEGER: *out = dml_integer(scalar->integer); break;
    case LIN_DOUBLE: *out = dml_double(scalar->real); break;
    case LIN_STRING: return dml_string_new(scalar->string, out, err);
    }
    return LIN_OK;
}

lin_scalar dml_value_to_scalar(const dml_value *value)
{
    switch (value->type) {
    case DML_BOOLEAN: return (lin_scalar){.type = LIN_BOOLEAN, .boolean = value->boolean};
    case DML_INTEGER: return (lin_scalar){.type = LIN_INTEGER, .integer = value->integer};
    case DML_STRING: return (lin_scalar){.type = LIN_STRING, .string = value->string->text};
    default: return (lin_scalar){.type = LIN_DOUBLE, .real = value->real};
    }
}
