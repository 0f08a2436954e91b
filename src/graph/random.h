/* random.h: the cells of a seeded rand(), equal to SystemDS's on every back end.
 *
 * The matrix is cut into blocks of 1000 x 1000, numbered row by row. Each takes the next
 * lin_well_next64 of lin_rand_block_seeds as its seed, and fills its cells row by row.
 * lin_rand_fill_part does that for any distribution. Without a mask, uniform and normal cells can
 * also be reached directly, so that many threads can share a block.
 *
 * Compile without FMA contraction: min + range * u must round twice. */
#ifndef LIN_GRAPH_RANDOM_H
#define LIN_GRAPH_RANDOM_H

#include "graph/backend.h"
#include "graph/double_double.h"
#include "graph/random_poisson.h"

enum { LIN_RAND_BLOCK = 1000 };

typedef struct lin_rand {
    lin_pdf pdf;
    double min, range; /* of the uniform distribution */
    double lambda;     /* the mean of the Poisson distribution */
    double sparsity;   /* the share of cells that get a value */
    uint64_t seed;
} lin_rand;

LIN_PORTABLE lin_rand lin_rand_of(const lin_param *params)
{
    double max = params[LIN_RAND_MAX].real;
    lin_rand spec;
    spec.pdf = (lin_pdf)params[LIN_RAND_PDF].integer;
    spec.min = params[LIN_RAND_MIN].real;
    spec.range = max == spec.min ? 0 : max - spec.min; /* they may both be infinite */
    spec.lambda = params[LIN_RAND_LAMBDA].real;
    spec.sparsity = params[LIN_RAND_SPARSITY].real;
    spec.seed = (uint64_t)params[LIN_RAND_SEED].integer;
    return spec;
}

/* ---- Blocks -------------------------------------------------------------------------------- */

/* The rows that are wanted of a matrix. */
typedef struct lin_rand_range {
    lin_tile cells;
    int64_t first_row, matrix_rows;
} lin_rand_range;

/* What a range has of one block. */
typedef struct lin_rand_part {
    lin_tile cells;
    int64_t rows_before, block_rows;
} lin_rand_part;

LIN_PORTABLE lin_rand_range lin_rand_range_of(const lin_call *call)
{
    lin_rand_range range = {call->output, call->first_row, call->params[LIN_RAND_ROWS].integer};
    return range;
}

LIN_PORTABLE int64_t lin_rand_blocks_along(int64_t extent)
{
    return (extent + LIN_RAND_BLOCK - 1) / LIN_RAND_BLOCK;
}

LIN_PORTABLE int64_t lin_rand_blocks_before(lin_rand_range range)
{
    return range.first_row / LIN_RAND_BLOCK * lin_rand_blocks_along(range.cells.cols);
}

LIN_PORTABLE int64_t lin_rand_part_count(lin_rand_range range)
{
    return lin_rand_blocks_along(range.first_row % LIN_RAND_BLOCK + range.cells.rows) *
           lin_rand_blocks_along(range.cells.cols);
}

LIN_PORTABLE lin_rand_part lin_rand_part_at(lin_rand_range range, int64_t index)
{
    int64_t size = LIN_RAND_BLOCK, across = lin_rand_blocks_along(range.cells.cols);
    int64_t block_row = (range.first_row / size + index / across) * size;
    int64_t col = index % across * size, top = LIN_MAX(block_row, range.first_row);
    int64_t bottom = LIN_MIN(block_row + size, range.first_row + range.cells.rows);
    lin_rand_part part = {lin_tile_part(range.cells, top - range.first_row, col, bottom - top,
                                        LIN_MIN(size, range.cells.cols - col)),
                          top - block_row, LIN_MIN(size, range.matrix_rows - block_row)};
    return part;
}

