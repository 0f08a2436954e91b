/* gpu.h: the plug-in's state, and the host code that its files share. */
#ifndef LIN_CUDA_GPU_H
#define LIN_CUDA_GPU_H

#include "cuda/fused/programs.h"
#include "cuda/launch.h"
#include "cuda/libraries.h"
#include "graph/backend.h"

typedef struct lin_gpu {
    int ordinal;
    cudaStream_t stream; /* the main queue, which takes the kernels */
    cudaStream_t uploads, downloads;
    int architecture; /* 90 for compute capability 9.0 */
    int processors, most_shared_bytes;
    bool has_grown, starts_early; /* the first tree finds out how its kernels may start */
    lin_blas blas;
    lin_solver solver;
    lin_cusparse cusparse;
    lin_programs programs;
    lin_recorder *recorder;
} lin_gpu;

/* Words a failure of CUDA's. `doing` completes "the GPU failed while ...". */
LIN_CHECKED lin_status lin_gpu_check(cudaError_t result, const char *doing, lin_error *err);
/* Makes the GPU the calling thread's own, and flushes its recorder, so it comes before each use of
 * a stream. A failure shows in the call that follows. */
lin_gpu *lin_gpu_enter(void *state);

/* graphs.c */
LIN_CHECKED lin_status lin_gpu_open_recorder(lin_gpu *gpu, lin_error *err);

static inline cudaStream_t lin_gpu_stream(const lin_call *call)
{
    return lin_gpu_enter(call->state)->stream;
}

static inline lin_status lin_gpu_launched(cudaError_t result, lin_error *err)
{
    return lin_gpu_check(result, "launching a kernel", err);
}

/* kernels.c */
LIN_CHECKED lin_status lin_gpu_reduce(lin_call *call, lin_fold_axis axis, lin_reduction job,
                                      lin_error *err);
extern const lin_kernel *const lin_gpu_kernels[];

/* algebra.c */
lin_kernel_fn lin_gpu_product, lin_gpu_solve;
/* sparse_product.c */
lin_kernel_fn lin_gpu_sparse_product;

#endif
