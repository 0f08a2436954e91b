/* batch_ranks.c: cuts and pages for rows of which each rank has a run.
 *
 * Histograms add up only if all ranks' pages are sparse, with the same implicit bins, or none are.
 * So the ranks pool their surveys, and each then comes to the same layout. */
#include "trees/batch_source.h"

#include "base/consensus.h"
#include "base/text.h"
#include "engine/run.h"

#include <stdlib.h>

/* ---- Pooling the surveys ------------------------------------------------------------------- */

static int64_t key_of_columns(const lin_table *table)
{
    lin_key key = {0};
    for (int64_t col = 0; table->columns && col < table->cols; col++) {
        const lin_column *column = &table->columns[col];
        key = lin_hash_after(key, &column->categorical, sizeof column->categorical);
        if (column->name) key = lin_hash_after(key, column->name, strlen(column->name));
    }
    return (int64_t)key.low;
}

static lin_status compare_tables(lin_batch_source *source, lin_error *err)
{
    lin_table *whole = &source->whole;
    const lin_batch_reader *reader = &source->reader;
    size_t disputed = 0;
    int64_t columns[] = {whole->cols, key_of_columns(whole)};
    LIN_TRY(lin_ranks_compare(source->ranks, true, columns, 2, &disputed, err));
    if (disputed < 2)
        return lin_fail(err, LIN_ERR_SHAPE, "the ranks' tables differ in %s",
                        disputed == 0 ? "their number of columns"
                                      : "the names of their columns, or in which are categorical");

    int64_t facts[] = {lin_bits_of_float(whole->missing).rounded,
                       reader->model.targets.weights != NULL, (int64_t)source->zeros.low};
    LIN_TRY(lin_ranks_compare(source->ranks, whole->rows > 0, facts, 3, &disputed, err));
    if (disputed == 0)
        return lin_fail(err, LIN_ERR_ARGUMENT, "the ranks take different values for missing");
    if (disputed == 1)
        return lin_fail(err, LIN_ERR_SHAPE, "some ranks have weights, and some none");
    uint32_t missing = (uint32_t)facts[0];
    memcpy(&whole->missing, &missing, sizeof missing);
    source->pooled.weighted = facts[1];
    source->zeros_differ |= disputed == 2;

    int64_t absent_missing = whole->absent_missing;
    LIN_TRY(
        lin_ranks_compare(source->ranks, reader->has_sparse, &absent_missing, 1, &disputed, err));
    whole->absent_missing = absent_missing;
    if (disputed == 1) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT,
                    "absent cells are missing on some ranks, and zeros on others");
}

static lin_status pool_counts(lin_batch_source *source, lin_side side, lin_error *err)
{
    int64_t count = lin_rank_count(source->ranks), rows = source->whole.rows;
    int64_t sums[] = {rows, source->stored_cells, source->weights.weighed, source->census.rows};
    int64_t maxima[] = {rows * count + (count - 1 - lin_own_rank(source->ranks)),
                        lin_bits_of_float(source->weights.largest).rounded, source->zeros_differ,
                        side == LIN_DEVICE};
    LIN_TRY(lin_ranks_reduce(source->ranks, LIN_COMBINE_SUM, sums, LIN_COUNT(sums), err));
    LIN_TRY(lin_ranks_reduce(source->ranks, LIN_COMBINE_MAX, maxima, LIN_COUNT(maxima), err));
    source->pooled.rows = sums[0];
    source->stored_cells = sums[1];
    source->weights.weighed = sums[2];
    source->census.rows = sums[3];
    source->pooled.leader = (int)(count - 1 - maxima[0] % count);
    uint32_t largest = (uint32_t)maxima[1];
    memcpy(&source->weights.largest, &largest, sizeof largest);
    source->zeros_differ = maxima[2];
    source->pooled.uses_device = maxima[3];

    size_t before = 0, cols = (size_t)source->whole.cols;
    LIN_TRY(lin_ranks_offset(source->ranks, (size_t)rows, &before, NULL, err));
    source->pooled.first_row = (int64_t)before;
    lin_census *census = &source->census;
    if (census->rows == 0) return LIN_OK;
    if (!census->columns) census->columns = calloc(cols, sizeof *census->columns);
    if (!census->columns) return lin_fail_memory(err);
    return lin_ranks_reduce(source->ranks, LIN_COMBINE_SUM, (int64_t *)census->columns,
                            cols * sizeof *census->columns / sizeof(int64_t), err);
}

