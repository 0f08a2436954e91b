/* generate.c: matrices made from parameters alone. */
#include "cpu/grid.h"
#include "cpu/kernels.h"
#include "cpu/simd.h"
#include "graph/random.h"
#include "graph/sequence.h"

/* out[i] = out[i - 1] + step, which is how SystemDS rounds it.
 *
 * Traffic: writes 8 bytes a cell.
 * Limit: the latency of an addition. */
lin_status lin_cpu_seq(lin_call *call, lin_error *err)
{
    (void)err;
    double value = lin_seq_first(call);
    double step = call->params[LIN_SEQ_STEP].real;
    for (int64_t i = 0; i < call->output.rows; i++) {
        call->output.data[i] = value;
        value += step;
    }
    return LIN_OK;
}

/* ---- rand ---------------------------------------------------------------------------------- */

enum { LANES = 32, FEW_BLOCKS = 64 };

typedef struct generation {
    lin_rand spec;
    lin_rand_range range;
    const uint64_t *seeds;    /* one for each block */
    bool direct;              /* any cell can be reached by a jump, so tasks may share a block */
    int64_t band_rows, bands; /* a task is one band of one block */
    lin_lcg_jump lane_jump;   /* as a constant, it would be multiplied by slow shifts */
} generation;

/* Makes `count` adjacent cells, and returns the state of the next. Each lane is the same
 * generator, one cell further on, and they all jump LANES cells at a time. */
LIN_VECTORISED static lin_lcg fill_uniform_run(const generation *job, lin_lcg state,
                                               double *restrict out, int64_t count)
{
    double min = job->spec.min;
    double range = job->spec.range;
    int64_t done = 0;
    if (count > 2 * LANES) {
        lin_lcg_jump jump = job->lane_jump;
        lin_lcg firsts[LANES];
        lin_lcg seconds[LANES];
        for (int l = 0; l < LANES; l++) {
            firsts[l] = lin_lcg_step(state);
            seconds[l] = state = lin_lcg_step(firsts[l]);
        }
        for (; done + LANES <= count; done += LANES) {
            state = seconds[LANES - 1];
            for (int l = 0; l < LANES; l++) {
                out[done + l] = min + range * lin_lcg_fraction(firsts[l], seconds[l]);
                firsts[l] = lin_lcg_advance(firsts[l], jump);
                seconds[l] = lin_lcg_advance(seconds[l], jump);
            }
        }
    }
    for (; done < count; done++)
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an output is never immediate */
        out[done] = min + range * lin_lcg_uniform(&state);
    return state;
}

/* `first` is the number, within its block, of the band's first cell. */
static void fill_uniform(const generation *job, uint64_t seed, int64_t first, lin_tile band)
{
    if (lin_tile_is_contiguous(&band)) band = lin_tile_over(band.data, 1, band.rows * band.cols);
    lin_lcg state = lin_rand_uniform_state(seed, first);
    for (int64_t i = 0; i < band.rows; i++)
        state = fill_uniform_run(job, state, band.data + i * band.stride, band.cols);
}

static void fill_normal(uint64_t seed, int64_t first, lin_tile band)
{
    lin_lcg state = lin_rand_normal_state(seed, first);
    lin_normal_pair pair = lin_rand_normal_pair(&state);
    bool sine = first % 2 == 0;
    for (int64_t i = 0; i < band.rows; i++) {
        for (int64_t j = 0; j < band.cols; j++) {
            band.data[i * band.stride + j] = sine ? pair.sine : pair.cosine;
            if (sine) pair = lin_rand_normal_pair(&state);
            sine = !sine;
        }
    }
}

static void generate_task(void *shared, size_t task, int worker)
{
    (void)worker;
    const generation *job = shared;
    int64_t index = (int64_t)task / job->bands;
    int64_t row = (int64_t)task % job->bands * job->band_rows;
    lin_rand_part part = lin_rand_part_at(job->range, index);
    lin_tile block = part.cells;
    if (row >= block.rows) return;

    lin_tile band =
        lin_tile_part(block, row, 0, LIN_MIN(job->band_rows, block.rows - row), block.cols);
    int64_t first = (part.rows_before + row) * block.cols;
    if (!job->direct)
        lin_rand_fill_part(&job->spec, job->seeds[index], part);
    else if (job->spec.pdf == LIN_PDF_UNIFORM)
        fill_uniform(job, job->seeds[index], first, band);
    else
        fill_normal(job->seeds[index], first, band);
}

/* The cells that graph/random.h defines.
 *
 * Traffic: writes 8 bytes a cell.
 * Limit: for dense uniform cells, two 64-bit products each; for normal cells, libm. A masked or
 *   Poisson block is serial, so few blocks leave threads idle. */
lin_status lin_cpu_rand(lin_call *call, lin_error *err)
{
    lin_rand_range range = lin_rand_range_of(call);
    int64_t blocks = lin_rand_part_count(range);
    uint64_t few_seeds[FEW_BLOCKS];
    void *space = few_seeds;
    if (blocks > FEW_BLOCKS)
        LIN_TRY(call->scratch(call, (size_t)blocks * sizeof(uint64_t), &space, err));
    uint64_t *seeds = space;

    generation job = {.spec = lin_rand_of(call->params),
                      .range = range,
                      .seeds = seeds,
                      .lane_jump = lin_rand_cells_jump(LANES)};
    lin_well well;
    lin_rand_block_seeds(&well, job.spec.seed, range);
    for (int64_t i = 0; i < blocks; i++)
        seeds[i] = lin_well_next64(&well);

    int64_t rows = LIN_MIN(range.cells.rows, LIN_RAND_BLOCK);
    int64_t cols = LIN_MIN(range.cells.cols, LIN_RAND_BLOCK);
    job.direct = job.spec.sparsity >= 1 && job.spec.pdf != LIN_PDF_POISSON;
    /* Many blocks are tasks enough, and keep threads off each other's fresh pages. */
    bool share_blocks = job.direct && blocks <= FEW_BLOCKS;
    job.band_rows = share_blocks ? LIN_TASK_CELLS / cols : rows;
    job.bands = lin_parts(rows, job.band_rows);
    lin_parallel_for(call->threads, (size_t)(blocks * job.bands), generate_task, &job);
    return LIN_OK;
}
