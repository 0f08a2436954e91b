/* objective_start.c: the score from which boosting starts. */
#include "trees/scorer.h"

#include <stdlib.h>

enum { HALF_BITS = 16, HALF_KEYS = 1 << HALF_BITS };

#define LEAST_SHARE 1e-6F

static bool is_logistic(const lin_loss *loss)
{
    return loss->objective == LIN_OBJECTIVE_LOGISTIC || loss->objective == LIN_OBJECTIVE_BINARY;
}

static bool is_exponential(const lin_loss *loss)
{
    return lin_objective_row_of(loss->objective)->link == LIN_SCORE_EXP;
}

static float proper_share(float share)
{
    return lin_clamp_f32(share, LEAST_SHARE, 1 - LEAST_SHARE);
}

float lin_margin_of_base_score(const lin_loss *loss, float base_score)
{
    /* In float32, as XGBoost does when it loads the model. */
    if (is_logistic(loss)) return 0 - lin_log_f32(1 / proper_share(base_score) - 1);
    if (is_exponential(loss)) return lin_log_f32(lin_at_least(base_score, FLT_TRUE_MIN));
    return base_score;
}

static lin_status class_scores(const lin_scored_rows *rows, float *out, lin_error *err)
{
    int64_t *weights = calloc((size_t)rows->outputs, sizeof *weights);
    if (!weights) return lin_fail_memory(err);
    for (int64_t row = 0; row < rows->count; row++)
        weights[(int)rows->labels[row]] += lin_weight_steps(&rows->weighting, row);
    double sum = 0;
    for (int k = 0; k < rows->outputs; k++) {
        out[k] = (float)lin_log_f64((double)weights[k] / (double)rows->weighting.total + 1e-6);
        sum += out[k];
    }
    for (int k = 0; k < rows->outputs; k++)
        out[k] -= (float)(sum / rows->outputs);
    free(weights);
    return LIN_OK;
}

/* Weighs the labels by the upper half of their keys or, among those whose upper half is `upper`,
 * by the lower. */
static void weigh_keys(const lin_scored_rows *rows, int upper, int64_t *weights)
{
    memset(weights, 0, HALF_KEYS * sizeof *weights);
    for (int64_t row = 0; row < rows->count; row++) {
        uint32_t key = lin_falling_key(-rows->labels[row]);
        if (upper >= 0 && key >> HALF_BITS != (uint32_t)upper) continue;
        weights[upper < 0 ? key >> HALF_BITS : key % HALF_KEYS] +=
            lin_weight_steps(&rows->weighting, row);
    }
}

/* The half key at which *wanted is reached, which is left with what that key must supply. */
static int reach(const int64_t *weights, int64_t *wanted)
{
    int half = 0;
    while (half < HALF_KEYS - 1 && weights[half] < *wanted)
        *wanted -= weights[half++];
    return half;
}

/* The least label at or below which the quantile's share of the weight lies. */
static lin_status quantile_scores(const lin_scored_rows *rows, float *out, lin_error *err)
{
    int64_t *coarse = malloc(sizeof *coarse * 2 * HALF_KEYS);
    if (!coarse) return lin_fail_memory(err);
    int64_t *fine = coarse + HALF_KEYS, total = rows->weighting.total;
    weigh_keys(rows, -1, coarse);
    for (int k = 0; k < rows->outputs; k++) {
        /* A shade less, since 0.1F is above a tenth. */
        double share = rows->quantiles[k] * (rows->quantiles[k] < 1 ? 1 - 0x1p-24 : 1);
        int64_t wanted = share < 1 ? LIN_MAX((int64_t)(share * (double)total), 1) : total;
        int upper = reach(coarse, &wanted);
        weigh_keys(rows, upper, fine);
        uint32_t key = (uint32_t)upper << HALF_BITS | (uint32_t)reach(fine, &wanted);
        out[k] = 0 - lin_f32_of_bits(key >> 31 ? key : 0x7FFFFFFFU - key);
    }
    free(coarse);
    return LIN_OK;
}

static lin_mean_job mean_of_floats(const lin_scorer *scorer, const float *values, int means)
{
    return (lin_mean_job){.term = LIN_TERM_FLOAT,
                          .rows = scorer->rows,
                          .values = values,
                          .row_stride = means,
                          .mean_stride = 1,
                          .means = means};
}

