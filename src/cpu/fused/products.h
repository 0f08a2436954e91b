/* products.h: matrix products of a tile that is in the cache.
 *
 * OpenBLAS would pack the same factor again for each tile, and take a lock to do so. Here each cell
 * is summed in the order of its terms, so its bits do not depend on how the rows were tiled. */
#ifndef LIN_CPU_FUSED_PRODUCTS_H
#define LIN_CPU_FUSED_PRODUCTS_H

#include "cpu/blas.h"

/* A product is made this many rows at a time. */
enum { LIN_BLOCK_ROWS = 6 };

/* The room that a right-hand factor of `depth` x `cols` takes once it is packed. */
int64_t lin_packed_cells(int64_t depth, int64_t cols);
void lin_pack_factor(lin_factor right, double *packed);

/* out = left %*% the packed factor */
void lin_tile_multiply(lin_tile left, const double *packed, lin_tile out);
/* out = out + t(left) %*% right */
void lin_tile_add_cross(lin_tile left, lin_tile right, lin_tile out);

#endif
