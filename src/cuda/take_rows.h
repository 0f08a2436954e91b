/* take_rows.h: the launcher for a lin_take_job. */
#ifndef LIN_CUDA_TAKE_ROWS_H
#define LIN_CUDA_TAKE_ROWS_H

#include "search/take_rows.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t lin_launch_take_rows(cudaStream_t stream, const lin_take_job *job);

#ifdef __cplusplus
}
#endif

#endif
