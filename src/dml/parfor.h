/* parfor.h: loops whose trips run side by side.
 *
 * Each worker has a run of its own, and all share the cache. A trip hands in what it printed and
 * what it did to the loop's results, and these take effect in the order of the trips. So a parfor
 * gives what a for would. */
#ifndef LIN_DML_PARFOR_H
#define LIN_DML_PARFOR_H

#include "dml/interpreter.h"

/* What the body of a parfor does with a variable. */
enum {
    DML_IS_READ = 1 << 0,
    DML_IS_REPLACED = 1 << 1,
    DML_IS_INDEXED = 1 << 2,   /* X[i, ] = ... */
    DML_IS_ADDED_TO = 1 << 3,  /* X += ... */
    DML_IS_HANDED_ON = 1 << 4, /* a trip of an unchecked loop may read what another writes */
    DML_IS_WRITTEN = DML_IS_REPLACED | DML_IS_INDEXED | DML_IS_ADDED_TO
};

/* dependences.c: fills in uses[slot] for the innermost loop, which is about to start, and refuses
 * trips that may depend on each other, unless the loop is unchecked. */
LIN_CHECKED lin_status dml_check_trips(dml_interpreter *in, const dml_parfor *parfor,
                                       unsigned char *uses);

/* Checks the loop, and runs all its trips, unless they are better left to run in order. */
LIN_CHECKED lin_status dml_run_parfor(dml_interpreter *in, const dml_parfor *parfor);

/* For a worker: has the effect of a DML_ASSIGN or DML_ADD_TO, and notes it if it is to a result. */
LIN_CHECKED lin_status dml_worker_update(dml_interpreter *in, const dml_instruction *instruction);
/* For a worker: evaluates the updates that it has noted. */
LIN_CHECKED lin_status dml_worker_flush(dml_interpreter *in);

#endif
