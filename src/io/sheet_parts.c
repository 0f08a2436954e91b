#include "io/sheet_parts.h"

#include "io/records.h"
#include "io/sheet_layout.h"
#include "io/sheet_rows.h"

static bool next_filled_line(lin_span *rest, lin_span *line)
{
    while (lin_next_line(rest, line))
        if (!lin_is_blank(*line)) return true;
    return false;
}

/* The text without the lines that it starts with in common with the first. */
static lin_span without_repeats(lin_span text, lin_span first)
{
    lin_span rest = text, line, earlier;
    while (next_filled_line(&rest, &line) && next_filled_line(&first, &earlier) &&
           lin_span_length(line) == lin_span_length(earlier) &&
           memcmp(line.begin, earlier.begin, lin_span_length(line)) == 0)
        text = rest;
    return text;
}

lin_part lin_join_starts(const lin_source *window, lin_text *joined)
{
    const lin_part *first = window->parts.items;
    size_t left = window->parts.count;
    for (; left > 0 && lin_is_blank(first->text); left--)
        first++;
    if (left == 0) return (lin_part){.text = lin_span_of("")};
    if (left == 1 || lin_span_length(first->text) > LIN_SAMPLE_BYTES) return *first;
    for (size_t i = 0; i < left && joined->length <= LIN_SAMPLE_BYTES; i++) {
        lin_span text = i == 0 ? first->text : without_repeats(first[i].text, first->text);
        lin_text_append(joined, text.begin, lin_span_length(text));
        lin_text_add(joined, "\n");
    }
    const char *bytes = lin_text_string(joined);
    return (lin_part){.path = first->path, .text = {bytes, bytes + joined->length}};
}

/* Whether the record has no number, and at least half of its words are names of columns. */
static bool is_like_header(const lin_sheet *sheet, lin_span record)
{
    /* A wide table must not cost the square of its width. */
    enum { MOST_TRIED = 64 };
    lin_fields fields = lin_record_fields(record, &sheet->separator);
    int words = 0, names = 0;
    for (lin_span field; lin_next_record_field(&fields, &field);) {
        double value;
        lin_cell_kind kind = lin_read_cell(&sheet->style, field, &value);
        if (kind == LIN_CELL_NUMBER) return false;
        if (kind != LIN_CELL_WORD || words == MOST_TRIED) continue;
        bool found = false;
        for (int64_t j = 0; !found && j < sheet->cols; j++)
            found = lin_span_spells(field, sheet->names[j]);
        words++;
        names += found;
    }
    return names > 0 && names * 2 >= words;
}

lin_status lin_skip_header(const lin_sheet *sheet, const lin_part *part, lin_span *text,
                           lin_error *err)
{
    lin_take_separator_line(text);
    lin_span rest = *text, record, similar = {0};
    for (int i = 0; sheet->names && i <= sheet->title_lines &&
                    lin_next_record(&rest, sheet->separator, &record);) {
        if (lin_record_is_empty(record, sheet->separator) || lin_is_skipped(sheet, record))
            continue;
        if (lin_is_header(sheet, record)) {
            *text = rest;
            return LIN_OK;
        }
        if (is_like_header(sheet, record)) similar = record;
        i++;
    }
    if (!similar.begin) return LIN_OK;
    return lin_fail_at(err, part, similar,
                       "the header %s differs from that of the first part\nAll parts must have the "
                       "same columns in the same order.",
                       lin_quote(similar).text);
}
