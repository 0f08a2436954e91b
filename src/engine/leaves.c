/* leaves.c: data that enter the graph. A leaf's key is the hash of its shape and cells, so equal
 * data are the same node whether they came from a file or an array, in whatever layout. A
 * sparse matrix is hashed as it is stored. */
#include "engine/leaves.h"

#include "base/clock.h"
#include "base/number.h"
#include "engine/cost.h"
#include "engine/rank_read.h"
#include "engine/rank_steps.h"
#include "engine/storage.h"
#include "graph/trace.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* A trace holds an array's cells up to this many, and only its key beyond. */
enum { MOST_TRACED_CELLS = 1 << 16, COPY_TASK_CELLS = 1 << 16 };

void lin_format_key(lin_key key, char text[LIN_KEY_TEXT_SIZE])
{
    (void)snprintf(text, LIN_KEY_TEXT_SIZE, "%016" PRIx64 "%016" PRIx64, key.high, key.low);
}

void lin_trace_add_options(lin_text *text, const lin_file *file)
{
    for (size_t i = 0; i < file->option_count; i++) {
        lin_text field = {0};
        lin_text_printf(&field, "%s=%s", file->options[i].name, file->options[i].value);
        lin_trace_add_field(text, lin_text_string(&field));
        text->failed |= field.failed;
        lin_text_free(&field);
    }
}

static void add_key(lin_text *text, lin_key key)
{
    char digits[LIN_KEY_TEXT_SIZE];
    lin_format_key(key, digits);
    lin_trace_add_field(text, digits);
}

static lin_status hash_sparse(const lin_value *matrix, lin_hasher *hasher, lin_error *err)
{
    lin_buffer *buffer = matrix->sparse.buffer;
    void *bytes = NULL;
    LIN_TRY(lin_buffer_pin(buffer, LIN_HOST, LIN_READ, &bytes, err));
    lin_status status = lin_hasher_add(hasher, bytes, lin_buffer_bytes(buffer), err);
    lin_buffer_unpin(buffer, LIN_HOST);
    return status;
}

lin_status lin_hash_content(lin_engine *engine, const lin_value *matrix, lin_key *out,
                            lin_error *err)
{
    lin_hasher hasher = {.threads = engine->threads};
    bool is_sparse = matrix->kind == LIN_SPARSE;
    lin_status status = is_sparse ? hash_sparse(matrix, &hasher, err) : LIN_OK;
    for (size_t i = 0; i < matrix->count && status == LIN_OK; i++) {
        const lin_block *block = &matrix->blocks[i];
        lin_tile tile;
        status = lin_block_pin(block, LIN_HOST, LIN_READ, &tile, err);
        if (status != LIN_OK) break;
        status = lin_hasher_add(&hasher, tile.data, lin_block_reach(block), err);
        lin_buffer_unpin(block->buffer, LIN_HOST);
    }
    lin_key cells = lin_hasher_finish(&hasher);
    int64_t shape[] = {matrix->rows, matrix->cols};
    *out = lin_hash_after(cells, shape, sizeof shape);
    if (is_sparse) *out = lin_hash_after(*out, "sparse", sizeof "sparse");
    return status;
}

lin_status lin_other_leaf_key(lin_run *run, const lin_node *leaf, lin_key *out, lin_error *err)
{
    lin_builder builder = lin_engine_builder(run->engine, leaf->where);
    lin_value *other = NULL;
    lin_status status = LIN_OK;
    if (leaf->is_sparse) {
        status = lin_sparse_to_dense(&builder, leaf->value, &other, err);
    } else {
        other = lin_value_retain(leaf->value);
        status = lin_compress_if_sparse(&builder, &other, err);
    }
    if (status == LIN_OK) status = lin_hash_content(run->engine, other, out, err);
    lin_value_release(other);
    return status;
}

/* Takes over the value and the origin. */
static lin_status add_leaf(lin_run *run, lin_result leaf, lin_text *origin, lin_position where,
                           lin_node **out, lin_error *err)
{
    lin_status status = lin_text_status(origin, err);
    if (status == LIN_OK && run->engine->team)
        status = lin_shard_if_large(run, &leaf.value, where, err);
    if (status == LIN_OK)
        status =
            lin_graph_leaf(run->graph, leaf.value, leaf.content, origin->data, where, out, err);
    lin_text_free(origin);
    lin_value_release(leaf.value);
    return status;
}

