#include "cuda/grid.cuh"
#include "cuda/sparse.h"

namespace
{

constexpr int CELLS_PER_THREAD = 8;

unsigned blocks_for(int64_t cells)
{
    return divide_up(cells, THREADS * CELLS_PER_THREAD);
}

__device__ cursor first_cell(int64_t cols)
{
    return cursor((int64_t)blockIdx.x * THREADS + threadIdx.x, (int64_t)gridDim.x * THREADS, cols);
}

__global__ void __launch_bounds__(THREADS) narrow_starts(lin_csr x, int32_t *starts)
{
    for (cursor at = first_cell(1); at.row <= x.rows; at.advance())
        starts[at.row] = (int32_t)x.starts[at.row];
}

/* Counts are whole numbers, so the order of the atomics does not show.
 *
 * Traffic: reads the dense factor once. */
__global__ void __launch_bounds__(THREADS) count_specials(lin_tile dense, unsigned *specials)
{
    for (cursor at = first_cell(dense.cols); at.row < dense.rows; at.advance())
        if (lin_is_special(dense.data[at.row * dense.stride + at.col]))
            atomicAdd(&specials[at.col], 1U);
}

/* Traffic: next to none if the dense factor is finite. */
__global__ void __launch_bounds__(THREADS) mend(lin_sparse_product job, const unsigned *specials)
{
    for (cursor at = first_cell(job.out.cols); at.row < job.out.rows; at.advance())
        lin_mend_product(&job, at.row, at.col, specials[at.col]);
}

} // namespace

cudaError_t lin_launch_narrow_starts(cudaStream_t stream, const lin_csr *x, int32_t *starts)
{
    narrow_starts<<<blocks_for(x->rows + 1), THREADS, 0, stream>>>(*x, starts);
    return cudaGetLastError();
}

cudaError_t lin_launch_mend_product(cudaStream_t stream, const lin_sparse_product *job,
                                    unsigned *specials)
{
    const lin_tile dense = job->dense, out = job->out;
    cudaError_t cleared = cudaMemsetAsync(specials, 0, dense.cols * sizeof *specials, stream);
    if (cleared != cudaSuccess) return cleared;
    count_specials<<<blocks_for(dense.rows * dense.cols), THREADS, 0, stream>>>(dense, specials);
    mend<<<blocks_for(out.rows * out.cols), THREADS, 0, stream>>>(*job, specials);
    return cudaGetLastError();
}
