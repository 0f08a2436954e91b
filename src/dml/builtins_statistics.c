/* builtins_statistics.c: quantiles and moments of a column, whose cells may have weights. */
#include "dml/operations.h"

#include <inttypes.h>

static const dml_signature column_and_weights = {
    .parameters = {DML_NEEDS("x", DML_MATRIX), DML_TAKES("weights", DML_MATRIX)}};

/* These are called with or without their middle argument, so by position the last may be second. */
static const dml_signature column_and_share = {.parameters = {DML_NEEDS("x", DML_MATRIX),
                                                              DML_TAKES("weights", DML_ANY),
                                                              DML_TAKES("p", DML_ANY)}};
static const dml_signature column_and_order = {.parameters = {DML_NEEDS("x", DML_MATRIX),
                                                              DML_TAKES("weights", DML_ANY),
                                                              DML_TAKES("order", DML_ANY)}};

static lin_status find_last(dml_machine *m, const dml_invocation *in, const dml_value **weights,
                            dml_value **last)
{
    *weights = in->given[2] ? in->given[1] : NULL;
    *last = in->given[2] ? in->given[2] : in->given[1];
    if (!*last)
        return lin_fail(m->err, LIN_ERR_ARGUMENT, "%s needs a value for %s", in->call->name,
                        in->call->builtin->signature->parameters[2].name);
    return *weights ? dml_need_matrix(m, *weights, in->call->name) : LIN_OK;
}

/* ---- Quantiles ----------------------------------------------------------------------------- */

static lin_status push_ranked(dml_machine *m, const dml_value *x, const dml_value *weights)
{
    dml_push_copy(m, x);
    dml_push_or(m, weights, 1);
    return dml_apply_named(m, "rank", NULL, DML_MATRIX);
}

/* ranked p -- its quantile. SystemDS averages neighbours for a scalar, but not for a matrix. */
static lin_status pick(dml_machine *m, const dml_invocation *in)
{
    bool is_scalar = dml_top(m, 1)->type != DML_MATRIX;
    if (is_scalar) LIN_TRY(dml_convert(m, dml_top(m, 1), DML_DOUBLE, "p"));
    const lin_param average[LIN_MAX_PARAMS] = {{.integer = is_scalar}};
    return dml_apply(m, in->call->op, average, is_scalar ? DML_DOUBLE : DML_MATRIX);
}

static lin_status quantile(dml_machine *m, const dml_invocation *in)
{
    const dml_value *weights;
    dml_value *share;
    LIN_TRY(find_last(m, in, &weights, &share));
    LIN_TRY(push_ranked(m, in->given[0], weights));
    dml_push_copy(m, share);
    return pick(m, in);
}

static lin_status median(dml_machine *m, const dml_invocation *in)
{
    LIN_TRY(push_ranked(m, in->given[0], in->given[1]));
    dml_push(m, dml_double(0.5));
    return pick(m, in);
}

static lin_status middle_mean(dml_machine *m, const dml_invocation *in)
{
    LIN_TRY(push_ranked(m, in->given[0], in->given[1]));
    return dml_apply(m, in->call->op, NULL, DML_DOUBLE);
}

/* The values at the places after p * total, and up to (1 - p) * total. */
static lin_status between_quantiles(dml_machine *m, const dml_invocation *in)
{
    const dml_value *weights;
    dml_value *share;
    LIN_TRY(find_last(m, in, &weights, &share));
    LIN_TRY(dml_convert_now(m, share, DML_DOUBLE, "p"));
    if (!(share->real >= 0 && share->real <= 0.5))
        return lin_fail(m->err, LIN_ERR_ARGUMENT, "%s: p must be from 0 to 0.5, not %g",
                        in->call->name, share->real);
    double total = (double)in->given[0]->node->shape.rows;
    LIN_TRY(push_ranked(m, in->given[0], weights));
    if (weights) {
        dml_push_copy(m, weights);
        LIN_TRY(dml_measure(m, "sum", &total));
    }
    double skipped = ceil(share->real * total), count = ceil((1 - share->real) * total) - skipped;
    const lin_param places[LIN_MAX_PARAMS] = {
        [LIN_SEQ_ROWS] = {.integer = LIN_MAX(dml_truncate(count), 0)},
        [LIN_SEQ_FROM] = {.real = skipped + 0.5},
        [LIN_SEQ_STEP] = {.real = 1}};
    LIN_TRY(dml_apply_named(m, "seq", places, DML_MATRIX));
    LIN_TRY(dml_cellwise_with(m, LIN_CELL_DIVIDE, total));
    return pick(m, in);
}

/* ---- Moments ------------------------------------------------------------------------------- */

/* They are made of sums and cell-wise operators, which are fused, streamed and placed as any are.
 */

