/* sheet_layout.h: a sheet's separator, decimal mark and header, told from its first lines. */
#ifndef LIN_IO_SHEET_LAYOUT_H
#define LIN_IO_SHEET_LAYOUT_H

#include "io/sheet.h"

enum { LIN_SAMPLE_BYTES = 1 << 20 };

/* Takes a first line such as Excel's "sep=;" off the text, and gives its character; or 0. */
char lin_take_separator_line(lin_span *text);

/* Fills in all but `rows` and `chunks`. */
LIN_CHECKED lin_status lin_find_layout(const lin_sheet_options *options, const lin_part *start,
                                       lin_sheet *sheet, lin_error *err);

#endif
