#include "cache/folder.h"
#include "engine/cost.h"
#include "engine/passes.h"
#include "engine/storage.h"
#include "engine/views.h"

#include <stdlib.h>

/* With more sites than slots, some share one, which blurs their statistics and nothing else. */
static lin_site *site_of(lin_run *run, const lin_node *node)
{
    enum { MOST_PROBES = 8 };
    lin_position where = node->where;
    size_t index = ((size_t)where.file * 977 + where.line) * 61 + where.column;
    lin_site *site = NULL;
    for (int probe = 0; probe < MOST_PROBES; probe++) {
        site = &run->sites[(index + (size_t)probe) % LIN_SITE_SLOTS];
        if (!site->op) *site = (lin_site){.op = node->op, .where = where};
        if (lin_site_is(site, node)) break;
    }
    return site;
}

static void count_hit(lin_run *run, const lin_node *node)
{
    lin_side side = lin_value_bytes_on(node->value, LIN_DEVICE) > 0 ? LIN_DEVICE : LIN_HOST;
    lin_events_record(run->engine->events, (lin_event){.kind = LIN_EVENT_HIT,
                                                       .side = side,
                                                       .where = node->where,
                                                       .opcode = node->op->opcode,
                                                       .seconds = node->work,
                                                       .bytes = lin_value_bytes(node->value)});
    run->work += node->work;
    lin_site *site = site_of(run, node);
    site->kept = site->kept_bytes = site->passed_over = 0;
    lin_explain(run, site, node, LIN_REUSED,
                side == LIN_DEVICE ? "already on the GPU" : "already in memory");
}

void lin_take_hit(lin_run *run, lin_node *node, lin_result found)
{
    node->work = found.work;
    lin_node_finish(node, found.value);
    count_hit(run, node);
}

static void recall(lin_run *run, lin_visit *visit)
{
    const lin_node *node = visit->node;
    visit->site = site_of(run, node);
    visit->seen =
        lin_is_remembered(run, node) &&
        lin_sightings_recall(&lin_trunk_of(run->engine)->sightings, node->key, &visit->before);
}

/* Whether the node is left to be computed. A hit here skips all that is beneath it. */
static bool needs_step(lin_run *run, lin_visit *visit)
{
    lin_node *node = visit->node;
    if (node->state == LIN_FOUND) {
        node->state = LIN_FINISHED;
        /* Making a view again would have been free. */
        if (!(node->op->flags & LIN_OP_VIEW)) count_hit(run, node);
        return false;
    }

    /* Rewritten first only so that a hit is reported under the operator that it saves. */
    const lin_op *written = node->op;
    lin_rewrite(run, node);
    if (node->state == LIN_FINISHED) return false;
    recall(run, visit);
    lin_result found;
    if (!run->engine->settings.no_reuse &&
        (visit->seen || run->engine->folder || !lin_is_barren(visit->site)) &&
        lin_cache_get(run->engine->cache, node->key, &found)) {
        lin_take_hit(run, node, found);
        return false;
    }
    const lin_op *looked_up = node->op;
    lin_rewrite_deeply(run, node, visit->site);
    run->tallies.rewrites.count += node->op != written;
    if (node->op != looked_up) recall(run, visit);
    return node->state == LIN_PENDING;
}

static lin_status visit_node(lin_run *run, lin_node *node, lin_error *err)
{
    if (node->state == LIN_FINISHED || node->step) return LIN_OK;
    lin_visit visit = {.node = node};
    return needs_step(run, &visit) ? LIN_PUSH(&run->path, visit, err) : LIN_OK;
}

static bool is_sum(const lin_op *op)
{
    return (op->flags & LIN_OP_ROUNDS) && !(op->flags & LIN_OP_CELLWISE);
}

