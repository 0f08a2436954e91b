/* partial_whole.c: a result for some columns or rows, read out of the result for all of them.
 *
 * A search over subsets of X's columns asks for many small Gram matrices, and each is a few cells
 * of t(X) %*% X. That is made once the small ones have cost enough to justify it. */
#include "engine/partial.h"

#include <stdlib.h>

enum { MOST_PICKED_CELLS = 1 << 22, CACHE_SHARE = 4 };

/* An input, and the same with each of its sources at full length along an axis. */
typedef struct widening {
    lin_pieces narrow, wide;
    int32_t starts[LIN_MOST_PIECES]; /* where each narrow piece begins in the wide input */
    int32_t extent;
    bool is_wider;
} widening;

static bool is_same_strip(const lin_view_piece *a, const lin_view_piece *b, lin_dimension across)
{
    return lin_key_equal(a->source, b->source) && a->from.first[across] == b->from.first[across];
}

static bool widen(const lin_node *input, lin_dimension axis, widening *out)
{
    lin_dimension across = lin_other_axis(axis);
    lin_node_pieces(input, &out->narrow);
    out->wide.count = out->extent = 0;
    for (int i = 0; i < out->narrow.count; i++) {
        const lin_view_piece *piece = &out->narrow.items[i];
        if (piece->from.size[across] != lin_whole_window(input).size[across]) return false;
        lin_view_piece *strip = out->wide.items, *end = strip + out->wide.count;
        while (strip < end && !is_same_strip(strip, piece, across))
            strip++;
        if (strip == end) {
            if (piece->source_size[axis] > LIN_MAX_EXTENT - out->extent) return false;
            *strip = *piece;
            strip->from.first[axis] = 0;
            strip->from.size[axis] = piece->source_size[axis];
            strip->at[axis] = out->extent;
            out->extent += piece->source_size[axis];
            out->wide.count++;
        }
        out->starts[i] = strip->at[axis] + piece->from.first[axis];
    }
    out->is_wider = !lin_key_equal(lin_pieces_key(&out->wide), lin_pieces_key(&out->narrow));
    return out->is_wider;
}

/* The whole result, and which input decides each of its axes. */
typedef struct whole {
    lin_dimension axis; /* of the inputs */
    widening inputs[2];
    const widening *by_axis[LIN_AXES]; /* NULL where nothing is left out */
    lin_signature signature;
    lin_shape shape;
    lin_key key;
} whole;

static bool describe_whole(const lin_draft *draft, const lin_cut *cuts, int count, whole *out)
{
    const lin_node *node = draft->node;
    lin_key keys[] = {node->input_keys[0], node->input_keys[1]};
    out->inputs[0].is_wider = out->inputs[1].is_wider = false;
    out->by_axis[LIN_ROW_AXIS] = out->by_axis[LIN_COL_AXIS] = NULL;
    out->signature = lin_node_signature(node);
    out->shape = node->shape;
    for (const lin_cut *cut = cuts; cut < cuts + count; cut++) {
        int index = cut->along[0] == LIN_UNCUT;
        widening *input = &out->inputs[index];
        if (cut->join == LIN_JOIN_FOLD || cut->along[index] != (int)out->axis ||
            node->inputs[index]->piece_count == 0 || !widen(node->inputs[index], out->axis, input))
            continue;
        keys[index] = lin_pieces_key(&input->wide);
        lin_shape *shape = &out->signature.inputs[index];
        *(out->axis == LIN_ROW_AXIS ? &shape->rows : &shape->cols) = input->extent;
        if (cut->join != LIN_JOIN_BESIDE) {
            out->by_axis[LIN_ROW_AXIS] = input;
            out->shape.rows = input->extent;
        }
        if (cut->join != LIN_JOIN_BELOW) {
            out->by_axis[LIN_COL_AXIS] = input;
            out->shape.cols = input->extent;
        }
    }
    if (!out->inputs[0].is_wider && !out->inputs[1].is_wider) return false;
    out->key = lin_key_for(draft->run, node->op, keys);
    return true;
}

static bool is_one_window(const whole *all)
{
    for (int axis = 0; axis < LIN_AXES; axis++)
        if (all->by_axis[axis] && all->by_axis[axis]->narrow.count > 1) return false;
    return true;
}

