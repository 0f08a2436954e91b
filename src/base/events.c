#include "base/events.h"

#include "base/fork.h"
#include "base/journal.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 64 };

struct lin_events {
    pthread_mutex_t mutex;
    lin_fork_guard guard;
    lin_tally totals[LIN_EVENT_KINDS][LIN_SIDES];
    lin_event_sum *sites; /* open addressing; a free slot has no opcode */
    size_t count, capacity;
    lin_journal *journal;
};

lin_status lin_events_new(lin_events **out, lin_error *err)
{
    lin_journal *journal = NULL;
    *out = NULL;
    LIN_TRY(lin_journal_new(&journal, err));
    *out = calloc(1, sizeof **out);
    if (!*out) {
        lin_journal_free(journal);
        return lin_fail_memory(err);
    }
    (*out)->journal = journal;
    (*out)->guard.mutex = &(*out)->mutex;
    lin_fork_guard_begin(&(*out)->guard);
    return LIN_OK;
}

void lin_events_free(lin_events *events)
{
    if (!events) return;
    lin_fork_guard_end(&events->guard);
    lin_journal_free(events->journal);
    free(events->sites);
    free(events);
}

static bool same_site(const lin_event_sum *a, const lin_event_sum *b)
{
    return a->opcode == b->opcode && a->kind == b->kind && a->side == b->side &&
           a->where.file == b->where.file && a->where.line == b->where.line &&
           a->where.column == b->where.column;
}

static lin_event_sum *slot_for(lin_event_sum *sites, size_t capacity, const lin_event_sum *site)
{
    uint64_t mixed = (uintptr_t)site->opcode ^ ((uint64_t)site->where.line << 20) ^
                     ((uint64_t)site->where.column << 6) ^ site->kind;
    size_t index = (mixed * 0x9E3779B97F4A7C15U >> 32) & (capacity - 1);
    while (sites[index].opcode && !same_site(&sites[index], site))
        index = (index + 1) & (capacity - 1);
    return &sites[index];
}

static bool grow(lin_events *events)
{
    size_t capacity = LIN_MAX(events->capacity * 2, FIRST_CAPACITY);
    lin_event_sum *sites = calloc(capacity, sizeof *sites);
    if (!sites) return false;
    for (size_t i = 0; i < events->capacity; i++) {
        const lin_event_sum *site = &events->sites[i];
        if (site->opcode) *slot_for(sites, capacity, site) = *site;
    }
    free(events->sites);
    events->sites = sites;
    events->capacity = capacity;
    return true;
}

static void add(lin_tally *tally, lin_tally more)
{
    tally->count += more.count;
    tally->bytes += more.bytes;
    tally->seconds += more.seconds;
}

void lin_events_add(lin_events *events, const lin_event_sum *sum)
{
    pthread_mutex_lock(&events->mutex);
    add(&events->totals[sum->kind][sum->side], sum->tally);
    /* Without memory for the table, the event counts in the totals alone. */
    if (sum->opcode && (events->count * 2 < events->capacity || grow(events))) {
        lin_event_sum *slot = slot_for(events->sites, events->capacity, sum);
        if (slot->opcode) {
            add(&slot->tally, sum->tally);
        } else {
            *slot = *sum;
            events->count++;
        }
    }
    pthread_mutex_unlock(&events->mutex);
}

void lin_events_record(lin_events *events, lin_event event)
{
    if (lin_events_recording(events)) lin_journal_add_event(events->journal, &event);
    lin_tally one = {1, event.bytes, event.seconds};
    lin_events_add(events,
                   &(lin_event_sum){event.kind, event.side, event.where, event.opcode, one});
}

lin_journal *lin_events_journal(lin_events *events)
{
    return events->journal;
}

lin_journal *lin_events_recording(lin_events *events)
{
    return lin_journal_is_recording(events->journal) ? events->journal : NULL;
}

lin_tally lin_events_total(lin_events *events, lin_event_kind kind, lin_side side)
{
    pthread_mutex_lock(&events->mutex);
    lin_tally total = events->totals[kind][side];
    pthread_mutex_unlock(&events->mutex);
    return total;
}

lin_status lin_events_by_site(lin_events *events, lin_event_sum **sums, size_t *count,
                              lin_error *err)
{
    pthread_mutex_lock(&events->mutex);
    *count = 0;
    *sums = calloc(events->count + 1, sizeof **sums);
    for (size_t i = 0; *sums && i < events->capacity; i++)
        if (events->sites[i].opcode) (*sums)[(*count)++] = events->sites[i];
    pthread_mutex_unlock(&events->mutex);
    return *sums ? LIN_OK : lin_fail_memory(err);
}
