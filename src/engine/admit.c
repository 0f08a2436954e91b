/* admit.c: keeping every result would fill memory with values that nothing asks for again.
 *
 * A result is kept if it has been computed before, or if keeping it costs little beside making it.
 * Beyond that each site may gamble a few results, and is trusted again after a hit. Inside a fused
 * group a result must be stored before it can be kept, which takes a better reason. */
#include "cache/worth.h"
#include "engine/cost.h"
#include "engine/passes.h"

enum { GAMBLE_RESULTS = 64, GAMBLE_BYTES = 32 << 20 };

/* Of the work that made a result. The second is for a site whose gamble has failed. */
static const double acceptable_overhead = 0.03, doubtful_overhead = 0.01;
static const double small_work_seconds = 100e-6;
/* A buffer that the cache keeps does not return to the pool, so the driver must find another. */
static const double device_keeping_seconds = 20e-6;

/* Its own time, and a share of the steps beneath it that nothing keeps. */
static double work_of(lin_run *run, const lin_step *step)
{
    double work = step->host_seconds;
    for (int i = 0; i < step->node->op->arity; i++) {
        const lin_step *input = lin_step_of(run, step->node->inputs[i]);
        if (input && !input->held && !input->admitted)
            work += input->node->work / (double)input->consumers;
    }
    return work;
}

static bool may_be_kept(const lin_run *run, const lin_step *step)
{
    unsigned flags = step->node->op->flags;
    return !run->engine->settings.no_reuse && !run->replaying && (flags & LIN_OP_PURE) &&
           !(flags & LIN_OP_VIEW);
}

static bool is_cheap_to_keep(const lin_node *node, double overhead)
{
    return lin_keeping_seconds(lin_node_bytes(node)) <= overhead * node->work;
}

static bool is_within_gamble(const lin_step *step)
{
    const lin_site *site = step->site;
    return site->kept < GAMBLE_RESULTS &&
           (double)site->kept_bytes + lin_node_bytes(step->node) <= GAMBLE_BYTES;
}

/* ---- Before fusion ------------------------------------------------------------------------- */

void lin_count_planned_uses(lin_run *run)
{
    const lin_step *end = run->plan.items + run->plan.count;
    for (const lin_step *step = run->plan.items; step < end; step++)
        for (int i = 0; i < step->node->op->arity; i++)
            step->node->inputs[i]->planned_uses = 0;
    for (const lin_step *step = run->plan.items; step < end; step++) {
        for (int i = 0; i < step->node->op->arity; i++) {
            lin_node *input = step->node->inputs[i];
            input->planned_uses++;
            if (input->step && !step->seen) lin_step_of(run, input)->feeds_new_work = true;
        }
    }
}

/* Work on a value that a loop carried in and now drops, such as old weights, is new each time. */
static bool may_recur(lin_run *run, const lin_step *step)
{
    for (int i = 0; i < step->node->op->arity; i++) {
        const lin_node *input = step->node->inputs[i];
        if (input->is_literal || input->owners > input->planned_uses) continue;
        if (lin_is_early(run, input) || (input->step && !lin_step_of(run, input)->may_recur))
            return false;
    }
    return true;
}

/* Dearer than reading it back. */
static bool is_costly(const lin_step *step)
{
    return step->cost.cell_flops + step->cost.product_flops >
           2 * lin_shape_cells(step->node->shape);
}

static bool is_worth_storing(const lin_run *run, const lin_step *step)
{
    if (lin_node_bytes(step->node) > (double)run->engine->settings.cache_budget) return false;
    /* Of work that has come again, the top is enough. */
    if (step->seen) return step->feeds_new_work;
    if (!step->may_recur) return false;
    bool is_first = step->site->kept == 0;
    if (is_cheap_to_keep(step->node, acceptable_overhead))
        return is_first || is_within_gamble(step);
    return is_first && run->trips_left > 0 && is_costly(step); /* it may be an invariant */
}

void lin_claim_for_cache(lin_run *run)
{
    if (run->engine->settings.no_reuse || run->engine->settings.no_fusion || run->plan.count == 1 ||
        run->plan_is_barren)
        return;
    lin_count_planned_uses(run);
    for (size_t i = 0; i < run->plan.count; i++) {
        lin_step *step = &run->plan.items[i];
        step->node->work = work_of(run, step);
        step->may_recur = may_recur(run, step);
        step->admitted = step->cache_wants =
            !step->held && may_be_kept(run, step) && is_worth_storing(run, step);
    }
}

