/* cuts.c: has a back end cut each column, and makes a lin_cuts of the results. */
#include "trees/bins_source.h"
#include "trees/codecs.h"

#include <inttypes.h>
#include <stdlib.h>

enum { WEIGHT_BITS = 61 };

/* The kernel's arguments and results, on the host. */
typedef struct draft {
    lin_raw_table *source;
    lin_workspace space; /* owns the arrays */
    lin_cut_job job;
    int64_t room; /* in job.values */
} draft;

/* The unit is a power of two, so whole weights stay exact. No positive weight becomes 0. */
static lin_status fix_weights(draft *self, const float *weights, lin_error *err)
{
    int64_t rows = self->source->table->rows, weighed = 0;
    float largest = 0;
    for (int64_t row = 0; row < rows; row++) {
        if (!(weights[row] >= 0) || isinf(weights[row]))
            return lin_fail(err, LIN_ERR_ARGUMENT,
                            "row %" PRId64 " has the weight %g\nWeights must be finite, and not "
                            "negative.",
                            row + 1, weights[row]);
        largest = LIN_MAX(largest, weights[row]);
        weighed += weights[row] > 0;
    }
    if (weighed == 0) return lin_fail(err, LIN_ERR_ARGUMENT, "all weights are zero");

    uint64_t *fixed = NULL;
    LIN_TRY(lin_workspace_take(&self->space, (size_t)rows * sizeof *fixed, &fixed, err));
    double scale = ldexp(1, WEIGHT_BITS - (ilogbf(largest) + 1) - (ilogb((double)weighed) + 1));
    for (int64_t row = 0; row < rows; row++) {
        int64_t units = (int64_t)(weights[row] * scale);
        fixed[row] = (uint64_t)(units > 0 ? units : weights[row] > 0);
    }
    self->job.weights = fixed;
    return LIN_OK;
}

static lin_status count_column_entries(draft *self, lin_error *err)
{
    const lin_table *table = self->source->table;
    int64_t *starts = NULL;
    LIN_TRY(lin_workspace_take_zeros(&self->space, (size_t)(table->cols + 1) * sizeof *starts,
                                     &starts, err));
    for (int64_t i = table->row_starts[0], end = table->row_starts[table->rows]; i < end; i++)
        starts[table->indices[i] + 1]++;
    for (int64_t col = 0; col < table->cols; col++)
        starts[col + 1] += starts[col];
    self->job.column_starts = starts;
    return LIN_OK;
}

/* A categorical column has room for one value too many, which shows that there are too many. */
static lin_status make_room(draft *self, lin_error *err)
{
    const lin_table *table = self->source->table;
    lin_cut_job *job = &self->job;
    LIN_TRY(lin_workspace_take_zeros(&self->space, (size_t)table->cols * sizeof *job->columns,
                                     &job->columns, err));
    for (int64_t col = 0; col < table->cols; col++) {
        const lin_column *column = table->columns ? &table->columns[col] : NULL;
        bool categorical = column && column->categorical;
        int64_t room = categorical ? LIN_MOST_CATEGORIES + 1 : job->max_bin;
        if (categorical && column->categories)
            room = LIN_MIN(room, (int64_t)column->category_count + 1);
        const int64_t *starts = job->column_starts;
        room = LIN_MIN(room, starts ? starts[col + 1] - starts[col] + 1 : table->rows);
        job->columns[col] = (lin_column_cuts){
            .first_value = self->room, .room = (int32_t)room, .categorical = categorical};
        self->room += room;
    }
    return lin_workspace_take(&self->space, (size_t)self->room * sizeof(float), &job->values, err);
}

static lin_status run_kernel(draft *self, lin_workspace *space, lin_error *err)
{
    const lin_cut_job *host = &self->job;
    lin_cut_job job = *host;
    LIN_TRY(lin_raw_view(self->source, space->task.side, &job.table, err));
    if (space->task.side == LIN_HOST) return lin_workspace_run(space, "cut_columns", &job, err);

    size_t column_bytes = (size_t)job.table.cols * sizeof *job.columns;
    size_t value_bytes = (size_t)self->room * sizeof(float);
    LIN_TRY(lin_workspace_share(space, host->weights, (size_t)job.table.rows * sizeof(uint64_t),
                                &job.weights, err));
    LIN_TRY(lin_workspace_share(space, host->columns, column_bytes, &job.columns, err));
    LIN_TRY(lin_workspace_take(space, value_bytes, &job.values, err));
    LIN_TRY(lin_workspace_run(space, "cut_columns", &job, err));
    LIN_TRY(lin_workspace_get(space, host->columns, job.columns, column_bytes, err));
    return lin_workspace_get(space, host->values, job.values, value_bytes, err);
}

static lin_status fill_draft(draft *self, const float *weights, lin_error *err)
{
    lin_raw_table *source = self->source;
    if (weights) LIN_TRY(fix_weights(self, weights, err));
    if (source->table->row_starts) LIN_TRY(count_column_entries(self, err));
    LIN_TRY(make_room(self, err));
    lin_status status = LIN_OK;
    do {
        lin_workspace space = lin_workspace_open(source->engine, source->side);
        status = run_kernel(self, &space, err);
        lin_workspace_release(&space, 0);
    } while (lin_raw_falls_back(source, status));
    return status;
}

