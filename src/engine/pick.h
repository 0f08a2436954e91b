/* pick.h: `pick(X, rows, cols)`, for the registry. */
#ifndef LIN_ENGINE_PICK_H
#define LIN_ENGINE_PICK_H

#include "graph/registry.h"

extern const lin_op lin_pick_op;

#endif
