/* scan.c: chooses the spans that stay, and holds them. The rest are a stream's. */
#include "memory/scan.h"

#include "memory/manager.h"
#include "memory/mirror.h"
#include "memory/stream.h"

#include <stdlib.h>

/* What is kept of a span that stays. */
typedef struct stay {
    lin_buffer *held; /* pinned: the span's buffer or a mirror of the span. NULL if it streams */
    void *address;
    uint64_t version; /* of the span's buffer, when `held` last agreed with it */
    bool written;     /* the mirror, since the last flush */
    size_t twin;      /* how many spans back its step has the very same one, or 0 */
} stay;

struct lin_scan {
    lin_memory *memory;
    lin_scan_plan plan;
    size_t count; /* of spans */
    lin_scan_span *spans;
    stay *stays;
    lin_stream *stream; /* NULL if all stay */
    size_t current;
    bool changing; /* the current step may be writing */
};

/* ---- Holding ------------------------------------------------------------------------------- */

/* Whether the buffer itself can be pinned, without bringing more than the span. */
static bool stays_in_place(const lin_scan *scan, const lin_scan_span *span)
{
    const lin_buffer *buffer = span->buffer;
    lin_side side = scan->plan.side;
    if (side == LIN_DEVICE && buffer->memory != scan->memory) return false;
    return span->bytes == buffer->bytes || buffer->resides[side] ||
           (side == LIN_HOST && buffer->resides[LIN_DEVICE]);
}

static bool is_there(const lin_scan *scan, const lin_scan_span *span)
{
    return stays_in_place(scan, span) ? span->buffer->resides[scan->plan.side]
                                      : lin_mirror_exists(scan->memory, scan->plan.side, *span);
}

static size_t bytes_to_hold(const lin_scan *scan, const lin_scan_span *span)
{
    if (!stays_in_place(scan, span)) return span->bytes;
    return lin_buffer_is_pinned(span->buffer, scan->plan.side) ? 0 : span->buffer->bytes;
}

static lin_status hold(lin_scan *scan, size_t index, lin_error *err)
{
    lin_scan_span *span = &scan->spans[index];
    stay *kept = &scan->stays[index];
    lin_buffer *held = span->buffer;
    if (stays_in_place(scan, span)) {
        lin_access access = lin_access_reads(span->access) ? LIN_READ : span->access;
        LIN_TRY(lin_buffer_pin(held, scan->plan.side, access, &kept->address, err));
        kept->address = (char *)kept->address + span->offset;
        if (span->access != LIN_READ) span->access = LIN_UPDATE;
    } else {
        LIN_TRY(lin_mirror_pin(scan->memory, scan->plan.side, *span, &held, &kept->address, err));
        kept->written = !lin_access_reads(span->access);
    }
    kept->held = held;
    kept->version = span->buffer->version;
    return LIN_OK;
}

static void let_go(lin_scan *scan)
{
    lin_stream_close(scan->stream);
    scan->stream = NULL;
    for (size_t i = 0; i < scan->count; i++) {
        if (scan->stays[i].held) lin_buffer_unpin(scan->stays[i].held, scan->plan.side);
        scan->stays[i] = (stay){.twin = scan->stays[i].twin};
    }
}

/* ---- Choosing ------------------------------------------------------------------------------ */

typedef struct demand {
    size_t bytes;      /* of all spans, but for those that are pinned already */
    size_t there;      /* the part of that which the side has now */
    size_t step_bytes; /* of a slot */
    bool writes;
} demand;

static bool repeats_previous_step(const lin_scan *scan, size_t index)
{
    if (index < scan->plan.width) return false;
    const lin_scan_span *span = &scan->spans[index], *previous = span - scan->plan.width;
    return span->buffer == previous->buffer && span->offset == previous->offset;
}

static demand demand_of(const lin_scan *scan)
{
    demand total = {0};
    for (size_t place = 0; place < scan->plan.width; place++) {
        size_t largest = 0;
        for (size_t i = place; i < scan->count; i += scan->plan.width) {
            const lin_scan_span *span = &scan->spans[i];
            if (!span->buffer || repeats_previous_step(scan, i) || bytes_to_hold(scan, span) == 0)
                continue;
            total.bytes += span->bytes;
            total.there += is_there(scan, span) ? span->bytes : 0;
            total.writes |= span->access != LIN_READ;
            largest = LIN_MAX(largest, span->bytes);
        }
        total.step_bytes += largest;
    }
    return total;
}

static size_t less(size_t from, size_t amount)
{
    return from > amount ? from - amount : 0;
}

