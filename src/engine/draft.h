/* draft.h: another way to a pending node's value, built from helper nodes and then put in its
 * place.
 *
 * The node keeps its key and its history. Builders return NULL when they fail, and accept it, so a
 * rule reads as its formula; a draft that fails leaves the node as it was.
 * Ownership: the draft holds its helpers until it is committed, which it must be once it has any.
 */
#ifndef LIN_ENGINE_DRAFT_H
#define LIN_ENGINE_DRAFT_H

#include "engine/state.h"

/* How a node is made. Given the way, its formula follows from its inputs' shapes and pieces alone,
 * so a node that must be made again can be rounded as it was. */
typedef enum lin_way {
    LIN_ANY_WAY = -1,
    LIN_AS_WRITTEN,
    LIN_REORDERED,
    LIN_BY_ROW_BLOCKS,
    LIN_FROM_ALL_ROWS,
    LIN_FROM_ALL_COLS,
    LIN_BY_FIRST_CUT /* and so on, for the node's other cuts */
} lin_way;

typedef struct lin_draft {
    lin_run *run;
    lin_node *node;
    const lin_site *site;
    double work;     /* of the node as written, by lin_plain_seconds */
    lin_way settled; /* the way that it was made before, if it must be made so again */
    LIN_VECTOR(lin_node *) helpers;
} lin_draft;

/* On one core, so that a choice which changes rounding does not depend on the threads. */
double lin_plain_seconds(lin_cost cost);

lin_draft lin_draft_begin(lin_run *run, lin_node *node, const lin_site *site, double work);
/* Has the node computed as `top` is. Returns whether that could be done. */
bool lin_draft_commit(lin_draft *draft, lin_node *top, lin_way way);

/* Whether to go that way, if the rule itself would. */
static inline bool lin_draft_chooses(const lin_draft *draft, lin_way way, bool would)
{
    return draft->settled == LIN_ANY_WAY ? would : draft->settled == way;
}

static inline bool lin_draft_allows(const lin_draft *draft, lin_way way)
{
    return lin_draft_chooses(draft, way, true);
}

/* The rules. Each returns whether it has changed the node. */
bool lin_reorder(lin_draft *draft);  /* reorder.c */
bool lin_assemble(lin_draft *draft); /* partial.c */

/* ---- Builders ------------------------------------------------------------------------------ */

/* Products with a transpose are built as a script writes them, to have the script's keys. */
lin_node *lin_draft_apply(lin_draft *draft, const lin_op *op, lin_node *const *inputs);
lin_node *lin_draft_unary(lin_draft *draft, const lin_op *op, lin_node *input);
lin_node *lin_draft_binary(lin_draft *draft, const lin_op *op, lin_node *left, lin_node *right);
lin_node *lin_draft_bind(lin_draft *draft, lin_dimension axis, lin_node *first, lin_node *second);
lin_node *lin_draft_part(lin_draft *draft, lin_node *whole, lin_window window);
/* The live node or the cached value of that key. */
lin_node *lin_draft_known(lin_draft *draft, lin_key key);
lin_node *lin_draft_column(lin_draft *draft, const double *cells, int64_t count);

/* ---- Questions ----------------------------------------------------------------------------- */

/* The key that lin_draft_apply would give. */
lin_key lin_key_for(const lin_run *run, const lin_op *op, const lin_key *inputs);
/* Whether lin_draft_known would find it. */
bool lin_is_known(lin_run *run, lin_key key);
/* Counts `rent` seconds that a result of `price` seconds would have spared, and says whether it is
 * time to make that result. */
bool lin_is_time_to_buy(lin_run *run, lin_key key, double rent, double price);

static inline lin_window lin_whole_window(const lin_node *node)
{
    return (lin_window){.size = {(int32_t)node->shape.rows, (int32_t)node->shape.cols}};
}

#endif
