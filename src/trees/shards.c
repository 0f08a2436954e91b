#include "trees/shards.h"

#include <stdlib.h>

enum { MOST_SCRATCH_BYTES = 32 << 20 };

static lin_memory *memory_of(const lin_shard *shard)
{
    return lin_engine_memory(shard->space.task.engine);
}

static size_t budget_of(const lin_shard *shard)
{
    return lin_memory_used(memory_of(shard), shard->space.task.side).budget;
}

lin_status lin_shards_open(lin_shards *shards, lin_engine *engine, lin_side side, int count,
                           double share, lin_error *err)
{
    for (shards->count = 0; shards->count < count; shards->count++) {
        lin_engine *own = engine;
        if (shards->count > 0) LIN_TRY(lin_engine_shard(engine, shards->count, &own, err));
        lin_shard *shard = &shards->items[shards->count];
        *shard = (lin_shard){.space = lin_workspace_open(own, side)};
        shard->room = (size_t)(share * (double)LIN_MIN(budget_of(shard), SIZE_MAX / 2));
        shard->scratch = LIN_MIN(shard->room / 16, MOST_SCRATCH_BYTES);
    }
    return LIN_OK;
}

static void free_feed(lin_shard_feed *feed)
{
    lin_scan_close(feed->scan);
    for (size_t i = 0; i < feed->steps * feed->width; i++)
        lin_buffer_release(feed->spans[i].buffer);
    free(feed);
}

void lin_shards_close(lin_shards *shards)
{
    while (shards->count > 0) {
        lin_shard *shard = &shards->items[--shards->count];
        for (size_t i = 0; i < shard->feeds.count; i++)
            free_feed(shard->feeds.items[i]);
        free(shard->feeds.items);
        lin_workspace_release(&shard->space, 0);
    }
}

lin_status lin_shard_plan_feed(lin_shard *shard, int claim, size_t steps, size_t width,
                               lin_shard_feed **out, lin_error *err)
{
    lin_shard_feed *feed = calloc(1, sizeof *feed + steps * width * sizeof(lin_scan_span));
    if (!feed) return lin_fail_memory(err);
    *feed = (lin_shard_feed){.claim = claim, .steps = steps, .width = width};
    lin_status status = LIN_PUSH(&shard->feeds, feed, err);
    if (status == LIN_OK)
        *out = feed;
    else
        free(feed);
    return status;
}

/* What a feed needs if none of it stays. */
static size_t slot_bytes(const lin_shard_feed *feed)
{
    size_t total = 0, largest = 0;
    for (size_t step = 0; step < feed->steps; step++) {
        size_t bytes = 0;
        for (size_t i = 0; i < feed->width; i++)
            bytes += feed->spans[step * feed->width + i].bytes;
        total += bytes;
        largest = LIN_MAX(largest, bytes);
    }
    size_t draining = feed->spans[0].access != LIN_READ;
    return LIN_MIN(total, (LIN_SCAN_SLOTS - 1 + draining) * largest);
}

static size_t promised_bytes(const lin_shard *shard)
{
    size_t bytes = shard->scratch;
    for (size_t i = 0; i < shard->feeds.count; i++)
        if (!shard->feeds.items[i]->scan) bytes += slot_bytes(shard->feeds.items[i]);
    return bytes;
}

size_t lin_shard_spare(const lin_shard *shard)
{
    size_t needed = promised_bytes(shard);
    for (size_t i = 0; i < shard->space.loans.count; i++)
        needed += lin_buffer_bytes(shard->space.loans.items[i].buffer);
    return shard->room - LIN_MIN(needed, shard->room);
}

static lin_shard_feed *next_to_start(const lin_shard *shard)
{
    lin_shard_feed *next = NULL;
    for (size_t i = 0; i < shard->feeds.count; i++) {
        lin_shard_feed *feed = shard->feeds.items[i];
        if (!feed->scan && (!next || feed->claim < next->claim)) next = feed;
    }
    return next;
}

lin_status lin_shards_start_feeds(lin_shards *shards, lin_error *err)
{
    for (lin_shard *shard = shards->items; shard < shards->items + shards->count; shard++) {
        size_t budget = budget_of(shard), forgone = budget - LIN_MIN(shard->room, budget);
        for (lin_shard_feed *feed; (feed = next_to_start(shard));) {
            lin_scan_plan plan = {.side = shard->space.task.side,
                                  .spans = feed->spans,
                                  .steps = feed->steps,
                                  .width = feed->width,
                                  .reserve = forgone + promised_bytes(shard) - slot_bytes(feed),
                                  .repeated = true,
                                  .where = LIN_NOWHERE};
            LIN_TRY(lin_scan_open(memory_of(shard), &plan, &feed->scan, err));
        }
    }
    return LIN_OK;
}