/* ---- After it ------------------------------------------------------------------------------ */

static double device_work_of(lin_run *run, const lin_step *step)
{
    double work = lin_device_seconds(step->cost, run->engine->backends[LIN_DEVICE].rates);
    for (int i = 0; i < step->node->op->arity; i++) {
        const lin_step *input = lin_step_of(run, step->node->inputs[i]);
        if (input && !input->held && !input->admitted)
            work += input->device_work / (double)input->consumers;
    }
    return work;
}

static bool is_cheap_on_its_side(const lin_step *step)
{
    double overhead = step->site->kept < GAMBLE_RESULTS ? acceptable_overhead : doubtful_overhead;
    return is_cheap_to_keep(step->node, overhead) &&
           (step->side == LIN_HOST || device_keeping_seconds <= overhead * step->device_work);
}

static bool is_admitted(const lin_run *run, lin_step *step)
{
    if (step->unstored || !may_be_kept(run, step)) return false;
    if (step->seen || step->node->shape.rows == LIN_UNKNOWN) return true;
    lin_site *site = step->site;
    /* A large result gets one chance, where it may be an invariant or is a variable's value. */
    bool is_first = site->kept == 0 && (run->trips_left > 0 || step->held);
    if (!step->cache_wants && !step->node->is_piece && !is_first && !is_within_gamble(step) &&
        !is_cheap_on_its_side(step))
        return false;
    step->is_doubtful = site->kept >= GAMBLE_RESULTS;
    site->kept++;
    site->kept_bytes += (size_t)lin_node_bytes(step->node);
    return true;
}

static void note_admission(const lin_step *step)
{
    lin_site *site = step->site;
    if (step->admitted || step->seen || step->node->work > small_work_seconds)
        site->passed_over = 0;
    else if (!lin_is_barren(site))
        site->passed_over++;
}

/* A small result is worth saving for the large ones beneath it that are not. One that outlives the
 * plan is worth it for all beneath it, since a hit there spares a later run their inputs too. */
static void weigh_for_folder(lin_run *run, lin_step *step)
{
    step->unsaved_work = step->planned_work = step->host_seconds;
    for (int i = 0; i < step->node->op->arity; i++) {
        const lin_step *input = lin_step_of(run, step->node->inputs[i]);
        if (!input) continue;
        step->planned_work += input->planned_work / (double)input->consumers;
        if (!input->saved) step->unsaved_work += input->unsaved_work / (double)input->consumers;
    }
    if (step->held) step->unsaved_work = step->planned_work;
    if (step->unstored || !may_be_kept(run, step)) return;
    lin_cells_worth cells = {lin_node_bytes(step->node), step->unsaved_work, step->side,
                             step->is_doubtful || !step->admitted};
    step->saved = step->node->shape.rows == LIN_UNKNOWN ||
                  lin_is_worth_saving_cells(cells, run->engine->settings.threads);
    if (step->saved && !step->admitted) step->admitted = step->is_doubtful = true;
}

void lin_admit(lin_run *run)
{
    for (size_t i = 0; i < run->plan.count; i++) {
        lin_step *step = &run->plan.items[i];
        step->node->work = work_of(run, step);
        if (step->side == LIN_DEVICE) step->device_work = device_work_of(run, step);
        step->admitted = is_admitted(run, step);
        if (run->engine->folder) weigh_for_folder(run, step);
        note_admission(step);
    }
}

/* ---- Calls --------------------------------------------------------------------------------- */

bool lin_run_admits_call(lin_run *run, lin_gamble *gamble, lin_key call, double bytes, double work)
{
    lin_engine *engine = run->engine;
    lin_sightings *sightings = &lin_trunk_of(engine)->sightings;
    lin_side side = LIN_HOST;
    if (lin_sightings_find(sightings, call, &side)) return true;
    lin_sightings_add(sightings, call, side);

    bool is_gamble = gamble->kept == 0 ||
                     (gamble->kept < GAMBLE_RESULTS && gamble->bytes + bytes <= GAMBLE_BYTES);
    bool is_saved =
        engine->folder && lin_is_worth_saving_cells((lin_cells_worth){bytes, work, side, true},
                                                    engine->settings.threads);
    if (!is_gamble && !is_saved && lin_keeping_seconds(bytes) > acceptable_overhead * work)
        return false;
    gamble->kept++;
    gamble->bytes += bytes;
    return true;
}