/* Leaves `seeds` at the seed of the range's first part. */
LIN_PORTABLE void lin_rand_block_seeds(lin_well *seeds, uint64_t seed, lin_rand_range range)
{
    lin_lcg state = lin_lcg_seed(seed);
    seeds->index = 0;
    for (int i = 0; i < LIN_WELL_WORDS; i++) {
        state = lin_lcg_step(state);
        seeds->words[i] = lin_lcg_bits(state, 32);
    }
    for (int64_t skipped = lin_rand_blocks_before(range); skipped > 0; skipped--)
        lin_well_next64(seeds);
}

/* ---- Direct access, when sparsity is 1 ----------------------------------------------------- */

/* The state from which a block's uniform `cell`, counted row by row from 0, is made. The state of
 * the cell n further on is lin_rand_cells_jump(n) away. */
LIN_PORTABLE lin_lcg lin_rand_uniform_state(uint64_t block_seed, int64_t cell)
{
    return lin_lcg_advance(lin_lcg_seed(block_seed), lin_lcg_jump_of(2 * (uint64_t)(cell + 1)));
}

LIN_PORTABLE lin_lcg_jump lin_rand_cells_jump(int64_t cells)
{
    return lin_lcg_jump_of(2 * (uint64_t)cells);
}

LIN_PORTABLE double lin_rand_uniform(const lin_rand *spec, lin_lcg state)
{
    return spec->min + spec->range * lin_lcg_peek(state);
}

/* Normal cells come in pairs: odd cells are cosines, and the even cells after them sines. This is
 * the state of the pair that holds `cell`. lin_rand_cells_jump serves for even distances. */
LIN_PORTABLE lin_lcg lin_rand_normal_state(uint64_t block_seed, int64_t cell)
{
    uint64_t pair = (uint64_t)(cell + 1) / 2;
    return lin_lcg_advance(lin_lcg_seed(block_seed), lin_lcg_jump_of(4 * pair));
}

typedef struct lin_normal_pair {
    double cosine, sine;
} lin_normal_pair;

/* Box and Muller's method. Moves `state` on to the next pair. */
LIN_PORTABLE lin_normal_pair lin_rand_normal_pair(lin_lcg *state)
{
    double radius = sqrt(-2 * log(lin_lcg_uniform(state)));
    double angle = 2 * LIN_PI * lin_lcg_uniform(state);
    /* Adding 0 keeps a zero positive. */
    lin_normal_pair pair = {radius * cos(angle) + 0.0, radius * sin(angle) + 0.0};
    return pair;
}

/* ---- A block's values, one after another --------------------------------------------------- */

typedef struct lin_rand_values {
    lin_lcg state;
    double spare_normal; /* the second of a pair, or NaN */
    lin_poisson poisson;
} lin_rand_values;

/* A uniform value is not yet scaled. */
LIN_PORTABLE double lin_rand_next_value(lin_rand_values *values, lin_pdf pdf)
{
    if (pdf == LIN_PDF_UNIFORM) return lin_lcg_uniform(&values->state);
    if (pdf == LIN_PDF_POISSON) return lin_poisson_next(&values->poisson);

    double spare = values->spare_normal;
    values->spare_normal = NAN;
    if (spare == spare) return spare;
    lin_normal_pair pair = lin_rand_normal_pair(&values->state);
    values->spare_normal = pair.sine;
    return pair.cosine;
}

/* ---- The mask: which cells get a value ----------------------------------------------------- */

/* Whether SystemDS would keep such a block in its sparse format, by its estimate of the size. */
LIN_PORTABLE bool lin_is_sparse(int64_t rows, int64_t cols, int64_t nonzeros)
{
    double r = (double)rows;
    double c = (double)cols;
    double share = (double)nonzeros / r / c;
    if (cols <= 1 || !(share < 0.4)) return false;
    if (nonzeros == 0) return true;

    double z = ceil(share * r * c); /* as it does, so rounding may add one */
    double used_rows = fmin(r, z);
    double row_bytes = floor(88 + 12 * fmax(4.0, z / used_rows));
    return 104 + 8 * r + used_rows * row_bytes < 152 + 8 * r * c;
}

