/* rank_share.h: one rank's part in a script: the shards that it holds, and the work on them.
 *
 * Shards lie in slots that rank 0 numbers. Work comes as a program, which becomes nodes of a run
 * without a cache, so each rank fuses, places and streams it as suits its own machine.
 *
 * Threads: one at a time. */
#ifndef LIN_ENGINE_RANK_SHARE_H
#define LIN_ENGINE_RANK_SHARE_H

#include "engine/kernels.h"

enum { LIN_NO_SLOT = -1 };

typedef enum lin_instruction_kind {
    LIN_TAKE_SHARD,
    LIN_SPEND_SHARD, /* nothing else wants it, so it may be overwritten */
    LIN_TAKE_LITERAL,
    LIN_APPLY
} lin_instruction_kind;

typedef struct lin_instruction {
    lin_instruction_kind kind;
    int slot;                   /* of the shard that it takes, or for its result; or LIN_NO_SLOT */
    int op;                     /* a place in the registry */
    int inputs[LIN_MAX_INPUTS]; /* earlier instructions */
    lin_param params[LIN_MAX_PARAMS];
    int64_t first_row, rows; /* that a generator is to make of its matrix; else 0 */
    lin_key key;             /* by which the rank knows the work again, to round alike; or 0 */
    lin_position where;
} lin_instruction;

/* Where the script is in its loops. */
typedef struct lin_progress {
    uint64_t trip;
    double trips_left, loop_length;
} lin_progress;

typedef struct lin_share lin_share;

LIN_CHECKED lin_status lin_share_new(lin_engine *engine, lin_share **out, lin_error *err);
void lin_share_free(lin_share *share);

/* Retains a dense matrix. */
LIN_CHECKED lin_status lin_share_keep(lin_share *share, int slot, lin_value *matrix,
                                      lin_error *err);
void lin_share_drop(lin_share *share, int slot);
/* A view of a part of a shard. */
LIN_CHECKED lin_status lin_share_window(lin_share *share, int slot, lin_window window,
                                        lin_value **out, lin_error *err);
LIN_CHECKED lin_status lin_share_compute(lin_share *share, const lin_instruction *program,
                                         size_t count, lin_progress progress, bool *used_device,
                                         lin_error *err);

/* The cells of a dense matrix that is not empty, on the host and without gaps. */
LIN_CHECKED lin_status lin_borrow_packed(lin_engine *engine, const lin_value *matrix, lin_loan *out,
                                         lin_error *err);

/* The rows of a new matrix are dealt out evenly: those of `rank` start here. */
static inline int64_t lin_first_row_of_rank(int64_t rows, int rank, int ranks)
{
    return (rows * rank + ranks - 1) / ranks;
}

#endif
