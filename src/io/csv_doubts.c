#include "io/csv_doubts.h"

#include "io/cells.h"
#include "io/csv_advice.h"
#include "io/frame_files.h"
#include "io/frame_records.h"

#include <inttypes.h>
#include <math.h>

enum { SAMPLE_BYTES = 4 << 20, TALLIED_ROWS = 1000, TALLIED_COLS = 128 };
enum { LEAST_SUMMED_ROWS = 4, LEAST_ODDS = 50 };

typedef struct place {
    const lin_part *part; /* NULL for none */
    lin_span text;
} place;

typedef struct tally {
    int numbers, others;
    place other;   /* the first */
    double total;  /* in the last line; 0 once the rows above cannot add up to it */
    double sum;    /* of those rows */
    int64_t terms; /* that are not zero */
} tally;

typedef struct survey {
    lin_warner warner;
    const lin_spec *spec;
    lin_span separator;
    bool is_frame;
    int64_t cols, rows;
    place first, first_row, last;
    place empty_row, short_row, second_header;
    bool all_end_in_separator, reached_last;
    int totals, open_totals;
    tally columns[TALLIED_COLS];
} survey;

#define warn_at(s, where, ...)                                                                     \
    do {                                                                                           \
        lin_error doubt;                                                                           \
        lin_error_set_at(&doubt, (where).part, (where).text, __VA_ARGS__);                         \
        (s)->warner.warn((s)->warner.user, doubt.message);                                         \
    } while (0)

static lin_fields fields_of(const survey *s, place line)
{
    return lin_fields_of(line.text, s->separator);
}

static bool lies_in(place field, place line)
{
    return field.part && field.part == line.part && field.text.begin >= line.text.begin &&
           field.text.end <= line.text.end;
}

/* ---- Looking ------------------------------------------------------------------------------- */

static place last_filled_line(const lin_source *source)
{
    const lin_part *part = &source->parts.items[source->parts.count - 1];
    lin_span line = part->text;
    while (line.end > line.begin && (line.end[-1] == '\n' || line.end[-1] == '\r'))
        line.end--;
    line.begin = line.end;
    while (line.begin > part->text.begin && line.begin[-1] != '\n' && line.begin[-1] != '\r')
        line.begin--;
    return (place){part, line};
}

static bool ends_in_separator(const survey *s, lin_span line)
{
    size_t length = lin_span_length(s->separator);
    if (!lin_is_space(s->separator.end[-1])) line = lin_trim(line);
    return lin_span_length(line) >= length &&
           memcmp(line.end - length, s->separator.begin, length) == 0;
}

static bool is_empty_row(const survey *s, place line)
{
    lin_fields fields = fields_of(s, line);
    for (lin_span field; lin_next_field(&fields, &field);)
        if (!lin_span_is_empty(field)) return false;
    return s->cols == 1 || !lin_is_blank(line.text);
}

static bool repeats_header(const survey *s, lin_span line)
{
    size_t length = lin_span_length(line);
    return s->spec->csv.header && s->cols > 1 && length == lin_span_length(s->first.text) &&
           memcmp(line.begin, s->first.text.begin, length) == 0;
}

static void note_shape(survey *s, place line)
{
    if (lin_is_blank(line.text) && s->cols > 1) return;
    place *kind = is_empty_row(s, line)                                 ? &s->empty_row
                  : !s->is_frame                                        ? NULL
                  : repeats_header(s, line.text)                        ? &s->second_header
                  : lin_count_fields(line.text, s->separator) < s->cols ? &s->short_row
                                                                        : NULL;
    if (kind && !kind->part) *kind = line;
    s->all_end_in_separator &= ends_in_separator(s, line.text);
}

static void note_totals(survey *s)
{
    lin_fields fields = fields_of(s, s->last);
    lin_span field;
    for (tally *c = s->columns; c < s->columns + TALLIED_COLS && lin_next_field(&fields, &field);
         c++) {
        if (!lin_parse_cell(field, &c->total) || !isnormal(c->total)) c->total = 0;
        s->totals += c->total != 0;
    }
    s->open_totals = s->totals;
}

/* Sums as a sheet shows them are rounded. */
static double slack(const tally *column)
{
    return 1e-4 * column->total;
}

