/* predict.h: the launchers of trees/predict_walk.h's kernels. Jobs have at least one row. */
#ifndef LIN_CUDA_TREES_PREDICT_H
#define LIN_CUDA_TREES_PREDICT_H

#include "trees/predict_walk.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t lin_launch_predict_packed(cudaStream_t stream, int ordinal, const lin_walk_job *job);
cudaError_t lin_launch_predict_exact(cudaStream_t stream, const lin_walk_job *job);
cudaError_t lin_launch_predict_link(cudaStream_t stream, const lin_link_job *job);

#ifdef __cplusplus
}
#endif

#endif
