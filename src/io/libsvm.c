#include "io/libsvm.h"

#include "io/cells.h"
#include "io/chunks.h"
#include "io/fields.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLE_LINES = 200, SAMPLE_WORDS = 8 };

static const char query_prefix[] = "qid:";

/* Takes the next line that holds a row, without its comment, or returns false. */
static bool next_row(lin_span *rest, lin_span *row)
{
    while (lin_next_line(rest, row)) {
        const char *comment = memchr(row->begin, '#', lin_span_length(*row));
        if (comment) row->end = comment;
        if (!lin_is_blank(*row)) return true;
    }
    return false;
}

static bool next_row_of_any_part(lin_cursor *cursor, lin_span *row)
{
    while (!next_row(&cursor->rest, row))
        if (!lin_cursor_next_part(cursor)) return false;
    return true;
}

static bool split_pair(lin_span word, lin_span *left, lin_span *right)
{
    const char *colon = memchr(word.begin, ':', lin_span_length(word));
    *left = (lin_span){word.begin, colon ? colon : word.end};
    *right = (lin_span){colon ? colon + 1 : word.end, word.end};
    return colon != NULL;
}

static bool is_entry(lin_span word)
{
    lin_span left, right;
    int64_t index;
    double value;
    return split_pair(word, &left, &right) && lin_parse_cell(right, &value) &&
           (lin_span_starts_with(word, query_prefix) || lin_parse_whole(left, &index));
}

/* A time such as 12:30 looks like an entry, so the words around it have a say. */
bool lin_is_libsvm(const lin_source *source)
{
    lin_cursor cursor = lin_cursor_at_start(source);
    lin_span row, label, weight, word;
    int entries = 0, others = 0;
    for (int i = 0; i < SAMPLE_LINES && next_row_of_any_part(&cursor, &row); i++) {
        double value;
        split_pair(lin_next_word(&row), &label, &weight);
        others += !lin_parse_cell(label, &value);
        for (int k = 0; k < SAMPLE_WORDS && !lin_span_is_empty(word = lin_next_word(&row)); k++)
            ++*(is_entry(word) ? &entries : &others);
    }
    return entries > others;
}

typedef struct chunk_size {
    int64_t entries, first_entry, cols;
    bool has_weights, has_queries;
} chunk_size;

typedef struct reading {
    lin_chunk *chunks;
    chunk_size *sizes;
    lin_answer queries;
    lin_index_limit limit;
    lin_libsvm *out;
} reading;

static void measure_chunk(void *job, size_t task, int worker)
{
    (void)worker;
    const reading *run = job;
    chunk_size size = {0};
    int64_t rows = 0;
    for (lin_span rest = run->chunks[task].text, row; next_row(&rest, &row); rows++) {
        size.has_weights |= lin_span_contains(lin_next_word(&row), ":");
        lin_span word = lin_next_word(&row);
        if (lin_span_starts_with(word, query_prefix)) {
            size.has_queries = true;
            word = lin_next_word(&row);
        }
        for (; !lin_span_is_empty(word); word = lin_next_word(&row))
            size.entries++;
    }
    run->chunks[task].records = rows;
    run->sizes[task] = size;
}

/* Takes the label, the weight and the query off *row. */
static lin_status read_targets(lin_libsvm *out, const lin_part *part, lin_span *row, int64_t index,
                               lin_error *err)
{
    lin_span label, weight;
    bool weighted = split_pair(lin_next_word(row), &label, &weight);
    if (!lin_parse_cell(label, &out->labels[index]))
        return lin_fail_at(err, part, label, "the label %s is not a number", lin_quote(label).text);
    if (out->weights) out->weights[index] = 1;
    if (weighted && (!out->weights || !lin_parse_cell(weight, &out->weights[index])))
        return lin_fail_at(err, part, label, "the weight %s is not a number",
                           lin_quote(weight).text);

    lin_span rest = *row, query = lin_next_word(&rest);
    if (!out->queries && lin_span_starts_with(query, query_prefix))
        return lin_fail_at(err, part, label, "this line has a qid, but others have none");
    if (!out->queries) return LIN_OK;
    *row = rest;
    int64_t number;
    if (!lin_span_starts_with(query, query_prefix))
        return lin_fail_at(err, part, label, "this line has no qid, but others have");
    if (!lin_parse_whole((lin_span){query.begin + strlen(query_prefix), query.end}, &number) ||
        fabs((double)number) >= 0x1p53)
        return lin_fail_at(err, part, query, "%s needs a whole number below 2^53",
                           lin_quote(query).text);
    out->queries[index] = (double)number;
    return LIN_OK;
}

static lin_status read_entry(const lin_part *part, lin_span word, const lin_index_limit *limit,
                             int32_t *index, double *value, lin_error *err)
{
    lin_span left, right;
    int64_t number;
    if (!split_pair(word, &left, &right) || lin_span_is_empty(right))
        return lin_fail_at(err, part, word, "expected index:value, but found %s",
                           lin_quote(word).text);
    bool is_whole = lin_parse_whole(left, &number) && number >= 0;
    if (!is_whole || number > limit->most) {
        const char *advice = is_whole ? limit->advice : NULL;
        return lin_fail_at(
            err, part, word, "the index in %s is not a whole number from 0 to %d%s%s",
            lin_quote(word).text, limit->most, advice ? "\n" : "", advice ? advice : "");
    }
    *index = (int32_t)number;
    if (lin_scan_decimal(right.begin, right.end, value) == right.end) return LIN_OK;
    lin_cell_kind kind = lin_read_cell(&(lin_cell_style){0}, right, value);
    if (kind == LIN_CELL_NUMBER || kind == LIN_CELL_MISSING) return LIN_OK;
    return lin_fail_at(err, part, word, "the value in %s is not a number", lin_quote(word).text);
}