typedef struct lin_rand_mask {
    lin_lcg state;
    double sparsity;
    bool
        by_gaps; /* a sparse block draws the gaps between values; a dense one draws for each cell */
    double gap;  /* cells up to the next value; 0 until that is drawn */
} lin_rand_mask;

/* A block's first normal value. Its last bit changes the whole mask, so no libm may decide it. */
LIN_PORTABLE double lin_rand_first_normal(uint64_t block_seed)
{
    lin_lcg state = lin_lcg_seed(block_seed);
    double radius = sqrt(-2 * lin_precise_log(lin_lcg_uniform(&state)));
    return radius * lin_precise_cos(2 * LIN_PI * lin_lcg_uniform(&state));
}

/* A block's first value goes to seed its mask, whatever the sparsity. */
LIN_PORTABLE lin_rand_mask lin_rand_mask_of(double first_value, double sparsity, int64_t rows,
                                            int64_t cols)
{
    int64_t seed = first_value >= 1    ? INT64_MAX
                   : first_value <= -1 ? INT64_MIN
                                       : (int64_t)(first_value * 0x1p63);
    int64_t nonzeros = (int64_t)(sparsity * (double)rows * (double)cols);
    lin_rand_mask mask = {lin_lcg_seed((uint64_t)seed), sparsity,
                          lin_is_sparse(rows, cols, nonzeros), 0};
    return mask;
}

/* For a mask that goes by gaps: how far it is to the next cell that gets a value. */
LIN_PORTABLE double lin_rand_gap(lin_rand_mask *mask)
{
    return ceil(log(lin_lcg_uniform(&mask->state)) / log(1 - mask->sparsity));
}

/* Whether the next cell gets a value. */
LIN_PORTABLE bool lin_rand_mask_next(lin_rand_mask *mask)
{
    if (mask->sparsity >= 1) return true;
    if (1 - mask->sparsity == 1) return false;
    if (!mask->by_gaps) return lin_lcg_uniform(&mask->state) <= mask->sparsity;

    if (mask->gap == 0) mask->gap = lin_rand_gap(mask);
    mask->gap--;
    return mask->gap == 0;
}

/* ---- Any block ----------------------------------------------------------------------------- */

/* Starts the values of a block of that shape, and gives its mask. */
LIN_PORTABLE lin_rand_mask lin_rand_start(const lin_rand *spec, uint64_t block_seed, int64_t rows,
                                          int64_t cols, lin_rand_values *values)
{
    values->state = lin_lcg_seed(block_seed);
    values->spare_normal = NAN;
    lin_poisson_start(&values->poisson, spec->pdf == LIN_PDF_POISSON ? spec->lambda : 0,
                      block_seed);
    double first = lin_rand_next_value(values, spec->pdf);
    if (spec->pdf == LIN_PDF_NORMAL) first = lin_rand_first_normal(block_seed);
    return lin_rand_mask_of(first, spec->sparsity, rows, cols);
}

LIN_PORTABLE double lin_rand_draw(const lin_rand *spec, lin_rand_values *values)
{
    double value = lin_rand_next_value(values, spec->pdf);
    return spec->pdf == LIN_PDF_UNIFORM ? spec->min + spec->range * value : value;
}

/* Writes every cell of the part, zeros included. The rows before it are drawn and dropped. */
LIN_PORTABLE void lin_rand_fill_part(const lin_rand *spec, uint64_t block_seed, lin_rand_part part)
{
    lin_tile cells = part.cells;
    lin_rand_values values;
    lin_rand_mask mask = lin_rand_start(spec, block_seed, part.block_rows, cells.cols, &values);

    for (int64_t i = -part.rows_before; i < cells.rows; i++) {
        for (int64_t j = 0; j < cells.cols; j++) {
            double value = lin_rand_mask_next(&mask) ? lin_rand_draw(spec, &values) : 0;
            if (i >= 0) cells.data[i * cells.stride + j] = value;
        }
    }
}

#endif
