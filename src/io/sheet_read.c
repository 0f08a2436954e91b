/* A first pass reads every cell as a number, and counts those that are not. The columns that are
 * mostly text so far get a second. */
#include "io/records.h"
#include "io/sheet_text.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

typedef struct tally {
    int64_t cells[LIN_CELL_KINDS]; /* but for plain numbers */
    int64_t absent;                /* missing as text too */
    int64_t first_odd_row;         /* of a word or a dressed number, if there is one */
} tally;

static int64_t odd_cells(const tally *counts)
{
    return counts->cells[LIN_CELL_WORD] + counts->cells[LIN_CELL_DRESSED];
}

typedef struct number_pass {
    const lin_sheet *sheet;
    const lin_sheet_column *columns;
    bool quick;           /* plain numbers can be taken as they are scanned */
    pthread_mutex_t lock; /* for `tallies` */
    tally *tallies;
} number_pass;

static lin_status refuse_width(const lin_sheet *sheet, const lin_chunk *chunk, lin_span row,
                               lin_error *err)
{
    lin_fields fields = lin_record_fields(row, &sheet->separator);
    int64_t count = 0;
    for (lin_span field; lin_next_record_field(&fields, &field);)
        count++;
    return lin_fail_at(err, chunk->part, row,
                       "%s has %" PRId64 " field%s, but the %s has %" PRId64
                       "\nThe separator is %s; --separator names another.%s",
                       lin_quote(row).text, count, count == 1 ? "" : "s",
                       sheet->names ? "header" : "first row", sheet->cols,
                       lin_quote(fields.separator).text,
                       count > sheet->cols ? " A field that holds it needs quotes." : "");
}

static bool read_row(const number_pass *pass, lin_span row, int64_t index, tally *tallies)
{
    const lin_sheet *sheet = pass->sheet;
    lin_fields fields = lin_record_fields(row, &sheet->separator);
    lin_span text;
    for (int64_t j = 0; j < sheet->cols; j++) {
        const lin_sheet_column *column = &pass->columns[j];
        if (column->type == LIN_COLUMN_SKIPPED || column->type == LIN_COLUMN_TEXT) {
            if (!lin_next_record_field(&fields, &text)) return false;
            continue;
        }
        double *cell = &column->cells[index * column->stride];
        if (pass->quick && lin_take_plain_number(&fields, cell)) continue;
        if (!lin_next_record_field(&fields, &text)) return false;
        if (odd_cells(&tallies[j]) == 0) tallies[j].first_odd_row = index;
        lin_cell_kind kind = lin_read_cell(&sheet->style, text, cell);
        tallies[j].cells[kind]++;
        tallies[j].absent += kind == LIN_CELL_MISSING && lin_text_is_missing(&sheet->style, text);
    }
    while (lin_next_record_field(&fields, &text))
        if (!lin_span_is_empty(text)) return false;
    return true;
}

static void add_tallies(number_pass *pass, const tally *more)
{
    pthread_mutex_lock(&pass->lock);
    for (int64_t j = 0; j < pass->sheet->cols; j++) {
        tally *total = &pass->tallies[j];
        if (odd_cells(&more[j]) > 0 &&
            (odd_cells(total) == 0 || more[j].first_odd_row < total->first_odd_row))
            total->first_odd_row = more[j].first_odd_row;
        for (int kind = 0; kind < LIN_CELL_KINDS; kind++)
            total->cells[kind] += more[j].cells[kind];
        total->absent += more[j].absent;
    }
    pthread_mutex_unlock(&pass->lock);
}

static lin_status read_chunk(void *job, const lin_chunk *chunk, lin_error *err)
{
    number_pass *pass = job;
    tally *tallies = calloc((size_t)pass->sheet->cols, sizeof *tallies);
    if (!tallies) return lin_fail_memory(err);
    lin_status status = LIN_OK;
    lin_span rest = chunk->text, row;
    for (int64_t i = 0; i < chunk->records && status == LIN_OK; i++) {
        if (!lin_sheet_next_row(pass->sheet, &rest, &row))
            status = lin_fail_changed(err, chunk);
        else if (!read_row(pass, row, chunk->first_record + i, tallies))
            status = refuse_width(pass->sheet, chunk, row, err);
    }
    add_tallies(pass, tallies);
    free(tallies);
    return status;
}

