#include "trees/fit_note.h"

#include "base/clock.h"
#include "base/journal.h"
#include "base/json_builder.h"
#include "trees/boosting.h"
#include "trees/objective.h"

#include <math.h>
#include <stdlib.h>

/* The gap after a point is this part of its round, so their number grows as a logarithm. */
enum { SPACING = 8, MOST_FEATURES = 30 };

static lin_journal *journal_of(const lin_boosting *self)
{
    return self->training->is_fold ? NULL : lin_events_recording(lin_engine_events(self->engine));
}

/* ---- Curves -------------------------------------------------------------------------------- */

/* Other ranks would have to join in, and a sort needs room that only watched sets are given. */
static bool can_score(const lin_boosting *self, size_t set, int metric)
{
    bool watched = set > 0 || (self->set_count == 1 && self->training->wants_scores);
    return !self->training->ranks && self->sets[set].scorer &&
           (watched || !lin_metric_sorts(&self->loss, self->metrics[metric]));
}

/* A metric that is not defined for rows that nobody asked it of is no fault. */
static lin_status score_now(lin_boosting *self, int rounds, lin_scored_set *set, int metric,
                            double *out, lin_error *err)
{
    double started = lin_clock_seconds();
    LIN_TRY(lin_binned_rows_catch_up(&set->rows, (size_t)rounds * (size_t)self->outputs, err));
    lin_error refusal;
    lin_status status = lin_scorer_metric(set->scorer, self->metrics[metric], out, &refusal);
    lin_journal_add_stage(journal_of(self), "curve", self->side, started);
    if (status == LIN_OK) return LIN_OK;
    *out = NAN;
    if (status != LIN_ERR_MEMORY && status != LIN_ERR_DEVICE && status != LIN_ERR_IO &&
        status != LIN_ERR_CANCELLED)
        return LIN_OK;
    return lin_fail(err, status, "%s", refusal.message);
}

static int latest_round(const lin_fit_curves *curves)
{
    return curves->rounds.count ? curves->rounds.items[curves->rounds.count - 1] : 0;
}

/* Adds a point with the scores that the training has, and gives them: [set][metric], or NULL. */
static double *add_point(lin_boosting *self, int rounds, bool scored)
{
    lin_fit_curves *curves = &self->curves;
    size_t metrics = (size_t)self->metric_count, count = self->set_count * metrics;
    size_t unscored = !scored ? count : self->set_count > 1 ? metrics : 0;
    curves->failed |= LIN_PUSH(&curves->rounds, rounds, NULL) != LIN_OK;
    for (size_t i = 0; i < count; i++) {
        double score = i < unscored ? NAN : self->scores[i - unscored];
        curves->failed |= LIN_PUSH(&curves->scores, score, NULL) != LIN_OK;
    }
    return curves->failed ? NULL : curves->scores.items + curves->scores.count - count;
}

lin_status lin_fit_note_round(lin_boosting *self, int rounds, bool scored, lin_error *err)
{
    if (!journal_of(self) || (self->training->ranks && !scored)) return LIN_OK;
    /* They were grown before the recording began, and are in the margins already. */
    if (lin_trees_are_waiting(&self->grower)) return LIN_OK;
    int before = latest_round(&self->curves);
    if (rounds - before <= (rounds == self->params->rounds ? 0 : before / SPACING)) return LIN_OK;

    double *scores = add_point(self, rounds, scored);
    size_t unscored_sets = !scored ? self->set_count : self->set_count > 1;
    for (size_t set = 0; scores && set < unscored_sets; set++)
        for (int metric = 0; metric < self->metric_count; metric++, scores++)
            if (can_score(self, set, metric))
                LIN_TRY(score_now(self, rounds, &self->sets[set], metric, scores, err));
    return LIN_OK;
}

void lin_fit_note_stop(lin_boosting *self)
{
    if (journal_of(self) && self->rounds_done > latest_round(&self->curves))
        add_point(self, self->rounds_done, true);
}

