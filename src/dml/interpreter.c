#include "dml/interpreter.h"

#include "dml/builtins.h"
#include "dml/eval.h"
#include "dml/parfor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CALLS_SHOWN = 8,
    GUESSED_WHILE_TRIPS = 10,
    /* Recursion can build pending work without end, as a loop can, so it is flushed too. */
    RETURNS_PER_FLUSH = 1024
};

static const double trip_seconds = 50e-9; /* of the interpreter alone */

/* ---- Variables ----------------------------------------------------------------------------- */

static void drop(dml_interpreter *in, dml_slots dead)
{
    for (size_t i = 0; i < dead.count; i++)
        dml_value_clear(&dml_variables(in)[dead.items[i]]);
}

static lin_status load(dml_interpreter *in, uint32_t slot, bool dies)
{
    dml_value *variable = &dml_variables(in)[slot];
    const char *name = dml_variable_name(in->frame.function, slot);
    if (variable->type == DML_NOTHING)
        return lin_fail(in->m.err, LIN_ERR_TYPE, "%s has no value\nNo assignment to it has run.",
                        name);
    if (dies)
        dml_push(&in->m, dml_value_take(variable));
    else
        dml_push_copy(&in->m, variable);
    dml_top(&in->m, 1)->label = name;
    return LIN_OK;
}

static void exists(dml_interpreter *in, uint32_t slot, bool dies)
{
    dml_value *variable = &dml_variables(in)[slot];
    dml_push(&in->m, dml_boolean(variable->type != DML_NOTHING));
    if (dies) dml_value_clear(variable);
}

/* The slot is empty, because the old value was dead from its last read on. */
static void store(dml_interpreter *in, uint32_t slot, bool dies)
{
    assert(dml_variables(in)[slot].type == DML_NOTHING);
    if (!dies) dml_value_put(&dml_variables(in)[slot], dml_value_take(dml_top(&in->m, 1)));
    dml_pop(&in->m, 1);
}

/* SystemDS lets a scalar pass for a matrix, and scripts rely on it. */
static lin_status conform(dml_machine *m, dml_value *value, const dml_parameter *declared)
{
    if (!dml_is_scalar(declared->type)) return LIN_OK;
    if (declared->keeps_fraction && value->type == DML_DOUBLE) {
        LIN_TRY(dml_force(m, value));
        if (value->real != trunc(value->real)) return LIN_OK;
    }
    return dml_convert(m, value, declared->type, declared->name);
}

/* ---- Calls --------------------------------------------------------------------------------- */

static lin_status enter(dml_interpreter *in, const dml_function *function)
{
    dml_machine *m = &in->m;
    LIN_TRY(dml_reserve(m, dml_variable_count(function) + DML_HEADROOM));
    in->frame = (dml_call_frame){function, function->code.items, m->stack.count, NULL};
    for (size_t i = 0; i < dml_variable_count(function); i++)
        dml_push(m, dml_nothing());
    return LIN_OK;
}

/* The call that a frame has reached. */
static const dml_call *call_of(const dml_call_frame *frame)
{
    return frame->made ? frame->made : frame->next[-1].call;
}

/* results -- results, as an eval gives them if it was one that called. */
static lin_status end_call(dml_interpreter *in)
{
    if (!in->frame.made) return LIN_OK;
    lin_status status = dml_close_eval(&in->m, in->frame.next[-1].call, in->frame.made);
    dml_free_eval(in->frame.made);
    in->frame.made = NULL;
    return status;
}

static lin_status call_function(dml_interpreter *in, const dml_call *call)
{
    dml_machine *m = &in->m;
    const dml_parameter *parameters = call->function->parameters.items;
    const dml_argument *arguments = call->arguments.items;
    size_t count = call->arguments.count;

    LIN_TRY(lin_run_check_cancel(m->run, m->err));
    if (in->callers.count == DML_MOST_CALL_DEPTH)
        return lin_fail(m->err, LIN_ERR_MEMORY, "calls are nested more than %d deep\n%s",
                        DML_MOST_CALL_DEPTH, "Does this recursion end?");
    if (m->stack.count + dml_variable_count(call->function) > DML_MOST_STACK)
        return lin_fail(m->err, LIN_ERR_MEMORY,
                        "the calls in progress have more than %d variables\n%s", DML_MOST_STACK,
                        "Does this recursion end?");
    for (size_t i = 0; i < count; i++) {
        m->where = arguments[i].where;
        LIN_TRY(conform(m, dml_top(m, count - i), &parameters[arguments[i].parameter]));
    }

    bool found = false;
    m->where = in->frame.next[-1].where;
    LIN_TRY(dml_recall_call(&in->recall, m, call, in->callers.count, &found));
    if (found) return end_call(in);

    m->work += trip_seconds;
    LIN_TRY(LIN_PUSH(&in->callers, in->frame, m->err));
    in->frame.made = NULL;
    LIN_TRY(enter(in, call->function));
    dml_value *given = dml_variables(in) - count;
    for (size_t i = 0; i < count; i++)
        dml_variables(in)[parameters[arguments[i].parameter].slot] = dml_value_take(&given[i]);
    drop(in, call->function->dead_on_entry);
    return LIN_OK;
}

