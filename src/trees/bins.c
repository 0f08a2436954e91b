/* bins.c: "cuts" and "bin" as operators of the graph.
 *
 * The table and the weights are leaves that borrow the caller's memory. Their nodes go before
 * lin_bin_table returns, and no result points into them. */
#include "engine/run.h"
#include "trees/batch_source.h"
#include "trees/codecs.h"

#include <inttypes.h>

enum { CUTS_MAX_BIN, CUTS_CELLS };
enum { BIN_PAGE_ROWS, BIN_PAGE_BYTES, BIN_SIDE, BIN_CELLS };

/* Floats read and written for each cell, by the sort and by the search. */
static const double cut_passes = 16, bin_passes = 6;
static const double search_steps = 16; /* a comparison and a move for each halving of 256 cuts */

static lin_status shape_opaque(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    (void)out;
    for (int i = 0; i < signature->op->arity; i++)
        if (signature->inputs[i].rows != LIN_UNKNOWN)
            return lin_fail(err, LIN_ERR_TYPE, "input %d of %s cannot be a matrix", i + 1,
                            signature->op->name);
    return LIN_OK;
}

static lin_cost cost_cuts(const lin_signature *signature, lin_shape result)
{
    (void)result;
    return (lin_cost){.bytes = cut_passes * sizeof(float) * signature->params[CUTS_CELLS].integer};
}

static lin_cost cost_bin(const lin_signature *signature, lin_shape result)
{
    (void)result;
    double cells = (double)signature->params[BIN_CELLS].integer;
    return (lin_cost){.bytes = bin_passes * sizeof(float) * cells,
                      .cell_flops = search_steps * cells};
}

static lin_status compose_cuts(lin_engine *engine, lin_value *const *inputs,
                               const lin_param *params, lin_value **out, lin_error *err)
{
    (void)engine;
    lin_raw_table *source = inputs[0]->opaque.object;
    if (source->batches) return lin_cut_batches(source, out, err);
    return lin_make_cuts(source, inputs[1]->opaque.object, (int)params[CUTS_MAX_BIN].integer, out,
                         err);
}

static lin_status compose_bin(lin_engine *engine, lin_value *const *inputs, const lin_param *params,
                              lin_value **out, lin_error *err)
{
    (void)engine;
    lin_paging paging = {params[BIN_PAGE_ROWS].integer, (size_t)params[BIN_PAGE_BYTES].integer,
                         (lin_side)params[BIN_SIDE].integer};
    lin_raw_table *source = inputs[0]->opaque.object;
    return (source->batches ? lin_page_batches : lin_make_bins)(source, inputs[1], paging, out,
                                                                err);
}

static lin_side side_of_table(lin_value *const *inputs)
{
    const lin_raw_table *source = inputs[0]->opaque.object;
    return source->side;
}

static const lin_op rows[] = {
    {.name = "cuts",
     .opcode = "cuts",
     .doc = "Weighted quantiles of each column of a table, for trees.",
     .arity = 2,
     .params = "ii",
     .flags = LIN_OP_PURE | LIN_OP_ANY_VALUE,
     .shape = shape_opaque,
     .cost = cost_cuts,
     .compose = compose_cuts,
     .worked_on = side_of_table},
    {.name = "bin",
     .opcode = "bin",
     .doc = "A table's cells as bins between its cuts, in pages of rows.",
     .arity = 2,
     .params = "iiii",
     .flags = LIN_OP_PURE | LIN_OP_ANY_VALUE,
     .shape = shape_opaque,
     .cost = cost_bin,
     .compose = compose_bin,
     .worked_on = side_of_table},
};

lin_status lin_register_binning(lin_registry *registry, lin_error *err)
{
    return lin_registry_add(registry, rows, LIN_COUNT(rows), err);
}

static void leave_to_owner(void *object)
{
    (void)object;
}

static lin_status borrowing_leaf(lin_run *run, const void *object, lin_key key, const char *origin,
                                 lin_node **out, lin_error *err)
{
    lin_value *value = NULL;
    LIN_TRY(lin_opaque_new((void *)object, 0, leave_to_owner, &value, err));
    lin_status status =
        lin_graph_leaf(lin_run_graph(run), value, key, origin, LIN_NOWHERE, out, err);
    lin_value_release(value);
    return status;
}

/* In two steps, so that the result can carry its own key. The caller releases *out regardless. */
static lin_status apply(lin_run *run, lin_raw_table *source, const char *name,
                        lin_operation operation, lin_node **out, lin_error *err)
{
    operation.op = lin_registry_find(lin_engine_registry(source->engine), name);
    operation.where = LIN_NOWHERE;
    if (!operation.op)
        return lin_fail(err, LIN_ERR_UNSUPPORTED, "there is no operator named %s", name);
    LIN_TRY(lin_graph_apply(lin_run_graph(run), &operation, out, err));
    source->result_key = (*out)->key;
    return lin_run_evaluate(run, out, 1, err);
}

