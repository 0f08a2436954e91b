/* storage.h: steps that meet sparse matrices.
 *
 * Such a step runs its operator's sparse form, if there is one that suits. Otherwise its sparse
 * inputs are exchanged for dense ones here, so no other part of the engine is ever given one. */
#ifndef LIN_ENGINE_STORAGE_H
#define LIN_ENGINE_STORAGE_H

#include "engine/kernels.h"
#include "graph/sparsity.h"
#include "sparse/sparse.h"

lin_builder lin_engine_builder(const lin_engine *engine, lin_position where);

/* Whether the next two functions have anything to do for a pending node. */
static inline bool lin_meets_sparse(const lin_node *node)
{
    return node->is_sparse || lin_has_sparse_input(node);
}

/* Settles whether the step is to run its sparse form, and at what cost, by what is known now. */
void lin_plan_storage(lin_run *run, lin_step *step);
/* Gives *out if the sparse form has run. If not, all the node's inputs are dense on return. */
LIN_CHECKED lin_status lin_compute_sparse(lin_run *run, lin_step *step, lin_value **out,
                                          lin_error *err);
/* Why a step that runs its sparse form cannot run on the device, or NULL if it can. */
const char *lin_sparse_obstacle(const lin_run *run, const lin_step *step);

/* A finished sparse node's cells as one dense block. */
LIN_CHECKED lin_status lin_dense_whole(lin_run *run, const lin_node *node, lin_value **out,
                                       lin_error *err);

/* ---- For storage*.c ------------------------------------------------------------------------ */

/* Runs a sparse form on whole values, which are pinned meanwhile. `call` lacks only its inputs. */
LIN_CHECKED lin_status lin_call_sparse(lin_task *task, lin_sparse_fn *form, lin_sparse_call call,
                                       lin_value *const *inputs, lin_value **out, lin_error *err);
/* storage_products.c: any product with a sparse factor. */
LIN_CHECKED lin_status lin_multiply_sparse(lin_run *run, lin_task *task, const lin_node *node,
                                           lin_value **out, lin_error *err);

#endif
