/* trace.h: the text of a .lineage file. docs/reference/traces.md describes it.
 *
 * A line is "(id) (kind) body". A creation's body is a list of fields, the first of which is
 * LIN_TRACE_VERSION. */
#ifndef LIN_GRAPH_TRACE_H
#define LIN_GRAPH_TRACE_H

#include "base/text.h"
#include "data/scalar.h"
#include "graph/node.h"

/* Of a trace that is read, once its loops are unfolded. */
enum { LIN_TRACE_MOST_LINES = 1 << 25, LIN_TRACE_MOST_BYTES = 1 << 30 };

#define LIN_TRACE_VERSION "lineal1"
#define LIN_TRACE_FIELD "\xC2\xB0" /* a degree sign, between a creation's fields */
#define LIN_TRACE_TYPE "\xC2\xB7"  /* a middle dot, between a literal's */

/* Appends a separator and the field, with whatever could end it early percent-encoded. */
void lin_trace_add_field(lin_text *text, const char *field);
/* Cuts the next field off *rest and decodes it in place. NULL when there is none left. */
char *lin_trace_take_field(char **rest, const char *separator);

const char *lin_trace_type_name(lin_scalar_type type);

/* Appends a whole trace: a creation with the fields `output`, which says how the value was
 * written, and then the node's history or, for a NULL node, the scalar. */
LIN_CHECKED lin_status lin_trace_write(const char *output, const lin_node *node,
                                       const lin_scalar *scalar, lin_text *text, lin_error *err);

#endif
