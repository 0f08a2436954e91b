/* cuts_counting.h: the cuts of rows that come in passes, which equal those of the sorted whole.
 *
 * Memory follows the budgets, not the rows. Two passes are the rule; with less room there are more.
 */
#ifndef LIN_TREES_CUTS_COUNTING_H
#define LIN_TREES_CUTS_COUNTING_H

#include "trees/bins_source.h"
#include "trees/cuts_counters.h"

typedef struct lin_counting lin_counting;

/* Plans the first pass from its first rows. `expected_rows` is a guess. With `ranks`, this and the
 * end of each pass are collectives, the `leader`'s rows make the plan, and all get the same cuts.
 */
LIN_CHECKED lin_status lin_counting_new(lin_raw_table *first, int64_t expected_rows, int max_bin,
                                        lin_ranks *ranks, int leader, lin_counting **out,
                                        lin_error *err);
void lin_counting_free(lin_counting *self);

/* `weights` are these rows', or NULL, and `range` is that of all weights. */
LIN_CHECKED lin_status lin_counting_add(lin_counting *self, lin_raw_table *rows,
                                        const float *weights, lin_weight_range range,
                                        lin_error *err);
/* After each pass. `whole` describes all the rows, and its named categories are those that were
 * seen. *cuts stays NULL if another pass is needed. */
LIN_CHECKED lin_status lin_counting_end_pass(lin_counting *self, lin_raw_table *whole,
                                             lin_value **cuts, lin_error *err);

/* cuts_merge.c: leaves the counts of all ranks in the job's `count` counters, on the host. */
LIN_CHECKED lin_status lin_merge_counters(lin_ranks *ranks, const lin_count_job *job, size_t count,
                                          bool weighted, lin_error *err);

#endif
