#include "cuda/grid.cuh"

namespace
{

/* out[cell] = the fold of parts[cell][0] to parts[cell][count - 1], for item blockIdx.y.
 *
 * A warp for each cell. Limit: the launch; there is little to read. */
__global__ void __launch_bounds__(THREADS) join(lin_parts all)
{
    const lin_part item = all.items[blockIdx.y];
    const int64_t cell = ((int64_t)blockIdx.x * THREADS + threadIdx.x) / WARP;
    if (cell >= item.cells) return;
    auto fold = [fn = item.fn](double a, double b) {
        return fn == LIN_CELL_ADD        ? a + b
               : fn == LIN_CELL_MULTIPLY ? a * b
               : fn == LIN_CELL_MIN      ? lin_cell(LIN_CELL_MIN, a, b, 0)
                                         : lin_cell(LIN_CELL_MAX, a, b, 0);
    };
    double total = lin_cell_identity(item.fn);
    for (int part = threadIdx.x % WARP; part < item.count; part += WARP)
        total = fold(total, item.parts[cell * item.count + part]);
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        total = fold(total, __shfl_down_sync(ALL_LANES, total, distance));
    if (threadIdx.x % WARP == 0) item.out[cell] = total;
}

} // namespace

cudaError_t lin_launch_join(cudaStream_t stream, lin_parts parts)
{
    int64_t most = 0;
    for (int i = 0; i < parts.count; i++)
        most = LIN_MAX(most, parts.items[i].cells);
    join<<<dim3(divide_up(most * WARP, THREADS), parts.count), THREADS, 0, stream>>>(parts);
    return cudaGetLastError();
}