static void add_curves(lin_json_builder *json, const lin_boosting *self)
{
    const lin_fit_curves *curves = &self->curves;
    json_object *rounds = lin_json_add_array(json, json->root, "scored_rounds");
    for (size_t point = 0; point < curves->rounds.count; point++)
        lin_json_add_integer(json, rounds, NULL,
                             (int64_t)self->first_round + curves->rounds.items[point]);

    size_t metrics = (size_t)self->metric_count;
    json_object *list = lin_json_add_array(json, json->root, "metrics");
    for (size_t metric = 0; metric < metrics; metric++) {
        json_object *entry = lin_json_add_object(json, list, NULL);
        bool maximise = false;
        lin_error ignored;
        if (lin_metric_check(&self->loss, self->metrics[metric], &maximise, &ignored) == LIN_OK)
            lin_json_add_boolean(json, entry, "higher_is_better", maximise);
        lin_json_add_string(json, entry, "name", self->metrics[metric]);
        json_object *sets = lin_json_add_array(json, entry, "sets");
        for (size_t set = 0; set < self->set_count; set++) {
            json_object *scores = lin_json_add_array(json, sets, NULL);
            for (size_t i = set * metrics + metric; i < curves->scores.count;
                 i += self->set_count * metrics)
                lin_json_add_number(json, scores, NULL, curves->scores.items[i]);
        }
    }
}

/* ---- Importances --------------------------------------------------------------------------- */

/* Each feature that is added has its count of splits cleared. */
static void add_top_features(lin_json_builder *json, const lin_model_header *header,
                             const double *gains, double *splits)
{
    double total = 0;
    int64_t used = 0;
    for (int32_t j = 0; j < header->feature_count; j++) {
        total += gains[j];
        used += splits[j] > 0;
    }
    lin_json_add_integer(json, json->root, "features_used", used);
    json_object *list = lin_json_add_array(json, json->root, "importances");
    for (int64_t i = 0; i < LIN_MIN(used, MOST_FEATURES); i++) {
        int32_t best = -1;
        for (int32_t j = 0; j < header->feature_count; j++)
            if (splits[j] > 0 && (best < 0 || gains[j] > gains[best])) best = j;
        json_object *entry = lin_json_add_object(json, list, NULL);
        lin_json_add_integer(json, entry, "index", best);
        lin_json_add_string(json, entry, "name",
                            header->columns ? header->columns[best].name : NULL);
        lin_json_add_number(json, entry, "share", total > 0 ? gains[best] / total : 0);
        lin_json_add_integer(json, entry, "splits", (int64_t)splits[best]);
        splits[best] = 0;
    }
}

static void add_importances(lin_json_builder *json, const lin_model *model)
{
    const lin_model_header *header = lin_model_describe(model);
    size_t count = (size_t)header->feature_count;
    double *gains = calloc(2 * count + 1, sizeof *gains);
    lin_error ignored;
    if (gains &&
        lin_model_importance(model, LIN_IMPORTANCE_TOTAL_GAIN, gains, &ignored) == LIN_OK &&
        lin_model_importance(model, LIN_IMPORTANCE_WEIGHT, gains + count, &ignored) == LIN_OK)
        add_top_features(json, header, gains, gains + count);
    else
        json->failed = true;
    free(gains);
}

/* ---- The note ------------------------------------------------------------------------------ */

static json_object *make_note(const lin_boosting *self, const lin_model *model)
{
    if (self->curves.failed) return NULL;
    lin_json_builder json = lin_json_begin();
    json_object *root = json.root;
    const lin_bins *bins = lin_bins_of(self->sets);
    int64_t first = self->first_round;
    lin_json_add_string(&json, root, "objective",
                        self->training->objective ? "custom"
                                                  : lin_objective_name(self->loss.objective));
    lin_json_add_string(&json, root, "device", self->side == LIN_HOST ? "cpu" : "gpu");
    lin_json_add_integer(&json, root, "rows", bins->rows);
    lin_json_add_integer(&json, root, "features", bins->cuts->feature_count);
    lin_json_add_integer(&json, root, "rounds", first + self->rounds_done);
    lin_json_add_integer(&json, root, "rounds_at_hand",
                         LIN_MIN(self->rounds_at_hand, self->rounds_done));
    if (self->best_round) {
        lin_json_add_integer(&json, root, "best_round", first + self->best_round);
        lin_json_add_number(&json, root, "best_score", self->best_score);
    }
    add_curves(&json, self);
    if (model) add_importances(&json, model);
    return lin_json_end(&json);
}

void lin_fit_note_finish(lin_boosting *self, const lin_model *model)
{
    lin_journal *journal = journal_of(self);
    if (journal && self->rounds_done > 0 && self->sets->bins)
        lin_journal_add_note(journal, LIN_TOPIC_FITS, make_note(self, model));
    free(self->curves.rounds.items);
    free(self->curves.scores.items);
}
