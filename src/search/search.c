#include "search/search.h"

#include "base/clock.h"
#include "base/consensus.h"
#include "search/crew.h"
#include "search/scoring.h"
#include "search/search_note.h"
#include "search/spread.h"
#include "trees/objective.h"

#include <math.h>
#include <stdlib.h>

enum { DEFAULT_FOLDS = 5 };
static const double seconds_between_reports = 0.1;

typedef struct searcher {
    const lin_searching *request;
    lin_findings *found;
    lin_run *run;
    lin_folds made;
    const lin_folds *folds;
    lin_plan plan;
    lin_layout layout;
    size_t fits_done, fits;
    double reported;
    bool stopped; /* by the caller */
} searcher;

/* ---- Checking the request ------------------------------------------------------------------ */

static lin_status check_data(const lin_data_set *data, lin_error *err)
{
    if (data->batches)
        return lin_fail(err, LIN_ERR_UNSUPPORTED,
                        "a search needs its table whole, and not in batches");
    if (data->table.rows == 0 || data->table.cols == 0)
        return lin_fail(err, LIN_ERR_SHAPE, "the data have no %s",
                        data->table.rows == 0 ? "rows" : "features");
    if (data->table.rows > LIN_MAX_EXTENT)
        return lin_fail(err, LIN_ERR_SHAPE, "the data have over %d rows", LIN_MAX_EXTENT);
    if (!data->targets.labels) return lin_fail(err, LIN_ERR_ARGUMENT, "the data have no labels");
    return LIN_OK;
}

/* Over all rows, so that a message names the caller's row, and every fold has every class. */
static lin_status check_targets(const lin_targets *targets, lin_candidates *candidates,
                                lin_error *err)
{
    lin_loss asked = {.objective = LIN_OBJECTIVES};
    for (size_t i = 0; i < candidates->count; i++) {
        lin_loss *loss = &candidates->items[i].params.loss;
        if (loss->objective == asked.objective && loss->classes == asked.classes &&
            loss->quantile_count == asked.quantile_count) {
            loss->classes = candidates->items[i - 1].params.loss.classes;
            continue;
        }
        int outputs = 0;
        asked = *loss;
        LIN_TRY(lin_targets_check(loss, targets, &outputs, err));
    }
    return LIN_OK;
}

static lin_status choose_scoring(searcher *self, bool *maximise, lin_error *err)
{
    const lin_candidates *candidates = &self->found->candidates;
    const lin_tree_params *first = &candidates->items[0].params;
    const char *asked = self->request->options.scoring;
    char *name = self->found->scoring;
    *maximise = true;
    if (self->request->score) return LIN_OK;
    if (*asked || first->metric_count > 0)
        memcpy(name, *asked ? asked : first->metrics[first->metric_count - 1],
               LIN_METRIC_NAME_SIZE);
    else
        lin_default_metric(&first->loss, name);
    for (size_t i = 0; i < candidates->count; i++)
        LIN_TRY(lin_scoring_check(name, &candidates->items[i].params.loss, maximise, err));
    return LIN_OK;
}

static lin_status choose_folds(searcher *self, lin_error *err)
{
    const lin_searching *request = self->request;
    const lin_search_options *options = &request->options;
    const lin_targets *targets = &request->data->targets;
    self->folds = request->folds ? request->folds : &self->made;
    if (request->folds && (options->folds || options->split || options->shuffle || request->groups))
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "folds that are given take no count, split, shuffle or groups");
    if (request->folds) return lin_folds_check_given(request->folds, targets, err);

    const lin_loss *loss = &self->found->candidates.items[0].params.loss;
    lin_splitting splitting = {options->split, options->folds ? options->folds : DEFAULT_FOLDS,
                               options->shuffle, options->seed, request->groups};
    LIN_TRY(lin_folds_split(&self->made, &splitting, targets, lin_loss_classifies(loss), err));
    self->found->split = self->made.rule;
    return LIN_OK;
}

/* ---- Fitting ------------------------------------------------------------------------------- */

