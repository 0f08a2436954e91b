/* liveness.c: marks where each variable dies.
 *
 * The engine learns what is live from the reference counts of nodes, so a slot must hold a value
 * only while the script may still read it. A variable can die in four places: at a read, at a
 * store that nothing reads, on one side of a branch, and on entry to a function.
 *
 * This is the usual backward flow analysis, with a set kept for each target of a jump. */
#include "dml/program.h"

#include <stdlib.h>
#include <string.h>

typedef uint64_t word;
enum { WORD_BITS = 64 };

typedef struct analysis {
    dml_program *program;
    dml_function *function;
    size_t words; /* in a set of slots */
    word *live;   /* at the present point of a sweep */
    word *scratch;
    word **at_target; /* by instruction: what is live before it; NULL unless a jump goes there */
    lin_error *err;
} analysis;

/* ---- Sets of slots ------------------------------------------------------------------------- */

static bool has(const word *set, uint32_t slot)
{
    return set[slot / WORD_BITS] >> slot % WORD_BITS & 1;
}

static void put(word *set, uint32_t slot, bool member)
{
    word bit = (word)1 << slot % WORD_BITS;
    set[slot / WORD_BITS] = member ? set[slot / WORD_BITS] | bit : set[slot / WORD_BITS] & ~bit;
}

static void clear(const analysis *a, word *set)
{
    memset(set, 0, a->words * sizeof *set);
}

/* Returns whether `set` grew. */
static bool unite(const analysis *a, word *set, const word *other)
{
    word added = 0;
    for (size_t i = 0; i < a->words; i++) {
        added |= other[i] & ~set[i];
        set[i] |= other[i];
    }
    return added != 0;
}

static lin_status list_scratch(const analysis *a, dml_slots *out)
{
    size_t count = 0;
    for (size_t i = 0; i < a->words; i++)
        count += (size_t)__builtin_popcountll(a->scratch[i]);
    if (count == 0) return LIN_OK;

    uint32_t *items = dml_allocate(a->program, count * sizeof *items);
    if (!items) return lin_fail_memory(a->err);
    *out = (dml_slots){items, count};
    for (size_t i = 0; i < a->words; i++)
        for (word rest = a->scratch[i]; rest; rest &= rest - 1)
            *items++ = (uint32_t)(i * WORD_BITS) + (uint32_t)__builtin_ctzll(rest);
    return LIN_OK;
}

static lin_status list_difference(const analysis *a, const word *set, const word *without,
                                  dml_slots *out)
{
    for (size_t i = 0; i < a->words; i++)
        a->scratch[i] = set[i] & ~without[i];
    return list_scratch(a, out);
}

/* ---- The analysis -------------------------------------------------------------------------- */

/* From what is live after the instruction to what is live before it. */
static void step_back(const analysis *a, const dml_instruction *instruction)
{
    switch (instruction->opcode) {
    case DML_LOAD:
    case DML_EXISTS: put(a->live, instruction->variable.slot, true); break;
    case DML_STORE: put(a->live, instruction->variable.slot, false); break;
    case DML_RETURN: clear(a, a->live); break;
    case DML_JUMP: clear(a, a->live); /* fall through */
    case DML_BRANCH: unite(a, a->live, a->at_target[instruction->jump.target]); break;
    default: break;
    }
}

/* Returns whether it learnt anything. */
static bool sweep(const analysis *a)
{
    bool grew = false;
    for (size_t at = a->function->code.count; at-- > 0;) {
        step_back(a, &a->function->code.items[at]);
        if (a->at_target[at] && unite(a, a->at_target[at], a->live)) grew = true;
    }
    return grew;
}

static lin_status mark_flush(const analysis *a, dml_instruction *flush)
{
    clear(a, a->scratch);
    for (size_t at = flush->flush.first; at < flush->flush.end; at++) {
        const dml_instruction *store = &a->function->code.items[at];
        if (store->opcode == DML_STORE && has(a->live, store->variable.slot))
            put(a->scratch, store->variable.slot, true);
    }
    return list_scratch(a, &flush->flush.carried);
}

