#include "transform/pattern.h"

#include "transform/java_text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

struct lin_pattern {
    pcre2_code *code;
    pcre2_match_data *match;
    char source[];
};

static lin_status refuse(const char *source, int fault, lin_error *err)
{
    if (fault == PCRE2_ERROR_HEAP_FAILED || fault == PCRE2_ERROR_NOMEMORY)
        return lin_fail_memory(err);
    PCRE2_UCHAR cause[128];
    pcre2_get_error_message(fault, cause, sizeof cause);
    return lin_fail(err, LIN_ERR_ARGUMENT, "cannot use the regular expression \"%.80s\": %s",
                    source, (const char *)cause);
}

/* Appends PCRE2's name for one of Java's classes of ASCII, and gives the length of Java's, or 0. */
static size_t add_ascii_class(const char *at, bool in_brackets, lin_text *out)
{
    static const char *const classes[] = {"Lower", "Upper", "ASCII", "Alpha", "Digit",
                                          "Alnum", "Punct", "Graph", "Print", "Blank",
                                          "Cntrl", "Space", "XDigit"};
    if (strncmp(at, "\\p{", 3) != 0 && strncmp(at, "\\P{", 3) != 0) return 0;
    for (size_t i = 0; i < LIN_COUNT(classes); i++) {
        size_t length = strlen(classes[i]);
        if (strncmp(at + 3, classes[i], length) != 0 || at[3 + length] != '}') continue;
        lin_text_printf(out, "%s[:%s", in_brackets ? "" : "[", at[1] == 'P' ? "^" : "");
        for (const char *letter = classes[i]; *letter; letter++)
            lin_text_add_character(out, (uint32_t)*letter | ' ');
        lin_text_add(out, in_brackets ? ":]" : ":]]");
        return length + 4;
    }
    return 0;
}

static lin_status translate(const char *java, lin_text *out, lin_error *err)
{
    bool in_brackets = false;
    for (const char *at = java; *at;) {
        size_t length = add_ascii_class(at, in_brackets, out);
        if (length == 0) {
            /* PCRE2 would take these for plain characters. */
            if (in_brackets && (*at == '[' || strncmp(at, "&&", 2) == 0))
                return lin_fail(err, LIN_ERR_UNSUPPORTED,
                                "the regular expression \"%.80s\" combines classes of characters, "
                                "which is not supported",
                                java);
            if (*at == '[' || *at == ']') in_brackets = *at == '[';
            length = *at == '\\' && at[1] ? 2 : 1;
            if (strncmp(at, "\\Q", 2) == 0) {
                const char *end = strstr(at, "\\E");
                length = end ? (size_t)(end - at) : strlen(at);
            }
            lin_text_append(out, at, length);
        }
        at += length;
    }
    return lin_text_status(out, err);
}

static lin_status compile(lin_pattern *pattern, lin_text *translated, lin_error *err)
{
    LIN_TRY(translate(pattern->source, translated, err));
    int fault;
    PCRE2_SIZE offset;
    pattern->code = pcre2_compile((PCRE2_SPTR)lin_text_string(translated), translated->length,
                                  PCRE2_UTF, &fault, &offset, NULL);
    if (!pattern->code) return refuse(pattern->source, fault, err);
    pattern->match = pcre2_match_data_create_from_pattern(pattern->code, NULL);
    return pattern->match ? LIN_OK : lin_fail_memory(err);
}

lin_status lin_pattern_new(const char *java, lin_pattern **out, lin_error *err)
{
    size_t size = strlen(java) + 1;
    lin_pattern *pattern = *out = calloc(1, sizeof *pattern + size);
    if (!pattern) return lin_fail_memory(err);
    memcpy(pattern->source, java, size);
    lin_text translated = {0};
    lin_status status = compile(pattern, &translated, err);
    lin_text_free(&translated);
    if (status == LIN_OK) return LIN_OK;
    lin_pattern_free(pattern);
    *out = NULL;
    return status;
}

void lin_pattern_free(lin_pattern *pattern)
{
    if (!pattern) return;
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    free(pattern);
}

const char *lin_pattern_source(const lin_pattern *pattern)
{
    return pattern->source;
}

