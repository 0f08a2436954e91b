/* matrix.h: the harness's own matrices, and the kinds of cells it fills them with. */
#ifndef LIN_TESTS_OPERATORS_MATRIX_H
#define LIN_TESTS_OPERATORS_MATRIX_H

#include <stdbool.h>
#include <stdint.h>

/* Row-major and contiguous. Pass `cells` to free(). */
typedef struct matrix {
    int64_t rows, cols;
    double *cells;
} matrix;

typedef enum flavour {
    ORDINARY,     /* in (-3, 3), with enough zeros, halves and whole numbers to tie */
    SPRINKLED,    /* and an infinity or two, or a NaN as well: most sums stay finite */
    HOSTILE,      /* every other cell is one of the awkward numbers */
    EACH_AWKWARD, /* those numbers, in turn */
    NEAR_ONE,     /* of either sign, so that a long product stays in range */
    NEAR_ONE_SPRINKLED,
    TWOS,
    LABELS,   /* from 1 to 7, some with a fraction */
    COUNTS,   /* whole, from 0 to 3 */
    SHARES,   /* from 0 to 1, with both ends */
    RANKED,   /* rising values beside rising whole weights, with ties in both */
    DEFINITE, /* symmetric and positive definite */
    REGULAR,  /* square and well-conditioned, but only if rows are exchanged */
    REGULAR_WITH_NAN,
    SINGULAR /* REGULAR but for a column of zeros */
} flavour;

enum { AWKWARD_NUMBERS = 24 };

matrix matrix_zeros(int64_t rows, int64_t cols);
matrix matrix_random(int64_t rows, int64_t cols, flavour kind, uint64_t seed);

/* Bit for bit. */
bool matrix_identical(matrix a, matrix b);

static inline int64_t matrix_count(matrix m)
{
    return m.rows * m.cols;
}

static inline double *at(matrix m, int64_t row, int64_t col)
{
    return &m.cells[row * m.cols + col];
}

#endif
