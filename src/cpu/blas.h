/* blas.h: the few routines that Lineal takes from OpenBLAS.
 *
 * Each runs on its caller alone. Our pool supplies the threads, so that OpenBLAS's way of sharing
 * out work, which depends on their number, never changes a result.
 * Threads: any. Callers beyond what OpenBLAS was built for wait their turn. */
#ifndef LIN_CPU_BLAS_H
#define LIN_CPU_BLAS_H

#include "cpu/library.h"
#include "data/tile.h"

#include <semaphore.h>

typedef struct lin_blas_routines lin_blas_routines;

typedef struct lin_blas {
    lin_library library;
    lin_blas_routines *routines;
    sem_t seats;
} lin_blas;

/* Call it before any routine. Adds the time spent loading to *seconds. */
LIN_CHECKED lin_status lin_blas_require(lin_blas *blas, double *seconds, lin_error *err);
void lin_blas_destroy(lin_blas *blas);

/* Around a routine that is called through `library`. Those below do this themselves. */
void lin_blas_enter(lin_blas *blas);
void lin_blas_leave(lin_blas *blas);

/* One side of a product: a tile, or its transpose. */
typedef struct lin_factor {
    lin_tile tile;
    bool transposed;
} lin_factor;

/* out = left %*% right */
void lin_blas_multiply(lin_blas *blas, lin_factor left, lin_factor right, lin_tile out);
/* out = out + left %*% right */
void lin_blas_add_product(lin_blas *blas, lin_factor left, lin_factor right, lin_tile out);
/* out = out - left %*% right */
void lin_blas_subtract_product(lin_blas *blas, lin_tile left, lin_tile right, lin_tile out);
/* The upper triangle of out = t(a) %*% a */
void lin_blas_gram(lin_blas *blas, lin_tile a, lin_tile out);

/* LAPACK stores matrices by columns, so each row of the tiles below is a column of its matrix. */

/* Factors a tall matrix in place as P L U. Row i was swapped with row pivots[i], from 1.
 * Returns false if a pivot is zero. */
bool lin_blas_factor(lin_blas *blas, lin_tile columns, int *pivots);
/* Makes the first `count` of those swaps in another matrix. */
void lin_blas_swap_rows(lin_blas *blas, lin_tile columns, const int *pivots, int64_t count);

typedef enum lin_triangle { LIN_TRIANGLE_L, LIN_TRIANGLE_U } lin_triangle;

/* Overwrites b with the x of L x = b or U x = b, where `factors` holds L and U. */
void lin_blas_substitute(lin_blas *blas, lin_triangle triangle, lin_tile factors, lin_tile b);

#endif
