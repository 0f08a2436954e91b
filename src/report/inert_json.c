#include "report/inert_json.h"

enum { REPLACEMENT = 0xFFFD, FIRST_SURROGATE = 0xD800, LOW_SURROGATE = 0xDC00 };

/* Passes one character, or one byte that starts none. The text ends in a NUL. */
static uint32_t take_character(const unsigned char **text)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (*text)++;
    if (*at < 0x80) return *at;
    if (*at < 0xC0 || *at >= 0xF8) return REPLACEMENT;
    int more = 1 + (*at >= 0xE0) + (*at >= 0xF0);
    uint32_t code = *at & (0x3FU >> more);
    for (int i = 1; i <= more; i++) {
        if ((at[i] & 0xC0) != 0x80) return REPLACEMENT;
        code = code << 6 | (at[i] & 0x3F);
    }
    if (code < least[more] || code > 0x10FFFF || (code & ~0x7FFU) == FIRST_SURROGATE)
        return REPLACEMENT;
    *text += more;
    return code;
}

static void add_escape(lin_text *text, uint32_t code)
{
    if (code > 0xFFFF) {
        lin_text_printf(text, "\\u%04x", FIRST_SURROGATE + ((code - 0x10000) >> 10));
        code = LOW_SURROGATE + (code & 0x3FF);
    }
    lin_text_printf(text, "\\u%04x", code);
}

/* What is escaped here can stand only inside a string. */
void lin_add_inert_json(lin_text *text, json_object *value)
{
    lin_text plain = {0};
    lin_json_write(value, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE, &plain);
    json_object_put(value);
    for (const unsigned char *at = (const unsigned char *)lin_text_string(&plain); *at;) {
        const unsigned char *run = at;
        while (*at && *at < 0x7F && *at != '<')
            at++;
        lin_text_append(text, (const char *)run, (size_t)(at - run));
        if (*at) add_escape(text, take_character(&at));
    }
    text->failed |= plain.failed;
    lin_text_free(&plain);
}
