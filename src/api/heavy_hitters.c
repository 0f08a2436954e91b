#include "api/reports.h"

#include <stdlib.h>
#include <string.h>

static int compare_identities(const void *left, const void *right)
{
    const lin_hitter *a = left, *b = right;
    if (a->side != b->side) return a->side < b->side ? -1 : 1;
    return strcmp(a->opcode, b->opcode);
}

static int compare_times(const void *left, const void *right)
{
    const lin_hitter *a = left, *b = right;
    if (a->seconds != b->seconds) return a->seconds > b->seconds ? -1 : 1;
    return compare_identities(left, right);
}

static lin_hitter hitter_of(const lin_event_sum *sum)
{
    lin_hitter hitter = {.opcode = sum->opcode, .side = sum->side};
    if (sum->kind == LIN_EVENT_HIT) {
        hitter.hits = sum->tally.count;
    } else {
        hitter.count = sum->tally.count;
        hitter.seconds = sum->tally.seconds;
    }
    return hitter;
}

/* Sums the runs of equal identity, and returns how many are left. */
static size_t merge(lin_hitter *hitters, size_t count)
{
    size_t merged = 0;
    for (size_t i = 0; i < count; i++) {
        if (merged == 0 || compare_identities(&hitters[merged - 1], &hitters[i]) != 0) {
            hitters[merged++] = hitters[i];
            continue;
        }
        hitters[merged - 1].count += hitters[i].count;
        hitters[merged - 1].hits += hitters[i].hits;
        hitters[merged - 1].seconds += hitters[i].seconds;
    }
    return merged;
}

lin_status lin_heavy_hitters(lin_engine *engine, lin_hitter **hitters, size_t *count,
                             lin_error *err)
{
    lin_event_sum *sums = NULL;
    LIN_TRY(lin_events_by_site(lin_engine_events(engine), &sums, count, err));
    *hitters = calloc(*count + 1, sizeof **hitters);
    for (size_t i = 0; *hitters && i < *count; i++)
        (*hitters)[i] = hitter_of(&sums[i]);
    free(sums);
    if (!*hitters) return lin_fail_memory(err);

    qsort(*hitters, *count, sizeof **hitters, compare_identities);
    *count = merge(*hitters, *count);
    qsort(*hitters, *count, sizeof **hitters, compare_times);
    return LIN_OK;
}