static lin_status search(lin_pattern *pattern, lin_span text, size_t from, uint32_t options,
                         bool *found, lin_error *err)
{
    int result = pcre2_match(pattern->code, (PCRE2_SPTR)text.begin, lin_span_length(text), from,
                             options, pattern->match, NULL);
    *found = result >= 0;
    return *found || result == PCRE2_ERROR_NOMATCH ? LIN_OK : refuse(pattern->source, result, err);
}

lin_status lin_pattern_matches(lin_pattern *pattern, const char *text, bool *out, lin_error *err)
{
    return search(pattern, lin_span_of(text), 0, PCRE2_ANCHORED | PCRE2_ENDANCHORED, out, err);
}

lin_status lin_pattern_split(lin_pattern *pattern, const char *text, lin_spans *pieces,
                             lin_error *err)
{
    const lin_span whole = lin_span_of(text);
    const PCRE2_SIZE *match = pcre2_get_ovector_pointer(pattern->match);
    lin_span rest = whole, unsearched = whole;
    pieces->count = 0;
    for (uint32_t options = 0;; options = PCRE2_NO_UTF_CHECK) {
        bool found;
        LIN_TRY(search(pattern, whole, (size_t)(unsearched.begin - text), options, &found, err));
        if (!found) break;
        if (match[1] > 0) LIN_TRY(LIN_PUSH(pieces, ((lin_span){rest.begin, text + match[0]}), err));
        rest.begin = unsearched.begin = text + match[1];
        if (lin_span_is_empty(unsearched)) break;
        if (match[0] == match[1]) lin_next_character(&unsearched);
    }
    LIN_TRY(LIN_PUSH(pieces, rest, err));
    while (*text && pieces->count > 0 && lin_span_is_empty(pieces->items[pieces->count - 1]))
        pieces->count--;
    return LIN_OK;
}

static lin_status substitute(lin_pattern *pattern, const char *text, const char *replacement,
                             uint32_t options, lin_text *out, lin_error *err)
{
    options |= PCRE2_SUBSTITUTE_OVERFLOW_LENGTH | PCRE2_SUBSTITUTE_UNSET_EMPTY;
    PCRE2_SIZE size = 2 * strlen(text) + 1;
    int result = PCRE2_ERROR_NOMEMORY;
    /* The first try tells the size that the second needs. */
    for (int tries = 0; tries < 2 && result == PCRE2_ERROR_NOMEMORY; tries++) {
        PCRE2_UCHAR *buffer = malloc(size);
        if (!buffer) return lin_fail_memory(err);
        result = pcre2_substitute(pattern->code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0,
                                  options, pattern->match, NULL, (PCRE2_SPTR)replacement,
                                  PCRE2_ZERO_TERMINATED, buffer, &size);
        if (result >= 0) lin_text_append(out, (const char *)buffer, size);
        free(buffer);
    }
    return result < 0 ? refuse(pattern->source, result, err) : lin_text_status(out, err);
}

lin_status lin_pattern_replace(lin_pattern *pattern, const char *text, const char *replacement,
                               bool all, lin_text *out, lin_error *err)
{
    lin_text translated = {0};
    for (const char *at = replacement; *at; at++) {
        if (*at == '\\' && at[1] && *++at == '$') lin_text_add(&translated, "$");
        lin_text_append(&translated, at, 1);
    }
    lin_status status = lin_text_status(&translated, err);
    if (status == LIN_OK)
        status = substitute(pattern, text, lin_text_string(&translated),
                            all ? PCRE2_SUBSTITUTE_GLOBAL : 0, out, err);
    lin_text_free(&translated);
    return status;
}

lin_status lin_change_case(const char *text, bool upper, lin_text *out, lin_error *err)
{
    size_t ascii = 0, start = out->length;
    while (text[ascii] && (unsigned char)text[ascii] < 0x80)
        ascii++;
    lin_text_append(out, text, ascii);
    LIN_TRY(lin_text_status(out, err));
    const char first = upper ? 'a' : 'A', last = upper ? 'z' : 'Z';
    for (char *at = out->data + start; *at; at++)
        if (*at >= first && *at <= last) *at ^= 'a' ^ 'A';
    if (!text[ascii]) return LIN_OK;

    lin_pattern *everything;
    LIN_TRY(lin_pattern_new("(?s).+", &everything, err));
    lin_status status = substitute(everything, text + ascii, upper ? "\\U$0" : "\\L$0",
                                   PCRE2_SUBSTITUTE_EXTENDED, out, err);
    lin_pattern_free(everything);
    return status;
}
