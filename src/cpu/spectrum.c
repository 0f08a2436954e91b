/* spectrum.c: eigenvalues and singular values. LAPACK reduces the matrix to a band and solves that,
 * and the band's vectors get SystemDS's signs before they are turned back. */
#include "cpu/copy.h"
#include "cpu/grid.h"
#include "cpu/kernels.h"
#include "cpu/lapack.h"
#include "cpu/spectrum_signs.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

static lin_status refuse_to_converge(const lin_call *call, lin_error *err)
{
    return lin_fail(err, LIN_ERR_NUMERIC, "%s: the iteration did not converge", call->kernel);
}

static void negate(double *vector, int64_t step, int size)
{
    for (int i = 0; i < size; i++)
        vector[i * step] = -vector[i * step];
}

static lin_band take_band(lin_factoring *job, int size)
{
    double *cells = memset(lin_factoring_take(job, 2 * size), 0, 2 * (size_t)size * sizeof(double));
    return (lin_band){size, cells, cells + size};
}

static lin_band copy_band(lin_factoring *job, lin_band band)
{
    lin_band copy = take_band(job, band.size);
    memcpy(copy.diagonal, band.diagonal, 2 * (size_t)band.size * sizeof(double));
    return copy;
}

/* ---- Eigenvalues --------------------------------------------------------------------------- */

static bool is_nearly_symmetric(lin_tile a)
{
    return lin_is_symmetric(a, 5 * DBL_EPSILON * (double)(a.rows * a.cols));
}

/* Each row of `vectors` is one. As in SystemDS, a value that is lost in rounding is 0. */
static bool decompose_symmetric(lin_factoring *job, double *values, double *vectors)
{
    int n = job->rows, integer_count = 8 * n, failed;
    lin_band band = take_band(job, n);
    double *tau = lin_factoring_take(job, n), *products = lin_factoring_take(job, n);
    job->lapack.dsytrd("L", &n, job->a.data, &n, band.diagonal, band.beside, tau, job->work,
                       &job->work_cells, &failed, 1);
    lin_probe_eigenvectors(copy_band(job, band), tau, products);
    job->lapack.dstedc("I", &n, band.diagonal, band.beside, vectors, &n, job->work,
                       &job->work_cells, job->integers, &integer_count, &failed, 1);
    if (failed) return false;

    double noise = DBL_EPSILON / 2 * fmax(fabs(band.diagonal[0]), fabs(band.diagonal[n - 1]));
    for (int64_t i = 0; i < n; i++) {
        values[i] = fabs(band.diagonal[i]) < noise ? 0 : band.diagonal[i];
        if (lin_opposes_probe(vectors + i * n, 1, n, products[i])) negate(vectors + i * n, 1, n);
    }
    job->lapack.dormtr("L", "L", "N", &n, &n, job->a.data, &n, tau, vectors, &n, job->work,
                       &job->work_cells, &failed, 1, 1, 1);
    return true;
}

/* Real parts alone. A complex pair's two rows are its vector's real and imaginary parts. */
static bool decompose_general(lin_factoring *job, double *values, double *vectors)
{
    int n = job->rows, one = 1, failed;
    double *re = lin_factoring_take(job, n), *im = lin_factoring_take(job, n), unused;
    job->lapack.dgeev("N", "V", &n, job->a.data, &n, re, im, &unused, &one, vectors, &n, job->work,
                      &job->work_cells, &failed, 1, 1);
    if (failed) return false;

    lin_copy_cells(lin_tile_over(vectors, n, n), job->a);
    for (int64_t i = 0; i < n; i++) {
        int64_t place = 0;
        for (int64_t k = 0; k < n; k++)
            place += re[k] < re[i] || (re[k] == re[i] && k < i);
        values[place] = re[i];
        memcpy(vectors + place * n, job->a.data + i * n, (size_t)n * sizeof(double));
    }
    return true;
}

/* The values are the first row of the result. */
static lin_status run_eigen(lin_call *call, lin_factoring *job, lin_error *err)
{
    int64_t n = job->rows;
    double *values = call->output.data, *vectors = lin_factoring_take(job, n * n);
    if (!(is_nearly_symmetric(job->a) ? decompose_symmetric : decompose_general)(job, values,
                                                                                 vectors))
        return refuse_to_converge(call, err);
    lin_transpose_serial(lin_tile_over(vectors, n, n), lin_tile_part(call->output, 1, 0, n, n));
    return LIN_OK;
}