static lin_status mark_parfor(const analysis *a, dml_parfor *parfor)
{
    const dml_instruction *code = a->function->code.items;
    const word *after = a->at_target[parfor->end];
    clear(a, a->scratch);
    for (size_t at = parfor->first; at < parfor->end; at++)
        if ((code[at].opcode == DML_LOAD || code[at].opcode == DML_EXISTS) &&
            has(a->live, code[at].variable.slot))
            put(a->scratch, code[at].variable.slot, true);
    LIN_TRY(list_scratch(a, &parfor->needed));

    clear(a, a->scratch);
    for (size_t at = parfor->first; at < parfor->end; at++) {
        if (code[at].opcode != DML_STORE) continue;
        uint32_t slot = code[at].variable.slot;
        if (slot == parfor->counter) continue;
        /* As in SystemDS, the counter of an inner loop is no result. */
        if (parfor->known[slot] && has(a->live, slot) && code[at - 1].opcode != DML_COUNTER)
            put(a->scratch, slot, true);
        else if (has(after, slot))
            parfor->leaks = true;
    }
    parfor->counter_outlives = has(after, parfor->counter);
    return list_scratch(a, &parfor->results);
}

/* a->live is what is live after the instruction. */
static lin_status mark(const analysis *a, dml_instruction *instruction)
{
    switch (instruction->opcode) {
    case DML_LOAD:
    case DML_EXISTS:
    case DML_STORE:
        instruction->variable.dies = !has(a->live, instruction->variable.slot);
        return LIN_OK;
    case DML_BRANCH: {
        const word *if_false = a->at_target[instruction->jump.target];
        LIN_TRY(list_difference(a, if_false, a->live, &instruction->jump.dead_if_true));
        return list_difference(a, a->live, if_false, &instruction->jump.dead_if_false);
    }
    case DML_PARFOR: return mark_parfor(a, instruction->parfor);
    case DML_FLUSH: return mark_flush(a, instruction);
    default: return LIN_OK;
    }
}

static lin_status analyse(const analysis *a)
{
    dml_function *function = a->function;
    for (size_t at = 0; at < function->code.count; at++) {
        const dml_instruction *instruction = &function->code.items[at];
        if (instruction->opcode != DML_JUMP && instruction->opcode != DML_BRANCH) continue;
        word **set = &a->at_target[instruction->jump.target];
        if (!*set) *set = calloc(a->words, sizeof(word));
        if (!*set) return lin_fail_memory(a->err);
    }

    while (sweep(a)) {
    }
    for (size_t at = function->code.count; at-- > 0;) {
        LIN_TRY(mark(a, &function->code.items[at]));
        step_back(a, &function->code.items[at]);
    }

    clear(a, a->scratch);
    for (size_t i = 0; i < function->parameters.count; i++)
        put(a->scratch, function->parameters.items[i].slot, true);
    return list_difference(a, a->scratch, a->live, &function->dead_on_entry);
}

static lin_status mark_function(dml_program *program, dml_function *function, lin_error *err)
{
    size_t words = function->variables.count / WORD_BITS + 1;
    analysis a = {.program = program,
                  .function = function,
                  .words = words,
                  .live = calloc(words, sizeof(word)),
                  .scratch = calloc(words, sizeof(word)),
                  .at_target = (word **)calloc(function->code.count, sizeof(word *)),
                  .err = err};
    lin_status status = a.live && a.scratch && a.at_target ? analyse(&a) : lin_fail_memory(err);

    for (size_t at = 0; a.at_target && at < function->code.count; at++)
        free(a.at_target[at]);
    free((void *)a.at_target);
    free(a.scratch);
    free(a.live);
    return status;
}

lin_status dml_mark_deaths(dml_program *program, lin_error *err)
{
    for (size_t i = program->functions_compiled; i < program->functions.count; i++)
        LIN_TRY(mark_function(program, program->functions.items[i], err));
    return LIN_OK;
}
