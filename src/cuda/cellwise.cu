#include "cuda/grid.cuh"

#include <utility>

namespace
{

constexpr int CELLS_PER_THREAD = 4;

/* A stretched dimension has a stride of 0. */
struct operand {
    const double *data;
    int64_t row_stride, col_stride;
    double immediate;

    __device__ double at(const cursor &cell) const
    {
        return data ? data[cell.row * row_stride + cell.col * col_stride] : immediate;
    }
};

/* out[i, j] = fn(a[i, j], b[i, j], c[i, j]).
 *
 * A thread loads all its cells before it stores one, which keeps loads in flight although `out`
 * may be an input.
 * Traffic: each operand that is not stretched once, and the result.
 * Limit: memory bandwidth, but for pow and the trigonometric functions. */
template <lin_cell_fn fn>
__global__ void __launch_bounds__(THREADS) cellwise(operand a, operand b, operand c, lin_tile out)
{
    cursor cell((int64_t)blockIdx.x * THREADS * CELLS_PER_THREAD + threadIdx.x, THREADS, out.cols);
    double x[CELLS_PER_THREAD], y[CELLS_PER_THREAD], z[CELLS_PER_THREAD];
    int64_t offsets[CELLS_PER_THREAD];
#pragma unroll
    for (int k = 0; k < CELLS_PER_THREAD; k++, cell.advance()) {
        bool inside = cell.row < out.rows;
        offsets[k] = inside ? cell.row * out.stride + cell.col : -1;
        x[k] = inside ? a.at(cell) : 0;
        y[k] = inside ? b.at(cell) : 0;
        z[k] = inside ? c.at(cell) : 0;
    }
#pragma unroll
    for (int k = 0; k < CELLS_PER_THREAD; k++)
        if (offsets[k] >= 0) out.data[offsets[k]] = lin_cell(fn, x[k], y[k], z[k]);
}

using cellwise_kernel = void (*)(operand, operand, operand, lin_tile);

template <int... fns> cellwise_kernel kernel_for(lin_cell_fn fn, std::integer_sequence<int, fns...>)
{
    const cellwise_kernel kernels[] = {cellwise<(lin_cell_fn)fns>...};
    return kernels[fn];
}

} // namespace

cudaError_t lin_launch_cellwise(cudaStream_t stream, lin_cell_fn fn, const lin_tile *inputs,
                                int count, lin_tile out)
{
    operand operands[LIN_MAX_INPUTS] = {};
    for (int i = 0; i < count; i++)
        operands[i] = {inputs[i].data, inputs[i].rows == 1 ? 0 : inputs[i].stride,
                       inputs[i].cols == 1 ? 0 : 1, inputs[i].immediate};
    cellwise_kernel kernel = kernel_for(fn, std::make_integer_sequence<int, LIN_CELL_FNS>());
    unsigned blocks = divide_up(out.rows * out.cols, THREADS * CELLS_PER_THREAD);
    kernel<<<blocks, THREADS, 0, stream>>>(operands[0], operands[1], operands[2], out);
    return cudaGetLastError();
}
