/* number.h: doubles to and from text as Java does it, whatever the process's locale. */
#ifndef LIN_BASE_NUMBER_H
#define LIN_BASE_NUMBER_H

#include "base/status.h"

enum { LIN_NUMBER_TEXT_SIZE = 32 };

/* Writes the shortest text that reads back as `value` ("3.0", "1.0E-4", "NaN", "-Infinity"),
 * with a NUL, and returns its length. */
size_t lin_format_double(double value, char text[LIN_NUMBER_TEXT_SIZE]);

/* Both take the whole of [begin, end), without surrounding space, or return false. */
bool lin_parse_double(const char *begin, const char *end, double *out);
bool lin_parse_integer(const char *begin, const char *end, int64_t *out);

#endif
