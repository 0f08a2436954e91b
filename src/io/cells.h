/* cells.h: what the text of a table's cell stands for. */
#ifndef LIN_IO_CELLS_H
#define LIN_IO_CELLS_H

#include "io/lines.h"

typedef struct lin_cell_style {
    bool decimal_comma;
    const char *missing; /* one more spelling of a missing value, or NULL */
} lin_cell_style;

typedef enum lin_cell_kind {
    LIN_CELL_NUMBER,
    LIN_CELL_MISSING,
    LIN_CELL_DRESSED, /* a number with a currency, a percent sign or grouped digits */
    LIN_CELL_WORD,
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
