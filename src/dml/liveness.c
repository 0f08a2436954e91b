/* liveness.c: marks where each variable dies.
 *
 * The engine learns what is live from the reference counts of nodes, so a slot must hold a value
 * only while the script may still read it. A variable can die in four places: at a read, at a
 * store that nothing reads, on one side of a branch, and on entry to a function.
 *
 * This is a backward flow analysis, with a set kept for each target of a jump. Loops nest, and are
 * left only at their heads, so two sweeps do: the first finds what each loop's trip reads before it
 * assigns it, and the second knows from that what is live at the jump back. */
#include "dml/report.h"
#include "dml/slot_set.h"

#include <stdlib.h>
#include <string.h>

typedef enum place_kind { PLAIN, JUMP_TARGET, LOOP_HEAD } place_kind;

typedef struct place {
    place_kind kind;
    dml_slot_set *live; /* before the instruction; at a loop's head, for the loop's own sake */
} place;

typedef struct analysis {
    dml_program *program;
    dml_function *function;
    dml_set_store sets;
    dml_slot_set *live; /* at the present point of a sweep */
    place *places;      /* by instruction */
    size_t *known_from; /* by slot: the first instruction before which the text has assigned it */
    dml_slot_list listed;
    size_t deaths;
    lin_error *err;
} analysis;

static bool is_live(const analysis *a, uint32_t slot)
{
    return dml_set_has(&a->sets, a->live, slot);
}

static void add(analysis *a, dml_slot_set **set, uint32_t slot)
{
    *set = dml_set_put(&a->sets, *set, slot, true);
}

static lin_status list_difference(analysis *a, const dml_slot_set *set, const dml_slot_set *without,
                                  dml_slots *out)
{
    a->listed.count = 0;
    dml_set_list(&a->sets, set, without, &a->listed);
    if (a->sets.failed) return lin_fail_memory(a->err);
    if (a->listed.count == 0) return LIN_OK;

    size_t bytes = a->listed.count * sizeof(uint32_t);
    uint32_t *items = dml_allocate(a->program, bytes);
    if (!items) return lin_fail_memory(a->err);
    *out = (dml_slots){memcpy(items, a->listed.items, bytes), a->listed.count};
    return LIN_OK;
}

/* ---- What is live -------------------------------------------------------------------------- */

static bool jumps_back(const dml_instruction *instruction, size_t at)
{
    return instruction->opcode == DML_JUMP && instruction->jump.target < at;
}

/* From what is live after the instruction to what is live before it. */
static void step_back(analysis *a, size_t at)
{
    const dml_instruction *instruction = &a->function->code.items[at];
    switch (instruction->opcode) {
    case DML_LOAD:
    case DML_EXISTS:
    case DML_STORE:
        a->live = dml_set_put(&a->sets, a->live, instruction->variable.slot,
                              instruction->opcode != DML_STORE);
        break;
    case DML_RETURN: a->live = NULL; break;
    case DML_JUMP:
        /* After a jump back comes the loop's exit, to which its head may go. */
        if (!jumps_back(instruction, at)) a->live = NULL; /* fall through */
    case DML_BRANCH:
        a->live = dml_set_unite(&a->sets, a->live, a->places[instruction->jump.target].live);
        break;
    default: break;
    }
    if (a->places[at].kind == JUMP_TARGET) a->places[at].live = dml_set_keep(&a->sets, a->live);
}

/* Follows each loop as if nothing came after it. Meanwhile its head holds what does. */
static void survey_loops(analysis *a)
{
    for (size_t at = a->function->code.count; at-- > 0;) {
        const dml_instruction *instruction = &a->function->code.items[at];
        if (jumps_back(instruction, at)) {
            a->places[instruction->jump.target].live = a->places[at + 1].live;
            a->live = a->places[at + 1].live = NULL;
            continue;
        }
        step_back(a, at);
        if (a->places[at].kind != LOOP_HEAD) continue;
        dml_slot_set *after = a->places[at].live;
        a->places[at].live = dml_set_keep(&a->sets, a->live);
        a->live = dml_set_unite(&a->sets, after, a->live);
    }
}

/* ---- Marking. a->live is what is live after the instruction. ------------------------------- */

static lin_status mark_flush(analysis *a, dml_instruction *flush)
{
    dml_slot_set *carried = NULL;
    for (size_t at = flush->flush.first; at < flush->flush.end; at++) {
        const dml_instruction *store = &a->function->code.items[at];
        if (store->opcode == DML_STORE && is_live(a, store->variable.slot))
            add(a, &carried, store->variable.slot);
    }
    return list_difference(a, carried, NULL, &flush->flush.carried);
}