/* A rank whose column has names sends one byte, and then each name with its NUL. */
static lin_status pool_names(lin_batch_source *source, int64_t col, lin_error *err)
{
    lin_names *names = &source->names[col];
    lin_text own = {0};
    if (lin_has_names(source->whole.columns, col)) lin_text_append(&own, "", 1);
    for (size_t i = 0; i < names->list.count; i++)
        lin_text_append(&own, names->list.items[i], strlen(names->list.items[i]) + 1);
    lin_gathered all = {0};
    lin_status status = lin_text_status(&own, err);
    if (status == LIN_OK) status = lin_ranks_gather(source->ranks, own.data, own.length, &all, err);
    for (int rank = 0; status == LIN_OK && rank < lin_rank_count(source->ranks); rank++) {
        int32_t unused = 0;
        for (size_t at = all.starts[rank] + 1; status == LIN_OK && at < all.starts[rank + 1];
             at += strlen(all.data + at) + 1)
            status = lin_names_code(names, all.data + at, strlen(all.data + at), &unused, err);
        if (all.starts[rank + 1] > all.starts[rank]) lin_show_names(source, col);
    }
    lin_gathered_free(&all);
    lin_text_free(&own);
    return status;
}

static lin_status pool_surveys(lin_batch_source *source, const lin_raw_table *whole, lin_error *err)
{
    LIN_TRY(compare_tables(source, err));
    LIN_TRY(pool_counts(source, whole->side, err));
    if (source->pooled.rows == 0) return lin_fail(err, LIN_ERR_SHAPE, "the data have no rows");
    if (source->max_bin == 0) return LIN_OK;
    if (source->pooled.weighted) LIN_TRY(lin_weight_range_check(source->weights, err));
    for (int64_t col = 0; source->whole.columns && col < source->whole.cols; col++) {
        if (!source->whole.columns[col].categorical) continue;
        LIN_TRY(pool_names(source, col, err));
        if (source->names[col].list.count > LIN_MOST_CATEGORIES)
            return lin_fail_categories(whole, col, err);
    }
    return LIN_OK;
}

/* ---- Pages --------------------------------------------------------------------------------- */

/* Its layout and features are left for follow_leader. */
static lin_status no_pages(lin_value *cuts_value, lin_value **out, lin_error *err)
{
    const lin_cuts *cuts = cuts_value->opaque.object;
    lin_bins bins = {.cuts = cuts,
                     .features = calloc((size_t)cuts->feature_count, sizeof(lin_feature))};
    if (!bins.features) return lin_fail_memory(err);
    bins.cuts_value = lin_value_retain(cuts_value);
    return lin_value_of_bins(&bins, out, err);
}

/* A rank without rows searches the summed histograms too, so it must know how they were made. */
static lin_status follow_leader(const lin_batch_source *source, lin_bins *bins, lin_error *err)
{
    int leader = source->pooled.leader;
    size_t bytes = (size_t)bins->cuts->feature_count * sizeof(lin_feature);
    LIN_TRY(lin_ranks_broadcast(source->ranks, leader, &bins->layout, sizeof bins->layout, err));
    return lin_ranks_broadcast(source->ranks, leader, bins->features, bytes, err);
}

static lin_status identify(lin_batch_source *source, lin_key *out, lin_error *err)
{
    lin_digest *digest = &source->pooled.digest;
    LIN_TRY(lin_ranks_reduce(source->ranks, LIN_COMBINE_SUM, (int64_t *)digest->lanes,
                             LIN_DIGEST_LANES, err));
    lin_table all = source->whole;
    all.rows = source->pooled.rows;
    *out = lin_key_of_digest(&all, digest);
    return LIN_OK;
}

static lin_status page_share(lin_raw_table *whole, const lin_binning *binning, lin_value *cuts,
                             lin_value **out, lin_error *err)
{
    lin_paging paging = {binning->page_rows, binning->page_bytes, binning->side};
    LIN_TRY(whole->table->rows > 0 ? lin_page_batches(whole, cuts, paging, out, err)
                                   : no_pages(cuts, out, err));
    return follow_leader(whole->batches, (*out)->opaque.object, err);
}

lin_status lin_bin_with_ranks(lin_batch_source *source, const lin_binning *binning, lin_value **out,
                              lin_key *table_key, lin_error *err)
{
    lin_engine *engine = lin_run_engine(source->reader.run);
    lin_raw_table whole = lin_raw_of(engine, &source->whole, binning->side);
    whole.batches = source;
    whole.run = source->reader.run;
    source->pooled.identifies = table_key != NULL;

    lin_workspace timed = lin_workspace_open(engine, binning->side);
    LIN_TRY(lin_survey_batches(source, err));
    LIN_TRY(pool_surveys(source, &whole, err));
    LIN_TRY(lin_workspace_record(&timed, "survey", err));

    lin_value *cuts = binning->reference ? lin_value_retain(binning->reference->cuts_value) : NULL;
    lin_status status = LIN_OK;
    if (!cuts) {
        status = lin_cut_by_exchange(&whole, binning, &cuts, err);
        if (status == LIN_OK && !cuts) status = lin_cut_batches(&whole, &cuts, err);
        if (status == LIN_OK) status = lin_workspace_record(&timed, "cuts", err);
    }
    if (status == LIN_OK) status = page_share(&whole, binning, cuts, out, err);
    lin_value_release(cuts);
    LIN_TRY(status);
    LIN_TRY(lin_workspace_record(&timed, "bin", err));
    return table_key ? identify(source, table_key, err) : LIN_OK;
}
