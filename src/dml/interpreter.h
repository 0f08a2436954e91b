/* interpreter.h: variables, calls and loops. A call in the script is not a call in C. */
#ifndef LIN_DML_INTERPRETER_H
#define LIN_DML_INTERPRETER_H

#include "dml/machine.h"
#include "dml/recall.h"

typedef struct dml_call_frame {
    const dml_function *function;
    const dml_instruction *next;
    size_t base;    /* where its variables start on the stack */
    dml_call *made; /* owned: the call that its eval is making, or NULL */
} dml_call_frame;

typedef struct dml_loop {
    bool counted, started;
    int64_t counter, step;
    uint64_t trips, left; /* in all, and after the one being run */
    double outer_trips_left;
    bool unchecked; /* these two are the options of a parfor */
    int64_t most_workers;
} dml_loop;

typedef struct dml_worker dml_worker;

typedef struct dml_interpreter {
    dml_machine m;
    dml_program *program;
    dml_call_frame frame;
    LIN_VECTOR(dml_call_frame) callers;
    LIN_VECTOR(dml_loop) loops; /* those of all frames */
    double trips_left;
    size_t returns_since_flush;
    dml_recall recall;
    dml_worker *worker; /* if it runs trips of another's parfor, as its outermost frame and loop */
    bool located;       /* the failure is a worker's or a compiler's, and has its place already */
} dml_interpreter;

/* Runs a checked program. A failure's message is a whole report. */
LIN_CHECKED lin_status dml_interpret(dml_program *program, lin_run *run, lin_error *err);

/* ---- For parfor.c -------------------------------------------------------------------------- */

/* Starts in a frame of `function` whose variables have no values. Close it whatever this returns.
 */
LIN_CHECKED lin_status dml_interpreter_open(dml_interpreter *in, dml_program *program,
                                            const dml_function *function, lin_run *run,
                                            lin_error *err);
void dml_interpreter_close(dml_interpreter *in);
/* Runs until the outermost frame comes to `end`. */
LIN_CHECKED lin_status dml_execute(dml_interpreter *in, const dml_instruction *end);
/* Adds the place of a failure, and the calls that led there, to its message. */
void dml_report(const dml_interpreter *in);

static inline dml_value *dml_variables(const dml_interpreter *in)
{
    return in->m.stack.items + in->frame.base;
}

/* Of a trip, from 0, of a loop that has not started. Only the sum is sure to fit. */
static inline int64_t dml_counter_of(const dml_loop *loop, uint64_t trip)
{
    return (int64_t)((uint64_t)loop->counter + trip * (uint64_t)loop->step);
}

static inline dml_loop *dml_innermost(const dml_interpreter *in)
{
    return &in->loops.items[in->loops.count - 1];
}

#endif
