/* builtins_trees.c: gbdt and gbdtPredict. */
#include "dml/builtins.h"
#include "dml/tree_operators.h"
#include "trees/model.h"
#include "trees/params_text.h"

#include <inttypes.h>
#include <string.h>

/* Each is tried here, so that a fault is shown at its own argument. */
static lin_status add_parameter(dml_machine *m, const dml_argument *argument, dml_value *value,
                                lin_text *text)
{
    m->where = argument->where;
    if (value->type == DML_LIST)
        return lin_fail(m->err, LIN_ERR_TYPE, "%s takes its list as a string, such as \"[1,0]\"",
                        argument->name);
    LIN_TRY(dml_convert_now(m, value, DML_STRING, argument->name));
    lin_tree_params trial = lin_tree_params_default();
    lin_status status = lin_tree_params_set(&trial, argument->name, value->string->text, m->err);
    lin_tree_params_free(&trial);
    lin_text_append(text, argument->name, strlen(argument->name) + 1);
    lin_text_append(text, value->string->text, strlen(value->string->text) + 1);
    return status;
}

/* -- parameters */
static lin_status push_parameters(dml_machine *m, const dml_invocation *in)
{
    const dml_argument *arguments = in->call->arguments.items;
    lin_position where = m->where;
    lin_text text = {0};
    lin_value *column = NULL;
    lin_node *node = NULL;
    lin_status status = LIN_OK;
    for (size_t i = 0; status == LIN_OK && i < in->count; i++)
        if (arguments[i].parameter == DML_UNBOUND)
            status = add_parameter(m, &arguments[i], &in->values[i], &text);
    if (status == LIN_OK) {
        m->where = where;
        status = dml_column_of_bytes(lin_run_engine(m->run), &text, &column, m->err);
    }
    if (status == LIN_OK) status = lin_run_matrix(m->run, column, where, &node, m->err);
    if (status == LIN_OK) dml_push(m, dml_matrix(node));
    lin_value_release(column);
    lin_text_free(&text);
    return status;
}

/* y -- cbind(y, weights) */
static lin_status append_weights(dml_machine *m, const dml_value *weights)
{
    lin_shape shape = weights->node->shape;
    int64_t rows = dml_top(m, 1)->node->shape.rows;
    if (shape.rows != rows || shape.cols != 1)
        return lin_fail(m->err, LIN_ERR_SHAPE,
                        "gbdt: the weights must be %" PRId64 " x 1, not %" PRId64 " x %" PRId64,
                        rows, shape.rows, shape.cols);
    const lin_op *bind = NULL;
    LIN_TRY(dml_find_operator(lin_engine_registry(lin_run_engine(m->run)), "cbind", &bind, m->err));
    dml_push_copy(m, weights);
    return dml_apply(m, bind, NULL, DML_MATRIX);
}

static const dml_signature train_signature = {.parameters = {DML_NEEDS("X", DML_MATRIX),
                                                             DML_NEEDS("y", DML_MATRIX),
                                                             DML_TAKES("weights", DML_MATRIX)},
                                              .further = DML_FURTHER_NAMED};

static lin_status train(dml_machine *m, const dml_invocation *in)
{
    const dml_value *weights = in->given[2];
    dml_push_copy(m, in->given[0]);
    dml_push_copy(m, in->given[1]);
    if (weights) LIN_TRY(append_weights(m, weights));
    LIN_TRY(push_parameters(m, in));
    lin_param params[LIN_MAX_PARAMS] = {{.integer = weights != NULL}};
    return dml_apply(m, in->call->op, params, DML_MATRIX);
}

static const dml_signature predict_signature = {.parameters = {DML_NEEDS("X", DML_MATRIX),
                                                               DML_NEEDS("model", DML_MATRIX),
                                                               DML_TAKES("output", DML_STRING)}};

static lin_status predict(dml_machine *m, const dml_invocation *in)
{
    static const char *const kinds[] = {[LIN_PREDICT_VALUE] = "value",
                                        [LIN_PREDICT_MARGIN] = "margin",
                                        [LIN_PREDICT_SHAP] = "shap"};
    const char *output = dml_string_or(in->given[2], "value");
    for (size_t kind = 0; kind < LIN_COUNT(kinds); kind++) {
        if (strcmp(output, kinds[kind]) != 0) continue;
        lin_param params[LIN_MAX_PARAMS] = {{.integer = (int64_t)kind}};
        dml_push_copy(m, in->given[0]);
        dml_push_copy(m, in->given[1]);
        return dml_apply(m, in->call->op, params, DML_MATRIX);
    }
    return lin_fail(m->err, LIN_ERR_ARGUMENT,
                    "output must be \"value\", \"margin\" or \"shap\", not \"%s\"", output);
}

const dml_builtin dml_tree_builtins[] = {
    {"gbdt", &train_signature, .run = train, .op = "gbdt"},
    {"gbdtPredict", &predict_signature, .run = predict, .op = "gbdtPredict"},
    {0},
};
