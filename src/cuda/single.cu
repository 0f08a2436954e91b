/* Each kernel here reads its operands once and writes its result. Limit: memory bandwidth. */
#define LIN_REAL float
#include "cuda/grid.cuh"
#include "cuda/single.h"

namespace
{

struct operands {
    lin_tile tiles[LIN_MAX_INPUTS];
};

/* A dimension of 1 is stretched. */
__device__ float cell_of(const lin_tile &tile, int64_t row, int64_t col)
{
    if (!tile.data) return (float)tile.immediate;
    return (float)tile.data[(tile.rows == 1 ? 0 : row * tile.stride) + (tile.cols == 1 ? 0 : col)];
}

__device__ int64_t own_cell()
{
    return (int64_t)blockIdx.x * THREADS + threadIdx.x;
}

__global__ void cellwise(lin_cell_fn fn, operands in, lin_tile out)
{
    int64_t row = own_cell() / out.cols, col = own_cell() % out.cols;
    if (row >= out.rows) return;
    out.data[row * out.stride + col] =
        lin_cell(fn, cell_of(in.tiles[0], row, col), cell_of(in.tiles[1], row, col),
                 cell_of(in.tiles[2], row, col));
}

__global__ void narrow(lin_tile from, float *to)
{
    int64_t cell = own_cell();
    if (cell < from.rows * from.cols) to[cell] = cell_of(from, cell / from.cols, cell % from.cols);
}

__global__ void widen(const float *from, lin_tile to)
{
    int64_t cell = own_cell();
    if (cell < to.rows * to.cols) to.data[cell / to.cols * to.stride + cell % to.cols] = from[cell];
}

unsigned blocks_for(lin_tile tile)
{
    return divide_up(tile.rows * tile.cols, THREADS);
}

} // namespace

cudaError_t lin_launch_single_cellwise(cudaStream_t stream, lin_cell_fn fn, const lin_tile *inputs,
                                       int count, lin_tile out)
{
    operands in = {};
    for (int i = 0; i < count; i++)
        in.tiles[i] = inputs[i];
    cellwise<<<blocks_for(out), THREADS, 0, stream>>>(fn, in, out);
    return cudaGetLastError();
}

cudaError_t lin_launch_narrow(cudaStream_t stream, lin_tile from, float *to)
{
    narrow<<<blocks_for(from), THREADS, 0, stream>>>(from, to);
    return cudaGetLastError();
}

cudaError_t lin_launch_widen(cudaStream_t stream, const float *from, lin_tile to)
{
    widen<<<blocks_for(to), THREADS, 0, stream>>>(from, to);
    return cudaGetLastError();
}
