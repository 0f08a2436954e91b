#include "io/fields.h"

#include <math.h>

/* The next separator, or the end of the text. */
static inline const char *find_separator(lin_span text, lin_span separator)
{
    size_t length = lin_span_length(separator);
    const char *found = length == 1
                            ? memchr(text.begin, *separator.begin, lin_span_length(text))
                            : memmem(text.begin, lin_span_length(text), separator.begin, length);
    return found ? found : text.end;
}

const char *lin_find_closing_quote(lin_span text)
{
    for (const char *at = text.begin; at < text.end; at++) {
        if (*at != '"') continue;
        if (at + 1 == text.end || at[1] != '"') return at;
        at++;
    }
    return NULL;
}

/* Mends *field and *stop if the field is properly quoted. A stray quote is plain text. */
static void unquote(const lin_fields *fields, lin_span *field, const char **stop)
{
    const char *content = field->begin + 1;
    const char *quote = lin_find_closing_quote((lin_span){content, fields->rest.end});
    if (!quote) return;
    const char *next = find_separator((lin_span){quote + 1, fields->rest.end}, fields->separator);
    if (!lin_is_blank((lin_span){quote + 1, next})) return;
    *field = lin_trim((lin_span){content, quote});
    *stop = next;
}

bool lin_next_field(lin_fields *fields, lin_span *field)
{
    if (fields->ended) return false;
    const char *stop = find_separator(fields->rest, fields->separator);
    *field = lin_trim((lin_span){fields->rest.begin, stop});
    if (!lin_span_is_empty(*field) && *field->begin == '"') unquote(fields, field, &stop);
    fields->ended = stop == fields->rest.end;
    if (!fields->ended) fields->rest.begin = stop + lin_span_length(fields->separator);
    return true;
}

int64_t lin_count_fields(lin_span line, lin_span separator)
{
    lin_fields fields = lin_fields_of(line, separator);
    int64_t count = 0;
    for (lin_span field; lin_next_field(&fields, &field);)
        count++;
    return count;
}

bool lin_parse_cell(lin_span text, double *out)
{
    if (lin_parse_double(text.begin, text.end, out)) return true;
    bool negative = lin_span_starts_with(text, "-");
    text.begin += negative || lin_span_starts_with(text, "+");
    if (lin_span_spells(text, "inf") || lin_span_spells(text, "infinity")) {
        *out = negative ? -INFINITY : INFINITY;
        return true;
    }
    *out = NAN;
    return lin_span_spells(text, "nan");
}

bool lin_parse_whole(lin_span text, int64_t *out)
{
    if (lin_parse_integer(text.begin, text.end, out)) return true;
    double value;
    if (!lin_parse_double(text.begin, text.end, &value)) return false;
    if (fabs(value) >= 0x1p53 || value != floor(value)) return false;
    *out = (int64_t)value;
    return true;
}

bool lin_parse_boolean(lin_span text, bool *out)
{
    *out = lin_span_spells(text, "true");
    return *out || lin_span_spells(text, "false");
}
