#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void lin_error_set(lin_error *err, lin_status status, const char *format, ...)
{
    if (!err) return;
    char message[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    err->status = status;
    err->line = err->column = 0;
    memcpy(err->message, message, strlen(message) + 1);
}