static lin_status report(void *user, lin_error *err)
{
    searcher *self = user;
    const lin_searching *request = self->request;
    LIN_TRY(lin_run_check_cancel(self->run, err));
    self->stopped = self->stopped || (request->report &&
                                      !request->report(request->user, self->fits_done, self->fits));
    self->reported = lin_clock_seconds();
    return self->stopped ? lin_fail(err, LIN_ERR_CANCELLED, "the search was stopped") : LIN_OK;
}

static lin_status receive(void *user, lin_fit *fit, lin_error *err)
{
    searcher *self = user;
    const lin_searching *request = self->request;
    if (request->score && fit->model && !request->score(request->user, fit))
        return lin_fail(err, LIN_ERR_STOPPED, "the scorer failed in fold %d", fit->fold + 1);
    self->fits_done++;
    return lin_scoreboard_add(&self->found->board, lin_engine_memory(lin_run_engine(self->run)),
                              fit, err);
}

static size_t count_own_fits(const searcher *self)
{
    size_t fits = 0;
    for (int fold = 0; fold < self->folds->count; fold++) {
        lin_family_run own =
            lin_own_families(&self->plan, self->request->ranks, self->folds->count, fold);
        for (size_t i = own.first; i < own.end; i++)
            fits += self->plan.families[i].count;
    }
    return fits;
}

static lin_status compare_plans(const searcher *self, lin_error *err)
{
    const lin_searching *request = self->request;
    const lin_candidates *candidates = &self->found->candidates;
    lin_key key = {0};
    for (size_t i = 0; request->ranks && i < candidates->count; i++) {
        const lin_tree_params *params = &candidates->items[i].params;
        const lin_key own[] = {lin_tree_params_key(params), {(uint64_t)params->rounds, 0}};
        key = lin_hash_after(key, own, sizeof own);
    }
    int64_t facts[] = {(int64_t)key.low, self->folds->count, request->data->table.rows};
    size_t disputed = 0;
    LIN_TRY(lin_ranks_compare(request->ranks, true, facts, LIN_COUNT(facts), &disputed, err));
    if (disputed == LIN_COUNT(facts)) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT,
                    "the ranks were given different candidates, folds or rows");
}

static lin_status fit_folds(searcher *self, lin_error *err)
{
    const lin_searching *request = self->request;
    const lin_candidates *candidates = &self->found->candidates;
    lin_workload work = {request->data,         candidates,     &self->plan, self->folds->count,
                         request->options.jobs, request->source};
    LIN_TRY(lin_layout_open(&self->layout, lin_run_engine(self->run), &work, err));
    lin_assignment assignment = {.layout = &self->layout,
                                 .candidates = candidates,
                                 .plan = &self->plan,
                                 .folds = self->folds,
                                 .ranks = request->ranks,
                                 .scoring = request->score ? NULL : self->found->scoring,
                                 .receive = receive,
                                 .poll = report,
                                 .user = self};
    LIN_TRY(lin_run_crew(&assignment, err));
    return lin_pool_scores(&self->found->board, &self->plan, request->ranks,
                           lin_engine_memory(self->layout.engine), err);
}

static lin_status conclude(searcher *self, lin_error *err)
{
    lin_findings *found = self->found;
    const lin_scoreboard *board = &found->board;
    const lin_targets *targets = &self->request->data->targets;
    lin_scoreboard_rank(&found->board);
    lin_note_findings(lin_run_engine(self->run), found);
    for (int fold = 0; fold < board->folds; fold++) {
        size_t at = board->best * (size_t)board->folds + (size_t)fold;
        if (isnan(board->scores[at]))
            return lin_fail(err, LIN_ERR_NUMERIC, "no candidate has a score in every fold\n%s %d.",
                            board->predictions[at] ? "The score is not defined for the rows of fold"
                                                   : "Training diverges in fold",
                            fold + 1);
    }
    found->outputs = lin_trees_per_round(&found->candidates.items[board->best].params, targets);
    return lin_scoreboard_out_of_fold(board, self->folds, targets->rows, found->outputs,
                                      &found->out_of_fold, err);
}

static bool refit_goes_on(void *user, const lin_round_report *round)
{
    (void)round;
    searcher *self = user;
    lin_error again; /* the report after the refit says the same */
    return lin_clock_seconds() - self->reported < seconds_between_reports ||
           report(self, &again) == LIN_OK;
}

