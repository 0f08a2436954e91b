/* binning_convert.cu: turns foreign columns into rows. */
#include "cuda/grid.cuh"
#include "cuda/trees/binning.h"

namespace
{

constexpr int MOST_BLOCKS = 8192;

/* A thread for each cell of the result, so stores coalesce; neighbouring rows share their loads.
 * Traffic: reads a cell, and writes 4 or 8 bytes. Limit: the loads of the columns' descriptions. */
__global__ void convert_cells(lin_convert_job job)
{
    bool inexact = false;
    for (cursor at((int64_t)blockIdx.x * THREADS + threadIdx.x, (int64_t)gridDim.x * THREADS,
                   job.cols);
         at.row < job.rows; at.advance()) {
        const lin_foreign_column *column = &job.columns[at.col];
        inexact |= lin_store_converted(&job, at.row * job.cols + at.col,
                                       lin_foreign_cell(column, column->element, at.row));
    }
    if (inexact) *job.inexact = 1;
}

} // namespace

cudaError_t lin_launch_convert_cells(cudaStream_t stream, const lin_convert_job *job)
{
    int64_t blocks = divide_up(job->rows * job->cols, THREADS);
    convert_cells<<<(unsigned)(blocks < MOST_BLOCKS ? blocks : MOST_BLOCKS), THREADS, 0, stream>>>(
        *job);
    return cudaGetLastError();
}
