#include "graph/registry.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

lin_status lin_registry_add(lin_registry *registry, const lin_op *rows, size_t count,
                            lin_error *err)
{
    for (const lin_op *op = rows; op < rows + count; op++) {
        if (lin_registry_find(registry, op->name) || lin_registry_find_opcode(registry, op->opcode))
            return lin_fail(err, LIN_ERR_ARGUMENT, "operator %s is registered twice", op->name);
        if (registry->count == LIN_MAX_OPS || strlen(op->name) >= LIN_OP_NAME_SIZE)
            return lin_fail(err, LIN_ERR_ARGUMENT, "no room to register operator %s", op->name);
        registry->ops[registry->count++] = op;
    }
    return LIN_OK;
}

const lin_op *lin_registry_find(const lin_registry *registry, const char *name)
{
    for (size_t i = 0; i < registry->count; i++)
        if (strcmp(registry->ops[i]->name, name) == 0) return registry->ops[i];
    return NULL;
}

const lin_op *lin_registry_find_opcode(const lin_registry *registry, const char *opcode)
{
    for (size_t i = 0; i < registry->count; i++)
        if (strcmp(registry->ops[i]->opcode, opcode) == 0) return registry->ops[i];
    return NULL;
}

int lin_op_param_count(const lin_op *op)
{
    return op->params ? (int)strlen(op->params) : 0;
}

lin_phrase lin_describe_input(const lin_signature *signature, int input)
{
    lin_shape shape = signature->inputs[input];
    const char *label = signature->labels[input];
    lin_phrase phrase;
    if (label)
        (void)snprintf(phrase.text, sizeof phrase.text, "%.64s (%" PRId64 " x %" PRId64 ")", label,
                       shape.rows, shape.cols);
    else
        (void)snprintf(phrase.text, sizeof phrase.text, "a %" PRId64 " x %" PRId64 " matrix",
                       shape.rows, shape.cols);
    return phrase;
}

lin_cost lin_cost_one_pass(const lin_signature *signature, lin_shape result)
{
    double cells = lin_shape_cells(result), largest = cells;
    for (int i = 0; i < signature->op->arity; i++) {
        cells += lin_shape_cells(signature->inputs[i]);
        largest = LIN_MAX(largest, lin_shape_cells(signature->inputs[i]));
    }
    return (lin_cost){.bytes = cells * sizeof(double), .cell_flops = largest};
}
