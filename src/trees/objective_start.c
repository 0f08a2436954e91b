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

/* Adds each row's weight to its class or, if there are `keys`, to the upper half of its label's
 * key; and among the keys whose upper half is `upper`, unless that is negative, to the lower half.
 */
static lin_status weigh_labels(const lin_target_set *targets, bool keys, int upper,
                               int64_t *weights, size_t count, lin_error *err)
{
    lin_weighting weighting = targets->weighting;
    lin_targets part;
    for (int64_t first = 0; first < targets->all.rows; first += part.rows) {
        LIN_TRY(lin_target_part(targets, first, targets->all.rows, &part, err));
        weighting.weights = part.weights;
        for (int64_t row = 0; row < part.rows; row++) {
            uint32_t key = keys ? lin_falling_key(-part.labels[row]) : (uint32_t)part.labels[row];
            if (upper >= 0 && key >> HALF_BITS != (uint32_t)upper) continue;
            weights[keys && upper < 0 ? key >> HALF_BITS : key % HALF_KEYS] +=
                lin_weight_steps(&weighting, row);
        }
    }
    return lin_ranks_reduce(targets->ranks, LIN_COMBINE_SUM, weights, count, err);
}

static lin_status class_scores(const lin_target_set *targets, int classes, float *out,
                               lin_error *err)
{
    int64_t *weights = calloc((size_t)classes, sizeof *weights);
    if (!weights) return lin_fail_memory(err);
    lin_status status = weigh_labels(targets, false, -1, weights, (size_t)classes, err);
    double sum = 0;
    for (int k = 0; k < classes; k++) {
        out[k] = (float)lin_log_f64((double)weights[k] / (double)targets->weighting.total + 1e-6);
        sum += out[k];
    }
    for (int k = 0; k < classes; k++)
        out[k] -= (float)(sum / classes);
    free(weights);
    return status;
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
static lin_status quantile_scores(const lin_target_set *targets, const lin_loss *loss, float *out,
                                  lin_error *err)
{
    int64_t *coarse = calloc((size_t)2 * HALF_KEYS, sizeof *coarse);
    if (!coarse) return lin_fail_memory(err);
    int64_t *fine = coarse + HALF_KEYS, total = targets->weighting.total;
    lin_status status = weigh_labels(targets, true, -1, coarse, HALF_KEYS, err);
    for (int k = 0; status == LIN_OK && k < loss->quantile_count; k++) {
        /* A shade less, since 0.1F is above a tenth. */
        double share = loss->quantiles[k] * (loss->quantiles[k] < 1 ? 1 - 0x1p-24 : 1);
        int64_t wanted = share < 1 ? LIN_MAX((int64_t)(share * (double)total), 1) : total;
        int upper = reach(coarse, &wanted);
        memset(fine, 0, HALF_KEYS * sizeof *fine);
        status = weigh_labels(targets, true, upper, fine, HALF_KEYS, err);
        uint32_t key = (uint32_t)upper << HALF_BITS | (uint32_t)reach(fine, &wanted);
        out[k] = 0 - lin_f32_of_bits(key >> 31 ? key : 0x7FFFFFFFU - key);
    }
    free(coarse);
    return status;
}

static lin_mean_job mean_of_floats(int means)
{
    return (lin_mean_job){
        .term = LIN_TERM_FLOAT, .row_stride = means, .mean_stride = 1, .means = means};
}

/* Replaces each label mean by one Newton step, from there or from a margin of 0, if that gives a
 * finite score. */
static lin_status take_newton_step(lin_scorer *scorer, bool from_mean, float *scores,
                                   lin_error *err)
{
    lin_row_state *state = scorer->state;
    float *starts = NULL;
    LIN_TRY(lin_workspace_take(&state->shards->items[0].space,
                               (size_t)state->outputs * sizeof *starts, &starts, err));
    for (int k = 0; k < state->outputs; k++)
        starts[k] = from_mean ? scores[k] : 0;
    LIN_TRY(lin_row_state_start(state, starts, err));
    LIN_TRY(lin_scorer_gradients(scorer, err));

    const lin_loss *loss = &scorer->loss;
    lin_score_link link = loss->objective == LIN_OBJECTIVE_LOGIT_RAW
                              ? LIN_SCORE_AS_IS
                              : lin_objective_row_of(loss->objective)->link;
    for (int k = 0; k < state->outputs; k++) {
        double means[2];
        LIN_TRY(
            lin_scorer_means(scorer, (lin_averaging){mean_of_floats(2), .output = k}, means, err));
        double margin = starts[k] - means[0] / means[1];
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
    int outputs = scorer->state->outputs;
    double *means = NULL;
    LIN_TRY(lin_workspace_take(&scorer->state->shards->items[0].space,
                               (size_t)outputs * sizeof *means, &means, err));
    LIN_TRY(lin_scorer_means(scorer, (lin_averaging){mean_of_floats(outputs), .of_labels = true},
                             means, err));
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

lin_status lin_base_scores(lin_engine *engine, const lin_loss *loss, const lin_target_set *targets,
                           float *out, lin_error *err)
{
    if (lin_loss_has_queries(loss)) {
        *out = 0; /* the gradients of a pair cancel */
        return LIN_OK;
    }
    if (lin_loss_has_classes(loss)) return class_scores(targets, loss->classes, out, err);
    if (loss->objective == LIN_OBJECTIVE_QUANTILE) return quantile_scores(targets, loss, out, err);

    lin_target_set bare = *targets;
    bare.all.base_margins = NULL;
    bare.base_margins = NULL;
    unsigned stepped = starts_with_newton(loss) ? LIN_MARGINS | LIN_GRADIENTS : 0;
    lin_host_scorer own = {.state = {.targets = &bare,
                                     .outputs = targets->all.columns,
                                     .fields = LIN_LABELS | LIN_WEIGHTS | stepped}};
    lin_status status = lin_host_scorer_open(&own, engine, loss, 0, err);
    if (status == LIN_OK) status = pointwise_scores(own.scorer, out, err);
    lin_host_scorer_close(&own);
    return status;
}
