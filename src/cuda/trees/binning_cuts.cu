/* binning_cuts.cu: sorts a batch of columns at once, and applies the rule for cuts to each.
 *
 * An item has its column above its value's order. So one radix sort both transposes the batch and
 * sorts its columns, at the same speed whether they are few and long or many and short. */
#include "cuda/grid.cuh"
#include "cuda/trees/binning.h"
#include "trees/cuts_rule.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

namespace
{

constexpr int ORDER_BITS = 32;
constexpr int ORDERS_IN_ITEM = 2;

/* An item for each cell of the batch, row by row, and its row's weight.
 * Traffic: reads 4 or 8 bytes a cell, and writes 8 (16 with weights). Limit: memory bandwidth. */
__global__ void list_items(lin_cut_job job, lin_column_batch batch)
{
    uint32_t cell = blockIdx.x * THREADS + threadIdx.x;
    if (cell >= (uint32_t)batch.cells) return;
    uint32_t row = cell / (uint32_t)batch.cols, col = cell % (uint32_t)batch.cols;
    uint32_t order = lin_order_of(
        lin_training_cell(&job.table, (int64_t)row * job.table.stride + batch.first_col + col));
    if (job.weights) {
        uint64_t weight = job.weights[row];
        batch.weights[0][cell] = weight;
        if (weight == 0) order = LIN_ORDER_DROPPED;
    }
    batch.items[0][cell] = (uint64_t)col << ORDER_BITS | order;
}

/* The cuts of one column for each block, of one thread, since no two columns branch alike.
 * `sums` run on through the columns, and may wrap.
 * Limit: the latency of a few dependent loads for each bin. */
__global__ void choose_cuts(lin_cut_job job, int64_t first_col, const uint32_t *orders,
                            const uint64_t *sums)
{
    int64_t rows = job.table.rows, first = (int64_t)blockIdx.x * rows, count = 0;
    orders += first * ORDERS_IN_ITEM;
    for (int64_t high = rows; count < high;) {
        int64_t middle = (count + high) / 2;
        if (orders[middle * ORDERS_IN_ITEM] < LIN_ORDER_MISSING)
            count = middle + 1;
        else
            high = middle;
    }
    lin_sorted_column column = {};
    column.orders = orders;
    column.step = ORDERS_IN_ITEM;
    column.count = count;
    column.sums = sums ? sums + first : nullptr;
    column.base = sums && first > 0 ? sums[first - 1] : 0;
    column.has_missing = count < rows && orders[count * ORDERS_IN_ITEM] == LIN_ORDER_MISSING;
    lin_cut_column(&job, first_col + blockIdx.x, &column);
}

struct sorted_batch {
    cub::DoubleBuffer<uint64_t> items, weights;

    explicit sorted_batch(const lin_column_batch *batch)
        : items(batch->items[0], batch->items[1]), weights(batch->weights[0], batch->weights[1])
    {
    }
};

/* Given no `work`, these two only set `bytes`, as CUB's functions do. */
cudaError_t sort_items(cudaStream_t stream, const lin_cut_job *job, const lin_column_batch *batch,
                       void *work, size_t &bytes, sorted_batch &out)
{
    int bits = ORDER_BITS;
    while ((int64_t)1 << (bits - ORDER_BITS) < batch->cols)
        bits++;
    if (!job->weights)
        return cub::DeviceRadixSort::SortKeys(work, bytes, out.items, batch->cells, 0, bits,
                                              stream);
    return cub::DeviceRadixSort::SortPairs(work, bytes, out.items, out.weights, batch->cells, 0,
                                           bits, stream);
}

cudaError_t sum_weights(cudaStream_t stream, const lin_column_batch *batch, void *work,
                        size_t &bytes, sorted_batch &sorted)
{
    return cub::DeviceScan::InclusiveSum(work, bytes, sorted.weights.Current(),
                                         sorted.weights.Alternate(), batch->cells, stream);
}

} // namespace

cudaError_t lin_size_cut_work(const lin_cut_job *job, lin_column_batch *batch)
{
    sorted_batch unused(batch);
    size_t sort_bytes = 0, sum_bytes = 0;
    cudaError_t result = sort_items(nullptr, job, batch, nullptr, sort_bytes, unused);
    if (result == cudaSuccess && job->weights)
        result = sum_weights(nullptr, batch, nullptr, sum_bytes, unused);
    if (batch->work_bytes < sort_bytes) batch->work_bytes = sort_bytes;
    if (batch->work_bytes < sum_bytes) batch->work_bytes = sum_bytes;
    return result;
}

cudaError_t lin_launch_cut_columns(cudaStream_t stream, const lin_cut_job *job,
                                   const lin_column_batch *batch)
{
    list_items<<<(unsigned)divide_up(batch->cells, THREADS), THREADS, 0, stream>>>(*job, *batch);
    cudaError_t result = cudaGetLastError();
    sorted_batch sorted(batch);
    size_t bytes = batch->work_bytes;
    if (result == cudaSuccess) result = sort_items(stream, job, batch, batch->work, bytes, sorted);
    if (result == cudaSuccess && job->weights)
        result = sum_weights(stream, batch, batch->work, bytes, sorted);
    if (result != cudaSuccess) return result;

    choose_cuts<<<(unsigned)batch->cols, 1, 0, stream>>>(
        *job, batch->first_col, reinterpret_cast<const uint32_t *>(sorted.items.Current()),
        job->weights ? sorted.weights.Alternate() : nullptr);
    return cudaGetLastError();
}
