/* read_cells.c: lines of "row column value".
 *
 * Chunks are parsed in parallel, a wave at a time, and their cells are then stored in the file's
 * order, so that of two values for one cell the later always wins. */
#include "io/chunks.h"
#include "io/fields.h"
#include "io/readers.h"

#include <inttypes.h>
#include <stdlib.h>

enum { WAVE_CHUNKS = 128 };

typedef struct cell {
    int32_t row, col; /* from 0 */
    double value;
} cell;

/* What one chunk held. */
typedef struct batch {
    LIN_VECTOR(cell) nonzero;
    int64_t entries;
} batch;

typedef struct cell_reader {
    const lin_reading *reading;
    const lin_cell_list *list;
    lin_chunks chunks;
    const lin_chunk *wave;
    batch batches[WAVE_CHUNKS];
} cell_reader;

bool lin_is_entry(lin_span line)
{
    line = lin_trim(line);
    return !lin_span_is_empty(line) && *line.begin != '%';
}

static lin_status refuse_line(const lin_cell_list *list, const lin_part *part, lin_span line,
                              lin_error *err)
{
    return lin_fail_at(err, part, line, "expected \"row column%s\", but found %s%s",
                       list->pattern ? "" : " value", lin_quote(line).text,
                       lin_span_contains(line, ",") && list->least_entries == 0
                           ? "\nIf this is a table with commas, pass format=\"csv\"."
                           : "");
}

static lin_status parse_index(const lin_part *part, lin_span word, const char *name, int64_t extent,
                              int32_t *out, lin_error *err)
{
    int64_t index;
    if (!lin_parse_whole(word, &index))
        return lin_fail_at(err, part, word, "%s is not a %s number", lin_quote(word).text, name);
    if (index < 1 || index > extent)
        return lin_fail_at(err, part, word, "%s %" PRId64 " is not between 1 and %" PRId64, name,
                           index, extent);
    *out = (int32_t)(index - 1);
    return LIN_OK;
}

static lin_status parse_entry(const lin_cell_list *list, const lin_part *part, lin_span line,
                              cell *out, lin_error *err)
{
    lin_span rest = line;
    lin_span row = lin_next_word(&rest);
    lin_span col = lin_next_word(&rest);
    lin_span value = list->pattern ? lin_span_of("1") : lin_next_word(&rest);
    if (lin_span_is_empty(col) || lin_span_is_empty(value) || !lin_is_blank(rest))
        return refuse_line(list, part, line, err);
    if (!lin_parse_cell(value, &out->value))
        return lin_fail_at(err, part, value, "the value %s is not a number", lin_quote(value).text);

    /* SystemDS writes "0 0 0" for a matrix of zeros. */
    if (out->value == 0 && lin_span_spells(row, "0") && lin_span_spells(col, "0")) return LIN_OK;
    LIN_TRY(parse_index(part, row, "row", list->rows, &out->row, err));
    LIN_TRY(parse_index(part, col, "column", list->cols, &out->col, err));
    if (list->symmetry == LIN_SKEW && out->row == out->col && out->value != 0)
        return lin_fail_at(err, part, line, "%s lies on the diagonal of a skew-symmetric matrix",
                           lin_quote(line).text);
    return LIN_OK;
}

static lin_status parse_entries(void *job, const lin_chunk *chunk, lin_error *err)
{
    cell_reader *reader = job;
    batch *slot = &reader->batches[chunk - reader->wave];
    batch found = *slot; /* a copy, because neighbouring slots share a cache line */
    found.nonzero.count = 0;
    found.entries = 0;

    lin_status status = LIN_OK;
    for (lin_span rest = chunk->text, line; status == LIN_OK && lin_next_line(&rest, &line);) {
        if (!lin_is_entry(line)) continue;
        cell entry;
        status = parse_entry(reader->list, chunk->part, line, &entry, err);
        if (status == LIN_OK && entry.value != 0) status = LIN_PUSH(&found.nonzero, entry, err);
        found.entries++;
    }
    *slot = found;
    return status;
}

/* Returns whether the cell was zero before. */
static bool store(lin_tile cells, int64_t row, int64_t col, double value)
{
    double *place = &cells.data[row * cells.stride + col];
    bool was_zero = *place == 0;
    *place = value;
    return was_zero;
}

/* Returns how many cells ceased to be zero. */
static int64_t store_batch(lin_tile cells, const batch *found, lin_symmetry symmetry)
{
    int64_t nonzeros = 0;
    for (size_t i = 0; i < found->nonzero.count; i++) {
        cell entry = found->nonzero.items[i];
        nonzeros += store(cells, entry.row, entry.col, entry.value);
        if (symmetry != LIN_GENERAL)
            nonzeros += store(cells, entry.col, entry.row, symmetry * entry.value);
    }
    return nonzeros;
}

static lin_status fill_cells(void *job, lin_tile cells, int64_t *nonzeros, lin_error *err)
{
    cell_reader *reader = job;
    int64_t entries = 0;
    for (size_t first = 0; first < reader->chunks.count; first += WAVE_CHUNKS) {
        size_t count = LIN_MIN(reader->chunks.count - first, (size_t)WAVE_CHUNKS);
        reader->wave = &reader->chunks.items[first];
        LIN_TRY(lin_parse_chunks(reader->reading->io->threads, reader->wave, count, parse_entries,
                                 reader, err));
        for (size_t i = 0; i < count; i++) {
            *nonzeros += store_batch(cells, &reader->batches[i], reader->list->symmetry);
            entries += reader->batches[i].entries;
        }
    }
    if (entries >= reader->list->least_entries) return LIN_OK;
    return lin_fail(err, LIN_ERR_FORMAT,
                    "%s ends after %" PRId64 " of the %" PRId64 " entries that it announces",
                    reader->reading->source.path, entries, reader->list->least_entries);
}

lin_status lin_read_cell_list(const lin_reading *reading, const lin_cell_list *list,
                              lin_value **out, lin_error *err)
{
    cell_reader reader = {.reading = reading, .list = list};
    lin_filler filler = {list->rows, list->cols, LIN_ZERO, fill_cells, &reader};
    lin_status status = lin_cut_chunks(list->start, &reader.chunks, err);
    if (status == LIN_OK) status = lin_fill_matrix(reading, filler, out, err);
    for (size_t i = 0; i < WAVE_CHUNKS; i++)
        free(reader.batches[i].nonzero.items);
    free(reader.chunks.items);
    return status;
}

lin_status lin_read_text(const lin_reading *reading, lin_value **out, lin_error *err)
{
    lin_cell_list list = {.start = lin_cursor_at_start(&reading->source),
                          .rows = reading->spec.rows,
                          .cols = reading->spec.cols};
    if (list.rows == LIN_UNKNOWN || list.cols == LIN_UNKNOWN)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "%s: the text format does not state the matrix's size\n"
                        "Pass rows and cols, or give them in a .mtd file.",
                        reading->source.path);
    return lin_read_cell_list(reading, &list, out, err);
}
