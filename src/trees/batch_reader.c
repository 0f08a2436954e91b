#include "trees/batch_reader.h"

#include "engine/run.h"

#include <inttypes.h>

enum {
    BUDGET_PARTS = 8,
    ROW_BYTES = 16,   /* beside its cells */
    COLUMN_BYTES = 64 /* a slice of fewer for each column is mostly overhead */
};

/* The host's slices stay in its cache. A device's must outweigh the wait at the end of each. */
static const size_t slice_bytes[LIN_SIDES] = {[LIN_HOST] = 8 << 20, [LIN_DEVICE] = 256 << 20};

typedef struct pass {
    lin_batch_reader *reader;
    lin_engine *engine;
    lin_slice_fn *visit;
    void *user;
    int64_t batch; /* from 1 */
    lin_pass_digest digest;
} pass;

/* ---- Checks -------------------------------------------------------------------------------- */

static lin_status check_columns(const pass *self, const lin_raw_table *batch, lin_error *err)
{
    const lin_column *own = batch->table->columns, *all = self->reader->described->columns;
    for (int64_t col = 0; (own || all) && col < batch->table->cols; col++) {
        bool categorical = own && own[col].categorical;
        if (categorical != (all && all[col].categorical))
            return lin_fail(err, LIN_ERR_TYPE, "its %s is %s, unlike the data set's",
                            lin_raw_column(batch, col).text,
                            categorical ? "categorical" : "numeric");
        if (own && all && own[col].name && all[col].name &&
            strcmp(own[col].name, all[col].name) != 0)
            return lin_fail(err, LIN_ERR_SHAPE, "its column %" PRId64 " is '%s', not '%s'", col + 1,
                            own[col].name, all[col].name);
    }
    return LIN_OK;
}

static lin_status check_targets(const lin_batch *batch, const lin_batch *model, lin_error *err)
{
    const lin_targets *own = &batch->targets, *first = &model->targets;
    const struct {
        const char *name;
        const void *own, *first;
        int own_columns, first_columns;
    } kinds[] = {{"labels", own->labels, first->labels, own->columns, first->columns},
                 {"weights", own->weights, first->weights, 1, 1},
                 {"base margins", own->base_margins, first->base_margins, own->margin_columns,
                  first->margin_columns},
                 {"groups", batch->queries, model->queries, 1, 1}};
    for (size_t i = 0; i < LIN_COUNT(kinds); i++) {
        if (!kinds[i].own != !kinds[i].first)
            return lin_fail(err, LIN_ERR_SHAPE, "it has %s%s, unlike the first",
                            kinds[i].own ? "" : "no ", kinds[i].name);
        if (kinds[i].own && kinds[i].own_columns != kinds[i].first_columns)
            return lin_fail(err, LIN_ERR_SHAPE, "its %s have %d columns, and the first's have %d",
                            kinds[i].name, kinds[i].own_columns, kinds[i].first_columns);
    }
    return LIN_OK;
}

static lin_status check_batch(const pass *self, const lin_batch *batch, lin_error *err)
{
    lin_batch_reader *reader = self->reader;
    if (batch->table.cols != reader->described->cols)
        return lin_fail(err, LIN_ERR_SHAPE, "it has %" PRId64 " columns, not %" PRId64,
                        batch->table.cols, reader->described->cols);
    lin_raw_table raw;
    lin_status status = lin_raw_open(&raw, self->engine, &batch->table, reader->side, err);
    if (status == LIN_OK) status = check_columns(self, &raw, err);
    lin_raw_close(&raw);
    LIN_TRY(status);

    if (reader->known_rows == 0) reader->model = *batch;
    float missing = batch->table.missing, first = reader->model.table.missing;
    if (missing != first && !(isnan(missing) && isnan(first)))
        return lin_fail(err, LIN_ERR_ARGUMENT, "it takes %g for missing, and the first takes %g",
                        (double)missing, (double)first);
    if (batch->table.row_starts) {
        if (reader->has_sparse && batch->table.absent_missing != reader->absent_missing)
            return lin_fail(err, LIN_ERR_ARGUMENT, "its absent cells are %s, unlike earlier ones",
                            batch->table.absent_missing ? "missing" : "zeros");
        reader->has_sparse = true;
        reader->absent_missing = batch->table.absent_missing;
    }
    return check_targets(batch, &reader->model, err);
}

