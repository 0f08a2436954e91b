/* factors.c: triangular factorisations, in the forms and with the thresholds of SystemDS. */
#include "cpu/grid.h"
#include "cpu/kernels.h"
#include "cpu/lapack.h"

#include <inttypes.h>
#include <math.h>

static const double least_pivot = 1e-11, least_square = 1e-10, most_asymmetry = 1e-6;

static double cell_of(const lin_factoring *job, int64_t row, int64_t col)
{
    return job->a.data[col * job->a.stride + row];
}

static lin_status refuse(const lin_call *call, const char *fault, lin_error *err)
{
    return lin_fail(err, LIN_ERR_NUMERIC, "%s: the matrix (%" PRId64 " x %" PRId64 ") is %s",
                    call->kernel, call->inputs[0].rows, call->inputs[0].cols, fault);
}

static lin_status invert(lin_call *call, lin_error *err)
{
    int64_t size = call->output.rows;
    size_t bytes = (size_t)(size * size) * sizeof(double);
    void *space;
    LIN_TRY(call->scratch(call, bytes, &space, err));
    double *identity = memset(space, 0, bytes);
    for (int64_t i = 0; i < size; i++)
        identity[i * size + i] = 1;
    call->inputs[1] = lin_tile_over(identity, size, size);
    lin_status status = lin_cpu_solve(call, err);
    return status == LIN_ERR_NUMERIC ? refuse(call, "singular", err) : status;
}

/* Returns whether every pivot is large enough. */
static bool eliminate(lin_factoring *job)
{
    int zero_pivot;
    job->lapack.dgetrf(&job->rows, &job->cols, job->a.data, &job->rows, job->integers, &zero_pivot);
    for (int i = 0; i < job->rows; i++)
        if (fabs(cell_of(job, i, i)) < least_pivot) return false;
    return true;
}

static lin_status run_det(lin_call *call, lin_factoring *job, lin_error *err)
{
    (void)err;
    double product = eliminate(job) ? 1 : 0;
    for (int i = 0; i < job->rows; i++)
        product *= job->integers[i] == i + 1 ? cell_of(job, i, i) : -cell_of(job, i, i);
    call->output.data[0] = product;
    return LIN_OK;
}

static lin_status run_lu(lin_call *call, lin_factoring *job, lin_error *err)
{
    if (!eliminate(job)) return refuse(call, "singular", err);
    int64_t size = job->rows;
    int *sources = job->integers + size;
    for (int i = 0; i < size; i++)
        sources[i] = i;
    for (int i = 0; i < size; i++) {
        int other = job->integers[i] - 1, held = sources[i];
        sources[i] = sources[other];
        sources[other] = held;
    }
    double *p = call->output.data, *l = p + size * size, *u = l + size * size;
    for (int64_t i = 0; i < size; i++) {
        for (int64_t j = 0; j < size; j++) {
            *p++ = j == sources[i];
            *l++ = j < i ? cell_of(job, i, j) : j == i;
            *u++ = j >= i ? cell_of(job, i, j) : 0;
        }
    }
    return LIN_OK;
}

/* It is given the transpose, and so reads the input's upper triangle. */
static lin_status run_cholesky(lin_call *call, lin_factoring *job, lin_error *err)
{
    if (!lin_is_symmetric(job->a, most_asymmetry)) return refuse(call, "not symmetric", err);
    int failed;
    job->lapack.dpotrf("L", &job->rows, job->a.data, &job->rows, &failed, 1);
    double *l = call->output.data;
    for (int64_t i = 0; i < job->rows; i++) {
        if (failed || cell_of(job, i, i) * cell_of(job, i, i) <= least_square)
            return refuse(call, "not positive definite", err);
        for (int64_t j = 0; j < job->rows; j++)
            *l++ = j <= i ? cell_of(job, i, j) : 0;
    }
    return LIN_OK;
}

/* SystemDS counts a pivot of 0 as negative. Such a pivot is likely only where the diagonal starts
 * with a 0, and then the columns are taken one by one. */
static void reflect_columns(lin_factoring *job, double *tau)
{
    int pivots = LIN_MIN(job->rows, job->cols), one = 1, unused;
    bool has_zero = false;
    for (int k = 0; k < pivots; k++)
        has_zero |= cell_of(job, k, k) == 0;
    if (!has_zero)
        job->lapack.dgeqrf(&job->rows, &job->cols, job->a.data, &job->rows, tau, job->work,
                           &job->work_cells, &unused);

    for (int k = 0; has_zero && k < pivots; k++) {
        int rows = job->rows - k, later = job->cols - k - 1;
        double *column = job->a.data + k * job->a.stride + k;
        double pivot = column[0] == 0 ? -0.0 : column[0];
        job->lapack.dlarfg(&rows, &pivot, column + 1, &one, &tau[k]);
        column[0] = 1;
        job->lapack.dlarf("L", &rows, &later, column, &one, &tau[k], column + job->rows, &job->rows,
                          job->work, 1);
        column[0] = pivot;
    }
}

/* LAPACK leaves a column alone if it has only zeros below the diagonal. SystemDS reflects that one
 * too, which negates a row of R. It scales each vector by its `tau`. */
static lin_status run_qr(lin_call *call, lin_factoring *job, lin_error *err)
{
    (void)err;
    int64_t rows = job->rows, cols = job->cols;
    double *tau = lin_factoring_take(job, cols);
    reflect_columns(job, tau);
    double *h = call->output.data, *r = h + rows * cols;
    for (int64_t i = 0; i < rows; i++) {
        bool skipped = i < cols && tau[i] == 0 && cell_of(job, i, i) != 0;
        for (int64_t j = 0; j < cols; j++) {
            double cell = cell_of(job, i, j);
            *h++ = j < i ? tau[j] * cell : j > i ? 0 : skipped ? 2 : tau[j];
            *r++ = j < i ? 0 : skipped ? -cell : cell;
        }
    }
    return LIN_OK;
}

static lin_status det(lin_call *call, lin_error *err)
{
    return lin_factor_input(call, (lin_factoring_plan){.run = run_det}, err);
}

static lin_status lu(lin_call *call, lin_error *err)
{
    return lin_factor_input(call, (lin_factoring_plan){.run = run_lu}, err);
}

static lin_status cholesky(lin_call *call, lin_error *err)
{
    return lin_factor_input(call, (lin_factoring_plan){.transposed = true, .run = run_cholesky},
                            err);
}

static lin_status qr(lin_call *call, lin_error *err)
{
    return lin_factor_input(
        call, (lin_factoring_plan){.spare_cells = (double)call->inputs[0].cols, .run = run_qr},
        err);
}

const lin_kernel lin_cpu_factor_kernels[] = {
    {"inv", invert}, {"det", det}, {"lu", lu}, {"cholesky", cholesky}, {"qr", qr}, {0},
};
