/* objective.c: a data set's targets on a side, and their gradients. */
#include "trees/scorer.h"

#include <stdlib.h>

static lin_status share_targets(lin_scorer *scorer, lin_error *err)
{
    lin_workspace *space = scorer->space;
    const lin_targets *targets = &scorer->targets;
    lin_scored_rows *rows = &scorer->rows;
    *rows = (lin_scored_rows){.count = targets->rows,
                              .outputs = lin_loss_outputs(&scorer->loss, targets->columns),
                              .columns = targets->columns,
                              .weighting = lin_weighting_of(targets->weights, targets->rows)};
    size_t column = (size_t)rows->count * sizeof(float);
    LIN_TRY(lin_workspace_share(space, targets->labels, column * (size_t)rows->columns,
                                &rows->labels, err));
    LIN_TRY(lin_workspace_share(space, targets->weights, column, &rows->weighting.weights, err));
    if (scorer->loss.objective == LIN_OBJECTIVE_QUANTILE)
        LIN_TRY(lin_workspace_share(space, scorer->loss.quantiles, sizeof scorer->loss.quantiles,
                                    &rows->quantiles, err));
    LIN_TRY(lin_workspace_take(space, (size_t)LIN_MAX(rows->outputs, 2) * sizeof(lin_exact_sum),
                               &scorer->totals, err));
    if (!lin_loss_has_queries(&scorer->loss)) return LIN_OK;
    return lin_query_set_open(scorer, &scorer->ranking, err);
}

lin_status lin_scorer_new(lin_workspace *space, const lin_loss *loss, const lin_targets *targets,
                          lin_scorer **out, lin_error *err)
{
    *out = NULL;
    lin_scorer *scorer = malloc(sizeof *scorer);
    if (!scorer) return lin_fail_memory(err);
    *scorer = (lin_scorer){.space = space, .loss = *loss, .targets = *targets};
    lin_status status = share_targets(scorer, err);
    if (status == LIN_OK)
        *out = scorer;
    else
        free(scorer);
    return status;
}

void lin_scorer_free(lin_scorer *scorer)
{
    free(scorer);
}

lin_status lin_scorer_means(lin_scorer *scorer, lin_mean_job job, double *means, lin_error *err)
{
    job.totals = scorer->totals;
    LIN_TRY(lin_workspace_run(scorer->space, "score_means", &job, err));
    size_t bytes = (size_t)job.means * sizeof(lin_exact_sum);
    lin_exact_sum *totals = malloc(bytes);
    if (!totals) return lin_fail_memory(err);
    lin_status status = lin_workspace_get(scorer->space, totals, job.totals, bytes, err);
    for (int i = 0; status == LIN_OK && i < job.means; i++)
        means[i] = lin_exact_mean(&totals[i], &job.rows.weighting);
    free(totals);
    return status;
}

lin_status lin_scorer_gradients(lin_scorer *scorer, const float *margins, lin_gradient *out,
                                lin_error *err)
{
    const lin_loss *loss = &scorer->loss;
    if (lin_loss_has_queries(loss)) return lin_rank_gradients(scorer, margins, out, err);

    lin_gradient_job job = {.objective = lin_objective_row_of(loss->objective)->formula,
                            .formula = {.slope = (float)loss->huber_slope,
                                        .power = (float)loss->tweedie_power,
                                        .step = (float)loss->poisson_step,
                                        .positive_weight = (float)loss->scale_pos_weight},
                            .rows = scorer->rows,
                            .out = out};
    job.rows.margins = margins;
    if (lin_loss_has_classes(loss))
        return lin_workspace_run(scorer->space, "score_softmax", &job, err);

    if (job.objective == LIN_OBJECTIVE_ABSOLUTE || job.objective == LIN_OBJECTIVE_QUANTILE) {
        lin_mean_job spread = {.term = LIN_TERM_ROOT_ERROR,
                               .rows = job.rows,
                               .means = job.rows.outputs,
                               .totals = scorer->totals};
        LIN_TRY(lin_workspace_run(scorer->space, "score_means", &spread, err));
        job.spreads = scorer->totals;
    }
    return lin_workspace_run(scorer->space, "score_gradients", &job, err);
}
