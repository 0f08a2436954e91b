/* cleaning.h: finding the types of a frame's cells, and mending or dropping those that do not fit.
 *
 * A schema is a frame of one row, with a type's name for each column.
 * Functions that take a `frame` to change need its sole owner; after a failure it is half done. */
#ifndef LIN_TRANSFORM_CLEANING_H
#define LIN_TRANSFORM_CLEANING_H

#include "data/frame.h"

/* ---- schema.c ------------------------------------------------------------------------------ */

LIN_CHECKED lin_status lin_frame_declared_schema(const lin_frame *frame, lin_frame **out,
                                                 lin_error *err);
/* The narrowest types that the cells spell, with "·n" after one whose column has gaps. */
LIN_CHECKED lin_status lin_frame_detect_schema(const lin_frame *frame, lin_frame **out,
                                               lin_error *err);
LIN_CHECKED lin_status lin_frame_apply_schema(lin_frame *frame, const lin_frame *schema,
                                              lin_error *err);
LIN_CHECKED lin_status lin_frame_drop_misfits(lin_frame *frame, const lin_frame *schema,
                                              lin_error *err);
/* Swaps each cell that does not fit its column with one of its row, in a column that it fits. */
LIN_CHECKED lin_status lin_frame_swap_misfits(lin_frame *frame, const lin_frame *schema,
                                              lin_error *err);

/* ---- cleaning.c ---------------------------------------------------------------------------- */

/* Refuses a second frame that is not one row with a cell for each column. */
LIN_CHECKED lin_status lin_frame_check_row(const lin_frame *frame, const lin_frame *row,
                                           const char *what, lin_error *err);
LIN_CHECKED lin_status lin_frame_fill_rows(lin_frame *frame, const lin_frame *row, lin_error *err);
/* `limits` has a length for each column, or -1. */
LIN_CHECKED lin_status lin_frame_drop_long(lin_frame *frame, const lin_tile *limits,
                                           lin_error *err);
LIN_CHECKED lin_status lin_frame_replace(lin_frame *frame, const char *pattern,
                                         const char *replacement, lin_error *err);

/* The rows or columns for which `select` is not 0, or, if that is NULL, that are not all missing or
 * zero. With `at_least_one`, one of missing cells stands for none. */
LIN_CHECKED lin_status lin_frame_remove_empty(const lin_frame *frame, bool columns,
                                              const lin_tile *select, bool at_least_one,
                                              lin_frame **out, lin_error *err);

#endif
