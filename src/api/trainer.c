/* trainer.c: a fit's parameters, validation sets and callbacks. */
#include "api/context.h"
#include "api/trees.h"
#include "base/clock.h"
#include "base/vector.h"
#include "io/output.h"
#include "trees/objective.h"
#include "trees/params_text.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct lin_trainer {
    lin_engine *engine;
    lin_ranks *ranks;
    lin_tree_params params; /* never finished, so that one fit implies nothing for the next */
    LIN_VECTOR(const lin_dataset *) valid;
    const lin_booster *start;
    char *checkpoint;
    lin_progress_fn *progress;
    lin_objective_fn *objective;
    lin_schedule_fn *schedule;
    void *progress_user, *objective_user, *schedule_user;

    /* Of the fit in progress. */
    lin_loss loss;
    int outputs;
    float missing;
    lin_boosting *reporting; /* NULL unless the progress function is running */
    lin_error schedule_error;
};

lin_status lin_trainer_new(lin_context *context, lin_trainer **out, lin_error *err)
{
    *out = malloc(sizeof **out);
    if (!*out) return lin_fail_memory(err);
    **out = (lin_trainer){
        .engine = context->engine, .ranks = context->ranks, .params = lin_tree_params_default()};
    return LIN_OK;
}

void lin_trainer_free(lin_trainer *trainer)
{
    if (!trainer) return;
    lin_tree_params_free(&trainer->params);
    free(trainer->valid.items);
    free(trainer->checkpoint);
    free(trainer);
}

lin_status lin_trainer_set(lin_trainer *trainer, const char *key, const char *value, lin_error *err)
{
    return lin_tree_params_set(&trainer->params, key, value, err);
}

const char *lin_parameter_name(const char *key)
{
    return lin_tree_params_name(key);
}

lin_status lin_trainer_set_checkpoint(lin_trainer *trainer, const char *path, lin_error *err)
{
    if (path && (!*path || lin_output_is_stream(path)))
        return lin_fail(err, LIN_ERR_ARGUMENT, "the checkpoint '%s' must be a plain file", path);
    char *copy = path ? strdup(path) : NULL;
    if (path && !copy) return lin_fail_memory(err);
    free(trainer->checkpoint);
    trainer->checkpoint = copy;
    return LIN_OK;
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

void lin_trainer_set_schedule(lin_trainer *trainer, lin_schedule_fn *schedule, void *user)
{
    trainer->schedule = schedule;
    trainer->schedule_user = user;
}

/* ---- Between rounds ------------------------------------------------------------------------ */

static bool ask_for_gradients(void *user, const float *margins, float *gradients, float *hessians)
{
    const lin_trainer *trainer = user;
    return trainer->objective(trainer->objective_user, margins, gradients, hessians) == 0;
}

static lin_status ask_for_rate(const lin_trainer *trainer, int round, double *rate, lin_error *err)
{
    *rate = trainer->schedule(trainer->schedule_user, round);
    if (*rate >= 0 && *rate <= FLT_MAX) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT,
                    "the learning rate of round %d must be a finite number from 0, not %g", round,
                    *rate);
}

static lin_status follow_schedule(const lin_trainer *trainer, const lin_round_report *report,
                                  lin_error *err)
{
    double rate = 0;
    if (!trainer->schedule || report->round == report->rounds) return LIN_OK;
    LIN_TRY(ask_for_rate(trainer, report->round + 1, &rate, err));
    return lin_boosting_set_learning_rate(report->boosting, rate, err);
}

static bool report_progress(lin_trainer *trainer, const lin_round_report *report)
{
    const char *metrics[LIN_MOST_METRICS];
    lin_progress progress = {.round = report->round, .rounds = report->rounds, .metrics = metrics};
    if (report->scores && trainer->valid.count > 0) {
        progress.set_count = (int)trainer->valid.count;
        progress.metric_count = report->metric_count;
        progress.scores = report->scores;
        for (int i = 0; i < report->metric_count; i++)
            metrics[i] = report->metrics[i];
    }
    trainer->outputs = report->outputs;
    trainer->reporting = report->boosting;
    bool go_on = trainer->progress(trainer->progress_user, &progress) == 0;
    trainer->reporting = NULL;
    return go_on;
}

static bool after_round(void *user, const lin_round_report *report)
{
    lin_trainer *trainer = user;
    return (!trainer->progress || report_progress(trainer, report)) &&
           follow_schedule(trainer, report, &trainer->schedule_error) == LIN_OK;
}

/* Takes over `model`, on failure too. */
static lin_status wrap_trained(const lin_trainer *trainer, lin_model *model, lin_booster **out,
                               lin_error *err)
{
    lin_status status = lin_model_note_missing(model, trainer->missing, err);
    if (status == LIN_OK) return lin_booster_wrap(model, out, err);
    lin_model_free(model);
    return status;
}

int lin_trainer_outputs(const lin_trainer *trainer)
{
    return trainer->outputs;
}

static lin_status check_reporting(const lin_trainer *trainer, lin_error *err)
{
    if (trainer->reporting) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT,
                    "a fit's trees and predictions can be had only between its rounds");
}

lin_status lin_trainer_booster(lin_trainer *trainer, lin_booster **out, lin_error *err)
{
    *out = NULL;
    lin_model *model = NULL;
    LIN_TRY(check_reporting(trainer, err));
    LIN_TRY(lin_boosting_model(trainer->reporting, &model, err));
    return wrap_trained(trainer, model, out, err);
}

