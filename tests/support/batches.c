#include "support/batches.h"

#include <stdlib.h>

static lin_status rewind_batches(void *state, lin_error *err)
{
    (void)err;
    test_batches *self = state;
    self->passes++;
    self->given = self->next_row = 0;
    return LIN_OK;
}

static lin_status next_batch(void *state, lin_batch *out, bool *more, lin_error *err)
{
    (void)err;
    test_batches *self = state;
    int64_t first = self->next_row, turns = MOST_BATCH_SIZES;
    *more = first < self->table.rows;
    if (!*more) return LIN_OK;
    while (turns > 1 && self->sizes[turns - 1] == 0)
        turns--;
    int64_t rows = LIN_MIN(self->sizes[self->given % turns], self->table.rows - first);
    *out = (lin_batch){self->table, self->targets, self->queries ? self->queries + first : NULL};

    lin_table *table = &out->table;
    lin_targets *targets = &out->targets;
    table->rows = targets->rows = rows;
    if (table->row_starts)
        table->row_starts += first;
    else
        table->cells = (const char *)table->cells +
                       (size_t)(first * table->stride) * lin_cell_bytes(table->type);
    if (targets->labels) targets->labels += first * targets->columns;
    if (targets->weights) targets->weights += first;
    if (targets->base_margins) targets->base_margins += first * targets->margin_columns;
    targets->group_starts = NULL;
    self->given++;
    if (self->alter) self->alter(self, out);
    self->next_row += rows;
    return LIN_OK;
}

const lin_batches *test_batches_open(test_batches *self)
{
    const int64_t *starts = self->targets.group_starts;
    if (starts) self->queries = calloc((size_t)self->table.rows + 1, sizeof *self->queries);
    for (int64_t query = 0; self->queries && starts && query < self->targets.group_count; query++)
        for (int64_t row = starts[query]; row < starts[query + 1]; row++)
            self->queries[row] = -query;
    self->batches = (lin_batches){self, rewind_batches, next_batch, self->rereading};
    return &self->batches;
}

void test_batches_close(test_batches *self)
{
    free(self->queries);
    self->queries = NULL;
}
