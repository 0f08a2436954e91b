/* growth_histogram.cu: sums the listed rows of all built children in one launch.
 *
 * The work is laid end to end, child by child and slice by slice of the features, and each block
 * takes an equal stretch of it, whatever the children's sizes. */
#include "cuda/trees/growth.cuh"

#include <type_traits>

namespace
{

constexpr int HISTOGRAM_THREADS = 512;
constexpr int BYTE_BINS = 256;
constexpr int COLUMNS = LIN_GROUP_FEATURES;
constexpr int BIN_WORDS = 2 * COLUMNS; /* a bin's g for each column, then its h */
constexpr int TABLE_BYTES = BYTE_BINS * BIN_WORDS * sizeof(uint32_t);
constexpr uint32_t MOST_PACKED_ROWS = 65535; /* whose sums fit 32 bits */
constexpr uint32_t FLUSH_ROWS = 1024;        /* emptying the table costs as much as these */
/* A page's rows times its groups of features, for each processor, from which a width pays. */
constexpr int64_t ROWS_FOR_16 = 5000, ROWS_FOR_32 = 40000;

/* A run of one child's rows. */
struct run {
    const uint2 *listed; /* row and packed gradient; NULL for the root, which has every row */
    uint32_t first, end;
    int slice;
    lin_sums *histogram;
};

struct schedule {
    uint32_t list_starts[LIN_MOST_EXPANSIONS + 1];
    uint32_t work_starts[LIN_MOST_EXPANSIONS + 1]; /* for one slice */
    uint8_t built[LIN_MOST_EXPANSIONS];            /* a bit for each child */
};

/* Awaits the last kernel, and calls sum(run) for each run in this block's stretch. All its threads
 * take the same path. */
template <class Sum> __device__ void for_each_run(const lin_growth &job, int slices, Sum sum)
{
    __shared__ schedule plan;
    const int count = job.header->expansion_count;
    /* From the first child on, which in pass 0 is the root. */
    const uint32_t *counts = page_counts(job) + max(job.header->node_count - 2 * count, 0);
    auto work_of = [&](int e, int child) {
        uint32_t rows = plan.built[e] >> child & 1 ? counts[2 * e + child] : 0;
        return rows > 0 ? rows + FLUSH_ROWS : 0;
    };
    for (int e = threadIdx.x; e < count; e += blockDim.x) {
        lin_expansion expansion = job.expansions[e];
        plan.list_starts[e] = job.pass == 0 ? 0 : page_counts(job)[expansion.parent];
        plan.built[e] = lin_is_built(&expansion, 0) | lin_is_built(&expansion, 1) << 1;
    }
    make_offsets(plan.list_starts, count);
    await_last_kernel();
    for (int e = threadIdx.x; e < count; e += blockDim.x)
        plan.work_starts[e] = work_of(e, 0) + work_of(e, 1);
    make_offsets(plan.work_starts, count);

    int64_t total = (int64_t)plan.work_starts[count] * slices;
    int64_t stretch = LIN_MAX(divide_up(total, gridDim.x), FLUSH_ROWS);
    int64_t at = blockIdx.x * stretch, end = LIN_MIN(at + stretch, total);
    if (at >= end) return;

    int e = 0;
    for (int step = 1 << (31 - __clz(count)); step > 0; step /= 2)
        if (e + step < count && (int64_t)plan.work_starts[e + step] * slices <= at) e += step;
    while (at < end) {
        while ((int64_t)plan.work_starts[e + 1] * slices <= at)
            e++;
        uint32_t both = plan.work_starts[e + 1] - plan.work_starts[e];
        int64_t offset = at - (int64_t)plan.work_starts[e] * slices;
        uint32_t left = work_of(e, 0), within = offset % both;
        int child = within >= left;
        uint32_t work = child ? both - left : left, rows = work - FLUSH_ROWS;
        if (child) within -= left;
        uint32_t until = LIN_MIN((int64_t)work, within + (end - at));
        at += until - within;
        if (within >= rows) continue;

        const uint2 *listed = reinterpret_cast<const uint2 *>(job.lists) +
                              (child ? plan.list_starts[e + 1] - rows : plan.list_starts[e]);
        sum(run{job.pass == 0 ? nullptr : listed, within, min(until, rows), (int)(offset / both),
                lin_histogram_at(&job, job.pass, 2 * e + child)});
    }
}

/* The row, and its gradient if that is packed. */
__device__ uint2 entry_of(const lin_growth &job, const run &rows, uint32_t index)
{
    if (rows.listed) return __ldg(&rows.listed[index]);
    return make_uint2(index,
                      __ldg(static_cast<const uint32_t *>(job.fixed) + job.page.first_row + index));
}

__device__ lin_sums wide_gradient(const lin_growth &job, uint32_t row)
{
    return static_cast<const lin_sums *>(job.fixed)[job.page.first_row + row];
}

/* ---- A byte a cell: through shared memory -------------------------------------------------- */

/* The table has a column for each bank. A block sums WIDTH features at a time, and if they are
 * fewer than the columns, it has several copies of each. */
template <int WIDTH> struct row_part {
    static constexpr int CELLS = LIN_MIN(WIDTH, 16), WORDS = CELLS / 4;
    static constexpr int THREADS_PER_ROW = WIDTH / CELLS;
    static constexpr int ROWS_AT_ONCE = HISTOGRAM_THREADS / THREADS_PER_ROW;

    uint32_t words[WORDS];

    static __device__ row_part load(const lin_growth &job, int slice, uint32_t row)
    {
        const unsigned feature = slice * WIDTH + threadIdx.x % THREADS_PER_ROW * CELLS;
        const void *first =
            static_cast<const uint8_t *>(job.page.cells) + lin_dense_index(&job.page, row, feature);
        const auto cells =
            __ldg(static_cast<const std::conditional_t<WORDS == 4, uint4, uint2> *>(first));
        row_part part;
        memcpy(part.words, &cells, sizeof cells);
        return part;
    }

    /* Calls add(counter) with each cell's first counter. Every lane starts at another column, so
     * the 32 lanes meet 32 banks whatever the data. */
    template <class Add> __device__ void visit(uint32_t *table, Add add) const
    {
        constexpr int SIDE_BY_SIDE = WARP / CELLS;
        const int turn = threadIdx.x % WARP / SIDE_BY_SIDE;
        const int first_column = threadIdx.x % SIDE_BY_SIDE * CELLS;
        row_part turned = *this;
#pragma unroll
        for (int step = WORDS / 2; step > 0; step /= 2) {
            const row_part before = turned;
#pragma unroll
            for (int i = 0; i < WORDS; i++)
                turned.words[i] =
                    turn & (4 * step) ? before.words[(i + step) % WORDS] : before.words[i];
        }
#pragma unroll
        for (int i = 0; i < WORDS; i++) {
            uint32_t bins =
                __funnelshift_r(turned.words[i], turned.words[(i + 1) % WORDS], turn % 4 * 8);
#pragma unroll
            for (int j = 0; j < 4; j++)
                add(&table[(bins >> 8 * j & 0xFF) * BIN_WORDS + first_column +
                           (turn + 4 * i + j) % CELLS]);
        }
    }
};

template <int WIDTH>
__device__ void add_packed(const lin_growth &job, const run &rows, uint32_t *table)
{
    using part = row_part<WIDTH>;
    constexpr int IN_FLIGHT = COLUMNS / WIDTH, STEP = IN_FLIGHT * part::ROWS_AT_ONCE;
    uint32_t index = rows.first + threadIdx.x / part::THREADS_PER_ROW, last = rows.end - 1;
    if (index > last) return;
    auto entry_at = [&](uint32_t first, int k) {
        return entry_of(job, rows, min(first + k * part::ROWS_AT_ONCE, last));
    };
    /* While a row is added, the next one's cells and the entry after that are on their way. */
    uint2 entry[IN_FLIGHT], next[IN_FLIGHT];
    part cells[IN_FLIGHT];
#pragma unroll
    for (int k = 0; k < IN_FLIGHT; k++)
        entry[k] = entry_at(index, k), next[k] = entry_at(index + STEP, k);
#pragma unroll
    for (int k = 0; k < IN_FLIGHT; k++)
        cells[k] = part::load(job, rows.slice, entry[k].x);
    for (; index <= last; index += STEP) {
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; k++) {
            if (index + k * part::ROWS_AT_ONCE > last) return;
            const part next_cells = part::load(job, rows.slice, next[k].x);
            const uint2 after = entry_at(index + 2 * STEP, k);
            cells[k].visit(table, [word = entry[k].y](uint32_t *counter) {
                atomicAdd(counter, (uint32_t)((int32_t)word >> 16));
                atomicAdd(counter + COLUMNS, word & 0xFFFF);
            });
            cells[k] = next_cells, entry[k] = next[k], next[k] = after;
        }
    }
}

