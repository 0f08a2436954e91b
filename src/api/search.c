/* search.c: a search's request, its callbacks and its result. */
#include "search/search.h"
#include "api/context.h"
#include "api/trees.h"
#include "base/clock.h"

#include <inttypes.h>
#include <stdlib.h>

struct lin_search {
    lin_engine *engine;
    lin_space space;
    lin_search_options options;
    int64_t *groups, grouped_rows;
    lin_folds folds;
    lin_scorer_fn *scorer;
    lin_search_progress_fn *progress;
    bool lacked_booster; /* for the scorer, which is then not to blame */
    void *scorer_user, *progress_user;

    /* Of the last run. */
    lin_findings findings;
    lin_search_row *rows;
    const lin_search_row **row_addresses; /* so that a row can grow in a later version */
    lin_search_result result;
};

lin_status lin_search_new(lin_context *context, lin_search **out, lin_error *err)
{
    *out = malloc(sizeof **out);
    if (!*out) return lin_fail_memory(err);
    **out = (lin_search){.engine = context->engine, .space.base = lin_tree_params_default()};
    return LIN_OK;
}

static void forget_result(lin_search *search)
{
    lin_findings_free(&search->findings);
    free(search->rows);
    free(search->row_addresses);
    search->rows = NULL;
    search->row_addresses = NULL;
}

void lin_search_free(lin_search *search)
{
    if (!search) return;
    forget_result(search);
    lin_space_free(&search->space);
    lin_folds_free(&search->folds);
    free(search->groups);
    free(search);
}

lin_status lin_search_set(lin_search *search, const char *key, const char *value, lin_error *err)
{
    return lin_tree_params_set(&search->space.base, key, value, err);
}

lin_status lin_search_vary(lin_search *search, const char *key, const char *const *values,
                           size_t count, lin_error *err)
{
    return lin_space_vary(&search->space, key, values, count, err);
}

void lin_search_end_grid(lin_search *search)
{
    search->space.grid_ended = true;
}

lin_status lin_search_set_option(lin_search *search, const char *key, const char *value,
                                 lin_error *err)
{
    return lin_search_options_set(&search->options, key, value, err);
}

lin_status lin_search_set_groups(lin_search *search, const int64_t *groups, int64_t rows,
                                 lin_error *err)
{
    if (groups && (rows < 1 || rows > LIN_MAX_EXTENT))
        return lin_fail(err, LIN_ERR_SHAPE, "the groups cannot have %" PRId64 " rows", rows);
    int64_t *copy = groups ? malloc((size_t)rows * sizeof *copy) : NULL;
    if (groups && !copy) return lin_fail_memory(err);
    if (groups) memcpy(copy, groups, (size_t)rows * sizeof *copy);
    free(search->groups);
    search->groups = copy;
    search->grouped_rows = rows;
    return LIN_OK;
}

lin_status lin_search_add_fold(lin_search *search, const int64_t *training, int64_t training_count,
                               const int64_t *held_out, int64_t held_out_count, lin_error *err)
{
    return lin_folds_add(&search->folds, (const int64_t *[]){training, held_out},
                         (int64_t[]){training_count, held_out_count}, err);
}

void lin_search_set_scorer(lin_search *search, lin_scorer_fn *scorer, void *user)
{
    search->scorer = scorer;
    search->scorer_user = user;
}

void lin_search_set_progress(lin_search *search, lin_search_progress_fn *progress, void *user)
{
    search->progress = progress;
    search->progress_user = user;
}

static bool ask_for_score(void *user, lin_fit *fit)
{
    lin_search *search = user;
    const lin_candidate *candidate = &search->findings.candidates.items[fit->candidate];
    lin_fold_fit described = {.key_count = candidate->count,
                              .keys = (const char *const *)candidate->keys,
                              .values = (const char *const *)candidate->values,
                              .fold = fit->fold,
                              .held_out = fit->held_out->items,
                              .held_out_count = (int64_t)fit->held_out->count};
    lin_booster *booster = NULL;
    search->lacked_booster = lin_booster_wrap(fit->model, &booster, NULL) != LIN_OK;
    fit->model = NULL;
    return !search->lacked_booster &&
           search->scorer(search->scorer_user, &described, booster, &fit->score) == 0;
}

static bool report_progress(void *user, size_t fits_done, size_t fits)
{
    const lin_search *search = user;
    return search->progress(search->progress_user, fits_done, fits) == 0;
}

static lin_status publish(lin_search *search, lin_error *err)
{
    const lin_findings *found = &search->findings;
    const lin_scoreboard *board = &found->board;
    search->rows = calloc(board->count, sizeof *search->rows);
    search->row_addresses = calloc(board->count, sizeof *search->row_addresses);
    if (!search->rows || !search->row_addresses) return lin_fail_memory(err);
    for (size_t i = 0; i < board->count; i++) {
        const lin_candidate *candidate = &found->candidates.items[i];
        search->rows[i] = (lin_search_row){.key_count = candidate->count,
                                           .keys = (const char *const *)candidate->keys,
                                           .values = (const char *const *)candidate->values,
                                           .rank = board->standings[i].rank,
                                           .mean = board->standings[i].mean,
                                           .deviation = board->standings[i].deviation,
                                           .scores = board->scores + i * (size_t)board->folds,
                                           .rounds = board->rounds + i * (size_t)board->folds};
        search->row_addresses[i] = &search->rows[i];
    }
    search->result = (lin_search_result){.candidate_count = board->count,
                                         .best = board->best,
                                         .candidates = search->row_addresses,
                                         .fold_count = board->folds,
                                         .scoring = *found->scoring ? found->scoring : NULL,
                                         .higher_is_better = board->maximise,
                                         .rounds = board->standings[board->best].rounds,
                                         .outputs = found->outputs,
                                         .out_of_fold = found->out_of_fold};
    return LIN_OK;
}

lin_status lin_search_run(lin_search *search, const lin_dataset *dataset,
                          const lin_search_result **result, lin_booster **refit, lin_error *err)
{
    *result = NULL;
    if (refit) *refit = NULL;
    forget_result(search);
    if (search->groups && search->grouped_rows != dataset->data.table.rows)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "the groups have %" PRId64 " rows, but the features have %" PRId64,
                        search->grouped_rows, dataset->data.table.rows);
    lin_searching request = {.data = &dataset->data,
                             .space = &search->space,
                             .options = search->options,
                             .groups = search->groups,
                             .folds = search->folds.count > 0 ? &search->folds : NULL,
                             .refit = refit != NULL,
                             .score = search->scorer ? ask_for_score : NULL,
                             .report = search->progress ? report_progress : NULL,
                             .user = search};
    double started = lin_clock_seconds();
    lin_status status = lin_cross_validate(search->engine, &request, &search->findings, err);
    lin_events_record(
        lin_engine_events(search->engine),
        (lin_event){.kind = LIN_EVENT_EXECUTE, .seconds = lin_clock_seconds() - started});
    if (status == LIN_ERR_STOPPED && search->lacked_booster) return lin_fail_memory(err);
    LIN_TRY(status);
    LIN_TRY(publish(search, err));
    lin_model *model = search->findings.model;
    search->findings.model = NULL;
    if (refit) LIN_TRY(lin_booster_wrap(model, refit, err));
    *result = &search->result;
    return LIN_OK;
}
