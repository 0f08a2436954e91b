/* growth.c: binds the growth kernels' launchers to their names. */
#include "cuda/gpu.h"
#include "cuda/trees/growth_launch.h"
#include "cuda/trees/tables.h"

static lin_launch_target queue_of(const lin_call *call)
{
    lin_gpu *gpu = lin_gpu_enter(call->state);
    if (!gpu->has_grown) gpu->starts_early = lin_growth_kernels_wait();
    gpu->has_grown = true;
    return (lin_launch_target){gpu->stream, gpu->processors, gpu->most_shared_bytes,
                               gpu->starts_early};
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

static lin_status plan(lin_call *call, lin_error *err)
{
    lin_candidates found = lin_tree_candidates(call->job);
    void *space = NULL;
    LIN_TRY(call->scratch(call, (size_t)found.slots * (size_t)found.per_slot * sizeof *found.splits,
                          &space, err));
    found.splits = space;
    lin_launch_target queue = queue_of(call);
    LIN_TRY(growing(lin_launch_tree_search(queue, call->job, found), err));
    return growing(lin_launch_tree_plan(queue, call->job, found), err);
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
    {"tree_begin", begin},
    {"tree_measure", measure},
    {"tree_count", count},
    {"tree_quantise", quantise},
    {"tree_route", route},
    {"tree_histogram", histogram},
    {"tree_plan", plan},
    {"tree_apply", apply},
    {"tree_walk", walk},
    {"tree_fill", fill},
    {0},
};
