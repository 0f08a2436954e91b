/* objective.c: a scorer, and its gradients. */
#include "trees/scorer.h"

#include <stdlib.h>

lin_scored_rows lin_scorer_rows(const lin_scorer *scorer, const lin_row_block *block)
{
    const lin_target_set *targets = scorer->state->targets;
    lin_scored_rows rows = {.count = block->range.rows,
                            .outputs = scorer->state->outputs,
                            .columns = targets->all.columns,
                            .margins = block->fields[LIN_ROW_MARGINS],
                            .labels = block->fields[LIN_ROW_LABELS],
                            .quantiles = scorer->quantiles[block->range.shard],
                            .weighting = targets->weighting};
    rows.weighting.weights = block->fields[LIN_ROW_WEIGHTS];
    return rows;
}

static lin_status set_up(lin_scorer *scorer, lin_error *err)
{
    const lin_row_state *state = scorer->state;
    for (int shard = 0; shard < state->shards->count; shard++) {
        lin_workspace *space = &state->shards->items[shard].space;
        if (scorer->loss.objective == LIN_OBJECTIVE_QUANTILE)
            LIN_TRY(lin_workspace_share(space, scorer->loss.quantiles,
                                        sizeof scorer->loss.quantiles, &scorer->quantiles[shard],
                                        err));
        LIN_TRY(lin_workspace_take(space,
                                   (size_t)LIN_MAX(state->outputs, 2) * sizeof(lin_exact_sum),
                                   &scorer->totals[shard], err));
    }
    if (state->block_count == 0) scorer->space = &state->shards->items[0].space;
    if (state->block_count != 1) return LIN_OK;
    scorer->space = state->blocks[0].space;
    scorer->rows = lin_scorer_rows(scorer, &state->blocks[0]);
    if (!lin_loss_has_queries(&scorer->loss)) return LIN_OK;
    return lin_query_set_open(scorer, &scorer->ranking, err);
}

lin_status lin_scorer_new(lin_row_state *state, const lin_loss *loss, lin_scorer **out,
                          lin_error *err)
{
    *out = NULL;
    lin_scorer *scorer = malloc(sizeof *scorer);
    if (!scorer) return lin_fail_memory(err);
    *scorer = (lin_scorer){.state = state, .loss = *loss};
    lin_status status = set_up(scorer, err);
    if (status == LIN_OK)
        *out = scorer;
    else
        free(scorer);
    return status;
}

static void close_state(lin_host_scorer *self)
{
    lin_row_state_free(&self->state);
    lin_shards_close(&self->host);
}

void lin_scorer_free(lin_scorer *scorer)
{
    if (scorer && scorer->gathered) {
        free(scorer->gathered->scorer);
        close_state(scorer->gathered);
        free(scorer->gathered);
    }
    free(scorer);
}

lin_status lin_host_scorer_open(lin_host_scorer *self, lin_engine *engine, const lin_loss *loss,
                                int64_t block_rows, lin_error *err)
{
    self->state.shards = &self->host;
    LIN_TRY(lin_shards_open(&self->host, engine, LIN_HOST, 1, 1, err));
    self->host.ranks = self->state.targets->ranks;
    LIN_TRY(lin_row_state_open_alone(&self->state, block_rows, err));
    return lin_scorer_new(&self->state, loss, &self->scorer, err);
}

void lin_host_scorer_close(lin_host_scorer *self)
{
    lin_scorer_free(self->scorer);
    close_state(self);
}

static lin_status open_gathered(lin_scorer *scorer, lin_error *err)
{
    const lin_row_state *state = scorer->state;
    lin_host_scorer *copy = calloc(1, sizeof *copy);
    if (!copy) return lin_fail_memory(err);
    unsigned ranked = lin_loss_has_queries(&scorer->loss) ? state->fields & LIN_GRADIENTS : 0;
    copy->state = (lin_row_state){
        .targets = state->targets, .outputs = state->outputs, .fields = LIN_SCORED_FIELDS | ranked};
    lin_status status = lin_host_scorer_open(copy, state->blocks[0].space->task.engine,
                                             &scorer->loss, state->targets->all.rows, err);
    if (status == LIN_OK) {
        scorer->gathered = copy;
        return LIN_OK;
    }
    close_state(copy);
    free(copy);
    return status;
}

