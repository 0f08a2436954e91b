/* bins_pages.c: chooses a layout, and has a back end fill the pages. */
#include "trees/bins_source.h"
#include "trees/codecs.h"

#include <stdlib.h>

enum {
    MOST_PAGE_ROWS = 1 << 24,
    PAGE_BYTES = 1 << 30,
    BINS_IN_A_BYTE = 256,
    SAMPLED_CELLS = 1 << 16
};

/* The host bins as many in about a tenth of a second, and then looks for a cancellation. */
enum { UNINTERRUPTED_CELLS = 1 << 25 };

/* Pages are sparse below these densities. A GPU adds up dense rows much faster. */
static const double sparse_below[LIN_SIDES] = {[LIN_HOST] = 0.25, [LIN_DEVICE] = 0.03};

typedef struct owned_bins {
    lin_bins bins; /* first, so that a pointer to one is a pointer to the other */
    lin_buffer **buffers;
    size_t buffer_count;
} owned_bins;

struct lin_page_writer {
    owned_bins *made; /* NULL once it is a value */
    lin_paging paging;
    int64_t page_rows;
    LIN_VECTOR(uint32_t) entries; /* of a sparse page that is filled in parts */
};

static void free_layout(const lin_bins *bins)
{
    lin_value_release(bins->cuts_value);
    free(bins->features);
    free(bins->pages);
}

static void free_bins(void *object)
{
    owned_bins *self = object;
    while (self->buffer_count > 0)
        lin_buffer_release(self->buffers[--self->buffer_count]);
    free_layout(&self->bins);
    free(self->buffers);
    free(self);
}

static lin_status value_of(owned_bins *self, lin_value **out, lin_error *err)
{
    size_t bytes = (size_t)self->bins.cuts->feature_count * sizeof(lin_feature);
    LIN_TRY(lin_opaque_new(self, bytes, free_bins, out, err));
    (*out)->opaque.buffers = self->buffers;
    (*out)->opaque.buffer_count = self->buffer_count;
    (*out)->opaque.codec = &lin_bins_codec;
    return LIN_OK;
}

lin_status lin_value_of_bins(const lin_bins *bins, lin_value **out, lin_error *err)
{
    owned_bins *self = calloc(1, sizeof *self);
    lin_buffer **buffers = calloc(2 * bins->page_count + 1, sizeof(lin_buffer *));
    if (!self || !buffers) {
        free(self);
        free(buffers);
        for (size_t i = 0; i < bins->page_count; i++) {
            lin_buffer_release(bins->pages[i].row_starts);
            lin_buffer_release(bins->pages[i].cells);
        }
        free_layout(bins);
        return lin_fail_memory(err);
    }
    *self = (owned_bins){*bins, buffers, 0};
    for (size_t i = 0; i < bins->page_count; i++) {
        if (bins->pages[i].row_starts) buffers[self->buffer_count++] = bins->pages[i].row_starts;
        if (bins->pages[i].cells) buffers[self->buffer_count++] = bins->pages[i].cells;
    }
    return value_of(self, out, err);
}

bool lin_pages_are_sparse(double density, lin_side side)
{
    return density < sparse_below[side];
}

static lin_page_layout choose_layout(const lin_cuts *cuts, double density, lin_side side)
{
    if (lin_pages_are_sparse(density, side) && cuts->total_bins <= UINT32_MAX)
        return LIN_PAGE_SPARSE;
    for (int32_t col = 0; col < cuts->feature_count; col++)
        if (lin_feature_bins(&cuts->features[col]) > BINS_IN_A_BYTE) return LIN_PAGE_SHORTS;
    return LIN_PAGE_BYTES;
}

static size_t dense_row_bytes(const lin_bins *bins)
{
    return (size_t)lin_feature_groups(bins->cuts->feature_count) * LIN_GROUP_FEATURES *
           (bins->layout == LIN_PAGE_BYTES ? sizeof(uint8_t) : sizeof(uint16_t));
}

static int64_t choose_page_rows(const lin_bins *bins, double density, lin_paging paging)
{
    if (paging.rows && !paging.bytes) return paging.rows;
    double row_bytes =
        bins->layout == LIN_PAGE_SPARSE
            ? density * bins->cuts->feature_count * sizeof(uint32_t) + sizeof(int64_t)
            : (double)dense_row_bytes(bins);
    int64_t rows = (int64_t)((double)(paging.bytes ? paging.bytes : PAGE_BYTES) / row_bytes);
    return LIN_MAX(LIN_MIN(rows, paging.rows ? paging.rows : MOST_PAGE_ROWS), 1);
}

