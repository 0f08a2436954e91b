/* groups.c: tables, and aggregates of groups of rows. Sums go row by row, on one thread. */
#include "graph/groups.h"

#include "cpu/grid.h"
#include "cpu/kernels.h"
#include "graph/cell_math.h"

#include <inttypes.h>

/* ---- Tables -------------------------------------------------------------------------------- */

typedef struct entry {
    double row, col, weight;
} entry;

/* False if it has a NaN. */
static inline bool read_entry(const lin_tile *inputs, int64_t i, int64_t j, entry *out)
{
    *out = (entry){lin_truncate(lin_cpu_cell(inputs[0], i, j)),
                   lin_truncate(lin_cpu_cell(inputs[1], i, j)), lin_cpu_cell(inputs[2], i, j)};
    return !isnan(out->row) && !isnan(out->col) && !isnan(out->weight);
}

static lin_status table_size(lin_call *call, lin_error *err)
{
    const lin_tile inputs[] = {lin_cpu_input(call, 0), lin_cpu_input(call, 1),
                               lin_cpu_input(call, 2)};
    double rows = 0, cols = 0;
    for (int64_t i = 0; i < inputs[0].rows; i++) {
        for (int64_t j = 0; j < inputs[0].cols; j++) {
            entry at;
            if (!read_entry(inputs, i, j, &at)) continue;
            if (at.row < 1 || at.col < 1)
                return lin_fail(err, LIN_ERR_NUMERIC,
                                "table: %.15g, in row %" PRId64 " and column %" PRId64
                                ", is below 1\nThe values become row and column numbers.",
                                lin_cpu_cell(inputs[at.row < 1 ? 0 : 1], i, j), i + 1, j + 1);
            rows = LIN_MAX(rows, at.row);
            cols = LIN_MAX(cols, at.col);
        }
    }
    call->output.data[0] = rows;
    call->output.data[1] = cols;
    return LIN_OK;
}

static bool is_within(double place, int64_t extent)
{
    return place >= 1 && place <= (double)extent;
}

static lin_status table(lin_call *call, lin_error *err)
{
    (void)err;
    const lin_tile inputs[] = {lin_cpu_input(call, 0), lin_cpu_input(call, 1),
                               lin_cpu_input(call, 2)};
    lin_tile out = call->output;
    for (int64_t i = 0; i < inputs[0].rows; i++) {
        for (int64_t j = 0; j < inputs[0].cols; j++) {
            entry at;
            if (read_entry(inputs, i, j, &at) && is_within(at.row, out.rows) &&
                is_within(at.col, out.cols))
                out.data[((int64_t)at.row - 1) * out.stride + (int64_t)at.col - 1] += at.weight;
        }
    }
    return LIN_OK;
}

typedef struct expansion {
    lin_tile labels, out;
    lin_grid grid;
} expansion;

static void one_hot_task(void *shared, size_t task, int worker)
{
    (void)worker;
    const expansion *job = shared;
    lin_piece piece = lin_grid_piece(&job->grid, task);
    lin_tile out = lin_tile_piece(job->out, piece);
    memset(out.data, 0, (size_t)(out.rows * out.cols) * sizeof(double));
    for (int64_t i = 0; i < out.rows; i++) {
        double col = lin_truncate(lin_cpu_cell(job->labels, piece.row + i, 0));
        if (is_within(col, out.cols)) out.data[i * out.stride + (int64_t)col - 1] = 1;
    }
}

static lin_status one_hot(lin_call *call, lin_error *err)
{
    (void)err;
    lin_tile out = call->output;
    expansion job = {lin_cpu_input(call, 0), out,
                     lin_grid_of_rows(out.rows, out.cols, LIN_TASK_CELLS)};
    lin_parallel_for(call->threads, lin_grid_count(&job.grid), one_hot_task, &job);
    return LIN_OK;
}

/* ---- Aggregates of groups ------------------------------------------------------------------ */

typedef struct grouping {
    lin_tile x, groups, weights;
    int64_t count;
    double *totals; /* of each group's weights */
} grouping;

/* From 0, or -1 for a row whose group lies beyond those wanted. */
static int64_t group_of(const grouping *job, int64_t row)
{
    double group = lin_cpu_cell(job->groups, row, 0);
    return group < (double)(job->count + 1) ? (int64_t)group - 1 : -1;
}

/* For a count, SystemDS rounds after each weight but the first. */
static lin_status weigh_groups(const grouping *job, bool rounds, lin_error *err)
{
    memset(job->totals, 0, (size_t)job->count * sizeof(double));
    for (int64_t i = 0; i < job->x.rows; i++) {
        if (!(lin_cpu_cell(job->groups, i, 0) >= 1))
            return lin_fail(err, LIN_ERR_NUMERIC,
                            "aggregate: groups count from 1, but that of row %" PRId64 " is %.15g",
                            i + 1, lin_cpu_cell(job->groups, i, 0));
        int64_t group = group_of(job, i);
        if (group < 0) continue;
        double before = job->totals[group], after = before + lin_cpu_cell(job->weights, i, 0);
        job->totals[group] = rounds && before != 0 ? lin_round(after) : after;
    }
    return LIN_OK;
}

