/* growth.cuh: what the growth kernels share. */
#ifndef LIN_CUDA_TREES_GROWTH_CUH
#define LIN_CUDA_TREES_GROWTH_CUH

#include "cuda/grid.cuh"
#include "cuda/trees/growth_launch.h"
#include "trees/expansion.h"

/* A job is read where the launch left it, although functions take its address. */
#define JOB const __grid_constant__

/* For __launch_bounds__: a processor of compute capability 7.5 holds only 1,024 threads. */
constexpr int blocks_that_fit(int threads, int wanted)
{
#if __CUDA_ARCH__ == 750
    return LIN_MIN(wanted, 1024 / threads);
#else
    return LIN_MIN(wanted, 1536 / threads);
#endif
}

using word64 = unsigned long long;

/* Enough blocks for `count` items, but no more than run at once. */
static inline unsigned resident_blocks(lin_launch_target queue, int64_t count, int per_block,
                                       int per_processor)
{
    return LIN_MAX(1, LIN_MIN(divide_up(count, per_block), queue.processors * per_processor));
}

static __device__ __forceinline__ uint32_t *page_counts(const lin_growth &job)
{
    return job.counts + (int64_t)job.page_index * job.node_capacity;
}

/* The sum of `value` over this lane and those before it. */
template <class T> static __device__ __forceinline__ T warp_prefix(T value)
{
    int lane = threadIdx.x % WARP;
#pragma unroll
    for (int distance = 1; distance < WARP; distance *= 2) {
        T before = __shfl_up_sync(ALL_LANES, value, distance);
        if (lane >= distance) value += before;
    }
    return value;
}

template <class T> static __device__ __forceinline__ T warp_total(T value)
{
#pragma unroll
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
}

/* Turns `count` lengths in shared memory into count + 1 offsets. The whole block calls it. */
static __device__ __forceinline__ void make_offsets(uint32_t *values, int count)
{
    __syncthreads();
    if (threadIdx.x < WARP) {
        uint32_t carry = 0;
        for (int first = 0; first <= count; first += WARP) {
            int i = first + threadIdx.x;
            uint32_t length = i < count ? values[i] : 0, through = carry + warp_prefix(length);
            if (i <= count) values[i] = through - length;
            carry = __shfl_sync(ALL_LANES, through, WARP - 1);
        }
    }
    __syncthreads();
}

#endif
