#include "io/records.h"

static bool ends_field(char c, char separator)
{
    return c == separator || c == '\n' || c == '\r';
}

bool lin_has_odd_quotes(lin_span line)
{
    const char *at = memchr(line.begin, '"', lin_span_length(line));
    bool odd = false;
    for (; at && at < line.end; at++)
        odd ^= *at == '"';
    return odd;
}

/* The end of the field that the text starts with. A stray quote is plain text. */
static const char *find_field_end(lin_span text, char separator)
{
    const char *at = text.begin;
    while (at < text.end && *at == ' ')
        at++;
    if (at < text.end && *at == '"') {
        for (at++; at < text.end && (*at != '"' || (at + 1 < text.end && at[1] == '"')); at++)
            at += *at == '"';
        if (at < text.end) {
            for (at++; at < text.end && *at == ' ' && separator != ' ';)
                at++;
            if (at == text.end || ends_field(*at, separator)) return at;
        }
    }
    for (at = text.begin; at < text.end && !ends_field(*at, separator);)
        at++;
    return at;
}

bool lin_next_record(lin_span *rest, char separator, lin_span *record)
{
    if (!lin_next_line(rest, record)) return false;
    if (!lin_has_odd_quotes(*record)) return true;

    const char *reach = record->end + LIN_MIN(rest->end - record->end, LIN_QUOTE_REACH);
    const char *at = find_field_end((lin_span){record->begin, reach}, separator);
    while (at < reach && *at == separator)
        at = find_field_end((lin_span){at + 1, reach}, separator);
    lin_span rest_of_line = {at, at};
    rest->begin = at;
    lin_next_line(rest, &rest_of_line);
    record->end = rest_of_line.end;
    return true;
}

bool lin_record_may_go_on(lin_span record, const char *end)
{
    lin_span line;
    return end - record.end < LIN_QUOTE_REACH && lin_next_line(&record, &line) &&
           lin_has_odd_quotes(line);
}

bool lin_record_is_empty(lin_span record, char separator)
{
    for (; record.begin < record.end; record.begin++)
        if (*record.begin != separator && !lin_is_space(*record.begin)) return false;
    return true;
}
