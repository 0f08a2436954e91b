/* manager.h: the memory manager's insides. */
#ifndef LIN_MEMORY_MANAGER_H
#define LIN_MEMORY_MANAGER_H

#include "base/fork.h"
#include "memory/pool.h"
#include "memory/ring.h"

#include <stdatomic.h>

enum { LIN_MIRROR_BUCKETS = 1024 };

struct lin_buffer {
    lin_memory *memory;
    lin_buffer *previous, *next;
    atomic_size_t owners;
    atomic_size_t handles;    /* on this struct: one for the owners, and one for each mirror */
    _Atomic uint64_t version; /* moves on when the content changes or goes */
    size_t bytes;
    lin_position origin;

    /* A copy that is outdated while pinned keeps its chunk until it is unpinned. */
    lin_chunk copies[LIN_SIDES];
    atomic_bool resides[LIN_SIDES];
    int pins[LIN_SIDES];
    lin_extent extent; /* kept when the content changes, to be written over */
    bool on_disk;
    atomic_bool lost;

    void *original; /* NULL unless it is a stand-in */
    void (*release_original)(void *original);

    uint64_t last_use, uses; /* by the manager's count of pins */
    size_t sent_in_parts;

    struct {
        lin_buffer *of; /* NULL unless this is a mirror */
        size_t offset;
        uint64_t version; /* of what it shows, or 0 */
        lin_buffer *next; /* in its bucket */
    } mirror;
};

typedef struct lin_tier {
    size_t granted;
    size_t budget; /* less than that while another process has the memory */
    size_t live, pinned, peak;
    lin_pool pool;
} lin_tier;

struct lin_memory {
    pthread_mutex_t mutex; /* recursive: dropping a cached result releases buffers */
    lin_fork_guard guard;
    lin_memory_settings settings;
    size_t machine_bytes;
    lin_threads *threads;
    lin_events *events;
    lin_reclaim_fn *reclaim;
    void *reclaim_user;

    const lin_device *device;
    lin_tier tiers[LIN_SIDES];
    bool refused; /* by the driver, since the budget was last reviewed */
    lin_ring ring;
    lin_spill spill;

    lin_buffer *buffers;
    lin_buffer *mirrors[LIN_MIRROR_BUCKETS];
    size_t mirror_count;
    uint64_t pins;
    double streamed_until; /* so that scans that are open together count their time once */
};

/* ---- With the mutex held ------------------------------------------------------------------- */

/* ladder.c */
LIN_CHECKED lin_status lin_ladder_obtain(lin_memory *memory, lin_side side, size_t bytes,
                                         lin_position origin, lin_chunk *out, lin_error *err);
void lin_ladder_return(lin_memory *memory, lin_side side, lin_chunk chunk, lin_position origin);
void lin_ladder_release_pool(lin_memory *memory, lin_side side, lin_position origin);
/* Sets the device's budget by what other processes leave of it. */
void lin_ladder_review(lin_memory *memory);

/* buffer.c: forgets the copies that the child of a fork does not get. */
void lin_buffer_after_fork(lin_buffer *buffer);

/* mirror.c: frees the outdated mirrors, and then unpinned ones until `side` has gained `bytes`.
 * Returns whether it gained any. */
bool lin_mirrors_drop(lin_memory *memory, lin_side side, size_t bytes);

/* ---- With or without it -------------------------------------------------------------------- */

/* Both for a buffer that is pinned on the host, and both say whether its pages are locked. */
bool lin_buffer_lock(lin_buffer *buffer);
bool lin_buffer_is_locked(lin_buffer *buffer);
bool lin_buffer_is_pinned(lin_buffer *buffer, lin_side side);
/* Unpins a buffer that is wanted again only after all the others, and so should leave first. */
void lin_buffer_unpin_last(lin_buffer *buffer, lin_side side);
/* Outdates all copies but the one on `side`, which is pinned and has been written. */
void lin_buffer_changed(lin_buffer *buffer, lin_side side);
void lin_buffer_drop_handle(lin_buffer *buffer);

/* Copies to an address on `side` that is pinned in `memory`. */
LIN_CHECKED lin_status lin_memory_fill(lin_memory *memory, lin_side side, void *to,
                                       const lin_content *from, size_t bytes, lin_position origin,
                                       lin_error *err);
/* Records a step that began at `started` and ends now. */
void lin_memory_record(lin_memory *memory, lin_event_kind kind, lin_side side, lin_position origin,
                       size_t bytes, double started);

#endif
