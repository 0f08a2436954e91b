/* blockwise.h: runs an operator's kernel over its inputs, block of rows by block of rows. */
#ifndef LIN_ENGINE_BLOCKWISE_H
#define LIN_ENGINE_BLOCKWISE_H

#include "engine/state.h"

/* Computes the step's node on step->side. After LIN_ERR_MEMORY the inputs are unharmed, so the
 * other side may try. The caller owns *out. */
LIN_CHECKED lin_status lin_compute(lin_run *run, const lin_step *step, lin_value **out,
                                   lin_error *err);
/* What a side must hold all the while, however finely the node's rows are cut. */
double lin_bytes_at_once(const lin_run *run, const lin_node *node);

/* A single cell that the host has goes to a device as an argument, and not as an upload. */
bool lin_take_immediate(const lin_node *input, lin_side side, double *out);
/* The input's value, if it dies with that many uses and a cell-wise result may overwrite it. */
lin_value *lin_spare_value(const lin_node *input, size_t uses, lin_shape result, lin_side side);

#endif