/* Rows are not bought: a pass over all of them gains nothing on passes over some. */
static bool is_worth_making(const lin_draft *draft, const whole *all)
{
    const lin_op *op = draft->node->op;
    double bytes = lin_shape_cells(all->shape) * sizeof(double);
    return all->axis == LIN_COL_AXIS && (op->flags & LIN_OP_PRODUCT) &&
           bytes <= (double)draft->run->engine->settings.cache_budget / CACHE_SHARE &&
           lin_is_time_to_buy(draft->run, all->key, draft->work,
                              lin_plain_seconds(op->cost(&all->signature, all->shape)));
}

static lin_node *wide_input(lin_draft *draft, const widening *input, lin_dimension axis)
{
    lin_node *wide = NULL;
    for (int i = 0; i < input->wide.count; i++) {
        const lin_view_piece *piece = &input->wide.items[i];
        lin_node *strip = lin_draft_part(draft, lin_draft_known(draft, piece->source), piece->from);
        wide = i == 0 ? strip : lin_draft_bind(draft, axis, wide, strip);
    }
    return wide;
}

static lin_node *make_whole(lin_draft *draft, const whole *all)
{
    lin_node *inputs[LIN_MAX_INPUTS] = {0};
    for (int i = 0; i < draft->node->op->arity; i++)
        inputs[i] = all->inputs[i].is_wider ? wide_input(draft, &all->inputs[i], all->axis)
                                            : draft->node->inputs[i];
    lin_node *result = lin_draft_apply(draft, draft->node->op, inputs);
    if (result) result->is_piece = true;
    return result;
}

/* The whole result's rows or columns that the node has, from 1. */
static lin_node *indices(lin_draft *draft, const whole *all, lin_dimension axis)
{
    const widening *input = all->by_axis[axis];
    int32_t count = lin_whole_window(draft->node).size[axis];
    double *cells = malloc((size_t)count * sizeof *cells);
    if (!cells) return NULL;
    for (int32_t k = 0; k < count; k++)
        cells[k] = k + 1;
    for (int i = 0; input && i < input->narrow.count; i++) {
        const lin_view_piece *piece = &input->narrow.items[i];
        for (int32_t k = 0; k < piece->from.size[all->axis]; k++)
            cells[piece->at[all->axis] + k] = input->starts[i] + k + 1;
    }
    lin_node *column = lin_draft_column(draft, cells, count);
    free(cells);
    return column;
}

static lin_node *read_out(lin_draft *draft, const whole *all, lin_node *result)
{
    if (!result) return NULL;
    if (!is_one_window(all)) {
        lin_node *rows = indices(draft, all, LIN_ROW_AXIS);
        lin_node *cols = all->by_axis[LIN_ROW_AXIS] == all->by_axis[LIN_COL_AXIS]
                             ? rows
                             : indices(draft, all, LIN_COL_AXIS);
        return lin_draft_apply(draft, draft->run->ops.pick, (lin_node *[]){result, rows, cols});
    }
    lin_window window = lin_whole_window(draft->node);
    for (int axis = 0; axis < LIN_AXES; axis++)
        if (all->by_axis[axis]) window.first[axis] = all->by_axis[axis]->starts[0];
    return lin_draft_part(draft, result, window);
}

bool lin_take_from_whole(lin_draft *draft, const lin_cut *cuts, int count, lin_dimension axis)
{
    lin_way way = axis == LIN_ROW_AXIS ? LIN_FROM_ALL_ROWS : LIN_FROM_ALL_COLS;
    whole all;
    all.axis = axis;
    if (!lin_draft_allows(draft, way) || !describe_whole(draft, cuts, count, &all)) return false;
    if (!is_one_window(&all) && lin_shape_cells(all.shape) > MOST_PICKED_CELLS) return false;
    bool is_hit = lin_is_known(draft->run, all.key);
    if (!is_hit && draft->settled != way && !is_worth_making(draft, &all)) return false;

    lin_node *result = is_hit ? lin_draft_known(draft, all.key) : make_whole(draft, &all);
    if (!lin_draft_commit(draft, read_out(draft, &all, result), way)) return false;
    if (is_hit) lin_count_partial_hit(draft->run, draft->node);
    return true;
}
