/* rank_steps.h: steps that meet sharded matrices. All of it is for an engine that has a team.
 *
 * Such a step runs on the ranks if it splits by rows. Otherwise its inputs are gathered for as long
 * as it runs, so no other part of the engine is ever given a shard to read. */
#ifndef LIN_ENGINE_RANK_STEPS_H
#define LIN_ENGINE_RANK_STEPS_H

#include "engine/rank_team.h"

/* Sets each step's on_ranks by what is known before any has run, for placement to see. */
void lin_expect_ranks(lin_run *run);

typedef lin_status lin_produce_fn(lin_run *run, lin_step *step, lin_value **out, lin_error *err);

/* Gives the step's value. `here` is how a lone process would. */
LIN_CHECKED lin_status lin_produce_with_ranks(lin_run *run, lin_step *step, lin_produce_fn *here,
                                              lin_value **out, lin_error *err);

bool lin_group_meets_shards(const lin_step *steps, const lin_group *group);

/* Deals out the rows of a matrix that rank 0 has, if it is large and no wider than tall. */
LIN_CHECKED lin_status lin_shard_if_large(lin_run *run, lin_value **matrix, lin_position where,
                                          lin_error *err);
/* The cells of a finished, sharded node as one block on rank 0. */
LIN_CHECKED lin_status lin_gather_whole(lin_run *run, const lin_node *node, lin_side side,
                                        lin_value **out, lin_error *err);

#endif
