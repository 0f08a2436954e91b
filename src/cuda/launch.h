/* launch.h: the kernels' launchers. Each queues its work and returns the launch's status.
 *
 * No kernel uses atomics, and every grid follows from shapes alone, so runs repeat bit for bit. */
#ifndef LIN_CUDA_LAUNCH_H
#define LIN_CUDA_LAUNCH_H

#include "cuda/fused/arguments.h"
#include "data/tile.h"
#include "graph/cell_math.h"
#include "graph/random.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t lin_launch_cellwise(cudaStream_t stream, lin_cell_fn fn, const lin_tile *inputs,
                                int count, lin_tile out);

/* What a reduction folds: the cells of `x`, each times its entry of `weights` unless that is NULL.
 * Weights go with LIN_CELL_ADD alone. */
typedef struct lin_reduction {
    lin_cell_fn fn;
    lin_tile x;
    const double *weights; /* one for each cell of a row, or of a column, that is folded */
    int64_t weight_stride;
} lin_reduction;

typedef enum lin_fold_axis { LIN_FOLD_ALL, LIN_FOLD_EACH_ROW, LIN_FOLD_EACH_COL } lin_fold_axis;

/* How many cells of `partials` the reduction needs; may be 0. */
int64_t lin_reduction_partials(lin_fold_axis axis, lin_tile x);
cudaError_t lin_launch_reduce(cudaStream_t stream, lin_fold_axis axis, lin_reduction job,
                              double *partials, double *out);
cudaError_t lin_launch_row_index(cudaStream_t stream, lin_cell_fn fn, lin_tile x, double *out);

/* A result that blocks have folded in parts, which lie as [cell][part]. */
typedef struct lin_part {
    lin_cell_fn fn;
    int count;
    int64_t cells;
    const double *parts;
    double *out;
} lin_part;

typedef struct lin_parts {
    int64_t count;
    lin_part items[LIN_KERNEL_RESULTS];
} lin_parts;

cudaError_t lin_launch_join(cudaStream_t stream, lin_parts parts);

cudaError_t lin_launch_transpose(cudaStream_t stream, lin_tile x, lin_tile out);
/* Copies the upper triangle over the lower. */
cudaError_t lin_launch_mirror(cudaStream_t stream, lin_tile square);

bool lin_is_small_system(lin_tile b);
/* Sets *singular to 1 or 0. */
cudaError_t lin_launch_small_solve(cudaStream_t stream, lin_tile a, lin_tile b, lin_tile x,
                                   int *singular);
/* Sets *found to 1 if a cell is NaN, and else leaves it. */
cudaError_t lin_launch_find_nan(cudaStream_t stream, lin_tile x, int *found);

cudaError_t lin_launch_seq(cudaStream_t stream, double from, double step, lin_tile out);
/* `seeds` has room for one for each part of the range. */
cudaError_t lin_launch_random(cudaStream_t stream, lin_rand spec, uint64_t *seeds,
                              lin_rand_range range);

#ifdef __cplusplus
}
#endif

#endif
