/* kernels.c: binds the launchers to the registry's kernel names. */
#include "cuda/fused/programs.h"
#include "cuda/gpu.h"
#include "cuda/take_rows.h"
#include "cuda/trees/tables.h"
#include "graph/sequence.h"

static cudaStream_t stream_of(const lin_call *call)
{
    return lin_gpu_enter(call->state)->stream;
}

static lin_status launched(cudaError_t result, lin_error *err)
{
    return lin_gpu_check(result, "launching a kernel", err);
}

static lin_status cellwise(lin_call *call, lin_error *err)
{
    return launched(lin_launch_cellwise(stream_of(call), (lin_cell_fn)call->variant, call->inputs,
                                        call->input_count, call->output),
                    err);
}

lin_status lin_gpu_reduce(lin_call *call, lin_fold_axis axis, lin_reduction job, lin_error *err)
{
    void *partials = NULL;
    size_t bytes = (size_t)lin_reduction_partials(axis, job.x) * sizeof(double);
    if (bytes > 0) LIN_TRY(call->scratch(call, bytes, &partials, err));
    return launched(lin_launch_reduce(stream_of(call), axis, job, partials, call->output.data),
                    err);
}

static lin_reduction aggregate_of(const lin_call *call)
{
    return (lin_reduction){.fn = (lin_cell_fn)call->variant, .x = call->inputs[0]};
}

static lin_status reduce_all(lin_call *call, lin_error *err)
{
    return lin_gpu_reduce(call, LIN_FOLD_ALL, aggregate_of(call), err);
}

static lin_status reduce_rows(lin_call *call, lin_error *err)
{
    return lin_gpu_reduce(call, LIN_FOLD_EACH_ROW, aggregate_of(call), err);
}

static lin_status reduce_cols(lin_call *call, lin_error *err)
{
    return lin_gpu_reduce(call, LIN_FOLD_EACH_COL, aggregate_of(call), err);
}

static lin_status row_index(lin_call *call, lin_error *err)
{
    return launched(lin_launch_row_index(stream_of(call), (lin_cell_fn)call->variant,
                                         call->inputs[0], call->output.data),
                    err);
}

static lin_status transpose(lin_call *call, lin_error *err)
{
    return launched(lin_launch_transpose(stream_of(call), call->inputs[0], call->output), err);
}

static lin_status seq(lin_call *call, lin_error *err)
{
    return launched(lin_launch_seq(stream_of(call), lin_seq_first(call),
                                   call->params[LIN_SEQ_STEP].real, call->output),
                    err);
}

static lin_status random_cells(lin_call *call, lin_error *err)
{
    void *seeds = NULL;
    lin_rand_range range = lin_rand_range_of(call);
    LIN_TRY(
        call->scratch(call, (size_t)lin_rand_part_count(range) * sizeof(uint64_t), &seeds, err));
    return launched(lin_launch_random(stream_of(call), lin_rand_of(call->params), seeds, range),
                    err);
}

static lin_status take_rows(lin_call *call, lin_error *err)
{
    return launched(lin_launch_take_rows(stream_of(call), call->job), err);
}

static const lin_kernel kernels[] = {
    {"cellwise", cellwise},
    {"reduce_all", reduce_all},
    {"reduce_rows", reduce_rows},
    {"reduce_cols", reduce_cols},
    {"row_index", row_index},
    {"product", lin_gpu_product},
    {"transpose", transpose},
    {"solve", lin_gpu_solve},
    {"seq", seq},
    {"rand", random_cells},
    {"take_rows", take_rows},
    {"fused", lin_gpu_fused},
    {0},
};

const lin_kernel *const lin_gpu_kernels[] = {kernels,
                                             lin_gpu_binning_kernels,
                                             lin_gpu_objective_kernels,
                                             lin_gpu_growth_kernels,
                                             lin_gpu_predict_kernels,
                                             NULL};
