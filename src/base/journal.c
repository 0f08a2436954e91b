#include "base/journal.h"

#include "base/clock.h"
#include "base/fork.h"
#include "base/nesting.h"

#include <json-c/json.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_SLOTS = 256 };

typedef struct track {
    pthread_t thread;
    double last_used;
    lin_nesting *nesting;
} track;

/* What is needed only until the recording stops. */
typedef struct workings {
    double origin;
    uint32_t *slots; /* open addressing; a site's index plus 1, or 0 */
    size_t slot_count;
    track tracks[LIN_MOST_TRACKS];
    int script, scripts_running;
} workings;

struct lin_journal {
    pthread_mutex_t mutex;
    lin_fork_guard guard;
    atomic_bool recording;
    lin_record *record;
    workings work;
};

/* ---- Starting and stopping ----------------------------------------------------------------- */

lin_status lin_journal_new(lin_journal **out, lin_error *err)
{
    *out = calloc(1, sizeof **out);
    if (!*out) return lin_fail_memory(err);
    (*out)->guard.mutex = &(*out)->mutex;
    lin_fork_guard_begin(&(*out)->guard);
    return LIN_OK;
}

static void free_record(lin_record *record)
{
    if (!record) return;
    for (int i = 0; i < record->script_count; i++)
        json_object_put(record->scripts[i].outline);
    for (int topic = 0; topic < LIN_TOPICS; topic++)
        for (int i = 0; i < LIN_MOST_NOTES; i++)
            json_object_put(record->notes[topic].items[i]);
    free(record->sites.items);
    free(record->title);
    free(record);
}

static void clear_workings(workings *work)
{
    for (int i = 0; i < LIN_MOST_TRACKS; i++)
        free(work->tracks[i].nesting);
    free(work->slots);
    *work = (workings){0};
}

void lin_journal_free(lin_journal *journal)
{
    if (!journal) return;
    lin_fork_guard_end(&journal->guard);
    clear_workings(&journal->work);
    free_record(journal->record);
    free(journal);
}

bool lin_journal_is_recording(const lin_journal *journal)
{
    return atomic_load_explicit(&journal->recording, memory_order_relaxed);
}

lin_status lin_journal_start(lin_journal *journal, const char *title, const size_t live[LIN_SIDES],
                             lin_error *err)
{
    lin_record *record = calloc(1, sizeof *record);
    if (record) record->title = strdup(title);
    if (!record || !record->title) {
        free(record);
        return lin_fail_memory(err);
    }
    record->date = time(NULL);
    for (int side = 0; side < LIN_SIDES; side++)
        lin_levels_set(&record->levels[side], 0, live[side]);

    pthread_mutex_lock(&journal->mutex);
    bool busy = journal->recording;
    free_record(busy ? record : journal->record);
    if (!busy) {
        journal->record = record;
        journal->work = (workings){.origin = lin_clock_seconds(), .script = LIN_NO_SCRIPT};
        journal->recording = true;
    }
    pthread_mutex_unlock(&journal->mutex);
    return busy ? lin_fail(err, LIN_ERR_ARGUMENT, "a report is being recorded already") : LIN_OK;
}

static double now_in(const lin_journal *journal)
{
    return lin_clock_seconds() - journal->work.origin;
}

/* If this returns true, the caller has the mutex, and may add to the record. */
static bool enter(lin_journal *journal)
{
    if (!journal) return false;
    pthread_mutex_lock(&journal->mutex);
    if (journal->recording) return true;
    pthread_mutex_unlock(&journal->mutex);
    return false;
}

void lin_journal_stop(lin_journal *journal, lin_status outcome, const char *message)
{
    if (!enter(journal)) return;
    lin_record *record = journal->record;
    record->seconds = now_in(journal);
    record->is_over = true;
    lin_error_set(&record->outcome, outcome, "%s", message ? message : "");
    clear_workings(&journal->work);
    journal->recording = false;
    pthread_mutex_unlock(&journal->mutex);
}

const lin_record *lin_journal_open(lin_journal *journal)
{
    pthread_mutex_lock(&journal->mutex);
    if (journal->recording) journal->record->seconds = now_in(journal);
    return journal->record;
}