/* Only sums of positive terms are followed: they soon pass a value that is no total. */
static void add_to_sums(survey *s, place line)
{
    lin_fields fields = fields_of(s, line);
    lin_span field;
    for (tally *c = s->columns; c < s->columns + TALLIED_COLS && lin_next_field(&fields, &field);
         c++) {
        double value;
        if (c->total == 0 || !lin_parse_cell(field, &value)) continue;
        c->sum += value;
        c->terms += value != 0;
        if (value >= 0 && c->sum <= c->total + slack(c)) continue;
        c->total = 0;
        s->open_totals--;
    }
}

static void tally_kinds(survey *s, place line)
{
    lin_fields fields = fields_of(s, line);
    lin_span field;
    for (tally *c = s->columns; c < s->columns + TALLIED_COLS && lin_next_field(&fields, &field);
         c++) {
        double value;
        if (lin_span_is_empty(field) || lin_is_na_string(&s->spec->csv, field)) continue;
        if (lin_parse_cell(field, &value))
            c->numbers++;
        else if (c->others++ == 0)
            c->other = (place){line.part, field};
    }
}

static void note_row(survey *s, place line)
{
    note_shape(s, line);
    if (lin_is_blank(line.text)) return;
    if (s->rows++ == 0) s->first_row = line;
    s->reached_last = line.text.begin == s->last.text.begin;
    if (!s->reached_last && s->totals > 0 && 2 * s->open_totals >= s->totals) add_to_sums(s, line);
    if (s->is_frame && s->rows <= TALLIED_ROWS && !repeats_header(s, line.text))
        tally_kinds(s, line);
}

static void look(survey *s, const lin_source *source)
{
    s->last = last_filled_line(source);
    note_totals(s);
    lin_cursor cursor = lin_cursor_at_start(source);
    for (size_t seen = 0; seen < SAMPLE_BYTES;) {
        place line = {.part = cursor.part};
        if (!lin_next_frame_record(&cursor.rest, s->separator, &line.text)) {
            if (!lin_cursor_next_part(&cursor)) return;
            continue;
        }
        seen += lin_span_length(line.text) + 1;
        if (lin_is_annotation(line.text)) continue;
        bool is_first = !s->first.part;
        if (is_first && lin_is_blank(line.text)) continue;
        if (is_first) {
            s->first = line;
            s->all_end_in_separator = ends_in_separator(s, line.text);
        }
        if (!is_first || !s->spec->csv.header) note_row(s, line);
    }
    /* With a quote, the last line may be the end of a longer record. */
    if (s->first.part && !lin_span_contains(s->last.text, "\"")) note_shape(s, s->last);
}

/* ---- Judging ------------------------------------------------------------------------------- */

static bool doubt_separator(const survey *s)
{
    if (!s->is_frame || !s->first_row.part) return false;
    const char *other = lin_csv_other_separator(&s->spec->csv, s->first.text, s->last.text);
    if (other)
        warn_at(s, s->first,
                "this is read as %" PRId64 " column%s; to split the lines, pass sep=%s", s->cols,
                s->cols == 1 ? "" : "s", lin_quote(lin_span_of(other)).text);
    return other;
}

/* Whether it took the first line for a title. */
static bool doubt_header(const survey *s)
{
    if (!s->spec->csv.header) return false;
    int64_t filled = 0, numbers = 0;
    double value, previous = 0, step = 0;
    bool counts_up = true; /* as years do, and the names that pandas makes up */
    lin_fields fields = fields_of(s, s->first);
    for (lin_span field; lin_next_field(&fields, &field);) {
        filled += !lin_span_is_empty(field);
        if (!lin_parse_cell(field, &value)) continue;
        if (numbers == 1) step = value - previous;
        counts_up &=
            value == floor(value) && (numbers == 0 || (step > 0 && value - previous == step));
        previous = value;
        numbers++;
    }
    if (2 * numbers > filled && !counts_up)
        warn_at(s, s->first,
                "this line of numbers is taken for the header; if it is a row, pass header=FALSE");
    if (!s->is_frame || 2 * filled >= s->cols) return false;
    warn_at(s, s->first,
            "this line is taken for the header, but names %" PRId64 " of %" PRId64
            " columns; if it is a title, remove it",
            filled, s->cols);
    return true;
}

