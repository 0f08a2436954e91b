#include "io/sheet_types.h"

#include "io/records.h"
#include "io/sheet_dressed.h"

#include <stdio.h>
#include <stdlib.h>

struct lin_cell_mark {
    const char *path; /* the feed's */
    size_t line;
    int earlier_marks; /* in its column */
    bool starts_row;
    size_t length;
    char text[72]; /* the start of it */
};

int64_t lin_count_dates(const lin_sheet_column *column)
{
    int64_t count = 0;
    for (int kind = LIN_CELL_DATE; kind < LIN_CELL_KINDS; kind++)
        count += column->seen[kind];
    return count;
}

int64_t lin_count_numbers(const lin_sheet_column *column)
{
    return column->seen[LIN_CELL_NUMBER] + column->seen[LIN_CELL_DRESSED];
}

/* Unless it is text. */
static bool is_mostly_dates(const lin_sheet_column *column)
{
    return column->type == LIN_COLUMN_DATES ||
           (column->type == LIN_COLUMN_ANY && lin_count_dates(column) > lin_count_numbers(column));
}

void lin_settle_type(lin_sheet_column *column)
{
    int64_t words = column->seen[LIN_CELL_WORD], others = lin_count_numbers(column);
    *(column->type == LIN_COLUMN_ANY ? &others : &words) += lin_count_dates(column);
    column->is_text =
        column->type == LIN_COLUMN_TEXT ||
        (lin_type_is_open(column->type) && (column->text_from_start || words > others));
    column->is_dates = !column->is_text && is_mostly_dates(column);
}

/* ---- Marking ------------------------------------------------------------------------------- */

static bool lacks_mark(const lin_sheet_column *column, int kind)
{
    return column->seen[kind] > 0 && !column->marks[kind] && kind != LIN_CELL_MISSING &&
           (kind != LIN_CELL_NUMBER || lin_may_hold_dates(column));
}

static int count_lacking(const lin_sheet_column *column)
{
    int count = 0;
    for (int kind = 0; kind < LIN_CELL_KINDS; kind++)
        count += lacks_mark(column, kind);
    return count;
}

typedef struct marking {
    const lin_sheet *sheet;
    lin_sheet_column *columns;
    unsigned char *lacking; /* for each column */
    int64_t all_lacking;
    const lin_part *part;
    const char *counted; /* lines are counted up to here */
    size_t line;
} marking;

static lin_cell_mark *new_mark(marking *run, const lin_sheet_column *column, lin_span cell)
{
    lin_cell_mark *mark = calloc(1, sizeof *mark);
    if (!mark) return NULL;
    run->line += lin_count_line_ends((lin_span){run->counted, cell.begin});
    run->counted = cell.begin;
    mark->path = run->part->path;
    mark->line = run->line;
    mark->length = LIN_MIN(lin_span_length(cell), sizeof mark->text);
    memcpy(mark->text, cell.begin, mark->length);
    for (int kind = 0; kind < LIN_CELL_KINDS; kind++)
        mark->earlier_marks += column->marks[kind] != NULL;
    return mark;
}

static lin_status mark_row(marking *run, lin_span row, lin_error *err)
{
    lin_fields fields = lin_record_fields(row, &run->sheet->separator);
    lin_span cell;
    bool starts_row = true;
    for (int64_t j = 0; j < run->sheet->cols && lin_next_record_field(&fields, &cell);
         j++, starts_row &= lin_span_is_empty(cell)) {
        if (run->lacking[j] == 0) continue;
        lin_sheet_column *column = &run->columns[j];
        double value;
        lin_cell_kind kind = lin_read_cell(&run->sheet->style, cell, &value);
        if (!lacks_mark(column, kind)) continue;
        column->marks[kind] = new_mark(run, column, cell);
        if (!column->marks[kind]) return lin_fail_memory(err);
        column->marks[kind]->starts_row = starts_row;
        run->lacking[j]--;
        run->all_lacking--;
    }
    return LIN_OK;
}

static lin_status mark_chunk(marking *run, const lin_chunk *chunk, lin_error *err)
{
    if (!run->part || run->part != chunk->part) {
        run->part = chunk->part;
        run->counted = chunk->part->text.begin;
        run->line = chunk->part->lines_before + 1;
    }
    for (lin_span rest = chunk->text, row;
         run->all_lacking > 0 && lin_sheet_next_row(run->sheet, &rest, &row);)
        LIN_TRY(mark_row(run, row, err));
    return LIN_OK;
}

