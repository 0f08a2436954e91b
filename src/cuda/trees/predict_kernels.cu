/* predict_kernels.cu: rows through trees. Each margin is summed by one thread, in the trees' order.
 */
#include "cuda/grid.cuh"
#include "cuda/trees/predict.h"

namespace
{

/* Trees that a thread walks at once, so that their loads overlap. */
constexpr int FLIGHT = 4;

constexpr int MOST_ROW_THREADS = 1024;
constexpr int MOST_ROW_SLOTS = 80;
constexpr int64_t FEWEST_ROWS = 1 << 15;
/* What these leave of an SM's memory caches the nodes. */
constexpr int ROW_BYTES = 160 << 10, ROW_CARVEOUT_PERCENT = 70;
constexpr int TILE_BYTES = 72 << 10;
constexpr int MOST_TILE_ROWS = 128;
constexpr int TILE_LEAVES = FLIGHT * THREADS;

static_assert(((LIN_MOST_PACKED_SLOTS + 2) + TILE_LEAVES) * 4 <= 64 << 10,
              "one row fits the shared memory of compute capability 7.5");

__device__ __forceinline__ lin_packed_node load_node(const lin_walk_job &job, uint32_t place)
{
    uint2 pair = __ldg(static_cast<const uint2 *>(job.nodes) + place);
    return {pair.x, pair.y};
}

__device__ __forceinline__ bool is_plain(const lin_walk_rows &rows, lin_slot_source source)
{
    return !rows.doubles && source.recoding_count < 0;
}

__device__ __forceinline__ uint32_t plain_key(const lin_walk_rows &rows, int64_t place)
{
    float cell = __ldg(static_cast<const float *>(rows.cells) + place);
    return cell == rows.missing ? LIN_MISSING_KEY : lin_cell_key(cell);
}

__device__ __forceinline__ uint32_t any_key(const lin_walk_rows &rows, lin_slot_source source,
                                            int64_t place)
{
    return lin_cell_key((float)lin_cell_value(&rows, source, lin_stored_cell(&rows, place)));
}

/* The leaves of trees `first`, `first + step`..., where those from `end` on repeat the last one.
 * The row's key of slot s is keys[s * pitch]. */
template <bool HAS_SETS>
__device__ __forceinline__ void walk(const lin_walk_job &job, const uint32_t *keys, uint32_t pitch,
                                     int first, int step, int end, float (&leaves)[FLIGHT])
{
    const int shift = job.distance_shift;
    const uint32_t slot_bits = (1U << shift) - 4;
    uint32_t places[FLIGHT], words = 0;
    lin_packed_node nodes[FLIGHT];
#pragma unroll
    for (int k = 0; k < FLIGHT; k++) {
        places[k] = __ldg(&job.trees[min(first + k * step, end - 1)].root);
        nodes[k] = load_node(job, places[k]);
        words |= nodes[k].word;
    }
    while (words >> shift) {
        words = 0;
#pragma unroll
        for (int k = 0; k < FLIGHT; k++) {
            /* The slot's bits, left in place, count bytes. */
            uint32_t key = *reinterpret_cast<const uint32_t *>(
                reinterpret_cast<const char *>(keys) + (nodes[k].word & slot_bits) * pitch);
            places[k] +=
                (nodes[k].word >> shift) + lin_packed_goes_right(nodes[k], key, HAS_SETS, job.sets);
            nodes[k] = load_node(job, places[k]);
            words |= nodes[k].word;
        }
    }
#pragma unroll
    for (int k = 0; k < FLIGHT; k++)
        leaves[k] = __uint_as_float(nodes[k].test);
}

/* Margins of many narrow rows: a thread for each row.
 *
 * Keys are [slot][thread] in shared memory, so a thread has a bank to itself and waits for no
 * other. Traffic: the used cells once; the nodes once for each block, from L2. Limit: L1 look-ups,
 * as a warp's lanes spread over a deep level. */
template <bool HAS_SETS>
__global__ void __launch_bounds__(MOST_ROW_THREADS) predict_rows(const lin_walk_job job)
{
    extern __shared__ uint32_t staged[];
    const int64_t row = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= job.rows.count) return;
    uint32_t *keys = staged + threadIdx.x;
    for (int slot = 0; slot < job.rows.slots; slot++) {
        lin_slot_source source = job.rows.sources[slot];
        int64_t place = row * job.rows.stride + source.column;
        keys[slot * blockDim.x] = is_plain(job.rows, source) ? plain_key(job.rows, place)
                                                             : any_key(job.rows, source, place);
    }
    keys[job.rows.slots * blockDim.x] = 0;

