#include "data/builder.h"

enum { BAND_WORK = 1 << 16 };

lin_status lin_room_take(const lin_builder *builder, size_t bytes, lin_room *out, lin_error *err)
{
    *out = (lin_room){0};
    if (!lin_sparse_fits(builder->memory, (double)bytes / 2))
        return lin_fail(err, LIN_ERR_MEMORY,
                        "out of memory: this needs %.2f GB of work space\nRaise --memory.",
                        (double)bytes / 1e9);
    lin_buffer *buffer = NULL;
    LIN_TRY(lin_buffer_new(builder->memory, LIN_MAX(bytes, sizeof(double)), builder->origin,
                           &buffer, err));
    lin_status status = lin_buffer_pin(buffer, LIN_HOST, LIN_ZERO, &out->data, err);
    if (status == LIN_OK)
        out->buffer = buffer;
    else
        lin_buffer_release(buffer);
    return status;
}

void lin_room_release(lin_room *room)
{
    if (!room->buffer) return;
    lin_buffer_unpin(room->buffer, LIN_HOST);
    lin_buffer_release(room->buffer);
    *room = (lin_room){0};
}

/* ---- Passes -------------------------------------------------------------------------------- */

typedef struct pass {
    const lin_recipe *recipe;
    lin_sink sink;
    int64_t first, end;
} pass;

static void run_band(void *shared, size_t task, int worker)
{
    const pass *job = shared;
    const lin_recipe *recipe = job->recipe;
    int64_t first = job->first + (int64_t)task * recipe->band_rows;
    lin_band band = {first, LIN_MIN(first + recipe->band_rows, job->end), worker};
    recipe->put_band(recipe->job, band, &job->sink);
}

static void run_pass(const lin_builder *builder, pass job)
{
    int64_t bands = (job.end - job.first + job.recipe->band_rows - 1) / job.recipe->band_rows;
    lin_parallel_for(builder->threads, (size_t)bands, run_band, &job);
}

static lin_status fill_dense(const lin_builder *builder, const lin_recipe *recipe, lin_value **out,
                             lin_error *err)
{
    LIN_TRY(lin_matrix_new_in_blocks(builder->memory, builder->blocking, recipe->rows, recipe->cols,
                                     builder->origin, out, err));
    for (size_t i = 0; i < (*out)->count; i++) {
        const lin_block *block = &(*out)->blocks[i];
        lin_tile cells;
        LIN_TRY(lin_block_pin(block, LIN_HOST, LIN_ZERO, &cells, err));
        lin_sink sink = {.values = cells.data, .first_row = block->row, .stride = cells.stride};
        run_pass(builder, (pass){recipe, sink, block->row, block->row + block->rows});
        lin_buffer_unpin(block->buffer, LIN_HOST);
    }
    return LIN_OK;
}

/* `next` arrives with each row's count. */
static lin_status fill_sparse(const lin_builder *builder, const lin_recipe *recipe, int64_t *next,
                              int64_t nonzeros, lin_value **out, lin_error *err)
{
    lin_csr csr;
    LIN_TRY(lin_sparse_new(builder->memory, recipe->rows, recipe->cols, nonzeros, builder->origin,
                           out, err));
    LIN_TRY(lin_sparse_pin(*out, LIN_HOST, LIN_WRITE, &csr, err));
    csr.starts[0] = 0;
    for (int64_t i = 0; i < csr.rows; i++) {
        csr.starts[i + 1] = csr.starts[i] + next[i];
        next[i] = csr.starts[i];
    }
    lin_sink sink = {.next = next, .indices = csr.indices, .values = csr.values};
    if (nonzeros > 0) run_pass(builder, (pass){recipe, sink, 0, csr.rows});
    lin_sparse_unpin(*out, LIN_HOST);
    return LIN_OK;
}

/* Only a dense matrix can lie partly on disk. If neither fits, the smaller need is the one told. */
static bool goes_sparse(lin_memory *memory, const lin_recipe *recipe, double nonzeros)
{
    if (recipe->storage == LIN_AS_SPARSE) return true;
    return lin_is_worth_sparse(recipe->rows, recipe->cols, nonzeros) &&
           (lin_sparse_check_room(memory, recipe->rows, recipe->cols, nonzeros, NULL) == LIN_OK ||
            lin_matrix_check_room(memory, recipe->rows, recipe->cols, NULL) != LIN_OK);
}

static lin_status count_and_fill(const lin_builder *builder, const lin_recipe *recipe,
                                 lin_value **out, lin_error *err)
{
    lin_room counts;
    LIN_TRY(lin_sparse_check_room(builder->memory, recipe->rows, recipe->cols, 0, err));
    LIN_TRY(lin_room_take(builder, (size_t)recipe->rows * sizeof(int64_t), &counts, err));
    int64_t *next = counts.data, nonzeros = 0;
    run_pass(builder, (pass){recipe, {.next = next}, 0, recipe->rows});
    for (int64_t i = 0; i < recipe->rows; i++)
        nonzeros += next[i];
    lin_status status = goes_sparse(builder->memory, recipe, (double)nonzeros)
                            ? fill_sparse(builder, recipe, next, nonzeros, out, err)
                            : fill_dense(builder, recipe, out, err);
    lin_room_release(&counts);
    return status;
}