/* Replaces each label mean by one Newton step, from there or from a margin of 0, if that gives a
 * finite score. */
static lin_status take_newton_step(lin_scorer *scorer, bool from_mean, float *scores,
                                   lin_error *err)
{
    int64_t rows = scorer->rows.count, cells = rows * scorer->rows.outputs;
    float *margins = NULL;
    lin_gradient *gradients = NULL;
    LIN_TRY(lin_workspace_take(scorer->space, (size_t)cells * sizeof *margins, &margins, err));
    LIN_TRY(lin_workspace_take(scorer->space, (size_t)cells * sizeof *gradients, &gradients, err));
    for (int k = 0; k < scorer->rows.outputs; k++)
        for (int64_t row = 0; row < rows; row++)
            margins[k * rows + row] = from_mean ? scores[k] : 0;
    LIN_TRY(lin_scorer_gradients(scorer, margins, gradients, err));

    const lin_loss *loss = &scorer->loss;
    lin_score_link link = loss->objective == LIN_OBJECTIVE_LOGIT_RAW
                              ? LIN_SCORE_AS_IS
                              : lin_objective_row_of(loss->objective)->link;
    for (int k = 0; k < scorer->rows.outputs; k++) {
        double means[2];
        LIN_TRY(lin_scorer_means(scorer, mean_of_floats(scorer, &gradients[k * rows].g, 2), means,
                                 err));
        double margin = (from_mean ? scores[k] : 0) - means[0] / means[1];
        if (fabs(margin) <= FLT_MAX) scores[k] = lin_linked(link, (float)margin);
    }
    return LIN_OK;
}

static bool starts_with_newton(const lin_loss *loss)
{
    switch (lin_objective_row_of(loss->objective)->formula) {
    case LIN_OBJECTIVE_SQUARED_LOG:
    case LIN_OBJECTIVE_ABSOLUTE:
    case LIN_OBJECTIVE_HUBER: return true;
    case LIN_OBJECTIVE_SQUARED:
    case LIN_OBJECTIVE_LOGISTIC:
    case LIN_OBJECTIVE_GAMMA: return fabs(loss->scale_pos_weight - 1) > 1e-6;
    default: return false;
    }
}

static lin_status pointwise_scores(lin_scorer *scorer, float *out, lin_error *err)
{
    const lin_loss *loss = &scorer->loss;
    int outputs = scorer->rows.outputs;
    double *means = NULL;
    LIN_TRY(lin_workspace_take(scorer->space, (size_t)outputs * sizeof *means, &means, err));
    LIN_TRY(
        lin_scorer_means(scorer, mean_of_floats(scorer, scorer->rows.labels, outputs), means, err));
    for (int k = 0; k < outputs; k++)
        out[k] = (float)means[k];
    if (starts_with_newton(loss))
        LIN_TRY(take_newton_step(scorer, loss->objective == LIN_OBJECTIVE_ABSOLUTE, out, err));
    for (int k = 0; k < outputs; k++) {
        if (is_logistic(loss)) out[k] = proper_share(out[k]);
        if (is_exponential(loss) && out[k] == 0) out[k] = LEAST_SHARE;
    }
    return LIN_OK;
}

lin_status lin_base_scores(lin_engine *engine, const lin_loss *loss, const lin_targets *targets,
                           float *out, lin_error *err)
{
    if (lin_loss_has_queries(loss)) {
        *out = 0; /* the gradients of a pair cancel */
        return LIN_OK;
    }
    lin_workspace space = lin_workspace_open(engine, LIN_HOST);
    lin_scorer *scorer = NULL;
    lin_status status = lin_scorer_new(&space, loss, targets, &scorer, err);
    if (status == LIN_OK) {
        if (lin_loss_has_classes(loss))
            status = class_scores(&scorer->rows, out, err);
        else if (loss->objective == LIN_OBJECTIVE_QUANTILE)
            status = quantile_scores(&scorer->rows, out, err);
        else
            status = pointwise_scores(scorer, out, err);
    }
    lin_scorer_free(scorer);
    lin_workspace_release(&space, 0);
    return status;
}