/* What the keys of the results follow from. */
typedef struct identity {
    lin_key table, weights;
    int64_t cells;
} identity;

static lin_status cuts_node(lin_run *run, const lin_binning *binning, lin_raw_table *source,
                            const identity *known, lin_node *table, lin_node **out, lin_error *err)
{
    const lin_bins *reference = binning->reference;
    if (reference)
        return lin_graph_leaf(lin_run_graph(run), reference->cuts_value, reference->cuts->key,
                              "cuts", LIN_NOWHERE, out, err);

    lin_node *weights = NULL;
    LIN_TRY(borrowing_leaf(run, binning->weights, lin_hash_after(known->weights, "weights", 7),
                           "weights", &weights, err));
    lin_operation operation = {
        .inputs = {table, weights},
        .params = {[CUTS_MAX_BIN] = {binning->max_bin}, [CUTS_CELLS] = {known->cells}}};
    lin_status status = apply(run, source, "cuts", operation, out, err);
    lin_node_release(weights);
    return status;
}

static lin_status check_request(const lin_binning *binning, lin_error *err)
{
    const lin_bins *reference = binning->reference;
    if (binning->page_rows < 0)
        return lin_fail(err, LIN_ERR_ARGUMENT, "a page cannot have %" PRId64 " rows",
                        binning->page_rows);
    if (reference && reference->cuts->feature_count != binning->table->cols)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "the table has %" PRId64 " columns, but the training data have %" PRId32,
                        binning->table->cols, reference->cuts->feature_count);
    if (reference) return LIN_OK;
    if (binning->max_bin < 2 || binning->max_bin > LIN_MOST_BINS)
        return lin_fail(err, LIN_ERR_ARGUMENT, "max_bin is %d, but must be from 2 to %d",
                        binning->max_bin, LIN_MOST_BINS);
    return LIN_OK;
}

static bool cuts_suit(const lin_cuts *cuts, const lin_table *table)
{
    return cuts->feature_count == table->cols;
}

static bool bins_suit(const lin_bins *bins, const lin_table *table)
{
    return bins->rows == table->rows && cuts_suit(bins->cuts, table);
}

/* A result from the cache folder is sound in itself, but only here can it be held to its table. */
static lin_status check_result(const lin_value *value, const lin_codec *codec,
                               const lin_table *table, lin_error *err)
{
    if (value->kind == LIN_OPAQUE && value->opaque.codec == codec &&
        (codec == &lin_bins_codec ? bins_suit(value->opaque.object, table)
                                  : cuts_suit(value->opaque.object, table)))
        return LIN_OK;
    return lin_fail(err, LIN_ERR_FORMAT,
                    "the cache folder has %s that are not those of the data\n"
                    "'lineal cache clear' empties it.",
                    codec->name);
}

static lin_status evaluate(lin_run *run, const lin_binning *binning, lin_raw_table *source,
                           const identity *known, lin_value **out, lin_error *err)
{
    source->run = run;
    lin_node *table = NULL, *cuts = NULL, *bins = NULL;
    lin_status status = borrowing_leaf(run, source, known->table, "table", &table, err);
    if (status == LIN_OK) status = cuts_node(run, binning, source, known, table, &cuts, err);
    if (status == LIN_OK) status = check_result(cuts->value, &lin_cuts_codec, source->table, err);
    if (status == LIN_OK) {
        lin_operation operation = {.inputs = {table, cuts},
                                   .params = {[BIN_PAGE_ROWS] = {binning->page_rows},
                                              [BIN_PAGE_BYTES] = {(int64_t)binning->page_bytes},
                                              [BIN_SIDE] = {binning->side},
                                              [BIN_CELLS] = {known->cells}}};
        status = apply(run, source, "bin", operation, &bins, err);
    }
    if (status == LIN_OK) status = check_result(bins->value, &lin_bins_codec, source->table, err);
    if (status == LIN_OK) *out = lin_value_retain(bins->value);
    lin_node_release(bins);
    lin_node_release(cuts);
    lin_node_release(table);
    return status;
}

static lin_batch_source batch_source_of(lin_run *run, const lin_binning *binning,
                                        const lin_batches *batches)
{
    return (lin_batch_source){.reader = {.run = run,
                                         .batches = batches,
                                         .described = binning->table,
                                         .side = binning->side},
                              .max_bin = binning->reference ? 0 : binning->max_bin};
}

/* ---- A table ------------------------------------------------------------------------------- */

