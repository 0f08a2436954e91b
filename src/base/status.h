/* status.h: the code that detects a failure words it; its callers pass it up. */
#ifndef LIN_BASE_STATUS_H
#define LIN_BASE_STATUS_H

#include "lineal/status.h"

#include <stdbool.h>

#define LIN_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define LIN_MIN(a, b) ((a) < (b) ? (a) : (b))
#define LIN_MAX(a, b) ((a) > (b) ? (a) : (b))
#define LIN_PRINTF(format_index, first_index)                                                      \
    __attribute__((format(printf, format_index, first_index)))

/* Returns a failure to the caller. Only for functions that hold nothing at that point. */
#define LIN_TRY(call)                                                                              \
    do {                                                                                           \
        lin_status tried_ = (call);                                                                \
        if (tried_ != LIN_OK) return tried_;                                                       \
    } while (0)

/* The arguments may point into err->message, so a caller can wrap what a callee said. */
void lin_error_set(lin_error *err, lin_status status, const char *format, ...) LIN_PRINTF(3, 4);

/* Words a failure and yields its status. The first line states the fault, in lower case and
 * without a full stop; further lines are notes. A macro, so that analysers see the status. */
#define lin_fail(err, status, ...) (lin_error_set((err), (status), __VA_ARGS__), (status))
#define lin_fail_memory(err) lin_fail((err), LIN_ERR_MEMORY, "out of memory")

#endif
