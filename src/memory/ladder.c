/* ladder.c: how a tier finds room, from the cheapest way to the dearest. */
#include "base/clock.h"
#include "base/journal.h"
#include "memory/manager.h"

enum {
    SMALL_HOST_BYTES = 32 << 10, /* below this malloc is the better pool, and is not logged */
    DEVICE_GRAIN_BYTES = 256,
    HOST_POOL_ALLOWANCE = 16 << 20
};

/* One request's climb. */
typedef struct request {
    lin_memory *memory;
    lin_side side;
    size_t bytes;
    lin_position origin;
} request;

static bool is_small(lin_side side, size_t bytes)
{
    return side == LIN_HOST && bytes < SMALL_HOST_BYTES;
}

static lin_status out_of_memory(const request *wanted, lin_error *err)
{
    return lin_fail(err, LIN_ERR_MEMORY, "out of %s: cannot allocate %.1f MiB",
                    wanted->side == LIN_HOST ? "memory" : "GPU memory",
                    (double)wanted->bytes / (1 << 20));
}

static void change_live_bytes(lin_memory *memory, lin_side side, int64_t change)
{
    lin_tier *tier = &memory->tiers[side];
    tier->live += (size_t)change;
    tier->peak = LIN_MAX(tier->peak, tier->live);
    lin_journal *journal = lin_events_recording(memory->events);
    if (journal) lin_journal_add_bytes(journal, side, change, tier->budget);
}

/* ---- The system's memory ------------------------------------------------------------------- */

static lin_status allocate_fresh(const request *wanted, lin_chunk *out, lin_error *err)
{
    if (is_small(wanted->side, wanted->bytes)) {
        *out = lin_chunk_allocate(wanted->bytes);
        return out->address ? LIN_OK : out_of_memory(wanted, err);
    }

    const lin_device *device = wanted->memory->device;
    double started = lin_clock_seconds();
    lin_status status = LIN_OK;
    if (wanted->side == LIN_DEVICE) {
        *out = (lin_chunk){.bytes = wanted->bytes};
        status = device->allocate(device->state, wanted->bytes, &out->address, err);
    } else {
        *out = lin_chunk_allocate(wanted->bytes);
        if (!out->address) status = out_of_memory(wanted, err);
    }
    lin_memory_record(wanted->memory,
                      status == LIN_OK ? LIN_EVENT_ALLOCATE : LIN_EVENT_ALLOCATE_REFUSED,
                      wanted->side, wanted->origin, wanted->bytes, started);
    return status;
}

static void release(lin_memory *memory, lin_side side, lin_chunk chunk, lin_position origin)
{
    if (is_small(side, chunk.bytes)) {
        lin_chunk_free(chunk);
        return;
    }
    double started = lin_clock_seconds();
    if (side == LIN_DEVICE)
        memory->device->release(memory->device->state, chunk.address);
    else
        lin_chunk_free(chunk);
    lin_memory_record(memory, LIN_EVENT_RELEASE, side, origin, chunk.bytes, started);
}

/* ---- The pool ------------------------------------------------------------------------------ */

static void shrink_pool(lin_memory *memory, lin_side side, size_t bytes, lin_position origin)
{
    lin_pool *pool = &memory->tiers[side].pool;
    while (pool->bytes > bytes)
        release(memory, side, lin_pool_take_oldest(pool), origin);
}

void lin_ladder_release_pool(lin_memory *memory, lin_side side, lin_position origin)
{
    shrink_pool(memory, side, 0, origin);
}

static void release_pool_as(const request *wanted, lin_event_kind reason)
{
    double started = lin_clock_seconds();
    size_t bytes = wanted->memory->tiers[wanted->side].pool.bytes;
    lin_ladder_release_pool(wanted->memory, wanted->side, wanted->origin);
    lin_memory_record(wanted->memory, reason, wanted->side, wanted->origin, bytes, started);
}

/* The host is shared with other programs, so its pool may raise our peak by a quarter at most. */
static void limit_host_pool(const request *wanted)
{
    const lin_tier *tier = &wanted->memory->tiers[LIN_HOST];
    size_t live = tier->live + wanted->bytes, peak = LIN_MAX(tier->peak, live);
    shrink_pool(wanted->memory, LIN_HOST, peak + peak / 4 + HOST_POOL_ALLOWANCE - live,
                wanted->origin);
}

static bool take_pooled(const request *wanted, lin_chunk *out)
{
    if (is_small(wanted->side, wanted->bytes)) return false;
    double started = lin_clock_seconds();
    if (!lin_pool_take(&wanted->memory->tiers[wanted->side].pool, wanted->bytes, out)) return false;
    lin_memory_record(wanted->memory, LIN_EVENT_POOL_REUSE, wanted->side, wanted->origin,
                      out->bytes, started);
    return true;
}

void lin_ladder_return(lin_memory *memory, lin_side side, lin_chunk chunk, lin_position origin)
{
    lin_tier *tier = &memory->tiers[side];
    change_live_bytes(memory, side, -(int64_t)chunk.bytes);
    if (memory->settings.eager_release || is_small(side, chunk.bytes)) {
        release(memory, side, chunk, origin);
        return;
    }
    if (tier->pool.count == LIN_POOL_SLOTS)
        release(memory, side, lin_pool_take_oldest(&tier->pool), origin);
    lin_pool_put(&tier->pool, chunk);
}

/* ---- Eviction ------------------------------------------------------------------------------ */

/* Frees what costs least to do without: a cached result, or else mirrors. */
static bool drop_spare(const request *wanted, size_t shortfall)
{
    lin_memory *memory = wanted->memory;
    return lin_mirrors_drop(memory, wanted->side, 0) ||
           (memory->reclaim && memory->reclaim(memory->reclaim_user, wanted->side)) ||
           lin_mirrors_drop(memory, wanted->side, shortfall);
}

