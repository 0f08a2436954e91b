/* bins_hash.c: a table's identity in the graph. */
#include "trees/bins_source.h"

static lin_status hash_names(lin_workspace *host, lin_hash_job *job, lin_error *err)
{
    const lin_table *table = &job->table;
    size_t count = lin_count_names(table->columns, table->cols);
    if (count == 0) return LIN_OK;
    int64_t *starts = NULL;
    lin_key *names = NULL;
    LIN_TRY(lin_workspace_take(host, (size_t)(table->cols + 1) * sizeof *starts, &starts, err));
    LIN_TRY(lin_workspace_take(host, count * sizeof *names, &names, err));
    job->name_starts = starts;
    job->names = names;
    starts[0] = 0;
    for (int64_t col = 0; col < table->cols; col++) {
        const lin_column *column = &table->columns[col];
        for (size_t i = 0; lin_has_names(table->columns, col) && i < column->category_count; i++)
            *names++ = lin_hash_after((lin_key){.low = (uint64_t)col}, column->categories[i],
                                      strlen(column->categories[i]));
        starts[col + 1] = names - job->names;
    }
    return LIN_OK;
}

static lin_status run_kernel(lin_workspace *space, lin_hash_job job, lin_digest *digest,
                             lin_error *err)
{
    if (job.names) {
        size_t cols = (size_t)job.table.cols, names = (size_t)job.name_starts[cols];
        LIN_TRY(lin_workspace_share(space, job.names, names * sizeof(lin_key), &job.names, err));
        LIN_TRY(lin_workspace_share(space, job.name_starts, (cols + 1) * sizeof(int64_t),
                                    &job.name_starts, err));
    }
    LIN_TRY(lin_workspace_take(space, sizeof *digest, &job.digest, err));
    LIN_TRY(lin_workspace_put(space, job.digest, digest, sizeof *digest, err));
    LIN_TRY(lin_workspace_run(space, "hash_rows", &job, err));
    return lin_workspace_get(space, digest, job.digest, sizeof *digest, err);
}

lin_status lin_digest_rows(lin_engine *engine, const lin_table *table, int64_t first_row,
                           bool rounded, lin_digest *digest, lin_error *err)
{
    if (table->rows == 0) return LIN_OK;
    lin_hash_job job = {.table = *table, .first_row = first_row, .rounded = rounded};
    lin_workspace host = lin_workspace_open(engine, LIN_HOST);
    lin_workspace space = lin_workspace_open(engine, table->on_device ? LIN_DEVICE : LIN_HOST);
    lin_status status = hash_names(&host, &job, err);
    if (status == LIN_OK) status = run_kernel(&space, job, digest, err);
    lin_workspace_release(&space, 0);
    lin_workspace_release(&host, 0);
    return status;
}

lin_key lin_key_of_digest(const lin_table *table, const lin_digest *digest)
{
    int64_t form[] = {table->rows, table->cols, lin_bits_of_float(table->missing).rounded,
                      table->columns != NULL, table->absent_missing};
    lin_key key = lin_hash_after(lin_hash(digest, sizeof *digest), form, sizeof form);
    for (int64_t col = 0; table->columns && col < table->cols; col++) {
        const char *name = table->columns[col].name;
        bool kind[] = {name != NULL, table->columns[col].categorical,
                       lin_has_names(table->columns, col)};
        key = lin_hash_after(key, kind, sizeof kind);
        if (name) key = lin_hash_after(key, name, strlen(name));
    }
    return key;
}

lin_status lin_raw_key(const lin_raw_table *source, lin_key *out, lin_error *err)
{
    const lin_table *table = source->table;
    lin_digest digest = {0};
    if (!table->key) LIN_TRY(lin_digest_rows(source->engine, table, 0, false, &digest, err));
    *out = table->key ? *table->key : lin_key_of_digest(table, &digest);
    return LIN_OK;
}

lin_status lin_rounded_table_key(lin_engine *engine, const lin_table *table, lin_key *out,
                                 lin_error *err)
{
    lin_digest digest = {0};
    LIN_TRY(lin_digest_rows(engine, table, 0, true, &digest, err));
    *out = lin_key_of_digest(table, &digest);
    return LIN_OK;
}

lin_status lin_table_key(lin_engine *engine, const lin_table *table, lin_key *out, lin_error *err)
{
    lin_raw_table source;
    lin_status status = lin_raw_open(&source, engine, table, LIN_HOST, err);
    if (status == LIN_OK) status = lin_raw_key(&source, out, err);
    lin_raw_close(&source);
    return status;
}
