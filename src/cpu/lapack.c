#include "cpu/lapack.h"

#include "cpu/copy.h"
#include "cpu/grid.h"
#include "cpu/kernels.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>

/* LAPACK applies at most this many reflections together. */
enum { BLOCK = 64 };

static lin_status find_routines(const lin_library *library, lin_lapack *out, lin_error *err)
{
    const struct {
        const char *name;
        void *address;
    } routines[] = {{"dgetrf_", &out->dgetrf}, {"dpotrf_", &out->dpotrf}, {"dgeqrf_", &out->dgeqrf},
                    {"dsytrd_", &out->dsytrd}, {"dstedc_", &out->dstedc}, {"dormtr_", &out->dormtr},
                    {"dgeev_", &out->dgeev},   {"dgebrd_", &out->dgebrd}, {"dbdsdc_", &out->dbdsdc},
                    {"dormbr_", &out->dormbr}, {"dgemm_", &out->dgemm},   {"dlarfg_", &out->dlarfg},
                    {"dlarf_", &out->dlarf}};
    for (size_t i = 0; i < LIN_COUNT(routines); i++)
        if (!lin_library_find(library, routines[i].name, routines[i].address))
            return lin_fail(err, LIN_ERR_IO, "this OpenBLAS was built without LAPACK's %s",
                            routines[i].name);
    return LIN_OK;
}

/* Returns whether all cells are finite. */
static bool sign_zeros(lin_tile a, bool negative)
{
    bool finite = true;
    for (int64_t i = 0; i < a.rows * a.cols; i++) {
        finite &= isfinite(a.data[i]) != 0;
        if (a.data[i] == 0) a.data[i] = negative ? -0.0 : 0;
    }
    return finite;
}

lin_status lin_factor_input(lin_call *call, lin_factoring_plan plan, lin_error *err)
{
    lin_tile input = lin_cpu_input(call, 0);
    lin_factoring job = {.rows = (int)(plan.transposed ? input.cols : input.rows),
                         .cols = (int)(plan.transposed ? input.rows : input.cols)};
    double work_cells = plan.work_cells + BLOCK * (double)(input.rows + input.cols + BLOCK + 1);
    if (work_cells > INT_MAX)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "%s: a %" PRId64 " x %" PRId64 " matrix is too large for LAPACK",
                        call->kernel, input.rows, input.cols);
    lin_blas *blas = &((lin_cpu *)call->state)->blas;
    LIN_TRY(lin_blas_require(blas, &call->library_seconds, err));
    LIN_TRY(find_routines(&blas->library, &job.lapack, err));

    size_t cells =
        (size_t)(input.rows * input.cols) + (size_t)work_cells + (size_t)plan.spare_cells;
    void *space;
    LIN_TRY(call->scratch(call, cells * sizeof(double) + 8 * (size_t)job.rows * sizeof(int), &space,
                          err));
    job.spare = space;
    job.integers = (int *)(job.spare + cells);
    job.a = lin_tile_over(lin_factoring_take(&job, input.rows * input.cols), job.cols, job.rows);
    job.work_cells = (int)work_cells;
    job.work = lin_factoring_take(&job, job.work_cells);
    if (plan.transposed)
        lin_copy_cells(input, job.a);
    else
        lin_transpose(call->threads, input, job.a);
    if (!sign_zeros(job.a, plan.negative_zeros)) {
        lin_copy_cells(lin_tile_over(&(double){NAN}, 1, 1), call->output);
        return LIN_OK;
    }

    lin_blas_enter(blas);
    lin_status status = plan.run(call, &job, err);
    lin_blas_leave(blas);
    for (int64_t i = 0; status == LIN_OK && i < call->output.rows * call->output.cols; i++)
        call->output.data[i] += 0; /* -0 becomes 0 again */
    return status;
}

bool lin_is_symmetric(lin_tile square, double tolerance)
{
    for (int64_t i = 0; i < square.rows; i++) {
        for (int64_t j = 0; j < i; j++) {
            double below = square.data[i * square.stride + j],
                   above = square.data[j * square.stride + i];
            if (fabs(below - above) > tolerance * fmax(fabs(below), fabs(above))) return false;
        }
    }
    return true;
}