void lin_journal_close(lin_journal *journal)
{
    pthread_mutex_unlock(&journal->mutex);
}

/* ---- Sites and tracks ---------------------------------------------------------------------- */

static uint32_t *slot_for(const lin_journal *journal, const lin_journal_site *site)
{
    const workings *work = &journal->work;
    uint64_t mixed = (uintptr_t)site->opcode ^ (uint64_t)site->line << 8 ^
                     (uint64_t)site->file << 24 ^ (uint64_t)site->script << 32 ^ site->kind;
    for (size_t index = mixed * 0x9E3779B97F4A7C15U >> 40;; index++) {
        uint32_t *slot = &work->slots[index & (work->slot_count - 1)];
        if (*slot == 0) return slot;
        const lin_journal_site *known = &journal->record->sites.items[*slot - 1];
        if (known->opcode == site->opcode && known->kind == site->kind &&
            known->side == site->side && known->script == site->script &&
            known->file == site->file && known->line == site->line)
            return slot;
    }
}

static bool add_slots(lin_journal *journal)
{
    size_t count = LIN_MAX(2 * journal->work.slot_count, FIRST_SLOTS);
    uint32_t *slots = calloc(count, sizeof *slots);
    if (!slots) return false;
    free(journal->work.slots);
    journal->work.slots = slots;
    journal->work.slot_count = count;
    for (uint32_t i = 0; i < journal->record->sites.count; i++)
        *slot_for(journal, &journal->record->sites.items[i]) = i + 1;
    return true;
}

/* It lasts until the next call. */
static lin_journal_site *site_of(lin_journal *journal, lin_event_kind kind, lin_side side,
                                 const char *opcode, lin_position where)
{
    lin_record *record = journal->record;
    lin_journal_site site = {.kind = kind, .side = side, .opcode = opcode, .script = LIN_NO_SCRIPT};
    if (where.line > 0 && journal->work.script != LIN_NO_SCRIPT) {
        site.script = journal->work.script;
        site.file = where.file;
        site.line = where.line;
    }
    bool has_room = 2 * record->sites.count < journal->work.slot_count || add_slots(journal);
    uint32_t *slot = has_room ? slot_for(journal, &site) : NULL;
    if (slot && *slot == 0 && LIN_PUSH(&record->sites, site, NULL) == LIN_OK)
        *slot = (uint32_t)record->sites.count;
    if (slot && *slot) return &record->sites.items[*slot - 1];
    record->incomplete = true;
    return NULL;
}

/* A thread beyond the most takes over the track that has been quiet for longest. */
static track *track_of_caller(lin_journal *journal)
{
    track *tracks = journal->work.tracks, *quietest = tracks;
    int *count = &journal->record->track_count;
    for (track *each = tracks; each < tracks + *count; each++) {
        if (pthread_equal(each->thread, pthread_self())) return each;
        if (each->last_used < quietest->last_used) quietest = each;
    }
    track *taken = *count < LIN_MOST_TRACKS ? &tracks[*count] : quietest;
    if (!taken->nesting) {
        taken->nesting = calloc(1, sizeof *taken->nesting);
        if (!taken->nesting) return NULL;
        ++*count;
    }
    taken->thread = pthread_self();
    return taken;
}

/* ---- Events -------------------------------------------------------------------------------- */

enum {
    TAKES_TIME = 1, /* of its thread, from `started` until it is recorded */
    OVERLAPS = 2,   /* it has such a span, but the thread does other work in it */
    IS_DRAWN = 4,
    IS_START_UP = 8,
    HAS_LINE = 16
};