static lin_status check_columns(dml_machine *m, const dml_invocation *in, const dml_value *other)
{
    const dml_value *x = in->given[0];
    if (x->node->shape.cols != 1)
        return lin_fail(m->err, LIN_ERR_SHAPE, "%s needs a column, not %s", in->call->name,
                        dml_describe_matrix(x).text);
    if (!other || (other->node->shape.rows == x->node->shape.rows && other->node->shape.cols == 1))
        return LIN_OK;
    return lin_fail(m->err, LIN_ERR_SHAPE, "%s needs columns of one length, not %s and %s",
                    in->call->name, dml_describe_matrix(x).text, dml_describe_matrix(other).text);
}

/* x -- its weighted sum, over `lost` less than the total weight. A lone observation gives 0. */
static lin_status average(dml_machine *m, const dml_value *weights, double lost)
{
    double rows = (double)dml_top(m, 1)->node->shape.rows;
    if (weights) {
        dml_push_copy(m, weights);
        LIN_TRY(dml_cellwise(m, LIN_CELL_MULTIPLY));
    }
    LIN_TRY(dml_apply_named(m, "sum", NULL, DML_DOUBLE));
    dml_push_or(m, weights, rows);
    if (weights) LIN_TRY(dml_apply_named(m, "sum", NULL, DML_DOUBLE));
    if (lost == 0) return dml_cellwise(m, LIN_CELL_DIVIDE);

    LIN_TRY(dml_cellwise_with(m, LIN_CELL_SUBTRACT, lost));
    dml_push(m, dml_double(0));
    dml_push(m, dml_double(INFINITY));
    LIN_TRY(dml_apply(m, m->ops.cellwise[LIN_CELL_REPLACE], NULL, DML_DOUBLE));
    return dml_cellwise(m, LIN_CELL_DIVIDE);
}

/* -- x less its mean */
static lin_status push_deviations(dml_machine *m, const dml_value *x, const dml_value *weights)
{
    dml_push_copy(m, x);
    dml_push_copy(m, x);
    LIN_TRY(average(m, weights, 0));
    return dml_cellwise(m, LIN_CELL_SUBTRACT);
}

static lin_status moment(dml_machine *m, const dml_invocation *in)
{
    const dml_value *x = in->given[0], *weights;
    dml_value *order;
    LIN_TRY(find_last(m, in, &weights, &order));
    LIN_TRY(check_columns(m, in, weights));
    LIN_TRY(dml_convert_now(m, order, DML_INTEGER, "order"));
    if (order->integer == 0) {
        dml_push_copy(m, x);
        return average(m, weights, 0);
    }
    if (order->integer < 2 || order->integer > 4)
        return lin_fail(m->err, LIN_ERR_ARGUMENT,
                        "%s: the order must be 2, 3, 4, or 0 for the mean, not %" PRId64,
                        in->call->name, order->integer);
    LIN_TRY(push_deviations(m, x, weights));
    for (int64_t k = 1; k < order->integer; k++) {
        LIN_TRY(push_deviations(m, x, weights));
        LIN_TRY(dml_cellwise(m, LIN_CELL_MULTIPLY));
    }
    return average(m, weights, 0);
}

static const dml_signature two_columns = {.parameters = {DML_NEEDS("x", DML_MATRIX),
                                                         DML_NEEDS("y", DML_MATRIX),
                                                         DML_TAKES("weights", DML_MATRIX)}};

static lin_status covariance(dml_machine *m, const dml_invocation *in)
{
    const dml_value *weights = in->given[2];
    LIN_TRY(check_columns(m, in, in->given[1]));
    LIN_TRY(check_columns(m, in, weights));
    LIN_TRY(push_deviations(m, in->given[0], weights));
    LIN_TRY(push_deviations(m, in->given[1], weights));
    LIN_TRY(dml_cellwise(m, LIN_CELL_MULTIPLY));
    return average(m, weights, 1);
}

const dml_builtin dml_statistics_builtins[] = {
    {"quantile", &column_and_share, quantile, .op = "quantile",
     .doc = "The value that the share `p` of a column does not exceed. `p` is needed, and may be a "
            "matrix. Weights are counts."},
    {"median", &column_and_weights, median, .op = "quantile", .doc = "`quantile(x, 0.5)`."},
    {"interQuantile", &column_and_share, between_quantiles, .op = "quantile",
     .doc = "The sorted values between the quantiles `p` and `1 - p`."},
    {"interQuartileMean", &column_and_weights, middle_mean, .op = "interQuartileMean"},
    {"moment", &column_and_order, moment, .doc = "A column's central moment of order 2, 3 or 4."},
    {"centralMoment", &column_and_order, .run = moment},
    {"cov", &two_columns, covariance, .doc = "The sample covariance of two columns."},
    {0},
};
