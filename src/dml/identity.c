/* identity.c: gives each function a key that changes when what it computes might.
 *
 * Positions and the rest of the script are left out, so a call is found again after other edits. */
#include "dml/builtins.h"

#include <string.h>

static lin_key with_number(lin_key key, uint64_t number)
{
    return lin_hash_after(key, &number, sizeof number);
}

static lin_key with_text(lin_key key, const char *text)
{
    return text ? lin_hash_after(key, text, strlen(text) + 1) : with_number(key, 0);
}

static lin_key with_call(lin_key key, const dml_call *call)
{
    key = with_number(with_text(key, call->name), call->wanted);
    for (size_t i = 0; i < call->arguments.count; i++) {
        const dml_argument *argument = &call->arguments.items[i];
        key = with_number(with_text(key, argument->name), (uint64_t)argument->parameter);
    }
    return with_number(key, call->builtin != NULL);
}

static lin_key with_instruction(lin_key key, const dml_instruction *instruction)
{
    key = with_number(key, instruction->opcode);
    switch (instruction->opcode) {
    case DML_CONSTANT: return dml_hash_value(key, &instruction->constant);
    case DML_LOAD:
    case DML_EXISTS:
    case DML_STORE: return with_number(key, instruction->variable.slot);
    case DML_CONVERT:
        if (instruction->parameter.keeps_fraction) key = with_number(key, DML_DOUBLE);
        return with_number(key, instruction->parameter.type);
    case DML_CELLWISE: return with_number(key, instruction->fn);
    case DML_CALL: return with_call(key, instruction->call);
    case DML_JUMP:
    case DML_BRANCH: return with_number(key, instruction->jump.target);
    default: return key;
    }
}

static lin_key own_key(const dml_function *function)
{
    lin_key key = with_number((lin_key){0}, function->parameters.count);
    for (size_t i = 0; i < function->parameters.count; i++) {
        const dml_parameter *parameter = &function->parameters.items[i];
        key = with_number(with_number(key, parameter->slot), parameter->type);
    }
    for (size_t i = 0; i < function->code.count; i++)
        key = with_instruction(key, &function->code.items[i]);
    return key;
}

typedef struct survey {
    const dml_program *program;
    size_t *queue;
    size_t *reached_from; /* by function: 1 + the last function that was found to reach it */
} survey;

/* Visits all that the function can call, in the order in which its code first does. */
static void identify(const survey *all, dml_function *root)
{
    size_t found = 1;
    all->queue[0] = root->index;
    all->reached_from[root->index] = root->index + 1;
    for (size_t next = 0; next < found; next++) {
        const dml_function *function = all->program->functions.items[all->queue[next]];
        for (size_t i = 0; i < function->code.count; i++) {
            const dml_instruction *instruction = &function->code.items[i];
            if (instruction->opcode == DML_FLUSH) root->iterates = true;
            if (instruction->opcode != DML_CALL || !instruction->call->function) continue;
            size_t callee = instruction->call->function->index;
            root->key =
                lin_hash_after(root->key, &instruction->call->function->own_key, sizeof(lin_key));
            if (callee == root->index) root->iterates = true;
            if (all->reached_from[callee] != root->index + 1) all->queue[found++] = callee;
            all->reached_from[callee] = root->index + 1;
        }
    }
    root->key = lin_hash_after(root->key, &root->own_key, sizeof(lin_key));
}

lin_status dml_identify_functions(dml_program *program, lin_error *err)
{
    size_t first = LIN_MAX(program->functions_compiled, 1), count = program->functions.count;
    survey all = {program, dml_allocate(program, count * sizeof(size_t)),
                  dml_allocate(program, count * sizeof(size_t))};
    if (!all.queue || !all.reached_from) return lin_fail_memory(err);
    for (size_t i = first; i < count; i++)
        program->functions.items[i]->own_key = own_key(program->functions.items[i]);
    for (size_t i = first; i < count; i++)
        identify(&all, program->functions.items[i]);
    return LIN_OK;
}
