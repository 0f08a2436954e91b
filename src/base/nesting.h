/* nesting.h: how much of an event's time belongs to the events inside it, such as an operator's
 * uploads. Those of one thread are given as they end, so the inner ones come first.
 *
 * It is exact for an event with up to half of LIN_NESTING_SPANS directly inside it. Beyond that the
 * error is under 1% of the time since the first event. Start from `{0}`. */
#ifndef LIN_BASE_NESTING_H
#define LIN_BASE_NESTING_H

#include "base/status.h"

enum { LIN_NESTING_SPANS = 4096 };

typedef struct lin_cover {
    double all;     /* seconds in any event */
    double charged; /* those that are accounted for, and that no line may count again */
} lin_cover;

typedef struct lin_nesting {
    size_t count;
    struct lin_covered_span {
        double start, end;
        lin_cover cover;
    } spans[LIN_NESTING_SPANS];
} lin_nesting;

/* Returns what earlier events cover of this one. */
lin_cover lin_nesting_add(lin_nesting *nesting, double start, double end, bool is_charged);

#endif
