/* rearrange.h: operators that move the cells of a large matrix, a block at a time. */
#ifndef LIN_ENGINE_REARRANGE_H
#define LIN_ENGINE_REARRANGE_H

#include "engine/kernels.h"

/* Both compute a pending node. The caller releases *out, after a failure too. */

/* Blocks outside the window are shared with the target, and those in it are overwritten if nothing
 * else holds them. */
LIN_CHECKED lin_status lin_assign_in_blocks(lin_task *task, const lin_node *node, lin_value **out,
                                            lin_error *err);
/* The result is a row of blocks, side by side. */
LIN_CHECKED lin_status lin_transpose_in_blocks(lin_run *run, lin_task *task, const lin_node *node,
                                               lin_value **out, lin_error *err);

#endif
