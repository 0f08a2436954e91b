/* rank_draft.h: steps that split by rows, put to the ranks as a job if most of their cells are
 * there. */
#ifndef LIN_ENGINE_RANK_DRAFT_H
#define LIN_ENGINE_RANK_DRAFT_H

#include "engine/rank_job.h"

typedef struct lin_splitting {
    lin_split split;
    int64_t rows;
    lin_cut cuts[LIN_MAX_INPUTS];
} lin_splitting;

/* For a pending node. */
lin_splitting lin_splitting_of(const lin_run *run, const lin_node *node);

/* Leaves *out alone if the step is better run on rank 0. */
LIN_CHECKED lin_status lin_compute_step_on_ranks(lin_run *run, lin_step *step, lin_splitting how,
                                                 lin_value **out, lin_error *err);
/* Gives the results of a group, or none if its members must run one by one. */
LIN_CHECKED lin_status lin_compute_group_on_ranks(lin_run *run, lin_step *steps,
                                                  const lin_group *group, lin_value **results,
                                                  lin_error *err);

#endif
