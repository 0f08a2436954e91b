/* vector_math.h: exp, log and the trigonometric functions, several cells at a time.
 *
 * They come from glibc's libmvec, and are within 4 ulp. Where that library, one of its functions or
 * AVX2 is missing, the caller uses lin_cell instead. */
#ifndef LIN_CPU_VECTOR_MATH_H
#define LIN_CPU_VECTOR_MATH_H

#include "cpu/library.h"
#include "graph/cell_math.h"

#include <stdint.h>

/* Its real type depends on the width of the vectors. */
typedef void lin_vector_fn(void);

typedef struct lin_vector_math {
    lin_library library;
    int lanes;
    lin_vector_fn *functions[LIN_CELL_FNS];
} lin_vector_math;

/* Sets *out to the vector form of `fn`, or to NULL. Adds the time spent loading to *seconds. */
LIN_CHECKED lin_status lin_vector_math_find(lin_vector_math *math, lin_cell_fn fn,
                                            lin_vector_fn **out, double *seconds, lin_error *err);

/* out[i] = function(in[i]), rounded the same at every i. `out` may be `in`. */
void lin_vector_math_apply(const lin_vector_math *math, lin_vector_fn *function, const double *in,
                           double *out, int64_t count);

#endif
