#include "memory/ring.h"

#include "base/copy.h"

enum { SLOT_BYTES = 8 << 20, SMALL_SLOT_BYTES = 256 << 10 };

/* Gives the next slot, idle and with room for `bytes`. */
static lin_status take_slot(lin_ring *ring, size_t bytes, lin_ring_slot **out, lin_error *err)
{
    const lin_device *device = ring->device;
    lin_ring_slot *slot = *out = &ring->slots[ring->next];
    ring->next = (ring->next + 1) % LIN_RING_SLOTS;
    if (!slot->idle) LIN_TRY(device->new_fence(device->state, &slot->idle, err));
    LIN_TRY(device->wait_fence(device->state, slot->idle, err));
    if (slot->chunk.bytes >= bytes) return LIN_OK;

    lin_chunk larger =
        lin_chunk_allocate(bytes <= SMALL_SLOT_BYTES ? SMALL_SLOT_BYTES : SLOT_BYTES);
    if (!larger.address) return lin_fail_memory(err);
    lin_chunk_lock(&larger, device);
    lin_chunk_free(slot->chunk);
    slot->chunk = larger;
    return LIN_OK;
}

lin_status lin_ring_upload(lin_ring *ring, void *to, const lin_content *from, size_t bytes,
                           lin_error *err)
{
    const lin_device *device = ring->device;
    for (size_t sent = 0; sent < bytes; sent += SLOT_BYTES) {
        size_t size = LIN_MIN(bytes - sent, SLOT_BYTES);
        lin_ring_slot *slot = NULL;
        LIN_TRY(take_slot(ring, size, &slot, err));
        LIN_TRY(lin_content_read(from, ring->threads, sent, slot->chunk.address, size, err));
        LIN_TRY(device->upload(device->state, LIN_QUEUE_MAIN, (char *)to + sent,
                               slot->chunk.address, size, err));
        LIN_TRY(device->set_fence(device->state, LIN_QUEUE_MAIN, slot->idle, err));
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
        for (; asked < bytes && asked - received < (size_t)LIN_RING_SLOTS * SLOT_BYTES;
             asked += SLOT_BYTES) {
            size_t size = LIN_MIN(bytes - asked, SLOT_BYTES);
            lin_ring_slot *slot = NULL;
            LIN_TRY(take_slot(ring, size, &slot, err));
            LIN_TRY(device->download(device->state, LIN_QUEUE_MAIN, slot->chunk.address,
                                     (const char *)from + asked, size, err));
            LIN_TRY(device->set_fence(device->state, LIN_QUEUE_MAIN, slot->idle, err));
        }
        LIN_TRY(device->wait_fence(device->state, ring->slots[oldest].idle, err));
        lin_parallel_copy(ring->threads, (char *)to + received, ring->slots[oldest].chunk.address,
                          LIN_MIN(bytes - received, SLOT_BYTES));
        oldest = (oldest + 1) % LIN_RING_SLOTS;
    }
    return LIN_OK;
}

void lin_ring_close(lin_ring *ring)
{
    for (lin_ring_slot *slot = ring->slots; slot < ring->slots + LIN_RING_SLOTS; slot++) {
        lin_chunk_free(slot->chunk);
        if (slot->idle) ring->device->free_fence(ring->device->state, slot->idle);
    }
    *ring = (lin_ring){0};
}
