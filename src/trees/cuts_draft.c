/* cuts_draft.c: room for the rule's results, and the lin_cuts that they make. */
#include "trees/bins_source.h"
#include "trees/codecs.h"

#include <stdlib.h>

/* A categorical column has room for one value too many, which shows that there are too many. */
lin_status lin_cut_draft_make_room(lin_cut_draft *draft, const lin_table *table,
                                   const int64_t *column_starts, lin_error *err)
{
    lin_cut_job *job = &draft->job;
    LIN_TRY(lin_workspace_take_zeros(&draft->space, (size_t)table->cols * sizeof *job->columns,
                                     &job->columns, err));
    for (int64_t col = 0; col < table->cols; col++) {
        const lin_column *column = table->columns ? &table->columns[col] : NULL;
        bool categorical = column && column->categorical;
        int64_t room = categorical ? LIN_MOST_CATEGORIES + 1 : job->max_bin;
        if (categorical && column->categories)
            room = LIN_MIN(room, (int64_t)column->category_count + 1);
        room = LIN_MIN(room, column_starts ? column_starts[col + 1] - column_starts[col] + 1
                                           : table->rows);
        job->columns[col] = (lin_column_cuts){
            .first_value = draft->room, .room = (int32_t)room, .categorical = categorical};
        draft->room += room;
    }
    return lin_workspace_take(&draft->space, (size_t)draft->room * sizeof(float), &job->values,
                              err);
}

/* ---- Categories ---------------------------------------------------------------------------- */

void lin_cut_draft_take_names(lin_cut_draft *draft, const lin_table *table)
{
    for (int64_t col = 0; col < table->cols; col++) {
        if (!lin_has_names(table->columns, col)) continue;
        lin_column_cuts *cuts = &draft->job.columns[col];
        cuts->count = (int32_t)LIN_MIN(table->columns[col].category_count, (size_t)cuts->room);
        for (int32_t code = 0; code < cuts->count; code++)
            draft->job.values[cuts->first_value + code] = (float)code;
    }
}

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

lin_status lin_fail_categories(const lin_raw_table *source, int64_t col, lin_error *err)
{
    return lin_fail(err, LIN_ERR_ARGUMENT,
                    "%s has over %d categories\nMerge the rare ones, or drop the column if it "
                    "is an identifier.",
                    lin_raw_column(source, col).text, LIN_MOST_CATEGORIES);
}

/* Bad codes are passed over. Binning meets them next, and can name their row. */
static lin_status describe_column(lin_cut_draft *draft, const lin_raw_table *source, int64_t col,
                                  lin_column *to, lin_error *err)
{
    const lin_column *from = &source->table->columns[col];
    to->categorical = from->categorical;
    to->name = from->name ? strdup(from->name) : NULL;
    if (from->name && !to->name) return lin_fail_memory(err);
    if (!from->categorical) return LIN_OK;

    lin_column_cuts *found = &draft->job.columns[col];
    float *codes = draft->job.values + found->first_value;
    int32_t limit = from->categories ? (int32_t)from->category_count : LIN_CATEGORY_NUMBERS;
    int32_t valid = 0;
    for (int32_t i = 0; i < found->count; i++)
        if (lin_is_code(codes[i], limit)) codes[valid++] = codes[i];
    found->count = valid;
    if (valid > LIN_MOST_CATEGORIES) return lin_fail_categories(source, col, err);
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

static lin_status assemble(lin_cut_draft *draft, const lin_raw_table *source, lin_cuts *cuts,
                           lin_error *err)
{
    const lin_table *table = source->table;
    const lin_cut_job *job = &draft->job;
    cuts->key = source->result_key;
    cuts->feature_count = (int32_t)table->cols;
    cuts->features = calloc((size_t)table->cols, sizeof *cuts->features);
    if (table->columns) cuts->columns = calloc((size_t)table->cols, sizeof *cuts->columns);
    if (!cuts->features || (table->columns && !cuts->columns)) return lin_fail_memory(err);

    for (int64_t col = 0; col < table->cols; col++) {
        const lin_column_cuts *found = &job->columns[col];
        if (cuts->columns) LIN_TRY(describe_column(draft, source, col, &cuts->columns[col], err));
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

lin_status lin_cut_draft_finish(lin_cut_draft *draft, const lin_raw_table *source, lin_value **out,
                                lin_error *err)
{
    lin_cuts *cuts = calloc(1, sizeof *cuts);
    if (!cuts) return lin_fail_memory(err);
    lin_status status = assemble(draft, source, cuts, err);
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
