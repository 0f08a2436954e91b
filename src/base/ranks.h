/* ranks.h: the processes of one job, and what they do together.
 *
 * NULL stands for a lone process in every call: rank 0 of 1, whose collectives do nothing.
 *
 * Order: all ranks make the same collectives in the same order. Each begins by checking that, so a
 *   slip is an error and never a hang.
 * Failure: a rank that fails just returns, up to lin_ranks_settle. The collective that the others
 *   make next fails with its message, and so does each later one, until they have settled too.
 * Threads: one at a time. */
#ifndef LIN_BASE_RANKS_H
#define LIN_BASE_RANKS_H

#include "base/events.h"

typedef struct lin_ranks lin_ranks;

/* This process among those of the job on its machine. */
typedef struct lin_neighbours {
    int index, count;
    double core_share; /* of the cores that it may run on, which others may run on too */
} lin_neighbours;

/* What a launcher's environment says; a count of 1 without one, or with LINEAL_MPI=off. */
void lin_ranks_launched(int *rank, int *count);
/* Starts MPI if a launcher has started several ranks. Otherwise *out is NULL. */
LIN_CHECKED lin_status lin_ranks_join_launcher(lin_ranks **out, lin_error *err);
/* Joins a communicator of the caller's MPI, given as MPI_Comm_c2f gives it. Collective. */
LIN_CHECKED lin_status lin_ranks_join(int64_t communicator, lin_ranks **out, lin_error *err);
/* Ends MPI if joining started it. */
void lin_ranks_leave(lin_ranks *ranks);

/* Each collective is then a LIN_EVENT_COLLECTIVE, with the bytes of its result. NULL ends that. */
void lin_ranks_log_to(lin_ranks *ranks, lin_events *events);
/* Lets a failed rank abort the job if the others do not hear of it within a second or so. One rank
 * alone calls `last_words` first. Without this, it waits for them. */
void lin_ranks_allow_abort(lin_ranks *ranks, void (*last_words)(const lin_error *err));

int lin_own_rank(const lin_ranks *ranks);
int lin_rank_count(const lin_ranks *ranks);
lin_neighbours lin_ranks_neighbours(const lin_ranks *ranks);
/* Its share of the machine, at least 1. */
int lin_neighbours_cores(lin_neighbours neighbours);

typedef enum lin_combine { LIN_COMBINE_SUM, LIN_COMBINE_MIN, LIN_COMBINE_MAX } lin_combine;

/* In place, and every rank gets the same bits. Doubles are combined in the order of the ranks, and
 * a NaN wins. */
LIN_CHECKED lin_status lin_ranks_reduce(lin_ranks *ranks, lin_combine how, int64_t *values,
                                        size_t count, lin_error *err);
LIN_CHECKED lin_status lin_ranks_reduce_doubles(lin_ranks *ranks, lin_combine how, double *values,
                                                size_t count, lin_error *err);
LIN_CHECKED lin_status lin_ranks_broadcast(lin_ranks *ranks, int root, void *data, size_t bytes,
                                           lin_error *err);

/* Rank r's bytes are data[starts[r]] up to data[starts[r + 1]]. */
typedef struct lin_gathered {
    char *data;
    size_t *starts;
} lin_gathered;

/* Gives every rank the bytes of all, in their order. Free *out whether or not this succeeds. */
LIN_CHECKED lin_status lin_ranks_gather(lin_ranks *ranks, const void *mine, size_t bytes,
                                        lin_gathered *out, lin_error *err);
void lin_gathered_free(lin_gathered *gathered);
/* The same where all know `starts`, and each has put its own bytes in their place. */
LIN_CHECKED lin_status lin_ranks_gather_in_place(lin_ranks *ranks, void *data, const size_t *starts,
                                                 lin_error *err);
/* Both have a piece of `bytes` for each rank, under 2 GiB in all. Piece r of `mine` goes to rank r,
 * and piece r of `theirs` comes from it. */
LIN_CHECKED lin_status lin_ranks_exchange(lin_ranks *ranks, const void *mine, void *theirs,
                                          size_t bytes, lin_error *err);
/* The sum of `mine` over the earlier ranks, and over all. Either may be NULL. */
LIN_CHECKED lin_status lin_ranks_offset(lin_ranks *ranks, size_t mine, size_t *before,
                                        size_t *total, lin_error *err);

/* Between two ranks, which must name the same size. These are no collectives, and check nothing.
 * A receiver that has no room passes NULL, and the bytes are thrown away. */
void lin_ranks_send(lin_ranks *ranks, int to, const void *data, size_t bytes);
void lin_ranks_receive(lin_ranks *ranks, int from, void *data, size_t bytes);

/* Ends a stretch of work that came to `status` here. All ranks get one status and one message: that
 * of the first rank that failed, which it names unless all failed alike. */
LIN_CHECKED lin_status lin_ranks_settle(lin_ranks *ranks, lin_status status, lin_error *err);
/* The same, but it never aborts: for a failure that the job will get over. */
LIN_CHECKED lin_status lin_ranks_regroup(lin_ranks *ranks, lin_status status, lin_error *err);

#endif
