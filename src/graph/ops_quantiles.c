/* ops_quantiles.c: operators on ranks, and distributions.h's. One sorts, so that the others share
 * its work.
 *
 *   kernel         inputs      params   result
 *   rank           x, weights           x sorted, beside the running sum of its whole weights
 *   quantile       ranked, p   average  the first value whose running weight reaches each share p
 *   middle_mean    ranked               the mean of the middle half of the weight */
#include "graph/distributions.h"
#include "graph/operators.h"

static lin_status shape_rank(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    lin_shape x = signature->inputs[0];
    if (x.cols != 1 || x.rows == 0)
        return lin_fail(err, LIN_ERR_SHAPE, "quantiles need a column of at least one cell, not %s",
                        lin_describe_input(signature, 0).text);
    if (!lin_shape_covers(signature->inputs[1], x))
        return lin_fail(err, LIN_ERR_SHAPE, "%s needs a weight for each cell, not %s",
                        lin_describe_input(signature, 0).text,
                        lin_describe_input(signature, 1).text);
    out->rows = x.rows;
    out->cols = 2;
    return LIN_OK;
}

static lin_cost cost_rank(const lin_signature *signature, lin_shape result)
{
    lin_cost cost = lin_cost_one_pass(signature, result);
    cost.cell_flops *= 50;
    return cost;
}

static lin_status shape_of_ranked(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    if (signature->inputs[0].cols != 2 || signature->inputs[0].rows == 0)
        return lin_fail(err, LIN_ERR_SHAPE, "%s needs ranked values, not %s", signature->op->name,
                        lin_describe_input(signature, 0).text);
    bool has_shares = signature->op->arity > 1;
    out->rows = has_shares ? signature->inputs[1].rows : 1;
    out->cols = has_shares ? signature->inputs[1].cols : 1;
    return LIN_OK;
}

static lin_status shape_distribution(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    int64_t family = signature->params[0].integer;
    if (family < LIN_FAMILY_NORMAL || family > LIN_FAMILY_FISHER)
        return lin_fail(err, LIN_ERR_ARGUMENT, "%s: unknown distribution", signature->op->name);
    out->rows = signature->inputs[0].rows;
    out->cols = signature->inputs[0].cols;
    return LIN_OK;
}

static lin_cost cost_distribution(const lin_signature *signature, lin_shape result)
{
    lin_cost cost = lin_cost_one_pass(signature, result);
    cost.cell_flops *= signature->op->variant ? 6000 : 100;
    return cost;
}

static const lin_op rows[] = {
    {LIN_KERNEL_ROW("rank", "qsort", 2, NULL, shape_rank, cost_rank, "rank",
                    "A column sorted, beside the running sum of its weights."),
     .flags = LIN_OP_PURE | LIN_OP_MAY_FAIL},
    {LIN_KERNEL_ROW("quantile", "qpick", 2, "i", shape_of_ranked, lin_cost_one_pass, "quantile",
                    "The values that given shares of a column do not exceed."),
     .flags = LIN_OP_PURE | LIN_OP_MAY_FAIL},
    {LIN_KERNEL_ROW("interQuartileMean", "iqm", 1, NULL, shape_of_ranked, lin_cost_one_pass,
                    "middle_mean", "The mean of the middle half of a column."),
     .flags = LIN_OP_PURE},
    {LIN_KERNEL_ROW("cdf", "cdf", 1, "irr", shape_distribution, cost_distribution, "distribution",
                    "The probability of at most each cell."),
     .flags = LIN_OP_PURE, .split = LIN_SPLIT_MAP_ROWS},
    {LIN_KERNEL_ROW("icdf", "invcdf", 1, "irr", shape_distribution, cost_distribution,
                    "distribution", "The inverse of `cdf`."),
     .flags = LIN_OP_PURE, .split = LIN_SPLIT_MAP_ROWS, .variant = 1},
};

lin_status lin_register_quantiles(lin_registry *registry, lin_error *err)
{
    return lin_registry_add(registry, rows, LIN_COUNT(rows), err);
}