static lin_status fail_changed(const pass *self, const char *what, lin_error *err)
{
    return lin_fail(err, LIN_ERR_ARGUMENT,
                    "the source of batches gave %s on pass %d than on the first\n"
                    "Every pass must give the same rows in the same order.",
                    what, self->reader->passes + 1);
}

static bool is_rechecked(const lin_batch_reader *reader)
{
    return reader->batches->rereading == LIN_REREAD_CHECKED;
}

static bool differ(const lin_digest *a, const lin_digest *b)
{
    return memcmp(a, b, sizeof *a) != 0;
}

static lin_status check_pass(const pass *self, lin_error *err)
{
    const lin_pass_digest *own = &self->digest, *first = &self->reader->first;
    if (own->rows < first->rows) return fail_changed(self, "fewer rows", err);
    if (!is_rechecked(self->reader)) return LIN_OK;
    if (differ(&own->cells, &first->cells)) return fail_changed(self, "other features", err);
    if (differ(&own->weights, &first->weights)) return fail_changed(self, "other weights", err);
    if (differ(&own->other_targets, &first->other_targets))
        return fail_changed(self, "other labels, margins or groups", err);
    return LIN_OK;
}

/* ---- Digests ------------------------------------------------------------------------------- */

/* `place` keeps apart the arrays that share a digest. */
static lin_status digest_floats(pass *self, const float *values, int64_t rows, int columns,
                                int64_t place, lin_digest *digest, lin_error *err)
{
    const lin_table table = {.rows = rows, .cols = columns, .cells = values, .stride = columns};
    if (!values) return LIN_OK;
    return lin_digest_rows(self->engine, &table, self->digest.rows + (place << 56), true, digest,
                           err);
}

/* On the device if the cells have gone there anyway. */
static lin_status digest_cells(pass *self, lin_raw_table *raw, lin_error *err)
{
    lin_status status = LIN_OK;
    do {
        lin_table table;
        LIN_TRY(lin_raw_view(raw, raw->cells[raw->side] ? raw->side : LIN_HOST, &table, err));
        status =
            lin_digest_rows(self->engine, &table, raw->first_row, true, &self->digest.cells, err);
    } while (lin_raw_falls_back(raw, status));
    return status;
}

static lin_status digest_slice(pass *self, lin_slice *slice, lin_error *err)
{
    const lin_batch_reader *reader = self->reader;
    const lin_targets *targets = &slice->batch.targets;
    int64_t rows = slice->batch.table.rows;
    if (!is_rechecked(reader) && !(reader->identifies && reader->passes == 0)) return LIN_OK;
    LIN_TRY(digest_cells(self, &slice->raw, err));
    LIN_TRY(digest_floats(self, targets->weights, rows, 1, 0, &self->digest.weights, err));
    if (!is_rechecked(reader)) return LIN_OK;

    lin_digest *others = &self->digest.other_targets;
    for (int64_t row = 0; slice->batch.queries && row < rows; row++)
        lin_digest_row(self->digest.rows + row,
                       &(lin_digest){{(uint64_t)slice->batch.queries[row]}}, others);
    LIN_TRY(digest_floats(self, targets->labels, rows, targets->columns, 1, others, err));
    return digest_floats(self, targets->base_margins, rows, targets->margin_columns, 2, others,
                         err);
}

/* ---- Slices -------------------------------------------------------------------------------- */

