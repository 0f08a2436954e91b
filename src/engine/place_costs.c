/* place_costs.c: the placement that takes least time by the cost model.
 *
 * Going up the plan, each step learns the cheapest way to have its result on either side. Going
 * down, each takes the side that suits its consumers. That is exact for a tree; an input with
 * several consumers is split evenly among them. */
#include "engine/cost.h"
#include "engine/passes.h"

#include <math.h>

/* A site that keeps getting new work will probably go on so, to the end of its loops. One that is
 * new may yet turn out to be an invariant, so trust grows with its runs. */
static double expected_repeats(const lin_run *run, const lin_step *step)
{
    return LIN_MIN(1 + run->trips_left, 4 + 16 * (double)step->site->runs);
}

/* For a finished input. It stays where it is brought, so this is paid once. */
static double fetching_seconds(const lin_run *run, const lin_step *consumer, const lin_node *input,
                               lin_side side)
{
    if (input->is_literal) return 0;
    double bytes = (double)lin_value_bytes(input->value);
    double missing = bytes - (double)lin_value_bytes_on(input->value, side);
    if (consumer->node->op->flags & LIN_OP_VIEW)
        missing = LIN_MIN(missing, lin_node_bytes(consumer->node));
    return lin_transfer_seconds(missing, run->engine->settings.threads);
}

static double total_seconds(lin_run *run, const lin_step *step, lin_side side)
{
    double total = step->repeats * step->seconds[side];
    for (int i = 0; i < step->node->op->arity; i++) {
        const lin_node *node = step->node->inputs[i];
        const lin_step *input = lin_step_of(run, node);
        if (!input) {
            total += fetching_seconds(run, step, node, side);
            continue;
        }
        double from_across = input->total[lin_other_side(side)] + input->moving;
        total += LIN_MIN(input->total[side], from_across) / (double)input->consumers;
    }
    return total;
}

static void estimate(lin_run *run, lin_step *step)
{
    const lin_engine *engine = run->engine;
    bool ready = engine->device_state == LIN_DEVICE_READY;
    step->repeats = expected_repeats(run, step);
    step->moving =
        step->repeats * lin_transfer_seconds(lin_node_bytes(step->node), engine->settings.threads);
    step->reason = lin_device_obstacle(run, step);
    if (!(step->node->op->flags & LIN_OP_VIEW)) {
        lin_rates rates = ready ? engine->backends[LIN_DEVICE].rates : (lin_rates){0};
        step->seconds[LIN_HOST] = lin_host_seconds(step->cost, engine->settings.threads);
        step->seconds[LIN_DEVICE] = step->reason ? INFINITY : lin_device_seconds(step->cost, rates);
    }
    step->total[LIN_HOST] = total_seconds(run, step, LIN_HOST);
    step->total[LIN_DEVICE] = total_seconds(run, step, LIN_DEVICE);
}

static double delivered_seconds(const lin_step *step, lin_side side)
{
    return step->total[side] + (step->wanted_on[lin_other_side(side)] ? step->moving : 0);
}

static lin_side cheaper_side(const lin_step *step)
{
    return delivered_seconds(step, LIN_DEVICE) < delivered_seconds(step, LIN_HOST) ? LIN_DEVICE
                                                                                   : LIN_HOST;
}

static const char *reason_for(const lin_step *step)
{
    if (step->reason) return step->reason;
    if (step->seconds[step->side] <= step->seconds[lin_other_side(step->side)])
        return "it is faster there";
    return "a transfer would cost more than it saves";
}

/* Against running everything on the host. */
static double saved_seconds(lin_run *run, const lin_step *step)
{
    double saved = step->repeats * (step->seconds[LIN_HOST] - step->seconds[step->side]);
    if (step->wanted_on[lin_other_side(step->side)]) saved -= step->moving;
    for (int i = 0; i < step->node->op->arity; i++)
        if (!lin_step_of(run, step->node->inputs[i]))
            saved -= fetching_seconds(run, step, step->node->inputs[i], step->side);
    return saved;
}

/* Savings given up so far count too, so that many short plans add up to a start. */
static bool repays_start(lin_run *run)
{
    double saved = 0, repeats = 1;
    bool needs_libraries = false;
    for (size_t i = 0; i < run->plan.count; i++) {
        const lin_step *step = &run->plan.items[i];
        saved += saved_seconds(run, step);
        repeats = LIN_MAX(repeats, step->repeats);
        needs_libraries |= step->side == LIN_DEVICE && step->cost.product_flops > 0;
    }
    if (saved <= 0) return false;
    double start = LIN_DEVICE_START_SECONDS + (needs_libraries ? LIN_LIBRARY_START_SECONDS : 0);
    if (run->forgone_seconds + saved > start) return true;
    run->forgone_seconds += saved / repeats;
    return false;
}

static void stay_on_host(lin_run *run)
{
    for (size_t i = 0; i < run->plan.count; i++) {
        lin_step *step = &run->plan.items[i];
        if (step->side == LIN_DEVICE) step->reason = "too little work to repay starting the GPU";
        step->side = LIN_HOST;
    }
}

void lin_place_by_costs(lin_run *run)
{
    for (size_t i = 0; i < run->plan.count; i++) {
        lin_step *step = &run->plan.items[i];
        /* Only what the caller wants of a root outlasts an earlier choice. */
        step->wanted_on[LIN_DEVICE] = false;
        step->wanted_on[LIN_HOST] &= step->consumers == 0;
        estimate(run, step);
    }
    for (size_t i = run->plan.count; i-- > 0;) {
        lin_step *step = &run->plan.items[i];
        step->side = cheaper_side(step);
        step->reason = reason_for(step);
        lin_want_inputs(run, step);
    }
    if (run->engine->device_state != LIN_DEVICE_READY && !repays_start(run)) stay_on_host(run);
}
