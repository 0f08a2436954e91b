/* line_limit.h: the longest line that read() takes. It ends a stream that has no line ends. */
#ifndef LIN_IO_LINE_LIMIT_H
#define LIN_IO_LINE_LIMIT_H

#include "io/source.h"

enum { LIN_MOST_READ_LINE_BYTES = 1 << 30 };

/* False for the binary formats, whose cells may be zeros for any length. */
bool lin_has_lines(lin_span start);
/* The length of the last line so far, which had `before` bytes until the text was added. */
size_t lin_open_line_bytes(size_t before, lin_span text);
/* Looks at about one line in each gibibyte. */
LIN_CHECKED lin_status lin_check_line_limit(const lin_part *part, lin_error *err);

#endif