static int64_t slice_rows(const pass *self, const lin_table *table, int64_t first)
{
    lin_memory *memory = lin_engine_memory(self->engine);
    lin_side side = table->row_starts ? LIN_HOST : self->reader->side;
    size_t budget =
        LIN_MIN(lin_memory_used(memory, LIN_HOST).budget, lin_memory_used(memory, side).budget);
    int64_t bytes = (int64_t)LIN_MIN(budget / BUDGET_PARTS, slice_bytes[side]);
    int64_t cell_bytes = (int64_t)lin_cell_bytes(table->type);
    bytes = LIN_MAX(bytes, table->cols * COLUMN_BYTES);
    int64_t row_bytes = ROW_BYTES + (table->row_starts ? 0 : table->stride * cell_bytes);
    int64_t rows = LIN_MAX(LIN_MIN(table->rows - first, bytes / row_bytes), 1);
    while (table->row_starts && rows > 1 &&
           (table->row_starts[first + rows] - table->row_starts[first]) * cell_bytes > bytes)
        rows /= 2;
    return rows;
}

static lin_status take_slice(pass *self, lin_slice *slice, lin_error *err)
{
    lin_batch_reader *reader = self->reader;
    LIN_TRY(lin_run_check_cancel(reader->run, err));
    LIN_TRY(self->visit(self->user, slice, err));
    LIN_TRY(digest_slice(self, slice, err));
    if (!slice->batch.table.row_starts) reader->side = slice->raw.side;
    if (reader->copy && reader->passes == 0) LIN_TRY(lin_batch_copy_add(reader->copy, slice, err));
    self->digest.rows += slice->batch.table.rows;
    if (!slice->batch.table.on_device) return LIN_OK;
    /* The source may reuse its cells as soon as it is called again. */
    const lin_device *device = lin_engine_device(self->engine);
    return device->wait_all(device->state, err);
}

static lin_status take_batch(pass *self, const lin_batch *batch, lin_error *err)
{
    lin_batch_reader *reader = self->reader;
    if (!reader->copy || reader->passes == 0) {
        lin_status status = check_batch(self, batch, err);
        if (status != LIN_OK)
            return lin_fail(err, status, "batch %" PRId64 ": %s", self->batch, err->message);
    }
    int64_t end = self->digest.rows + batch->table.rows;
    if (reader->passes > 0 && end > reader->first.rows) return fail_changed(self, "more rows", err);
    reader->known_rows = LIN_MAX(reader->known_rows, end);

    for (int64_t first = 0; first < batch->table.rows;) {
        lin_slice slice = {
            .batch = lin_batch_rows(*batch, first, slice_rows(self, &batch->table, first))};
        slice.raw = lin_raw_of(self->engine, &slice.batch.table, reader->side);
        slice.raw.first_row = self->digest.rows;
        lin_status status = take_slice(self, &slice, err);
        lin_raw_close(&slice.raw);
        LIN_TRY(status);
        first += slice.batch.table.rows;
    }
    return LIN_OK;
}

lin_status lin_batch_reader_pass(lin_batch_reader *reader, lin_slice_fn *visit, void *user,
                                 lin_error *err)
{
    pass self = {reader, lin_run_engine(reader->run), visit, user, 0, {0}};
    const lin_batches source =
        reader->copy ? lin_batch_copy_replay(reader->copy) : *reader->batches;
    if (source.rereading == LIN_REREAD_NEVER)
        LIN_TRY(lin_batch_copy_new(self.engine, reader->described, &reader->copy, err));
    LIN_TRY(source.rewind(source.state, err));
    for (bool more = true; more;) {
        lin_batch batch = {0};
        self.batch++;
        LIN_TRY(lin_run_check_cancel(reader->run, err));
        LIN_TRY(source.next(source.state, &batch, &more, err));
        if (more && batch.table.rows > 0) LIN_TRY(take_batch(&self, &batch, err));
    }
    if (reader->passes == 0) reader->first = self.digest;
    LIN_TRY(check_pass(&self, err));
    reader->passes++;
    return LIN_OK;
}

void lin_batch_reader_close(lin_batch_reader *reader)
{
    lin_batch_copy_free(reader->copy);
    reader->copy = NULL;
}
