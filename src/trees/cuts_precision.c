/* cuts_precision.c: finds the float64 columns that lose bins by being compared as float32.
 *
 * Any long column of measurements has a few values that meet in float32. That costs nothing while
 * the column fills all its bins, so only the others are searched. */
#include "trees/bins_source.h"

#include <stdlib.h>

enum { BLOCK_ROWS = 4096, MOST_WARNINGS = 10 };

typedef struct collapse_job {
    lin_collapse_search *search;
    lin_table table;
    const float *weights;
} collapse_job;

static bool has_bins_to_spare(const lin_collapse_search *search, int64_t col)
{
    const lin_feature *feature = &search->cuts->features[col];
    return !feature->categorical && feature->value_bins > 0 &&
           lin_feature_bins(feature) < search->max_bin;
}

static void witness(const lin_collapse_search *search, int64_t col, double value)
{
    const lin_feature *feature = &search->cuts->features[col];
    const float *values = search->cuts->values + feature->first_bin;
    int32_t bin = lin_search_cuts(values, feature->value_bins, (float)value);
    if (values[bin] != (float)value) return;

    uint64_t bits = 0;
    value += 0.0;
    memcpy(&bits, &value, sizeof bits);
    _Atomic uint64_t *slot = &search->witnesses[feature->first_bin + bin];
    uint64_t seen = atomic_load_explicit(slot, memory_order_relaxed);
    if (seen == 0 && atomic_compare_exchange_strong(slot, &seen, ~bits)) return;
    if (seen != ~bits && !atomic_load(&search->collapsed[col]))
        atomic_store(&search->collapsed[col], 1);
}

static void search_block(void *opaque, size_t block, int worker)
{
    (void)worker;
    const collapse_job *job = opaque;
    const lin_table *table = &job->table;
    const double *cells = table->cells;
    const int64_t *starts = table->row_starts;
    int64_t first_row = (int64_t)block * BLOCK_ROWS;
    for (int64_t row = first_row; row < LIN_MIN(first_row + BLOCK_ROWS, table->rows); row++) {
        if (job->weights && job->weights[row] == 0) continue;
        int64_t first = starts ? starts[row] : row * table->stride;
        int64_t end = starts ? starts[row + 1] : first + table->cols;
        for (int64_t i = first; i < end; i++) {
            int64_t col = starts ? table->indices[i] : i - first;
            if (has_bins_to_spare(job->search, col)) witness(job->search, col, cells[i]);
        }
    }
}

lin_status lin_collapse_search_add(lin_collapse_search *search, lin_raw_table *rows,
                                   const float *weights, lin_error *err)
{
    const lin_cuts *cuts = search->cuts;
    if (rows->table->type != LIN_FLOAT64) return LIN_OK;
    int32_t col = 0;
    while (col < cuts->feature_count && !has_bins_to_spare(search, col))
        col++;
    if (col == cuts->feature_count) return LIN_OK;

    if (!search->collapsed) {
        search->witnesses = calloc((size_t)cuts->total_bins, sizeof *search->witnesses);
        search->collapsed = calloc((size_t)cuts->feature_count, sizeof *search->collapsed);
    }
    if (!search->witnesses || !search->collapsed) return lin_fail_memory(err);
    collapse_job job = {.search = search, .weights = weights};
    LIN_TRY(lin_raw_view(rows, LIN_HOST, &job.table, err));
    lin_parallel_for(lin_engine_threads(rows->engine),
                     (size_t)(job.table.rows + BLOCK_ROWS - 1) / BLOCK_ROWS, search_block, &job);
    return LIN_OK;
}

void lin_warn_of_collapse(lin_engine *engine, const lin_table *table, int64_t col)
{
    lin_engine_warn(engine,
                    "%s has distinct values that are equal as float32, which trees compare; "
                    "subtract an offset or rescale it to tell them apart",
                    lin_raw_column(&(lin_raw_table){.table = table}, col).text);
}

void lin_collapse_search_warn(const lin_collapse_search *search, const lin_raw_table *source)
{
    size_t count = 0;
    for (int64_t col = 0; search->collapsed && col < search->cuts->feature_count; col++)
        if (search->collapsed[col] && ++count <= MOST_WARNINGS)
            lin_warn_of_collapse(source->engine, source->table, col);
    if (count > MOST_WARNINGS)
        lin_engine_warn(source->engine, "%zu more columns have values that are equal as float32",
                        count - MOST_WARNINGS);
}

void lin_collapse_search_free(lin_collapse_search *search)
{
    free((void *)search->witnesses);
    free((void *)search->collapsed);
}
