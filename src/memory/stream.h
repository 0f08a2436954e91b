/* stream.h: the spans of a scan that do not stay, on their way through a few slots.
 *
 * The functions answer to their namesakes in scan.h. */
#ifndef LIN_MEMORY_STREAM_H
#define LIN_MEMORY_STREAM_H

#include "memory/scan.h"

typedef struct lin_stream lin_stream;

/* The spans that stay are given without a buffer. */
LIN_CHECKED lin_status lin_stream_open(lin_memory *memory, const lin_scan_plan *plan, size_t slots,
                                       lin_stream **out, lin_error *err);
/* Leaves the addresses of spans without a buffer as they are. */
LIN_CHECKED lin_status lin_stream_step(lin_stream *stream, size_t step, void **addresses,
                                       lin_error *err);
void lin_stream_unchanged(lin_stream *stream);
LIN_CHECKED lin_status lin_stream_flush(lin_stream *stream, lin_error *err);
void lin_stream_close(lin_stream *stream);

#endif
