/* cells.h: what the text of a table's cell stands for. */
#ifndef LIN_IO_CELLS_H
#define LIN_IO_CELLS_H

#include "io/dates.h"

typedef struct lin_cell_style {
    bool decimal_comma;
    bool reads_dressed;        /* which takes a decimal mark that is known for sure */
    lin_date_order date_order; /* if known, a year may have two digits */
    const char *missing;       /* one more spelling of a missing value, or NULL */
} lin_cell_style;

typedef enum lin_cell_kind {
    LIN_CELL_NUMBER,
    LIN_CELL_MISSING,
    LIN_CELL_DRESSED, /* a number with a currency, a percent sign or grouped digits */
    LIN_CELL_WORD,
    LIN_CELL_DATE,         /* that needs no order; all kinds from here on are dates */
    LIN_CELL_DAY_FIRST,    /* 31/01/2024 */
    LIN_CELL_MONTH_FIRST,  /* 01/31/2024 */
    LIN_CELL_EITHER_ORDER, /* 01/02/2024 */
    LIN_CELL_SHORT_YEAR,   /* 31/01/24, if the style has no order */
    LIN_CELL_KINDS
} lin_cell_kind;

/* *value is NaN for all but a number. */
lin_cell_kind lin_read_cell(const lin_cell_style *style, lin_span text, double *value);
/* For a column of text, in which "none" and "-" are values. */
bool lin_text_is_missing(const lin_cell_style *style, lin_span text);
/* Whether the text is a number with a decimal comma, and cannot be one with grouped digits. */
bool lin_has_decimal_comma(lin_span text);
/* A field's text, with its doubled quotes made single. The caller frees it; NULL if out of memory.
 */
char *lin_copy_field(lin_span text);

#endif
