/* objective.h: gradients and metrics, equal to the last bit on every side.
 *
 * Whatever sorts rows needs them in one block. If they are not, it runs on the host, on a copy
 * of them all or of a run of queries at a time. */
#ifndef LIN_TREES_OBJECTIVE_H
#define LIN_TREES_OBJECTIVE_H

#include "trees/row_state.h"

/* XGBoost's name. */
const char *lin_objective_name(lin_objective objective);
/* By XGBoost's name, an older one, or LightGBM's. */
bool lin_objective_find(const char *name, lin_objective *out);
/* The default metric's name. */
void lin_default_metric(const lin_loss *loss, char name[LIN_METRIC_NAME_SIZE]);
/* Refuses an unknown name, suggesting the nearest, and a metric that does not suit the loss. */
LIN_CHECKED lin_status lin_metric_check(const lin_loss *loss, const char *name, bool *maximise,
                                        lin_error *err);

/* Whether its gradients, or that valid metric, sort the rows. */
bool lin_loss_has_queries(const lin_loss *loss);
bool lin_metric_sorts(const lin_loss *loss, const char *name);

/* Checks labels, weights, margins and groups, naming the first bad row (from 1). Fills in
 * loss->classes if softmax has none, and gives the number of trees in a round. */
LIN_CHECKED lin_status lin_target_set_check(lin_loss *loss, const lin_target_set *targets,
                                            int *outputs, lin_error *err);

LIN_CHECKED static inline lin_status lin_targets_check(lin_loss *loss, const lin_targets *targets,
                                                       int *outputs, lin_error *err)
{
    return lin_target_set_check(loss, &(lin_target_set){.all = *targets}, outputs, err);
}

/* For weighed targets with groups on several ranks, which come to sort their queries at different
 * times, and so cannot agree on their weights then. */
LIN_CHECKED lin_status lin_weigh_queries(lin_target_set *targets, lin_error *err);

/* XGBoost's starting point for each output, in the output's space. The targets are weighed. */
LIN_CHECKED lin_status lin_base_scores(lin_engine *engine, const lin_loss *loss,
                                       const lin_target_set *targets, float *out, lin_error *err);
float lin_margin_of_base_score(const lin_loss *loss, float base_score);

/* The work space for each row that sorting takes, at most. */
enum { LIN_SORTING_ROW_BYTES = 64 };
/* The host's work space for ranking a state in blocks, or 0 if it has no queries. */
size_t lin_query_runs_bytes(const lin_row_state *state);

/* Works on the margins of an open state, which must outlive it. */
typedef struct lin_scorer lin_scorer;

LIN_CHECKED lin_status lin_scorer_new(lin_row_state *state, const lin_loss *loss, lin_scorer **out,
                                      lin_error *err);
void lin_scorer_free(lin_scorer *scorer);

/* Sets the state's gradients. They leave out the rows' weights, which the grower applies after
 * rounding. */
LIN_CHECKED lin_status lin_scorer_gradients(lin_scorer *scorer, lin_error *err);
/* Whether there is one output, whose gradient in a row depends on that row alone. */
bool lin_scorer_is_local(const lin_scorer *scorer);
/* If so, this sets the gradients of some rows of a block that is being visited. */
LIN_CHECKED lin_status lin_scorer_some_gradients(lin_scorer *scorer, const lin_row_block *block,
                                                 int64_t first, int64_t count, lin_error *err);

LIN_CHECKED lin_status lin_scorer_metric(lin_scorer *scorer, const char *name, double *out,
                                         lin_error *err);

/* One metric, on the host, of checked targets whose base margins are the margins to judge. */
LIN_CHECKED lin_status lin_score_margins(lin_engine *engine, const lin_loss *loss,
                                         const lin_targets *targets, const char *metric,
                                         double *out, lin_error *err);

#endif
