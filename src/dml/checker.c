/* checker.c: resolves every name, so that what is misspelt or missing fails before anything runs.
 *
 * Types are checked as the script runs, since a variable may change its type. */
#include "dml/builtins.h"
#include "dml/report.h"

#include <stdlib.h>
#include <string.h>

typedef struct checker {
    dml_program *program;
    const lin_registry *registry;
    dml_function *function;
    bool *assigned; /* by slot: whether the text so far has given it a value */
    lin_error *err;
} checker;

#define fail(c, where, ...)                                                                        \
    dml_fail_at((c)->program, (where), (c)->err, LIN_ERR_SYNTAX, __VA_ARGS__)

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

/* ---- Variables and $ arguments ------------------------------------------------------------- */

static lin_status refuse_variable(checker *c, uint32_t slot, lin_position where)
{
    const dml_function *function = c->function;
    const char *name = function->variables.items[slot];
    for (size_t i = 0; i < function->results.count; i++) {
        lin_position declared = function->results.items[i].where;
        if (declared.line == where.line && declared.column == where.column)
            return fail(c, where, "%s never assigns its result %s",
                        function->name ? function->name : "the script", name);
    }

    lin_guess guess = {.typed = name};
    for (size_t i = 0; i < function->variables.count; i++)
        if (c->assigned[i]) lin_consider(&guess, function->variables.items[i]);
    lin_consider(&guess, "TRUE");
    lin_consider(&guess, "FALSE");
    bool needs_scope_note = function->name && !guess.note[0];
    return fail(c, where, "unknown variable %s%s", name,
                needs_scope_note ? "\nA function sees only its parameters and what it assigns."
                                 : guess.note);
}

/* A $ argument takes the first type that its text fits. */
static lin_status argument_value(checker *c, const char *text, dml_value *out)
{
    size_t length = strlen(text);
    int64_t integer;
    double real;
    if (strcmp(text, "TRUE") == 0 || strcmp(text, "FALSE") == 0) {
        *out = dml_boolean(text[0] == 'T');
    } else if (lin_parse_integer(text, text + length, &integer)) {
        *out = dml_integer(integer);
    } else if (lin_parse_double(text, text + length, &real)) {
        *out = dml_double(real);
    } else {
        bool quoted = length >= 2 && strchr("\"'", text[0]) && text[length - 1] == text[0];
        dml_string *string = quoted ? dml_unescape(c->program, text + 1, length - 2)
                                    : dml_unescape(c->program, text, length);
        if (!string) return lin_fail_memory(c->err);
        *out = (dml_value){.type = DML_STRING, .string = string};
    }
    return LIN_OK;
}

static lin_status substitute_argument(checker *c, dml_instruction *instruction)
{
    const char *name = instruction->name, *text = dml_find_argument(c->program, name);
    if (text) {
        instruction->opcode = DML_CONSTANT;
        return argument_value(c, text, &instruction->constant);
    }
    if (name[0] >= '0' && name[0] <= '9')
        return fail(c, instruction->where, "$%s was not given\n%s", name,
                    "Numbered arguments follow -args.");
    return fail(c, instruction->where,
                "$%s was not given\nPass it with -nvargs %s=VALUE, or write ifdef($%s, DEFAULT).",
                name, name, name);
}

/* ---- Calls --------------------------------------------------------------------------------- */

/* What a call is matched against, whether it is a function or a builtin. */
typedef struct callee {
    const dml_parameter *parameters;
    size_t parameter_count, result_count;
    dml_further further;
} callee;

static bool is_bound(const dml_call *call, int parameter)
{
    for (size_t i = 0; i < call->arguments.count; i++)
        if (call->arguments.items[i].parameter == parameter) return true;
    return false;
}

static lin_status bind_by_name(checker *c, dml_call *call, const callee *to, dml_argument *argument)
{
    lin_guess guess = {.typed = argument->name};
    for (int i = 0; i < (int)to->parameter_count; i++) {
        lin_consider(&guess, to->parameters[i].name);
        if (strcmp(to->parameters[i].name, argument->name) != 0) continue;
        if (is_bound(call, i)) return fail(c, argument->where, "%s is given twice", argument->name);
        argument->parameter = i;
        return LIN_OK;
    }
    if (to->further & DML_FURTHER_NAMED) return LIN_OK;
    return fail(c, argument->where, "%s has no parameter %s%s", call->name, argument->name,
                guess.note);
}

