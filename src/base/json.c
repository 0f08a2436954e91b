#include "base/json.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

/* The text goes in pieces that end at colons. Before version 0.17, json-c crashes on the value of a
 * key that it could not copy, so it must be stopped between the two. */
static enum json_tokener_error feed(json_tokener *tokener, const char *text, lin_json *out)
{
    for (const char *piece = text;;) {
        size_t length = LIN_MIN(strcspn(piece, ":") + 1, (size_t)INT_MAX);
        out->value = json_tokener_parse_ex(tokener, piece, (int)length);
        out->parsed = (size_t)(piece - text) + json_tokener_get_parse_end(tokener);
        enum json_tokener_error state = json_tokener_get_error(tokener);
        piece += length;
        if (state != json_tokener_continue || errno == ENOMEM) return state;
        if (piece[-1] == '\0') return json_tokener_error_parse_eof;
    }
}

lin_status lin_json_parse(const char *text, lin_json *out, lin_error *err)
{
    *out = (lin_json){0};
    errno = 0;
    json_tokener *tokener = json_tokener_new();
    if (!tokener) return lin_fail_memory(err);
    enum json_tokener_error state = feed(tokener, text, out);
    bool lacked_memory = errno == ENOMEM;
    json_tokener_free(tokener);
    if (lacked_memory) {
        json_object_put(out->value);
        *out = (lin_json){0};
        return lin_fail_memory(err);
    }
    out->parsed = LIN_MIN(out->parsed, strlen(text));
    if (state != json_tokener_success) out->fault = json_tokener_error_desc(state);
    return LIN_OK;
}

void lin_json_write(json_object *value, int layout, lin_text *text)
{
    errno = 0;
    const char *written = value ? json_object_to_json_string_ext(value, layout) : NULL;
    if (written && errno != ENOMEM)
        lin_text_add(text, written);
    else
        text->failed = true;
}
