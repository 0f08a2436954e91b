/* trainer.c: a fit's parameters, validation sets and callbacks. */
#include "api/context.h"
#include "api/trees.h"
#include "base/clock.h"
#include "base/vector.h"
#include "trees/params_text.h"

#include <stdlib.h>
#include <string.h>

struct lin_trainer {
    lin_engine *engine;
    lin_tree_params params; /* never finished, so that one fit implies nothing for the next */
    LIN_VECTOR(const lin_dataset *) valid;
    const lin_booster *start;
    lin_progress_fn *progress;
    lin_objective_fn *objective;
    void *progress_user, *objective_user;
};

lin_status lin_trainer_new(lin_context *context, lin_trainer **out, lin_error *err)
{
    *out = malloc(sizeof **out);
    if (!*out) return lin_fail_memory(err);
    **out = (lin_trainer){.engine = context->engine, .params = lin_tree_params_default()};
    return LIN_OK;
}

void lin_trainer_free(lin_trainer *trainer)
{
    if (!trainer) return;
    lin_tree_params_free(&trainer->params);
    free(trainer->valid.items);
    free(trainer);
}

lin_status lin_trainer_set(lin_trainer *trainer, const char *key, const char *value, lin_error *err)
{
    return lin_tree_params_set(&trainer->params, key, value, err);
}

lin_status lin_trainer_add_validation(lin_trainer *trainer, const lin_dataset *dataset,
                                      lin_error *err)
{
    return LIN_PUSH(&trainer->valid, dataset, err);
}

void lin_trainer_set_start(lin_trainer *trainer, const lin_booster *start)
{
    trainer->start = start;
}

void lin_trainer_set_progress(lin_trainer *trainer, lin_progress_fn *progress, void *user)
{
    trainer->progress = progress;
    trainer->progress_user = user;
}

void lin_trainer_set_objective(lin_trainer *trainer, lin_objective_fn *objective, void *user)
{
    trainer->objective = objective;
    trainer->objective_user = user;
}

static bool ask_for_gradients(void *user, const float *margins, float *gradients, float *hessians)
{
    const lin_trainer *trainer = user;
    return trainer->objective(trainer->objective_user, margins, gradients, hessians) == 0;
}

static bool report_progress(void *user, const lin_round_report *report)
{
    const lin_trainer *trainer = user;
    const char *metrics[LIN_MOST_METRICS];
    lin_progress progress = {.round = report->round, .rounds = report->rounds, .metrics = metrics};
    if (report->scores && trainer->valid.count > 0) {
        progress.set_count = (int)trainer->valid.count;
        progress.metric_count = report->metric_count;
        progress.scores = report->scores;
        for (int i = 0; i < report->metric_count; i++)
            metrics[i] = report->metrics[i];
    }
    return trainer->progress(trainer->progress_user, &progress) == 0;
}

static lin_status check_labelled(const lin_trainer *trainer, const lin_dataset *dataset,
                                 lin_error *err)
{
    if (!dataset->data.targets.labels)
        return lin_fail(err, LIN_ERR_ARGUMENT, "the training set has no labels");
    for (size_t i = 0; i < trainer->valid.count; i++)
        if (!trainer->valid.items[i]->data.targets.labels)
            return lin_fail(err, LIN_ERR_ARGUMENT, "validation set %zu has no labels", i + 1);
    return LIN_OK;
}

static lin_status boost(lin_trainer *trainer, const lin_tree_params *params,
                        const lin_dataset *dataset, lin_model **out, lin_error *err)
{
    lin_data_set *valid = calloc(trainer->valid.count + 1, sizeof *valid);
    if (!valid) return lin_fail_memory(err);
    for (size_t i = 0; i < trainer->valid.count; i++)
        valid[i] = trainer->valid.items[i]->data;

    lin_training training = {.params = params,
                             .train = &dataset->data,
                             .valid = valid,
                             .valid_count = trainer->valid.count,
                             .start = trainer->start ? trainer->start->model : NULL,
                             .objective = trainer->objective ? ask_for_gradients : NULL,
                             .report = trainer->progress ? report_progress : NULL,
                             .user = trainer};
    double started = lin_clock_seconds();
    lin_status status = lin_boost(trainer->engine, &training, out, err);
    lin_events_record(
        lin_engine_events(trainer->engine),
        (lin_event){.kind = LIN_EVENT_EXECUTE, .seconds = lin_clock_seconds() - started});
    free(valid);
    return status;
}

static void inherit_objective(lin_loss *loss, const lin_booster *start)
{
    const lin_loss *known = &lin_model_describe(start->model)->loss;
    loss->objective = known->objective;
    if (loss->classes == 0) loss->classes = known->classes;
    if (loss->quantile_count > 0) return;
    loss->quantile_count = known->quantile_count;
    memcpy(loss->quantiles, known->quantiles, sizeof loss->quantiles);
}

lin_status lin_trainer_fit(lin_trainer *trainer, const lin_dataset *dataset, lin_booster **out,
                           lin_error *err)
{
    *out = NULL;
    LIN_TRY(check_labelled(trainer, dataset, err));
    const lin_table *table = &dataset->data.table;
    lin_tree_params params;
    lin_model *model = NULL;
    lin_status status = lin_tree_params_copy(&trainer->params, &params, err);
    if (trainer->start && !lin_tree_params_has_objective(&params))
        inherit_objective(&params.loss, trainer->start);
    if (status == LIN_OK)
        status = lin_tree_params_finish(&params, table->columns, table->cols, err);
    if (status == LIN_OK) status = boost(trainer, &params, dataset, &model, err);
    if (status == LIN_OK) status = lin_model_note_missing(model, table->missing, err);
    lin_tree_params_free(&params);
    if (status == LIN_OK) return lin_booster_wrap(model, out, err);
    lin_model_free(model);
    return status;
}
