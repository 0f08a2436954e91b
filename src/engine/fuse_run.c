/* fuse_run.c: one group, from its claims on the cache to its finished nodes. */
#include "engine/blockwise.h"
#include "engine/fuse.h"
#include "engine/rank_draft.h"
#include "engine/rank_steps.h"
#include "engine/sweep.h"
#include "graph/cell_math.h"

typedef struct running {
    lin_run *run;
    lin_step *steps;
    lin_group *group;
    double numbers[LIN_FUSED_NUMBERS];
    lin_step *claims[LIN_FUSED_RESULTS];
    int claim_count;
} running;

static lin_node *node_at(const running *self, lin_use use)
{
    return self->steps[use.step].node->inputs[use.input];
}

static lin_step *last_member(const running *self)
{
    return &self->steps[self->group->members[self->group->member_count - 1]];
}

/* ---- Claims -------------------------------------------------------------------------------- */

static void abandon_claims(running *self)
{
    while (self->claim_count > 0)
        lin_cache_abandon(self->run->engine->cache, self->claims[--self->claim_count]->node->key);
}

/* In the order of their keys, so that two runs cannot wait for each other. False if one of the
 * results has arrived since the look-up, which takes that one. */
static bool claim_results(running *self)
{
    lin_step **claims = self->claims;
    int wanted = 0;
    for (int r = 0; r < self->group->program.result_count; r++) {
        lin_step *step = &self->steps[self->group->results[r]];
        if (!step->admitted) continue;
        int at = wanted++;
        for (; at > 0 && claims[at - 1]->node->key.low > step->node->key.low; at--)
            claims[at] = claims[at - 1];
        claims[at] = step;
    }
    for (self->claim_count = 0; self->claim_count < wanted; self->claim_count++) {
        lin_node *node = claims[self->claim_count]->node;
        lin_result found;
        if (!lin_cache_claim(self->run->engine->cache, node->key, &found)) continue;
        abandon_claims(self);
        lin_take_hit(self->run, node, found);
        return false;
    }
    return true;
}

/* ---- The kernel ---------------------------------------------------------------------------- */

static lin_status call_kernel(void *user, lin_task *task, int64_t first_row, const lin_tile *inputs,
                              const lin_tile *outputs, lin_error *err)
{
    (void)first_row;
    const running *self = user;
    const lin_group *group = self->group;
    lin_fused_job job = {.program = &group->program,
                         .rows = group->rows,
                         .inputs = inputs,
                         .results = outputs,
                         .numbers = self->numbers};
    for (int i = 0; i < group->program.input_count; i++)
        if (group->loads[i] > 0) job.rows = inputs[i].rows;
    return lin_task_call(task, "fused", &(lin_call){.job = &job}, err);
}

/* A loaded input that dies here, and is not yet `taken`. */
static lin_value *spare_input(const running *self, lin_shape result, unsigned *taken)
{
    const lin_group *group = self->group;
    for (int i = 0; i < group->program.input_count; i++) {
        if (group->loads[i] == 0 || *taken & 1U << i) continue;
        lin_value *spare =
            lin_spare_value(node_at(self, group->inputs[i]), group->loads[i], result, group->side);
        if (!spare) continue;
        *taken |= 1U << i;
        return spare;
    }
    return NULL;
}

/* Each member's share of the kernel's time is its share of their modelled times alone. */
static lin_status record_kernel(const running *self, lin_task task, lin_error *err)
{
    const lin_group *group = self->group;
    lin_event_part parts[LIN_COUNT(group->members)];
    task.parts = parts;
    task.part_count = lin_events_recording(task.engine->events) ? group->member_count : 0;
    for (int i = 0; i < task.part_count; i++) {
        const lin_step *step = &self->steps[group->members[i]];
        parts[i] = (lin_event_part){step->node->where, step->node->op->opcode, step->host_seconds};
    }
    return lin_task_end(&task, "fused", group->cost, err);
}

