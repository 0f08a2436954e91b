#include "io/frame_records.h"

#include "io/records.h"

static const char *skip_spaces(lin_span text, lin_span separator)
{
    while (text.begin < text.end && *text.begin == ' ' && *separator.begin != ' ')
        text.begin++;
    return text.begin;
}

/* The quote that opens the field which the text starts with, or NULL. */
static const char *opening_quote(lin_span text, lin_span separator)
{
    const char *at = skip_spaces(text, separator);
    return at < text.end && *at == '"' ? at : NULL;
}

static const char *find_separator(lin_span text, lin_span separator)
{
    return memmem(text.begin, lin_span_length(text), separator.begin, lin_span_length(separator));
}

static bool ends_field(lin_span rest, lin_span separator)
{
    rest.begin = skip_spaces(rest, separator);
    rest.end = rest.begin + LIN_MIN(lin_span_length(rest), lin_span_length(separator));
    return lin_span_is_empty(rest) || *rest.begin == '\n' || *rest.begin == '\r' ||
           find_separator(rest, separator);
}

bool lin_next_frame_record(lin_span *rest, lin_span separator, lin_span *record)
{
    if (!lin_next_line(rest, record)) return false;
    if (!memchr(record->begin, '"', lin_span_length(*record))) return true;

    const char *reach = record->end + LIN_MIN(rest->end - record->end, LIN_QUOTE_REACH);
    for (const char *at = record->begin; at;) {
        const char *quote = opening_quote((lin_span){at, record->end}, separator);
        if (quote)
            quote = lin_find_closing_quote((lin_span){quote + 1, LIN_MAX(reach, record->end)});
        /* A quote on a later line closes the field only if that ends there. */
        if (quote && quote >= record->end &&
            ends_field((lin_span){quote + 1, rest->end}, separator)) {
            lin_span last_line;
            rest->begin = quote;
            lin_next_line(rest, &last_line);
            record->end = last_line.end;
        }
        if (quote && quote < record->end) at = quote;
        at = find_separator((lin_span){at, record->end}, separator);
        if (at) at += lin_span_length(separator);
    }
    return true;
}

bool lin_next_frame_field(lin_fields *fields, lin_span *field)
{
    if (fields->ended) return false;
    lin_span rest = fields->rest;
    const char *quote = opening_quote(rest, fields->separator);
    if (quote) quote = lin_find_closing_quote((lin_span){quote + 1, rest.end});
    const char *stop =
        find_separator((lin_span){quote ? quote : rest.begin, rest.end}, fields->separator);
    *field = lin_trim((lin_span){rest.begin, stop ? stop : rest.end});
    fields->ended = !stop;
    if (stop) fields->rest.begin = stop + lin_span_length(fields->separator);
    return true;
}

static bool has_line_break(lin_span text)
{
    return lin_span_contains(text, "\n") || lin_span_contains(text, "\r");
}

bool lin_is_one_frame_field(lin_span text, const char *separator)
{
    lin_span bare = text;
    const char *quote = opening_quote(text, lin_span_of(separator));
    if (quote) quote = lin_find_closing_quote((lin_span){quote + 1, text.end});
    if (!quote && opening_quote(text, lin_span_of(separator))) return false;
    if (quote) bare.begin = quote + 1;
    if (lin_span_is_empty(bare)) return true;
    /* "a:" and "::" would run together. */
    bool may_begin_separator = separator[1] && strchr(separator, bare.end[-1]);
    return !may_begin_separator && !lin_span_contains(bare, separator) && !has_line_break(text);
}
