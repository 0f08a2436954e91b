/* objective_metrics.c: drives the kernels that judge a data set's margins. */
#include "trees/scorer.h"

#include <stdlib.h>

static lin_status mean_metric(lin_scorer *scorer, const lin_metric *metric, const float *margins,
                              double *out, lin_error *err)
{
    lin_mean_job job = {.term = metric->term,
                        .link = lin_objective_row_of(scorer->loss.objective)->link,
                        .parameter = metric->parameter,
                        .rows = scorer->rows,
                        .means = lin_loss_has_classes(&scorer->loss) ? 1 : scorer->rows.outputs};
    job.rows.margins = margins;
    if (job.term == LIN_TERM_LOG_LOSS && job.link == LIN_SCORE_SIGMOID) {
        /* A probability near 1 has lost the digits that its margin still has. */
        job.term = LIN_TERM_LOGIT_LOSS;
        job.link = LIN_SCORE_AS_IS;
    }
    double *means = calloc((size_t)job.means, sizeof *means), sum = 0;
    if (!means) return lin_fail_memory(err);
    lin_status status = lin_scorer_means(scorer, job, means, err);
    for (int i = 0; i < job.means; i++)
        sum += means[i];
    free(means);
    *out = metric->family == LIN_METRIC_ROOT_MEAN ? sqrt(sum / job.means) : sum / job.means;
    return status;
}

/* Averages the outputs that have both kinds of row; the ROC areas of classes go by weight. */
static double mean_area(const lin_curve_job *job, const lin_curve *curves)
{
    double sum = 0, shares = 0;
    for (int k = 0; k < job->rows.outputs; k++) {
        if (!lin_has_both_kinds(curves[k].all)) continue;
        double share =
            job->one_against_rest && !job->precision ? (double)curves[k].all.positive : 1;
        sum += share * ((double)curves[k].area / LIN_AREA_STEPS);
        shares += share;
    }
    return shares > 0 ? LIN_MIN(sum / shares, 1) : NAN;
}

static lin_status curve_metric(lin_scorer *scorer, const lin_metric *metric, const float *margins,
                               double *out, lin_error *err)
{
    lin_workspace *space = scorer->space;
    lin_curve_job job = {.rows = scorer->rows,
                         .one_against_rest = lin_loss_has_classes(&scorer->loss),
                         .precision = metric->ranked == LIN_QUERY_PRECISION};
    job.rows.margins = margins;
    size_t rows = (size_t)job.rows.count, bytes = (size_t)job.rows.outputs * sizeof(lin_curve);
    lin_sort_job sort = {.queries = {.rows = job.rows.count, .count = 1}};
    lin_curve *curves = NULL;
    LIN_TRY(lin_workspace_take(space, bytes, &curves, err));
    LIN_TRY(lin_workspace_take(space, rows * sizeof *sort.order, &sort.order, err));
    if (job.one_against_rest)
        LIN_TRY(lin_workspace_take(space, rows * sizeof(float), &job.probabilities, err));
    job.order = sort.order;

    for (job.output = 0; job.output < job.rows.outputs; job.output++) {
        if (job.one_against_rest)
            LIN_TRY(lin_workspace_run(space, "score_probabilities", &job, err));
        job.scores = job.one_against_rest ? job.probabilities : margins + job.output * rows;
        job.out = &curves[job.output];
        sort.scores = job.scores;
        LIN_TRY(lin_workspace_run(space, "score_sort", &sort, err));
        LIN_TRY(lin_workspace_run(space, "score_curve", &job, err));
    }

    lin_curve *results = malloc(bytes);
    if (!results) return lin_fail_memory(err);
    lin_status status = lin_workspace_get(space, results, curves, bytes, err);
    if (status == LIN_OK) *out = mean_area(&job, results);
    free(results);
    return status;
}

static lin_status check_targets(lin_scorer *scorer, const lin_metric *metric, lin_error *err)
{
    if (metric->family == LIN_METRIC_QUERIES && scorer->rows.outputs > 1)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "the metric %s ranks by one output, and there are %d", metric->name,
                        scorer->rows.outputs);
    if (metric->family == LIN_METRIC_QUERIES || metric->family == LIN_METRIC_CURVE)
        LIN_TRY(lin_sortable_check(scorer->rows.count, err));
    unsigned range = 1U << metric->labels;
    if (metric->labels == LIN_LABELS_ANY || scorer->checked_ranges & range) return LIN_OK;
    LIN_TRY(lin_labels_check(&scorer->targets, metric->labels, 0, metric->name, err));
    scorer->checked_ranges |= range;
    return LIN_OK;
}

lin_status lin_scorer_metric(lin_scorer *scorer, const char *name, const float *margins,
                             double *out, lin_error *err)
{
    lin_metric metric;
    LIN_TRY(lin_metric_parse(&scorer->loss, name, &metric, err));
    LIN_TRY(check_targets(scorer, &metric, err));
    size_t kept = scorer->space->loans.count;
    lin_status status =
        metric.family == LIN_METRIC_QUERIES ? lin_rank_metric(scorer, &metric, margins, out, err)
        : metric.family == LIN_METRIC_CURVE ? curve_metric(scorer, &metric, margins, out, err)
                                            : mean_metric(scorer, &metric, margins, out, err);
    lin_workspace_release(scorer->space, kept);
    return status;
}

lin_status lin_score_margins(lin_engine *engine, const lin_loss *loss, const lin_targets *targets,
                             const char *metric, double *out, lin_error *err)
{
    int64_t rows = targets->rows, outputs = targets->margin_columns;
    lin_workspace space = lin_workspace_open(engine, LIN_HOST);
    lin_scorer *scorer = NULL;
    float *margins = NULL;
    lin_status status =
        lin_workspace_take(&space, (size_t)(rows * outputs) * sizeof *margins, &margins, err);
    for (int64_t i = 0; status == LIN_OK && i < rows * outputs; i++)
        margins[i % outputs * rows + i / outputs] = targets->base_margins[i];
    if (status == LIN_OK) status = lin_scorer_new(&space, loss, targets, &scorer, err);
    if (status == LIN_OK) status = lin_scorer_metric(scorer, metric, margins, out, err);
    lin_scorer_free(scorer);
    lin_workspace_release(&space, 0);
    return status;
}
