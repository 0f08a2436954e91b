/* dataset_batches.c: a data set whose rows come from the caller, a batch at a time. */
#include "api/dataset.h"

#include <inttypes.h>
#include <stdlib.h>

static lin_status rewind_fetcher(void *state, lin_error *err)
{
    (void)err;
    lin_fetcher *self = state;
    self->index = self->groups = 0;
    return LIN_OK;
}

/* Groups end with their batch, so each gets an id of its own. */
static lin_status number_groups(lin_fetcher *self, lin_batch *batch, lin_error *err)
{
    const lin_targets *targets = &batch->targets;
    LIN_TRY(lin_reserve(&self->queries.items, &self->queries.capacity, (size_t)targets->rows,
                        sizeof(int64_t), err));
    for (int64_t group = 0; group < targets->group_count; group++)
        for (int64_t i = targets->group_starts[group]; i < targets->group_starts[group + 1]; i++)
            self->queries.items[i] = self->groups + group;
    self->groups += targets->group_count;
    batch->queries = self->queries.items;
    return LIN_OK;
}

static lin_status fetch_next(void *state, lin_batch *out, bool *more, lin_error *err)
{
    lin_fetcher *self = state;
    const lin_dataset *batch = NULL;
    if (self->fetch(self->user, self->index++, &batch) != 0)
        return lin_fail(err, LIN_ERR_IO, "the source failed to give batch %" PRId64, self->index);
    *more = batch != NULL;
    if (!batch) return LIN_OK;
    if (batch->data.batches)
        return lin_fail(err, LIN_ERR_ARGUMENT, "batch %" PRId64 " is itself made of batches",
                        self->index);
    *out = (lin_batch){batch->data.table, batch->data.targets, lin_dataset_owner(batch)->queries};
    if (!out->queries && out->targets.group_starts) LIN_TRY(number_groups(self, out, err));
    out->targets.group_starts = NULL;
    out->targets.group_count = 0;
    return LIN_OK;
}

static lin_status copy_columns(const lin_table *table, lin_dataset *dataset, lin_error *err)
{
    for (int64_t col = 0; table->columns && col < table->cols; col++) {
        const lin_column *column = &table->columns[col];
        LIN_TRY(lin_dataset_set_name(dataset, col, column->name, err));
        if (column->categorical)
            LIN_TRY(lin_dataset_set_categories(dataset, col,
                                               (const char *const *)column->categories,
                                               column->category_count, err));
    }
    return LIN_OK;
}

/* *out gets the columns of the first batch that has rows, or else of the last. */
static lin_status read_columns(lin_fetcher *fetcher, lin_dataset **out, lin_error *err)
{
    for (lin_batch batch = {0}; batch.table.rows == 0;) {
        bool more = false;
        LIN_TRY(fetch_next(fetcher, &batch, &more, err));
        if (!more) break;
        lin_dataset_free(*out);
        LIN_TRY(lin_dataset_new(0, batch.table.cols, out, err));
        LIN_TRY(copy_columns(&batch.table, *out, err));
        (*out)->data.table.missing = batch.table.missing;
    }
    return *out ? LIN_OK : lin_fail(err, LIN_ERR_SHAPE, "the source has no batches");
}

lin_status lin_dataset_from_batches(lin_batch_fn *fetch, void *user, lin_passes passes,
                                    lin_dataset **out, lin_error *err)
{
    *out = NULL;
    if (!fetch) return lin_fail(err, LIN_ERR_ARGUMENT, "the function for batches is NULL");
    if (passes != LIN_PASSES_SEVERAL && passes != LIN_PASSES_ONE)
        return lin_fail(err, LIN_ERR_ARGUMENT, "there is no choice of passes number %d",
                        (int)passes);
    lin_fetcher first = {.fetch = fetch, .user = user};
    lin_status status = read_columns(&first, out, err);
    free(first.queries.items);
    LIN_TRY(lin_dataset_keep_if(status, out));

    lin_fetcher *fetcher = &lin_dataset_owner(*out)->fetcher;
    lin_rereading rereading = passes == LIN_PASSES_ONE ? LIN_REREAD_NEVER : LIN_REREAD_CHECKED;
    *fetcher = (lin_fetcher){
        .batches = {fetcher, rewind_fetcher, fetch_next, rereading}, .fetch = fetch, .user = user};
    (*out)->data.batches = &fetcher->batches;
    return LIN_OK;
}