static lin_status compute(running *self, lin_value **values, lin_error *err)
{
    const lin_group *group = self->group;
    const lin_fused_program *program = &group->program;
    for (int i = 0; i < program->number_count; i++)
        if (!lin_take_immediate(node_at(self, group->numbers[i]), group->side, &self->numbers[i]))
            return lin_fail(err, LIN_ERR_MEMORY, "a number has left the host's memory");

    lin_sweep sweep = {.rows = group->rows,
                       .input_count = program->input_count,
                       .output_count = program->result_count,
                       .run = call_kernel,
                       .user = self};
    for (int i = 0; i < program->input_count; i++)
        sweep.inputs[i] = (lin_sweep_input){.node = node_at(self, group->inputs[i]),
                                            .split = group->loads[i] > 0};
    unsigned taken = 0;
    for (int r = 0; r < program->result_count; r++) {
        const lin_node *node = self->steps[group->results[r]].node;
        bool maps = program->results[r].ending == LIN_FUSED_STORE;
        sweep.outputs[r] =
            (lin_sweep_output){.rows = node->shape.rows,
                               .cols = node->shape.cols,
                               .split = node->op->split,
                               .fold = node->op->fold,
                               .spare = maps ? spare_input(self, node->shape, &taken) : NULL};
    }
    lin_task task = lin_task_begin(self->run->engine, group->side, last_member(self)->node->where);
    LIN_TRY(lin_sweep_rows(self->run, &task, &sweep, values, err));
    return record_kernel(self, task, err);
}

/* ---- The group ----------------------------------------------------------------------------- */

/* The kernel's time has been recorded as a whole, and each operator keeps its count. */
static void note_members(const running *self, bool on_ranks)
{
    const lin_group *group = self->group;
    for (int i = 0; i < group->member_count; i++) {
        lin_step *step = &self->steps[group->members[i]];
        step->on_ranks = on_ranks;
        lin_tally_fused(self->run, step);
        lin_note_computed(self->run, step, group->manner);
    }
    lin_explain_group(self->run, self->steps, group->members, group->member_count, group->rows);
}

/* An input that was expected to be dense may have turned out sparse. */
static bool has_sparse_input(const running *self)
{
    for (int i = 0; i < self->group->program.input_count; i++)
        if (node_at(self, self->group->inputs[i])->is_sparse) return true;
    return false;
}

static lin_status execute_apart(const running *self, lin_error *err)
{
    for (int i = 0; i < self->group->member_count; i++)
        LIN_TRY(lin_execute(self->run, &self->steps[self->group->members[i]], err));
    return LIN_OK;
}

lin_status lin_execute_group(lin_run *run, lin_step *steps, lin_group *group, lin_error *err)
{
    running self = {.run = run, .steps = steps, .group = group};
    if (has_sparse_input(&self)) return execute_apart(&self, err);
    if (!claim_results(&self)) {
        run->plan_is_stale = true;
        return LIN_OK;
    }
    lin_value *values[LIN_FUSED_RESULTS] = {0};
    bool meets_shards = run->engine->team && lin_group_meets_shards(steps, group);
    lin_status status = meets_shards ? lin_compute_group_on_ranks(run, steps, group, values, err)
                                     : compute(&self, values, err);
    if (status == LIN_OK && values[0]) {
        note_members(&self, meets_shards);
        for (int r = 0; r < group->program.result_count; r++)
            lin_deliver(run, &steps[group->results[r]], values[r]);
        return LIN_OK;
    }

    abandon_claims(&self);
    for (int r = 0; r < group->program.result_count; r++)
        lin_value_release(values[r]);
    if (meets_shards ? status != LIN_OK
                     : status != LIN_ERR_UNSUPPORTED && status != LIN_ERR_MEMORY) {
        run->fault = last_member(&self)->node->where;
        return status;
    }
    /* Alone, a step may find room, or else fails in its own place. */
    group->is_refused = status == LIN_ERR_UNSUPPORTED;
    run->fusion.tiles_refused |= group->is_refused && group->is_tiled;
    return execute_apart(&self, err);
}
