/* journal.h: what the event log keeps beyond its sums while a report is being recorded: each line's
 * work, a timeline, memory levels, and notes on scripts, fits and searches.
 *
 * Nothing reads it to decide anything. Its size is bounded however long it runs.
 * Threads: any; one mutex guards it, under which no other is taken.
 * Failure: what there is no memory for is left out, and the record is then `incomplete`. */
#ifndef LIN_BASE_JOURNAL_H
#define LIN_BASE_JOURNAL_H

#include "base/hash.h"
#include "base/timeline.h"
#include "base/vector.h"

typedef struct json_object json_object;

enum { LIN_MOST_SCRIPTS = 64, LIN_MOST_NOTES = 16, LIN_NO_SCRIPT = -1 };

/* The sum of the events that agree in all of the first six members. */
typedef struct lin_journal_site {
    lin_event_kind kind; /* LIN_EVENT_FUSE for an operator inside a fused kernel */
    lin_side side;
    const char *opcode;
    int script;
    uint32_t file, line;

    uint64_t count, bytes;
    double seconds;      /* less all that was nested in them; for a hit, the modelled saving */
    double line_seconds; /* an operator's, less only start-up and the work of other lines */
} lin_journal_site;

typedef struct lin_journal_script {
    lin_key key;
    uint64_t runs;
    json_object *outline; /* NULL until a run has ended */
} lin_journal_script;

typedef enum lin_topic { LIN_TOPIC_FITS, LIN_TOPIC_SEARCHES, LIN_TOPIC_WARNINGS } lin_topic;
enum { LIN_TOPICS = 3 };

/* Of `count` notes the latest are kept, note i at i % LIN_MOST_NOTES. */
typedef struct lin_notes {
    size_t count;
    json_object *items[LIN_MOST_NOTES];
} lin_notes;

typedef struct lin_record {
    char *title;
    int64_t date; /* of its start, in seconds since 1970 */
    double seconds;
    bool is_over, incomplete;
    lin_error outcome; /* once it is over */

    LIN_VECTOR(lin_journal_site) sites;
    lin_journal_script scripts[LIN_MOST_SCRIPTS];
    int script_count, track_count;
    uint64_t unlisted_runs; /* of scripts that ran beside another, or after the most */
    lin_notes notes[LIN_TOPICS];
    size_t budgets[LIN_SIDES]; /* the largest that any memory manager had */
    lin_levels levels[LIN_SIDES];
    lin_timeline timeline;
} lin_record;

/* ---- For the log's owner ------------------------------------------------------------------- */

LIN_CHECKED lin_status lin_journal_new(lin_journal **out, lin_error *err);
void lin_journal_free(lin_journal *journal);
bool lin_journal_is_recording(const lin_journal *journal);

/* Replaces the record, unless that is still being made. `live` is what each tier holds now. */
LIN_CHECKED lin_status lin_journal_start(lin_journal *journal, const char *title,
                                         const size_t live[LIN_SIDES], lin_error *err);
void lin_journal_stop(lin_journal *journal, lin_status outcome, const char *message);
/* The record so far, or NULL if there is none. Additions wait until it is closed, in either case.
 */
const lin_record *lin_journal_open(lin_journal *journal);
void lin_journal_close(lin_journal *journal);

/* ---- For those who do the work. Each accepts NULL, as lin_events_recording gives. ----------- */

void lin_journal_add_event(lin_journal *journal, const lin_event *event);
/* Work that the statistics do not count as an operator. It began at `started`, and ends now. */
void lin_journal_add_stage(lin_journal *journal, const char *name, lin_side side, double started);
void lin_journal_add_bytes(lin_journal *journal, lin_side side, int64_t change, size_t budget);
/* Takes over `note`. NULL is one that there was no memory for. */
void lin_journal_add_note(lin_journal *journal, lin_topic topic, json_object *note);
void lin_journal_add_warning(lin_journal *journal, const char *text);

/* Positions between these two calls are in the script that has that key. The second takes over
 * `outline`, as a note is taken. */
void lin_journal_begin_script(lin_journal *journal, lin_key key);
void lin_journal_end_script(lin_journal *journal, lin_key key, json_object *outline);

#endif
