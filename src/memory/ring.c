#include "memory/ring.h"

#include "base/copy.h"

enum { SLOT_BYTES = 8 << 20, SMALL_SLOT_BYTES = 256 << 10 };

/* Gives the next slot, idle and with room for `bytes`. */
static lin_status take_slot(lin_ring *ring, size_t bytes, int *index, lin_error *err)
{
    const lin_device *device = ring->device;
    *index = ring->next;
    ring->next = (ring->next + 1) % LIN_DEVICE_FENCES;
    LIN_TRY(device->wait_fence(device->state, *index, err));

    lin_ring_slot *slot = &ring->slots[*index];
    if (slot->bytes >= bytes) return LIN_OK;
    if (slot->address) device->release_pinned(device->state, slot->address);
    *slot = (lin_ring_slot){0};
    size_t size = bytes <= SMALL_SLOT_BYTES ? SMALL_SLOT_BYTES : SLOT_BYTES;
    LIN_TRY(device->allocate_pinned(device->state, size, &slot->address, err));
    slot->bytes = size;
    return LIN_OK;
}

lin_status lin_ring_upload(lin_ring *ring, void *to, const void *from, size_t bytes, lin_error *err)
{
    const lin_device *device = ring->device;
    for (size_t sent = 0; sent < bytes; sent += SLOT_BYTES) {
        size_t size = LIN_MIN(bytes - sent, SLOT_BYTES);
        int index = 0;
        LIN_TRY(take_slot(ring, size, &index, err));
        void *pinned = ring->slots[index].address;
        lin_parallel_copy(ring->threads, pinned, (const char *)from + sent, size);
        LIN_TRY(device->upload(device->state, (char *)to + sent, pinned, size, err));
        LIN_TRY(device->set_fence(device->state, index, err));
    }
    return LIN_OK;
}

lin_status lin_ring_download(lin_ring *ring, void *to, const void *from, size_t bytes,
                             lin_error *err)
{
    const lin_device *device = ring->device;
    int oldest = ring->next;
    size_t asked = 0;
    for (size_t received = 0; received < bytes; received += SLOT_BYTES) {
        for (; asked < bytes && asked - received < (size_t)LIN_DEVICE_FENCES * SLOT_BYTES;
             asked += SLOT_BYTES) {
            size_t size = LIN_MIN(bytes - asked, SLOT_BYTES);
            int index = 0;
            LIN_TRY(take_slot(ring, size, &index, err));
            LIN_TRY(device->download(device->state, ring->slots[index].address,
                                     (const char *)from + asked, size, err));
            LIN_TRY(device->set_fence(device->state, index, err));
        }
        LIN_TRY(device->wait_fence(device->state, oldest, err));
        lin_parallel_copy(ring->threads, (char *)to + received, ring->slots[oldest].address,
                          LIN_MIN(bytes - received, SLOT_BYTES));
        oldest = (oldest + 1) % LIN_DEVICE_FENCES;
    }
    return LIN_OK;
}

void lin_ring_close(lin_ring *ring)
{
    for (int i = 0; i < LIN_DEVICE_FENCES; i++)
        if (ring->slots[i].address)
            ring->device->release_pinned(ring->device->state, ring->slots[i].address);
    *ring = (lin_ring){0};
}
