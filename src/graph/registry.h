/* registry.h: one row for each operator.
 *
 * Checking, placement, caching, traces, -explain, docs/reference/operators.md and the back-end
 * tests all read these rows. A new operator is a row and, unless it shares one, a kernel. Threads:
 * fill a registry before sharing it. */
#ifndef LIN_GRAPH_REGISTRY_H
#define LIN_GRAPH_REGISTRY_H

#include "data/value.h"
#include "graph/backend.h"

typedef struct lin_engine lin_engine;
typedef struct lin_op lin_op;

typedef struct lin_shape {
    int64_t rows, cols; /* LIN_UNKNOWN if only running the operator can tell */
    int64_t nonzeros;   /* an estimate, or LIN_UNKNOWN */
} lin_shape;

/* All that is known of an operation before it runs. */
typedef struct lin_signature {
    const lin_op *op;
    lin_shape inputs[LIN_MAX_INPUTS];
    const char *labels[LIN_MAX_INPUTS]; /* the inputs' names for messages, or NULL */
    const lin_param *params;
} lin_signature;

/* A model of an operation's work. Each side turns it into seconds. */
typedef struct lin_cost {
    double bytes;         /* read and written */
    double cell_flops;    /* in plain loops */
    double product_flops; /* in matrix products, which run much faster */
    double serial_steps;  /* that must follow one another, such as a factorisation's pivots */
} lin_cost;

typedef enum lin_split {
    LIN_SPLIT_NONE,     /* needs its inputs whole */
    LIN_SPLIT_MAP_ROWS, /* each block of rows gives those rows of the result */
    LIN_SPLIT_FOLD_ROWS /* each block of rows gives a partial result, and `fold` joins them */
} lin_split;

enum {
    LIN_OP_PURE = 1 << 0,        /* equal inputs give an equal result, so it may be reused */
    LIN_OP_CELLWISE = 1 << 1,    /* stretches its inputs, and may overwrite one that dies */
    LIN_OP_VIEW = 1 << 2,        /* its result shares its inputs' cells, and costs nothing */
    LIN_OP_UPDATE = 1 << 3,      /* its result starts as its first input, in place if that dies */
    LIN_OP_SPARSE = 1 << 4,      /* its result starts as zeros */
    LIN_OP_MAY_FAIL = 1 << 5,    /* for some cells, so it runs before a later side effect */
    LIN_OP_ROUNDS = 1 << 6,      /* the host and a device may round it differently */
    LIN_OP_PRODUCT = 1 << 7,     /* a matrix product */
    LIN_OP_WHOLE_RIGHT = 1 << 8, /* when it is split by rows, the second input is not */
    LIN_OP_ANY_VALUE = 1 << 9    /* its inputs may be tuples or opaque */
};

struct lin_op {
    const char *name;   /* as DML spells it, where it does */
    const char *opcode; /* in statistics and traces; SystemDS's, where it has one */
    const char *doc;
    int arity;
    const char *params; /* a letter for each: 'i' integer, 'r' real. NULL for none */
    unsigned flags;

    /* Checks the operation and gives its result's shape. `out` arrives as all LIN_UNKNOWN. */
    lin_status (*shape)(const lin_signature *signature, lin_shape *out, lin_error *err);
    lin_cost (*cost)(const lin_signature *signature, lin_shape result);
    lin_split split;
    int fold; /* a lin_cell_fn */

    /* Either a kernel that the back ends bind by name, after `aim` has narrowed its tiles... */
    const char *kernel;
    int variant;
    void (*aim)(lin_call *call);
    /* ...or a function of whole values, run by the host: views, tuples and opaque objects. */
    lin_status (*compose)(lin_engine *engine, lin_value *const *inputs, const lin_param *params,
                          lin_value **out, lin_error *err);
    /* For a `compose` that drives a device itself: where it worked. May be NULL. */
    lin_side (*worked_on)(lin_value *const *inputs);
};

enum { LIN_MAX_OPS = 256, LIN_OP_NAME_SIZE = 24 };

typedef struct lin_registry {
    const lin_op *ops[LIN_MAX_OPS];
    size_t count;
} lin_registry;

/* The rows must outlive the registry. Names and opcodes must each be unique. */
LIN_CHECKED lin_status lin_registry_add(lin_registry *registry, const lin_op *rows, size_t count,
                                        lin_error *err);
/* Both return NULL for a stranger. They search, so keep the result. */
const lin_op *lin_registry_find(const lin_registry *registry, const char *name);
const lin_op *lin_registry_find_opcode(const lin_registry *registry, const char *opcode);

int lin_op_param_count(const lin_op *op);

/* For shape rules: "X (5000 x 20)", or "a 5000 x 20 matrix" for an input without a name. */
typedef struct lin_phrase {
    char text[128];
} lin_phrase;

lin_phrase lin_describe_input(const lin_signature *signature, int input);

/* For cost rules. */
static inline double lin_shape_cells(lin_shape shape)
{
    return (double)shape.rows * (double)shape.cols;
}

/* Reads each input and writes the result, with one operation for each cell of the largest. */
lin_cost lin_cost_one_pass(const lin_signature *signature, lin_shape result);

#endif
