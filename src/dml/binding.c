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
    bool bound[DML_MOST_DECLARED]; /* by parameter */
    size_t next_free;              /* all before it are bound */
} callee;

#define fail(to, where, ...)                                                                       \
    (*(to)->fault = (where), lin_fail((to)->err, LIN_ERR_SYNTAX, __VA_ARGS__))

static lin_status bind_to(callee *to, size_t parameter, dml_argument *argument)
{
    if (to->bound[parameter])
        return fail(to, argument->where, "%s is given twice", to->parameters[parameter].name);
    to->bound[parameter] = true;
    argument->parameter = (int)parameter;
    while (to->next_free < to->parameter_count && to->bound[to->next_free])
        to->next_free++;
    return LIN_OK;
}

static lin_status bind_by_name(const dml_call *call, callee *to, dml_argument *argument)
{
    for (size_t i = 0; i < to->parameter_count; i++)
        if (strcmp(to->parameters[i].name, argument->name) == 0) return bind_to(to, i, argument);
    if (to->any_names) argument->name = NULL;
    if (to->any_names || (to->further & DML_FURTHER_NAMED)) return LIN_OK;

    lin_guess guess = {.typed = argument->name};
    for (size_t i = 0; i < to->parameter_count; i++)
        lin_consider(&guess, to->parameters[i].name);
    return fail(to, argument->where, "%s has no parameter %s%s", call->name, argument->name,
                guess.note);
}

static lin_status bind_by_position(const dml_call *call, callee *to, dml_argument *argument)
{
    if (to->next_free < to->parameter_count) return bind_to(to, to->next_free, argument);
    if (to->further & DML_FURTHER_UNNAMED) return LIN_OK;
    if (to->further == DML_FURTHER_NAMED)
        return fail(to, argument->where, "the options of %s need names\n%s", call->name,
                    "For example, format=\"csv\".");
    return fail(to, argument->where, "%s takes %zu argument%s, not %zu", call->name,
                to->parameter_count, plural(to->parameter_count), call->arguments.count);
}

/* Named arguments are bound first, and the others fill the remaining parameters in order. */
static lin_status bind(dml_call *call, callee *to, lin_position where)
{
    dml_argument *arguments = call->arguments.items;
    for (size_t i = 0; i < call->arguments.count; i++)
        if (arguments[i].name) LIN_TRY(bind_by_name(call, to, &arguments[i]));
    for (size_t i = 0; i < call->arguments.count; i++)
        if (!arguments[i].name) LIN_TRY(bind_by_position(call, to, &arguments[i]));

    for (size_t i = 0; i < to->parameter_count; i++)
        if (!to->parameters[i].optional && !to->bound[i])
            return fail(to, where, "%s needs a value for %s", call->name, to->parameters[i].name);
    if (call->wanted <= to->result_count) return LIN_OK;
    if (to->result_count == 0) return fail(to, where, "%s has no result", call->name);
    return fail(to, where, "%s has %zu result%s, not %zu", call->name, to->result_count,
                plural(to->result_count), call->wanted);
}

lin_status dml_bind(dml_call *call, lin_position *where, lin_error *err)
{
    callee to = {.fault = where, .err = err};
    const dml_function *function = call->function;
    if (function) {
        to.parameters = function->parameters.items;
        to.parameter_count = function->parameters.count;
        to.result_count = function->results.count;
        return bind(call, &to, *where);
    }
    const dml_signature *signature = call->builtin->signature;
    to.parameters = signature->parameters;
    to.result_count = dml_result_count(signature);
    to.further = signature->further;
    to.any_names = signature->any_names;
    while (to.parameter_count < DML_MAX_PARAMETERS && to.parameters[to.parameter_count].name)
        to.parameter_count++;
    return bind(call, &to, *where);
}

void dml_consider_functions(const dml_program *program, uint32_t file, lin_guess *guess)
{
    const lin_names *names = &program->files.items[file].functions.names;
    for (size_t i = 0; i < names->list.count; i++)
        lin_consider(guess, names->list.items[i]);
}
