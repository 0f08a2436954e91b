#include "data/sparse.h"

#include <inttypes.h>

bool lin_sparse_fits(lin_memory *memory, double bytes)
{
    /* So that a tiny budget does not refuse small work. */
    const double allowance = 64 << 20;
    return bytes <= allowance ||
           LIN_SPARSE_AT_ONCE * bytes <= (double)lin_memory_used(memory, LIN_HOST).budget;
}

lin_status lin_sparse_check_room(lin_memory *memory, int64_t rows, int64_t cols, double nonzeros,
                                 lin_error *err)
{
    double bytes = lin_sparse_bytes(rows, nonzeros);
    if (lin_sparse_fits(memory, bytes)) return LIN_OK;
    return lin_fail(err, LIN_ERR_MEMORY,
                    "out of memory: a sparse matrix of %" PRId64 " x %" PRId64
                    " with %.0f non-zeros needs %.2f GB\n"
                    "It may take a third of the budget. Raise --memory.",
                    rows, cols, nonzeros, bytes / 1e9);
}

lin_status lin_sparse_of_buffer(lin_buffer *buffer, int64_t rows, int64_t cols, int64_t nonzeros,
                                lin_value **out, lin_error *err)
{
    LIN_TRY(lin_matrix_with_room(rows, cols, 0, out, err));
    (*out)->kind = LIN_SPARSE;
    (*out)->sparse.buffer = lin_buffer_retain(buffer);
    (*out)->sparse.nonzeros = nonzeros;
    return LIN_OK;
}

lin_status lin_sparse_new(lin_memory *memory, int64_t rows, int64_t cols, int64_t nonzeros,
                          lin_position origin, lin_value **out, lin_error *err)
{
    *out = NULL;
    lin_buffer *buffer = NULL;
    LIN_TRY(lin_sparse_check_room(memory, rows, cols, (double)nonzeros, err));
    LIN_TRY(lin_buffer_new(memory, (size_t)lin_sparse_bytes(rows, (double)nonzeros), origin,
                           &buffer, err));
    lin_status status = lin_sparse_of_buffer(buffer, rows, cols, nonzeros, out, err);
    lin_buffer_release(buffer);
    return status;
}

lin_status lin_sparse_pin(const lin_value *matrix, lin_side side, lin_access access, lin_csr *out,
                          lin_error *err)
{
    void *address = NULL;
    LIN_TRY(lin_buffer_pin(matrix->sparse.buffer, side, access, &address, err));
    int64_t nonzeros = matrix->sparse.nonzeros;
    double *values = address;
    int64_t *starts = (int64_t *)(values + nonzeros);
    *out = (lin_csr){matrix->rows, matrix->cols, nonzeros,
                     starts,       values,       (int32_t *)(starts + matrix->rows + 1)};
    return LIN_OK;
}

void lin_sparse_unpin(const lin_value *matrix, lin_side side)
{
    lin_buffer_unpin(matrix->sparse.buffer, side);
}

bool lin_csr_is_valid(const lin_csr *csr)
{
    if (csr->starts[0] != 0 || csr->starts[csr->rows] != csr->nonzeros) return false;
    for (int64_t i = 0; i < csr->rows; i++) {
        int64_t end = csr->starts[i + 1], last = -1;
        if (end < csr->starts[i] || end > csr->nonzeros) return false;
        for (int64_t k = csr->starts[i]; k < end; last = csr->indices[k++])
            if (csr->indices[k] <= last || csr->values[k] == 0) return false;
        if (last >= csr->cols) return false;
    }
    return true;
}
