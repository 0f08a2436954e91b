/* objective.c: the gradients of pointwise objectives and softmax, and the family's table. */
#include "cpu/trees/objective_kernels.h"
#include "cpu/trees/tables.h"
#include "trees/curves.h"

LIN_SPECIALISED void gradients_by(lin_objective objective, lin_formula formula,
                                  const float *restrict margins, const float *restrict labels,
                                  int count, lin_gradient *restrict out)
{
    for (int i = 0; i < count; i++) {
        lin_gradient gradient = lin_pointwise_gradient(objective, formula, margins[i], labels[i]);
        out[i].g = gradient.g;
        out[i].h = gradient.h;
    }
}

LIN_VECTORISED static void pointwise_block(const lin_gradient_job *job, lin_formula formula,
                                           int output, int64_t first, int count)
{
    float spare[LIN_SCORE_BLOCK];
    const float *labels = lin_block_labels(&job->rows, output, first, count, spare);
    int64_t start = output * job->rows.count + first;
    switch (job->objective) {
#define CASE(objective)                                                                            \
    case objective:                                                                                \
        gradients_by(objective, formula, job->rows.margins + start, labels, count,                 \
                     job->out + start);                                                            \
        break;
        LIN_EACH_FORMULA(CASE)
#undef CASE
    default: break;
    }
}

static void pointwise_task(void *data, size_t task, int worker)
{
    (void)worker;
    const lin_gradient_job *job = data;
    int64_t start = (int64_t)task * LIN_SCORE_TASK;
    int64_t end = LIN_MIN(start + LIN_SCORE_TASK, job->rows.count);
    for (int output = 0; output < job->rows.outputs; output++) {
        lin_formula formula = lin_formula_of(job, output);
        for (int64_t first = start; first < end; first += LIN_SCORE_BLOCK)
            pointwise_block(job, formula, output, first,
                            (int)LIN_MIN(LIN_SCORE_BLOCK, end - first));
    }
}

static lin_status score_gradients(lin_call *call, lin_error *err)
{
    (void)err;
    lin_gradient_job job = *(const lin_gradient_job *)call->job;
    lin_parallel_for(call->threads, lin_score_tasks(job.rows.count), pointwise_task, &job);
    return LIN_OK;
}

LIN_VECTORISED static void softmax_block(const lin_gradient_job *job, int64_t first, int count)
{
    float tops[LIN_SCORE_BLOCK], sums[LIN_SCORE_BLOCK];
    lin_gradient *shares = job->out;
    if (!shares) __builtin_unreachable(); /* takes the test out of the inner loop */
    lin_block_softmax(&job->rows, first, count, tops, sums, shares);
    const float *labels = job->rows.labels + first;
    for (int k = 0; k < job->rows.outputs; k++) {
        lin_gradient *out = shares + k * job->rows.count + first;
        LIN_INDEPENDENT
        for (int i = 0; i < count; i++) {
            lin_gradient gradient = lin_softmax_gradient(out[i].g, sums[i], labels[i] == (float)k);
            out[i].g = gradient.g;
            out[i].h = gradient.h;
        }
    }
}

static void softmax_task(void *data, size_t task, int worker)
{
    (void)worker;
    const lin_gradient_job *job = data;
    int64_t start = (int64_t)task * LIN_SCORE_TASK;
    int64_t end = LIN_MIN(start + LIN_SCORE_TASK, job->rows.count);
    for (int64_t first = start; first < end; first += LIN_SCORE_BLOCK)
        softmax_block(job, first, (int)LIN_MIN(LIN_SCORE_BLOCK, end - first));
}

static lin_status score_softmax(lin_call *call, lin_error *err)
{
    (void)err;
    lin_gradient_job job = *(const lin_gradient_job *)call->job;
    lin_parallel_for(call->threads, lin_score_tasks(job.rows.count), softmax_task, &job);
    return LIN_OK;
}

LIN_VECTORISED static void probability_block(const lin_curve_job *job, int64_t first, int count)
{
    float tops[LIN_SCORE_BLOCK], sums[LIN_SCORE_BLOCK];
    lin_block_softmax(&job->rows, first, count, tops, sums, NULL);
    const float *margins = job->rows.margins + job->output * job->rows.count + first;
    float *out = job->probabilities + first;
    for (int i = 0; i < count; i++)
        out[i] = lin_softmax_share(margins[i], tops[i]) / sums[i];
}

static void probability_task(void *data, size_t task, int worker)
{
    (void)worker;
    const lin_curve_job *job = data;
    int64_t start = (int64_t)task * LIN_SCORE_TASK;
    int64_t end = LIN_MIN(start + LIN_SCORE_TASK, job->rows.count);
    for (int64_t first = start; first < end; first += LIN_SCORE_BLOCK)
        probability_block(job, first, (int)LIN_MIN(LIN_SCORE_BLOCK, end - first));
}

static lin_status score_probabilities(lin_call *call, lin_error *err)
{
    (void)err;
    lin_curve_job job = *(const lin_curve_job *)call->job;
    lin_parallel_for(call->threads, lin_score_tasks(job.rows.count), probability_task, &job);
    return LIN_OK;
}

const lin_kernel lin_cpu_objective_kernels[] = {
    {"score_gradients", score_gradients},
    {"score_softmax", score_softmax},
    {"score_probabilities", score_probabilities},
    {"score_means", lin_cpu_score_means},
    {"score_sort", lin_cpu_score_sort},
    {"score_pairs", lin_cpu_score_pairs},
    {"score_queries", lin_cpu_score_queries},
    {"score_curve", lin_cpu_score_curve},
    {0},
};
