/* read_libsvm.c: lines of "label index:value ...", as a matrix whose last column is the label.
 *
 * Indices start at 1 and, as in SystemDS, the option `cols` leaves the label out. Blanks separate
 * fields as well as `sep` does, and # starts a comment. */
#include "io/fields.h"
#include "io/readers.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct libsvm_reader {
    lin_cell_list list; /* first, so that a parser's pointer leads back here */
    lin_span separator, index_separator;
    int64_t most_index;
    _Atomic int64_t largest_index;
} libsvm_reader;

static lin_span without_comment(lin_span line)
{
    const char *mark = memchr(line.begin, '#', lin_span_length(line));
    return lin_trim((lin_span){line.begin, mark ? mark : line.end});
}

static bool is_row(const void *format, lin_span line)
{
    (void)format;
    return !lin_span_is_empty(without_comment(line));
}

static bool starts_at(lin_span text, const char *at, lin_span mark)
{
    return *at == *mark.begin && (size_t)(text.end - at) >= lin_span_length(mark) &&
           memcmp(at, mark.begin, lin_span_length(mark)) == 0;
}

/* Takes the text up to the mark or a blank, and passes over that. */
static lin_span take_until(lin_span *rest, lin_span mark)
{
    lin_span word = {rest->begin, rest->begin};
    while (word.end < rest->end && !lin_is_space(*word.end) && !starts_at(*rest, word.end, mark))
        word.end++;
    *rest = lin_trim((lin_span){word.end, rest->end});
    mark = lin_trim(mark);
    if (!lin_span_is_empty(*rest) && starts_at(*rest, rest->begin, mark))
        *rest = lin_trim((lin_span){rest->begin + lin_span_length(mark), rest->end});
    return word;
}

static lin_status take_entry(const libsvm_reader *reader, const lin_part *part, lin_span *rest,
                             lin_entry *out, lin_error *err)
{
    lin_span field = *rest, index_text = take_until(rest, reader->index_separator);
    bool is_pair =
        index_text.end < field.end && starts_at(field, index_text.end, reader->index_separator);
    lin_span value = take_until(rest, reader->separator);
    int64_t index;
    if (!is_pair || !lin_parse_whole(index_text, &index)) {
        field = take_until(&field, reader->separator);
        return lin_fail_at(err, part, field, "expected \"index%svalue\", but found %s\n%s",
                           reader->index_separator.begin, lin_quote(field).text,
                           lin_span_spells(index_text, "qid")
                               ? "A matrix has no place for a query; remove the field."
                               : "sep and indSep give the separators.");
    }
    if (index < 1 || index > reader->most_index)
        return lin_fail_at(err, part, field,
                           "index %" PRId64 " is not between 1 and %" PRId64 "\n%s", index,
                           reader->most_index,
                           index < 1 ? "Indices start at 1."
                                     : "cols gives the largest, in read() or the .mtd file.");
    if (!lin_parse_cell(value, &out->value))
        return lin_fail_at(err, part, field, "the value %s is not a number", lin_quote(value).text);
    out->col = (int32_t)(index - 1);
    return LIN_OK;
}

/* Keeps the entries if `found` is given. *largest is the largest index so far. */
static lin_status parse_row(const libsvm_reader *reader, const lin_part *part, lin_span rest,
                            int64_t row, lin_entries *found, int64_t *largest, lin_error *err)
{
    lin_entry label = {(int32_t)row, (int32_t)reader->most_index, 0}, entry = label;
    lin_span text = take_until(&rest, reader->separator);
    if (!lin_parse_cell(text, &label.value))
        return lin_fail_at(err, part, text,
                           "the label %s is not a number\nEach line starts with its label, and sep "
                           "gives the separator after it.",
                           lin_quote(text).text);
    while (!lin_span_is_empty(rest)) {
        LIN_TRY(take_entry(reader, part, &rest, &entry, err));
        *largest = LIN_MAX(*largest, entry.col + 1);
        if (found && entry.value != 0) LIN_TRY(LIN_PUSH(&found->kept, entry, err));
    }
    return found && label.value != 0 ? LIN_PUSH(&found->kept, label, err) : LIN_OK;
}

static lin_status parse_rows(const libsvm_reader *reader, const lin_chunk *chunk,
                             lin_entries *found, int64_t *largest, lin_error *err)
{
    int64_t row = chunk->first_record, end = row + chunk->records;
    for (lin_span rest = chunk->text, line; row < end && lin_next_line(&rest, &line);)
        if (is_row(reader, line))
            LIN_TRY(
                parse_row(reader, chunk->part, without_comment(line), row++, found, largest, err));
    return row == end ? LIN_OK : lin_fail_changed(err, chunk);
}

static lin_status parse_entries(const lin_cell_list *list, const lin_chunk *chunk,
                                lin_entries *found, lin_error *err)
{
    return parse_rows((const libsvm_reader *)list, chunk, found, &(int64_t){0}, err);
}

static lin_status find_largest_index(void *job, const lin_chunk *chunk, lin_error *err)
{
    libsvm_reader *reader = job;
    int64_t largest = 0, known = 0;
    LIN_TRY(parse_rows(reader, chunk, NULL, &largest, err));
    while (known < largest &&
           !atomic_compare_exchange_weak(&reader->largest_index, &known, largest))
        continue;
    return LIN_OK;
}

static lin_status find_shape(const lin_reading *reading, libsvm_reader *reader, lin_chunks *chunks,
                             lin_error *err)
{
    lin_threads *threads = reading->io->threads;
    lin_cell_list *list = &reader->list;
    LIN_TRY(lin_cut_chunks(list->start, chunks, err));
    list->rows = lin_number_records(threads, chunks, is_row, NULL);
    int64_t features = reading->spec.cols;
    if (features == LIN_UNKNOWN) {
        reader->most_index = LIN_MAX_EXTENT - 1;
        LIN_TRY(lin_parse_chunks(threads, chunks->items, chunks->count, find_largest_index, reader,
                                 err));
        features = reader->largest_index;
    }
    reader->most_index = LIN_MIN(features, LIN_MAX_EXTENT);
    list->cols = reader->most_index + 1;
    return lin_check_declared_shape(reading, list->rows, features, err);
}

lin_status lin_read_libsvm_matrix(const lin_reading *reading, lin_value **out, lin_error *err)
{
    libsvm_reader reader = {.list.start = lin_cursor_at_start(&reading->source),
                            .separator = lin_span_of(reading->spec.csv.separator),
                            .index_separator = lin_span_of(reading->spec.index_separator)};
    lin_chunks chunks = {0};
    lin_status status = find_shape(reading, &reader, &chunks, err);
    if (status == LIN_OK)
        status = lin_scatter_entries(reading, &reader.list, &chunks, parse_entries, out, err);
    free(chunks.items);
    return status;
}