static lin_status make_call(dml_interpreter *in, const dml_call *call)
{
    if (call->function) return call_function(in, call);
    if (!call->builtin) {
        LIN_TRY(lin_run_settle(in->m.run, in->m.err));
        return dml_refuse_lacking(call->name, in->m.err);
    }
    if (call->builtin->run) return dml_call_builtin(&in->m, call);
    LIN_TRY(dml_open_eval(in, call, &in->frame.made));
    return call_function(in, in->frame.made);
}

/* The results that the caller wants take the place of the arguments and the frame. */
static lin_status return_to_caller(dml_interpreter *in)
{
    dml_machine *m = &in->m;
    const dml_function *function = in->frame.function;
    in->frame = in->callers.items[--in->callers.count];
    const dml_instruction *site = in->frame.next - 1;
    const dml_call *call = call_of(&in->frame);

    dml_pop(m, function->results.count - call->wanted);
    dml_remove_beneath(m, call->wanted, call->arguments.count + dml_variable_count(function));
    dml_value *results = dml_top(m, call->wanted);
    for (size_t i = 0; i < call->wanted; i++)
        results[i].label = NULL;

    m->where = site->where;
    LIN_TRY(dml_remember_call(&in->recall, m, call, in->callers.count));
    if (++in->returns_since_flush == RETURNS_PER_FLUSH) {
        in->returns_since_flush = 0;
        LIN_TRY(dml_evaluate(m, results, NULL, call->wanted));
    }
    return end_call(in);
}

/* ---- Branches and loops -------------------------------------------------------------------- */

static void jump(dml_interpreter *in, size_t target)
{
    in->frame.next = in->frame.function->code.items + target;
}

static lin_status branch(dml_interpreter *in, const dml_instruction *instruction)
{
    dml_value *condition = dml_top(&in->m, 1);
    if (condition->type != DML_BOOLEAN || condition->node) LIN_TRY(dml_decide(&in->m, condition));
    bool holds = condition->boolean;
    dml_pop(&in->m, 1);
    drop(in, holds ? instruction->jump.dead_if_true : instruction->jump.dead_if_false);
    if (!holds) jump(in, instruction->jump.target);
    return LIN_OK;
}

static void set_trips_left(dml_interpreter *in, double trips)
{
    in->trips_left = trips;
    double length = in->loops.count > 0 ? (double)dml_innermost(in)->trips : 0;
    lin_run_set_trips_left(in->m.run, trips, length);
}

static lin_status open_loop(dml_interpreter *in, dml_loop opened)
{
    opened.left = opened.trips;
    opened.outer_trips_left = in->trips_left;
    return LIN_PUSH(&in->loops, opened, in->m.err);
}

/* Unsigned, so that no bounds can overflow. */
static uint64_t count_trips(int64_t from, int64_t to, int64_t step)
{
    if (step > 0 ? from > to : from < to) return 0;
    uint64_t steps = step > 0 ? ((uint64_t)to - (uint64_t)from) / (uint64_t)step
                              : ((uint64_t)from - (uint64_t)to) / -(uint64_t)step;
    return LIN_MAX(steps, steps + 1);
}

static lin_status open_for(dml_interpreter *in)
{
    dml_machine *m = &in->m;
    dml_value *from = dml_top(m, 3), *to = from + 1, *step = from + 2;
    LIN_TRY(dml_convert_now(m, from, DML_INTEGER, "a loop's start"));
    LIN_TRY(dml_convert_now(m, to, DML_INTEGER, "a loop's end"));
    if (step->type == DML_NOTHING) *step = dml_integer(from->integer <= to->integer ? 1 : -1);
    LIN_TRY(dml_convert_now(m, step, DML_INTEGER, "a loop's step"));
    if (step->integer == 0)
        return lin_fail(m->err, LIN_ERR_ARGUMENT, "this loop's step is 0\n%s",
                        "Loops count in integers, so a step loses its fraction.");

    dml_loop opened = {.counted = true,
                       .counter = from->integer,
                       .step = step->integer,
                       .trips = count_trips(from->integer, to->integer, step->integer)};
    dml_pop(m, 3);
    return open_loop(in, opened);
}

