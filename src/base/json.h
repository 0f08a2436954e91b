/* json.h: json-c's parser and writer, made to report a failed allocation.
 *
 * By themselves they may leave out a member or a piece of text, and claim success. */
#ifndef LIN_BASE_JSON_H
#define LIN_BASE_JSON_H

#include "base/text.h"

#include <json-c/json.h>

typedef struct lin_json {
    json_object *value; /* the caller releases it */
    const char *fault;  /* NULL if the text is JSON */
    size_t parsed;      /* how many bytes were read */
} lin_json;

/* Fails only for want of memory. */
LIN_CHECKED lin_status lin_json_parse(const char *text, lin_json *out, lin_error *err);
/* Appends `value` in a layout of JSON_C_TO_STRING_* flags. NULL fails the text, since that is what
 * a constructor gives when memory runs out. */
void lin_json_write(json_object *value, int layout, lin_text *text);

#endif
