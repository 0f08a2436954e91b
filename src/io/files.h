/* files.h: matrices and scalars in SystemDS's file formats, with their .mtd companions.
 *
 * Failure: a message names the file, the line and the cause. A failed write leaves what was
 *   there before. */
#ifndef LIN_IO_FILES_H
#define LIN_IO_FILES_H

#include "data/scalar.h"
#include "data/value.h"

/* A named argument of read() or write(), as text: "format" = "csv", "header" = "TRUE".
 * A list, such as naStrings, repeats its name. An unknown name is an error. */
typedef struct lin_file_option {
    const char *name, *value;
} lin_file_option;

typedef struct lin_file {
    const char *path;
    const lin_file_option *options;
    size_t option_count;
} lin_file;

/* What reading and writing draw on. */
typedef struct lin_io {
    lin_memory *memory;
    lin_threads *threads;
    lin_position origin; /* of the read() or write() */
} lin_io;

/* Whether the options or the .mtd file say that it holds a scalar. */
LIN_CHECKED lin_status lin_file_holds_scalar(const lin_file *file, bool *scalar, lin_error *err);

/* A key of all that decides what lin_read_matrix returns: every byte of the file, and the format
 * that the options and the .mtd file settle on. Neither the name nor the date is part of it.
 * *repeatable is false, and nothing is consumed, for what can be read only once (a pipe). */
LIN_CHECKED lin_status lin_file_fingerprint(const lin_io *io, const lin_file *file, lin_key *out,
                                            bool *repeatable, lin_error *err);

/* The caller owns *out, a matrix from lin_matrix_new that knows its non-zero count. */
LIN_CHECKED lin_status lin_read_matrix(const lin_io *io, const lin_file *file, lin_value **out,
                                       lin_error *err);
/* The caller frees a string. */
LIN_CHECKED lin_status lin_read_scalar(const lin_file *file, lin_scalar *out, lin_error *err);

/* `cells` is on the host, and may have any stride. */
LIN_CHECKED lin_status lin_write_matrix(const lin_io *io, const lin_file *file,
                                        const lin_tile *cells, lin_error *err);
LIN_CHECKED lin_status lin_write_scalar(const lin_file *file, const lin_scalar *scalar,
                                        lin_error *err);

#endif
