/* bins_hash.c: a table's identity in the graph. */
#include "base/clock.h"
#include "trees/bins_source.h"

#include <stdlib.h>

enum { BLOCK_BYTES = 256 << 10 };

/* Blocks are whole rows, so that the stride does not show in the key. */
typedef struct hash_job {
    const lin_table *table;
    size_t row_bytes, block_rows;
    char *gathered; /* a block for each worker, unless the rows are contiguous */
    lin_key *keys;
} hash_job;

static void hash_block(void *opaque, size_t block, int worker)
{
    const hash_job *job = opaque;
    const lin_table *table = job->table;
    size_t first = block * job->block_rows;
    size_t rows = LIN_MIN(job->block_rows, (size_t)table->rows - first);
    size_t stride = (size_t)table->stride * lin_raw_cell_bytes(table);
    const char *bytes = (const char *)table->cells + first * stride;
    if (job->gathered) {
        char *gathered = job->gathered + (size_t)worker * job->block_rows * job->row_bytes;
        for (size_t row = 0; row < rows; row++)
            memcpy(gathered + row * job->row_bytes, bytes + row * stride, job->row_bytes);
        bytes = gathered;
    }
    job->keys[block] = lin_hash(bytes, rows * job->row_bytes);
}

static lin_status add_dense(lin_threads *threads, const lin_table *table, lin_key *key,
                            lin_error *err)
{
    hash_job job = {.table = table, .row_bytes = (size_t)table->cols * lin_raw_cell_bytes(table)};
    job.block_rows = LIN_MAX(BLOCK_BYTES / job.row_bytes, 1);
    size_t blocks = ((size_t)table->rows + job.block_rows - 1) / job.block_rows;
    bool gathers = table->stride != table->cols;
    job.keys = calloc(blocks + 1, sizeof *job.keys);
    if (gathers)
        job.gathered = malloc((size_t)lin_threads_count(threads) * job.block_rows * job.row_bytes);
    bool allocated = job.keys && (job.gathered || !gathers);
    if (allocated) {
        lin_parallel_for(threads, blocks, hash_block, &job);
        *key = lin_hash_after(*key, job.keys, blocks * sizeof *job.keys);
    }
    free(job.keys);
    free(job.gathered);
    return allocated ? LIN_OK : lin_fail_memory(err);
}

static lin_status add_items(lin_threads *threads, const void *items, size_t item_bytes,
                            int64_t first, int64_t end, lin_key *key, lin_error *err)
{
    if (first == end) return LIN_OK;
    lin_key part;
    LIN_TRY(lin_hash_parallel(threads, (const char *)items + (size_t)first * item_bytes,
                              (size_t)(end - first) * item_bytes, &part, err));
    *key = lin_hash_after(*key, &part, sizeof part);
    return LIN_OK;
}

static lin_status add_sparse(lin_threads *threads, const lin_table *table, lin_key *key,
                             lin_error *err)
{
    int64_t first = table->row_starts[0], end = table->row_starts[table->rows];
    LIN_TRY(add_items(threads, table->row_starts, sizeof(int64_t), 0, table->rows + 1, key, err));
    LIN_TRY(add_items(threads, table->indices, sizeof(int32_t), first, end, key, err));
    return add_items(threads, table->cells, lin_raw_cell_bytes(table), first, end, key, err);
}

static lin_key with_column(lin_key key, const lin_column *column)
{
    bool named = column->categorical && column->categories;
    uint64_t form[] = {column->name != NULL, column->categorical, named,
                       named ? column->category_count : 0};
    key = lin_hash_after(key, form, sizeof form);
    if (column->name) key = lin_hash_after(key, column->name, strlen(column->name));
    for (size_t code = 0; named && code < column->category_count; code++)
        key = lin_hash_after(key, column->categories[code], strlen(column->categories[code]));
    return key;
}

lin_status lin_raw_key(const lin_raw_table *source, lin_key *out, lin_error *err)
{
    const lin_table *table = source->table;
    uint32_t missing = UINT32_MAX;
    if (!isnan(table->missing)) memcpy(&missing, &table->missing, sizeof missing);
    int64_t form[] = {table->rows,
                      table->cols,
                      table->type,
                      missing,
                      table->on_device,
                      table->columns != NULL,
                      table->row_starts != NULL};
    *out = lin_hash_after(lin_hash("table", 5), form, sizeof form);
    for (int64_t col = 0; table->columns && col < table->cols; col++)
        *out = with_column(*out, &table->columns[col]);

    /* The host cannot read these cells, so they equal no others. */
    if (table->on_device) {
        uint64_t occasion[] = {(uintptr_t)source, (uint64_t)lin_clock_nanoseconds()};
        *out = lin_hash_after(*out, occasion, sizeof occasion);
        return LIN_OK;
    }
    lin_threads *threads = lin_engine_threads(source->engine);
    return table->row_starts ? add_sparse(threads, table, out, err)
                             : add_dense(threads, table, out, err);
}
