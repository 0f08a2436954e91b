/* cellwise.h: the loops of the kernel "cellwise", for a caller that has a tile in its cache. */
#ifndef LIN_CPU_CELLWISE_H
#define LIN_CPU_CELLWISE_H

#include "cpu/vector_math.h"
#include "graph/backend.h"

typedef struct lin_mapping {
    lin_cell_fn fn;
    int arity;
    const lin_vector_math *vector_math;
    lin_vector_fn *vector_fn; /* or NULL */
} lin_mapping;

LIN_CHECKED lin_status lin_mapping_find(lin_call *call, lin_cell_fn fn, int arity, lin_mapping *out,
                                        lin_error *err);
/* The kernel's work, on this thread. No input is immediate. */
void lin_map_serial(const lin_mapping *mapping, const lin_tile *inputs, lin_tile output);

#endif
