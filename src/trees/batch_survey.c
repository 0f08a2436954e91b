/* batch_survey.c: the first pass over batches, which keeps their targets and learns their shape. */
#include "trees/batch_source.h"

#include "engine/run.h"

#include <stdlib.h>

enum { SAMPLED_CELLS = 1 << 15 }; /* of each slice */

/* ---- Targets ------------------------------------------------------------------------------- */

static lin_status store(lin_memory *memory, const float *values, int columns, int64_t rows,
                        lin_strip **strip, lin_error *err)
{
    if (!values) return LIN_OK;
    if (!*strip) LIN_TRY(lin_strip_new(memory, (size_t)columns * sizeof(float), strip, err));
    return lin_strip_append(*strip, values, rows, err);
}

static lin_status store_targets(lin_batch_source *source, const lin_slice *slice, lin_error *err)
{
    lin_memory *memory = lin_engine_memory(slice->raw.engine);
    const lin_targets *own = &slice->batch.targets;
    lin_stored_targets *all = source->targets;
    if (!own->labels) return lin_fail(err, LIN_ERR_ARGUMENT, "the batches have no labels");
    all->rows += own->rows;
    all->columns = own->columns;
    all->margin_columns = own->margin_columns;
    LIN_TRY(store(memory, own->labels, own->columns, own->rows, &all->labels, err));
    LIN_TRY(store(memory, own->weights, 1, own->rows, &all->weights, err));
    LIN_TRY(
        store(memory, own->base_margins, own->margin_columns, own->rows, &all->base_margins, err));
    if (!slice->batch.queries) return LIN_OK;
    return lin_query_list_add(&source->queries, slice->batch.queries, own->rows, err);
}

void lin_stored_targets_free(lin_stored_targets *targets)
{
    lin_strip_free(targets->labels);
    lin_strip_free(targets->weights);
    lin_strip_free(targets->base_margins);
    free(targets->group_starts);
    *targets = (lin_stored_targets){0};
}

/* ---- Categories ---------------------------------------------------------------------------- */

/* Bad codes are passed over. Binning meets them later, and can name their row. */
static lin_status add_names(const lin_slice *slice, const lin_table *table, int64_t col, bool *seen,
                            lin_names *names, lin_error *err)
{
    const lin_column *column = &table->columns[col];
    const float *weights = slice->batch.targets.weights;
    for (int64_t row = 0; row < table->rows; row++) {
        int64_t index = lin_find_cell(table, row, col);
        float code = index < 0 ? lin_absent_cell(table) : lin_training_cell(table, index);
        if (lin_is_code(code, (int32_t)column->category_count) && (!weights || weights[row] > 0))
            seen[(int32_t)code] = true;
    }
    for (size_t code = 0; code < column->category_count; code++) {
        const char *name = column->categories[code];
        int32_t unused = 0;
        if (seen[code]) LIN_TRY(lin_names_code(names, name, strlen(name), &unused, err));
    }
    if (names->list.count <= LIN_MOST_CATEGORIES) return LIN_OK;
    return lin_fail_categories(&slice->raw, col, err);
}

void lin_show_names(lin_batch_source *source, int64_t col)
{
    static char *no_names[1];
    const lin_names *names = &source->names[col];
    lin_column *column = (lin_column *)&source->whole.columns[col];
    column->categories = names->list.items ? names->list.items : no_names;
    column->category_count = names->list.count;
}

static lin_status gather_names(lin_batch_source *source, lin_slice *slice, lin_error *err)
{
    const lin_column *own = slice->batch.table.columns;
    for (int64_t col = 0; source->whole.columns && own && col < source->whole.cols; col++) {
        if (!lin_has_names(own, col)) continue;
        lin_names *names = &source->names[col];
        lin_status status = LIN_OK;
        if (source->max_bin > 0) {
            lin_table table;
            LIN_TRY(lin_raw_view(&slice->raw, LIN_HOST, &table, err));
            bool *seen = calloc(own[col].category_count + 1, sizeof *seen);
            status = seen ? add_names(slice, &table, col, seen, names, err) : lin_fail_memory(err);
            free(seen);
        }
        lin_show_names(source, col);
        LIN_TRY(status);
    }
    return LIN_OK;
}

