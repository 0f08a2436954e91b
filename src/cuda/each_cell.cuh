/* each_cell.cuh: a kernel for any result whose cells can each be found alone. */
#ifndef LIN_CUDA_EACH_CELL_CUH
#define LIN_CUDA_EACH_CELL_CUH

#include "cuda/grid.cuh"

constexpr int CELLS_IN_FLIGHT = 4;

/* out[i, j] = rule(i, j).
 *
 * Neighbouring threads take neighbouring cells, so writes coalesce. Each thread finds all its cells
 * before it stores one, which keeps several loads in flight.
 * Limit: memory bandwidth, unless the rule divides or loops. */
template <typename cell_rule>
__global__ void __launch_bounds__(THREADS) each_cell(cell_rule rule, lin_tile out)
{
    cursor cell((int64_t)blockIdx.x * THREADS * CELLS_IN_FLIGHT + threadIdx.x, THREADS, out.cols);
    double values[CELLS_IN_FLIGHT];
    int64_t offsets[CELLS_IN_FLIGHT];
#pragma unroll
    for (int k = 0; k < CELLS_IN_FLIGHT; k++, cell.advance()) {
        bool inside = cell.row < out.rows;
        offsets[k] = inside ? cell.row * out.stride + cell.col : -1;
        values[k] = inside ? rule((int)cell.row, (int)cell.col) : 0;
    }
#pragma unroll
    for (int k = 0; k < CELLS_IN_FLIGHT; k++)
        if (offsets[k] >= 0) out.data[offsets[k]] = values[k];
}

template <typename cell_rule>
cudaError_t launch_each_cell(cudaStream_t stream, cell_rule rule, lin_tile out)
{
    unsigned blocks = divide_up(out.rows * out.cols, THREADS * CELLS_IN_FLIGHT);
    if (blocks > 0) each_cell<<<blocks, THREADS, 0, stream>>>(rule, out);
    return cudaGetLastError();
}

static __device__ __forceinline__ const double *row_of(const lin_tile &tile, int64_t row)
{
    return tile.data + row * tile.stride;
}

#endif
