/* rank_team.h: the ranks as rank 0 sees them, and the cells that travel among them.
 *
 * A sharded matrix is an ordinary value, some of whose blocks are LIN_ON_RANK: windows on a buffer
 * that stands in for a shard. So views, the cache and liveness treat it as any other, and the
 * shard is dropped when that buffer is freed.
 *
 * Threads: any. All below lin_team_enter is called between that and lin_team_leave. */
#ifndef LIN_ENGINE_RANK_TEAM_H
#define LIN_ENGINE_RANK_TEAM_H

#include "engine/rank_orders.h"

typedef struct lin_shard lin_shard;
struct lin_shard {
    lin_team *team;
    int rank, slot;
    lin_shard *next; /* in a list of the team's, once its buffer is freed */
};

struct lin_team {
    lin_engine *engine;
    lin_ranks *ranks;
    int count;
    lin_share *own; /* NULL once the others are dismissed */

    pthread_mutex_t mutex;      /* held to give orders, and to use `own` */
    _Atomic(lin_shard *) freed; /* whose ranks have yet to hear of it */
    lin_shard *vacant;
    int slots;
};

/* After all values. */
void lin_team_free(lin_team *team);

/* Of any value, or NULL. */
bool lin_is_sharded(const lin_value *value);
/* Whether a new matrix of that shape is dealt out among the ranks. */
bool lin_is_worth_sharding(const lin_engine *engine, int64_t rows, int64_t cols);

static inline const lin_shard *lin_shard_of(const lin_block *block)
{
    return block->format == LIN_ON_RANK ? lin_buffer_original(block->buffer) : NULL;
}

/* What a block that is on a rank shows of its shard. */
lin_window lin_window_on_shard(const lin_block *block);

/* The same cells, all on rank 0, in any number of blocks. */
LIN_CHECKED lin_status lin_team_gather(lin_team *team, const lin_value *matrix, lin_value **out,
                                       lin_error *err);
/* Shows the rows of a sharded matrix, a few at a time. */
LIN_CHECKED lin_status lin_team_walk(lin_team *team, const lin_value *matrix, lin_rows_fn *visit,
                                     void *job, lin_error *err);

/* The mutex is recursive, and the two above take it themselves. */
void lin_team_enter(lin_team *team);
void lin_team_leave(lin_team *team);

/* A matrix of one block, for a shard that the rank has yet to be given. */
LIN_CHECKED lin_status lin_team_new_shard(lin_team *team, int rank, int64_t rows, int64_t cols,
                                          lin_value **out, lin_error *err);
/* The same, and gives it those cells, from wherever they are. */
LIN_CHECKED lin_status lin_team_send(lin_team *team, int rank, lin_value *matrix, lin_value **out,
                                     lin_error *err);

void lin_team_order(lin_team *team, int rank, lin_order order, const void *following);
/* Each order that is answered must be heard, even after a failure. So this takes the status so
 * far, and keeps the first failure. */
LIN_CHECKED lin_status lin_team_hear(lin_team *team, int rank, lin_status so_far, lin_answer *out,
                                     lin_error *err);
/* Adds the rank to the message of a failure. */
LIN_CHECKED lin_status lin_blame_rank(int rank, lin_status status, lin_error *err);

#endif
