#include "data/value.h"

#include <inttypes.h>
#include <stdlib.h>

/* The blocks or items follow the value in the same allocation. */
static lin_status value_new(lin_value_kind kind, size_t extra_bytes, lin_value **out,
                            lin_error *err)
{
    lin_value *value = *out = malloc(sizeof *value + extra_bytes);
    if (!value) return lin_fail_memory(err);
    *value = (lin_value){.owners = 1, .kind = kind};
    if (kind == LIN_MATRIX) value->blocks = (lin_block *)(value + 1);
    if (kind == LIN_TUPLE) value->items = (lin_value **)(value + 1);
    return LIN_OK;
}

lin_status lin_matrix_with_room(int64_t rows, int64_t cols, size_t blocks, lin_value **out,
                                lin_error *err)
{
    LIN_TRY(value_new(LIN_MATRIX, blocks * sizeof(lin_block), out, err));
    (*out)->rows = rows;
    (*out)->cols = cols;
    return LIN_OK;
}

void lin_matrix_add_block(lin_value *matrix, lin_block block)
{
    lin_buffer_retain(block.buffer);
    matrix->blocks[matrix->count++] = block;
}

lin_status lin_matrix_add_rows(lin_value *matrix, lin_memory *memory, int64_t row, int64_t rows,
                               int shard, lin_position origin, lin_error *err)
{
    lin_block block = {.shard = shard,
                       .row = row,
                       .rows = rows,
                       .cols = matrix->cols,
                       .nonzeros = LIN_UNKNOWN,
                       .stride = matrix->cols};
    LIN_TRY(lin_buffer_new(memory, lin_block_reach(&block), origin, &block.buffer, err));
    matrix->blocks[matrix->count++] = block;
    return LIN_OK;
}

lin_status lin_matrix_of_block(lin_block block, lin_value **out, lin_error *err)
{
    LIN_TRY(lin_matrix_with_room(block.rows, block.cols, 1, out, err));
    block.row = block.col = 0;
    lin_matrix_add_block(*out, block);
    return LIN_OK;
}

lin_status lin_matrix_new(lin_memory *memory, int64_t rows, int64_t cols, lin_position origin,
                          lin_value **out, lin_error *err)
{
    *out = NULL;
    LIN_TRY(lin_matrix_check_size(rows, cols, err));
    LIN_TRY(lin_matrix_with_room(rows, cols, 1, out, err));
    if (rows == 0 || cols == 0) return LIN_OK;
    lin_status status = lin_matrix_add_rows(*out, memory, 0, rows, 0, origin, err);
    if (status == LIN_OK) return LIN_OK;
    lin_value_release(*out);
    *out = NULL;
    return status;
}

lin_status lin_matrix_check_size(int64_t rows, int64_t cols, lin_error *err)
{
    const int64_t most_cells = INT64_C(1) << 56; /* so that sums of byte counts cannot overflow */
    if (rows < 0 || cols < 0)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "a matrix cannot have a negative size (%" PRId64 " x %" PRId64 ")", rows,
                        cols);
    if (rows > LIN_MAX_EXTENT || cols > LIN_MAX_EXTENT || rows * cols > most_cells)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "a matrix of %" PRId64 " x %" PRId64 " is too large\n"
                        "The limits are %d rows, as many columns, and 2^56 cells.",
                        rows, cols, LIN_MAX_EXTENT);
    return LIN_OK;
}

lin_status lin_matrix_slice(const lin_value *matrix, int64_t row, int64_t col, int64_t rows,
                            int64_t cols, lin_value **out, lin_error *err)
{
    LIN_TRY(lin_matrix_with_room(rows, cols, matrix->count, out, err));
    lin_block part;
    for (size_t i = 0; i < matrix->count; i++)
        if (lin_block_within(&matrix->blocks[i], row, col, rows, cols, &part))
            lin_matrix_add_block(*out, part);
    return LIN_OK;
}

lin_status lin_matrix_bind(const lin_value *first, const lin_value *second, bool below,
                           lin_value **out, lin_error *err)
{
    int64_t down = below ? first->rows : 0, across = below ? 0 : first->cols;
    LIN_TRY(lin_matrix_with_room(down + second->rows, across + second->cols,
                                 first->count + second->count, out, err));
    for (size_t i = 0; i < first->count; i++)
        lin_matrix_add_block(*out, first->blocks[i]);
    for (size_t i = 0; i < second->count; i++) {
        lin_block block = second->blocks[i];
        block.row += down;
        block.col += across;
        lin_matrix_add_block(*out, block);
    }
    return LIN_OK;
}

