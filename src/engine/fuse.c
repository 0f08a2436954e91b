/* fuse.c: the turns in which a plan runs, from groupings that are made once and then replayed. */
#include "engine/fuse.h"

#include "engine/cost.h"

#include <stdlib.h>

enum { MOST_GROUPING_BYTES = 4 << 20 };

/* ---- Outlines ------------------------------------------------------------------------------ */

static lin_sketch sketch_input(lin_run *run, const lin_node *node)
{
    const lin_step *step = lin_step_of(run, node);
    lin_sketch sketch = {.rows = node->shape.rows,
                         .cols = node->shape.cols,
                         .is_wanted = !step || step->held || (node->op->flags & LIN_OP_VIEW),
                         .is_literal = node->is_literal,
                         .is_two = node->is_literal && node->params[0].real == 2};
    if (node->is_literal || sketch.rows != 1 || sketch.cols != 1) return sketch;
    if (step)
        sketch.side = (int16_t)step->side;
    else if (lin_value_bytes_on(node->value, LIN_HOST) == 0)
        sketch.side = LIN_DEVICE;
    return sketch;
}

/* `nodes` are those of the sketches. Each use of a literal has one of its own. */
static int find_sketch(lin_run *run, const lin_node *node, const lin_node **nodes, lin_outline *out)
{
    const lin_step *step = lin_step_of(run, node);
    if (step && step >= out->steps) return (int)(step - out->steps);
    for (int i = out->step_count; !node->is_literal && i < out->count; i++)
        if (nodes[i] == node) return i;
    nodes[out->count] = node;
    out->sketches[out->count] = sketch_input(run, node);
    return out->count++;
}

/* A window ends with an update, since what reads its target must stay before it. */
static int window_length(const lin_run *run, size_t first)
{
    int length = 1;
    while (length < LIN_WINDOW_STEPS && first + (size_t)length < run->plan.count &&
           !(run->plan.items[first + (size_t)length - 1].node->op->flags & LIN_OP_UPDATE))
        length++;
    return length;
}

static int manner_of(const lin_step *step)
{
    if (step->meets_sparse) return LIN_OWN_KERNEL;
    return step->side == step->seen_on ? step->manner : LIN_ANY_MANNER;
}

static void draw_outline(lin_run *run, size_t first, lin_outline *out)
{
    const lin_node *nodes[LIN_COUNT(out->sketches)];
    out->steps = &run->plan.items[first];
    out->count = out->step_count = window_length(run, first);
    out->may_tile = !run->engine->settings.single_precision && !run->fusion.tiles_refused;
    for (int i = 0; i < out->step_count; i++) {
        const lin_step *step = &out->steps[i];
        const lin_node *node = step->node;
        lin_sketch *sketch = &out->sketches[i];
        *sketch = (lin_sketch){.op = node->op,
                               .rows = node->shape.rows,
                               .cols = node->shape.cols,
                               .consumers = (uint32_t)step->consumers,
                               .side = (int16_t)step->side,
                               .manner = (int16_t)manner_of(step),
                               .is_wanted = step->held || step->cache_wants || step->consumers == 0,
                               .is_early = run->trips_left > 0 && lin_is_early(run, node)};
        for (int k = 0; k < node->op->arity; k++)
            sketch->inputs[k] = find_sketch(run, node->inputs[k], nodes, out);
    }
}

/* ---- Replay -------------------------------------------------------------------------------- */

static lin_status find_grouping(lin_run *run, const lin_outline *outline, lin_grouping **out,
                                lin_error *err)
{
    lin_key key = lin_hash(outline->sketches, (size_t)outline->count * sizeof(lin_sketch));
    key.high ^= outline->may_tile;
    lin_grouping **bucket = &run->fusion.groupings[key.low % LIN_COUNT(run->fusion.groupings)];
    for (*out = *bucket; *out; *out = (*out)->next)
        if (lin_key_equal((*out)->key, key)) return LIN_OK;

    size_t bytes = 0;
    LIN_TRY(lin_group_steps(run->engine, outline, out, &bytes, err));
    (*out)->key = key;
    (*out)->next = *bucket;
    *bucket = *out;
    run->fusion.bytes += bytes;
    return LIN_OK;
}

void lin_forget_groupings(lin_run *run)
{
    for (size_t i = 0; run->fusion.bytes > 0 && i < LIN_COUNT(run->fusion.groupings); i++) {
        for (lin_grouping *doomed; (doomed = run->fusion.groupings[i]); free(doomed))
            run->fusion.groupings[i] = doomed->next;
    }
    run->fusion.bytes = 0;
}

/* ---- Whether a device compiles a group ----------------------------------------------------- */

static bool is_compiled(const lin_run *run, const lin_group *group)
{
    for (size_t i = 0; i < run->fusion.compiled.count; i++)
        if (lin_key_equal(run->fusion.compiled.items[i], group->program_key)) return true;
    return false;
}

/* Trips that are past count too, so that a loop of unknown length is fused in the end. A site whose
 * program keeps changing is trusted less and less. Compiling counts half, since a script that has
 * run before finds its kernels on disk. */
