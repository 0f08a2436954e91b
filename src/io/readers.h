/* readers.h: one reader for each format of matrix, and what they share. */
#ifndef LIN_IO_READERS_H
#define LIN_IO_READERS_H

#include "io/source.h"
#include "io/spec.h"

/* One read() in progress. */
typedef struct lin_reading {
    const lin_io *io;
    lin_spec spec;
    lin_source source;
} lin_reading;

LIN_CHECKED lin_status lin_read_csv(const lin_reading *reading, lin_value **out, lin_error *err);
LIN_CHECKED lin_status lin_read_text(const lin_reading *reading, lin_value **out, lin_error *err);
LIN_CHECKED lin_status lin_read_market(const lin_reading *reading, lin_value **out, lin_error *err);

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

typedef struct lin_filler {
    int64_t rows, cols;
    lin_access access; /* LIN_WRITE or LIN_ZERO */
    lin_status (*fill)(void *job, lin_tile cells, int64_t *nonzeros, lin_error *err);
    void *job;
} lin_filler;

/* Makes a matrix on the host and has it filled, unless its size is beyond this machine. */
LIN_CHECKED lin_status lin_fill_matrix(const lin_reading *reading, lin_filler filler,
                                       lin_value **out, lin_error *err);

#endif
