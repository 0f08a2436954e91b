/* place.c: chooses how steps are placed, and holds what the ways have in common. */
#include "engine/blockwise.h"
#include "engine/kernels.h"
#include "engine/passes.h"
#include "engine/storage.h"

const char *lin_device_obstacle(lin_run *run, const lin_step *step)
{
    const lin_engine *engine = run->engine;
    const lin_op *op = step->node->op;
    if (step->on_ranks) return "each rank chooses its own side";
    if (step->runs_sparse) return lin_sparse_obstacle(run, step);
    if (op->flags & LIN_OP_VIEW) return NULL;
    if (op->compose || (op->kernel && engine->device_state == LIN_DEVICE_READY &&
                        !lin_backend_find(&engine->backends[LIN_DEVICE], op->kernel)))
        return "it has no GPU kernel";
    if (lin_bytes_at_once(run, step->node) > (double)lin_engine_budget(engine, LIN_DEVICE))
        return "it cannot stream, and its operands exceed the GPU's budget";
    return NULL;
}

void lin_want_inputs(lin_run *run, const lin_step *step)
{
    for (int i = 0; i < step->node->op->arity; i++) {
        lin_step *input = lin_step_of(run, step->node->inputs[i]);
        if (input) input->wanted_on[step->side] = true;
    }
}

void lin_place_all(lin_run *run, lin_side side, const char *reason)
{
    for (size_t i = 0; i < run->plan.count; i++) {
        lin_step *step = &run->plan.items[i];
        const char *obstacle = side == LIN_DEVICE ? lin_device_obstacle(run, step) : NULL;
        step->side = obstacle ? LIN_HOST : side;
        step->reason = obstacle ? obstacle : reason;
    }
}

/* Results made from an earlier copy of a node may still be cached, and `D <= rowMins(D)` must not
 * compare two roundings of D. So a node that is made again is made where it was before. */
static void keep_rounding(lin_run *run)
{
    for (size_t i = 0; i < run->plan.count; i++) {
        lin_step *step = &run->plan.items[i];
        if (!(step->seen || step->seen_earlier) || step->seen_on == step->side ||
            !lin_may_round_apart(run, step->node))
            continue;
        step->side = step->seen_on;
        step->reason = "it ran there before, and must round alike";
    }
}

static bool uses_device(const lin_run *run)
{
    for (size_t i = 0; i < run->plan.count; i++) {
        const lin_step *step = &run->plan.items[i];
        if (step->side == LIN_DEVICE && !(step->node->op->flags & LIN_OP_VIEW)) return true;
    }
    return false;
}

static void choose_sides(lin_run *run)
{
    const lin_settings *settings = &run->engine->settings;
    if (settings->device == LIN_DEVICE_NEVER)
        lin_place_all(run, LIN_HOST, "the device is set to cpu");
    else if (run->engine->device_state == LIN_DEVICE_ABSENT)
        lin_place_all(run, LIN_HOST, "there is no GPU");
    else if (settings->device == LIN_DEVICE_ALWAYS)
        lin_place_all(run, LIN_DEVICE, "the device is set to cuda");
    else if (settings->rule_based)
        lin_place_by_rules(run);
    else if (settings->device == LIN_DEVICE_PREFER)
        lin_place_all(run, LIN_DEVICE, "it fits on the GPU");
    else
        lin_place_by_costs(run);
    if (settings->device != LIN_DEVICE_NEVER && run->engine->device_state != LIN_DEVICE_ABSENT)
        keep_rounding(run);
}

void lin_place(lin_run *run)
{
    bool started = run->engine->device_state != LIN_DEVICE_UNTRIED;
    choose_sides(run);
    if (!started && uses_device(run)) {
        /* Choose again, knowing whether there is a device and what it is like. */
        lin_status ignored = lin_engine_start_device(run->engine, NULL);
        lin_forget_groupings(run);
        if (ignored == LIN_OK) ignored = lin_preview_fusion(run, NULL);
        (void)ignored;
        choose_sides(run);
    }
}