static lin_key key_of_zeros(const lin_table *table)
{
    lin_key key = {.low = table->row_starts != NULL};
    for (int64_t col = 0; table->columns && col < table->cols; col++) {
        const lin_column *column = &table->columns[col];
        if (!lin_has_names(table->columns, col) || column->category_count == 0) continue;
        key = lin_hash_after(key, &col, sizeof col);
        key = lin_hash_after(key, column->categories[0], strlen(column->categories[0]));
    }
    return key;
}

/* ---- The pass ------------------------------------------------------------------------------ */

static lin_status survey_slice(void *user, lin_slice *slice, lin_error *err)
{
    lin_batch_source *source = user;
    const lin_table *table = &slice->batch.table;
    const float *weights = slice->batch.targets.weights;
    if (source->targets) LIN_TRY(store_targets(source, slice, err));
    if (weights && source->max_bin > 0)
        LIN_TRY(lin_weight_range_add(&source->weights, weights, slice->raw.first_row, table->rows,
                                     err));
    LIN_TRY(gather_names(source, slice, err));

    lin_key zeros = key_of_zeros(table);
    if (slice->raw.first_row == 0) source->zeros = zeros;
    source->zeros_differ |= !lin_key_equal(zeros, source->zeros);
    source->stored_cells += lin_stored_cells(table);
    LIN_TRY(lin_census_add(&source->census, table, SAMPLED_CELLS, err));
    if (weights || source->max_bin == 0 || source->ranks) return LIN_OK;
    return lin_count_slice(source, slice, err);
}

static lin_status describe_whole(lin_batch_source *source, lin_error *err)
{
    const lin_table *described = source->reader.described;
    source->whole = (lin_table){.cols = described->cols};
    if (!described->columns) return LIN_OK;
    lin_column *columns = calloc((size_t)described->cols, sizeof *columns);
    source->whole.columns = columns;
    source->names = calloc((size_t)described->cols, sizeof *source->names);
    if (!columns || !source->names) return lin_fail_memory(err);
    for (int64_t col = 0; col < described->cols; col++)
        columns[col] = (lin_column){.name = described->columns[col].name,
                                    .categorical = described->columns[col].categorical};
    return LIN_OK;
}

lin_status lin_survey_batches(lin_batch_source *source, lin_error *err)
{
    lin_batch_reader *reader = &source->reader;
    if (reader->passes > 0) return LIN_OK;
    LIN_TRY(describe_whole(source, err));
    LIN_TRY(lin_batch_reader_pass(reader, survey_slice, source, err));
    if (reader->first.rows == 0 && !source->ranks)
        return lin_fail(err, LIN_ERR_SHAPE, "the data have no rows");
    source->whole.rows = reader->first.rows;
    source->whole.missing = reader->model.table.missing;
    source->whole.absent_missing = reader->absent_missing;
    if (reader->model.targets.weights && source->max_bin > 0 && !source->ranks)
        LIN_TRY(lin_weight_range_check(source->weights, err));
    if (!source->targets || !reader->model.queries) return LIN_OK;
    return lin_query_list_finish(&source->queries, &source->targets->group_starts,
                                 &source->targets->group_count, err);
}

void lin_batch_source_close(lin_batch_source *source)
{
    lin_batch_reader_close(&source->reader);
    lin_counting_free(source->counting);
    for (int64_t col = 0; source->names && col < source->whole.cols; col++)
        lin_names_free(&source->names[col]);
    free(source->names);
    free((void *)source->whole.columns);
    free(source->census.columns);
    lin_query_list_free(&source->queries);
}
