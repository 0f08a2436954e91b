#include "cuda/grid.cuh"

namespace
{

constexpr int MOST_CELLS = 5120; /* of [a, b], in shared memory */

/* The row from `k` down whose cell in column k is largest. */
__device__ int pivot_row(const double *system, int n, int width, int k)
{
    int best = k;
    for (int i = k + 1; i < n; i++)
        if (fabs(system[i * width + k]) > fabs(system[best * width + k])) best = i;
    return best;
}

/* x = solve(a, b), by Gaussian elimination with partial pivoting in one block's shared memory.
 *
 * It saves loading cuSOLVER, which takes longer than thousands of such systems.
 * Limit: four barriers for each of the n columns. */
__global__ void __launch_bounds__(THREADS)
    small_solve(lin_tile a, lin_tile b, lin_tile x, int *singular)
{
    __shared__ double system[MOST_CELLS];
    const int n = a.rows, sides = b.cols, width = n + sides;
    for (int cell = threadIdx.x; cell < n * width; cell += THREADS) {
        int i = cell / width, j = cell % width;
        system[cell] = j < n ? a.data[i * a.stride + j] : b.data[i * b.stride + j - n];
    }

    for (int k = 0; k < n; k++) {
        __syncthreads();
        int best = pivot_row(system, n, width, k);
        double pivot = system[best * width + k];
        if (threadIdx.x == 0) *singular = pivot == 0;
        if (pivot == 0) return;
        __syncthreads();
        for (int j = k + threadIdx.x; j < width; j += THREADS) {
            double displaced = system[k * width + j];
            system[k * width + j] = system[best * width + j];
            system[best * width + j] = displaced;
        }
        __syncthreads();
        int rest = width - k - 1;
        for (int cell = threadIdx.x; cell < (n - k - 1) * rest; cell += THREADS) {
            int i = k + 1 + cell / rest, j = k + 1 + cell % rest;
            system[i * width + j] -= system[i * width + k] / pivot * system[k * width + j];
        }
    }

    for (int k = n - 1; k >= 0; k--) {
        __syncthreads();
        for (int cell = threadIdx.x; cell < (k + 1) * sides; cell += THREADS) {
            int i = cell / sides, j = cell % sides;
            double solved = system[k * width + n + j] / system[k * width + k];
            if (i == k)
                x.data[k * x.stride + j] = solved;
            else
                system[i * width + n + j] -= system[i * width + k] * solved;
        }
    }
}

__global__ void __launch_bounds__(THREADS) find_nan(lin_tile x, int *found)
{
    bool seen = false;
    for (int64_t col = threadIdx.x; col < x.cols; col += THREADS)
        seen |= isnan(x.data[blockIdx.x * x.stride + col]);
    if (__syncthreads_or(seen) && threadIdx.x == 0) *found = 1;
}

} // namespace

bool lin_is_small_system(lin_tile b)
{
    return b.rows * (b.rows + b.cols) <= MOST_CELLS;
}

cudaError_t lin_launch_small_solve(cudaStream_t stream, lin_tile a, lin_tile b, lin_tile x,
                                   int *singular)
{
    small_solve<<<1, THREADS, 0, stream>>>(a, b, x, singular);
    return cudaGetLastError();
}

cudaError_t lin_launch_find_nan(cudaStream_t stream, lin_tile x, int *found)
{
    find_nan<<<x.rows, THREADS, 0, stream>>>(x, found);
    return cudaGetLastError();
}