typedef struct only_batch {
    lin_batch batch;
    bool given;
} only_batch;

static lin_status rewind_only(void *state, lin_error *err)
{
    (void)err;
    ((only_batch *)state)->given = false;
    return LIN_OK;
}

static lin_status next_only(void *state, lin_batch *out, bool *more, lin_error *err)
{
    (void)err;
    only_batch *self = state;
    *out = self->batch;
    *more = !self->given;
    self->given = true;
    return LIN_OK;
}

static lin_status bin_open_table(lin_run *run, const lin_binning *binning, lin_raw_table source,
                                 lin_value **out, lin_error *err)
{
    const lin_table *table = binning->table;
    identity known = {.cells = lin_stored_cells(table)};
    LIN_TRY(lin_raw_key(&source, &known.table, err));
    if (binning->weights && !binning->reference)
        LIN_TRY(lin_hash_parallel(lin_engine_threads(source.engine), binning->weights,
                                  (size_t)table->rows * sizeof(float), &known.weights, err));

    only_batch only = {.batch = {.table = *table, .targets.weights = binning->weights}};
    const lin_batches batches = {&only, rewind_only, next_only, LIN_REREAD_TRUSTED};
    lin_batch_source slices = batch_source_of(run, binning, &batches);
    slices.reader.side = source.side;
    if (table->rows > 0 && lin_sorting_crowds(&source, binning->weights != NULL))
        source.batches = &slices;
    lin_status status = evaluate(run, binning, &source, &known, out, err);
    lin_batch_source_close(&slices);
    lin_raw_close(&source);
    return status;
}

lin_status lin_bin_table(lin_run *run, const lin_binning *binning, lin_value **out, lin_error *err)
{
    *out = NULL;
    lin_raw_table source;
    LIN_TRY(check_request(binning, err));
    if (binning->table->rows == 0 && !binning->reference)
        return lin_fail(err, LIN_ERR_SHAPE, "the table has no rows");
    LIN_TRY(lin_raw_open(&source, lin_run_engine(run), binning->table, binning->side, err));
    return bin_open_table(run, binning, source, out, err);
}

/* ---- Batches ------------------------------------------------------------------------------- */

static lin_status survey_and_bin(lin_run *run, const lin_binning *binning,
                                 lin_batch_source *batches, lin_value **out, lin_error *err)
{
    lin_engine *engine = lin_run_engine(run);
    const lin_batch_reader *reader = &batches->reader;
    lin_workspace timed = lin_workspace_open(engine, binning->side);
    LIN_TRY(lin_survey_batches(batches, err));
    timed.task.side = reader->has_sparse ? LIN_HOST : reader->side;
    LIN_TRY(lin_workspace_record(&timed, "survey", err));

    identity known = {.table = lin_key_of_digest(&batches->whole, &reader->first.cells),
                      .cells = batches->stored_cells};
    if (reader->model.targets.weights)
        known.weights = lin_hash(&reader->first.weights, sizeof(lin_digest));
    batches->targets->table_key = known.table;
    lin_raw_table whole = lin_raw_of(engine, &batches->whole, timed.task.side);
    whole.batches = batches;
    return evaluate(run, binning, &whole, &known, out, err);
}

lin_status lin_bin_batches(lin_run *run, const lin_binning *binning, lin_value **out,
                           lin_stored_targets *targets, lin_error *err)
{
    *out = NULL;
    *targets = (lin_stored_targets){0};
    LIN_TRY(check_request(binning, err));
    lin_batch_source batches = batch_source_of(run, binning, binning->batches);
    batches.reader.identifies = true;
    batches.targets = targets;
    lin_status status = survey_and_bin(run, binning, &batches, out, err);
    lin_batch_source_close(&batches);
    return status;
}

/* ---- A rank's share ------------------------------------------------------------------------ */

lin_status lin_bin_share(lin_run *run, lin_ranks *ranks, const lin_binning *binning,
                         bool identifies, lin_value **out, lin_stored_targets *targets,
                         lin_error *err)
{
    *out = NULL;
    *targets = (lin_stored_targets){0};
    LIN_TRY(check_request(binning, err));
    only_batch only = {.batch = {.table = *binning->table, .targets.weights = binning->weights}};
    const lin_batches table = {&only, rewind_only, next_only, LIN_REREAD_TRUSTED};
    lin_batch_source source =
        batch_source_of(run, binning, binning->batches ? binning->batches : &table);
    source.ranks = ranks;
    source.targets = binning->batches ? targets : NULL;
    lin_status status =
        lin_bin_with_ranks(&source, binning, out, identifies ? &targets->table_key : NULL, err);
    lin_batch_source_close(&source);
    return status;
}
