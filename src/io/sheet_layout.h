/* sheet_layout.h: a sheet's separator, decimal mark and header, told from its first lines. */
#ifndef LIN_IO_SHEET_LAYOUT_H
#define LIN_IO_SHEET_LAYOUT_H

#include "io/sheet.h"

/* Fills in all but `rows` and `chunks`, and moves the cursor to the first row. */
LIN_CHECKED lin_status lin_find_layout(const lin_sheet_options *options, lin_cursor *cursor,
                                       lin_sheet *sheet, lin_error *err);

#endif
