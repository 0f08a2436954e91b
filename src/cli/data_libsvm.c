/* Features and targets from libsvm lines. */
#include "cli/data.h"

#include <inttypes.h>
#include <stdlib.h>

static lin_status describe_columns(cli_data *data, lin_error *err)
{
    const lin_column *known = data->schema ? data->schema->features : NULL;
    if (data->schema ? !known : data->chosen[CLI_CATEGORICAL].count == 0) return LIN_OK;
    data->set.table.columns = data->features =
        calloc((size_t)data->set.table.cols + 1, sizeof *data->features);
    if (!data->features) return lin_fail_memory(err);
    for (int64_t j = 0; j < data->set.table.cols; j++) {
        if (known && known[j].categories)
            return lin_fail(err, LIN_ERR_TYPE,
                            "%s is a libsvm file, but the model's feature %" PRId64 " is text",
                            data->path, j);
        data->features[j].categorical =
            known ? known[j].categorical : cli_has_role(data, CLI_CATEGORICAL, j);
    }
    return LIN_OK;
}

lin_status cli_open_libsvm(cli_data *data, lin_error *err)
{
    /* Until the last line has been read, any index may be a column. */
    data->set.table.cols = data->schema ? data->schema->feature_count : INT32_MAX;
    LIN_TRY(cli_choose_columns(data, err));
    return data->schema ? describe_columns(data, err) : LIN_OK;
}

/* Dropped entries, and those past the model's features, go. The others keep their indices. */
static void filter_entries(const cli_data *data, lin_libsvm *sparse)
{
    int64_t kept = 0, at = 0;
    for (int64_t i = 1; i <= sparse->rows; i++) {
        for (; at < sparse->row_starts[i]; at++) {
            int32_t index = sparse->indices[at];
            if (index >= data->set.table.cols || cli_has_role(data, CLI_DROP, index)) continue;
            sparse->indices[kept] = index;
            sparse->values[kept++] = sparse->values[at];
        }
        sparse->row_starts[i] = kept;
    }
}

static lin_status store_entries(cli_store *store, lin_libsvm *sparse, lin_error *err)
{
    size_t entries = (size_t)sparse->row_starts[sparse->rows];
    int64_t before = cli_store_count(store, CLI_CELLS);
    for (int64_t i = 0; i <= sparse->rows; i++)
        sparse->row_starts[i] += before;
    /* The first of these rows starts where the stored ones end. */
    size_t known = cli_store_count(store, CLI_ROW_STARTS) > 0;
    LIN_TRY(cli_store_append(store, CLI_ROW_STARTS, sparse->row_starts + known,
                             (size_t)sparse->rows + 1 - known, err));
    LIN_TRY(cli_store_move(store, CLI_INDICES, &sparse->indices, entries, err));
    return cli_store_move(store, CLI_CELLS, &sparse->values, entries, err);
}

/* Training takes memory for each index up to the largest, whether it occurs or not, and cannot move
 * that to the disk. Any budget is allowed as many as a sheet may have columns. */
static lin_index_limit index_limit(const cli_data *data)
{
    enum { MOST_TRAINED_COLUMNS = 1 << 26, COLUMN_BYTES = 140 };
    if (data->schema) return (lin_index_limit){.most = INT32_MAX - 1};
    size_t columns = lin_engine_settings(data->engine)->host_budget / COLUMN_BYTES;
    if (columns >= MOST_TRAINED_COLUMNS)
        return (lin_index_limit){MOST_TRAINED_COLUMNS - 1, "Renumber the indices that occur."};
    return (lin_index_limit){LIN_MAX((int32_t)columns, (int32_t)LIN_MOST_COLUMNS) - 1,
                             "Training takes about 140 bytes for each index up to the largest. "
                             "Renumber the indices that occur, or raise --memory."};
}

lin_status cli_read_libsvm(cli_data *data, lin_error *err)
{
    cli_pass *pass = &data->pass;
    lin_libsvm sparse;
    lin_status status = lin_read_libsvm(lin_engine_threads(data->engine), &data->feed.window,
                                        pass->has_queries, index_limit(data), &sparse, err);
    if (status == LIN_OK) {
        pass->window_rows = sparse.rows;
        pass->sparse_cols = LIN_MAX(pass->sparse_cols, sparse.cols);
        if (sparse.rows > 0) pass->has_queries = sparse.queries ? LIN_YES : LIN_NO;
        if (sparse.cols > data->set.table.cols || data->chosen[CLI_DROP].count > 0)
            filter_entries(data, &sparse);
        status = store_entries(&data->store, &sparse, err);
    }
    if (!data->predicts) {
        data->values[CLI_LABEL] = sparse.labels;
        data->values[CLI_WEIGHT] = sparse.weights;
        data->values[CLI_GROUP] = sparse.queries;
        sparse.labels = sparse.weights = sparse.queries = NULL;
    }
    lin_libsvm_free(&sparse);
    return status;
}

lin_status cli_end_libsvm(cli_data *data, lin_error *err)
{
    int64_t cols = data->pass.sparse_cols;
    if (cols > data->set.table.cols)
        lin_engine_warn(data->engine,
                        "%s has indices up to %" PRId64 "; the model ignores those above %" PRId64,
                        data->path, cols - 1, data->set.table.cols - 1);
    if (data->schema) return LIN_OK;
    data->set.table.cols = cols;
    LIN_TRY(cli_choose_columns(data, err));
    return describe_columns(data, err);
}