lin_status lin_trainer_predictions(lin_trainer *trainer, size_t validation_set, const char *kind,
                                   float *out, size_t capacity, lin_error *err)
{
    static const char *const kinds[] = {
        [LIN_PREDICT_VALUE] = "value", [LIN_PREDICT_MARGIN] = "margin", NULL};
    int chosen = 0;
    LIN_TRY(check_reporting(trainer, err));
    LIN_TRY(lin_choose("kind of prediction", kind, kinds, &chosen, err));
    if (validation_set >= trainer->valid.count)
        return lin_fail(err, LIN_ERR_ARGUMENT, "there is no validation set %zu; there are %zu",
                        validation_set, trainer->valid.count);
    const lin_data_set *set = &trainer->valid.items[validation_set]->data;
    if (set->batches)
        return lin_fail(err, LIN_ERR_UNSUPPORTED, "a custom metric cannot score batches");
    LIN_TRY(lin_check_room((double)set->table.rows * trainer->outputs, capacity, err));
    LIN_TRY(lin_boosting_margins(trainer->reporting, validation_set, out, err));
    if (chosen == LIN_PREDICT_VALUE)
        lin_margins_to_values(&trainer->loss, trainer->outputs, set->table.rows, out);
    return LIN_OK;
}

/* ---- Fitting ------------------------------------------------------------------------------- */

static bool is_labelled(const lin_dataset *dataset)
{
    return dataset->data.targets.labels || dataset->data.batches; /* whose own are checked later */
}

/* Columns go by position, so a name in another place would be scored as the wrong feature. */
static lin_status check_order(const lin_dataset *train, const lin_dataset *valid, size_t number,
                              lin_error *err)
{
    int64_t cols = lin_dataset_cols(train);
    for (int64_t col = 0; col < cols; col++) {
        const char *name = lin_dataset_name(valid, col), *expected = lin_dataset_name(train, col);
        if (!name || !expected || strcmp(name, expected) == 0) continue;
        for (int64_t place = 0; place < cols; place++) {
            const char *other = lin_dataset_name(train, place);
            if (other && strcmp(name, other) == 0)
                return lin_fail(err, LIN_ERR_ARGUMENT,
                                "validation set %zu has '%s' as column %" PRId64
                                ", but the training set has it as column %" PRId64,
                                number, name, col + 1, place + 1);
        }
    }
    return LIN_OK;
}

static lin_status check_request(const lin_trainer *trainer, const lin_dataset *dataset,
                                lin_error *err)
{
    if (!is_labelled(dataset))
        return lin_fail(err, LIN_ERR_ARGUMENT, "the training set has no labels");
    for (size_t i = 0; i < trainer->valid.count; i++) {
        if (!is_labelled(trainer->valid.items[i]))
            return lin_fail(err, LIN_ERR_ARGUMENT, "validation set %zu has no labels", i + 1);
        LIN_TRY(check_order(dataset, trainer->valid.items[i], i + 1, err));
    }
    if (trainer->checkpoint && (trainer->objective || trainer->schedule))
        return lin_fail(err, LIN_ERR_UNSUPPORTED,
                        "a checkpoint cannot tell whether %s is the same in a later fit",
                        trainer->objective ? "a custom objective" : "a schedule of learning rates");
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
                             .checkpoint = trainer->checkpoint,
                             .objective = trainer->objective ? ask_for_gradients : NULL,
                             .report = trainer->progress || trainer->schedule ? after_round : NULL,
                             .ranks = trainer->ranks,
                             .uncached = trainer->schedule != NULL,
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

static lin_status prepare(lin_trainer *trainer, const lin_data_set *data, lin_tree_params *params,
                          lin_error *err)
{
    if (trainer->start && !lin_tree_params_has_objective(params))
        inherit_objective(&params->loss, trainer->start);
    LIN_TRY(lin_tree_params_finish(params, data->table.columns, data->table.cols, err));
    if (params->loss.classes > 1 && params->loss.scale_pos_weight != 1)
        lin_engine_warn(trainer->engine, "scale_pos_weight has no effect on %s; weight the rows",
                        lin_objective_name(params->loss.objective));
    trainer->loss = params->loss;
    trainer->missing = data->table.missing;
    trainer->schedule_error.status = LIN_OK;
    if (trainer->schedule) LIN_TRY(ask_for_rate(trainer, 1, &params->growth.learning_rate, err));
    if (!trainer->objective) return LIN_OK;
    if (data->batches)
        return lin_fail(err, LIN_ERR_UNSUPPORTED, "a custom objective cannot train on batches");
    if (trainer->ranks && data->table.rows == 0)
        return lin_fail(err, LIN_ERR_UNSUPPORTED, "a custom objective needs rows on every rank");
    return lin_targets_check(&trainer->loss, &data->targets, &trainer->outputs, err);
}

static lin_status fit(lin_trainer *trainer, const lin_dataset *dataset, lin_booster **out,
                      lin_error *err)
{
    LIN_TRY(check_request(trainer, dataset, err));
    lin_tree_params params;
    lin_model *model = NULL;
    lin_status status = lin_tree_params_copy(&trainer->params, &params, err);
    if (status == LIN_OK) status = prepare(trainer, &dataset->data, &params, err);
    if (status == LIN_OK) status = boost(trainer, &params, dataset, &model, err);
    lin_tree_params_free(&params);
    LIN_TRY(status);
    if (trainer->schedule_error.status == LIN_OK) return wrap_trained(trainer, model, out, err);
    lin_model_free(model);
    return lin_fail(err, trainer->schedule_error.status, "%s", trainer->schedule_error.message);
}

lin_status lin_trainer_fit(lin_trainer *trainer, const lin_dataset *dataset, lin_booster **out,
                           lin_error *err)
{
    *out = NULL;
    lin_status status = lin_ranks_settle(trainer->ranks, fit(trainer, dataset, out, err), err);
    if (status == LIN_OK) return LIN_OK;
    lin_booster_free(*out);
    *out = NULL;
    return status;
}
