#include "io/sheet.h"

#include "io/records.h"
#include "io/sheet_layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { CHUNK_BYTES = 128 << 10 };

static bool is_row(const void *format, lin_span record)
{
    const lin_sheet *sheet = format;
    if (!lin_record_is_empty(record, sheet->separator)) return true;
    return sheet->keep_empty_rows && sheet->separator != ' ' &&
           memchr(record.begin, sheet->separator, lin_span_length(record));
}

bool lin_sheet_next_row(const lin_sheet *sheet, lin_span *rest, lin_span *row)
{
    while (lin_next_record(rest, sheet->separator, row))
        if (is_row(sheet, *row)) return true;
    return false;
}

static bool has_quotes(lin_cursor cursor)
{
    do {
        if (memchr(cursor.rest.begin, '"', lin_span_length(cursor.rest))) return true;
    } while (lin_cursor_next_part(&cursor));
    return false;
}

/* Only a walk from the start tells whether a line ends between quotes. */
static lin_status cut_between_records(lin_sheet *sheet, lin_cursor cursor, lin_error *err)
{
    while (!lin_span_is_empty(cursor.rest) || lin_cursor_next_part(&cursor)) {
        lin_chunk chunk = {.part = cursor.part, .text = cursor.rest, .first_record = sheet->rows};
        for (lin_span row; cursor.rest.begin - chunk.text.begin < CHUNK_BYTES &&
                           lin_sheet_next_row(sheet, &cursor.rest, &row);)
            chunk.records++;
        chunk.text.end = cursor.rest.begin;
        sheet->rows += chunk.records;
        LIN_TRY(LIN_PUSH(&sheet->chunks, chunk, err));
    }
    return LIN_OK;
}

lin_status lin_sheet_open(lin_threads *threads, const lin_source *source,
                          const lin_sheet_options *options, lin_sheet *sheet, lin_error *err)
{
    *sheet = (lin_sheet){.source = source, .keep_empty_rows = options->keep_empty_rows};
    lin_cursor cursor = lin_cursor_at_start(source);
    LIN_TRY(lin_find_layout(options, &cursor, sheet, err));
    if (has_quotes(cursor)) return cut_between_records(sheet, cursor, err);
    LIN_TRY(lin_cut_chunks(cursor, &sheet->chunks, err));
    sheet->rows = lin_number_records(threads, &sheet->chunks, is_row, sheet);
    return LIN_OK;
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
    int64_t column;
    lin_span *out;
} text_job;

static lin_status read_chunk_text(void *job, const lin_chunk *chunk, lin_error *err)
{
    const text_job *reading = job;
    lin_span rest = chunk->text, row;
    for (int64_t i = 0; i < chunk->records; i++) {
        if (!lin_sheet_next_row(reading->sheet, &rest, &row)) return lin_fail_changed(err, chunk);
        reading->out[chunk->first_record + i] = field_at(reading->sheet, row, reading->column);
    }
    return LIN_OK;
}

lin_status lin_sheet_read_text(lin_threads *threads, const lin_sheet *sheet, int64_t column,
                               lin_span *out, lin_error *err)
{
    text_job job = {sheet, column, out};
    return lin_parse_chunks(threads, sheet->chunks.items, sheet->chunks.count, read_chunk_text,
                            &job, err);
}
