/* events.h: the one log from which every statistic and report is made.
 *
 * Events are summed as they arrive, so the log's size follows the script's, not the run's.
 * While a report is being recorded, they go to its journal too.
 * Threads: any; one mutex guards the sums. */
#ifndef LIN_BASE_EVENTS_H
#define LIN_BASE_EVENTS_H

#include "base/position.h"
#include "base/side.h"
#include "base/status.h"

typedef enum lin_event_kind {
    LIN_EVENT_COMPILE,
    LIN_EVENT_EXECUTE,
    LIN_EVENT_DEVICE_START,
    LIN_EVENT_LIBRARY_START,
    LIN_EVENT_OPERATOR,
    LIN_EVENT_STAGE, /* other named work, which only a journal is told of */

    LIN_EVENT_ALLOCATE,
    LIN_EVENT_ALLOCATE_REFUSED,
    LIN_EVENT_POOL_REUSE,
    LIN_EVENT_RELEASE,
    LIN_EVENT_ZERO,
    LIN_EVENT_UPLOAD,
    LIN_EVENT_DOWNLOAD,
    LIN_EVENT_POOL_RELEASE,   /* the budget was short, so the pool was given back */
    LIN_EVENT_EVICT,          /* a live value left the device for the host, or the host for disk */
    LIN_EVENT_FORCE_POOL,     /* the driver refused, so the pool was given back */
    LIN_EVENT_FORCE_UNPINNED, /* it refused again, so all that was unpinned left */
    LIN_EVENT_SPILL,          /* a value was written to disk, which it is once at most */
    LIN_EVENT_RESTORE,        /* a value, or a part of one, was read from there */
    LIN_EVENT_LOCK,           /* host pages were locked, for the device to reach */

    LIN_EVENT_HIT,  /* `seconds` is the modelled work saved */
    LIN_EVENT_MISS, /* `seconds` is the modelled work done instead */
    LIN_EVENT_CACHE_PUT,
    LIN_EVENT_CACHE_EVICT, /* for the cache's own budget */
    LIN_EVENT_CACHE_DROP,  /* for the memory manager's */
    LIN_EVENT_REWRITE,
    LIN_EVENT_IN_PLACE,
    LIN_EVENT_PARTIAL_HIT,    /* a result was assembled from cached pieces */
    LIN_EVENT_FUNCTION_HIT,   /* a call was skipped whole */
    LIN_EVENT_FOLDER_HIT,     /* a result was read from the cache folder */
    LIN_EVENT_FOLDER_PUT,     /* or written to it */
    LIN_EVENT_FUSE,           /* an operator ran as part of a fused kernel */
    LIN_EVENT_PLAN_REPLAY,    /* a plan was taken from an earlier trip */
    LIN_EVENT_KERNEL_COMPILE, /* a fused kernel was compiled */
    LIN_EVENT_GRAPH_LAUNCH,   /* a device was given a recording in place of its launches */
    LIN_EVENT_STREAM,         /* bytes that a scan brought to a side without their staying */
    LIN_EVENT_COLLECTIVE,     /* an exchange among ranks; `seconds` includes the wait for them */
    LIN_EVENT_KINDS
} lin_event_kind;

/* One of the operators of a fused kernel, whose time they share by weight. */
typedef struct lin_event_part {
    lin_position where;
    const char *opcode;
    double weight;
} lin_event_part;

typedef struct lin_event {
    lin_event_kind kind;
    lin_side side;
    lin_position where;
    const char *opcode; /* NULL, or a string that outlives the log */
    double seconds;
    size_t bytes;
    double started; /* by lin_clock_seconds; 0 means `seconds` ago */
    const lin_event_part *parts;
    int part_count;
} lin_event;

typedef struct lin_tally {
    uint64_t count, bytes;
    double seconds;
} lin_tally;

/* The sum of the events that agree in kind, side, position and opcode. */
typedef struct lin_event_sum {
    lin_event_kind kind;
    lin_side side;
    lin_position where;
    const char *opcode;
    lin_tally tally;
} lin_event_sum;

typedef struct lin_events lin_events;
typedef struct lin_journal lin_journal;

LIN_CHECKED lin_status lin_events_new(lin_events **out, lin_error *err);
void lin_events_free(lin_events *events);
void lin_events_record(lin_events *events, lin_event event);
/* Events that the caller has summed. The journal is not told of them. */
void lin_events_add(lin_events *events, const lin_event_sum *sum);

lin_journal *lin_events_journal(lin_events *events);
/* The same, but NULL unless it is recording. */
lin_journal *lin_events_recording(lin_events *events);

lin_tally lin_events_total(lin_events *events, lin_event_kind kind, lin_side side);
/* The sums of the events that name an opcode, in no order. The caller frees *sums. */
LIN_CHECKED lin_status lin_events_by_site(lin_events *events, lin_event_sum **sums, size_t *count,
                                          lin_error *err);

#endif
