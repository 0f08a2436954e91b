/* objective_means.c: the two passes of exact_mean.h. */
#include "cpu/trees/objective_kernels.h"
#include "trees/metric_terms.h"

LIN_SPECIALISED void terms_by(lin_term term, double parameter, const float *restrict predicted,
                              const float *restrict labels, int count, double *restrict terms)
{
    for (int i = 0; i < count; i++)
        terms[i] = lin_pointwise_term(term, parameter, predicted[i], labels[i]);
}

LIN_VECTORISED static void pointwise_terms(const lin_mean_job *job, int mean, int64_t first,
                                           int count, double *terms)
{
    float spare[LIN_SCORE_BLOCK], linked[LIN_SCORE_BLOCK];
    const float *labels = lin_block_labels(&job->rows, mean, first, count, spare);
    const float *margins = job->rows.margins + mean * job->rows.count + first;
    if (job->link == LIN_SCORE_SIGMOID)
        for (int i = 0; i < count; i++)
            linked[i] = lin_linked(LIN_SCORE_SIGMOID, margins[i]);
    else if (job->link == LIN_SCORE_EXP)
        for (int i = 0; i < count; i++)
            linked[i] = lin_linked(LIN_SCORE_EXP, margins[i]);
    bool is_linked = job->link == LIN_SCORE_SIGMOID || job->link == LIN_SCORE_EXP;
    const float *predicted = is_linked ? linked : margins;

    switch (job->term) {
#define CASE(term)                                                                                 \
    case term: terms_by(term, job->parameter, predicted, labels, count, terms); break;
        LIN_EACH_POINTWISE_TERM(CASE)
#undef CASE
    default: break;
    }
}

LIN_VECTORISED static void class_losses(const lin_scored_rows *rows, int64_t first, int count,
                                        double *terms)
{
    float tops[LIN_SCORE_BLOCK], sums[LIN_SCORE_BLOCK], own[LIN_SCORE_BLOCK];
    lin_block_softmax(rows, first, count, tops, sums, NULL);
    for (int i = 0; i < count; i++)
        own[i] = lin_margin_of_label(rows, first + i);
    for (int i = 0; i < count; i++)
        terms[i] = lin_class_loss(own[i], tops[i], sums[i]);
}

static void block_terms(const lin_mean_job *job, int mean, int64_t first, int count, double *terms)
{
    if (job->term == LIN_TERM_CLASS_LOSS) {
        class_losses(&job->rows, first, count, terms);
        return;
    }
    switch (job->term) {
#define CASE(term)                                                                                 \
    case term:                                                                                     \
        for (int i = 0; i < count; i++)                                                            \
            terms[i] = lin_row_term(term, job, mean, first + i);                                   \
        break;
        LIN_EACH_ROW_TERM(CASE)
#undef CASE
    default: pointwise_terms(job, mean, first, count, terms);
    }
}

/* A row counts if lin_weight_steps is above 0. Magnitudes are signed here, which AVX2 compares. */
LIN_VECTORISED static int64_t raise_largest(int64_t largest, const double *terms,
                                            const lin_weighting *weighting, int64_t first,
                                            int count)
{
    if (!weighting->weights) {
        for (int i = 0; i < count; i++)
            largest = LIN_MAX(largest, (int64_t)lin_term_magnitude(terms[i]));
        return largest;
    }
    const float *weights = weighting->weights + first;
    for (int i = 0; i < count; i++) {
        double term = terms[i];
        int64_t size = (int64_t)lin_term_magnitude(weights[i] * weighting->scale >= 1 ? term : 0);
        largest = LIN_MAX(largest, size);
    }
    return largest;
}

static void measure_task(void *data, size_t task, int worker)
{
    (void)worker;
    const lin_mean_job *job = data;
    int64_t start = (int64_t)task * LIN_SCORE_TASK;
    int64_t end = LIN_MIN(start + LIN_SCORE_TASK, job->rows.count);
    double terms[LIN_SCORE_BLOCK] = {0};
    for (int mean = 0; mean < job->means; mean++) {
        int64_t largest = 0;
        for (int64_t first = start; first < end; first += LIN_SCORE_BLOCK) {
            int count = (int)LIN_MIN(LIN_SCORE_BLOCK, end - first);
            block_terms(job, mean, first, count, terms);
            largest = raise_largest(largest, terms, &job->rows.weighting, first, count);
        }
        unsigned long long *shared = &job->totals[mean].largest, seen = 0;
        while (seen < (uint64_t)largest &&
               !__atomic_compare_exchange_n(shared, &seen, (uint64_t)largest, true,
                                            __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            continue;
    }
}

static lin_wide block_sum(const double *terms, double grid, const lin_weighting *weighting,
                          int64_t first, int count)
{
    lin_wide sum = 0;
    if (!weighting->weights) {
        for (int i = 0; i < count; i++)
            sum += lin_weighted_steps(terms[i], grid, 1);
        return sum * lin_weight_steps(weighting, first);
    }
    for (int i = 0; i < count; i++)
        sum += lin_weighted_steps(terms[i], grid, lin_weight_steps(weighting, first + i));
    return sum;
}

static void sum_task(void *data, size_t task, int worker)
{
    (void)worker;
    const lin_mean_job *job = data;
    int64_t start = (int64_t)task * LIN_SCORE_TASK;
    int64_t end = LIN_MIN(start + LIN_SCORE_TASK, job->rows.count);
    double terms[LIN_SCORE_BLOCK] = {0};
    for (int mean = 0; mean < job->means; mean++) {
        lin_exact_sum *total = &job->totals[mean];
        if (!lin_term_is_finite(total->largest)) continue;
        double grid = lin_power_of_two(lin_grid_exponent(total->largest));
        lin_wide sum = 0;
        for (int64_t first = start; first < end; first += LIN_SCORE_BLOCK) {
            int count = (int)LIN_MIN(LIN_SCORE_BLOCK, end - first);
            block_terms(job, mean, first, count, terms);
            sum += block_sum(terms, grid, &job->rows.weighting, first, count);
        }
        for (int digit = 0; digit < LIN_TOTAL_DIGITS; digit++)
            __atomic_fetch_add(&total->digits[digit], lin_wide_digit(sum, digit), __ATOMIC_RELAXED);
    }
}

lin_status lin_cpu_score_means(lin_call *call, lin_error *err)
{
    (void)err;
    lin_mean_job job = *(const lin_mean_job *)call->job;
    if (job.step == LIN_MEAN_CLEAR)
        memset(job.totals, 0, (size_t)job.means * sizeof *job.totals);
    else
        lin_parallel_for(call->threads, lin_score_tasks(job.rows.count),
                         job.step == LIN_MEAN_MEASURE ? measure_task : sum_task, &job);
    return LIN_OK;
}
