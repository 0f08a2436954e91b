/* objective_queries.c: drives the kernels that rank the rows of each query. */
#include "trees/scorer.h"

#include <stdlib.h>

static lin_status keep_copy(lin_workspace *space, const void *host, size_t bytes, void *address,
                            lin_error *err)
{
    void *copy = NULL;
    LIN_TRY(lin_workspace_take(space, bytes, &copy, err));
    memcpy(address, &copy, sizeof copy);
    return lin_workspace_put(space, copy, host, bytes, err);
}

static lin_status share_discounts(lin_workspace *space, const int64_t *starts, int64_t count,
                                  lin_queries *queries, lin_error *err)
{
    int64_t longest = 1;
    for (int64_t query = 0; query < count; query++)
        longest = LIN_MAX(longest, starts[query + 1] - starts[query]);
    size_t bytes = (size_t)longest * sizeof(float);
    float *discounts = malloc(bytes);
    if (!discounts) return lin_fail_memory(err);
    for (int64_t rank = 0; rank < longest; rank++)
        discounts[rank] = (float)(lin_log_f64(2) / lin_log_f64((double)rank + 2));
    lin_status status = keep_copy(space, discounts, bytes, &queries->discounts, err);
    free(discounts);
    return status;
}

/* A query weighs the mean of its rows. */
static lin_status weigh_queries(const lin_target_set *targets, const int64_t *starts, int64_t count,
                                float *out, lin_error *err)
{
    lin_targets part = {0};
    int64_t first = 0;
    for (int64_t query = 0; query < count; query++) {
        double rows = (double)(starts[query + 1] - starts[query]),
               sum = targets->weighted ? 0 : rows;
        for (int64_t row = starts[query]; targets->weighted && row < starts[query + 1]; row++) {
            if (!part.weights || row == first + part.rows)
                LIN_TRY(lin_target_part(targets, first = row, targets->all.rows, &part, err));
            sum += part.weights[row - first];
        }
        out[query] = sum > 0 ? lin_at_least((float)(sum / rows), FLT_TRUE_MIN) : 0;
    }
    return LIN_OK;
}

/* Over the queries of all ranks. */
static lin_status summarise_weights(lin_ranks *ranks, const float *weights, int64_t count,
                                    lin_weighting *weighting, double *mean, lin_error *err)
{
    int64_t counts[] = {count, 0};
    for (int64_t query = 0; query < count; query++)
        counts[1] += weights[query] > 0;
    LIN_TRY(lin_ranks_reduce(ranks, LIN_COMBINE_SUM, counts, 2, err));
    lin_target_set queries = {.all = {.rows = count, .weights = weights},
                              .ranks = ranks,
                              .others_rows = counts[0] - count};
    LIN_TRY(lin_weigh_targets(&queries, err));
    *weighting = queries.weighting;
    *mean = (double)weighting->total / weighting->scale / (double)counts[1];
    return LIN_OK;
}

lin_status lin_weigh_queries(lin_target_set *targets, lin_error *err)
{
    int64_t count = targets->all.rows > 0 ? targets->all.group_count : 0;
    float *weights = calloc((size_t)count + 1, sizeof *weights);
    if (!weights) return lin_fail_memory(err);
    lin_status status = weigh_queries(targets, targets->all.group_starts, count, weights, err);
    if (status == LIN_OK)
        status = summarise_weights(targets->ranks, weights, count, &targets->query_weighting,
                                   &targets->mean_query_weight, err);
    free(weights);
    return status;
}

lin_status lin_query_set_weigh(lin_scorer *scorer, const int64_t *starts, int64_t count,
                               lin_query_set *set, lin_error *err)
{
    const lin_target_set *targets = scorer->state->targets;
    size_t bytes = (size_t)count * sizeof(float);
    float *weights = malloc(bytes);
    if (!weights) return lin_fail_memory(err);
    set->weighting = targets->query_weighting;
    set->mean_weight = targets->mean_query_weight;
    lin_status status = weigh_queries(targets, starts, count, weights, err);
    if (status == LIN_OK && !targets->ranks)
        status = summarise_weights(NULL, weights, count, &set->weighting, &set->mean_weight, err);
    if (status == LIN_OK)
        status = keep_copy(scorer->space, weights, bytes, &set->weighting.weights, err);
    free(weights);
    return status;
}

static lin_status sort(lin_workspace *space, const lin_queries *queries, const float *scores,
                       uint32_t *order, lin_error *err)
{
    lin_sort_job job = {.queries = *queries, .scores = scores, .order = order};
    return lin_workspace_run(space, "score_sort", &job, err);
}

