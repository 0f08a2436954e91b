/* quantiles.c: ranks, and what is read from them. graph/ops_quantiles.c describes the kernels. */
#include "cpu/grid.h"
#include "cpu/kernels.h"
#include "cpu/sort.h"
#include "graph/distributions.h"

#include <inttypes.h>
#include <math.h>

static lin_status rank(lin_call *call, lin_error *err)
{
    lin_tile x = lin_cpu_input(call, 0), weights = lin_cpu_input(call, 1);
    lin_sorting sorting;
    LIN_TRY(lin_sorting_new(call, x.rows, &sorting, err));
    lin_sort_by(&sorting, x, false);
    double total = 0, *out = call->output.data;
    for (int64_t i = 0; i < x.rows; i++) {
        int64_t row = sorting.items[i].row;
        double weight = lin_cpu_cell(weights, row, 0);
        if (!(weight >= 0 && weight < INFINITY && weight == floor(weight)))
            return lin_fail(err, LIN_ERR_NUMERIC,
                            "the weights of quantiles must be counts, but that of row %" PRId64
                            " is %.15g",
                            row + 1, weight);
        out[2 * i] = x.data[row * x.stride];
        out[2 * i + 1] = total += weight;
    }
    return total > 0 ? LIN_OK
                     : lin_fail(err, LIN_ERR_NUMERIC, "the weights of quantiles are all 0");
}

static double value_at(lin_tile ranked, int64_t row)
{
    return ranked.data[row * ranked.stride];
}

/* Of this row and those above it. */
static double weight_to(lin_tile ranked, int64_t row)
{
    return row < 0 ? 0 : ranked.data[row * ranked.stride + 1];
}

/* The value that would stand at `place`, from 1, if each were repeated as its weight says. */
static double value_ranked(lin_tile ranked, double place)
{
    int64_t first = 0, last = ranked.rows - 1;
    while (first < last) {
        int64_t middle = first + (last - first) / 2;
        if (weight_to(ranked, middle) < place)
            first = middle + 1;
        else
            last = middle;
    }
    return value_at(ranked, first);
}

/* SystemDS takes the mean with the next value if the total is even. It does so only at places
 * before the number of non-zero cells, so that the median of 0 and 10 is 0. */
static double averaged_before(lin_tile ranked, double total)
{
    if (fmod(total, 2) != 0) return 0;
    int64_t nonzeros = 0;
    for (int64_t i = 0; i < ranked.rows; i++)
        nonzeros += value_at(ranked, i) != 0;
    return fmin((double)nonzeros, total);
}

static lin_status quantile(lin_call *call, lin_error *err)
{
    lin_tile ranked = lin_cpu_input(call, 0), shares = lin_cpu_input(call, 1);
    double total = weight_to(ranked, ranked.rows - 1), *out = call->output.data;
    double limit = call->params[0].integer ? averaged_before(ranked, total) : 0;
    for (int64_t i = 0; i < shares.rows; i++) {
        for (int64_t j = 0; j < shares.cols; j++) {
            double share = lin_cpu_cell(shares, i, j), place = ceil(share * total);
            if (!(share >= 0 && share <= 1 + 1e-9)) /* a sum of steps may pass 1 by rounding */
                return lin_fail(err, LIN_ERR_NUMERIC,
                                "a quantile's share must be from 0 to 1, not %.15g", share);
            double value = value_ranked(ranked, fmin(fmax(place, 1), total));
            *out++ =
                place >= 1 && place < limit ? (value + value_ranked(ranked, place + 1)) / 2 : value;
        }
    }
    return LIN_OK;
}

/* A value counts with the part of its weight that lies between the quartiles. */
static lin_status middle_mean(lin_call *call, lin_error *err)
{
    (void)err;
    lin_tile ranked = lin_cpu_input(call, 0);
    double total = weight_to(ranked, ranked.rows - 1), sum = 0;
    for (int64_t i = 0; i < ranked.rows; i++) {
        double part =
            fmin(weight_to(ranked, i), 0.75 * total) - fmax(weight_to(ranked, i - 1), 0.25 * total);
        if (part > 0) sum += part * value_at(ranked, i);
    }
    call->output.data[0] = sum / (total / 2);
    return LIN_OK;
}

typedef struct lookup {
    double (*fn)(lin_distribution of, double cell);
    lin_distribution of;
    lin_tile from, to;
    lin_grid grid;
} lookup;

static void lookup_task(void *shared, size_t task, int worker)
{
    (void)worker;
    const lookup *job = shared;
    lin_piece piece = lin_grid_piece(&job->grid, task);
    for (int64_t i = piece.row; i < piece.row + piece.rows; i++)
        for (int64_t j = piece.col; j < piece.col + piece.cols; j++)
            job->to.data[i * job->to.stride + j] = job->fn(job->of, lin_cpu_cell(job->from, i, j));
}

static lin_status distribution(lin_call *call, lin_error *err)
{
    (void)err;
    const lin_param *params = call->params;
    lookup job = {call->variant ? lin_inverse_cdf : lin_cdf,
                  {(lin_family)params[0].integer, params[1].real, params[2].real},
                  lin_cpu_input(call, 0),
                  call->output,
                  lin_grid_of_cells(call->output.rows, call->output.cols, LIN_TASK_CELLS / 32)};
    lin_parallel_for(call->threads, lin_grid_count(&job.grid), lookup_task, &job);
    return LIN_OK;
}

const lin_kernel lin_cpu_quantile_kernels[] = {
    {"distribution", distribution},
    {"rank", rank},
    {"quantile", quantile},
    {"middle_mean", middle_mean},
    {0},
};
