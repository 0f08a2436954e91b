/* grower.h: the one driver of both back ends' growth kernels. growth.h has the sequence.
 *
 * A tree of depth d needs the bins d + 1 times: for each level's histograms, and to find the rows'
 * leaves. Where pages stream to a device, the last pass is left out, and the tree is walked on the
 * next one's first. If that begins a round, its gradients are made on the same pass and rounded to
 * the last tree's grid, and the pass is repeated if their own grid turns out to be another.
 *
 * A device that the host waits for after each small tree is idle for much of the time. So several
 * trees may be grown, each in a place of its own, before the first is collected. */
#ifndef LIN_TREES_GROWER_H
#define LIN_TREES_GROWER_H

#include "trees/binned_rows.h"
#include "trees/objective.h"

/* Where the first shard's trees grow, and wait to be collected. */
typedef struct lin_tree_places {
    int count, filled, collected;
    lin_tree_header *headers; /* each followed by its nodes */
    uint32_t *sets;
} lin_tree_places;

/* Start from `{0}`. */
typedef struct lin_grower {
    lin_binned_rows *rows;
    lin_shards *shards;
    lin_growth jobs[LIN_MOST_DEVICES];
    int32_t most_nodes;  /* that any tree could have */
    bool level_by_level; /* each pass is one level, so the passes are known beforehand */
    int32_t last_passes; /* of the last tree, which is the best guess for the next */
    bool left_unwalked;  /* the last tree was */
    lin_tree_places places;

    /* Of the tree that grows. */
    int output;
    int32_t pass;
    lin_scorer *late_scorer;

    /* The host's copies, with as many places. */
    lin_tree_header *header;
    uint32_t *sets;
    int8_t *monotone;
    uint64_t *groups;
    lin_expansion *expansions;
    lin_byte_range *ranges; /* work space: two for each expansion */
} lin_grower;

/* For rows that are dealt out to every shard. It takes what must stay there, and places for
 * `most_waiting` trees if they are small. */
LIN_CHECKED lin_status lin_grower_open(lin_grower *grower, lin_binned_rows *rows,
                                       const lin_tree_params *params, int most_waiting,
                                       lin_error *err);
void lin_grower_close(lin_grower *grower);
void lin_grower_set_learning_rate(lin_grower *grower, double rate);

/* Whether the next tree's first pass could make its own gradients. */
bool lin_grower_takes_late_gradients(const lin_grower *grower);
/* How many trees may be grown in a row. All must then be collected before the next is grown. */
int lin_grower_places(const lin_grower *grower);
/* Grows a tree from one output's gradients. They are in the state, unless a local `late_scorer` is
 * to make them. `round` counts from 0. The rows' margins may have the tree before their forest. */
LIN_CHECKED lin_status lin_grow_tree(lin_grower *grower, int round, int output,
                                     lin_scorer *late_scorer, lin_error *err);
/* Adds the tree that has waited longest, which is of that round, to the rows' forest. */
LIN_CHECKED lin_status lin_collect_tree(lin_grower *grower, int round, lin_error *err);

static inline bool lin_trees_are_waiting(const lin_grower *grower)
{
    return grower->places.filled > 0;
}

/* ---- What the grower's files share --------------------------------------------------------- */

static inline size_t lin_grown_bytes(int32_t nodes)
{
    return sizeof(lin_tree_header) + (size_t)nodes * sizeof(lin_grown_node);
}

static inline size_t lin_grown_set_bytes(const lin_growth *job, int32_t nodes)
{
    return (size_t)nodes * (size_t)job->set_words * sizeof(uint32_t);
}

static inline void lin_point_at_place(lin_growth *job, lin_tree_header *headers, uint32_t *sets,
                                      int place)
{
    job->header = (void *)((char *)headers + (size_t)place * lin_grown_bytes(job->node_capacity));
    job->nodes = (lin_grown_node *)(job->header + 1);
    job->sets = sets ? sets + (int64_t)place * job->node_capacity * job->set_words : NULL;
}

/* grower.c. Copies the growing tree's header and its first nodes to the host. */
LIN_CHECKED lin_status lin_grower_fetch(lin_grower *grower, int32_t nodes, lin_error *err);
/* grower_open.c. The tree in the old room is lost. */
LIN_CHECKED lin_status lin_grower_make_room(lin_grower *grower, int64_t nodes, lin_error *err);

/* grower_sums.c: each sums over the shards what the kernel of that name has added up. */
LIN_CHECKED lin_status lin_sum_measure(lin_grower *grower, lin_error *err);
LIN_CHECKED lin_status lin_sum_count(lin_grower *grower, lin_error *err);
LIN_CHECKED lin_status lin_sum_quantise(lin_grower *grower, lin_error *err);
/* And tree_route's counts of rows. */
LIN_CHECKED lin_status lin_sum_histogram(lin_grower *grower, lin_error *err);

#endif
