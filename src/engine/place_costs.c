/* place_costs.c: the placement that takes least time by the cost model.
 *
 * Going up the plan, each step learns the cheapest way to have its result on either side. Going
 * down, each takes the side that suits its consumers. That is exact for a tree; an input with
 * several consumers is split evenly among them. */
#include "engine/cost.h"
#include "engine/kernels.h"
#include "engine/passes.h"

#include <math.h>

static bool is_view(const lin_step *step)
{
    return (step->node->op->flags & LIN_OP_VIEW) && !step->runs_sparse;
}

/* ---- How often a step will come again ------------------------------------------------------ */

/* The nodes that a rewrite has put beneath an early one are new, but are early work too. */
static void find_early_steps(lin_run *run)
{
    for (size_t i = run->plan.count; i-- > 0;) {
        lin_step *step = &run->plan.items[i];
        step->precedes_trip |= lin_is_early(run, step->node);
        for (int k = 0; step->precedes_trip && k < step->node->op->arity; k++)
            if (step->node->inputs[k]->step)
                lin_step_of(run, step->node->inputs[k])->precedes_trip = true;
    }
}

/* Whether it rests on a value that the loop carried in and now replaces, such as old weights. */
static bool follows_loop(lin_run *run, const lin_step *step)
{
    if (step->precedes_trip) return false;
    for (int i = 0; i < step->node->op->arity; i++) {
        const lin_node *input = step->node->inputs[i];
        if (input->is_literal) continue;
        if (lin_is_early(run, input) ? input->owners == input->planned_uses
                                     : input->step && lin_step_of(run, input)->follows_loop)
            return true;
    }
    return false;
}

/* A rewrite may put one large step where many small ones ran, and those say nothing about it. */
static double like_runs(const lin_step *step)
{
    double runs = (double)step->site->runs;
    return runs * step->host_seconds > 4 * step->site->host_seconds ? 0 : runs;
}

/* What follows the loop is new work in every trip. The rest may be an invariant, so trust in its
 * site grows with each new result. It may also be one of the innermost loop's folds, which the
 * cache will have in the next pass, so until then it counts for this pass alone. */
static double expected_repeats(const lin_run *run, const lin_step *step)
{
    double trips = 1 + run->trips_left, runs = like_runs(step);
    if (step->precedes_trip) return LIN_MIN(trips, 1 + runs);
    if (step->follows_loop || run->engine->settings.no_reuse) return trips;
    double age = step->site->runs > 0 ? (double)(run->trip - step->site->first_trip) : 0;
    if (age < run->loop_length) trips = LIN_MIN(trips, run->loop_length - age);
    return LIN_MIN(trips, 4 + runs * runs);
}

/* ---- What it costs ------------------------------------------------------------------------- */

/* For a finished input. It stays where it is brought, so each cell is paid for once. */
static double fetching_seconds(const lin_run *run, const lin_step *consumer, const lin_node *input,
                               lin_side side)
{
    if (input->is_literal) return 0;
    double bytes = (double)lin_value_bytes(input->value);
    double missing = bytes - (double)lin_value_bytes_on(input->value, side);
    if (is_view(consumer))
        missing = LIN_MIN(missing, consumer->repeats * lin_node_bytes(consumer->node));
    /* What cannot stay is a part of the consumer's own time. */
    if (side == LIN_DEVICE && missing > 0)
        missing = LIN_MAX(missing - lin_bytes_past_device(run->engine, bytes), 0);
    return lin_transfer_seconds(missing, run->engine->settings.threads);
}

/* Of its repeats. Only the first needs fresh memory; the others take its place. */
static double own_seconds(const lin_run *run, const lin_step *step, lin_side side)
{
    double seconds = step->repeats * step->seconds[side];
    bool is_stored = !is_view(step) && !(step->node->op->flags & LIN_OP_UPDATE) &&
                     (step->held || step->fused_seconds[side] == 0);
    if (side == LIN_HOST && is_stored)
        seconds +=
            lin_first_touch_seconds(lin_node_bytes(step->node), run->engine->settings.threads);
    return seconds;
}