    for (int output = 0; output < job.outputs; output++) {
        float sum = job.starts[row * job.start_stride + output];
        const int end = job.output_starts[output + 1];
        for (int first = job.output_starts[output]; first < end; first += FLIGHT) {
            float leaves[FLIGHT];
            walk<HAS_SETS>(job, keys, blockDim.x, first, 1, end, leaves);
#pragma unroll
            for (int k = 0; k < FLIGHT; k++)
                if (first + k < end) sum += leaves[k];
        }
        job.out[row * job.outputs + output] = sum;
    }
}

/* Odd, so that one slot of successive rows lies in different banks. */
LIN_PORTABLE int tile_pitch(int slots)
{
    return (slots + 1) | 1;
}

__device__ __forceinline__ void stage_tile(const lin_walk_rows &rows, int64_t first, int count,
                                           uint32_t *keys)
{
    const int pitch = tile_pitch(rows.slots);
    for (int slot = threadIdx.x; slot < rows.slots; slot += THREADS) {
        lin_slot_source source = rows.sources[slot];
        int64_t place = first * rows.stride + source.column;
        if (is_plain(rows, source)) {
#pragma unroll 8
            for (int i = 0; i < count; i++)
                keys[i * pitch + slot] = plain_key(rows, place + i * rows.stride);
        } else {
            for (int i = 0; i < count; i++)
                keys[i * pitch + slot] = any_key(rows, source, place + i * rows.stride);
        }
    }
    if ((int)threadIdx.x < count) keys[threadIdx.x * pitch + rows.slots] = 0;
}

/* Margins of wide rows, or of few: a block has `tile_rows` rows, a power of two, and its threads
 * share out the trees. Leaves meet in shared memory, where a row's first thread adds them up.
 *
 * Traffic: the used cells once, coalesced; the nodes reached, from L2.
 * Limit: memory bandwidth for wide rows, and else L2. */
template <bool HAS_SETS>
__global__ void __launch_bounds__(THREADS) predict_tiles(const lin_walk_job job, int tile_rows)
{
    extern __shared__ uint32_t staged[];
    float *found = reinterpret_cast<float *>(staged); /* [tree][row] */
    uint32_t *keys = staged + TILE_LEAVES;
    const int64_t first_row = (int64_t)blockIdx.x * tile_rows;
    const int64_t left = job.rows.count - first_row;
    const int count = left < tile_rows ? (int)left : tile_rows;
    stage_tile(job.rows, first_row, count, keys);
    __syncthreads();

    const int own = threadIdx.x % tile_rows, team = threadIdx.x / tile_rows;
    const int teams = THREADS / tile_rows;
    const int64_t row = first_row + own;
    const bool sums = team == 0 && own < count;
    for (int output = 0; output < job.outputs; output++) {
        float sum = sums ? job.starts[row * job.start_stride + output] : 0;
        const int end = job.output_starts[output + 1];
        for (int first = job.output_starts[output]; first < end; first += FLIGHT * teams) {
            if (own < count && first + team < end) {
                float leaves[FLIGHT];
                walk<HAS_SETS>(job, keys + own * tile_pitch(job.rows.slots), 1, first + team, teams,
                               end, leaves);
#pragma unroll
                for (int k = 0; k < FLIGHT; k++)
                    found[k * THREADS + threadIdx.x] = leaves[k];
            }
            __syncthreads();
            const int trees = sums ? min(end - first, FLIGHT * teams) : 0;
#pragma unroll 8
            for (int tree = 0; tree < trees; tree++)
                sum += found[tree * tile_rows + own];
            __syncthreads();
        }
        if (sums) job.out[row * job.outputs + output] = sum;
    }
}

