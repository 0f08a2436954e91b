#include "base/nesting.h"

#include <math.h>
#include <string.h>

enum { KEPT_SPANS = LIN_NESTING_SPANS / 2, MERGED_PARTS = 256 };

typedef struct lin_covered_span span;

static void add_share(lin_cover *to, lin_cover from, double share)
{
    to->all += share * from.all;
    to->charged += share * from.charged;
}

static void merge_older_spans(lin_nesting *nesting)
{
    span *spans = nesting->spans, *last = spans, *newer = spans + nesting->count - KEPT_SPANS;
    double grain = (newer[-1].end - spans->start) / MERGED_PARTS;
    for (const span *next = spans + 1; next < newer; next++) {
        if (next->end - last->start > grain) {
            *++last = *next;
            continue;
        }
        last->end = next->end;
        add_share(&last->cover, next->cover, 1);
    }
    memmove(++last, newer, KEPT_SPANS * sizeof *newer);
    nesting->count = (size_t)(last - spans) + KEPT_SPANS;
}

lin_cover lin_nesting_add(lin_nesting *nesting, double start, double end, bool is_charged)
{
    lin_cover inner = {0};
    while (nesting->count > 0 && nesting->spans[nesting->count - 1].start >= start)
        add_share(&inner, nesting->spans[--nesting->count].cover, 1);

    span *last = nesting->count > 0 ? &nesting->spans[nesting->count - 1] : NULL;
    if (last && last->end > start) {
        double share = (last->end - start) / (last->end - last->start);
        add_share(&inner, last->cover, share);
        add_share(&last->cover, last->cover, -share);
        last->end = start;
    }
    double seconds = end - start;
    inner = (lin_cover){fmin(inner.all, seconds), fmin(inner.charged, seconds)};
    if (nesting->count == LIN_NESTING_SPANS) merge_older_spans(nesting);
    nesting->spans[nesting->count++] =
        (span){start, end, {seconds, is_charged ? seconds : inner.charged}};
    return inner;
}
