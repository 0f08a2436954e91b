#include "memory/slot.h"

#include "base/clock.h"
#include "base/copy.h"
#include "memory/manager.h"

#include <stdlib.h>

/* A shorter read is over before a thread has started. */
enum { BACKGROUND_BYTES = 256 << 10 };

/* One span's share of the slot. */
typedef struct part {
    size_t size;
    /* Pinned. A device's slot needs the host's only for content whose own pages are not locked. */
    lin_buffer *rooms[LIN_SIDES];
    void *addresses[LIN_SIDES];

    bool in_place; /* the span is used where it is, and pinned there while the slot is in use */
    bool pinned;
    uint64_t version; /* of its buffer */
    lin_content source;
    void *target; /* its buffer's address on the host, pinned while the slot drains */
    bool drains_through_room;
} part;

struct lin_slot {
    lin_memory *memory;
    const lin_scan_plan *plan;
    const lin_device *device; /* NULL on the host */
    lin_fence *filled, *used, *drained;
    lin_scan_span *spans; /* NULL while it is empty */
    bool changing;        /* the kernels that use it may write */

    bool reading;
    pthread_t reader;
    lin_status read_status;
    lin_error read_error;
    part parts[];
};

static lin_status make_room(lin_slot *slot, part *share, lin_side side, lin_error *err)
{
    if (share->rooms[side]) return LIN_OK;
    lin_buffer *room = NULL;
    LIN_TRY(lin_buffer_new(slot->memory, share->size, slot->plan->where, &room, err));
    lin_status status = lin_buffer_pin(room, side, LIN_WRITE, &share->addresses[side], err);
    if (status != LIN_OK) {
        lin_buffer_release(room);
        return status;
    }
    if (side == LIN_HOST && slot->device) (void)lin_buffer_lock(room);
    share->rooms[side] = room;
    return LIN_OK;
}

/* ---- Filling ------------------------------------------------------------------------------- */

static bool is_at_hand(const lin_slot *slot, const lin_scan_span *span)
{
    if (slot->device)
        return span->buffer->memory == slot->memory && span->buffer->resides[LIN_DEVICE];
    return span->buffer->resides[LIN_HOST] || !lin_access_reads(span->access);
}

static lin_status fill_part(lin_slot *slot, const part *share, const lin_scan_span *span,
                            lin_error *err)
{
    const lin_device *device = slot->device;
    void *to = share->addresses[LIN_DEVICE];
    if (device && span->access == LIN_ZERO)
        return device->zero(device->state, LIN_QUEUE_UP, to, span->bytes, err);
    if (span->access == LIN_WRITE) return LIN_OK;

    const void *from = share->source.address;
    if (!device || !share->source.locked) {
        /* The host's own kernels need the pool. */
        lin_threads *threads = device || from ? slot->memory->threads : NULL;
        LIN_TRY(lin_content_read(&share->source, threads, 0, share->addresses[LIN_HOST],
                                 span->bytes, err));
        from = share->addresses[LIN_HOST];
    }
    return device ? device->upload(device->state, LIN_QUEUE_UP, to, from, span->bytes, err)
                  : LIN_OK;
}

static lin_status fill(lin_slot *slot, lin_error *err)
{
    const lin_device *device = slot->device;
    if (device) LIN_TRY(device->follow_fence(device->state, LIN_QUEUE_UP, slot->used, err));
    lin_status status = LIN_OK;
    for (size_t i = 0; i < slot->plan->width && status == LIN_OK; i++)
        if (slot->spans[i].buffer && !slot->parts[i].in_place)
            status = fill_part(slot, &slot->parts[i], &slot->spans[i], err);
    /* After a failure too, since what was queued must be waited for. */
    if (device) LIN_TRY(device->set_fence(device->state, LIN_QUEUE_UP, slot->filled, err));
    return status;
}

static void *fill_in_background(void *opaque)
{
    lin_slot *slot = opaque;
    slot->read_status = fill(slot, &slot->read_error);
    return NULL;
}

static lin_status join_reader(lin_slot *slot, lin_error *err)
{
    if (!slot->reading) return LIN_OK;
    pthread_join(slot->reader, NULL);
    slot->reading = false;
    if (slot->read_status == LIN_OK) return LIN_OK;
    slot->spans = NULL;
    return lin_fail(err, slot->read_status, "%s", slot->read_error.message);
}

