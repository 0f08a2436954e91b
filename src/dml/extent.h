/* extent.h: what is known of a number in a loop's body: bounds that are linear in its counter. */
#ifndef LIN_DML_EXTENT_H
#define LIN_DML_EXTENT_H

#include "graph/cell_math.h"

#include <stdbool.h>

typedef struct dml_bound {
    double slope, offset; /* by the trip's number, from 0 */
} dml_bound;

typedef struct dml_extent {
    dml_bound low, high;
} dml_extent;

static const dml_extent dml_unknown = {{0, -INFINITY}, {0, INFINITY}};

static inline dml_extent dml_exactly(double number)
{
    return (dml_extent){{0, number}, {0, number}};
}

static inline bool dml_is_constant(dml_extent x)
{
    return x.low.slope == 0 && x.high.slope == 0 && x.low.offset == x.high.offset;
}

/* `b` is ignored by a function of one operand. */
dml_extent dml_extent_of(lin_cell_fn fn, dml_extent a, dml_extent b);
/* As an index, which loses its fraction. */
dml_extent dml_whole_extent(dml_extent x);

#endif
