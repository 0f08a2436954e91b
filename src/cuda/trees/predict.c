/* predict.c: binds the launchers of prediction to their kernels' names. */
#include "cuda/trees/predict.h"

#include "cuda/gpu.h"
#include "cuda/trees/tables.h"

static lin_status launched(cudaError_t result, lin_error *err)
{
    return lin_gpu_check(result, "launching a prediction", err);
}

static lin_status predict_packed(lin_call *call, lin_error *err)
{
    const lin_gpu *gpu = lin_gpu_enter(call->state);
    return launched(lin_launch_predict_packed(gpu->stream, gpu->ordinal, call->job), err);
}

static lin_status predict_exact(lin_call *call, lin_error *err)
{
    return launched(lin_launch_predict_exact(lin_gpu_enter(call->state)->stream, call->job), err);
}

static lin_status predict_link(lin_call *call, lin_error *err)
{
    return launched(lin_launch_predict_link(lin_gpu_enter(call->state)->stream, call->job), err);
}

const lin_kernel lin_gpu_predict_kernels[] = {
    {"predict_packed", predict_packed},
    {"predict_exact", predict_exact},
    {"predict_link", predict_link},
    {0},
};
