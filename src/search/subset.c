#include "search/subset.h"

#include "search/take_rows.h"
#include "trees/bins.h"

#include <string.h>

/* Replaces the address at `cells` with that of the chosen rows. NULL stays NULL. */
static lin_status take(lin_workspace *space, lin_take_job job, void *cells, lin_error *err)
{
    memcpy(&job.from, cells, sizeof job.from);
    if (!job.from) return LIN_OK;
    LIN_TRY(
        lin_workspace_take(space, (size_t)(job.count * job.width) * sizeof(float), &job.to, err));
    memcpy(cells, &job.to, sizeof job.to);
    return lin_workspace_run(space, "take_rows", &job, err);
}

static lin_status take_dense(lin_workspace *space, lin_table *table, const int32_t *rows,
                             lin_error *err)
{
    int64_t words = (int64_t)(lin_cell_size(table) / sizeof(float));
    lin_take_job job = {
        .count = table->rows, .width = table->cols * words, .stride = table->stride * words};
    table->stride = table->cols;
    LIN_TRY(lin_workspace_share(space, rows, (size_t)job.count * sizeof *rows, &job.rows, err));
    return take(space, job, &table->cells, err);
}

static lin_status take_sparse(lin_workspace *space, lin_table *table, const int32_t *rows,
                              lin_error *err)
{
    size_t size = lin_cell_size(table), count = (size_t)table->rows;
    int64_t *starts = NULL;
    LIN_TRY(lin_workspace_take(space, (count + 1) * sizeof *starts, &starts, err));
    starts[0] = 0;
    for (size_t i = 0; i < count; i++)
        starts[i + 1] = starts[i] + table->row_starts[rows[i] + 1] - table->row_starts[rows[i]];

    char *cells = NULL;
    int32_t *indices = NULL;
    LIN_TRY(lin_workspace_take(space, (size_t)(starts[count] + 1) * size, &cells, err));
    LIN_TRY(
        lin_workspace_take(space, (size_t)(starts[count] + 1) * sizeof *indices, &indices, err));
    for (size_t i = 0; i < count; i++) {
        size_t from = (size_t)table->row_starts[rows[i]], to = (size_t)starts[i];
        size_t entries = (size_t)(starts[i + 1] - starts[i]);
        if (entries == 0) continue;
        memcpy(cells + to * size, (const char *)table->cells + from * size, entries * size);
        memcpy(indices + to, table->indices + from, entries * sizeof *indices);
    }
    table->cells = cells;
    table->indices = indices;
    table->row_starts = starts;
    return LIN_OK;
}

static lin_status take_queries(lin_workspace *space, const lin_targets *whole, lin_targets *targets,
                               const int32_t *rows, lin_error *err)
{
    int64_t *starts = NULL, count = 0;
    LIN_TRY(lin_workspace_take(space, (size_t)(targets->rows + 1) * sizeof *starts, &starts, err));
    for (starts[0] = 0; starts[count] < targets->rows; count++) {
        const int64_t *query = whole->group_starts + lin_query_of(whole, rows[starts[count]]);
        starts[count + 1] = starts[count] + query[1] - query[0];
    }
    targets->group_starts = starts;
    targets->group_count = count;
    return LIN_OK;
}

static lin_status take_targets(lin_workspace *space, const lin_targets *whole, lin_targets *targets,
                               const int32_t *rows, lin_error *err)
{
    const float **arrays[] = {&targets->labels, &targets->weights, &targets->base_margins};
    const int widths[] = {targets->columns, 1, targets->margin_columns};
    for (size_t i = 0; i < LIN_COUNT(arrays); i++) {
        lin_take_job job = {
            .rows = rows, .count = targets->rows, .width = widths[i], .stride = widths[i]};
        LIN_TRY(take(space, job, arrays[i], err));
    }
    return whole->group_starts ? take_queries(space, whole, targets, rows, err) : LIN_OK;
}

lin_status lin_subset_open(lin_subset *subset, lin_engine *engine, const lin_data_set *whole,
                           const int32_t *rows, size_t count, lin_error *err)
{
    *subset = (lin_subset){
        .data = *whole,
        .cells = lin_workspace_open(engine, whole->table.on_device ? LIN_DEVICE : LIN_HOST),
        .targets = lin_workspace_open(engine, LIN_HOST)};
    lin_table *table = &subset->data.table;
    table->rows = subset->data.targets.rows = (int64_t)count;
    table->key = NULL;
    LIN_TRY(take_targets(&subset->targets, &whole->targets, &subset->data.targets, rows, err));
    LIN_TRY((table->row_starts ? take_sparse : take_dense)(&subset->cells, table, rows, err));
    return lin_workspace_record(&subset->cells, "fold", err);
}

lin_status lin_subset_key(lin_subset *subset, lin_error *err)
{
    LIN_TRY(lin_table_key(subset->cells.task.engine, &subset->data.table, &subset->key, err));
    subset->data.table.key = &subset->key;
    return LIN_OK;
}

void lin_subset_close(lin_subset *subset)
{
    lin_workspace_release(&subset->cells, 0);
    lin_workspace_release(&subset->targets, 0);
}
