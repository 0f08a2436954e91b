/* objective_metrics.c: drives the kernels that judge a data set's margins. */
#include "trees/scorer.h"

#include <stdlib.h>

static lin_status mean_metric(lin_scorer *scorer, const lin_metric *metric, double *out,
                              lin_error *err)
{
    lin_mean_job job = {.term = metric->term,
                        .link = lin_objective_row_of(scorer->loss.objective)->link,
                        .parameter = metric->parameter,
                        .means = lin_loss_has_classes(&scorer->loss) ? 1 : scorer->state->outputs};
    if (job.term == LIN_TERM_LOG_LOSS && job.link == LIN_SCORE_SIGMOID) {
        /* A probability near 1 has lost the digits that its margin still has. */
        job.term = LIN_TERM_LOGIT_LOSS;
        job.link = LIN_SCORE_AS_IS;
    }
    double *means = calloc((size_t)job.means, sizeof *means), sum = 0;
    if (!means) return lin_fail_memory(err);
    lin_status status = lin_scorer_means(scorer, (lin_averaging){.job = job}, means, err);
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

static lin_status curve_metric(lin_scorer *scorer, const lin_metric *metric, double *out,
                               lin_error *err)
{
    lin_workspace *space = scorer->space;
    lin_curve_job job = {.rows = scorer->rows,
                         .one_against_rest = lin_loss_has_classes(&scorer->loss),
                         .precision = metric->ranked == LIN_QUERY_PRECISION};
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
        job.scores =
            job.one_against_rest ? job.probabilities : job.rows.margins + job.output * rows;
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

static bool sorts(const lin_metric *metric)
{
    return metric->family == LIN_METRIC_QUERIES || metric->family == LIN_METRIC_CURVE;
}

bool lin_metric_sorts(const lin_loss *loss, const char *name)
{
    lin_metric metric;
    return lin_metric_parse(loss, name, &metric, NULL) == LIN_OK && sorts(&metric);
}

static lin_status check_targets(lin_scorer *scorer, const lin_metric *metric, lin_error *err)
{
    if (metric->family == LIN_METRIC_QUERIES && scorer->state->outputs > 1)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "the metric %s ranks by one output, and there are %d", metric->name,
                        scorer->state->outputs);
    if (sorts(metric)) LIN_TRY(lin_sortable_check(scorer->state->targets->all.rows, err));
    unsigned range = 1U << metric->labels;
    if (metric->labels == LIN_LABELS_ANY || scorer->checked_ranges & range) return LIN_OK;
    LIN_TRY(lin_labels_check(scorer->state->targets, metric->labels, 0, metric->name, err));
    scorer->checked_ranges |= range;
    return LIN_OK;
}

/* Every rank gets all margins, labels and weights, and comes to the same score. */
static lin_status gathered_metric(lin_scorer *scorer, const char *name, double *out, lin_error *err)
{
    lin_row_state *state = scorer->state;
    size_t count = (size_t)(state->targets->all.rows * state->outputs);
    float *margins = calloc(2 * count + 1, sizeof *margins);
    if (!margins) return lin_fail_memory(err);
    lin_target_set own = *state->targets;
    own.base_margins = NULL;
    own.all.base_margins = margins;
    own.all.margin_columns = state->outputs;

    lin_targets all = {0};
    lin_status status = lin_gather_margins_by_row(state, margins, margins + count, err);
    if (status == LIN_OK)
        status = lin_gather_targets(&own, 0, lin_total_rows(&own), false, &all, err);
    free(margins);
    if (status == LIN_OK)
        status = lin_score_margins(state->shards->items[0].space.task.engine, &scorer->loss, &all,
                                   name, out, err);
    lin_gathered_targets_free(&all);
    return status;
}

lin_status lin_scorer_metric(lin_scorer *scorer, const char *name, double *out, lin_error *err)
{
    lin_metric metric;
    LIN_TRY(lin_metric_parse(&scorer->loss, name, &metric, err));
    LIN_TRY(check_targets(scorer, &metric, err));
    if (!sorts(&metric)) return mean_metric(scorer, &metric, out, err);
    const lin_target_set *targets = scorer->state->targets;
    if (targets->ranks && !(metric.family == LIN_METRIC_QUERIES && targets->grouped))
        return gathered_metric(scorer, name, out, err);
    if (metric.family == LIN_METRIC_QUERIES && lin_scorer_needs_runs(scorer))
        return lin_rank_runs(scorer, &metric, out, err);

    lin_scorer *whole = NULL;
    LIN_TRY(lin_scorer_whole(scorer, &whole, err));
    size_t kept = whole->space->loans.count;
    lin_status status = metric.family == LIN_METRIC_QUERIES
                            ? lin_rank_metric(whole, &metric, out, err)
                            : curve_metric(whole, &metric, out, err);
    lin_workspace_release(whole->space, kept);
    return status;
}

lin_status lin_score_margins(lin_engine *engine, const lin_loss *loss, const lin_targets *targets,
                             const char *metric, double *out, lin_error *err)
{
    lin_target_set set = {.all = *targets};
    LIN_TRY(lin_weigh_targets(&set, err));
    lin_host_scorer own = {.state = {.targets = &set,
                                     .outputs = targets->margin_columns,
                                     .fields = LIN_SCORED_FIELDS}};
    lin_status status = lin_host_scorer_open(&own, engine, loss, targets->rows, err);
    if (status == LIN_OK) status = lin_row_state_start(&own.state, NULL, err);
    if (status == LIN_OK) status = lin_scorer_metric(own.scorer, metric, out, err);
    lin_host_scorer_close(&own);
    return status;
}
