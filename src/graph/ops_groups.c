/* ops_groups.c: operators that bring equal cells together. groups.h has their kernels.
 *
 * Where cells decide a shape, one operator measures it, and the next takes it as params. */
#include "graph/groups.h"
#include "graph/operators.h"

/* ---- Tables -------------------------------------------------------------------------------- */

static lin_status check_table_inputs(const lin_signature *signature, lin_error *err)
{
    for (int i = 1; i < signature->op->arity; i++)
        if (!lin_shape_covers(signature->inputs[i], signature->inputs[0]))
            return lin_fail(err, LIN_ERR_SHAPE, "table needs matrices of one shape, not %s and %s",
                            lin_describe_input(signature, 0).text,
                            lin_describe_input(signature, i).text);
    return LIN_OK;
}

static lin_status shape_table_size(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    out->rows = 1;
    out->cols = 2;
    return check_table_inputs(signature, err);
}

static lin_status shape_table(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    lin_shape a = signature->inputs[0];
    out->rows = signature->params[0].integer;
    out->cols = signature->params[1].integer;
    LIN_TRY(lin_matrix_check_size(out->rows, out->cols, err));
    out->nonzeros = LIN_MIN(a.rows * a.cols, out->rows * out->cols);
    return check_table_inputs(signature, err);
}

static lin_status shape_one_hot(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    lin_shape y = signature->inputs[0];
    if (y.cols != 1)
        return lin_fail(err, LIN_ERR_SHAPE, "labels must be a column, not %s",
                        lin_describe_input(signature, 0).text);
    *out = (lin_shape){y.rows, signature->params[0].integer,
                       signature->params[0].integer ? y.rows : 0};
    return LIN_OK;
}

static lin_cost cost_scatter(const lin_signature *signature, lin_shape result)
{
    return lin_cost_serial(signature, result, 2e-9 * lin_shape_cells(signature->inputs[0]));
}

/* ---- Aggregates of groups ------------------------------------------------------------------ */

static lin_status shape_aggregate(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    lin_shape x = signature->inputs[0], groups = signature->inputs[1];
    int64_t fn = signature->params[LIN_AGGREGATE_FN].integer;
    if (groups.rows != x.rows || groups.cols != 1)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "aggregate: groups must be a column with a cell for each row of %s, not %s",
                        lin_describe_input(signature, 0).text,
                        lin_describe_input(signature, 1).text);
    if (!lin_shape_covers(signature->inputs[2], groups))
        return lin_fail(
            err, LIN_ERR_SHAPE,
            "aggregate: weights must be a column with a cell for each row of %s, not %s",
            lin_describe_input(signature, 0).text, lin_describe_input(signature, 2).text);
    if (fn < 0 || fn >= LIN_GROUP_FNS)
        return lin_fail(err, LIN_ERR_ARGUMENT, "aggregate: unknown function");
    out->rows = signature->params[LIN_AGGREGATE_GROUPS].integer;
    out->cols = x.cols;
    return lin_matrix_check_size(out->rows, out->cols, err);
}

/* ---- Distinct values ----------------------------------------------------------------------- */

static lin_shape shape_of_lines(lin_shape x, int64_t line, int64_t length)
{
    if (line == LIN_LINE_ROW) return (lin_shape){x.rows, length, LIN_UNKNOWN};
    return (lin_shape){length, line == LIN_LINE_COLUMN ? x.cols : 1, LIN_UNKNOWN};
}

static lin_status shape_counts(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    (void)err;
    *out = shape_of_lines(signature->inputs[0], signature->op->variant, 1);
    return LIN_OK;
}

static lin_status shape_unique(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    int64_t line = signature->params[0].integer;
    if (line < 0 || line >= LIN_LINES)
        return lin_fail(err, LIN_ERR_ARGUMENT, "unique: unknown direction");
    *out = shape_of_lines(signature->inputs[0], line, signature->params[1].integer);
    return lin_matrix_check_size(out->rows, out->cols, err);
}

static lin_status shape_class_meet(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    lin_shape a = signature->inputs[0], b = signature->inputs[1];
    if (b.rows != a.rows && b.rows != 1)
        return lin_fail(
            err, LIN_ERR_SHAPE, "rowClassMeet needs one row, or as many as %s has, not %s",
            lin_describe_input(signature, 0).text, lin_describe_input(signature, 1).text);
    out->rows = 2 * a.rows;
    out->cols = LIN_MAX(a.cols, b.cols);
    return LIN_OK;
}

static lin_cost cost_hashing(const lin_signature *signature, lin_shape result)
{
    return lin_cost_serial(signature, result, 10e-9 * lin_shape_cells(signature->inputs[0]));
}

#define COUNT_DISTINCT(name, opcode, line, split_, doc)                                            \
    {                                                                                              \
        LIN_KERNEL_ROW(name, opcode, 1, NULL, shape_counts, cost_hashing, "count_distinct", doc),  \
            .flags = LIN_OP_PURE, .variant = (line), .split = (split_)                             \
    }

static const lin_op rows[] = {
    {LIN_KERNEL_ROW("tableSize", "tableSize", 3, NULL, shape_table_size, cost_scatter, "table_size",
                    "The rows and columns that a table needs."),
     .flags = LIN_OP_PURE | LIN_OP_MAY_FAIL},
    {LIN_KERNEL_ROW("table", "ctable", 3, "ii", shape_table, cost_scatter, "table",
                    "How often each pair of whole numbers occurs, or the sum of its weights."),
     .flags = LIN_OP_PURE | LIN_OP_SPARSE},
    {LIN_KERNEL_ROW("oneHot", "ctableexpand", 1, "i", shape_one_hot, lin_cost_one_pass, "one_hot",
                    "`table(seq(1, n), y)`."),
     .flags = LIN_OP_PURE, .split = LIN_SPLIT_MAP_ROWS},
    {LIN_KERNEL_ROW(
         "aggregate", "groupedagg", 3, "ii", shape_aggregate, cost_scatter, "aggregate",
         "A count, sum, mean, extreme, variance or central moment for each group of rows."),
     .flags = LIN_OP_PURE | LIN_OP_MAY_FAIL | LIN_OP_SPARSE},
    COUNT_DISTINCT("countDistinct", "uacd", LIN_LINE_ALL, LIN_SPLIT_NONE,
                   "How many different values there are."),
    COUNT_DISTINCT("rowCountDistinct", "uacdr", LIN_LINE_ROW, LIN_SPLIT_MAP_ROWS,
                   "How many different values each row has."),
    COUNT_DISTINCT("colCountDistinct", "uacdc", LIN_LINE_COLUMN, LIN_SPLIT_NONE,
                   "How many different values each column has."),
    {LIN_KERNEL_ROW("unique", "unique", 1, "ii", shape_unique, cost_hashing, "unique",
                    "The different values of a matrix, of each row or of each column, unsorted."),
     .flags = LIN_OP_PURE | LIN_OP_SPARSE},
    {LIN_KERNEL_ROW(
         "rowClassMeet", "rcm", 2, NULL, shape_class_meet, cost_hashing, "class_meet",
         "In each row, a label for each pair of non-zero classes, and how often the pair occurs."),
     .flags = LIN_OP_PURE | LIN_OP_SPARSE},
};

lin_status lin_register_groups(lin_registry *registry, lin_error *err)
{
    return lin_registry_add(registry, rows, LIN_COUNT(rows), err);
}
