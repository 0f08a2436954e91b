/* admit.c: keeping every result would fill memory with values that nothing asks for again.
 *
 * A result is kept if it has been computed before, or if keeping it costs little beside making it.
 * Beyond that each site may gamble a few results, and is trusted again after a hit. */
#include "engine/cost.h"
#include "engine/passes.h"

enum { GAMBLE_RESULTS = 64, GAMBLE_BYTES = 32 << 20 };
static const double acceptable_overhead = 0.03;

/* Its own time, and a share of the steps beneath it that nothing keeps. */
static double work_of(lin_run *run, const lin_step *step)
{
    double work = lin_host_seconds(step->cost, run->engine->settings.threads);
    for (int i = 0; i < step->node->op->arity; i++) {
        const lin_step *input = lin_step_of(run, step->node->inputs[i]);
        if (input && !input->held && !input->admitted)
            work += input->node->work / (double)input->consumers;
    }
    return work;
}

static bool may_gamble(const lin_run *run, const lin_step *step, size_t bytes)
{
    lin_site *site = step->site;
    bool within = site->kept < GAMBLE_RESULTS && site->kept_bytes + bytes <= GAMBLE_BYTES;
    /* A large result gets one chance, where it may be an invariant or is a variable's value. */
    bool first = site->kept == 0 && (run->trips_left > 0 || step->held);
    if (!within && !first) return false;
    site->kept++;
    site->kept_bytes += bytes;
    return true;
}

static bool is_admitted(const lin_run *run, const lin_step *step)
{
    const lin_node *node = step->node;
    if (run->engine->settings.no_reuse || run->replaying) return false;
    if (!(node->op->flags & LIN_OP_PURE) || (node->op->flags & LIN_OP_VIEW)) return false;
    if (step->seen || node->shape.rows == LIN_UNKNOWN) return true;
    double bytes = lin_node_bytes(node);
    return lin_keeping_seconds(bytes) <= acceptable_overhead * node->work ||
           may_gamble(run, step, (size_t)bytes);
}

void lin_admit(lin_run *run)
{
    for (size_t i = 0; i < run->plan.count; i++) {
        lin_step *step = &run->plan.items[i];
        step->node->work = work_of(run, step);
        step->admitted = is_admitted(run, step);
    }
}
