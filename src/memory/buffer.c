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
    *buffer = (lin_buffer){.memory = memory,
                           .owners = 1,
                           .handles = 1,
                           .version = 1,
                           .bytes = bytes,
                           .origin = origin};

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

void lin_buffer_stand_in(lin_buffer *buffer, void *original, void (*release)(void *original))
{
    buffer->original = original;
    buffer->release_original = release;
}

void *lin_buffer_original(const lin_buffer *buffer)
{
    return buffer->original;
}

static void drop_copy(lin_buffer *buffer, lin_side side)
{
    atomic_store_explicit(&buffer->resides[side], false, memory_order_relaxed);
    if (!buffer->copies[side].address || buffer->pins[side] > 0) return;
    lin_ladder_return(buffer->memory, side, buffer->copies[side], buffer->origin);
    buffer->copies[side] = (lin_chunk){0};
}

static void unpin_all(lin_buffer *buffer, lin_side side)
{
    if (buffer->pins[side] > 0) buffer->memory->tiers[side].pinned -= buffer->copies[side].bytes;
    buffer->pins[side] = 0;
}

void lin_buffer_drop_handle(lin_buffer *buffer)
{
    if (--buffer->handles == 0) free(buffer);
}

void lin_buffer_release(lin_buffer *buffer)
{
    if (!buffer) return;
    lin_memory *memory = buffer->memory;
    /* Under the lock, so that eviction never picks a buffer that is being freed. */
    pthread_mutex_lock(&memory->mutex);
    if (--buffer->owners == 0) {
        for (int side = 0; side < LIN_SIDES; side++) {
            unpin_all(buffer, side);
            drop_copy(buffer, side);
        }
        lin_extent_free(&buffer->extent);
        if (buffer->original) buffer->release_original(buffer->original);
        *(buffer->previous ? &buffer->previous->next : &memory->buffers) = buffer->next;
        if (buffer->next) buffer->next->previous = buffer->previous;
        buffer->version++;
        if (buffer->handles > 1) (void)lin_mirrors_drop(memory, LIN_DEVICE, 0);
        lin_buffer_drop_handle(buffer);
    }
    pthread_mutex_unlock(&memory->mutex);
}

/* Fills the new copy on `side` from the nearest tier that has the content. */
static lin_status fetch(lin_buffer *buffer, lin_side side, lin_error *err)
{
    lin_memory *memory = buffer->memory;
    void *to = buffer->copies[side].address;
    if (buffer->lost)
        return lin_fail(err, LIN_ERR_DEVICE,
                        "this value is with the GPU, in the process that this one was forked from");
    if (side == LIN_HOST && !buffer->on_disk)
        return lin_memory_send(memory, side, to, buffer->copies[LIN_DEVICE].address, buffer->bytes,
                               buffer->origin, err);
    lin_content source;
    LIN_TRY(lin_content_open(buffer, 0, false, &source, err));
    lin_status status =
        lin_memory_fill(memory, side, to, &source, buffer->bytes, buffer->origin, err);
    lin_content_close(&source);
    return status;
}

static lin_status zero(lin_buffer *buffer, lin_side side, lin_error *err)
{
    const lin_device *device = buffer->memory->device;
    void *address = buffer->copies[side].address;
    double started = lin_clock_seconds();
    if (side == LIN_DEVICE)
        LIN_TRY(device->zero(device->state, LIN_QUEUE_MAIN, address, buffer->bytes, err));
    else
        lin_parallel_copy(buffer->memory->threads, address, NULL, buffer->bytes);
    lin_memory_record(buffer->memory, LIN_EVENT_ZERO, side, buffer->origin, buffer->bytes, started);
    return LIN_OK;
}

static lin_status make_resident(lin_buffer *buffer, lin_side side, bool with_content,
                                lin_error *err)
{
    if (buffer->original)
        return lin_fail(err, LIN_ERR_UNSUPPORTED, "these cells are with another rank");
    lin_chunk chunk = buffer->copies[side];
    if (!chunk.address)
        LIN_TRY(
            lin_ladder_obtain(buffer->memory, side, buffer->bytes, buffer->origin, &chunk, err));
    buffer->copies[side] = chunk;
    lin_status status = with_content ? fetch(buffer, side, err) : LIN_OK;
    if (status == LIN_OK)
        atomic_store_explicit(&buffer->resides[side], true, memory_order_relaxed);
    else
        drop_copy(buffer, side);
    return status;
}

void lin_buffer_changed(lin_buffer *buffer, lin_side side)
{
    pthread_mutex_lock(&buffer->memory->mutex);
    drop_copy(buffer, lin_other_side(side));
    buffer->on_disk = false;
    buffer->lost = false;
    buffer->sent_in_parts = 0;
    buffer->version++;
    pthread_mutex_unlock(&buffer->memory->mutex);
}

