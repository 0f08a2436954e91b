/* passes.h: the stages that take pending nodes to values, in the order in which they run. */
#ifndef LIN_ENGINE_PASSES_H
#define LIN_ENGINE_PASSES_H

#include "engine/state.h"

/* plan.c: from the top down, takes what the cache has, and lists the rest in run->plan. */
LIN_CHECKED lin_status lin_plan(lin_run *run, lin_node *const *roots, size_t count, lin_error *err);
/* Finishes a pending node with what the cache gave, taking over that reference. */
void lin_take_hit(lin_run *run, lin_node *node, lin_result found);

/* rewrite.c: a cheaper way to the same value, if there is one. */
void lin_rewrite(lin_run *run, lin_node *node);

/* admit.c: which steps' results the cache gets. */
void lin_admit(lin_run *run);

/* place.c: each step's side, and the reason. */
void lin_place(lin_run *run);
/* place_rules.c and place_costs.c: the two ways that it chooses between. */
void lin_place_by_rules(lin_run *run);
void lin_place_by_costs(lin_run *run);
/* Why the step cannot run on the device, or NULL if it can. */
const char *lin_device_obstacle(lin_run *run, const lin_step *step);
/* Tells the step's inputs where they are wanted. */
void lin_want_inputs(lin_run *run, const lin_step *step);

/* execute.c: computes the step's node and finishes it. */
LIN_CHECKED lin_status lin_execute(lin_run *run, lin_step *step, lin_error *err);

/* explain.c: reports what became of a node, once for each site and outcome. */
typedef enum lin_outcome { LIN_RAN_ON_HOST, LIN_RAN_ON_DEVICE, LIN_VIEWED, LIN_REUSED } lin_outcome;
void lin_explain(lin_run *run, lin_site *site, const lin_node *node, lin_outcome outcome,
                 const char *reason);

#endif
