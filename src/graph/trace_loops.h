/* trace_loops.h: folds the lines that a loop repeats in a trace, and unfolds them again.
 *
 * After two trips, a line is foreseen from the lines one and two trips before it: each whole number
 * in it goes on by the same step. docs/reference/traces.md has the format. */
#ifndef LIN_GRAPH_TRACE_LOOPS_H
#define LIN_GRAPH_TRACE_LOOPS_H

#include "base/text.h"
#include "base/vector.h"

/* The lines that one line stands for, counted from 0. */
typedef struct lin_fold {
    size_t first, count;
} lin_fold;

typedef struct lin_unfolding {
    const char *path; /* for messages */
    size_t most_lines;
    LIN_VECTOR(lin_fold) folds; /* as they are found; the caller frees them */
} lin_unfolding;

/* Both replace the text. */
LIN_CHECKED lin_status lin_trace_fold(lin_text *trace, lin_error *err);
/* Fails with LIN_ERR_UNSUPPORTED if that would be too long. */
LIN_CHECKED lin_status lin_trace_unfold(lin_text *trace, lin_unfolding *how, lin_error *err);

/* The line of the file that gave a line of the unfolded text. Both count from 1. */
size_t lin_folded_line(const lin_unfolding *how, size_t line);

#endif
