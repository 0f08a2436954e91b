/* scoring.h: a model's score on held-out rows: r2, accuracy, or any metric of the trees. */
#ifndef LIN_SEARCH_SCORING_H
#define LIN_SEARCH_SCORING_H

#include "search/subset.h"

/* Of a loss that has been checked against its targets. */
bool lin_loss_classifies(const lin_loss *loss);
LIN_CHECKED lin_status lin_scoring_check(const char *name, const lin_loss *loss, bool *maximise,
                                         lin_error *err);

/* `values` are the model's predictions for `rows`, whose targets are checked. */
LIN_CHECKED lin_status lin_score_model(const char *name, const lin_loss *loss,
                                       const lin_model *model, lin_subset *rows,
                                       const float *values, double *out, lin_error *err);

#endif
