/* reduce.c: the aggregates of an m by n matrix.
 *
 * Traffic: each reads 8mn bytes, and writes its result.
 * Limit: memory bandwidth. */
#include "cpu/fold.h"
#include "cpu/grid.h"
#include "cpu/kernels.h"
#include "cpu/simd.h"
#include "graph/row_index.h"

static lin_fold fold_of(lin_call *call)
{
    return (lin_fold){.fn = (lin_cell_fn)call->variant, .cells = lin_cpu_input(call, 0)};
}

lin_status lin_cpu_reduce_all(lin_call *call, lin_error *err)
{
    (void)err;
    lin_fold fold = fold_of(call);
    call->output.data[0] = lin_fold_all(call->threads, &fold);
    return LIN_OK;
}

lin_status lin_cpu_reduce_rows(lin_call *call, lin_error *err)
{
    (void)err;
    lin_fold fold = fold_of(call);
    lin_fold_rows(call->threads, &fold, call->output.data);
    return LIN_OK;
}

lin_status lin_cpu_reduce_cols(lin_call *call, lin_error *err)
{
    lin_fold fold = fold_of(call);
    return lin_fold_cols(call, &fold, call->output.data, err);
}

/* ---- rowIndexMin and rowIndexMax ----------------------------------------------------------- */

typedef struct search {
    lin_cell_fn fn;
    lin_tile cells;
    lin_grid grid;
    double *out;
} search;

LIN_SPECIALISED void search_rows(lin_cell_fn fn, lin_tile x, double *out)
{
    for (int64_t i = 0; i < x.rows; i++) {
        lin_extreme best = lin_extreme_start(fn);
        for (int64_t j = 0; j < x.cols; j++)
            best = lin_extreme_join(fn, best, (lin_extreme){x.data[i * x.stride + j], j});
        out[i] = (double)(best.col + 1);
    }
}

void lin_index_rows(lin_cell_fn fn, lin_tile x, double *out)
{
    if (fn == LIN_CELL_MIN)
        search_rows(LIN_CELL_MIN, x, out);
    else
        search_rows(LIN_CELL_MAX, x, out);
}

static void search_task(void *shared, size_t task, int worker)
{
    (void)worker;
    const search *job = shared;
    lin_piece band = lin_grid_piece(&job->grid, task);
    lin_index_rows(job->fn, lin_tile_piece(job->cells, band), job->out + band.row);
}

/* out[i] = the column of row i's extreme, by the rule of graph/row_index.h.
 *
 * Limit: a comparison and a branch for each cell. */
lin_status lin_cpu_row_index(lin_call *call, lin_error *err)
{
    (void)err;
    lin_tile x = lin_cpu_input(call, 0);
    search job = {(lin_cell_fn)call->variant, x, lin_grid_of_rows(x.rows, x.cols, LIN_TASK_CELLS),
                  call->output.data};
    lin_parallel_for(call->threads, lin_grid_count(&job.grid), search_task, &job);
    return LIN_OK;
}