/* The training's rows are a run of the request's. */
static lin_status boost_from_source(searcher *self, lin_training training, lin_error *err)
{
    const lin_data_set *all = self->request->data;
    const lin_targets *own = &training.train->targets;
    int64_t first = (own->labels - all->targets.labels) / own->columns;
    lin_row_list rows = {0};
    lin_subset subset = {0};
    lin_status status = LIN_OK;
    for (int64_t i = 0; status == LIN_OK && i < own->rows; i++)
        status = LIN_PUSH(&rows, (int32_t)(first + i), err);
    if (status == LIN_OK)
        status =
            lin_subset_open(&subset, self->layout.engine, all, &rows, self->layout.gathering, err);
    training.train = &subset.data;
    if (status == LIN_OK)
        status = lin_boost(self->layout.engine, &training, &self->found->model, err);
    lin_subset_close(&subset);
    free(rows.items);
    return status;
}

static lin_status refit(searcher *self, lin_error *err)
{
    lin_findings *found = self->found;
    lin_tree_params params = found->candidates.items[found->board.best].params;
    params.rounds = found->board.standings[found->board.best].rounds;
    params.early_stopping_rounds = 0;
    bool one_device = lin_engine_settings(self->layout.engine)->device_count == 1;
    const lin_data_set *all = one_device ? &self->layout.data[0] : self->request->data;
    /* Without groups a ranking is one query, which every rank then fits alone. */
    bool divides = all->targets.group_starts || !lin_loss_has_queries(&params.loss);
    lin_ranks *ranks = divides ? self->request->ranks : NULL;
    lin_data_set own;
    int64_t *group_starts = NULL;
    if (ranks) LIN_TRY(lin_own_rows(all, ranks, &own, &group_starts, err));
    lin_training training = {.params = &params,
                             .train = ranks ? &own : all,
                             .ranks = ranks,
                             .report = refit_goes_on,
                             .user = self};
    lin_status status = self->request->source
                            ? boost_from_source(self, training, err)
                            : lin_boost(self->layout.engine, &training, &found->model, err);
    free(group_starts);
    if (status != LIN_OK && status != LIN_ERR_CANCELLED)
        return lin_fail(err, status, "the refit: %s", err->message);
    self->fits_done++;
    return status == LIN_OK ? report(self, err) : status;
}

/* ---- The whole ----------------------------------------------------------------------------- */

static lin_status search(searcher *self, lin_error *err)
{
    const lin_searching *request = self->request;
    lin_findings *found = self->found;
    bool maximise = false;
    LIN_TRY(check_data(request->data, err));
    LIN_TRY(lin_list_candidates(request->space, request->options.draws, request->options.seed,
                                &request->data->table, &found->candidates, err));
    LIN_TRY(check_targets(&request->data->targets, &found->candidates, err));
    LIN_TRY(choose_scoring(self, &maximise, err));
    LIN_TRY(choose_folds(self, err));
    LIN_TRY(lin_scoreboard_open(&found->board, found->candidates.count, self->folds->count,
                                maximise, err));
    LIN_TRY(lin_plan_search(&found->candidates, &request->data->targets, &self->plan, err));
    LIN_TRY(compare_plans(self, err));
    self->fits = count_own_fits(self) + request->refit;
    LIN_TRY(report(self, err));
    LIN_TRY(fit_folds(self, err));
    LIN_TRY(conclude(self, err));
    return request->refit ? refit(self, err) : LIN_OK;
}

lin_status lin_cross_validate(lin_engine *engine, const lin_searching *request, lin_findings *out,
                              lin_error *err)
{
    *out = (lin_findings){0};
    searcher self = {.request = request, .found = out};
    LIN_TRY(lin_run_new(engine, &self.run, err));
    lin_status status = search(&self, err);
    lin_scoreboard_drop_predictions(&out->board);
    lin_layout_close(&self.layout);
    lin_plan_free(&self.plan);
    lin_folds_free(&self.made);
    lin_run_free(self.run);
    return status;
}

void lin_findings_free(lin_findings *findings)
{
    lin_candidates_free(&findings->candidates);
    lin_scoreboard_free(&findings->board);
    free(findings->out_of_fold);
    lin_model_free(findings->model);
    *findings = (lin_findings){0};
}
