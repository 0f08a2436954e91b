/* scatter.c: a matrix from cells that come in any order.
 *
 * Chunks are parsed in parallel, a wave at a time, and their cells are then stored in the file's
 * order, so that of two values for one cell the later always wins. For a matrix of several blocks,
 * each wave is first sorted into bands of rows and put aside, so that a block is filled only once.
 * Before all that, the cells are collected for a sparse matrix, until they prove too many for one.
 */
#include "data/strip.h"
#include "io/readers.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WAVE_CHUNKS = 64, ENTRIES_AT_ONCE = 4096 };

/* The entries that one wave had in one band. */
typedef struct bundle {
    int64_t band, first, count;
} bundle;

typedef struct scattering {
    const lin_reading *reading;
    const lin_cell_list *list;
    const lin_chunks *chunks;
    lin_entries_fn *parse;
    const lin_chunk *wave;
    lin_entries found[WAVE_CHUNKS];
    int64_t entries, listed_nonzeros;

    bool collects, has_too_many;
    LIN_VECTOR(lin_entry) collected;

    lin_tile cells; /* of the block being filled */
    int64_t first_row, nonzeros;

    lin_strip *aside; /* NULL if there is one block */
    int64_t band_rows;
    LIN_VECTOR(bundle) bundles;
} scattering;

static lin_status add_mirror_images(lin_entries *found, lin_symmetry symmetry, lin_error *err)
{
    lin_entries given = *found;
    *found = (lin_entries){.count = given.count, .kept_zeros = given.kept_zeros};
    lin_status status = LIN_OK;
    for (size_t i = 0; i < given.kept.count && status == LIN_OK; i++) {
        lin_entry entry = given.kept.items[i],
                  image = {entry.col, entry.row, symmetry * entry.value};
        status = LIN_PUSH(&found->kept, entry, err);
        if (status == LIN_OK && entry.value != 0 && entry.row != entry.col)
            status = LIN_PUSH(&found->kept, image, err);
    }
    free(given.kept.items);
    return status;
}

static lin_status parse_chunk(void *opaque, const lin_chunk *chunk, lin_error *err)
{
    scattering *job = opaque;
    lin_entries *slot = &job->found[chunk - job->wave];
    lin_entries found = *slot; /* a copy, because neighbouring slots share a cache line */
    found.kept.count = 0;
    found.count = found.kept_zeros = 0;
    lin_status status = job->parse(job->list, chunk, &found, err);
    if (status == LIN_OK && job->list->symmetry != LIN_GENERAL)
        status = add_mirror_images(&found, job->list->symmetry, err);
    *slot = found;
    return status;
}

/* Passes over those that belong to other blocks. */
static void store(scattering *job, const lin_entry *entries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int64_t row = entries[i].row - job->first_row;
        if (row < 0 || row >= job->cells.rows) continue;
        double *place = &job->cells.data[row * job->cells.stride + entries[i].col];
        job->nonzeros += (entries[i].value != 0) - (*place != 0);
        *place = entries[i].value;
    }
}

/* A counting sort, which keeps the order within a band. `starts` arrives as zeros. */
static lin_status sort_aside(scattering *job, size_t chunks, int64_t *starts, int64_t bands,
                             lin_error *err)
{
    for (const lin_entries *found = job->found; found < job->found + chunks; found++)
        for (size_t i = 0; i < found->kept.count; i++)
            starts[found->kept.items[i].row / job->band_rows]++;
    int64_t total = 0;
    for (int64_t band = 0; band < bands; band++) {
        bundle next = {band, lin_strip_count(job->aside) + total, starts[band]};
        if (next.count > 0) LIN_TRY(LIN_PUSH(&job->bundles, next, err));
        starts[band] = total;
        total += next.count;
    }
    if (total == 0) return LIN_OK;

    lin_entry *sorted = malloc((size_t)total * sizeof *sorted);
    if (!sorted) return lin_fail_memory(err);
    for (const lin_entries *found = job->found; found < job->found + chunks; found++)
        for (size_t i = 0; i < found->kept.count; i++)
            sorted[starts[found->kept.items[i].row / job->band_rows]++] = found->kept.items[i];
    lin_status status = lin_strip_append(job->aside, sorted, total, err);
    free(sorted);
    return status;
}

static lin_status put_aside(scattering *job, size_t chunks, lin_error *err)
{
    int64_t bands = job->list->rows / job->band_rows + 1;
    int64_t *starts = calloc((size_t)bands, sizeof *starts);
    lin_status status = starts ? sort_aside(job, chunks, starts, bands, err) : lin_fail_memory(err);
    free(starts);
    return status;
}

/* Past the budget, a dense matrix can still lie on disk. */
static bool are_too_many(const scattering *job, size_t entries)
{
    lin_memory *memory = job->reading->io->memory;
    int64_t rows = job->list->rows, cols = job->list->cols;
    double count = (double)entries;
    return !lin_is_worth_sparse(rows, cols, count) ||
           (lin_sparse_check_room(memory, rows, cols, count, NULL) != LIN_OK &&
            lin_matrix_check_room(memory, rows, cols, NULL) == LIN_OK);
}

static lin_status collect(scattering *job, const lin_entries *found, lin_error *err)
{
    size_t count = job->collected.count + found->kept.count;
    job->has_too_many |= are_too_many(job, count);
    if (job->has_too_many || found->kept.count == 0) return LIN_OK;
    LIN_TRY(lin_sparse_check_room(job->reading->io->memory, job->list->rows, job->list->cols,
                                  (double)count, err));
    LIN_TRY(lin_reserve(&job->collected.items, &job->collected.capacity, count, sizeof(lin_entry),
                        err));
    memcpy(job->collected.items + job->collected.count, found->kept.items,
           found->kept.count * sizeof(lin_entry));
    job->collected.count = count;
    return LIN_OK;
}

