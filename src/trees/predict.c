/* predict.c: runs a model over a table, a batch of rows at a time, on either side. */
#include "trees/predict.h"
#include "base/number.h"

#include "trees/workspace.h"

#include <stdlib.h>

enum { BATCH_BYTES = 128 << 20, HOST_BATCH_ROWS = 1 << 20, EXACT_FLOATS = 1 << 24 };
/* Beyond this, filling a sparse row's absent slots costs more than searching for the present. */
enum { MOST_SLOTS_FOR_EACH_STEP = 64 };
enum { CHEAP_MAP_COLUMNS = 1 << 16 };

typedef struct prediction {
    lin_engine *engine;
    const lin_model *model;
    const lin_predicting *request;
    size_t first_tree, end_tree;
    int rounds;
    int64_t width; /* of a row of the output */
    double steps;  /* a row's, if it goes to the bottom of every tree */
    unsigned cancels;

    const lin_flat_model *flat;
    lin_column_match match;
    lin_tree_groups groups;
    lin_tree_entry *trees; /* in the order of `groups` */
    float *base_margins;
    int32_t *column_slots;
} prediction;

static size_t cell_size(const lin_table *table)
{
    return table->type == LIN_FLOAT64 ? sizeof(double) : sizeof(float);
}

/* These follow exact nodes, on the host. */
static bool explains(const prediction *self)
{
    return self->request->kind == LIN_PREDICT_SHAP || self->request->kind == LIN_PREDICT_LEAF;
}

static lin_status choose_trees(prediction *self, lin_error *err)
{
    const lin_model *model = self->model;
    int rounds = lin_model_rounds(model), first = self->request->first_round;
    int end = self->request->end_round == 0 ? rounds : self->request->end_round;
    if (first < 0 || first > end || end > rounds)
        return lin_fail(err, LIN_ERR_ARGUMENT, "rounds %d to %d are not within the model's %d",
                        first, end, rounds);
    self->rounds = end - first;
    self->first_tree = lin_model_trees_before(model, first);
    self->end_tree = lin_model_trees_before(model, end);
    return LIN_OK;
}

static lin_status list_trees(prediction *self, lin_error *err)
{
    const lin_model *model = self->model;
    size_t count = self->end_tree - self->first_tree;
    LIN_TRY(lin_model_group_trees(model, self->first_tree, self->end_tree, &self->groups, err));
    self->trees = calloc(count + 1, sizeof *self->trees);
    self->base_margins = malloc((size_t)model->header.outputs * sizeof *self->base_margins);
    if (!self->trees || !self->base_margins) return lin_fail_memory(err);
    for (int output = 0; output < model->header.outputs; output++)
        self->base_margins[output] = lin_model_base_margin(model, output);
    for (size_t i = 0; i < count; i++) {
        self->trees[i] = self->flat->trees[self->groups.trees[i]];
        self->steps += self->trees[i].depth;
    }
    return LIN_OK;
}

static lin_status check_leaf_numbers(const prediction *self, lin_error *err)
{
    for (size_t i = self->first_tree; i < self->end_tree; i++)
        if (self->model->trees.items[i].node_count > EXACT_FLOATS)
            return lin_fail(err, LIN_ERR_UNSUPPORTED,
                            "tree %zu has over %d nodes, so float32 cannot hold a leaf's number", i,
                            EXACT_FLOATS);
    return LIN_OK;
}

/* Both forms have the same slots and roots. */
static lin_status prepare(prediction *self, lin_error *err)
{
    const lin_model *model = self->model;
    const lin_predicting *request = self->request;
    LIN_TRY(choose_trees(self, err));
    bool exact = model->maker == LIN_BY_LIGHTGBM || explains(self);
    LIN_TRY(lin_model_flatten(model, exact ? LIN_EXACT : LIN_PACKED,
                              lin_engine_threads(self->engine), &self->flat, err));
    LIN_TRY(lin_match_columns(model, self->flat, request->table, &self->match, err));
    self->width = model->header.outputs;
    if (request->kind == LIN_PREDICT_SHAP) self->width *= model->header.feature_count + 1;
    if (request->kind == LIN_PREDICT_LEAF) {
        self->width = (int64_t)(self->end_tree - self->first_tree);
        LIN_TRY(check_leaf_numbers(self, err));
    }
    return list_trees(self, err);
}

