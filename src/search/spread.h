/* spread.h: a search's fits, divided among ranks that each have the whole table.
 *
 * The families of fold after fold make one line, and each rank takes an equally costly run of it.
 * So the candidates that share trees are on one rank, and a rank bins few folds. */
#ifndef LIN_SEARCH_SPREAD_H
#define LIN_SEARCH_SPREAD_H

#include "search/plan.h"
#include "search/scoreboard.h"

/* The families that this rank fits in a fold: from `first` to `end` - 1. */
typedef struct lin_family_run {
    size_t first, end;
} lin_family_run;

lin_family_run lin_own_families(const lin_plan *plan, const lin_ranks *ranks, int folds, int fold);

/* A collective that gives every rank's board all scores, and the winner's predictions. */
LIN_CHECKED lin_status lin_pool_scores(lin_scoreboard *board, const lin_plan *plan,
                                       lin_ranks *ranks, lin_memory *memory, lin_error *err);

/* This rank's run of the rows, with its groups whole. The caller frees *group_starts. */
LIN_CHECKED lin_status lin_own_rows(const lin_data_set *all, const lin_ranks *ranks,
                                    lin_data_set *out, int64_t **group_starts, lin_error *err);

#endif
