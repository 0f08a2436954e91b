/* curves.h: areas under ROC and precision-recall curves, and the jobs of their kernels.
 *
 * Rows are taken by falling score, and those that tie make one step of the curve. Weights and
 * areas are summed as integers. */
#ifndef LIN_TREES_CURVES_H
#define LIN_TREES_CURVES_H

#include "trees/gradients.h"

#define LIN_AREA_STEPS 4611686018427387904.0 /* 2^62 */

/* The weight of some rows, in steps. */
typedef struct __attribute__((aligned(16))) lin_balance {
    int64_t positive, negative;
} lin_balance;

typedef struct lin_curve {
    lin_balance all;
    unsigned long long area; /* in LIN_AREA_STEPS; 0 if `all` lacks either kind */
} lin_curve;

/* The job of score_curve, and of score_probabilities, which sets `probabilities` to the output's
 * share of the softmax. */
typedef struct lin_curve_job {
    lin_scored_rows rows;
    int32_t output;
    bool one_against_rest; /* labels are classes, and the output's is the positive one */
    bool precision;        /* against recall, in place of ROC */
    float *probabilities;
    const float *scores;
    const uint32_t *order; /* from score_sort */
    lin_curve *out;
} lin_curve_job;

/* Rises as the score falls. The zeros are equal, and NaN is last. */
LIN_PORTABLE uint32_t lin_falling_key(float score)
{
    if (score != score) return UINT32_MAX;
    uint32_t bits = score == 0 ? 0 : lin_bits_of_f32(score);
    return bits >> 31 ? bits : 0x7FFFFFFFU - bits;
}

LIN_PORTABLE uint32_t lin_rank_key(const lin_curve_job *job, int64_t rank)
{
    return lin_falling_key(job->scores[job->order[rank]]);
}

LIN_PORTABLE float lin_class_probability(const lin_scored_rows *rows, int output, int64_t row)
{
    lin_softmax softmax = lin_softmax_of(rows, row);
    return lin_softmax_share(rows->margins[output * rows->count + row], softmax.top) / softmax.sum;
}

LIN_PORTABLE lin_balance lin_balance_of(const lin_curve_job *job, int64_t row)
{
    float label = lin_label_of(&job->rows, job->output, row);
    if (job->one_against_rest) label = label == (float)job->output;
    int64_t weight = lin_weight_steps(&job->rows.weighting, row);
    int64_t positive = (int64_t)((double)weight * label);
    lin_balance balance = {positive, weight - positive};
    return balance;
}

LIN_PORTABLE lin_balance lin_balance_add(lin_balance a, lin_balance b)
{
    lin_balance sum = {a.positive + b.positive, a.negative + b.negative};
    return sum;
}

LIN_PORTABLE bool lin_has_both_kinds(lin_balance all)
{
    return all.positive > 0 && all.negative > 0;
}

/* Precision is integrated along the straight line between the two counts (Davis and Goadrich). */
LIN_PORTABLE double lin_precision_area(lin_balance from, double positives, double negatives)
{
    double before = (double)(from.positive + from.negative), both = positives + negatives;
    double share = positives / both;
    if (before == 0) return share * positives;
    return share *
           (positives + ((double)from.positive - share * before) * lin_log1p_f64(both / before));
}

/* The area under one step of the curve, in LIN_AREA_STEPS. */
LIN_PORTABLE uint64_t lin_step_area(bool precision, lin_balance from, lin_balance to,
                                    lin_balance all)
{
    double positives = (double)(to.positive - from.positive);
    double negatives = (double)(to.negative - from.negative);
    if (!lin_has_both_kinds(all) || (precision ? positives : negatives) == 0) return 0;
    double area = precision
                      ? lin_precision_area(from, positives, negatives)
                      : negatives / (double)all.negative * ((double)from.positive + positives / 2);
    return (uint64_t)(lin_clamp_f64(area / (double)all.positive, 0, 1) * LIN_AREA_STEPS);
}

#endif
