/* csv_cell.h: text in a CSV file that is meant for a spreadsheet. */
#ifndef LIN_REPORT_CSV_CELL_H
#define LIN_REPORT_CSV_CELL_H

#include "base/text.h"

/* Quotes it where need be, and puts an apostrophe before what would be run as a formula. */
void lin_add_report_cell(lin_text *text, const char *cell);

#endif
