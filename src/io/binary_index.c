#include "io/binary_index.h"

#include "io/big_endian.h"

#include <inttypes.h>
#include <stdlib.h>

/* Until the size of the blocks is known, `row` and `col` count blocks. */
static lin_status add_block(void *job, lin_keyed_record record, lin_error *err)
{
    lin_binary_index *index = job;
    lin_bytes bytes = {.rest = record.bytes};
    int64_t row = lin_take_integer(&bytes, 8), col = lin_take_integer(&bytes, 8);
    lin_placed_block placed = {.record = record};
    const char *fault = lin_binary_block_open(bytes.rest, &placed.block);
    if (row < 1 || row > LIN_MAX_EXTENT || col < 1 || col > LIN_MAX_EXTENT)
        fault = "a block has an impossible place";
    if (fault) return lin_fail_in_record(err, placed.record, "%s", fault);
    placed.row = row - 1;
    placed.col = col - 1;
    return LIN_PUSH(&index->blocks, placed, err);
}

/* What the options and the .mtd file leave open follows from the blocks. */
static lin_status settle_shape(const lin_reading *reading, lin_binary_index *index, lin_error *err)
{
    const lin_spec *spec = &reading->spec;
    lin_placed_block *blocks = index->blocks.items;
    int64_t size = 1, rows = 0, cols = 0;
    for (size_t i = 0; i < index->blocks.count; i++)
        size = LIN_MAX(size, LIN_MAX(blocks[i].block.rows, blocks[i].block.cols));
    if (spec->block_size > 0) size = LIN_MIN(spec->block_size, LIN_MAX_EXTENT);
    for (size_t i = 0; i < index->blocks.count; i++) {
        blocks[i].row *= size;
        blocks[i].col *= size;
        rows = LIN_MAX(rows, blocks[i].row + blocks[i].block.rows);
        cols = LIN_MAX(cols, blocks[i].col + blocks[i].block.cols);
    }
    index->block_size = size;
    index->rows = spec->rows == LIN_UNKNOWN ? rows : spec->rows;
    index->cols = spec->cols == LIN_UNKNOWN ? cols : spec->cols;
    lin_status status = lin_matrix_check_size(index->rows, index->cols, err);
    if (status == LIN_OK) return LIN_OK;
    return lin_fail(err, status, "%s: %s", reading->source.path, err->message);
}

static int compare_places(const void *first, const void *second)
{
    const lin_placed_block *a = first, *b = second;
    if (a->row != b->row) return a->row < b->row ? -1 : 1;
    return (a->col > b->col) - (a->col < b->col);
}

static lin_status check_place(const lin_binary_index *index, const lin_placed_block *placed,
                              lin_error *err)
{
    const lin_binary_block *block = &placed->block;
    int64_t rows = LIN_MIN(index->block_size, index->rows - placed->row);
    int64_t cols = LIN_MIN(index->block_size, index->cols - placed->col);
    if (block->rows != rows || block->cols != cols || rows == 0 || cols == 0)
        return lin_fail_in_record(
            err, placed->record,
            "a block of %d x %d at row %" PRId64 ", column %" PRId64
            " does not fit a matrix of %" PRId64 " x %" PRId64 " in blocks of %" PRId64
            "\nCheck the options of read(), and the .mtd file if there is one.",
            block->rows, block->cols, placed->row + 1, placed->col + 1, index->rows, index->cols,
            index->block_size);
    if (placed > index->blocks.items && compare_places(placed - 1, placed) == 0)
        return lin_fail_in_record(err, placed->record,
                                  "the block at row %" PRId64 ", column %" PRId64 " is also in %s",
                                  placed->row + 1, placed->col + 1, placed[-1].record.part->path);
    return LIN_OK;
}

lin_status lin_index_binary(const lin_reading *reading, lin_binary_index *out, lin_error *err)
{
    *out = (lin_binary_index){0};
    LIN_TRY(lin_sequence_walk(&reading->source, LIN_MATRIX_RECORDS, add_block, out, err));
    LIN_TRY(settle_shape(reading, out, err));
    /* A matrix without cells may have one block, without cells either. */
    if (out->rows * out->cols == 0 && out->blocks.count == 1 &&
        out->blocks.items->block.stored == 0)
        out->blocks.count = 0;
    if (out->blocks.count > 1)
        qsort(out->blocks.items, out->blocks.count, sizeof(lin_placed_block), compare_places);
    for (size_t i = 0; i < out->blocks.count; i++)
        LIN_TRY(check_place(out, &out->blocks.items[i], err));
    return LIN_OK;
}

int64_t lin_binary_index_stored(const lin_binary_index *index)
{
    int64_t stored = 0;
    for (size_t i = 0; i < index->blocks.count; i++)
        stored += index->blocks.items[i].block.stored;
    return stored;
}

static int64_t blocks_needed(const lin_binary_index *index)
{
    int64_t size = index->block_size;
    return ((index->rows + size - 1) / size) * ((index->cols + size - 1) / size);
}

bool lin_binary_index_is_full(const lin_binary_index *index)
{
    return (int64_t)index->blocks.count == blocks_needed(index);
}

lin_status lin_check_none_missing(const lin_reading *reading, const lin_binary_index *index,
                                  int64_t nonzeros, lin_error *err)
{
    const lin_source *source = &reading->source;
    bool declared = reading->spec.rows != LIN_UNKNOWN && reading->spec.cols != LIN_UNKNOWN;
    if (lin_binary_index_is_full(index) && (declared || index->blocks.count > 0)) return LIN_OK;
    if (nonzeros == reading->spec.nonzeros && declared) return LIN_OK;
    if (source->parts.count == 0) return lin_fail(err, LIN_ERR_FORMAT, "%s is empty", source->path);
    const lin_part *last = &source->parts.items[source->parts.count - 1];
    return lin_fail_at_byte(
        err, last, last->text.end,
        "%s ends after %zu of its %" PRId64 " blocks\n"
        "If the others are empty, give its rows and cols, and its count of non-zeros as nnz.",
        source->path, index->blocks.count, LIN_MAX(blocks_needed(index), 1));
}
