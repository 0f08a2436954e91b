/* dependences.c: whether one trip of a parfor may write what another reads or writes.
 *
 * The body is followed once, with bounds in place of numbers. That happens as the loop starts, when
 * its range, the scalars around it and all shapes are known. */
#include "dml/builtins.h"
#include "dml/extent.h"
#include "dml/parfor.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct operand {
    dml_extent extent;
    bool absent;                 /* an index or a step that was left out */
    const dml_instruction *load; /* of a variable that has not been counted as read, or NULL */
} operand;

typedef struct access {
    uint32_t slot;
    bool writes;
    dml_extent rows, cols;
    lin_position where;
    size_t next; /* the variable's next access, from 1; 0 for none */
} access;

typedef struct variable {
    dml_extent extent;
    lin_position replaced;            /* or added to */
    size_t first_access, last_access; /* from 1; 0 for none */
} variable;

typedef struct walk {
    dml_interpreter *in;
    const dml_parfor *parfor;
    const dml_instruction *code;
    size_t slots;
    unsigned char *uses;
    variable *variables;
    size_t *first_jump_to;     /* by instruction, from the loop's first; 0 for none */
    LIN_VECTOR(size_t) stores; /* the instructions that gave variables their present extents */
    LIN_VECTOR(operand) stack;
    dml_extent counter; /* of the loop that was opened last */
    LIN_VECTOR(access) accesses;
    lin_error *err;
} walk;

/* ---- Following the body ---------------------------------------------------------------------- */

static operand *top(const walk *w, size_t count)
{
    return w->stack.items + w->stack.count - count;
}

static lin_status push(walk *w, operand pushed)
{
    return LIN_PUSH(&w->stack, pushed, w->err);
}

static lin_status note(walk *w, access found)
{
    w->uses[found.slot] |= found.writes ? DML_IS_INDEXED : DML_IS_READ;
    LIN_TRY(LIN_PUSH(&w->accesses, found, w->err));
    variable *used = &w->variables[found.slot];
    *(used->last_access ? &w->accesses.items[used->last_access - 1].next : &used->first_access) =
        w->accesses.count;
    used->last_access = w->accesses.count;
    return LIN_OK;
}

/* A variable that is used in any other way than those below is read whole. */
static lin_status consume(walk *w, size_t count)
{
    while (count-- > 0 && w->stack.count > 0) {
        const dml_instruction *load = w->stack.items[--w->stack.count].load;
        if (load)
            LIN_TRY(note(
                w, (access){load->variable.slot, false, dml_unknown, dml_unknown, load->where, 0}));
    }
    return LIN_OK;
}

static lin_status replace(walk *w, size_t count, dml_extent result)
{
    LIN_TRY(consume(w, count));
    return push(w, (operand){.extent = result});
}

static dml_extent extent_of_value(const dml_value *value)
{
    bool number = value->type == DML_INTEGER || value->type == DML_DOUBLE;
    return number && !value->node ? dml_exactly(dml_value_number(value)) : dml_unknown;
}

static dml_extent extent_of_index(const operand *bounds)
{
    if (bounds[0].absent) return dml_unknown;
    return dml_whole_extent(
        (dml_extent){bounds[0].extent.low, bounds[bounds[1].absent ? 0 : 1].extent.high});
}

static lin_status follow_index(walk *w, const dml_instruction *instruction)
{
    bool writes = instruction->opcode == DML_ASSIGN;
    size_t count = DML_RANGE + 1 + writes;
    operand *range = top(w, count), *matrix = top(w, 1);
    LIN_TRY(note(w, (access){matrix->load->variable.slot, writes, extent_of_index(range),
                             extent_of_index(range + 2), instruction->where, 0}));
    matrix->load = NULL;
    return replace(w, count, dml_unknown);
}