static double total_seconds(lin_run *run, const lin_step *step, lin_side side)
{
    double total = own_seconds(run, step, side);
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

static double device_seconds(const lin_engine *engine, const lin_step *step)
{
    if (step->reason) return INFINITY;
    double fused = step->fused_seconds[LIN_DEVICE];
    return fused > 0 ? fused : lin_seconds_on(engine, LIN_DEVICE, step->cost);
}

static void estimate(lin_run *run, lin_step *step)
{
    const lin_engine *engine = run->engine;
    step->follows_loop = follows_loop(run, step);
    step->repeats = expected_repeats(run, step);
    step->moving =
        step->repeats * lin_transfer_seconds(lin_node_bytes(step->node), engine->settings.threads);
    step->reason = lin_device_obstacle(run, step);
    if (!is_view(step)) {
        double fused = step->fused_seconds[LIN_HOST];
        step->seconds[LIN_HOST] = fused > 0 ? fused : step->host_seconds;
        step->seconds[LIN_DEVICE] = device_seconds(engine, step);
    }
    step->total[LIN_HOST] = total_seconds(run, step, LIN_HOST);
    step->total[LIN_DEVICE] = total_seconds(run, step, LIN_DEVICE);
}

/* ---- Choosing ------------------------------------------------------------------------------ */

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

/* ---- Starting the device ------------------------------------------------------------------- */

/* Against running everything on the host. */
static double saved_seconds(lin_run *run, const lin_step *step)
{
    double saved = own_seconds(run, step, LIN_HOST) - own_seconds(run, step, step->side);
    if (step->wanted_on[lin_other_side(step->side)]) saved -= step->moving;
    for (int i = 0; i < step->node->op->arity; i++)
        if (!lin_step_of(run, step->node->inputs[i]))
            saved -= fetching_seconds(run, step, step->node->inputs[i], step->side);
    return saved;
}

/* Fused products, and those with a vector, are kernels of our own. */
static bool needs_library(const lin_step *step)
{
    if (step->runs_sparse) return true;
    lin_shape shape = step->node->shape;
    bool with_vector =
        (step->node->op->flags & LIN_OP_PRODUCT) && LIN_MIN(shape.rows, shape.cols) == 1;
    return step->cost.product_flops > 0 && step->fused_seconds[LIN_DEVICE] == 0 && !with_vector;
}

/* Compiling counts half, since a script that has run before finds its kernels on disk. */
static double start_seconds(const lin_run *run)
{
    bool library = false;
    int programs = 0;
    for (size_t i = 0; i < run->plan.count; i++) {
        const lin_step *step = &run->plan.items[i];
        if (step->side != LIN_DEVICE) continue;
        library |= needs_library(step);
        programs += step->ends_new_program;
    }
    double compiling =
        programs > 0 ? LIN_FIRST_COMPILE_SECONDS + (programs - 1) * LIN_COMPILE_SECONDS : 0;
    return LIN_DEVICE_START_SECONDS + (library ? LIN_LIBRARY_START_SECONDS : 0) + compiling / 2;
}

/* Many short plans add up to a start too. They may end at any time, so they must have given up
 * twice its cost. */
static bool repays_start(lin_run *run)
{
    double saved = 0, saved_now = 0;
    for (size_t i = 0; i < run->plan.count; i++) {
        const lin_step *step = &run->plan.items[i];
        double seconds = saved_seconds(run, step);
        saved += seconds;
        saved_now += seconds / step->repeats;
    }
    if (saved <= 0) return false;
    if (LIN_MAX(saved, run->forgone_seconds / 2) > start_seconds(run)) return true;
    run->forgone_seconds += LIN_MAX(saved_now, 0);
    return false;
}

/* ---- Plans that need no weighing ----------------------------------------------------------- */

/* The device is off, and no step takes as long as a launch. */
static bool is_too_small(const lin_run *run)
{
    if (run->engine->device_state == LIN_DEVICE_READY) return false;
    double launch = lin_device_seconds((lin_cost){0}, (lin_rates){0});
    for (size_t i = 0; i < run->plan.count; i++)
        if (run->plan.items[i].host_seconds > launch) return false;
    return true;
}

/* Equal for plans of the same sites and sizes. It is 0 unless all their inputs are on the device.
 */
static uint64_t mark_of_plan(lin_run *run)
{
    uint64_t mark = 0;
    for (size_t i = 0; i < run->plan.count; i++) {
        const lin_step *step = &run->plan.items[i];
        for (int k = 0; k < step->node->op->arity; k++) {
            const lin_node *input = step->node->inputs[k];
            if (!input->is_literal && !input->step &&
                lin_value_bytes_on(input->value, LIN_DEVICE) < lin_value_bytes(input->value))
                return 0;
        }
        uint64_t size = 0;
        memcpy(&size, &step->host_seconds, sizeof size);
        mark = (mark + (uint64_t)(step->site - run->sites) + 1) * 0x9E3779B97F4A7C15U ^ size;
    }
    return mark;
}

/* Weighing every trip of a loop of short kernels would slow it by a tenth. */
static bool repeats_device_plan(lin_run *run)
{
    return run->device_plan != 0 && run->device_plan == mark_of_plan(run);
}

static bool is_all_on_device(const lin_run *run)
{
    for (size_t i = 0; i < run->plan.count; i++)
        if (run->plan.items[i].side == LIN_HOST && !is_view(&run->plan.items[i])) return false;
    return true;
}

bool lin_needs_weighing(lin_run *run)
{
    return !is_too_small(run) && !repeats_device_plan(run);
}

/* ---- The pass ------------------------------------------------------------------------------ */

static const char too_little_work[] = "too little work to repay starting the GPU";

static void choose_cheapest(lin_run *run)
{
    lin_count_planned_uses(run);
    find_early_steps(run);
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
}

void lin_place_by_costs(lin_run *run)
{
    if (repeats_device_plan(run)) {
        lin_place_all(run, LIN_DEVICE, "it is faster there");
        return;
    }
    bool is_small = is_too_small(run);
    if (!is_small) {
        choose_cheapest(run);
        bool ready = run->engine->device_state == LIN_DEVICE_READY;
        if (ready && is_all_on_device(run)) run->device_plan = mark_of_plan(run);
        if (ready || repays_start(run)) return;
    }
    for (size_t i = 0; i < run->plan.count; i++) {
        lin_step *step = &run->plan.items[i];
        if (is_small || step->side == LIN_DEVICE) step->reason = too_little_work;
        step->side = LIN_HOST;
    }
}
