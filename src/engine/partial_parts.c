/* partial_parts.c: a result as the join of the results for parts of its inputs.
 *
 * A node is cut once, and its parts are planned like any other node: found, cut again, or computed
 * and kept for the next node that shares them. */
#include "engine/cost.h"
#include "engine/partial.h"
#include "graph/cell_math.h"

enum {
    RECENT_SEAMS = 3,    /* how far from its end a bind may differ from an earlier one */
    MOST_BLOCKS = 32,    /* of a source's rows */
    PIECES_ON_TRUST = 64 /* that a site may have kept without a hit */
};
static const double least_block_seconds = 8e-3, least_part_seconds = 0.2e-3;
static const double acceptable_overhead = 0.01;

typedef struct range {
    int32_t first, end;
} range;

/* ---- Parts --------------------------------------------------------------------------------- */

static lin_window window_of(const lin_node *input, int axis, range part)
{
    lin_window window = lin_whole_window(input);
    if (axis == LIN_UNCUT) return window;
    window.first[axis] = part.first;
    window.size[axis] = part.end - part.first;
    return window;
}

static lin_key key_of_part(const lin_node *input, int axis, range part)
{
    if (axis == LIN_UNCUT) return input->key;
    lin_pieces pieces;
    lin_node_pieces(input, &pieces);
    lin_pieces_clip(&pieces, window_of(input, axis, part));
    return lin_pieces_key(&pieces);
}

static bool is_result_known(const lin_draft *draft, const lin_cut *cut, range part)
{
    const lin_node *node = draft->node;
    lin_key keys[LIN_MAX_INPUTS] = {0};
    for (int i = 0; i < node->op->arity; i++)
        keys[i] = key_of_part(node->inputs[i], cut->along[i], part);
    return lin_is_known(draft->run, lin_key_for(draft->run, node->op, keys));
}

static lin_node *input_part(lin_draft *draft, const lin_cut *cut, int index, range part)
{
    lin_node *input = draft->node->inputs[index];
    return lin_draft_part(draft, input, window_of(input, cut->along[index], part));
}

/* The cache takes a piece whatever it costs, so large ones are left to its usual rules. */
static lin_node *as_piece(const lin_draft *draft, lin_node *result)
{
    if (result && lin_keeping_seconds(lin_node_bytes(result)) < draft->work)
        result->is_piece = true;
    return result;
}

static lin_node *result_for(lin_draft *draft, const lin_cut *cut, range part)
{
    lin_node *inputs[LIN_MAX_INPUTS] = {0};
    for (int i = 0; i < draft->node->op->arity; i++)
        inputs[i] = input_part(draft, cut, i, part);
    return as_piece(draft, lin_draft_apply(draft, draft->node->op, inputs));
}

static lin_node *fold(lin_draft *draft, lin_node *first, lin_node *second)
{
    const lin_run *run = draft->run;
    switch ((lin_cell_fn)draft->node->op->fold) {
    case LIN_CELL_ADD: return lin_draft_binary(draft, run->ops.add, first, second);
    case LIN_CELL_MULTIPLY: return lin_draft_binary(draft, run->ops.multiply, first, second);
    case LIN_CELL_MIN: return lin_draft_binary(draft, run->ops.min, first, second);
    case LIN_CELL_MAX: return lin_draft_binary(draft, run->ops.max, first, second);
    default: return NULL;
    }
}

static lin_node *join(lin_draft *draft, const lin_cut *cut, range head, range tail)
{
    const lin_run *run = draft->run;
    lin_node *first = result_for(draft, cut, head), *second = result_for(draft, cut, tail), *both;
    if (cut->join == LIN_JOIN_FOLD) return fold(draft, first, second);
    if (cut->join == LIN_JOIN_BORDER) {
        lin_node *between = as_piece(draft, lin_draft_binary(draft, run->ops.crossprod,
                                                             input_part(draft, cut, 0, head),
                                                             input_part(draft, cut, 0, tail)));
        lin_node *mirrored = lin_draft_unary(draft, run->ops.transpose, between);
        both =
            lin_draft_bind(draft, LIN_ROW_AXIS, lin_draft_bind(draft, LIN_COL_AXIS, first, between),
                           lin_draft_bind(draft, LIN_COL_AXIS, mirrored, second));
    } else {
        both = lin_draft_bind(draft, (lin_dimension)cut->join, first, second);
    }
    /* A view is never cached, and a small result is the next one's piece. */
    bool is_small = lin_keeping_seconds(lin_node_bytes(draft->node)) < draft->work;
    return is_small ? lin_draft_unary(draft, run->ops.copy, both) : both;
}

