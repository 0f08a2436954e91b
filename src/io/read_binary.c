/* read_binary.c: a matrix from the blocks of SystemDS's binary format. */
#include "io/binary_index.h"

#include <stdlib.h>

enum {
    WAVE_VALUES = 2 << 20, /* after which the file's pages may leave memory */
    TASK_VALUES = 1 << 15
};

/* Pages that have been read, and may leave memory. Neighbouring records go together. */
typedef struct read_pages {
    const lin_part *part;
    lin_span bytes;
} read_pages;

static void forget_pages(const read_pages *pages)
{
    if (pages->part) lin_part_forget(pages->part, pages->bytes);
}

static void add_pages(read_pages *pages, lin_keyed_record record)
{
    if (pages->part != record.part || record.bytes.begin < pages->bytes.begin) {
        forget_pages(pages);
        *pages = (read_pages){record.part, record.bytes};
    }
    pages->bytes.end = LIN_MAX(pages->bytes.end, record.bytes.end);
}

/* ---- Into a dense matrix ------------------------------------------------------------------- */

/* Some rows of one of the file's blocks: a thread's task. */
typedef struct strip {
    lin_placed_block *placed;
    lin_binary_rows rows;
    int64_t nonzeros;
    const char *fault;
} strip;

typedef struct dense_reader {
    lin_threads *threads;
    lin_binary_index *index;
    size_t first_unfinished; /* block */
    lin_sink to;
    LIN_VECTOR(strip) wave;
    int64_t wave_values;
    int64_t nonzeros;
} dense_reader;

static void decode_strip(void *job, size_t task, int worker)
{
    (void)worker;
    const dense_reader *reader = job;
    strip *own = &reader->wave.items[task];
    own->fault =
        lin_binary_block_decode(&own->placed->block, own->rows, &reader->to, &own->nonzeros);
}

static lin_status finish_wave(dense_reader *reader, lin_error *err)
{
    read_pages pages = {0};
    lin_parallel_for(reader->threads, reader->wave.count, decode_strip, reader);
    for (size_t i = 0; i < reader->wave.count; i++) {
        const strip *done = &reader->wave.items[i];
        if (done->fault) return lin_fail_in_record(err, done->placed->record, "%s", done->fault);
        reader->nonzeros += done->nonzeros;
        add_pages(&pages, done->placed->record);
    }
    forget_pages(&pages);
    reader->wave.count = 0;
    reader->wave_values = 0;
    return LIN_OK;
}

/* Of the block's rows [first, end). */
static lin_status add_strips(dense_reader *reader, lin_placed_block *placed, int64_t first,
                             int64_t end, lin_error *err)
{
    const lin_binary_block *block = &placed->block;
    int64_t step =
        lin_binary_lists_cells(block) ? block->rows : LIN_MAX(TASK_VALUES / block->cols, 1);
    for (int64_t i = first; i < end; i += step) {
        strip next = {placed, .rows = {i, LIN_MIN(i + step, end), placed->row, placed->col}};
        LIN_TRY(LIN_PUSH(&reader->wave, next, err));
        reader->wave_values += (next.rows.end - i) * (block->stored / block->rows + 1);
        if (reader->wave_values >= WAVE_VALUES) LIN_TRY(finish_wave(reader, err));
    }
    return LIN_OK;
}

static lin_status fill_rows(void *job, int64_t first_row, lin_tile cells, int64_t *nonzeros,
                            lin_error *err)
{
    dense_reader *reader = job;
    if (!cells.data) return LIN_OK;
    int64_t before = reader->nonzeros;
    reader->to = (lin_sink){.values = cells.data, .first_row = first_row, .stride = cells.stride};
    for (size_t i = reader->first_unfinished; i < reader->index->blocks.count; i++) {
        lin_placed_block *placed = &reader->index->blocks.items[i];
        int64_t first = first_row - placed->row, end = first + cells.rows;
        if (end <= 0) break;
        if (end >= placed->block.rows) reader->first_unfinished = i + 1;
        if (placed->block.layout != LIN_BINARY_EMPTY)
            LIN_TRY(add_strips(reader, placed, LIN_MAX(first, 0), LIN_MIN(end, placed->block.rows),
                               err));
    }
    LIN_TRY(finish_wave(reader, err));
    *nonzeros = reader->nonzeros - before;
    return LIN_OK;
}

static bool gives_every_cell(const lin_binary_index *index)
{
    for (size_t i = 0; i < index->blocks.count; i++)
        if (lin_binary_lists_cells(&index->blocks.items[i].block)) return false;
    return lin_binary_index_is_full(index);
}

