/* text.h: a growing string. Start from `{0}`.
 *
 * A failed allocation is remembered and later appends do nothing, so callers check once. */
#ifndef LIN_BASE_TEXT_H
#define LIN_BASE_TEXT_H

#include "base/status.h"

typedef struct lin_text {
    char *data; /* NUL-terminated; NULL until the first append */
    size_t length, capacity;
    bool failed;
} lin_text;

void lin_text_append(lin_text *text, const char *bytes, size_t length);
void lin_text_add(lin_text *text, const char *string);
void lin_text_printf(lin_text *text, const char *format, ...) LIN_PRINTF(2, 3);
LIN_CHECKED lin_status lin_text_status(const lin_text *text, lin_error *err);
/* Never NULL. */
const char *lin_text_string(const lin_text *text);
void lin_text_free(lin_text *text);

#endif
