#include "engine/views.h"

#include "engine/cost.h"
#include "engine/rank_steps.h"
#include "engine/storage.h"
#include "engine/sweep.h"

/* A block is a scrap if the usual one is over SCRAP_SHARE times its size. */
enum { SCRAP_SHARE = 32, MOST_SCRAPS = 32 };

bool lin_is_row_blocked(const lin_value *matrix)
{
    for (size_t i = 0; i < matrix->count; i++)
        if (matrix->blocks[i].cols != matrix->cols) return false;
    return true;
}

bool lin_spans_shards(const lin_value *matrix)
{
    for (size_t i = 1; i < matrix->count; i++)
        if (matrix->blocks[i].shard != matrix->blocks[0].shard) return true;
    return false;
}

/* ---- Copies -------------------------------------------------------------------------------- */

static bool is_large(const lin_run *run, size_t bytes)
{
    return lin_is_large(lin_engine_blocking(run->engine), (double)bytes);
}

static lin_status copy_range(void *user, lin_task *task, int64_t first_row, const lin_tile *inputs,
                             const lin_tile *outputs, lin_error *err)
{
    (void)user, (void)first_row;
    return lin_task_copy(task, inputs[0], outputs[0], err);
}

static lin_status copy_by_sweep(lin_run *run, lin_value *matrix, bool whole, lin_position where,
                                lin_value **out, lin_error *err)
{
    lin_task task = lin_task_begin(run->engine, LIN_HOST, where);
    lin_sweep sweep = {
        .rows = matrix->rows,
        .inputs = {{.split = true}},
        .outputs = {{matrix->rows, matrix->cols, LIN_SPLIT_MAP_ROWS, .whole = whole}},
        .input_count = 1,
        .output_count = 1,
        .run = copy_range};
    LIN_TRY(lin_sweep_values(run, &task, &sweep, &matrix, out, err));
    lin_cost cost = {.bytes = 2 * (double)lin_value_bytes(matrix)};
    return lin_task_end(&task, "copy", cost, err); /* which only a device can fail */
}

lin_status lin_copy_rows(lin_run *run, lin_value *matrix, lin_position where, lin_value **out,
                         lin_error *err)
{
    return copy_by_sweep(run, matrix, false, where, out, err);
}

/* A few columns of a large matrix take a pass over all of it, which must not thrash. */
static lin_status gather(lin_run *run, lin_value *view, lin_side side, lin_position where,
                         lin_value **out, lin_error *err)
{
    if (side == LIN_HOST && view->count > 1 && is_large(run, lin_matrix_reach(view)) &&
        !is_large(run, lin_value_bytes(view)))
        return copy_by_sweep(run, view, true, where, out, err);
    return lin_gather(run->engine, view, side, where, out, err);
}

/* A copy that no operator has asked for is made where most of the cells are. */
static lin_status gather_in_place(lin_run *run, lin_value *view, lin_position where,
                                  lin_value **out, lin_error *err)
{
    if (2 * lin_value_bytes_on(view, LIN_DEVICE) > lin_value_bytes(view)) {
        lin_status status = gather(run, view, LIN_DEVICE, where, out, err);
        if (status != LIN_ERR_MEMORY) return status;
    }
    return gather(run, view, LIN_HOST, where, out, err);
}

/* The cache gets the copy once the same view has had to be gathered twice. */
static lin_status gather_or_reuse(lin_run *run, lin_node *node, lin_side side, lin_error *err)
{
    lin_engine *engine = run->engine;
    if (engine->settings.no_reuse)
        return gather(run, node->value, side, node->where, &node->whole, err);

    lin_key key = lin_hash_after(node->key, "whole", sizeof "whole");
    lin_result result = {.height = node->height};
    if (lin_cache_get(engine->cache, key, &result)) {
        node->whole = result.value;
        return LIN_OK;
    }
    LIN_TRY(gather(run, node->value, side, node->where, &node->whole, err));
    lin_side before = LIN_HOST;
    if (lin_sightings_find(&lin_trunk_of(engine)->sightings, key, &before)) {
        result.value = node->whole;
        result.work = lin_host_seconds((lin_cost){.bytes = 2 * lin_node_bytes(node)},
                                       engine->settings.threads);
        lin_cache_put(engine->cache, key, &result, node->where);
    }
    lin_sightings_add(&lin_trunk_of(engine)->sightings, key, side);
    return LIN_OK;
}

lin_status lin_node_whole(lin_run *run, lin_node *node, lin_side side, lin_value **out,
                          lin_error *err)
{
    if (node->is_literal && !node->whole) {
        lin_tile tile;
        lin_value *cell = NULL;
        LIN_TRY(lin_matrix_new(run->engine->memory, 1, 1, node->where, &cell, err));
        lin_status status = lin_value_pin(cell, LIN_HOST, LIN_WRITE, &tile, err);
        if (status != LIN_OK) {
            lin_value_release(cell);
            return status;
        }
        *tile.data = node->params[0].real;
        lin_value_unpin(cell, LIN_HOST);
        node->whole = cell;
    }
    if (!node->whole && node->is_sparse) LIN_TRY(lin_dense_whole(run, node, &node->whole, err));
    if (!node->whole && run->engine->team && lin_is_sharded(node->value))
        LIN_TRY(lin_gather_whole(run, node, side, &node->whole, err));
    if (!node->whole && node->value->kind == LIN_MATRIX && node->value->count > 1)
        LIN_TRY(gather_or_reuse(run, node, side, err));
    *out = node->whole ? node->whole : node->value;
    return LIN_OK;
}