/* What the scan may take of the side, and how much of that is other values'. */
static size_t room_for(const lin_scan *scan, demand wanted, size_t *others)
{
    lin_memory *memory = scan->memory;
    const lin_tier *tier = &memory->tiers[scan->plan.side];
    pthread_mutex_lock(&memory->mutex);
    (void)lin_mirrors_drop(memory, scan->plan.side, 0);
    if (scan->plan.side == LIN_DEVICE && wanted.bytes - wanted.there > tier->pool.bytes)
        lin_ladder_review(memory);
    size_t room = less(tier->budget, tier->pinned + scan->plan.reserve);
    *others = less(tier->live, tier->pinned + wanted.there);
    /* A scan that comes again is worth moving them for, but small ones are in use around it. */
    if (scan->plan.repeated) *others = LIN_MIN(*others, tier->budget / 8);
    pthread_mutex_unlock(&memory->mutex);
    return room;
}

/* Written spans would travel twice, and those that are there keep the share fixed. */
typedef enum claim { WRITTEN, THERE, ANY } claim;

static bool has_claim(const lin_scan *scan, const lin_scan_span *span, claim which)
{
    if (which == THERE) return is_there(scan, span);
    return which == WRITTEN ? span->access != LIN_READ : scan->plan.repeated;
}

/* Counts with its bits reversed, which spreads any first few evenly below `limit`, a power of two.
 * The steps that stay then run while the others travel. Ends with 0. */
static size_t next_spread(size_t step, size_t limit)
{
    size_t bit = limit / 2;
    for (; step & bit; bit /= 2)
        step ^= bit;
    return step | bit;
}

static lin_status hold_claimants(lin_scan *scan, claim which, size_t *room, lin_error *err)
{
    size_t limit = 1, step = 0, width = scan->plan.width;
    while (limit < scan->plan.steps)
        limit *= 2;
    do {
        for (size_t i = step * width; step < scan->plan.steps && i < (step + 1) * width; i++) {
            const lin_scan_span *span = &scan->spans[i];
            if (!span->buffer || scan->stays[i].held) continue;
            size_t bytes = bytes_to_hold(scan, span);
            if (bytes > *room || (bytes > 0 && !has_claim(scan, span, which))) continue;
            LIN_TRY(hold(scan, i, err));
            *room -= bytes;
        }
    } while ((step = next_spread(step, limit)) != 0);
    return LIN_OK;
}

/* What is there comes first, so that making room for the rest does not evict it. */
static lin_status hold_all(lin_scan *scan, lin_error *err)
{
    size_t room = SIZE_MAX;
    LIN_TRY(hold_claimants(scan, THERE, &room, err));
    for (size_t i = 0; i < scan->count; i++)
        if (scan->spans[i].buffer && !scan->stays[i].held) LIN_TRY(hold(scan, i, err));
    return LIN_OK;
}

static lin_status stream_the_rest(lin_scan *scan, size_t slots, lin_error *err)
{
    lin_scan_span *spans = calloc(scan->count + 1, sizeof *spans);
    if (!spans) return lin_fail_memory(err);
    bool any = false;
    for (size_t i = 0; i < scan->count; i++) {
        if (!scan->stays[i].held) spans[i] = scan->spans[i];
        any |= spans[i].buffer != NULL;
    }
    lin_scan_plan rest = scan->plan;
    rest.spans = spans;
    lin_status status =
        any ? lin_stream_open(scan->memory, &rest, slots, &scan->stream, err) : LIN_OK;
    free(spans);
    return status;
}

static lin_status arrange(lin_scan *scan, demand wanted, size_t room, size_t others, lin_error *err)
{
    if (wanted.bytes <= room) return hold_all(scan, err);

    /* What comes from disk needs its slot on the host too. */
    size_t slot_room = LIN_MIN(room, lin_memory_used(scan->memory, LIN_HOST).budget / 2);
    size_t slots =
        LIN_MIN(slot_room / wanted.step_bytes, LIN_SCAN_SLOTS - (wanted.writes ? 0U : 1U));
    slots = LIN_MAX(slots, 1);
    room = less(room, slots * wanted.step_bytes + others);
    for (claim which = WRITTEN; which <= ANY; which++)
        LIN_TRY(hold_claimants(scan, which, &room, err));
    return stream_the_rest(scan, slots, err);
}

/* The driver may refuse what the budget allows, and then the scan makes do with less. */
static lin_status settle_in(lin_scan *scan, lin_error *err)
{
    for (size_t most = SIZE_MAX;;) {
        demand wanted = demand_of(scan);
        size_t others = 0, room = room_for(scan, wanted, &others);
        room = LIN_MIN(room, most);
        lin_status status = arrange(scan, wanted, room, others, err);
        most = LIN_MIN(room, wanted.bytes);
        if (status != LIN_ERR_MEMORY || most < LIN_MAX(wanted.step_bytes, 1)) return status;
        let_go(scan);
        most /= 2;
    }
}