lin_status lin_query_set_list(lin_workspace *space, const int64_t *starts, int64_t count,
                              const float *labels, lin_query_set *set, lin_error *err)
{
    lin_queries *queries = &set->queries;
    *queries = (lin_queries){.rows = starts[count], .count = count, .labels = labels};
    LIN_TRY(keep_copy(space, starts, (size_t)(count + 1) * sizeof *starts, &queries->starts, err));
    LIN_TRY(share_discounts(space, starts, count, queries, err));

    uint32_t *ideal = NULL;
    LIN_TRY(lin_workspace_take(space, (size_t)queries->rows * sizeof *ideal, &ideal, err));
    LIN_TRY(lin_workspace_take(space, (size_t)queries->rows * sizeof *ideal, &set->order, err));
    queries->ideal = ideal;
    return sort(space, queries, labels, ideal, err);
}

lin_status lin_query_set_open(lin_scorer *scorer, lin_query_set *out, lin_error *err)
{
    const lin_targets *targets = &scorer->state->targets->all;
    const int64_t whole[] = {0, targets->rows};
    const int64_t *starts = targets->group_starts ? targets->group_starts : whole;
    int64_t count = targets->group_starts ? targets->group_count : 1;
    *out = (lin_query_set){0};
    LIN_TRY(lin_query_set_weigh(scorer, starts, count, out, err));
    return lin_query_set_list(scorer->space, starts, count, scorer->rows.labels, out, err);
}

lin_status lin_pair_queries(lin_workspace *space, const lin_query_set *set, const lin_loss *loss,
                            const float *margins, lin_gradient *out, lin_error *err)
{
    LIN_TRY(sort(space, &set->queries, margins, set->order, err));
    lin_pair_job job = {.queries = set->queries,
                        .margins = margins,
                        .order = set->order,
                        .top = lin_loss_top_ranks(loss),
                        .by_ndcg = loss->objective == LIN_OBJECTIVE_NDCG,
                        .scale = 1 / set->mean_weight};
    job.out = out;
    return lin_workspace_run(space, "score_pairs", &job, err);
}

lin_status lin_rank_gradients(lin_scorer *scorer, lin_error *err)
{
    return lin_pair_queries(scorer->space, &scorer->ranking, &scorer->loss, scorer->rows.margins,
                            lin_block_gradients(scorer->state->blocks, 0), err);
}

lin_status lin_score_queries(lin_workspace *space, const lin_query_set *set,
                             const lin_metric *metric, const float *margins, double *out,
                             lin_error *err)
{
    LIN_TRY(sort(space, &set->queries, margins, set->order, err));
    lin_query_job job = {.queries = set->queries,
                         .margins = margins,
                         .order = set->order,
                         .metric = metric->ranked,
                         .top = metric->parameter > 0 ? (int64_t)metric->parameter : INT64_MAX,
                         .irrelevant = metric->strict ? 0 : 1};
    job.out = out;
    return lin_workspace_run(space, "score_queries", &job, err);
}

lin_status lin_mean_of_queries(lin_scorer *scorer, const lin_weighting *weighting, int64_t count,
                               const double *values, double *out, lin_error *err)
{
    lin_mean_job mean = {.term = LIN_TERM_DOUBLE,
                         .rows = {.count = count, .weighting = *weighting},
                         .values = values,
                         .row_stride = 2,
                         .mean_stride = 1,
                         .means = 2};
    double means[2];
    LIN_TRY(lin_whole_means(scorer, mean, means, err));
    *out = means[1] > 0 ? means[0] / means[1] : NAN;
    return LIN_OK;
}

lin_status lin_rank_metric(lin_scorer *scorer, const lin_metric *metric, double *out,
                           lin_error *err)
{
    const lin_target_set *targets = scorer->state->targets;
    if (targets->all.rows == 0)
        return lin_mean_of_queries(scorer, &targets->query_weighting, 0, NULL, out, err);
    lin_query_set set = scorer->ranking;
    if (!set.order) LIN_TRY(lin_query_set_open(scorer, &set, err));
    int64_t count = set.queries.count;
    double *values = NULL;
    LIN_TRY(lin_workspace_take(scorer->space, (size_t)count * 2 * sizeof *values, &values, err));
    LIN_TRY(lin_score_queries(scorer->space, &set, metric, scorer->rows.margins, values, err));
    return lin_mean_of_queries(scorer, &set.weighting, count, values, out, err);
}
