/* interpreter.h: runs a checked program. */
#ifndef LIN_DML_INTERPRETER_H
#define LIN_DML_INTERPRETER_H

#include "dml/program.h"

/* Takes the inputs from the program's job, and fills in its outputs. */
LIN_CHECKED lin_status dml_interpret(const dml_program *program, lin_run *run, lin_error *err);

#endif
