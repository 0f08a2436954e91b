/* objective_sort.cu: orders rows by score, and walks that order for the area under a curve. */
#include "cuda/trees/objective.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

namespace
{

/* The size of one array among several in work space. */
size_t padded(size_t bytes)
{
    return (bytes + 255) / 256 * 256;
}

/* The last query that starts at or before the row, which skips those that are empty. */
__device__ int64_t query_of(const lin_queries &queries, int64_t row)
{
    int64_t low = 0, high = queries.count;
    while (high - low > 1) {
        int64_t middle = (low + high) / 2;
        if (queries.starts[middle] <= row)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* A wide key has the query above the score, so that one stable sort orders every query. */
template <typename key> __global__ void make_keys(lin_sort_job job, key *keys)
{
    int64_t row = first_item();
    if (row >= job.queries.rows) return;
    key made = lin_falling_key(job.scores[row]);
    if constexpr (sizeof(key) == 8) made |= (key)query_of(job.queries, row) << 32;
    keys[row] = made;
    job.order[row] = (uint32_t)row;
}

template <typename key>
cudaError_t sort_rows(cudaStream_t stream, const lin_sort_job *job, char *work, size_t *bytes)
{
    int rows = (int)job->queries.rows, bits = 32;
    while ((job->queries.count - 1) >> (bits - 32) > 0)
        bits++;
    size_t key_bytes = padded(rows * sizeof(key)), order_bytes = rows * sizeof(uint32_t);
    size_t own = 2 * key_bytes + padded(order_bytes), rest = 0;
    cub::DoubleBuffer<key> keys;
    cub::DoubleBuffer<uint32_t> order;
    if (!work) {
        cudaError_t result =
            cub::DeviceRadixSort::SortPairs(nullptr, rest, keys, order, rows, 0, bits, stream);
        *bytes = own + padded(rest + 1);
        return result;
    }

    keys = cub::DoubleBuffer<key>((key *)work, (key *)(work + key_bytes));
    order = cub::DoubleBuffer<uint32_t>(job->order, (uint32_t *)(work + 2 * key_bytes));
    rest = *bytes - own;
    make_keys<<<blocks_for(rows), THREADS, 0, stream>>>(*job, keys.Current());
    cudaError_t result = cudaGetLastError();
    if (result == cudaSuccess)
        result =
            cub::DeviceRadixSort::SortPairs(work + own, rest, keys, order, rows, 0, bits, stream);
    if (result != cudaSuccess || order.Current() == job->order) return result;
    return cudaMemcpyAsync(job->order, order.Current(), order_bytes, cudaMemcpyDeviceToDevice,
                           stream);
}

struct add_balances {
    __host__ __device__ lin_balance operator()(const lin_balance &a, const lin_balance &b) const
    {
        return lin_balance_add(a, b);
    }
};

__global__ void gather_ranks(lin_curve_job job, lin_balance *balances, uint32_t *keys)
{
    int64_t rank = first_item();
    if (rank >= job.rows.count) return;
    balances[rank] = lin_balance_of(&job, job.order[rank]);
    keys[rank] = lin_rank_key(&job, rank);
}

/* The first rank with the same key. */
__device__ int64_t first_of_ties(const uint32_t *keys, int64_t rank)
{
    uint32_t key = keys[rank];
    if (rank == 0 || keys[rank - 1] != key) return rank;
    int64_t low = 0, high = rank;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (keys[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* `running` has the balance up to and including each rank. The last of each run of ties adds the
 * run's area. Traffic: reads 20 bytes a row. */
__global__ void add_areas(lin_curve_job job, const lin_balance *running, const uint32_t *keys)
{
    int64_t rows = job.rows.count;
    lin_balance all = running[rows - 1];
    unsigned long long area = 0;
    for (int64_t rank = first_item(); rank < rows; rank += item_stride()) {
        if (rank + 1 < rows && keys[rank + 1] == keys[rank]) continue;
        int64_t first = first_of_ties(keys, rank);
        lin_balance from = {0, 0};
        if (first > 0) from = running[first - 1];
        area += lin_step_area(job.precision, from, running[rank], all);
    }
    fold_block_into<false>(&job.out->area, area);
    if (first_item() == 0) job.out->all = all;
}

} // namespace

cudaError_t lin_launch_score_sort(cudaStream_t stream, const lin_sort_job *job, void *work,
                                  size_t *bytes)
{
    return job->queries.count > 1 ? sort_rows<uint64_t>(stream, job, (char *)work, bytes)
                                  : sort_rows<uint32_t>(stream, job, (char *)work, bytes);
}

cudaError_t lin_launch_score_curve(cudaStream_t stream, const lin_curve_job *job, void *work,
                                   size_t *bytes)
{
    int rows = (int)job->rows.count;
    size_t balance_bytes = padded(rows * sizeof(lin_balance));
    size_t own = balance_bytes + padded(rows * sizeof(uint32_t)), rest = 0;
    lin_balance *balances = (lin_balance *)work;
    if (!work) {
        cudaError_t result = cub::DeviceScan::InclusiveScan(nullptr, rest, balances, balances,
                                                            add_balances(), rows, stream);
        *bytes = own + padded(rest + 1);
        return result;
    }

    uint32_t *keys = (uint32_t *)((char *)work + balance_bytes);
    rest = *bytes - own;
    gather_ranks<<<blocks_for(rows), THREADS, 0, stream>>>(*job, balances, keys);
    cudaError_t result = cudaGetLastError();
    if (result == cudaSuccess)
        result = cub::DeviceScan::InclusiveScan((char *)work + own, rest, balances, balances,
                                                add_balances(), rows, stream);
    if (result == cudaSuccess) result = cudaMemsetAsync(job->out, 0, sizeof *job->out, stream);
    if (result != cudaSuccess) return result;
    add_areas<<<striding_blocks_for(rows), THREADS, 0, stream>>>(*job, balances, keys);
    return cudaGetLastError();
}
