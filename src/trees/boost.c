/* boost.c: the rounds of a training, and the model that they make. */
#include "trees/boosting.h"

#include "base/clock.h"
#include "base/consensus.h"
#include "base/journal.h"
#include "base/number.h"
#include "engine/run.h"
#include "trees/custom_objective.h"

#include <stdio.h>
#include <stdlib.h>

/* A device may have less than its budget says: other threads and processes take memory too. */
static const double least_share = 1.0 / 16;

static size_t trees_of(const lin_boosting *self, int rounds)
{
    return (size_t)rounds * (size_t)self->outputs;
}

/* ---- Rounds -------------------------------------------------------------------------------- */

static bool wants_scores(const lin_boosting *self, int rounds)
{
    const lin_training *training = self->training;
    if (self->params->early_stopping_rounds > 0) return true;
    if (training->wants_scores) return training->wants_scores(training->user, rounds);
    return training->report && self->set_count > 1;
}

/* Whether the next round may grow before anybody has seen this many. The caller's objective and
 * learning rate come round by round, and so do a report's times and curves. */
static bool may_run_past(const lin_boosting *self, int rounds)
{
    return rounds < self->params->rounds && !self->training->objective &&
           !self->training->uncached && !lin_events_recording(lin_engine_events(self->engine)) &&
           !wants_scores(self, rounds);
}

static lin_status grow_tree(lin_boosting *self, int round, int output, lin_error *err)
{
    const lin_training *training = self->training;
    lin_scored_set *train = &self->sets[0];
    bool late = !training->objective && lin_scorer_is_local(train->scorer) &&
                lin_grower_takes_late_gradients(&self->grower);
    if (output == 0 && !late) {
        LIN_TRY(lin_binned_rows_catch_up(&train->rows, trees_of(self, round), err));
        LIN_TRY(training->objective ? lin_custom_gradients(training, &train->rows.state, round, err)
                                    : lin_scorer_gradients(train->scorer, err));
    }
    return lin_grow_tree(&self->grower, self->first_round + round, output,
                         late ? train->scorer : NULL, err);
}

/* Grows this tree, and as many of the next as can wait. */
static lin_status grow_from(lin_boosting *self, int round, int output, lin_error *err)
{
    for (int places = lin_grower_places(&self->grower);;) {
        LIN_TRY(grow_tree(self, round, output, err));
        output = (output + 1) % self->outputs;
        if (--places == 0 || (output == 0 && !may_run_past(self, ++round))) return LIN_OK;
    }
}

static lin_status grow_round(lin_boosting *self, int round, lin_error *err)
{
    for (int output = 0; output < self->outputs; output++) {
        if (!lin_trees_are_waiting(&self->grower)) LIN_TRY(grow_from(self, round, output, err));
        LIN_TRY(lin_collect_tree(&self->grower, self->first_round + round, err));
    }
    return lin_checkpoint_save_if_due(&self->checkpoint, &self->forest, err);
}

/* *last is the last metric of the last set. */
static lin_status score_sets(lin_boosting *self, int rounds, double *last, lin_error *err)
{
    double *score = self->scores;
    for (size_t i = self->set_count > 1 ? 1 : 0; i < self->set_count; i++) {
        lin_scored_set *set = &self->sets[i];
        LIN_TRY(lin_binned_rows_catch_up(&set->rows, trees_of(self, rounds), err));
        for (int metric = 0; metric < self->metric_count; metric++)
            LIN_TRY(lin_scorer_metric(set->scorer, self->metrics[metric], score++, err));
    }
    *last = score[-1];
    return LIN_OK;
}

static bool has_stalled(lin_boosting *self, double score)
{
    if (self->params->early_stopping_rounds == 0) return false;
    bool better = self->maximise ? score > self->best_score : score < self->best_score;
    if (better || self->best_round == 0) {
        self->best_round = self->rounds_done;
        self->best_score = score;
    }
    return self->rounds_done - self->best_round >= self->params->early_stopping_rounds;
}

/* Tells a report of the work since *started, which then moves on to now. */
static void end_stage(const lin_boosting *self, const char *name, double *started)
{
    lin_journal_add_stage(lin_events_recording(lin_engine_events(self->engine)), name, self->side,
                          *started);
    *started = lin_clock_seconds();
}