/* Parts are made on trust only of views: cutting a pending input would keep it from being fused,
 * and one that is new in each trip has no parts to share. */
static bool may_share_parts(const lin_draft *draft, const lin_cut *cut)
{
    for (int i = 0; i < draft->node->op->arity; i++)
        if (cut->along[i] != LIN_UNCUT && draft->node->inputs[i]->piece_count == 0) return false;
    return draft->site->kept < PIECES_ON_TRUST;
}

static double least_seconds_to_keep(const lin_draft *draft, double otherwise)
{
    double keeping = lin_keeping_seconds(lin_node_bytes(draft->node));
    return LIN_MAX(otherwise, keeping / acceptable_overhead);
}

/* ---- At a seam ----------------------------------------------------------------------------- */

/* A bind among the inputs that are cut, and its last seams, from the end. */
typedef struct seams {
    const lin_node *bind;
    lin_dimension axis;
    int32_t extent, at[RECENT_SEAMS];
    int count;
} seams;

static seams find_seams(const lin_node *node, const lin_cut *cut)
{
    seams found = {0};
    for (int i = 0; i < node->op->arity && found.count == 0; i++) {
        if (cut->along[i] == LIN_UNCUT || node->inputs[i]->piece_count < 2) continue;
        lin_pieces pieces;
        lin_node_pieces(node->inputs[i], &pieces);
        found.bind = node->inputs[i];
        found.axis = (lin_dimension)cut->along[i];
        found.extent = lin_whole_window(found.bind).size[found.axis];
        for (int32_t end = found.extent; found.count < RECENT_SEAMS;) {
            int32_t seam = 0;
            for (int k = 0; k < pieces.count; k++)
                if (pieces.items[k].at[found.axis] < end)
                    seam = LIN_MAX(seam, pieces.items[k].at[found.axis]);
            if (seam == 0) break;
            end = found.at[found.count++] = seam;
        }
    }
    return found;
}

static bool has_known_part(const lin_draft *draft, const lin_cut *cut, const seams *found)
{
    enum { WORTHWHILE_SHARE = 4 };
    int32_t least = found->extent / WORTHWHILE_SHARE;
    for (int i = 0; i < found->count && found->at[i] >= least; i++)
        if (is_result_known(draft, cut, (range){0, found->at[i]})) return true;
    return found->extent - found->at[0] >= least &&
           is_result_known(draft, cut, (range){found->at[0], found->extent});
}

/* Columns side by side must be gathered for a kernel. A bind that is made for this one use is
 * better not made, if working on its parts moves no more bytes than that. */
static bool spares_gathering(const lin_draft *draft, const lin_cut *cut, const seams *found)
{
    const lin_node *node = draft->node, *bind = found->bind;
    if (found->axis != LIN_COL_AXIS || (node->op->flags & LIN_OP_CELLWISE) ||
        bind->state != LIN_PENDING || lin_is_early(draft->run, bind))
        return false;
    double extra = 3 * lin_node_bytes(node);
    for (int i = 0; i < node->op->arity; i++)
        if (cut->along[i] == LIN_UNCUT || cut->join == LIN_JOIN_BORDER)
            extra += lin_node_bytes(node->inputs[i]);
    return extra <= 2 * lin_node_bytes(bind);
}

/* As when each candidate of a selection is the kept columns and one more. */
static bool extends_live_matrix(const lin_draft *draft, const seams *found)
{
    for (int i = 0; i < found->count; i++) {
        lin_key head = key_of_part(found->bind, found->axis, (range){0, found->at[i]});
        const lin_node *live = lin_graph_find(draft->run->graph, head);
        if (live && lin_is_early(draft->run, live)) return true;
    }
    return false;
}

