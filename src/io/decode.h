/* decode.h: text in another encoding, made UTF-8 as it arrives. */
#ifndef LIN_IO_DECODE_H
#define LIN_IO_DECODE_H

#include "base/text.h"
#include "io/lines.h"

#include <iconv.h>

/* For one file. Start from zeros, but for `encoding`. */
typedef struct lin_decoder {
    /* By iconv's name. If NULL, the first bytes beyond ASCII choose UTF-8 or Windows-1252. */
    const char *encoding;
    bool converts;
    iconv_t converter;
    lin_text held; /* bytes that are not yet decoded */
} lin_decoder;

/* The name of the UTF-16 that the first bytes show, or NULL. */
const char *lin_wide_encoding(lin_span start);
bool lin_is_utf8(lin_span text);

/* Decodes in place the bytes from `from` on, and holds back a character that is not whole.
 * After LIN_ERR_FORMAT the text ends at the fault, and the message lacks a place. */
LIN_CHECKED lin_status lin_decode(lin_decoder *decoder, lin_text *text, size_t from, bool last,
                                  lin_error *err);
void lin_decoder_close(lin_decoder *decoder);

#endif