static lin_status read_dense(const lin_reading *reading, lin_binary_index *index, lin_value **out,
                             lin_error *err)
{
    dense_reader reader = {.threads = reading->io->threads, .index = index};
    lin_filler filler = {
        index->rows, index->cols, gives_every_cell(index) ? LIN_WRITE : LIN_ZERO,
        fill_rows,   &reader,     .starts_anywhere = lin_binary_index_is_full(index)};
    lin_status status = lin_fill_matrix(reading, filler, out, err);
    free(reader.wave.items);
    return status;
}

/* ---- Into a sparse matrix ------------------------------------------------------------------ */

typedef struct sparse_reader {
    const lin_binary_index *index;
    const char **faults; /* by block */
} sparse_reader;

static size_t first_block_from(const lin_binary_index *index, int64_t row)
{
    size_t low = 0, high = index->blocks.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (index->blocks.items[middle].row < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A band is whole rows of blocks. */
static void put_band(const void *job, lin_band band, const lin_sink *to)
{
    const sparse_reader *reader = job;
    read_pages pages = {0};
    size_t end = first_block_from(reader->index, band.end);
    for (size_t i = first_block_from(reader->index, band.first); i < end; i++) {
        lin_placed_block placed = reader->index->blocks.items[i];
        lin_binary_rows all = {0, placed.block.rows, placed.row, placed.col};
        reader->faults[i] = lin_binary_block_decode(&placed.block, all, to, &(int64_t){0});
        add_pages(&pages, placed.record);
    }
    forget_pages(&pages);
}

static lin_status read_sparse(const lin_reading *reading, const lin_binary_index *index,
                              lin_value **out, lin_error *err)
{
    sparse_reader reader = {index, calloc(index->blocks.count + 1, sizeof(const char *))};
    if (!reader.faults) return lin_fail_memory(err);
    int64_t task_rows = TASK_VALUES * index->rows / (lin_binary_index_stored(index) + index->rows);
    lin_recipe recipe = {index->rows,
                         index->cols,
                         put_band,
                         &reader,
                         .band_rows = (task_rows / index->block_size + 1) * index->block_size,
                         .storage = LIN_AS_SPARSE};
    lin_builder builder = lin_builder_of(reading->io);
    lin_status status = lin_build(&builder, recipe, out, err);
    if (status != LIN_OK) lin_error_set(err, status, "%s: %s", reading->source.path, err->message);
    for (size_t i = 0; status == LIN_OK && i < index->blocks.count; i++)
        if (reader.faults[i])
            status = lin_fail_in_record(err, index->blocks.items[i].record, "%s", reader.faults[i]);
    free(reader.faults);
    return status;
}

/* ---- Either -------------------------------------------------------------------------------- */

/* Past the budget, a dense matrix can still lie on disk. */
static bool goes_sparse(const lin_io *io, const lin_binary_index *index, double stored)
{
    int64_t rows = index->rows, cols = index->cols;
    return !io->dense_only && lin_is_worth_sparse(rows, cols, stored) &&
           (lin_sparse_check_room(io->memory, rows, cols, stored, NULL) == LIN_OK ||
            lin_matrix_check_room(io->memory, rows, cols, NULL) != LIN_OK);
}

static lin_status read_blocks(const lin_reading *reading, lin_binary_index *index, lin_value **out,
                              lin_error *err)
{
    /* Damage must not cost a huge matrix, so first see whether the blocks could be enough. */
    int64_t stored = lin_binary_index_stored(index);
    int64_t best_count = LIN_MIN(stored, LIN_MAX(reading->spec.nonzeros, 0));
    LIN_TRY(lin_check_none_missing(reading, index, best_count, err));
    bool sparse = goes_sparse(reading->io, index, (double)stored);
    LIN_TRY(sparse ? read_sparse(reading, index, out, err) : read_dense(reading, index, out, err));
    return lin_check_none_missing(reading, index, lin_matrix_nonzeros(*out), err);
}

lin_status lin_read_binary(const lin_reading *reading, lin_value **out, lin_error *err)
{
    lin_binary_index index;
    lin_value *matrix = NULL;
    lin_status status = lin_index_binary(reading, &index, err);
    if (status == LIN_OK) status = read_blocks(reading, &index, &matrix, err);
    free(index.blocks.items);
    if (status == LIN_OK)
        *out = matrix;
    else
        lin_value_release(matrix);
    return status;
}
