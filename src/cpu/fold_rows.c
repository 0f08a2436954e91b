/* fold_rows.c: folds along adjacent cells, where each vector lane keeps a result of its own. */
#include "cpu/copy.h"
#include "cpu/fold.h"
#include "cpu/grid.h"

enum {
    LANES = 16,
    RUN = 1024,       /* the most cells folded in one go; more are halved until they fit */
    MOST_SPANS = 256, /* tasks for one result */
    FEW_ROWS = 16     /* too few to keep the pool busy */
};

/* ---- Rows of at most one run --------------------------------------------------------------- */

LIN_SPECIALISED double term(const double *x, const double *weights, int64_t j)
{
    return weights ? x[j] * weights[j] : x[j];
}

/* lanes[l] takes in lanes[l + half], for each l below `half`. */
LIN_SPECIALISED void join_halves(lin_cell_fn fn, double *lanes, int half)
{
    for (int l = 0; l < half; l++)
        lanes[l] = lin_fold_step(fn, lanes[l], lanes[l + half]);
}

LIN_SPECIALISED double fold_run(lin_cell_fn fn, const double *x, const double *weights,
                                int64_t count)
{
    double result = lin_cell_identity(fn);
    int64_t j = 0;
    if (count >= LANES) {
        double lanes[LANES];
        for (int l = 0; l < LANES; l++)
            lanes[l] = result;
        for (; j + LANES <= count; j += LANES) {
            LIN_ACROSS_LANES
            for (int l = 0; l < LANES; l++)
                lanes[l] = lin_fold_step(fn, lanes[l], term(x, weights, j + l));
        }
        join_halves(fn, lanes, LANES / 2);
        join_halves(fn, lanes, LANES / 4);
        join_halves(fn, lanes, LANES / 8);
        result = lin_fold_step(fn, lanes[0], lanes[1]);
    }
    for (; j < count; j++)
        result = lin_fold_step(fn, result, term(x, weights, j));
    return result;
}

LIN_SPECIALISED void fold_runs(lin_cell_fn fn, lin_tile x, const double *weights, double *out)
{
    for (int64_t i = 0; i < x.rows; i++)
        out[i] = fold_run(fn, x.data + i * x.stride, weights, x.cols);
}

LIN_VECTORISED static void fold_short_rows(lin_cell_fn fn, const lin_tile *x, const double *weights,
                                           double *out)
{
    if (weights)
        fold_runs(LIN_CELL_ADD, *x, weights, out);
    else if (fn == LIN_CELL_ADD)
        fold_runs(LIN_CELL_ADD, *x, NULL, out);
    else if (fn == LIN_CELL_MULTIPLY)
        fold_runs(LIN_CELL_MULTIPLY, *x, NULL, out);
    else if (fn == LIN_CELL_MIN)
        fold_runs(LIN_CELL_MIN, *x, NULL, out);
    else
        fold_runs(LIN_CELL_MAX, *x, NULL, out);
}

static double fold_adjacent(lin_cell_fn fn, const double *cells, const double *weights,
                            int64_t count)
{
    double result;
    lin_tile row = lin_tile_over((double *)cells, 1, count);
    fold_short_rows(fn, &row, weights, &result);
    return result;
}

static const double *adjacent_weights(const lin_fold *fold, int64_t first, int64_t count,
                                      double *buffer)
{
    return fold->weights.data ? lin_adjacent_cells(fold->weights, first, count, buffer) : NULL;
}

/* ---- All cells ----------------------------------------------------------------------------- */

/* Not inlined, so that its buffers stay out of the recursion's frames. */
__attribute__((noinline)) static double fold_short_span(const lin_fold *fold, int64_t first,
                                                        int64_t count)
{
    double cells[RUN];
    double weights[RUN];
    return fold_adjacent(fold->fn, lin_adjacent_cells(fold->cells, first, count, cells),
                         adjacent_weights(fold, first, count, weights), count);
}

/* Cells [first, first + count), counted row by row, and joined pairwise. */
static double fold_span(const lin_fold *fold, int64_t first, int64_t count)
{
    if (count <= RUN) return fold_short_span(fold, first, count);
    int64_t half = lin_parts(count, RUN) / 2 * RUN;
    double left = fold_span(fold, first, half);
    return lin_fold_step(fold->fn, left, fold_span(fold, first + half, count - half));
}

typedef struct spans {
    const lin_fold *fold;
    int64_t cells, length;
    double *results;
} spans;

static void fold_span_task(void *shared, size_t task, int worker)
{
    (void)worker;
    const spans *job = shared;
    int64_t first = (int64_t)task * job->length;
    job->results[task] = fold_span(job->fold, first, LIN_MIN(job->length, job->cells - first));
}

double lin_fold_all(lin_threads *threads, const lin_fold *fold)
{
    int64_t cells = fold->cells.rows * fold->cells.cols;
    if (cells == 0) return lin_cell_identity(fold->fn);
    if (cells <= LIN_TASK_CELLS) return fold_span(fold, 0, cells);

    double results[MOST_SPANS];
    int64_t length = lin_parts(lin_parts(cells, MOST_SPANS), LIN_TASK_CELLS) * LIN_TASK_CELLS;
    int64_t count = lin_parts(cells, length);
    lin_parallel_for(threads, (size_t)count, fold_span_task,
                     &(spans){fold, cells, length, results});
    return fold_adjacent(fold->fn, results, NULL, count);
}

/* ---- Each row ------------------------------------------------------------------------------ */

static lin_fold row_of(const lin_fold *fold, int64_t row)
{
    lin_tile cells = lin_tile_part(fold->cells, row, 0, 1, fold->cells.cols);
    return (lin_fold){fold->fn, cells, fold->weights};
}

typedef struct bands {
    const lin_fold *fold;
    lin_grid grid;
    double *out;
} bands;

static void fold_band_task(void *shared, size_t task, int worker)
{
    (void)worker;
    const bands *job = shared;
    lin_piece band = lin_grid_piece(&job->grid, task);
    if (band.cols <= RUN) {
        double buffer[RUN];
        lin_tile cells = lin_tile_piece(job->fold->cells, band);
        fold_short_rows(job->fold->fn, &cells, adjacent_weights(job->fold, 0, band.cols, buffer),
                        job->out + band.row);
        return;
    }
    for (int64_t i = band.row; i < band.row + band.rows; i++) {
        lin_fold row = row_of(job->fold, i);
        job->out[i] = fold_span(&row, 0, band.cols);
    }
}

void lin_fold_rows(lin_threads *threads, const lin_fold *fold, double *out)
{
    lin_tile x = fold->cells;
    if (x.cols == 0) {
        for (int64_t i = 0; i < x.rows; i++)
            out[i] = lin_cell_identity(fold->fn);
    } else if (x.rows < FEW_ROWS && x.cols > x.rows * LIN_TASK_CELLS) {
        for (int64_t i = 0; i < x.rows; i++) {
            lin_fold row = row_of(fold, i);
            out[i] = lin_fold_all(threads, &row);
        }
    } else {
        bands job = {fold, lin_grid_of_rows(x.rows, x.cols, LIN_TASK_CELLS), out};
        lin_parallel_for(threads, lin_grid_count(&job.grid), fold_band_task, &job);
    }
}
