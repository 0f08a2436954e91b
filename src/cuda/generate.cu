/* generate.cu: seq() and rand(), equal to the CPU's. */
#include "cuda/grid.cuh"

namespace
{

constexpr int BAND_CELLS = THREADS * 64; /* of a rand() block, for one block of threads */

__global__ void __launch_bounds__(THREADS) seq_by_index(double from, double step, lin_tile out)
{
    int64_t i = (int64_t)blockIdx.x * THREADS + threadIdx.x;
    if (i < out.rows) out.data[i] = i == 0 ? from : from + i * step;
}

/* Each sum rounds the one before it, so one thread does all. Limit: the latency of an addition. */
__global__ void seq_by_adding(double from, double step, lin_tile out)
{
    for (int64_t i = 0; i < out.rows; i++, from += step)
        out.data[i] = from;
}

/* Whether no sum of the sequence rounds, so that a product gives the same cells. */
bool adds_exactly(double from, double step, int64_t count)
{
    int exponent = 0;
    double reach = fabs(from) + fabs(step) * count;
    frexp(reach, &exponent);
    double grain = ldexp(1, exponent - 52);
    return isfinite(reach) && fmod(from, grain) == 0 && fmod(step, grain) == 0;
}

__global__ void draw_block_seeds(uint64_t seed, lin_rand_range range, uint64_t *seeds)
{
    lin_well generator;
    lin_rand_block_seeds(&generator, seed, range);
    for (int64_t i = 0, count = lin_rand_part_count(range); i < count; i++)
        seeds[i] = lin_well_next64(&generator);
}

/* Band blockIdx.y of part blockIdx.x. Each thread jumps to its own cells of the block's stream.
 *
 * Traffic: writes 8 bytes a cell.
 * Limit: memory bandwidth for uniform cells; log, sin and cos for normal ones. */
template <lin_pdf pdf>
__global__ void __launch_bounds__(THREADS)
    rand_by_jumping(lin_rand spec, const uint64_t *seeds, lin_lcg_jump jump, lin_rand_range range)
{
    lin_rand_part part = lin_rand_part_at(range, blockIdx.x);
    lin_tile block = part.cells;
    int before = part.rows_before * block.cols;
    int first = blockIdx.y * BAND_CELLS + threadIdx.x;
    int end = LIN_MIN(block.rows * block.cols, (blockIdx.y + 1) * BAND_CELLS);
    if (first >= end) return;

    lin_lcg state = pdf == LIN_PDF_UNIFORM
                        ? lin_rand_uniform_state(seeds[blockIdx.x], before + first)
                        : lin_rand_normal_state(seeds[blockIdx.x], before + first);
    cursor cell(first, THREADS, block.cols);
    for (int k = first; k < end; k += THREADS, cell.advance()) {
        double *to = &block.data[cell.row * block.stride + cell.col];
        if (pdf == LIN_PDF_UNIFORM) {
            *to = lin_rand_uniform(&spec, state);
        } else {
            lin_lcg spent = state;
            lin_normal_pair pair = lin_rand_normal_pair(&spent);
            *to = (before + k) % 2 ? pair.cosine : pair.sine;
        }
        state = lin_lcg_advance(state, jump);
    }
}

/* Under a mask, and for Poisson cells, each draw depends on those before it in its block.
 * Limit: one thread for each block of a million cells. */
__global__ void rand_in_order(lin_rand spec, const uint64_t *seeds, lin_rand_range range)
{
    lin_rand_fill_part(&spec, seeds[blockIdx.x], lin_rand_part_at(range, blockIdx.x));
}

} // namespace

cudaError_t lin_launch_seq(cudaStream_t stream, double from, double step, lin_tile out)
{
    if (adds_exactly(from, step, out.rows))
        seq_by_index<<<divide_up(out.rows, THREADS), THREADS, 0, stream>>>(from, step, out);
    else
        seq_by_adding<<<1, 1, 0, stream>>>(from, step, out);
    return cudaGetLastError();
}

cudaError_t lin_launch_random(cudaStream_t stream, lin_rand spec, uint64_t *seeds,
                              lin_rand_range range)
{
    unsigned parts = lin_rand_part_count(range);
    draw_block_seeds<<<1, 1, 0, stream>>>(spec.seed, range, seeds);
    if (spec.sparsity < 1 || spec.pdf == LIN_PDF_POISSON) {
        rand_in_order<<<parts, 1, 0, stream>>>(spec, seeds, range);
        return cudaGetLastError();
    }
    int64_t side = LIN_RAND_BLOCK;
    int64_t largest = LIN_MIN(range.cells.rows, side) * LIN_MIN(range.cells.cols, side);
    dim3 grid(parts, divide_up(largest, BAND_CELLS));
    auto kernel = spec.pdf == LIN_PDF_UNIFORM ? rand_by_jumping<LIN_PDF_UNIFORM>
                                              : rand_by_jumping<LIN_PDF_NORMAL>;
    kernel<<<grid, THREADS, 0, stream>>>(spec, seeds, lin_rand_cells_jump(THREADS), range);
    return cudaGetLastError();
}