static lin_status bind_by_position(checker *c, dml_call *call, const callee *to,
                                   dml_argument *argument)
{
    for (int i = 0; i < (int)to->parameter_count; i++) {
        if (is_bound(call, i)) continue;
        argument->parameter = i;
        return LIN_OK;
    }
    if (to->further & DML_FURTHER_UNNAMED) return LIN_OK;
    if (to->further == DML_FURTHER_NAMED)
        return fail(c, argument->where, "the options of %s need names\n%s", call->name,
                    "For example, format=\"csv\".");
    return fail(c, argument->where, "%s takes %zu argument%s, not %zu", call->name,
                to->parameter_count, plural(to->parameter_count), call->arguments.count);
}

/* Named arguments are bound first, and the others fill the remaining parameters in order. */
static lin_status bind(checker *c, dml_call *call, const callee *to, lin_position where)
{
    dml_argument *arguments = call->arguments.items;
    for (size_t i = 0; i < call->arguments.count; i++)
        if (arguments[i].name) LIN_TRY(bind_by_name(c, call, to, &arguments[i]));
    for (size_t i = 0; i < call->arguments.count; i++)
        if (!arguments[i].name) LIN_TRY(bind_by_position(c, call, to, &arguments[i]));

    for (int i = 0; i < (int)to->parameter_count; i++)
        if (!to->parameters[i].optional && !is_bound(call, i))
            return fail(c, where, "%s needs a value for %s", call->name, to->parameters[i].name);
    if (call->wanted <= to->result_count) return LIN_OK;
    if (to->result_count == 0) return fail(c, where, "%s has no result", call->name);
    return fail(c, where, "%s has %zu result%s, not %zu", call->name, to->result_count,
                plural(to->result_count), call->wanted);
}

static lin_status bind_function(checker *c, dml_call *call, lin_position where)
{
    const dml_function *function = call->function;
    callee to = {function->parameters.items, function->parameters.count, function->results.count,
                 DML_NO_FURTHER};
    return bind(c, call, &to, where);
}

static lin_status bind_builtin(checker *c, dml_call *call, lin_position where)
{
    const dml_signature *signature = call->builtin->signature;
    callee to = {signature->parameters, 0, dml_result_count(signature), signature->further};
    while (to.parameter_count < DML_MAX_PARAMETERS && to.parameters[to.parameter_count].name)
        to.parameter_count++;
    if (call->builtin->op)
        LIN_TRY(dml_find_operator(c->registry, call->builtin->op, &call->op, c->err));
    return bind(c, call, &to, where);
}

static void consider_functions(const checker *c, uint32_t file, lin_guess *guess)
{
    for (size_t i = 0; i < c->program->functions.count; i++) {
        const dml_function *function = c->program->functions.items[i];
        if (function->name && function->where.file == file) lin_consider(guess, function->name);
    }
}

/* A call of `namespace::name`. */
static lin_status resolve_imported(checker *c, dml_call *call, const char *colons,
                                   lin_position where)
{
    const dml_file *files = c->program->files.items;
    int length = (int)(colons - call->name);
    const dml_import *import = dml_find_import(&files[where.file], call->name, (size_t)length);
    if (!import)
        return fail(c, where, "unknown namespace %.*s\nDeclare it with source(\"FILE\") as %.*s.",
                    length, call->name, length, call->name);

    lin_guess guess = {.typed = colons + 2};
    call->function = dml_find_function(c->program, import->file, guess.typed);
    if (call->function) return LIN_OK;
    consider_functions(c, import->file, &guess);
    return fail(c, where, "%s has no function %s%s", files[import->file].name, guess.typed,
                guess.note);
}

/* A file's own functions hide the builtins. */
static lin_status resolve(checker *c, dml_call *call, lin_position where)
{
    const char *colons = strstr(call->name, "::");
    if (colons) return resolve_imported(c, call, colons, where);

    call->function = dml_find_function(c->program, where.file, call->name);
    if (!call->function) call->builtin = dml_find_builtin(call->name);
    if (call->function || call->builtin) return LIN_OK;
    if (dml_is_lacking(call->name)) {
        if (!c->function->lack.name) c->function->lack = (dml_lack){"builtin", call->name, where};
        return LIN_OK;
    }

    lin_guess guess = {.typed = call->name};
    consider_functions(c, where.file, &guess);
    dml_consider_builtins(&guess);
    return fail(c, where, "unknown function %s%s", call->name, guess.note);
}

