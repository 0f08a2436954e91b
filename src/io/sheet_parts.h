/* sheet_parts.h: a sheet in several files, of which each may repeat the header. */
#ifndef LIN_IO_SHEET_PARTS_H
#define LIN_IO_SHEET_PARTS_H

#include "io/sheet.h"

/* The first lines as one file would have them, so that the layout does not depend on where the
 * parts are cut. The result may point into `joined`. */
lin_part lin_join_starts(const lin_source *window, lin_text *joined);

/* Takes the titles and the header off *text, the start of a file, if it has them. */
LIN_CHECKED lin_status lin_skip_header(const lin_sheet *sheet, const lin_part *part, lin_span *text,
                                       lin_error *err);

#endif
