/* pick.h: the cells of a matrix at some rows and columns. Only partial reuse makes such nodes, so
 * no script or trace has one, and it has no row in the registry. */
#ifndef LIN_ENGINE_PICK_H
#define LIN_ENGINE_PICK_H

#include "graph/registry.h"

extern const lin_op lin_pick_op;

#endif
