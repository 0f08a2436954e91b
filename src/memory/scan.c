#include "memory/scan.h"

#include "memory/manager.h"

#include <stdlib.h>

/* A span, and what is pinned for it. */
typedef struct entry {
    lin_span span;
    lin_buffer *held; /* the span's buffer, or a copy of the span */
    void *address;
    bool written; /* the copy is newer than the buffer */
} entry;

struct lin_scan {
    lin_memory *memory;
    lin_scan_plan plan;
    bool resident;
    size_t current;
    entry entries[];
};

lin_status lin_scan_open(lin_memory *memory, const lin_scan_plan *plan, lin_scan **out,
                         lin_error *err)
{
    size_t count = plan->steps * plan->width, bytes = plan->reserve;
    lin_scan *scan = *out = calloc(1, sizeof *scan + count * sizeof(entry));
    if (!scan) return lin_fail_memory(err);
    scan->memory = memory;
    scan->plan = *plan;
    for (size_t i = 0; i < count; i++) {
        scan->entries[i].span = plan->spans[i];
        if (plan->spans[i].buffer) bytes += plan->spans[i].bytes;
    }
    scan->resident = bytes <= lin_memory_used(memory, plan->side).budget / 2;
    return LIN_OK;
}

static lin_status hold_copy(lin_scan *scan, entry *item, lin_error *err)
{
    lin_span span = item->span;
    lin_buffer *copy = NULL;
    LIN_TRY(lin_buffer_new(scan->memory, span.bytes, scan->plan.where, &copy, err));
    lin_status status = lin_buffer_pin(
        copy, LIN_DEVICE, span.access == LIN_ZERO ? LIN_ZERO : LIN_WRITE, &item->address, err);
    if (status != LIN_OK) {
        lin_buffer_release(copy);
        return status;
    }
    item->held = copy;
    if (span.access == LIN_WRITE || span.access == LIN_ZERO) return LIN_OK;
    void *from = NULL;
    LIN_TRY(lin_buffer_pin(span.buffer, LIN_HOST, LIN_READ, &from, err));
    status = lin_memory_send(scan->memory, LIN_DEVICE, item->address, (char *)from + span.offset,
                             span.bytes, scan->plan.where, err);
    lin_buffer_unpin(span.buffer, LIN_HOST);
    return status;
}

static lin_status hold(lin_scan *scan, entry *item, lin_error *err)
{
    lin_span span = item->span;
    lin_side side = scan->plan.side;
    bool own = span.buffer->memory == scan->memory;
    if (side == LIN_HOST ||
        (own && (span.bytes == span.buffer->bytes || lin_buffer_resides(span.buffer, side)))) {
        LIN_TRY(lin_buffer_pin(span.buffer, side, span.access, &item->address, err));
        item->address = (char *)item->address + span.offset;
        item->held = lin_buffer_retain(span.buffer);
    } else {
        LIN_TRY(hold_copy(scan, item, err));
    }
    if (span.access != LIN_READ) item->span.access = LIN_UPDATE;
    return LIN_OK;
}

static lin_status write_back(lin_scan *scan, entry *item, lin_error *err)
{
    if (!item->written) return LIN_OK;
    item->written = false;
    void *to = NULL;
    LIN_TRY(lin_buffer_pin(item->span.buffer, LIN_HOST, LIN_WRITE, &to, err));
    lin_status status = lin_memory_send(scan->memory, LIN_HOST, to, item->address, item->span.bytes,
                                        scan->plan.where, err);
    lin_buffer_unpin(item->span.buffer, LIN_HOST);
    return status;
}

static void let_go(lin_scan *scan, entry *item)
{
    if (item->held) lin_buffer_unpin(item->held, scan->plan.side);
    lin_buffer_release(item->held);
    item->held = NULL;
}

static lin_status end_step(lin_scan *scan, lin_error *err)
{
    for (size_t i = 0; !scan->resident && scan->plan.steps > 0 && i < scan->plan.width; i++) {
        entry *item = &scan->entries[scan->current * scan->plan.width + i];
        LIN_TRY(write_back(scan, item, err));
        let_go(scan, item);
    }
    return LIN_OK;
}

lin_status lin_scan_step(lin_scan *scan, size_t step, void **addresses, lin_error *err)
{
    if (step != scan->current) LIN_TRY(end_step(scan, err));
    scan->current = step;
    for (size_t i = 0; i < scan->plan.width; i++) {
        entry *item = &scan->entries[step * scan->plan.width + i];
        if (item->span.buffer && !item->held) LIN_TRY(hold(scan, item, err));
        item->written = item->held != item->span.buffer && item->span.access != LIN_READ;
        addresses[i] = item->address;
    }
    return LIN_OK;
}

bool lin_scan_is_resident(const lin_scan *scan)
{
    return scan->resident;
}

lin_status lin_scan_flush(lin_scan *scan, lin_error *err)
{
    for (size_t i = 0; i < scan->plan.steps * scan->plan.width; i++)
        LIN_TRY(write_back(scan, &scan->entries[i], err));
    return end_step(scan, err);
}

void lin_scan_close(lin_scan *scan)
{
    for (size_t i = 0; scan && i < scan->plan.steps * scan->plan.width; i++)
        let_go(scan, &scan->entries[i]);
    free(scan);
}
