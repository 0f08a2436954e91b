/* kernels.h: the host's kernels, and what they share. graph/backend.h says what each computes. */
#ifndef LIN_CPU_KERNELS_H
#define LIN_CPU_KERNELS_H

#include "cpu/blas.h"
#include "cpu/vector_math.h"
#include "graph/backend.h"

/* The back end's state: libraries, each opened at first use. */
typedef struct lin_cpu {
    lin_blas blas;
    lin_vector_math vector_math;
} lin_cpu;

lin_kernel_fn lin_cpu_cellwise;
lin_kernel_fn lin_cpu_reduce_all;
lin_kernel_fn lin_cpu_reduce_rows;
lin_kernel_fn lin_cpu_reduce_cols;
lin_kernel_fn lin_cpu_row_index;
lin_kernel_fn lin_cpu_product;
lin_kernel_fn lin_cpu_transpose;
lin_kernel_fn lin_cpu_solve;
lin_kernel_fn lin_cpu_seq;
lin_kernel_fn lin_cpu_rand;
lin_kernel_fn lin_cpu_fused;

/* The families that have a header of their own in graph/. */
extern const lin_kernel lin_cpu_reordering_kernels[], lin_cpu_sampling_kernels[],
    lin_cpu_cumulative_kernels[], lin_cpu_group_kernels[], lin_cpu_distinct_kernels[],
    lin_cpu_quantile_kernels[], lin_cpu_factor_kernels[], lin_cpu_spectrum_kernels[],
    lin_cpu_fourier_kernels[], lin_cpu_convolution_kernels[], lin_cpu_pooling_kernels[],
    lin_cpu_sparse_kernels[];

/* An input whose `data` can be read even if it is immediate. */
static inline lin_tile lin_cpu_input(lin_call *call, int index)
{
    lin_tile tile = call->inputs[index];
    if (!tile.data) tile.data = &call->inputs[index].immediate;
    return tile;
}

/* A cell of a tile that has it, or that is a single cell. */
static inline double lin_cpu_cell(lin_tile tile, int64_t row, int64_t col)
{
    return tile.data[tile.rows == 1 && tile.cols == 1 ? 0 : row * tile.stride + col];
}

#endif
