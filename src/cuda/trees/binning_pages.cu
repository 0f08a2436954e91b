/* binning_pages.cu: turns a dense table's cells into a dense page. */
#include "cuda/grid.cuh"
#include "cuda/trees/binning.h"

namespace
{

constexpr int BLOCK_ROWS = 256;
static_assert(LIN_GROUP_FEATURES == WARP, "a lane bins one feature of a group");

/* A block takes some rows of one group, and a warp takes a row at a time, so loads and stores
 * coalesce. Neighbouring blocks share a group, whose cuts stay in the L1 cache.
 * Traffic: reads 4 or 8 bytes a cell, and writes 1 or 2. Limit: the searches' scattered loads. */
template <typename bin_type> __global__ void bin_rows(lin_bin_job job, uint32_t group_blocks)
{
    int64_t group = blockIdx.x / group_blocks, lane = threadIdx.x % WARP;
    int64_t first = (int64_t)(blockIdx.x % group_blocks) * BLOCK_ROWS;
    int64_t end = first + BLOCK_ROWS < job.rows ? first + BLOCK_ROWS : job.rows;
    int64_t col = group * LIN_GROUP_FEATURES + lane;
    bool padding = col >= job.table.cols;
    const lin_encoder encoder = job.encoders[padding ? 0 : col];
    bin_type *bins = (bin_type *)job.cells + group * job.page_rows * LIN_GROUP_FEATURES + lane;

    for (int64_t row = first + threadIdx.x / WARP; row < end; row += THREADS / WARP) {
        int64_t table_row = job.first_row + row;
        int32_t bin = 0;
        if (!padding)
            bin = lin_encode_cell(
                &job, &encoder, lin_training_cell(&job.table, table_row * job.table.stride + col));
        if (bin < 0) {
            atomicMin((unsigned long long *)job.bad_cell,
                      (unsigned long long)(table_row * job.table.cols + col));
            bin = encoder.missing_bin;
        }
        bins[row * LIN_GROUP_FEATURES] = (bin_type)bin;
    }
}

} // namespace

cudaError_t lin_launch_bin_dense(cudaStream_t stream, const lin_bin_job *job)
{
    uint32_t group_blocks = (uint32_t)divide_up(job->rows, BLOCK_ROWS);
    unsigned blocks = (unsigned)(lin_feature_groups(job->table.cols) * group_blocks);
    if (job->layout == LIN_PAGE_BYTES)
        bin_rows<uint8_t><<<blocks, THREADS, 0, stream>>>(*job, group_blocks);
    else
        bin_rows<uint16_t><<<blocks, THREADS, 0, stream>>>(*job, group_blocks);
    return cudaGetLastError();
}
