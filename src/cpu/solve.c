/* solve.c: linear systems, by LU factorisation with partial pivoting.
 *
 * The matrix and the right-hand sides lie side by side, stored by columns, and are eliminated
 * together, one panel of columns at a time. The task that updates the next panel goes on to factor
 * it, which hides that serial step behind the other updates. */
#include "cpu/copy.h"
#include "cpu/fold.h"
#include "cpu/grid.h"
#include "cpu/kernels.h"

#include <inttypes.h>

enum {
    SERIAL_SIZE = 192, /* a system up to this size is one panel */
    LEAST_PANEL = 64,
    MOST_PANEL = 256,
    PANELS = 32 /* wanted between those bounds */
};

typedef struct elimination {
    lin_blas *blas;
    lin_tile columns; /* row j is column j of [a, b] */
    int64_t size;
    int64_t panel_width;
    int *pivots;   /* each counted from its panel's first row */
    int64_t first; /* the column where the panel in use begins */
    bool singular;
} elimination;

static int64_t panel_width(int64_t size)
{
    if (size <= SERIAL_SIZE) return SERIAL_SIZE;
    return LIN_MIN(LIN_MAX(size / PANELS / 16 * 16, LEAST_PANEL), MOST_PANEL);
}

/* The panel that begins on the diagonal at `first`. */
static lin_tile panel_at(const elimination *job, int64_t first)
{
    int64_t rest = job->size - first;
    return lin_tile_part(job->columns, first, first, LIN_MIN(job->panel_width, rest), rest);
}

static void factor_panel(elimination *job, int64_t first)
{
    job->singular = !lin_blas_factor(job->blas, panel_at(job, first), job->pivots + first);
}

/* Applies the panel in use to a group of the columns to its right. */
static void update_task(void *shared, size_t task, int worker)
{
    (void)worker;
    elimination *job = shared;
    lin_tile panel = panel_at(job, job->first);
    int64_t width = panel.rows;
    int64_t below = panel.cols - width;
    int64_t column = job->first + width + (int64_t)task * job->panel_width;
    int64_t count = LIN_MIN(job->panel_width, job->columns.rows - column);
    lin_tile group = lin_tile_part(job->columns, column, job->first, count, panel.cols);
    lin_tile top = lin_tile_part(group, 0, 0, count, width);

    lin_blas_swap_rows(job->blas, group, job->pivots + job->first, width);
    lin_blas_substitute(job->blas, LIN_TRIANGLE_L, panel, top);
    if (below == 0) return;
    lin_blas_subtract_product(job->blas, top, lin_tile_part(panel, 0, width, width, below),
                              lin_tile_part(group, 0, width, count, below));
    if (task == 0) factor_panel(job, column);
}

/* Solves with U for a group of the right-hand sides. */
static void substitute_task(void *shared, size_t task, int worker)
{
    (void)worker;
    const elimination *job = shared;
    int64_t column = job->size + (int64_t)task * job->panel_width;
    int64_t count = LIN_MIN(job->panel_width, job->columns.rows - column);
    lin_blas_substitute(job->blas, LIN_TRIANGLE_U, job->columns,
                        lin_tile_part(job->columns, column, 0, count, job->size));
}

static size_t groups_from(const elimination *job, int64_t column)
{
    return (size_t)lin_parts(job->columns.rows - column, job->panel_width);
}

/* Leaves x where b was, unless the matrix turns out singular. */
static void eliminate(lin_threads *threads, elimination *job)
{
    factor_panel(job, 0);
    for (job->first = 0; job->first < job->size && !job->singular; job->first += job->panel_width) {
        int64_t end = job->first + panel_at(job, job->first).rows;
        lin_parallel_for(threads, groups_from(job, end), update_task, job);
    }
    if (!job->singular)
        lin_parallel_for(threads, groups_from(job, job->size), substitute_task, job);
}

static bool has_nan(lin_threads *threads, lin_tile tile)
{
    return isnan(lin_fold_all(threads, &(lin_fold){.fn = LIN_CELL_MAX, .cells = tile}));
}

/* The x of a %*% x = b; a is n by n, and b is n by k.
 *
 * Traffic: copies 8n(n + k) bytes, then passes over what remains of them once for each panel.
 * Limit: the FMA units (2n^3/3 + 2kn^2 flops); with many threads, the chain of panels. */
lin_status lin_cpu_solve(lin_call *call, lin_error *err)
{
    lin_tile a = lin_cpu_input(call, 0);
    lin_tile b = lin_cpu_input(call, 1);
    int64_t size = a.rows;
    /* A search for pivots passes over NaN, and so might call the matrix singular. */
    if (has_nan(call->threads, a)) {
        lin_copy_cells(lin_tile_over(&(double){NAN}, 1, 1), call->output);
        return LIN_OK;
    }

    lin_blas *blas = &((lin_cpu *)call->state)->blas;
    LIN_TRY(lin_blas_require(blas, &call->library_seconds, err));
    /* Columns start on cache lines, an odd number apart, so that they do not share cache sets. */
    int64_t stride = (lin_parts(size, 8) | 1) * 8;
    size_t cells = (size_t)((size + b.cols) * stride);
    void *space;
    LIN_TRY(call->scratch(call, cells * sizeof(double) + (size_t)size * sizeof(int), &space, err));

    elimination job = {.blas = blas,
                       .columns = lin_tile_part(lin_tile_over(space, size + b.cols, stride), 0, 0,
                                                size + b.cols, size),
                       .size = size,
                       .panel_width = panel_width(size),
                       .pivots = (int *)((double *)space + cells)};
    lin_tile sides = lin_tile_part(job.columns, size, 0, b.cols, size);
    lin_transpose(call->threads, a, lin_tile_part(job.columns, 0, 0, size, size));
    lin_transpose(call->threads, b, sides);
    eliminate(call->threads, &job);
    if (job.singular)
        return lin_fail(err, LIN_ERR_NUMERIC,
                        "solve: the matrix (%" PRId64 " x %" PRId64 ") is singular", size, size);
    lin_transpose(call->threads, sides, call->output);
    return LIN_OK;
}
