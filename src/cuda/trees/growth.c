/* growth.c: binds the growth kernels' launchers to their names. */
#include "cuda/gpu.h"
#include "cuda/trees/growth_launch.h"
#include "cuda/trees/tables.h"

static lin_launch_target queue_of(const lin_call *call)
{
    const lin_gpu *gpu = lin_gpu_enter(call->state);
    return (lin_launch_target){gpu->stream, gpu->processors, gpu->most_shared_bytes};
}

static lin_status growing(cudaError_t result, lin_error *err)
{
    return lin_gpu_check(result, "growing a tree", err);
}

static lin_status begin(lin_call *call, lin_error *err)
{
    return growing(lin_launch_tree_begin(queue_of(call), call->job), err);
}

static lin_status measure(lin_call *call, lin_error *err)
{
    return growing(lin_launch_tree_measure(queue_of(call), call->job), err);
}

static lin_status count(lin_call *call, lin_error *err)
{
    return growing(lin_launch_tree_count(queue_of(call), call->job), err);
}

static lin_status quantise(lin_call *call, lin_error *err)
{
    return growing(lin_launch_tree_quantise(queue_of(call), call->job), err);
}

static lin_status route(lin_call *call, lin_error *err)
{
    return growing(lin_launch_tree_route(queue_of(call), call->job), err);
}

static lin_status histogram(lin_call *call, lin_error *err)
{
    return growing(lin_launch_tree_histogram(queue_of(call), call->job), err);
}

static lin_status evaluate(lin_call *call, lin_error *err)
{
    void *candidates = NULL;
    LIN_TRY(call->scratch(call, lin_tree_candidate_count(call->job) * sizeof(lin_tree_split),
                          &candidates, err));
    return growing(lin_launch_tree_evaluate(queue_of(call), call->job, candidates), err);
}

static lin_status plan(lin_call *call, lin_error *err)
{
    return growing(lin_launch_tree_plan(queue_of(call), call->job), err);
}

static lin_status apply(lin_call *call, lin_error *err)
{
    return growing(lin_launch_tree_apply(queue_of(call), call->job), err);
}

static lin_status walk(lin_call *call, lin_error *err)
{
    return growing(lin_launch_tree_walk(queue_of(call), call->job), err);
}

static lin_status fill(lin_call *call, lin_error *err)
{
    return growing(lin_launch_tree_fill(queue_of(call), call->job), err);
}

const lin_kernel lin_gpu_growth_kernels[] = {
    {"tree_begin", begin},       {"tree_measure", measure}, {"tree_count", count},
    {"tree_quantise", quantise}, {"tree_route", route},     {"tree_histogram", histogram},
    {"tree_evaluate", evaluate}, {"tree_plan", plan},       {"tree_apply", apply},
    {"tree_walk", walk},         {"tree_fill", fill},       {0},
};