static bool leaves_before(const lin_buffer *a, const lin_buffer *b, lin_eviction policy,
                          size_t shortfall)
{
    if (policy == LIN_EVICT_LEAST_FREQUENT && a->uses != b->uses) return a->uses < b->uses;
    if (policy == LIN_EVICT_FEWEST && a->bytes != b->bytes) {
        bool both_suffice = a->bytes >= shortfall && b->bytes >= shortfall;
        return both_suffice ? a->bytes < b->bytes : a->bytes > b->bytes;
    }
    return a->last_use < b->last_use;
}

/* Moves one unpinned live value down a tier, if there is one. */
static lin_status evict_one(const request *wanted, size_t shortfall, bool *evicted, lin_error *err)
{
    lin_side side = wanted->side;
    lin_buffer *victim = NULL;
    for (lin_buffer *buffer = wanted->memory->buffers; buffer; buffer = buffer->next) {
        if (!buffer->resides[side] || buffer->pins[side] > 0 || is_small(side, buffer->bytes))
            continue;
        if (!victim || leaves_before(buffer, victim, wanted->memory->settings.eviction, shortfall))
            victim = buffer;
    }
    *evicted = victim != NULL;
    return victim ? lin_buffer_evict(victim, side, err) : LIN_OK;
}

static lin_status evict_all_unpinned(const request *wanted, lin_error *err)
{
    double started = lin_clock_seconds();
    const lin_tier *tier = &wanted->memory->tiers[wanted->side];
    size_t before = tier->live;
    while (drop_spare(wanted, SIZE_MAX))
        continue;
    for (bool evicted = true; evicted;)
        LIN_TRY(evict_one(wanted, 0, &evicted, err));
    lin_ladder_release_pool(wanted->memory, wanted->side, wanted->origin);
    lin_memory_record(wanted->memory, LIN_EVENT_FORCE_UNPINNED, wanted->side, wanted->origin,
                      before - tier->live, started);
    return LIN_OK;
}

/* ---- The ladder ---------------------------------------------------------------------------- */

void lin_ladder_review(lin_memory *memory)
{
    lin_tier *tier = &memory->tiers[LIN_DEVICE];
    memory->refused = false;
    if (!memory->device) return;
    /* Not all that is free: the driver rounds sizes up, and libraries need some. */
    size_t free_bytes = memory->device->free_bytes_now(memory->device->state);
    tier->budget = LIN_MIN(tier->granted, tier->live + tier->pool.bytes + free_bytes / 16 * 15);
}

/* The driver may refuse what the budget allows: memory is fragmented, or another process has it. */
static lin_status insist(const request *wanted, lin_chunk *out, lin_error *err)
{
    lin_status status = allocate_fresh(wanted, out, err);
    wanted->memory->refused |= status == LIN_ERR_MEMORY;
    if (status == LIN_ERR_MEMORY && wanted->memory->tiers[wanted->side].pool.count > 0) {
        release_pool_as(wanted, LIN_EVENT_FORCE_POOL);
        status = allocate_fresh(wanted, out, err);
    }
    if (status == LIN_ERR_MEMORY) {
        LIN_TRY(evict_all_unpinned(wanted, err));
        status = allocate_fresh(wanted, out, err);
    }
    return status;
}

/* The host is over its budget only for an operand that had to come in. Sending that back to disk
 * for a few bytes would have the next operator read it again. */
static bool rides_along(const request *wanted)
{
    const lin_tier *tier = &wanted->memory->tiers[wanted->side];
    return is_small(wanted->side, wanted->bytes) && tier->live > tier->budget;
}

static lin_status climb(const request *wanted, lin_chunk *out, lin_error *err)
{
    const lin_tier *tier = &wanted->memory->tiers[wanted->side];
    for (bool made_room = true; made_room;) {
        if (take_pooled(wanted, out)) return LIN_OK;
        if (wanted->side == LIN_HOST) limit_host_pool(wanted);
        size_t needed = tier->live + tier->pool.bytes + wanted->bytes;
        if (needed <= tier->budget) return insist(wanted, out, err);

        if (tier->pool.count > 0)
            release_pool_as(wanted, LIN_EVENT_POOL_RELEASE);
        else if (drop_spare(wanted, needed - tier->budget))
            continue;
        else if (rides_along(wanted))
            break;
        else
            LIN_TRY(evict_one(wanted, needed - tier->budget, &made_room, err));
    }
    /* Work that the device cannot hold goes to the host. The host has nowhere to send it. */
    return wanted->side == LIN_HOST ? allocate_fresh(wanted, out, err) : out_of_memory(wanted, err);
}

lin_status lin_ladder_obtain(lin_memory *memory, lin_side side, size_t bytes, lin_position origin,
                             lin_chunk *out, lin_error *err)
{
    lin_tier *tier = &memory->tiers[side];
    request wanted = {memory, side, LIN_MAX(bytes, 1), origin};
    if (tier->budget < tier->granted && tier->live + wanted.bytes > tier->budget)
        lin_ladder_review(memory);
    if (wanted.bytes > (side == LIN_HOST ? memory->machine_bytes : tier->budget))
        return out_of_memory(&wanted, err);
    if (side == LIN_DEVICE && !memory->settings.eager_release)
        wanted.bytes += -wanted.bytes % DEVICE_GRAIN_BYTES;

    lin_status status = climb(&wanted, out, err);
    if (status == LIN_OK) change_live_bytes(memory, side, (int64_t)out->bytes);
    if (memory->refused) lin_ladder_review(memory);
    return status;
}
