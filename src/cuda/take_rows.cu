#include "cuda/grid.cuh"
#include "cuda/take_rows.h"

namespace
{

constexpr int WORDS_PER_THREAD = 8;

/* Row i of `to` is row rows[i] of `from`, a word for each thread, so that writes coalesce.
 *
 * Traffic: reads and writes each chosen cell once.
 * Limit: memory bandwidth. Scattered rows of under 32 bytes waste part of each read. */
__global__ void __launch_bounds__(THREADS) take_rows(lin_take_job job)
{
    const uint32_t *from = static_cast<const uint32_t *>(job.from);
    uint32_t *to = static_cast<uint32_t *>(job.to);
    cursor at((int64_t)blockIdx.x * THREADS + threadIdx.x, (int64_t)gridDim.x * THREADS, job.width);
    for (; at.row < job.count; at.advance())
        to[at.row * job.width + at.col] = from[job.rows[at.row] * job.stride + at.col];
}

} // namespace

cudaError_t lin_launch_take_rows(cudaStream_t stream, const lin_take_job *job)
{
    unsigned blocks = divide_up(job->count * job->width, THREADS * WORDS_PER_THREAD);
    take_rows<<<blocks, THREADS, 0, stream>>>(*job);
    return cudaGetLastError();
}
