#include "base/clock.h"
#include "base/journal.h"
#include "base/machine.h"
#include "memory/manager.h"

#include <stdlib.h>

static void seal_spill(void *opaque)
{
    lin_spill_seal(&((lin_memory *)opaque)->spill);
}

/* The child has neither the device nor the pages that it locked, and may not even free them. */
static void enter_child(void *opaque)
{
    lin_memory *memory = opaque;
    seal_spill(memory);
    if (!memory->device) return;
    for (lin_buffer *buffer = memory->buffers; buffer; buffer = buffer->next)
        lin_buffer_after_fork(buffer);
    for (lin_pool *pool = &memory->tiers[LIN_HOST].pool; pool->count > 0;) {
        lin_chunk chunk = lin_pool_take_oldest(pool);
        if (!chunk.locked_by) lin_chunk_free(chunk);
    }
    memory->tiers[LIN_DEVICE] = (lin_tier){0};
    memory->ring = (lin_ring){0};
    memory->device = NULL;
}

lin_status lin_memory_new(const lin_memory_settings *settings, lin_threads *threads,
                          lin_events *events, lin_memory **out, lin_error *err)
{
    lin_memory *memory = *out = calloc(1, sizeof *memory);
    if (!memory) return lin_fail_memory(err);

    memory->settings = *settings;
    memory->machine_bytes = lin_machine_total_memory();
    memory->events = events;
    memory->tiers[LIN_HOST].budget = settings->host_budget;
    memory->threads = memory->ring.threads = threads;
    memory->guard = (lin_fork_guard){&memory->mutex, true, seal_spill, enter_child, memory, NULL};
    lin_fork_guard_begin(&memory->guard);
    return LIN_OK;
}

void lin_memory_free(lin_memory *memory)
{
    if (!memory) return;
    /* A fault on the device has been reported by now, or no longer matters. */
    if (memory->device) (void)memory->device->wait_all(memory->device->state, NULL);
    pthread_mutex_lock(&memory->mutex);
    for (int side = 0; side < LIN_SIDES; side++) {
        while (lin_mirrors_drop(memory, side, SIZE_MAX))
            continue;
        lin_ladder_release_pool(memory, side, LIN_NOWHERE);
    }
    lin_ring_close(&memory->ring);
    lin_spill_seal(&memory->spill);
    pthread_mutex_unlock(&memory->mutex);
    lin_fork_guard_end(&memory->guard);
    free(memory);
}

void lin_memory_attach(lin_memory *memory, const lin_device *device, size_t budget)
{
    pthread_mutex_lock(&memory->mutex);
    memory->device = memory->ring.device = device;
    memory->tiers[LIN_DEVICE].budget = memory->tiers[LIN_DEVICE].granted = budget;
    pthread_mutex_unlock(&memory->mutex);
}

void lin_memory_on_pressure(lin_memory *memory, lin_reclaim_fn *reclaim, void *user)
{
    pthread_mutex_lock(&memory->mutex);
    memory->reclaim = reclaim;
    memory->reclaim_user = user;
    pthread_mutex_unlock(&memory->mutex);
}

void lin_memory_trim(lin_memory *memory)
{
    pthread_mutex_lock(&memory->mutex);
    (void)lin_mirrors_drop(memory, LIN_DEVICE, 0);
    lin_ladder_release_pool(memory, LIN_HOST, LIN_NOWHERE);
    lin_ladder_release_pool(memory, LIN_DEVICE, LIN_NOWHERE);
    pthread_mutex_unlock(&memory->mutex);
}

lin_memory_usage lin_memory_used(lin_memory *memory, lin_side side)
{
    pthread_mutex_lock(&memory->mutex);
    const lin_tier *tier = &memory->tiers[side];
    lin_memory_usage usage = {tier->budget, tier->live, tier->pool.bytes, tier->peak};
    pthread_mutex_unlock(&memory->mutex);
    return usage;
}

size_t lin_memory_capacity(const lin_memory *memory)
{
    return memory->settings.host_budget + lin_spill_room();
}

lin_status lin_memory_fill(lin_memory *memory, lin_side side, void *to, const lin_content *from,
                           size_t bytes, lin_position origin, lin_error *err)
{
    if (side == LIN_HOST) return lin_content_read(from, memory->threads, 0, to, bytes, err);
    pthread_mutex_lock(&memory->mutex);
    double started = lin_clock_seconds();
    lin_status status = lin_ring_upload(&memory->ring, to, from, bytes, err);
    if (status == LIN_OK) lin_memory_record(memory, LIN_EVENT_UPLOAD, side, origin, bytes, started);
    pthread_mutex_unlock(&memory->mutex);
    return status;
}

lin_status lin_memory_send(lin_memory *memory, lin_side side, void *to, const void *from,
                           size_t bytes, lin_position origin, lin_error *err)
{
    if (!memory->device) return lin_fail(err, LIN_ERR_DEVICE, "this process has no GPU running");
    if (side == LIN_DEVICE)
        return lin_memory_fill(memory, side, to, &(lin_content){.address = from}, bytes, origin,
                               err);
    /* Waiting for the kernels that make the value is no part of the transfer's time. */
    double asked = lin_clock_seconds();
    LIN_TRY(memory->device->wait_all(memory->device->state, err));
    lin_journal_add_stage(lin_events_recording(memory->events), "wait", LIN_DEVICE, asked);
    pthread_mutex_lock(&memory->mutex);
    double started = lin_clock_seconds();
    lin_status status = lin_ring_download(&memory->ring, to, from, bytes, err);
    if (status == LIN_OK)
        lin_memory_record(memory, LIN_EVENT_DOWNLOAD, LIN_DEVICE, origin, bytes, started);
    pthread_mutex_unlock(&memory->mutex);
    return status;
}

void lin_memory_record(lin_memory *memory, lin_event_kind kind, lin_side side, lin_position origin,
                       size_t bytes, double started)
{
    lin_events_record(memory->events, (lin_event){.kind = kind,
                                                  .side = side,
                                                  .where = origin,
                                                  .bytes = bytes,
                                                  .seconds = lin_clock_seconds() - started,
                                                  .started = started});
}
