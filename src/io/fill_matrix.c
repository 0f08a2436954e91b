/* fill_matrix.c: the matrix that a reader parses into. */
#include "io/readers.h"

#include <inttypes.h>

static bool agrees(int64_t declared, int64_t found)
{
    return declared == LIN_UNKNOWN || declared == found;
}

lin_status lin_check_declared_shape(const lin_reading *reading, int64_t rows, int64_t cols,
                                    lin_error *err)
{
    const lin_spec *spec = &reading->spec;
    bool rows_agree = agrees(spec->rows, rows);
    if (rows_agree && agrees(spec->cols, cols)) return LIN_OK;
    return lin_fail(err, LIN_ERR_FORMAT,
                    "%s holds %" PRId64 " x %" PRId64 " cells, but %s is given as %" PRId64
                    "\nCheck the options of read(), and the .mtd file if there is one.",
                    reading->source.path, rows, cols, rows_agree ? "cols" : "rows",
                    rows_agree ? spec->cols : spec->rows);
}

static lin_status new_matrix(const lin_reading *reading, int64_t rows, int64_t cols,
                             lin_value **out, lin_error *err)
{
    const lin_io *io = reading->io;
    const char *path = reading->source.path;
    if (rows > LIN_MAX_EXTENT || cols > LIN_MAX_EXTENT)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "%s: a matrix of %" PRId64 " x %" PRId64
                        " exceeds the limit of %d rows or columns",
                        path, rows, cols, LIN_MAX_EXTENT);
    lin_status status =
        lin_matrix_new_in_blocks(io->memory, io->blocking, rows, cols, io->origin, out, err);
    return status == LIN_OK ? LIN_OK : lin_fail(err, status, "%s: %s", path, err->message);
}

static lin_status fill_block(const char *path, lin_filler filler, int64_t first_row,
                             lin_block *block, lin_error *err)
{
    lin_tile cells;
    lin_status status = lin_block_pin(block, LIN_HOST, filler.access, &cells, err);
    if (status != LIN_OK) return lin_fail(err, status, "%s: %s", path, err->message);
    block->nonzeros = 0;
    status = filler.fill(filler.job, first_row + block->row, cells, &block->nonzeros, err);
    lin_buffer_unpin(block->buffer, LIN_HOST);
    return status;
}

lin_status lin_fill_matrix(const lin_reading *reading, lin_filler filler, lin_value **out,
                           lin_error *err)
{
    lin_value *matrix = NULL;
    lin_row_chooser chooser = reading->chooser;
    int64_t first = 0, end = filler.rows;
    if (chooser.choose && filler.starts_anywhere)
        LIN_TRY(chooser.choose(chooser.user, filler.rows, filler.cols, &first, &end, err));
    LIN_TRY(new_matrix(reading, end - first, filler.cols, &matrix, err));
    lin_status status = LIN_OK;
    if (matrix->count == 0) {
        lin_tile none = {NULL, filler.rows, filler.cols, filler.cols, 0};
        status = filler.fill(filler.job, 0, none, &(int64_t){0}, err);
    }
    for (size_t i = 0; i < matrix->count && status == LIN_OK; i++)
        status = fill_block(reading->source.path, filler, first, &matrix->blocks[i], err);
    if (status == LIN_OK)
        *out = matrix;
    else
        lin_value_release(matrix);
    return status;
}
