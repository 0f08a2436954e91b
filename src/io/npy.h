/* npy.h: NumPy's format for one array.
 *
 *   \x93NUMPY MAJOR MINOR LENGTH {'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), } CELLS
 */
#ifndef LIN_IO_NPY_H
#define LIN_IO_NPY_H

#include "io/files.h"
#include "io/output.h"
#include "io/source.h"

#define LIN_NPY_MAGIC "\x93NUMPY"

/* A number is a matrix of one cell, and a vector is a column. */
typedef struct lin_npy_array {
    const char *cells;
    int64_t rows, cols;
    bool by_columns;
    char kind;    /* 'b'oolean, 'i'nteger, 'u'nsigned or 'f'loating */
    int size;     /* of a cell, in bytes */
    bool swapped; /* they are not in this machine's order */
} lin_npy_array;

/* Checks too that the part holds all the cells. */
LIN_CHECKED lin_status lin_npy_parse(const lin_part *part, lin_npy_array *out, lin_error *err);
/* As doubles, row by row. */
LIN_CHECKED lin_status lin_npy_put(const lin_rows *matrix, lin_output *output, lin_error *err);

#endif
