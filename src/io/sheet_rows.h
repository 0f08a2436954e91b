/* sheet_rows.h: the records of a sheet that are no rows of data, or no sound ones. */
#ifndef LIN_IO_SHEET_ROWS_H
#define LIN_IO_SHEET_ROWS_H

#include "io/sheet.h"

/* Whether it starts with one of the sheet's `skips`. */
bool lin_is_skipped(const lin_sheet *sheet, lin_span record);
/* For a sheet with names. */
bool lin_is_header(const lin_sheet *sheet, lin_span record);

/* Refuses a row that starts with a word such as "Total", unless its column allows that. */
LIN_CHECKED lin_status lin_check_not_total(const lin_sheet *sheet, const lin_sheet_column *columns,
                                           const lin_part *part, lin_span row, lin_error *err);
/* For a row with too few fields, or too many. */
LIN_CHECKED lin_status lin_refuse_width(const lin_sheet *sheet, const lin_part *part, lin_span row,
                                        lin_error *err);
/* Refuses a window that has too few bytes for its cells, before room is made for those. */
LIN_CHECKED lin_status lin_check_rows_fill(const lin_sheet *sheet, lin_error *err);

#endif
