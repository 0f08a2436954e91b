/* sheet_dressed.h: numbers as a spreadsheet shows them, such as $1,234.50, 12 % or (5). */
#ifndef LIN_IO_SHEET_DRESSED_H
#define LIN_IO_SHEET_DRESSED_H

#include "io/lines.h"

/* Whether the text is a number by either decimal mark, or digits with a currency or a percent sign.
 * A version, an address or a telephone number is neither. */
bool lin_looks_dressed(lin_span text);
/* False unless the groups of digits are sound for that decimal mark. A percentage is divided by
 * 100, brackets mean a minus, and a currency is passed over. */
bool lin_parse_dressed(lin_span text, bool decimal_comma, double *out);

#endif
