/* fold_cols.c: folds down columns, by folding whole rows into a row of results. */
#include "cpu/fold.h"
#include "cpu/grid.h"

enum {
    WIDTH = 1024,       /* columns folded together, so that their results stay in L1 */
    BLOCK_ROWS = 256,   /* rows folded in one go; the blocks' results are then joined */
    BLOCK_CELLS = 8192, /* a narrow block has more rows, to keep its streams long */
    LEAST_ROWS = 64,    /* in a task, so that its partial result is small beside its input */
    MOST_TASKS = 256
};

typedef struct weights {
    const double *data; /* NULL for none */
    int64_t step;
} weights;

LIN_SPECIALISED double weight(weights by, int64_t row)
{
    return by.data ? by.data[row * by.step] : 1;
}

/* Takes a row from each quarter at a time: fewer stores, and four streams for the prefetcher. */
LIN_SPECIALISED void fold_into(lin_cell_fn fn, lin_tile x, weights by, double *restrict results)
{
    int64_t quarter = x.rows / 4;
    for (int64_t i = 0; i < quarter; i++) {
        const double *a = x.data + i * x.stride;
        const double *b = a + quarter * x.stride;
        const double *c = b + quarter * x.stride;
        const double *d = c + quarter * x.stride;
        double w[4];
        for (int k = 0; k < 4; k++)
            w[k] = weight(by, i + k * quarter);
        for (int64_t j = 0; j < x.cols; j++) {
            double upper = lin_fold_step(fn, w[0] * a[j], w[1] * b[j]);
            double lower = lin_fold_step(fn, w[2] * c[j], w[3] * d[j]);
            results[j] = lin_fold_step(fn, results[j], lin_fold_step(fn, upper, lower));
        }
    }
    for (int64_t i = 4 * quarter; i < x.rows; i++) {
        double w = weight(by, i);
        for (int64_t j = 0; j < x.cols; j++)
            results[j] = lin_fold_step(fn, results[j], w * x.data[i * x.stride + j]);
    }
}

LIN_VECTORISED static void fold_rows_into(lin_cell_fn fn, const lin_tile *x, weights by,
                                          double *results)
{
    const weights none = {NULL, 0};
    if (by.data)
        fold_into(LIN_CELL_ADD, *x, by, results);
    else if (fn == LIN_CELL_ADD)
        fold_into(LIN_CELL_ADD, *x, none, results);
    else if (fn == LIN_CELL_MULTIPLY)
        fold_into(LIN_CELL_MULTIPLY, *x, none, results);
    else if (fn == LIN_CELL_MIN)
        fold_into(LIN_CELL_MIN, *x, none, results);
    else
        fold_into(LIN_CELL_MAX, *x, none, results);
}

void lin_fold_start(lin_cell_fn fn, double *results, int64_t count)
{
    double identity = lin_cell_identity(fn);
    for (int64_t j = 0; j < count; j++)
        results[j] = identity;
}

static weights weights_from(const lin_fold *fold, int64_t row)
{
    int64_t step = fold->weights.rows == 1 ? 1 : fold->weights.stride;
    return (weights){fold->weights.data ? fold->weights.data + row * step : NULL, step};
}

/* For a piece of at most WIDTH columns. */
static void fold_piece_onto(const lin_fold *fold, lin_piece piece, double *totals)
{
    int64_t block_rows = LIN_MAX(BLOCK_CELLS / piece.cols, BLOCK_ROWS);
    _Alignas(64) double results[WIDTH];
    const lin_tile results_row = lin_tile_over(results, 1, piece.cols);
    for (int64_t row = piece.row, end = row + piece.rows; row < end; row += block_rows) {
        lin_tile block =
            lin_tile_part(fold->cells, row, piece.col, LIN_MIN(block_rows, end - row), piece.cols);
        lin_fold_start(fold->fn, results, piece.cols);
        fold_rows_into(fold->fn, &block, weights_from(fold, row), results);
        fold_rows_into(fold->fn, &results_row, (weights){NULL, 0}, totals);
    }
}

void lin_fold_cols_onto(const lin_fold *fold, double *totals)
{
    lin_tile x = fold->cells;
    for (int64_t col = 0; col < x.cols; col += WIDTH)
        fold_piece_onto(fold, (lin_piece){0, col, x.rows, LIN_MIN(WIDTH, x.cols - col)},
                        totals + col);
}

typedef struct column_fold {
    const lin_fold *fold;
    lin_grid grid;
    double *partials; /* a row for each row of the grid */
} column_fold;

static void fold_piece_task(void *shared, size_t task, int worker)
{
    (void)worker;
    const column_fold *job = shared;
    lin_piece piece = lin_grid_piece(&job->grid, task);
    double *partial = job->partials + piece.row / job->grid.piece_rows * job->grid.cols + piece.col;
    lin_fold_start(job->fold->fn, partial, piece.cols);
    fold_piece_onto(job->fold, piece, partial);
}

static void fold_pieces(lin_threads *threads, const lin_fold *fold, int64_t piece_rows,
                        double *partials)
{
    lin_grid grid = lin_grid_of(fold->cells.rows, fold->cells.cols, piece_rows, WIDTH);
    column_fold job = {fold, grid, partials};
    if (grid.rows * grid.cols > LIN_TASK_CELLS)
        lin_parallel_for(threads, lin_grid_count(&grid), fold_piece_task, &job);
    else
        for (size_t task = 0; task < lin_grid_count(&grid); task++)
            fold_piece_task(&job, task, 0);
}

void lin_fold_partials(lin_threads *threads, lin_cell_fn fn, lin_tile partials, double *out)
{
    fold_pieces(threads, &(lin_fold){.fn = fn, .cells = partials}, partials.rows, out);
}

/* Rows are cut only as far as the columns alone give too few tasks. */
static int64_t rows_per_piece(lin_tile x)
{
    if (x.rows * x.cols <= LIN_TASK_CELLS) return LIN_MAX(x.rows, 1);
    int64_t most_down = LIN_MAX(MOST_TASKS / lin_parts(x.cols, WIDTH), 1);
    int64_t least_rows = LIN_MAX(LIN_TASK_CELLS / x.cols, LEAST_ROWS);
    return LIN_MAX(lin_parts(x.rows, most_down), least_rows);
}

lin_status lin_fold_cols(lin_call *call, const lin_fold *fold, double *out, lin_error *err)
{
    lin_tile x = fold->cells;
    if (x.cols == 1) {
        out[0] = lin_fold_all(call->threads, fold);
        return LIN_OK;
    }
    int64_t piece_rows = rows_per_piece(x);
    int64_t down = lin_parts(x.rows, piece_rows);
    if (down == 1) {
        fold_pieces(call->threads, fold, piece_rows, out);
        return LIN_OK;
    }

    void *partials;
    LIN_TRY(call->scratch(call, (size_t)(down * x.cols) * sizeof(double), &partials, err));
    fold_pieces(call->threads, fold, piece_rows, partials);
    lin_fold_partials(call->threads, fold->fn, lin_tile_over(partials, down, x.cols), out);
    return LIN_OK;
}
