/* builtins_reordering.c: choosing rows, columns and cells. */
#include "dml/builtins_cleaning.h"
#include "dml/operations.h"
#include "graph/reordering.h"

static const dml_signature one_matrix = {.parameters = {DML_NEEDS("x", DML_MATRIX)}};
static const dml_signature roll_signature = {
    .parameters = {DML_NEEDS("x", DML_MATRIX), DML_NEEDS("shift", DML_INTEGER)}};

static lin_status roll(dml_machine *m, const dml_invocation *in)
{
    const lin_param shift[LIN_MAX_PARAMS] = {{.integer = in->given[1]->integer}};
    dml_push_copy(m, in->given[0]);
    return dml_apply(m, in->call->op, shift, DML_MATRIX);
}

static const dml_signature triangle_signature = {.parameters = {DML_NEEDS("target", DML_MATRIX),
                                                                DML_TAKES("diag", DML_BOOLEAN),
                                                                DML_TAKES("values", DML_BOOLEAN)}};

static lin_status triangle(dml_machine *m, const dml_invocation *in)
{
    const lin_param params[LIN_MAX_PARAMS] = {
        [LIN_TRIANGLE_DIAGONAL] = {.integer = dml_boolean_or(in->given[1], false)},
        [LIN_TRIANGLE_VALUES] = {.integer = dml_boolean_or(in->given[2], false)}};
    dml_push_copy(m, in->given[0]);
    return dml_apply(m, in->call->op, params, DML_MATRIX);
}

static const dml_signature order_signature = {
    .parameters = {DML_NEEDS("target", DML_MATRIX), DML_TAKES("by", DML_ANY),
                   DML_TAKES("decreasing", DML_BOOLEAN), DML_TAKES("index.return", DML_BOOLEAN)}};

static lin_status order(dml_machine *m, const dml_invocation *in)
{
    dml_value *by = in->given[1];
    if (by && by->type != DML_MATRIX) LIN_TRY(dml_convert(m, by, DML_DOUBLE, "by"));
    const lin_param params[LIN_MAX_PARAMS] = {
        [LIN_ORDER_DECREASING] = {.integer = dml_boolean_or(in->given[2], false)},
        [LIN_ORDER_INDEXES] = {.integer = dml_boolean_or(in->given[3], false)}};
    dml_push_copy(m, in->given[0]);
    dml_push_or(m, by, 1);
    return dml_apply(m, in->call->op, params, DML_MATRIX);
}

/* ---- removeEmpty() ------------------------------------------------------------------------- */

static const dml_signature remove_signature = {
    .parameters = {DML_NEEDS("target", DML_ANY), DML_NEEDS("margin", DML_STRING),
                   DML_TAKES("select", DML_MATRIX), DML_TAKES("empty.return", DML_BOOLEAN)}};

/* -- a vector that is not 0 where a row or column is to be kept */
static lin_status push_selection(dml_machine *m, const dml_invocation *in, bool columns)
{
    const dml_value *select = in->given[2];
    dml_push_copy(m, select ? select : in->given[0]);
    if (select) return LIN_OK;
    LIN_TRY(dml_cellwise_with(m, LIN_CELL_NOT_EQUAL, 0));
    return dml_apply_named(m, columns ? "colSums" : "rowSums", NULL, DML_MATRIX);
}

static lin_status remove_empty(dml_machine *m, const dml_invocation *in)
{
    static const char *const margins[] = {"rows", "cols"};
    int columns = 0;
    LIN_TRY(dml_choose(m, in->given[1], "margin", margins, LIN_COUNT(margins), &columns));
    if (in->given[0]->type == DML_FRAME) return dml_remove_empty_from_frame(m, in, columns);
    LIN_TRY(dml_need_matrix(m, in->given[0], in->call->name));
    dml_push_copy(m, in->given[0]);
    LIN_TRY(push_selection(m, in, columns));

    double kept;
    dml_push_copy(m, dml_top(m, 1));
    LIN_TRY(dml_cellwise_with(m, LIN_CELL_NOT_EQUAL, 0));
    LIN_TRY(dml_measure(m, "sum", &kept));
    bool keeps_all = kept > 0 && kept == lin_shape_cells(dml_top(m, 1)->node->shape);
    if (kept == 0 && dml_boolean_or(in->given[3], true)) kept = 1;

    const lin_param params[LIN_MAX_PARAMS] = {[LIN_COMPACT_COLUMNS] = {.integer = columns},
                                              [LIN_COMPACT_KEPT] = {.integer = (int64_t)kept}};
    LIN_TRY(dml_apply(m, in->call->op, params, DML_MATRIX));
    /* The operator has checked the shapes, and need not run. */
    if (keeps_all) dml_replace(m, 1, dml_value_copy(in->given[0]));
    return LIN_OK;
}

/* ---- sample() ------------------------------------------------------------------------------ */

static const dml_signature sample_signature = {
    .parameters = {DML_NEEDS("range", DML_INTEGER), DML_NEEDS("size", DML_INTEGER),
                   DML_TAKES("replace", DML_ANY), DML_TAKES("seed", DML_INTEGER)}};

static lin_status sample(dml_machine *m, const dml_invocation *in)
{
    dml_value *repeats = in->given[LIN_SAMPLE_REPLACE], *seed = in->given[LIN_SAMPLE_SEED];
    if (repeats && repeats->type != DML_BOOLEAN && !seed) {
        seed = repeats;
        repeats = NULL;
        LIN_TRY(dml_convert_now(m, seed, DML_INTEGER, "seed"));
    }
    if (repeats) LIN_TRY(dml_convert_now(m, repeats, DML_BOOLEAN, "replace"));
    lin_param params[LIN_MAX_PARAMS] = {
        [LIN_SAMPLE_RANGE] = {.integer = in->given[LIN_SAMPLE_RANGE]->integer},
        [LIN_SAMPLE_SIZE] = {.integer = in->given[LIN_SAMPLE_SIZE]->integer},
        [LIN_SAMPLE_REPLACE] = {.integer = dml_boolean_or(repeats, false)}};
    LIN_TRY(dml_seed(m, seed, &params[LIN_SAMPLE_SEED].integer));
    return dml_apply(m, in->call->op, params, DML_MATRIX);
}

const dml_builtin dml_reordering_builtins[] = {
    {"rev", &one_matrix, dml_run_operator, .op = "rev"},
    {"roll", &roll_signature, roll, .op = "roll"},
    {"lower.tri", &triangle_signature, triangle, .op = "lower.tri"},
    {"upper.tri", &triangle_signature, triangle, .op = "upper.tri"},
    {"order", &order_signature, order, .op = "order",
     .doc = "The rows, or their numbers, sorted by a column or a vector of columns. Ties keep "
            "their order."},
    {"removeEmpty", &remove_signature, remove_empty, .op = "removeEmpty",
     .doc = "The `\"rows\"` or `\"cols\"` that are not all 0, or where `select` is not 0. If there "
            "are none it gives one of zeros, unless `empty.return=FALSE`."},
    {"sample", &sample_signature, sample, .op = "sample",
     .doc = "A column of random whole numbers from 1 to `range`. A number in third place is the "
            "seed."},
    {0},
};
