#include "trees/row_state.h"

#include "engine/run.h"

#include <stdlib.h>

enum { BLOCKS_IN_THE_ROOM = 32, LEAST_BLOCK_ROWS = 1024 };

/* ---- Placing ------------------------------------------------------------------------------- */

/* For one row; 0 if the field is absent. */
static size_t field_bytes(const lin_row_state *state, lin_row_field field)
{
    const size_t bytes[LIN_ROW_FIELDS] = {
        [LIN_ROW_POSITIONS] = sizeof(uint32_t),
        [LIN_ROW_FIXED] = sizeof(lin_sums),
        [LIN_ROW_GRADIENTS] = (size_t)state->outputs * sizeof(lin_gradient),
        [LIN_ROW_MARGINS] = (size_t)state->outputs * sizeof(float),
        [LIN_ROW_WEIGHTS] = state->targets->weighted ? sizeof(float) : 0,
        [LIN_ROW_LABELS] = (size_t)state->targets->all.columns * sizeof(float)};
    return state->fields >> field & 1 ? bytes[field] : 0;
}

size_t lin_row_state_bytes(const lin_row_state *state, int64_t rows)
{
    size_t bytes = 0;
    for (int field = 0; field < LIN_ROW_FIELDS; field++)
        bytes += field_bytes(state, field);
    return bytes * (size_t)rows;
}

static bool is_target(lin_row_field field)
{
    return field == LIN_ROW_LABELS || field == LIN_ROW_WEIGHTS;
}

static const float *target_values(const lin_targets *targets, lin_row_field field)
{
    return field == LIN_ROW_LABELS ? targets->labels : targets->weights;
}

static lin_status copy_targets(const lin_row_state *state, lin_row_field field,
                               const lin_row_range *range, lin_workspace *space, char *to,
                               lin_error *err)
{
    size_t row_bytes = field_bytes(state, field);
    lin_targets part;
    for (int64_t done = 0; done < range->rows; done += part.rows) {
        LIN_TRY(lin_target_part(state->targets, range->first_row + done,
                                range->first_row + range->rows, &part, err));
        LIN_TRY(lin_workspace_put(space, to + (size_t)done * row_bytes, target_values(&part, field),
                                  (size_t)part.rows * row_bytes, err));
    }
    return LIN_OK;
}

static lin_status keep_field(const lin_row_state *state, lin_row_block *block, lin_row_field field,
                             lin_error *err)
{
    const lin_row_range *range = &block->range;
    size_t row_bytes = field_bytes(state, field), bytes = (size_t)range->rows * row_bytes;
    const float *array = is_target(field) ? target_values(&state->targets->all, field) : NULL;
    if (array)
        return lin_workspace_share(block->space,
                                   (const char *)array + (size_t)range->first_row * row_bytes,
                                   bytes, &block->fields[field], err);
    LIN_TRY(lin_workspace_take(block->space, bytes, &block->fields[field], err));
    if (!is_target(field)) return LIN_OK;
    return copy_targets(state, field, range, block->space, block->fields[field], err);
}

static lin_status page_field(const lin_row_state *state, const lin_row_block *block,
                             lin_row_field field, lin_error *err)
{
    lin_engine *engine = block->space->task.engine;
    lin_scan_span *span = &state->feeds[block->range.shard][field]->spans[block->range.step];
    span->bytes = (size_t)block->range.rows * field_bytes(state, field);
    span->access = is_target(field) ? LIN_READ : LIN_WRITE;
    LIN_TRY(
        lin_buffer_new(lin_engine_memory(engine), span->bytes, LIN_NOWHERE, &span->buffer, err));
    if (!is_target(field)) return LIN_OK;

    lin_workspace host = lin_workspace_open(engine, LIN_HOST);
    char *address = NULL;
    lin_status status = lin_workspace_pin(&host, span->buffer, LIN_WRITE, &address, err);
    if (status == LIN_OK) status = copy_targets(state, field, &block->range, &host, address, err);
    lin_workspace_release(&host, 0);
    return status;
}

static lin_status plan_feeds(lin_row_state *state, int claim, lin_error *err)
{
    size_t steps[LIN_MOST_DEVICES] = {0};
    for (size_t i = 0; i < state->block_count; i++)
        steps[state->blocks[i].range.shard]++;
    for (int shard = 0; shard < state->shards->count; shard++)
        for (int field = 0; field < LIN_ROW_FIELDS; field++)
            if (steps[shard] > 0 && field_bytes(state, field) > 0)
                LIN_TRY(lin_shard_plan_feed(&state->shards->items[shard], claim + field,
                                            steps[shard], 1, &state->feeds[shard][field], err));
    return LIN_OK;
}

lin_status lin_row_state_open(lin_row_state *state, const lin_row_range *pages, size_t page_count,
                              bool fits, int claim, lin_error *err)
{
    state->paged = !fits && page_count > (size_t)state->shards->count;
    if (page_count == 0) return LIN_OK;
    state->blocks = calloc(page_count, sizeof *state->blocks);
    if (!state->blocks) return lin_fail_memory(err);
    for (const lin_row_range *page = pages; page < pages + page_count; page++) {
        if (state->paged || page->step == 0)
            state->blocks[state->block_count++] =
                (lin_row_block){.range = *page, .space = &state->shards->items[page->shard].space};
        else
            state->blocks[page->shard].range.rows += page->rows;
    }

    if (state->paged) LIN_TRY(plan_feeds(state, claim, err));
    for (size_t i = 0; i < state->block_count; i++)
        for (int field = 0; field < LIN_ROW_FIELDS; field++)
            if (field_bytes(state, field) > 0)
                LIN_TRY(state->paged ? page_field(state, &state->blocks[i], field, err)
                                     : keep_field(state, &state->blocks[i], field, err));
    return LIN_OK;
}