static lin_status empty(lin_slot *slot, lin_error *err)
{
    (void)join_reader(slot, NULL); /* nobody wants what it read */
    lin_status status = lin_slot_settle(slot, err);
    if (slot->filled && status == LIN_OK)
        status = slot->device->wait_fence(slot->device->state, slot->filled, err);
    for (size_t i = 0; i < slot->plan->width; i++)
        lin_content_close(&slot->parts[i].source);
    slot->spans = NULL;
    return status;
}

static lin_status open_source(lin_slot *slot, part *share, const lin_scan_span *span,
                              lin_error *err)
{
    bool wanted_again = slot->device && slot->plan->repeated;
    LIN_TRY(lin_content_open(span->buffer, span->offset, wanted_again, &share->source, err));
    return slot->device && share->source.locked ? LIN_OK : make_room(slot, share, LIN_HOST, err);
}

lin_status lin_slot_load(lin_slot *slot, lin_scan_span *spans, size_t *bytes, lin_error *err)
{
    LIN_TRY(empty(slot, err));
    size_t from_disk = 0;
    for (size_t i = 0; i < slot->plan->width; i++) {
        part *share = &slot->parts[i];
        if (!spans[i].buffer) continue;
        share->version = spans[i].buffer->version;
        share->in_place = is_at_hand(slot, &spans[i]);
        if (share->in_place || !lin_access_reads(spans[i].access)) continue;
        LIN_TRY(open_source(slot, share, &spans[i], err));
        *bytes += spans[i].bytes;
        if (!share->source.address) from_disk += spans[i].bytes;
    }
    slot->spans = spans;
    slot->reading =
        from_disk >= BACKGROUND_BYTES && lin_thread_start(&slot->reader, fill_in_background, slot);
    lin_status status = slot->reading ? LIN_OK : fill(slot, err);
    if (status != LIN_OK) slot->spans = NULL;
    return status;
}

bool lin_slot_holds(const lin_slot *slot, const lin_scan_span *spans)
{
    if (slot->spans != spans) return false;
    for (size_t i = 0; i < slot->plan->width; i++) {
        const part *share = &slot->parts[i];
        if (!spans[i].buffer) continue;
        if (share->in_place ? !is_at_hand(slot, &spans[i])
                            : share->version != spans[i].buffer->version)
            return false;
    }
    return true;
}

/* ---- In use -------------------------------------------------------------------------------- */

lin_status lin_slot_begin(lin_slot *slot, void **addresses, lin_error *err)
{
    const lin_device *device = slot->device;
    lin_side side = slot->plan->side;
    LIN_TRY(join_reader(slot, err));
    LIN_TRY(lin_slot_settle(slot, err));
    if (device) LIN_TRY(device->follow_fence(device->state, LIN_QUEUE_MAIN, slot->filled, err));
    for (size_t i = 0; i < slot->plan->width; i++) {
        lin_scan_span *span = &slot->spans[i];
        part *share = &slot->parts[i];
        if (!span->buffer) continue;
        addresses[i] = share->addresses[side];
        if (!share->in_place) continue;
        lin_access access = lin_access_reads(span->access) ? LIN_READ : span->access;
        LIN_TRY(lin_buffer_pin(span->buffer, side, access, &addresses[i], err));
        addresses[i] = (char *)addresses[i] + span->offset;
        share->pinned = true;
        if (span->access != LIN_READ) span->access = LIN_UPDATE;
    }
    slot->changing = true;
    return LIN_OK;
}

void lin_slot_unchanged(lin_slot *slot)
{
    slot->changing = false;
}

static void unpin_in_place(lin_slot *slot)
{
    for (size_t i = 0; i < slot->plan->width; i++) {
        if (!slot->parts[i].pinned) continue;
        const lin_scan_span *span = &slot->spans[i];
        if (slot->changing && span->access != LIN_READ)
            lin_buffer_changed(span->buffer, slot->plan->side);
        lin_buffer_unpin_last(span->buffer, slot->plan->side);
        slot->parts[i].pinned = false;
    }
}

/* ---- Draining ------------------------------------------------------------------------------ */

