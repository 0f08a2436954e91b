/* pattern.h: Java's regular expressions, through PCRE2.
 *
 * Threads: a pattern belongs to one. */
#ifndef LIN_TRANSFORM_PATTERN_H
#define LIN_TRANSFORM_PATTERN_H

#include "base/text.h"
#include "base/vector.h"
#include "io/lines.h"

typedef struct lin_pattern lin_pattern;
typedef LIN_VECTOR(lin_span) lin_spans;

LIN_CHECKED lin_status lin_pattern_new(const char *java, lin_pattern **out, lin_error *err);
/* Accepts NULL. */
void lin_pattern_free(lin_pattern *pattern);
const char *lin_pattern_source(const lin_pattern *pattern);

/* As String's methods. The first replaces what `pieces` held, and the second appends. */
LIN_CHECKED lin_status lin_pattern_split(lin_pattern *pattern, const char *text, lin_spans *pieces,
                                         lin_error *err);
LIN_CHECKED lin_status lin_pattern_replace(lin_pattern *pattern, const char *text,
                                           const char *replacement, bool all, lin_text *out,
                                           lin_error *err);
LIN_CHECKED lin_status lin_pattern_matches(lin_pattern *pattern, const char *text, bool *out,
                                           lin_error *err);

/* Appends the text in upper or lower case, whatever the locale. */
LIN_CHECKED lin_status lin_change_case(const char *text, bool upper, lin_text *out, lin_error *err);

#endif
