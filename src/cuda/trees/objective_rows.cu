/* objective_rows.cu: the gradients and means for which rows need no order. */
#include "cuda/trees/objective.cuh"

namespace
{

constexpr int ROWS_PER_THREAD = 4;

/* The gradients of output blockIdx.y. A thread loads all its rows before it works on any.
 * Traffic: reads 8 bytes a row, and writes 8. Limit: memory bandwidth. */
template <lin_objective objective> __global__ void pointwise_gradients(lin_gradient_job job)
{
    int output = blockIdx.y;
    int64_t first = (int64_t)blockIdx.x * THREADS * ROWS_PER_THREAD + threadIdx.x;
    int64_t offset = output * job.rows.count;
    float margins[ROWS_PER_THREAD], labels[ROWS_PER_THREAD];
#pragma unroll
    for (int i = 0; i < ROWS_PER_THREAD; i++) {
        int64_t row = first + i * THREADS;
        margins[i] = row < job.rows.count ? job.rows.margins[offset + row] : 0;
        labels[i] = row < job.rows.count ? lin_label_of(&job.rows, output, row) : 0;
    }

    lin_formula formula = job.formula;
    if constexpr (objective == LIN_OBJECTIVE_ABSOLUTE || objective == LIN_OBJECTIVE_QUANTILE) {
        /* Once for the block, since it divides in double precision. */
        __shared__ lin_formula smoothed;
        if (threadIdx.x == 0) smoothed = lin_formula_of(&job, output);
        __syncthreads();
        formula = smoothed;
    }
#pragma unroll
    for (int i = 0; i < ROWS_PER_THREAD; i++) {
        int64_t row = first + i * THREADS;
        if (row < job.rows.count)
            job.out[offset + row] =
                lin_pointwise_gradient(objective, formula, margins[i], labels[i]);
    }
}

/* A thread for each row, which finds its margins in the cache after the first of three readings.
 * Traffic: reads 4 bytes for each row and class, and writes 8. Limit: memory bandwidth. */
__global__ void softmax_gradients(lin_gradient_job job)
{
    int64_t row = first_item();
    if (row >= job.rows.count) return;
    float label = job.rows.labels[row];
    lin_softmax softmax = lin_softmax_of(&job.rows, row);
    const float *__restrict__ margins = job.rows.margins + row;
    lin_gradient *__restrict__ out = job.out + row;
    for (int k = 0; k < job.rows.outputs; k++) {
        float share = lin_softmax_share(margins[k * job.rows.count], softmax.top);
        out[k * job.rows.count] = lin_softmax_gradient(share, softmax.sum, label == (float)k);
    }
}

__global__ void class_probabilities(lin_curve_job job)
{
    int64_t row = first_item();
    if (row < job.rows.count)
        job.probabilities[row] = lin_class_probability(&job.rows, job.output, row);
}

/* The two passes of exact_mean.h, for mean blockIdx.y. Each makes the terms anew.
 * Traffic: reads 8 bytes a row, or 12 with weights. Limit: memory bandwidth, or the rate of
 *   double precision for the terms that take logarithms in it. */
template <lin_term term> __global__ void measure_terms(lin_mean_job job)
{
    unsigned long long largest = 0;
    for (int64_t row = first_item(); row < job.rows.count; row += item_stride()) {
        unsigned long long size = lin_term_magnitude(lin_row_term(term, &job, blockIdx.y, row));
        if (lin_weight_steps(&job.rows.weighting, row) > 0 && size > largest) largest = size;
    }
    fold_block_into<true>(&job.totals[blockIdx.y].largest, largest);
}

template <lin_term term> __global__ void sum_terms(lin_mean_job job)
{
    lin_exact_sum *total = &job.totals[blockIdx.y];
    uint64_t largest = total->largest;
    if (!lin_term_is_finite(largest)) return;
    double grid = lin_power_of_two(lin_grid_exponent(largest));
    lin_wide sum = 0;
    for (int64_t row = first_item(); row < job.rows.count; row += item_stride())
        sum += lin_weighted_steps(lin_row_term(term, &job, blockIdx.y, row), grid,
                                  lin_weight_steps(&job.rows.weighting, row));
#pragma unroll
    for (int digit = 0; digit < LIN_TOTAL_DIGITS; digit++)
        fold_block_into<false>(&total->digits[digit], lin_wide_digit(sum, digit));
}

} // namespace

cudaError_t lin_launch_score_gradients(cudaStream_t stream, const lin_gradient_job *job)
{
    dim3 grid(blocks_for(job->rows.count, THREADS * ROWS_PER_THREAD), job->rows.outputs);
    switch (job->objective) {
#define CASE(objective)                                                                            \
    case objective: pointwise_gradients<objective><<<grid, THREADS, 0, stream>>>(*job); break;
        LIN_EACH_FORMULA(CASE)
#undef CASE
    default: return cudaErrorInvalidValue;
    }
    return cudaGetLastError();
}

cudaError_t lin_launch_score_softmax(cudaStream_t stream, const lin_gradient_job *job)
{
    softmax_gradients<<<blocks_for(job->rows.count), THREADS, 0, stream>>>(*job);
    return cudaGetLastError();
}

cudaError_t lin_launch_score_probabilities(cudaStream_t stream, const lin_curve_job *job)
{
    class_probabilities<<<blocks_for(job->rows.count), THREADS, 0, stream>>>(*job);
    return cudaGetLastError();
}

cudaError_t lin_launch_score_means(cudaStream_t stream, const lin_mean_job *job)
{
    if (job->step == LIN_MEAN_CLEAR)
        return cudaMemsetAsync(job->totals, 0, job->means * sizeof *job->totals, stream);
    const bool measure = job->step == LIN_MEAN_MEASURE;
    void (*kernel)(lin_mean_job) = nullptr;
    switch (job->term) {
#define CASE(term)                                                                                 \
    case term: kernel = measure ? measure_terms<term> : sum_terms<term>; break;
        LIN_EACH_POINTWISE_TERM(CASE)
        LIN_EACH_ROW_TERM(CASE)
#undef CASE
    default: return cudaErrorInvalidValue;
    }
    dim3 grid(striding_blocks_for(job->rows.count), job->means);
    kernel<<<grid, THREADS, 0, stream>>>(*job);
    return cudaGetLastError();
}