/* One of g and h, as a low and a high word with a carry between them. */
template <int WIDTH>
__device__ void add_wide(const lin_growth &job, const run &rows, bool hessian, uint32_t *table)
{
    using part = row_part<WIDTH>;
    for (uint32_t index = rows.first + threadIdx.x / part::THREADS_PER_ROW; index < rows.end;
         index += part::ROWS_AT_ONCE) {
        uint32_t row = rows.listed ? rows.listed[index].x : index;
        lin_sums gradient = wide_gradient(job, row);
        uint64_t value = hessian ? gradient.h : gradient.g;
        part::load(job, rows.slice, row).visit(table, [value](uint32_t *counter) {
            uint32_t low = value, old = atomicAdd(counter, low);
            uint32_t high = (uint32_t)(value >> 32) + (old + low < old);
            if (high) atomicAdd(counter + COLUMNS, high);
        });
    }
}

enum class content { packed, wide_g, wide_h };

__device__ void clear(uint32_t *table)
{
    for (int i = threadIdx.x; i < TABLE_BYTES / sizeof(uint4); i += HISTOGRAM_THREADS)
        reinterpret_cast<uint4 *>(table)[i] = make_uint4(0, 0, 0, 0);
}

/* The sum over a column's copies of a bin's g (0) or h (1). Neighbours start at different ones. */
template <int WIDTH, content HELD>
__device__ word64 sum_of_copies(const uint32_t *counters, int half)
{
    constexpr int COPIES = COLUMNS / WIDTH;
    word64 sum = 0;
#pragma unroll
    for (int copy = 0; copy < COPIES; copy++) {
        const uint32_t *counter = counters + (copy + threadIdx.x) % COPIES * WIDTH;
        if (HELD == content::packed) {
            const uint32_t word = counter[half * COLUMNS];
            sum += half ? (int64_t)word : (int64_t)(int32_t)word;
        } else {
            sum += (word64)counter[COLUMNS] << 32 | counter[0];
        }
    }
    return sum;
}