/* nrow(X) reads no cell, and is known unless X may change its shape. */
static dml_extent follow_size(walk *w, const char *name)
{
    const dml_instruction *load = top(w, 1)->load;
    if (!load) return dml_unknown;
    top(w, 1)->load = NULL;
    const dml_value *value = &dml_variables(w->in)[load->variable.slot];
    if (value->type == DML_NOTHING || dml_is_scalar(value->type) ||
        (w->uses[load->variable.slot] & DML_IS_REPLACED))
        return dml_unknown;
    lin_shape shape = dml_shape_of(value);
    return dml_exactly((double)(strcmp(name, "ncol") == 0 ? 1 : shape.rows) *
                       (double)(strcmp(name, "nrow") == 0 ? 1 : shape.cols));
}

static dml_extent follow_builtin(walk *w, const char *name, size_t count)
{
    static const struct {
        const char *name;
        size_t count;
        lin_cell_fn fn;
    } known[] = {{"min", 2, LIN_CELL_MIN},     {"max", 2, LIN_CELL_MAX},
                 {"floor", 1, LIN_CELL_FLOOR}, {"ceil", 1, LIN_CELL_CEIL},
                 {"round", 1, LIN_CELL_ROUND}, {"as.integer", 1, LIN_CELL_FLOOR}};
    if (count == 1 && (!strcmp(name, "nrow") || !strcmp(name, "ncol") || !strcmp(name, "length")))
        return follow_size(w, name);
    for (size_t i = 0; i < LIN_COUNT(known); i++)
        if (count == known[i].count && strcmp(name, known[i].name) == 0)
            return dml_extent_of(known[i].fn, top(w, count)->extent, top(w, 1)->extent);
    return dml_unknown;
}

static lin_status follow_call(walk *w, const dml_call *call)
{
    size_t count = call->arguments.count;
    dml_extent result = call->builtin ? follow_builtin(w, call->name, count) : dml_unknown;
    LIN_TRY(consume(w, count));
    for (size_t i = 0; i < call->wanted; i++)
        LIN_TRY(replace(w, 0, result));
    return LIN_OK;
}

static lin_status follow_store(walk *w, size_t at)
{
    const dml_instruction *store = &w->code[at];
    variable *stored = &w->variables[store->variable.slot];
    stored->extent = top(w, 1)->extent;
    LIN_TRY(LIN_PUSH(&w->stores, at, w->err));
    if (store[-1].opcode != DML_ASSIGN) {
        w->uses[store->variable.slot] |=
            store[-1].opcode == DML_ADD_TO ? DML_IS_ADDED_TO : DML_IS_REPLACED;
        stored->replaced = store->where;
    }
    return consume(w, 1);
}

/* What a loop assigns may come from its previous trip. */
static void forget_assigned_in_loop(walk *w, size_t at)
{
    for (size_t depth = 1; depth > 0; at++) {
        dml_opcode opcode = w->code[at].opcode;
        if (opcode == DML_FOR || opcode == DML_WHILE) depth++;
        if (opcode == DML_END_LOOP) depth--;
        if (opcode == DML_STORE) w->variables[w->code[at].variable.slot].extent = dml_unknown;
    }
}

static lin_status follow_for(walk *w)
{
    const operand *from = top(w, 3), *to = from + 1, *step = from + 2;
    bool falls = step->absent ? from->extent.low.offset > to->extent.high.offset
                              : step->extent.high.offset < 0;
    w->counter = dml_whole_extent(
        (dml_extent){(falls ? to : from)->extent.low, (falls ? from : to)->extent.high});
    return consume(w, 3);
}

static lin_status follow(walk *w, size_t at)
{
    const dml_instruction *op = &w->code[at];
    switch (op->opcode) {
    case DML_CONSTANT:
        return push(
            w, (operand){extent_of_value(&op->constant), op->constant.type == DML_NOTHING, NULL});
    case DML_LOAD: return push(w, (operand){w->variables[op->variable.slot].extent, false, op});
    case DML_EXISTS:
    case DML_MORE: return replace(w, 0, dml_unknown);
    case DML_STORE: return follow_store(w, at);
    case DML_CELLWISE: {
        size_t count = op->fn < LIN_CELL_ADD ? 1 : 2;
        return replace(w, count, dml_extent_of(op->fn, top(w, count)->extent, top(w, 1)->extent));
    }
    case DML_ADD_TO: top(w, 2)->load = NULL; /* fall through */
    case DML_PRODUCT: return replace(w, 2, dml_unknown);
    case DML_SLICE:
    case DML_ASSIGN: return follow_index(w, op);
    case DML_RERANGE:
        for (int i = 0; i < DML_RANGE; i++)
            LIN_TRY(push(w, *top(w, DML_RANGE)));
        return LIN_OK;
    case DML_CALL: return follow_call(w, op->call);
    case DML_BRANCH:
    case DML_SET_CHECK:
    case DML_SET_WORKERS: return consume(w, 1);
    case DML_FOR: return follow_for(w);
    case DML_COUNTER: return replace(w, 0, w->counter);
    default: return LIN_OK;
    }
}