static lin_walk_form form_for(const prediction *self, lin_side side)
{
    const lin_model *model = self->model;
    if (model->maker == LIN_BY_LIGHTGBM || explains(self) || !self->flat->nodes) return LIN_EXACT;
    if (!self->request->table->row_starts) return LIN_PACKED;
    bool mixed = model->xgboost_trees > 0 && model->xgboost_trees < model->trees.count;
    /* Packed rows need a map of all columns, which a few rows of a very wide table do not repay. */
    const lin_table *table = self->request->table;
    double most_slots = MOST_SLOTS_FOR_EACH_STEP * self->steps;
    return side == LIN_DEVICE || mixed || self->flat->slots > most_slots ||
                   (double)table->cols > fmax(most_slots * (double)table->rows, CHEAP_MAP_COLUMNS)
               ? LIN_EXACT
               : LIN_PACKED;
}

static double host_seconds_per_row(const prediction *self)
{
    return self->steps * (form_for(self, LIN_HOST) == LIN_PACKED ? 1e-9 : 8e-9);
}

static lin_status choose_side(const prediction *self, lin_side *out, lin_error *err)
{
    const lin_table *table = self->request->table;
    *out = LIN_HOST;
    if (table->on_device) LIN_TRY(lin_engine_start_device(self->engine, err));
    if (explains(self)) return LIN_OK;
    if (table->on_device) {
        *out = LIN_DEVICE;
        return LIN_OK;
    }
    double rows = (double)table->rows, steps = rows * self->steps;
    double cells = table->row_starts
                       ? (double)(table->row_starts[table->rows] - table->row_starts[0])
                       : rows * (double)table->stride;
    double bytes = cells * (double)cell_size(table) + rows * (double)self->width * 4 +
                   (double)self->flat->node_count * sizeof(lin_packed_node);
    double host = (rows * host_seconds_per_row(self) + bytes / 4e9) /
                  lin_threads_count(lin_engine_threads(self->engine));
    double device =
        2e-4 + bytes / 20e9 + steps * (form_for(self, LIN_DEVICE) == LIN_PACKED ? 2e-12 : 3e-11);
    return lin_choose_side(self->engine, host, device, out, err);
}

/* ---- One side's run ------------------------------------------------------------------------ */

static lin_status share(lin_workspace *space, const void *host, size_t count, size_t size,
                        void *address, lin_error *err)
{
    return lin_workspace_share(space, count > 0 ? host : NULL, count * size, address, err);
}

static lin_status map_columns_to_slots(prediction *self, lin_error *err)
{
    int64_t columns = self->request->table->cols;
    size_t bytes = ((size_t)columns + 1) * sizeof *self->column_slots;
    self->column_slots = malloc(bytes);
    if (!self->column_slots) return lin_fail_memory(err);
    memset(self->column_slots, -1, bytes);
    for (int32_t slot = 0; slot < self->flat->slots; slot++)
        if (self->match.sources[slot].column < columns)
            self->column_slots[self->match.sources[slot].column] = slot;
    return LIN_OK;
}

static lin_status share_model(prediction *self, const lin_flat_model *flat, lin_workspace *space,
                              lin_walk_job *job, lin_error *err)
{
    const lin_model *model = self->model;
    const lin_table *table = self->request->table;
    size_t outputs = (size_t)model->header.outputs;
    *job = (lin_walk_job){.rows = {.stride = table->stride,
                                   .doubles = table->type == LIN_FLOAT64,
                                   .lightgbm = model->maker == LIN_BY_LIGHTGBM,
                                   .absent_missing = table->absent_missing,
                                   .missing = table->missing,
                                   .unseen = model->xgboost_trees > 0 ? -1 : NAN,
                                   .slots = flat->slots,
                                   .column_slots = self->column_slots},
                          .distance_shift = flat->distance_shift,
                          .has_sets = flat->sets.count > 0,
                          .absent_missing = model->xgboost_trees > 0 || table->absent_missing,
                          .outputs = (int)outputs};
    const lin_column_match *match = &self->match;
    LIN_TRY(share(space, flat->nodes, flat->node_count, flat->node_size, &job->nodes, err));
    LIN_TRY(share(space, flat->sets.items, flat->sets.count, sizeof *job->sets, &job->sets, err));
    LIN_TRY(share(space, self->trees, self->end_tree - self->first_tree, sizeof *job->trees,
                  &job->trees, err));
    LIN_TRY(
        share(space, self->groups.starts, outputs + 1, sizeof(int32_t), &job->output_starts, err));
    LIN_TRY(share(space, self->base_margins, outputs, sizeof(float), &job->starts, err));
    LIN_TRY(share(space, match->sources, (size_t)flat->slots, sizeof *match->sources,
                  &job->rows.sources, err));
    return share(space, match->recodings.items, match->recodings.count, sizeof(lin_recoding),
                 &job->rows.recodings, err);
}