typedef struct entry {
    int32_t index;
    double value;
} entry;

static int compare_entries(const void *first, const void *second)
{
    const entry *a = first, *b = second;
    return (a->index > b->index) - (a->index < b->index);
}

static lin_status sort_row(const lin_part *part, lin_span row, int32_t *indices, double *values,
                           size_t count, lin_error *err)
{
    entry *entries = calloc(count, sizeof *entries);
    if (!entries) return lin_fail_memory(err);
    for (size_t k = 0; k < count; k++)
        entries[k] = (entry){indices[k], values[k]};
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t k = 0; k < count; k++) {
        indices[k] = entries[k].index;
        values[k] = entries[k].value;
    }
    free(entries);
    for (size_t k = 1; k < count; k++)
        if (indices[k] == indices[k - 1])
            return lin_fail_at(err, part, row, "index %d occurs twice", indices[k]);
    return LIN_OK;
}

static lin_status read_chunk(void *job, const lin_chunk *chunk, lin_error *err)
{
    const reading *run = job;
    lin_libsvm *out = run->out;
    chunk_size *size = &run->sizes[chunk - run->chunks];
    int64_t at = size->first_entry, end = at + size->entries;
    lin_span rest = chunk->text, row, word;
    for (int64_t i = chunk->first_record; i < chunk->first_record + chunk->records; i++) {
        if (!next_row(&rest, &row)) return lin_fail_changed(err, chunk);
        LIN_TRY(read_targets(out, chunk->part, &row, i, err));
        int64_t start = at;
        bool ascending = true;
        for (; !lin_span_is_empty(word = lin_next_word(&row)); at++) {
            if (at == end) return lin_fail_changed(err, chunk);
            LIN_TRY(read_entry(chunk->part, word, &run->limit, &out->indices[at], &out->values[at],
                               err));
            ascending &= at == start || out->indices[at] > out->indices[at - 1];
        }
        if (!ascending)
            LIN_TRY(sort_row(chunk->part, row, out->indices + start, out->values + start,
                             (size_t)(at - start), err));
        if (at > start) size->cols = LIN_MAX(size->cols, out->indices[at - 1] + 1);
        out->row_starts[i + 1] = at;
    }
    return at == end ? LIN_OK : lin_fail_changed(err, chunk);
}

static lin_status allocate(const reading *run, size_t chunk_count, lin_error *err)
{
    lin_libsvm *out = run->out;
    chunk_size total = {0};
    for (size_t i = 0; i < chunk_count; i++) {
        run->chunks[i].first_record = out->rows;
        run->sizes[i].first_entry = total.entries;
        out->rows += run->chunks[i].records;
        total.entries += run->sizes[i].entries;
        total.has_weights |= run->sizes[i].has_weights;
        total.has_queries |= run->sizes[i].has_queries;
    }
    if (run->queries != LIN_DETECT) total.has_queries = run->queries == LIN_YES;
    size_t rows = (size_t)out->rows + 1, entries = (size_t)total.entries + 1;
    out->row_starts = calloc(rows, sizeof *out->row_starts);
    out->indices = calloc(entries, sizeof *out->indices);
    out->values = calloc(entries, sizeof *out->values);
    out->labels = calloc(rows, sizeof *out->labels);
    if (total.has_weights) out->weights = calloc(rows, sizeof *out->weights);
    if (total.has_queries) out->queries = calloc(rows, sizeof *out->queries);
    if (!out->row_starts || !out->indices || !out->values || !out->labels ||
        (total.has_weights && !out->weights) || (total.has_queries && !out->queries))
        return lin_fail_memory(err);
    return LIN_OK;
}

static lin_status read_chunks(lin_threads *threads, lin_chunks *chunks, lin_answer queries,
                              lin_index_limit limit, lin_libsvm *out, lin_error *err)
{
    reading run = {chunks->items, calloc(chunks->count + 1, sizeof(chunk_size)), queries, limit,
                   out};
    if (!run.sizes) return lin_fail_memory(err);
    lin_parallel_for(threads, chunks->count, measure_chunk, &run);
    lin_status status = allocate(&run, chunks->count, err);
    if (status == LIN_OK)
        status = lin_parse_chunks(threads, chunks->items, chunks->count, read_chunk, &run, err);
    for (size_t i = 0; i < chunks->count; i++)
        out->cols = LIN_MAX(out->cols, run.sizes[i].cols);
    free(run.sizes);
    return status;
}

lin_status lin_read_libsvm(lin_threads *threads, const lin_source *source, lin_answer queries,
                           lin_index_limit limit, lin_libsvm *out, lin_error *err)
{
    *out = (lin_libsvm){0};
    lin_chunks chunks = {0};
    lin_status status = lin_cut_chunks(lin_cursor_at_start(source), &chunks, err);
    if (status == LIN_OK) status = read_chunks(threads, &chunks, queries, limit, out, err);
    free(chunks.items);
    return status;
}

void lin_libsvm_free(lin_libsvm *table)
{
    free(table->row_starts);
    free(table->indices);
    free(table->values);
    free(table->labels);
    free(table->weights);
    free(table->queries);
    *table = (lin_libsvm){0};
}
