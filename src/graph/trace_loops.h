/* trace_loops.h: folds the lines that a loop repeats in a trace, and unfolds them again.
 *
 * After two trips, a line is foreseen from the lines one and two trips before it: each whole number
 * in it goes on by the same step. docs/reuse.md has the format. */
#ifndef LIN_GRAPH_TRACE_LOOPS_H
#define LIN_GRAPH_TRACE_LOOPS_H

#include "base/text.h"

/* Both replace the text. */
LIN_CHECKED lin_status lin_trace_fold(lin_text *trace, lin_error *err);
LIN_CHECKED lin_status lin_trace_unfold(lin_text *trace, lin_error *err);

#endif
