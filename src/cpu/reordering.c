/* reordering.c: kernels that choose rows, columns or cells. */
#include "graph/reordering.h"

#include "cpu/grid.h"
#include "cpu/kernels.h"
#include "cpu/sort.h"

#include <inttypes.h>

typedef struct picking {
    lin_picks picks;
    lin_tile from, to;
    lin_grid grid;
} picking;

static void pick_task(void *shared, size_t task, int worker)
{
    (void)worker;
    const picking *job = shared;
    lin_piece piece = lin_grid_piece(&job->grid, task);
    lin_tile from = job->from;
    for (int64_t i = piece.row; i < piece.row + piece.rows; i++) {
        double *to = job->to.data + i * job->to.stride;
        if (job->picks.columns) {
            for (int64_t j = 0; j < piece.cols; j++) {
                int64_t col = lin_pick(&job->picks, j, from.cols);
                to[j] = col < 0 ? 0 : from.data[i * from.stride + col];
            }
            continue;
        }
        int64_t row = lin_pick(&job->picks, i, from.rows);
        if (row < 0)
            memset(to, 0, (size_t)piece.cols * sizeof *to);
        else if (piece.cols == 1)
            *to = from.data[row * from.stride];
        else
            memcpy(to, from.data + row * from.stride, (size_t)piece.cols * sizeof *to);
    }
}

/* Traffic: reads and writes each chosen cell once.
 * Limit: memory bandwidth, or its latency for short rows from scattered places. */
static lin_status pick(lin_call *call, lin_tile from, lin_picks picks)
{
    lin_tile to = call->output;
    picking job = {picks, from, to, lin_grid_of_rows(to.rows, to.cols, LIN_TASK_CELLS)};
    lin_parallel_for(call->threads, lin_grid_count(&job.grid), pick_task, &job);
    return LIN_OK;
}

static lin_status rotate(lin_call *call, lin_error *err)
{
    (void)err;
    return pick(call, lin_cpu_input(call, 0), lin_picks_of_rotation(call));
}

static lin_status take_rows_at(lin_call *call, lin_error *err)
{
    (void)err;
    lin_tile places = lin_cpu_input(call, 0);
    return pick(call, lin_cpu_input(call, 1),
                (lin_picks){.places = places.data, .step = places.stride});
}

static lin_status compact(lin_call *call, lin_error *err)
{
    lin_tile select = lin_cpu_input(call, 1);
    int64_t kept = call->params[LIN_COMPACT_KEPT].integer, found = 0;
    int64_t step = select.rows == 1 ? 1 : select.stride;
    void *space;
    LIN_TRY(call->scratch(call, (size_t)kept * sizeof(double), &space, err));
    double *places = space;
    for (int64_t i = 0; i < select.rows * select.cols && found < kept; i++) {
        places[found] = (double)(i + 1);
        found += select.data[i * step] != 0;
    }
    memset(places + found, 0, (size_t)(kept - found) * sizeof *places);
    bool columns = call->params[LIN_COMPACT_COLUMNS].integer;
    return pick(call, lin_cpu_input(call, 0), (lin_picks){columns, places, .step = 1});
}

/* The last column is sorted by first, and each earlier one keeps that order among its ties. */
static lin_status order(lin_call *call, lin_error *err)
{
    lin_tile x = lin_cpu_input(call, 0), by = lin_cpu_input(call, 1);
    lin_picks columns = {.places = by.data, .step = by.rows == 1 ? 1 : by.stride};
    lin_sorting sorting;
    LIN_TRY(lin_sorting_new(call, x.rows, &sorting, err));
    for (int64_t k = by.rows * by.cols; k-- > 0;) {
        int64_t col = lin_pick(&columns, k, x.cols);
        if (col < 0)
            return lin_fail(err, LIN_ERR_SHAPE,
                            "cannot order by column %.15g of a %" PRId64 " x %" PRId64 " matrix",
                            by.data[k * columns.step], x.rows, x.cols);
        lin_sort_by(&sorting, lin_tile_part(x, 0, col, x.rows, 1),
                    call->params[LIN_ORDER_DECREASING].integer);
    }

    bool indexes = call->params[LIN_ORDER_INDEXES].integer;
    double *places = indexes ? call->output.data : (double *)sorting.spare;
    for (int64_t i = 0; i < x.rows; i++)
        places[i] = (double)(sorting.items[i].row + 1);
    return indexes ? LIN_OK : pick(call, x, (lin_picks){.places = places, .step = 1});
}

typedef struct masking {
    lin_triangle_rule rule;
    lin_tile from, to;
    lin_grid grid;
} masking;

static void triangle_task(void *shared, size_t task, int worker)
{
    (void)worker;
    const masking job = *(const masking *)shared;
    lin_piece piece = lin_grid_piece(&job.grid, task);
    for (int64_t i = piece.row; i < piece.row + piece.rows; i++)
        for (int64_t j = 0; j < piece.cols; j++)
            job.to.data[i * job.to.stride + j] =
                lin_triangle_cell(job.rule, i, j, job.from.data[i * job.from.stride + j]);
}

static lin_status triangle(lin_call *call, lin_error *err)
{
    (void)err;
    lin_tile to = call->output;
    masking job = {lin_triangle_rule_of(call), lin_cpu_input(call, 0), to,
                   lin_grid_of_rows(to.rows, to.cols, LIN_TASK_CELLS)};
    lin_parallel_for(call->threads, lin_grid_count(&job.grid), triangle_task, &job);
    return LIN_OK;
}

const lin_kernel lin_cpu_reordering_kernels[] = {
    {"rotate", rotate}, {"take_rows_at", take_rows_at}, {"compact", compact},
    {"order", order},   {"triangle", triangle},         {0},
};
