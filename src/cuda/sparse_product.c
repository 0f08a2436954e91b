/* sparse_product.c: a sparse matrix times a dense one, by the algorithms of cuSPARSE that give the
 * same bits in every run. It takes as many pieces of work space as a call may have. */
#include "cuda/gpu.h"
#include "cuda/sparse.h"

static const double one = 1, zero = 0;

static lin_status multiplying(cudaError_t result, lin_error *err)
{
    return lin_gpu_check(result, "multiplying a sparse matrix", err);
}

static lin_status take_work_space(lin_call *call, size_t bytes, void **out, lin_error *err)
{
    return call->scratch(call, LIN_MAX(bytes, sizeof(double)), out, err);
}

/* cuSPARSE reads two cells at once, whatever a slice's first cell and stride are. */
static lin_status pack_if_sliced(lin_call *call, lin_tile *dense, lin_error *err)
{
    const lin_tile given = *dense;
    dense->stride = given.cols;
    if (lin_tile_is_contiguous(&given) && (uintptr_t)given.data % (2 * sizeof(double)) == 0)
        return LIN_OK;
    void *cells = NULL;
    LIN_TRY(take_work_space(call, (size_t)(given.rows * given.cols) * sizeof(double), &cells, err));
    dense->data = cells;
    return multiplying(lin_launch_cellwise(lin_gpu_stream(call), LIN_CELL_COPY, &given, 1, *dense),
                       err);
}

static lin_status times_vector(lin_call *call, const lin_cusparse *library, cusparseSpMatDescr_t x,
                               lin_tile factor, lin_error *err)
{
    const lin_sparse_product *job = call->job;
    const cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
    cusparseDnVecDescr_t dense = NULL, out = NULL;
    size_t bytes = 0;
    void *space = NULL;
    cusparseStatus_t result = library->new_vector(&dense, factor.rows, factor.data, CUDA_R_64F);
    if (!result) result = library->new_vector(&out, job->out.rows, job->out.data, CUDA_R_64F);
    if (!result)
        result = library->spmv_work_size(library->handle, plain, &one, x, dense, &zero, out,
                                         CUDA_R_64F, CUSPARSE_SPMV_CSR_ALG2, &bytes);
    lin_status status = lin_cusparse_check(result, err);
    if (status == LIN_OK) status = take_work_space(call, bytes, &space, err);
    if (status == LIN_OK)
        status = lin_cusparse_check(library->spmv(library->handle, plain, &one, x, dense, &zero,
                                                  out, CUDA_R_64F, CUSPARSE_SPMV_CSR_ALG2, space),
                                    err);
    if (dense) library->free_vector(dense);
    if (out) library->free_vector(out);
    return status;
}

static cusparseStatus_t describe(const lin_cusparse *library, lin_tile tile,
                                 cusparseDnMatDescr_t *out)
{
    return library->new_matrix(out, tile.rows, tile.cols, tile.stride, tile.data, CUDA_R_64F,
                               CUSPARSE_ORDER_ROW);
}

static lin_status times_matrix(lin_call *call, const lin_cusparse *library, cusparseSpMatDescr_t x,
                               lin_tile factor, lin_error *err)
{
    const lin_sparse_product *job = call->job;
    const cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
    cusparseDnMatDescr_t dense = NULL, out = NULL;
    size_t bytes = 0;
    void *space = NULL;
    cusparseStatus_t result = describe(library, factor, &dense);
    if (!result) result = describe(library, job->out, &out);
    if (!result)
        result = library->spmm_work_size(library->handle, plain, plain, &one, x, dense, &zero, out,
                                         CUDA_R_64F, CUSPARSE_SPMM_CSR_ALG3, &bytes);
    lin_status status = lin_cusparse_check(result, err);
    if (status == LIN_OK) status = take_work_space(call, bytes, &space, err);
    if (status == LIN_OK)
        status =
            lin_cusparse_check(library->spmm(library->handle, plain, plain, &one, x, dense, &zero,
                                             out, CUDA_R_64F, CUSPARSE_SPMM_CSR_ALG3, space),
                               err);
    if (dense) library->free_matrix(dense);
    if (out) library->free_matrix(out);
    return status;
}

static lin_status multiply(lin_call *call, const lin_gpu *gpu, int32_t *starts, lin_error *err)
{
    const lin_sparse_product *job = call->job;
    const lin_cusparse *library = &gpu->cusparse;
    const lin_csr *x = &job->x;
    cusparseSpMatDescr_t matrix = NULL;
    lin_tile dense = job->dense;
    LIN_TRY(pack_if_sliced(call, &dense, err));
    LIN_TRY(multiplying(lin_launch_narrow_starts(gpu->stream, x, starts), err));
    LIN_TRY(lin_cusparse_check(library->new_csr(&matrix, x->rows, x->cols, x->nonzeros, starts,
                                                x->indices, x->values, CUSPARSE_INDEX_32I,
                                                CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                                                CUDA_R_64F),
                               err));
    lin_status status =
        (dense.cols == 1 ? times_vector : times_matrix)(call, library, matrix, dense, err);
    library->free_csr(matrix);
    return status;
}

lin_status lin_gpu_sparse_product(lin_call *call, lin_error *err)
{
    const lin_sparse_product *job = call->job;
    lin_gpu *gpu = lin_gpu_enter(call->state);
    void *starts = NULL, *specials = NULL;
    LIN_TRY(lin_cusparse_open(&gpu->cusparse, gpu->stream, &call->library_seconds, err));
    LIN_TRY(take_work_space(call, (size_t)(job->x.rows + 1) * sizeof(int32_t), &starts, err));
    LIN_TRY(take_work_space(call, (size_t)job->out.cols * sizeof(unsigned), &specials, err));
    /* Whether or not cuSPARSE reads what it scales by zero, garbage must not become NaN. */
    size_t bytes = (size_t)(job->out.rows * job->out.cols) * sizeof(double);
    LIN_TRY(multiplying(cudaMemsetAsync(job->out.data, 0, bytes, gpu->stream), err));
    if (job->x.nonzeros > 0) LIN_TRY(multiply(call, gpu, starts, err));
    return multiplying(lin_launch_mend_product(gpu->stream, job, specials), err);
}
