/* buffer.c: a buffer's copies, and their moves between tiers. */
#include "base/clock.h"
#include "base/copy.h"
#include "memory/manager.h"

#include <stdlib.h>

lin_status lin_buffer_new(lin_memory *memory, size_t bytes, lin_position origin, lin_buffer **out,
                          lin_error *err)
{
    lin_buffer *buffer = *out = malloc(sizeof *buffer);
    if (!buffer) return lin_fail_memory(err);
    *buffer = (lin_buffer){.memory = memory, .owners = 1, .bytes = bytes, .origin = origin};

    pthread_mutex_lock(&memory->mutex);
    buffer->next = memory->buffers;
    if (buffer->next) buffer->next->previous = buffer;
    memory->buffers = buffer;
    pthread_mutex_unlock(&memory->mutex);
    return LIN_OK;
}

lin_buffer *lin_buffer_retain(lin_buffer *buffer)
{
    buffer->owners++;
    return buffer;
}

static void drop_copy(lin_buffer *buffer, lin_side side)
{
    if (!buffer->copies[side].address) return;
    atomic_store_explicit(&buffer->resides[side], false, memory_order_relaxed);
    lin_ladder_return(buffer->memory, side, buffer->copies[side], buffer->origin);
    buffer->copies[side] = (lin_chunk){0};
}

static void drop_disk_copy(lin_buffer *buffer)
{
    if (buffer->on_disk)
        lin_spill_discard(&buffer->memory->spill, buffer->disk_offset, buffer->bytes);
    buffer->on_disk = false;
}

void lin_buffer_release(lin_buffer *buffer)
{
    if (!buffer) return;
    lin_memory *memory = buffer->memory;
    /* Under the lock, so that eviction never picks a buffer that is being freed. */
    pthread_mutex_lock(&memory->mutex);
    if (--buffer->owners == 0) {
        drop_copy(buffer, LIN_HOST);
        drop_copy(buffer, LIN_DEVICE);
        drop_disk_copy(buffer);
        *(buffer->previous ? &buffer->previous->next : &memory->buffers) = buffer->next;
        if (buffer->next) buffer->next->previous = buffer->previous;
        free(buffer);
    }
    pthread_mutex_unlock(&memory->mutex);
}

static lin_status restore(lin_buffer *buffer, void *to, lin_error *err)
{
    double started = lin_clock_seconds();
    LIN_TRY(lin_spill_read(&buffer->memory->spill, buffer->disk_offset, to, buffer->bytes, err));
    lin_memory_record(buffer->memory, LIN_EVENT_RESTORE, LIN_HOST, buffer->origin, buffer->bytes,
                      started);
    return LIN_OK;
}

/* Fills the new copy on `side` from the nearest tier that has the content. */
static lin_status fetch(lin_buffer *buffer, lin_side side, lin_error *err)
{
    void *to = buffer->copies[side].address, *from = NULL;
    if (side == LIN_HOST && buffer->on_disk) return restore(buffer, to, err);
    lin_side source = lin_other_side(side);
    LIN_TRY(lin_buffer_pin(buffer, source, LIN_READ, &from, err));
    lin_status status =
        lin_memory_send(buffer->memory, side, to, from, buffer->bytes, buffer->origin, err);
    lin_buffer_unpin(buffer, source);
    return status;
}

static lin_status zero(lin_buffer *buffer, lin_side side, lin_error *err)
{
    const lin_device *device = buffer->memory->device;
    void *address = buffer->copies[side].address;
    double started = lin_clock_seconds();
    if (side == LIN_DEVICE)
        LIN_TRY(device->zero(device->state, address, buffer->bytes, err));
    else
        lin_parallel_copy(buffer->memory->threads, address, NULL, buffer->bytes);
    lin_memory_record(buffer->memory, LIN_EVENT_ZERO, side, buffer->origin, buffer->bytes, started);
    return LIN_OK;
}