/* ---- Categories ---------------------------------------------------------------------------- */

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Gives `to` the names of the codes that were seen, in byte order, and renumbers the codes. */
static lin_status name_categories(const lin_column *from, float *codes, int32_t *count,
                                  lin_column *to, lin_error *err)
{
    char **names = to->categories = calloc((size_t)*count + 1, sizeof *names);
    if (!names) return lin_fail_memory(err);
    for (int32_t i = 0; i < *count; i++)
        names[i] = from->categories[(int32_t)codes[i]];
    qsort(names, (size_t)*count, sizeof *names, compare_names);
    for (int32_t i = 0; i < *count; i++) {
        size_t kept = to->category_count;
        if (kept > 0 && !strcmp(names[i], names[kept - 1])) continue;
        names[kept] = strdup(names[i]);
        if (!names[kept]) return lin_fail_memory(err);
        codes[kept] = (float)kept;
        to->category_count++;
    }
    *count = (int32_t)to->category_count;
    return LIN_OK;
}

/* Bad codes are passed over. Binning meets them next, and can name their row. */
static lin_status describe_column(draft *self, int64_t col, lin_column *to, lin_error *err)
{
    const lin_column *from = &self->source->table->columns[col];
    to->categorical = from->categorical;
    to->name = from->name ? strdup(from->name) : NULL;
    if (from->name && !to->name) return lin_fail_memory(err);
    if (!from->categorical) return LIN_OK;

    lin_column_cuts *found = &self->job.columns[col];
    float *codes = self->job.values + found->first_value;
    int32_t limit = from->categories ? (int32_t)from->category_count : LIN_CATEGORY_NUMBERS;
    int32_t valid = 0;
    for (int32_t i = 0; i < found->count; i++)
        if (lin_is_code(codes[i], limit)) codes[valid++] = codes[i];
    found->count = valid;
    if (valid > LIN_MOST_CATEGORIES)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "%s has over %d categories\nMerge the rare ones, or drop the column if it "
                        "is an identifier.",
                        lin_raw_column(self->source, col).text, LIN_MOST_CATEGORIES);
    return from->categories ? name_categories(from, codes, &found->count, to, err) : LIN_OK;
}

/* ---- The result ---------------------------------------------------------------------------- */

static void free_cuts(void *object)
{
    lin_cuts *cuts = object;
    for (int32_t col = 0; cuts->columns && col < cuts->feature_count; col++) {
        lin_column *column = &cuts->columns[col];
        for (size_t code = 0; code < column->category_count; code++)
            free(column->categories[code]);
        free(column->categories);
        free(column->name);
    }
    free(cuts->columns);
    free(cuts->features);
    free(cuts->values);
    free(cuts);
}

static lin_feature feature_of(const lin_column_cuts *found, const float *values, int64_t first_bin)
{
    int32_t zero_bin = lin_search_cuts(values, found->count, 0);
    if (found->categorical && (found->count == 0 || values[0] != 0)) zero_bin = found->count;
    return (lin_feature){.first_bin = first_bin,
                         .value_bins = found->count,
                         .zero_bin = zero_bin,
                         .implicit_bin = zero_bin,
                         .has_missing = found->has_missing || found->categorical,
                         .categorical = found->categorical};
}

static lin_status assemble(draft *self, lin_cuts *cuts, lin_error *err)
{
    const lin_table *table = self->source->table;
    const lin_cut_job *job = &self->job;
    cuts->key = self->source->result_key;
    cuts->feature_count = (int32_t)table->cols;
    cuts->features = calloc((size_t)table->cols, sizeof *cuts->features);
    if (table->columns) cuts->columns = calloc((size_t)table->cols, sizeof *cuts->columns);
    if (!cuts->features || (table->columns && !cuts->columns)) return lin_fail_memory(err);

    for (int64_t col = 0; col < table->cols; col++) {
        const lin_column_cuts *found = &job->columns[col];
        if (cuts->columns) LIN_TRY(describe_column(self, col, &cuts->columns[col], err));
        cuts->features[col] = feature_of(found, job->values + found->first_value, cuts->total_bins);
        cuts->total_bins += lin_feature_bins(&cuts->features[col]);
    }
    cuts->values = malloc((size_t)(cuts->total_bins + 1) * sizeof(float));
    if (!cuts->values) return lin_fail_memory(err);
    for (int64_t col = 0; col < table->cols; col++) {
        const lin_feature *feature = &cuts->features[col];
        float *values = cuts->values + feature->first_bin;
        memcpy(values, job->values + job->columns[col].first_value,
               (size_t)feature->value_bins * sizeof(float));
        if (feature->has_missing) values[feature->value_bins] = NAN;
    }
    return LIN_OK;
}

lin_status lin_make_cuts(lin_raw_table *source, const float *weights, int max_bin, lin_value **out,
                         lin_error *err)
{
    lin_cuts *cuts = calloc(1, sizeof *cuts);
    if (!cuts) return lin_fail_memory(err);
    draft self = {.source = source,
                  .space = lin_workspace_open(source->engine, LIN_HOST),
                  .job.max_bin = max_bin};
    lin_status status = fill_draft(&self, weights, err);
    if (status == LIN_OK) status = assemble(&self, cuts, err);
    lin_workspace_release(&self.space, 0);
    if (status == LIN_OK) status = lin_warn_of_collapse(source, cuts, weights, max_bin, err);
    if (status != LIN_OK) {
        free_cuts(cuts);
        return status;
    }
    return lin_value_of_cuts(cuts, out, err);
}

lin_status lin_value_of_cuts(lin_cuts *cuts, lin_value **out, lin_error *err)
{
    size_t bytes = (size_t)cuts->total_bins * sizeof(float) +
                   (size_t)cuts->feature_count * sizeof(lin_feature);
    LIN_TRY(lin_opaque_new(cuts, bytes, free_cuts, out, err));
    (*out)->opaque.codec = &lin_cuts_codec;
    return LIN_OK;
}
