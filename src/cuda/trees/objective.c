/* objective.c: binds the launchers of objectives and metrics to their kernel names. */
#include "cuda/gpu.h"
#include "cuda/trees/objective_launch.h"
#include "cuda/trees/tables.h"

static cudaStream_t stream_of(const lin_call *call)
{
    return lin_gpu_enter(call->state)->stream;
}

static lin_status launched(cudaError_t result, lin_error *err)
{
    return lin_gpu_check(result, "launching a kernel of an objective or a metric", err);
}

static lin_status score_gradients(lin_call *call, lin_error *err)
{
    return launched(lin_launch_score_gradients(stream_of(call), call->job), err);
}

static lin_status score_softmax(lin_call *call, lin_error *err)
{
    return launched(lin_launch_score_softmax(stream_of(call), call->job), err);
}

static lin_status score_probabilities(lin_call *call, lin_error *err)
{
    return launched(lin_launch_score_probabilities(stream_of(call), call->job), err);
}

static lin_status score_means(lin_call *call, lin_error *err)
{
    return launched(lin_launch_score_means(stream_of(call), call->job), err);
}

static lin_status score_sort(lin_call *call, lin_error *err)
{
    void *work = NULL;
    size_t bytes = 0;
    LIN_TRY(launched(lin_launch_score_sort(stream_of(call), call->job, NULL, &bytes), err));
    LIN_TRY(call->scratch(call, bytes, &work, err));
    return launched(lin_launch_score_sort(stream_of(call), call->job, work, &bytes), err);
}

static lin_status score_pairs(lin_call *call, lin_error *err)
{
    const lin_pair_job *job = call->job;
    void *work = NULL;
    LIN_TRY(
        call->scratch(call, (size_t)job->queries.rows * LIN_PAIR_WORK * sizeof(float), &work, err));
    return launched(lin_launch_score_pairs(stream_of(call), job, work), err);
}

static lin_status score_queries(lin_call *call, lin_error *err)
{
    return launched(lin_launch_score_queries(stream_of(call), call->job), err);
}

static lin_status score_curve(lin_call *call, lin_error *err)
{
    void *work = NULL;
    size_t bytes = 0;
    LIN_TRY(launched(lin_launch_score_curve(stream_of(call), call->job, NULL, &bytes), err));
    LIN_TRY(call->scratch(call, bytes, &work, err));
    return launched(lin_launch_score_curve(stream_of(call), call->job, work, &bytes), err);
}

const lin_kernel lin_gpu_objective_kernels[] = {
    {"score_gradients", score_gradients},
    {"score_softmax", score_softmax},
    {"score_probabilities", score_probabilities},
    {"score_means", score_means},
    {"score_sort", score_sort},
    {"score_pairs", score_pairs},
    {"score_queries", score_queries},
    {"score_curve", score_curve},
    {0},
};
