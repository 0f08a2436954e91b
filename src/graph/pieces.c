#include "graph/pieces.h"

static bool clip_piece(lin_view_piece *piece, lin_window window)
{
    for (int axis = 0; axis < LIN_AXES; axis++) {
        int32_t first = LIN_MAX(piece->at[axis], window.first[axis]);
        int32_t end = LIN_MIN(piece->at[axis] + piece->from.size[axis],
                              window.first[axis] + window.size[axis]);
        if (first >= end) return false;
        piece->from.first[axis] += first - piece->at[axis];
        piece->from.size[axis] = end - first;
        piece->at[axis] = first - window.first[axis];
    }
    return true;
}

void lin_pieces_clip(lin_pieces *pieces, lin_window window)
{
    int kept = 0;
    for (int i = 0; i < pieces->count; i++)
        if (clip_piece(&pieces->items[i], window)) pieces->items[kept++] = pieces->items[i];
    pieces->count = kept;
}

/* Whether `next` follows `piece` along the axis, both in the view and in one source. */
static bool continues(const lin_view_piece *piece, const lin_view_piece *next, lin_dimension axis)
{
    lin_dimension across = lin_other_axis(axis);
    int32_t size = piece->from.size[axis];
    return lin_key_equal(piece->source, next->source) && next->at[axis] == piece->at[axis] + size &&
           next->from.first[axis] == piece->from.first[axis] + size &&
           next->at[across] == piece->at[across] &&
           next->from.first[across] == piece->from.first[across] &&
           next->from.size[across] == piece->from.size[across];
}

bool lin_pieces_append(lin_pieces *pieces, const lin_pieces *more, lin_dimension axis,
                       int32_t shift)
{
    for (int i = 0; i < more->count; i++) {
        lin_view_piece next = more->items[i];
        next.at[axis] += shift;
        if (pieces->count > 0 && continues(&pieces->items[pieces->count - 1], &next, axis))
            pieces->items[pieces->count - 1].from.size[axis] += next.from.size[axis];
        else if (pieces->count < LIN_MOST_PIECES)
            pieces->items[pieces->count++] = next;
        else
            return false;
    }
    return true;
}

bool lin_pieces_are_whole(const lin_pieces *pieces)
{
    const lin_view_piece *only = pieces->items;
    return pieces->count == 1 && only->from.size[LIN_ROW_AXIS] == only->source_size[LIN_ROW_AXIS] &&
           only->from.size[LIN_COL_AXIS] == only->source_size[LIN_COL_AXIS];
}

lin_key lin_pieces_key(const lin_pieces *pieces)
{
    if (lin_pieces_are_whole(pieces)) return pieces->items[0].source;
    return lin_hash(pieces->items, (size_t)pieces->count * sizeof(lin_view_piece));
}