static lin_status lay_out(lin_page_writer *writer, const lin_encoding *encoding, lin_error *err)
{
    owned_bins *self = writer->made;
    lin_bins *bins = &self->bins;
    const lin_cuts *cuts = bins->cuts;
    bins->layout = choose_layout(cuts, encoding->density, writer->paging.side);
    int64_t page_rows = writer->page_rows =
        choose_page_rows(bins, encoding->density, writer->paging);
    bins->page_count = (size_t)(bins->rows / page_rows + (bins->rows % page_rows > 0));
    if (bins->layout != LIN_PAGE_SPARSE) bins->entries = bins->rows * cuts->feature_count;
    bins->features = calloc((size_t)cuts->feature_count, sizeof *bins->features);
    bins->pages = calloc(bins->page_count + 1, sizeof *bins->pages);
    self->buffers = calloc(2 * bins->page_count + 1, sizeof *self->buffers);
    if (!bins->features || !bins->pages || !self->buffers) return lin_fail_memory(err);

    for (int32_t col = 0; col < cuts->feature_count; col++) {
        bins->features[col] = cuts->features[col];
        bins->features[col].implicit_bin = encoding->encoders[col].implicit_bin;
    }
    for (size_t i = 0; i < bins->page_count; i++) {
        int64_t first_row = (int64_t)i * page_rows;
        bins->pages[i] = (lin_stored_page){
            .first_row = first_row, .rows = (int32_t)LIN_MIN(page_rows, bins->rows - first_row)};
    }
    return LIN_OK;
}

lin_status lin_page_writer_new(lin_value *cuts, int64_t rows, const lin_encoding *encoding,
                               lin_paging paging, lin_page_writer **out, lin_error *err)
{
    lin_page_writer *writer = *out = calloc(1, sizeof *writer);
    if (writer) writer->made = calloc(1, sizeof *writer->made);
    if (!writer || !writer->made) return lin_fail_memory(err);
    writer->paging = paging;
    writer->made->bins =
        (lin_bins){.cuts_value = lin_value_retain(cuts), .cuts = cuts->opaque.object, .rows = rows};
    return lay_out(writer, encoding, err);
}

void lin_page_writer_free(lin_page_writer *writer)
{
    if (!writer) return;
    if (writer->made) free_bins(writer->made);
    free(writer->entries.items);
    free(writer);
}

/* ---- Filling ------------------------------------------------------------------------------- */

/* Makes the buffer if need be. `begun` says that it has content to keep. */
static lin_status pin_part(owned_bins *self, lin_workspace *space, size_t bytes, bool begun,
                           lin_buffer **buffer, void *address, lin_error *err)
{
    if (!*buffer) {
        LIN_TRY(
            lin_buffer_new(lin_engine_memory(space->task.engine), bytes, LIN_NOWHERE, buffer, err));
        self->buffers[self->buffer_count++] = *buffer;
    }
    return lin_workspace_pin(space, *buffer, begun ? LIN_UPDATE : LIN_WRITE, address, err);
}

/* These two put the job's rows after the page's first `filled`. */
static lin_status fill_dense(owned_bins *self, lin_workspace *space, lin_bin_job job,
                             lin_stored_page *page, int64_t filled, lin_error *err)
{
    size_t row_bytes = dense_row_bytes(&self->bins);
    size_t group_bytes = row_bytes / (size_t)lin_feature_groups(job.table.cols);
    char *cells = NULL;
    LIN_TRY(pin_part(self, space, (size_t)page->rows * row_bytes, filled > 0, &page->cells, &cells,
                     err));
    job.cells = cells + (size_t)filled * group_bytes;
    return lin_workspace_run(space, "bin_dense", &job, err);
}

static lin_status fill_sparse(lin_page_writer *writer, lin_workspace *space, lin_bin_job job,
                              lin_stored_page *page, int64_t filled, lin_error *err)
{
    owned_bins *self = writer->made;
    int64_t *starts = NULL;
    LIN_TRY(pin_part(self, space, ((size_t)page->rows + 1) * sizeof *starts, filled > 0,
                     &page->row_starts, &starts, err));
    int64_t earlier = filled > 0 ? starts[filled] : 0;
    job.row_starts = starts + filled;
    LIN_TRY(lin_workspace_run(space, "count_entries", &job, err));
    self->bins.entries += job.row_starts[job.rows];
    for (int64_t row = 0; earlier > 0 && row <= job.rows; row++)
        job.row_starts[row] += earlier;

    size_t count = (size_t)LIN_MAX(job.row_starts[job.rows], 1);
    if (filled + job.rows < page->rows) {
        LIN_TRY(lin_reserve(&writer->entries.items, &writer->entries.capacity, count,
                            sizeof(uint32_t), err));
        job.cells = writer->entries.items;
    } else {
        LIN_TRY(
            pin_part(self, space, count * sizeof(uint32_t), false, &page->cells, &job.cells, err));
        LIN_TRY(lin_workspace_put(space, job.cells, writer->entries.items,
                                  (size_t)earlier * sizeof(uint32_t), err));
    }
    return lin_workspace_run(space, "bin_sparse", &job, err);
}

