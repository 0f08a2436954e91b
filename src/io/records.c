#include "io/records.h"

static bool ends_field(char c, char separator)
{
    return c == separator || c == '\n' || c == '\r';
}

static bool is_padding(char c, char separator)
{
    return lin_is_space(c) && !ends_field(c, separator);
}

/* Within quotes they come in pairs, so only the last odd run of them can open a field that is still
 * open. Their number in all says nothing, as a stray one counts too. */
bool lin_may_end_within_quotes(lin_span line, char separator)
{
    for (const char *last; (last = memrchr(line.begin, '"', lin_span_length(line)));) {
        for (line.end = last; line.end > line.begin && line.end[-1] == '"';)
            line.end--;
        if ((last - line.end) % 2 == 1) continue;
        while (line.end > line.begin && is_padding(line.end[-1], separator))
            line.end--;
        return lin_span_is_empty(line) || line.end[-1] == separator;
    }
    return false;
}

/* The end of the field that the text starts with. A stray quote is plain text. */
static const char *find_field_end(lin_span text, char separator)
{
    const char *at = text.begin;
    while (at < text.end && (*at == ' ' || is_padding(*at, separator)))
        at++;
    if (at < text.end && *at == '"') {
        for (at++; at < text.end && (*at != '"' || (at + 1 < text.end && at[1] == '"')); at++)
            at += *at == '"';
        if (at < text.end) {
            for (at++; at < text.end && is_padding(*at, separator);)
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
    if (!lin_may_end_within_quotes(*record, separator)) return true;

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

bool lin_record_may_go_on(lin_span record, char separator, const char *end)
{
    lin_span line;
    return end - record.end < LIN_QUOTE_REACH && lin_next_line(&record, &line) &&
           lin_may_end_within_quotes(line, separator);
}

bool lin_record_is_empty(lin_span record, char separator)
{
    for (; record.begin < record.end; record.begin++)
        if (*record.begin != separator && !lin_is_space(*record.begin)) return false;
    return true;
}
