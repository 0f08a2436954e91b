/* ops_images.c: the operators of convolutional networks. images.h has their kernels. */
#include "graph/images.h"
#include "graph/operators.h"

#include <inttypes.h>

/* ---- Shapes -------------------------------------------------------------------------------- */

static lin_status check_window(const lin_signature *signature, lin_sliding *out, lin_error *err)
{
    const char *name = signature->op->name;
    double padded_cells = 1;
    for (const lin_param *axis = signature->params; axis < signature->params + 2; axis++) {
        int64_t image = axis[LIN_WINDOW_IMAGE].integer, size = axis[LIN_WINDOW_SIZE].integer;
        int64_t stride = axis[LIN_WINDOW_STRIDE].integer,
                padding = axis[LIN_WINDOW_PADDING].integer;
        if (image < 1 || size < 1 || stride < 1 || stride > LIN_MAX_EXTENT || padding < 0)
            return lin_fail(err, LIN_ERR_ARGUMENT,
                            "%s: sizes and strides must be from 1 to %d, and padding at least 0",
                            name, LIN_MAX_EXTENT);
        double padded = (double)image + 2 * (double)padding;
        if ((double)size > padded)
            return lin_fail(err, LIN_ERR_SHAPE,
                            "%s: a window of %" PRId64 " does not fit an image of %" PRId64
                            " with a padding of %" PRId64,
                            name, size, image, padding);
        padded_cells *= padded;
    }
    if (padded_cells > LIN_MAX_EXTENT)
        return lin_fail(err, LIN_ERR_SHAPE, "%s: a padded image has more than %d cells", name,
                        LIN_MAX_EXTENT);
    *out = lin_sliding_of(signature->params);
    return LIN_OK;
}

/* How many channels of `down` x `across` cells each row of an input has. */
static lin_status count_channels(const lin_signature *signature, int input, int down, int across,
                                 int64_t *out, lin_error *err)
{
    int64_t cols = signature->inputs[input].cols;
    *out = cols / (down * across);
    if (cols > 0 && cols % (down * across) == 0) return LIN_OK;
    return lin_fail(err, LIN_ERR_SHAPE, "%s: the rows of %s do not hold channels of %d x %d",
                    signature->op->name, lin_describe_input(signature, input).text, down, across);
}

static lin_status expect_shape(const lin_signature *signature, int input, int64_t rows,
                               int64_t cols, lin_error *err)
{
    lin_shape shape = signature->inputs[input];
    if (shape.rows == rows && shape.cols == cols) return LIN_OK;
    return lin_fail(err, LIN_ERR_SHAPE, "%s needs %" PRId64 " x %" PRId64 " to go with %s, not %s",
                    signature->op->name, rows, cols, lin_describe_input(signature, 1 - input).text,
                    lin_describe_input(signature, input).text);
}

/* For the operators whose first input is the images. */
static lin_status check_images(const lin_signature *signature, lin_sliding *window,
                               int64_t *channels, lin_error *err)
{
    LIN_TRY(check_window(signature, window, err));
    return count_channels(signature, 0, window->down.image, window->across.image, channels, err);
}

static lin_status shape_convolve(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    lin_sliding window;
    int64_t channels, filters = signature->inputs[1].rows;
    LIN_TRY(check_images(signature, &window, &channels, err));
    out->rows = signature->inputs[0].rows;
    out->cols = filters * window.stops;
    return expect_shape(signature, 1, filters, channels * window.cells, err);
}

static lin_status shape_convolve_data(const lin_signature *signature, lin_shape *out,
                                      lin_error *err)
{
    lin_sliding window;
    int64_t channels, filters;
    LIN_TRY(check_window(signature, &window, err));
    LIN_TRY(count_channels(signature, 0, window.down.stops, window.across.stops, &filters, err));
    LIN_TRY(count_channels(signature, 1, window.down.size, window.across.size, &channels, err));
    out->rows = signature->inputs[0].rows;
    out->cols = channels * window.image_cells;
    return expect_shape(signature, 0, out->rows, signature->inputs[1].rows * window.stops, err);
}

static lin_status shape_convolve_filters(const lin_signature *signature, lin_shape *out,
                                         lin_error *err)
{
    lin_sliding window;
    int64_t channels;
    LIN_TRY(check_images(signature, &window, &channels, err));
    LIN_TRY(count_channels(signature, 1, window.down.stops, window.across.stops, &out->rows, err));
    out->cols = channels * window.cells;
    return expect_shape(signature, 1, signature->inputs[0].rows, signature->inputs[1].cols, err);
}

static lin_status shape_pool(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    lin_sliding window;
    int64_t channels;
    LIN_TRY(check_images(signature, &window, &channels, err));
    out->rows = signature->inputs[0].rows;
    out->cols = channels * window.stops;
    return LIN_OK;
}

static lin_status shape_pool_backward(const lin_signature *signature, lin_shape *out,
                                      lin_error *err)
{
    LIN_TRY(shape_pool(signature, out, err));
    LIN_TRY(expect_shape(signature, 1, out->rows, out->cols, err));
    out->cols = signature->inputs[0].cols;
    return LIN_OK;
}

