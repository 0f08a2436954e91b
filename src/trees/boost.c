#include "trees/boost.h"

#include "base/number.h"
#include "trees/custom_objective.h"
#include "trees/forest.h"
#include "trees/grower.h"
#include "trees/objective.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_IDLE_BYTES = 128 << 20 };

/* The training set, or a validation set. */
typedef struct scored_set {
    const lin_data_set *data;
    float *start_margins; /* from the model that is continued, or NULL */
    lin_binned_rows rows;
    lin_scorer *scorer;
} scored_set;

typedef struct trainer {
    const lin_training *training;
    const lin_tree_params *params;
    lin_run *run;
    lin_loss loss;
    int outputs, first_round;
    float *base_scores;
    char metrics[LIN_MOST_METRICS][LIN_METRIC_NAME_SIZE];
    int metric_count;
    bool maximise; /* the last metric */
    double *scores;
    scored_set *sets; /* the training set, then the others */
    size_t set_count;

    /* Of one attempt, on one side. */
    lin_workspace space;
    lin_grower grower;
    lin_gradient *gradients;
    lin_forest forest;
    int rounds_done, best_round; /* both count rounds */
    double best_score;
} trainer;

static const float *start_margins_of(const scored_set *set)
{
    return set->start_margins ? set->start_margins : set->data->targets.base_margins;
}

/* ---- Checking the request ------------------------------------------------------------------ */

static lin_status check_set(trainer *self, const lin_data_set *set, int *outputs, lin_error *err)
{
    if (set->table.rows == 0) return lin_fail(err, LIN_ERR_SHAPE, "the data have no rows");
    if (set->table.rows > LIN_MAX_EXTENT)
        return lin_fail(err, LIN_ERR_SHAPE, "the data have over %d rows", LIN_MAX_EXTENT);
    if (set->targets.rows != set->table.rows)
        return lin_fail(err, LIN_ERR_SHAPE, "the data have %" PRId64 " rows but %" PRId64 " labels",
                        set->table.rows, set->targets.rows);
    return lin_targets_check(&self->loss, &set->targets, outputs, err);
}

static lin_status check_sets(trainer *self, lin_error *err)
{
    if (self->sets[0].data->table.cols == 0)
        return lin_fail(err, LIN_ERR_SHAPE, "the data have no features");
    LIN_TRY(check_set(self, self->sets[0].data, &self->outputs, err));
    for (size_t i = 1; i < self->set_count; i++) {
        int outputs = 0;
        lin_status status = check_set(self, self->sets[i].data, &outputs, err);
        if (status == LIN_OK && outputs != self->outputs)
            status = lin_fail(err, LIN_ERR_SHAPE, "it has %d targets, and the training set has %d",
                              outputs, self->outputs);
        if (status != LIN_OK)
            return lin_fail(err, status, "validation set %zu: %s", i, err->message);
    }
    if (self->params->early_stopping_rounds > 0 && self->set_count == 1)
        return lin_fail(err, LIN_ERR_ARGUMENT, "early stopping needs a validation set");
    return LIN_OK;
}

static lin_status choose_metrics(trainer *self, lin_error *err)
{
    memcpy(self->metrics, self->params->metrics, sizeof self->metrics);
    self->metric_count = LIN_MAX(self->params->metric_count, 1);
    if (self->params->metric_count == 0) lin_default_metric(&self->loss, self->metrics[0]);
    for (int i = 0; i < self->metric_count; i++)
        LIN_TRY(lin_metric_check(&self->loss, self->metrics[i], &self->maximise, err));
    self->scores = calloc(self->set_count * (size_t)self->metric_count, sizeof *self->scores);
    return self->scores ? LIN_OK : lin_fail_memory(err);
}

static lin_status continue_from(trainer *self, const lin_model *start, lin_error *err)
{
    const lin_model_header *header = lin_model_describe(start);
    if (header->loss.objective != self->loss.objective || header->outputs != self->outputs)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "cannot continue a model for %s with %d outputs as one for %s with %d",
                        lin_objective_name(header->loss.objective), header->outputs,
                        lin_objective_name(self->loss.objective), self->outputs);
    if (self->params->has_base_score && (float)self->params->base_score != header->base_scores[0])
        lin_engine_warn(lin_run_engine(self->run),
                        "base_score has no effect, since a continued model keeps its own");
    memcpy(self->base_scores, header->base_scores, (size_t)self->outputs * sizeof(float));
    self->first_round = lin_model_rounds(start);
    for (scored_set *set = self->sets; set < self->sets + self->set_count; set++) {
        set->start_margins = calloc((size_t)(set->data->table.rows * self->outputs), sizeof(float));
        if (!set->start_margins) return lin_fail_memory(err);
        lin_predicting request = {.table = &set->data->table,
                                  .kind = LIN_PREDICT_MARGIN,
                                  .base_margins = set->data->targets.base_margins,
                                  .out = set->start_margins};
        LIN_TRY(lin_model_predict(lin_run_engine(self->run), start, &request, err));
    }
    return LIN_OK;
}

