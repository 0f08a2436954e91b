/* builtins_cells.c: searching, replacing and combining cells, and running results. */
#include "dml/builtins_cleaning.h"
#include "dml/operations.h"

#include <string.h>

static const dml_signature one_matrix = {.parameters = {DML_NEEDS("x", DML_MATRIX)}};
static const dml_signature two_values = {
    .parameters = {DML_NEEDS("x", DML_ANY), DML_NEEDS("y", DML_ANY)}};

static lin_status bitwise(dml_machine *m, const dml_invocation *in)
{
    dml_push_copy(m, in->given[0]);
    dml_push_copy(m, in->given[1]);
    return dml_cellwise(m, in->call->builtin->fn);
}

static const dml_signature outer_signature = {.parameters = {DML_NEEDS("x", DML_MATRIX),
                                                             DML_NEEDS("y", DML_MATRIX),
                                                             DML_NEEDS("op", DML_STRING)}};

static lin_status outer(dml_machine *m, const dml_invocation *in)
{
    const dml_value *x = in->given[0], *y = in->given[1];
    /* SystemDS's raJoin gives a whole matrix for the row. */
    bool whole = y->node->shape.rows == x->node->shape.rows && y->node->shape.cols > 1;
    if (x->node->shape.cols != 1 || (y->node->shape.rows != 1 && !whole))
        return lin_fail(m->err, LIN_ERR_SHAPE, "outer needs a column and a row, not %s and %s",
                        dml_describe_matrix(x).text, dml_describe_matrix(y).text);
    const char *name = in->given[2]->string->text;
    dml_push_copy(m, x);
    dml_push_copy(m, y);
    for (lin_cell_fn fn = LIN_CELL_ADD; fn < LIN_CELL_IF_ELSE; fn++)
        if (strcmp(name, dml_cellwise_name(fn)) == 0) return dml_cellwise(m, fn);
    return lin_fail(m->err, LIN_ERR_ARGUMENT, "\"%.40s\" is not an operator on two cells\n%s", name,
                    "For example, \"+\", \"<=\", \"&\", \"min\" or \"bitwAnd\".");
}

static const dml_signature replace_signature = {.parameters = {DML_NEEDS("target", DML_ANY),
                                                               DML_NEEDS("pattern", DML_ANY),
                                                               DML_NEEDS("replacement", DML_ANY)}};

/* The two scalars may still be pending, as a mean that fills gaps is. */
static lin_status replace(dml_machine *m, const dml_invocation *in)
{
    if (in->given[0]->type == DML_FRAME) return dml_replace_in_frame(m, in);
    LIN_TRY(dml_need_matrix(m, in->given[0], in->call->name));
    for (int i = 1; i <= 2; i++)
        LIN_TRY(dml_convert(m, in->given[i], DML_DOUBLE, replace_signature.parameters[i].name));
    return dml_run_operator(m, in);
}

static const dml_signature contains_signature = {
    .parameters = {DML_NEEDS("target", DML_MATRIX), DML_NEEDS("pattern", DML_ANY)}};

/* -- 1 for each row that equals the pattern */
static lin_status match_rows(dml_machine *m, const dml_value *target, const dml_value *pattern)
{
    if (pattern->node->shape.rows != 1 || pattern->node->shape.cols != target->node->shape.cols)
        return lin_fail(m->err, LIN_ERR_SHAPE,
                        "the pattern must be a scalar or a row as wide as %s, not %s",
                        dml_describe_matrix(target).text, dml_describe_matrix(pattern).text);
    dml_push_copy(m, target);
    dml_push_copy(m, pattern);
    LIN_TRY(dml_cellwise(m, LIN_CELL_EQUAL));
    return dml_apply_named(m, "rowMins", NULL, DML_MATRIX);
}

/* -- 1 for each cell that equals the pattern */
static lin_status match_cells(dml_machine *m, const dml_value *target, dml_value *pattern)
{
    dml_push_copy(m, target);
    LIN_TRY(dml_convert_now(m, pattern, DML_DOUBLE, "pattern"));
    if (isnan(pattern->real)) return dml_cellwise(m, LIN_CELL_IS_NAN);
    return dml_cellwise_with(m, LIN_CELL_EQUAL, pattern->real);
}

static lin_status contains(dml_machine *m, const dml_invocation *in)
{
    dml_value *target = in->given[0], *pattern = in->given[1];
    LIN_TRY(pattern->type == DML_MATRIX ? match_rows(m, target, pattern)
                                        : match_cells(m, target, pattern));
    LIN_TRY(dml_apply_named(m, "allMax", NULL, DML_DOUBLE));
    return dml_cellwise_with(m, LIN_CELL_GREATER, 0);
}

const dml_builtin dml_cell_builtins[] = {
    {"bitwAnd", &two_values, bitwise, .fn = LIN_CELL_BIT_AND},
    {"bitwOr", &two_values, bitwise, .fn = LIN_CELL_BIT_OR},
    {"bitwXor", &two_values, bitwise, .fn = LIN_CELL_BIT_XOR},
    {"bitwShiftL", &two_values, bitwise, .fn = LIN_CELL_SHIFT_LEFT},
    {"bitwShiftR", &two_values, bitwise, .fn = LIN_CELL_SHIFT_RIGHT},
    {"outer", &outer_signature, outer,
     .doc = "An operator such as `\"<\"` on each pair from a column and a row."},
    {"replace", &replace_signature, replace, .op = "replace",
     .doc = "The matrix or frame with another value for each cell that equals the pattern, which "
            "may be NaN."},
    {"contains", &contains_signature, contains,
     .doc = "Whether a cell equals the pattern, which may be NaN, or a row equals it."},
    {"cumsum", &one_matrix, dml_run_operator, .op = "cumsum"},
    {"cumprod", &one_matrix, dml_run_operator, .op = "cumprod"},
    {"cummin", &one_matrix, dml_run_operator, .op = "cummin"},
    {"cummax", &one_matrix, dml_run_operator, .op = "cummax"},
    {"cumsumprod", &one_matrix, dml_run_operator, .op = "cumsumprod"},
    {"rowcumsum", &one_matrix, dml_run_operator, .op = "rowcumsum"},
    {0},
};
