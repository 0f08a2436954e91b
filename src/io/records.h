/* records.h: the records of a delimited table, in which a quoted field may span lines. */
#ifndef LIN_IO_RECORDS_H
#define LIN_IO_RECORDS_H

#include "io/fields.h"

/* A quote that is not closed this near the end of its record's first line is plain text. So a
 * stray one never makes a reader hold the rest of the file. */
enum { LIN_QUOTE_REACH = 1 << 20 };

/* Takes the next record off *rest, or returns false. */
bool lin_next_record(lin_span *rest, char separator, lin_span *record);
/* Whether text after `end` could make the record a different one. */
bool lin_record_may_go_on(lin_span record, char separator, const char *end);
/* Only such a line begins a record of several. */
bool lin_may_end_within_quotes(lin_span line, char separator);
/* Whether it holds nothing but spaces and separators. */
bool lin_record_is_empty(lin_span record, char separator);

/* The walk borrows `separator`. A space stands for any run of spaces. */
static inline lin_fields lin_record_fields(lin_span record, const char *separator)
{
    return lin_fields_of(*separator == ' ' ? lin_trim(record) : record,
                         (lin_span){separator, separator + 1});
}

static inline void lin_skip_padding(lin_fields *fields)
{
    while (fields->rest.begin < fields->rest.end && *fields->rest.begin == ' ')
        fields->rest.begin++;
}

static inline bool lin_next_record_field(lin_fields *fields, lin_span *field)
{
    lin_skip_padding(fields);
    return lin_next_field(fields, field);
}

#endif
