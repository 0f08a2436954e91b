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

/* Waits for the last kernel to end, and only then lets the next one start. So a kernel that
 * `launch` starts may run beside the last one, but not beside the one before that. Until it has
 * called this, it must not return, write global memory, or read what the last one writes.
 *
 * Its early reads rely on the last kernel's wait to have made earlier writes visible. Run
 * test_growth on each new architecture. */
static __device__ __forceinline__ void await_last_kernel()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

struct launch_shape {
    dim3 blocks;
    unsigned threads = THREADS, shared_bytes = 0;
};

template <class... Parameters, class... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), launch_shape shape, lin_launch_target queue,
                   const Arguments &...arguments)
{
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {shape.blocks, shape.threads, shape.shared_bytes,
                                       queue.stream, &early,        queue.early};
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}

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

static __device__ __forceinline__ unsigned warp_greatest(unsigned value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(ALL_LANES, value);
#else
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value = max(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
#endif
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