lin_status lin_scorer_whole(lin_scorer *scorer, lin_scorer **out, lin_error *err)
{
    *out = scorer;
    if (scorer->space) return LIN_OK;
    if (!scorer->gathered) LIN_TRY(open_gathered(scorer, err));
    *out = scorer->gathered->scorer;
    return lin_gather_margins(scorer->state, lin_block_margins(scorer->gathered->state.blocks, 0),
                              err);
}

/* ---- Gradients ----------------------------------------------------------------------------- */

/* Whether the loss is smoothed over a width that follows the mean error. */
static bool has_spread(const lin_loss *loss)
{
    lin_objective formula = lin_objective_row_of(loss->objective)->formula;
    return formula == LIN_OBJECTIVE_ABSOLUTE || formula == LIN_OBJECTIVE_QUANTILE;
}

bool lin_scorer_is_local(const lin_scorer *scorer)
{
    return scorer->state->outputs == 1 && !has_spread(&scorer->loss) &&
           !lin_loss_has_queries(&scorer->loss);
}

lin_status lin_scorer_some_gradients(lin_scorer *scorer, const lin_row_block *block, int64_t first,
                                     int64_t count, lin_error *err)
{
    const lin_loss *loss = &scorer->loss;
    lin_gradient_job job = {.objective = lin_objective_row_of(loss->objective)->formula,
                            .formula = {.slope = (float)loss->huber_slope,
                                        .power = (float)loss->tweedie_power,
                                        .step = (float)loss->poisson_step,
                                        .positive_weight = (float)loss->scale_pos_weight},
                            .rows = lin_scorer_rows(scorer, block),
                            .spreads = has_spread(loss) ? scorer->totals[block->range.shard] : NULL,
                            .out = lin_block_gradients(block, 0) + first};
    job.rows.count = count;
    job.rows.margins += first;
    job.rows.labels += first;
    return lin_workspace_run(
        block->space, lin_loss_has_classes(loss) ? "score_softmax" : "score_gradients", &job, err);
}

static lin_status rank_gradients(lin_scorer *scorer, lin_error *err)
{
    lin_scorer *whole = NULL;
    if (scorer->state->block_count == 0) return LIN_OK;
    if (lin_scorer_needs_runs(scorer)) return lin_rank_runs(scorer, NULL, NULL, err);
    LIN_TRY(lin_scorer_whole(scorer, &whole, err));
    LIN_TRY(lin_rank_gradients(whole, err));
    if (whole == scorer) return LIN_OK;
    return lin_scatter_gradients(scorer->state, lin_block_gradients(whole->state->blocks, 0), err);
}

lin_status lin_scorer_gradients(lin_scorer *scorer, lin_error *err)
{
    lin_row_state *state = scorer->state;
    if (lin_loss_has_queries(&scorer->loss)) return rank_gradients(scorer, err);
    if (has_spread(&scorer->loss)) {
        lin_averaging spread = {.job = {.term = LIN_TERM_ROOT_ERROR, .means = state->outputs}};
        LIN_TRY(lin_scorer_means(scorer, spread, NULL, err));
    }
    for (lin_row_block *block = state->blocks; block < state->blocks + state->block_count;
         block++) {
        LIN_TRY(lin_row_state_visit(state, block, LIN_MARGINS | LIN_LABELS, LIN_GRADIENTS, err));
        LIN_TRY(lin_scorer_some_gradients(scorer, block, 0, block->range.rows, err));
    }
    return LIN_OK;
}
