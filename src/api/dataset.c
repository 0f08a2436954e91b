/* dataset.c: a caller's arrays, checked and described as a table. */
#include "api/dataset.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Cells --------------------------------------------------------------------------------- */

static lin_status describe(const void *cells, lin_element element, int64_t rows, int64_t cols,
                           lin_table *out, lin_error *err)
{
    if ((unsigned)element > LIN_ELEMENT_UINT64)
        return lin_fail(err, LIN_ERR_ARGUMENT, "there is no element type number %d", (int)element);
    if (element > LIN_ELEMENT_FLOAT64)
        return lin_fail(err, LIN_ERR_ARGUMENT, "only float32 and float64 cells can be borrowed");
    if (rows < 0 || cols < 0 || cols > INT32_MAX)
        return lin_fail(err, LIN_ERR_SHAPE, "a data set cannot be %" PRId64 " x %" PRId64, rows,
                        cols);
    *out = (lin_table){.rows = rows,
                       .cols = cols,
                       .type = element == LIN_ELEMENT_FLOAT32 ? LIN_FLOAT32 : LIN_FLOAT64,
                       .cells = cells,
                       .missing = NAN};
    return LIN_OK;
}

static lin_status wrap(lin_table table, lin_dataset **out, lin_error *err)
{
    lin_owned_dataset *self = malloc(sizeof *self);
    if (!self) return lin_fail_memory(err);
    *self = (lin_owned_dataset){.dataset.data = {.table = table, .targets.rows = table.rows}};
    *out = &self->dataset;
    return LIN_OK;
}

lin_status lin_dataset_new(int64_t rows, int64_t cols, lin_dataset **out, lin_error *err)
{
    *out = NULL;
    lin_table table;
    LIN_TRY(describe(NULL, LIN_ELEMENT_FLOAT32, rows, cols, &table, err));
    table.stride = cols;
    return wrap(table, out, err);
}

lin_status lin_dataset_keep_if(lin_status status, lin_dataset **dataset)
{
    if (status == LIN_OK) return LIN_OK;
    lin_dataset_free(*dataset);
    *dataset = NULL;
    return status;
}

lin_status lin_dataset_from_dense(const void *cells, lin_element element, lin_location location,
                                  int64_t rows, int64_t cols, int64_t row_stride, lin_dataset **out,
                                  lin_error *err)
{
    *out = NULL;
    lin_table table;
    LIN_TRY(describe(cells, element, rows, cols, &table, err));
    if (location != LIN_IN_HOST_MEMORY && location != LIN_IN_GPU_MEMORY)
        return lin_fail(err, LIN_ERR_ARGUMENT, "there is no location number %d", (int)location);
    if (!cells && rows > 0 && cols > 0)
        return lin_fail(err, LIN_ERR_ARGUMENT, "the cells are NULL");
    if (row_stride < cols && rows > 1)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "the row stride is %" PRId64 ", but a row has %" PRId64 " cells",
                        row_stride, cols);
    table.stride = rows > 1 ? row_stride : cols;
    table.on_device = location == LIN_IN_GPU_MEMORY;
    return wrap(table, out, err);
}

static lin_status check_starts(const lin_table *table, lin_error *err)
{
    const int64_t *starts = table->row_starts;
    if (!starts || starts[0] != 0)
        return lin_fail(err, LIN_ERR_ARGUMENT, "the row starts must begin with 0");
    for (int64_t row = 0; row < table->rows; row++)
        if (starts[row + 1] < starts[row])
            return lin_fail(err, LIN_ERR_ARGUMENT, "row %" PRId64 " ends before it starts",
                            row + 1);
    if (starts[table->rows] > 0 && (!table->cells || !table->indices))
        return lin_fail(err, LIN_ERR_ARGUMENT, "the values or the indices are NULL");
    return LIN_OK;
}

static lin_status check_indices(const lin_table *table, int64_t row, lin_error *err)
{
    int32_t previous = -1;
    for (int64_t at = table->row_starts[row]; at < table->row_starts[row + 1]; at++) {
        int32_t index = table->indices[at];
        if (index < 0 || index >= table->cols)
            return lin_fail(err, LIN_ERR_SHAPE,
                            "row %" PRId64 " has the index %d, but there are %" PRId64 " columns",
                            row + 1, index, table->cols);
        if (index <= previous)
            return lin_fail(err, LIN_ERR_ARGUMENT,
                            "the indices of row %" PRId64 " must ascend, but %d follows %d",
                            row + 1, index, previous);
        previous = index;
    }
    return LIN_OK;
}

