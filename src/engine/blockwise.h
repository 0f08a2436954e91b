/* blockwise.h: runs an operator's kernel over its inputs, block of rows by block of rows. */
#ifndef LIN_ENGINE_BLOCKWISE_H
#define LIN_ENGINE_BLOCKWISE_H

#include "engine/state.h"

/* Computes the step's node on step->side. After LIN_ERR_MEMORY the inputs are unharmed, so the
 * other side may try. The caller owns *out. */
LIN_CHECKED lin_status lin_compute(lin_run *run, const lin_step *step, lin_value **out,
                                   lin_error *err);

#endif