/* A round whose trees are at hand is only scored and reported. */
static lin_status run_rounds(lin_boosting *self, lin_error *err)
{
    const lin_training *training = self->training;
    for (int round = self->rounds_done; round < self->params->rounds; round++) {
        LIN_TRY(lin_run_check_cancel(self->run, err));
        double started = lin_clock_seconds();
        if (self->forest.trees.count == trees_of(self, round)) {
            LIN_TRY(grow_round(self, round, err));
            end_stage(self, "round", &started);
        }
        /* The trees that wait are in the margins already. */
        bool scored = !lin_trees_are_waiting(&self->grower) && wants_scores(self, round + 1);
        LIN_TRY(lin_ranks_any(training->ranks, &scored, err));
        double watched = 0;
        if (scored) {
            LIN_TRY(score_sets(self, round + 1, &watched, err));
            end_stage(self, "score", &started);
        }
        LIN_TRY(lin_fit_note_round(self, round + 1, scored, err));
        self->rounds_done = round + 1;
        bool stalled = has_stalled(self, watched);
        lin_round_report report = {.round = self->rounds_done,
                                   .rounds = self->params->rounds,
                                   .resumed = self->resumed,
                                   .outputs = self->outputs,
                                   .metrics = self->metrics,
                                   .metric_count = self->metric_count,
                                   .scores = scored ? self->scores : NULL,
                                   .boosting = self};
        bool stops = (training->report && !training->report(training->user, &report)) || stalled;
        LIN_TRY(lin_ranks_any(training->ranks, &stops, err));
        if (stops && scored) lin_fit_note_stop(self);
        if (stops) break;
    }
    return LIN_OK;
}

lin_status lin_boosting_margins(lin_boosting *self, size_t valid, float *out, lin_error *err)
{
    if (valid >= self->training->valid_count)
        return lin_fail(err, LIN_ERR_ARGUMENT, "there is no validation set %zu", valid + 1);
    lin_binned_rows *rows = &self->sets[valid + 1].rows;
    LIN_TRY(lin_binned_rows_catch_up(rows, trees_of(self, self->rounds_done), err));
    float *spare = malloc((size_t)(rows->bins->rows * self->outputs + 1) * sizeof *spare);
    if (!spare) return lin_fail_memory(err);
    lin_status status = lin_gather_margins_by_row(&rows->state, out, spare, err);
    free(spare);
    return status;
}

lin_status lin_boosting_set_learning_rate(lin_boosting *self, double rate, lin_error *err)
{
    if (!self->training->uncached)
        return lin_fail(err, LIN_ERR_ARGUMENT, "this training's learning rate cannot change");
    if (!(rate >= 0 && rate <= FLT_MAX))
        return lin_fail(err, LIN_ERR_ARGUMENT, "learning_rate must be 0 or more, not %g", rate);
    self->learning_rate = rate;
    lin_grower_set_learning_rate(&self->grower, rate);
    return LIN_OK;
}

/* ---- The model ----------------------------------------------------------------------------- */

static lin_status note_best_round(const lin_boosting *self, lin_model *model, lin_error *err)
{
    char text[LIN_NUMBER_TEXT_SIZE];
    (void)snprintf(text, sizeof text, "%d", self->first_round + self->best_round - 1);
    LIN_TRY(lin_model_set_attribute(model, "best_iteration", text, err));
    lin_format_double(self->best_score, text);
    return lin_model_set_attribute(model, "best_score", text, err);
}

static lin_status export_tree(const void *user, size_t index, lin_model_tree *tree, lin_error *err)
{
    const lin_boosting *self = user;
    return lin_bin_tree_export(lin_forest_tree(&self->forest, index), lin_bins_of(self->sets)->cuts,
                               tree, err);
}

static lin_status make_model(const lin_boosting *self, int rounds, lin_model **out, lin_error *err)
{
    const lin_cuts *cuts = lin_bins_of(self->sets)->cuts;
    lin_model_header header = {.loss = self->loss,
                               .outputs = self->outputs,
                               .feature_count = cuts->feature_count,
                               .columns = cuts->columns,
                               .base_scores = self->base_scores};
    lin_model *grown = NULL;
    *out = NULL;
    LIN_TRY(lin_model_new(&header, &grown, err));
    lin_status status =
        lin_model_fill(grown, rounds, export_tree, self, lin_engine_threads(self->engine), err);
    if (status == LIN_OK && !self->training->start) {
        *out = grown;
        return LIN_OK;
    }
    if (status == LIN_OK) status = lin_model_extend(self->training->start, grown, out, err);
    lin_model_free(grown);
    return status;
}

lin_status lin_boosting_model(lin_boosting *self, lin_model **out, lin_error *err)
{
    return make_model(self, self->rounds_done, out, err);
}

/* ---- The whole ----------------------------------------------------------------------------- */

static lin_status find_trees(lin_boosting *self, lin_error *err)
{
    const lin_training *training = self->training;
    const lin_cuts *cuts = lin_bins_of(self->sets)->cuts;
    bool cached = !training->objective && !training->uncached && !training->ranks &&
                  !lin_engine_settings(self->engine)->no_reuse;
    self->forest.outputs = self->outputs;
    if (!cached && !training->checkpoint) return LIN_OK;
    /* A checkpoint must know its rows again, whether they come as a table or in batches. */
    lin_key rows = training->checkpoint ? self->sets->stored.table_key : cuts->key;
    if (training->checkpoint && !training->train->batches && !training->ranks)
        LIN_TRY(lin_rounded_table_key(self->engine, &training->train->table, &rows, err));
    LIN_TRY(lin_forest_identify(&self->forest, self->engine, rows, &self->sets[0].targets,
                                self->params, self->first_round, training->objective != NULL, err));
    if (cached) LIN_TRY(lin_forest_recall(&self->forest, self->engine, cuts, err));
    LIN_TRY(lin_checkpoint_load(&self->checkpoint, cuts, &self->forest, err));
    self->resumed = (int)(self->checkpoint.saved / (size_t)self->outputs);
    return LIN_OK;
}

