/* metric_terms.h: what each row adds to a mean, and the job of score_means. */
#ifndef LIN_TREES_METRIC_TERMS_H
#define LIN_TREES_METRIC_TERMS_H

#include "trees/gradients.h"

/* The terms that lin_pointwise_term makes of one prediction and its label. */
#define LIN_EACH_POINTWISE_TERM(X)                                                                 \
    X(LIN_TERM_SQUARED)                                                                            \
    X(LIN_TERM_SQUARED_LOG)                                                                        \
    X(LIN_TERM_ABSOLUTE)                                                                           \
    X(LIN_TERM_ROOT_ERROR)                                                                         \
    X(LIN_TERM_RELATIVE)                                                                           \
    X(LIN_TERM_HUBER)                                                                              \
    X(LIN_TERM_LOG_LOSS)                                                                           \
    X(LIN_TERM_LOGIT_LOSS)                                                                         \
    X(LIN_TERM_ERROR)                                                                              \
    X(LIN_TERM_POISSON)                                                                            \
    X(LIN_TERM_GAMMA_DEVIANCE)                                                                     \
    X(LIN_TERM_GAMMA)                                                                              \
    X(LIN_TERM_TWEEDIE)

/* The others, which lin_row_term gives. */
#define LIN_EACH_ROW_TERM(X)                                                                       \
    X(LIN_TERM_PINBALL)                                                                            \
    X(LIN_TERM_CLASS_LOSS)                                                                         \
    X(LIN_TERM_CLASS_ERROR)                                                                        \
    X(LIN_TERM_FLOAT)                                                                              \
    X(LIN_TERM_DOUBLE)

#define LIN_LIST_TERM(term) term,
typedef enum lin_term {
    LIN_EACH_POINTWISE_TERM(LIN_LIST_TERM) LIN_EACH_ROW_TERM(LIN_LIST_TERM) LIN_TERMS
} lin_term;

/* From a margin to a prediction. */
typedef enum lin_score_link { LIN_SCORE_AS_IS, LIN_SCORE_SIGMOID, LIN_SCORE_EXP } lin_score_link;

/* XGBoost counts no probability as less than 1e-16. */
#define LIN_MOST_LOG_LOSS 36.841362F

/* The passes of exact_mean.h. Each must have had all the rows before the next begins. */
typedef enum lin_mean_step { LIN_MEAN_CLEAR, LIN_MEAN_MEASURE, LIN_MEAN_SUM } lin_mean_step;

/* Works on `means` totals: one for each output, or just one for the terms of classes. */
typedef struct lin_mean_job {
    lin_mean_step step;
    lin_term term;
    lin_score_link link;
    double parameter; /* Huber's slope, the error's threshold or Tweedie's power */
    lin_scored_rows rows;
    const void *values; /* for LIN_TERM_FLOAT and LIN_TERM_DOUBLE, with these strides */
    int64_t row_stride, mean_stride;
    int32_t means;
    lin_exact_sum *totals;
} lin_mean_job;

LIN_PORTABLE float lin_linked(lin_score_link link, float margin)
{
    if (link == LIN_SCORE_SIGMOID) return lin_sigmoid_f32(margin);
    return link == LIN_SCORE_EXP ? lin_finite_exp(margin) : margin;
}

LIN_PORTABLE float lin_capped_loss(float loss)
{
    return lin_clamp_f32(loss, 0, LIN_MOST_LOG_LOSS);
}

/* ln(count!), by Stirling's series six places further up. */
LIN_PORTABLE double lin_log_factorial(double count)
{
    double x = count + 1, z = x + 6, inverse = 1 / z, square = inverse * inverse;
    double skipped = x * (x + 1) * (x + 2) * (x + 3) * (x + 4) * (x + 5);
    double series = 1.0 / 12 - square * (1.0 / 360 - square * (1.0 / 1260 - square * (1.0 / 1680)));
    return (z - 0.5) * lin_log_f64(z) - z + 0.9189385332046728 + inverse * series -
           lin_log_f64(skipped);
}

