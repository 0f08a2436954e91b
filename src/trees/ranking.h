/* ranking.h: the arithmetic of ranking objectives and metrics, and the jobs of their kernels.
 *
 * Each of a query's `top` best-scored rows is paired with every row below it. The sums are floats
 * in one order on every side. A row first adds its pairs with the rows above it, from the best
 * down. A top row then adds one sum of its pairs with those below: the nth of them goes to lane
 * n mod LIN_PAIR_LANES, and the upper half of the lanes is added to the lower until one is left. */
#ifndef LIN_TREES_RANKING_H
#define LIN_TREES_RANKING_H

#include "trees/curves.h"

enum { LIN_PAIR_LANES = 32, LIN_PAIR_WORK = 5, LIN_TOP_GRADE = 31 };

typedef struct lin_queries {
    int64_t rows, count;
    const int64_t *starts;  /* count + 1; NULL for one query, in score_sort alone */
    const float *labels;    /* for each row */
    const float *discounts; /* for each rank, from 0 */
    const uint32_t *ideal;  /* the rows' order by label */
} lin_queries;

/* The job of score_sort, which lists each query's rows by lin_falling_key, and ties by number. */
typedef struct lin_sort_job {
    lin_queries queries;
    const float *scores;
    uint32_t *order;
} lin_sort_job;

/* The job of score_pairs. */
typedef struct lin_pair_job {
    lin_queries queries;
    const float *margins;
    const uint32_t *order;
    int64_t top;
    bool by_ndcg;
    double scale; /* of every gradient */
    lin_gradient *out;
} lin_pair_job;

typedef enum lin_query_metric {
    LIN_QUERY_NDCG,
    LIN_QUERY_MAP,
    LIN_QUERY_ROC,
    LIN_QUERY_PRECISION
} lin_query_metric;

/* The job of score_queries, which runs lin_score_query on each. */
typedef struct lin_query_job {
    lin_queries queries;
    const float *margins;
    const uint32_t *order;
    lin_query_metric metric;
    int64_t top;
    double irrelevant; /* the NDCG and MAP of a query with no relevant row */
    double *out;       /* [query]: its value, and 1 if it has one */
} lin_query_job;

/* ---- Gradients ------------------------------------------------------------------------------ */

/* One query by rank, in work space of LIN_PAIR_WORK floats for each row of the data set. */
typedef struct lin_ranked {
    int64_t start, count, top;
    float *scores, *grades, *g, *h;
    float *pulls; /* of each top row's pairs with those below it */
} lin_ranked;

/* What the pairs of a query share. */
typedef struct lin_pairing {
    bool by_ndcg;
    float inverse_ideal;
    float gap_weight, gap_floor; /* a pair counts for less as its scores part, unless all tie */
} lin_pairing;

LIN_PORTABLE float lin_gain_of(float label)
{
    return (float)((1U << (int)label) - 1);
}

LIN_PORTABLE double lin_dcg(const lin_queries *queries, const uint32_t *order, int64_t top)
{
    double sum = 0;
    for (int64_t rank = 0; rank < top; rank++)
        sum += (double)lin_gain_of(queries->labels[order[rank]]) * queries->discounts[rank];
    return sum;
}

LIN_PORTABLE lin_ranked lin_ranked_of(const lin_pair_job *job, float *work, int64_t query)
{
    lin_ranked ranked;
    ranked.start = job->queries.starts[query];
    ranked.count = job->queries.starts[query + 1] - ranked.start;
    ranked.top = job->top < ranked.count ? job->top : ranked.count;
    ranked.scores = work + ranked.start * LIN_PAIR_WORK;
    ranked.grades = ranked.scores + ranked.count;
    ranked.g = ranked.grades + ranked.count;
    ranked.h = ranked.g + ranked.count;
    ranked.pulls = ranked.h + ranked.count;
    return ranked;
}

LIN_PORTABLE void lin_gather_rank(const lin_pair_job *job, const lin_ranked *ranked, int64_t rank)
{
    uint32_t row = job->order[ranked->start + rank];
    float label = job->queries.labels[row];
    ranked->scores[rank] = lin_clamp_f32(job->margins[row], -1e38F, 1e38F);
    ranked->grades[rank] = job->by_ndcg ? lin_gain_of(label) : label;
}

/* Once the query, which is not empty, is gathered. */
LIN_PORTABLE lin_pairing lin_pairing_of(const lin_pair_job *job, const lin_ranked *ranked)
{
    const lin_queries *queries = &job->queries;
    double ideal = job->by_ndcg ? lin_dcg(queries, queries->ideal + ranked->start, ranked->top) : 0;
    bool tied = ranked->scores[0] == ranked->scores[ranked->count - 1];
    lin_pairing pairing = {job->by_ndcg, ideal > 0 ? (float)(1 / ideal) : 0, tied ? 0.0F : 1.0F,
                           tied ? 1.0F : 0.01F};
    return pairing;
}

