/* manager.h: the memory manager's insides. Every function here expects the mutex to be held. */
#ifndef LIN_MEMORY_MANAGER_H
#define LIN_MEMORY_MANAGER_H

#include "memory/memory.h"
#include "memory/pool.h"
#include "memory/ring.h"
#include "memory/spill.h"

#include <pthread.h>
#include <stdatomic.h>

struct lin_buffer {
    lin_memory *memory;
    lin_buffer *previous, *next;
    atomic_size_t owners;
    size_t bytes;
    lin_position origin;

    lin_chunk copies[LIN_SIDES];
    atomic_bool resides[LIN_SIDES];
    int pins[LIN_SIDES];
    bool on_disk;
    int64_t disk_offset;

    uint64_t last_use, uses; /* by the manager's count of pins */
    size_t sent_in_parts;
};

typedef struct lin_tier {
    size_t budget, live, peak;
    lin_pool pool;
} lin_tier;

struct lin_memory {
    pthread_mutex_t mutex; /* recursive: dropping a cached result releases buffers */
    lin_memory_settings settings;
    size_t machine_bytes;
    lin_threads *threads;
    lin_events *events;
    lin_reclaim_fn *reclaim;
    void *reclaim_user;

    const lin_device *device;
    lin_tier tiers[LIN_SIDES];
    lin_ring ring;
    lin_spill spill;

    lin_buffer *buffers;
    uint64_t pins;
};

/* ladder.c */
LIN_CHECKED lin_status lin_ladder_obtain(lin_memory *memory, lin_side side, size_t bytes,
                                         lin_position origin, lin_chunk *out, lin_error *err);
void lin_ladder_return(lin_memory *memory, lin_side side, lin_chunk chunk, lin_position origin);
void lin_ladder_release_pool(lin_memory *memory, lin_side side, lin_position origin);

/* buffer.c: frees the buffer's copy on `side`, saving its content a tier down if it must.
 * *evicted is false if the disk would not take it. */
LIN_CHECKED lin_status lin_buffer_evict(lin_buffer *buffer, lin_side side, bool *evicted,
                                        lin_error *err);

/* Records a step that began at `started` and ends now. */
void lin_memory_record(lin_memory *memory, lin_event_kind kind, lin_side side, lin_position origin,
                       size_t bytes, double started);

#endif
