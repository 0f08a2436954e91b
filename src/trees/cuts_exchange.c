/* cuts_exchange.c: the cuts of dense tables that the ranks hold in memory.
 *
 * Each rank sorts a run of the columns, and the others send it their cells, a few columns at a
 * time. That takes a third of the time of counting, but room for whole columns. */
#include "trees/batch_source.h"

#include <stdlib.h>

enum { LEAST_WIDTH = 4, MOST_EXCHANGED_BYTES = 1 << 29, TASK_ROWS = 1 << 14 };
enum { SORTING_BYTES = 32 }; /* at most, for each cell, with its copies in flight */

typedef struct exchange {
    lin_batch_source *source;
    const lin_table *table;
    lin_workspace space;
    int64_t rank_count;
    int64_t width, most_rows; /* of a piece, which is what one rank sends another */
    int64_t offset;           /* of the columns in flight, within each rank's run */
    float *sent, *received;   /* [rank][row][column] */
    const int64_t *rows;      /* of each rank */
} exchange;

static int64_t first_column(const exchange *self, int64_t rank)
{
    return self->table->cols * rank / self->rank_count;
}

static int64_t columns_in_flight(const exchange *self, int64_t rank)
{
    int64_t left = first_column(self, rank + 1) - first_column(self, rank) - self->offset;
    return LIN_MAX(LIN_MIN(left, self->width), 0);
}

static void fill_pieces(void *opaque, size_t task, int worker)
{
    (void)worker;
    const exchange *self = opaque;
    const lin_table table = *self->table;
    int64_t first = (int64_t)task * TASK_ROWS, end = LIN_MIN(first + TASK_ROWS, table.rows);
    for (int64_t rank = 0; rank < self->rank_count; rank++) {
        int64_t column = first_column(self, rank) + self->offset,
                count = columns_in_flight(self, rank);
        float *piece = self->sent + rank * self->most_rows * self->width;
        for (int64_t row = first; row < end; row++)
            for (int64_t i = 0; i < count; i++)
                piece[row * self->width + i] =
                    lin_training_cell(&table, row * table.stride + column + i);
    }
}

static lin_status cut_columns_in_flight(exchange *self, lin_cut_job job, lin_error *err)
{
    lin_ranks *ranks = self->source->ranks;
    int64_t piece = self->most_rows * self->width, rows = 0;
    lin_parallel_for(lin_engine_threads(self->space.task.engine),
                     (size_t)(self->table->rows + TASK_ROWS - 1) / TASK_ROWS, fill_pieces, self);
    LIN_TRY(
        lin_ranks_exchange(ranks, self->sent, self->received, (size_t)piece * sizeof(float), err));
    for (int64_t rank = 0; rank < self->rank_count; rows += self->rows[rank++])
        memmove(self->received + rows * self->width, self->received + rank * piece,
                (size_t)(self->rows[rank] * self->width) * sizeof(float));

    job.table = (lin_table){.rows = rows,
                            .cols = columns_in_flight(self, lin_own_rank(ranks)),
                            .cells = self->received,
                            .stride = self->width,
                            .missing = NAN};
    job.columns += first_column(self, lin_own_rank(ranks)) + self->offset;
    return job.table.cols > 0 ? lin_workspace_run(&self->space, "cut_columns", &job, err) : LIN_OK;
}

static lin_status share_results(exchange *self, const lin_cut_draft *draft, lin_error *err)
{
    const lin_cut_job *job = &draft->job;
    size_t count = (size_t)self->rank_count + 1, *columns = NULL;
    LIN_TRY(lin_workspace_take(&self->space, 2 * count * sizeof *columns, &columns, err));
    size_t *values = columns + count;
    for (size_t rank = 0; rank < count; rank++) {
        int64_t first = first_column(self, (int64_t)rank);
        int64_t value = first < self->table->cols ? job->columns[first].first_value : draft->room;
        columns[rank] = (size_t)first * sizeof *job->columns;
        values[rank] = (size_t)value * sizeof *job->values;
    }
    LIN_TRY(lin_ranks_gather_in_place(self->source->ranks, job->columns, columns, err));
    return lin_ranks_gather_in_place(self->source->ranks, job->values, values, err);
}

