/* objective_launch.h: launchers for objectives and metrics. Their only atomics are on integers.
 *
 * One that takes `work` and `bytes` only sets *bytes to what it needs if `work` is NULL. */
#ifndef LIN_CUDA_TREES_OBJECTIVE_LAUNCH_H
#define LIN_CUDA_TREES_OBJECTIVE_LAUNCH_H

#include "trees/metric_terms.h"
#include "trees/ranking.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* objective_rows.cu */
cudaError_t lin_launch_score_gradients(cudaStream_t stream, const lin_gradient_job *job);
cudaError_t lin_launch_score_softmax(cudaStream_t stream, const lin_gradient_job *job);
cudaError_t lin_launch_score_probabilities(cudaStream_t stream, const lin_curve_job *job);
cudaError_t lin_launch_score_means(cudaStream_t stream, const lin_mean_job *job);

/* objective_queries.cu */
cudaError_t lin_launch_score_pairs(cudaStream_t stream, const lin_pair_job *job, float *work);
cudaError_t lin_launch_score_queries(cudaStream_t stream, const lin_query_job *job);

/* objective_sort.cu */
cudaError_t lin_launch_score_sort(cudaStream_t stream, const lin_sort_job *job, void *work,
                                  size_t *bytes);
cudaError_t lin_launch_score_curve(cudaStream_t stream, const lin_curve_job *job, void *work,
                                   size_t *bytes);

#ifdef __cplusplus
}
#endif

#endif