/* ---- The interface ------------------------------------------------------------------------- */

/* Operands are few, so the same one comes again within a few spans or not at all. */
static size_t find_twin(const lin_scan_plan *plan, size_t index)
{
    enum { REACH = 8 };
    const lin_scan_span *span = &plan->spans[index];
    for (size_t back = 1; span->buffer && back <= LIN_MIN(index % plan->width, REACH); back++) {
        const lin_scan_span *other = span - back;
        if (other->buffer == span->buffer && other->offset == span->offset &&
            other->bytes == span->bytes && other->access == span->access)
            return back;
    }
    return 0;
}

lin_status lin_scan_open(lin_memory *memory, const lin_scan_plan *plan, lin_scan **out,
                         lin_error *err)
{
    *out = NULL;
    size_t count = plan->steps * plan->width;
    lin_scan *scan = calloc(1, sizeof *scan + count * (sizeof(lin_scan_span) + sizeof(stay)));
    if (!scan) return lin_fail_memory(err);
    *scan = (lin_scan){.memory = memory, .plan = *plan, .count = count};
    scan->plan.spans = scan->spans = (lin_scan_span *)(scan + 1);
    scan->stays = (stay *)(scan->spans + count);
    for (size_t i = 0; i < count; i++) {
        scan->stays[i].twin = find_twin(plan, i);
        if (scan->stays[i].twin == 0) scan->spans[i] = plan->spans[i];
    }

    lin_status status = settle_in(scan, err);
    if (status == LIN_OK)
        *out = scan;
    else
        lin_scan_close(scan);
    return status;
}

/* Others may have written the buffer since the last flush. */
static lin_status catch_up(lin_scan *scan, lin_buffer *buffer, stay *kept, lin_error *err)
{
    if (kept->held == buffer) {
        void *same = NULL;
        LIN_TRY(lin_buffer_pin(buffer, scan->plan.side, LIN_READ, &same, err));
        lin_buffer_unpin(buffer, scan->plan.side);
    } else {
        LIN_TRY(lin_mirror_refresh(kept->held, scan->plan.side, err));
    }
    kept->version = buffer->version;
    return LIN_OK;
}

static void end_step(lin_scan *scan)
{
    for (size_t i = 0; scan->changing && i < scan->plan.width; i++) {
        const lin_scan_span *span = &scan->spans[scan->current * scan->plan.width + i];
        stay *kept = &scan->stays[scan->current * scan->plan.width + i];
        if (!kept->held || span->access == LIN_READ) continue;
        kept->written = kept->held != span->buffer;
        if (kept->written)
            lin_mirror_change(kept->held);
        else
            lin_buffer_changed(span->buffer, scan->plan.side);
        kept->version = span->buffer->version;
    }
    scan->changing = false;
}

lin_status lin_scan_step(lin_scan *scan, size_t step, void **addresses, lin_error *err)
{
    size_t width = scan->plan.width;
    const lin_scan_span *spans = &scan->spans[step * width];
    stay *stays = &scan->stays[step * width];
    end_step(scan);
    for (size_t i = 0; i < width; i++) {
        addresses[i] = stays[i].address;
        if (stays[i].held && stays[i].version != spans[i].buffer->version)
            LIN_TRY(catch_up(scan, spans[i].buffer, &stays[i], err));
    }
    if (scan->stream) LIN_TRY(lin_stream_step(scan->stream, step, addresses, err));
    for (size_t i = 0; i < width; i++)
        addresses[i] = addresses[i - stays[i].twin];
    scan->current = step;
    scan->changing = true;
    return LIN_OK;
}

void lin_scan_unchanged(lin_scan *scan)
{
    scan->changing = false;
    if (scan->stream) lin_stream_unchanged(scan->stream);
}

bool lin_scan_is_resident(const lin_scan *scan)
{
    return !scan->stream;
}

lin_status lin_scan_flush(lin_scan *scan, lin_error *err)
{
    end_step(scan);
    for (size_t i = 0; i < scan->count; i++) {
        stay *kept = &scan->stays[i];
        if (!kept->written) continue;
        LIN_TRY(lin_mirror_write_back(kept->held, err));
        kept->version = scan->spans[i].buffer->version;
        kept->written = false;
    }
    return scan->stream ? lin_stream_flush(scan->stream, err) : LIN_OK;
}

void lin_scan_close(lin_scan *scan)
{
    if (!scan) return;
    end_step(scan);
    let_go(scan);
    free(scan);
}
