#include "cuda/grid.cuh"

namespace
{

constexpr int SIDE = WARP;

/* out = t(x), through squares of shared memory so that reads and writes both coalesce.
 * With `mirror`, only cells below the diagonal are written, and `out` may be `x`.
 *
 * Traffic: reads 8mn bytes, writes 8mn.
 * Limit: memory bandwidth. Lanes idle when a side is under 32. */
template <bool mirror>
__global__ void __launch_bounds__(THREADS) transpose(lin_tile x, lin_tile out)
{
    __shared__ double square[SIDE][SIDE + 1]; /* the padding spreads a column over the banks */
    int64_t across = divide_up(x.cols, SIDE);
    int64_t top = blockIdx.x / across * SIDE, left = blockIdx.x % across * SIDE;
    if (mirror && top > left) return;
    int lane = threadIdx.x % SIDE;

    for (int k = threadIdx.x / SIDE; k < SIDE; k += THREADS / SIDE)
        if (top + k < x.rows && left + lane < x.cols)
            square[k][lane] = x.data[(top + k) * x.stride + left + lane];
    __syncthreads();
    for (int k = threadIdx.x / SIDE; k < SIDE; k += THREADS / SIDE)
        if (left + k < out.rows && top + lane < out.cols && (!mirror || left + k > top + lane))
            out.data[(left + k) * out.stride + top + lane] = square[lane][k];
}

unsigned squares_of(lin_tile x)
{
    return divide_up(x.rows, SIDE) * divide_up(x.cols, SIDE);
}

} // namespace

cudaError_t lin_launch_transpose(cudaStream_t stream, lin_tile x, lin_tile out)
{
    if (x.rows == 1 || x.cols == 1) {
        /* A vector's cells keep their order. */
        lin_tile same_shape = {out.data, x.rows, x.cols, x.cols, 0};
        return lin_launch_cellwise(stream, LIN_CELL_COPY, &x, 1, same_shape);
    }
    transpose<false><<<squares_of(x), THREADS, 0, stream>>>(x, out);
    return cudaGetLastError();
}

cudaError_t lin_launch_mirror(cudaStream_t stream, lin_tile square)
{
    transpose<true><<<squares_of(square), THREADS, 0, stream>>>(square, square);
    return cudaGetLastError();
}
