/* lines.h: borrowed runs of text, and their lines and words. */
#ifndef LIN_IO_LINES_H
#define LIN_IO_LINES_H

#include "base/status.h"

#include <string.h>

typedef struct lin_span {
    const char *begin, *end;
} lin_span;

static inline lin_span lin_span_of(const char *string)
{
    return (lin_span){string, string + strlen(string)};
}

static inline size_t lin_span_length(lin_span text)
{
    return (size_t)(text.end - text.begin);
}

static inline bool lin_span_is_empty(lin_span text)
{
    return text.begin == text.end;
}

/* Spaces and control characters, but not NUL, which is a sign of damage. */
static inline bool lin_is_space(char c)
{
    return (unsigned char)(c - 1) < ' ';
}

static inline lin_span lin_trim(lin_span text)
{
    while (text.begin < text.end && lin_is_space(*text.begin))
        text.begin++;
    while (text.begin < text.end && lin_is_space(text.end[-1]))
        text.end--;
    return text;
}

static inline bool lin_is_blank(lin_span text)
{
    return lin_span_is_empty(lin_trim(text));
}

/* Takes the next run of non-spaces off *rest. It is empty when there is none. */
static inline lin_span lin_next_word(lin_span *rest)
{
    const char *begin = rest->begin;
    while (begin < rest->end && lin_is_space(*begin))
        begin++;
    const char *end = begin;
    while (end < rest->end && !lin_is_space(*end))
        end++;
    rest->begin = end;
    return (lin_span){begin, end};
}

/* Takes the next line off *rest, or returns false. A line ends in LF, CRLF, CR or with the text;
 * *line leaves the ending out. */
bool lin_next_line(lin_span *rest, lin_span *line);
size_t lin_count_line_ends(lin_span text);

bool lin_span_starts_with(lin_span text, const char *prefix);
bool lin_span_contains(lin_span text, const char *part);
/* Whether the text is `word`, in either case of the ASCII letters. */
bool lin_span_spells(lin_span text, const char *word);

typedef struct lin_excerpt {
    char text[256];
} lin_excerpt;

/* The text for a message: in quotes, cut short, and with all but printable ASCII escaped. */
lin_excerpt lin_quote(lin_span text);

#endif
