/* boost_request.c: checks what a training is given, and finds where its margins start. */
#include "trees/boosting.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

lin_status lin_boosting_blame(const lin_boosting *self, const lin_scored_set *set,
                              lin_status status, lin_error *err)
{
    if (status == LIN_OK || status == LIN_ERR_CANCELLED || set == self->sets) return status;
    return lin_fail(err, status, "validation set %td: %s", set - self->sets, err->message);
}

/* ---- Checks -------------------------------------------------------------------------------- */

static lin_status check_set(lin_boosting *self, lin_scored_set *set, lin_error *err)
{
    int64_t labels = set->targets.all.rows;
    int64_t rows = set->data->batches ? lin_bins_of(set)->rows : set->data->table.rows;
    lin_ranks *ranks = self->training->ranks;
    if (rows == 0 && !ranks) return lin_fail(err, LIN_ERR_SHAPE, "the data have no rows");
    if (rows > LIN_MAX_EXTENT && !set->data->batches)
        return lin_fail(err, LIN_ERR_SHAPE, "the data have over %d rows", LIN_MAX_EXTENT);
    if (labels != rows)
        return lin_fail(err, LIN_ERR_SHAPE, "the data have %" PRId64 " rows but %" PRId64 " labels",
                        rows, labels);
    int outputs = 0;
    if (ranks) LIN_TRY(lin_target_set_join(&set->targets, ranks, err));
    LIN_TRY(lin_target_set_check(&self->loss, &set->targets, &outputs, err));
    if (set == self->sets) self->outputs = outputs;
    if (outputs != self->outputs)
        return lin_fail(err, LIN_ERR_SHAPE, "it has %d targets, and the training set has %d",
                        outputs, self->outputs);
    set->checked = true;
    LIN_TRY(lin_weigh_targets(&set->targets, err));
    return set->targets.grouped ? lin_weigh_queries(&set->targets, err) : LIN_OK;
}

static lin_status choose_metrics(lin_boosting *self, lin_error *err)
{
    memcpy(self->metrics, self->params->metrics, sizeof self->metrics);
    self->metric_count = LIN_MAX(self->params->metric_count, 1);
    if (self->params->metric_count == 0) lin_default_metric(&self->loss, self->metrics[0]);
    for (int i = 0; i < self->metric_count; i++)
        LIN_TRY(lin_metric_check(&self->loss, self->metrics[i], &self->maximise, err));
    self->scores =
        calloc((self->training->valid_count + 1) * LIN_MOST_METRICS, sizeof *self->scores);
    return self->scores ? LIN_OK : lin_fail_memory(err);
}

lin_status lin_boosting_check(lin_boosting *self, lin_error *err)
{
    const lin_training *training = self->training;
    if (training->start && !training->objective)
        LIN_TRY(lin_model_check_trainable(training->start, err));
    if (training->train->table.cols == 0)
        return lin_fail(err, LIN_ERR_SHAPE, "the data have no features");
    if (training->train->table.cols > LIN_MOST_MODEL_FEATURES)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "the data have %" PRId64 " features, and a model has at most %d",
                        training->train->table.cols, LIN_MOST_MODEL_FEATURES);
    for (lin_scored_set *set = self->sets; set < self->sets + self->set_count; set++) {
        /* Another rank's rows may be batches, and all must check at the same step. */
        if ((set->data->batches || training->ranks) && !set->bins) break;
        if (!set->checked) LIN_TRY(lin_boosting_blame(self, set, check_set(self, set, err), err));
    }
    if (self->params->early_stopping_rounds > 0 && self->set_count == 1)
        return lin_fail(err, LIN_ERR_ARGUMENT, "early stopping needs a validation set");
    return self->scores ? LIN_OK : choose_metrics(self, err);
}

/* ---- Continuing a model -------------------------------------------------------------------- */

static lin_status predict_start(const lin_boosting *self, const lin_table *table,
                                const float *base_margins, float **out, lin_error *err)
{
    const lin_model *start = self->training->start;
    *out = calloc((size_t)(table->rows * lin_model_describe(start)->outputs), sizeof **out);
    if (!*out) return lin_fail_memory(err);
    lin_predicting request = {
        .table = table, .kind = LIN_PREDICT_MARGIN, .base_margins = base_margins, .out = *out};
    return lin_model_predict(self->engine, start, &request, err);
}

/* Passes batches on, and predicts those of the first pass. */
typedef struct predicted_batches {
    const lin_boosting *boosting;
    const lin_batches *source;
    lin_strip *margins;
    int passes;
} predicted_batches;

