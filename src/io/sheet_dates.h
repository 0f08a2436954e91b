/* sheet_dates.h: a sheet's columns of dates, as days since an origin.
 *
 * The origin comes from the column's first date, so that float32 still tells near times apart, and
 * the order from its first date that can be read in one way only. Both are the whole file's: if the
 * window cannot show them, a second reader goes through the file from its start. */
#ifndef LIN_IO_SHEET_DATES_H
#define LIN_IO_SHEET_DATES_H

#include "io/sheet.h"

/* Looks for what the columns of dates still lack of their origins and orders. */
LIN_CHECKED lin_status lin_survey_dates(lin_threads *threads, const lin_sheet *sheet,
                                        lin_sheet_column *columns, lin_error *err);
/* Fills in their cells. One that is no date, or an ambiguous one, gets NaN. */
LIN_CHECKED lin_status lin_read_dates(lin_threads *threads, const lin_sheet *sheet,
                                      const lin_sheet_column *columns, lin_error *err);

#endif
