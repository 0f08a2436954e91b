/* fill_matrix.c: the matrix that a reader parses into. */
#include "io/readers.h"

#include <inttypes.h>
#include <sys/sysinfo.h>

/* A few bytes of text can declare any size, and the system may grant memory that it lacks. */
static lin_status check_size(const char *path, int64_t rows, int64_t cols, lin_error *err)
{
    if (rows > LIN_MAX_EXTENT || cols > LIN_MAX_EXTENT)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "%s: a matrix of %" PRId64 " x %" PRId64
                        " exceeds the limit of %d rows or columns",
                        path, rows, cols, LIN_MAX_EXTENT);
    struct sysinfo machine;
    if (sysinfo(&machine) != 0) return LIN_OK;
    double needed = (double)rows * (double)cols * sizeof(double);
    double present = (double)(machine.totalram + machine.totalswap) * machine.mem_unit;
    if (needed <= present) return LIN_OK;
    return lin_fail(err, LIN_ERR_MEMORY,
                    "%s: a dense matrix of %" PRId64 " x %" PRId64
                    " needs %.0f GB, and this machine has %.0f GB",
                    path, rows, cols, needed / 1e9, present / 1e9);
}

lin_status lin_fill_matrix(const lin_reading *reading, lin_filler filler, lin_value **out,
                           lin_error *err)
{
    const char *path = reading->source.path;
    LIN_TRY(check_size(path, filler.rows, filler.cols, err));
    lin_value *matrix;
    LIN_TRY(lin_matrix_new(reading->io->memory, filler.rows, filler.cols, reading->io->origin,
                           &matrix, err));
    lin_tile cells;
    int64_t nonzeros = 0;
    lin_status status = lin_value_pin(matrix, LIN_HOST, filler.access, &cells, err);
    if (status == LIN_OK) {
        status = filler.fill(filler.job, cells, &nonzeros, err);
        lin_value_unpin(matrix, LIN_HOST);
    } else {
        lin_error_set(err, status, "%s: %s", path, err->message);
    }
    if (status != LIN_OK) {
        lin_value_release(matrix);
        return status;
    }
    if (matrix->count > 0) matrix->blocks[0].nonzeros = nonzeros;
    *out = matrix;
    return LIN_OK;
}
