/* history.h: a node's whole ancestry, without its values. It is kept only for traces. */
#ifndef LIN_GRAPH_HISTORY_H
#define LIN_GRAPH_HISTORY_H

#include "graph/node.h"

struct lin_history {
    size_t owners;
    lin_key key;      /* its own: a view may have the key of the matrix that it was cut from */
    uint64_t serial;  /* of its node */
    const lin_op *op; /* NULL for a leaf, and for a literal, whose cell is params[0].real */
    lin_param params[LIN_MAX_PARAMS];
    lin_history *inputs[LIN_MAX_INPUTS];
    lin_history *next_dead;
    char origin[]; /* of a leaf, and else empty */
};

/* Describes a new node, whose inputs have histories. `origin` may be NULL. */
LIN_CHECKED lin_status lin_history_new(const lin_node *node, const char *origin, lin_history **out,
                                       lin_error *err);
void lin_history_release(lin_history *history);

#endif
