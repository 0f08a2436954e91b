/* node.h: the lineage graph. A node is an operation, keyed by how its value is made.
 *
 * A node is pending until the engine gives it a value. It then lets go of its inputs and keeps
 * only their keys, so a long loop's history takes constant room.
 *
 * Ownership: nodes are counted, and a pending node holds its inputs. The count is how the engine
 *   knows what is live: hold a node only while its value may still be wanted.
 * Threads: a graph and its nodes belong to one thread. */
#ifndef LIN_GRAPH_NODE_H
#define LIN_GRAPH_NODE_H

#include "graph/pieces.h"
#include "graph/registry.h"

typedef struct lin_graph lin_graph;
typedef struct lin_history lin_history;
typedef struct lin_node lin_node;

typedef enum lin_node_state {
    LIN_PENDING,
    LIN_FOUND, /* has the value of an equal node; it is a hit once something needs it */
    LIN_FINISHED
} lin_node_state;

struct lin_node {
    lin_key key;
    const lin_op *op; /* NULL for a literal, and for data from outside */
    lin_param params[LIN_MAX_PARAMS];
    lin_key input_keys[LIN_MAX_INPUTS];
    lin_node *inputs[LIN_MAX_INPUTS]; /* while pending */
    lin_shape shape;
    lin_position where;
    uint32_t height; /* the longest path down to a leaf */

    lin_node_state state;
    bool is_literal;       /* a finished 1 x 1 whose cell is params[0].real; it has no value */
    bool is_sparse;        /* its value is, or is expected to be; shape.nonzeros is then given */
    lin_value *value;      /* unless pending */
    lin_value *whole;      /* a view's cells in one block, once an operator has needed them so */
    lin_value *transposed; /* of a sparse value, once a product has needed it */
    double work;           /* modelled seconds that it would take to make the value again */
    uint32_t views;        /* how many views have been taken of it */

    /* Where a slice's or a bind's cells come from. None for a matrix that is its own source. */
    int piece_count;
    lin_view_piece only_piece, *pieces;
    bool is_piece;     /* it was made for others to be assembled from */
    int32_t first_row; /* of its matrix, where a generator makes one rank's rows alone */
    double bound;      /* on its cells' magnitude, once that is known to be finite; else 0 */

    uint64_t serial; /* nodes count up in the order in which they were written */
    size_t owners;
    lin_graph *graph;
    lin_node *next;       /* in the graph's table */
    lin_history *history; /* when a trace was asked for */
    /* The pending views whose only input it is, and its own place in its input's list. */
    lin_node *first_view, *next_view, **link_to_view;
    size_t step;         /* its place in the plan being run, from 1; 0 outside one */
    size_t planned_uses; /* by the steps of that plan, while it is being made */
};

/* An operator and its arguments. */
typedef struct lin_operation {
    const lin_op *op;
    lin_node *inputs[LIN_MAX_INPUTS];
    const char *labels[LIN_MAX_INPUTS]; /* the inputs' names for messages, or NULL */
    lin_param params[LIN_MAX_PARAMS];
    lin_position where;
} lin_operation;

typedef struct lin_graph_settings {
    bool reuse;            /* without it, only pending nodes are shared */
    bool trace;            /* nodes keep their history */
    bool single_precision; /* its work may be done in float32, so it has keys of its own */
    bool dense_only;       /* no operator makes a sparse matrix from dense ones */
} lin_graph_settings;

LIN_CHECKED lin_status lin_graph_new(lin_graph_settings settings, lin_graph **out, lin_error *err);
/* Release its nodes first. */
void lin_graph_free(lin_graph *graph);

/* These three give the caller a reference, and take none of the caller's. */
LIN_CHECKED lin_status lin_graph_apply(lin_graph *graph, const lin_operation *operation,
                                       lin_node **out, lin_error *err);
LIN_CHECKED lin_status lin_graph_literal(lin_graph *graph, double number, lin_node **out,
                                         lin_error *err);
/* Data from outside, known by the hash of its content. `origin` is its entry in a trace. */
LIN_CHECKED lin_status lin_graph_leaf(lin_graph *graph, lin_value *value, lin_key content,
                                      const char *origin, lin_position where, lin_node **out,
                                      lin_error *err);

static inline lin_node *lin_node_retain(lin_node *node)
{
    node->owners++;
    return node;
}

/* Accepts NULL. */
void lin_node_release(lin_node *node);

/* Gives a pending node its value, taking over the caller's reference. */
void lin_node_finish(lin_node *node, lin_value *value);
/* Has a pending node computed another way. Its key and its history stay. */
void lin_node_rewrite(lin_node *node, const lin_op *op, lin_node *first, lin_node *second);
/* The same, as `other` is computed: the top of a graph that gives the same value, and does not use
 * `node`. If `other` is not pending it must have a value, which finishes `node`. The caller keeps
 * its reference to `other`. */
LIN_CHECKED lin_status lin_node_become(lin_node *node, const lin_node *other, lin_error *err);
/* Has a pending node read `twin`, which has the same cells, wherever it read `input`. */
void lin_node_exchange_input(lin_node *node, const lin_node *input, lin_node *twin);
/* For a node that nothing has been made from yet. */
void lin_node_rekey(lin_node *node, lin_key key);
/* For a pending node. */
lin_signature lin_node_signature(const lin_node *node);
/* Of a matrix that is not empty; at least one. */
void lin_node_pieces(const lin_node *node, lin_pieces *out);

/* The key of a pure operator without params, that is no view, on inputs of those keys. */
lin_key lin_graph_key(const lin_graph *graph, const lin_op *op, const lin_key *inputs);
/* A live node of that key, borrowed; or NULL. */
lin_node *lin_graph_find(const lin_graph *graph, lin_key key);

/* That of the newest node. */
uint64_t lin_graph_last_serial(const lin_graph *graph);
/* The pending nodes of LIN_OP_MAY_FAIL operators, oldest first; valid until the graph changes. */
lin_node *const *lin_graph_fallible(const lin_graph *graph, size_t *count);

#endif