static lin_status choose_start(trainer *self, lin_error *err)
{
    const lin_training *training = self->training;
    self->base_scores = calloc((size_t)self->outputs, sizeof *self->base_scores);
    if (!self->base_scores) return lin_fail_memory(err);
    if (training->start) return continue_from(self, training->start, err);
    if (!self->params->has_base_score && !training->objective)
        return lin_base_scores(lin_run_engine(self->run), &self->loss, &training->train->targets,
                               self->base_scores, err);

    float score = self->params->has_base_score ? (float)self->params->base_score : 0.5F;
    if (!isfinite(lin_margin_of_base_score(&self->loss, score)))
        return lin_fail(err, LIN_ERR_ARGUMENT, "%s cannot start from a base_score of %g",
                        lin_objective_name(self->loss.objective), (double)score);
    for (int i = 0; i < self->outputs; i++)
        self->base_scores[i] = score;
    return LIN_OK;
}

/* ---- Choosing a side ----------------------------------------------------------------------- */

/* By model. Subtraction halves the rows of every level after the first. */
static double seconds_per_tree(const trainer *self, lin_side side)
{
    const lin_table *table = &self->training->train->table;
    const lin_growth_rules *rules = &self->params->growth;
    double cells = table->row_starts ? (double)table->row_starts[table->rows]
                                     : (double)table->rows * (double)table->cols;
    double leaves = fmin(rules->max_leaves ? rules->max_leaves : (double)table->rows,
                         rules->max_depth ? ldexp(1, rules->max_depth) : INFINITY);
    double levels = log2(leaves + 1);
    double bins = fmin(cells, (double)table->cols * self->params->max_bin);
    double steps = cells * (1 + levels / 2) + 4 * (double)table->rows * levels + 2 * bins * leaves;
    if (side == LIN_DEVICE) return 40e-6 * levels + steps / 500e9;
    return 20e-6 * levels + steps / 1e9 / lin_engine_settings(lin_run_engine(self->run))->threads;
}

static lin_status choose_side(const trainer *self, lin_side *side, lin_error *err)
{
    double trees = (double)self->params->rounds * self->outputs;
    double on_host = self->training->train->table.on_device
                         ? INFINITY
                         : trees * seconds_per_tree(self, LIN_HOST);
    return lin_choose_side(lin_run_engine(self->run), on_host,
                           trees * seconds_per_tree(self, LIN_DEVICE), side, err);
}

/* ---- Setting up ---------------------------------------------------------------------------- */

static lin_status bin_sets(trainer *self, lin_side side, lin_error *err)
{
    lin_binning binning = {.weights = self->sets[0].data->targets.weights,
                           .max_bin = self->params->max_bin,
                           .page_rows = self->params->page_rows,
                           .side = side};
    for (size_t i = 0; i < self->set_count; i++) {
        binning.table = &self->sets[i].data->table;
        lin_status status = lin_bin_table(self->run, &binning, &self->sets[i].rows.owner, err);
        if (status != LIN_OK)
            return i == 0 ? status
                          : lin_fail(err, status, "validation set %zu: %s", i, err->message);
        binning.reference = self->sets[0].rows.owner->opaque.object;
        binning.weights = NULL;
    }
    /* The raw table and the sorting space are in the pool now, and boosting has no use for them. */
    lin_memory *memory = lin_engine_memory(lin_run_engine(self->run));
    if (lin_memory_used(memory, side).pooled > MOST_IDLE_BYTES) lin_memory_trim(memory);
    return LIN_OK;
}

static lin_status start_margins(trainer *self, const scored_set *set, lin_error *err)
{
    int64_t rows = set->rows.bins->rows;
    const float *given = start_margins_of(set);
    float *column = given ? malloc((size_t)rows * sizeof *column) : NULL;
    lin_status status = given && !column ? lin_fail_memory(err) : LIN_OK;
    for (int output = 0; status == LIN_OK && output < self->outputs; output++) {
        lin_fill fill = {lin_margins_of(&set->rows, output), rows,
                         lin_margin_of_base_score(&self->loss, self->base_scores[output])};
        for (int64_t i = 0; given && i < rows; i++)
            column[i] = given[i * self->outputs + output];
        status = given ? lin_workspace_put(&self->space, fill.margins, column,
                                           (size_t)rows * sizeof *column, err)
                       : lin_workspace_run(&self->space, "tree_fill", &fill, err);
    }
    free(column);
    return status;
}

