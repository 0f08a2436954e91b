/* pieces.h: where the cells of a slice or a bind come from.
 *
 * However views are nested, their cells are windows on matrices that are not views. A view's key
 * is the hash of that list, so `X[1:4, ]` and `rbind(X[1:2, ], X[3:4, ])` are one node, and partial
 * reuse can name any part of a view without making it. */
#ifndef LIN_GRAPH_PIECES_H
#define LIN_GRAPH_PIECES_H

#include "base/hash.h"

enum { LIN_MOST_PIECES = 64 };

typedef enum lin_dimension { LIN_ROW_AXIS, LIN_COL_AXIS, LIN_AXES } lin_dimension;

/* The `variant` of a view's operator. Any other view is a source of its own. */
typedef enum lin_view_kind { LIN_VIEW_SLICE = 1, LIN_VIEW_BELOW, LIN_VIEW_BESIDE } lin_view_kind;

/* Rows and columns, from 0. */
typedef struct lin_window {
    int32_t first[LIN_AXES], size[LIN_AXES];
} lin_window;

/* It has no padding, so equal pieces are equal bytes. */
typedef struct lin_view_piece {
    lin_key source;
    int32_t source_size[LIN_AXES];
    lin_window from;      /* in the source; never empty */
    int32_t at[LIN_AXES]; /* in the view */
} lin_view_piece;

typedef struct lin_pieces {
    int count;
    lin_view_piece items[LIN_MOST_PIECES];
} lin_pieces;

static inline lin_dimension lin_other_axis(lin_dimension axis)
{
    return axis == LIN_ROW_AXIS ? LIN_COL_AXIS : LIN_ROW_AXIS;
}

/* Keeps the cells within the window. */
void lin_pieces_clip(lin_pieces *pieces, lin_window window);
/* Adds `more`, moved by `shift` along the axis. False if there would be too many. */
bool lin_pieces_append(lin_pieces *pieces, const lin_pieces *more, lin_dimension axis,
                       int32_t shift);
/* Whether they are all of one source, and nothing else. */
bool lin_pieces_are_whole(const lin_pieces *pieces);
/* Of at least one piece. A whole source keeps its own key. */
lin_key lin_pieces_key(const lin_pieces *pieces);

#endif