/* Adds the table to the histogram. Eight lanes cover two sectors: four bins' g and h. */
template <int WIDTH, content HELD>
__device__ void flush(const lin_growth &job, const run &rows, const uint32_t *table)
{
    constexpr int BINS_AT_ONCE = HISTOGRAM_THREADS / 2 / WIDTH, IN_FLIGHT = 4;
    const int half = threadIdx.x % 2, column = threadIdx.x / 8 % WIDTH;
    const int index = rows.slice * WIDTH + column;
    const lin_feature feature = job.features[min(index, job.feature_count - 1)];
    const bool takes_part = HELD == content::packed || half == (HELD == content::wide_h);
    const int bins = takes_part && index < job.feature_count ? lin_feature_bins(&feature) : 0;
    word64 *out = reinterpret_cast<word64 *>(rows.histogram + feature.first_bin) + half;
    __syncthreads();
#pragma unroll 1
    for (int first = threadIdx.x / 8 / WIDTH * 4 + threadIdx.x / 2 % 4; first < bins;
         first += IN_FLIGHT * BINS_AT_ONCE) {
        word64 sums[IN_FLIGHT];
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; k++)
            sums[k] = sum_of_copies<WIDTH, HELD>(
                &table[(first + k * BINS_AT_ONCE) * BIN_WORDS + column], half);
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; k++) {
            const int bin = first + k * BINS_AT_ONCE;
            if (sums[k] != 0 && bin < bins) atomicAdd(&out[2 * bin], sums[k]);
        }
    }
}

/* A narrow slice has more rows in flight, and needs the registers for them. */
constexpr int blocks_per_processor(int width)
{
    return width == COLUMNS ? 3 : 2;
}

/* Traffic for a row and a slice: 32 bytes of bins and 8 of its list.
 * Limit: that, or two shared-memory atomics for each cell; twice as many with wide gradients. */