static lin_status rewind_predicted(void *state, lin_error *err)
{
    predicted_batches *self = state;
    self->passes++;
    return self->source->rewind(self->source->state, err);
}

static lin_status next_predicted(void *state, lin_batch *out, bool *more, lin_error *err)
{
    predicted_batches *self = state;
    LIN_TRY(self->source->next(self->source->state, out, more, err));
    if (!*more || self->passes > 1 || out->table.rows == 0) return LIN_OK;
    /* Base margins of another width are refused once all the targets are in. */
    int outputs = lin_model_describe(self->boosting->training->start)->outputs;
    const float *base = out->targets.margin_columns == outputs ? out->targets.base_margins : NULL;
    float *margins = NULL;
    lin_status status = predict_start(self->boosting, &out->table, base, &margins, err);
    if (status == LIN_OK) status = lin_strip_append(self->margins, margins, out->table.rows, err);
    free(margins);
    return status;
}

lin_status lin_boosting_bin_share(lin_boosting *self, lin_scored_set *set,
                                  const lin_binning *binning, lin_error *err)
{
    bool identifies = set == self->sets && self->training->checkpoint;
    return lin_bin_share(self->run, self->training->ranks, binning, identifies, &set->bins,
                         &set->stored, err);
}

lin_status lin_boosting_read_batches(lin_boosting *self, lin_scored_set *set, lin_binning binning,
                                     lin_error *err)
{
    const lin_model *start = self->training->start;
    if (start)
        LIN_TRY(lin_strip_new(lin_engine_memory(self->engine),
                              (size_t)lin_model_describe(start)->outputs * sizeof(float),
                              &set->start_strip, err));
    predicted_batches predicted = {self, set->data->batches, set->start_strip, 0};
    const lin_batches wrapped = {&predicted, rewind_predicted, next_predicted,
                                 set->data->batches->rereading};
    binning.batches = start ? &wrapped : set->data->batches;
    LIN_TRY(self->training->ranks
                ? lin_boosting_bin_share(self, set, &binning, err)
                : lin_bin_batches(self->run, &binning, &set->bins, &set->stored, err));
    return lin_target_set_of_strips(&set->stored, &set->targets, err);
}

static lin_status continue_from(lin_boosting *self, const lin_model *start, lin_error *err)
{
    const lin_model_header *header = lin_model_describe(start);
    if (header->loss.objective != self->loss.objective || header->outputs != self->outputs)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "cannot continue a model for %s with %d outputs as one for %s with %d",
                        lin_objective_name(header->loss.objective), header->outputs,
                        lin_objective_name(self->loss.objective), self->outputs);
    if (self->params->has_base_score && (float)self->params->base_score != header->base_scores[0])
        lin_engine_warn(self->engine,
                        "base_score has no effect, since a continued model keeps its own");
    memcpy(self->base_scores, header->base_scores, (size_t)self->outputs * sizeof(float));
    self->first_round = lin_model_rounds(start);
    for (lin_scored_set *set = self->sets; set < self->sets + self->set_count; set++) {
        if (!set->data->batches && set->data->table.rows > 0)
            LIN_TRY(predict_start(self, &set->data->table, set->targets.all.base_margins,
                                  &set->start_margins, err));
        set->targets.all.base_margins = set->start_margins;
        set->targets.base_margins = set->start_strip;
        set->targets.all.margin_columns = self->outputs;
    }
    return LIN_OK;
}

lin_status lin_boosting_choose_start(lin_boosting *self, lin_error *err)
{
    const lin_training *training = self->training;
    self->base_scores = calloc((size_t)self->outputs, sizeof *self->base_scores);
    if (!self->base_scores) return lin_fail_memory(err);
    if (training->start) return continue_from(self, training->start, err);
    if (!self->params->has_base_score && !training->objective)
        return lin_base_scores(self->engine, &self->loss, &self->sets[0].targets, self->base_scores,
                               err);

    float score = self->params->has_base_score ? (float)self->params->base_score : 0.5F;
    if (!isfinite(lin_margin_of_base_score(&self->loss, score)))
        return lin_fail(err, LIN_ERR_ARGUMENT, "%s cannot start from a base_score of %g",
                        lin_objective_name(self->loss.objective), (double)score);
    for (int i = 0; i < self->outputs; i++)
        self->base_scores[i] = score;
    return LIN_OK;
}