lin_status lin_node_view_source(lin_run *run, lin_node *node, lin_value **out, lin_error *err)
{
    if (node->is_literal) return lin_node_whole(run, node, LIN_HOST, out, err);
    *out = node->value;
    if (node->value->kind != LIN_MATRIX || lin_is_row_blocked(node->value) ||
        lin_spans_shards(node->value) || is_large(run, lin_value_bytes(node->value)))
        return LIN_OK;

    /* Columns side by side are slow to gather, so those that serve many views are gathered once. */
    enum { MANY_VIEWS = 3 };
    if (!node->whole && ++node->views >= MANY_VIEWS)
        LIN_TRY(gather_in_place(run, node->value, node->where, &node->whole, err));
    if (node->whole) *out = node->whole;
    return LIN_OK;
}

/* ---- New views ----------------------------------------------------------------------------- */

/* A thin slice would keep its whole parent alive, and stop it from being updated in place. */
static bool is_thin(const lin_block *block)
{
    return (size_t)(block->rows * block->cols) * sizeof(double) <
           lin_buffer_bytes(block->buffer) / LIN_THIN_SHARE;
}

/* The view is new, so this is its sole owner. */
static lin_status detach_block(lin_run *run, lin_block *block, lin_position where, lin_error *err)
{
    if (lin_buffer_resides(block->buffer, LIN_DEVICE)) {
        lin_status status = lin_block_detach(run->engine, block, LIN_DEVICE, where, err);
        if (status != LIN_ERR_MEMORY) return status;
    }
    return lin_block_detach(run->engine, block, LIN_HOST, where, err);
}

/* Counts the scraps, and finds the rows that they lie in. */
static size_t find_scraps(const lin_run *run, const lin_value *matrix, int64_t *first, int64_t *end)
{
    double usual_cells = lin_block_bytes(lin_engine_blocking(run->engine)) / sizeof(double);
    size_t count = 0;
    *first = matrix->rows;
    *end = 0;
    for (const lin_block *block = matrix->blocks; block < matrix->blocks + matrix->count; block++) {
        if ((double)(block->rows * block->cols) * SCRAP_SHARE >= usual_cells) continue;
        *first = LIN_MIN(*first, block->row);
        *end = LIN_MAX(*end, block->row + block->rows);
        count++;
    }
    return count;
}

/* The matrix, with a copy in place of the rows from `first` to `end`. */
static lin_status merge_rows(lin_run *run, const lin_value *matrix, int64_t first, int64_t end,
                             lin_position where, lin_value **out, lin_error *err)
{
    enum { ABOVE, SCRAPS, BELOW, MERGED, UPPER, PARTS };
    lin_value *parts[PARTS] = {0};
    const int64_t cuts[] = {0, first, end, matrix->rows};
    lin_status status = LIN_OK;
    for (int i = ABOVE; i <= BELOW && status == LIN_OK; i++)
        status = lin_matrix_slice(matrix, cuts[i], 0, cuts[i + 1] - cuts[i], matrix->cols,
                                  &parts[i], err);
    if (status == LIN_OK) status = lin_copy_rows(run, parts[SCRAPS], where, &parts[MERGED], err);
    if (status == LIN_OK)
        status = lin_matrix_bind(parts[ABOVE], parts[MERGED], true, &parts[UPPER], err);
    if (status == LIN_OK) status = lin_matrix_bind(parts[UPPER], parts[BELOW], true, out, err);
    for (int i = 0; i < PARTS; i++)
        lin_value_release(parts[i]);
    return status;
}

lin_status lin_tidy_view(lin_run *run, lin_value **view, bool detach, lin_position where,
                         lin_error *err)
{
    lin_value *matrix = *view;
    if (matrix->kind != LIN_MATRIX || matrix->owners > 1) return LIN_OK;
    int64_t first = 0, end = 0;
    if (matrix->count > MOST_SCRAPS && find_scraps(run, matrix, &first, &end) > MOST_SCRAPS) {
        lin_value *copy = NULL;
        LIN_TRY(is_large(run, lin_value_bytes(matrix))
                    ? merge_rows(run, matrix, first, end, where, &copy, err)
                    : gather_in_place(run, matrix, where, &copy, err));
        lin_value_release(matrix);
        *view = copy;
        return LIN_OK;
    }
    for (size_t i = 0; detach && i < matrix->count; i++)
        if (is_thin(&matrix->blocks[i])) LIN_TRY(detach_block(run, &matrix->blocks[i], where, err));
    return LIN_OK;
}
