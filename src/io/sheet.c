#include "io/sheet.h"

#include "io/records.h"
#include "io/sheet_layout.h"
#include "io/sheet_parts.h"
#include "io/sheet_rows.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { CHUNK_BYTES = 128 << 10 };

/* As in files that were joined end to end. Most rows fail the first test, which is quick. */
static bool repeats_header(const lin_sheet *sheet, lin_span record)
{
    if (!sheet->header_is_no_row) return false;
    char first = *record.begin;
    return (first == *sheet->names[0] || first == '"' || first == ' ' ||
            first == sheet->separator) &&
           lin_is_header(sheet, record);
}

static bool is_row(const void *format, lin_span record)
{
    const lin_sheet *sheet = format;
    if (!lin_record_is_empty(record, sheet->separator))
        return !lin_is_skipped(sheet, record) && !repeats_header(sheet, record);
    return sheet->keep_empty_rows && sheet->separator != ' ' &&
           memchr(record.begin, sheet->separator, lin_span_length(record));
}

bool lin_sheet_next_row(const lin_sheet *sheet, lin_span *rest, lin_span *row)
{
    while (lin_next_record(rest, sheet->separator, row))
        if (is_row(sheet, *row)) return true;
    return false;
}

/* Only a walk from the start tells whether a line ends between quotes. */
static lin_status cut_between_records(lin_sheet *sheet, const lin_part *part, lin_span rest,
                                      lin_error *err)
{
    bool file_goes_on = sheet->feed->unread == rest.end;
    while (!lin_span_is_empty(rest)) {
        lin_chunk chunk = {.part = part, .text = rest};
        for (lin_span record; rest.begin - chunk.text.begin < CHUNK_BYTES &&
                              lin_next_record(&rest, sheet->separator, &record);) {
            if (file_goes_on && lin_record_may_go_on(record, sheet->separator, rest.end))
                sheet->feed->unread = rest.begin = rest.end = record.begin;
            else
                chunk.records += is_row(sheet, record);
        }
        chunk.text.end = rest.begin;
        LIN_TRY(LIN_PUSH(&sheet->chunks, chunk, err));
    }
    return LIN_OK;
}

static bool has_quotes(const lin_source *window)
{
    for (size_t i = 0; i < window->parts.count; i++)
        if (lin_span_contains(window->parts.items[i].text, "\"")) return true;
    return false;
}

lin_status lin_sheet_find_rows(lin_threads *threads, lin_sheet *sheet, lin_error *err)
{
    const lin_source *window = &sheet->feed->window;
    bool quotes = has_quotes(window);
    sheet->rows = 0;
    sheet->chunks.count = 0;
    for (size_t i = 0; i < window->parts.count; i++) {
        lin_part *part = &window->parts.items[i];
        lin_span rest = part->text;
        if (part->lines_before == 0) LIN_TRY(lin_skip_header(sheet, part, &rest, err));
        lin_source alone = {.parts = {.items = part, .count = 1}};
        LIN_TRY(quotes ? cut_between_records(sheet, part, rest, err)
                       : lin_cut_chunks((lin_cursor){&alone, part, rest}, &sheet->chunks, err));
    }
    for (size_t i = 0; quotes && i < sheet->chunks.count; i++) {
        sheet->chunks.items[i].first_record = sheet->rows;
        sheet->rows += sheet->chunks.items[i].records;
    }
    if (!quotes) sheet->rows = lin_number_records(threads, &sheet->chunks, is_row, sheet);
    return lin_check_rows_fill(sheet, err);
}

lin_status lin_sheet_open(lin_feed *feed, const lin_sheet_options *options, lin_sheet *sheet,
                          lin_error *err)
{
    *sheet = (lin_sheet){
        .feed = feed, .skips = options->skips, .keep_empty_rows = options->keep_empty_rows};
    lin_text joined = {0};
    lin_part start = lin_join_starts(&feed->window, &joined);
    lin_status status = lin_text_status(&joined, err);
    if (status == LIN_OK) status = lin_find_layout(options, &start, sheet, err);
    lin_text_free(&joined);
    return status;
}

void lin_sheet_close(lin_sheet *sheet)
{
    for (int64_t j = 0; sheet->names && j < sheet->cols; j++)
        free(sheet->names[j]);
    free(sheet->names);
    free(sheet->chunks.items);
    *sheet = (lin_sheet){0};
}

static lin_span field_at(const lin_sheet *sheet, lin_span row, int64_t column)
{
    lin_fields fields = lin_record_fields(row, &sheet->separator);
    lin_span field = {row.end, row.end};
    for (int64_t j = 0; j <= column; j++)
        if (!lin_next_record_field(&fields, &field)) return (lin_span){row.end, row.end};
    return field;
}

lin_place lin_sheet_cell(const lin_sheet *sheet, int64_t row, int64_t column)
{
    const lin_chunk *chunk = sheet->chunks.items;
    while (row >= chunk->first_record + chunk->records)
        chunk++;
    lin_span rest = chunk->text, text = rest;
    for (int64_t i = chunk->first_record; i <= row; i++)
        lin_sheet_next_row(sheet, &rest, &text);
    return (lin_place){chunk->part, field_at(sheet, text, column)};
}

lin_excerpt lin_sheet_title(const lin_sheet *sheet, int64_t column)
{
    lin_excerpt title;
    if (sheet->names && *sheet->names[column])
        snprintf(title.text, sizeof title.text, "column '%.200s'", sheet->names[column]);
    else
        snprintf(title.text, sizeof title.text, "column %" PRId64, column);
    return title;
}

typedef struct text_job {
    const lin_sheet *sheet;
    const int64_t *columns;
    size_t count;
    int64_t width; /* no later column is wanted */
    lin_span *out;
} text_job;

static lin_status read_chunk_text(void *job, const lin_chunk *chunk, lin_error *err)
{
    const text_job *reading = job;
    lin_span *cells = calloc((size_t)reading->width, sizeof *cells), rest = chunk->text, row;
    if (!cells) return lin_fail_memory(err);
    lin_span *out = reading->out + (size_t)chunk->first_record * reading->count;
    int64_t done = 0;
    for (; done < chunk->records && lin_sheet_next_row(reading->sheet, &rest, &row); done++) {
        lin_fields fields = lin_record_fields(row, &reading->sheet->separator);
        for (int64_t j = 0; j < reading->width; j++)
            if (!lin_next_record_field(&fields, &cells[j])) cells[j] = (lin_span){row.end, row.end};
        for (size_t k = 0; k < reading->count; k++)
            *out++ = cells[reading->columns[k]];
    }
    free(cells);
    return done == chunk->records ? LIN_OK : lin_fail_changed(err, chunk);
}

lin_status lin_sheet_read_text(lin_threads *threads, const lin_sheet *sheet, const int64_t *columns,
                               size_t count, lin_span *out, lin_error *err)
{
    text_job job = {sheet, columns, count, 0, out};
    for (size_t k = 0; k < count; k++)
        job.width = LIN_MAX(job.width, columns[k] + 1);
    if (job.width == 0) return LIN_OK;
    return lin_parse_chunks(threads, sheet->chunks.items, sheet->chunks.count, read_chunk_text,
                            &job, err);
}
