/* paths.h: file names, and the wording of the system's refusals. */
#ifndef LIN_IO_PATHS_H
#define LIN_IO_PATHS_H

#include "base/status.h"

#include <limits.h>

typedef struct lin_path {
    char text[PATH_MAX];
} lin_path;

/* The arguments may point into *out. */
LIN_CHECKED lin_status lin_path_format(lin_path *out, lin_error *err, const char *format, ...)
    LIN_PRINTF(3, 4);

/* The length of what precedes the last name, slash included. */
int lin_path_folder_length(const char *path);
/* The length without trailing slashes. */
int lin_path_length(const char *path);

/* Words errno as "cannot `verb` `path`: cause". */
void lin_error_set_system(lin_error *err, const char *verb, const char *path);
#define lin_fail_system(err, verb, path) (lin_error_set_system((err), (verb), (path)), LIN_ERR_IO)

#endif
