/* reordering.h: the kernels of graph/reordering.h and graph/cumulative.h that a GPU has, and
 * one_hot. */
#ifndef LIN_CUDA_REORDERING_H
#define LIN_CUDA_REORDERING_H

#include "graph/reordering.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

extern const lin_kernel lin_gpu_reordering_kernels[];

cudaError_t lin_launch_pick(cudaStream_t stream, lin_picks picks, lin_tile from, lin_tile out);
cudaError_t lin_launch_triangle(cudaStream_t stream, lin_triangle_rule rule, lin_tile from,
                                lin_tile out);
cudaError_t lin_launch_one_hot(cudaStream_t stream, lin_tile labels, lin_tile out);
/* A column with 1 for each cell of the vector that is not 0. */
cudaError_t lin_launch_flags(cudaStream_t stream, lin_tile vector, lin_tile out);
/* out[k] is the first row, from 1, at which the rising column `counts` exceeds k. */
cudaError_t lin_launch_places(cudaStream_t stream, lin_tile counts, lin_tile out);

/* How much work space running results need; may be 0. */
size_t lin_cumulation_bytes(lin_tile x, bool down);
/* `out` may be the very cells of `x`. */
cudaError_t lin_launch_cumulate(cudaStream_t stream, lin_cell_fn fn, bool down, lin_tile x,
                                void *space, lin_tile out);

#ifdef __cplusplus
}
#endif

#endif
