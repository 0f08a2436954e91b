#include "io/decode.h"

#include <errno.h>
#include <iconv.h>

#define ZLIB_CONST
#include <zlib.h>

enum { BUFFER_BYTES = 1 << 16, MOST_INPUT_BYTES = 1 << 30, GZIP_WINDOW = MAX_WBITS + 16 };

lin_status lin_gunzip(lin_span bytes, const char *path, lin_text *out, lin_error *err)
{
    z_stream stream = {0};
    if (inflateInit2(&stream, GZIP_WINDOW) != Z_OK) return lin_fail_memory(err);
    int result = Z_OK;
    while (result == Z_OK && !out->failed) {
        char buffer[BUFFER_BYTES];
        stream.next_in = (const Bytef *)bytes.begin;
        stream.avail_in = (uInt)LIN_MIN(lin_span_length(bytes), (size_t)MOST_INPUT_BYTES);
        stream.next_out = (Bytef *)buffer;
        stream.avail_out = sizeof buffer;
        result = inflate(&stream, Z_NO_FLUSH);
        lin_text_append(out, buffer, sizeof buffer - stream.avail_out);
        bytes.begin = (const char *)stream.next_in;
        if (result == Z_STREAM_END && !lin_span_is_empty(bytes)) result = inflateReset(&stream);
    }
    lin_status status = LIN_OK;
    if (out->failed || result == Z_MEM_ERROR)
        status = lin_fail(err, LIN_ERR_MEMORY, "cannot unpack %s: out of memory", path);
    else if (result != Z_STREAM_END)
        status = lin_fail(err, LIN_ERR_FORMAT, "%s is a damaged gzip file: %s", path,
                          stream.msg ? stream.msg : "it is cut short");
    inflateEnd(&stream);
    return status;
}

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

static bool is_utf8(lin_span text)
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
        if (length == 0) return false;
        text.begin += length;
    }
    return true;
}

const char *lin_foreign_encoding(lin_span bytes)
{
    if (lin_span_starts_with(bytes, "\xff\xfe")) return "UTF-16LE";
    if (lin_span_starts_with(bytes, "\xfe\xff")) return "UTF-16BE";
    if (lin_span_length(bytes) >= 4) {
        const char *at = bytes.begin;
        if (at[0] && !at[1] && at[2] && !at[3]) return "UTF-16LE";
        if (!at[0] && at[1] && !at[2] && at[3]) return "UTF-16BE";
    }
    return is_utf8(bytes) ? NULL : "Windows-1252";
}

lin_status lin_recode(lin_span bytes, const char *encoding, const char *path, lin_text *out,
                      lin_error *err)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return lin_fail(err, LIN_ERR_UNSUPPORTED,
                        "%s is %s text, which this system cannot convert\nSave it as UTF-8.", path,
                        encoding);
    char *from = (char *)bytes.begin;
    size_t left = lin_span_length(bytes);
    bool valid = true;
    while (left > 0 && valid) {
        char buffer[BUFFER_BYTES], *to = buffer;
        size_t room = sizeof buffer;
        valid = iconv(converter, &from, &left, &to, &room) != (size_t)-1 || errno == E2BIG;
        lin_text_append(out, buffer, sizeof buffer - room);
    }
    iconv_close(converter);
    if (valid) return lin_text_status(out, err);
    return lin_fail(err, LIN_ERR_FORMAT, "%s is neither UTF-8 nor %s text: see byte %zu", path,
                    encoding, lin_span_length(bytes) - left + 1);
}
