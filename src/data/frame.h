/* frame.h: a table whose columns each have a name and a type.
 *
 * Rows and columns count from 0. A cell is a scalar of its column's type, or is missing.
 *
 * Ownership: frames are counted, and share whole columns. Each `out` is a new reference, and NULL
 *   on failure. Cells are in ordinary host memory, outside the budgets.
 * Threads: any. Only a sole owner changes a frame: its maker, or one who called lin_frame_own. */
#ifndef LIN_DATA_FRAME_H
#define LIN_DATA_FRAME_H

#include "base/hash.h"
#include "base/number.h"
#include "data/scalar.h"
#include "data/tile.h"

#include <stdatomic.h>

/* Where two meet in one column, it takes the later. */
typedef enum lin_frame_type {
    LIN_FRAME_BOOLEAN,
    LIN_FRAME_INT32,
    LIN_FRAME_INT64,
    LIN_FRAME_FP32,
    LIN_FRAME_FP64,
    LIN_FRAME_STRING
} lin_frame_type;

typedef union lin_frame_cell {
    int64_t integer; /* booleans too */
    double real;     /* in FP32, the shortest decimal that gives the float: 0.1 stays 0.1 */
    char *text;      /* owned */
} lin_frame_cell;

typedef struct lin_frame_column {
    atomic_size_t owners;
    lin_frame_type type;
    /* What transformencode learnt, in a column of its metadata. */
    int64_t distinct; /* codes or bins; 0 if it has none */
    char *imputed;    /* owned: what stands in for a missing value, or NULL */
    bool *present;    /* by row */
    lin_frame_cell cells[];
} lin_frame_column;

typedef struct lin_frame {
    atomic_size_t owners;
    int64_t rows, cols;
    char **names; /* by column; NULL for one that goes by its place: C1, C2, ... */
    lin_frame_column *columns[];
} lin_frame;

/* ---- Making: frame.c ----------------------------------------------------------------------- */

/* All its cells are missing. `types` has one for each column, or is NULL for strings. */
LIN_CHECKED lin_status lin_frame_new(int64_t rows, int64_t cols, const lin_frame_type *types,
                                     lin_frame **out, lin_error *err);
lin_frame *lin_frame_retain(lin_frame *frame);
/* Accepts NULL. */
void lin_frame_release(lin_frame *frame);
/* Trades the caller's reference for the only one to an equal frame. On failure it stays. */
LIN_CHECKED lin_status lin_frame_own(lin_frame **frame, lin_error *err);

/* "FP64", as in a schema. */
const char *lin_frame_type_name(lin_frame_type type);
LIN_CHECKED lin_status lin_frame_type_parse(const char *name, lin_frame_type *out, lin_error *err);

/* ---- Names and cells: frame.c -------------------------------------------------------------- */

/* Texts may point into `buffer`. */
const char *lin_frame_name(const lin_frame *frame, int64_t col, char buffer[LIN_NUMBER_TEXT_SIZE]);
/* Copies the name, or takes it away if that is NULL. */
LIN_CHECKED lin_status lin_frame_set_name(lin_frame *frame, int64_t col, const char *name,
                                          lin_error *err);

/* False for a missing cell. A string is borrowed. */
bool lin_frame_get(const lin_frame *frame, int64_t row, int64_t col, lin_scalar *out);
/* As Java writes it ("true", "1.0"); NULL for a missing cell. */
const char *lin_frame_text(const lin_frame *frame, int64_t row, int64_t col,
                           char buffer[LIN_NUMBER_TEXT_SIZE]);
/* NaN for a missing or empty cell. Text must spell a number or a boolean. */
LIN_CHECKED lin_status lin_frame_number(const lin_frame *frame, int64_t row, int64_t col,
                                        double *out, lin_error *err);

/* Converts the value to the column's type, and fails if it is not one; an integer only loses its
 * fraction. NULL, or an empty string in a column of numbers, makes the cell missing. */
LIN_CHECKED lin_status lin_frame_set(lin_frame *frame, int64_t row, int64_t col,
                                     const lin_scalar *value, lin_error *err);
/* The same for a string, which may be NULL. */
LIN_CHECKED lin_status lin_frame_set_text(lin_frame *frame, int64_t row, int64_t col,
                                          const char *text, lin_error *err);
LIN_CHECKED lin_status lin_frame_set_number(lin_frame *frame, int64_t row, int64_t col,
                                            double number, lin_error *err);
/* Copies the text, which may be NULL. */
LIN_CHECKED lin_status lin_frame_set_imputed(lin_frame *frame, int64_t col, const char *text,
                                             lin_error *err);
/* Gives a column the type and the cells of one that is as long, without copying them. */
void lin_frame_share_column(lin_frame *frame, int64_t col, const lin_frame *source,
                            int64_t source_col);
/* The shortest decimal that reads back as the float nearest to `number`. */
double lin_as_float(double number);
/* The narrowest type, from `least` on, that holds the number unchanged. */
lin_frame_type lin_frame_type_for(double number, lin_frame_type least);

/* ---- Whole frames: frame_operations.c ------------------------------------------------------ */

static inline double lin_tile_cell(const lin_tile *cells, int64_t row, int64_t col)
{
    return cells->data ? cells->data[row * cells->stride + col] : cells->immediate;
}

/* Hands the frame over if `status` is LIN_OK, and else releases it. */
static inline lin_status lin_frame_deliver(lin_frame *frame, lin_status status, lin_frame **out)
{
    *out = status == LIN_OK ? frame : NULL;
    if (status != LIN_OK) lin_frame_release(frame);
    return status;
}

/* Each column takes the narrowest type that holds its numbers. */
LIN_CHECKED lin_status lin_frame_from_tile(const lin_tile *cells, lin_frame **out, lin_error *err);
/* Fills a tile of the frame's shape, by lin_frame_number. */
LIN_CHECKED lin_status lin_frame_to_tile(const lin_frame *frame, const lin_tile *cells,
                                         lin_error *err);

/* Rows [row, row + rows) and columns [col, col + cols), which must exist. */
LIN_CHECKED lin_status lin_frame_slice(const lin_frame *frame, int64_t row, int64_t col,
                                       int64_t rows, int64_t cols, lin_frame **out, lin_error *err);
/* Sets the cells from (row, col) on, which must exist, to those of `source`. */
LIN_CHECKED lin_status lin_frame_assign(lin_frame *frame, int64_t row, int64_t col,
                                        const lin_frame *source, lin_error *err);
/* One or more parts, each below those before it, or beside them. Whenever a part repeats a name, it
 * and those before it lose theirs. */
LIN_CHECKED lin_status lin_frame_bind(lin_frame *const *parts, size_t count, bool below,
                                      lin_frame **out, lin_error *err);

/* Which outcomes of comparing two cells count as true. */
enum { LIN_IF_LESS = 1, LIN_IF_EQUAL = 2, LIN_IF_GREATER = 4, LIN_IF_UNORDERED = 8 };

/* Booleans, from frames of one shape: by text where either column is of strings. As in SystemDS,
 * a missing cell gives whether the other is missing too, whatever the comparison. */
LIN_CHECKED lin_status lin_frame_compare(const lin_frame *a, const lin_frame *b, unsigned outcomes,
                                         lin_frame **out, lin_error *err);

/* Of the names, types and cells. */
lin_key lin_frame_key(const lin_frame *frame);
size_t lin_frame_bytes(const lin_frame *frame);

#endif
