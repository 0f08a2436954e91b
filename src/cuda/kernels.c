/* kernels.c: binds the launchers to the registry's kernel names. */
#include "cuda/fused/programs.h"
#include "cuda/gpu.h"
#include "cuda/images.h"
#include "cuda/reordering.h"
#include "cuda/single.h"
#include "cuda/take_rows.h"
#include "cuda/trees/tables.h"
#include "graph/sequence.h"

/* The arguments of a launch that may be recorded. */
typedef struct tiles {
    int variant, input_count;
    lin_tile inputs[LIN_MAX_INPUTS], output;
} tiles;

static lin_status launch_on_tiles(lin_call *call, lin_launch_fn *launch, lin_error *err)
{
    const lin_gpu *gpu = call->state;
    tiles job = {call->variant, call->input_count, .output = call->output};
    memcpy(job.inputs, call->inputs, (size_t)call->input_count * sizeof(lin_tile));
    return lin_recorder_launch(gpu->recorder, launch, &job, sizeof job, err);
}

static lin_status launch_cellwise(void *stream, const void *arguments, lin_error *err)
{
    const tiles *job = arguments;
    return lin_gpu_launched(lin_launch_cellwise(stream, (lin_cell_fn)job->variant, job->inputs,
                                                job->input_count, job->output),
                            err);
}

static lin_status launch_single_cellwise(void *stream, const void *arguments, lin_error *err)
{
    const tiles *job = arguments;
    return lin_gpu_launched(lin_launch_single_cellwise(stream, (lin_cell_fn)job->variant,
                                                       job->inputs, job->input_count, job->output),
                            err);
}

/* A copy is no arithmetic: a gathered view must equal its blocks. */
static lin_status cellwise(lin_call *call, lin_error *err)
{
    bool is_single = call->single_precision && call->variant != LIN_CELL_COPY;
    return launch_on_tiles(call, is_single ? launch_single_cellwise : launch_cellwise, err);
}

typedef struct reduction {
    lin_fold_axis axis;
    lin_cell_fn fn;
    lin_tile x;
    const double *weights;
    int64_t weight_stride;
    double *partials, *out;
} reduction;

static lin_status launch_reduce(void *stream, const void *arguments, lin_error *err)
{
    const reduction *job = arguments;
    lin_reduction what = {job->fn, job->x, job->weights, job->weight_stride};
    return lin_gpu_launched(lin_launch_reduce(stream, job->axis, what, job->partials, job->out),
                            err);
}

lin_status lin_gpu_reduce(lin_call *call, lin_fold_axis axis, lin_reduction job, lin_error *err)
{
    const lin_gpu *gpu = call->state;
    void *partials = NULL;
    size_t bytes = (size_t)lin_reduction_partials(axis, job.x) * sizeof(double);
    if (bytes > 0) LIN_TRY(call->scratch(call, bytes, &partials, err));
    reduction unpadded = {axis,     job.fn,           job.x, job.weights, job.weight_stride,
                          partials, call->output.data};
    return lin_recorder_launch(gpu->recorder, launch_reduce, &unpadded, sizeof unpadded, err);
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

static lin_status launch_row_index(void *stream, const void *arguments, lin_error *err)
{
    const tiles *job = arguments;
    return lin_gpu_launched(
        lin_launch_row_index(stream, (lin_cell_fn)job->variant, job->inputs[0], job->output.data),
        err);
}

static lin_status row_index(lin_call *call, lin_error *err)
{
    return launch_on_tiles(call, launch_row_index, err);
}

static lin_status launch_transpose(void *stream, const void *arguments, lin_error *err)
{
    const tiles *job = arguments;
    return lin_gpu_launched(lin_launch_transpose(stream, job->inputs[0], job->output), err);
}

static lin_status transpose(lin_call *call, lin_error *err)
{
    return launch_on_tiles(call, launch_transpose, err);
}

static lin_status seq(lin_call *call, lin_error *err)
{
    return lin_gpu_launched(lin_launch_seq(lin_gpu_stream(call), lin_seq_first(call),
                                           call->params[LIN_SEQ_STEP].real, call->output),
                            err);
}

static lin_status random_cells(lin_call *call, lin_error *err)
{
    void *seeds = NULL;
    lin_rand_range range = lin_rand_range_of(call);
    LIN_TRY(
        call->scratch(call, (size_t)lin_rand_part_count(range) * sizeof(uint64_t), &seeds, err));
    return lin_gpu_launched(
        lin_launch_random(lin_gpu_stream(call), lin_rand_of(call->params), seeds, range), err);
}

static lin_status take_rows(lin_call *call, lin_error *err)
{
    return lin_gpu_launched(lin_launch_take_rows(lin_gpu_stream(call), call->job), err);
}

static const lin_kernel kernels[] = {
    {"cellwise", cellwise},
    {"reduce_all", reduce_all},
    {"reduce_rows", reduce_rows},
    {"reduce_cols", reduce_cols},
    {"row_index", row_index},
    {"product", lin_gpu_product},
    {"sparse_product", lin_gpu_sparse_product},
    {"transpose", transpose},
    {"solve", lin_gpu_solve},
    {"seq", seq},
    {"rand", random_cells},
    {"take_rows", take_rows},
    {"fused", lin_gpu_fused},
    {0},
};

const lin_kernel *const lin_gpu_kernels[] = {kernels,
                                             lin_gpu_reordering_kernels,
                                             lin_gpu_image_kernels,
                                             lin_gpu_binning_kernels,
                                             lin_gpu_objective_kernels,
                                             lin_gpu_growth_kernels,
                                             lin_gpu_predict_kernels,
                                             NULL};
