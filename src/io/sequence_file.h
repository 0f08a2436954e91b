/* sequence_file.h: Hadoop's container of records, in which SystemDS keeps its binary format.
 *
 *   file   = "SEQ" 6 KEY-CLASS VALUE-CLASS compressed:u8 in-blocks:u8 properties sync:16 record...
 *   record = [-1:i32 sync:16] bytes:i32 key-bytes:i32 key value
 */
#ifndef LIN_IO_SEQUENCE_FILE_H
#define LIN_IO_SEQUENCE_FILE_H

#include "io/output.h"
#include "io/source.h"

/* What precedes a record's key. */
enum { LIN_RECORD_HEAD_BYTES = 8 };

typedef enum lin_record_kind { LIN_MATRIX_RECORDS, LIN_FRAME_RECORDS } lin_record_kind;

typedef struct lin_keyed_record {
    const lin_part *part;
    lin_span bytes; /* the key, which is whole, and then the value */
} lin_keyed_record;

typedef lin_status lin_keyed_record_fn(void *job, lin_keyed_record record, lin_error *err);

/* By the start of its first part. */
bool lin_is_sequence_file(const lin_source *source);
/* Shows the records of all parts in turn, and lets their pages leave memory behind it. */
LIN_CHECKED lin_status lin_sequence_walk(const lin_source *source, lin_record_kind kind,
                                         lin_keyed_record_fn *visit, void *job, lin_error *err);

/* Words a fault as "path: damaged at byte N: cause". */
void lin_error_set_at_byte(lin_error *err, const lin_part *part, const char *place,
                           const char *format, ...) LIN_PRINTF(4, 5);
#define lin_fail_at_byte(err, part, place, ...)                                                    \
    (lin_error_set_at_byte((err), (part), (place), __VA_ARGS__), LIN_ERR_FORMAT)
#define lin_fail_in_record(err, record, ...)                                                       \
    lin_fail_at_byte((err), (record).part, (record).bytes.begin - LIN_RECORD_HEAD_BYTES,           \
                     __VA_ARGS__)

typedef struct lin_sequence_writer {
    lin_output *output;
    lin_record_kind kind;
    size_t bytes_since_sync;
} lin_sequence_writer;

LIN_CHECKED lin_status lin_sequence_put_header(lin_sequence_writer *writer, lin_error *err);
/* `record` starts with room for the head, which is filled in here. */
LIN_CHECKED lin_status lin_sequence_put_record(lin_sequence_writer *writer, char *record,
                                               size_t size, lin_error *err);

#endif
