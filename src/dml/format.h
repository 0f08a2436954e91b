/* format.h: the text of toString() and of print() with a format, as SystemDS writes it. */
#ifndef LIN_DML_FORMAT_H
#define LIN_DML_FORMAT_H

#include "base/text.h"
#include "dml/value.h"

typedef struct dml_layout {
    int64_t rows, cols; /* the most that are shown; negative for all */
    int64_t decimals;   /* negative for up to three */
    bool sparse;        /* a line of "row column value" for each cell that is not 0 */
    const char *separator, *line_end;
} dml_layout;

void dml_format_cell(lin_text *text, double cell, int64_t decimals);
/* Shows all the cells. */
void dml_format_matrix(lin_text *text, const lin_tile *cells, const dml_layout *layout);

/* Java's String.format, on plain scalars. */
LIN_CHECKED lin_status dml_format_values(lin_text *text, const char *format,
                                         const dml_value *values, size_t count, lin_error *err);

/* Whether the text can no longer become a string, so that there is no use in adding to it. */
static inline bool dml_is_spoilt(const lin_text *text)
{
    return text->failed || text->length > DML_MOST_STRING_BYTES;
}

#endif
