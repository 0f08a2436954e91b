/* sparsity.h: which operators have a sparse form, and what is expected of it before it runs.
 *
 * An expectation steers fusion, placement and the cache. It never decides a result: a step looks at
 * the values that its inputs turn out to have. */
#ifndef LIN_GRAPH_SPARSITY_H
#define LIN_GRAPH_SPARSITY_H

#include "data/sparse.h"
#include "graph/node.h"

typedef enum lin_sparse_form {
    LIN_NO_SPARSE_FORM,
    /* These may make a sparse matrix from dense inputs, or none. */
    LIN_SPARSE_ZEROS,
    LIN_SPARSE_RAND,
    LIN_SPARSE_DIAGONAL,
    LIN_SPARSE_TABLE,
    LIN_SPARSE_ONE_HOT,
    /* These apply if the result is expected to be sparse. */
    LIN_SPARSE_CELLWISE,
    LIN_SPARSE_BIND,
    LIN_SPARSE_ASSIGN,
    /* These apply whenever the input that they work on is sparse. */
    LIN_SPARSE_SLICE,
    LIN_SPARSE_RESHAPE,
    LIN_SPARSE_TRANSPOSE,
    LIN_SPARSE_DIAGONAL_OF,
    LIN_SPARSE_ROTATE,
    LIN_SPARSE_TAKE_ROWS,
    LIN_SPARSE_COMPACT,
    LIN_SPARSE_PRODUCT,
    LIN_SPARSE_FOLD_ALL,
    LIN_SPARSE_FOLD_ROWS,
    LIN_SPARSE_FOLD_COLS,
    LIN_SPARSE_ROW_INDEX
} lin_sparse_form;

/* The rest are for a pending node. */

static inline bool lin_has_sparse_input(const lin_node *node)
{
    for (int i = 0; i < node->op->arity; i++)
        if (node->inputs[i]->is_sparse) return true;
    return false;
}

/* LIN_NO_SPARSE_FORM too if none applies to inputs stored as these are. */
lin_sparse_form lin_sparse_form_of(const lin_node *node);
/* Sets is_sparse and, if it is true, shape.nonzeros. */
void lin_expect_storage(lin_node *node);
/* Of its sparse form. */
lin_cost lin_sparse_cost(const lin_node *node);

#endif