LIN_PORTABLE double lin_pointwise_term(lin_term term, double parameter, float predicted,
                                       float label)
{
    double miss = (double)predicted - label;
    switch (term) {
    case LIN_TERM_SQUARED: return miss * miss;
    case LIN_TERM_SQUARED_LOG: {
        double gap = lin_log1p_f32(lin_above_minus_one(predicted)) - lin_log1p_f32(label);
        return gap * gap;
    }
    case LIN_TERM_ROOT_ERROR: return sqrtf(fabsf(lin_finite(predicted - label)));
    case LIN_TERM_RELATIVE: return miss == 0 ? 0 : fabs(miss / label);
    case LIN_TERM_HUBER: {
        double z = miss / parameter;
        return miss * miss / (sqrt(1 + z * z) + 1);
    }
    case LIN_TERM_LOG_LOSS: {
        float p = lin_clamp_f32(predicted, 0, 1);
        return label * lin_capped_loss(-lin_log_f32(p)) +
               (1 - label) * lin_capped_loss(-lin_log1p_f32(-p));
    }
    case LIN_TERM_LOGIT_LOSS: { /* of a margin */
        float shared = lin_log1p_f32(lin_exp_f32(-fabsf(predicted)));
        return label * lin_capped_loss(shared + lin_at_least(-predicted, 0)) +
               (1 - label) * lin_capped_loss(shared + lin_at_least(predicted, 0));
    }
    case LIN_TERM_ERROR: return predicted > (float)parameter ? 1 - label : label;
    case LIN_TERM_POISSON: {
        double mean = lin_at_least(predicted, 1e-16F);
        return lin_log_factorial(label) + mean - lin_log_f64(mean) * label;
    }
    case LIN_TERM_GAMMA_DEVIANCE: {
        double ratio = (label + 1e-6) / (lin_at_least(predicted, 0) + 1e-6);
        return 2 * (ratio - 1 - lin_log_f64(ratio));
    }
    case LIN_TERM_GAMMA: {
        double mean = lin_at_least(predicted, 1e-6F);
        return label / mean + lin_log_f64(mean);
    }
    case LIN_TERM_TWEEDIE: {
        double mean = lin_at_least(predicted, FLT_MIN), logarithm = lin_log_f64(mean);
        double low = 1 - parameter, lowered = lin_exp_f64(low * logarithm);
        return lowered * mean / (2 - parameter) - label * (low == 0 ? logarithm : lowered / low);
    }
    default: return fabs(miss);
    }
}

/* Predictions are sorted within a row, so an output answers for the quantile of its rank. */
LIN_PORTABLE double lin_pinball_term(const lin_scored_rows *rows, int output, int64_t row)
{
    float own = rows->margins[output * rows->count + row];
    int rank = 0;
    for (int k = 0; k < rows->outputs; k++) {
        float other = rows->margins[k * rows->count + row];
        rank += k < output ? other <= own : other < own;
    }
    double shortfall = (double)rows->labels[row] - own, quantile = rows->quantiles[rank];
    double under = shortfall * quantile, over = shortfall * (quantile - 1);
    return under > over ? under : over;
}

/* `margin` is that of the row's own class. */
LIN_PORTABLE double lin_class_loss(float margin, float top, float sum)
{
    return lin_capped_loss(lin_log_f32(sum) + (top - lin_finite(margin)));
}

LIN_PORTABLE float lin_margin_of_label(const lin_scored_rows *rows, int64_t row)
{
    return rows->margins[(int64_t)rows->labels[row] * rows->count + row];
}

LIN_PORTABLE double lin_class_error(const lin_scored_rows *rows, int64_t row)
{
    int best = 0;
    float top = rows->margins[row];
    for (int k = 1; k < rows->outputs; k++) {
        float margin = rows->margins[k * rows->count + row];
        best = margin > top ? k : best;
        top = margin > top ? margin : top;
    }
    return (float)best != rows->labels[row];
}

/* Any term; `term` is job->term, given apart so that it can be a constant. */
LIN_PORTABLE double lin_row_term(lin_term term, const lin_mean_job *job, int mean, int64_t row)
{
    const lin_scored_rows *rows = &job->rows;
    int64_t value = mean * job->mean_stride + row * job->row_stride;
    switch (term) {
    case LIN_TERM_FLOAT: return ((const float *)job->values)[value];
    case LIN_TERM_DOUBLE: return ((const double *)job->values)[value];
    case LIN_TERM_PINBALL: return lin_pinball_term(rows, mean, row);
    case LIN_TERM_CLASS_ERROR: return lin_class_error(rows, row);
    case LIN_TERM_CLASS_LOSS: {
        lin_softmax softmax = lin_softmax_of(rows, row);
        return lin_class_loss(lin_margin_of_label(rows, row), softmax.top, softmax.sum);
    }
    default:
        return lin_pointwise_term(term, job->parameter,
                                  lin_linked(job->link, rows->margins[mean * rows->count + row]),
                                  lin_label_of(rows, mean, row));
    }
}

#endif