/* ---- Arrays -------------------------------------------------------------------------------- */

typedef struct copy_job {
    const lin_array *from;
    double *to;
} copy_job;

static void copy_cells(void *opaque, size_t task, int worker)
{
    (void)worker;
    const copy_job *job = opaque;
    const lin_array *from = job->from;
    int64_t first = (int64_t)task * COPY_TASK_CELLS;
    int64_t end = LIN_MIN(first + COPY_TASK_CELLS, from->rows * from->cols);
    for (int64_t cell = first, i = first / from->cols, j = first % from->cols; cell < end; cell++) {
        job->to[cell] = from->data[i * from->row_stride + j * from->col_stride];
        if (++j == from->cols) {
            j = 0;
            i++;
        }
    }
}

static lin_status copy_block(lin_engine *engine, lin_array array, const lin_block *block,
                             lin_error *err)
{
    lin_tile tile;
    LIN_TRY(lin_block_pin(block, LIN_HOST, LIN_WRITE, &tile, err));
    array.data += block->row * array.row_stride;
    array.rows = block->rows;
    size_t cells = (size_t)(array.rows * array.cols);
    lin_parallel_for(engine->threads, (cells + COPY_TASK_CELLS - 1) / COPY_TASK_CELLS, copy_cells,
                     &(copy_job){&array, tile.data});
    lin_buffer_unpin(block->buffer, LIN_HOST);
    return LIN_OK;
}

lin_status lin_matrix_from_array(lin_engine *engine, const lin_array *array, lin_position where,
                                 lin_value **out, lin_error *err)
{
    LIN_TRY(lin_matrix_new_in_blocks(engine->memory, lin_engine_blocking(engine), array->rows,
                                     array->cols, where, out, err));
    lin_status status = LIN_OK;
    for (size_t i = 0; i < (*out)->count && status == LIN_OK; i++)
        status = copy_block(engine, *array, &(*out)->blocks[i], err);
    if (status == LIN_OK) return LIN_OK;
    lin_value_release(*out);
    *out = NULL;
    return status;
}

static lin_status describe_cells(const lin_result *leaf, lin_text *origin, lin_error *err)
{
    const lin_value *matrix = leaf->value;
    int64_t cells = matrix->rows * matrix->cols;
    bool by_key = cells > MOST_TRACED_CELLS || matrix->kind == LIN_SPARSE;
    lin_text_printf(origin, "%s" LIN_TRACE_FIELD "%" PRId64 LIN_TRACE_FIELD "%" PRId64,
                    by_key ? "array" : "cells", matrix->rows, matrix->cols);
    if (by_key) {
        add_key(origin, leaf->content);
        return LIN_OK;
    }
    for (const lin_block *block = matrix->blocks; block < matrix->blocks + matrix->count; block++) {
        lin_tile tile;
        LIN_TRY(lin_block_pin(block, LIN_HOST, LIN_READ, &tile, err));
        for (int64_t i = 0; i < tile.rows * tile.cols; i++) {
            char number[LIN_NUMBER_TEXT_SIZE];
            lin_format_double(tile.data[i], number);
            lin_trace_add_field(origin, number);
        }
        lin_buffer_unpin(block->buffer, LIN_HOST);
    }
    return LIN_OK;
}

lin_status lin_run_matrix(lin_run *run, lin_value *matrix, lin_position where, lin_node **out,
                          lin_error *err)
{
    *out = NULL;
    lin_key content = {0};
    LIN_TRY(lin_hash_content(run->engine, matrix, &content, err));
    return lin_run_hashed_matrix(run, matrix, content, where, out, err);
}

lin_status lin_run_hashed_matrix(lin_run *run, lin_value *matrix, lin_key content,
                                 lin_position where, lin_node **out, lin_error *err)
{
    *out = NULL;
    lin_result leaf = {.value = matrix, .content = content};
    lin_text origin = {0};
    lin_status status = run->engine->settings.trace ? describe_cells(&leaf, &origin, err) : LIN_OK;
    if (status != LIN_OK) {
        lin_text_free(&origin);
        return status;
    }
    lin_value_retain(matrix);
    return add_leaf(run, leaf, &origin, where, out, err);
}

