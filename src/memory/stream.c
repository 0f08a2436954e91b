#include "memory/stream.h"

#include "base/clock.h"
#include "memory/manager.h"
#include "memory/slot.h"

#include <stdlib.h>
#include <string.h>

/* Of the other slots, one is in use, and one lets a written step drain meanwhile. */
enum { STEPS_AHEAD = LIN_SCAN_SLOTS - 2 };

struct lin_stream {
    lin_memory *memory;
    lin_scan_plan plan;
    lin_scan_span *spans;
    size_t *ahead; /* for each step, the first from there on that has spans, or `steps` */

    size_t count;
    lin_slot *slots[LIN_SCAN_SLOTS], *current;
    uint64_t uses, last_use[LIN_SCAN_SLOTS];
    size_t furthest; /* one past the highest step so far */
    bool cycles;     /* a step has come again, so the first may be fetched behind the last */

    double began; /* at the first step */
    size_t bytes; /* moved since then */
};

static lin_scan_span *spans_of(const lin_stream *stream, size_t step)
{
    return &stream->spans[step * stream->plan.width];
}

/* Fills in `ahead` and the most bytes at each place of a step. Returns the steps with spans. */
static size_t survey(lin_stream *stream, size_t *sizes)
{
    size_t steps = stream->plan.steps, count = 0;
    stream->ahead[steps] = steps;
    for (size_t step = steps; step-- > 0;) {
        stream->ahead[step] = stream->ahead[step + 1];
        for (size_t i = 0; i < stream->plan.width; i++) {
            const lin_scan_span *span = &spans_of(stream, step)[i];
            if (!span->buffer) continue;
            sizes[i] = LIN_MAX(sizes[i], LIN_MAX(span->bytes, 1));
            stream->ahead[step] = step;
        }
        count += stream->ahead[step] == step;
    }
    return count;
}

static lin_status make_slots(lin_stream *stream, size_t wanted, lin_error *err)
{
    size_t *sizes = calloc(stream->plan.width, sizeof *sizes);
    if (!sizes) return lin_fail_memory(err);
    size_t steps = survey(stream, sizes);
    lin_status status = LIN_OK;
    while (status == LIN_OK && stream->count < LIN_MIN(wanted, steps)) {
        status =
            lin_slot_new(stream->memory, &stream->plan, sizes, &stream->slots[stream->count], err);
        stream->count += status == LIN_OK;
    }
    free(sizes);
    return status;
}

lin_status lin_stream_open(lin_memory *memory, const lin_scan_plan *plan, size_t slots,
                           lin_stream **out, lin_error *err)
{
    *out = NULL;
    lin_stream *stream = calloc(1, sizeof *stream);
    if (!stream) return lin_fail_memory(err);
    size_t span_bytes = plan->steps * plan->width * sizeof(lin_scan_span);
    stream->memory = memory;
    stream->plan = *plan;
    stream->plan.spans = stream->spans = malloc(span_bytes);
    stream->ahead = malloc((plan->steps + 1) * sizeof(size_t));
    lin_status status = stream->spans && stream->ahead ? LIN_OK : lin_fail_memory(err);
    if (status == LIN_OK) {
        memcpy(stream->spans, plan->spans, span_bytes);
        status = make_slots(stream, slots, err);
    }
    if (status == LIN_OK)
        *out = stream;
    else
        lin_stream_close(stream);
    return status;
}

/* The time is the clock's, kernels and stalls included, so the rate is what the job gets. */
static void count_moved(lin_stream *stream)
{
    lin_memory *memory = stream->memory;
    if (stream->bytes == 0) return;
    pthread_mutex_lock(&memory->mutex);
    lin_memory_record(memory, LIN_EVENT_STREAM, stream->plan.side, stream->plan.where,
                      stream->bytes, LIN_MAX(stream->began, memory->streamed_until));
    memory->streamed_until = lin_clock_seconds();
    pthread_mutex_unlock(&memory->mutex);
}

/* The slot that holds the step, which is loaded over the one used longest ago if none does. */
static lin_status fetch(lin_stream *stream, size_t step, lin_slot **out, lin_error *err)
{
    lin_scan_span *spans = spans_of(stream, step);
    size_t index = 0, oldest = 0;
    for (; index < stream->count && !lin_slot_holds(stream->slots[index], spans); index++)
        if (stream->last_use[index] < stream->last_use[oldest]) oldest = index;
    if (index == stream->count) {
        index = oldest;
        LIN_TRY(lin_slot_load(stream->slots[index], spans, &stream->bytes, err));
    }
    stream->last_use[index] = ++stream->uses;
    *out = stream->slots[index];
    return LIN_OK;
}

static lin_status fetch_after(lin_stream *stream, size_t step, lin_error *err)
{
    for (size_t i = 0; i < STEPS_AHEAD && i + 1 < stream->count; i++) {
        step = stream->ahead[step + 1];
        if (step == stream->plan.steps && !stream->cycles) break;
        if (step == stream->plan.steps) step = stream->ahead[0];
        lin_slot *slot = NULL;
        LIN_TRY(fetch(stream, step, &slot, err));
    }
    return LIN_OK;
}

static lin_status end_step(lin_stream *stream, lin_error *err)
{
    lin_slot *slot = stream->current;
    stream->current = NULL;
    return slot ? lin_slot_end(slot, err) : LIN_OK;
}

lin_status lin_stream_step(lin_stream *stream, size_t step, void **addresses, lin_error *err)
{
    if (stream->began == 0) stream->began = lin_clock_seconds();
    LIN_TRY(end_step(stream, err));
    stream->cycles |= step + 1 < stream->furthest;
    stream->furthest = LIN_MAX(stream->furthest, step + 1);

    lin_slot *slot = NULL;
    if (stream->ahead[step] == step) LIN_TRY(fetch(stream, step, &slot, err));
    LIN_TRY(fetch_after(stream, step, err));
    if (slot) LIN_TRY(lin_slot_begin(slot, addresses, err));
    stream->current = slot;
    return LIN_OK;
}

void lin_stream_unchanged(lin_stream *stream)
{
    if (stream->current) lin_slot_unchanged(stream->current);
}

lin_status lin_stream_flush(lin_stream *stream, lin_error *err)
{
    LIN_TRY(end_step(stream, err));
    for (size_t i = 0; i < stream->count; i++)
        LIN_TRY(lin_slot_settle(stream->slots[i], err));
    return LIN_OK;
}

void lin_stream_close(lin_stream *stream)
{
    if (!stream) return;
    for (size_t i = 0; i < stream->count; i++)
        lin_slot_free(stream->slots[i]);
    count_moved(stream);
    free(stream->spans);
    free(stream->ahead);
    free(stream);
}