lin_status lin_row_state_open_alone(lin_row_state *state, int64_t block_rows, lin_error *err)
{
    int64_t rows = state->targets->all.rows;
    if (block_rows == 0) {
        int64_t fitting = (int64_t)(lin_shard_spare(&state->shards->items[0]) /
                                    LIN_MAX(lin_row_state_bytes(state, 1), 1));
        block_rows =
            rows <= fitting / 2 ? rows : LIN_MAX(fitting / BLOCKS_IN_THE_ROOM, LEAST_BLOCK_ROWS);
    }
    size_t count = rows == 0 ? 0 : (size_t)((rows + block_rows - 1) / block_rows);
    lin_row_range *ranges = calloc(count + 1, sizeof *ranges);
    if (!ranges) return lin_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        int64_t first = (int64_t)i * block_rows;
        ranges[i] = (lin_row_range){first, LIN_MIN(block_rows, rows - first), .step = i};
    }
    lin_status status = lin_row_state_open(state, ranges, count, false, 0, err);
    free(ranges);
    return status == LIN_OK ? lin_shards_start_feeds(state->shards, err) : status;
}

void lin_row_state_free(lin_row_state *state)
{
    free(state->blocks);
    *state = (lin_row_state){0};
}

/* ---- Visiting ------------------------------------------------------------------------------ */

lin_status lin_row_state_visit(lin_row_state *state, lin_row_block *block, unsigned reads,
                               unsigned writes, lin_error *err)
{
    if (state->shards->run) LIN_TRY(lin_run_check_cancel(state->shards->run, err));
    for (int field = 0; state->paged && field < LIN_ROW_FIELDS; field++) {
        const lin_shard_feed *feed = state->feeds[block->range.shard][field];
        block->fields[field] = NULL;
        if (!feed || !((reads | writes) >> field & 1)) continue;
        LIN_TRY(lin_scan_step(feed->scan, block->range.step, &block->fields[field], err));
        if (!(writes >> field & 1)) lin_scan_unchanged(feed->scan);
    }
    return LIN_OK;
}

static lin_status put_base_margins(const lin_row_state *state, const lin_row_block *block,
                                   const lin_targets *part, int64_t row, lin_error *err)
{
    size_t bytes = (size_t)part->rows * sizeof(float);
    float *column = malloc(bytes);
    lin_status status = column ? LIN_OK : lin_fail_memory(err);
    for (int output = 0; status == LIN_OK && output < state->outputs; output++) {
        for (int64_t i = 0; i < part->rows; i++)
            column[i] = part->base_margins[i * state->outputs + output];
        status = lin_workspace_put(block->space, lin_block_margins(block, output) + row, column,
                                   bytes, err);
    }
    free(column);
    return status;
}

lin_status lin_row_state_start(lin_row_state *state, const float *starts, lin_error *err)
{
    bool given = lin_has_base_margins(state->targets);
    for (lin_row_block *block = state->blocks; block < state->blocks + state->block_count;
         block++) {
        const lin_row_range *range = &block->range;
        LIN_TRY(lin_row_state_visit(state, block, 0, LIN_MARGINS, err));
        for (int output = 0; !given && output < state->outputs; output++) {
            lin_fill fill = {lin_block_margins(block, output), range->rows, starts[output]};
            LIN_TRY(lin_workspace_run(block->space, "tree_fill", &fill, err));
        }
        lin_targets part;
        for (int64_t done = 0; given && done < range->rows; done += part.rows) {
            LIN_TRY(lin_target_part(state->targets, range->first_row + done,
                                    range->first_row + range->rows, &part, err));
            LIN_TRY(put_base_margins(state, block, &part, done, err));
        }
    }
    return LIN_OK;
}

lin_status lin_gather_margins(lin_row_state *state, float *out, lin_error *err)
{
    for (lin_row_block *block = state->blocks; block < state->blocks + state->block_count;
         block++) {
        LIN_TRY(lin_row_state_visit(state, block, LIN_MARGINS, 0, err));
        for (int output = 0; output < state->outputs; output++)
            LIN_TRY(lin_workspace_get(
                block->space, out + output * state->targets->all.rows + block->range.first_row,
                lin_block_margins(block, output), (size_t)block->range.rows * sizeof *out, err));
    }
    return LIN_OK;
}

lin_status lin_scatter_gradients(lin_row_state *state, const lin_gradient *gradients,
                                 lin_error *err)
{
    for (lin_row_block *block = state->blocks; block < state->blocks + state->block_count;
         block++) {
        LIN_TRY(lin_row_state_visit(state, block, 0, LIN_GRADIENTS, err));
        for (int output = 0; output < state->outputs; output++)
            LIN_TRY(lin_workspace_put(block->space, lin_block_gradients(block, output),
                                      gradients + output * state->targets->all.rows +
                                          block->range.first_row,
                                      (size_t)block->range.rows * sizeof *gradients, err));
    }
    return LIN_OK;
}

lin_status lin_gather_margins_by_row(lin_row_state *state, float *out, float *spare, lin_error *err)
{
    int64_t rows = state->targets->all.rows, outputs = state->outputs;
    LIN_TRY(lin_gather_margins(state, outputs == 1 ? out : spare, err));
    for (int64_t row = 0; outputs > 1 && row < rows; row++)
        for (int64_t output = 0; output < outputs; output++)
            out[row * outputs + output] = spare[output * rows + row];
    return LIN_OK;
}
