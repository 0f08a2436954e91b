/* indexing.c: reading and replacing a part of a matrix. The shape rules check the bounds. */
#include "dml/machine.h"
#include "graph/operators.h"

/* With neither bound given, the range is all of `extent`. With one, it is that row or column. */
static lin_status resolve_bounds(dml_machine *m, dml_value *given, int64_t extent, lin_param *out)
{
    for (int i = 0; i < 2; i++)
        if (given[i].type != DML_NOTHING)
            LIN_TRY(dml_convert_now(m, &given[i], DML_INTEGER, "an index"));

    bool all = given[0].type == DML_NOTHING, single = given[1].type == DML_NOTHING;
    out[0].integer = all ? 1 : given[0].integer;
    out[1].integer = all ? extent : single ? given[0].integer : given[1].integer;
    return LIN_OK;
}

static lin_status resolve_range(dml_machine *m, dml_value *range, const dml_value *matrix,
                                lin_param *params)
{
    LIN_TRY(dml_need_matrix(m, matrix, "indexing"));
    lin_shape shape = matrix->node->shape;
    LIN_TRY(resolve_bounds(m, &range[LIN_FIRST_ROW], shape.rows, &params[LIN_FIRST_ROW]));
    return resolve_bounds(m, &range[LIN_FIRST_COL], shape.cols, &params[LIN_FIRST_COL]);
}

lin_status dml_slice(dml_machine *m)
{
    lin_param params[LIN_MAX_PARAMS] = {0};
    LIN_TRY(resolve_range(m, dml_top(m, DML_RANGE + 1), dml_top(m, 1), params));
    LIN_TRY(dml_apply(m, m->ops.slice, params, DML_MATRIX));
    dml_remove_beneath(m, 1, DML_RANGE);
    return LIN_OK;
}

lin_status dml_assign(dml_machine *m)
{
    lin_param params[LIN_MAX_PARAMS] = {0};
    LIN_TRY(resolve_range(m, dml_top(m, DML_RANGE + 2), dml_top(m, 1), params));

    /* The operator takes the target first. */
    dml_value *inputs = dml_top(m, 2), source = inputs[0];
    inputs[0] = inputs[1];
    inputs[1] = source;
    LIN_TRY(dml_apply(m, m->ops.assign, params, DML_MATRIX));
    dml_remove_beneath(m, 1, DML_RANGE);
    return LIN_OK;
}