static lin_status shape_bias(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    lin_shape x = signature->inputs[0], bias = signature->inputs[1];
    if (bias.cols != 1 || bias.rows == 0 || x.cols % bias.rows != 0)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "%s needs a column with a cell for each channel of %s, not %s\n"
                        "Its rows must divide the number of columns.",
                        signature->op->name, lin_describe_input(signature, 0).text,
                        lin_describe_input(signature, 1).text);
    out->rows = x.rows;
    out->cols = x.cols;
    return LIN_OK;
}

/* ---- Costs --------------------------------------------------------------------------------- */

/* Each way is a product with the images' patches, which are written out first. */
static lin_cost cost_of_patches(const lin_signature *signature, lin_shape result, lin_shape filters)
{
    double patches = (double)signature->inputs[0].rows * lin_sliding_of(signature->params).stops *
                     (double)filters.cols;
    lin_cost cost = lin_cost_one_pass(signature, result);
    cost.cell_flops += 2 * patches;
    cost.product_flops = 2 * patches * (double)filters.rows;
    return cost;
}

static lin_cost cost_with_filters(const lin_signature *signature, lin_shape result)
{
    return cost_of_patches(signature, result, signature->inputs[1]);
}

static lin_cost cost_for_filters(const lin_signature *signature, lin_shape result)
{
    return cost_of_patches(signature, result, result);
}

static lin_cost cost_pool(const lin_signature *signature, lin_shape result)
{
    lin_sliding window = lin_sliding_of(signature->params);
    lin_cost cost = lin_cost_one_pass(signature, result);
    cost.cell_flops = 4 * lin_shape_cells(signature->inputs[0]) / window.image_cells *
                      window.stops * window.cells;
    return cost;
}

#define WINDOWED(name, opcode, arity, shape, cost, kernel, doc)                                    \
    LIN_KERNEL_ROW(name, opcode, arity, "iiiiiiii", shape, cost, kernel, doc)
#define POOLING(name, opcode, arity, shape, kernel, fn, doc)                                       \
    {                                                                                              \
        WINDOWED(name, opcode, arity, shape, cost_pool, kernel, doc),                              \
            .flags = LIN_OP_PURE, .split = LIN_SPLIT_MAP_ROWS, .variant = (fn)                     \
    }
#define BIAS(name, fn, doc)                                                                        \
    {                                                                                              \
        LIN_KERNEL_ROW(name, name, 2, NULL, shape_bias, lin_cost_one_pass, "bias", doc),           \
            .flags = LIN_OP_PURE | LIN_OP_WHOLE_RIGHT, .split = LIN_SPLIT_MAP_ROWS,                \
            .variant = (fn)                                                                        \
    }

static const lin_op rows[] = {
    {WINDOWED("conv2d", "conv2d", 2, shape_convolve, cost_with_filters, "convolve",
              "Images, one to a row, correlated with filters."),
     .flags = LIN_OP_PURE | LIN_OP_ROUNDS | LIN_OP_WHOLE_RIGHT, .split = LIN_SPLIT_MAP_ROWS},
    {WINDOWED("conv2d_backward_data", "conv2d_backward_data", 2, shape_convolve_data,
              cost_with_filters, "convolve_data", "The gradient of `conv2d` by its images."),
     .flags = LIN_OP_PURE | LIN_OP_ROUNDS | LIN_OP_WHOLE_RIGHT, .split = LIN_SPLIT_MAP_ROWS},
    {WINDOWED("conv2d_backward_filter", "conv2d_backward_filter", 2, shape_convolve_filters,
              cost_for_filters, "convolve_filters", "The gradient of `conv2d` by its filters."),
     .flags = LIN_OP_PURE | LIN_OP_ROUNDS, .split = LIN_SPLIT_FOLD_ROWS, .fold = LIN_CELL_ADD},
    POOLING("max_pool", "maxpooling", 1, shape_pool, "pool", LIN_CELL_MAX,
            "The largest cell of each window."),
    POOLING("avg_pool", "avgpooling", 1, shape_pool, "pool", LIN_CELL_ADD,
            "The mean of each window."),
    POOLING("max_pool_backward", "maxpooling_backward", 2, shape_pool_backward, "pool_backward",
            LIN_CELL_MAX, "The gradient of `max_pool`. The first of equal cells gets it."),
    POOLING("avg_pool_backward", "avgpooling_backward", 2, shape_pool_backward, "pool_backward",
            LIN_CELL_ADD, "The gradient of `avg_pool`."),
    BIAS("bias_add", LIN_CELL_ADD, "Each channel plus a number of its own."),
    BIAS("bias_multiply", LIN_CELL_MULTIPLY, "Each channel times a number of its own."),
};

lin_status lin_register_images(lin_registry *registry, lin_error *err)
{
    return lin_registry_add(registry, rows, LIN_COUNT(rows), err);
}
