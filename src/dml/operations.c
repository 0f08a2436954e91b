#include "dml/operations.h"

#include "graph/operators.h"

#include <stdio.h>
#include <strings.h>

lin_status dml_apply_named(dml_machine *m, const char *name, const lin_param *params, dml_type type)
{
    const lin_op *op = NULL;
    LIN_TRY(dml_find_operator(lin_engine_registry(lin_run_engine(m->run)), name, &op, m->err));
    return dml_apply(m, op, params, type);
}

lin_status dml_measure(dml_machine *m, const char *name, double *out)
{
    LIN_TRY(dml_apply_named(m, name, NULL, DML_DOUBLE));
    LIN_TRY(dml_force(m, dml_top(m, 1)));
    *out = dml_top(m, 1)->real;
    dml_pop(m, 1);
    return LIN_OK;
}

void dml_push_or(dml_machine *m, const dml_value *given, double otherwise)
{
    dml_push(m, given ? dml_value_copy(given) : dml_double(otherwise));
}

lin_status dml_keep_rows(dml_machine *m, int64_t first, int64_t last)
{
    const lin_node *matrix = dml_top(m, 1)->node;
    assert(matrix);
    const lin_param range[LIN_MAX_PARAMS] = {[LIN_FIRST_ROW] = {.integer = first},
                                             [LIN_LAST_ROW] = {.integer = last},
                                             [LIN_FIRST_COL] = {.integer = 1},
                                             [LIN_LAST_COL] = {.integer = matrix->shape.cols}};
    return dml_apply(m, m->ops.slice, range, DML_MATRIX);
}

lin_status dml_unstack(dml_machine *m, size_t count, const int64_t *rows)
{
    const dml_value *whole = dml_top(m, 1);
    int64_t above = 0;
    for (size_t i = 0; i < count; above += rows[i++]) {
        dml_push_copy(m, whole);
        LIN_TRY(dml_keep_rows(m, above + 1, above + rows[i]));
    }
    dml_remove_beneath(m, count, 1);
    return LIN_OK;
}

lin_status dml_choose(dml_machine *m, const dml_value *given, const char *name,
                      const char *const *choices, size_t count, int *out)
{
    if (!given) return LIN_OK;
    for (*out = 0; (size_t)*out < count; ++*out)
        if (strcasecmp(given->string->text, choices[*out]) == 0) return LIN_OK;

    char listed[256] = "";
    for (size_t i = 0, length = 0; i < count && length < sizeof listed; i++) {
        const char *separator = i == 0 ? "" : i + 1 < count ? ", " : " or ";
        length += (size_t)snprintf(listed + length, sizeof listed - length, "%s\"%s\"", separator,
                                   choices[i]);
    }
    return lin_fail(m->err, LIN_ERR_ARGUMENT, "%s must be %s, not \"%.40s\"", name, listed,
                    given->string->text);
}

lin_phrase dml_describe_matrix(const dml_value *matrix)
{
    lin_signature signature = {.inputs = {matrix->node->shape}, .labels = {matrix->label}};
    return lin_describe_input(&signature, 0);
}