static lin_status prepare(lin_boosting *self, lin_error *err)
{
    LIN_TRY(lin_boosting_compare_requests(self, err));
    LIN_TRY(lin_boosting_check(self, err));
    LIN_TRY(lin_boosting_choose_side(self, err));
    LIN_TRY(lin_boosting_bin(self, err));
    LIN_TRY(lin_boosting_check(self, err));
    if (self->training->train->batches && self->side == LIN_HOST)
        LIN_TRY(lin_boosting_choose_side(self, err));
    if (lin_bins_of(self->sets)->rows == 0) self->side = LIN_HOST;
    LIN_TRY(lin_boosting_choose_start(self, err));
    return find_trees(self, err);
}

static lin_status attempt(lin_boosting *self, lin_error *err)
{
    size_t at_hand = self->forest.trees.count;
    lin_status status = lin_boosting_open(self, err);
    if (status == LIN_OK) status = run_rounds(self, err);
    if (status == LIN_OK && self->forest.trees.count > at_hand)
        status = lin_workspace_record(&self->shards.items[0].space, "boost", err);
    lin_boosting_close(self);
    lin_forest_truncate(&self->forest, lin_forest_whole_trees(&self->forest));
    return lin_boosting_regroup(self, status, err);
}

static void ask_less_of_device(lin_boosting *self)
{
    self->share /= 4;
    if (self->share >= least_share) return;
    lin_engine_warn(self->engine,
                    "the GPU has no room for this training, so the CPU makes the same model");
    self->side = LIN_HOST;
    self->share = 1;
}

/* Each attempt goes on from the rounds of the last. */
static lin_status run_somewhere(lin_boosting *self, lin_error *err)
{
    lin_status status = attempt(self, err);
    while (status == LIN_ERR_MEMORY) {
        bool on_device = self->side == LIN_DEVICE;
        if (on_device) ask_less_of_device(self);
        LIN_TRY(lin_ranks_any(self->training->ranks, &on_device, err));
        if (!on_device) break;
        status = lin_boosting_bin(self, err);
        if (status == LIN_OK) status = attempt(self, err);
    }
    return status;
}

static lin_status train(lin_boosting *self, lin_model **out, lin_error *err)
{
    LIN_TRY(prepare(self, err));
    self->rounds_at_hand = (int)(self->forest.trees.count / (size_t)self->outputs);
    lin_status status = run_somewhere(self, err);
    lin_forest_remember(&self->forest, self->engine, lin_boosting_seconds_per_tree(self, LIN_HOST));
    lin_error ignored;
    lin_status saved =
        lin_checkpoint_save(&self->checkpoint, &self->forest, status == LIN_OK ? err : &ignored);
    LIN_TRY(status);
    LIN_TRY(saved);
    LIN_TRY(make_model(self, self->best_round ? self->best_round : self->rounds_done, out, err));
    return self->best_round ? note_best_round(self, *out, err) : LIN_OK;
}

static void free_set(lin_scored_set *set)
{
    lin_value_release(set->bins);
    lin_target_set_free(&set->targets);
    lin_stored_targets_free(&set->stored);
    lin_strip_free(set->start_strip);
    free(set->start_margins);
}

lin_status lin_boost(lin_engine *engine, const lin_training *training, lin_model **out,
                     lin_error *err)
{
    *out = NULL;
    lin_boosting self = {.training = training,
                         .params = training->params,
                         .engine = engine,
                         .loss = training->params->loss,
                         .set_count = 1 + training->valid_count,
                         .checkpoint = {.path = training->checkpoint, .ranks = training->ranks},
                         .learning_rate = training->params->growth.learning_rate,
                         .share = 1};
    self.sets = calloc(self.set_count, sizeof *self.sets);
    if (!self.sets) return lin_fail_memory(err);
    for (size_t i = 0; i < self.set_count; i++) {
        const lin_data_set *data = i == 0 ? training->train : &training->valid[i - 1];
        self.sets[i].data = data;
        if (!data->batches) self.sets[i].targets.all = data->targets;
    }

    lin_status status = lin_run_new(engine, &self.run, err);
    if (status == LIN_OK) status = train(&self, out, err);
    if (status != LIN_OK) {
        lin_model_free(*out);
        *out = NULL;
    }
    lin_fit_note_finish(&self, *out);
    for (size_t i = 0; i < self.set_count; i++)
        free_set(&self.sets[i]);
    lin_forest_free(&self.forest);
    free(self.sets);
    free(self.scores);
    free(self.base_scores);
    lin_run_free(self.run);
    return status;
}
