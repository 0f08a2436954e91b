/* views.h: when a view's cells are copied after all. */
#ifndef LIN_ENGINE_VIEWS_H
#define LIN_ENGINE_VIEWS_H

#include "engine/state.h"

/* A slice is thin if the whole is over this many times its size. */
enum { LIN_THIN_SHARE = 8 };

/* Whether each block spans all columns. The blocks are then in the order of their rows. */
bool lin_is_row_blocked(const lin_value *matrix);
bool lin_spans_shards(const lin_value *matrix);

/* A copy in blocks of its own, each of which spans all columns. */
LIN_CHECKED lin_status lin_copy_rows(lin_run *run, lin_value *matrix, lin_position where,
                                     lin_value **out, lin_error *err);

/* A finished node's value as at most one dense block. A view of several is gathered on `side`,
 * once. The node owns *out. */
LIN_CHECKED lin_status lin_node_whole(lin_run *run, lin_node *node, lin_side side, lin_value **out,
                                      lin_error *err);
/* The value that a new view of a finished node should be made from. The node owns *out. */
LIN_CHECKED lin_status lin_node_view_source(lin_run *run, lin_node *node, lin_value **out,
                                            lin_error *err);
/* Gathers a new view that has too many small blocks. With `detach`, for a view that will last or
 * may meet an update, copies out the blocks that are thin slices of their buffers. */
LIN_CHECKED lin_status lin_tidy_view(lin_run *run, lin_value **view, bool detach,
                                     lin_position where, lin_error *err);

#endif