static lin_status start_trip(dml_interpreter *in)
{
    dml_loop *current = dml_innermost(in);
    if (current->counted) current->left--;
    if (current->started) current->counter += current->step;
    current->started = true;
    /* A while loop will probably last as long again. */
    if (!current->counted) current->left = LIN_MAX(current->trips, (uint64_t)current->counter);
    in->m.work += trip_seconds;
    set_trips_left(in, (double)current->left + (double)current->trips * current->outer_trips_left);
    return lin_run_check_cancel(in->m.run, in->m.err);
}

static lin_status flush(dml_interpreter *in, dml_slots carried)
{
    in->returns_since_flush = 0;
    if (in->worker && in->callers.count == 0) LIN_TRY(dml_worker_flush(in));
    return dml_evaluate(&in->m, dml_variables(in), carried.items, carried.count);
}

static lin_status set_option(dml_interpreter *in, dml_opcode option)
{
    dml_value *value = dml_top(&in->m, 1);
    LIN_TRY(dml_convert_now(&in->m, value, DML_INTEGER, option == DML_SET_CHECK ? "check" : "par"));
    if (option == DML_SET_CHECK)
        dml_innermost(in)->unchecked = value->integer == 0;
    else
        dml_innermost(in)->most_workers = value->integer;
    dml_pop(&in->m, 1);
    return LIN_OK;
}

static void close_loop(dml_interpreter *in)
{
    double trips = dml_innermost(in)->outer_trips_left;
    in->loops.count--;
    set_trips_left(in, trips);
}

/* ---- Running ------------------------------------------------------------------------------- */

static lin_status step(dml_interpreter *in, const dml_instruction *op)
{
    dml_machine *m = &in->m;
    switch (op->opcode) {
    case DML_CONSTANT: dml_push_copy(m, &op->constant); break;
    case DML_ARGUMENT: assert(!"the checker replaces these"); break;
    case DML_LOAD: return load(in, op->variable.slot, op->variable.dies);
    case DML_EXISTS: exists(in, op->variable.slot, op->variable.dies); break;
    case DML_STORE: store(in, op->variable.slot, op->variable.dies); break;
    case DML_CONVERT: return conform(m, dml_top(m, 1), &op->parameter);

    case DML_CELLWISE: return dml_cellwise(m, op->fn);
    case DML_ADD_TO: return in->worker ? dml_worker_update(in, op) : dml_cellwise(m, LIN_CELL_ADD);
    case DML_PRODUCT: return dml_product(m);
    case DML_SLICE: return dml_slice(m);
    case DML_ASSIGN: return in->worker ? dml_worker_update(in, op) : dml_assign(m);
    case DML_RERANGE:
        for (int i = 0; i < DML_RANGE; i++)
            dml_push_copy(m, dml_top(m, DML_RANGE));
        break;

    case DML_CALL: return make_call(in, op->call);
    case DML_RETURN: return return_to_caller(in);
    case DML_JUMP: jump(in, op->jump.target); break;
    case DML_BRANCH: return branch(in, op);

    case DML_FOR: return open_for(in);
    case DML_SET_CHECK:
    case DML_SET_WORKERS: return set_option(in, op->opcode);
    case DML_PARFOR: return dml_run_parfor(in, op->parfor);
    case DML_WHILE: return open_loop(in, (dml_loop){.trips = GUESSED_WHILE_TRIPS, .step = 1});
    case DML_MORE: dml_push(m, dml_boolean(dml_innermost(in)->left > 0)); break;
    case DML_TRIP: return start_trip(in);
    case DML_COUNTER: dml_push(m, dml_integer(dml_innermost(in)->counter)); break;
    case DML_FLUSH: return flush(in, op->flush.carried);
    case DML_END_LOOP: close_loop(in); break;
    }
    return LIN_OK;
}

lin_status dml_execute(dml_interpreter *in, const dml_instruction *end)
{
    for (;;) {
        const dml_instruction *instruction = in->frame.next++;
        in->m.where = instruction->where;
        if (instruction == end && in->callers.count == 0) return LIN_OK;
        LIN_TRY(dml_reserve(&in->m, DML_HEADROOM));
        LIN_TRY(step(in, instruction));
    }
}

/* ---- The job ------------------------------------------------------------------------------- */