static lin_status follow_body(walk *w)
{
    size_t first = w->parfor->first;
    forget_assigned_in_loop(w, first);
    for (size_t at = first; at < w->parfor->end; at++) {
        /* Where paths meet, what was assigned since they parted is unknown. */
        size_t parted = w->first_jump_to[at - first];
        while (parted && w->stores.count > 0 && w->stores.items[w->stores.count - 1] > parted)
            w->variables[w->code[w->stores.items[--w->stores.count]].variable.slot].extent =
                dml_unknown;

        LIN_TRY(follow(w, at));
        const dml_instruction *op = &w->code[at];
        if (op->opcode == DML_FOR || op->opcode == DML_WHILE) forget_assigned_in_loop(w, at + 1);
        if ((op->opcode == DML_JUMP || op->opcode == DML_BRANCH) && op->jump.target > at &&
            !w->first_jump_to[op->jump.target - first])
            w->first_jump_to[op->jump.target - first] = at;
    }
    return LIN_OK;
}

/* ---- Comparing accesses ---------------------------------------------------------------------- */

typedef struct trip_range {
    double first, last;
} trip_range;

/* Keeps the trips in which sign * bound <= sign * limit. */
static void narrow(trip_range *trips, dml_bound bound, double limit, double sign)
{
    double slope = sign * bound.slope, room = sign * (limit - bound.offset);
    if (slope > 0)
        trips->last = fmin(trips->last, floor(room / slope));
    else if (slope < 0)
        trips->first = fmax(trips->first, ceil(room / slope));
    else if (room < 0)
        trips->last = -1;
}

static void keep_overlapping(trip_range *trips, dml_extent other, dml_extent own, double trip)
{
    narrow(trips, other.low, own.high.slope * trip + own.high.offset, 1);
    narrow(trips, other.high, own.low.slope * trip + own.low.offset, -1);
}

/* A trip that writes cells, and another that may touch them. */
typedef struct clash {
    bool found;
    uint64_t writing, touching;
} clash;

static lin_status find_clash(const walk *w, const access *write, const access *other, clash *out)
{
    uint64_t trips = dml_innermost(w->in)->trips;
    *out = (clash){0};
    for (uint64_t trip = 0; trip < trips && !out->found; trip++) {
        LIN_TRY(lin_run_check_cancel(w->in->m.run, w->err));
        trip_range clashing = {0, fmin((double)trips - 1, 0x1p63)};
        keep_overlapping(&clashing, other->rows, write->rows, (double)trip);
        keep_overlapping(&clashing, other->cols, write->cols, (double)trip);
        if (clashing.first == (double)trip) clashing.first++;
        if (clashing.first <= clashing.last) *out = (clash){true, trip, (uint64_t)clashing.first};
    }
    return LIN_OK;
}

static lin_status compare(const walk *w, const access *write, const access *other)
{
    const dml_loop *loop = dml_innermost(w->in);
    clash trips;
    LIN_TRY(find_clash(w, write, other, &trips));
    if (trips.found && loop->unchecked) w->uses[write->slot] |= DML_IS_HANDED_ON;
    if (!trips.found || loop->unchecked) return LIN_OK;

    const dml_function *function = w->in->frame.function;
    const char *counter = dml_variable_name(function, w->parfor->counter);
    w->in->m.where = other->where;
    return lin_fail(w->err, LIN_ERR_ARGUMENT,
                    "the trips of this parfor may depend on each other through %s\n"
                    "With %s = %" PRId64 " this may %s cells that line %u writes with %s = %" PRId64
                    ".\nUse for; or, if they cannot, add check=0 to the parfor.",
                    dml_variable_name(function, write->slot), counter,
                    dml_counter_of(loop, trips.touching), other->writes ? "write" : "read",
                    write->where.line, counter, dml_counter_of(loop, trips.writing));
}

