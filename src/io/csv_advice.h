/* csv_advice.h: what to try when a line of a csv file cannot be read. */
#ifndef LIN_IO_CSV_ADVICE_H
#define LIN_IO_CSV_ADVICE_H

#include "io/lines.h"
#include "io/spec.h"

typedef struct lin_csv_fault {
    const lin_csv_dialect *dialect;
    lin_span first_line; /* the first that is not blank */
    lin_span line;
    lin_span field; /* one that is not a number; empty if the count of fields is at fault */
} lin_csv_fault;

typedef struct lin_advice {
    char text[512];
} lin_advice;

/* Notes to append to the message, each after a newline. There may be none. */
lin_advice lin_csv_advice(lin_csv_fault fault);

/* A usual separator that cuts both lines into as many fields, and suits the first better than
 * the given one; or NULL. */
const char *lin_csv_other_separator(const lin_csv_dialect *dialect, lin_span first_line,
                                    lin_span line);
/* Whether the first filled field is a word such as "Total", and all others are numbers. */
bool lin_csv_is_total_row(const lin_csv_dialect *dialect, lin_span line);
/* Whether the line is Excel's hint, such as "sep=;". */
bool lin_csv_is_separator_hint(lin_span line);

#endif
