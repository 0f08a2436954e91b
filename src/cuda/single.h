/* single.h: launchers for float32 arithmetic on cells that are stored as float64. */
#ifndef LIN_CUDA_SINGLE_H
#define LIN_CUDA_SINGLE_H

#include "cuda/launch.h"

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t lin_launch_single_cellwise(cudaStream_t stream, lin_cell_fn fn, const lin_tile *inputs,
                                       int count, lin_tile out);
/* The float32 side is contiguous. */
cudaError_t lin_launch_narrow(cudaStream_t stream, lin_tile from, float *to);
cudaError_t lin_launch_widen(cudaStream_t stream, const float *from, lin_tile to);

#ifdef __cplusplus
}
#endif

#endif
