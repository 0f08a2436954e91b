#include "io/write_binary.h"

#include "io/big_endian.h"
#include "io/binary_block.h"
#include "io/sequence_file.h"

#include <stdlib.h>

enum {
    KEY_BYTES = 16,
    LARGEST_BLOCK_SIZE = 16000, /* a dense block of it just fits in a record */
    WAVE_BLOCKS = 256,
    LEAST_ROOM = 8 << 20,
    ROOMS_IN_BUDGET = 16
};

/* One block, on its way from cells to bytes: a thread's task. */
typedef struct outgoing {
    lin_tile cells;               /* or only their shape... */
    const lin_entry *entries;     /* ...and their `nonzeros` */
    int64_t block_row, block_col; /* from 1 */
    int64_t nonzeros;
    char *record; /* NULL if memory ran out */
    size_t size;
} outgoing;

typedef struct binary_writer {
    lin_threads *threads;
    lin_sequence_writer file;
    lin_spec *spec;
    double room;  /* in bytes, for a wave and again for the gathered rows */
    double *band; /* a row of blocks, where it arrives in pieces */
    outgoing wave[WAVE_BLOCKS];
    size_t wave_count;
    double wave_bytes;
} binary_writer;

static int64_t count_nonzeros(lin_tile cells)
{
    int64_t nonzeros = 0;
    for (int64_t i = 0; i < cells.rows; i++)
        for (int64_t j = 0; j < cells.cols; j++)
            nonzeros += cells.data[i * cells.stride + j] != 0;
    return nonzeros;
}

static void encode_block(void *job, size_t task, int worker)
{
    (void)worker;
    outgoing *block = (outgoing *)job + task;
    lin_tile cells = block->cells;
    if (!block->entries) block->nonzeros = count_nonzeros(cells);
    lin_binary_block plan = lin_binary_block_plan(cells.rows, cells.cols, block->nonzeros);
    block->size = LIN_RECORD_HEAD_BYTES + KEY_BYTES + lin_binary_block_bytes(&plan);
    block->record = malloc(block->size);
    if (!block->record) return;
    char *at = lin_store_int64(block->record + LIN_RECORD_HEAD_BYTES, block->block_row);
    at = lin_store_int64(at, block->block_col);
    if (block->entries)
        lin_binary_block_encode_entries(&plan, block->entries, at);
    else
        lin_binary_block_encode(&plan, cells, at);
}

static lin_status finish_wave(binary_writer *writer, lin_error *err)
{
    lin_parallel_for(writer->threads, writer->wave_count, encode_block, writer->wave);
    lin_status status = LIN_OK;
    for (outgoing *block = writer->wave; block < writer->wave + writer->wave_count; block++) {
        if (status == LIN_OK)
            status = block->record
                         ? lin_sequence_put_record(&writer->file, block->record, block->size, err)
                         : lin_fail_memory(err);
        writer->spec->nonzeros += block->nonzeros;
        free(block->record);
    }
    writer->wave_count = 0;
    writer->wave_bytes = 0;
    return status;
}

/* What it points to must last until the wave is finished. */
static lin_status add_block(binary_writer *writer, outgoing block, lin_error *err)
{
    int64_t values = block.entries ? block.nonzeros : block.cells.rows * block.cells.cols;
    writer->wave[writer->wave_count++] = block;
    writer->wave_bytes += (double)values * sizeof(double);
    bool is_full = writer->wave_count == WAVE_BLOCKS || writer->wave_bytes >= writer->room;
    return is_full ? finish_wave(writer, err) : LIN_OK;
}

/* ---- Dense matrices ------------------------------------------------------------------------ */

/* A band is a whole row of blocks. */
static lin_status add_band(binary_writer *writer, int64_t first_row, lin_tile cells, lin_error *err)
{
    int64_t size = writer->spec->block_size;
    for (int64_t j = 0; j < cells.cols; j += size) {
        outgoing block = {.cells =
                              lin_tile_part(cells, 0, j, cells.rows, LIN_MIN(size, cells.cols - j)),
                          .block_row = first_row / size + 1,
                          .block_col = j / size + 1};
        LIN_TRY(add_block(writer, block, err));
    }
    return LIN_OK;
}

/* Copies a piece of the band that spans rows [top, end), and writes the band once it is whole. */
static lin_status gather(binary_writer *writer, int64_t top, int64_t end, int64_t first_row,
                         lin_tile piece, lin_error *err)
{
    size_t row_bytes = (size_t)piece.cols * sizeof(double);
    /* No later band has more rows. */
    if (!writer->band) writer->band = malloc((size_t)(end - top) * row_bytes);
    if (!writer->band) return lin_fail_memory(err);
    for (int64_t i = 0; i < piece.rows; i++)
        memcpy(writer->band + (first_row - top + i) * piece.cols, piece.data + i * piece.stride,
               row_bytes);
    if (first_row + piece.rows < end) return LIN_OK;
    lin_tile band = {writer->band, end - top, piece.cols, piece.cols, 0};
    LIN_TRY(add_band(writer, top, band, err));
    return finish_wave(writer, err);
}

