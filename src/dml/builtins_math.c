/* builtins_math.c: cell-wise functions and aggregates. */
#include "dml/builtins.h"

#include <string.h>

static lin_status refuse_shape(dml_machine *m, const dml_invocation *in, const char *needed)
{
    const dml_value *x = in->given[0];
    lin_signature signature = {.inputs = {x->node->shape}, .labels = {x->label}};
    return lin_fail(m->err, LIN_ERR_SHAPE, "%s needs a %s matrix, not %s", in->call->name, needed,
                    lin_describe_input(&signature, 0).text);
}

/* ---- Cell-wise functions ------------------------------------------------------------------- */

static const dml_signature one_value = {.parameters = {DML_NEEDS("x", DML_ANY)}};
static const dml_signature two_values = {
    .parameters = {DML_NEEDS("x", DML_ANY), DML_NEEDS("y", DML_ANY)}};
static const dml_signature choice = {
    .parameters = {DML_NEEDS("test", DML_ANY), DML_NEEDS("yes", DML_ANY), DML_NEEDS("no", DML_ANY)},
    .any_names = true};

static lin_status cellwise(dml_machine *m, const dml_invocation *in)
{
    for (size_t i = 0; i < in->count; i++)
        dml_push_copy(m, in->given[i]);
    return dml_cellwise(m, in->call->builtin->fn);
}

static const dml_signature value_and_base = {
    .parameters = {DML_NEEDS("x", DML_ANY), DML_TAKES("base", DML_ANY)}};

static lin_status logarithm(dml_machine *m, const dml_invocation *in)
{
    const dml_value *x = in->given[0], *base = in->given[1];
    dml_push_copy(m, x);
    LIN_TRY(dml_cellwise(m, LIN_CELL_LOG));
    if (!base) return LIN_OK;

    dml_push_copy(m, base);
    LIN_TRY(dml_cellwise(m, LIN_CELL_LOG));
    LIN_TRY(dml_cellwise(m, LIN_CELL_DIVIDE));
    /* SystemDS treats it like * and %/%: two integers give an integer. */
    if (x->type != DML_INTEGER || base->type != DML_INTEGER) return LIN_OK;
    return dml_convert(m, dml_top(m, 1), DML_INTEGER, "the logarithm");
}

static const dml_signature comparison = {
    .parameters = {DML_NEEDS("x", DML_ANY), DML_NEEDS("y", DML_ANY), DML_NEEDS("op", DML_STRING)}};

static lin_status predicate(dml_machine *m, const dml_invocation *in)
{
    const char *name = in->given[2]->string->text;
    dml_push_copy(m, in->given[0]);
    dml_push_copy(m, in->given[1]);
    for (lin_cell_fn fn = LIN_CELL_EQUAL; fn <= LIN_CELL_GREATER_EQUAL; fn++)
        if (strcmp(name, dml_cellwise_name(fn)) == 0) return dml_cellwise(m, fn);
    return lin_fail(m->err, LIN_ERR_ARGUMENT, "\"%s\" is not a comparison\n%s", name,
                    "The comparisons are ==, !=, <, <=, > and >=.");
}

/* ---- Aggregates ---------------------------------------------------------------------------- */

static const dml_signature one_matrix = {.parameters = {DML_NEEDS("x", DML_MATRIX)}};
static const dml_signature several_values = {.parameters = {DML_NEEDS("x", DML_ANY)},
                                             .further = DML_FURTHER_UNNAMED};

static lin_status total(dml_machine *m, const dml_invocation *in)
{
    dml_push_copy(m, in->given[0]);
    return dml_apply(m, in->call->op, NULL, DML_DOUBLE);
}