/* About a fifth of a second's work, so that a cancellation is soon noticed. */
static int64_t rows_between_checks(const prediction *self)
{
    double row_seconds = host_seconds_per_row(self);
    if (self->request->kind == LIN_PREDICT_SHAP)
        row_seconds = 2e-8 * (double)self->flat->node_count;
    double threads = lin_threads_count(lin_engine_threads(self->engine));
    return (int64_t)fmin(threads * fmax(0.2 / (row_seconds + 1e-9), 8), HOST_BATCH_ROWS);
}

/* How many rows from `first` make the next batch. */
static int64_t batch_rows(const prediction *self, lin_side side, int64_t first)
{
    const lin_predicting *request = self->request;
    const lin_table *table = request->table;
    int64_t left = table->rows - first;
    if (side == LIN_HOST) left = LIN_MIN(left, rows_between_checks(self));
    if (side == LIN_HOST && !table->on_device) return left;
    size_t budget = lin_memory_used(lin_engine_memory(self->engine), side).budget;
    int64_t room = (int64_t)LIN_MIN(budget / 4, (size_t)BATCH_BYTES);
    int64_t size = (int64_t)cell_size(table), row_bytes = 1;
    if (side == LIN_HOST || !request->out_on_device) row_bytes += self->width * 4;
    if (request->base_margins) row_bytes += self->model->header.outputs * 4;
    if (side == LIN_HOST || !table->on_device)
        row_bytes += table->row_starts ? 8 : table->stride * size;
    int64_t rows = LIN_MAX(LIN_MIN(left, room / row_bytes), 1);
    while (table->row_starts && rows > 1 &&
           (table->row_starts[first + rows] - table->row_starts[first]) * (size + 4) > room)
        rows /= 2;
    return rows;
}

static lin_status send(const prediction *self, lin_side towards, void *to, const void *from,
                       size_t bytes, lin_error *err)
{
    return lin_memory_send(lin_engine_memory(self->engine), towards, to, from, bytes, LIN_NOWHERE,
                           err);
}

static lin_status bring_rows(const prediction *self, lin_workspace *space, int64_t first,
                             lin_walk_rows *rows, lin_error *err)
{
    const lin_table *table = self->request->table;
    size_t size = cell_size(table);
    if (table->row_starts) {
        int64_t start = rows->first_entry = table->row_starts[first];
        size_t entries = (size_t)(table->row_starts[first + rows->count] - start);
        LIN_TRY(share(space, table->row_starts + first, (size_t)rows->count + 1, sizeof(int64_t),
                      &rows->row_starts, err));
        if (entries == 0) return LIN_OK;
        LIN_TRY(
            share(space, table->indices + start, entries, sizeof(int32_t), &rows->indices, err));
        return share(space, (const char *)table->cells + (size_t)start * size, entries, size,
                     &rows->cells, err);
    }
    if (rows->slots == 0) return LIN_OK;
    const char *cells = (const char *)table->cells + (size_t)(first * table->stride) * size;
    size_t count = (size_t)((rows->count - 1) * table->stride + table->cols);
    if (!table->on_device) return share(space, cells, count, size, &rows->cells, err);
    rows->cells = cells;
    if (space->task.side == LIN_DEVICE) return LIN_OK;
    void *copy = NULL;
    LIN_TRY(lin_workspace_take(space, count * size, &copy, err));
    rows->cells = copy;
    return send(self, LIN_HOST, copy, cells, count * size, err);
}

static lin_status apply_link(const prediction *self, lin_workspace *space, const lin_walk_job *job,
                             lin_error *err)
{
    const lin_model *model = self->model;
    lin_link_job link = {model->link, model->link_scale, job->outputs, job->rows.count, job->out};
    if (model->averaged && self->rounds > 0) link.scale /= self->rounds;
    if (link.link == LIN_LINK_NONE && link.scale == 1) return LIN_OK;
    return lin_workspace_run(space, "predict_link", &link, err);
}

