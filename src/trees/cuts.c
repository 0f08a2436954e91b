/* cuts.c: the cuts of a table that is at hand, for which a back end sorts each column. */
#include "trees/bins_source.h"

/* About the most that a device sorts at once, and that a thread of the host gathers. */
enum { DEVICE_SORT_BYTES = 768 << 20, GATHERED_BYTES = 32 << 20 };

static lin_status fix_weights(lin_cut_draft *draft, lin_raw_table *source, const float *weights,
                              lin_error *err)
{
    int64_t rows = source->table->rows;
    lin_weight_range range = {0};
    uint64_t *fixed = NULL;
    LIN_TRY(lin_weight_range_add(&range, weights, 0, rows, err));
    LIN_TRY(lin_weight_range_check(range, err));
    LIN_TRY(lin_workspace_take(&draft->space, (size_t)rows * sizeof *fixed, &fixed, err));
    lin_fix_weights(range, weights, rows, fixed);
    draft->job.weights = fixed;
    return LIN_OK;
}

static lin_status count_column_entries(lin_cut_draft *draft, lin_raw_table *source, lin_error *err)
{
    const lin_table *table = source->table;
    int64_t *starts = NULL;
    LIN_TRY(lin_workspace_take_zeros(&draft->space, (size_t)(table->cols + 1) * sizeof *starts,
                                     &starts, err));
    for (int64_t i = table->row_starts[0], end = table->row_starts[table->rows]; i < end; i++)
        starts[table->indices[i] + 1]++;
    for (int64_t col = 0; col < table->cols; col++)
        starts[col + 1] += starts[col];
    draft->job.column_starts = starts;
    return LIN_OK;
}

static bool is_cancelled(const void *source)
{
    lin_error unused;
    return lin_raw_check_cancel(source, &unused) != LIN_OK;
}

static lin_status run_kernel(lin_cut_draft *draft, lin_raw_table *source, lin_workspace *space,
                             lin_error *err)
{
    const lin_cut_job *host = &draft->job;
    lin_cut_job job = *host;
    job.is_cancelled = is_cancelled;
    job.source = source;
    LIN_TRY(lin_raw_view(source, space->task.side, &job.table, err));
    if (space->task.side == LIN_HOST) return lin_workspace_run(space, "cut_columns", &job, err);

    size_t column_bytes = (size_t)job.table.cols * sizeof *job.columns;
    size_t value_bytes = (size_t)draft->room * sizeof(float);
    LIN_TRY(lin_workspace_share(space, host->weights, (size_t)job.table.rows * sizeof(uint64_t),
                                &job.weights, err));
    LIN_TRY(lin_workspace_share(space, host->columns, column_bytes, &job.columns, err));
    LIN_TRY(lin_workspace_take(space, value_bytes, &job.values, err));
    LIN_TRY(lin_workspace_run(space, "cut_columns", &job, err));
    LIN_TRY(lin_workspace_get(space, host->columns, job.columns, column_bytes, err));
    return lin_workspace_get(space, host->values, job.values, value_bytes, err);
}

static lin_status fill_draft(lin_cut_draft *draft, lin_raw_table *source, const float *weights,
                             lin_error *err)
{
    if (weights) LIN_TRY(fix_weights(draft, source, weights, err));
    if (source->table->row_starts) LIN_TRY(count_column_entries(draft, source, err));
    LIN_TRY(lin_cut_draft_make_room(draft, source->table, draft->job.column_starts, err));
    lin_status status = LIN_OK;
    do {
        lin_workspace space = lin_workspace_open(source->engine, source->side);
        status = run_kernel(draft, source, &space, err);
        lin_workspace_release(&space, 0);
    } while (lin_raw_falls_back(source, status));
    return status == LIN_OK ? lin_raw_check_cancel(source, err) : status;
}

static lin_status warn_of_collapse(lin_raw_table *source, const lin_cuts *cuts,
                                   const float *weights, int max_bin, lin_error *err)
{
    lin_collapse_search search = {.cuts = cuts, .max_bin = max_bin};
    lin_status status = lin_collapse_search_add(&search, source, weights, err);
    if (status == LIN_OK) lin_collapse_search_warn(&search, source);
    lin_collapse_search_free(&search);
    return status;
}

lin_status lin_make_cuts(lin_raw_table *source, const float *weights, int max_bin, lin_value **out,
                         lin_error *err)
{
    lin_cut_draft draft = {.space = lin_workspace_open(source->engine, LIN_HOST),
                           .job.max_bin = max_bin};
    lin_value *cuts = NULL;
    lin_status status = fill_draft(&draft, source, weights, err);
    if (status == LIN_OK) status = lin_cut_draft_finish(&draft, source, &cuts, err);
    lin_workspace_release(&draft.space, 0);
    if (status == LIN_OK)
        status = warn_of_collapse(source, cuts->opaque.object, weights, max_bin, err);
    if (status == LIN_OK)
        *out = cuts;
    else
        lin_value_release(cuts);
    return status;
}

bool lin_sorting_crowds(const lin_raw_table *source, bool weighted)
{
    const lin_table *table = source->table;
    double budget = (double)lin_memory_used(lin_engine_memory(source->engine), source->side).budget;
    double rows = (double)table->rows, cells = (double)lin_stored_cells(table);
    if (table->row_starts) return 8 * cells > budget / 2;
    double raw = rows * (double)table->stride * (double)lin_cell_bytes(table->type);
    if (table->on_device == (source->side == LIN_DEVICE)) raw = 0;
    if (source->side == LIN_DEVICE) {
        double item = weighted ? 32 : 16;
        return raw + fmax(fmin(item * cells, DEVICE_SORT_BYTES), item * rows) > budget * 7 / 8;
    }
    double threads = lin_engine_settings(source->engine)->threads;
    return raw + threads * rows * (weighted ? 24 : 8) + fmin(threads * GATHERED_BYTES, cells) >
           budget / 2;
}
