/* growth_histogram.cu: sums the listed rows of all built children in one launch.
 *
 * The work is laid end to end, child by child and group by group, and each block takes an equal
 * stretch of it, whatever the children's sizes. */
#include "cuda/trees/growth.cuh"

namespace
{

constexpr int HISTOGRAM_THREADS = 512;
constexpr int BLOCKS_PER_PROCESSOR = 3;
constexpr int BYTE_BINS = 256;
constexpr int BIN_WORDS = 2 * LIN_GROUP_FEATURES; /* a bin's g for each feature, then its h */
constexpr int TABLE_BYTES = BYTE_BINS * BIN_WORDS * sizeof(uint32_t);
constexpr uint32_t MOST_PACKED_ROWS = 65535; /* whose sums fit 32 bits */
constexpr uint32_t FLUSH_ROWS = 1024;        /* emptying the table costs as much as these */
constexpr int64_t LEAST_STRETCH = 3 * FLUSH_ROWS;

/* A run of one child's rows. */
struct run {
    const uint2 *listed; /* row and packed gradient; NULL for the root, which has every row */
    uint32_t first, end;
    int group;
    lin_sums *histogram;
};

struct schedule {
    uint32_t list_starts[LIN_MOST_EXPANSIONS + 1];
    uint32_t work_starts[LIN_MOST_EXPANSIONS + 1]; /* for one group */
};

__device__ uint32_t work_of(const lin_growth &job, const lin_expansion &expansion, int child)
{
    uint32_t rows = lin_is_built(&expansion, child) ? page_counts(job)[expansion.left + child] : 0;
    return rows > 0 ? rows + FLUSH_ROWS : 0;
}

__device__ void make_schedule(const lin_growth &job, int count, schedule &plan)
{
    for (int e = threadIdx.x; e < count; e += HISTOGRAM_THREADS) {
        lin_expansion expansion = job.expansions[e];
        plan.list_starts[e] = page_counts(job)[max(expansion.parent, 0)];
        plan.work_starts[e] = work_of(job, expansion, 0) + work_of(job, expansion, 1);
    }
    make_offsets(plan.list_starts, count);
    make_offsets(plan.work_starts, count);
}

/* Calls sum(run) for each run in this block's stretch. All its threads take the same path. */
template <class Sum> __device__ void for_each_run(const lin_growth &job, int groups, Sum sum)
{
    __shared__ schedule plan;
    const int count = job.header->expansion_count;
    make_schedule(job, count, plan);
    int64_t total = (int64_t)plan.work_starts[count] * groups;
    int64_t stretch = LIN_MAX(divide_up(total, gridDim.x), LEAST_STRETCH);
    int64_t at = blockIdx.x * stretch, end = LIN_MIN(at + stretch, total);
    if (at >= end) return;

    int e = 0;
    for (int step = LIN_MOST_EXPANSIONS / 2; step > 0; step /= 2)
        if (e + step < count && (int64_t)plan.work_starts[e + step] * groups <= at) e += step;
    while (at < end) {
        while ((int64_t)plan.work_starts[e + 1] * groups <= at)
            e++;
        lin_expansion expansion = job.expansions[e];
        uint32_t both = plan.work_starts[e + 1] - plan.work_starts[e];
        int64_t offset = at - (int64_t)plan.work_starts[e] * groups;
        uint32_t left = work_of(job, expansion, 0), within = offset % both;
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

/* Two threads share a row, 16 features each. Every pair in a warp starts at another feature, so the
 * 32 lanes meet 32 banks whatever the data. */
struct half_row {
    uint32_t words[4];

    __device__ half_row(const lin_growth &job, int group, uint32_t row)
    {
        const uint4 *cells = static_cast<const uint4 *>(job.page.cells);
        uint4 loaded = __ldg(&cells[((int64_t)group * job.page.rows + row) * 2 + threadIdx.x % 2]);
        words[0] = loaded.x, words[1] = loaded.y, words[2] = loaded.z, words[3] = loaded.w;
    }

    /* Calls add(counter) with each of its cells' first counters. */
    template <class Add> __device__ void visit(uint32_t *table, Add add) const
    {
        const int turn = threadIdx.x % WARP / 2, first_feature = threadIdx.x % 2 * 16;
        uint32_t by_two[4], by_one[4];
#pragma unroll
        for (int i = 0; i < 4; i++)
            by_two[i] = turn & 8 ? words[(i + 2) % 4] : words[i];
#pragma unroll
        for (int i = 0; i < 4; i++)
            by_one[i] = turn & 4 ? by_two[(i + 1) % 4] : by_two[i];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            uint32_t turned = __funnelshift_r(by_one[i], by_one[(i + 1) % 4], turn % 4 * 8);
#pragma unroll
            for (int j = 0; j < 4; j++)
                add(&table[(turned >> 8 * j & 0xFF) * BIN_WORDS + first_feature +
                           (turn + 4 * i + j) % 16]);
        }
    }
};

constexpr int ROWS_AT_ONCE = HISTOGRAM_THREADS / 2;

__device__ void add_packed(const lin_growth &job, const run &rows, uint32_t *table)
{
    auto add_row = [table](const half_row &cells, uint32_t word) {
        cells.visit(table, [word](uint32_t *counter) {
            atomicAdd(counter, (uint32_t)((int32_t)word >> 16));
            atomicAdd(counter + LIN_GROUP_FEATURES, word & 0xFFFF);
        });
    };
    uint32_t index = rows.first + threadIdx.x / 2, last = rows.end - 1;
    if (index > last) return;
    /* While one row is added, the next one's cells and the entry after that are on their way. */
    uint2 entry = entry_of(job, rows, index),
          next = entry_of(job, rows, min(index + ROWS_AT_ONCE, last));
    half_row cells(job, rows.group, entry.x);
    for (; index <= last; index += ROWS_AT_ONCE) {
        half_row next_cells(job, rows.group, next.x);
        uint2 after = entry_of(job, rows, min(index + 2 * ROWS_AT_ONCE, last));
        add_row(cells, entry.y);
        cells = next_cells, entry = next, next = after;
    }
}

/* One of g and h, as a low and a high word with a carry between them. */
__device__ void add_wide(const lin_growth &job, const run &rows, bool hessian, uint32_t *table)
{
    for (uint32_t index = rows.first + threadIdx.x / 2; index < rows.end; index += ROWS_AT_ONCE) {
        uint32_t row = rows.listed ? rows.listed[index].x : index;
        lin_sums gradient = wide_gradient(job, row);
        uint64_t value = hessian ? gradient.h : gradient.g;
        half_row(job, rows.group, row).visit(table, [value](uint32_t *counter) {
            uint32_t low = value, old = atomicAdd(counter, low);
            uint32_t high = (uint32_t)(value >> 32) + (old + low < old);
            if (high) atomicAdd(counter + LIN_GROUP_FEATURES, high);
        });
    }
}

enum class content { packed, wide_g, wide_h };

/* Adds the table to the histogram and zeroes it. Four lanes cover a sector: two bins' g and h. */
__device__ void flush(const lin_growth &job, const run &rows, content held, uint32_t *table)
{
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, half = lane % 2;
    const int column = warp % 4 * 8 + lane / 4, index = rows.group * LIN_GROUP_FEATURES + column;
    const bool exists = index < job.feature_count;
    const lin_feature feature = job.features[exists ? index : 0];
    const int bins = exists ? lin_feature_bins(&feature) : 0;
    word64 *out = reinterpret_cast<word64 *>(rows.histogram + feature.first_bin);
    __syncthreads();
    if (held == content::packed || half == (held == content::wide_h)) {
        for (int bin = warp / 4 * 2 + lane / 2 % 2; bin < max(bins, 1);
             bin += HISTOGRAM_THREADS / WARP / 4 * 2) {
            uint32_t *counter = &table[bin * BIN_WORDS + column];
            word64 sum;
            if (held == content::packed) {
                uint32_t word = counter[half * LIN_GROUP_FEATURES];
                sum = half ? (int64_t)word : (int64_t)(int32_t)word;
                counter[half * LIN_GROUP_FEATURES] = 0;
            } else {
                sum = (word64)counter[LIN_GROUP_FEATURES] << 32 | counter[0];
                counter[0] = counter[LIN_GROUP_FEATURES] = 0;
            }
            if (sum != 0 && bin < bins) atomicAdd(&out[2 * bin + half], sum);
        }
    }
    __syncthreads();
}

/* Traffic for a row and a group: 32 bytes of bins and 8 of its list.
 * Limit: that, or two shared-memory atomics for each cell; twice as many with wide gradients. */
__global__ void __launch_bounds__(HISTOGRAM_THREADS,
                                  blocks_that_fit(HISTOGRAM_THREADS, BLOCKS_PER_PROCESSOR))
    histogram_of_bytes(JOB lin_growth job)
{
    extern __shared__ uint4 table_space[];
    if (job.header->done) return;
    for (int i = threadIdx.x; i < TABLE_BYTES / sizeof(uint4); i += HISTOGRAM_THREADS)
        table_space[i] = make_uint4(0, 0, 0, 0);
    uint32_t *table = reinterpret_cast<uint32_t *>(table_space);
    const bool packed = lin_scale_of(&job, job.header).packed;

    for_each_run(job, divide_up(job.feature_count, LIN_GROUP_FEATURES), [&](run rows) {
        for (uint32_t end = rows.end; packed && rows.first < end; rows.first = rows.end) {
            rows.end = min(end, rows.first + MOST_PACKED_ROWS);
            add_packed(job, rows, table);
            flush(job, rows, content::packed, table);
        }
        for (int hessian = 0; !packed && hessian < 2; hessian++) {
            add_wide(job, rows, hessian, table);
            flush(job, rows, hessian ? content::wide_h : content::wide_g, table);
        }
    });
}

/* ---- Any page: straight into the histogram ------------------------------------------------- */

/* A warp for each row. Limit: two global atomics for each stored cell. */
__global__ void __launch_bounds__(HISTOGRAM_THREADS) histogram_of_any(JOB lin_growth job)
{
    if (job.header->done) return;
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

} // namespace

cudaError_t lin_launch_tree_histogram(lin_launch_target queue, const lin_growth *job)
{
    unsigned blocks = queue.processors * BLOCKS_PER_PROCESSOR;
    if (job->page.layout != LIN_PAGE_BYTES ||
        queue.most_shared_bytes < TABLE_BYTES + sizeof(schedule)) {
        histogram_of_any<<<blocks, HISTOGRAM_THREADS, 0, queue.stream>>>(*job);
        return cudaGetLastError();
    }
    if (job->pass == 0)
        cudaFuncSetAttribute(histogram_of_bytes, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             TABLE_BYTES);
    histogram_of_bytes<<<blocks, HISTOGRAM_THREADS, TABLE_BYTES, queue.stream>>>(*job);
    return cudaGetLastError();
}
