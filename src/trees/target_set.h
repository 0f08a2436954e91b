/* target_set.h: a data set's targets, in arrays or in strips, read a part at a time.
 *
 * Ownership: it borrows both. Threads: one. */
#ifndef LIN_TREES_TARGET_SET_H
#define LIN_TREES_TARGET_SET_H

#include "trees/bins.h"
#include "trees/exact_mean.h"

/* For targets in memory, set `all` alone. */
typedef struct lin_target_set {
    lin_targets all; /* an array is NULL where a strip stands in for it */
    const lin_strip *labels, *weights, *base_margins;
    float *spare; /* for a part of each strip */

    /* From lin_target_set_join. Checks, weights, hashes and scores are then of all ranks' rows. */
    lin_ranks *ranks;
    int64_t first_row, others_rows;
    bool grouped;
    lin_weighting query_weighting; /* these two are from lin_weigh_queries */
    double mean_query_weight;

    /* From lin_weigh_targets. */
    lin_weighting weighting; /* without its weights */
    double total_weight;
    bool weighted; /* some weight is not 1 */
} lin_target_set;

LIN_CHECKED lin_status lin_target_set_of_strips(const lin_stored_targets *stored,
                                                lin_target_set *out, lin_error *err);
void lin_target_set_free(lin_target_set *set);

static inline bool lin_has_base_margins(const lin_target_set *set)
{
    return set->all.base_margins || set->base_margins;
}

static inline int64_t lin_total_rows(const lin_target_set *set)
{
    return set->all.rows + set->others_rows;
}

/* The most rows in a part. */
int64_t lin_part_rows(int columns, int margin_columns);
/* Some of the rows from `first` to `end` - 1: as many in arrays as in strips, and at least one.
 * *out has no groups, and lasts until the next call. */
LIN_CHECKED lin_status lin_target_part(const lin_target_set *set, int64_t first, int64_t end,
                                       lin_targets *out, lin_error *err);

/* For weights that are valid. */
LIN_CHECKED lin_status lin_weigh_targets(lin_target_set *set, lin_error *err);
/* Mixes all the targets into *key. */
LIN_CHECKED lin_status lin_hash_targets(const lin_target_set *set, lin_threads *threads,
                                        lin_key *key, lin_error *err);

/* target_set_ranks.c. Each is a collective. */
LIN_CHECKED lin_status lin_target_set_join(lin_target_set *set, lin_ranks *ranks, lin_error *err);
/* Rows `first` to `end` - 1 of all ranks, or only as many as a part has, without groups. Free *out
 * on failure too. */
LIN_CHECKED lin_status lin_gather_targets(const lin_target_set *set, int64_t first, int64_t end,
                                          bool as_part, lin_targets *out, lin_error *err);
void lin_gathered_targets_free(lin_targets *targets);
/* As lin_targets has them, for the rows of all ranks. */
LIN_CHECKED lin_status lin_gather_group_starts(const lin_target_set *set, lin_gathered *out,
                                               lin_error *err);

#endif