static void doubt_shape(const survey *s)
{
    if (s->all_end_in_separator && s->rows > 0 &&
        lin_count_fields(s->first.text, s->separator) == s->cols)
        warn_at(s, s->first,
                "the lines end in a separator, so column %" PRId64
                " is empty; drop it with [, 1:%" PRId64 "]",
                s->cols, s->cols - 1);
    if (s->first_row.part && strcmp(s->spec->csv.separator, " ") == 0 &&
        lin_span_contains(lin_trim(s->first_row.text), "  "))
        warn_at(s, s->first_row, "two spaces enclose an empty field; put one between values");
    if (s->empty_row.part)
        warn_at(s, s->empty_row, "this line has no values, but is read as a row; remove it");
    if (s->short_row.part)
        warn_at(s, s->short_row,
                "this line has %" PRId64 " of %" PRId64
                " fields, and the rest are read as empty; if it is a note, remove it",
                lin_count_fields(s->short_row.text, s->separator), s->cols);
    if (s->second_header.part)
        warn_at(s, s->second_header,
                "this line repeats the header, but is read as a row; remove it");
}

static bool ends_in_totals(const survey *s)
{
    if (s->rows < 2) return false;
    if (s->cols > 1 && lin_csv_is_total_row(&s->spec->csv, s->last.text)) return true;
    int matches = 0;
    double odds = 1; /* against chance, by which small counts and labels often add up */
    for (const tally *c = s->columns; c < s->columns + TALLIED_COLS; c++) {
        if (c->total == 0 || c->terms < 2 || fabs(c->sum - c->total) > slack(c)) continue;
        matches++;
        odds *= c->total == floor(c->total) ? c->total : LEAST_ODDS;
    }
    return s->reached_last && s->rows > LEAST_SUMMED_ROWS && odds >= LEAST_ODDS &&
           2 * matches >= s->totals;
}

static bool doubt_column(const survey *s, const tally *column)
{
    lin_span text = column->other.text;
    int number = (int)(column - s->columns) + 1;
    bool stray = column->numbers >= 4 * column->others;
    double value;
    if (lin_has_decimal_comma(text))
        warn_at(s, column->other, "%s in column %d stays text; a number needs a decimal point",
                lin_quote(text).text, number);
    else if (column->numbers > 0 &&
             lin_read_cell(&(lin_cell_style){0}, text, &value) == LIN_CELL_MISSING)
        warn_at(s, column->other,
                "%s stays text among the numbers of column %d; if it means missing, pass "
                "naStrings=[%s]",
                lin_quote(text).text, number, lin_quote(text).text);
    else if (stray)
        warn_at(s, column->other, "%s stays text among the numbers of column %d; %s",
                lin_quote(text).text, number,
                lies_in(column->other, s->first)
                    ? "if this line holds the column names, pass header=TRUE"
                    : "correct it, or list it in naStrings");
    else
        return false;
    return true;
}

static bool has_needless_quotes(const survey *s, place line)
{
    lin_fields fields = fields_of(s, line);
    for (lin_span field; line.part && lin_next_field(&fields, &field);)
        if (field.begin > line.text.begin && field.begin[-1] == '"' &&
            !lin_span_contains(field, s->spec->csv.separator) && !lin_span_contains(field, "\"") &&
            !lin_span_contains(field, "\n"))
            return true;
    return false;
}

static void doubt_strings(const survey *s, bool has_totals)
{
    for (const tally *c = s->columns; c < s->columns + TALLIED_COLS; c++) {
        bool explained =
            lies_in(c->other, s->short_row) || (has_totals && lies_in(c->other, s->last));
        if (c->others > 0 && !explained && doubt_column(s, c)) break;
    }
    place quoted = has_needless_quotes(s, s->first) ? s->first : s->first_row;
    if (has_needless_quotes(s, quoted))
        warn_at(s, quoted,
                "names and strings keep their quotes, as in SystemDS; save the file without them");
}

void lin_warn_of_csv(lin_warner warner, const lin_source *source, const lin_spec *spec,
                     int64_t cols)
{
    if (!warner.warn || source->parts.count == 0) return;
    if (spec->rows != LIN_UNKNOWN && spec->cols != LIN_UNKNOWN) return;
    survey s = {.warner = warner,
                .spec = spec,
                .separator = lin_span_of(spec->csv.separator),
                .is_frame = spec->data_type == LIN_DATA_FRAME,
                .cols = cols};
    look(&s, source);
    if (!s.first.part || doubt_separator(&s) || doubt_header(&s)) return;
    doubt_shape(&s);
    bool has_totals = ends_in_totals(&s);
    if (has_totals)
        warn_at(&s, s.last, "this line seems to hold totals, but is read as a row; remove it");
    if (s.is_frame && spec->schema.length == 0) doubt_strings(&s, has_totals);
}
