/* custom_objective.h: gradients from the caller's function, which runs on the host. */
#ifndef LIN_TREES_CUSTOM_OBJECTIVE_H
#define LIN_TREES_CUSTOM_OBJECTIVE_H

#include "trees/boost.h"
#include "trees/row_state.h"

/* Sets the state's gradients. `round` counts from 0. */
LIN_CHECKED lin_status lin_custom_gradients(const lin_training *training, lin_row_state *state,
                                            int round, lin_error *err);

#endif