lin_status lin_mark_first_cells(const lin_sheet *sheet, lin_sheet_column *columns, lin_error *err)
{
    marking run = {.sheet = sheet, .columns = columns, .lacking = calloc((size_t)sheet->cols, 1)};
    if (!run.lacking) return lin_fail_memory(err);
    for (int64_t j = 0; j < sheet->cols; j++)
        run.all_lacking += run.lacking[j] = (unsigned char)count_lacking(&columns[j]);
    lin_status status = LIN_OK;
    for (size_t i = 0; status == LIN_OK && i < sheet->chunks.count; i++)
        status = mark_chunk(&run, &sheet->chunks.items[i], err);
    free(run.lacking);
    if (status != LIN_OK || run.all_lacking == 0) return status;
    return lin_fail(err, LIN_ERR_IO, "%s changed while it was being read",
                    sheet->feed->window.path);
}

/* ---- Refusing ------------------------------------------------------------------------------ */

static bool fits(const lin_sheet_column *column, int kind)
{
    lin_date_order order = column->dates.order;
    if (!is_mostly_dates(column)) return kind == LIN_CELL_NUMBER;
    return kind == LIN_CELL_DATE || (kind == LIN_CELL_DAY_FIRST && order != LIN_MONTH_FIRST) ||
           (kind == LIN_CELL_MONTH_FIRST && order != LIN_DAY_FIRST) ||
           (kind == LIN_CELL_EITHER_ORDER && order != LIN_ORDER_UNKNOWN);
}

static void add_dressed_notes(lin_span cell, lin_text *out)
{
    double by_point, by_comma;
    bool point = lin_parse_dressed(cell, false, &by_point),
         comma = lin_parse_dressed(cell, true, &by_comma);
    if (point) lin_text_printf(out, "\n--decimal point reads it as %.15g.", by_point);
    if (comma) lin_text_printf(out, "\n--decimal comma reads it as %.15g.", by_comma);
}

/* Such as "Total" in "Total: 7". Empty unless that is short and plain enough to type. */
static lin_span first_word(lin_span cell)
{
    enum { LONGEST = 20 };
    lin_span word = lin_next_word(&cell);
    bool plain = lin_span_length(word) <= LONGEST && !lin_span_contains(word, "'");
    return plain ? word : (lin_span){word.begin, word.begin};
}

static void word_fault(const lin_sheet *sheet, const lin_sheet_column *column, int kind,
                       lin_text *out)
{
    const lin_cell_mark *mark = column->marks[kind];
    lin_span cell = {mark->text, mark->text + mark->length}, word = first_word(cell);
    lin_date date;
    if (!is_mostly_dates(column) || !lin_parse_date(cell, &date)) {
        lin_text_printf(out, "is not a %s", is_mostly_dates(column) ? "date" : "number");
        if (kind == LIN_CELL_DRESSED && !is_mostly_dates(column)) add_dressed_notes(cell, out);
        if (kind == LIN_CELL_NUMBER)
            lin_text_add(out, "\nIf it is a spreadsheet's day number, format the cells as dates.");
        if (kind != LIN_CELL_WORD) return;
        lin_text_add(out, "\nTo read a word as a missing value, pass missing=WORD.");
        if (mark->starts_row && !lin_span_is_empty(word))
            lin_text_printf(out, " To pass over the line, pass --skip '%.*s'.",
                            (int)lin_span_length(word), word.begin);
    } else if (kind == LIN_CELL_SHORT_YEAR) {
        lin_text_add(out, "has a year of two digits\nIf that comes last, and lies from 1969 to "
                          "2068, pass --dates day-first or --dates month-first.");
    } else if (kind == LIN_CELL_EITHER_ORDER) {
        lin_text_printf(out, "may be %s or %s\nPass --dates day-first or --dates month-first.",
                        lin_format_day(date.day_first).text, lin_format_day(date.month_first).text);
    } else {
        lin_text_printf(out, "has the %s first, unlike %s",
                        kind == LIN_CELL_DAY_FIRST ? "day" : "month",
                        sheet->style.date_order ? "what --dates says" : "an earlier date there");
    }
}

lin_status lin_sheet_check_cells(const lin_sheet *sheet, int64_t index,
                                 const lin_sheet_column *column, lin_error *err)
{
    const lin_cell_mark *stray = NULL;
    int stray_kind = 0;
    for (int kind = 0; kind < LIN_CELL_KINDS; kind++) {
        const lin_cell_mark *mark = column->marks[kind];
        if (!mark || fits(column, kind) || (stray && stray->earlier_marks < mark->earlier_marks))
            continue;
        stray = mark;
        stray_kind = kind;
    }
    if (!stray) return LIN_OK;

    lin_text fault = {0};
    word_fault(sheet, column, stray_kind, &fault);
    if (column->advice) lin_text_printf(&fault, "\n%s", column->advice);
    lin_status status = lin_text_status(&fault, err);
    if (status == LIN_OK)
        status = lin_fail(err, LIN_ERR_FORMAT, "%s:%zu: %s in %s %s", stray->path, stray->line,
                          lin_quote((lin_span){stray->text, stray->text + stray->length}).text,
                          lin_sheet_title(sheet, index).text, fault.data);
    lin_text_free(&fault);
    return status;
}
