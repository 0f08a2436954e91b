/* decode.h: from a file's bytes to plain UTF-8. Both functions append to `out`. */
#ifndef LIN_IO_DECODE_H
#define LIN_IO_DECODE_H

#include "base/text.h"
#include "io/lines.h"

/* Takes one gzip member, or several in a row. `path` is for messages. */
LIN_CHECKED lin_status lin_gunzip(lin_span bytes, const char *path, lin_text *out, lin_error *err);

/* The encoding that the bytes seem to have, by iconv's name, or NULL for UTF-8. */
const char *lin_foreign_encoding(lin_span bytes);
LIN_CHECKED lin_status lin_recode(lin_span bytes, const char *encoding, const char *path,
                                  lin_text *out, lin_error *err);

#endif