/* min and max: of a matrix's cells, or cell by cell among several arguments. */
static lin_status extreme(dml_machine *m, const dml_invocation *in)
{
    if (in->count == 1) {
        LIN_TRY(dml_need_matrix(m, in->given[0], in->call->name));
        return total(m, in);
    }
    dml_push_copy(m, &in->values[0]);
    for (size_t i = 1; i < in->count; i++) {
        dml_push_copy(m, &in->values[i]);
        LIN_TRY(dml_cellwise(m, in->call->builtin->fn));
    }
    /* In SystemDS only a pair of integers gives an integer. */
    dml_value *result = dml_top(m, 1);
    if (in->count == 2 || result->type != DML_INTEGER) return LIN_OK;
    return dml_convert(m, result, DML_DOUBLE, in->call->name);
}

static lin_status trace(dml_machine *m, const dml_invocation *in)
{
    lin_shape shape = in->given[0]->node->shape;
    if (shape.rows != shape.cols) return refuse_shape(m, in, "square");
    dml_push_copy(m, in->given[0]);
    LIN_TRY(dml_apply(m, m->ops.diagonal_of, NULL, DML_MATRIX));
    return dml_apply(m, in->call->op, NULL, DML_DOUBLE);
}

/* ---- Moments ------------------------------------------------------------------------------- */

/* The row's operator is the sum over all cells, over each row or over each column. */
static bool sums_all(const dml_invocation *in)
{
    return strcmp(in->call->builtin->op, "sum") == 0;
}

/* X -- the sums of X, which has the shape `whole`, each over `lost` fewer than its terms.
 * As in SystemDS, a row or column with too few terms gives 0, and an empty matrix gives NaN. */
static lin_status average(dml_machine *m, const dml_invocation *in, lin_shape whole, double lost)
{
    LIN_TRY(dml_apply(m, in->call->op, NULL, sums_all(in) ? DML_DOUBLE : DML_MATRIX));
    double cells = lin_shape_cells(whole);
    if (cells == 0) return dml_cellwise_with(m, LIN_CELL_DIVIDE, sums_all(in) ? 0 : 1);
    double terms = cells / lin_shape_cells(dml_top(m, 1)->node->shape);
    return dml_cellwise_with(m, LIN_CELL_DIVIDE, fmax(terms - lost, 1));
}

static lin_status mean(dml_machine *m, const dml_invocation *in)
{
    lin_shape whole = in->given[0]->node->shape;
    dml_push_copy(m, in->given[0]);
    return average(m, in, whole, 0);
}

static const dml_signature matrix_and_weights = {
    .parameters = {DML_NEEDS("x", DML_MATRIX), DML_TAKES("weights", DML_MATRIX)}};

static lin_status weighted_mean(dml_machine *m, const dml_invocation *in)
{
    const dml_value *x = in->given[0], *weights = in->given[1];
    if (!weights) return mean(m, in);
    lin_shape shape = x->node->shape, weights_shape = weights->node->shape;
    if (shape.rows != weights_shape.rows || shape.cols != weights_shape.cols)
        return lin_fail(m->err, LIN_ERR_SHAPE, "%s needs one weight for each cell", in->call->name);

    dml_push_copy(m, x);
    dml_push_copy(m, weights);
    LIN_TRY(dml_cellwise(m, LIN_CELL_MULTIPLY));
    LIN_TRY(dml_apply(m, in->call->op, NULL, DML_DOUBLE));
    dml_push_copy(m, weights);
    LIN_TRY(dml_apply(m, in->call->op, NULL, DML_DOUBLE));
    return dml_cellwise(m, LIN_CELL_DIVIDE);
}

/* Pushes (X != 0) * the means. */
static lin_status push_stored_means(dml_machine *m, const dml_invocation *in)
{
    dml_push_copy(m, in->given[0]);
    LIN_TRY(dml_cellwise_with(m, LIN_CELL_NOT_EQUAL, 0));
    LIN_TRY(mean(m, in));
    return dml_cellwise(m, LIN_CELL_MULTIPLY);
}

