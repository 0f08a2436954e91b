/* bounds.h: how large a matrix's cells can be. Reordering is safe only where that is known. */
#ifndef LIN_ENGINE_BOUNDS_H
#define LIN_ENGINE_BOUNDS_H

#include "engine/state.h"

/* No cell's magnitude exceeds it, and none is NaN; INFINITY where that cannot be told. It reads
 * finished matrices while *seconds lasts, and takes off what that costs. */
double lin_bound(lin_run *run, lin_node *node, double *seconds);

#endif
