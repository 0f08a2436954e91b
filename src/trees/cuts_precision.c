/* cuts_precision.c: finds the float64 columns that lose bins by being compared as float32.
 *
 * Any long column of measurements has a few values that meet in float32. That costs nothing while
 * the column fills all its bins, so only the others are searched. */
#include "trees/bins_source.h"

#include <stdlib.h>

enum { BLOCK_ROWS = 4096, MOST_WARNINGS = 10 };

typedef struct collapse_job {
    lin_table table;
    const lin_cuts *cuts;
    const float *weights;
    int max_bin;
    _Atomic uint64_t *witnesses; /* for each bin, the inverted bits of a value seen in it, or 0 */
    atomic_bool *collapsed;      /* for each column */
} collapse_job;

static bool has_bins_to_spare(const collapse_job *job, int64_t col)
{
    const lin_feature *feature = &job->cuts->features[col];
    return !feature->categorical && feature->value_bins > 0 &&
           lin_feature_bins(feature) < job->max_bin;
}

static void witness(const collapse_job *job, int64_t col, double value)
{
    const lin_feature *feature = &job->cuts->features[col];
    const float *values = job->cuts->values + feature->first_bin;
    int32_t bin = lin_search_cuts(values, feature->value_bins, (float)value);
    if (values[bin] != (float)value) return;

    uint64_t bits = 0;
    value += 0.0;
    memcpy(&bits, &value, sizeof bits);
    _Atomic uint64_t *slot = &job->witnesses[feature->first_bin + bin];
    uint64_t seen = atomic_load_explicit(slot, memory_order_relaxed);
    if (seen == 0 && atomic_compare_exchange_strong(slot, &seen, ~bits)) return;
    if (seen != ~bits && !atomic_load(&job->collapsed[col])) atomic_store(&job->collapsed[col], 1);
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
            if (has_bins_to_spare(job, col)) witness(job, col, cells[i]);
        }
    }
}

static void warn(lin_raw_table *source, const collapse_job *job)
{
    size_t count = 0;
    for (int64_t col = 0; col < job->table.cols; col++)
        if (job->collapsed[col] && ++count <= MOST_WARNINGS)
            lin_engine_warn(source->engine,
                            "%s has distinct values that are equal as float32, which trees "
                            "compare; subtract an offset or rescale it to tell them apart",
                            lin_raw_column(source, col).text);
    if (count > MOST_WARNINGS)
        lin_engine_warn(source->engine, "%zu more columns have values that are equal as float32",
                        count - MOST_WARNINGS);
}

lin_status lin_warn_of_collapse(lin_raw_table *source, const lin_cuts *cuts, const float *weights,
                                int max_bin, lin_error *err)
{
    if (source->table->type != LIN_FLOAT64) return LIN_OK;
    collapse_job job = {.cuts = cuts, .weights = weights, .max_bin = max_bin};
    int32_t col = 0;
    while (col < cuts->feature_count && !has_bins_to_spare(&job, col))
        col++;
    if (col == cuts->feature_count) return LIN_OK;

    LIN_TRY(lin_raw_view(source, LIN_HOST, &job.table, err));
    job.witnesses = calloc((size_t)cuts->total_bins, sizeof *job.witnesses);
    job.collapsed = calloc((size_t)cuts->feature_count, sizeof *job.collapsed);
    bool allocated = job.witnesses && job.collapsed;
    if (allocated) {
        lin_parallel_for(lin_engine_threads(source->engine),
                         (size_t)(job.table.rows + BLOCK_ROWS - 1) / BLOCK_ROWS, search_block,
                         &job);
        warn(source, &job);
    }
    free((void *)job.witnesses);
    free((void *)job.collapsed);
    return allocated ? LIN_OK : lin_fail_memory(err);
}