/* The upper row's gradient; the lower one's g is the opposite. */
LIN_PORTABLE lin_gradient lin_pair_gradient(lin_pairing pairing, const lin_ranked *ranked,
                                            const float *discounts, int64_t upper, int64_t lower)
{
    float lead = ranked->grades[upper] - ranked->grades[lower];
    float gap = ranked->scores[upper] - ranked->scores[lower];
    float swap = fabsf(lead) * (discounts[upper] - discounts[lower]) * pairing.inverse_ideal;
    float stake = pairing.by_ndcg ? swap : lead != 0 ? 1.0F : 0.0F;
    stake /= gap * pairing.gap_weight + pairing.gap_floor;
    float right = lin_sigmoid_f32(lead > 0 ? gap : -gap), pull = (1 - right) * stake;
    return lin_gradient_of(lead > 0 ? -pull : pull,
                           2 * stake * lin_at_least(right * (1 - right), LIN_LEAST_HESSIAN));
}

/* Once all pairs are summed: the factor by which a query's total pull grows as its logarithm. */
LIN_PORTABLE float lin_query_factor(const lin_pair_job *job, const lin_ranked *ranked)
{
    double pull = 0;
    for (int64_t rank = 0; rank < ranked->top; rank++)
        pull += 2.0 * ranked->pulls[rank];
    double damping = pull > 0 ? lin_log1p_f64(pull) * 1.4426950408889634 / pull : 1;
    return (float)lin_clamp_f64(damping * job->scale, 0, FLT_MAX);
}

LIN_PORTABLE void lin_scatter_rank(const lin_pair_job *job, const lin_ranked *ranked, float factor,
                                   int64_t rank)
{
    job->out[job->order[ranked->start + rank]] =
        lin_gradient_of(lin_finite(ranked->g[rank] * factor), lin_finite(ranked->h[rank] * factor));
}

/* ---- Metrics: but for NDCG, a row is relevant if its label is above 0 ------------------------ */

LIN_PORTABLE lin_balance lin_relevance_of(const lin_query_job *job, uint32_t row)
{
    bool relevant = job->queries.labels[row] > 0;
    lin_balance balance = {relevant, !relevant};
    return balance;
}

LIN_PORTABLE double lin_summed_precision(const lin_query_job *job, const uint32_t *order,
                                         int64_t top)
{
    double hits = 0, sum = 0;
    for (int64_t rank = 0; rank < top; rank++) {
        if (!lin_relevance_of(job, order[rank]).positive) continue;
        hits++;
        sum += hits / (double)(rank + 1);
    }
    return sum;
}

LIN_PORTABLE double lin_query_area(const lin_query_job *job, const uint32_t *order, int64_t count,
                                   lin_balance all)
{
    lin_balance from = {0, 0}, to = {0, 0};
    uint64_t area = 0;
    for (int64_t rank = 0; rank < count; rank++) {
        to = lin_balance_add(to, lin_relevance_of(job, order[rank]));
        if (rank + 1 < count && job->margins[order[rank]] == job->margins[order[rank + 1]])
            continue;
        area += lin_step_area(job->metric == LIN_QUERY_PRECISION, from, to, all);
        from = to;
    }
    return (double)area / LIN_AREA_STEPS;
}

LIN_PORTABLE void lin_score_query(const lin_query_job *job, int64_t query)
{
    const lin_queries *queries = &job->queries;
    int64_t start = queries->starts[query], count = queries->starts[query + 1] - start;
    int64_t top = job->top < count ? job->top : count;
    const uint32_t *order = job->order + start;
    double *out = job->out + 2 * query;
    out[1] = 1;
    if (job->metric == LIN_QUERY_NDCG) {
        double ideal = lin_dcg(queries, queries->ideal + start, top);
        out[0] = ideal > 0 ? lin_dcg(queries, order, top) / ideal : job->irrelevant;
        return;
    }
    lin_balance all = {0, 0};
    for (int64_t rank = 0; rank < count; rank++)
        all = lin_balance_add(all, lin_relevance_of(job, (uint32_t)(start + rank)));
    if (job->metric == LIN_QUERY_MAP) {
        int64_t most = all.positive < top ? all.positive : top;
        out[0] = most > 0 ? lin_summed_precision(job, order, top) / (double)most : job->irrelevant;
        return;
    }
    out[0] = lin_query_area(job, order, count, all);
    out[1] = lin_has_both_kinds(all);
}

#endif