static lin_status open_set(trainer *self, scored_set *set, lin_error *err)
{
    LIN_TRY(lin_binned_rows_pin(&set->rows, &self->space, self->outputs, err));
    LIN_TRY(start_margins(self, set, err));
    return lin_scorer_new(&self->space, &self->loss, &set->data->targets, &set->scorer, err);
}

static bool will_grow(const trainer *self)
{
    return self->forest.cached < (size_t)self->params->rounds * (size_t)self->outputs;
}

/* Trees that are all cached need no rows, unless those are to be scored. */
static lin_status open_sets(trainer *self, lin_error *err)
{
    scored_set *train = &self->sets[0];
    if (!self->training->objective)
        LIN_TRY(lin_forest_recall(&self->forest, lin_run_engine(self->run),
                                  train->rows.owner->opaque.object, self->params,
                                  &train->data->targets, start_margins_of(train), self->outputs,
                                  self->first_round, err));
    if (will_grow(self) || (self->set_count == 1 && self->training->wants_scores))
        LIN_TRY(open_set(self, train, err));
    for (size_t i = 1; i < self->set_count; i++)
        LIN_TRY(open_set(self, &self->sets[i], err));
    if (!will_grow(self)) return LIN_OK;

    size_t count = (size_t)(train->rows.bins->rows * self->outputs);
    LIN_TRY(lin_workspace_take(&self->space, count * sizeof(lin_gradient), &self->gradients, err));
    return lin_grower_open(&self->grower, &self->space, &train->rows, self->params,
                           train->data->targets.weights, err);
}

/* ---- Rounds -------------------------------------------------------------------------------- */

static lin_status grow_round(trainer *self, int round, lin_error *err)
{
    const scored_set *train = &self->sets[0];
    if (self->training->objective)
        LIN_TRY(lin_custom_gradients(self->training, &self->space, &train->rows, self->outputs,
                                     round, self->gradients, err));
    else
        LIN_TRY(lin_scorer_gradients(train->scorer, train->rows.margins, self->gradients, err));

    for (int output = 0; output < self->outputs; output++) {
        lin_value *tree = NULL;
        LIN_TRY(lin_grow_tree(&self->grower, self->first_round + round, output,
                              self->gradients + output * train->rows.bins->rows, &tree, err));
        lin_status status = LIN_PUSH(&self->forest.trees, tree, err);
        if (status != LIN_OK) {
            lin_value_release(tree);
            return status;
        }
    }
    return LIN_OK;
}

/* A cached tree is walked for the training rows too, which gives the margins that growing did. */
static lin_status add_round(trainer *self, int round, lin_error *err)
{
    size_t first_tree = (size_t)round * (size_t)self->outputs;
    bool cached = first_tree < self->forest.cached;
    if (!cached) LIN_TRY(grow_round(self, round, err));
    for (size_t i = cached ? 0 : 1; i < self->set_count; i++)
        for (int output = 0; self->sets[i].scorer && output < self->outputs; output++)
            LIN_TRY(lin_binned_rows_add_tree(
                &self->sets[i].rows, &self->space,
                lin_forest_tree(&self->forest, first_tree + (size_t)output), output, err));
    self->rounds_done = round + 1;
    return LIN_OK;
}

static bool wants_scores(const trainer *self)
{
    const lin_training *training = self->training;
    if (self->params->early_stopping_rounds > 0) return true;
    if (training->wants_scores) return training->wants_scores(training->user, self->rounds_done);
    return training->report && self->set_count > 1;
}

/* *last is the last metric of the last set. */
static lin_status score_sets(trainer *self, double *last, lin_error *err)
{
    double *score = self->scores;
    for (size_t i = self->set_count > 1 ? 1 : 0; i < self->set_count; i++)
        for (int metric = 0; metric < self->metric_count; metric++)
            LIN_TRY(lin_scorer_metric(self->sets[i].scorer, self->metrics[metric],
                                      self->sets[i].rows.margins, score++, err));
    *last = score[-1];
    return LIN_OK;
}

static bool has_stalled(trainer *self, double score)
{
    if (self->params->early_stopping_rounds == 0) return false;
    bool better = self->maximise ? score > self->best_score : score < self->best_score;
    if (better || self->best_round == 0) {
        self->best_round = self->rounds_done;
        self->best_score = score;
    }
    return self->rounds_done - self->best_round >= self->params->early_stopping_rounds;
}

static lin_status run_rounds(trainer *self, lin_error *err)
{
    const lin_training *training = self->training;
    for (int round = 0; round < self->params->rounds; round++) {
        LIN_TRY(lin_run_check_cancel(self->run, err));
        LIN_TRY(add_round(self, round, err));
        bool scored = wants_scores(self);
        double watched = 0;
        if (scored) LIN_TRY(score_sets(self, &watched, err));
        bool stalled = has_stalled(self, watched);
        lin_round_report report = {self->rounds_done, self->params->rounds, self->metrics,
                                   self->metric_count, scored ? self->scores : NULL};
        if ((training->report && !training->report(training->user, &report)) || stalled) break;
    }
    return LIN_OK;
}

