#include "base/text.h"

#include "base/vector.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool make_room(lin_text *text, size_t more)
{
    if (!text->failed &&
        lin_reserve(&text->data, &text->capacity, text->length + more + 1, 1, NULL) != LIN_OK)
        text->failed = true;
    return !text->failed;
}

void lin_text_append(lin_text *text, const char *bytes, size_t length)
{
    if (!make_room(text, length)) return;
    if (length > 0) memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void lin_text_add(lin_text *text, const char *string)
{
    lin_text_append(text, string, strlen(string));
}

void lin_text_printf(lin_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0) text->failed = true;
    if (!make_room(text, (size_t)length)) return;

    va_start(arguments, format);
    (void)vsnprintf(text->data + text->length, (size_t)length + 1, format, arguments);
    va_end(arguments);
    text->length += (size_t)length;
}

lin_status lin_text_status(const lin_text *text, lin_error *err)
{
    return text->failed ? lin_fail_memory(err) : LIN_OK;
}

const char *lin_text_string(const lin_text *text)
{
    return text->data ? text->data : "";
}

void lin_text_free(lin_text *text)
{
    free(text->data);
    *text = (lin_text){0};
}