/* By its number, from 1. NULL for 0. */
static const access *access_at(const walk *w, size_t number)
{
    return number ? &w->accesses.items[number - 1] : NULL;
}

/* Trips count from 0, so the lesser slope and the lesser offset bound both from below. */
static dml_extent hull(dml_extent a, dml_extent b)
{
    return (dml_extent){{fmin(a.low.slope, b.low.slope), fmin(a.low.offset, b.low.offset)},
                        {fmax(a.high.slope, b.high.slope), fmax(a.high.offset, b.high.offset)}};
}

/* Most often each trip keeps to a part of its own, and then no pair need be compared. */
static lin_status compare_accesses(const walk *w, const access *first)
{
    access all = *first;
    for (const access *next = first; next; next = access_at(w, next->next)) {
        all.rows = hull(all.rows, next->rows);
        all.cols = hull(all.cols, next->cols);
    }
    clash trips;
    LIN_TRY(find_clash(w, &all, &all, &trips));
    bool unchecked = dml_innermost(w->in)->unchecked;
    for (const access *write = first; trips.found && write; write = access_at(w, write->next))
        for (const access *other = first; write->writes && other; other = access_at(w, other->next))
            /* Writes alone do no harm, since they take effect in order. */
            if (!(unchecked && other->writes)) LIN_TRY(compare(w, write, other));
    return LIN_OK;
}

static lin_status check_result(const walk *w, uint32_t slot)
{
    unsigned uses = w->uses[slot];
    bool sums = uses == DML_IS_ADDED_TO && dml_variables(w->in)[slot].type == DML_MATRIX;
    bool unchecked = dml_innermost(w->in)->unchecked;
    if (!unchecked && !sums && (uses & (DML_IS_REPLACED | DML_IS_ADDED_TO))) {
        w->in->m.where = w->variables[slot].replaced;
        return lin_fail(w->err, LIN_ERR_ARGUMENT,
                        "the trips of this parfor depend on each other through %s\n"
                        "Each trip may assign its own cells of a matrix, or add to one with += if "
                        "none reads it.\nOtherwise use for.",
                        dml_variable_name(w->in->frame.function, slot));
    }
    const access *first = access_at(w, w->variables[slot].first_access);
    bool may_clash = (uses & DML_IS_INDEXED) && (!unchecked || (uses & DML_IS_READ));
    return first && may_clash ? compare_accesses(w, first) : LIN_OK;
}

static lin_status check(walk *w)
{
    const dml_loop *loop = dml_innermost(w->in);
    dml_bound counter = {(double)loop->step, (double)loop->counter};
    w->counter = (dml_extent){counter, counter};
    for (size_t slot = 0; slot < w->slots; slot++)
        w->variables[slot].extent = extent_of_value(&dml_variables(w->in)[slot]);
    LIN_TRY(follow_body(w));
    for (size_t i = 0; i < w->parfor->results.count; i++)
        LIN_TRY(check_result(w, w->parfor->results.items[i]));
    return LIN_OK;
}

lin_status dml_check_trips(dml_interpreter *in, const dml_parfor *parfor, unsigned char *uses)
{
    const dml_function *function = in->frame.function;
    walk w = {.in = in,
              .parfor = parfor,
              .code = function->code.items,
              .slots = dml_variable_count(function),
              .uses = uses,
              .variables = calloc(dml_variable_count(function), sizeof(variable)),
              .first_jump_to = calloc(parfor->end - parfor->first + 1, sizeof(size_t)),
              .err = in->m.err};
    lin_status status = w.variables && w.first_jump_to ? check(&w) : lin_fail_memory(w.err);
    free(w.variables);
    free(w.first_jump_to);
    free(w.stores.items);
    free(w.stack.items);
    free(w.accesses.items);
    return status;
}
