/* gradients.h: the pointwise objectives' arithmetic, and the jobs of their kernels.
 *
 * A gradient is finite unless its margin is NaN. */
#ifndef LIN_TREES_GRADIENTS_H
#define LIN_TREES_GRADIENTS_H

#include "trees/exact_mean.h"

/* One objective for each formula of lin_pointwise_gradient, for kernels that specialise. */
#define LIN_EACH_FORMULA(X)                                                                        \
    X(LIN_OBJECTIVE_SQUARED)                                                                       \
    X(LIN_OBJECTIVE_SQUARED_LOG)                                                                   \
    X(LIN_OBJECTIVE_ABSOLUTE)                                                                      \
    X(LIN_OBJECTIVE_HUBER)                                                                         \
    X(LIN_OBJECTIVE_QUANTILE)                                                                      \
    X(LIN_OBJECTIVE_LOGISTIC)                                                                      \
    X(LIN_OBJECTIVE_POISSON)                                                                       \
    X(LIN_OBJECTIVE_GAMMA)                                                                         \
    X(LIN_OBJECTIVE_TWEEDIE)

#define LIN_LEAST_HESSIAN 1e-16F

/* A data set and its margins, on the kernel's side. */
typedef struct lin_scored_rows {
    int64_t count;
    int32_t outputs, columns; /* all outputs share the labels if there is one column */
    const float *margins;     /* [output][row] */
    const float *labels;      /* [row][column] */
    const float *quantiles;   /* for each output, or NULL */
    lin_weighting weighting;
} lin_scored_rows;

typedef struct lin_formula {
    float slope; /* the width of the smooth part of Huber, absolute and quantile loss */
    float quantile, power, step, positive_weight;
} lin_formula;

/* The job of score_gradients, and of score_softmax, which reads only `rows` and `out`. */
typedef struct lin_gradient_job {
    lin_objective objective; /* of LIN_EACH_FORMULA */
    lin_formula formula;
    lin_scored_rows rows;
    const lin_exact_sum *spreads; /* for each output, of LIN_TERM_ROOT_ERROR; or NULL */
    lin_gradient *out;
} lin_gradient_job;

LIN_PORTABLE float lin_label_of(const lin_scored_rows *rows, int output, int64_t row)
{
    return rows->labels[row * rows->columns + (rows->columns > 1 ? output : 0)];
}

LIN_PORTABLE float lin_finite(float x)
{
    return lin_clamp_f32(x, -FLT_MAX, FLT_MAX);
}

LIN_PORTABLE float lin_at_least(float x, float low)
{
    return x < low ? low : x;
}

LIN_PORTABLE float lin_finite_exp(float x)
{
    return lin_exp_f32(x > 88 ? 88 : x);
}

/* The least margin of which squared log loss takes a logarithm. */
LIN_PORTABLE float lin_above_minus_one(float margin)
{
    return lin_at_least(margin, -1 + 1e-6F);
}

LIN_PORTABLE lin_formula lin_formula_of(const lin_gradient_job *job, int output)
{
    lin_formula formula = job->formula;
    if (job->rows.quantiles) formula.quantile = job->rows.quantiles[output];
    if (job->spreads) {
        double root = lin_exact_mean(&job->spreads[output], &job->rows.weighting);
        formula.slope = (float)lin_clamp_f64(root * root, FLT_MIN, FLT_MAX);
    }
    return formula;
}

LIN_PORTABLE lin_gradient lin_gradient_of(float g, float h)
{
    lin_gradient gradient = {g, h};
    return gradient;
}

LIN_PORTABLE lin_gradient lin_unbounded_gradient(lin_objective objective, lin_formula formula,
                                                 float margin, float label)
{
    float positive = label == 1 ? formula.positive_weight : 1;
    switch (objective) {
    case LIN_OBJECTIVE_SQUARED_LOG: {
        float above = lin_above_minus_one(lin_finite(margin)), shifted = above + 1;
        float gap = lin_log1p_f32(above) - lin_log1p_f32(label);
        return lin_gradient_of(gap / shifted, lin_at_least((1 - gap) / (shifted * shifted), 1e-6F));
    }
    case LIN_OBJECTIVE_ABSOLUTE:
    case LIN_OBJECTIVE_HUBER: {
        float z = lin_clamp_f32((margin - label) / formula.slope, -1e18F, 1e18F);
        float inverse = 1 / sqrtf(1 + z * z);
        return lin_gradient_of(formula.slope * (z * inverse), objective == LIN_OBJECTIVE_HUBER
                                                                  ? inverse * inverse * inverse
                                                                  : inverse);
    }
    case LIN_OBJECTIVE_QUANTILE: {
        float z = (margin - label) / formula.slope * 25, step = lin_tanh_f32(z);
        float ratio = z == 0 ? 1 : step / z;
        return lin_gradient_of(0.5F * formula.slope * (step + (1 - 2 * formula.quantile)),
                               12.5F * lin_at_least(ratio, 3e-4F));
    }
    case LIN_OBJECTIVE_LOGISTIC: {
        float p = lin_sigmoid_f32(margin);
        return lin_gradient_of((p - label) * positive,
                               lin_at_least(p * (1 - p), LIN_LEAST_HESSIAN) * positive);
    }
    case LIN_OBJECTIVE_POISSON:
        return lin_gradient_of(lin_finite_exp(margin) - label,
                               lin_finite_exp(margin + formula.step));
    case LIN_OBJECTIVE_GAMMA: {
        float ratio = lin_finite(label * lin_finite_exp(-margin));
        return lin_gradient_of((1 - ratio) * positive, ratio * positive);
    }
    case LIN_OBJECTIVE_TWEEDIE: {
        float low = 1 - formula.power, high = 2 - formula.power, bounded = lin_finite(margin);
        float a = label * lin_finite_exp(low * bounded), b = lin_finite_exp(high * bounded);
        return lin_gradient_of(b - a, high * b - low * a);
    }
    default: return lin_gradient_of((margin - label) * positive, positive);
    }
}

LIN_PORTABLE lin_gradient lin_pointwise_gradient(lin_objective objective, lin_formula formula,
                                                 float margin, float label)
{
    lin_gradient gradient = lin_unbounded_gradient(objective, formula, margin, label);
    return lin_gradient_of(lin_finite(gradient.g), lin_finite(gradient.h));
}

/* A row's softmax: class k has the probability lin_softmax_share(margin k, top) / sum. */
typedef struct lin_softmax {
    float top, sum;
} lin_softmax;

LIN_PORTABLE float lin_softmax_raise(float top, float margin)
{
    return lin_at_least(top, lin_finite(margin));
}

LIN_PORTABLE float lin_softmax_share(float margin, float top)
{
    return lin_exp_f32(lin_finite(margin) - top);
}

LIN_PORTABLE lin_softmax lin_softmax_of(const lin_scored_rows *rows, int64_t row)
{
    lin_softmax softmax = {-FLT_MAX, 0};
    for (int k = 0; k < rows->outputs; k++)
        softmax.top = lin_softmax_raise(softmax.top, rows->margins[k * rows->count + row]);
    for (int k = 0; k < rows->outputs; k++)
        softmax.sum += lin_softmax_share(rows->margins[k * rows->count + row], softmax.top);
    return softmax;
}

LIN_PORTABLE lin_gradient lin_softmax_gradient(float share, float sum, bool is_label)
{
    float p = share / sum;
    return lin_gradient_of(is_label ? p - 1 : p, lin_at_least(2 * p * (1 - p), LIN_LEAST_HESSIAN));
}

#endif
