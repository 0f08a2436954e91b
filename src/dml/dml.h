/* dml.h: runs a DML script on the engine.
 *
 * Failure: err->message is the whole report: "file:line:column: error: ...", the source line, a
 *   marker under the fault, and notes. */
#ifndef LIN_DML_DML_H
#define LIN_DML_DML_H

#include "engine/run.h"

/* The text of `$name`. */
typedef struct lin_dml_argument {
    char *name, *value;
} lin_dml_argument;

/* A variable handed in or out. */
typedef struct lin_dml_variable {
    char *name;
    lin_node *matrix; /* or NULL for a scalar */
    lin_scalar scalar;
} lin_dml_variable;

typedef struct lin_dml_job {
    const char *name; /* of the script, for messages */
    const char *text;
    size_t length;
    const lin_dml_argument *arguments;
    size_t argument_count;
    /* Borrowed. */
    const lin_dml_variable *inputs;
    size_t input_count;
    /* The caller gives the names. On success each has a finished node or a scalar, and the caller
     * releases the node or frees the string. */
    lin_dml_variable *outputs;
    size_t output_count;
} lin_dml_job;

/* Parses, checks and runs. Records LIN_EVENT_COMPILE and LIN_EVENT_EXECUTE. */
LIN_CHECKED lin_status lin_dml_run(lin_run *run, const lin_dml_job *job, lin_error *err);

#endif
