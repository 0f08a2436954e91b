/* passes.h: the stages that take pending nodes to values, in the order in which they run. */
#ifndef LIN_ENGINE_PASSES_H
#define LIN_ENGINE_PASSES_H

#include "engine/state.h"

/* plan.c: from the top down, takes what the cache has, and lists the rest in run->plan. */
LIN_CHECKED lin_status lin_plan(lin_run *run, lin_node *const *roots, size_t count, lin_error *err);
/* Finishes a pending node with what the cache gave, taking over that reference. */
void lin_take_hit(lin_run *run, lin_node *node, lin_result found);

/* rewrite.c: a cheaper way to the same value, if there is one. The first looks at the node and its
 * inputs alone. The second is for a node that the cache lacks, and may finish it. */
void lin_rewrite(lin_run *run, lin_node *node);
void lin_rewrite_deeply(lin_run *run, lin_node *node, const lin_site *site);
void lin_find_rewrite_ops(lin_run *run);

/* admit.c: the results that must be stored for the cache's sake, fused or not. */
void lin_claim_for_cache(lin_run *run);
/* Sets planned_uses of every step's inputs. */
void lin_count_planned_uses(lin_run *run);

/* fuse.c: what the steps would cost in groups, for placement to see. */
LIN_CHECKED lin_status lin_preview_fusion(lin_run *run, lin_error *err);

/* place.c: each step's side, and the reason. */
void lin_place(lin_run *run);
/* place_rules.c and place_costs.c: the two ways that it chooses between. */
void lin_place_by_rules(lin_run *run);
void lin_place_by_costs(lin_run *run);
/* Every step that can run there. */
void lin_place_all(lin_run *run, lin_side side, const char *reason);
/* False if the plan is too small for a device, or is the last trip's, which ran wholly there. */
bool lin_needs_weighing(lin_run *run);
/* Why the step cannot run on the device, or NULL if it can. */
const char *lin_device_obstacle(lin_run *run, const lin_step *step);
/* Tells the step's inputs where they are wanted. */
void lin_want_inputs(lin_run *run, const lin_step *step);

/* fuse.c: groups the placed steps, and lists the groups and the other steps in run->turns. */
LIN_CHECKED lin_status lin_fuse(lin_run *run, lin_error *err);
void lin_forget_groupings(lin_run *run);

/* admit.c: which of the stored results the cache gets. */
void lin_admit(lin_run *run);

/* execute.c: computes the step's node and finishes it. */
LIN_CHECKED lin_status lin_execute(lin_run *run, lin_step *step, lin_error *err);
/* Its last two parts. The second takes over the reference, and may free the step's inputs. */
void lin_note_computed(lin_run *run, const lin_step *step, int manner);
void lin_deliver(lin_run *run, const lin_step *step, lin_value *value);
/* fuse_run.c: the same for a group, unless it sets run->plan_is_stale. */
LIN_CHECKED lin_status lin_execute_group(lin_run *run, lin_step *steps, lin_group *group,
                                         lin_error *err);

/* tallies.c: counts a step that ran in a group, and gives the log all that has been counted. */
void lin_tally_fused(lin_run *run, const lin_step *step);
void lin_report_tallies(lin_run *run);

/* explain.c: reports what became of a node, once for each site and outcome. */
typedef enum lin_outcome {
    LIN_RAN_ON_HOST,
    LIN_RAN_ON_DEVICE,
    LIN_RAN_ON_RANKS,
    LIN_GATHERED,
    LIN_VIEWED,
    LIN_REUSED
} lin_outcome;

static inline lin_outcome lin_where_it_ran(const lin_step *step)
{
    if (step->on_ranks) return LIN_RAN_ON_RANKS;
    return step->side == LIN_HOST ? LIN_RAN_ON_HOST : LIN_RAN_ON_DEVICE;
}

void lin_explain(lin_run *run, lin_site *site, const lin_node *node, lin_outcome outcome,
                 const char *reason);
void lin_explain_group(lin_run *run, const lin_step *steps, const uint8_t *members, int count,
                       int64_t rows);

#endif
