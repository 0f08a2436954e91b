/* objective_runs.c: ranks on the host a run of whole queries at a time, for a state in blocks.
 *
 * A seam is a query that several blocks share. One pass collects the seams' margins, and the next
 * ranks the queries within each block, so the order of the blocks does not matter. */
#include "trees/scorer.h"

#include <stdlib.h>

enum { RUNS_IN_THE_BUDGET = 16, LEAST_RUN_ROWS = 1024, MOST_RUN_ROWS = 1 << 22 };

typedef struct seam {
    int64_t query, offset; /* the second is among the rows of all seams */
} seam;

typedef struct ranker {
    lin_row_state *state;
    const int64_t *starts;
    const lin_metric *metric; /* NULL for gradients */
    lin_host_scorer own;      /* which has no rows */
    lin_workspace *host;
    lin_query_set all; /* has only the weights */
    double *values;    /* of the metric, as score_queries gives them */

    seam *seams;
    size_t seam_count;
    float *seam_margins;
    lin_gradient *seam_gradients;
} ranker;

static int64_t run_rows(const lin_row_state *state)
{
    size_t budget = lin_engine_settings(state->shards->items[0].space.task.engine)->host_budget;
    size_t rows = LIN_MIN(budget / RUNS_IN_THE_BUDGET / LIN_SORTING_ROW_BYTES, MOST_RUN_ROWS);
    return LIN_MAX((int64_t)rows, LEAST_RUN_ROWS);
}

size_t lin_query_runs_bytes(const lin_row_state *state)
{
    const lin_targets *all = &state->targets->all;
    if (!all->group_starts) return 0;
    return (size_t)run_rows(state) * LIN_SORTING_ROW_BYTES +
           (size_t)all->group_count * (sizeof(float) + 2 * sizeof(double));
}

bool lin_scorer_needs_runs(const lin_scorer *scorer)
{
    const lin_targets *all = &scorer->state->targets->all;
    return !scorer->space && all->group_starts && all->rows > run_rows(scorer->state);
}