lin_status lin_tuple_new(lin_value *const *items, size_t count, lin_value **out, lin_error *err)
{
    LIN_TRY(value_new(LIN_TUPLE, count * sizeof(lin_value *), out, err));
    for (size_t i = 0; i < count; i++)
        (*out)->items[i] = lin_value_retain(items[i]);
    (*out)->count = count;
    return LIN_OK;
}

lin_status lin_opaque_new(void *object, size_t bytes, void (*destroy)(void *object),
                          lin_value **out, lin_error *err)
{
    lin_status status = value_new(LIN_OPAQUE, 0, out, err);
    if (status != LIN_OK) {
        destroy(object);
        return status;
    }
    (*out)->opaque.object = object;
    (*out)->opaque.bytes = bytes;
    (*out)->opaque.destroy = destroy;
    (*out)->opaque.buffers = NULL;
    (*out)->opaque.buffer_count = 0;
    (*out)->opaque.codec = NULL;
    return LIN_OK;
}

lin_value *lin_value_retain(lin_value *value)
{
    value->owners++;
    return value;
}

void lin_value_release(lin_value *value)
{
    if (!value || --value->owners > 0) return;
    for (size_t i = 0; i < value->count; i++) {
        if (value->kind == LIN_MATRIX)
            lin_buffer_release(value->blocks[i].buffer);
        else
            lin_value_release(value->items[i]);
    }
    if (value->kind == LIN_SPARSE) lin_buffer_release(value->sparse.buffer);
    if (value->kind == LIN_OPAQUE) value->opaque.destroy(value->opaque.object);
    free(value);
}

bool lin_block_within(const lin_block *block, int64_t row, int64_t col, int64_t rows, int64_t cols,
                      lin_block *part)
{
    int64_t top = LIN_MAX(block->row, row), left = LIN_MAX(block->col, col);
    int64_t height = LIN_MIN(block->row + block->rows, row + rows) - top;
    int64_t width = LIN_MIN(block->col + block->cols, col + cols) - left;
    if (height <= 0 || width <= 0) return false;

    *part = *block;
    part->row = top - row;
    part->col = left - col;
    part->rows = height;
    part->cols = width;
    part->offset += (top - block->row) * block->stride + (left - block->col);
    if (height < block->rows || width < block->cols) part->nonzeros = LIN_UNKNOWN;
    return true;
}

lin_status lin_block_pin(const lin_block *block, lin_side side, lin_access access, lin_tile *tile,
                         lin_error *err)
{
    void *address = NULL;
    LIN_TRY(lin_buffer_pin(block->buffer, side, access, &address, err));
    *tile = (lin_tile){(double *)address + block->offset, block->rows, block->cols,
                       block->rows == 1 ? block->cols : block->stride, 0};
    return LIN_OK;
}

lin_status lin_value_pin(const lin_value *matrix, lin_side side, lin_access access, lin_tile *tile,
                         lin_error *err)
{
    if (matrix->kind != LIN_MATRIX) return lin_fail(err, LIN_ERR_TYPE, "expected a dense matrix");
    if (matrix->count > 0) return lin_block_pin(matrix->blocks, side, access, tile, err);
    *tile = (lin_tile){NULL, matrix->rows, matrix->cols, matrix->cols, 0};
    return LIN_OK;
}

void lin_value_unpin(const lin_value *matrix, lin_side side)
{
    if (matrix->count > 0) lin_buffer_unpin(matrix->blocks[0].buffer, side);
}

void lin_value_evict(const lin_value *value, lin_side side)
{
    if (value->kind == LIN_SPARSE && lin_buffer_evict(value->sparse.buffer, side, NULL) != LIN_OK)
        return;
    size_t count = value->kind == LIN_OPAQUE ? value->opaque.buffer_count : value->count;
    for (size_t i = 0; i < count; i++) {
        if (value->kind == LIN_TUPLE) {
            lin_value_evict(value->items[i], side);
            continue;
        }
        lin_buffer *buffer =
            value->kind == LIN_MATRIX ? value->blocks[i].buffer : value->opaque.buffers[i];
        if (lin_buffer_evict(buffer, side, NULL) != LIN_OK) return;
    }
}