static lin_status gather_weights(exchange *self, const float *weights, lin_gathered *out,
                                 lin_error *err)
{
    size_t bytes = (size_t)self->table->rows * sizeof(uint64_t);
    uint64_t *fixed = NULL;
    LIN_TRY(lin_workspace_take(&self->space, bytes + 1, &fixed, err));
    lin_fix_weights(self->source->weights, weights, self->table->rows, fixed);
    return lin_ranks_gather(self->source->ranks, fixed, bytes, out, err);
}

static lin_status fill_draft(exchange *self, const lin_raw_table *whole, lin_cut_draft *draft,
                             lin_error *err)
{
    lin_table all = *whole->table;
    all.rows = self->source->pooled.rows;
    size_t bytes = (size_t)(self->rank_count * self->most_rows * self->width) * sizeof(float);
    LIN_TRY(lin_cut_draft_make_room(draft, &all, NULL, err));
    LIN_TRY(lin_workspace_take(&self->space, bytes, &self->sent, err));
    LIN_TRY(lin_workspace_take(&self->space, bytes, &self->received, err));
    for (; self->offset * self->rank_count < all.cols; self->offset += self->width) {
        LIN_TRY(lin_raw_check_cancel(whole, err));
        LIN_TRY(cut_columns_in_flight(self, draft->job, err));
    }
    LIN_TRY(share_results(self, draft, err));
    lin_cut_draft_take_names(draft, &all);
    return LIN_OK;
}

/* Leaves a width of 0 unless the rows of every rank suit. */
static lin_status choose_width(exchange *self, const lin_binning *binning, lin_error *err)
{
    const lin_table *table = self->table;
    const lin_settings *settings = lin_engine_settings(self->space.task.engine);
    for (int64_t rank = 0; rank < self->rank_count; rank++)
        self->most_rows = LIN_MAX(self->most_rows, self->rows[rank]);
    size_t cells =
        LIN_MIN(settings->host_budget / 4 / SORTING_BYTES, MOST_EXCHANGED_BYTES / sizeof(float));
    self->width = LIN_MIN((int64_t)cells / LIN_MAX(self->most_rows * self->rank_count, 1),
                          LIN_MAX(settings->threads, LEAST_WIDTH));
    self->width = LIN_MIN(self->width, (table->cols - 1) / self->rank_count + 1);
    /* A GPU counts faster than the host sorts. */
    if (binning->batches || table->row_starts || table->on_device || binning->side == LIN_DEVICE)
        self->width = 0;
    return lin_ranks_reduce(self->source->ranks, LIN_COMBINE_MIN, &self->width, 1, err);
}

lin_status lin_cut_by_exchange(lin_raw_table *whole, const lin_binning *binning, lin_value **out,
                               lin_error *err)
{
    lin_batch_source *source = whole->batches;
    exchange self = {.source = source,
                     .table = binning->table,
                     .space = lin_workspace_open(whole->engine, LIN_HOST),
                     .rank_count = lin_rank_count(source->ranks)};
    lin_cut_draft draft = {.space = self.space, .job.max_bin = source->max_bin};
    lin_gathered rows, weights = {0};
    lin_status status =
        lin_ranks_gather(source->ranks, &source->whole.rows, sizeof(int64_t), &rows, err);
    self.rows = (const int64_t *)rows.data;
    if (status == LIN_OK) status = choose_width(&self, binning, err);
    if (status == LIN_OK && self.width > 0) {
        if (source->pooled.weighted)
            status = gather_weights(&self, binning->weights, &weights, err);
        draft.job.weights = (const uint64_t *)weights.data;
        if (status == LIN_OK) status = fill_draft(&self, whole, &draft, err);
        if (status == LIN_OK) status = lin_cut_draft_finish(&draft, whole, out, err);
    }
    lin_workspace_release(&self.space, 0);
    lin_workspace_release(&draft.space, 0);
    lin_gathered_free(&weights);
    lin_gathered_free(&rows);
    return status;
}
