/* sheet_text.h: a sheet's columns of text, as categories. */
#ifndef LIN_IO_SHEET_TEXT_H
#define LIN_IO_SHEET_TEXT_H

#include "io/sheet.h"

/* Fills in the cells and the categories of each column that is text. */
LIN_CHECKED lin_status lin_read_categories(lin_threads *threads, const lin_sheet *sheet,
                                           lin_sheet_column *columns, lin_error *err);

#endif
