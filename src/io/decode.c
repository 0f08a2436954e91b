#include "io/decode.h"

#include <errno.h>
#include <strings.h>

enum { BUFFER_BYTES = 1 << 16, LONGEST_CHARACTER = 4 };

/* The length of the well-formed character of several bytes that starts the text, or 0. */
static size_t utf8_length(lin_span text)
{
    const unsigned char *at = (const unsigned char *)text.begin;
    size_t length = at[0] < 0xc2 ? 0 : at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : at[0] < 0xf5 ? 4 : 0;
    if (length == 0 || length > lin_span_length(text)) return 0;
    for (size_t i = 1; i < length; i++)
        if ((at[i] & 0xc0) != 0x80) return 0;
    unsigned least = at[0] == 0xe0 ? 0xa0 : at[0] == 0xf0 ? 0x90 : 0x80;
    unsigned most = at[0] == 0xed ? 0x9f : at[0] == 0xf4 ? 0x8f : 0xbf;
    return at[1] >= least && at[1] <= most ? length : 0;
}

/* Where the well-formed text ends. *beyond_ascii is set if that has a longer character. */
static const char *end_of_utf8(lin_span text, bool *beyond_ascii)
{
    while (!lin_span_is_empty(text)) {
        uint64_t words[4];
        if (lin_span_length(text) >= sizeof words) {
            memcpy(words, text.begin, sizeof words);
            if (!((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080U)) {
                text.begin += sizeof words;
                continue;
            }
        }
        size_t length = (unsigned char)*text.begin < 0x80 ? 1 : utf8_length(text);
        if (length == 0) break;
        if (length > 1) *beyond_ascii = true;
        text.begin += length;
    }
    return text.begin;
}

bool lin_is_utf8(lin_span text)
{
    bool beyond_ascii;
    return !lin_wide_encoding(text) && end_of_utf8(text, &beyond_ascii) == text.end;
}

const char *lin_wide_encoding(lin_span start)
{
    if (lin_span_starts_with(start, "\xff\xfe")) return "UTF-16LE";
    if (lin_span_starts_with(start, "\xfe\xff")) return "UTF-16BE";
    if (lin_span_length(start) < 4) return NULL;
    const char *at = start.begin;
    if (at[0] && !at[1] && at[2] && !at[3]) return "UTF-16LE";
    return !at[0] && at[1] && !at[2] && at[3] ? "UTF-16BE" : NULL;
}

static lin_status refuse_byte(const lin_decoder *decoder, char byte, lin_error *err)
{
    return lin_fail(err, LIN_ERR_FORMAT,
                    "the byte 0x%02x is not %s text\nSave the file as UTF-8, or name its encoding "
                    "with --encoding.",
                    (unsigned char)byte, decoder->encoding);
}

/* Moves the text from `from` on behind what is held. */
static lin_status hold(lin_decoder *decoder, lin_text *text, size_t from, lin_error *err)
{
    lin_text_append(&decoder->held, text->data + from, text->length - from);
    text->length = from;
    return lin_text_status(&decoder->held, err);
}

static lin_status convert(lin_decoder *decoder, lin_text *text, size_t from, bool last,
                          lin_error *err)
{
    if (!decoder->converts) decoder->converter = iconv_open("UTF-8", decoder->encoding);
    decoder->converts = (intptr_t)decoder->converter != -1;
    if (!decoder->converts && errno == ENOMEM) return lin_fail_memory(err);
    if (!decoder->converts)
        return lin_fail(err, LIN_ERR_UNSUPPORTED,
                        "this system cannot convert the encoding '%s'\n'iconv -l' lists those "
                        "that it can.",
                        decoder->encoding);
    LIN_TRY(hold(decoder, text, from, err));
    lin_text *held = &decoder->held;
    char *next = held->data;
    int cause = E2BIG;
    while (held->length > 0 && cause == E2BIG) {
        char buffer[BUFFER_BYTES], *to = buffer;
        size_t room = sizeof buffer;
        if (iconv(decoder->converter, &next, &held->length, &to, &room) == (size_t)-1)
            cause = errno;
        lin_text_append(text, buffer, sizeof buffer - room);
    }
    memmove(held->data, next, held->length);
    LIN_TRY(lin_text_status(text, err));
    return held->length > 0 && (last || cause != EINVAL) ? refuse_byte(decoder, *held->data, err)
                                                         : LIN_OK;
}

lin_status lin_decode(lin_decoder *decoder, lin_text *text, size_t from, bool last, lin_error *err)
{
    if (decoder->encoding && strcasecmp(decoder->encoding, "UTF-8") != 0)
        return convert(decoder, text, from, last, err);
    if (decoder->held.length > 0) {
        LIN_TRY(hold(decoder, text, from, err));
        lin_text_append(text, decoder->held.data, decoder->held.length);
        decoder->held.length = 0;
        LIN_TRY(lin_text_status(text, err));
    }
    bool beyond_ascii = false;
    lin_span fresh = {text->data + from, text->data + text->length};
    const char *end = end_of_utf8(fresh, &beyond_ascii);
    if (end == fresh.end || (!last && fresh.end - end < LONGEST_CHARACTER)) {
        if (beyond_ascii) decoder->encoding = "UTF-8";
        return hold(decoder, text, (size_t)(end - text->data), err);
    }
    if (decoder->encoding) {
        text->length = (size_t)(end - text->data);
        return refuse_byte(decoder, *end, err);
    }
    decoder->encoding = "Windows-1252";
    return convert(decoder, text, from, last, err);
}

void lin_decoder_close(lin_decoder *decoder)
{
    if (decoder->converts) iconv_close(decoder->converter);
    lin_text_free(&decoder->held);
    *decoder = (lin_decoder){0};
}
