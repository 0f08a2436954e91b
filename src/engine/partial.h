/* partial.h: results assembled from other results, for the files partial*.c. */
#ifndef LIN_ENGINE_PARTIAL_H
#define LIN_ENGINE_PARTIAL_H

#include "engine/draft.h"

enum { LIN_UNCUT = -1, LIN_MOST_CUTS = 3 };

typedef enum lin_join {
    LIN_JOIN_BELOW = LIN_ROW_AXIS,
    LIN_JOIN_BESIDE = LIN_COL_AXIS,
    LIN_JOIN_FOLD,  /* by the operator's `fold` */
    LIN_JOIN_BORDER /* Gram matrices, with the product of the two parts between them */
} lin_join;

/* A law of an operator: cut its inputs in two at one place, and the parts' results join into its
 * own. */
typedef struct lin_cut {
    int along[LIN_MAX_INPUTS]; /* a lin_dimension or LIN_UNCUT, for each input */
    lin_join join;
} lin_cut;

/* Each returns whether it has changed the draft's node. */

/* partial_parts.c: from the results for the two sides of a bind's last seam. */
bool lin_join_at_seam(lin_draft *draft, const lin_cut *cut, lin_way way);
/* partial_parts.c: a fold over a range of rows, from those over fixed blocks of its source. */
bool lin_join_row_blocks(lin_draft *draft, const lin_cut *cut);
/* partial_whole.c: out of the result for all the rows, or all the columns, of its sources. */
bool lin_take_from_whole(lin_draft *draft, const lin_cut *cuts, int count, lin_dimension axis);

void lin_count_partial_hit(lin_run *run, const lin_node *node);

#endif
