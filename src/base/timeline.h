/* timeline.h: when things happened and how full memory was, in constant space.
 *
 * Times are seconds from the start of a recording. Start from `{0}`. Threads: one at a time. */
#ifndef LIN_BASE_TIMELINE_H
#define LIN_BASE_TIMELINE_H

#include "base/events.h"

enum { LIN_MOST_SLICES = 1 << 15, LIN_MOST_TRACKS = 64, LIN_LEVEL_BUCKETS = 2048 };

/* One event, or several of one track, kind and side that lie within the timeline's grain. */
typedef struct lin_slice {
    double start, end;
    double busy; /* less what was nested in them */
    uint64_t count, bytes;
    float longest;
    uint32_t site; /* of the longest */
    uint8_t track, kind, side;
} lin_slice;

typedef struct lin_timeline {
    double grain; /* 0 while every event has its own slice */
    size_t count;
    lin_slice slices[LIN_MOST_SLICES];                            /* in no order */
    uint16_t latest[LIN_MOST_TRACKS][LIN_EVENT_KINDS][LIN_SIDES]; /* an index plus 1, or 0 */
} lin_timeline;

/* A full timeline coarsens its grain until half of it is free. */
void lin_timeline_add(lin_timeline *timeline, lin_slice slice);

/* The bytes that a tier held, in equal spans of time that double in width as it passes. */
typedef struct lin_levels {
    double width;
    size_t count, now;
    struct {
        size_t most, last;
    } buckets[LIN_LEVEL_BUCKETS];
} lin_levels;

void lin_levels_set(lin_levels *levels, double time, size_t bytes);

#endif