template <int WIDTH>
__global__ void __launch_bounds__(HISTOGRAM_THREADS,
                                  blocks_that_fit(HISTOGRAM_THREADS, blocks_per_processor(WIDTH)))
    histogram_of_bytes(JOB lin_growth job)
{
    extern __shared__ uint4 table_space[];
    uint32_t *table = reinterpret_cast<uint32_t *>(table_space);
    if (job.header->done) return await_last_kernel();
    const bool packed = lin_scale_of(&job, job.header).packed;
    clear(table);
    bool used = false;
    auto empty_table = [&] {
        if (used) {
            __syncthreads();
            clear(table);
            __syncthreads();
        }
        used = true;
        return table;
    };

    for_each_run(job, divide_up(job.feature_count, WIDTH), [&](run rows) {
        for (uint32_t end = rows.end; packed && rows.first < end; rows.first = rows.end) {
            rows.end = min(end, rows.first + MOST_PACKED_ROWS);
            add_packed<WIDTH>(job, rows, empty_table());
            flush<WIDTH, content::packed>(job, rows, table);
        }
        if (packed) return;
        add_wide<WIDTH>(job, rows, false, empty_table());
        flush<WIDTH, content::wide_g>(job, rows, table);
        add_wide<WIDTH>(job, rows, true, empty_table());
        flush<WIDTH, content::wide_h>(job, rows, table);
    });
}

/* ---- Any page: straight into the histogram ------------------------------------------------- */

/* A warp for each row. Limit: two global atomics for each stored cell. */
__global__ void __launch_bounds__(HISTOGRAM_THREADS) histogram_of_any(JOB lin_growth job)
{
    if (job.header->done) return await_last_kernel();
    const bool packed = lin_scale_of(&job, job.header).packed;
    const bool sparse = job.page.layout == LIN_PAGE_SPARSE;
    for_each_run(job, 1, [&](const run &rows) {
        for (uint32_t index = rows.first + threadIdx.x / WARP; index < rows.end;
             index += HISTOGRAM_THREADS / WARP) {
            uint2 entry = entry_of(job, rows, index);
            lin_sums gradient = packed ? lin_unpack(entry.y) : wide_gradient(job, entry.x);
            int64_t first = sparse ? job.page.row_starts[entry.x] : 0;
            int64_t end = sparse ? job.page.row_starts[entry.x + 1] : job.feature_count;
            for (int64_t i = first + threadIdx.x % WARP; i < end; i += WARP) {
                int64_t bin = sparse ? static_cast<const uint32_t *>(job.page.cells)[i]
                                     : job.features[i].first_bin +
                                           lin_page_bin(&job.page, job.features, entry.x, i);
                atomicAdd(reinterpret_cast<word64 *>(&rows.histogram[bin].g), (word64)gradient.g);
                atomicAdd(reinterpret_cast<word64 *>(&rows.histogram[bin].h), (word64)gradient.h);
            }
        }
    });
}

template <int WIDTH> cudaError_t launch_on_bytes(lin_launch_target queue, const lin_growth *job)
{
    if (job->pass == 0)
        cudaFuncSetAttribute(histogram_of_bytes<WIDTH>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             TABLE_BYTES);
    const unsigned blocks = queue.processors * blocks_per_processor(WIDTH);
    return launch(histogram_of_bytes<WIDTH>, {blocks, HISTOGRAM_THREADS, TABLE_BYTES}, queue, *job);
}

} // namespace

cudaError_t lin_launch_tree_histogram(lin_launch_target queue, const lin_growth *job)
{
    if (job->page.layout != LIN_PAGE_BYTES ||
        queue.most_shared_bytes < TABLE_BYTES + sizeof(schedule))
        return launch(
            histogram_of_any,
            {(unsigned)queue.processors * blocks_per_processor(COLUMNS), HISTOGRAM_THREADS}, queue,
            *job);
    /* Narrow slices read a row more often, but leave less to flush. */
    const int64_t share =
        job->page.rows * divide_up(job->feature_count, COLUMNS) / queue.processors;
    if (share < ROWS_FOR_16) return launch_on_bytes<8>(queue, job);
    return (share < ROWS_FOR_32 ? launch_on_bytes<16> : launch_on_bytes<32>)(queue, job);
}
