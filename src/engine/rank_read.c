#include "engine/rank_read.h"

#include "engine/leaves.h"
#include "io/source.h"

#include <inttypes.h>
#include <stdlib.h>

static lin_status read_and_hash(lin_engine *engine, const lin_reading *reading,
                                lin_row_chooser chooser, lin_result *out, lin_error *err)
{
    LIN_TRY(lin_read_chosen_rows(reading, chooser, &out->value, err));
    return lin_hash_content(engine, out->value, &out->content, err);
}

/* ---- The other ranks ----------------------------------------------------------------------- */

typedef struct expected {
    const lin_order *order;
    const char *path;
} expected;

static lin_status take_ordered_rows(void *user, int64_t rows, int64_t cols, int64_t *first,
                                    int64_t *end, lin_error *err)
{
    const expected *self = user;
    lin_window window = self->order->window;
    *first = window.first[LIN_ROW_AXIS];
    *end = *first + window.size[LIN_ROW_AXIS];
    if (rows == self->order->rows && cols == window.size[LIN_COL_AXIS]) return LIN_OK;
    return lin_fail(err, LIN_ERR_FORMAT,
                    "%s holds %" PRId64 " x %" PRId64 " cells here, but %" PRId64 " x %" PRId32
                    " on rank 0\nAll ranks must see the same file.",
                    self->path, rows, cols, self->order->rows, window.size[LIN_COL_AXIS]);
}

static lin_status read_ordered_rows(lin_engine *engine, const lin_order *order,
                                    const lin_file *file, lin_result *out, lin_error *err)
{
    lin_io io = {.memory = engine->memory,
                 .threads = engine->threads,
                 .blocking = lin_engine_blocking(engine)};
    lin_row_chooser chooser = {take_ordered_rows, &(expected){order, file->path}};
    lin_reading *reading = NULL;
    lin_status status = lin_reading_open(&io, file, &reading, err);
    if (status == LIN_OK) status = read_and_hash(engine, reading, chooser, out, err);
    lin_reading_close(reading);
    if (status != LIN_OK || out->value->rows == order->window.size[LIN_ROW_AXIS]) return status;
    return lin_fail(err, LIN_ERR_FORMAT,
                    "%s has another format here than on rank 0\nAll ranks must see the same file.",
                    file->path);
}

static const char *next_word(const char *word)
{
    return word + strlen(word) + 1;
}

lin_status lin_read_as_ordered(lin_engine *engine, const lin_order *order, const char *words,
                               lin_result *out, lin_error *err)
{
    LIN_VECTOR(lin_file_option) options = {0};
    lin_status status = LIN_OK;
    for (const char *name = next_word(words); name < words + order->bytes && status == LIN_OK;
         name = next_word(next_word(name)))
        status = LIN_PUSH(&options, ((lin_file_option){name, next_word(name)}), err);
    lin_file file = {.path = words, .options = options.items, .option_count = options.count};
    if (status == LIN_OK) status = read_ordered_rows(engine, order, &file, out, err);
    free(options.items);
    return status;
}

/* ---- Rank 0 -------------------------------------------------------------------------------- */

typedef struct sharing {
    lin_team *team;
    const lin_file *file;
    lin_value *matrix; /* once the others have their orders; a block for each rank that has rows */
} sharing;

static void add_word(lin_text *words, const char *word)
{
    lin_text_append(words, word, strlen(word) + 1);
}

static lin_status add_shards(lin_team *team, lin_value *matrix, lin_error *err)
{
    for (int rank = 0; rank < team->count; rank++) {
        int64_t first = lin_first_row_of_rank(matrix->rows, rank, team->count);
        int64_t rows = lin_first_row_of_rank(matrix->rows, rank + 1, team->count) - first;
        if (rows == 0) continue;
        lin_value *shard = NULL;
        LIN_TRY(lin_team_new_shard(team, rank, rows, matrix->cols, &shard, err));
        shard->blocks->row = first;
        lin_matrix_add_block(matrix, *shard->blocks);
        lin_value_release(shard);
    }
    return LIN_OK;
}

static void order_reading(lin_team *team, const lin_value *matrix, const lin_text *words)
{
    for (const lin_block *block = matrix->blocks + 1; block < matrix->blocks + matrix->count;
         block++) {
        lin_window rows = {{(int32_t)block->row, 0}, {(int32_t)block->rows, (int32_t)block->cols}};
        lin_order order = {LIN_ORDER_READ, lin_shard_of(block)->slot, rows, matrix->rows,
                           .bytes = words->length};
        lin_team_order(team, lin_shard_of(block)->rank, order, words->data);
    }
}

static lin_status share_rows(void *user, int64_t rows, int64_t cols, int64_t *first, int64_t *end,
                             lin_error *err)
{
    sharing *self = user;
    lin_team *team = self->team;
    if (!lin_is_worth_sharding(team->engine, rows, cols)) return LIN_OK;
    lin_text words = {0};
    add_word(&words, self->file->path);
    for (size_t i = 0; i < self->file->option_count; i++) {
        add_word(&words, self->file->options[i].name);
        add_word(&words, self->file->options[i].value);
    }
    lin_value *matrix = NULL;
    lin_status status = lin_text_status(&words, err);
    if (status == LIN_OK) status = lin_matrix_check_size(rows, cols, err);
    if (status == LIN_OK)
        status = lin_matrix_with_room(rows, cols, (size_t)team->count, &matrix, err);
    if (status == LIN_OK) status = add_shards(team, matrix, err);
    if (status == LIN_OK) {
        order_reading(team, matrix, &words);
        self->matrix = lin_value_retain(matrix);
        *first = 0;
        *end = matrix->blocks->rows;
    }
    lin_value_release(matrix);
    lin_text_free(&words);
    return status;
}

/* `out` arrives with the rows of rank 0, whose reading came to `status`. */
static lin_status collect_shares(lin_team *team, lin_value *matrix, lin_status status,
                                 lin_result *out, lin_error *err)
{
    if (status == LIN_OK)
        status = lin_share_keep(team->own, lin_shard_of(matrix->blocks)->slot, out->value, err);
    for (size_t i = 1; i < matrix->count; i++) {
        lin_answer news;
        status = lin_team_hear(team, lin_shard_of(&matrix->blocks[i])->rank, status, &news, err);
        out->content = lin_hash_after(out->content, &news.content, sizeof news.content);
    }
    lin_value_release(out->value);
    out->value = matrix;
    return status;
}

lin_status lin_read_on_ranks(lin_team *team, const lin_reading *reading, lin_result *out,
                             lin_error *err)
{
    sharing job = {team, lin_reading_file(reading), NULL};
    /* A trace needs the hash that a lone process would find. */
    bool may_share = !team->engine->settings.trace && !lin_source_is_stream(job.file->path);
    lin_row_chooser chooser = {may_share ? share_rows : NULL, &job};
    lin_team_enter(team);
    lin_status status = read_and_hash(team->engine, reading, chooser, out, err);
    if (job.matrix) status = collect_shares(team, job.matrix, status, out, err);
    lin_team_leave(team);
    return status;
}