static lin_status put_rows(void *job, int64_t first_row, lin_tile cells, lin_error *err)
{
    binary_writer *writer = job;
    int64_t size = writer->spec->block_size, end_row = first_row + cells.rows;
    if (!cells.data) cells.data = &cells.immediate;
    for (int64_t row = first_row; row < end_row && cells.cols > 0;) {
        int64_t top = row / size * size, end = LIN_MIN(top + size, writer->spec->rows);
        lin_tile piece =
            lin_tile_part(cells, row - first_row, 0, LIN_MIN(end, end_row) - row, cells.cols);
        LIN_TRY(piece.rows == end - top ? add_band(writer, top, piece, err)
                                        : gather(writer, top, end, row, piece, err));
        row += piece.rows;
    }
    return finish_wave(writer, err);
}

/* ---- Sparse matrices ----------------------------------------------------------------------- */

/* A counting sort by block. `ends` arrives as zeros, and leaves with the end of each block's. */
static void sort_band(const lin_csr *csr, int64_t top, int64_t end, int64_t size, int64_t *ends,
                      lin_entry *entries)
{
    for (int64_t k = csr->starts[top]; k < csr->starts[end]; k++)
        ends[csr->indices[k] / size + 1]++;
    for (int64_t block = 1; block * size < csr->cols; block++)
        ends[block] += ends[block - 1];
    for (int64_t i = top; i < end; i++)
        for (int64_t k = csr->starts[i]; k < csr->starts[i + 1]; k++)
            entries[ends[csr->indices[k] / size]++] =
                (lin_entry){(int32_t)(i - top), (int32_t)(csr->indices[k] % size), csr->values[k]};
}

static lin_status put_sparse_band(binary_writer *writer, const lin_csr *csr, int64_t top,
                                  lin_error *err)
{
    int64_t size = writer->spec->block_size, end = LIN_MIN(top + size, csr->rows);
    int64_t *ends = calloc((size_t)(csr->cols / size + 2), sizeof *ends);
    lin_entry *entries = calloc((size_t)(csr->starts[end] - csr->starts[top] + 1), sizeof *entries);
    lin_status status = ends && entries ? LIN_OK : lin_fail_memory(err);
    if (status == LIN_OK) sort_band(csr, top, end, size, ends, entries);
    for (int64_t j = 0, first = 0; status == LIN_OK && j * size < csr->cols; first = ends[j++]) {
        outgoing block = {.cells = {.rows = end - top, .cols = LIN_MIN(size, csr->cols - j * size)},
                          .entries = entries + first,
                          .block_row = top / size + 1,
                          .block_col = j + 1,
                          .nonzeros = ends[j] - first};
        status = add_block(writer, block, err);
    }
    if (status == LIN_OK) status = finish_wave(writer, err);
    free(ends);
    free(entries);
    return status;
}

/* ---- Either -------------------------------------------------------------------------------- */

static lin_status put_blocks(binary_writer *writer, const lin_rows *matrix, lin_error *err)
{
    LIN_TRY(lin_sequence_put_header(&writer->file, err));
    if (!matrix->sparse) return matrix->walk(matrix->matrix, put_rows, writer, err);
    for (int64_t top = 0; top < matrix->rows; top += writer->spec->block_size)
        LIN_TRY(put_sparse_band(writer, matrix->sparse, top, err));
    return LIN_OK;
}

/* SystemDS's own, unless a band of a matrix that arrives in pieces would then take too much. */
static int64_t block_size_for(const lin_rows *matrix, lin_blocking blocking, double room)
{
    double row_bytes = (double)matrix->cols * sizeof(double);
    if (matrix->sparse || !lin_is_large(blocking, (double)matrix->rows * row_bytes))
        return LIN_USUAL_BLOCK_SIZE;
    return (int64_t)LIN_MAX(LIN_MIN(room / row_bytes, LIN_USUAL_BLOCK_SIZE), 1);
}

lin_status lin_put_matrix_binary(const lin_io *io, lin_spec *spec, const lin_rows *matrix,
                                 lin_output *output, lin_error *err)
{
    lin_blocking host = {.budget = lin_memory_used(io->memory, LIN_HOST).budget};
    binary_writer writer = {.threads = io->threads,
                            .file = {.output = output, .kind = LIN_MATRIX_RECORDS},
                            .spec = spec,
                            .room = LIN_MAX((double)host.budget / ROOMS_IN_BUDGET, LEAST_ROOM)};
    if (spec->block_size < 1) spec->block_size = block_size_for(matrix, host, writer.room);
    spec->block_size = LIN_MIN(spec->block_size, LARGEST_BLOCK_SIZE);
    spec->nonzeros = 0;
    lin_status status = put_blocks(&writer, matrix, err);
    free(writer.band);
    return status;
}
