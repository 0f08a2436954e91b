/* generate.c: sparse matrices made from a description, or from dense columns. */
#include "graph/random.h"
#include "sparse/sparse.h"

static void put_nothing(const void *job, lin_band band, const lin_sink *to)
{
    (void)job, (void)band, (void)to;
}

lin_status lin_sparse_zeros(const lin_sparse_call *call, lin_value **out, lin_error *err)
{
    return lin_sparse_result(call, put_nothing, NULL, 0, out, err);
}

static void put_diagonal(const void *job, lin_band band, const lin_sink *to)
{
    for (int64_t i = band.first; i < band.end; i++)
        lin_put(to, i, i, lin_stretched_cell(job, i, 0));
}

lin_status lin_sparse_diagonal(const lin_sparse_call *call, lin_value **out, lin_error *err)
{
    return lin_sparse_result(call, put_diagonal, &call->inputs[0].tile, 0, out, err);
}

/* ---- Tables -------------------------------------------------------------------------------- */

/* From 0, or -1 for a label that names no place. */
static int32_t place_of(double label, int64_t extent)
{
    double place = lin_truncate(label);
    return place >= 1 && place <= (double)extent ? (int32_t)(place - 1) : -1;
}

static void put_ones(const void *job, lin_band band, const lin_sink *to)
{
    const lin_sparse_call *call = job;
    for (int64_t i = band.first; i < band.end; i++) {
        int32_t col = place_of(lin_stretched_cell(&call->inputs[0].tile, i, 0), call->cols);
        if (col >= 0) lin_put(to, i, col, 1);
    }
}

lin_status lin_sparse_one_hot(const lin_sparse_call *call, lin_value **out, lin_error *err)
{
    return lin_sparse_result(call, put_ones, call, 0, out, err);
}

lin_status lin_sparse_table(const lin_sparse_call *call, lin_value **out, lin_error *err)
{
    const lin_tile *a = &call->inputs[0].tile, *b = &call->inputs[1].tile;
    lin_room room;
    LIN_TRY(
        lin_room_take(&call->builder, (size_t)(a->rows * a->cols) * sizeof(lin_entry), &room, err));
    lin_entry *entries = room.data;
    size_t count = 0;
    for (int64_t i = 0; i < a->rows; i++) {
        for (int64_t j = 0; j < a->cols; j++) {
            lin_entry entry = {place_of(lin_stretched_cell(a, i, j), call->rows),
                               place_of(lin_stretched_cell(b, i, j), call->cols),
                               lin_stretched_cell(&call->inputs[2].tile, i, j)};
            if (entry.row >= 0 && entry.col >= 0 && !isnan(entry.value)) entries[count++] = entry;
        }
    }
    lin_entry_list list = {call->rows, call->cols, entries, count, .adds = true};
    lin_status status = lin_build_from_entries(&call->builder, list, out, err);
    lin_room_release(&room);
    return status;
}

/* ---- rand ---------------------------------------------------------------------------------- */

typedef struct generation {
    lin_rand spec;
    int64_t rows, cols;
    const uint64_t *seeds; /* one for each block */
} generation;

/* The next cell after `cell` that gets a value, or `end`. */
static int64_t next_cell(lin_rand_mask *mask, int64_t cell, int64_t end)
{
    if (1 - mask->sparsity == 1) return end;
    if (mask->by_gaps) return (int64_t)fmin((double)cell + lin_rand_gap(mask), (double)end);
    while (++cell < end && !lin_rand_mask_next(mask))
        continue;
    return cell;
}

static void put_block(const generation *job, int64_t down, int64_t across, lin_band band,
                      const lin_sink *to)
{
    int64_t top = down * LIN_RAND_BLOCK, left = across * LIN_RAND_BLOCK;
    int64_t rows = LIN_MIN(job->rows - top, LIN_RAND_BLOCK);
    int64_t cols = LIN_MIN(job->cols - left, LIN_RAND_BLOCK);
    uint64_t seed = job->seeds[down * lin_rand_blocks_along(job->cols) + across];
    lin_rand_values values;
    lin_rand_mask mask = lin_rand_start(&job->spec, seed, rows, cols, &values);
    int64_t end = LIN_MIN(rows, band.end - top) * cols;
    for (int64_t cell = -1; (cell = next_cell(&mask, cell, end)) < end;) {
        double value = lin_rand_draw(&job->spec, &values);
        if (top + cell / cols >= band.first)
            lin_put(to, top + cell / cols, left + cell % cols, value);
    }
}

static void put_random(const void *shared, lin_band band, const lin_sink *to)
{
    const generation *job = shared;
    for (int64_t down = band.first / LIN_RAND_BLOCK; down < lin_rand_blocks_along(band.end); down++)
        for (int64_t across = 0; across < lin_rand_blocks_along(job->cols); across++)
            put_block(job, down, across, band, to);
}

lin_status lin_sparse_rand(const lin_sparse_call *call, lin_value **out, lin_error *err)
{
    generation job = {lin_rand_of(call->params), call->rows, call->cols, NULL};
    if (1 - job.spec.sparsity == 1) return lin_sparse_zeros(call, out, err);
    int64_t blocks = lin_rand_blocks_along(job.rows) * lin_rand_blocks_along(job.cols);
    lin_room room;
    LIN_TRY(lin_room_take(&call->builder, (size_t)blocks * sizeof(uint64_t), &room, err));
    uint64_t *seeds = room.data;
    lin_well well;
    lin_rand_block_seeds(&well, job.spec.seed, (lin_rand_range){.matrix_rows = job.rows});
    for (int64_t i = 0; i < blocks; i++)
        seeds[i] = lin_well_next64(&well);
    job.seeds = seeds;
    lin_recipe recipe = {job.rows, job.cols, put_random, &job, .band_rows = LIN_RAND_BLOCK};
    lin_status status = lin_build(&call->builder, recipe, out, err);
    lin_room_release(&room);
    return status;
}
