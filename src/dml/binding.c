#include "dml/binding.h"

#include "dml/builtins.h"

#include <string.h>

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

/* What a call is matched against, whether it is a function or a builtin. */
typedef struct callee {
    const dml_parameter *parameters;
    size_t parameter_count, result_count;
    dml_further further;
    bool any_names;
    lin_position *fault;
    lin_error *err;
} callee;

#define fail(to, where, ...)                                                                       \
    (*(to)->fault = (where), lin_fail((to)->err, LIN_ERR_SYNTAX, __VA_ARGS__))

static bool is_bound(const dml_call *call, int parameter)
{
    for (size_t i = 0; i < call->arguments.count; i++)
        if (call->arguments.items[i].parameter == parameter) return true;
    return false;
}

static lin_status bind_by_name(dml_call *call, const callee *to, dml_argument *argument)
{
    lin_guess guess = {.typed = argument->name};
    for (int i = 0; i < (int)to->parameter_count; i++) {
        lin_consider(&guess, to->parameters[i].name);
        if (strcmp(to->parameters[i].name, argument->name) != 0) continue;
        if (is_bound(call, i))
            return fail(to, argument->where, "%s is given twice", argument->name);
        argument->parameter = i;
        return LIN_OK;
    }
    if (to->any_names) argument->name = NULL;
    if (to->any_names || (to->further & DML_FURTHER_NAMED)) return LIN_OK;
    return fail(to, argument->where, "%s has no parameter %s%s", call->name, argument->name,
                guess.note);
}

static lin_status bind_by_position(dml_call *call, const callee *to, dml_argument *argument)
{
    for (int i = 0; i < (int)to->parameter_count; i++) {
        if (is_bound(call, i)) continue;
        argument->parameter = i;
        return LIN_OK;
    }
    if (to->further & DML_FURTHER_UNNAMED) return LIN_OK;
    if (to->further == DML_FURTHER_NAMED)
        return fail(to, argument->where, "the options of %s need names\n%s", call->name,
                    "For example, format=\"csv\".");
    return fail(to, argument->where, "%s takes %zu argument%s, not %zu", call->name,
                to->parameter_count, plural(to->parameter_count), call->arguments.count);
}

/* Named arguments are bound first, and the others fill the remaining parameters in order. */
static lin_status bind(dml_call *call, const callee *to, lin_position where)
{
    dml_argument *arguments = call->arguments.items;
    for (size_t i = 0; i < call->arguments.count; i++)
        if (arguments[i].name) LIN_TRY(bind_by_name(call, to, &arguments[i]));
    for (size_t i = 0; i < call->arguments.count; i++)
        if (!arguments[i].name) LIN_TRY(bind_by_position(call, to, &arguments[i]));

    for (int i = 0; i < (int)to->parameter_count; i++)
        if (!to->parameters[i].optional && !is_bound(call, i))
            return fail(to, where, "%s needs a value for %s", call->name, to->parameters[i].name);
    if (call->wanted <= to->result_count) return LIN_OK;
    if (to->result_count == 0) return fail(to, where, "%s has no result", call->name);
    return fail(to, where, "%s has %zu result%s, not %zu", call->name, to->result_count,
                plural(to->result_count), call->wanted);
}

lin_status dml_bind(dml_call *call, lin_position *where, lin_error *err)
{
    const dml_function *function = call->function;
    if (function) {
        callee to = {function->parameters.items,
                     function->parameters.count,
                     function->results.count,
                     DML_NO_FURTHER,
                     false,
                     where,
                     err};
        return bind(call, &to, *where);
    }
    const dml_signature *signature = call->builtin->signature;
    callee to = {signature->parameters,
                 0,
                 dml_result_count(signature),
                 signature->further,
                 signature->any_names,
                 where,
                 err};
    while (to.parameter_count < DML_MAX_PARAMETERS && to.parameters[to.parameter_count].name)
        to.parameter_count++;
    return bind(call, &to, *where);
}

void dml_consider_functions(const dml_program *program, uint32_t file, lin_guess *guess)
{
    for (size_t i = 0; i < program->functions.count; i++) {
        const dml_function *function = program->functions.items[i];
        if (function->name && function->where.file == file) lin_consider(guess, function->name);
    }
}
