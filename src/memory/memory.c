#include "base/clock.h"
#include "base/machine.h"
#include "memory/manager.h"

#include <stdlib.h>

lin_status lin_memory_new(const lin_memory_settings *settings, lin_threads *threads,
                          lin_events *events, lin_memory **out, lin_error *err)
{
    lin_memory *memory = *out = calloc(1, sizeof *memory);
    if (!memory) return lin_fail_memory(err);

    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&memory->mutex, &recursive);
    pthread_mutexattr_destroy(&recursive);

    memory->settings = *settings;
    memory->machine_bytes = lin_machine_total_memory();
    memory->events = events;
    memory->tiers[LIN_HOST].budget = settings->host_budget;
    memory->threads = memory->ring.threads = threads;
    return LIN_OK;
}

void lin_memory_free(lin_memory *memory)
{
    if (!memory) return;
    /* A fault on the device has been reported by now, or no longer matters. */
    if (memory->device) (void)memory->device->wait_all(memory->device->state, NULL);
    lin_memory_trim(memory);
    lin_ring_close(&memory->ring);
    lin_spill_close(&memory->spill);
    pthread_mutex_destroy(&memory->mutex);
    free(memory);
}

void lin_memory_attach(lin_memory *memory, const lin_device *device, size_t budget)
{
    pthread_mutex_lock(&memory->mutex);
    memory->device = memory->ring.device = device;
    memory->tiers[LIN_DEVICE].budget = budget;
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

lin_status lin_memory_send(lin_memory *memory, lin_side side, void *to, const void *from,
                           size_t bytes, lin_position origin, lin_error *err)
{
    /* Waiting for the kernels that make the value is no part of the transfer's time. */
    if (side == LIN_HOST) LIN_TRY(memory->device->wait_all(memory->device->state, err));
    pthread_mutex_lock(&memory->mutex);
    double started = lin_clock_seconds();
    lin_status status = side == LIN_DEVICE ? lin_ring_upload(&memory->ring, to, from, bytes, err)
                                           : lin_ring_download(&memory->ring, to, from, bytes, err);
    if (status == LIN_OK)
        lin_memory_record(memory, side == LIN_DEVICE ? LIN_EVENT_UPLOAD : LIN_EVENT_DOWNLOAD,
                          LIN_DEVICE, origin, bytes, started);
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
                                                  .seconds = lin_clock_seconds() - started});
}
