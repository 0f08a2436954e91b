/* decimal.h: a double rounded to so many decimal digits, as Java does it.
 *
 * Unlike printf, Java starts from the shortest digits that read back as the double, and pads them
 * with zeros: 0.1 to 20 places is 0.10000000000000000000. */
#ifndef LIN_DML_DECIMAL_H
#define LIN_DML_DECIMAL_H

#include "base/number.h"
#include "base/text.h"

/* The magnitude 0.d1 d2 ... times 10 to the power `point`. Zero has no digits. */
typedef struct dml_decimal {
    char digits[LIN_NUMBER_TEXT_SIZE]; /* neither the first nor the last is '0' */
    int count, point;
} dml_decimal;

/* The most places that are worth asking for. */
enum { DML_MAX_PLACES = 340 };

/* All three take finite numbers, and ignore the sign. */

/* To `places` after the point, by the exact binary value and then to even: DecimalFormat. */
dml_decimal dml_round_half_even(double number, int places);
/* To `places` after the point, or to `count` digits, by the shortest digits: String.format. */
dml_decimal dml_round_half_up(double number, int places);
dml_decimal dml_round_significant(double number, int count);

/* "1234.50", or "1,234.50". */
void dml_add_fixed(lin_text *text, const dml_decimal *decimal, int places, bool grouped);
/* "1.23e+03". */
void dml_add_scientific(lin_text *text, const dml_decimal *decimal, int places);

#endif