/* ---- Sizes --------------------------------------------------------------------------------- */

typedef enum measure { SHOWN, SHOWN_ON_SIDE, HELD, IN_BUFFERS, OWNED_ON_SIDE } measure;

static size_t measure_block(const lin_value *matrix, size_t index, measure what, lin_side side)
{
    const lin_block *block = &matrix->blocks[index];
    if ((what == SHOWN_ON_SIDE || what == OWNED_ON_SIDE) &&
        !lin_buffer_resides(block->buffer, side))
        return 0;
    if (what == SHOWN || what == SHOWN_ON_SIDE)
        return (size_t)(block->rows * block->cols) * sizeof(double);

    /* A buffer counts once, at its first block. In a long list, only neighbours are compared. */
    enum { NEAR = 32 };
    size_t sharers = 0, end = LIN_MIN(matrix->count, index + NEAR);
    for (size_t i = index - LIN_MIN(index, (size_t)NEAR); i < end; i++) {
        if (matrix->blocks[i].buffer != block->buffer) continue;
        if (i < index) return 0;
        sharers++;
    }
    bool counts = what != OWNED_ON_SIDE || lin_buffer_owners(block->buffer) == sharers;
    return counts ? lin_buffer_bytes(block->buffer) : 0;
}

static size_t measure_opaque(const lin_value *value, measure what, lin_side side)
{
    size_t bytes = side == LIN_HOST && what != IN_BUFFERS ? value->opaque.bytes : 0;
    for (size_t i = 0; i < value->opaque.buffer_count; i++) {
        const lin_buffer *buffer = value->opaque.buffers[i];
        if ((what != SHOWN_ON_SIDE && what != OWNED_ON_SIDE) || lin_buffer_resides(buffer, side))
            bytes += lin_buffer_bytes(buffer);
    }
    return bytes;
}

static size_t measure_sparse(const lin_buffer *buffer, measure what, lin_side side)
{
    bool counts =
        (what != SHOWN_ON_SIDE && what != OWNED_ON_SIDE) || lin_buffer_resides(buffer, side);
    return counts ? lin_buffer_bytes(buffer) : 0;
}

static size_t measure_value(const lin_value *value, measure what, lin_side side)
{
    if (what == OWNED_ON_SIDE && value->owners > 1) return 0;
    if (value->kind == LIN_OPAQUE) return measure_opaque(value, what, side);
    if (value->kind == LIN_SPARSE) return measure_sparse(value->sparse.buffer, what, side);
    size_t bytes = 0;
    for (size_t i = 0; i < value->count; i++)
        bytes += value->kind == LIN_MATRIX ? measure_block(value, i, what, side)
                                           : measure_value(value->items[i], what, side);
    return bytes;
}

size_t lin_value_bytes(const lin_value *value)
{
    return measure_value(value, SHOWN, LIN_HOST);
}

size_t lin_value_bytes_held(const lin_value *value)
{
    return measure_value(value, HELD, LIN_HOST);
}

size_t lin_value_bytes_in_buffers(const lin_value *value)
{
    return measure_value(value, IN_BUFFERS, LIN_HOST);
}

size_t lin_matrix_reach(const lin_value *matrix)
{
    size_t bytes = 0;
    for (size_t i = 0; i < matrix->count; i++)
        bytes += lin_block_reach(&matrix->blocks[i]);
    return bytes;
}

size_t lin_value_bytes_on(const lin_value *value, lin_side side)
{
    return measure_value(value, SHOWN_ON_SIDE, side);
}

size_t lin_value_bytes_owned(const lin_value *value, lin_side side)
{
    return measure_value(value, OWNED_ON_SIDE, side);
}

int64_t lin_matrix_nonzeros(const lin_value *matrix)
{
    if (matrix->kind == LIN_SPARSE) return matrix->sparse.nonzeros;
    int64_t nonzeros = 0;
    for (size_t i = 0; i < matrix->count; i++) {
        if (matrix->blocks[i].nonzeros == LIN_UNKNOWN) return LIN_UNKNOWN;
        nonzeros += matrix->blocks[i].nonzeros;
    }
    return nonzeros;
}
