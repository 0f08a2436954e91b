#include "cuda/reordering.h"

#include "cuda/gpu.h"

static lin_status pick(lin_call *call, lin_tile from, lin_picks picks, lin_error *err)
{
    return lin_gpu_launched(lin_launch_pick(lin_gpu_stream(call), picks, from, call->output), err);
}

static lin_status rotate(lin_call *call, lin_error *err)
{
    return pick(call, call->inputs[0], lin_picks_of_rotation(call), err);
}

static lin_status take_rows_at(lin_call *call, lin_error *err)
{
    lin_tile places = call->inputs[0];
    return pick(call, call->inputs[1], (lin_picks){.places = places.data, .step = places.stride},
                err);
}

static lin_status triangle(lin_call *call, lin_error *err)
{
    return lin_gpu_launched(lin_launch_triangle(lin_gpu_stream(call), lin_triangle_rule_of(call),
                                                call->inputs[0], call->output),
                            err);
}

static lin_status one_hot(lin_call *call, lin_error *err)
{
    return lin_gpu_launched(lin_launch_one_hot(lin_gpu_stream(call), call->inputs[0], call->output),
                            err);
}

static lin_status cumulate(lin_call *call, lin_cell_fn fn, bool down, lin_tile x, lin_tile out,
                           lin_error *err)
{
    void *space = NULL;
    size_t bytes = lin_cumulation_bytes(x, down);
    if (bytes > 0) LIN_TRY(call->scratch(call, bytes, &space, err));
    return lin_gpu_launched(lin_launch_cumulate(lin_gpu_stream(call), fn, down, x, space, out),
                            err);
}

static lin_status cumulate_down(lin_call *call, lin_error *err)
{
    return cumulate(call, (lin_cell_fn)call->variant, true, call->inputs[0], call->output, err);
}

static lin_status cumulate_right(lin_call *call, lin_error *err)
{
    return cumulate(call, (lin_cell_fn)call->variant, false, call->inputs[0], call->output, err);
}

/* The running count of selected rows says where each of the result's comes from. */
static lin_status compact(lin_call *call, lin_error *err)
{
    lin_tile select = call->inputs[1];
    int64_t length = select.rows * select.cols, kept = call->params[LIN_COMPACT_KEPT].integer;
    void *space = NULL;
    LIN_TRY(call->scratch(call, (size_t)(length + kept) * sizeof(double), &space, err));
    lin_tile counts = {space, length, 1, 1, 0}, places = {counts.data + length, kept, 1, 1, 0};
    LIN_TRY(lin_gpu_launched(lin_launch_flags(lin_gpu_stream(call), select, counts), err));
    if (length > 0) LIN_TRY(cumulate(call, LIN_CELL_ADD, true, counts, counts, err));
    LIN_TRY(lin_gpu_launched(lin_launch_places(lin_gpu_stream(call), counts, places), err));
    bool columns = call->params[LIN_COMPACT_COLUMNS].integer;
    return pick(call, call->inputs[0], (lin_picks){columns, places.data, .step = 1}, err);
}

const lin_kernel lin_gpu_reordering_kernels[] = {
    {"rotate", rotate},
    {"take_rows_at", take_rows_at},
    {"compact", compact},
    {"triangle", triangle},
    {"one_hot", one_hot},
    {"cumulate_down", cumulate_down},
    {"cumulate_right", cumulate_right},
    {0},
};
