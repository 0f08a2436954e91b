/* library.h: builtins that are written in DML, and are compiled only when a script calls them.
 *
 * Lineal's own, stdlib/, are part of the program; each file lists its builtins on a line that
 * starts with "# Builtins:". Any other is looked for in the user's copy of SystemDS's scripts,
 * which the setting builtin_path names. */
#ifndef LIN_DML_LIBRARY_H
#define LIN_DML_LIBRARY_H

#include "base/guess.h"
#include "dml/program.h"

typedef struct dml_embedded_file {
    const char *name, *text;
} dml_embedded_file;

/* The build makes it from stdlib/. It ends in a row without a name. */
extern const dml_embedded_file dml_stdlib[];

/* Parses the builtin's file if it is new, and leaves it to be checked. `out` is NULL for a
 * stranger. A failure has its place. */
LIN_CHECKED lin_status dml_find_in_library(dml_program *program, const char *name,
                                           lin_position caller, const dml_function **out,
                                           lin_error *err);
void dml_consider_library(lin_guess *guess);

/* The file that source(path) means in the file `from`: the path itself, then the same under
 * scripts/, then among SystemDS's scripts. The files of stdlib/ may source each other. */
LIN_CHECKED lin_status dml_load_source(dml_program *program, const char *path, uint32_t from,
                                       uint32_t *file, lin_error *err);

#endif