/* How many of the queries' bounds lie before the row. */
static int64_t bounds_before(const ranker *self, int64_t row)
{
    int64_t low = 0, high = self->state->targets->all.group_count + 1;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (self->starts[middle] < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* ---- One run ------------------------------------------------------------------------------- */

static lin_status take_labels(ranker *self, int64_t first, int64_t end, float **out, lin_error *err)
{
    LIN_TRY(lin_workspace_take(self->host, (size_t)(end - first) * sizeof **out, out, err));
    lin_targets part;
    for (int64_t row = first; row < end; row += part.rows) {
        LIN_TRY(lin_target_part(self->state->targets, row, end, &part, err));
        memcpy(*out + (row - first), part.labels, (size_t)part.rows * sizeof **out);
    }
    return LIN_OK;
}

/* Queries `first` to `end` - 1, which have some rows. Both arrays start at the first of those. */
static lin_status rank_run(ranker *self, int64_t first, int64_t end, const float *margins,
                           lin_gradient *gradients, lin_error *err)
{
    size_t kept = self->host->loans.count;
    int64_t count = end - first, *starts = NULL;
    float *labels = NULL;
    LIN_TRY(lin_workspace_take(self->host, (size_t)(count + 1) * sizeof *starts, &starts, err));
    for (int64_t i = 0; i <= count; i++)
        starts[i] = self->starts[first + i] - self->starts[first];
    LIN_TRY(take_labels(self, self->starts[first], self->starts[end], &labels, err));

    lin_query_set set = self->all;
    LIN_TRY(lin_query_set_list(self->host, starts, count, labels, &set, err));
    LIN_TRY(self->metric ? lin_score_queries(self->host, &set, self->metric, margins,
                                             self->values + 2 * first, err)
                         : lin_pair_queries(self->host, &set, &self->own.scorer->loss, margins,
                                            gradients, err));
    lin_workspace_release(self->host, kept);
    return LIN_OK;
}

/* ---- Seams --------------------------------------------------------------------------------- */

static int by_query(const void *first, const void *second)
{
    const seam *a = first, *b = second;
    return (a->query > b->query) - (a->query < b->query);
}

static lin_status find_seams(ranker *self, lin_error *err)
{
    const lin_row_state *state = self->state;
    LIN_TRY(lin_workspace_take(self->host, state->block_count * sizeof(seam), &self->seams, err));
    size_t found = 0;
    for (size_t i = 0; i < state->block_count; i++) {
        int64_t row = state->blocks[i].range.first_row, next = bounds_before(self, row);
        if (self->starts[next] > row) self->seams[found++].query = next - 1;
    }
    qsort(self->seams, found, sizeof(seam), by_query);

    int64_t rows = 0;
    for (size_t i = 0; i < found; i++) {
        int64_t query = self->seams[i].query;
        if (self->seam_count > 0 && self->seams[self->seam_count - 1].query == query) continue;
        self->seams[self->seam_count++] = (seam){query, rows};
        rows += self->starts[query + 1] - self->starts[query];
    }
    LIN_TRY(lin_workspace_take(self->host, (size_t)(rows + 1) * sizeof(float), &self->seam_margins,
                               err));
    return lin_workspace_take(self->host, (size_t)(rows + 1) * sizeof(lin_gradient),
                              &self->seam_gradients, err);
}

/* Takes the margins of the block's rows that are in seams, or gives them their gradients. */
static lin_status copy_seams(ranker *self, const lin_row_block *block, lin_row_field field,
                             lin_error *err)
{
    int64_t first = block->range.first_row, end = first + block->range.rows;
    const int64_t outermost[] = {bounds_before(self, first + 1) - 1, bounds_before(self, end) - 1};
    for (int i = outermost[0] == outermost[1]; i < 2; i++) {
        const seam *found = bsearch(&(seam){.query = outermost[i]}, self->seams, self->seam_count,
                                    sizeof(seam), by_query);
        if (!found) continue;
        const int64_t *bounds = self->starts + found->query;
        int64_t row = LIN_MAX(first, bounds[0]), at = found->offset + row - bounds[0];
        size_t rows = (size_t)(LIN_MIN(end, bounds[1]) - row);
        if (field == LIN_ROW_MARGINS)
            LIN_TRY(lin_workspace_get(block->space, self->seam_margins + at,
                                      lin_block_margins(block, 0) + (row - first),
                                      rows * sizeof(float), err));
        else
            LIN_TRY(lin_workspace_put(block->space, lin_block_gradients(block, 0) + (row - first),
                                      self->seam_gradients + at, rows * sizeof(lin_gradient), err));
    }
    return LIN_OK;
}

static lin_status rank_seams(ranker *self, lin_error *err)
{
    lin_row_state *state = self->state;
    LIN_TRY(find_seams(self, err));
    for (size_t i = 0; self->seam_count > 0 && i < state->block_count; i++) {
        LIN_TRY(lin_row_state_visit(state, &state->blocks[i], LIN_MARGINS, 0, err));
        LIN_TRY(copy_seams(self, &state->blocks[i], LIN_ROW_MARGINS, err));
    }
    for (const seam *each = self->seams; each < self->seams + self->seam_count; each++)
        LIN_TRY(rank_run(self, each->query, each->query + 1, self->seam_margins + each->offset,
                         self->seam_gradients + each->offset, err));
    return LIN_OK;
}

/* ---- Blocks -------------------------------------------------------------------------------- */

static lin_status rank_within(ranker *self, const lin_row_block *block, int64_t first, int64_t end,
                              lin_error *err)
{
    size_t kept = self->host->loans.count, rows = (size_t)(self->starts[end] - self->starts[first]);
    int64_t at = self->starts[first] - block->range.first_row;
    float *margins = NULL;
    lin_gradient *gradients = NULL;
    if (rows == 0) return LIN_OK; /* an empty query weighs nothing */
    LIN_TRY(lin_workspace_take(self->host, rows * sizeof *margins, &margins, err));
    LIN_TRY(lin_workspace_take(self->host, rows * sizeof *gradients, &gradients, err));
    LIN_TRY(lin_workspace_get(block->space, margins, lin_block_margins(block, 0) + at,
                              rows * sizeof *margins, err));
    LIN_TRY(rank_run(self, first, end, margins, gradients, err));
    if (!self->metric)
        LIN_TRY(lin_workspace_put(block->space, lin_block_gradients(block, 0) + at, gradients,
                                  rows * sizeof *gradients, err));
    lin_workspace_release(self->host, kept);
    return LIN_OK;
}

static lin_status rank_block(ranker *self, lin_row_block *block, lin_error *err)
{
    LIN_TRY(lin_row_state_visit(self->state, block, LIN_MARGINS, self->metric ? 0 : LIN_GRADIENTS,
                                err));
    int64_t last = bounds_before(self, block->range.first_row + block->range.rows + 1) - 1;
    for (int64_t first = bounds_before(self, block->range.first_row), end; first < last;
         first = end) {
        end = LIN_MIN(bounds_before(self, self->starts[first] + run_rows(self->state)), last);
        LIN_TRY(rank_within(self, block, first, end, err));
    }
    return self->metric ? LIN_OK : copy_seams(self, block, LIN_ROW_GRADIENTS, err);
}

static lin_status rank_all(ranker *self, const lin_loss *loss, double *out, lin_error *err)
{
    const lin_shards *shards = self->state->shards;
    lin_host_scorer *own = &self->own;
    int64_t count = self->state->targets->all.group_count;
    own->state = (lin_row_state){&own->host, self->state->targets, .outputs = 1};
    LIN_TRY(lin_shards_open(&own->host, shards->items[0].space.task.engine, LIN_HOST, 1, 1, err));
    own->host.ranks = shards->ranks;
    LIN_TRY(lin_scorer_new(&own->state, loss, &own->scorer, err));
    self->host = own->scorer->space;
    LIN_TRY(lin_query_set_weigh(own->scorer, self->starts, count, &self->all, err));
    if (self->metric)
        LIN_TRY(lin_workspace_take_zeros(self->host, (size_t)count * 2 * sizeof(double),
                                         &self->values, err));

    LIN_TRY(rank_seams(self, err));
    for (size_t i = 0; i < self->state->block_count; i++)
        LIN_TRY(rank_block(self, &self->state->blocks[i], err));
    if (!self->metric) return LIN_OK;
    return lin_mean_of_queries(own->scorer, &self->all.weighting, count, self->values, out, err);
}

lin_status lin_rank_runs(lin_scorer *scorer, const lin_metric *metric, double *out, lin_error *err)
{
    ranker self = {.state = scorer->state,
                   .starts = scorer->state->targets->all.group_starts,
                   .metric = metric};
    lin_status status = rank_all(&self, &scorer->loss, out, err);
    lin_host_scorer_close(&self.own);
    return status;
}
