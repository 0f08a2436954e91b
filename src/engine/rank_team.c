#include "engine/rank_team.h"

#include "engine/ranks.h"
#include "lineal/context.h"

#include <stdlib.h>

enum {
    USUAL_SHARD_BYTES = 16 << 20,
    /* A thin matrix counts as this wide, so that labels are sharded with their features. */
    LEAST_COUNTED_COLS = 16,
    BAND_CELLS = 1 << 18
};

/* ---- Leading and dismissing ---------------------------------------------------------------- */

lin_status lin_greet_ranks(lin_engine *engine, lin_status opened, lin_error *err)
{
    LIN_TRY(opened);
    /* Orders name an operator by its place. */
    lin_key build = lin_hash(LIN_VERSION, sizeof LIN_VERSION);
    for (size_t i = 0; i < engine->registry.count; i++)
        build = lin_hash_after(build, engine->registry.ops[i]->name,
                               strlen(engine->registry.ops[i]->name));
    int64_t greatest[] = {(int64_t)build.low, (int64_t)~build.low};
    LIN_TRY(lin_ranks_reduce(lin_engine_ranks(engine), LIN_COMBINE_MAX, greatest, 2, err));
    if (greatest[0] == ~greatest[1]) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT, "the ranks run different versions of Lineal");
}