lin_status lin_build(const lin_builder *builder, lin_recipe recipe, lin_value **out, lin_error *err)
{
    *out = NULL;
    LIN_TRY(lin_matrix_check_size(recipe.rows, recipe.cols, err));
    double rows = (double)recipe.rows;
    if (recipe.band_rows == 0)
        recipe.band_rows = 1 + (int64_t)(BAND_WORK * rows / (recipe.work + rows + 1));
    bool is_dense = recipe.storage == LIN_AS_DENSE || !goes_sparse(builder->memory, &recipe, 0);
    lin_status status = is_dense ? fill_dense(builder, &recipe, out, err)
                                 : count_and_fill(builder, &recipe, out, err);
    if (status == LIN_OK) return LIN_OK;
    lin_value_release(*out);
    *out = NULL;
    return status;
}

/* ---- From one storage to the other --------------------------------------------------------- */

static void put_stored(const void *job, lin_band band, const lin_sink *to)
{
    const lin_csr *csr = job;
    for (int64_t i = band.first; i < band.end; i++)
        for (int64_t k = csr->starts[i]; k < csr->starts[i + 1]; k++)
            lin_put(to, i, csr->indices[k], csr->values[k]);
}

lin_status lin_sparse_to_dense(const lin_builder *builder, const lin_value *matrix, lin_value **out,
                               lin_error *err)
{
    *out = NULL;
    lin_csr csr;
    LIN_TRY(lin_sparse_pin(matrix, LIN_HOST, LIN_READ, &csr, err));
    lin_recipe recipe = {csr.rows,
                         csr.cols,
                         put_stored,
                         &csr,
                         .work = (double)csr.nonzeros,
                         .storage = LIN_AS_DENSE};
    lin_status status = lin_build(builder, recipe, out, err);
    lin_sparse_unpin(matrix, LIN_HOST);
    if (status == LIN_OK && (*out)->count == 1) (*out)->blocks[0].nonzeros = csr.nonzeros;
    return status;
}

static lin_status append_block(const lin_block *block, const lin_csr *csr, lin_error *err)
{
    lin_tile cells;
    LIN_TRY(lin_block_pin(block, LIN_HOST, LIN_READ, &cells, err));
    int64_t place = csr->starts[block->row];
    for (int64_t i = 0; i < cells.rows; i++) {
        const double *row = cells.data + i * cells.stride;
        for (int64_t j = 0; j < cells.cols; j++) {
            if (row[j] == 0) continue;
            if (place >= csr->nonzeros) {
                place++;
                continue;
            }
            csr->indices[place] = (int32_t)j;
            csr->values[place++] = row[j];
        }
        csr->starts[block->row + i + 1] = place;
    }
    lin_buffer_unpin(block->buffer, LIN_HOST);
    return LIN_OK;
}

static lin_status append_blocks(const lin_value *dense, const lin_value *sparse, lin_error *err)
{
    lin_csr csr;
    LIN_TRY(lin_sparse_pin(sparse, LIN_HOST, LIN_WRITE, &csr, err));
    csr.starts[0] = 0;
    lin_status status = LIN_OK;
    for (size_t i = 0; i < dense->count && status == LIN_OK; i++)
        status = append_block(&dense->blocks[i], &csr, err);
    /* The count may be the cache folder's. */
    if (status == LIN_OK && csr.starts[csr.rows] != csr.nonzeros)
        status = lin_fail(err, LIN_ERR_FORMAT, "a stored matrix has a wrong count of non-zeros");
    lin_sparse_unpin(sparse, LIN_HOST);
    return status;
}

lin_status lin_compress_if_sparse(const lin_builder *builder, lin_value **matrix, lin_error *err)
{
    lin_value *dense = *matrix, *sparse = NULL;
    int64_t nonzeros = dense->kind == LIN_MATRIX ? lin_matrix_nonzeros(dense) : LIN_UNKNOWN;
    lin_recipe shape = {.rows = dense->rows, .cols = dense->cols};
    if (nonzeros == LIN_UNKNOWN || !goes_sparse(builder->memory, &shape, (double)nonzeros))
        return LIN_OK;
    LIN_TRY(lin_sparse_new(builder->memory, dense->rows, dense->cols, nonzeros, builder->origin,
                           &sparse, err));
    lin_status status = append_blocks(dense, sparse, err);
    if (status == LIN_OK) *matrix = sparse;
    lin_value_release(status == LIN_OK ? dense : sparse);
    return status;
}
