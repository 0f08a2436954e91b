/* objective.cuh: what the kernels of objectives and metrics share. Blocks have THREADS threads. */
#ifndef LIN_CUDA_TREES_OBJECTIVE_CUH
#define LIN_CUDA_TREES_OBJECTIVE_CUH

#include "cuda/grid.cuh"
#include "cuda/trees/objective_launch.h"

static inline unsigned blocks_for(int64_t count, int64_t per_block = THREADS)
{
    return (unsigned)divide_up(count, per_block);
}

/* For a loop that strides by the grid: enough to fill a GPU, and few enough to end in atomics. */
static inline unsigned striding_blocks_for(int64_t count)
{
    return count < 2048 * THREADS ? blocks_for(count) : 2048;
}

static __device__ __forceinline__ int64_t first_item()
{
    return (int64_t)blockIdx.x * THREADS + threadIdx.x;
}

static __device__ __forceinline__ int64_t item_stride()
{
    return (int64_t)gridDim.x * THREADS;
}

/* Folds every thread's value into *target, by maximum or by sum. The whole block must call it. */
template <bool maximum>
static __device__ void fold_block_into(unsigned long long *target, unsigned long long value)
{
    __shared__ unsigned long long of_warps[THREADS / WARP];
    auto fold = [](unsigned long long a, unsigned long long b) {
        return maximum ? (a > b ? a : b) : a + b;
    };
    for (int half = WARP / 2; half > 0; half /= 2)
        value = fold(value, __shfl_xor_sync(ALL_LANES, value, half));
    if (threadIdx.x % WARP == 0) of_warps[threadIdx.x / WARP] = value;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int warp = 1; warp < THREADS / WARP; warp++)
            value = fold(value, of_warps[warp]);
        if (maximum)
            atomicMax(target, value);
        else
            atomicAdd(target, value);
    }
    __syncthreads();
}

#endif