lin_status lin_buffer_pin(lin_buffer *buffer, lin_side side, lin_access access, void **address,
                          lin_error *err)
{
    lin_memory *memory = buffer->memory;
    pthread_mutex_lock(&memory->mutex);
    lin_status status = LIN_OK;
    if (!buffer->resides[side]) status = make_resident(buffer, side, lin_access_reads(access), err);
    if (status == LIN_OK && access == LIN_ZERO) status = zero(buffer, side, err);
    if (status == LIN_OK) {
        if (access != LIN_READ) lin_buffer_changed(buffer, side);
        if (buffer->pins[side]++ == 0) memory->tiers[side].pinned += buffer->copies[side].bytes;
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
    if (buffer->pins[side] > 1) {
        buffer->pins[side]--;
    } else {
        unpin_all(buffer, side);
        if (!buffer->resides[side]) drop_copy(buffer, side);
    }
    pthread_mutex_unlock(&buffer->memory->mutex);
}

void lin_buffer_unpin_last(lin_buffer *buffer, lin_side side)
{
    pthread_mutex_lock(&buffer->memory->mutex);
    buffer->last_use = buffer->uses = 0;
    lin_buffer_unpin(buffer, side);
    pthread_mutex_unlock(&buffer->memory->mutex);
}

bool lin_buffer_is_pinned(lin_buffer *buffer, lin_side side)
{
    pthread_mutex_lock(&buffer->memory->mutex);
    bool pinned = buffer->pins[side] > 0;
    pthread_mutex_unlock(&buffer->memory->mutex);
    return pinned;
}

bool lin_buffer_lock(lin_buffer *buffer)
{
    lin_memory *memory = buffer->memory;
    lin_chunk *chunk = &buffer->copies[LIN_HOST];
    pthread_mutex_lock(&memory->mutex);
    if (memory->device && !chunk->locked_by) {
        double started = lin_clock_seconds();
        lin_chunk_lock(chunk, memory->device);
        if (chunk->locked_by)
            lin_memory_record(memory, LIN_EVENT_LOCK, LIN_HOST, buffer->origin, chunk->bytes,
                              started);
    }
    bool locked = chunk->locked_by != NULL;
    pthread_mutex_unlock(&memory->mutex);
    return locked;
}

bool lin_buffer_is_locked(lin_buffer *buffer)
{
    pthread_mutex_lock(&buffer->memory->mutex);
    bool locked = buffer->copies[LIN_HOST].locked_by != NULL;
    pthread_mutex_unlock(&buffer->memory->mutex);
    return locked;
}

/* Puts the content a tier below `side`, unless it is there already. */
static lin_status save(lin_buffer *buffer, lin_side side, lin_error *err)
{
    if (buffer->on_disk) return LIN_OK;
    if (side == LIN_DEVICE)
        return buffer->resides[LIN_HOST] ? LIN_OK : make_resident(buffer, LIN_HOST, true, err);
    double started = lin_clock_seconds();
    LIN_TRY(lin_spill_write(&buffer->memory->spill, buffer->copies[side].address, buffer->bytes,
                            &buffer->extent, err));
    buffer->on_disk = true;
    lin_memory_record(buffer->memory, LIN_EVENT_SPILL, side, buffer->origin, buffer->bytes,
                      started);
    return LIN_OK;
}

lin_status lin_buffer_evict(lin_buffer *buffer, lin_side side, lin_error *err)
{
    lin_memory *memory = buffer->memory;
    lin_status status = LIN_OK;
    pthread_mutex_lock(&memory->mutex);
    if (buffer->resides[side] && buffer->pins[side] == 0) {
        double started = lin_clock_seconds();
        /* Making room on the host may drop the cached result that owns this buffer. */
        lin_buffer_retain(buffer);
        status = save(buffer, side, err);
        if (status == LIN_OK) {
            drop_copy(buffer, side);
            lin_memory_record(memory, LIN_EVENT_EVICT, side, buffer->origin, buffer->bytes,
                              started);
        }
        lin_buffer_release(buffer);
    }
    pthread_mutex_unlock(&memory->mutex);
    return status;
}

void lin_buffer_after_fork(lin_buffer *buffer)
{
    for (int side = 0; side < LIN_SIDES; side++) {
        if (!buffer->copies[side].address || (side == LIN_HOST && !buffer->copies[side].locked_by))
            continue;
        unpin_all(buffer, side);
        buffer->memory->tiers[side].live -= buffer->copies[side].bytes;
        buffer->copies[side] = (lin_chunk){0};
        buffer->resides[side] = false;
        buffer->lost = !buffer->resides[LIN_HOST] && !buffer->on_disk;
        buffer->mirror.version = 0;
    }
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

lin_memory *lin_buffer_manager(const lin_buffer *buffer)
{
    return buffer->memory;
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

bool lin_buffer_is_lost(const lin_buffer *buffer)
{
    return buffer->lost;
}
