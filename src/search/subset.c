#include "search/subset.h"

#include "search/take_rows.h"
#include "trees/bins.h"

#include <string.h>

/* ---- Gathering ----------------------------------------------------------------------------- */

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

static int64_t first_cell(const lin_table *table, int64_t row)
{
    return table->row_starts ? table->row_starts[row] : row * table->cols;
}

/* On the host, and a run of adjacent rows at a time. */
static lin_status copy_rows(const lin_subset *subset, const int32_t *rows, int64_t count,
                            char *cells, int32_t *indices, lin_error *err)
{
    const lin_table *whole = subset->whole;
    const lin_cell_source *source = subset->gathering.source;
    size_t size = lin_cell_size(whole);
    for (int64_t i = 0, end = 1; i < count; i = end++) {
        while (end < count && rows[end] == rows[end - 1] + 1)
            end++;
        int64_t first = first_cell(whole, rows[i]);
        size_t length = (size_t)(first_cell(whole, rows[i] + end - i) - first);
        if (length == 0) continue;
        if (source)
            LIN_TRY(source->read(source->state, first, (int64_t)length, cells, indices, err));
        else
            memcpy(cells, (const char *)whole->cells + (size_t)first * size, length * size);
        cells += length * size;
        if (!indices) continue;
        if (!source) memcpy(indices, whole->indices + first, length * sizeof *indices);
        indices += length;
    }
    return LIN_OK;
}

static lin_status take_dense(lin_subset *subset, lin_table *table, const int32_t *rows,
                             lin_error *err)
{
    lin_workspace *space = &subset->cells;
    if (subset->gathering.source) {
        char *cells = NULL;
        LIN_TRY(lin_workspace_take(
            space, (size_t)(table->rows * table->cols + 1) * lin_cell_size(table), &cells, err));
        table->cells = cells;
        return copy_rows(subset, rows, table->rows, cells, NULL, err);
    }
    int64_t words = (int64_t)(lin_cell_size(table) / sizeof(float));
    lin_take_job job = {
        .count = table->rows, .width = table->cols * words, .stride = table->stride * words};
    table->stride = table->cols;
    LIN_TRY(lin_workspace_share(space, rows, (size_t)job.count * sizeof *rows, &job.rows, err));
    return take(space, job, &table->cells, err);
}

static lin_status take_sparse(lin_subset *subset, lin_table *table, const int32_t *rows,
                              lin_error *err)
{
    lin_workspace *space = &subset->cells;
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
    table->cells = cells;
    table->indices = indices;
    table->row_starts = starts;
    return copy_rows(subset, rows, table->rows, cells, indices, err);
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

/* They replace those gathered before. */
static lin_status take_cells(lin_subset *subset, int64_t first, int64_t count, lin_table *out,
                             lin_error *err)
{
    lin_workspace_release(&subset->cells, 0);
    subset->cells =
        lin_workspace_open(subset->engine, subset->whole->on_device ? LIN_DEVICE : LIN_HOST);
    *out = *subset->whole;
    out->rows = count;
    out->key = NULL;
    LIN_TRY((out->row_starts ? take_sparse : take_dense)(subset, out, subset->rows + first, err));
    return lin_workspace_record(&subset->cells, "fold", err);
}

/* ---- In batches ---------------------------------------------------------------------------- */

static lin_status rewind_rows(void *state, lin_error *err)
{
    (void)err;
    lin_subset *subset = state;
    subset->next_row = 0;
    return LIN_OK;
}

static lin_targets targets_from(lin_targets all, int64_t first, int64_t count)
{
    return (lin_targets){
        .rows = count,
        .columns = all.columns,
        .labels = all.labels + first * all.columns,
        .weights = all.weights ? all.weights + first : NULL,
        .base_margins = all.base_margins ? all.base_margins + first * all.margin_columns : NULL,
        .margin_columns = all.margin_columns};
}

static lin_status next_rows(void *state, lin_batch *out, bool *more, lin_error *err)
{
    lin_subset *subset = state;
    const lin_targets *all = &subset->data.targets;
    int64_t first = subset->next_row,
            count = LIN_MIN(subset->gathering.batch_rows, all->rows - first);
    *more = count > 0;
    if (!*more) {
        lin_workspace_release(&subset->cells, 0);
        return LIN_OK;
    }
    subset->next_row += count;
    *out = (lin_batch){.targets = targets_from(*all, first, count)};
    LIN_TRY(take_cells(subset, first, count, &out->table, err));
    if (!all->group_starts) return LIN_OK;
    int64_t *queries = NULL;
    LIN_TRY(lin_workspace_take(&subset->cells, (size_t)count * sizeof *queries, &queries, err));
    for (int64_t i = 0; i < count; i++)
        queries[i] = lin_query_of(all, first + i);
    out->queries = queries;
    return LIN_OK;
}

/* ---- Either way ---------------------------------------------------------------------------- */

lin_status lin_subset_open(lin_subset *subset, lin_engine *engine, const lin_data_set *whole,
                           const lin_row_list *rows, lin_gathering gathering, lin_error *err)
{
    int64_t count = (int64_t)rows->count;
    *subset = (lin_subset){.engine = engine,
                           .data = {.table = {.rows = count,
                                              .cols = whole->table.cols,
                                              .missing = whole->table.missing,
                                              .absent_missing = whole->table.absent_missing,
                                              .columns = whole->table.columns},
                                    .targets = whole->targets},
                           .whole = &whole->table,
                           .rows = rows->items,
                           .targets = lin_workspace_open(engine, LIN_HOST),
                           .batches = {.state = subset, .rewind = rewind_rows, .next = next_rows},
                           .gathering = gathering};
    lin_data_set *data = &subset->data;
    data->targets.rows = count;
    LIN_TRY(take_targets(&subset->targets, &whole->targets, &data->targets, rows->items, err));
    if (gathering.source) subset->batches.rereading = LIN_REREAD_TRUSTED;
    if (gathering.batch_rows > 0 && count > gathering.batch_rows) {
        data->batches = &subset->batches;
        return LIN_OK;
    }
    LIN_TRY(take_cells(subset, 0, count, &data->table, err));
    LIN_TRY(lin_table_key(engine, &data->table, &subset->key, err));
    data->table.key = &subset->key;
    return LIN_OK;
}

void lin_subset_close(lin_subset *subset)
{
    lin_workspace_release(&subset->cells, 0);
    lin_workspace_release(&subset->targets, 0);
}

lin_status lin_subset_predict(lin_subset *subset, const lin_model *model, lin_prediction kind,
                              float *out, lin_error *err)
{
    const lin_data_set *data = &subset->data;
    lin_batch batch = {.table = data->table, .targets = data->targets};
    subset->next_row = 0;
    for (int64_t row = 0; row < data->targets.rows; row += batch.table.rows) {
        bool more = true;
        if (data->batches) LIN_TRY(next_rows(subset, &batch, &more, err));
        lin_predicting request = {.table = &batch.table,
                                  .kind = kind,
                                  .base_margins = batch.targets.base_margins,
                                  .out = out + row * lin_model_describe(model)->outputs};
        LIN_TRY(lin_model_predict(subset->engine, model, &request, err));
    }
    return LIN_OK;
}