static lin_status add_step(lin_run *run, lin_visit *visit, lin_error *err)
{
    lin_node *node = visit->node;
    lin_signature signature = lin_node_signature(node);
    lin_step step = {.node = node,
                     .site = visit->site,
                     .cost = node->op->cost(&signature, node->shape),
                     .seen = visit->seen};
    if (lin_meets_sparse(node)) lin_plan_storage(run, &step);
    step.host_seconds = lin_host_seconds(step.cost, run->engine->settings.threads);
    step.seen_earlier = !step.seen && run->engine->folder && lin_may_round_apart(run, node) &&
                        lin_folder_recall(run->engine->folder, node->key, &visit->before);
    step.seen_on = visit->before.side;
    step.manner = (step.seen || step.seen_earlier) && is_sum(node->op) ? visit->before.manner
                                                                       : LIN_ANY_MANNER;
    run->plan_is_barren &= !step.seen && lin_is_barren(step.site);
    LIN_TRY(LIN_PUSH(&run->plan, step, err));
    node->step = run->plan.count;
    for (int i = 0; i < node->op->arity; i++)
        if (node->inputs[i]->step) lin_step_of(run, node->inputs[i])->consumers++;
    return LIN_OK;
}

/* Depth first, without recursion: pending work may be a very long chain. */
static lin_status plan_below(lin_run *run, lin_node *root, lin_error *err)
{
    run->path.count = 0;
    LIN_TRY(visit_node(run, root, err));
    while (run->path.count > 0) {
        lin_visit *top = &run->path.items[run->path.count - 1];
        if (top->next_input == top->node->op->arity) {
            LIN_TRY(add_step(run, top, err));
            run->path.count--;
            continue;
        }
        LIN_TRY(visit_node(run, top->node->inputs[top->next_input++], err));
    }
    return LIN_OK;
}

/* A thin slice that is still pending would force an update to copy the whole of its target. Taking
 * it now copies the slice. */
static lin_status plan_slices_of_targets(lin_run *run, lin_error *err)
{
    for (size_t i = 0, count = run->plan.count; i < count; i++) {
        const lin_node *update = run->plan.items[i].node;
        if (!(update->op->flags & LIN_OP_UPDATE)) continue;
        const lin_node *target = update->inputs[0];
        for (lin_node *view = target->first_view, *next = NULL; view; view = next) {
            next = view->next_view;
            if (view->serial < update->serial &&
                lin_node_bytes(view) < lin_node_bytes(target) / LIN_THIN_SHARE)
                LIN_TRY(plan_below(run, view, err));
        }
    }
    return LIN_OK;
}

static int compare_orders(const void *left, const void *right)
{
    const lin_step *a = left, *b = right;
    if (a->order != b->order) return a->order > b->order ? 1 : -1;
    return (a->node->step > b->node->step) - (a->node->step < b->node->step);
}

/* What the script reads before an update must run before it, or the update needs a copy. A
 * rewrite's helpers are younger than the node that they serve, and take its place in the order. */
static void restore_script_order(lin_run *run)
{
    for (size_t i = 0; i < run->plan.count; i++)
        run->plan.items[i].order = run->plan.items[i].node->serial;
    for (size_t i = run->plan.count; i-- > 0;) {
        const lin_step *step = &run->plan.items[i];
        for (int k = 0; k < step->node->op->arity; k++) {
            lin_step *input = lin_step_of(run, step->node->inputs[k]);
            if (input) input->order = LIN_MIN(input->order, step->order);
        }
    }
    qsort(run->plan.items, run->plan.count, sizeof(lin_step), compare_orders);
    for (size_t i = 0; i < run->plan.count; i++)
        run->plan.items[i].node->step = i + 1;
}

lin_status lin_plan(lin_run *run, lin_node *const *roots, size_t count, lin_error *err)
{
    run->plan.count = 0;
    run->plan_is_barren = true;
    for (size_t i = 0; i < count; i++)
        LIN_TRY(plan_below(run, roots[i], err));
    LIN_TRY(plan_slices_of_targets(run, err));
    run->plan_updates = false;
    for (size_t i = 0; i < run->plan.count; i++) {
        lin_step *step = &run->plan.items[i];
        step->held = step->node->owners > step->consumers;
        if (step->node->op->flags & LIN_OP_UPDATE) run->plan_updates = true;
    }
    if (run->plan_updates || (run->replaying && run->plan.count > 1)) restore_script_order(run);
    return LIN_OK;
}
