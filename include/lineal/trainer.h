/* trainer.h: fitting boosted trees. Programs include lineal.h. */
#ifndef LINEAL_TRAINER_H
#define LINEAL_TRAINER_H

#include "lineal/booster.h"

LIN_BEGIN_C

/* Parameters and all else that a fit needs. It borrows the data sets and boosters it is given. */
typedef struct lin_trainer lin_trainer;

/* Later versions may add members at the end. */
typedef struct lin_progress {
    int round, rounds;           /* `round` counts from 1 */
    int set_count, metric_count; /* both 0 without validation sets */
    const char *const *metrics;
    const double *scores; /* [validation set][metric] */
} lin_progress;

/* These are called on the thread that fits. A result other than 0 from the first stops the fit
 * with the trees so far; from the second, it fails the fit. */
typedef int lin_progress_fn(void *user, const lin_progress *progress);
/* All three arrays are [row][output], on the host. The rows' weights are applied afterwards. */
typedef int lin_objective_fn(void *user, const float *margins, float *gradients, float *hessians);
/* Gives the learning rate of a round, counted from 1. Such a fit's trees are not cached. */
typedef double lin_schedule_fn(void *user, int round);

LIN_API LIN_CHECKED lin_status lin_trainer_new(lin_context *context, lin_trainer **out,
                                               lin_error *err);
LIN_API void lin_trainer_free(lin_trainer *trainer);

/* docs/trees.md lists the keys: XGBoost's, with LightGBM's as aliases. */
LIN_API LIN_CHECKED lin_status lin_trainer_set(lin_trainer *trainer, const char *key,
                                               const char *value, lin_error *err);
/* The main name of a key, such as "learning_rate" for "eta", or NULL if it is no parameter. */
LIN_API const char *lin_parameter_name(const char *key);
/* A file, or NULL for none, that a fit saves as its rounds finish, and from which the same fit
 * resumes. It does not go with an objective function or a schedule. */
LIN_API LIN_CHECKED lin_status lin_trainer_set_checkpoint(lin_trainer *trainer, const char *path,
                                                          lin_error *err);
/* With the training set's columns, in their order. Early stopping watches the last one added. */
LIN_API LIN_CHECKED lin_status lin_trainer_add_validation(lin_trainer *trainer,
                                                          const lin_dataset *dataset,
                                                          lin_error *err);
/* A fit then yields the trees of `start` followed by its own. In these four, NULL means none. */
LIN_API void lin_trainer_set_start(lin_trainer *trainer, const lin_booster *start);
LIN_API void lin_trainer_set_progress(lin_trainer *trainer, lin_progress_fn *progress, void *user);
LIN_API void lin_trainer_set_objective(lin_trainer *trainer, lin_objective_fn *objective,
                                       void *user);
LIN_API void lin_trainer_set_schedule(lin_trainer *trainer, lin_schedule_fn *schedule, void *user);

/* A trainer may fit again, with other parameters or rows. Free *out with lin_booster_free. */
LIN_API LIN_CHECKED lin_status lin_trainer_fit(lin_trainer *trainer, const lin_dataset *dataset,
                                               lin_booster **out, lin_error *err);

/* While the progress function or the objective runs: the number of margins for each row. */
LIN_API int lin_trainer_outputs(const lin_trainer *trainer);
/* These two work only while the progress function runs, which may wait for another thread to call
 * them. The first gives the trees so far. */
LIN_API LIN_CHECKED lin_status lin_trainer_booster(lin_trainer *trainer, lin_booster **out,
                                                   lin_error *err);
/* For a custom metric: the "value" or "margin" of each row of a validation set, counted from 0, as
 * [row][output] on the host. */
LIN_API LIN_CHECKED lin_status lin_trainer_predictions(lin_trainer *trainer, size_t validation_set,
                                                       const char *kind, float *out,
                                                       size_t capacity, lin_error *err);

LIN_END_C

#endif
