/* objective_means.c: exact means over the blocks of all shards. */
#include "trees/scorer.h"

#include <stddef.h>
#include <stdlib.h>

static lin_status add_block(lin_scorer *scorer, const lin_averaging *request, lin_row_block *block,
                            lin_error *err)
{
    lin_mean_job job = request->job;
    unsigned reads = job.term != LIN_TERM_FLOAT ? LIN_SCORED_FIELDS
                     : request->of_labels       ? LIN_WEIGHTS | LIN_LABELS
                                                : LIN_WEIGHTS | LIN_GRADIENTS;
    LIN_TRY(lin_row_state_visit(scorer->state, block, reads, 0, err));
    job.rows = lin_scorer_rows(scorer, block);
    job.totals = scorer->totals[block->range.shard];
    job.values = request->of_labels ? block->fields[LIN_ROW_LABELS]
                                    : lin_block_gradients(block, request->output);
    return lin_workspace_run(block->space, "score_means", &job, err);
}

static lin_status reduce_totals(lin_shards *shards, void *const *totals, const lin_mean_job *job,
                                lin_error *err)
{
    if (!lin_shards_are_several(shards)) return LIN_OK;
    lin_byte_range *ranges = calloc((size_t)job->means, sizeof *ranges);
    if (!ranges) return lin_fail_memory(err);
    const size_t digits = offsetof(lin_exact_sum, digits), size = sizeof(lin_exact_sum);
    bool measured = job->step == LIN_MEAN_MEASURE;
    for (size_t i = 0; i < (size_t)job->means; i++)
        ranges[i] = measured ? (lin_byte_range){i * size, digits}
                             : (lin_byte_range){i * size + digits, size - digits};
    lin_reduction reduction = {measured ? LIN_FOLD_MAX_64 : LIN_FOLD_SUM_64, totals, ranges,
                               (size_t)job->means};
    lin_status status = lin_reduce(shards, &reduction, err);
    free(ranges);
    return status;
}

static lin_status read_means(lin_scorer *scorer, int count, const lin_weighting *weighting,
                             double *means, lin_error *err)
{
    size_t bytes = (size_t)count * sizeof(lin_exact_sum);
    lin_exact_sum *totals = malloc(bytes);
    if (!totals) return lin_fail_memory(err);
    lin_status status = lin_workspace_get(&scorer->state->shards->items[0].space, totals,
                                          scorer->totals[0], bytes, err);
    for (int i = 0; status == LIN_OK && i < count; i++)
        means[i] = lin_exact_mean(&totals[i], weighting);
    free(totals);
    return status;
}

lin_status lin_scorer_means(lin_scorer *scorer, lin_averaging request, double *means,
                            lin_error *err)
{
    lin_row_state *state = scorer->state;
    lin_mean_job *job = &request.job;
    job->step = LIN_MEAN_CLEAR;
    for (int shard = 0; shard < state->shards->count; shard++) {
        job->totals = scorer->totals[shard];
        LIN_TRY(lin_workspace_run(&state->shards->items[shard].space, "score_means", job, err));
    }
    for (job->step = LIN_MEAN_MEASURE; job->step <= LIN_MEAN_SUM; job->step++) {
        for (size_t i = 0; i < state->block_count; i++)
            LIN_TRY(add_block(scorer, &request, &state->blocks[i], err));
        LIN_TRY(reduce_totals(state->shards, scorer->totals, job, err));
    }
    return means ? read_means(scorer, job->means, &state->targets->weighting, means, err) : LIN_OK;
}

lin_status lin_whole_means(lin_scorer *scorer, lin_mean_job job, double *means, lin_error *err)
{
    job.totals = scorer->totals[0];
    lin_shards own = {.ranks = scorer->state->shards->ranks, .count = 1};
    own.items[0].space.task = scorer->space->task;
    for (job.step = LIN_MEAN_CLEAR; job.step <= LIN_MEAN_SUM; job.step++) {
        if (job.step == LIN_MEAN_CLEAR || job.rows.count > 0)
            LIN_TRY(lin_workspace_run(scorer->space, "score_means", &job, err));
        if (job.step != LIN_MEAN_CLEAR) LIN_TRY(reduce_totals(&own, scorer->totals, &job, err));
    }
    return read_means(scorer, job.means, &job.rows.weighting, means, err);
}
