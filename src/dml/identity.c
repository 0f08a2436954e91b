/* identity.c: gives each function a key that changes when what it computes might.
 *
 * Positions and the rest of the script are left out, so a call is found again after other edits. */
#include "dml/builtins.h"

#include <stdlib.h>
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

/* ---- What a function may call ----------------------------------------------------------------
 *
 * Functions that call each other form a circle, and one that is in none is a circle by itself.
 * Tarjan's search gives the circles callees first, so each function's code is read twice in all. */

typedef struct visit {
    size_t number;   /* its place among the open ones, from 1; 0 before the search comes here */
    size_t earliest; /* the least number of the open functions that it may come to */
    size_t next;     /* the instruction to look at */
    dml_function *caller;
    bool is_open; /* its circle is not complete */
} visit;

typedef struct survey {
    size_t first;  /* the functions before this one have their keys */
    visit *visits; /* by function */
    dml_function **open;
    size_t open_count;
} survey;

static const dml_function *callee_at(const dml_function *function, size_t at)
{
    const dml_instruction *instruction = &function->code.items[at];
    return instruction->opcode == DML_CALL ? instruction->call->function : NULL;
}

/* The open functions from `head` on are a circle. Their numbers tell them apart. */
static void close_circle(survey *all, const dml_function *head)
{
    size_t start = all->visits[head->index].number - 1;
    lin_key key = {0};
    bool iterates = false;
    for (size_t i = start; i < all->open_count; i++) {
        const dml_function *member = all->open[i];
        lin_key own = own_key(member);
        key = lin_hash_after(key, &own, sizeof own);
        for (size_t at = 0; at < member->code.count; at++) {
            const dml_function *callee = callee_at(member, at);
            iterates |= member->code.items[at].opcode == DML_FLUSH;
            if (!callee) continue;
            const visit *called = &all->visits[callee->index];
            key = called->is_open ? with_number(key, called->number - start)
                                  : lin_hash_after(key, &callee->key, sizeof key);
            iterates |= called->is_open || callee->iterates;
        }
    }
    while (all->open_count > start) {
        dml_function *member = all->open[--all->open_count];
        member->key = with_number(key, all->open_count - start);
        member->iterates = iterates;
        all->visits[member->index].is_open = false;
    }
}

static dml_function *open_function(survey *all, dml_function *function, dml_function *caller)
{
    all->open[all->open_count++] = function;
    all->visits[function->index] = (visit){all->open_count, all->open_count, 0, caller, true};
    return function;
}

/* Without recursion: a chain of calls may be very long. */
static void identify_from(survey *all, const dml_program *program, dml_function *root)
{
    for (dml_function *function = open_function(all, root, NULL); function;) {
        visit *here = &all->visits[function->index];
        if (here->next == function->code.count) {
            if (here->earliest == here->number) close_circle(all, function);
            function = here->caller;
            continue;
        }
        const dml_function *callee = callee_at(function, here->next);
        const visit *called =
            callee && callee->index >= all->first ? &all->visits[callee->index] : NULL;
        if (called && called->number == 0) {
            function = open_function(all, program->functions.items[callee->index], function);
            continue;
        }
        if (called && called->is_open) here->earliest = LIN_MIN(here->earliest, called->earliest);
        here->next++;
    }
}

lin_status dml_identify_functions(dml_program *program, lin_error *err)
{
    size_t count = program->functions.count;
    survey all = {.first = LIN_MAX(program->functions_compiled, 1),
                  .visits = calloc(count, sizeof(visit)),
                  .open = (dml_function **)calloc(count, sizeof(dml_function *))};
    lin_status status = all.visits && all.open ? LIN_OK : lin_fail_memory(err);
    for (size_t i = all.first; status == LIN_OK && i < count; i++)
        if (all.visits[i].number == 0) identify_from(&all, program, program->functions.items[i]);
    free(all.visits);
    free((void *)all.open);
    return status;
}