/* Pushes the squared deviations of the zeros: their number, times the mean, times the mean. */
static lin_status push_squares_of_zeros(dml_machine *m, const dml_invocation *in, double terms)
{
    dml_push(m, dml_double(terms));
    dml_push_copy(m, in->given[0]);
    LIN_TRY(dml_cellwise_with(m, LIN_CELL_NOT_EQUAL, 0));
    LIN_TRY(dml_apply(m, in->call->op, NULL, sums_all(in) ? DML_DOUBLE : DML_MATRIX));
    LIN_TRY(dml_cellwise(m, LIN_CELL_SUBTRACT));
    for (int i = 0; i < 2; i++) {
        LIN_TRY(mean(m, in));
        LIN_TRY(dml_cellwise(m, LIN_CELL_MULTIPLY));
    }
    return LIN_OK;
}

/* X less its means would be dense, so its zeros are taken apart. */
static lin_status sparse_variance(dml_machine *m, const dml_invocation *in)
{
    dml_push_copy(m, in->given[0]);
    LIN_TRY(push_stored_means(m, in));
    LIN_TRY(dml_cellwise(m, LIN_CELL_SUBTRACT));
    LIN_TRY(dml_cellwise_with(m, LIN_CELL_POWER, 2));
    LIN_TRY(dml_apply(m, in->call->op, NULL, sums_all(in) ? DML_DOUBLE : DML_MATRIX));
    double terms =
        lin_shape_cells(in->given[0]->node->shape) / lin_shape_cells(dml_top(m, 1)->node->shape);
    LIN_TRY(push_squares_of_zeros(m, in, terms));
    LIN_TRY(dml_cellwise(m, LIN_CELL_ADD));
    return dml_cellwise_with(m, LIN_CELL_DIVIDE, fmax(terms - 1, 1));
}

/* In two passes, so that a large mean does not swamp the deviations. */
static lin_status variance(dml_machine *m, const dml_invocation *in)
{
    lin_shape whole = in->given[0]->node->shape;
    if (in->given[0]->node->is_sparse) return sparse_variance(m, in);
    dml_push_copy(m, in->given[0]);
    LIN_TRY(mean(m, in));
    LIN_TRY(dml_cellwise(m, LIN_CELL_SUBTRACT));
    LIN_TRY(dml_cellwise_with(m, LIN_CELL_POWER, 2));
    return average(m, in, whole, 1);
}

static lin_status deviation(dml_machine *m, const dml_invocation *in)
{
    LIN_TRY(variance(m, in));
    return dml_cellwise(m, LIN_CELL_SQRT);
}

