/* objective.h: gradients and metrics, equal to the last bit on every side.
 *
 * Margins and gradients are [output][row], in the workspace's memory. */
#ifndef LIN_TREES_OBJECTIVE_H
#define LIN_TREES_OBJECTIVE_H

#include "data/table.h"
#include "trees/growth.h"
#include "trees/params.h"
#include "trees/workspace.h"

/* XGBoost's name. */
const char *lin_objective_name(lin_objective objective);
/* By XGBoost's name, an older one, or LightGBM's. */
bool lin_objective_find(const char *name, lin_objective *out);
/* The default metric's name. */
void lin_default_metric(const lin_loss *loss, char name[LIN_METRIC_NAME_SIZE]);
/* Refuses an unknown name, suggesting the nearest, and a metric that does not suit the loss. */
LIN_CHECKED lin_status lin_metric_check(const lin_loss *loss, const char *name, bool *maximise,
                                        lin_error *err);

/* Checks labels, weights, margins and groups, naming the first bad row (from 1). Fills in
 * loss->classes if softmax has none, and gives the number of trees in a round. */
LIN_CHECKED lin_status lin_targets_check(lin_loss *loss, const lin_targets *targets, int *outputs,
                                         lin_error *err);
/* XGBoost's starting point for each output, in the output's space. */
LIN_CHECKED lin_status lin_base_scores(lin_engine *engine, const lin_loss *loss,
                                       const lin_targets *targets, float *out, lin_error *err);
float lin_margin_of_base_score(const lin_loss *loss, float base_score);

/* A data set's checked targets on a side. It borrows their arrays. Close the workspace only after
 * freeing it. */
typedef struct lin_scorer lin_scorer;

LIN_CHECKED lin_status lin_scorer_new(lin_workspace *space, const lin_loss *loss,
                                      const lin_targets *targets, lin_scorer **out, lin_error *err);
void lin_scorer_free(lin_scorer *scorer);

/* Queues the gradients and reads nothing back. They leave out the rows' weights, which the grower
 * applies after rounding. */
LIN_CHECKED lin_status lin_scorer_gradients(lin_scorer *scorer, const float *margins,
                                            lin_gradient *out, lin_error *err);
LIN_CHECKED lin_status lin_scorer_metric(lin_scorer *scorer, const char *name, const float *margins,
                                         double *out, lin_error *err);

/* One metric, on the host, of checked targets whose base margins are the margins to judge. */
LIN_CHECKED lin_status lin_score_margins(lin_engine *engine, const lin_loss *loss,
                                         const lin_targets *targets, const char *metric,
                                         double *out, lin_error *err);

#endif
