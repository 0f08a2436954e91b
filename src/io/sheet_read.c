/* A first pass reads every cell as a number, and counts those that are not. The columns that are
 * dates or mostly text so far get a second. */
#include "io/records.h"
#include "io/sheet_dates.h"
#include "io/sheet_rows.h"
#include "io/sheet_text.h"
#include "io/sheet_types.h"

#include <pthread.h>
#include <stdlib.h>

/* A window has less than 2 GiB, and so fewer rows. */
typedef struct tally {
    int32_t cells[LIN_CELL_KINDS]; /* but for plain numbers */
    int32_t absent;                /* missing as text too */
} tally;

typedef struct number_pass {
    const lin_sheet *sheet;
    const lin_sheet_column *columns;
    bool quick;           /* plain numbers can be taken as they are scanned */
    pthread_mutex_t lock; /* for `tallies` */
    tally *tallies;
} number_pass;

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
            status = lin_refuse_width(pass->sheet, chunk->part, row, err);
        else
            status = lin_check_not_total(pass->sheet, pass->columns, chunk->part, row, err);
    }
    add_tallies(pass, tallies);
    free(tallies);
    return status;
}

static void count_window(const lin_sheet *sheet, lin_sheet_column *column, const tally *counts)
{
    bool counted = column->type != LIN_COLUMN_SKIPPED && column->type != LIN_COLUMN_TEXT;
    if (counted) column->seen[LIN_CELL_NUMBER] += sheet->rows;
    for (int kind = 0; kind < LIN_CELL_KINDS; kind++) {
        column->seen[kind] += counts->cells[kind];
        column->seen[LIN_CELL_NUMBER] -= counts->cells[kind];
    }
    lin_settle_type(column);
    column->read_as_numbers |= counted && !column->is_text && counts->absent < sheet->rows;
}

static lin_status check_columns(const lin_sheet *sheet, const lin_sheet_column *columns,
                                bool has_all, lin_error *err)
{
    for (int64_t j = 0; j < sheet->cols; j++)
        if (!columns[j].is_text && (has_all || !lin_type_is_open(columns[j].type)))
            LIN_TRY(lin_sheet_check_cells(sheet, j, &columns[j], err));
    return LIN_OK;
}

lin_status lin_sheet_conclude(lin_threads *threads, const lin_sheet *sheet,
                              lin_sheet_column *columns, lin_error *err)
{
    for (int64_t j = 0; j < sheet->cols; j++) {
        lin_settle_type(&columns[j]);
        if (columns[j].is_text) columns[j].values->categorical = true;
    }
    LIN_TRY(lin_survey_dates(threads, sheet, columns, err));
    return check_columns(sheet, columns, true, err);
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
        count_window(sheet, &columns[j], &pass.tallies[j]);
    pthread_mutex_destroy(&pass.lock);
    free(pass.tallies);
    LIN_TRY(status);

    LIN_TRY(lin_mark_first_cells(sheet, columns, err));
    LIN_TRY(lin_survey_dates(threads, sheet, columns, err));
    LIN_TRY(check_columns(sheet, columns, sheet->feed->last && !sheet->feed->partial, err));
    LIN_TRY(lin_read_dates(threads, sheet, columns, err));
    return lin_read_categories(threads, sheet, columns, err);
}

void lin_sheet_column_reset(lin_sheet_column *column)
{
    for (int kind = 0; kind < LIN_CELL_KINDS; kind++) {
        free(column->marks[kind]);
        column->marks[kind] = NULL;
        column->seen[kind] = 0;
    }
    column->text_from_start = column->is_text;
    column->read_as_numbers = false;
}
