#include "base/clock.h"
#include "base/copy.h"
#include "memory/manager.h"

static bool has_room_to_spare(const lin_tier *host, size_t bytes)
{
    return host->live + bytes <= host->budget - host->budget / 8;
}

void lin_buffer_lay_on_disk(lin_buffer *buffer, lin_extent extent)
{
    pthread_mutex_lock(&buffer->memory->mutex);
    buffer->extent = extent;
    buffer->on_disk = true;
    pthread_mutex_unlock(&buffer->memory->mutex);
}

lin_status lin_content_open(lin_buffer *buffer, size_t offset, bool wanted_again, lin_content *out,
                            lin_error *err)
{
    lin_memory *memory = buffer->memory;
    lin_status status = LIN_OK;
    *out = (lin_content){0};
    pthread_mutex_lock(&memory->mutex);
    if (buffer->on_disk && !buffer->resides[LIN_HOST] &&
        !(wanted_again && has_room_to_spare(&memory->tiers[LIN_HOST], buffer->bytes))) {
        *out = (lin_content){.buffer = buffer, .extent = buffer->extent, .offset = offset};
    } else {
        void *address = NULL;
        status = lin_buffer_pin(buffer, LIN_HOST, LIN_READ, &address, err);
        if (status == LIN_OK)
            *out = (lin_content){.address = (char *)address + offset,
                                 .locked = wanted_again ? lin_buffer_lock(buffer)
                                                        : lin_buffer_is_locked(buffer),
                                 .buffer = buffer};
    }
    pthread_mutex_unlock(&memory->mutex);
    return status;
}

lin_status lin_content_read(const lin_content *source, lin_threads *threads, size_t offset,
                            void *to, size_t bytes, lin_error *err)
{
    if (source->address) {
        lin_parallel_copy(threads, to, source->address + offset, bytes);
        return LIN_OK;
    }
    double started = lin_clock_seconds();
    LIN_TRY(lin_extent_read(source->extent, threads, source->offset + offset, to, bytes, err));
    lin_memory_record(source->buffer->memory, LIN_EVENT_RESTORE, LIN_HOST, source->buffer->origin,
                      bytes, started);
    return LIN_OK;
}

void lin_content_close(lin_content *source)
{
    if (source->buffer && source->address) lin_buffer_unpin(source->buffer, LIN_HOST);
    *source = (lin_content){0};
}

lin_status lin_buffer_read(lin_buffer *buffer, size_t offset, size_t bytes, void *to,
                           lin_error *err)
{
    lin_content source;
    LIN_TRY(lin_content_open(buffer, offset, false, &source, err));
    lin_status status = lin_content_read(&source, buffer->memory->threads, 0, to, bytes, err);
    lin_content_close(&source);
    return status;
}
