/* column_names.h: finds a sheet's columns by name, as loosely as is safe.
 *
 * Names are alike if they differ only in letter case, spaces and underscores. But an underscore at
 * the start counts, and so does a gap between digits. */
#ifndef LIN_CLI_COLUMN_NAMES_H
#define LIN_CLI_COLUMN_NAMES_H

#include "io/sheet.h"

#include <locale.h>

enum { CLI_NO_COLUMN = -1 };

typedef struct cli_name {
    lin_key loose;    /* equal for names that are alike */
    const char *name; /* the sheet's */
    int64_t column;
} cli_name;

/* Zeros make an empty one. */
typedef struct cli_name_index {
    cli_name *entries; /* in the order of their three members */
    size_t count;
    locale_t letters; /* for the case of those beyond ASCII, if the system has one */
} cli_name_index;

typedef struct cli_name_match {
    int64_t column;        /* the first with just that name, or the only one alike; or none */
    const char *rivals[2]; /* if it is none since several are alike */
} cli_name_match;

/* Free the index whether or not this succeeds. */
LIN_CHECKED lin_status cli_index_names(const lin_sheet *sheet, cli_name_index *out, lin_error *err);
cli_name_match cli_find_name(const cli_name_index *index, lin_span name);
void cli_name_index_free(cli_name_index *index);

#endif
