/* grid.cuh: what the kernels share: block sizes, and a walk over a tile without division. */
#ifndef LIN_CUDA_GRID_CUH
#define LIN_CUDA_GRID_CUH

#include "cuda/launch.h"

constexpr int WARP = 32;
constexpr int THREADS = 256;
constexpr unsigned ALL_LANES = 0xFFFFFFFF;

LIN_PORTABLE int64_t divide_up(int64_t count, int64_t size)
{
    return (count + size - 1) / size;
}

/* A cell's row and column, moved on by a fixed number of cells at a time. */
struct cursor {
    int64_t row, col;
    int64_t cols, row_step, col_step;

    __device__ cursor(int64_t cell, int64_t step, int64_t cols)
        : row(cell / cols), col(cell % cols), cols(cols), row_step(step / cols),
          col_step(step % cols)
    {
    }

    __device__ void advance()
    {
        row += row_step;
        col += col_step;
        if (col >= cols) {
            col -= cols;
            row++;
        }
    }
};

#endif
