/* execute.c: one step, from its claim on the cache to its finished node. */
#include "cache/folder.h"
#include "engine/blockwise.h"
#include "engine/cost.h"
#include "engine/kernels.h"
#include "engine/passes.h"
#include "engine/rank_steps.h"
#include "engine/storage.h"
#include "engine/views.h"

/* To copy a file's label column again, a later run would have to bring in all of its cells. */
static void save_if_copied(lin_run *run, const lin_node *node, lin_value *view, size_t reach)
{
    if (lin_value_bytes_held(view) >= reach) return;
    int threads = run->engine->settings.threads;
    lin_result result = {.value = view,
                         .work = lin_host_seconds((lin_cost){.bytes = 2 * (double)reach}, threads),
                         .height = node->height};
    lin_folder_save(run->engine->folder, node->key, &result, threads, node->where);
}

static lin_status make_view(lin_run *run, const lin_step *step, lin_value **out, lin_error *err)
{
    lin_node *node = step->node;
    lin_value *inputs[LIN_MAX_INPUTS] = {0};
    for (int i = 0; i < node->op->arity; i++)
        LIN_TRY(lin_node_view_source(run, node->inputs[i], &inputs[i], err));
    LIN_TRY(node->op->compose(run->engine, inputs, node->params, out, err));
    bool may_be_saved = run->engine->folder && (*out)->kind == LIN_MATRIX && !node->inputs[0]->op;
    size_t reach = may_be_saved ? lin_matrix_reach(*out) : 0;
    LIN_TRY(lin_tidy_view(run, out, step->held || (run->plan_updates && !node->is_piece),
                          node->where, err));
    if (may_be_saved) save_if_copied(run, node, *out, reach);
    return LIN_OK;
}

static lin_status compose(lin_run *run, lin_step *step, lin_value **out, lin_error *err)
{
    lin_node *node = step->node;
    lin_value *inputs[LIN_MAX_INPUTS] = {0};
    for (int i = 0; i < node->op->arity; i++)
        LIN_TRY(lin_node_whole(run, node->inputs[i], LIN_HOST, &inputs[i], err));
    lin_task task = lin_task_begin(run->engine, LIN_HOST, node->where);
    LIN_TRY(node->op->compose(run->engine, inputs, node->params, out, err));
    if (node->op->worked_on && node->op->worked_on(inputs) == LIN_DEVICE) {
        step->side = task.side = LIN_DEVICE;
        step->reason = "it chose the GPU itself";
    }
    return lin_task_end(&task, node->op->opcode, step->cost, err);
}

static lin_status produce(lin_run *run, lin_step *step, lin_value **out, lin_error *err)
{
    const lin_op *op = step->node->op;
    if (lin_meets_sparse(step->node)) {
        LIN_TRY(lin_compute_sparse(run, step, out, err));
        if (*out) return LIN_OK;
    }
    if (op->flags & LIN_OP_VIEW) return make_view(run, step, out, err);
    if (op->compose) return compose(run, step, out, err);

    lin_status status = lin_compute(run, step, out, err);
    if (status != LIN_ERR_MEMORY || step->side == LIN_HOST) return status;
    step->side = LIN_HOST;
    step->reason = "the GPU had no room for it";
    return lin_compute(run, step, out, err);
}

void lin_note_computed(lin_run *run, const lin_step *step, int manner)
{
    lin_engine *engine = run->engine;
    const lin_node *node = step->node;
    if (step->site->runs++ == 0) step->site->first_trip = run->trip;
    step->site->host_seconds += step->host_seconds;
    run->work += step->host_seconds;
    if ((node->op->flags & LIN_OP_VIEW) && !step->runs_sparse) {
        lin_explain(run, step->site, node, LIN_VIEWED, "it shares its input's cells");
        return;
    }
    lin_explain(run, step->site, node, lin_where_it_ran(step), step->reason);
    if (lin_is_remembered(run, node))
        lin_sightings_note(&lin_trunk_of(engine)->sightings, node->key,
                           (lin_sighting){step->side, manner});
    if (engine->folder && lin_may_round_apart(run, node))
        lin_folder_note(engine->folder, node->key, (lin_sighting){step->side, manner});
    if (engine->settings.no_reuse) return;
    run->tallies.misses[step->side].count++;
    run->tallies.misses[step->side].seconds += node->work;
}

void lin_deliver(lin_run *run, const lin_step *step, lin_value *value)
{
    lin_node *node = step->node;
    lin_node_finish(node, value);
    if (!step->admitted) return;
    lin_result result = {.value = value,
                         .work = node->work,
                         .unsaved_work = step->unsaved_work,
                         .height = node->height,
                         .is_doubtful = step->is_doubtful};
    lin_cache_put(run->engine->cache, node->key, &result, node->where);
}

lin_status lin_execute(lin_run *run, lin_step *step, lin_error *err)
{
    lin_cache *cache = run->engine->cache;
    lin_node *node = step->node;
    lin_result result = {0};
    /* Another run may have made it since the look-up, or be making it now. */
    if (step->admitted && lin_cache_claim(cache, node->key, &result)) {
        lin_take_hit(run, node, result);
        return LIN_OK;
    }

    lin_status status = run->engine->team
                            ? lin_produce_with_ranks(run, step, produce, &result.value, err)
                            : produce(run, step, &result.value, err);
    if (status != LIN_OK) {
        if (step->admitted) lin_cache_abandon(cache, node->key);
        lin_value_release(result.value);
        run->fault = node->where;
        return status;
    }
    lin_deliver(run, step, result.value);
    lin_note_computed(run, step, LIN_OWN_KERNEL);
    return LIN_OK;
}
