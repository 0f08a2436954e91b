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

/* Zero is the default of every member. */
typedef struct lin_sheet_options {
    char separator;
    lin_answer header, decimal_comma;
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
    bool keep_empty_rows;
    int64_t rows, cols; /* the rows are the window's */
    char **names;       /* NULL without a header; a name may be empty */
    int title_lines;    /* passed over, above the header */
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
    LIN_COLUMN_EITHER, /* text if it holds more words than numbers */
    LIN_COLUMN_NUMBERS,
    LIN_COLUMN_TEXT
} lin_column_type;

/* How to read one column, and what all windows so far have shown of it. */
typedef struct lin_sheet_column {
    lin_column_type type;
    double *cells; /* row i goes to cells[i * stride]: a number, a category's code or NaN */
    int64_t stride;
    const char *advice; /* a note for the message about a word among numbers, or NULL */
    lin_column *values; /* gets the window's categories, in byte order; the caller frees them */

    bool is_text; /* in this window */
    int64_t seen[LIN_CELL_KINDS];
    bool read_as_numbers; /* were some cells, so their spelling is lost */
    char *stray;          /* the message about the first word, or NULL; the caller frees it */
    bool text_from_start;
} lin_sheet_column;

/* Takes one entry for each of the sheet's columns. A word among numbers is an error, which for
 * LIN_COLUMN_EITHER comes with the last window. */
LIN_CHECKED lin_status lin_sheet_read(lin_threads *threads, const lin_sheet *sheet,
                                      lin_sheet_column *columns, lin_error *err);
/* With a partial feed that is left to the caller, who first adds to `seen` what the rest has. */
LIN_CHECKED lin_status lin_sheet_column_conclude(lin_sheet_column *column, lin_error *err);
/* Prepares for a second pass, in which the column has the type that the first has found. */
void lin_sheet_column_restart(lin_sheet_column *column);
/* One column's text, for each row. Doubled quotes stay doubled. */
LIN_CHECKED lin_status lin_sheet_read_text(lin_threads *threads, const lin_sheet *sheet,
                                           int64_t column, lin_span *out, lin_error *err);

#endif
