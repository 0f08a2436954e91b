/* custom_objective.h: gradients from the caller's function, which runs on the host. */
#ifndef LIN_TREES_CUSTOM_OBJECTIVE_H
#define LIN_TREES_CUSTOM_OBJECTIVE_H

#include "trees/binned_rows.h"
#include "trees/boost.h"

/* Fills `out`, which is [output][row] in the workspace. `round` counts from 0. */
LIN_CHECKED lin_status lin_custom_gradients(const lin_training *training, lin_workspace *space,
                                            const lin_binned_rows *rows, int outputs, int round,
                                            lin_gradient *out, lin_error *err);

#endif
