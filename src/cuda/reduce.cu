/* reduce.cu: aggregates, and products with a vector, which are weighted sums.
 *
 * Traffic: every kernel reads its matrix once. Limit: memory bandwidth.
 * Work that one pass cannot spread over the GPU is cut into chunks, and a second pass of the same
 * kind folds their partial results. */
#include "cuda/grid.cuh"
#include "graph/row_index.h"

namespace
{

constexpr int64_t ENOUGH_BLOCKS = 2048; /* to fill the largest GPU twice */
constexpr int64_t LEAST_CELLS_PER_THREAD = 16;
constexpr int64_t LONG_ROW = 4096; /* from here a row gets whole blocks */

template <lin_cell_fn fn, bool weighted> struct fold {
    static __device__ double start()
    {
        return lin_cell_identity(fn);
    }

    static __device__ double join(double a, double b)
    {
        return lin_cell(fn, a, b, 0);
    }

    static __device__ double term(const lin_reduction &job, int64_t row, int64_t col, int64_t along)
    {
        double cell = __ldg(&job.x.data[row * job.x.stride + col]);
        return weighted ? cell * __ldg(&job.weights[along * job.weight_stride]) : cell;
    }

    /* The first of each `lanes` neighbouring threads gets their total. */
    static __device__ double across_lanes(double value, int lanes)
    {
        for (int distance = lanes / 2; distance > 0; distance /= 2)
            value = join(value, __shfl_down_sync(ALL_LANES, value, distance, lanes));
        return value;
    }

    /* Threads `width` apart are joined, and the first `width` get the totals. */
    static __device__ double across_block(double value, int width)
    {
        __shared__ double values[THREADS];
        values[threadIdx.x] = value;
        for (int distance = THREADS / 2; distance >= width; distance /= 2) {
            __syncthreads();
            if (threadIdx.x < distance)
                values[threadIdx.x] = value = join(value, values[threadIdx.x + distance]);
        }
        return value;
    }
};

/* out[block] = the fold of every gridDim.x-th run of THREADS cells. */
template <class F>
__global__ void __launch_bounds__(THREADS) fold_all(lin_reduction job, double *out)
{
    int64_t first = (int64_t)blockIdx.x * THREADS + threadIdx.x,
            step = (int64_t)gridDim.x * THREADS;
    int64_t cells = job.x.rows * job.x.cols;
    cursor cell(first, step, LIN_MAX(job.x.cols, 1));
    double total = F::start();
#pragma unroll 4
    for (int64_t k = first; k < cells; k += step, cell.advance())
        total = F::join(total, F::term(job, cell.row, cell.col, 0));
    total = F::across_block(total, 1);
    if (threadIdx.x == 0) out[blockIdx.x] = total;
}

/* out[i] = the fold of row i, by `lanes` threads of one warp. */
template <class F>
__global__ void __launch_bounds__(THREADS)
    fold_short_rows(lin_reduction job, int lanes, double *out)
{
    int64_t row = (int64_t)blockIdx.x * (THREADS / lanes) + threadIdx.x / lanes;
    int lane = threadIdx.x % lanes, cols = row < job.x.rows ? job.x.cols : 0;
    double total = F::start();
#pragma unroll 4
    for (int col = lane; col < cols; col += lanes)
        total = F::join(total, F::term(job, row, col, col));
    total = F::across_lanes(total, lanes);
    if (lane == 0 && row < job.x.rows) out[row] = total;
}

/* out[i, chunk] = the fold of every gridDim.y-th run of THREADS cells of row i. */
template <class F>
__global__ void __launch_bounds__(THREADS) fold_long_rows(lin_reduction job, double *out)
{
    int64_t row = blockIdx.x, step = (int64_t)gridDim.y * THREADS;
    double total = F::start();
#pragma unroll 4
    for (int64_t col = blockIdx.y * THREADS + threadIdx.x; col < job.x.cols; col += step)
        total = F::join(total, F::term(job, row, col, col));
    total = F::across_block(total, 1);
    if (threadIdx.x == 0) out[row * gridDim.y + blockIdx.y] = total;
}

/* out[chunk, j] = the fold of column j over a chunk's rows. A block is `width` columns wide. */
template <class F>
__global__ void __launch_bounds__(THREADS) fold_cols(lin_reduction job, int width, double *out)
{
    int height = THREADS / width;
    int64_t col = (int64_t)blockIdx.x * width + threadIdx.x % width;
    int64_t rows = col < job.x.cols ? job.x.rows : 0, step = (int64_t)gridDim.y * height;
    double total = F::start();
#pragma unroll 8
    for (int64_t row = blockIdx.y * height + threadIdx.x / width; row < rows; row += step)
        total = F::join(total, F::term(job, row, col, row));
    total = F::across_block(total, width);
    if (threadIdx.x < width && col < job.x.cols) out[blockIdx.y * job.x.cols + col] = total;
}

/* out[i] = the column, from 1, of row i's extreme. A few very long rows leave the GPU idle. */
__global__ void __launch_bounds__(THREADS)
    row_index(lin_cell_fn fn, lin_tile x, int lanes, double *out)
{
    int64_t row = (int64_t)blockIdx.x * (THREADS / lanes) + threadIdx.x / lanes;
    int lane = threadIdx.x % lanes;
    lin_extreme best = lin_extreme_start(fn);
    for (int64_t col = lane; row < x.rows && col < x.cols; col += lanes)
        best = lin_extreme_join(fn, best, {x.data[row * x.stride + col], col});
    for (int distance = lanes / 2; distance > 0; distance /= 2)
        best = lin_extreme_join(fn, best,
                                {__shfl_down_sync(ALL_LANES, best.value, distance, lanes),
                                 __shfl_down_sync(ALL_LANES, best.col, distance, lanes)});
    if (lane == 0 && row < x.rows) out[row] = best.col + 1;
}

/* ---- Grids --------------------------------------------------------------------------------- */

int power_of_two_for(int64_t count, int most)
{
    int power = 1;
    while (power < count && power < most)
        power *= 2;
    return power;
}

int lanes_for_row(lin_tile x)
{
    return power_of_two_for(divide_up(x.cols, 4), WARP);
}

int width_for_cols(lin_tile x)
{
    return power_of_two_for(x.cols, WARP);
}

/* Into how many chunks to cut `length` cells, when there are `blocks` blocks for each chunk. */
int64_t chunks_for(int64_t length, int threads_along, int64_t blocks)
{
    int64_t chunks = length / (threads_along * LEAST_CELLS_PER_THREAD);
    return LIN_MAX(1, LIN_MIN(chunks, ENOUGH_BLOCKS / blocks));
}

int64_t chunks_of(lin_fold_axis axis, lin_tile x)
{
    if (axis == LIN_FOLD_ALL) return chunks_for(x.rows * x.cols, THREADS, 1);
    if (axis == LIN_FOLD_EACH_ROW)
        return x.cols < LONG_ROW ? 1 : chunks_for(x.cols, THREADS, x.rows);
    int width = width_for_cols(x);
    return chunks_for(x.rows, THREADS / width, divide_up(x.cols, width));
}

lin_tile partials_of(lin_fold_axis axis, lin_tile x, double *data)
{
    int64_t chunks = chunks_of(axis, x);
    if (axis == LIN_FOLD_EACH_COL) return {data, chunks, x.cols, x.cols, 0};
    return {data, axis == LIN_FOLD_ALL ? 1 : x.rows, chunks, chunks, 0};
}

template <class F>
void launch_pass(cudaStream_t stream, lin_fold_axis axis, lin_reduction job, unsigned chunks,
                 double *out)
{
    if (axis == LIN_FOLD_ALL) {
        fold_all<F><<<chunks, THREADS, 0, stream>>>(job, out);
    } else if (axis == LIN_FOLD_EACH_COL) {
        int width = width_for_cols(job.x);
        dim3 grid(divide_up(job.x.cols, width), chunks);
        fold_cols<F><<<grid, THREADS, 0, stream>>>(job, width, out);
    } else if (job.x.cols >= LONG_ROW) {
        fold_long_rows<F><<<dim3(job.x.rows, chunks), THREADS, 0, stream>>>(job, out);
    } else {
        int lanes = lanes_for_row(job.x);
        unsigned blocks = divide_up(job.x.rows, THREADS / lanes);
        fold_short_rows<F><<<blocks, THREADS, 0, stream>>>(job, lanes, out);
    }
}

cudaError_t run_pass(cudaStream_t stream, lin_fold_axis axis, lin_reduction job, unsigned chunks,
                     double *out)
{
    auto launch = job.weights                   ? launch_pass<fold<LIN_CELL_ADD, true>>
                  : job.fn == LIN_CELL_ADD      ? launch_pass<fold<LIN_CELL_ADD, false>>
                  : job.fn == LIN_CELL_MULTIPLY ? launch_pass<fold<LIN_CELL_MULTIPLY, false>>
                  : job.fn == LIN_CELL_MIN      ? launch_pass<fold<LIN_CELL_MIN, false>>
                                                : launch_pass<fold<LIN_CELL_MAX, false>>;
    launch(stream, axis, job, chunks, out);
    return cudaGetLastError();
}

} // namespace

int64_t lin_reduction_partials(lin_fold_axis axis, lin_tile x)
{
    lin_tile partials = partials_of(axis, x, nullptr);
    return chunks_of(axis, x) == 1 ? 0 : partials.rows * partials.cols;
}

cudaError_t lin_launch_reduce(cudaStream_t stream, lin_fold_axis axis, lin_reduction job,
                              double *partials, double *out)
{
    int64_t chunks = chunks_of(axis, job.x);
    if (chunks > 1) {
        cudaError_t status = run_pass(stream, axis, job, chunks, partials);
        if (status != cudaSuccess) return status;
        job = {job.fn, partials_of(axis, job.x, partials), nullptr, 0};
    }
    return run_pass(stream, axis, job, 1, out);
}

cudaError_t lin_launch_row_index(cudaStream_t stream, lin_cell_fn fn, lin_tile x, double *out)
{
    int lanes = lanes_for_row(x);
    row_index<<<divide_up(x.rows, THREADS / lanes), THREADS, 0, stream>>>(fn, x, lanes, out);
    return cudaGetLastError();
}