static lin_status mark_parfor(analysis *a, dml_parfor *parfor)
{
    const dml_instruction *code = a->function->code.items;
    const dml_slot_set *after = a->places[parfor->end].live;
    dml_slot_set *needed = NULL, *results = NULL;
    for (size_t at = parfor->first; at < parfor->end; at++) {
        if ((code[at].opcode == DML_LOAD || code[at].opcode == DML_EXISTS) &&
            is_live(a, code[at].variable.slot))
            add(a, &needed, code[at].variable.slot);
        if (code[at].opcode != DML_STORE || code[at].variable.slot == parfor->counter) continue;
        uint32_t slot = code[at].variable.slot;
        /* As in SystemDS, the counter of an inner loop is no result. */
        if (a->known_from[slot] <= parfor->first && is_live(a, slot) &&
            code[at - 1].opcode != DML_COUNTER)
            add(a, &results, slot);
        else if (dml_set_has(&a->sets, after, slot))
            parfor->leaks = true;
    }
    parfor->counter_outlives = dml_set_has(&a->sets, after, parfor->counter);
    LIN_TRY(list_difference(a, needed, NULL, &parfor->needed));
    return list_difference(a, results, NULL, &parfor->results);
}

static lin_status mark_branch(analysis *a, dml_instruction *branch)
{
    const dml_slot_set *if_false = a->places[branch->jump.target].live;
    LIN_TRY(list_difference(a, if_false, a->live, &branch->jump.dead_if_true));
    LIN_TRY(list_difference(a, a->live, if_false, &branch->jump.dead_if_false));
    a->deaths += branch->jump.dead_if_true.count + branch->jump.dead_if_false.count;
    if (a->deaths <= DML_MOST_DEATHS) return LIN_OK;
    return dml_fail_at(a->program, branch->where, a->err, LIN_ERR_SYNTAX,
                       "too many branches choose among too many variables\n"
                       "Together they may pass over %d. A list can hold the choices.",
                       DML_MOST_DEATHS);
}

static lin_status mark(analysis *a, dml_instruction *instruction)
{
    switch (instruction->opcode) {
    case DML_LOAD:
    case DML_EXISTS:
    case DML_STORE:
        instruction->variable.dies = !is_live(a, instruction->variable.slot);
        return LIN_OK;
    case DML_BRANCH: return mark_branch(a, instruction);
    case DML_PARFOR: return mark_parfor(a, instruction->parfor);
    case DML_FLUSH: return mark_flush(a, instruction);
    default: return LIN_OK;
    }
}

/* ---- A function ---------------------------------------------------------------------------- */

static void find_places(analysis *a)
{
    for (size_t at = a->function->code.count; at-- > 0;) {
        const dml_instruction *instruction = &a->function->code.items[at];
        if (instruction->opcode == DML_JUMP || instruction->opcode == DML_BRANCH)
            a->places[instruction->jump.target].kind =
                jumps_back(instruction, at) ? LOOP_HEAD : JUMP_TARGET;
        if (instruction->opcode == DML_STORE || instruction->opcode == DML_EXISTS)
            a->known_from[instruction->variable.slot] = at + 1;
    }
    for (size_t i = 0; i < a->function->parameters.count; i++)
        a->known_from[a->function->parameters.items[i].slot] = 0;
}

static lin_status analyse(analysis *a)
{
    dml_function *function = a->function;
    find_places(a);
    survey_loops(a);
    for (size_t at = function->code.count; at-- > 0;) {
        LIN_TRY(mark(a, &function->code.items[at]));
        step_back(a, at);
    }

    dml_slot_set *parameters = NULL;
    for (size_t i = 0; i < function->parameters.count; i++)
        add(a, &parameters, function->parameters.items[i].slot);
    return list_difference(a, parameters, a->live, &function->dead_on_entry);
}

static lin_status mark_function(dml_program *program, dml_function *function, lin_error *err)
{
    analysis a = {.program = program,
                  .function = function,
                  .sets = dml_set_store_for(dml_variable_count(function)),
                  .places = calloc(function->code.count, sizeof(place)),
                  .known_from = calloc(dml_variable_count(function) + 1, sizeof(size_t)),
                  .err = err};
    lin_status status = a.places && a.known_from ? analyse(&a) : lin_fail_memory(err);
    dml_set_store_free(&a.sets);
    free(a.places);
    free(a.known_from);
    free(a.listed.items);
    return status;
}

lin_status dml_mark_deaths(dml_program *program, lin_error *err)
{
    for (size_t i = program->functions_compiled; i < program->functions.count; i++)
        LIN_TRY(mark_function(program, program->functions.items[i], err));
    return LIN_OK;
}
