#include "graph/trace_loops.h"

#include "graph/trace.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PERIOD = 2000, MOST_DIGITS = 18, LEAST_FOLDED = 4 };

static const char digits[] = "0123456789", fold_mark[] = ") (D) ", literal_mark[] = ") (L) ",
                  double_end[] =
                      LIN_TRACE_TYPE "SCALAR" LIN_TRACE_TYPE "FP64" LIN_TRACE_TYPE "true\n";

/* A text of whole lines. */
typedef struct lines {
    lin_text text;
    LIN_VECTOR(size_t) starts;
} lines;

static const char *line_at(const lines *all, size_t index)
{
    return all->text.data + all->starts.items[index];
}

static size_t length_of(const char *line)
{
    size_t length = strcspn(line, "\n");
    return length + (line[length] == '\n');
}

static lin_status add_line(lines *all, const char *line, size_t length, lin_error *err)
{
    LIN_TRY(LIN_PUSH(&all->starts, all->text.length, err));
    lin_text_append(&all->text, line, length);
    return lin_text_status(&all->text, err);
}

/* What follows "(id" if `mark` does, and else NULL. */
static const char *after_mark(const char *line, const char *mark)
{
    const char *at = *line ? line + 1 + strspn(line + 1, digits) : line;
    return strncmp(at, mark, strlen(mark)) == 0 ? at + strlen(mark) : NULL;
}

/* The length of a literal double's value, which is at *value; 0 for any other line. */
static size_t double_in(const char *line, const char **value)
{
    *value = after_mark(line, literal_mark);
    size_t length = *value ? strcspn(*value, LIN_TRACE_TYPE "\n") : 0;
    return length && strncmp(*value + length, double_end, strlen(double_end)) == 0 ? length : 0;
}

/* ---- Foreseeing a line ------------------------------------------------------------------------
 */

/* A double that differs from trip to trip cannot be foreseen, so the fold lists it. */
static bool needs_value(const lines *all, size_t index, size_t period)
{
    const char *first, *second;
    size_t length = double_in(line_at(all, index - period), &second);
    return length > 0 && (double_in(line_at(all, index - 2 * period), &first) != length ||
                          memcmp(first, second, length) != 0);
}

/* False if the two differ in more than their numbers. */
static bool extrapolate(const char *first, const char *second, lin_text *out)
{
    while (*second && *second != '\n') {
        size_t length = strspn(second, digits), first_length = strspn(first, digits);
        if (length == 0 && *first != *second) return false;
        if (length == 0) length = first_length = 1;
        if (length == first_length && memcmp(first, second, length) == 0)
            lin_text_append(out, second, length);
        else if (first_length > 0 && LIN_MAX(length, first_length) <= MOST_DIGITS)
            lin_text_printf(out, "%lld", 2 * strtoll(second, NULL, 10) - strtoll(first, NULL, 10));
        else
            return false;
        first += first_length;
        second += length;
    }
    lin_text_add(out, "\n");
    return true;
}

/* `value` is given if the line needs one. */
static bool foresee(const lines *all, size_t index, size_t period, const char *value, size_t length,
                    lin_text *out)
{
    out->length = 0;
    if (!value)
        return extrapolate(line_at(all, index - 2 * period), line_at(all, index - period), out);
    lin_text_printf(out, "(%zu%s%.*s%s", index, literal_mark, (int)length, value, double_end);
    return true;
}

/* ---- Folding ----------------------------------------------------------------------------------
 */

/* How many lines from `first` are foreseen. Their values go to `values`. */
static size_t count_foreseen(const lines *all, size_t first, size_t period, lin_text *values,
                             lin_text *scratch)
{
    values->length = 0;
    size_t index = first;
    for (; index < all->starts.count; index++) {
        const char *line = line_at(all, index), *value = NULL;
        size_t length = needs_value(all, index, period) ? double_in(line, &value) : 0;
        if ((needs_value(all, index, period) && length == 0) ||
            !foresee(all, index, period, value, length, scratch) || scratch->failed ||
            strncmp(scratch->data, line, scratch->length) != 0)
            break;
        if (value) lin_text_printf(values, " %.*s", (int)length, value);
    }
    return index - first;
}

/* Enough of a line to tell at once, nearly always, that it is not foreseen. */
typedef struct outline {
    uint32_t words;   /* a hash of all but its numbers */
    uint32_t numbers; /* a weighted sum, which goes on by a fixed step if each of them does */
} outline;

static outline outline_of(const char *line)
{
    const char *value;
    bool is_double = double_in(line, &value) > 0;
    outline made = {0};
    uint32_t number = 0;
    for (; *line && *line != '\n'; line++) {
        if (*line >= '0' && *line <= '9') {
            number = number * 10 + (uint32_t)(*line - '0');
            continue;
        }
        if (*line != '-' && *line != 'E') made.words = made.words * 31 + (unsigned char)*line;
        made.numbers = made.numbers * 31 + number;
        number = 0;
    }
    made.numbers = is_double ? 0 : made.numbers * 31 + number;
    return made;
}

static bool recurs(const outline *outlines, size_t index, size_t period)
{
    for (size_t i = index; i < index + period; i++) {
        outline first = outlines[i - 2 * period], second = outlines[i - period];
        if (outlines[i].words != second.words || second.words != first.words ||
            outlines[i].numbers - second.numbers != second.numbers - first.numbers)
            return false;
    }
    return true;
}