/* ---- The model ----------------------------------------------------------------------------- */

static lin_status note_best_round(const trainer *self, lin_model *model, lin_error *err)
{
    char text[LIN_NUMBER_TEXT_SIZE];
    (void)snprintf(text, sizeof text, "%d", self->first_round + self->best_round - 1);
    LIN_TRY(lin_model_set_attribute(model, "best_iteration", text, err));
    lin_format_double(self->best_score, text);
    return lin_model_set_attribute(model, "best_score", text, err);
}

static lin_status make_model(const trainer *self, lin_model **out, lin_error *err)
{
    const lin_bins *bins = self->sets[0].rows.owner->opaque.object;
    lin_model_header header = {.loss = self->loss,
                               .outputs = self->outputs,
                               .feature_count = bins->cuts->feature_count,
                               .columns = bins->cuts->columns,
                               .base_scores = self->base_scores};
    lin_model *model = NULL;
    LIN_TRY(lin_model_new(&header, &model, err));
    lin_status status = LIN_OK;
    int rounds = self->best_round ? self->best_round : self->rounds_done;
    for (size_t i = 0; status == LIN_OK && i < (size_t)rounds * (size_t)self->outputs; i++)
        status = lin_bin_tree_export(lin_forest_tree(&self->forest, i), bins->cuts,
                                     (int)(i % (size_t)self->outputs), model, err);
    if (status == LIN_OK && self->training->start) {
        lin_model *more = model;
        model = NULL;
        status = lin_model_extend(self->training->start, more, &model, err);
        lin_model_free(more);
    }
    if (status == LIN_OK && self->best_round) status = note_best_round(self, model, err);
    if (status == LIN_OK)
        *out = model;
    else
        lin_model_free(model);
    return status;
}

/* ---- The whole ----------------------------------------------------------------------------- */

static lin_status train_on(trainer *self, lin_side side, lin_model **out, lin_error *err)
{
    lin_engine *engine = lin_run_engine(self->run);
    lin_status status = bin_sets(self, side, err);
    self->space = lin_workspace_open(engine, side);
    self->rounds_done = self->best_round = 0;
    if (status == LIN_OK) status = open_sets(self, err);
    if (status == LIN_OK) status = run_rounds(self, err);
    lin_forest_remember(&self->forest, engine, self->outputs, seconds_per_tree(self, LIN_HOST));
    if (status == LIN_OK) status = make_model(self, out, err);
    if (status == LIN_OK && self->forest.trees.count > self->forest.cached)
        status = lin_workspace_record(&self->space, "boost", err);

    lin_grower_close(&self->grower);
    lin_forest_free(&self->forest);
    for (scored_set *set = self->sets; set < self->sets + self->set_count; set++) {
        lin_scorer_free(set->scorer);
        set->scorer = NULL;
        lin_binned_rows_free(&set->rows);
    }
    lin_workspace_release(&self->space, 0);
    return status;
}

static lin_status train(trainer *self, lin_model **out, lin_error *err)
{
    lin_side side = LIN_HOST;
    if (self->training->start && !self->training->objective)
        LIN_TRY(lin_model_check_trainable(self->training->start, err));
    LIN_TRY(check_sets(self, err));
    LIN_TRY(choose_metrics(self, err));
    LIN_TRY(choose_start(self, err));
    LIN_TRY(choose_side(self, &side, err));
    lin_status status = train_on(self, side, out, err);
    if (status != LIN_ERR_MEMORY || side == LIN_HOST) return status;
    lin_engine_warn(lin_run_engine(self->run),
                    "the GPU has no room for this training, so the CPU makes the same model");
    return train_on(self, LIN_HOST, out, err);
}

lin_status lin_boost(lin_engine *engine, const lin_training *training, lin_model **out,
                     lin_error *err)
{
    *out = NULL;
    trainer self = {.training = training,
                    .params = training->params,
                    .loss = training->params->loss,
                    .set_count = 1 + training->valid_count};
    self.sets = calloc(self.set_count, sizeof *self.sets);
    if (!self.sets) return lin_fail_memory(err);
    for (size_t i = 0; i < self.set_count; i++)
        self.sets[i].data = i == 0 ? training->train : &training->valid[i - 1];

    lin_status status = lin_run_new(engine, &self.run, err);
    if (status == LIN_OK) status = train(&self, out, err);
    if (status != LIN_OK) {
        lin_model_free(*out);
        *out = NULL;
    }
    for (size_t i = 0; i < self.set_count; i++)
        free(self.sets[i].start_margins);
    free(self.sets);
    free(self.scores);
    free(self.base_scores);
    lin_run_free(self.run);
    return status;
}
