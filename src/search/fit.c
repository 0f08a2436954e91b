#include "search/fit.h"

#include "search/scoring.h"
#include "trees/objective.h"

#include <math.h>
#include <stdlib.h>

void lin_fitter_close(lin_fitter *fitter)
{
    for (int part = 0; part < LIN_FOLD_PARTS; part++) {
        lin_subset_close(&fitter->parts[part]);
        free(fitter->rows[part].items);
        fitter->rows[part] = (lin_row_list){0};
    }
}

lin_status lin_fitter_load(lin_fitter *fitter, const lin_folds *folds, int fold, lin_error *err)
{
    lin_fitter_close(fitter);
    fitter->fold = fold;
    if (fitter->data->table.on_device) LIN_TRY(lin_engine_start_device(fitter->engine, err));
    for (int part = 0; part < LIN_FOLD_PARTS; part++) {
        lin_row_list *rows = &fitter->rows[part];
        LIN_TRY(lin_folds_list(folds, fold, part, rows, err));
        LIN_TRY(lin_subset_open(&fitter->parts[part], fitter->engine, fitter->data, rows,
                                fitter->gathering, err));
    }
    return LIN_OK;
}

static bool goes_on(void *user, const lin_round_report *report)
{
    (void)report;
    const lin_fitter *fitter = user;
    return !*fitter->stopping;
}

static lin_status fit_and_score(lin_fitter *fitter, const lin_tree_params *params, lin_fit *fit,
                                lin_error *err)
{
    lin_subset *held_out = &fitter->parts[LIN_HELD_OUT_ROWS];
    lin_loss loss = params->loss;
    int outputs = 0;
    lin_status status = lin_targets_check(&loss, &held_out->data.targets, &outputs, err);
    if (status != LIN_OK) return lin_fail(err, status, "in the held-out rows, %s", err->message);

    lin_training training = {.params = params,
                             .train = &fitter->parts[LIN_TRAINING_ROWS].data,
                             .valid = &held_out->data,
                             .valid_count = params->early_stopping_rounds > 0,
                             .is_fold = true,
                             .report = goes_on,
                             .user = fitter};
    LIN_TRY(lin_boost(fitter->engine, &training, &fit->model, err));
    if (*fitter->stopping) return lin_fail(err, LIN_ERR_CANCELLED, "interrupted");

    fit->rounds = lin_model_rounds(fit->model);
    fit->bytes = (size_t)(held_out->data.targets.rows * outputs) * sizeof(float);
    fit->predictions = malloc(fit->bytes);
    if (!fit->predictions) return lin_fail_memory(err);
    LIN_TRY(lin_subset_predict(held_out, fit->model, LIN_PREDICT_VALUE, fit->predictions, err));
    if (!fitter->scoring) return LIN_OK;
    return lin_score_model(fitter->scoring, &loss, fit->model, held_out, fit->predictions,
                           &fit->score, err);
}

lin_status lin_fitter_fit(lin_fitter *fitter, const lin_candidates *candidates, size_t candidate,
                          lin_fit *out, lin_error *err)
{
    *out = (lin_fit){.candidate = candidate,
                     .fold = fitter->fold,
                     .held_out = &fitter->rows[LIN_HELD_OUT_ROWS],
                     .score = NAN};
    lin_status status = fit_and_score(fitter, &candidates->items[candidate].params, out, err);
    if (status == LIN_OK || status == LIN_ERR_CANCELLED) return status;
    lin_blame_candidate(&candidates->items[candidate], status, err);
    if (status != LIN_ERR_NUMERIC || out->model)
        return lin_fail(err, status, "fold %d: %s", fitter->fold + 1, err->message);
    lin_engine_warn(fitter->engine, "%.*s, so the candidate is ranked last",
                    (int)strcspn(err->message, "\n"), err->message);
    return LIN_OK;
}

void lin_fit_free(lin_fit *fit)
{
    lin_model_free(fit->model);
    free(fit->predictions);
}
