/* ops_reordering.c: operators that choose rows, columns or cells. reordering.h has their kernels.
 */
#include "graph/operators.h"
#include "graph/reordering.h"

static lin_status shape_same(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    (void)err;
    *out = signature->inputs[0];
    return LIN_OK;
}

static lin_status shape_triangle(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    (void)err;
    out->rows = signature->inputs[0].rows;
    out->cols = signature->inputs[0].cols;
    return LIN_OK;
}

static lin_status shape_take_rows(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    if (signature->inputs[0].cols != 1)
        return lin_fail(err, LIN_ERR_SHAPE, "row numbers must be a column, not %s",
                        lin_describe_input(signature, 0).text);
    out->rows = signature->inputs[0].rows;
    out->cols = signature->inputs[1].cols;
    return LIN_OK;
}

static lin_cost cost_take_rows(const lin_signature *signature, lin_shape result)
{
    (void)signature;
    return (lin_cost){.bytes = 2 * sizeof(double) * lin_shape_cells(result)};
}

static lin_status shape_compact(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    lin_shape x = signature->inputs[0], select = signature->inputs[1];
    bool columns = signature->params[LIN_COMPACT_COLUMNS].integer;
    int64_t kept = signature->params[LIN_COMPACT_KEPT].integer;
    if ((select.rows != 1 && select.cols != 1) ||
        select.rows * select.cols != (columns ? x.cols : x.rows))
        return lin_fail(
            err, LIN_ERR_SHAPE,
            "removeEmpty: select must be a vector with a cell for each %s of %s, not %s",
            columns ? "column" : "row", lin_describe_input(signature, 0).text,
            lin_describe_input(signature, 1).text);
    out->rows = columns ? x.rows : kept;
    out->cols = columns ? kept : x.cols;
    return lin_matrix_check_size(out->rows, out->cols, err);
}

static lin_status shape_order(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    lin_shape by = signature->inputs[1];
    if ((by.rows != 1 && by.cols != 1) || lin_shape_cells(by) == 0)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "order: by must be a column's number or a vector of them, not %s",
                        lin_describe_input(signature, 1).text);
    *out = signature->inputs[0];
    if (signature->params[LIN_ORDER_INDEXES].integer) *out = (lin_shape){out->rows, 1, out->rows};
    return LIN_OK;
}

static lin_cost cost_order(const lin_signature *signature, lin_shape result)
{
    lin_cost cost = lin_cost_one_pass(signature, result);
    cost.cell_flops += 100 * (double)result.rows * lin_shape_cells(signature->inputs[1]);
    return cost;
}

static const lin_op rows[] = {
    {LIN_KERNEL_ROW("rev", "rev", 1, NULL, shape_same, lin_cost_one_pass, "rotate",
                    "The rows in reverse."),
     .flags = LIN_OP_PURE, .variant = LIN_ROTATE_REVERSE},
    {LIN_KERNEL_ROW("roll", "roll", 1, "i", shape_same, lin_cost_one_pass, "rotate",
                    "The rows moved down, with the last ones brought to the top."),
     .flags = LIN_OP_PURE, .variant = LIN_ROTATE_SHIFT},
    {LIN_KERNEL_ROW("takeRows", "takeRows", 2, NULL, shape_take_rows, cost_take_rows,
                    "take_rows_at", "`table(seq(1, n), y) %*% X`, without forming the table."),
     .flags = LIN_OP_PURE | LIN_OP_WHOLE_RIGHT, .split = LIN_SPLIT_MAP_ROWS},
    {LIN_KERNEL_ROW("removeEmpty", "rmempty", 2, "ii", shape_compact, lin_cost_one_pass, "compact",
                    "The rows or columns that are selected, by default those that are not all 0."),
     .flags = LIN_OP_PURE},
    {LIN_KERNEL_ROW("order", "rsort", 2, "ii", shape_order, cost_order, "order",
                    "The rows, or their numbers, sorted by some columns. Ties keep their order."),
     .flags = LIN_OP_PURE | LIN_OP_MAY_FAIL},
    {LIN_KERNEL_ROW("lower.tri", "lowertri", 1, "ii", shape_triangle, lin_cost_one_pass, "triangle",
                    "Ones, or the cells themselves, below the diagonal."),
     .flags = LIN_OP_PURE, .variant = LIN_LOWER_TRIANGLE},
    {LIN_KERNEL_ROW("upper.tri", "uppertri", 1, "ii", shape_triangle, lin_cost_one_pass, "triangle",
                    "Ones, or the cells themselves, above the diagonal."),
     .flags = LIN_OP_PURE, .variant = LIN_UPPER_TRIANGLE},
};

lin_status lin_register_reordering(lin_registry *registry, lin_error *err)
{
    return lin_registry_add(registry, rows, LIN_COUNT(rows), err);
}