static lin_status run_batch(const prediction *self, const lin_flat_model *flat,
                            lin_workspace *space, int64_t first, lin_walk_job job, lin_error *err)
{
    const lin_predicting *request = self->request;
    LIN_TRY(bring_rows(self, space, first, &job.rows, err));
    if (request->base_margins) {
        job.start_stride = job.outputs;
        LIN_TRY(share(space, request->base_margins + first * job.outputs,
                      (size_t)(job.rows.count * job.outputs), sizeof(float), &job.starts, err));
    }
    lin_side home = request->out_on_device ? LIN_DEVICE : LIN_HOST;
    float *out = job.out = request->out + first * self->width;
    size_t bytes = (size_t)(job.rows.count * self->width) * sizeof *out;
    if (space->task.side != home) LIN_TRY(lin_workspace_take(space, bytes, &job.out, err));

    if (request->kind == LIN_PREDICT_SHAP)
        LIN_TRY(lin_shap(self->model, flat, &self->groups, &job, lin_engine_threads(self->engine),
                         err));
    else if (request->kind == LIN_PREDICT_LEAF)
        lin_find_leaves(flat, self->first_tree, self->end_tree, &job,
                        lin_engine_threads(self->engine));
    else
        LIN_TRY(lin_workspace_run(
            space, flat->node_size == sizeof(lin_packed_node) ? "predict_packed" : "predict_exact",
            &job, err));
    if (request->kind == LIN_PREDICT_VALUE) LIN_TRY(apply_link(self, space, &job, err));
    return space->task.side == home ? LIN_OK : send(self, home, out, job.out, bytes, err);
}

static lin_status run_batches(prediction *self, lin_workspace *space, lin_error *err)
{
    const lin_table *table = self->request->table;
    lin_side side = space->task.side;
    lin_walk_form form = form_for(self, side);
    const lin_flat_model *flat = NULL;
    LIN_TRY(lin_model_flatten(self->model, form, lin_engine_threads(self->engine), &flat, err));
    if (form == LIN_PACKED && table->row_starts) LIN_TRY(map_columns_to_slots(self, err));
    lin_walk_job job;
    LIN_TRY(share_model(self, flat, space, &job, err));
    size_t kept = space->loans.count;
    for (int64_t first = 0; first < table->rows; first += job.rows.count) {
        if (self->engine->root->cancels != self->cancels)
            return lin_fail(err, LIN_ERR_CANCELLED, "interrupted");
        job.rows.count = batch_rows(self, side, first);
        LIN_TRY(run_batch(self, flat, space, first, job, err));
        lin_workspace_release(space, kept);
    }
    const lin_device *device = lin_engine_device(self->engine);
    if (self->request->out_on_device && side == LIN_HOST)
        LIN_TRY(device->wait_all(device->state, err));
    return lin_workspace_record(space, "predict", err);
}

static lin_status run_on(prediction *self, lin_side side, lin_error *err)
{
    lin_workspace space = lin_workspace_open(self->engine, side);
    lin_status status = run_batches(self, &space, err);
    lin_workspace_release(&space, 0);
    return status;
}

/* The table's own value for missing comes before the one that the model remembers. */
static lin_table as_the_model_reads(const lin_model *model, lin_table table)
{
    const char *text = lin_model_attribute(model, LIN_MISSING_ATTRIBUTE);
    double missing = 0;
    if (isnan(table.missing) && text && lin_parse_double(text, text + strlen(text), &missing))
        table.missing = (float)missing;
    return table;
}

lin_status lin_model_predict(lin_engine *engine, const lin_model *model,
                             const lin_predicting *request, lin_error *err)
{
    const lin_table as_read = as_the_model_reads(model, *request->table), *table = &as_read;
    lin_predicting asked = *request;
    asked.table = table;
    if (table->on_device ? table->row_starts != NULL : request->out_on_device)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        table->on_device
                            ? "a table on the GPU must be dense"
                            : "predictions go to the GPU only from a table that is there");
    prediction self = {
        .engine = engine, .model = model, .request = &asked, .cancels = engine->root->cancels};
    lin_side side = LIN_HOST;
    lin_status status = prepare(&self, err);
    if (status == LIN_OK && table->rows > 0) {
        status = choose_side(&self, &side, err);
        if (status == LIN_OK) status = run_on(&self, side, err);
        if (status == LIN_ERR_MEMORY && side == LIN_DEVICE) status = run_on(&self, LIN_HOST, err);
    }
    lin_column_match_free(&self.match);
    free(self.trees);
    lin_tree_groups_free(&self.groups);
    free(self.base_margins);
    free(self.column_slots);
    return status;
}
