/* records.h: the records of a delimited table, in which a quoted field may span lines. */
#ifndef LIN_IO_RECORDS_H
#define LIN_IO_RECORDS_H

#include "io/fields.h"

/* Takes the next record off *rest, or returns false. */
bool lin_next_record(lin_span *rest, char separator, lin_span *record);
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