static bool is_worth_cutting(const lin_draft *draft, const lin_cut *cut, const seams *found,
                             bool reuses)
{
    if (spares_gathering(draft, cut, found))
        return found->count < RECENT_SEAMS ? !draft->run->engine->settings.no_rewrites
                                           : reuses && extends_live_matrix(draft, found);
    return reuses && cut->join == LIN_JOIN_FOLD && found->axis == LIN_ROW_AXIS &&
           cut->along[0] == LIN_ROW_AXIS && may_share_parts(draft, cut) &&
           draft->work / found->bind->piece_count >=
               least_seconds_to_keep(draft, least_part_seconds);
}

bool lin_join_at_seam(lin_draft *draft, const lin_cut *cut, lin_way way)
{
    if (!lin_draft_allows(draft, way)) return false;
    seams found = find_seams(draft->node, cut);
    if (found.count == 0) return false;
    const lin_settings *settings = &draft->run->engine->settings;
    bool reuses = !settings->no_reuse && !settings->no_partial_reuse;
    bool is_hit = reuses && has_known_part(draft, cut, &found);
    if (!lin_draft_chooses(draft, way, is_hit || is_worth_cutting(draft, cut, &found, reuses)))
        return false;

    range head = {0, found.at[0]}, tail = {found.at[0], found.extent};
    if (!lin_draft_commit(draft, join(draft, cut, head, tail), way)) return false;
    if (is_hit) lin_count_partial_hit(draft->run, draft->node);
    return true;
}

/* ---- By blocks of rows --------------------------------------------------------------------- */

/* Blocks depend on the source's shape alone, so any two ranges of it share all but their ends: the
 * folds of a cross-validation, or a window that slides or grows. */
static int find_blocks(const lin_draft *draft, range *out)
{
    const lin_node *input = draft->node->inputs[0];
    lin_pieces pieces;
    lin_node_pieces(input, &pieces);
    const lin_view_piece *lead = pieces.items;
    int64_t rows = input->shape.rows, source_rows = lead->source_size[LIN_ROW_AXIS];
    if (lead->from.size[LIN_ROW_AXIS] != rows) return 0;

    double source_seconds = draft->work * (double)source_rows / (double)rows;
    double least = least_seconds_to_keep(draft, least_block_seconds);
    int64_t blocks = MOST_BLOCKS;
    while (blocks > 1 && source_seconds / (double)blocks < least)
        blocks /= 2;
    int64_t block_rows = (source_rows - 1) / blocks + 1, offset = lead->from.first[LIN_ROW_AXIS];
    int count = 0;
    for (int64_t first = 0, end; first < rows; first = end) {
        end = LIN_MIN(rows, ((offset + first) / block_rows + 1) * block_rows - offset);
        out[count++] = (range){(int32_t)first, (int32_t)end};
    }
    return count;
}

bool lin_join_row_blocks(lin_draft *draft, const lin_cut *cut)
{
    if (draft->work < least_block_seconds || !lin_draft_allows(draft, LIN_BY_ROW_BLOCKS))
        return false;
    range blocks[MOST_BLOCKS];
    int count = find_blocks(draft, blocks);
    if (count < 2) return false;
    bool is_hit = false;
    for (int i = 0; i < count && !is_hit; i++)
        is_hit = is_result_known(draft, cut, blocks[i]);
    lin_pieces pieces;
    lin_node_pieces(draft->node->inputs[0], &pieces);
    bool is_range = pieces.items[0].source_size[LIN_ROW_AXIS] > blocks[count - 1].end;
    if (!lin_draft_chooses(draft, LIN_BY_ROW_BLOCKS,
                           is_hit || (is_range && may_share_parts(draft, cut))))
        return false;

    lin_node *total = result_for(draft, cut, blocks[0]);
    for (int i = 1; i < count; i++)
        total = fold(draft, total, result_for(draft, cut, blocks[i]));
    if (!lin_draft_commit(draft, total, LIN_BY_ROW_BLOCKS)) return false;
    if (is_hit) lin_count_partial_hit(draft->run, draft->node);
    return true;
}
