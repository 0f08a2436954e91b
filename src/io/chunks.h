/* chunks.h: a source cut into runs of whole lines, to be parsed in parallel.
 *
 * The cuts depend on the text alone, and so does the failure that is reported. Each pass
 * goes in waves, and lets the pages of one leave memory before the next. */
#ifndef LIN_IO_CHUNKS_H
#define LIN_IO_CHUNKS_H

#include "base/threads.h"
#include "io/source.h"

typedef struct lin_chunk {
    const lin_part *part;
    lin_span text;
    int64_t first_record, records; /* set by lin_number_records */
} lin_chunk;

typedef LIN_VECTOR(lin_chunk) lin_chunks;

/* Appends all that lies ahead of the cursor. */
LIN_CHECKED lin_status lin_cut_chunks(lin_cursor cursor, lin_chunks *chunks, lin_error *err);

typedef bool lin_is_record_fn(const void *format, lin_span line);

/* Numbers the lines that hold a record, from 0, and returns their count. */
int64_t lin_number_records(lin_threads *threads, lin_chunks *chunks, lin_is_record_fn *is_record,
                           const void *format);

typedef lin_status lin_chunk_fn(void *job, const lin_chunk *chunk, lin_error *err);

/* Parses `count` chunks. Of several failures, it reports the one in the earliest chunk. */
LIN_CHECKED lin_status lin_parse_chunks(lin_threads *threads, const lin_chunk *chunks, size_t count,
                                        lin_chunk_fn *parse, void *job, lin_error *err);

/* For a chunk whose records are no longer those that were numbered. */
#define lin_fail_changed(err, chunk)                                                               \
    lin_fail((err), LIN_ERR_IO, "%s changed while it was being read", (chunk)->part->path)

#endif
