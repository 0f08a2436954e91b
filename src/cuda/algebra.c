/* algebra.c: products and linear systems.
 *
 * NVIDIA's libraries are column-major, so they see each of our matrices as its transpose. */
#include "cuda/gpu.h"
#include "cuda/single.h"

#include <inttypes.h>

/* ---- Products ------------------------------------------------------------------------------ */

typedef struct factor {
    lin_tile tile;
    bool transposed;
} factor;

/* The distance between the cells of a factor that is a single row or column. */
static int64_t vector_stride(lin_tile vector)
{
    return vector.rows == 1 ? 1 : vector.stride;
}

/* A weighted sum of each row or column: as fast as cuBLAS, and needs no library. */
static lin_status multiply_by_vector(lin_call *call, lin_tile matrix, bool each_row,
                                     lin_tile vector, lin_error *err)
{
    lin_reduction job = {LIN_CELL_ADD, matrix, vector.data, vector_stride(vector)};
    return lin_gpu_reduce(call, each_row ? LIN_FOLD_EACH_ROW : LIN_FOLD_EACH_COL, job, err);
}

static lin_status narrowed(lin_call *call, lin_tile tile, void **out, lin_error *err)
{
    LIN_TRY(call->scratch(call, (size_t)(tile.rows * tile.cols) * sizeof(float), out, err));
    return lin_gpu_check(lin_launch_narrow(lin_gpu_enter(call->state)->stream, tile, *out),
                         "multiplying", err);
}

static lin_status multiply_singles(lin_call *call, factor left, factor right, int64_t inner,
                                   lin_error *err)
{
    const lin_gpu *gpu = lin_gpu_enter(call->state);
    lin_tile out = call->output;
    void *a = NULL, *b = NULL, *product = NULL;
    LIN_TRY(narrowed(call, left.tile, &a, err));
    if (call->input_count == 1)
        b = a;
    else
        LIN_TRY(narrowed(call, right.tile, &b, err));
    LIN_TRY(call->scratch(call, (size_t)(out.rows * out.cols) * sizeof(float), &product, err));
    const float one = 1, zero = 0;
    LIN_TRY(lin_blas_check(
        gpu->blas.sgemm(gpu->blas.handle, right.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                        left.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, (int)out.cols, (int)out.rows,
                        (int)inner, &one, b, (int)right.tile.cols, a, (int)left.tile.cols, &zero,
                        product, (int)out.cols),
        err));
    return lin_gpu_check(lin_launch_widen(gpu->stream, product, out), "multiplying", err);
}

static lin_status multiply_matrices(lin_call *call, factor left, factor right, int64_t inner,
                                    lin_error *err)
{
    lin_gpu *gpu = lin_gpu_enter(call->state);
    LIN_TRY(lin_blas_open(&gpu->blas, gpu->stream, &call->library_seconds, err));
    if (call->single_precision) return multiply_singles(call, left, right, inner, err);
    const double one = 1, zero = 0;
    lin_tile out = call->output;
    return lin_blas_check(
        gpu->blas.dgemm(gpu->blas.handle, right.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                        left.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, (int)out.cols, (int)out.rows,
                        (int)inner, &one, right.tile.data, (int)right.tile.stride, left.tile.data,
                        (int)left.tile.stride, &zero, out.data, (int)out.stride),
        err);
}

lin_status lin_gpu_product(lin_call *call, lin_error *err)
{
    lin_product product = (lin_product)call->variant;
    factor left = {call->inputs[0], product == LIN_PRODUCT_ATB || product == LIN_PRODUCT_ATA};
    factor right = {call->inputs[call->input_count - 1], product == LIN_PRODUCT_ABT};
    int64_t inner = left.transposed ? left.tile.rows : left.tile.cols;
    lin_tile out = call->output;

    if (inner == 0)
        return lin_gpu_check(cudaMemsetAsync(out.data, 0,
                                             (size_t)(out.rows * out.cols) * sizeof(double),
                                             lin_gpu_enter(call->state)->stream),
                             "zeroing", err);
    if (out.cols == 1)
        return multiply_by_vector(call, left.tile, !left.transposed, right.tile, err);
    if (out.rows == 1)
        return multiply_by_vector(call, right.tile, right.transposed, left.tile, err);

    /* For a Gram matrix too: dsyrk does not split a long inner dimension over the GPU. */
    LIN_TRY(multiply_matrices(call, left, right, inner, err));
    if (product != LIN_PRODUCT_ATA) return LIN_OK;
    return lin_gpu_check(lin_launch_mirror(lin_gpu_enter(call->state)->stream, out), "multiplying",
                         err);
}

