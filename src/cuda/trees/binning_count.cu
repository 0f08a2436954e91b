/* binning_count.cu: counts a dense table's cells within zones. */
#include "cuda/grid.cuh"
#include "cuda/trees/binning.h"

namespace
{

constexpr int MOST_BLOCKS = 8192;

/* A thread for each cell, so loads coalesce and a warp's atomics go to different columns. A bound
 * that is read stale only costs an atomic.
 * Traffic: reads 4 or 8 bytes a cell, and a counter if a zone holds it. Limit: those counters. */
__global__ void count_cells(lin_count_job job)
{
    for (cursor at((int64_t)blockIdx.x * THREADS + threadIdx.x, (int64_t)gridDim.x * THREADS,
                   job.table.cols);
         at.row < job.table.rows; at.advance()) {
        const lin_zone_list list = job.columns[at.col];
        const unsigned long long weight = job.weights ? job.weights[at.row] : 1;
        if (list.count == 0 || weight == 0) continue;
        const uint32_t order =
            lin_order_of(lin_training_cell(&job.table, at.row * job.table.stride + at.col));
        const lin_zone zone = *lin_nearest_zone(&job, list, order);
        if (!lin_zone_holds(&zone, order)) continue;

        lin_counter *counter = lin_counter_of(&job, &zone, order);
        if (zone.factor == 0) {
            unsigned long long earlier = atomicAdd(&counter->cells, 1);
            if (earlier >= zone.counters) continue;
            counter[earlier].weight = weight;
            counter[earlier].high = order;
            continue;
        }
        if (counter->inverted_low < ~order) atomicMax(&counter->inverted_low, ~order);
        if (counter->high < order) atomicMax(&counter->high, order);
        atomicAdd(&counter->cells, 1);
        if (job.weights) atomicAdd(&counter->weight, weight);
    }
}

} // namespace

cudaError_t lin_launch_count_cells(cudaStream_t stream, const lin_count_job *job)
{
    int64_t blocks = divide_up(job->table.rows * job->table.cols, THREADS);
    count_cells<<<(unsigned)(blocks < MOST_BLOCKS ? blocks : MOST_BLOCKS), THREADS, 0, stream>>>(
        *job);
    return cudaGetLastError();
}
