#include "io/lines.h"

#include <stdio.h>

enum {
    SEARCH_WINDOW = 512, /* keeps the search for an LF short in a file that has only CRs */
    EXCERPT_BYTES = 60
};

static const char *find_line_end(lin_span text)
{
    while (!lin_span_is_empty(text)) {
        size_t window = LIN_MIN(lin_span_length(text), (size_t)SEARCH_WINDOW);
        const char *lf = memchr(text.begin, '\n', window);
        const char *cr = memchr(text.begin, '\r', lf ? (size_t)(lf - text.begin) : window);
        if (cr) return cr;
        if (lf) return lf;
        text.begin += window;
    }
    return text.end;
}

bool lin_next_line(lin_span *rest, lin_span *line)
{
    if (lin_span_is_empty(*rest)) return false;
    const char *at = find_line_end(*rest);
    *line = (lin_span){rest->begin, at};
    if (at < rest->end && *at == '\r') at++;
    if (at < rest->end && *at == '\n') at++;
    rest->begin = at;
    return true;
}

size_t lin_count_line_ends(lin_span text)
{
    /* A block's count fits in a byte, so the compiler takes many bytes at once. */
    enum { BLOCK_BYTES = 128 };
    size_t count = 0;
    const char *at = text.begin;
    for (; text.end - at > BLOCK_BYTES; at += BLOCK_BYTES) {
        unsigned char ends = 0;
        for (int i = 0; i < BLOCK_BYTES; i++)
            ends += (at[i] == '\n') | ((at[i] == '\r') & (at[i + 1] != '\n'));
        count += ends;
    }
    for (; at < text.end; at++)
        count += *at == '\n' || (*at == '\r' && (at + 1 == text.end || at[1] != '\n'));
    return count;
}

bool lin_span_starts_with(lin_span text, const char *prefix)
{
    size_t length = strlen(prefix);
    return lin_span_length(text) >= length && memcmp(text.begin, prefix, length) == 0;
}

bool lin_span_contains(lin_span text, const char *part)
{
    return memmem(text.begin, lin_span_length(text), part, strlen(part)) != NULL;
}

static int lower_case(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool lin_span_spells(lin_span text, const char *word)
{
    for (; text.begin < text.end && *word; text.begin++, word++)
        if (lower_case(*text.begin) != lower_case(*word)) return false;
    return lin_span_is_empty(text) && !*word;
}

lin_excerpt lin_quote(lin_span text)
{
    lin_excerpt excerpt;
    char *out = stpcpy(excerpt.text, "\"");
    size_t shown = LIN_MIN(lin_span_length(text), (size_t)EXCERPT_BYTES);
    for (size_t i = 0; i < shown; i++) {
        unsigned char c = (unsigned char)text.begin[i];
        if (c == '\t')
            out = stpcpy(out, "\\t");
        else if (c < ' ' || c > '~')
            out += sprintf(out, "\\x%02x", c);
        else
            *out++ = (char)c;
    }
    stpcpy(out, shown < lin_span_length(text) ? "...\"" : "\"");
    return excerpt;
}
