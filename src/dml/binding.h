/* binding.h: which function a call means, and which parameter each argument is for.
 *
 * The checker does this for the calls in the text, and eval for those that it makes.
 * Failure: the message has no place; `*where` starts as the call's, and moves to the fault. */
#ifndef LIN_DML_BINDING_H
#define LIN_DML_BINDING_H

#include "base/guess.h"
#include "dml/program.h"

/* For a call whose function or builtin is set. */
LIN_CHECKED lin_status dml_bind(dml_call *call, lin_position *where, lin_error *err);

void dml_consider_functions(const dml_program *program, uint32_t file, lin_guess *guess);

#endif