static lin_status take_inputs(dml_interpreter *in, const lin_dml_job *job)
{
    const dml_function *script = in->frame.function;
    for (size_t i = 0; i < job->input_count; i++) {
        const lin_dml_variable *input = &job->inputs[i];
        dml_value *variable = &dml_variables(in)[script->parameters.items[i].slot];
        dml_value_clear(variable);
        if (input->matrix)
            *variable = dml_matrix(lin_node_retain(input->matrix));
        else
            LIN_TRY(dml_value_from_scalar(&input->scalar, variable, in->m.err));
    }
    drop(in, script->dead_on_entry);
    return LIN_OK;
}

/* Gives all of them or none. */
static lin_status give_outputs(dml_machine *m, const lin_dml_job *job)
{
    dml_value *results = dml_top(m, job->output_count);
    LIN_TRY(dml_evaluate(m, results, NULL, job->output_count));
    for (size_t i = 0; i < job->output_count; i++) {
        if (results[i].type > DML_STRING)
            return lin_fail(m->err, LIN_ERR_TYPE,
                            "%s is %s, but an output must be a matrix or a scalar",
                            job->outputs[i].name, dml_type_name(results[i].type));
        LIN_TRY(dml_force(m, &results[i]));
    }
    LIN_TRY(lin_run_wait(m->run, m->err));

    bool complete = true;
    for (size_t i = 0; i < job->output_count; i++) {
        lin_dml_variable *output = &job->outputs[i];
        output->matrix = results[i].node ? lin_node_retain(results[i].node) : NULL;
        output->scalar = output->matrix ? (lin_scalar){0} : dml_value_to_scalar(&results[i]);
        if (output->scalar.type != LIN_STRING) continue;
        output->scalar.string = strdup(output->scalar.string);
        if (!output->scalar.string) complete = false;
    }
    if (complete) return LIN_OK;

    for (size_t i = 0; i < job->output_count; i++) {
        lin_dml_variable *output = &job->outputs[i];
        lin_node_release(output->matrix);
        if (output->scalar.type == LIN_STRING) free(output->scalar.string);
        *output = (lin_dml_variable){.name = output->name};
    }
    return lin_fail_memory(m->err);
}

static lin_status run_script(dml_interpreter *in)
{
    const dml_function *script = in->frame.function;
    LIN_TRY(take_inputs(in, in->program->job));
    /* Up to its return, which finds the results on the stack. */
    LIN_TRY(dml_execute(in, &script->code.items[script->code.count - 1]));
    return give_outputs(&in->m, in->program->job);
}

/* Deferred work fails where it was written, which may be far from where it was needed. The chain
 * of calls is that of the second place. */
void dml_report(const dml_interpreter *in)
{
    lin_error *err = in->m.err;
    lin_position now = in->m.where, fault = lin_run_fault(in->m.run);
    pthread_mutex_lock(&in->program->lock);
    if (!in->located) dml_locate(in->program, fault.line ? fault : now, err);
    if (!in->located && fault.line && (fault.line != now.line || fault.file != now.file))
        dml_note_place(in->program, "It was computed on reaching", now, err);

    for (size_t shown = 0; shown < LIN_MIN(in->callers.count, CALLS_SHOWN); shown++) {
        const dml_call_frame *caller = &in->callers.items[in->callers.count - 1 - shown];
        char note[128];
        snprintf(note, sizeof note, "in %.100s, called at", call_of(caller)->name);
        dml_note_place(in->program, note, caller->next[-1].where, err);
    }
    if (in->callers.count > CALLS_SHOWN) {
        char note[128];
        snprintf(note, sizeof note, "and %zu more, the first at", in->callers.count - CALLS_SHOWN);
        dml_note_place(in->program, note, in->callers.items[0].next[-1].where, err);
    }
    pthread_mutex_unlock(&in->program->lock);
}

lin_status dml_interpreter_open(dml_interpreter *in, dml_program *program,
                                const dml_function *function, lin_run *run, lin_error *err)
{
    *in = (dml_interpreter){.program = program};
    LIN_TRY(dml_machine_init(&in->m, run, err));
    return enter(in, function);
}

void dml_interpreter_close(dml_interpreter *in)
{
    set_trips_left(in, 0);
    dml_machine_free(&in->m);
    dml_recall_free(&in->recall);
    dml_free_eval(in->frame.made);
    for (size_t i = 0; i < in->callers.count; i++)
        dml_free_eval(in->callers.items[i].made);
    free(in->callers.items);
    free(in->loops.items);
}

lin_status dml_interpret(dml_program *program, lin_run *run, lin_error *err)
{
    dml_interpreter in;
    lin_status status = dml_interpreter_open(&in, program, program->functions.items[0], run, err);
    if (status == LIN_OK) status = run_script(&in);
    if (status != LIN_OK) dml_report(&in);
    dml_interpreter_close(&in);
    return status;
}