/* Adds each weight times a power of its cells' distances from their means, or from 0 for NULL. */
static void add_powers(const grouping *job, const double *means, int power, double *sums)
{
    int64_t cols = job->x.cols;
    for (int64_t i = 0; i < job->x.rows; i++) {
        int64_t group = group_of(job, i);
        if (group < 0) continue;
        const double *row = job->x.data + i * job->x.stride;
        double weight = lin_cpu_cell(job->weights, i, 0), *sum = sums + group * cols;
        for (int64_t j = 0; !means && j < cols; j++)
            sum[j] += weight * row[j];
        for (int64_t j = 0; means && j < cols; j++) {
            double term = weight, distance = row[j] - means[group * cols + j];
            for (int k = 0; k < power; k++)
                term *= distance;
            sum[j] += term;
        }
    }
}

/* Divides by each group's weight less `lost`, unless that is 0 or the group is empty. */
static void average(const grouping *job, double lost, double *sums)
{
    for (int64_t group = 0; group < job->count; group++) {
        double total = job->totals[group], *sum = sums + group * job->x.cols;
        for (int64_t j = 0; j < job->x.cols; j++)
            sum[j] = total == 0 || total == lost ? 0 : sum[j] / (total - lost);
    }
}

static void fill_group(const grouping *job, int64_t group, double value, double *out)
{
    for (int64_t j = 0; j < job->x.cols; j++)
        out[group * job->x.cols + j] = value;
}

static void find_extremes(const grouping *job, lin_cell_fn fn, double *out)
{
    for (int64_t group = 0; group < job->count; group++)
        if (job->totals[group] != 0) fill_group(job, group, lin_cell_identity(fn), out);
    for (int64_t i = 0; i < job->x.rows; i++) {
        int64_t group = group_of(job, i);
        if (group < 0 || job->totals[group] == 0) continue;
        double *extreme = out + group * job->x.cols;
        for (int64_t j = 0; j < job->x.cols; j++)
            extreme[j] = lin_cell(fn, extreme[j], job->x.data[i * job->x.stride + j], 0);
    }
}

static lin_status find_moments(lin_call *call, const grouping *job, lin_group_fn fn, lin_error *err)
{
    size_t bytes = (size_t)(job->count * job->x.cols) * sizeof(double);
    void *means;
    LIN_TRY(call->scratch(call, bytes, &means, err));
    add_powers(job, NULL, 1, memset(means, 0, bytes));
    average(job, 0, means);

    bool variance = fn == LIN_GROUP_VARIANCE;
    add_powers(job, means, variance ? 2 : 2 + (int)(fn - LIN_GROUP_MOMENT_2), call->output.data);
    average(job, variance ? 1 : 0, call->output.data);
    for (int64_t group = 0; !variance && group < job->count; group++)
        if (job->totals[group] == 0) fill_group(job, group, NAN, call->output.data);
    return LIN_OK;
}

/* As in SystemDS, an empty group has 0 for all but its central moments. */
static lin_status aggregate(lin_call *call, lin_error *err)
{
    lin_group_fn fn = (lin_group_fn)call->params[LIN_AGGREGATE_FN].integer;
    double *out = call->output.data;
    void *totals;
    LIN_TRY(call->scratch(call, (size_t)call->output.rows * sizeof(double), &totals, err));
    grouping job = {lin_cpu_input(call, 0), lin_cpu_input(call, 1), lin_cpu_input(call, 2),
                    call->output.rows, totals};
    LIN_TRY(weigh_groups(&job, fn == LIN_GROUP_COUNT, err));

    if (fn >= LIN_GROUP_VARIANCE) return find_moments(call, &job, fn, err);
    for (int64_t group = 0; fn == LIN_GROUP_COUNT && group < job.count; group++)
        fill_group(&job, group, job.totals[group], out);
    if (fn == LIN_GROUP_SUM || fn == LIN_GROUP_MEAN) add_powers(&job, NULL, 1, out);
    if (fn == LIN_GROUP_MEAN) average(&job, 0, out);
    if (fn == LIN_GROUP_MIN) find_extremes(&job, LIN_CELL_MIN, out);
    if (fn == LIN_GROUP_MAX) find_extremes(&job, LIN_CELL_MAX, out);
    return LIN_OK;
}

const lin_kernel lin_cpu_group_kernels[] = {
    {"table_size", table_size},
    {"table", table},
    {"one_hot", one_hot},
    {"aggregate", aggregate},
    {0},
};
