/* bins_batches.c: the passes over batches that make their cuts and their pages. */
#include "trees/batch_source.h"

enum { EXPECTED_BATCHES = 8 }; /* while only the first is known */

/* ---- Cuts ---------------------------------------------------------------------------------- */

static lin_status start_counting(lin_batch_source *source, lin_raw_table *first, lin_error *err)
{
    const lin_batch_reader *reader = &source->reader;
    int64_t rows = reader->known_rows * (reader->passes == 0 ? EXPECTED_BATCHES : 1);
    /* All ranks' counters travel. These make the second pass list about as many as the first has.
     */
    double total = (double)source->pooled.rows;
    if (source->ranks)
        rows = (int64_t)fmin(total, 400 * sqrt(total));
    else
        rows = LIN_MAX(rows, reader->described->rows);
    return lin_counting_new(first, rows, source->max_bin, source->ranks, source->pooled.leader,
                            &source->counting, err);
}

lin_status lin_count_slice(void *user, lin_slice *slice, lin_error *err)
{
    lin_batch_source *source = user;
    if (!source->counting) LIN_TRY(start_counting(source, &slice->raw, err));
    return lin_counting_add(source->counting, &slice->raw, slice->batch.targets.weights,
                            source->weights, err);
}

lin_status lin_cut_batches(lin_raw_table *whole, lin_value **out, lin_error *err)
{
    lin_batch_source *source = whole->batches;
    LIN_TRY(lin_survey_batches(source, err));
    lin_raw_table surveyed = *whole;
    surveyed.table = &source->whole;
    *out = NULL;
    if (source->counting) LIN_TRY(lin_counting_end_pass(source->counting, &surveyed, out, err));
    while (!*out) {
        LIN_TRY(lin_batch_reader_pass(&source->reader, lin_count_slice, source, err));
        if (!source->counting) LIN_TRY(start_counting(source, &surveyed, err));
        LIN_TRY(lin_counting_end_pass(source->counting, &surveyed, out, err));
    }
    whole->side = source->reader.side;
    return LIN_OK;
}

/* ---- Pages --------------------------------------------------------------------------------- */

typedef struct paging_pass {
    lin_raw_table *whole;
    lin_value *cuts;
    lin_paging paging;
    lin_page_writer *writer;
    lin_collapse_search collapse;
} paging_pass;

static double density_of(const lin_batch_source *source, const lin_table *slice, double sampled)
{
    if (source->zeros_differ) return 1;
    double rows = (double)(source->ranks ? source->pooled.rows : source->whole.rows);
    double density =
        slice->row_starts ? (double)source->stored_cells / (rows * (double)slice->cols) : sampled;
    return source->pooled.uses_device && !lin_pages_are_sparse(density, LIN_DEVICE) ? 1 : density;
}

static lin_status digest_share(lin_batch_source *source, lin_slice *slice, lin_error *err)
{
    return lin_digest_rows(slice->raw.engine, &slice->batch.table,
                           source->pooled.first_row + slice->raw.first_row, true,
                           &source->pooled.digest, err);
}

static lin_status page_slice(void *user, lin_slice *slice, lin_error *err)
{
    paging_pass *self = user;
    lin_batch_source *source = self->whole->batches;
    if (source->pooled.identifies) LIN_TRY(digest_share(source, slice, err));
    lin_encoding encoding;
    lin_status status =
        lin_encoding_new(&slice->raw, self->cuts->opaque.object, &source->census, &encoding, err);
    if (status == LIN_OK && !self->writer) {
        encoding.density = density_of(source, &slice->batch.table, encoding.density);
        status = lin_page_writer_new(self->cuts, source->whole.rows, &encoding, self->paging,
                                     &self->writer, err);
    }
    if (status == LIN_OK) status = lin_page_writer_add(self->writer, &slice->raw, &encoding, err);
    lin_encoding_free(&encoding);
    if (status != LIN_OK || source->max_bin == 0) return status;
    return lin_collapse_search_add(&self->collapse, &slice->raw, slice->batch.targets.weights, err);
}

lin_status lin_page_batches(lin_raw_table *whole, lin_value *cuts, lin_paging paging,
                            lin_value **out, lin_error *err)
{
    lin_batch_source *source = whole->batches;
    if (source->reader.passes == 0) source->max_bin = 0; /* the cuts came from the cache */
    LIN_TRY(lin_survey_batches(source, err));
    lin_counting_free(source->counting);
    source->counting = NULL;

    paging_pass self = {
        whole, cuts, paging, NULL, {cuts->opaque.object, source->max_bin, NULL, NULL}};
    lin_status status = lin_batch_reader_pass(&source->reader, page_slice, &self, err);
    whole->side = source->reader.side;
    if (status == LIN_OK) status = lin_page_writer_finish(self.writer, whole, out, err);
    if (status == LIN_OK) lin_collapse_search_warn(&self.collapse, whole);
    lin_collapse_search_free(&self.collapse);
    lin_page_writer_free(self.writer);
    return status;
}
