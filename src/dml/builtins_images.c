/* builtins_images.c: convolution, pooling and biases, with SystemDS's lists of sizes. */
#include "dml/operations.h"
#include "graph/images.h"

#include <inttypes.h>

#define GEOMETRY(window)                                                                           \
    DML_NEEDS("input_shape", DML_LIST), DML_NEEDS(window, DML_LIST),                               \
        DML_TAKES("stride", DML_LIST), DML_TAKES("padding", DML_LIST)
#define MATRIX(name) DML_NEEDS(name, DML_MATRIX)

static const dml_signature convolution = {.parameters = {MATRIX("input"), MATRIX("filter"),
                                                         GEOMETRY("filter_shape"),
                                                         DML_TAKES("bias", DML_MATRIX)}};
static const dml_signature data_gradient = {
    .parameters = {MATRIX("filter"), MATRIX("dout"), GEOMETRY("filter_shape")}};
static const dml_signature filter_gradient = {
    .parameters = {MATRIX("input"), MATRIX("dout"), GEOMETRY("filter_shape")}};
static const dml_signature pooling = {.parameters = {MATRIX("input"), GEOMETRY("pool_size")}};
static const dml_signature pooling_gradient = {
    .parameters = {MATRIX("input"), MATRIX("dout"), GEOMETRY("pool_size")}};
static const dml_signature biasing = {.parameters = {MATRIX("input"), MATRIX("bias")}};

/* The lists follow the matrices. */
enum { INPUT_SHAPE, WINDOW_SHAPE, STRIDE, PADDING, BIAS };

typedef struct geometry {
    int64_t input[4];  /* images, channels, height, width */
    int64_t filter[4]; /* filters, channels, height, width */
    lin_param params[LIN_MAX_PARAMS];
} geometry;

static lin_status read_geometry(dml_machine *m, const dml_invocation *in, bool pools, geometry *out)
{
    dml_value *const *lists = in->given + in->call->op->arity;
    int64_t stride[] = {1, 1}, padding[] = {0, 0};
    LIN_TRY(dml_integers(m, lists[INPUT_SHAPE], "input_shape", 4, out->input));
    LIN_TRY(pools ? dml_integers(m, lists[WINDOW_SHAPE], "pool_size", 2, out->filter + 2)
                  : dml_integers(m, lists[WINDOW_SHAPE], "filter_shape", 4, out->filter));
    LIN_TRY(dml_integers(m, lists[STRIDE], "stride", 2, stride));
    LIN_TRY(dml_integers(m, lists[PADDING], "padding", 2, padding));
    for (int axis = 0; axis < 2; axis++) {
        out->params[LIN_WINDOW_IMAGE + axis].integer = out->input[2 + axis];
        out->params[LIN_WINDOW_SIZE + axis].integer = out->filter[2 + axis];
        out->params[LIN_WINDOW_STRIDE + axis].integer = stride[axis];
        out->params[LIN_WINDOW_PADDING + axis].integer = padding[axis];
    }
    return LIN_OK;
}

/* The operators go by the matrices alone, so this holds the lists to them. */
static lin_status check_listed(dml_machine *m, const char *list, const int64_t sizes[4],
                               int64_t channels, const dml_value *matrix)
{
    lin_shape shape = matrix->node->shape;
    double cols = (double)channels * (double)sizes[2] * (double)sizes[3];
    if (shape.rows == sizes[0] && (double)shape.cols == cols) return LIN_OK;
    return lin_fail(m->err, LIN_ERR_SHAPE, "%s describes a %" PRId64 " x %.0f matrix, not %s", list,
                    sizes[0], cols, dml_describe_matrix(matrix).text);
}

static lin_status check_images(dml_machine *m, const geometry *sizes, const dml_value *images)
{
    return check_listed(m, "input_shape", sizes->input, sizes->input[1], images);
}

/* As in SystemDS, the images decide the number of channels. */
static lin_status check_filters(dml_machine *m, const geometry *sizes, const dml_value *filters)
{
    return check_listed(m, "filter_shape", sizes->filter, sizes->input[1], filters);
}

/* -- the result, for an operator whose first input is the images */
static lin_status apply_to_images(dml_machine *m, const dml_invocation *in, const geometry *sizes)
{
    LIN_TRY(check_images(m, sizes, in->given[0]));
    for (int i = 0; i < in->call->op->arity; i++)
        dml_push_copy(m, in->given[i]);
    return dml_apply(m, in->call->op, sizes->params, DML_MATRIX);
}

static lin_status convolve(dml_machine *m, const dml_invocation *in)
{
    geometry sizes = {0};
    LIN_TRY(read_geometry(m, in, false, &sizes));
    LIN_TRY(check_filters(m, &sizes, in->given[1]));
    if (in->given[2 + BIAS])
        lin_engine_warn(lin_run_engine(m->run),
                        "conv2d ignores its bias, as SystemDS does; bias_add adds one");
    return apply_to_images(m, in, &sizes);
}

static lin_status gradient_by_filters(dml_machine *m, const dml_invocation *in)
{
    geometry sizes = {0};
    LIN_TRY(read_geometry(m, in, false, &sizes));
    LIN_TRY(apply_to_images(m, in, &sizes));
    return check_filters(m, &sizes, dml_top(m, 1));
}

static lin_status gradient_by_data(dml_machine *m, const dml_invocation *in)
{
    geometry sizes = {0};
    LIN_TRY(read_geometry(m, in, false, &sizes));
    LIN_TRY(check_filters(m, &sizes, in->given[0]));
    dml_push_copy(m, in->given[1]);
    dml_push_copy(m, in->given[0]);
    LIN_TRY(dml_apply(m, in->call->op, sizes.params, DML_MATRIX));
    return check_images(m, &sizes, dml_top(m, 1));
}

static lin_status pool(dml_machine *m, const dml_invocation *in)
{
    geometry sizes = {0};
    LIN_TRY(read_geometry(m, in, true, &sizes));
    return apply_to_images(m, in, &sizes);
}

const dml_builtin dml_image_builtins[] = {
    {"conv2d", &convolution, convolve, .op = "conv2d",
     .doc = "Images, one to a row, correlated with filters. The lists are `[images, channels, "
            "height, width]`, the same for filters, and `[down, across]`."},
    {"conv2d_backward_data", &data_gradient, gradient_by_data, .op = "conv2d_backward_data"},
    {"conv2d_backward_filter", &filter_gradient, gradient_by_filters,
     .op = "conv2d_backward_filter"},
    {"max_pool", &pooling, pool, .op = "max_pool"},
    {"avg_pool", &pooling, pool, .op = "avg_pool"},
    {"max_pool_backward", &pooling_gradient, pool, .op = "max_pool_backward"},
    {"avg_pool_backward", &pooling_gradient, pool, .op = "avg_pool_backward"},
    {"bias_add", &biasing, dml_run_operator, .op = "bias_add"},
    {"bias_multiply", &biasing, dml_run_operator, .op = "bias_multiply"},
    {0},
};
