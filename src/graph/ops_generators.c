/* ops_generators.c: operators that make a matrix from its description. */
#include "graph/cell_math.h"
#include "graph/operators.h"
#include "graph/reordering.h"

#include <inttypes.h>

static lin_status shape_given(int64_t rows, int64_t cols, lin_shape *out, lin_error *err)
{
    out->rows = rows;
    out->cols = cols;
    return lin_matrix_check_size(rows, cols, err);
}

static lin_status shape_fill(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    lin_shape cell = signature->inputs[0];
    if (cell.rows != 1 || cell.cols != 1)
        return lin_fail(err, LIN_ERR_SHAPE, "cannot fill a matrix with %s",
                        lin_describe_input(signature, 0).text);
    LIN_TRY(shape_given(signature->params[0].integer, signature->params[1].integer, out, err));
    if (cell.nonzeros != LIN_UNKNOWN) out->nonzeros = cell.nonzeros * out->rows * out->cols;
    return LIN_OK;
}

static lin_status shape_zeros(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    out->nonzeros = 0;
    return shape_given(signature->params[0].integer, signature->params[1].integer, out, err);
}

static lin_status shape_seq(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    return shape_given(signature->params[LIN_SEQ_ROWS].integer, 1, out, err);
}

static lin_status shape_rand(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    const lin_param *params = signature->params;
    double sparsity = params[LIN_RAND_SPARSITY].real, lambda = params[LIN_RAND_LAMBDA].real;
    const double most_lambda = 1e15; /* so that a double holds each count */
    int64_t pdf = params[LIN_RAND_PDF].integer;
    LIN_TRY(shape_given(params[LIN_RAND_ROWS].integer, params[LIN_RAND_COLS].integer, out, err));
    if (!(sparsity >= 0 && sparsity <= 1))
        return lin_fail(err, LIN_ERR_ARGUMENT, "rand: sparsity must be from 0 to 1, not %g",
                        sparsity);
    if (pdf != LIN_PDF_UNIFORM && pdf != LIN_PDF_NORMAL && pdf != LIN_PDF_POISSON)
        return lin_fail(err, LIN_ERR_ARGUMENT, "rand: unknown distribution");
    if (pdf == LIN_PDF_POISSON && !(lambda > 0 && lambda <= most_lambda))
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "rand: lambda must be above 0 and at most %g, not %g", most_lambda, lambda);
    out->nonzeros = (int64_t)(sparsity * lin_shape_cells(*out));
    return LIN_OK;
}

static lin_cost cost_rand(const lin_signature *signature, lin_shape result)
{
    const lin_param *params = signature->params;
    lin_cost cost = lin_cost_one_pass(signature, result);
    cost.cell_flops *= params[LIN_RAND_PDF].integer == LIN_PDF_UNIFORM ? 4 : 60;
    /* Such cells are drawn one after another within a block, some 20 in the time of a pivot. */
    if (params[LIN_RAND_PDF].integer == LIN_PDF_POISSON || params[LIN_RAND_SPARSITY].real < 1)
        cost.serial_steps = (double)(LIN_MIN(result.rows, 1000) * LIN_MIN(result.cols, 1000)) / 20;
    return cost;
}

static lin_status shape_sample(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    int64_t range = signature->params[LIN_SAMPLE_RANGE].integer;
    int64_t size = signature->params[LIN_SAMPLE_SIZE].integer;
    LIN_TRY(shape_given(size, 1, out, err));
    out->nonzeros = size;
    if (range < 1)
        return lin_fail(err, LIN_ERR_ARGUMENT, "sample: the range must be at least 1, not %" PRId64,
                        range);
    if (signature->params[LIN_SAMPLE_REPLACE].integer) return LIN_OK;
    if (size > range)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "cannot sample %" PRId64 " different numbers from 1 to %" PRId64
                        "\nTRUE as the third argument allows repeats.",
                        size, range);
    if (range > INT32_MAX)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "sample: without repeats, the range must be at most %d", INT32_MAX);
    return LIN_OK;
}

static lin_cost cost_sample(const lin_signature *signature, lin_shape result)
{
    const lin_param *params = signature->params;
    int64_t draws =
        params[LIN_SAMPLE_REPLACE].integer ? result.rows : params[LIN_SAMPLE_RANGE].integer;
    return lin_cost_serial(signature, result, 5e-9 * (double)draws);
}

static const lin_op rows[] = {
    {
        .name = "fill",
        .opcode = "fill",
        .doc = "A matrix whose cells are all the same.",
        .arity = 1,
        .params = "ii",
        .flags = LIN_OP_PURE | LIN_OP_CELLWISE,
        .shape = shape_fill,
        .cost = lin_cost_one_pass,
        .split = LIN_SPLIT_MAP_ROWS,
        .kernel = "cellwise",
        .variant = LIN_CELL_COPY,
    },
    {
        .name = "zeros",
        .opcode = "zeros",
        .doc = "A matrix of zeros.",
        .params = "ii",
        .flags = LIN_OP_PURE | LIN_OP_SPARSE,
        .shape = shape_zeros,
        .cost = lin_cost_one_pass,
        .split = LIN_SPLIT_MAP_ROWS,
    },
    {
        .name = "seq",
        .opcode = "seq",
        .doc = "A column that starts at a value and adds a step.",
        .params = "irr",
        .flags = LIN_OP_PURE,
        .shape = shape_seq,
        .cost = lin_cost_one_pass,
        .split = LIN_SPLIT_MAP_ROWS,
        .kernel = "seq",
    },
    {
        .name = "rand",
        .opcode = "rand",
        .doc = "SystemDS's random numbers for a seed: uniform, normal or Poisson.",
        .params = "iirrriri",
        .flags = LIN_OP_PURE | LIN_OP_ROUNDS,
        .shape = shape_rand,
        .cost = cost_rand,
        .split = LIN_SPLIT_MAP_ROWS,
        .kernel = "rand",
    },
    {LIN_KERNEL_ROW("sample", "sample", 0, "iiii", shape_sample, cost_sample, "sample",
                    "SystemDS's random choice of whole numbers for a seed."),
     .flags = LIN_OP_PURE},
};

lin_status lin_register_generators(lin_registry *registry, lin_error *err)
{
    return lin_registry_add(registry, rows, LIN_COUNT(rows), err);
}
