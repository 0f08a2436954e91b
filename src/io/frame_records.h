/* frame_records.h: the records and fields of a frame's csv file. Unlike in a table for training, a
 * field keeps its quotes, and text may follow them, as in "a,b"·1. */
#ifndef LIN_IO_FRAME_RECORDS_H
#define LIN_IO_FRAME_RECORDS_H

#include "io/fields.h"

/* Takes the next record off *rest, or returns false. */
bool lin_next_frame_record(lin_span *rest, lin_span separator, lin_span *record);
bool lin_next_frame_field(lin_fields *fields, lin_span *field);
/* Whether those two would give the text back as one field, whatever stands around it. */
bool lin_is_one_frame_field(lin_span text, const char *separator);

#endif