/* Older scripts write `x = f()` even if f has no result, and SystemDS ignores the assignment. */
static lin_status check_call(checker *c, dml_instruction *instruction)
{
    dml_call *call = instruction->call;
    LIN_TRY(resolve(c, call, instruction->where));
    dml_instruction *next = instruction + 1;
    if (call->function && call->function->results.count == 0 && call->wanted == 1 &&
        next->opcode == DML_STORE) {
        call->wanted = 0;
        size_t after = (size_t)(next - c->function->code.items) + 1;
        *next = (dml_instruction){DML_JUMP, next->where, .jump = {.target = after}};
    }
    if (call->function) return bind_function(c, call, instruction->where);
    return call->builtin ? bind_builtin(c, call, instruction->where) : LIN_OK;
}

/* ---- Functions ----------------------------------------------------------------------------- */

static lin_status note_known(checker *c, dml_parfor *parfor)
{
    size_t slots = c->function->variables.count;
    bool *known = dml_allocate(c->program, slots);
    if (!known) return lin_fail_memory(c->err);
    parfor->known = memcpy(known, c->assigned, slots);
    return LIN_OK;
}

/* As in SystemDS, a variable is known from the first assignment in the text on, whether or not
 * that one will run. Asking whether it exists makes it known too. */
static lin_status check_instruction(checker *c, dml_instruction *instruction)
{
    switch (instruction->opcode) {
    case DML_ARGUMENT: return substitute_argument(c, instruction);
    case DML_CALL: return check_call(c, instruction);
    case DML_PARFOR: return note_known(c, instruction->parfor);
    case DML_STORE:
    case DML_EXISTS: c->assigned[instruction->variable.slot] = true; return LIN_OK;
    case DML_LOAD:
        if (c->assigned[instruction->variable.slot]) return LIN_OK;
        return refuse_variable(c, instruction->variable.slot, instruction->where);
    default: return LIN_OK;
    }
}

static lin_status check_function(checker *c, dml_function *function)
{
    c->function = function;
    c->assigned = dml_allocate(c->program, function->variables.count + 1);
    if (!c->assigned) return lin_fail_memory(c->err);
    for (size_t i = 0; i < function->parameters.count; i++)
        c->assigned[function->parameters.items[i].slot] = true;
    for (size_t i = 0; i < function->code.count; i++)
        LIN_TRY(check_instruction(c, &function->code.items[i]));
    return LIN_OK;
}

/* What Lineal lacks is an error only in functions that the script can reach, so a library is of
 * use even if some of it is not. */
static lin_status refuse_reachable_lacks(dml_program *program, lin_error *err)
{
    size_t total = program->functions.count, found = 1;
    size_t *queue = dml_allocate(program, total * sizeof *queue);
    bool *reached = dml_allocate(program, total * sizeof *reached);
    if (!queue || !reached) return lin_fail_memory(err);

    for (size_t next = 0; next < found; next++) {
        const dml_function *function = program->functions.items[queue[next]];
        if (function->lack.name)
            return dml_fail_at(program, function->lack.where, err, LIN_ERR_UNSUPPORTED,
                               "SystemDS's %s %s is not supported", function->lack.kind,
                               function->lack.name);
        for (size_t i = 0; i < function->code.count; i++) {
            const dml_instruction *instruction = &function->code.items[i];
            if (instruction->opcode != DML_CALL || !instruction->call->function) continue;
            size_t index = instruction->call->function->index;
            if (!reached[index]) queue[found++] = index;
            reached[index] = true;
        }
    }
    return LIN_OK;
}

lin_status dml_check(dml_program *program, const lin_registry *registry, lin_error *err)
{
    checker c = {.program = program, .registry = registry, .err = err};
    for (size_t i = 0; i < program->functions.count; i++)
        LIN_TRY(check_function(&c, program->functions.items[i]));
    return refuse_reachable_lacks(program, err);
}
