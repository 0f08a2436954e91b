/* row_state.h: what a training keeps for each row, in blocks on the shards.
 *
 * If it fits, each shard's rows are one block that stays. Otherwise each page's rows are a block,
 * and each field is a feed, so that a pass moves only the fields that it uses. */
#ifndef LIN_TREES_ROW_STATE_H
#define LIN_TREES_ROW_STATE_H

#include "trees/shards.h"
#include "trees/target_set.h"

/* By how often a tree uses them, which is their order of claim on room. */
typedef enum lin_row_field {
    LIN_ROW_POSITIONS,
    LIN_ROW_FIXED,
    LIN_ROW_GRADIENTS, /* [output][row] */
    LIN_ROW_MARGINS,   /* [output][row] */
    LIN_ROW_WEIGHTS,   /* absent if all are 1 */
    LIN_ROW_LABELS,    /* [row][column] */
    LIN_ROW_FIELDS
} lin_row_field;

/* Sets of fields. */
enum {
    LIN_POSITIONS = 1 << LIN_ROW_POSITIONS,
    LIN_FIXED = 1 << LIN_ROW_FIXED,
    LIN_GRADIENTS = 1 << LIN_ROW_GRADIENTS,
    LIN_MARGINS = 1 << LIN_ROW_MARGINS,
    LIN_WEIGHTS = 1 << LIN_ROW_WEIGHTS,
    LIN_LABELS = 1 << LIN_ROW_LABELS,
    LIN_SCORED_FIELDS = LIN_MARGINS | LIN_WEIGHTS | LIN_LABELS,
    LIN_ALL_FIELDS = (1 << LIN_ROW_FIELDS) - 1
};

/* Consecutive rows, and their place. */
typedef struct lin_row_range {
    int64_t first_row, rows;
    int shard;
    size_t step; /* among the shard's ranges */
} lin_row_range;

typedef struct lin_row_block {
    lin_row_range range;
    lin_workspace *space;
    void *fields[LIN_ROW_FIELDS]; /* as of the last visit */
} lin_row_block;

/* Set the first four members, and leave the rest zero. */
typedef struct lin_row_state {
    lin_shards *shards;
    const lin_target_set *targets; /* weighed */
    int outputs;
    unsigned fields;

    lin_row_block *blocks; /* in the order of a pass, which takes the shards in turn */
    size_t block_count;
    bool paged;
    lin_shard_feed *feeds[LIN_MOST_DEVICES][LIN_ROW_FIELDS];
} lin_row_state;

size_t lin_row_state_bytes(const lin_row_state *state, int64_t rows);
/* Places the labels and weights; the other fields are undefined. `pages` are in the order of a
 * pass. The feeds have claims from `claim` on, and must be started before a visit. */
LIN_CHECKED lin_status lin_row_state_open(lin_row_state *state, const lin_row_range *pages,
                                          size_t page_count, bool fits, int claim, lin_error *err);
/* The same on one shard, for rows without bins. Blocks have `block_rows`, or 0 to suit the room. */
LIN_CHECKED lin_status lin_row_state_open_alone(lin_row_state *state, int64_t block_rows,
                                                lin_error *err);
void lin_row_state_free(lin_row_state *state);

/* Brings those fields of the block that exist, for the kernels queued before the next visit. */
LIN_CHECKED lin_status lin_row_state_visit(lin_row_state *state, lin_row_block *block,
                                           unsigned reads, unsigned writes, lin_error *err);

/* The targets' base margins or, if they have none, `starts`: one for each output. */
LIN_CHECKED lin_status lin_row_state_start(lin_row_state *state, const float *starts,
                                           lin_error *err);
/* Copies all margins to the host, or all gradients from it, as [output][row]. */
LIN_CHECKED lin_status lin_gather_margins(lin_row_state *state, float *out, lin_error *err);
LIN_CHECKED lin_status lin_scatter_gradients(lin_row_state *state, const lin_gradient *gradients,
                                             lin_error *err);
/* The same as [row][output]. `spare` is as large as `out`, unless there is one output. */
LIN_CHECKED lin_status lin_gather_margins_by_row(lin_row_state *state, float *out, float *spare,
                                                 lin_error *err);

static inline float *lin_block_margins(const lin_row_block *block, int output)
{
    float *margins = block->fields[LIN_ROW_MARGINS];
    return margins ? margins + output * block->range.rows : NULL;
}

static inline lin_gradient *lin_block_gradients(const lin_row_block *block, int output)
{
    lin_gradient *gradients = block->fields[LIN_ROW_GRADIENTS];
    return gradients ? gradients + output * block->range.rows : NULL;
}

#endif
