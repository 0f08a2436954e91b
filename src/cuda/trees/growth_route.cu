#include "cuda/trees/growth.cuh"

namespace
{

constexpr int ROUTE_THREADS = 512;
constexpr int BLOCKS_PER_PROCESSOR = 3;
constexpr int ZEROED_AT_ONCE = 4 * ROUTE_THREADS;
constexpr int RECENT_NODES = 4096;

struct rule {
    int32_t feature, last_left, value_bins;
    bool missing_left, categorical, searched;
    uint8_t built; /* a bit for each child */
};

struct routing {
    rule rules[LIN_MOST_EXPANSIONS];
    uint32_t starts[LIN_MOST_EXPANSIONS + 1]; /* of each expansion's part of the lists */
    uint32_t tally[2 * LIN_MOST_EXPANSIONS];  /* each child's rows in this tile */
    uint32_t before[2 * LIN_MOST_EXPANSIONS]; /* and in the tiles counted before it */
    int16_t expansion_of[RECENT_NODES];       /* for the nodes just below the first child, or -1 */
};

__device__ void load_rules(const lin_growth &job, int count, int first_child, routing &table)
{
    for (int e = threadIdx.x; e < count; e += ROUTE_THREADS) {
        lin_expansion expansion = job.expansions[e];
        const lin_tree_split &split = job.nodes[expansion.parent].split;
        table.rules[e] = {
            split.feature,
            split.bin,
            job.features[split.feature].value_bins,
            split.missing_left,
            split.kind != LIN_SPLIT_VALUE,
            expansion.searched,
            (uint8_t)(lin_is_built(&expansion, 0) | lin_is_built(&expansion, 1) << 1)};
        table.starts[e] = page_counts(job)[expansion.parent];
        table.tally[2 * e] = table.tally[2 * e + 1] = 0;
        int age = first_child - 1 - expansion.parent;
        if (age < RECENT_NODES) table.expansion_of[age] = e;
    }
    make_offsets(table.starts, count);
}

/* The expansion that splits the node in this pass, or -1. */
__device__ int expansion_of(const lin_growth &job, const routing &table, int first_child, int node)
{
    int age = first_child - 1 - node;
    if (age < RECENT_NODES) return table.expansion_of[age];
    int left = job.nodes[node].left;
    return left >= first_child ? (left - first_child) / 2 : -1;
}

/* From the last block back, since those have the fewest rows. */
__device__ void zero_histograms(const lin_growth &job, const routing &table, int count)
{
    int64_t parts = divide_up(job.total_bins, ZEROED_AT_ONCE);
    for (int64_t item = gridDim.x - 1 - blockIdx.x; item < count * parts; item += gridDim.x) {
        int e = item / parts;
        int64_t first = item % parts * ZEROED_AT_ONCE,
                end = LIN_MIN(first + ZEROED_AT_ONCE, job.total_bins);
        for (int child = 0; child < 2; child++) {
            if (!(table.rules[e].built >> child & 1)) continue;
            lin_sums *bins = lin_histogram_at(&job, job.pass, 2 * e + child);
            for (int64_t bin = first + threadIdx.x; bin < end; bin += ROUTE_THREADS)
                bins[bin] = {0, 0};
        }
    }
}

/* Reserves the tile's places in each child's list. */
__device__ void count_tile(const lin_growth &job, routing &table, int count, int first_child)
{
    __syncthreads();
    for (int slot = threadIdx.x; slot < 2 * count; slot += ROUTE_THREADS) {
        uint32_t rows = table.tally[slot];
        if (rows == 0) continue;
        table.tally[slot] = 0;
        table.before[slot] = atomicAdd(&page_counts(job)[first_child + slot], rows);
        if (job.rules.min_child_samples > 0)
            atomicAdd(&job.nodes[first_child + slot].rows, (word64)rows);
    }
    __syncthreads();
}

/* Moves each row whose node is expanded to a child, and lists it if that child is built.
 *
 * Traffic for a row: its position, and if it moves, a sector of its bins, its gradient and its new
 * position; 8 more bytes if it is listed. Limit: memory bandwidth, since all of it is in order. */
template <lin_page_layout layout, int ROWS_PER_THREAD>
__global__ void __launch_bounds__(ROUTE_THREADS,
                                  blocks_that_fit(ROUTE_THREADS, BLOCKS_PER_PROCESSOR))
    route(JOB lin_growth job)
{
    constexpr int TILE_ROWS = ROUTE_THREADS * ROWS_PER_THREAD;
    __shared__ routing table;
    for (int i = threadIdx.x; i < min(job.node_capacity, RECENT_NODES); i += ROUTE_THREADS)
        table.expansion_of[i] = -1;
    __syncthreads();
    await_last_kernel();
    const int count = job.header->expansion_count;
    if (job.header->done || count == 0) return;
    const int first_child = job.header->node_count - 2 * count;
    const bool packed = lin_scale_of(&job, job.header).packed;
    load_rules(job, count, first_child, table);
    if (job.page_index == 0) zero_histograms(job, table, count);

    lin_page page = job.page;
    page.layout = layout;
    uint32_t *positions = job.positions + page.first_row;
    const uint32_t *words = static_cast<const uint32_t *>(job.fixed) + page.first_row;
    uint2 *lists = reinterpret_cast<uint2 *>(job.lists);

    for (int64_t tile = (int64_t)blockIdx.x * TILE_ROWS; tile < page.rows;
         tile += (int64_t)gridDim.x * TILE_ROWS) {
        const uint32_t first = tile + threadIdx.x;
        uint32_t position[ROWS_PER_THREAD], word[ROWS_PER_THREAD], place[ROWS_PER_THREAD];
        int slot[ROWS_PER_THREAD], bin[ROWS_PER_THREAD];
#pragma unroll
        for (int k = 0; k < ROWS_PER_THREAD; k++)
            position[k] = positions[min(first + k * ROUTE_THREADS, page.rows - 1U)];
#pragma unroll
        for (int k = 0; k < ROWS_PER_THREAD; k++) {
            uint32_t row = first + k * ROUTE_THREADS;
            int e = row < page.rows
                        ? expansion_of(job, table, first_child, position[k] & ~LIN_OUT_OF_BAG)
                        : -1;
            slot[k] = 2 * e;
            bin[k] = e < 0 ? 0 : lin_page_bin(&page, job.features, row, table.rules[e].feature);
            word[k] = e >= 0 && packed && table.rules[e].searched ? words[row] : 0;
        }
#pragma unroll
        for (int k = 0; k < ROWS_PER_THREAD; k++) {
            if (slot[k] < 0) continue;
            const rule split = table.rules[slot[k] / 2];
            uint32_t out_of_bag = position[k] & LIN_OUT_OF_BAG;
            const uint32_t *set =
                split.categorical ? job.sets + (int64_t)(position[k] ^ out_of_bag) * job.set_words
                                  : nullptr;
            int child =
                lin_goes_right(bin[k], split.value_bins, split.last_left, split.missing_left, set);
            slot[k] += child;
            positions[first + k * ROUTE_THREADS] = (first_child + slot[k]) | out_of_bag;
            if (!out_of_bag && split.built >> child & 1) {
                place[k] = atomicAdd(&table.tally[slot[k]], 1);
                continue;
            }
            if (!out_of_bag && split.searched) atomicAdd(&table.tally[slot[k]], 1);
            slot[k] = -1;
        }
        count_tile(job, table, count, first_child);
#pragma unroll
        for (int k = 0; k < ROWS_PER_THREAD; k++) {
            if (slot[k] < 0) continue;
            uint32_t index = table.before[slot[k]] + place[k];
            int e = slot[k] / 2;
            lists[slot[k] % 2 ? table.starts[e + 1] - 1 - index : table.starts[e] + index] =
                make_uint2(first + k * ROUTE_THREADS, word[k]);
        }
    }
}

template <int ROWS_PER_THREAD>
cudaError_t launch_route(lin_launch_target queue, const lin_growth *job)
{
    auto kernel = job->page.layout == LIN_PAGE_BYTES    ? route<LIN_PAGE_BYTES, ROWS_PER_THREAD>
                  : job->page.layout == LIN_PAGE_SHORTS ? route<LIN_PAGE_SHORTS, ROWS_PER_THREAD>
                                                        : route<LIN_PAGE_SPARSE, ROWS_PER_THREAD>;
    int64_t most_zeroed =
        job->total_bins * LIN_MIN(job->most_expansions, 1 << LIN_MIN(job->pass - 1, 20));
    int64_t wanted = divide_up(job->page.rows, ROWS_PER_THREAD * ROUTE_THREADS) +
                     divide_up(most_zeroed, ZEROED_AT_ONCE);
    return launch(kernel, {resident_blocks(queue, wanted, 1, BLOCKS_PER_PROCESSOR), ROUTE_THREADS},
                  queue, *job);
}

} // namespace

cudaError_t lin_launch_tree_route(lin_launch_target queue, const lin_growth *job)
{
    bool thread_for_each =
        job->page.rows <= queue.processors * BLOCKS_PER_PROCESSOR * ROUTE_THREADS;
    return (thread_for_each ? launch_route<1> : launch_route<4>)(queue, job);
}