static lin_status drain_part(lin_slot *slot, part *share, lin_scan_span *span, lin_error *err)
{
    const lin_device *device = slot->device;
    LIN_TRY(lin_buffer_pin(span->buffer, LIN_HOST, LIN_WRITE, &share->target, err));
    span->access = LIN_UPDATE;
    share->version = span->buffer->version;
    share->drains_through_room = false;
    bool direct = device && lin_buffer_is_locked(span->buffer);
    if (!direct) LIN_TRY(make_room(slot, share, LIN_HOST, err));
    share->drains_through_room = !direct;
    if (!device) return LIN_OK;

    lin_memory_record(slot->memory, LIN_EVENT_DOWNLOAD, LIN_DEVICE, slot->plan->where, span->bytes,
                      lin_clock_seconds());
    LIN_TRY(device->follow_fence(device->state, LIN_QUEUE_DOWN, slot->used, err));
    LIN_TRY(device->download(device->state, LIN_QUEUE_DOWN,
                             direct ? share->target : share->addresses[LIN_HOST],
                             share->addresses[LIN_DEVICE], span->bytes, err));
    return device->set_fence(device->state, LIN_QUEUE_DOWN, slot->drained, err);
}

lin_status lin_slot_end(lin_slot *slot, lin_error *err)
{
    const lin_device *device = slot->device;
    unpin_in_place(slot);
    if (device) LIN_TRY(device->set_fence(device->state, LIN_QUEUE_MAIN, slot->used, err));
    for (size_t i = 0; i < slot->plan->width; i++) {
        lin_scan_span *span = &slot->spans[i];
        bool written = span->access == LIN_UPDATE ? slot->changing : span->access != LIN_READ;
        if (span->buffer && written && !slot->parts[i].in_place)
            LIN_TRY(drain_part(slot, &slot->parts[i], span, err));
    }
    return device ? LIN_OK : lin_slot_settle(slot, err);
}

lin_status lin_slot_settle(lin_slot *slot, lin_error *err)
{
    const lin_device *device = slot->device;
    lin_status status = LIN_OK;
    for (size_t i = 0; i < slot->plan->width; i++) {
        part *share = &slot->parts[i];
        if (!share->target) continue;
        if (device && status == LIN_OK)
            status = device->wait_fence(device->state, slot->drained, err);
        if (share->drains_through_room)
            lin_parallel_copy(slot->memory->threads, share->target, share->addresses[LIN_HOST],
                              slot->spans[i].bytes);
        lin_buffer_unpin_last(slot->spans[i].buffer, LIN_HOST);
        share->target = NULL;
    }
    return status;
}

/* ---- Making and freeing -------------------------------------------------------------------- */

static lin_status prepare_device(lin_slot *slot, lin_error *err)
{
    const lin_device *device = slot->device = slot->memory->device;
    for (size_t i = 0; i < slot->plan->width; i++)
        if (slot->parts[i].size > 0) LIN_TRY(make_room(slot, &slot->parts[i], LIN_DEVICE, err));
    LIN_TRY(device->new_fence(device->state, &slot->filled, err));
    LIN_TRY(device->new_fence(device->state, &slot->used, err));
    LIN_TRY(device->new_fence(device->state, &slot->drained, err));
    /* Kernels may still be using what the pool gave. */
    return device->set_fence(device->state, LIN_QUEUE_MAIN, slot->used, err);
}

lin_status lin_slot_new(lin_memory *memory, const lin_scan_plan *plan, const size_t *sizes,
                        lin_slot **out, lin_error *err)
{
    *out = NULL;
    lin_slot *slot = calloc(1, sizeof *slot + plan->width * sizeof(part));
    if (!slot) return lin_fail_memory(err);
    slot->memory = memory;
    slot->plan = plan;
    for (size_t i = 0; i < plan->width; i++)
        slot->parts[i].size = sizes[i];
    lin_status status = plan->side == LIN_DEVICE ? prepare_device(slot, err) : LIN_OK;
    if (status == LIN_OK)
        *out = slot;
    else
        lin_slot_free(slot);
    return status;
}

void lin_slot_free(lin_slot *slot)
{
    if (!slot) return;
    unpin_in_place(slot);
    (void)empty(slot, NULL); /* a fault of the device shows again in its next call */
    for (size_t i = 0; i < slot->plan->width; i++)
        for (int side = 0; side < LIN_SIDES; side++)
            lin_buffer_release(slot->parts[i].rooms[side]);
    lin_fence *fences[] = {slot->filled, slot->used, slot->drained};
    for (size_t i = 0; i < LIN_COUNT(fences); i++)
        if (fences[i]) slot->device->free_fence(slot->device->state, fences[i]);
    free(slot);
}
