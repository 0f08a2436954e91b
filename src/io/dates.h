/* dates.h: dates and date-times, in the spellings that programs and spreadsheets write.
 *
 * Not strptime, which must be told the spelling and reads month names by the process's locale. */
#ifndef LIN_IO_DATES_H
#define LIN_IO_DATES_H

#include "io/lines.h"

enum { LIN_DAY_SECONDS = 24 * 60 * 60 };

typedef enum lin_date_order { LIN_ORDER_UNKNOWN, LIN_DAY_FIRST, LIN_MONTH_FIRST } lin_date_order;

/* Seconds since 1970 in UTC by each reading, or NaN if that gives no day of the calendar. The two
 * are equal where the order does not matter. */
typedef struct lin_date {
    double day_first, month_first;
    bool short_year; /* of two digits, and taken to lie from 1969 to 2068 */
} lin_date;

/* False unless one reading at least is a date. A time without a zone counts as UTC. */
bool lin_parse_date(lin_span text, lin_date *out);
/* NaN if the date has no such reading, or needs an order and gets none. */
double lin_date_seconds(lin_date date, lin_date_order order);
/* As 2024-01-31. */
lin_excerpt lin_format_day(double seconds);

#endif
