/* source_input.h: a file or a pipe, read once from start to end, and unpacked if it is gzip. */
#ifndef LIN_IO_SOURCE_INPUT_H
#define LIN_IO_SOURCE_INPUT_H

#include "base/text.h"
#include "io/lines.h"

#define LIN_GZIP_SIGNATURE "\x1f\x8b"
#define LIN_SEQUENCE_MAGIC "SEQ\6"
#define LIN_BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct lin_input lin_input;

/* Borrows the path. Close the input whether or not this succeeds. */
LIN_CHECKED lin_status lin_input_open(const char *path, lin_input **out, lin_error *err);
void lin_input_close(lin_input *input);
/* Before any read, for a file that is not packed: reads from byte `first` up to byte `end`. */
LIN_CHECKED lin_status lin_input_confine(lin_input *input, size_t first, size_t end,
                                         lin_error *err);
/* Appends `size` bytes, or fewer if the input ends. */
LIN_CHECKED lin_status lin_input_read(lin_input *input, size_t size, lin_text *out, bool *ended,
                                      lin_error *err);

/* Refuses, by name, a format that the first bytes show and that is not text. */
LIN_CHECKED lin_status lin_check_signature(const char *path, lin_span start, lin_error *err);

#endif
