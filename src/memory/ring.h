/* ring.h: transfers in a device's main queue, through a ring of slots with locked pages.
 *
 * The driver copies ordinary memory at a fraction of the bus's speed. Here threads fill one slot
 * while the device drains another. Slots are made at first use, since locking is slow. */
#ifndef LIN_MEMORY_RING_H
#define LIN_MEMORY_RING_H

#include "memory/chunk.h"
#include "memory/content.h"

enum { LIN_RING_SLOTS = 4 };

typedef struct lin_ring_slot {
    lin_chunk chunk;
    lin_fence *idle;
} lin_ring_slot;

typedef struct lin_ring {
    const lin_device *device;
    lin_threads *threads;
    lin_ring_slot slots[LIN_RING_SLOTS];
    int next;
} lin_ring;

/* Returns once `from` has been read; the device may still be receiving. */
LIN_CHECKED lin_status lin_ring_upload(lin_ring *ring, void *to, const lin_content *from,
                                       size_t bytes, lin_error *err);
/* Returns once `to` is complete. */
LIN_CHECKED lin_status lin_ring_download(lin_ring *ring, void *to, const void *from, size_t bytes,
                                         lin_error *err);
/* The device must be idle. */
void lin_ring_close(lin_ring *ring);

#endif
