/* sparse_array.h: a caller's sparse rows, on their way into a script and out of it. */
#ifndef LIN_API_SPARSE_ARRAY_H
#define LIN_API_SPARSE_ARRAY_H

#include "engine/run.h"

/* A copy, stored as its density asks. `name` is for messages. */
LIN_CHECKED lin_status lin_matrix_from_sparse_array(lin_engine *engine, const char *name,
                                                    const lin_sparse_array *array, lin_value **out,
                                                    lin_error *err);

/* A node's non-zeros on the host, however it is stored. It may outlive the node and the run. */
typedef struct lin_nonzeros {
    lin_sparse_array array;
    lin_value *owner;
} lin_nonzeros;

LIN_CHECKED lin_status lin_run_nonzeros(lin_run *run, lin_node *node, lin_nonzeros *out,
                                        lin_error *err);
/* Accepts `{0}`. */
void lin_nonzeros_release(lin_nonzeros *nonzeros);

#endif
