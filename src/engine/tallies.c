/* tallies.c: what every step of every trip would tell the log is summed in the run first. */
#include "engine/passes.h"

static bool is_own_site(const lin_step *step)
{
    return lin_site_is(step->site, step->node);
}

void lin_tally_fused(lin_run *run, const lin_step *step)
{
    lin_site *site = step->site;
    run->tallies.fused[step->side].count++;
    if (!is_own_site(step)) {
        lin_events_add(run->engine->events,
                       &(lin_event_sum){LIN_EVENT_OPERATOR, step->side, step->node->where,
                                        step->node->op->opcode, (lin_tally){.count = 1}});
        return;
    }
    if (site->fused_runs[LIN_HOST] == 0 && site->fused_runs[LIN_DEVICE] == 0) {
        site->next_tallied = run->tallies.sites;
        run->tallies.sites = site;
    }
    site->fused_runs[step->side]++;
}

static void report(const lin_run *run, lin_event_sum sum)
{
    if (sum.tally.count > 0) lin_events_add(run->engine->events, &sum);
}

static void report_total(const lin_run *run, lin_event_kind kind, lin_side side, lin_tally tally)
{
    report(run, (lin_event_sum){.kind = kind, .side = side, .tally = tally});
}

void lin_report_tallies(lin_run *run)
{
    const lin_tallies *tallies = &run->tallies;
    report_total(run, LIN_EVENT_REWRITE, LIN_HOST, tallies->rewrites);
    report_total(run, LIN_EVENT_PLAN_REPLAY, LIN_HOST, tallies->plans_replayed);
    report_total(run, LIN_EVENT_GRAPH_LAUNCH, LIN_DEVICE, tallies->graphs_launched);
    for (lin_side side = LIN_HOST; side <= LIN_DEVICE; side++) {
        report_total(run, LIN_EVENT_MISS, side, tallies->misses[side]);
        report_total(run, LIN_EVENT_FUSE, side, tallies->fused[side]);
        for (lin_site *site = tallies->sites; site; site = site->next_tallied) {
            report(run, (lin_event_sum){LIN_EVENT_OPERATOR, side, site->where, site->op->opcode,
                                        (lin_tally){.count = site->fused_runs[side]}});
            site->fused_runs[side] = 0;
        }
    }
    run->tallies = (lin_tallies){0};
}