static bool repays_compiling(const lin_run *run, const lin_step *last, const lin_group *group)
{
    const lin_engine *engine = run->engine;
    if (engine->settings.eager_fusion || group->is_required) return true;
    if (engine->device_state == LIN_DEVICE_READY &&
        2 * group->unstored_bytes > (double)engine->device_budget)
        return true;
    double trips =
        1 + (double)last->site->runs + (lin_is_early(run, last->node) ? 0 : run->trips_left);
    double programs = 1 + last->site->programs;
    return group->saved_seconds * trips / (programs * programs) >=
           (run->fusion.compiled.count == 0 ? LIN_FIRST_COMPILE_SECONDS : LIN_COMPILE_SECONDS) / 2;
}

static const lin_step *last_member(const lin_step *steps, const lin_group *group)
{
    return &steps[group->members[group->member_count - 1]];
}

static bool is_worth_running(const lin_run *run, const lin_step *steps, const lin_group *group)
{
    if (group->side == LIN_HOST) return true;
    return !group->is_refused &&
           (is_compiled(run, group) || repays_compiling(run, last_member(steps, group), group));
}

/* ---- The passes ---------------------------------------------------------------------------- */

static bool may_fuse(const lin_run *run)
{
    return !run->engine->settings.no_fusion &&
           (run->plan.count > 1 || run->plan.items[0].manner > LIN_OWN_KERNEL);
}

static void preview_group(const lin_run *run, lin_step *steps, const lin_group *group)
{
    if (group->side == LIN_DEVICE)
        steps[group->members[group->member_count - 1]].ends_new_program = !is_compiled(run, group);
    for (int i = 0; i < group->member_count; i++)
        steps[group->members[i]].fused_seconds[group->side] = group->seconds / group->member_count;
}

static lin_status preview_on(lin_run *run, lin_side side, lin_error *err)
{
    for (size_t i = 0; i < run->plan.count; i++)
        run->plan.items[i].side = side;
    lin_outline outline;
    for (size_t first = 0; first < run->plan.count; first += (size_t)outline.step_count) {
        lin_step *steps = &run->plan.items[first];
        lin_grouping *grouping = NULL;
        draw_outline(run, first, &outline);
        LIN_TRY(find_grouping(run, &outline, &grouping, err));
        for (int turn = 0; turn < grouping->turn_count; turn++) {
            if (grouping->turns[turn].group < 0) continue;
            const lin_group *group = &grouping->groups[grouping->turns[turn].group];
            if (is_worth_running(run, steps, group)) preview_group(run, steps, group);
        }
    }
    return LIN_OK;
}

lin_status lin_preview_fusion(lin_run *run, lin_error *err)
{
    const lin_engine *engine = run->engine;
    if (!may_fuse(run) || engine->settings.device != LIN_DEVICE_AUTO ||
        engine->device_state == LIN_DEVICE_ABSENT || !lin_needs_weighing(run))
        return LIN_OK;
    LIN_TRY(preview_on(run, LIN_DEVICE, err));
    return preview_on(run, LIN_HOST, err);
}

static lin_status add_group(lin_run *run, lin_step *steps, lin_group *group, lin_error *err)
{
    if (!is_worth_running(run, steps, group)) {
        for (int i = 0; i < group->member_count; i++)
            LIN_TRY(LIN_PUSH(&run->turns, ((lin_turn){&steps[group->members[i]], NULL}), err));
        return LIN_OK;
    }
    if (group->side == LIN_DEVICE && !is_compiled(run, group)) {
        LIN_TRY(LIN_PUSH(&run->fusion.compiled, group->program_key, err));
        last_member(steps, group)->site->programs++;
    }
    for (int i = 0; i < group->member_count; i++)
        steps[group->members[i]].unstored = true;
    for (int r = 0; r < group->program.result_count; r++)
        steps[group->results[r]].unstored = false;
    return LIN_PUSH(&run->turns, ((lin_turn){steps, group}), err);
}

lin_status lin_fuse(lin_run *run, lin_error *err)
{
    run->turns.count = 0;
    run->plan_is_replay = false;
    if (!may_fuse(run)) {
        for (size_t i = 0; i < run->plan.count; i++)
            LIN_TRY(LIN_PUSH(&run->turns, ((lin_turn){&run->plan.items[i], NULL}), err));
        return LIN_OK;
    }
    if (run->fusion.bytes > MOST_GROUPING_BYTES) lin_forget_groupings(run);

    bool is_replay = true;
    lin_outline outline;
    for (size_t first = 0; first < run->plan.count; first += (size_t)outline.step_count) {
        lin_step *steps = &run->plan.items[first];
        lin_grouping *grouping = NULL;
        draw_outline(run, first, &outline);
        LIN_TRY(find_grouping(run, &outline, &grouping, err));
        is_replay &= grouping->has_run;
        grouping->has_run = true;
        for (int i = 0; i < grouping->turn_count; i++) {
            int step = grouping->turns[i].step, group = grouping->turns[i].group;
            LIN_TRY(group < 0 ? LIN_PUSH(&run->turns, ((lin_turn){&steps[step], NULL}), err)
                              : add_group(run, steps, &grouping->groups[group], err));
        }
    }
    run->plan_is_replay = is_replay;
    run->tallies.plans_replayed.count += is_replay;
    return LIN_OK;
}
