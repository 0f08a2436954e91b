#include "base/timeline.h"

#include <math.h>
#include <string.h>

static const double finest_seconds = 1e-6;

/* ---- Slices -------------------------------------------------------------------------------- */

static bool absorb(lin_slice *into, const lin_slice *slice, double grain)
{
    double start = fmin(into->start, slice->start), end = fmax(into->end, slice->end);
    if (end - start >= grain) return false;
    into->start = start;
    into->end = end;
    into->busy += slice->busy;
    into->count += slice->count;
    into->bytes += slice->bytes;
    if (slice->longest > into->longest) {
        into->longest = slice->longest;
        into->site = slice->site;
    }
    return true;
}

static void append(lin_timeline *timeline, lin_slice slice)
{
    uint16_t *latest = &timeline->latest[slice.track][slice.kind][slice.side];
    if (*latest && absorb(&timeline->slices[*latest - 1], &slice, timeline->grain)) return;
    timeline->slices[timeline->count++] = slice;
    *latest = (uint16_t)timeline->count;
}

static void coarsen(lin_timeline *timeline)
{
    size_t count = timeline->count;
    timeline->grain = fmax(2 * timeline->grain, finest_seconds);
    timeline->count = 0;
    memset(timeline->latest, 0, sizeof timeline->latest);
    for (size_t i = 0; i < count; i++)
        append(timeline, timeline->slices[i]);
}

_Static_assert(LIN_MOST_TRACKS *LIN_EVENT_KINDS *LIN_SIDES <= LIN_MOST_SLICES / 2,
               "a grain as long as the run must free half of the slices");

void lin_timeline_add(lin_timeline *timeline, lin_slice slice)
{
    if (timeline->count == LIN_MOST_SLICES)
        while (timeline->count > LIN_MOST_SLICES / 2)
            coarsen(timeline);
    append(timeline, slice);
}

/* ---- Levels -------------------------------------------------------------------------------- */

static void widen(lin_levels *levels)
{
    for (size_t i = 0; i < levels->count; i += 2) {
        size_t second = LIN_MIN(i + 1, levels->count - 1);
        levels->buckets[i / 2].most =
            LIN_MAX(levels->buckets[i].most, levels->buckets[second].most);
        levels->buckets[i / 2].last = levels->buckets[second].last;
    }
    levels->count = (levels->count + 1) / 2;
    levels->width *= 2;
}

void lin_levels_set(lin_levels *levels, double time, size_t bytes)
{
    levels->width = fmax(levels->width, finest_seconds);
    while (time >= levels->width * LIN_LEVEL_BUCKETS)
        widen(levels);
    for (size_t reached = (size_t)(time / levels->width); levels->count <= reached; levels->count++)
        levels->buckets[levels->count].most = levels->buckets[levels->count].last = levels->now;
    size_t latest = levels->count - 1;
    levels->buckets[latest].most = LIN_MAX(levels->buckets[latest].most, bytes);
    levels->buckets[latest].last = levels->now = bytes;
}
