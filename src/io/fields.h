/* fields.h: the fields of a delimited line, and the numbers in them. */
#ifndef LIN_IO_FIELDS_H
#define LIN_IO_FIELDS_H

#include "base/number.h"
#include "base/number_scan.h"
#include "io/lines.h"

/* A walk along one line. A line with n separators has n + 1 fields. */
typedef struct lin_fields {
    lin_span rest, separator;
    bool ended;
} lin_fields;

static inline lin_fields lin_fields_of(lin_span line, lin_span separator)
{
    return (lin_fields){.rest = line, .separator = separator};
}

/* Gives the next field without the space and the quotes around it, or returns false.
 * A separator between quotes belongs to the field, and a doubled quote stays doubled. */
bool lin_next_field(lin_fields *fields, lin_span *field);
int64_t lin_count_fields(lin_span line, lin_span separator);
/* The first quote that is not doubled, or NULL. */
const char *lin_find_closing_quote(lin_span text);

/* Whether the separator is one byte that cannot occur in a number. */
static inline bool lin_is_plain_separator(lin_span separator)
{
    return lin_span_length(separator) == 1 && strchr(",;:|\t ", *separator.begin);
}

/* The quick way through a line with a plain separator: takes the next field if it is a decimal
 * number and nothing else. If not, it returns false and takes nothing. */
static inline bool lin_take_plain_number(lin_fields *fields, double *out)
{
    const char *stop =
        fields->ended ? NULL : lin_scan_decimal(fields->rest.begin, fields->rest.end, out);
    if (!stop || (stop < fields->rest.end && *stop != *fields->separator.begin)) return false;
    fields->ended = stop == fields->rest.end;
    fields->rest.begin = stop + !fields->ended;
    return true;
}

/* Takes Java's numbers, and nan, inf and infinity in any case. */
bool lin_parse_cell(lin_span text, double *out);
/* Takes any spelling of a whole number, such as 3, 3.0 or 3e0. */
bool lin_parse_whole(lin_span text, int64_t *out);
/* Takes true and false in any case. */
bool lin_parse_boolean(lin_span text, bool *out);

#endif