lin_status lin_run_array(lin_run *run, const lin_array *array, lin_position where, lin_node **out,
                         lin_error *err)
{
    *out = NULL;
    lin_value *matrix = NULL;
    LIN_TRY(lin_matrix_from_array(run->engine, array, where, &matrix, err));
    lin_status status = lin_run_matrix(run, matrix, where, out, err);
    lin_value_release(matrix);
    return status;
}

/* ---- Files --------------------------------------------------------------------------------- */

static lin_status parse_file(lin_run *run, const lin_reading *reading, lin_position where,
                             lin_result *out, lin_error *err)
{
    double started = lin_clock_seconds();
    lin_team *team = run->engine->team;
    lin_status status = team ? lin_read_on_ranks(team, reading, out, err)
                             : lin_read_matrix(reading, &out->value, err);
    if (status == LIN_OK && !team)
        status = lin_hash_content(run->engine, out->value, &out->content, err);
    if (status != LIN_OK) {
        lin_value_release(out->value);
        return status;
    }
    double bytes = (double)lin_value_bytes(out->value);
    out->work = lin_parsing_seconds(bytes, run->engine->settings.threads);
    lin_events_record(run->engine->events, (lin_event){.kind = LIN_EVENT_OPERATOR,
                                                       .where = where,
                                                       .opcode = "read",
                                                       .seconds = lin_clock_seconds() - started,
                                                       .bytes = (size_t)bytes});
    return LIN_OK;
}

/* Hashing a file's bytes is far cheaper than parsing them, so a second read costs only that. */
static lin_status parse_or_reuse(lin_run *run, const lin_reading *reading, lin_position where,
                                 lin_result *out, lin_error *err)
{
    lin_engine *engine = run->engine;
    if (engine->settings.no_reuse || !lin_reading_is_costly(reading))
        return parse_file(run, reading, where, out, err);
    lin_key key = {0};
    LIN_TRY(lin_reading_fingerprint(reading, &key, err));
    if (lin_cache_claim(engine->cache, key, out)) {
        lin_events_record(engine->events, (lin_event){.kind = LIN_EVENT_HIT,
                                                      .where = where,
                                                      .opcode = "read",
                                                      .seconds = out->work,
                                                      .bytes = lin_value_bytes(out->value)});
        return LIN_OK;
    }
    lin_status status = parse_file(run, reading, where, out, err);
    /* A file written to while it was being parsed must not be cached under the key that it had. */
    if (status == LIN_OK && !lin_reading_is_stale(reading))
        lin_cache_put(engine->cache, key, out, where);
    else
        lin_cache_abandon(engine->cache, key);
    return status;
}

static void warn(void *engine, const char *line)
{
    lin_engine_warn(engine, "%s", line);
}

lin_warner lin_run_warner(const lin_run *run)
{
    return (lin_warner){warn, run->engine};
}

static lin_status read_file(lin_run *run, const lin_file *file, lin_position where, lin_result *out,
                            lin_error *err)
{
    const lin_engine *engine = run->engine;
    lin_io io = {engine->memory,
                 engine->threads,
                 where,
                 lin_engine_blocking(engine),
                 engine->settings.no_sparse,
                 lin_run_warner(run)};
    lin_reading *reading = NULL;
    lin_status status = lin_reading_open(&io, file, &reading, err);
    if (status == LIN_OK) status = parse_or_reuse(run, reading, where, out, err);
    lin_reading_close(reading);
    return status;
}

lin_status lin_run_read(lin_run *run, const lin_file *file, lin_position where, lin_node **out,
                        lin_error *err)
{
    *out = NULL;
    lin_result leaf = {0};
    lin_text origin = {0};
    LIN_TRY(read_file(run, file, where, &leaf, err));
    if (run->engine->settings.trace) {
        /* Both paths, so that a trace serves from another folder and after its folder moves. */
        char absolute[PATH_MAX];
        lin_text_add(&origin, "read");
        add_key(&origin, leaf.content);
        lin_trace_add_field(&origin, file->path);
        lin_trace_add_field(&origin, realpath(file->path, absolute) ? absolute : file->path);
        lin_trace_add_options(&origin, file);
    }
    lin_status status = add_leaf(run, leaf, &origin, where, out, err);
    if (status == LIN_OK) (*out)->work = leaf.work;
    return status;
}