static lin_status parse_all(scattering *job, lin_error *err)
{
    job->entries = job->listed_nonzeros = 0;
    for (size_t first = 0; first < job->chunks->count; first += WAVE_CHUNKS) {
        size_t count = LIN_MIN(job->chunks->count - first, (size_t)WAVE_CHUNKS);
        job->wave = &job->chunks->items[first];
        LIN_TRY(
            lin_parse_chunks(job->reading->io->threads, job->wave, count, parse_chunk, job, err));
        if (job->aside) LIN_TRY(put_aside(job, count, err));
        for (const lin_entries *found = job->found; found < job->found + count; found++) {
            if (job->collects)
                LIN_TRY(collect(job, found, err));
            else if (!job->aside)
                store(job, found->kept.items, found->kept.count);
            job->entries += found->count;
            job->listed_nonzeros += (int64_t)found->kept.count - found->kept_zeros;
        }
        if (job->collects && job->has_too_many) return LIN_OK;
    }
    if (job->entries >= job->list->least_entries) return LIN_OK;
    return lin_fail(err, LIN_ERR_FORMAT,
                    "%s ends after %" PRId64 " of the %" PRId64 " entries that it announces",
                    job->reading->source.path, job->entries, job->list->least_entries);
}

static lin_status store_bundle(scattering *job, bundle next, lin_error *err)
{
    int64_t top = next.band * job->band_rows - job->first_row;
    if (top >= job->cells.rows || top + job->band_rows <= 0) return LIN_OK;
    lin_entry entries[ENTRIES_AT_ONCE];
    for (int64_t done = 0; done < next.count; done += ENTRIES_AT_ONCE) {
        int64_t count = LIN_MIN(next.count - done, ENTRIES_AT_ONCE);
        LIN_TRY(lin_strip_read(job->aside, next.first + done, count, entries, err));
        store(job, entries, (size_t)count);
    }
    return LIN_OK;
}

static lin_status fill_cells(void *opaque, int64_t first_row, lin_tile cells, int64_t *nonzeros,
                             lin_error *err)
{
    scattering *job = opaque;
    job->cells = cells;
    job->first_row = first_row;
    job->nonzeros = 0;
    if (first_row == 0) {
        job->band_rows = cells.rows;
        if (cells.rows < job->list->rows)
            LIN_TRY(lin_strip_new(job->reading->io->memory, sizeof(lin_entry), &job->aside, err));
        LIN_TRY(parse_all(job, err));
    }
    for (size_t i = 0; i < job->bundles.count; i++)
        LIN_TRY(store_bundle(job, job->bundles.items[i], err));
    *nonzeros = job->nonzeros;
    return LIN_OK;
}

/* Leaves *out NULL if the matrix is to be dense. */
static lin_status try_sparse(scattering *job, lin_value **out, lin_error *err)
{
    const lin_cell_list *list = job->list;
    if (job->reading->io->dense_only ||
        lin_matrix_check_size(list->rows, list->cols, NULL) != LIN_OK || are_too_many(job, 0))
        return LIN_OK;
    job->collects = true;
    lin_status status = parse_all(job, err);
    job->collects = false;
    if (status == LIN_OK && !job->has_too_many) {
        lin_builder builder = lin_builder_of(job->reading->io);
        lin_entry_list entries = {list->rows, list->cols, job->collected.items,
                                  .count = job->collected.count};
        status = lin_build_from_entries(&builder, entries, out, err);
    }
    free(job->collected.items);
    if (status != LIN_ERR_MEMORY) return status;
    return lin_fail(err, status, "%s: %s", job->reading->source.path, err->message);
}

static void warn_of_surplus(const scattering *job, const lin_value *matrix)
{
    lin_warner warner = job->reading->io->warner;
    if (!warner.warn) return;
    const char *path = job->reading->source.path;
    char line[1024];
    int64_t announced = job->list->least_entries;
    if (announced > 0 && job->entries > announced) {
        snprintf(line, sizeof line,
                 "%s announces %" PRId64 " entries, but has %" PRId64 "; all are read", path,
                 announced, job->entries);
        warner.warn(warner.user, line);
    }
    int64_t nonzeros = lin_matrix_nonzeros(matrix), lost = job->listed_nonzeros - nonzeros;
    if (nonzeros == LIN_UNKNOWN || lost <= 0) return;
    snprintf(line, sizeof line,
             "%s has %" PRId64
             " value%s for a cell that it lists again; the last stands, and they are not added",
             path, lost, lost == 1 ? "" : "s");
    warner.warn(warner.user, line);
}

lin_status lin_scatter_entries(const lin_reading *reading, const lin_cell_list *list,
                               const lin_chunks *chunks, lin_entries_fn *parse, lin_value **out,
                               lin_error *err)
{
    scattering job = {.reading = reading, .list = list, .chunks = chunks, .parse = parse};
    lin_filler filler = {list->rows, list->cols, LIN_ZERO, fill_cells, .job = &job};
    *out = NULL;
    lin_status status = try_sparse(&job, out, err);
    if (status == LIN_OK && !*out) status = lin_fill_matrix(reading, filler, out, err);
    if (status == LIN_OK) warn_of_surplus(&job, *out);
    for (size_t i = 0; i < WAVE_CHUNKS; i++)
        free(job.found[i].kept.items);
    free(job.bundles.items);
    lin_strip_free(job.aside);
    return status;
}