static lin_status make_resident(lin_buffer *buffer, lin_side side, bool with_content,
                                lin_error *err)
{
    lin_chunk chunk;
    LIN_TRY(lin_ladder_obtain(buffer->memory, side, buffer->bytes, buffer->origin, &chunk, err));
    buffer->copies[side] = chunk;
    lin_status status = with_content ? fetch(buffer, side, err) : LIN_OK;
    if (status == LIN_OK)
        atomic_store_explicit(&buffer->resides[side], true, memory_order_relaxed);
    else
        drop_copy(buffer, side);
    return status;
}

lin_status lin_buffer_pin(lin_buffer *buffer, lin_side side, lin_access access, void **address,
                          lin_error *err)
{
    lin_memory *memory = buffer->memory;
    pthread_mutex_lock(&memory->mutex);
    lin_status status = LIN_OK;
    if (!buffer->resides[side])
        status = make_resident(buffer, side, access == LIN_READ || access == LIN_UPDATE, err);
    if (status == LIN_OK && access == LIN_ZERO) status = zero(buffer, side, err);
    if (status == LIN_OK) {
        if (access != LIN_READ) {
            drop_copy(buffer, lin_other_side(side));
            drop_disk_copy(buffer);
            buffer->sent_in_parts = 0;
        }
        buffer->pins[side]++;
        buffer->uses++;
        buffer->last_use = ++memory->pins;
        *address = buffer->copies[side].address;
    }
    pthread_mutex_unlock(&memory->mutex);
    return status;
}

void lin_buffer_unpin(lin_buffer *buffer, lin_side side)
{
    pthread_mutex_lock(&buffer->memory->mutex);
    buffer->pins[side]--;
    pthread_mutex_unlock(&buffer->memory->mutex);
}

lin_status lin_buffer_evict(lin_buffer *buffer, lin_side side, bool *evicted, lin_error *err)
{
    lin_memory *memory = buffer->memory;
    double started = lin_clock_seconds();
    lin_status status = LIN_OK;
    /* Making room on the host may drop the cached result that owns this buffer. */
    lin_buffer_retain(buffer);
    if (side == LIN_DEVICE) {
        if (!buffer->resides[LIN_HOST] && !buffer->on_disk)
            status = make_resident(buffer, LIN_HOST, true, err);
        *evicted = status == LIN_OK;
    } else {
        if (!buffer->on_disk)
            buffer->on_disk = lin_spill_write(&memory->spill, buffer->copies[side].address,
                                              buffer->bytes, &buffer->disk_offset);
        *evicted = buffer->on_disk;
    }
    if (*evicted) {
        drop_copy(buffer, side);
        lin_memory_record(memory, LIN_EVENT_EVICT, side, buffer->origin, buffer->bytes, started);
    }
    lin_buffer_release(buffer);
    return status;
}

bool lin_buffer_prefers_part(lin_buffer *buffer, lin_side side, size_t bytes)
{
    if (buffer->resides[side] || bytes >= buffer->bytes) return false;
    if (side == LIN_HOST && !buffer->resides[LIN_DEVICE]) return false;
    pthread_mutex_lock(&buffer->memory->mutex);
    /* However small a transfer is, its latency costs as much as this many bytes. */
    const size_t latency_bytes = 128 << 10;
    bool crowds = buffer->bytes > buffer->memory->tiers[side].budget / 2;
    bool cheaper = buffer->sent_in_parts + 2 * bytes + latency_bytes < buffer->bytes;
    if (crowds || cheaper) buffer->sent_in_parts += bytes + latency_bytes;
    pthread_mutex_unlock(&buffer->memory->mutex);
    return crowds || cheaper;
}

size_t lin_buffer_bytes(const lin_buffer *buffer)
{
    return buffer->bytes;
}

bool lin_buffer_resides(const lin_buffer *buffer, lin_side side)
{
    return buffer->resides[side];
}

size_t lin_buffer_owners(const lin_buffer *buffer)
{
    return buffer->owners;
}