/* ---- Systems ------------------------------------------------------------------------------- */

/* What the device reports about a system. The pivots follow it in memory. */
typedef struct verdict {
    int singular, has_nan, unused;
} verdict;

static lin_status solving(cudaError_t result, lin_error *err)
{
    return lin_gpu_check(result, "solving a system", err);
}

/* A column-major copy in work space. */
static lin_status transposed_copy(lin_call *call, lin_tile from, lin_tile *out, lin_error *err)
{
    void *cells = NULL;
    LIN_TRY(call->scratch(call, (size_t)(from.rows * from.cols) * sizeof(double), &cells, err));
    *out = (lin_tile){cells, from.cols, from.rows, from.rows, 0};
    return solving(lin_launch_transpose(lin_gpu_enter(call->state)->stream, from, *out), err);
}

static lin_status solve_large(lin_call *call, verdict *reported, lin_error *err)
{
    lin_gpu *gpu = lin_gpu_enter(call->state);
    const lin_solver *solver = &gpu->solver;
    LIN_TRY(lin_solver_open(&gpu->solver, gpu->stream, &call->library_seconds, err));
    lin_tile lu, x;
    LIN_TRY(transposed_copy(call, call->inputs[0], &lu, err));
    LIN_TRY(transposed_copy(call, call->inputs[1], &x, err));

    int n = (int)lu.rows, work_cells = 0, *pivots = (int *)(reported + 1);
    void *work = NULL;
    LIN_TRY(lin_solver_check(
        solver->dgetrf_work_size(solver->handle, n, n, lu.data, n, &work_cells), err));
    LIN_TRY(call->scratch(call, (size_t)work_cells * sizeof(double), &work, err));
    LIN_TRY(lin_solver_check(
        solver->dgetrf(solver->handle, n, n, lu.data, n, work, pivots, &reported->singular), err));
    LIN_TRY(lin_solver_check(solver->dgetrs(solver->handle, CUBLAS_OP_N, n, (int)x.rows, lu.data, n,
                                            pivots, x.data, n, &reported->unused),
                             err));
    return solving(lin_launch_transpose(gpu->stream, x, call->output), err);
}

lin_status lin_gpu_solve(lin_call *call, lin_error *err)
{
    lin_tile a = call->inputs[0], b = call->inputs[1];
    cudaStream_t stream = lin_gpu_enter(call->state)->stream;
    void *space = NULL;
    LIN_TRY(call->scratch(call, sizeof(verdict) + (size_t)a.rows * sizeof(int), &space, err));
    verdict *reported = space, found;
    LIN_TRY(solving(cudaMemsetAsync(reported, 0, sizeof found, stream), err));
    LIN_TRY(solving(lin_launch_find_nan(stream, a, &reported->has_nan), err));
    if (lin_is_small_system(b))
        LIN_TRY(
            solving(lin_launch_small_solve(stream, a, b, call->output, &reported->singular), err));
    else
        LIN_TRY(solve_large(call, reported, err));
    LIN_TRY(solving(cudaMemcpyAsync(&found, reported, sizeof found, cudaMemcpyDeviceToHost, stream),
                    err));
    LIN_TRY(solving(cudaStreamSynchronize(stream), err));

    /* cuSOLVER can lose a NaN, and give an answer that looks sound. */
    const lin_tile not_a_number = {NULL, 1, 1, 1, NAN};
    if (found.has_nan)
        return solving(lin_launch_cellwise(stream, LIN_CELL_COPY, &not_a_number, 1, call->output),
                       err);
    if (!found.singular) return LIN_OK;
    return lin_fail(err, LIN_ERR_NUMERIC,
                    "solve: the matrix (%" PRId64 " x %" PRId64 ") is singular", a.rows, a.cols);
}
