/* partial.c: the laws by which each operator's result may be assembled, and the order in which they
 * are tried. None of them subtracts, so none loses digits or changes what NaN and Inf do. */
#include "engine/partial.h"

enum { ROWS = LIN_ROW_AXIS, COLS = LIN_COL_AXIS, UNCUT = LIN_UNCUT };

static const lin_cut product_cuts[][LIN_MOST_CUTS] = {
    [LIN_PRODUCT_AB] = {{{ROWS, UNCUT}, LIN_JOIN_BELOW},
                        {{UNCUT, COLS}, LIN_JOIN_BESIDE},
                        {{COLS, ROWS}, LIN_JOIN_FOLD}},
    [LIN_PRODUCT_ATB] = {{{COLS, UNCUT}, LIN_JOIN_BELOW},
                         {{UNCUT, COLS}, LIN_JOIN_BESIDE},
                         {{ROWS, ROWS}, LIN_JOIN_FOLD}},
    [LIN_PRODUCT_ABT] = {{{ROWS, UNCUT}, LIN_JOIN_BELOW},
                         {{UNCUT, ROWS}, LIN_JOIN_BESIDE},
                         {{COLS, COLS}, LIN_JOIN_FOLD}},
    [LIN_PRODUCT_ATA] = {{{COLS}, LIN_JOIN_BORDER}, {{ROWS}, LIN_JOIN_FOLD}},
};

static bool has_kernel(const lin_op *op, const char *kernel)
{
    return op->kernel && strcmp(op->kernel, kernel) == 0;
}

/* An input that is stretched along the axis goes to both parts. */
static lin_cut cellwise_cut(const lin_node *node, lin_dimension axis)
{
    lin_cut cut = {.join = (lin_join)axis};
    for (int i = 0; i < node->op->arity; i++)
        cut.along[i] = lin_whole_window(node->inputs[i]).size[axis] > 1 ? (int)axis : UNCUT;
    return cut;
}

static int cuts_of(const lin_run *run, const lin_node *node, lin_cut *out)
{
    const lin_op *op = node->op;
    if (op->params || !(op->flags & LIN_OP_PURE)) return 0;
    if (has_kernel(op, "product")) {
        memcpy(out, product_cuts[op->variant], sizeof product_cuts[0]);
        return op == run->ops.gram ? 2 : 3;
    }
    if ((op->flags & LIN_OP_CELLWISE) && op != run->ops.copy) {
        out[0] = cellwise_cut(node, LIN_ROW_AXIS);
        out[1] = cellwise_cut(node, LIN_COL_AXIS);
        return 2;
    }
    bool each_row = has_kernel(op, "reduce_rows"), each_col = has_kernel(op, "reduce_cols");
    out[0] = (lin_cut){{COLS}, each_col ? LIN_JOIN_BESIDE : LIN_JOIN_FOLD};
    out[1] = (lin_cut){{ROWS}, each_row ? LIN_JOIN_BELOW : LIN_JOIN_FOLD};
    return each_row || each_col || has_kernel(op, "reduce_all") ? 2 : 0;
}

void lin_count_partial_hit(lin_run *run, const lin_node *node)
{
    lin_events_record(run->engine->events,
                      (lin_event){.kind = LIN_EVENT_PARTIAL_HIT, .where = node->where});
}

bool lin_assemble(lin_draft *draft)
{
    const lin_settings *settings = &draft->run->engine->settings;
    bool reuses = !settings->no_reuse && !settings->no_partial_reuse;
    lin_cut cuts[LIN_MOST_CUTS];
    int count = cuts_of(draft->run, draft->node, cuts);

    if (reuses && !(draft->node->op->flags & LIN_OP_CELLWISE) &&
        (lin_take_from_whole(draft, cuts, count, LIN_COL_AXIS) ||
         lin_take_from_whole(draft, cuts, count, LIN_ROW_AXIS)))
        return true;
    for (int i = 0; i < count; i++)
        if (lin_join_at_seam(draft, &cuts[i], (lin_way)(LIN_BY_FIRST_CUT + i))) return true;
    const lin_cut *last = count > 0 ? &cuts[count - 1] : NULL;
    return reuses && last && last->join == LIN_JOIN_FOLD && last->along[0] == ROWS &&
           lin_join_row_blocks(draft, last);
}