/* The journal ignores the kinds that have no row. */
static const uint8_t traits[LIN_EVENT_KINDS] = {
    [LIN_EVENT_COMPILE] = TAKES_TIME | IS_DRAWN | IS_START_UP,
    [LIN_EVENT_DEVICE_START] = TAKES_TIME | IS_DRAWN | IS_START_UP,
    [LIN_EVENT_LIBRARY_START] = TAKES_TIME | IS_DRAWN | IS_START_UP,
    [LIN_EVENT_KERNEL_COMPILE] = TAKES_TIME | IS_DRAWN | IS_START_UP,
    [LIN_EVENT_OPERATOR] = TAKES_TIME | IS_DRAWN | HAS_LINE,
    [LIN_EVENT_STAGE] = TAKES_TIME | IS_DRAWN,
    [LIN_EVENT_ALLOCATE] = TAKES_TIME,
    [LIN_EVENT_ALLOCATE_REFUSED] = TAKES_TIME,
    [LIN_EVENT_RELEASE] = TAKES_TIME,
    [LIN_EVENT_ZERO] = TAKES_TIME,
    [LIN_EVENT_LOCK] = TAKES_TIME,
    [LIN_EVENT_UPLOAD] = TAKES_TIME | IS_DRAWN,
    [LIN_EVENT_DOWNLOAD] = TAKES_TIME | IS_DRAWN,
    [LIN_EVENT_STREAM] = OVERLAPS | IS_DRAWN,
    [LIN_EVENT_SPILL] = TAKES_TIME | IS_DRAWN,
    [LIN_EVENT_RESTORE] = TAKES_TIME | IS_DRAWN,
    [LIN_EVENT_FOLDER_HIT] = TAKES_TIME | IS_DRAWN,
    [LIN_EVENT_FOLDER_PUT] = TAKES_TIME | IS_DRAWN,
    [LIN_EVENT_COLLECTIVE] = TAKES_TIME | IS_DRAWN,
    [LIN_EVENT_EVICT] = TAKES_TIME | IS_DRAWN,
    [LIN_EVENT_FORCE_UNPINNED] = TAKES_TIME | IS_DRAWN,
    [LIN_EVENT_CACHE_EVICT] = IS_DRAWN,
    [LIN_EVENT_CACHE_DROP] = IS_DRAWN,
    [LIN_EVENT_HIT] = IS_DRAWN | HAS_LINE,
    [LIN_EVENT_PARTIAL_HIT] = IS_DRAWN | HAS_LINE,
    [LIN_EVENT_FUNCTION_HIT] = IS_DRAWN | HAS_LINE,
};

static void share_among_parts(lin_journal *journal, const lin_event *event, double seconds)
{
    double weights = 0;
    for (int i = 0; i < event->part_count; i++)
        weights += event->parts[i].weight;
    for (const lin_event_part *part = event->parts; part < event->parts + event->part_count;
         part++) {
        lin_journal_site *site =
            site_of(journal, LIN_EVENT_FUSE, event->side, part->opcode, part->where);
        if (!site) return;
        site->count++;
        site->line_seconds +=
            seconds * (weights > 0 ? part->weight / weights : 1. / event->part_count);
    }
}

static void add_event(lin_journal *journal, const lin_event *event, double end)
{
    lin_record *record = journal->record;
    unsigned trait = traits[event->kind];
    track *own = track_of_caller(journal);
    record->incomplete |= !own;
    lin_journal_site *site = site_of(journal, event->kind, event->side, event->opcode,
                                     trait & HAS_LINE ? event->where : LIN_NOWHERE);
    if (!own || !site) return;
    own->last_used = end;

    double start = end, seconds = event->seconds, line_seconds = 0;
    if (trait & (TAKES_TIME | OVERLAPS)) {
        start = event->started > 0 ? event->started - journal->work.origin : end - event->seconds;
        start = fmin(fmax(start, 0), end);
    }
    if (trait & TAKES_TIME) {
        bool is_charged = (trait & IS_START_UP) || site->line > 0;
        /* A library loads at the start of a kernel's call, which is recorded at its end. */
        if (trait & IS_START_UP) end = fmin(end, start + event->seconds);
        lin_cover inner = lin_nesting_add(own->nesting, start, end, is_charged);
        seconds = end - start - inner.all;
        line_seconds = site->line > 0 ? end - start - inner.charged : 0;
    }
    site->count++;
    site->bytes += event->bytes;
    site->seconds += seconds;
    if (trait & IS_DRAWN)
        lin_timeline_add(&record->timeline,
                         (lin_slice){.start = start,
                                     .end = end,
                                     .busy = seconds,
                                     .count = 1,
                                     .bytes = event->bytes,
                                     .longest = (float)seconds,
                                     .site = (uint32_t)(site - record->sites.items),
                                     .track = (uint8_t)(own - journal->work.tracks),
                                     .kind = (uint8_t)event->kind,
                                     .side = (uint8_t)event->side});
    if (event->part_count > 0)
        share_among_parts(journal, event, line_seconds);
    else
        site->line_seconds += line_seconds;
}

