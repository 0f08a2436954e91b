#include "engine/views.h"

#include "engine/cost.h"
#include "engine/kernels.h"

bool lin_is_row_blocked(const lin_value *matrix)
{
    for (size_t i = 0; i < matrix->count; i++)
        if (matrix->blocks[i].cols != matrix->cols) return false;
    return true;
}

/* A copy that no operator has asked for is made where most of the cells are. */
static lin_status gather_in_place(lin_run *run, const lin_value *view, lin_position where,
                                  lin_value **out, lin_error *err)
{
    if (2 * lin_value_bytes_on(view, LIN_DEVICE) > lin_value_bytes(view)) {
        lin_status status = lin_gather(run->engine, view, LIN_DEVICE, where, out, err);
        if (status != LIN_ERR_MEMORY) return status;
    }
    return lin_gather(run->engine, view, LIN_HOST, where, out, err);
}

/* The cache gets the copy once the same view has had to be gathered twice. */
static lin_status gather_or_reuse(lin_run *run, lin_node *node, lin_side side, lin_error *err)
{
    lin_engine *engine = run->engine;
    if (engine->settings.no_reuse)
        return lin_gather(engine, node->value, side, node->where, &node->whole, err);

    lin_key key = lin_hash_after(node->key, "whole", sizeof "whole");
    lin_result result = {.height = node->height};
    if (lin_cache_get(engine->cache, key, &result)) {
        node->whole = result.value;
        return LIN_OK;
    }
    LIN_TRY(lin_gather(engine, node->value, side, node->where, &node->whole, err));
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
    if (!node->whole && node->value->kind == LIN_MATRIX && node->value->count > 1)
        LIN_TRY(gather_or_reuse(run, node, side, err));
    *out = node->whole ? node->whole : node->value;
    return LIN_OK;
}

lin_status lin_node_view_source(lin_run *run, lin_node *node, lin_value **out, lin_error *err)
{
    if (node->is_literal) return lin_node_whole(run, node, LIN_HOST, out, err);
    *out = node->value;
    if (node->value->kind != LIN_MATRIX || lin_is_row_blocked(node->value)) return LIN_OK;

    /* Columns side by side are slow to gather, so those that serve many views are gathered once. */
    enum { MANY_VIEWS = 3 };
    if (!node->whole && ++node->views >= MANY_VIEWS)
        LIN_TRY(gather_in_place(run, node->value, node->where, &node->whole, err));
    if (node->whole) *out = node->whole;
    return LIN_OK;
}

/* A thin slice would keep its whole parent alive, and stop it from being updated in place. */
static bool is_thin(const lin_block *block)
{
    return (size_t)(block->rows * block->cols) * sizeof(double) <
           lin_buffer_bytes(block->buffer) / LIN_THIN_SHARE;
}

/* The view is new, so this is its sole owner. */
static lin_status detach_block(lin_run *run, lin_block *block, lin_position where, lin_error *err)
{
    lin_value *part = NULL, *copy = NULL;
    LIN_TRY(lin_matrix_of_block(*block, &part, err));
    lin_status status = gather_in_place(run, part, where, &copy, err);
    if (status == LIN_OK) {
        lin_buffer_release(block->buffer);
        block->buffer = lin_buffer_retain(copy->blocks[0].buffer);
        block->offset = 0;
        block->stride = block->cols;
    }
    lin_value_release(part);
    lin_value_release(copy);
    return status;
}

lin_status lin_tidy_view(lin_run *run, lin_value **view, bool detach, lin_position where,
                         lin_error *err)
{
    lin_value *matrix = *view;
    if (matrix->kind != LIN_MATRIX || matrix->owners > 1) return LIN_OK;
    if (matrix->count > LIN_MOST_BLOCKS) {
        lin_value *copy = NULL;
        LIN_TRY(gather_in_place(run, matrix, where, &copy, err));
        lin_value_release(matrix);
        *view = copy;
        return LIN_OK;
    }
    for (size_t i = 0; detach && i < matrix->count; i++)
        if (is_thin(&matrix->blocks[i])) LIN_TRY(detach_block(run, &matrix->blocks[i], where, err));
    return LIN_OK;
}
