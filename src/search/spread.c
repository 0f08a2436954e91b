#include "search/spread.h"

#include <stdlib.h>

lin_family_run lin_own_families(const lin_plan *plan, const lin_ranks *ranks, int folds, int fold)
{
    double in_a_fold = 0;
    for (size_t i = 0; i < plan->count; i++)
        in_a_fold += plan->families[i].levels;
    lin_family_run run = {0};
    double before = fold * in_a_fold;
    for (size_t i = 0; i < plan->count; i++) {
        double middle = (before + plan->families[i].levels / 2) / (folds * in_a_fold);
        int rank = LIN_MIN((int)(middle * lin_rank_count(ranks)), lin_rank_count(ranks) - 1);
        run.first += rank < lin_own_rank(ranks);
        run.end += rank <= lin_own_rank(ranks);
        before += plan->families[i].levels;
    }
    return run;
}

/* ---- Scores -------------------------------------------------------------------------------- */

typedef struct outcome {
    int64_t candidate, fold, rounds;
    double score;
} outcome;

static lin_status gather_outcomes(const lin_scoreboard *board, const lin_plan *plan,
                                  lin_ranks *ranks, lin_gathered *all, lin_error *err)
{
    outcome *own = calloc(board->count * (size_t)board->folds, sizeof *own), *next = own;
    if (!own) return lin_fail_memory(err);
    for (int fold = 0; fold < board->folds; fold++) {
        lin_family_run run = lin_own_families(plan, ranks, board->folds, fold);
        for (size_t family = run.first; family < run.end; family++)
            for (size_t i = 0; i < plan->families[family].count; i++) {
                size_t candidate = plan->families[family].members[i];
                size_t at = candidate * (size_t)board->folds + (size_t)fold;
                *next++ = (outcome){(int64_t)candidate, fold, board->rounds[at], board->scores[at]};
            }
    }
    lin_status status = lin_ranks_gather(ranks, own, (size_t)(next - own) * sizeof *own, all, err);
    free(own);
    return status;
}

/* One rank has them, unless the fit diverged. */
static lin_status pool_predictions(lin_buffer **predictions, lin_ranks *ranks, lin_memory *memory,
                                   lin_error *err)
{
    lin_buffer *own = *predictions;
    void *address = NULL;
    if (own) LIN_TRY(lin_buffer_pin(own, LIN_HOST, LIN_READ, &address, err));
    lin_gathered all;
    lin_status status =
        lin_ranks_gather(ranks, address, own ? lin_buffer_bytes(own) : 0, &all, err);
    if (own) lin_buffer_unpin(own, LIN_HOST);
    size_t bytes = status == LIN_OK ? all.starts[lin_rank_count(ranks)] : 0;
    if (!own && bytes > 0) status = lin_keep_predictions(memory, all.data, bytes, predictions, err);
    lin_gathered_free(&all);
    return status;
}

lin_status lin_pool_scores(lin_scoreboard *board, const lin_plan *plan, lin_ranks *ranks,
                           lin_memory *memory, lin_error *err)
{
    if (!ranks) return LIN_OK;
    lin_gathered all = {0};
    lin_status status = gather_outcomes(board, plan, ranks, &all, err);
    for (int rank = 0; status == LIN_OK && rank < lin_rank_count(ranks); rank++) {
        if (rank == lin_own_rank(ranks)) continue;
        for (size_t at = all.starts[rank]; status == LIN_OK && at < all.starts[rank + 1];
             at += sizeof(outcome)) {
            const outcome *theirs = (const outcome *)(all.data + at);
            lin_fit fit = {.candidate = (size_t)theirs->candidate,
                           .fold = (int)theirs->fold,
                           .rounds = (int)theirs->rounds,
                           .score = theirs->score};
            status = lin_scoreboard_add(board, memory, &fit, err);
        }
    }
    lin_gathered_free(&all);
    for (int fold = 0; status == LIN_OK && fold < board->folds; fold++)
        status =
            pool_predictions(&board->predictions[board->best * (size_t)board->folds + (size_t)fold],
                             ranks, memory, err);
    return status;
}

/* ---- Rows ---------------------------------------------------------------------------------- */

/* The first group that starts at `row` or later. */
static int64_t group_from(const lin_targets *targets, int64_t row)
{
    int64_t group = 0;
    while (targets->group_starts[group] < row)
        group++;
    return group;
}

lin_status lin_own_rows(const lin_data_set *all, const lin_ranks *ranks, lin_data_set *out,
                        int64_t **group_starts, lin_error *err)
{
    const lin_targets *targets = &all->targets;
    int64_t rank = lin_own_rank(ranks), count = lin_rank_count(ranks), groups = 0;
    int64_t first = targets->rows * rank / count, end = targets->rows * (rank + 1) / count;
    *group_starts = NULL;
    if (targets->group_starts) {
        const int64_t *own = targets->group_starts + group_from(targets, first);
        groups = group_from(targets, end) - group_from(targets, first);
        *group_starts = calloc((size_t)LIN_MAX(groups, 0) + 1, sizeof **group_starts);
        if (!*group_starts) return lin_fail_memory(err);
        first = own[0];
        end = own[groups];
        for (int64_t group = 0; group <= groups; group++)
            (*group_starts)[group] = own[group] - first;
    }
    lin_batch rows = lin_batch_rows((lin_batch){all->table, *targets, NULL}, first, end - first);
    *out = (lin_data_set){.table = rows.table, .targets = rows.targets};
    out->targets.group_starts = *group_starts;
    out->targets.group_count = groups;
    return LIN_OK;
}
