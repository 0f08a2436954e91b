/* growth_rows.cu: the passes over all rows that begin and end a tree.
 *
 * Limit: memory bandwidth. Together they move 44 bytes a row with packed gradients. */
#include "cuda/trees/growth.cuh"

namespace
{

constexpr int BLOCKS_PER_PROCESSOR = 8;
constexpr int ROWS_PER_THREAD = 4;
constexpr int TABLED_NODES = 2048;

__device__ int64_t first_item()
{
    return (int64_t)blockIdx.x * THREADS + threadIdx.x;
}

__device__ int64_t item_step()
{
    return (int64_t)gridDim.x * THREADS;
}

/* One atomic for each block, since all blocks share the address. */
__device__ void add_over_block(word64 *to, word64 value)
{
    __shared__ word64 warps[THREADS / WARP];
    value = warp_total(value);
    __syncthreads();
    if (threadIdx.x % WARP == 0) warps[threadIdx.x / WARP] = value;
    __syncthreads();
    if (threadIdx.x >= WARP) return;
    value = warp_total(threadIdx.x < THREADS / WARP ? warps[threadIdx.x] : 0);
    if (threadIdx.x == 0) atomicAdd(to, value);
}

__global__ void __launch_bounds__(THREADS) begin(JOB lin_growth job)
{
    await_last_kernel();
    if (first_item() == 0) lin_begin_tree(&job);
    for (int64_t bin = first_item(); bin < job.total_bins; bin += item_step())
        job.histograms[0][bin] = {0, 0};
}

__global__ void __launch_bounds__(THREADS) measure(JOB lin_growth job)
{
    __shared__ uint32_t largest[2];
    await_last_kernel();
    if (threadIdx.x < 2) largest[threadIdx.x] = 0;
    __syncthreads();
    uint32_t g = 0, h = 0;
#pragma unroll ROWS_PER_THREAD
    for (int64_t row = first_item(); row < job.rows; row += item_step()) {
        lin_gradient gradient = job.gradients[row];
        bool counts = lin_row_weight(&job, row) != 0;
        g = max(g, counts ? lin_magnitude_bits(gradient.g) : 0);
        h = max(h, counts ? lin_magnitude_bits(gradient.h) : 0);
    }
    g = warp_greatest(g);
    h = warp_greatest(h);
    if (threadIdx.x % WARP < 2) atomicMax(&largest[threadIdx.x % WARP], threadIdx.x % WARP ? h : g);
    __syncthreads();
    if (threadIdx.x < 2) atomicMax(&job.header->largest[threadIdx.x], largest[threadIdx.x]);
}

__global__ void __launch_bounds__(THREADS) count(JOB lin_growth job)
{
    await_last_kernel();
    uint32_t largest_g = job.header->largest[0], largest_h = job.header->largest[1];
    word64 g = 0, h = 0;
#pragma unroll ROWS_PER_THREAD
    for (int64_t row = first_item(); row < job.rows; row += item_step()) {
        lin_gradient gradient = job.gradients[row];
        float weight = lin_row_weight(&job, row);
        g += lin_count_row(&job, largest_g, gradient.g, weight);
        h += lin_count_row(&job, largest_h, gradient.h, weight);
    }
    add_over_block(&job.header->ample[0], g);
    add_over_block(&job.header->ample[1], h);
}

__global__ void __launch_bounds__(THREADS, 4) quantise(JOB lin_growth job)
{
    await_last_kernel();
    const lin_scale scale = lin_scale_of(&job, job.header);
    const lin_gradient *__restrict__ gradients = job.gradients;
    lin_sums total = {0, 0};
    word64 rows = 0;
    int64_t end = job.page.first_row + job.page.rows;
    for (int64_t first = job.page.first_row + first_item(); first < end;
         first += ROWS_PER_THREAD * item_step()) {
        lin_gradient loaded[ROWS_PER_THREAD];
#pragma unroll
        for (int k = 0; k < ROWS_PER_THREAD; k++)
            loaded[k] = gradients[LIN_MIN(first + k * item_step(), end - 1)];
#pragma unroll
        for (int k = 0; k < ROWS_PER_THREAD; k++) {
            int64_t row = first + k * item_step();
            if (row >= end) break;
            bool in_bag = lin_in_bag(&job, row);
            lin_sums fixed = {0, 0};
            if (in_bag)
                fixed = lin_fix_row(&scale, loaded[k], job.weights ? &job.weights[row] : nullptr);
            if (scale.packed)
                static_cast<uint32_t *>(job.fixed)[row] = lin_pack(fixed);
            else
                static_cast<lin_sums *>(job.fixed)[row] = fixed;
            job.positions[row] = in_bag ? 0 : LIN_OUT_OF_BAG;
            total = lin_sums_add(total, fixed);
            rows += in_bag;
        }
    }
    add_over_block(reinterpret_cast<word64 *>(&job.nodes[0].sums.g), total.g);
    add_over_block(reinterpret_cast<word64 *>(&job.nodes[0].sums.h), total.h);
    add_over_block(&job.nodes[0].rows, rows);
    if (first_item() == 0) page_counts(job)[0] = job.page.rows;
}

__global__ void __launch_bounds__(THREADS) apply(JOB lin_growth job)
{
    __shared__ float values[TABLED_NODES];
    await_last_kernel();
    int tabled = min(job.header->node_count, TABLED_NODES);
    for (int node = threadIdx.x; node < tabled; node += THREADS)
        values[node] = lin_leaf_of(&job, node)->value;
    __syncthreads();
    const uint32_t *__restrict__ positions = job.positions;
    float *__restrict__ margins = job.margins;
#pragma unroll ROWS_PER_THREAD
    for (int64_t row = first_item(); row < job.rows; row += item_step()) {
        uint32_t node = positions[row] & ~LIN_OUT_OF_BAG;
        margins[row] += node < TABLED_NODES ? values[node] : lin_leaf_of(&job, node)->value;
    }
}

__global__ void __launch_bounds__(THREADS) walk(JOB lin_walk job)
{
    int64_t row = first_item();
    if (row < job.page.rows) job.margins[job.page.first_row + row] += lin_walk_row(&job, row);
}

__global__ void __launch_bounds__(THREADS) fill(lin_fill job)
{
    if (first_item() < job.count) job.margins[first_item()] = job.value;
}

cudaError_t launch_over(void (*kernel)(lin_growth), int64_t items, lin_launch_target queue,
                        const lin_growth *job)
{
    unsigned blocks =
        resident_blocks(queue, items, THREADS * ROWS_PER_THREAD, BLOCKS_PER_PROCESSOR);
    return launch(kernel, {blocks}, queue, *job);
}

} // namespace

