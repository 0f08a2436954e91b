#include "engine/rank_share.h"

#include <stdlib.h>

struct lin_share {
    lin_engine *engine; /* a branch */
    lin_events *events; /* of its operators, which the script's run has counted already */
    lin_run *run;
    LIN_VECTOR(lin_node *) slots, nodes;
    uint64_t shards_kept, trip;
};

static lin_status open_share(lin_share *share, lin_engine *engine, lin_error *err)
{
    lin_settings settings = engine->settings;
    settings.ranks = NULL;
    settings.explain = false;
    LIN_TRY(lin_events_new(&share->events, err));
    LIN_TRY(lin_engine_new_branch(engine, &settings, &share->engine, err));

    /* Rank 0 has made all such choices. */
    lin_engine *branch = share->engine;
    branch->events = share->events;
    branch->folder = NULL;
    branch->settings.no_reuse = branch->settings.no_partial_reuse = true;
    branch->settings.no_rewrites = branch->settings.no_sparse = true;
    branch->settings.trace = false;
    return lin_run_new(branch, &share->run, err);
}

lin_status lin_share_new(lin_engine *engine, lin_share **out, lin_error *err)
{
    *out = calloc(1, sizeof **out);
    if (!*out) return lin_fail_memory(err);
    lin_status status = open_share(*out, engine, err);
    if (status == LIN_OK) return LIN_OK;
    lin_share_free(*out);
    *out = NULL;
    return status;
}

void lin_share_free(lin_share *share)
{
    if (!share) return;
    for (size_t i = 0; i < share->slots.count; i++)
        lin_node_release(share->slots.items[i]);
    free((void *)share->slots.items);
    free((void *)share->nodes.items);
    lin_run_free(share->run);
    lin_engine_free(share->engine);
    lin_events_free(share->events);
    free(share);
}

/* ---- Shards -------------------------------------------------------------------------------- */

lin_status lin_share_keep(lin_share *share, int slot, lin_value *matrix, lin_error *err)
{
    while (share->slots.count <= (size_t)slot)
        LIN_TRY(LIN_PUSH(&share->slots, NULL, err));
    lin_share_drop(share, slot);
    share->shards_kept++;
    return lin_graph_leaf(share->run->graph, matrix,
                          lin_hash(&share->shards_kept, sizeof share->shards_kept), NULL,
                          LIN_NOWHERE, &share->slots.items[slot], err);
}

void lin_share_drop(lin_share *share, int slot)
{
    if ((size_t)slot >= share->slots.count) return;
    lin_node_release(share->slots.items[slot]);
    share->slots.items[slot] = NULL;
}

static lin_status find_shard(const lin_share *share, int slot, lin_node **out, lin_error *err)
{
    *out = (size_t)slot < share->slots.count ? share->slots.items[slot] : NULL;
    return *out ? LIN_OK : lin_fail(err, LIN_ERR_ARGUMENT, "the rows of a matrix have been lost");
}

lin_status lin_share_window(lin_share *share, int slot, lin_window window, lin_value **out,
                            lin_error *err)
{
    lin_node *shard = NULL;
    LIN_TRY(find_shard(share, slot, &shard, err));
    return lin_matrix_slice(shard->value, window.first[LIN_ROW_AXIS], window.first[LIN_COL_AXIS],
                            window.size[LIN_ROW_AXIS], window.size[LIN_COL_AXIS], out, err);
}

lin_status lin_borrow_packed(lin_engine *engine, const lin_value *matrix, lin_loan *out,
                             lin_error *err)
{
    lin_task task = {.engine = engine, .side = LIN_HOST};
    if (matrix->count == 1 && lin_block_reach(matrix->blocks) == lin_value_bytes(matrix))
        return lin_task_borrow(&task, matrix->blocks, out, err);
    LIN_TRY(lin_task_scratch(&task, matrix->rows, matrix->cols, out, err));
    lin_status status = lin_task_copy_blocks(&task, matrix, out->tile, err);
    if (status != LIN_OK) lin_loan_release(out);
    return status;
}

/* ---- Programs ------------------------------------------------------------------------------ */

static lin_status apply(lin_share *share, const lin_instruction *instruction, lin_node **out,
                        lin_error *err)
{
    lin_operation operation = {.op = share->engine->registry.ops[instruction->op],
                               .where = instruction->where};
    memcpy(operation.params, instruction->params, sizeof operation.params);
    for (int i = 0; i < operation.op->arity; i++)
        operation.inputs[i] = share->nodes.items[instruction->inputs[i]];
    LIN_TRY(lin_graph_apply(share->run->graph, &operation, out, err));
    if (instruction->rows > 0) {
        (*out)->first_row = (int32_t)instruction->first_row;
        (*out)->shape = (lin_shape){instruction->rows, (*out)->shape.cols, LIN_UNKNOWN};
    }
    if (!lin_key_equal(instruction->key, (lin_key){0})) lin_node_rekey(*out, instruction->key);
    return LIN_OK;
}

static lin_status add_node(lin_share *share, const lin_instruction *instruction, lin_node **out,
                           lin_error *err)
{
    if (instruction->kind == LIN_APPLY) return apply(share, instruction, out, err);
    if (instruction->kind == LIN_TAKE_LITERAL)
        return lin_graph_literal(share->run->graph, instruction->params[0].real, out, err);
    LIN_TRY(find_shard(share, instruction->slot, out, err));
    lin_node_retain(*out);
    if (instruction->kind == LIN_SPEND_SHARD) lin_share_drop(share, instruction->slot);
    return LIN_OK;
}

static bool is_result(const lin_instruction *instruction)
{
    return instruction->kind == LIN_APPLY && instruction->slot != LIN_NO_SLOT;
}

/* share->nodes has whatever must be released afterwards. */
static lin_status run_program(lin_share *share, const lin_instruction *program, size_t count,
                              lin_error *err)
{
    LIN_TRY(lin_reserve((void *)&share->nodes.items, &share->nodes.capacity, count,
                        sizeof(lin_node *), err));
    lin_node **nodes = share->nodes.items;
    for (; share->nodes.count < count; share->nodes.count++)
        LIN_TRY(add_node(share, &program[share->nodes.count], &nodes[share->nodes.count], err));

    /* What is held would be stored. */
    share->nodes.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_result(&program[i]))
            nodes[share->nodes.count++] = nodes[i];
        else
            lin_node_release(nodes[i]);
    }
    LIN_TRY(lin_run_evaluate(share->run, nodes, share->nodes.count, err));
    for (size_t i = 0; i < count; i++)
        if (is_result(&program[i]))
            LIN_TRY(lin_share_keep(share, program[i].slot, (*nodes++)->value, err));
    return LIN_OK;
}

static uint64_t device_operators(const lin_share *share)
{
    return lin_events_total(share->events, LIN_EVENT_OPERATOR, LIN_DEVICE).count;
}

lin_status lin_share_compute(lin_share *share, const lin_instruction *program, size_t count,
                             lin_progress progress, bool *used_device, lin_error *err)
{
    if (progress.trip != share->trip)
        lin_run_set_trips_left(share->run, progress.trips_left, progress.loop_length);
    share->trip = progress.trip;
    uint64_t before = device_operators(share);
    lin_status status = run_program(share, program, count, err);
    while (share->nodes.count > 0)
        lin_node_release(share->nodes.items[--share->nodes.count]);
    *used_device = device_operators(share) > before;
    return status;
}
