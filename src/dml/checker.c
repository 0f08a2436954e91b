/* checker.c: resolves every name, so that what is misspelt or missing fails before anything runs.
 *
 * Types are checked as the script runs, since a variable may change its type. */
#include "dml/binding.h"
#include "dml/builtins.h"
#include "dml/library.h"
#include "dml/report.h"

#include <stdlib.h>
#include <string.h>

typedef struct checker {
    dml_program *program;
    dml_function *function;
    bool *assigned; /* by slot: whether the text so far has given it a value */
    lin_error *err;
} checker;

#define fail(c, where, ...)                                                                        \
    dml_fail_at((c)->program, (where), (c)->err, LIN_ERR_SYNTAX, __VA_ARGS__)

/* ---- Variables and $ arguments ------------------------------------------------------------- */

static lin_status refuse_variable(checker *c, uint32_t slot, lin_position where)
{
    const dml_function *function = c->function;
    const char *name = dml_variable_name(function, slot);
    for (size_t i = 0; i < function->results.count; i++) {
        lin_position declared = function->results.items[i].where;
        if (declared.line == where.line && declared.column == where.column)
            return fail(c, where, "%s never assigns its result %s",
                        function->name ? function->name : "the script", name);
    }

    lin_guess guess = {.typed = name};
    for (size_t i = 0; i < dml_variable_count(function); i++)
        if (c->assigned[i]) lin_consider(&guess, dml_variable_name(function, i));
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

/* A call of `namespace::name`. */
static lin_status resolve_imported(checker *c, dml_call *call, const char *colons,
                                   lin_position where)
{
    const dml_file *files = c->program->files.items;
    int length = (int)(colons - call->name);
    const uint32_t *import =
        dml_directory_find(&files[where.file].imports, call->name, (size_t)length);
    if (!import)
        return fail(c, where, "unknown namespace %.*s\nDeclare it with source(\"FILE\") as %.*s.",
                    length, call->name, length, call->name);

    lin_guess guess = {.typed = colons + 2};
    call->function = dml_find_function(c->program, *import, guess.typed);
    if (call->function) return LIN_OK;
    dml_consider_functions(c->program, *import, &guess);
    return fail(c, where, "%s has no function %s%s", files[*import].name, guess.typed, guess.note);
}

/* A file's own functions hide the builtins. */
static lin_status resolve(checker *c, dml_call *call, lin_position where)
{
    const char *colons = strstr(call->name, "::");
    if (colons) return resolve_imported(c, call, colons, where);

    call->function = dml_find_function(c->program, where.file, call->name);
    if (!call->function) call->builtin = dml_find_builtin(call->name);
    if (call->function || call->builtin) return LIN_OK;
    LIN_TRY(dml_find_in_library(c->program, call->name, where, &call->function, c->err));
    /* What Lineal lacks is an error only if it is reached, so the rest of a library is of use. */
    if (call->function || dml_is_lacking(call->name)) return LIN_OK;

    lin_guess guess = {.typed = call->name};
    dml_consider_functions(c->program, where.file, &guess);
    dml_consider_builtins(&guess);
    dml_consider_library(&guess);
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
    if (!call->function && !call->builtin) return LIN_OK;

    lin_position where = instruction->where;
    lin_status status = dml_bind(call, &where, c->err);
    if (status == LIN_OK && call->builtin && call->builtin->op)
        status = dml_find_operator(c->program->registry, call->builtin->op, &call->op, c->err);
    if (status != LIN_OK) dml_locate(c->program, where, c->err);
    return status;
}

/* ---- Functions ----------------------------------------------------------------------------- */

/* As in SystemDS, a variable is known from the first assignment in the text on, whether or not
 * that one will run. Asking whether it exists makes it known too. */
static lin_status check_instruction(checker *c, dml_instruction *instruction)
{
    switch (instruction->opcode) {
    case DML_ARGUMENT: return substitute_argument(c, instruction);
    case DML_CALL: return check_call(c, instruction);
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
    c->assigned = dml_allocate(c->program, dml_variable_count(function) + 1);
    if (!c->assigned) return lin_fail_memory(c->err);
    for (size_t i = 0; i < function->parameters.count; i++)
        c->assigned[function->parameters.items[i].slot] = true;
    for (size_t i = 0; i < function->code.count; i++)
        LIN_TRY(check_instruction(c, &function->code.items[i]));
    return LIN_OK;
}

lin_status dml_check(dml_program *program, lin_error *err)
{
    checker c = {.program = program, .err = err};
    /* Checking a function adds those of the library that it calls. */
    for (size_t i = program->functions_compiled; i < program->functions.count; i++)
        LIN_TRY(check_function(&c, program->functions.items[i]));
    return LIN_OK;
}