static lin_status fill_pages(lin_page_writer *writer, lin_raw_table *source,
                             const lin_encoding *encoding, lin_workspace *space, lin_error *err)
{
    const lin_bins *bins = &writer->made->bins;
    const lin_cuts *cuts = bins->cuts;
    lin_bin_job job = {.layout = bins->layout};
    uint64_t bad_cell = LIN_NO_BAD_CELL;
    LIN_TRY(lin_raw_view(source, space->task.side, &job.table, err));
    LIN_TRY(lin_workspace_share(space, encoding->encoders,
                                (size_t)cuts->feature_count * sizeof(lin_encoder), &job.encoders,
                                err));
    LIN_TRY(lin_workspace_share(space, cuts->values, (size_t)cuts->total_bins * sizeof(float),
                                &job.values, err));
    LIN_TRY(lin_workspace_share(space, encoding->code_bins,
                                LIN_MAX(encoding->code_count, 1) * sizeof(int32_t), &job.code_bins,
                                err));
    LIN_TRY(lin_workspace_take(space, sizeof bad_cell, &job.bad_cell, err));
    LIN_TRY(lin_workspace_put(space, job.bad_cell, &bad_cell, sizeof bad_cell, err));

    size_t shared = space->loans.count;
    for (; job.first_row < job.table.rows; job.first_row += job.rows) {
        int64_t row = source->first_row + job.first_row;
        lin_stored_page *page = &bins->pages[row / writer->page_rows];
        int64_t filled = row - page->first_row;
        job.page_rows = page->rows;
        job.rows = (int32_t)LIN_MIN(page->rows - filled, job.table.rows - job.first_row);
        if (space->task.side == LIN_HOST && bins->layout != LIN_PAGE_SPARSE)
            job.rows = (int32_t)LIN_MIN(job.rows, UNINTERRUPTED_CELLS / job.table.cols + 1024);
        LIN_TRY(lin_raw_check_cancel(source, err));
        LIN_TRY(bins->layout == LIN_PAGE_SPARSE
                    ? fill_sparse(writer, space, job, page, filled, err)
                    : fill_dense(writer->made, space, job, page, filled, err));
        lin_workspace_release(space, shared);
    }
    /* This also waits until a device has stopped reading the caller's cells. */
    LIN_TRY(lin_workspace_get(space, &bad_cell, job.bad_cell, sizeof bad_cell, err));
    return bad_cell == LIN_NO_BAD_CELL ? LIN_OK
                                       : lin_fail_bad_code(source, encoding, bad_cell, err);
}

lin_status lin_page_writer_add(lin_page_writer *writer, lin_raw_table *rows,
                               const lin_encoding *encoding, lin_error *err)
{
    if (writer->made->bins.layout == LIN_PAGE_SPARSE) rows->side = LIN_HOST;
    lin_status status = LIN_OK;
    do {
        lin_workspace space = lin_workspace_open(rows->engine, rows->side);
        status = fill_pages(writer, rows, encoding, &space, err);
        lin_workspace_release(&space, 0);
    } while (lin_raw_falls_back(rows, status));
    return status;
}

/* Pages that would crowd it stay on the host until they are pinned. */
static lin_status move_to_device(owned_bins *self, lin_memory *memory, lin_error *err)
{
    size_t bytes = 0;
    for (size_t i = 0; i < self->buffer_count; i++)
        bytes += lin_buffer_bytes(self->buffers[i]);
    if (bytes > lin_memory_used(memory, LIN_DEVICE).budget / 2) return LIN_OK;
    for (size_t i = 0; i < self->buffer_count; i++) {
        void *address = NULL;
        lin_status status = lin_buffer_pin(self->buffers[i], LIN_DEVICE, LIN_UPDATE, &address, err);
        if (status != LIN_OK) return status == LIN_ERR_MEMORY ? LIN_OK : status;
        lin_buffer_unpin(self->buffers[i], LIN_DEVICE);
    }
    return LIN_OK;
}

lin_status lin_page_writer_finish(lin_page_writer *writer, const lin_raw_table *whole,
                                  lin_value **out, lin_error *err)
{
    owned_bins *self = writer->made;
    if (writer->paging.side == LIN_DEVICE)
        LIN_TRY(move_to_device(self, lin_engine_memory(whole->engine), err));
    self->bins.key = whole->result_key;
    writer->made = NULL;
    return value_of(self, out, err);
}

lin_status lin_make_bins(lin_raw_table *source, lin_value *cuts, lin_paging paging, lin_value **out,
                         lin_error *err)
{
    lin_census census = {0};
    lin_encoding encoding = {0};
    lin_page_writer *writer = NULL;
    lin_status status = lin_census_add(&census, source->table, SAMPLED_CELLS, err);
    if (status == LIN_OK)
        status = lin_encoding_new(source, cuts->opaque.object, &census, &encoding, err);
    if (status == LIN_OK)
        status = lin_page_writer_new(cuts, source->table->rows, &encoding, paging, &writer, err);
    if (status == LIN_OK) status = lin_page_writer_add(writer, source, &encoding, err);
    if (status == LIN_OK) status = lin_page_writer_finish(writer, source, out, err);
    lin_page_writer_free(writer);
    lin_encoding_free(&encoding);
    free(census.columns);
    return status;
}