lin_status lin_lead_ranks(lin_engine *engine, lin_error *err)
{
    lin_ranks *ranks = lin_engine_ranks(engine);
    if (!ranks) return LIN_OK;
    lin_team *team = engine->team = calloc(1, sizeof *team);
    if (!team) return lin_fail_memory(err);
    *team = (lin_team){.engine = engine,
                       .ranks = ranks,
                       .count = lin_rank_count(ranks),
                       .mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
    lin_status status = lin_greet_ranks(engine, lin_share_new(engine, &team->own, err), err);
    if (status == LIN_OK) return LIN_OK;
    lin_share_free(team->own);
    team->own = NULL;
    return status;
}

void lin_dismiss_ranks(lin_engine *engine, lin_status status, const lin_error *err)
{
    lin_team *team = engine->team;
    if (!team) return;
    lin_error ending = status == LIN_OK ? (lin_error){0} : *err;
    ending.status = status;
    for (int rank = 1; rank < team->count; rank++)
        lin_team_order(team, rank, (lin_order){LIN_ORDER_END, .bytes = sizeof ending}, &ending);
    lin_share_free(team->own);
    team->own = NULL;
}

static void free_shards(lin_shard *shard)
{
    for (lin_shard *next = NULL; shard; shard = next) {
        next = shard->next;
        free(shard);
    }
}

void lin_team_free(lin_team *team)
{
    if (!team) return;
    free_shards(team->freed);
    free_shards(team->vacant);
    pthread_mutex_destroy(&team->mutex);
    free(team);
}

/* ---- Orders -------------------------------------------------------------------------------- */

void lin_team_order(lin_team *team, int rank, lin_order order, const void *following)
{
    lin_ranks_send(team->ranks, rank, &order, sizeof order);
    if (order.bytes > 0) lin_ranks_send(team->ranks, rank, following, order.bytes);
}

lin_status lin_blame_rank(int rank, lin_status status, lin_error *err)
{
    if (status == LIN_OK) return LIN_OK;
    return lin_fail(err, status, "%s\nThis happened on rank %d.", err->message, rank);
}

lin_status lin_team_hear(lin_team *team, int rank, lin_status so_far, lin_answer *out,
                         lin_error *err)
{
    lin_ranks_receive(team->ranks, rank, out, sizeof *out);
    if (!out->failed) return so_far;
    lin_ranks_receive(team->ranks, rank, so_far == LIN_OK ? err : NULL, sizeof *err);
    return so_far == LIN_OK ? lin_blame_rank(rank, err->status, err) : so_far;
}

/* ---- Shards -------------------------------------------------------------------------------- */

/* Under the memory manager's lock, on any thread, so it gives no order itself. */
static void note_freed(void *original)
{
    lin_shard *shard = original;
    shard->next = shard->team->freed;
    while (!atomic_compare_exchange_weak(&shard->team->freed, &shard->next, shard))
        continue;
}

static void drop_freed(lin_team *team)
{
    for (lin_shard *shard = atomic_exchange(&team->freed, NULL), *next = NULL; shard;
         shard = next) {
        if (shard->rank == 0)
            lin_share_drop(team->own, shard->slot);
        else
            lin_team_order(team, shard->rank, (lin_order){LIN_ORDER_DROP, shard->slot, .bytes = 0},
                           NULL);
        next = shard->next;
        shard->next = team->vacant;
        team->vacant = shard;
    }
}

void lin_team_enter(lin_team *team)
{
    pthread_mutex_lock(&team->mutex);
    drop_freed(team);
}

void lin_team_leave(lin_team *team)
{
    drop_freed(team);
    pthread_mutex_unlock(&team->mutex);
}

lin_status lin_team_new_shard(lin_team *team, int rank, int64_t rows, int64_t cols, lin_value **out,
                              lin_error *err)
{
    if (!team->vacant) {
        team->vacant = malloc(sizeof(lin_shard));
        if (!team->vacant) return lin_fail_memory(err);
        *team->vacant = (lin_shard){.team = team, .slot = team->slots++};
    }
    LIN_TRY(lin_matrix_new(team->engine->memory, rows, cols, LIN_NOWHERE, out, err));
    lin_shard *shard = team->vacant;
    team->vacant = shard->next;
    shard->rank = rank;
    (*out)->blocks->format = LIN_ON_RANK;
    lin_buffer_stand_in((*out)->blocks->buffer, shard, note_freed);
    return LIN_OK;
}

bool lin_is_sharded(const lin_value *value)
{
    for (size_t i = 0; value && value->kind == LIN_MATRIX && i < value->count; i++)
        if (value->blocks[i].format == LIN_ON_RANK) return true;
    return false;
}

bool lin_is_worth_sharding(const lin_engine *engine, int64_t rows, int64_t cols)
{
    size_t least = engine->settings.shard_bytes ? engine->settings.shard_bytes : USUAL_SHARD_BYTES;
    double cells = (double)rows * (double)LIN_MAX(cols, LEAST_COUNTED_COLS);
    return rows > 1 && cols > 0 && cells * sizeof(double) >= (double)least;
}

lin_window lin_window_on_shard(const lin_block *block)
{
    return (lin_window){
        {(int32_t)(block->offset / block->stride), (int32_t)(block->offset % block->stride)},
        {(int32_t)block->rows, (int32_t)block->cols}};
}

/* ---- Cells that travel --------------------------------------------------------------------- */

static int64_t band_rows(int64_t cols)
{
    return LIN_MAX(BAND_CELLS / cols, 1);
}

typedef LIN_VECTOR(lin_block) block_list;

/* Lists the blocks of `part`, which is to take the place of `place`. */
static lin_status list_in_place(const lin_value *part, const lin_block *place, block_list *list,
                                lin_error *err)
{
    for (size_t i = 0; i < part->count; i++) {
        lin_block block = part->blocks[i];
        block.row += place->row;
        block.col += place->col;
        LIN_TRY(LIN_PUSH(list, block, err));
        lin_buffer_retain(block.buffer);
    }
    return LIN_OK;
}

/* The caller releases *out, after a failure too. */
static lin_status fetch(lin_team *team, const lin_block *block, lin_value **out, lin_error *err)
{
    const lin_shard *shard = lin_shard_of(block);
    if (!shard) return lin_matrix_of_block(*block, out, err);
    lin_window window = lin_window_on_shard(block);
    if (shard->rank == 0) return lin_share_window(team->own, shard->slot, window, out, err);

    lin_tile cells;
    lin_answer news;
    LIN_TRY(lin_matrix_new(team->engine->memory, block->rows, block->cols, LIN_NOWHERE, out, err));
    LIN_TRY(lin_value_pin(*out, LIN_HOST, LIN_WRITE, &cells, err));
    lin_team_order(team, shard->rank, (lin_order){LIN_ORDER_GET, shard->slot, window, .bytes = 0},
                   NULL);
    lin_status status = lin_team_hear(team, shard->rank, LIN_OK, &news, err);
    if (status == LIN_OK)
        lin_ranks_receive(team->ranks, shard->rank, cells.data, lin_value_bytes(*out));
    lin_value_unpin(*out, LIN_HOST);
    return status;
}

static lin_status fetch_in_bands(lin_team *team, const lin_block *block, block_list *list,
                                 lin_error *err)
{
    const lin_shard *shard = lin_shard_of(block);
    int64_t step = shard && shard->rank > 0 ? band_rows(block->cols) : block->rows;
    lin_status status = LIN_OK;
    for (int64_t first = 0; first < block->rows && status == LIN_OK; first += step) {
        lin_block band = *block;
        band.row += first;
        band.offset += first * block->stride;
        band.rows = LIN_MIN(step, block->rows - first);
        lin_value *cells = NULL;
        status = fetch(team, &band, &cells, err);
        if (status == LIN_OK) status = list_in_place(cells, &band, list, err);
        lin_value_release(cells);
    }
    return status;
}

lin_status lin_team_gather(lin_team *team, const lin_value *matrix, lin_value **out, lin_error *err)
{
    *out = NULL;
    LIN_TRY(lin_matrix_check_room(team->engine->memory, matrix->rows, matrix->cols, err));
    block_list list = {0};
    lin_status status = LIN_OK;
    lin_team_enter(team);
    for (size_t i = 0; i < matrix->count && status == LIN_OK; i++)
        status = fetch_in_bands(team, &matrix->blocks[i], &list, err);
    lin_team_leave(team);
    if (status == LIN_OK)
        status = lin_matrix_with_room(matrix->rows, matrix->cols, list.count, out, err);
    for (size_t i = 0; i < list.count; i++) {
        if (status == LIN_OK) lin_matrix_add_block(*out, list.items[i]);
        lin_buffer_release(list.items[i].buffer);
    }
    free(list.items);
    return status;
}

lin_status lin_team_walk(lin_team *team, const lin_value *matrix, lin_rows_fn *visit, void *job,
                         lin_error *err)
{
    lin_status status = LIN_OK;
    int64_t step = band_rows(matrix->cols);
    for (int64_t first = 0; first < matrix->rows && status == LIN_OK; first += step) {
        lin_value *band = NULL, *gathered = NULL;
        lin_loan cells = {0};
        status = lin_matrix_slice(matrix, first, 0, LIN_MIN(step, matrix->rows - first),
                                  matrix->cols, &band, err);
        if (status == LIN_OK) status = lin_team_gather(team, band, &gathered, err);
        if (status == LIN_OK) status = lin_borrow_packed(team->engine, gathered, &cells, err);
        if (status == LIN_OK) status = visit(job, first, cells.tile, err);
        lin_loan_release(&cells);
        lin_value_release(gathered);
        lin_value_release(band);
    }
    return status;
}

typedef struct delivery {
    const lin_shard *shard;
    int64_t rows;
} delivery;

static lin_status put_band(void *job, int64_t first_row, lin_tile cells, lin_error *err)
{
    (void)err;
    const delivery *to = job;
    lin_order order = {LIN_ORDER_PUT,
                       to->shard->slot,
                       {{(int32_t)first_row, 0}, {(int32_t)cells.rows, (int32_t)cells.cols}},
                       to->rows,
                       .bytes = (size_t)(cells.rows * cells.cols) * sizeof(double)};
    lin_team_order(to->shard->team, to->shard->rank, order, cells.data);
    return LIN_OK;
}

static lin_status fill_shard(lin_team *team, const lin_shard *shard, lin_value *matrix,
                             lin_error *err)
{
    if (shard->rank > 0)
        return lin_team_walk(team, matrix, put_band, &(delivery){shard, matrix->rows}, err);
    lin_value *gathered = NULL;
    LIN_TRY(lin_team_gather(team, matrix, &gathered, err));
    lin_status status = lin_share_keep(team->own, shard->slot, gathered, err);
    lin_value_release(gathered);
    return status;
}

lin_status lin_team_send(lin_team *team, int rank, lin_value *matrix, lin_value **out,
                         lin_error *err)
{
    LIN_TRY(lin_team_new_shard(team, rank, matrix->rows, matrix->cols, out, err));
    lin_status status = fill_shard(team, lin_shard_of((*out)->blocks), matrix, err);
    if (status == LIN_OK) return LIN_OK;
    lin_value_release(*out);
    *out = NULL;
    return status;
}