void lin_journal_add_event(lin_journal *journal, const lin_event *event)
{
    if (!journal || traits[event->kind] == 0) return;
    double ended = lin_clock_seconds();
    if (!enter(journal)) return;
    add_event(journal, event, fmax(ended - journal->work.origin, 0));
    pthread_mutex_unlock(&journal->mutex);
}

void lin_journal_add_stage(lin_journal *journal, const char *name, lin_side side, double started)
{
    lin_journal_add_event(
        journal,
        &(lin_event){.kind = LIN_EVENT_STAGE, .side = side, .opcode = name, .started = started});
}

void lin_journal_add_bytes(lin_journal *journal, lin_side side, int64_t change, size_t budget)
{
    if (!enter(journal)) return;
    lin_record *record = journal->record;
    /* A lane may give back what it took before the recording began. */
    int64_t bytes = LIN_MAX((int64_t)record->levels[side].now + change, 0);
    lin_levels_set(&record->levels[side], now_in(journal), (size_t)bytes);
    record->budgets[side] = LIN_MAX(record->budgets[side], budget);
    pthread_mutex_unlock(&journal->mutex);
}

/* ---- Notes and scripts --------------------------------------------------------------------- */

/* Leaves the old one in *note, to be released. */
static void exchange(lin_record *record, json_object **place, json_object **note)
{
    json_object *old = *place;
    record->incomplete |= !*note;
    if (!*note) return;
    *place = *note;
    *note = old;
}

void lin_journal_add_note(lin_journal *journal, lin_topic topic, json_object *note)
{
    if (enter(journal)) {
        lin_notes *notes = &journal->record->notes[topic];
        size_t place = notes->count % LIN_MOST_NOTES;
        notes->count += note != NULL;
        exchange(journal->record, &notes->items[place], &note);
        pthread_mutex_unlock(&journal->mutex);
    }
    json_object_put(note);
}

void lin_journal_add_warning(lin_journal *journal, const char *text)
{
    if (journal) lin_journal_add_note(journal, LIN_TOPIC_WARNINGS, json_object_new_string(text));
}

static int find_script(const lin_record *record, lin_key key)
{
    for (int i = 0; i < record->script_count; i++)
        if (lin_key_equal(record->scripts[i].key, key)) return i;
    return LIN_NO_SCRIPT;
}

/* A position does not say which script it is in, so two at once leave their lines untold. */
void lin_journal_begin_script(lin_journal *journal, lin_key key)
{
    if (!enter(journal)) return;
    lin_record *record = journal->record;
    bool alone = journal->work.scripts_running++ == 0;
    int script = alone ? find_script(record, key) : LIN_NO_SCRIPT;
    if (alone && script == LIN_NO_SCRIPT && record->script_count < LIN_MOST_SCRIPTS) {
        script = record->script_count++;
        record->scripts[script].key = key;
    }
    if (script == LIN_NO_SCRIPT)
        record->unlisted_runs++;
    else
        record->scripts[script].runs++;
    journal->work.script = script;
    pthread_mutex_unlock(&journal->mutex);
}

void lin_journal_end_script(lin_journal *journal, lin_key key, json_object *outline)
{
    if (enter(journal)) {
        lin_record *record = journal->record;
        int script = find_script(record, key);
        if (script != LIN_NO_SCRIPT) exchange(record, &record->scripts[script].outline, &outline);
        journal->work.scripts_running -= journal->work.scripts_running > 0;
        journal->work.script = LIN_NO_SCRIPT;
        pthread_mutex_unlock(&journal->mutex);
    }
    json_object_put(outline);
}