lin_status lin_dataset_from_csr(const void *values, lin_element element, const int64_t *row_starts,
                                const int32_t *indices, int64_t rows, int64_t cols,
                                lin_dataset **out, lin_error *err)
{
    *out = NULL;
    lin_table table;
    LIN_TRY(describe(values, element, rows, cols, &table, err));
    table.row_starts = row_starts;
    table.indices = indices;
    LIN_TRY(check_starts(&table, err));
    for (int64_t row = 0; row < rows; row++)
        LIN_TRY(check_indices(&table, row, err));
    return wrap(table, out, err);
}

static void free_names(char **names, size_t count)
{
    for (size_t i = 0; names && i < count; i++)
        free(names[i]);
    free(names);
}

void lin_dataset_free(lin_dataset *dataset)
{
    if (!dataset) return;
    for (int64_t j = 0; dataset->columns && j < dataset->data.table.cols; j++) {
        free(dataset->columns[j].name);
        free_names(dataset->columns[j].categories, dataset->columns[j].category_count);
    }
    free(dataset->columns);
    free(dataset->group_starts);
    lin_loan_release(&lin_dataset_owner(dataset)->converted);
    free(lin_dataset_owner(dataset)->fetcher.queries.items);
    free(dataset);
}

int64_t lin_dataset_rows(const lin_dataset *dataset)
{
    return dataset->data.batches ? -1 : dataset->data.table.rows;
}

int64_t lin_dataset_cols(const lin_dataset *dataset)
{
    return dataset->data.table.cols;
}

void lin_dataset_set_missing(lin_dataset *dataset, float missing)
{
    dataset->data.table.missing = missing;
}

void lin_dataset_set_absent_missing(lin_dataset *dataset, int absent_missing)
{
    dataset->data.table.absent_missing = absent_missing && dataset->data.table.row_starts;
}

/* ---- Columns ------------------------------------------------------------------------------- */

static lin_column column_of(const lin_dataset *dataset, int64_t column)
{
    bool exists = dataset->columns && column >= 0 && column < dataset->data.table.cols;
    return exists ? dataset->columns[column] : (lin_column){0};
}

const char *lin_dataset_name(const lin_dataset *dataset, int64_t column)
{
    return column_of(dataset, column).name;
}

int lin_dataset_is_categorical(const lin_dataset *dataset, int64_t column)
{
    return column_of(dataset, column).categorical;
}

static lin_status find_column(lin_dataset *dataset, int64_t column, lin_column **out,
                              lin_error *err)
{
    lin_table *table = &dataset->data.table;
    if (dataset->data.batches)
        return lin_fail(err, LIN_ERR_ARGUMENT, "names and categories must be set on each batch");
    if (column < 0 || column >= table->cols)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "there is no column %" PRId64 "; they are numbered from 0 to %" PRId64,
                        column, table->cols - 1);
    if (!dataset->columns) dataset->columns = calloc((size_t)table->cols, sizeof(lin_column));
    if (!dataset->columns) return lin_fail_memory(err);
    table->columns = dataset->columns;
    *out = &dataset->columns[column];
    return LIN_OK;
}

lin_status lin_dataset_set_name(lin_dataset *dataset, int64_t column, const char *name,
                                lin_error *err)
{
    lin_column *found = NULL;
    LIN_TRY(find_column(dataset, column, &found, err));
    char *copy = name ? strdup(name) : NULL;
    if (name && !copy) return lin_fail_memory(err);
    free(found->name);
    found->name = copy;
    return LIN_OK;
}

static lin_status copy_names(const char *const *names, size_t count, char ***out, lin_error *err)
{
    char **copies = calloc(count + 1, sizeof *copies);
    if (!copies) return lin_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        copies[i] = names[i] ? strdup(names[i]) : NULL;
        if (copies[i]) continue;
        free_names(copies, i);
        return names[i] ? lin_fail_memory(err)
                        : lin_fail(err, LIN_ERR_ARGUMENT, "the name of category %zu is NULL", i);
    }
    *out = copies;
    return LIN_OK;
}