static void write_folded(const lines *all, const outline *outlines, lin_text *out)
{
    lin_text values = {0}, scratch = {0};
    size_t total = all->starts.count;
    for (size_t index = 0, folded = 0; index < total; index += LIN_MAX(folded, 1)) {
        size_t period = 0, most = LIN_MIN(LIN_MIN(index / 2, total - index), MOST_PERIOD);
        for (folded = 0; folded == 0 && ++period <= most;) {
            if (recurs(outlines, index, period))
                folded = count_foreseen(all, index, period, &values, &scratch);
            if (folded < LIN_MAX(period, LEAST_FOLDED)) folded = 0;
        }
        if (folded == 0)
            lin_text_append(out, line_at(all, index), length_of(line_at(all, index)));
        else
            lin_text_printf(out, "(%zu%s%zu %zu%s\n", index, fold_mark, period, folded,
                            values.length ? values.data : "");
    }
    out->failed |= values.failed || scratch.failed;
    lin_text_free(&values);
    lin_text_free(&scratch);
}

/* Gives `trace` the text of `made`, unless something has failed, and frees the other. */
static lin_status replace(lin_text *trace, lin_text *made, lin_status status, lin_error *err)
{
    if (status == LIN_OK) status = lin_text_status(made, err);
    lin_text_free(status == LIN_OK ? trace : made);
    if (status == LIN_OK) *trace = *made;
    return status;
}

lin_status lin_trace_fold(lin_text *trace, lin_error *err)
{
    lines all = {.text = *trace};
    LIN_VECTOR(outline) outlines = {0};
    lin_status status = LIN_OK;
    for (size_t at = 0; status == LIN_OK && at < trace->length; at += length_of(trace->data + at)) {
        status = LIN_PUSH(&all.starts, at, err);
        if (status == LIN_OK) status = LIN_PUSH(&outlines, outline_of(trace->data + at), err);
    }
    lin_text folded = {0};
    if (status == LIN_OK) write_folded(&all, outlines.items, &folded);
    free(all.starts.items);
    free(outlines.items);
    return replace(trace, &folded, status, err);
}

/* ---- Unfolding --------------------------------------------------------------------------------
 */

size_t lin_folded_line(const lin_unfolding *how, size_t line)
{
    size_t folded = line;
    for (size_t i = 0; i < how->folds.count && how->folds.items[i].first < line; i++)
        folded -= LIN_MIN(how->folds.items[i].count, line - how->folds.items[i].first) - 1;
    return folded;
}

static lin_status refuse_length(const lin_unfolding *how, size_t line, lin_error *err)
{
    return lin_fail(err, LIN_ERR_UNSUPPORTED,
                    "%s:%zu: a trace may have at most %zu lines and %d bytes, with its loops "
                    "unfolded",
                    how->path, line, how->most_lines, LIN_TRACE_MOST_BYTES);
}

/* "period count". A count that is not a whole number gives 0. */
static char *take_sizes(const char *rest, size_t *period, size_t *count)
{
    char *end = NULL;
    *period = strtoull(rest, &end, 10);
    *count = *end == ' ' && end[1] >= '0' && end[1] <= '9' ? strtoull(end, &end, 10) : 0;
    return end;
}

/* Before any line is made, so that a refusal costs nothing. */
static lin_status count_lines(const char *text, const lin_unfolding *how, lin_error *err)
{
    for (size_t number = 1, total = 0; *text; text += length_of(text), number++) {
        const char *fold = after_mark(text, fold_mark);
        size_t period, count = 1;
        if (fold) take_sizes(fold, &period, &count);
        if (count > how->most_lines - total) return refuse_length(how, number, err);
        total += count;
    }
    return LIN_OK;
}

static lin_status unfold_line(lines *all, lin_unfolding *how, const char *rest, lin_text *scratch,
                              lin_error *err)
{
    size_t first = all->starts.count, period, count;
    const char *end = take_sizes(rest, &period, &count);
    bool sound = period > 0 && period <= first / 2 && count > 0;
    size_t trip_bytes = sound ? all->text.length - all->starts.items[first - period] : 0;
    if (sound && all->text.length + count / period * trip_bytes > LIN_TRACE_MOST_BYTES)
        return refuse_length(how, lin_folded_line(how, first + 1), err);
    for (size_t index = first; sound && index < first + count; index++) {
        bool is_listed = needs_value(all, index, period);
        if (is_listed && *end != ' ') break;
        const char *value = is_listed ? end + 1 : NULL;
        size_t length = is_listed ? strcspn(value, " \n") : 0;
        if (is_listed) end += 1 + length;
        if (!foresee(all, index, period, value, length, scratch)) break;
        LIN_TRY(lin_text_status(scratch, err));
        LIN_TRY(add_line(all, scratch->data, scratch->length, err));
    }
    if (sound && all->starts.count == first + count && *end == '\n')
        return LIN_PUSH(&how->folds, ((lin_fold){first, count}), err);
    return lin_fail(err, LIN_ERR_FORMAT,
                    "%s:%zu: the trace is damaged: the loop does not follow from the lines above",
                    how->path, lin_folded_line(how, first + 1));
}

lin_status lin_trace_unfold(lin_text *trace, lin_unfolding *how, lin_error *err)
{
    LIN_TRY(count_lines(lin_text_string(trace), how, err));
    if (!strstr(lin_text_string(trace), fold_mark)) return LIN_OK;
    lines all = {0};
    lin_text scratch = {0};
    lin_status status = LIN_OK;
    /* An editor may have given the lines Windows' endings. */
    char *kept = trace->data;
    for (const char *at = trace->data; *at; at++)
        if (*at != '\r') *kept++ = *at;
    *kept = '\0';
    trace->length = (size_t)(kept - trace->data);
    for (const char *line = trace->data; status == LIN_OK && *line; line += length_of(line)) {
        const char *fold = after_mark(line, fold_mark);
        status = fold ? unfold_line(&all, how, fold, &scratch, err)
                      : add_line(&all, line, length_of(line), err);
    }
    lin_text_free(&scratch);
    free(all.starts.items);
    return replace(trace, &all.text, status, err);
}
