/* fused_layout.h: how a GPU's threads would share a fused program's rows, and whether they can. */
#ifndef LIN_GRAPH_FUSED_LAYOUT_H
#define LIN_GRAPH_FUSED_LAYOUT_H

#include "graph/fused.h"
#include "graph/fused_sizes.h"

typedef struct lin_fused_layout {
    int lanes;         /* threads that share a row: lane l has cells l, l + lanes, ... */
    int manner;        /* from 1 to 8: programs of one manner round their rows' sums alike */
    int unroll;        /* rows that those threads load at once */
    int chunk, chunks; /* a block takes `chunk` columns; only a cell-wise program has several */
    bool tiled;        /* a product runs on the matrix units */
    /* Shared memory, in cells: its size, and where each product has its part. */
    int shared_cells, weights_at[LIN_FUSED_INSTRUCTIONS], staging_at[LIN_FUSED_RESULTS];
} lin_fused_layout;

/* False if a row's registers or the products' operands would not fit. */
bool lin_fused_lay_out(const lin_fused_program *program, lin_fused_layout *out);

static inline bool lin_fused_suits_device(const lin_fused_program *program)
{
    lin_fused_layout unused;
    return lin_fused_lay_out(program, &unused);
}

#endif
