/* script.h: DML scripts and their traces. Programs include lineal.h. */
#ifndef LINEAL_SCRIPT_H
#define LINEAL_SCRIPT_H

#include "lineal/dataset.h"

LIN_BEGIN_C

typedef struct lin_script lin_script;

LIN_API LIN_CHECKED lin_status lin_script_from_file(lin_context *context, const char *path,
                                                    lin_script **out, lin_error *err);
LIN_API LIN_CHECKED lin_status lin_script_from_text(lin_context *context, const char *text,
                                                    lin_script **out, lin_error *err);
LIN_API void lin_script_free(lin_script *script);

/* Gives `$name` its text; the names "1", "2", ... are the positional arguments. */
LIN_API LIN_CHECKED lin_status lin_script_set_argument(lin_script *script, const char *name,
                                                       const char *value, lin_error *err);
/* Defines a variable before the first statement. The cells are copied. */
LIN_API LIN_CHECKED lin_status lin_script_set_matrix(lin_script *script, const char *name,
                                                     const lin_array *array, lin_error *err);
/* The same for cells in GPU memory, which are copied within the GPU. Cell (i, j) is
 * i * row_bytes + j * col_bytes past `cells`. Work that writes them must have finished. */
LIN_API LIN_CHECKED lin_status lin_script_set_gpu_matrix(lin_script *script, const char *name,
                                                         const void *cells, lin_element element,
                                                         int64_t rows, int64_t cols,
                                                         int64_t row_bytes, int64_t col_bytes,
                                                         lin_error *err);
LIN_API LIN_CHECKED lin_status lin_script_set_sparse(lin_script *script, const char *name,
                                                     const lin_sparse_array *array, lin_error *err);
LIN_API LIN_CHECKED lin_status lin_script_set_number(lin_script *script, const char *name,
                                                     double value, lin_error *err);
LIN_API LIN_CHECKED lin_status lin_script_set_integer(lin_script *script, const char *name,
                                                      int64_t value, lin_error *err);
LIN_API LIN_CHECKED lin_status lin_script_set_boolean(lin_script *script, const char *name,
                                                      int value, lin_error *err);
LIN_API LIN_CHECKED lin_status lin_script_set_text(lin_script *script, const char *name,
                                                   const char *value, lin_error *err);
/* Asks for a variable's last value to be computed and kept. */
LIN_API LIN_CHECKED lin_status lin_script_keep(lin_script *script, const char *name,
                                               lin_error *err);
/* The same for a matrix that lin_script_get_sparse is to give, however it is stored. */
LIN_API LIN_CHECKED lin_status lin_script_keep_sparse(lin_script *script, const char *name,
                                                      lin_error *err);

/* A script may be run again, with other arguments and inputs. */
LIN_API LIN_CHECKED lin_status lin_script_run(lin_script *script, lin_error *err);

/* Kept variables. What they point to lasts until the script is run again or freed.
 * The type is "matrix", "double", "integer", "boolean" or "string". */
LIN_API LIN_CHECKED lin_status lin_script_get_type(lin_script *script, const char *name,
                                                   const char **out, lin_error *err);
LIN_API LIN_CHECKED lin_status lin_script_get_matrix(lin_script *script, const char *name,
                                                     lin_array *out, lin_error *err);
LIN_API LIN_CHECKED lin_status lin_script_get_sparse(lin_script *script, const char *name,
                                                     lin_sparse_array *out, lin_error *err);
LIN_API LIN_CHECKED lin_status lin_script_get_number(lin_script *script, const char *name,
                                                     double *out, lin_error *err);
/* Any scalar, as print() shows it. */
LIN_API LIN_CHECKED lin_status lin_script_get_text(lin_script *script, const char *name,
                                                   const char **out, lin_error *err);

/* Recomputes the value that a .lineage file of Lineal or SystemDS describes, and writes it to
 * `output_path`. `format` is one of docs/reference/files.md; NULL picks it as
 * docs/reference/traces.md says. */
LIN_API LIN_CHECKED lin_status lin_replay(lin_context *context, const char *trace_path,
                                          const char *output_path, const char *format,
                                          lin_error *err);

LIN_END_C

#endif