static lin_status run_square_root(lin_call *call, lin_factoring *job, lin_error *err)
{
    int64_t n = job->rows;
    double *values = lin_factoring_take(job, n), *vectors = lin_factoring_take(job, n * n);
    bool symmetric = is_nearly_symmetric(job->a);
    if (symmetric && !decompose_symmetric(job, values, vectors))
        return refuse_to_converge(call, err);
    if (!symmetric || values[0] <= 0)
        return lin_fail(err, LIN_ERR_NUMERIC,
                        "%s: the matrix (%" PRId64 " x %" PRId64 ") is not %s", call->kernel, n, n,
                        symmetric ? "positive definite" : "symmetric");
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++)
            job->a.data[i * n + j] = sqrt(values[i]) * vectors[i * n + j];
    const double one = 1, zero = 0;
    job->lapack.dgemm("N", "T", &job->rows, &job->rows, &job->rows, &one, job->a.data, &job->rows,
                      vectors, &job->rows, &zero, call->output.data, &job->rows, 1, 1);
    return LIN_OK;
}

static lin_factoring_plan plan_eigen(const lin_call *call)
{
    double n = (double)call->inputs[0].rows;
    return (lin_factoring_plan){
        .work_cells = n * n, .spare_cells = n * (n + 7), .run = run_eigen, .negative_zeros = true};
}

static lin_status eigen(lin_call *call, lin_error *err)
{
    return lin_factor_input(call, plan_eigen(call), err);
}

static lin_status square_root(lin_call *call, lin_error *err)
{
    lin_factoring_plan plan = plan_eigen(call);
    plan.run = run_square_root;
    return lin_factor_input(call, plan, err);
}

/* ---- Singular values ----------------------------------------------------------------------- */

/* LAPACK sees a tall matrix. Its `u` lies by columns, and so its `vt` is V by rows. */
static lin_status run_svd(lin_call *call, lin_factoring *job, lin_error *err)
{
    int m = job->rows, n = job->cols, failed, unused_integer;
    lin_band band = take_band(job, n);
    double *left_tau = lin_factoring_take(job, n), *right_tau = lin_factoring_take(job, n);
    double *products = lin_factoring_take(job, n), unused;
    lin_tile u = lin_tile_over(lin_factoring_take(job, (int64_t)m * n), n, m), out = call->output;
    bool wide = call->inputs[0].rows < call->inputs[0].cols;
    double *vt = wide ? out.data : out.data + ((int64_t)m + n) * n;
    memset(u.data, 0, (size_t)m * (size_t)n * sizeof(double));

    const lin_lapack *lapack = &job->lapack;
    lapack->dgebrd(&m, &n, job->a.data, &m, band.diagonal, band.beside, left_tau, right_tau,
                   job->work, &job->work_cells, &failed);
    lin_probe_right_vectors(copy_band(job, band), m, left_tau, right_tau, products);
    lapack->dbdsdc("U", "I", &n, band.diagonal, band.beside, u.data, &m, vt, &n, &unused,
                   &unused_integer, job->work, job->integers, &failed, 1, 1);
    if (failed) return refuse_to_converge(call, err);
    for (int64_t i = 0; i < n; i++) {
        if (!lin_opposes_probe(vt + i, n, n, products[i])) continue;
        negate(vt + i, n, n);
        negate(u.data + i * m, 1, n);
    }
    lapack->dormbr("Q", "L", "N", &m, &n, &n, job->a.data, &m, left_tau, u.data, &m, job->work,
                   &job->work_cells, &failed, 1, 1, 1);
    lapack->dormbr("P", "R", "T", &n, &n, &m, job->a.data, &m, right_tau, vt, &n, job->work,
                   &job->work_cells, &failed, 1, 1, 1);

    lin_transpose_serial(u, lin_tile_over(out.data + (wide ? 2 * (int64_t)n * n : 0), m, n));
    double *s = call->output.data + call->inputs[0].rows * n;
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++)
            *s++ = i == j ? band.diagonal[i] : 0;
    return LIN_OK;
}

static lin_status svd(lin_call *call, lin_error *err)
{
    lin_tile a = call->inputs[0];
    double n = (double)LIN_MIN(a.rows, a.cols);
    lin_factoring_plan plan = {a.rows < a.cols, 3 * n * n, (double)(a.rows * a.cols) + 7 * n,
                               .run = run_svd};
    return lin_factor_input(call, plan, err);
}

const lin_kernel lin_cpu_spectrum_kernels[] = {
    {"eigen", eigen},
    {"sqrtMatrixJava", square_root},
    {"svd", svd},
    {0},
};