bool lin_growth_kernels_wait(void)
{
    cudaFuncAttributes built;
    return cudaFuncGetAttributes(&built, begin) == cudaSuccess && built.ptxVersion >= 90;
}

cudaError_t lin_launch_tree_begin(lin_launch_target queue, const lin_growth *job)
{
    return launch_over(begin, job->total_bins, queue, job);
}

cudaError_t lin_launch_tree_measure(lin_launch_target queue, const lin_growth *job)
{
    return launch_over(measure, job->rows, queue, job);
}

cudaError_t lin_launch_tree_count(lin_launch_target queue, const lin_growth *job)
{
    return launch_over(count, job->rows, queue, job);
}

cudaError_t lin_launch_tree_quantise(lin_launch_target queue, const lin_growth *job)
{
    return launch_over(quantise, job->page.rows, queue, job);
}

cudaError_t lin_launch_tree_apply(lin_launch_target queue, const lin_growth *job)
{
    return launch_over(apply, job->rows, queue, job);
}

cudaError_t lin_launch_tree_walk(lin_launch_target queue, const lin_walk *job)
{
    walk<<<divide_up(job->page.rows, THREADS), THREADS, 0, queue.stream>>>(*job);
    return cudaGetLastError();
}

cudaError_t lin_launch_tree_fill(lin_launch_target queue, const lin_fill *job)
{
    fill<<<divide_up(job->count, THREADS), THREADS, 0, queue.stream>>>(*job);
    return cudaGetLastError();
}
