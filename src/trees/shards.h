/* shards.h: the devices that share a training's rows, or the host alone, and the room on each.
 *
 * One thread queues work on all shards in turn. First take what must stay, and plan the feeds;
 * lin_shards_start_feeds then gives them the room that is left.
 *
 * Ownership: the shards own their feeds, and a feed its buffers. */
#ifndef LIN_TREES_SHARDS_H
#define LIN_TREES_SHARDS_H

#include "memory/scan.h"
#include "trees/workspace.h"

/* A scan, and its plan. */
typedef struct lin_shard_feed {
    lin_scan *scan; /* NULL until it is started */
    int claim;      /* the lowest has the first claim on room */
    size_t steps, width;
    lin_scan_span spans[];
} lin_shard_feed;

typedef struct lin_shard {
    lin_workspace space;
    size_t room;    /* of its budget, for this training */
    size_t scratch; /* of that, for kernels' work space */
    LIN_VECTOR(lin_shard_feed *) feeds;
} lin_shard;

/* Start from `{0}`. */
typedef struct lin_shards {
    lin_run *run;     /* whose cancellation ends a pass, or NULL */
    lin_ranks *ranks; /* whose shards hold the other rows, or NULL */
    int count;
    lin_shard items[LIN_MOST_DEVICES];
} lin_shards;

/* `share` is the part of each budget to count on. The host is one shard. */
LIN_CHECKED lin_status lin_shards_open(lin_shards *shards, lin_engine *engine, lin_side side,
                                       int count, double share, lin_error *err);
void lin_shards_close(lin_shards *shards);

static inline bool lin_shards_are_several(const lin_shards *shards)
{
    return shards->count > 1 || shards->ranks;
}

/* The room that neither loans, scratch nor the slots of planned feeds need. */
size_t lin_shard_spare(const lin_shard *shard);

/* The caller fills in the spans, and gives up a reference to each buffer. */
LIN_CHECKED lin_status lin_shard_plan_feed(lin_shard *shard, int claim, size_t steps, size_t width,
                                           lin_shard_feed **out, lin_error *err);
LIN_CHECKED lin_status lin_shards_start_feeds(lin_shards *shards, lin_error *err);

/* ---- The reduce hook ----------------------------------------------------------------------- */

/* Of unsigned integers, so that no order of shards changes a bit. */
typedef enum lin_fold { LIN_FOLD_SUM_64, LIN_FOLD_MAX_64, LIN_FOLD_MAX_32 } lin_fold;

typedef struct lin_byte_range {
    size_t offset, bytes;
} lin_byte_range;

/* Ranges of an array of which each shard has a copy. What lies between them must be the same on
 * all shards, or unused. */
typedef struct lin_reduction {
    lin_fold fold;
    void *const *arrays;          /* for each shard */
    const lin_byte_range *ranges; /* ascending */
    size_t range_count;
} lin_reduction;

/* Leaves the fold of all shards' ranges on each, over all ranks. Growing and scoring combine rows
 * of different shards in no other way, unless they need all rows in one place. */
LIN_CHECKED lin_status lin_reduce(lin_shards *shards, const lin_reduction *reduction,
                                  lin_error *err);

#endif
