/* binning_hash.cu: adds a dense table's rows to a digest. */
#include "cuda/grid.cuh"
#include "cuda/trees/binning.h"

namespace
{

constexpr int ROW_THREADS = 8, MOST_BLOCKS = 4096;

__device__ void add_across(lin_digest &digest, int from, int until)
{
    for (int distance = from; distance < until; distance *= 2)
        for (uint64_t &lane : digest.lanes)
            lane += __shfl_xor_sync(ALL_LANES, lane, distance);
}

/* Eight threads share a row, and read a 32-byte sector at a time.
 * Traffic: reads 4 or 8 bytes a cell. Limit: the integer multiplications of the factors. */
__global__ void hash_rows(lin_hash_job job)
{
    constexpr int block_rows = THREADS / ROW_THREADS;
    lin_digest sum = {};
    for (int64_t first = (int64_t)blockIdx.x * block_rows; first < job.table.rows;
         first += (int64_t)gridDim.x * block_rows) {
        int64_t row = first + threadIdx.x / ROW_THREADS;
        int64_t cols = row < job.table.rows ? job.table.cols : 0;
        lin_digest cells = {};
        for (int64_t col = threadIdx.x % ROW_THREADS; col < cols; col += ROW_THREADS)
            lin_digest_cell(&job, col, row * job.table.stride + col, &cells);
        add_across(cells, 1, ROW_THREADS);
        if (cols > 0) lin_digest_row(job.first_row + row, &cells, &sum);
    }
    add_across(sum, ROW_THREADS, WARP);
    if (threadIdx.x % WARP != 0) return;
    for (int lane = 0; lane < LIN_DIGEST_LANES; lane++)
        atomicAdd((unsigned long long *)&job.digest->lanes[lane], sum.lanes[lane]);
}

} // namespace

cudaError_t lin_launch_hash_rows(cudaStream_t stream, const lin_hash_job *job)
{
    int64_t blocks = divide_up(job->table.rows, THREADS / ROW_THREADS);
    hash_rows<<<(unsigned)(blocks < MOST_BLOCKS ? blocks : MOST_BLOCKS), THREADS, 0, stream>>>(
        *job);
    return cudaGetLastError();
}
