/* ring.h: transfers between ordinary memory and a device, through a ring of pinned slots.
 *
 * The driver copies pageable memory at a fraction of the bus's speed. Here threads fill one slot
 * while the device drains another. Slots are pinned at first use, since pinning is slow. */
#ifndef LIN_MEMORY_RING_H
#define LIN_MEMORY_RING_H

#include "base/threads.h"
#include "memory/device.h"

typedef struct lin_ring_slot {
    void *address;
    size_t bytes;
} lin_ring_slot;

typedef struct lin_ring {
    const lin_device *device;
    lin_threads *threads;
    lin_ring_slot slots[LIN_DEVICE_FENCES]; /* each guarded by the fence of its index */
    int next;
} lin_ring;

/* Returns once `from` has been read; the device may still be receiving. */
LIN_CHECKED lin_status lin_ring_upload(lin_ring *ring, void *to, const void *from, size_t bytes,
                                       lin_error *err);
/* Returns once `to` is complete. */
LIN_CHECKED lin_status lin_ring_download(lin_ring *ring, void *to, const void *from, size_t bytes,
                                         lin_error *err);
/* The device must be idle. */
void lin_ring_close(lin_ring *ring);

#endif
