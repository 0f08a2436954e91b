/* mirror.c: a mirror watches its buffer's version, so no manager ever needs another's lock. */
#include "memory/mirror.h"

#include "memory/manager.h"

static bool is_current(const lin_buffer *mirror)
{
    return mirror->mirror.version == mirror->mirror.of->version;
}

static void set_version(lin_buffer *mirror, uint64_t version)
{
    pthread_mutex_lock(&mirror->memory->mutex);
    mirror->mirror.version = version;
    pthread_mutex_unlock(&mirror->memory->mutex);
}

static lin_buffer **bucket_of(lin_memory *memory, lin_scan_span span)
{
    uint64_t mixed = ((uintptr_t)span.buffer + span.offset) * 0x9E3779B97F4A7C15U;
    return &memory->mirrors[(mixed >> 32) % LIN_MIRROR_BUCKETS];
}

/* Returns what `side` has gained. */
static size_t drop(lin_memory *memory, lin_side side, size_t bytes)
{
    size_t gained = 0;
    for (size_t i = 0; i < LIN_MIRROR_BUCKETS && memory->mirror_count > 0; i++) {
        for (lin_buffer **link = &memory->mirrors[i], *mirror; (mirror = *link);) {
            bool wanted = gained < bytes && mirror->resides[side];
            if (mirror->pins[LIN_HOST] + mirror->pins[LIN_DEVICE] > 0 ||
                (!wanted && is_current(mirror))) {
                link = &mirror->mirror.next;
                continue;
            }
            gained += mirror->copies[side].bytes;
            *link = mirror->mirror.next;
            memory->mirror_count--;
            lin_buffer_drop_handle(mirror->mirror.of);
            lin_buffer_release(mirror);
        }
    }
    return gained;
}

bool lin_mirrors_drop(lin_memory *memory, lin_side side, size_t bytes)
{
    return drop(memory, side, 0) > 0 || (bytes > 0 && drop(memory, side, bytes) > 0);
}

static lin_buffer *find(lin_memory *memory, lin_side side, lin_scan_span span)
{
    for (lin_buffer *mirror = *bucket_of(memory, span); mirror; mirror = mirror->mirror.next)
        if (mirror->mirror.of == span.buffer && mirror->mirror.offset == span.offset &&
            mirror->bytes == span.bytes && mirror->resides[side] && is_current(mirror))
            return mirror;
    return NULL;
}

bool lin_mirror_exists(lin_memory *memory, lin_side side, lin_scan_span span)
{
    pthread_mutex_lock(&memory->mutex);
    bool exists = find(memory, side, span) != NULL;
    pthread_mutex_unlock(&memory->mutex);
    return exists;
}

/* Pinned, and showing nothing yet. */
static lin_status add(lin_memory *memory, lin_side side, lin_scan_span span, lin_buffer **out,
                      void **address, lin_error *err)
{
    lin_buffer *mirror = NULL;
    LIN_TRY(lin_buffer_new(memory, span.bytes, span.buffer->origin, &mirror, err));
    lin_status status =
        lin_buffer_pin(mirror, side, span.access == LIN_ZERO ? LIN_ZERO : LIN_WRITE, address, err);
    if (status != LIN_OK) {
        lin_buffer_release(mirror);
        return status;
    }
    mirror->mirror.of = span.buffer;
    mirror->mirror.offset = span.offset;
    mirror->mirror.next = *bucket_of(memory, span);
    *bucket_of(memory, span) = mirror;
    memory->mirror_count++;
    span.buffer->handles++;
    *out = mirror;
    return LIN_OK;
}

lin_status lin_mirror_pin(lin_memory *memory, lin_side side, lin_scan_span span, lin_buffer **out,
                          void **address, lin_error *err)
{
    bool keeps_content = lin_access_reads(span.access);
    pthread_mutex_lock(&memory->mutex);
    lin_buffer *found = *out = keeps_content ? find(memory, side, span) : NULL;
    lin_status status = found ? lin_buffer_pin(found, side, LIN_READ, address, err)
                              : add(memory, side, span, out, address, err);
    pthread_mutex_unlock(&memory->mutex);
    if (status != LIN_OK || found || !keeps_content) return status;
    status = lin_mirror_refresh(*out, side, err);
    if (status != LIN_OK) lin_buffer_unpin(*out, side);
    return status;
}

lin_status lin_mirror_refresh(lin_buffer *mirror, lin_side side, lin_error *err)
{
    lin_content source;
    LIN_TRY(lin_content_open(mirror->mirror.of, mirror->mirror.offset, false, &source, err));
    lin_status status = lin_memory_fill(mirror->memory, side, mirror->copies[side].address, &source,
                                        mirror->bytes, mirror->origin, err);
    lin_content_close(&source);
    set_version(mirror, status == LIN_OK ? mirror->mirror.of->version : 0);
    return status;
}

void lin_mirror_change(lin_buffer *mirror)
{
    set_version(mirror, 0);
}

lin_status lin_mirror_write_back(lin_buffer *mirror, lin_error *err)
{
    lin_buffer *buffer = mirror->mirror.of;
    void *to = NULL;
    LIN_TRY(lin_buffer_pin(buffer, LIN_HOST, LIN_WRITE, &to, err));
    lin_status status =
        lin_memory_send(mirror->memory, LIN_HOST, to, mirror->copies[LIN_DEVICE].address,
                        mirror->bytes, mirror->origin, err);
    lin_buffer_unpin(buffer, LIN_HOST);
    if (status == LIN_OK) set_version(mirror, buffer->version);
    return status;
}
