#include "io/paths.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

lin_status lin_path_format(lin_path *out, lin_error *err, const char *format, ...)
{
    char text[sizeof out->text];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (length < 0 || (size_t)length >= sizeof text)
        return lin_fail(err, LIN_ERR_IO, "the path %.60s... is too long", text);
    memcpy(out->text, text, (size_t)length + 1);
    return LIN_OK;
}

int lin_path_folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

int lin_path_length(const char *path)
{
    int length = (int)strnlen(path, PATH_MAX);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return length;
}

void lin_error_set_system(lin_error *err, const char *verb, const char *path)
{
    char buffer[128];
    const char *cause = strerror_r(errno, buffer, sizeof buffer);
    lin_error_set(err, LIN_ERR_IO, "cannot %s %s: %s", verb, *path ? path : "\"\"", cause);
}
