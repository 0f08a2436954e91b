#include "cuda/images.h"

#include "cuda/gpu.h"

enum {
    BATCH_CELLS = 1 << 24
}; /* of patches and flat responses together, unless one image has more */

/* ---- Convolutions -------------------------------------------------------------------------- */

/* Some of the images. Whichever of the first three tiles is the result is written. */
typedef struct batch {
    lin_tile images, filters, responses;
    lin_tile patches, flat;
    lin_sliding window;
    bool is_first;
} batch;

typedef lin_status batch_fn(lin_call *call, const batch *part, lin_error *err);

static int stride_of(lin_tile tile)
{
    return (int)(tile.rows > 1 ? tile.stride : tile.cols);
}

/* out = left %*% right + kept * out, where either factor may be transposed. cuBLAS sees each matrix
 * as its transpose, so the two change places. */
static lin_status multiply(lin_call *call, lin_tile left, cublasOperation_t on_left, lin_tile right,
                           cublasOperation_t on_right, double kept, lin_tile out, lin_error *err)
{
    const lin_blas *blas = &lin_gpu_enter(call->state)->blas;
    const double one = 1;
    int inner = (int)(on_left == CUBLAS_OP_T ? left.rows : left.cols);
    return lin_blas_check(blas->dgemm(blas->handle, on_right, on_left, (int)out.cols, (int)out.rows,
                                      inner, &one, right.data, stride_of(right), left.data,
                                      stride_of(left), &kept, out.data, stride_of(out)),
                          err);
}

static lin_status respond(lin_call *call, const batch *part, lin_error *err)
{
    LIN_TRY(lin_gpu_launched(
        lin_launch_patches(lin_gpu_stream(call), part->window, part->images, part->patches), err));
    LIN_TRY(
        multiply(call, part->filters, CUBLAS_OP_N, part->patches, CUBLAS_OP_N, 0, part->flat, err));
    return lin_gpu_launched(
        lin_launch_exchange(lin_gpu_stream(call), part->window.stops, part->flat, part->responses),
        err);
}

static lin_status back_to_images(lin_call *call, const batch *part, lin_error *err)
{
    LIN_TRY(lin_gpu_launched(
        lin_launch_exchange(lin_gpu_stream(call), part->window.stops, part->responses, part->flat),
        err));
    LIN_TRY(
        multiply(call, part->filters, CUBLAS_OP_T, part->flat, CUBLAS_OP_N, 0, part->patches, err));
    return lin_gpu_launched(
        lin_launch_unpatch(lin_gpu_stream(call), part->window, part->patches, part->images), err);
}

static lin_status back_to_filters(lin_call *call, const batch *part, lin_error *err)
{
    LIN_TRY(lin_gpu_launched(
        lin_launch_patches(lin_gpu_stream(call), part->window, part->images, part->patches), err));
    LIN_TRY(lin_gpu_launched(
        lin_launch_exchange(lin_gpu_stream(call), part->window.stops, part->responses, part->flat),
        err));
    return multiply(call, part->flat, CUBLAS_OP_N, part->patches, CUBLAS_OP_T,
                    part->is_first ? 0 : 1, part->filters, err);
}

static lin_status each_batch(lin_call *call, lin_tile images, lin_tile filters, lin_tile responses,
                             batch_fn *run, lin_error *err)
{
    lin_gpu *gpu = lin_gpu_enter(call->state);
    LIN_TRY(lin_blas_open(&gpu->blas, gpu->stream, &call->library_seconds, err));
    batch part = {.filters = filters, .window = lin_sliding_of(call->params)};
    int64_t image_cells = (filters.rows + filters.cols) * part.window.stops;
    int64_t most = LIN_MIN(LIN_MAX(BATCH_CELLS / image_cells, 1), images.rows);
    void *space = NULL;
    LIN_TRY(call->scratch(call, (size_t)(most * image_cells) * sizeof(double), &space, err));

    for (int64_t first = 0; first < images.rows; first += most) {
        int64_t count = LIN_MIN(most, images.rows - first), cols = count * part.window.stops;
        part.is_first = first == 0;
        part.images = lin_tile_part(images, first, 0, count, images.cols);
        part.responses = lin_tile_part(responses, first, 0, count, responses.cols);
        part.patches = (lin_tile){space, filters.cols, cols, cols, 0};
        part.flat =
            (lin_tile){part.patches.data + filters.cols * cols, filters.rows, cols, cols, 0};
        LIN_TRY(run(call, &part, err));
    }
    return LIN_OK;
}

static lin_status convolve(lin_call *call, lin_error *err)
{
    return each_batch(call, call->inputs[0], call->inputs[1], call->output, respond, err);
}

static lin_status convolve_data(lin_call *call, lin_error *err)
{
    return each_batch(call, call->output, call->inputs[1], call->inputs[0], back_to_images, err);
}

static lin_status convolve_filters(lin_call *call, lin_error *err)
{
    if (call->inputs[0].rows > 0)
        return each_batch(call, call->inputs[0], call->output, call->inputs[1], back_to_filters,
                          err);
    const lin_tile zero = {NULL, 1, 1, 1, 0};
    return lin_gpu_launched(
        lin_launch_cellwise(lin_gpu_stream(call), LIN_CELL_COPY, &zero, 1, call->output), err);
}

/* ---- Pooling and biases -------------------------------------------------------------------- */

static lin_status pool(lin_call *call, lin_error *err)
{
    return lin_gpu_launched(lin_launch_pool(lin_gpu_stream(call), lin_sliding_of(call->params),
                                            (lin_cell_fn)call->variant, call->inputs[0],
                                            call->output),
                            err);
}

static lin_status pool_backward(lin_call *call, lin_error *err)
{
    lin_sliding window = lin_sliding_of(call->params);
    lin_tile gradient = call->inputs[1],
             winners = {NULL, gradient.rows, gradient.cols, gradient.cols, 0};
    if (call->variant == LIN_CELL_MAX) {
        void *space = NULL;
        LIN_TRY(call->scratch(call, (size_t)(winners.rows * winners.cols) * sizeof(double), &space,
                              err));
        winners.data = space;
        LIN_TRY(lin_gpu_launched(
            lin_launch_pool_winners(lin_gpu_stream(call), window, call->inputs[0], winners), err));
    }
    return lin_gpu_launched(
        lin_launch_unpool(lin_gpu_stream(call), window, winners, gradient, call->output), err);
}

static lin_status bias(lin_call *call, lin_error *err)
{
    return lin_gpu_launched(lin_launch_bias(lin_gpu_stream(call), (lin_cell_fn)call->variant,
                                            call->inputs[0], call->inputs[1], call->output),
                            err);
}

const lin_kernel lin_gpu_image_kernels[] = {
    {"convolve", convolve},
    {"convolve_data", convolve_data},
    {"convolve_filters", convolve_filters},
    {"pool", pool},
    {"pool_backward", pool_backward},
    {"bias", bias},
    {0},
};