/* Margins by any maker's rules, of dense or sparse rows: a thread for each row.
 *
 * Limit: the latency of a cell's load, or of its search, at every node. */
__global__ void __launch_bounds__(THREADS) predict_exact(const lin_walk_job job)
{
    const int64_t row = (int64_t)blockIdx.x * THREADS + threadIdx.x;
    if (row >= job.rows.count) return;
    for (int output = 0; output < job.outputs; output++) {
        double sum = job.starts[row * job.start_stride + output];
        for (int tree = job.output_starts[output]; tree < job.output_starts[output + 1]; tree++)
            sum = lin_exact_add(&job, job.trees[tree], row, sum);
        job.out[row * job.outputs + output] = (float)sum;
    }
}

__global__ void __launch_bounds__(THREADS) predict_link(const lin_link_job job)
{
    const int64_t row = (int64_t)blockIdx.x * THREADS + threadIdx.x;
    if (row < job.rows) lin_link_row(&job, row);
}

struct card {
    int processors, shared_bytes;
};

template <bool HAS_SETS>
cudaError_t launch_rows(cudaStream_t stream, card gpu, const lin_walk_job &job)
{
    const int room = min(gpu.shared_bytes, ROW_BYTES), row_bytes = (job.rows.slots + 1) * 4;
    /* A large block fetches each node for more rows, but every SM must have blocks. */
    int threads = min(MOST_ROW_THREADS, room / row_bytes / WARP * WARP);
    while (threads > THREADS && job.rows.count / threads < 2 * gpu.processors)
        threads = max(THREADS, threads / 2 / WARP * WARP);
    auto kernel = predict_rows<HAS_SETS>;
    cudaError_t result =
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, room);
    if (result == cudaSuccess)
        result = cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout,
                                      ROW_CARVEOUT_PERCENT);
    if (result != cudaSuccess) return result;
    kernel<<<(unsigned)divide_up(job.rows.count, threads), threads, threads * row_bytes, stream>>>(
        job);
    return cudaGetLastError();
}

template <bool HAS_SETS>
cudaError_t launch_tiles(cudaStream_t stream, card gpu, const lin_walk_job &job)
{
    const int room = min(gpu.shared_bytes, TILE_BYTES);
    auto bytes = [&](int rows) { return (TILE_LEAVES + rows * tile_pitch(job.rows.slots)) * 4; };
    int rows = MOST_TILE_ROWS;
    while (rows > 1 && (bytes(rows) > room || job.rows.count / rows < 2 * gpu.processors))
        rows /= 2;
    auto kernel = predict_tiles<HAS_SETS>;
    cudaError_t result =
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, room);
    if (result != cudaSuccess) return result;
    kernel<<<(unsigned)divide_up(job.rows.count, rows), THREADS, bytes(rows), stream>>>(job, rows);
    return cudaGetLastError();
}

} // namespace

cudaError_t lin_launch_predict_packed(cudaStream_t stream, int ordinal, const lin_walk_job *job)
{
    card gpu;
    cudaError_t result =
        cudaDeviceGetAttribute(&gpu.processors, cudaDevAttrMultiProcessorCount, ordinal);
    if (result == cudaSuccess)
        result = cudaDeviceGetAttribute(&gpu.shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                        ordinal);
    if (result != cudaSuccess) return result;
    if (job->rows.slots < MOST_ROW_SLOTS && job->rows.count >= FEWEST_ROWS)
        return (job->has_sets ? launch_rows<true> : launch_rows<false>)(stream, gpu, *job);
    return (job->has_sets ? launch_tiles<true> : launch_tiles<false>)(stream, gpu, *job);
}

cudaError_t lin_launch_predict_exact(cudaStream_t stream, const lin_walk_job *job)
{
    predict_exact<<<(unsigned)divide_up(job->rows.count, THREADS), THREADS, 0, stream>>>(*job);
    return cudaGetLastError();
}

cudaError_t lin_launch_predict_link(cudaStream_t stream, const lin_link_job *job)
{
    predict_link<<<(unsigned)divide_up(job->rows, THREADS), THREADS, 0, stream>>>(*job);
    return cudaGetLastError();
}
