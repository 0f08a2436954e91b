/* cumulative.c: running results. Each column, or row, is one chain, and tasks share out the chains.
 *
 * Traffic: reads and writes each cell once.
 * Limit: memory bandwidth; for a single chain, the latency of one operation for each cell. */
#include "graph/cumulative.h"

#include "cpu/grid.h"
#include "cpu/kernels.h"
#include "cpu/simd.h"

enum { STRIP_COLS = 256 };

typedef struct cumulation {
    lin_cell_fn fn;
    lin_tile from, to;
    lin_grid grid;
} cumulation;

LIN_SPECIALISED void run_chain(lin_cell_fn fn, const double *from, int64_t from_step, double *to,
                               int64_t to_step, int64_t count)
{
    lin_dd so_far = lin_running_start(fn);
    for (int64_t i = 0; i < count; i++) {
        so_far = lin_running_add(fn, so_far, from[i * from_step]);
        to[i * to_step] = lin_running_result(fn, so_far);
    }
}

LIN_SPECIALISED void run_down(lin_cell_fn fn, lin_tile from, lin_tile to)
{
    if (from.cols == 1) {
        run_chain(fn, from.data, from.stride, to.data, to.stride, from.rows);
        return;
    }
    double high[STRIP_COLS], low[STRIP_COLS];
    for (int64_t j = 0; j < from.cols; j++) {
        high[j] = lin_cell_identity(fn);
        low[j] = 0;
    }
    for (int64_t i = 0; i < from.rows; i++) {
        LIN_INDEPENDENT
        for (int64_t j = 0; j < from.cols; j++) {
            lin_dd so_far =
                lin_running_add(fn, (lin_dd){high[j], low[j]}, from.data[i * from.stride + j]);
            high[j] = so_far.high;
            low[j] = so_far.low;
            to.data[i * to.stride + j] = lin_running_result(fn, so_far);
        }
    }
}

LIN_VECTORISED static void run_any_down(lin_cell_fn fn, lin_tile from, lin_tile to)
{
    switch (fn) {
    case LIN_CELL_ADD: run_down(LIN_CELL_ADD, from, to); break;
    case LIN_CELL_MIN: run_down(LIN_CELL_MIN, from, to); break;
    case LIN_CELL_MAX: run_down(LIN_CELL_MAX, from, to); break;
    default: run_down(LIN_CELL_MULTIPLY, from, to);
    }
}

static void down_task(void *shared, size_t task, int worker)
{
    (void)worker;
    const cumulation *job = shared;
    lin_piece piece = lin_grid_piece(&job->grid, task);
    run_any_down(job->fn, lin_tile_piece(job->from, piece), lin_tile_piece(job->to, piece));
}

static void right_task(void *shared, size_t task, int worker)
{
    (void)worker;
    const cumulation *job = shared;
    lin_piece piece = lin_grid_piece(&job->grid, task);
    for (int64_t i = piece.row; i < piece.row + piece.rows; i++)
        run_chain(LIN_CELL_ADD, job->from.data + i * job->from.stride, 1,
                  job->to.data + i * job->to.stride, 1, piece.cols);
}

static lin_status cumulate(lin_call *call, lin_grid grid, lin_task_fn *task)
{
    cumulation job = {(lin_cell_fn)call->variant, lin_cpu_input(call, 0), call->output, grid};
    lin_parallel_for(call->threads, lin_grid_count(&grid), task, &job);
    return LIN_OK;
}

static lin_status cumulate_down(lin_call *call, lin_error *err)
{
    (void)err;
    lin_tile to = call->output;
    return cumulate(call, lin_grid_of(to.rows, to.cols, to.rows, STRIP_COLS), down_task);
}

static lin_status cumulate_right(lin_call *call, lin_error *err)
{
    (void)err;
    return cumulate(call, lin_grid_of_rows(call->output.rows, call->output.cols, LIN_TASK_CELLS),
                    right_task);
}

static lin_status sum_product(lin_call *call, lin_error *err)
{
    (void)err;
    lin_tile x = lin_cpu_input(call, 0);
    double so_far = 0;
    for (int64_t i = 0; i < x.rows; i++)
        call->output.data[i] = so_far = x.data[i * x.stride] + x.data[i * x.stride + 1] * so_far;
    return LIN_OK;
}

const lin_kernel lin_cpu_cumulative_kernels[] = {
    {"cumulate_down", cumulate_down},
    {"cumulate_right", cumulate_right},
    {"cumprod", cumulate_down},
    {"cumsumprod", sum_product},
    {0},
};
