/* readers.h: one reader for each format of matrix, and what they share. */
#ifndef LIN_IO_READERS_H
#define LIN_IO_READERS_H

#include "io/chunks.h"
#include "io/spec.h"

struct lin_reading {
    const lin_io *io;
    lin_spec spec;
    lin_source source;
    const lin_file *file;
    lin_row_chooser chooser; /* or zero */
};

LIN_CHECKED lin_status lin_read_csv(const lin_reading *reading, lin_value **out, lin_error *err);
LIN_CHECKED lin_status lin_read_text(const lin_reading *reading, lin_value **out, lin_error *err);
LIN_CHECKED lin_status lin_read_market(const lin_reading *reading, lin_value **out, lin_error *err);
LIN_CHECKED lin_status lin_read_binary(const lin_reading *reading, lin_value **out, lin_error *err);
LIN_CHECKED lin_status lin_read_npy(const lin_reading *reading, lin_value **out, lin_error *err);
LIN_CHECKED lin_status lin_read_libsvm_matrix(const lin_reading *reading, lin_value **out,
                                              lin_error *err);

static inline lin_builder lin_builder_of(const lin_io *io)
{
    return (lin_builder){io->memory, io->threads, io->origin, io->blocking};
}

/* What a stored cell says about its mirror image: the factor between them, or nothing. */
typedef enum lin_symmetry { LIN_SKEW = -1, LIN_GENERAL = 0, LIN_SYMMETRIC = 1 } lin_symmetry;

/* Lines of "row column value", as in the text format and Matrix Market's coordinate form. */
typedef struct lin_cell_list {
    lin_cursor start;
    int64_t rows, cols;
    int64_t least_entries; /* with fewer, the file was cut short */
    bool pattern;          /* the lines have no value, and stand for 1 */
    lin_symmetry symmetry;
} lin_cell_list;

LIN_CHECKED lin_status lin_read_cell_list(const lin_reading *reading, const lin_cell_list *list,
                                          lin_value **out, lin_error *err);
/* Whether a line of those formats is neither blank nor a comment. */
bool lin_is_entry(lin_span line);

/* What one chunk held. Zeros may be counted and left out. */
typedef struct lin_entries {
    LIN_VECTOR(lin_entry) kept;
    int64_t count;
    int64_t kept_zeros; /* negative ones */
} lin_entries;

typedef lin_status lin_entries_fn(const lin_cell_list *list, const lin_chunk *chunk,
                                  lin_entries *found, lin_error *err);

/* scatter.c: a matrix from cells that come in any order, sparse if they are few. */
LIN_CHECKED lin_status lin_scatter_entries(const lin_reading *reading, const lin_cell_list *list,
                                           const lin_chunks *chunks, lin_entries_fn *parse,
                                           lin_value **out, lin_error *err);

typedef struct lin_filler {
    int64_t rows, cols;
    lin_access access; /* LIN_WRITE or LIN_ZERO */
    /* Called for each block in turn, or once with no cells. *nonzeros arrives as 0. */
    lin_status (*fill)(void *job, int64_t first_row, lin_tile cells, int64_t *nonzeros,
                       lin_error *err);
    void *job;
    bool starts_anywhere; /* the first block need not be that of the first row */
} lin_filler;

/* fill_matrix.c: refuses a shape other than the one that the options or the .mtd file give. */
LIN_CHECKED lin_status lin_check_declared_shape(const lin_reading *reading, int64_t rows,
                                                int64_t cols, lin_error *err);
/* Makes a matrix and has it filled on the host, unless nothing could hold it. */
LIN_CHECKED lin_status lin_fill_matrix(const lin_reading *reading, lin_filler filler,
                                       lin_value **out, lin_error *err);

#endif
