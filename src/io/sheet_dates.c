#include "io/sheet_dates.h"

#include "io/records.h"
#include "io/sheet_types.h"

#include <math.h>
#include <stdlib.h>

/* In days since 1970. A first date outside these may be a placeholder, such as 9999-12-31. */
enum { START_OF_1971 = 365, START_OF_2000 = 10957, START_OF_2100 = 47482 };

static int64_t count_ordered(const lin_sheet_column *column)
{
    const int64_t *seen = column->seen;
    return seen[LIN_CELL_DAY_FIRST] + seen[LIN_CELL_MONTH_FIRST] + seen[LIN_CELL_EITHER_ORDER];
}

/* Not `is_dates`, since numbers may still outnumber them. */
static bool has_dates(const lin_sheet_column *column)
{
    return lin_may_hold_dates(column) && !column->is_text &&
           column->seen[LIN_CELL_DATE] + count_ordered(column) > 0;
}

/* ---- Surveying ----------------------------------------------------------------------------- */

static bool wants_clues(const lin_sheet_column *column)
{
    const lin_date_reading *dates = &column->dates;
    if (!has_dates(column) || dates->surveyed) return false;
    return !dates->has_origin || (!dates->order && count_ordered(column) > 0);
}

static bool any_wants_clues(const lin_sheet *sheet, const lin_sheet_column *columns)
{
    for (int64_t j = 0; j < sheet->cols; j++)
        if (wants_clues(&columns[j])) return true;
    return false;
}

static void take_clue(lin_date_reading *dates, lin_date date)
{
    if (!dates->order && isnan(date.month_first)) dates->order = LIN_DAY_FIRST;
    if (!dates->order && isnan(date.day_first)) dates->order = LIN_MONTH_FIRST;
    if (!dates->has_first) dates->first = date;
    dates->has_first = true;
    if (dates->has_origin) return;

    double day = floor(lin_date_seconds(dates->first, dates->order) / LIN_DAY_SECONDS);
    dates->has_origin = dates->order || !isnan(day);
    if (!(day >= START_OF_1971 && day < START_OF_2100)) day = START_OF_2000;
    dates->origin = day * LIN_DAY_SECONDS;
}

/* Returns whether a column still wants more. */
static bool survey_row(const lin_sheet *sheet, lin_span row, lin_sheet_column *columns)
{
    lin_fields fields = lin_record_fields(row, &sheet->separator);
    bool wanted = false;
    for (int64_t j = 0; j < sheet->cols; j++) {
        lin_span cell;
        lin_date date;
        double number;
        if (lin_next_record_field(&fields, &cell) && wants_clues(&columns[j]) &&
            lin_read_cell(&sheet->style, cell, &number) >= LIN_CELL_DATE &&
            lin_parse_date(cell, &date))
            take_clue(&columns[j].dates, date);
        wanted |= wants_clues(&columns[j]);
    }
    return wanted;
}

static bool survey_window(const lin_sheet *sheet, lin_sheet_column *columns)
{
    for (size_t i = 0; i < sheet->chunks.count; i++)
        for (lin_span rest = sheet->chunks.items[i].text, row;
             lin_sheet_next_row(sheet, &rest, &row);)
            if (!survey_row(sheet, row, columns)) return false;
    return true;
}

static lin_status survey_windows(lin_threads *threads, lin_sheet *scout, lin_sheet_column *columns,
                                 lin_error *err)
{
    for (;;) {
        LIN_TRY(lin_sheet_find_rows(threads, scout, err));
        if (!survey_window(scout, columns) || scout->feed->last) return LIN_OK;
        LIN_TRY(lin_feed_next(scout->feed, err));
    }
}

static lin_status survey_file(lin_threads *threads, const lin_sheet *sheet,
                              lin_sheet_column *columns, lin_error *err)
{
    lin_feed feed;
    lin_sheet scout = *sheet;
    scout.feed = &feed;
    scout.chunks = (lin_chunks){0};
    lin_status status = lin_feed_open(sheet->feed->window.path, &sheet->feed->options, &feed, err);
    if (status == LIN_OK) status = survey_windows(threads, &scout, columns, err);
    free(scout.chunks.items);
    lin_feed_close(&feed);
    return status;
}

lin_status lin_survey_dates(lin_threads *threads, const lin_sheet *sheet, lin_sheet_column *columns,
                            lin_error *err)
{
    const lin_feed *feed = sheet->feed;
    for (int64_t j = 0; sheet->style.date_order && j < sheet->cols; j++)
        columns[j].dates.order = sheet->style.date_order;
    if (!any_wants_clues(sheet, columns) || (!feed->partial && !survey_window(sheet, columns)))
        return LIN_OK;
    if ((feed->partial || !feed->last) && !lin_feed_has_stream(feed))
        LIN_TRY(survey_file(threads, sheet, columns, err));
    /* A later clue in a pipe would come too late for this window's cells. */
    for (int64_t j = 0; j < sheet->cols; j++)
        columns[j].dates.surveyed |= wants_clues(&columns[j]);
    return LIN_OK;
}

/* ---- Converting ---------------------------------------------------------------------------- */

typedef struct conversion {
    const lin_sheet *sheet;
    const lin_sheet_column *columns;
    int64_t width; /* no later column has dates */
} conversion;

static double days_of(const conversion *run, const lin_date_reading *dates, lin_span cell)
{
    lin_date date;
    if (lin_text_is_missing(&run->sheet->style, cell) || !lin_parse_date(cell, &date)) return NAN;
    return (lin_date_seconds(date, dates->order) - dates->origin) / LIN_DAY_SECONDS;
}

static lin_status convert_chunk(void *job, const lin_chunk *chunk, lin_error *err)
{
    const conversion *run = job;
    lin_span rest = chunk->text, row, cell;
    for (int64_t i = chunk->first_record; i < chunk->first_record + chunk->records; i++) {
        if (!lin_sheet_next_row(run->sheet, &rest, &row)) return lin_fail_changed(err, chunk);
        lin_fields fields = lin_record_fields(row, &run->sheet->separator);
        for (int64_t j = 0; j < run->width && lin_next_record_field(&fields, &cell); j++) {
            const lin_sheet_column *column = &run->columns[j];
            if (has_dates(column))
                column->cells[i * column->stride] = days_of(run, &column->dates, cell);
        }
    }
    return LIN_OK;
}

lin_status lin_read_dates(lin_threads *threads, const lin_sheet *sheet,
                          const lin_sheet_column *columns, lin_error *err)
{
    conversion run = {.sheet = sheet, .columns = columns};
    for (int64_t j = 0; j < sheet->cols; j++)
        if (has_dates(&columns[j])) run.width = j + 1;
    if (run.width == 0) return LIN_OK;
    return lin_parse_chunks(threads, sheet->chunks.items, sheet->chunks.count, convert_chunk, &run,
                            err);
}
