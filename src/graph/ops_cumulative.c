/* ops_cumulative.c: operators that give running results. cumulative.h has their kernels. */
#include "graph/cell_math.h"
#include "graph/operators.h"

static lin_status shape_running(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    (void)err;
    out->rows = signature->inputs[0].rows;
    out->cols = signature->inputs[0].cols;
    return LIN_OK;
}

static lin_status shape_sum_product(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    if (signature->inputs[0].cols != 2)
        return lin_fail(err, LIN_ERR_SHAPE, "cumsumprod needs two columns, not %s",
                        lin_describe_input(signature, 0).text);
    out->rows = signature->inputs[0].rows;
    out->cols = 1;
    return LIN_OK;
}

static lin_cost cost_running(const lin_signature *signature, lin_shape result)
{
    lin_cost cost = lin_cost_one_pass(signature, result);
    cost.cell_flops *= 8;
    return cost;
}

#define RUNNING(name, opcode, kernel, fn, flags_, doc)                                             \
    {                                                                                              \
        LIN_KERNEL_ROW(name, opcode, 1, NULL, shape_running, cost_running, kernel, doc),           \
            .flags = LIN_OP_PURE | (flags_), .variant = (fn)                                       \
    }

static const lin_op rows[] = {
    RUNNING("cumsum", "ucumk+", "cumulate_down", LIN_CELL_ADD, LIN_OP_ROUNDS,
            "Running sums down each column."),
    RUNNING("cummin", "ucummin", "cumulate_down", LIN_CELL_MIN, 0,
            "The smallest cell so far, down each column."),
    RUNNING("cummax", "ucummax", "cumulate_down", LIN_CELL_MAX, 0,
            "The largest cell so far, down each column."),
    RUNNING("cumprod", "ucum*", "cumprod", LIN_CELL_MULTIPLY, 0,
            "Running products down each column."),
    {LIN_KERNEL_ROW("rowcumsum", "urowcumk+", 1, NULL, shape_running, cost_running,
                    "cumulate_right", "Running sums along each row."),
     .flags = LIN_OP_PURE | LIN_OP_ROUNDS, .variant = LIN_CELL_ADD, .split = LIN_SPLIT_MAP_ROWS},
    {LIN_KERNEL_ROW("cumsumprod", "ucumk+*", 1, NULL, shape_sum_product, cost_running, "cumsumprod",
                    "The column `y` with `y[i] = x[i, 1] + x[i, 2] * y[i - 1]`."),
     .flags = LIN_OP_PURE},
};

lin_status lin_register_cumulative(lin_registry *registry, lin_error *err)
{
    return lin_registry_add(registry, rows, LIN_COUNT(rows), err);
}
