#include "cache/pack.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { BAND_BYTES = 1 << 20 };

void lin_pack_bytes(lin_packer *packer, const void *bytes, size_t size)
{
    if (size > 0) lin_text_append(&packer->description, bytes, size);
}

void lin_pack_string(lin_packer *packer, const char *string)
{
    size_t size = string ? strlen(string) + 1 : 0;
    LIN_PACK(packer, size);
    lin_pack_bytes(packer, string, size);
}

static void add_bulk(lin_packer *packer, lin_bulk bulk, size_t bytes)
{
    packer->description.failed |= LIN_PUSH(&packer->bulk, bulk, NULL) != LIN_OK;
    packer->bulk_bytes += bytes;
}

void lin_pack_buffer(lin_packer *packer, lin_buffer *buffer)
{
    size_t bytes = buffer ? lin_buffer_bytes(buffer) : 0;
    LIN_PACK(packer, bytes);
    if (bytes > 0) add_bulk(packer, (lin_bulk){.buffer = buffer}, bytes);
}

static void pack_matrix(lin_packer *packer, const lin_value *matrix)
{
    for (size_t i = 0; i < matrix->count; i++)
        packer->description.failed |= matrix->blocks[i].format != LIN_DENSE_F64;
    const int64_t shape[] = {matrix->rows, matrix->cols, lin_matrix_nonzeros(matrix)};
    LIN_PACK(packer, shape);
    packer->has_cells = true;
    add_bulk(packer, (lin_bulk){.matrix = matrix}, lin_value_bytes(matrix));
}

void lin_pack_value(lin_packer *packer, const lin_value *value)
{
    const uint32_t kind = value->kind;
    LIN_PACK(packer, kind);
    if (kind == LIN_MATRIX) {
        pack_matrix(packer, value);
    } else if (kind == LIN_SPARSE) {
        const int64_t shape[] = {value->rows, value->cols, value->sparse.nonzeros};
        LIN_PACK(packer, shape);
        lin_pack_buffer(packer, value->sparse.buffer);
    } else if (kind == LIN_TUPLE) {
        LIN_PACK(packer, value->count);
        for (size_t i = 0; i < value->count; i++)
            lin_pack_value(packer, value->items[i]);
    } else if (kind == LIN_OPAQUE && value->opaque.codec) {
        LIN_PACK(packer, value->opaque.codec->name);
        value->opaque.codec->pack(packer, value->opaque.object);
    } else {
        packer->description.failed = true;
    }
}

void lin_packer_free(lin_packer *packer)
{
    lin_text_free(&packer->description);
    free(packer->bulk.items);
}

/* ---- The bulk ------------------------------------------------------------------------------ */

static bool has_cells_in_order(const lin_value *matrix)
{
    int64_t next_row = 0;
    for (const lin_block *block = matrix->blocks; block < matrix->blocks + matrix->count; block++) {
        if (block->row != next_row || block->cols != matrix->cols ||
            (block->rows > 1 && block->stride != block->cols))
            return false;
        next_row += block->rows;
    }
    return true;
}

/* `spare` has room for what any block reaches across in that many rows. */
static bool gather_band(const lin_value *matrix, int64_t first, int64_t rows, double *spare,
                        double *band)
{
    for (const lin_block *block = matrix->blocks; block < matrix->blocks + matrix->count; block++) {
        lin_block part;
        if (!lin_block_within(block, first, 0, rows, matrix->cols, &part)) continue;
        if (lin_buffer_read(part.buffer, (size_t)part.offset * sizeof(double),
                            lin_block_reach(&part), spare, NULL) != LIN_OK)
            return false;
        for (int64_t i = 0; i < part.rows; i++)
            memcpy(band + (part.row + i) * matrix->cols + part.col, spare + i * part.stride,
                   (size_t)part.cols * sizeof(double));
    }
    return true;
}

static void write_view(const lin_value *matrix, lin_sealer *out)
{
    int64_t widest = matrix->cols;
    for (size_t i = 0; i < matrix->count; i++)
        widest = LIN_MAX(widest, matrix->blocks[i].stride);
    int64_t band_rows = LIN_MAX(BAND_BYTES / (int64_t)sizeof(double) / widest, 1);
    double *spare = malloc((size_t)(band_rows * (widest + matrix->cols)) * sizeof(double));
    if (!spare) {
        out->cause = ENOMEM;
        return;
    }
    double *band = spare + band_rows * widest;
    for (int64_t first = 0; first < matrix->rows && out->cause == 0; first += band_rows) {
        int64_t rows = LIN_MIN(band_rows, matrix->rows - first);
        if (!gather_band(matrix, first, rows, spare, band)) out->cause = EIO;
        lin_seal_bytes(out, band, (size_t)(rows * matrix->cols) * sizeof(double));
    }
    free(spare);
}

static void write_cells(const lin_value *matrix, lin_sealer *out)
{
    if (!has_cells_in_order(matrix)) {
        write_view(matrix, out);
        return;
    }
    for (const lin_block *block = matrix->blocks; block < matrix->blocks + matrix->count; block++)
        lin_seal_buffer(out, block->buffer, (size_t)block->offset * sizeof(double),
                        lin_block_reach(block));
}

void lin_packer_write_bulk(const lin_packer *packer, lin_sealer *out)
{
    for (size_t i = 0; i < packer->bulk.count; i++) {
        lin_bulk bulk = packer->bulk.items[i];
        if (bulk.matrix)
            write_cells(bulk.matrix, out);
        else
            lin_seal_buffer(out, bulk.buffer, 0, lin_buffer_bytes(bulk.buffer));
    }
}