static lin_status refuse_word(const lin_sheet *sheet, int64_t index, const lin_sheet_column *column,
                              const tally *counts, lin_error *err)
{
    lin_place place = lin_sheet_cell(sheet, counts->first_odd_row, index);
    double value;
    const char *note = "To read a word as a missing value, pass missing=WORD.";
    if (lin_read_cell(&sheet->style, place.text, &value) == LIN_CELL_DRESSED)
        note = sheet->style.decimal_comma
                   ? "Numbers take no units or grouped digits, and this file has decimal commas; "
                     "--decimal point says otherwise."
                   : "Numbers take no units or grouped digits; for decimal commas, pass --decimal "
                     "comma.";
    return lin_fail_at(err, place.part, place.text, "%s in %s is not a number\n%s%s%s",
                       lin_quote(place.text).text, lin_sheet_title(sheet, index).text, note,
                       column->advice ? "\n" : "", column->advice ? column->advice : "");
}

static bool is_mostly_text(const lin_sheet_column *column)
{
    const int64_t *seen = column->seen;
    return column->text_from_start ||
           seen[LIN_CELL_WORD] > seen[LIN_CELL_NUMBER] + seen[LIN_CELL_DRESSED];
}

lin_status lin_sheet_column_conclude(lin_sheet_column *column, lin_error *err)
{
    if (column->type != LIN_COLUMN_EITHER) return LIN_OK;
    column->is_text = is_mostly_text(column);
    if (column->is_text) column->values->categorical = true;
    if (column->is_text || !column->stray) return LIN_OK;
    return lin_fail(err, LIN_ERR_FORMAT, "%s", column->stray);
}

static lin_status settle_type(const lin_sheet *sheet, int64_t index, lin_sheet_column *column,
                              tally counts, lin_error *err)
{
    column->is_text = column->type == LIN_COLUMN_TEXT;
    if (column->type == LIN_COLUMN_NUMBERS && odd_cells(&counts) > 0)
        return refuse_word(sheet, index, column, &counts, err);
    if (column->type != LIN_COLUMN_EITHER) return LIN_OK;

    int64_t *seen = column->seen;
    counts.cells[LIN_CELL_NUMBER] =
        sheet->rows - counts.cells[LIN_CELL_MISSING] - odd_cells(&counts);
    for (int kind = 0; kind < LIN_CELL_KINDS; kind++)
        seen[kind] += counts.cells[kind];
    column->is_text = is_mostly_text(column);
    column->read_as_numbers |= !column->is_text && counts.absent < sheet->rows;

    /* Only the last window tells whether a word was a stray one, and by then its place is gone. */
    if (!column->stray && odd_cells(&counts) > 0) {
        lin_error stray;
        (void)refuse_word(sheet, index, column, &counts, &stray);
        column->stray = strdup(stray.message);
        if (!column->stray) return lin_fail_memory(err);
    }
    bool has_all = sheet->feed->last && !sheet->feed->partial;
    return has_all ? lin_sheet_column_conclude(column, err) : LIN_OK;
}

lin_status lin_sheet_read(lin_threads *threads, const lin_sheet *sheet, lin_sheet_column *columns,
                          lin_error *err)
{
    lin_span separator = {&sheet->separator, &sheet->separator + 1};
    number_pass pass = {sheet, columns,
                        lin_is_plain_separator(separator) && !sheet->style.decimal_comma,
                        PTHREAD_MUTEX_INITIALIZER, calloc((size_t)sheet->cols, sizeof(tally))};
    if (!pass.tallies) return lin_fail_memory(err);
    lin_status status =
        lin_parse_chunks(threads, sheet->chunks.items, sheet->chunks.count, read_chunk, &pass, err);
    for (int64_t j = 0; status == LIN_OK && j < sheet->cols; j++)
        status = settle_type(sheet, j, &columns[j], pass.tallies[j], err);
    pthread_mutex_destroy(&pass.lock);
    free(pass.tallies);
    return status == LIN_OK ? lin_read_categories(threads, sheet, columns, err) : status;
}

void lin_sheet_column_restart(lin_sheet_column *column)
{
    free(column->stray);
    *column = (lin_sheet_column){.type = column->type,
                                 .stride = column->stride,
                                 .advice = column->advice,
                                 .values = column->values,
                                 .text_from_start = column->is_text};
}
