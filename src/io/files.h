/* files.h: matrices and scalars in SystemDS's file formats, with their .mtd companions, and in
 * NumPy's. Neither a matrix nor its text need fit in memory.
 *
 * Failure: a message names the file, the line and the cause. A failed write leaves what was
 *   there before. */
#ifndef LIN_IO_FILES_H
#define LIN_IO_FILES_H

#include "data/builder.h"
#include "data/scalar.h"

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

/* Takes a line about a file that was read, but probably not as it was meant. `warn` may be NULL. */
typedef struct lin_warner {
    void (*warn)(void *user, const char *line);
    void *user;
} lin_warner;

/* What reading and writing draw on. */
typedef struct lin_io {
    lin_memory *memory;
    lin_threads *threads;
    lin_position origin;   /* of the read() or write() */
    lin_blocking blocking; /* of a matrix that is read */
    bool dense_only;
    lin_warner warner;
} lin_io;

typedef enum lin_data_type {
    LIN_DATA_UNSTATED,
    LIN_DATA_MATRIX,
    LIN_DATA_SCALAR,
    LIN_DATA_FRAME,
    LIN_DATA_LIST
} lin_data_type;

/* What the options or the .mtd file say that it holds. */
LIN_CHECKED lin_status lin_file_data_type(const lin_file *file, lin_data_type *out, lin_error *err);

/* One read() of a matrix. */
typedef struct lin_reading lin_reading;

/* `io` and `file` must outlive it. Close it whether or not this succeeds. */
LIN_CHECKED lin_status lin_reading_open(const lin_io *io, const lin_file *file, lin_reading **out,
                                        lin_error *err);
void lin_reading_close(lin_reading *reading);
/* Whether it takes much longer than hashing the file, so that its result is worth keeping. */
bool lin_reading_is_costly(const lin_reading *reading);
/* A key of all that decides the matrix: every byte of the file, and the format that the options and
 * the .mtd file settle on. Neither the name nor the date is part of it. */
LIN_CHECKED lin_status lin_reading_fingerprint(const lin_reading *reading, lin_key *out,
                                               lin_error *err);
/* Whether the file has been written to since it was opened. */
bool lin_reading_is_stale(const lin_reading *reading);
/* The caller owns *out, a sparse matrix or one from lin_matrix_new_in_blocks. */
LIN_CHECKED lin_status lin_read_matrix(const lin_reading *reading, lin_value **out, lin_error *err);

/* Once the shape is known, it may narrow the rows from *first to *end, which arrive as all. */
typedef struct lin_row_chooser {
    lin_status (*choose)(void *user, int64_t rows, int64_t cols, int64_t *first, int64_t *end,
                         lin_error *err);
    void *user;
} lin_row_chooser;

/* lin_read_matrix, of the chosen rows alone. A part is always dense. A format that has no way to a
 * given row does not ask, and gives all. */
LIN_CHECKED lin_status lin_read_chosen_rows(const lin_reading *reading, lin_row_chooser chooser,
                                            lin_value **out, lin_error *err);
const lin_file *lin_reading_file(const lin_reading *reading);

/* The caller frees a string. */
LIN_CHECKED lin_status lin_read_scalar(const lin_file *file, lin_scalar *out, lin_error *err);

/* `cells` is on the host, and may have any stride. */
typedef lin_status lin_rows_fn(void *job, int64_t first_row, lin_tile cells, lin_error *err);

/* A matrix that shows its rows in order, some at a time, as often as it is asked. */
typedef struct lin_rows {
    int64_t rows, cols;
    lin_status (*walk)(void *matrix, lin_rows_fn *visit, void *job, lin_error *err);
    void *matrix;
    const lin_csr *sparse; /* if it is, for the formats that leave zeros out */
} lin_rows;

/* `csr` is on the host, and must outlive the result. */
lin_rows lin_rows_of_csr(lin_csr *csr);

/* `trace`, unless it is NULL, goes to a .lineage file that appears together with the data. */
LIN_CHECKED lin_status lin_write_matrix(const lin_io *io, const lin_file *file,
                                        const lin_rows *matrix, const char *trace, lin_error *err);
LIN_CHECKED lin_status lin_write_scalar(const lin_file *file, const lin_scalar *scalar,
                                        const char *trace, lin_error *err);

#endif
