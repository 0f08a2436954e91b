#include "api/gpu_matrix.h"

#include "trees/bins_digest.h"
#include "trees/workspace.h"

#include <stdlib.h>

/* `columns` start at the block's first row. */
static lin_status fill_block(lin_workspace *space, const lin_foreign_column *columns,
                             const lin_block *block, lin_digest *digest, lin_error *err)
{
    lin_convert_job convert = {.rows = block->rows, .cols = block->cols, .type = LIN_FLOAT64};
    LIN_TRY(lin_workspace_pin(space, block->buffer, LIN_WRITE, &convert.cells, err));
    LIN_TRY(lin_workspace_take_zeros(space, sizeof *convert.inexact, &convert.inexact, err));
    LIN_TRY(lin_workspace_share(space, columns, (size_t)block->cols * sizeof *columns,
                                &convert.columns, err));
    LIN_TRY(lin_workspace_run(space, "convert_cells", &convert, err));

    lin_hash_job hash = {.table = {.rows = block->rows,
                                   .cols = block->cols,
                                   .stride = block->cols,
                                   .type = LIN_FLOAT64,
                                   .cells = convert.cells,
                                   .on_device = true},
                         .first_row = block->row,
                         .exact = true};
    LIN_TRY(lin_workspace_take(space, sizeof *digest, &hash.digest, err));
    LIN_TRY(lin_workspace_put(space, hash.digest, digest, sizeof *digest, err));
    LIN_TRY(lin_workspace_run(space, "hash_rows", &hash, err));
    return lin_workspace_get(space, digest, hash.digest, sizeof *digest, err);
}

static lin_status fill(lin_engine *engine, lin_foreign_column first, int64_t col_bytes,
                       const lin_value *matrix, lin_digest *digest, lin_error *err)
{
    lin_foreign_column *columns = calloc((size_t)matrix->cols + 1, sizeof *columns);
    lin_status status = columns ? LIN_OK : lin_fail_memory(err);
    for (size_t i = 0; status == LIN_OK && i < matrix->count; i++) {
        const lin_block *block = &matrix->blocks[i];
        for (int64_t col = 0; col < matrix->cols; col++) {
            columns[col] = first;
            columns[col].cells += block->row * first.row_bytes + col * col_bytes;
        }
        lin_workspace space = lin_workspace_open(engine, LIN_DEVICE);
        status = fill_block(&space, columns, block, digest, err);
        lin_workspace_release(&space, 0);
    }
    free(columns);
    return status;
}

lin_status lin_matrix_from_gpu(lin_engine *engine, lin_foreign_column first, int64_t rows,
                               int64_t cols, int64_t col_bytes, lin_value **out, lin_key *key,
                               lin_error *err)
{
    *out = NULL;
    LIN_TRY(lin_engine_start_device(engine, err));
    lin_blocking blocking = lin_engine_blocking(engine);
    blocking.shards = 1; /* the cells stay on the GPU that has them */
    LIN_TRY(lin_matrix_new_in_blocks(lin_engine_memory(engine), blocking, rows, cols, LIN_NOWHERE,
                                     out, err));
    lin_digest digest = {0};
    lin_status status = fill(engine, first, col_bytes, *out, &digest, err);
    if (status != LIN_OK) {
        lin_value_release(*out);
        *out = NULL;
    }
    const int64_t shape[] = {rows, cols};
    *key = lin_hash_after(lin_hash(&digest, sizeof digest), shape, sizeof shape);
    return status;
}