const dml_builtin dml_math_builtins[] = {
    {"abs", &one_value, cellwise, .fn = LIN_CELL_ABS},
    {"sign", &one_value, cellwise, .fn = LIN_CELL_SIGN},
    {"round", &one_value, cellwise, .fn = LIN_CELL_ROUND},
    {"floor", &one_value, cellwise, .fn = LIN_CELL_FLOOR},
    {"ceil", &one_value, cellwise, .fn = LIN_CELL_CEIL},
    {"ceiling", &one_value, cellwise, .fn = LIN_CELL_CEIL},
    {"sqrt", &one_value, cellwise, .fn = LIN_CELL_SQRT},
    {"exp", &one_value, cellwise, .fn = LIN_CELL_EXP},
    {"log", &value_and_base, .run = logarithm, .doc = "The natural logarithm, or that to a base."},
    {"sin", &one_value, cellwise, .fn = LIN_CELL_SIN},
    {"cos", &one_value, cellwise, .fn = LIN_CELL_COS},
    {"tan", &one_value, cellwise, .fn = LIN_CELL_TAN},
    {"asin", &one_value, cellwise, .fn = LIN_CELL_ASIN},
    {"acos", &one_value, cellwise, .fn = LIN_CELL_ACOS},
    {"atan", &one_value, cellwise, .fn = LIN_CELL_ATAN},
    {"sinh", &one_value, cellwise, .fn = LIN_CELL_SINH},
    {"cosh", &one_value, cellwise, .fn = LIN_CELL_COSH},
    {"tanh", &one_value, cellwise, .fn = LIN_CELL_TANH},
    {"is.na", &one_value, cellwise, .fn = LIN_CELL_IS_NAN},
    {"isNA", &one_value, cellwise, .fn = LIN_CELL_IS_NAN},
    {"is.nan", &one_value, cellwise, .fn = LIN_CELL_IS_NAN},
    {"isNaN", &one_value, cellwise, .fn = LIN_CELL_IS_NAN},
    {"is.infinite", &one_value, cellwise, .fn = LIN_CELL_IS_INFINITE},
    {"isInf", &one_value, cellwise, .fn = LIN_CELL_IS_INFINITE},
    {"xor", &two_values, cellwise, .fn = LIN_CELL_XOR},
    {"ifelse", &choice, cellwise, .fn = LIN_CELL_IF_ELSE},
    {"ppred", &comparison, .run = predicate, .doc = "A comparison such as `\">\"`, cell by cell."},

    {"min", &several_values, extreme, .op = "allMin", .fn = LIN_CELL_MIN,
     .doc = "The smallest cell of one matrix, or of several arguments cell by cell."},
    {"pmin", &several_values, extreme, .op = "allMin", .fn = LIN_CELL_MIN},
    {"max", &several_values, extreme, .op = "allMax", .fn = LIN_CELL_MAX,
     .doc = "The largest cell of one matrix, or of several arguments cell by cell."},
    {"pmax", &several_values, extreme, .op = "allMax", .fn = LIN_CELL_MAX},
    {"sum", &one_matrix, total, .op = "sum"},
    {"prod", &one_matrix, total, .op = "prod"},
    {"trace", &one_matrix, trace, .op = "sum", .doc = "Sum of the diagonal."},
    {"tr", &one_matrix, trace, .op = "sum"},
    {"rowSums", &one_matrix, dml_run_operator, .op = "rowSums"},
    {"rowProds", &one_matrix, dml_run_operator, .op = "rowProds"},
    {"rowMins", &one_matrix, dml_run_operator, .op = "rowMins"},
    {"rowMaxs", &one_matrix, dml_run_operator, .op = "rowMaxs"},
    {"rowIndexMin", &one_matrix, dml_run_operator, .op = "rowIndexMin"},
    {"rowIndexMax", &one_matrix, dml_run_operator, .op = "rowIndexMax"},
    {"colSums", &one_matrix, dml_run_operator, .op = "colSums"},
    {"colProds", &one_matrix, dml_run_operator, .op = "colProds"},
    {"colMins", &one_matrix, dml_run_operator, .op = "colMins"},
    {"colMaxs", &one_matrix, dml_run_operator, .op = "colMaxs"},

    {"mean", &matrix_and_weights, weighted_mean, .op = "sum", .doc = "Mean of all cells."},
    {"avg", &matrix_and_weights, weighted_mean, .op = "sum"},
    {"rowMeans", &one_matrix, mean, .op = "rowSums", .doc = "Mean of each row."},
    {"colMeans", &one_matrix, mean, .op = "colSums", .doc = "Mean of each column."},
    {"var", &one_matrix, variance, .op = "sum", .doc = "Sample variance of all cells."},
    {"rowVars", &one_matrix, variance, .op = "rowSums", .doc = "Sample variance of each row."},
    {"colVars", &one_matrix, variance, .op = "colSums", .doc = "Sample variance of each column."},
    {"sd", &one_matrix, deviation, .op = "sum", .doc = "The root of `var`."},
    {"rowSds", &one_matrix, deviation, .op = "rowSums", .doc = "The root of `rowVars`."},
    {"colSds", &one_matrix, deviation, .op = "colSums", .doc = "The root of `colVars`."},
    {0},
};
