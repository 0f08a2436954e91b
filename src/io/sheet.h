/* sheet.h: a table of delimited text (CSV, TSV), as people and spreadsheets save it.
 *
 * It is read a window at a time. Results and messages depend on the text alone, never on the number
 * of threads. */
#ifndef LIN_IO_SHEET_H
#define LIN_IO_SHEET_H

#include "data/table.h"
#include "io/cells.h"
#include "io/chunks.h"
#include "io/source_feed.h"

typedef enum lin_answer { LIN_DETECT, LIN_YES, LIN_NO } lin_answer;

enum { LIN_MOST_COLUMNS = 1 << 22, LIN_MOST_SKIPS = 16 };

/* A line that starts with one of these, after any empty fields, is passed over. None is empty. */
typedef struct lin_skips {
    const char *starts[LIN_MOST_SKIPS];
    size_t count;
    bool empty_rows; /* for a caller that would keep them */
} lin_skips;

/* Zero is the default of every member. */
typedef struct lin_sheet_options {
    char separator;
    lin_answer header, decimal_comma;
    lin_date_order date_order;
    lin_skips skips;
    const char *missing;      /* one more spelling of a missing value */
    const char *const *names; /* a first line that has one of them is a header */
    size_t name_count;
    bool names_are_all;   /* so a first line of other text, above text, is not a header */
    bool keep_empty_rows; /* those of nothing but separators */
} lin_sheet_options;

typedef struct lin_sheet {
    lin_feed *feed; /* borrowed */
    char separator;
    lin_cell_style style;
    lin_skips skips;
    bool keep_empty_rows;
    int64_t rows, cols;    /* the rows are the window's */
    char **names;          /* NULL without a header; a name may be empty */
    bool header_is_no_row; /* it has a word above numbers, so a line just like it is a repeat */
    int title_lines;       /* passed over, above the header */
    lin_chunks chunks;
} lin_sheet;

/* Finds the layout in the feed's first window. Close the sheet whether or not this succeeds. */
LIN_CHECKED lin_status lin_sheet_open(lin_feed *feed, const lin_sheet_options *options,
                                      lin_sheet *sheet, lin_error *err);
/* Counts the rows of the feed's window, which all that follows works on. */
LIN_CHECKED lin_status lin_sheet_find_rows(lin_threads *threads, lin_sheet *sheet, lin_error *err);
void lin_sheet_close(lin_sheet *sheet);

/* Takes the next row off *rest, which is a chunk's text, or returns false. */
bool lin_sheet_next_row(const lin_sheet *sheet, lin_span *rest, lin_span *row);

typedef struct lin_place {
    const lin_part *part;
    lin_span text;
} lin_place;

/* For messages: it searches. Both numbers count from 0. */
lin_place lin_sheet_cell(const lin_sheet *sheet, int64_t row, int64_t column);
/* "column 'Age'", or "column 3" if it has no name. */
lin_excerpt lin_sheet_title(const lin_sheet *sheet, int64_t column);

typedef enum lin_column_type {
    LIN_COLUMN_SKIPPED,
    LIN_COLUMN_ANY,    /* numbers, dates or text, by what it holds most of */
    LIN_COLUMN_EITHER, /* numbers or text, and a date is text */
    LIN_COLUMN_NUMBERS,
    LIN_COLUMN_DATES,
    LIN_COLUMN_TEXT
} lin_column_type;

static inline bool lin_type_is_open(lin_column_type type)
{
    return type == LIN_COLUMN_ANY || type == LIN_COLUMN_EITHER;
}

/* How a column's dates become numbers. The caller may give the origin. */
typedef struct lin_date_reading {
    bool has_origin, has_first;
    bool surveyed; /* in vain, so no more clues are taken */
    lin_date_order order;
    double origin; /* a midnight, in seconds since 1970 */
    lin_date first;
} lin_date_reading;

typedef struct lin_cell_mark lin_cell_mark;

/* How to read one column, and what all windows so far have shown of it. */
typedef struct lin_sheet_column {
    lin_column_type type;
    bool refuses_totals; /* a row that starts in this column with a word such as "Total" */
    double *cells; /* row i goes to cells[i * stride]: a number, days, a category's code or NaN */
    int64_t stride;
    const char *advice; /* a note for the message about a stray cell, or NULL */
    lin_column *values; /* gets the window's categories, in byte order; the caller frees them */
    lin_date_reading dates;

    bool is_text, is_dates; /* so far */
    bool read_as_numbers;   /* were some cells, so their spelling is lost */
    bool text_from_start;
    int64_t seen[LIN_CELL_KINDS];
    lin_cell_mark *marks[LIN_CELL_KINDS]; /* the first cell of each kind, or NULL */
} lin_sheet_column;

/* Takes one entry for each of the sheet's columns. A stray cell, such as a word among numbers, is
 * an error, which for an open type comes with the last window. */
LIN_CHECKED lin_status lin_sheet_read(lin_threads *threads, const lin_sheet *sheet,
                                      lin_sheet_column *columns, lin_error *err);
/* With a partial feed that is left to the caller, who first adds to `seen` what the rest has. */
LIN_CHECKED lin_status lin_sheet_conclude(lin_threads *threads, const lin_sheet *sheet,
                                          lin_sheet_column *columns, lin_error *err);
/* Refuses the first cell that would be a stray one if the column were not text. */
LIN_CHECKED lin_status lin_sheet_check_cells(const lin_sheet *sheet, int64_t index,
                                             const lin_sheet_column *column, lin_error *err);
/* Frees what reading has gathered. A second pass then finds the type that the first has found. */
void lin_sheet_column_reset(lin_sheet_column *column);
/* The text of `count` columns, as out[row][k]. Doubled quotes stay doubled. */
LIN_CHECKED lin_status lin_sheet_read_text(lin_threads *threads, const lin_sheet *sheet,
                                           const int64_t *columns, size_t count, lin_span *out,
                                           lin_error *err);

#endif
