/* sparse_product.h: the job of the kernels that multiply a sparse matrix by a dense one.
 *
 *   sparse_product     out = x %*% dense. A zero that is not stored still makes NaN of an infinity
 *                      or a NaN.
 *   sparse_crossprod   out = t(x) %*% dense, where `dense` is finite. The host alone has it.
 *
 * `out` is contiguous, and holds garbage on entry. */
#ifndef LIN_GRAPH_SPARSE_PRODUCT_H
#define LIN_GRAPH_SPARSE_PRODUCT_H

#include "data/csr.h"
#include "data/tile.h"

#include <math.h>

typedef struct lin_sparse_product {
    lin_csr x;
    lin_tile dense, out;
} lin_sparse_product;

LIN_PORTABLE bool lin_is_special(double cell)
{
    return !(fabs(cell) < INFINITY);
}

LIN_PORTABLE bool lin_tile_is_finite(lin_tile tile)
{
    bool is_flat = lin_tile_is_contiguous(&tile);
    int64_t rows = is_flat ? 1 : tile.rows, cols = is_flat ? tile.rows * tile.cols : tile.cols;
    double specials = 0;
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < cols; j++)
            specials = lin_is_special(tile.data[i * tile.stride + j]) ? 1 : specials;
    return specials == 0;
}

/* For a dense column with that many cells that are not finite: the result's cell is NaN, unless its
 * row meets them all. */
LIN_PORTABLE void lin_mend_product(const lin_sparse_product *job, int64_t row, int64_t col,
                                   int64_t specials)
{
    if (specials == 0) return;
    double sum = 0;
    for (int64_t k = job->x.starts[row]; k < job->x.starts[row + 1]; k++) {
        double cell = job->dense.data[job->x.indices[k] * job->dense.stride + col];
        sum += job->x.values[k] * cell;
        specials -= lin_is_special(cell);
    }
    job->out.data[row * job->out.cols + col] = specials > 0 ? NAN : sum;
}

#endif