lin_status lin_dataset_set_categories(lin_dataset *dataset, int64_t column,
                                      const char *const *names, size_t count, lin_error *err)
{
    lin_column *found = NULL;
    char **copies = NULL;
    LIN_TRY(find_column(dataset, column, &found, err));
    if (names) LIN_TRY(copy_names(names, count, &copies, err));
    free_names(found->categories, found->category_count);
    *found = (lin_column){found->name, true, copies, names ? count : 0};
    return LIN_OK;
}

/* ---- Targets ------------------------------------------------------------------------------- */

static lin_status check_shape(const lin_dataset *dataset, const char *what, int64_t rows,
                              int columns, lin_error *err)
{
    if (dataset->data.batches)
        return lin_fail(err, LIN_ERR_ARGUMENT, "the %s must be set on each batch", what);
    if (rows != dataset->data.table.rows)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "the %s have %" PRId64 " rows, but the features have %" PRId64, what, rows,
                        dataset->data.table.rows);
    if (columns < 1) return lin_fail(err, LIN_ERR_SHAPE, "the %s have %d columns", what, columns);
    return LIN_OK;
}

lin_status lin_dataset_set_labels(lin_dataset *dataset, const float *labels, int64_t rows,
                                  int targets, lin_error *err)
{
    if (labels) LIN_TRY(check_shape(dataset, "labels", rows, targets, err));
    dataset->data.targets.labels = labels;
    dataset->data.targets.columns = labels ? targets : 0;
    return LIN_OK;
}

lin_status lin_dataset_set_weights(lin_dataset *dataset, const float *weights, int64_t rows,
                                   lin_error *err)
{
    if (weights) LIN_TRY(check_shape(dataset, "weights", rows, 1, err));
    dataset->data.targets.weights = weights;
    return LIN_OK;
}

lin_status lin_dataset_set_base_margins(lin_dataset *dataset, const float *margins, int64_t rows,
                                        int outputs, lin_error *err)
{
    if (margins) LIN_TRY(check_shape(dataset, "base margins", rows, outputs, err));
    dataset->data.targets.base_margins = margins;
    dataset->data.targets.margin_columns = margins ? outputs : 0;
    return LIN_OK;
}

static lin_status starts_of_groups(const lin_dataset *dataset, const int64_t *sizes, int64_t count,
                                   int64_t **out, lin_error *err)
{
    int64_t rows = 0;
    if (count < 0) return lin_fail(err, LIN_ERR_SHAPE, "there cannot be %" PRId64 " groups", count);
    for (int64_t i = 0; i < count; i++)
        if (sizes[i] < 1 || __builtin_add_overflow(rows, sizes[i], &rows))
            return lin_fail(err, LIN_ERR_ARGUMENT, "group %" PRId64 " has %" PRId64 " rows", i + 1,
                            sizes[i]);
    LIN_TRY(check_shape(dataset, "groups", rows, 1, err));

    int64_t *starts = *out = calloc((size_t)count + 1, sizeof *starts);
    if (!starts) return lin_fail_memory(err);
    for (int64_t i = 0; i < count; i++)
        starts[i + 1] = starts[i] + sizes[i];
    return LIN_OK;
}

lin_status lin_dataset_set_groups(lin_dataset *dataset, const int64_t *sizes, int64_t count,
                                  lin_error *err)
{
    int64_t *starts = NULL;
    if (sizes) LIN_TRY(starts_of_groups(dataset, sizes, count, &starts, err));
    free(dataset->group_starts);
    dataset->data.targets.group_starts = dataset->group_starts = starts;
    dataset->data.targets.group_count = sizes ? count : 0;
    lin_dataset_owner(dataset)->queries = NULL;
    return LIN_OK;
}

lin_status lin_dataset_set_queries(lin_dataset *dataset, const int64_t *ids, int64_t rows,
                                   lin_error *err)
{
    if (!ids) return lin_dataset_set_groups(dataset, NULL, 0, err);
    LIN_TRY(check_shape(dataset, "query ids", rows, 1, err));
    lin_query_list list = {0};
    int64_t *starts = NULL;
    lin_status status = lin_query_list_add(&list, ids, rows, err);
    if (status == LIN_OK)
        status = lin_query_list_finish(&list, &starts, &dataset->data.targets.group_count, err);
    lin_query_list_free(&list);
    if (status != LIN_OK) return status;
    free(dataset->group_starts);
    dataset->data.targets.group_starts = dataset->group_starts = starts;
    lin_dataset_owner(dataset)->queries = ids;
    return LIN_OK;
}
