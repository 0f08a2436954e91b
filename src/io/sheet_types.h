/* sheet_types.h: whether a column holds numbers, dates or text, and which cell does not fit. */
#ifndef LIN_IO_SHEET_TYPES_H
#define LIN_IO_SHEET_TYPES_H

#include "io/sheet.h"

static inline bool lin_may_hold_dates(const lin_sheet_column *column)
{
    return column->type == LIN_COLUMN_ANY || column->type == LIN_COLUMN_DATES;
}

/* Of those that it has seen. */
int64_t lin_count_dates(const lin_sheet_column *column);
int64_t lin_count_numbers(const lin_sheet_column *column);

/* Sets `is_text` and `is_dates` by what has been seen. */
void lin_settle_type(lin_sheet_column *column);
/* Remembers each column's first cell of each kind that it has seen. Only the last window tells
 * which is the stray one, and by then its place is gone. */
LIN_CHECKED lin_status lin_mark_first_cells(const lin_sheet *sheet, lin_sheet_column *columns,
                                            lin_error *err);

#endif
