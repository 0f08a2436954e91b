#include "data/strip.h"

#include "base/vector.h"

#include <stdlib.h>
#include <string.h>

enum { PIECE_BYTES = 1 << 20 };

struct lin_strip {
    lin_memory *memory;
    size_t item_bytes, bytes;
    LIN_VECTOR(lin_buffer *) pieces;
};

lin_status lin_strip_new(lin_memory *memory, size_t item_bytes, lin_strip **out, lin_error *err)
{
    *out = malloc(sizeof **out);
    if (!*out) return lin_fail_memory(err);
    **out = (lin_strip){.memory = memory, .item_bytes = item_bytes};
    return LIN_OK;
}

void lin_strip_free(lin_strip *strip)
{
    if (!strip) return;
    for (size_t i = 0; i < strip->pieces.count; i++)
        lin_buffer_release(strip->pieces.items[i]);
    free(strip->pieces.items);
    free(strip);
}

int64_t lin_strip_count(const lin_strip *strip)
{
    return (int64_t)(strip->bytes / strip->item_bytes);
}

static lin_status add_piece(lin_strip *strip, lin_error *err)
{
    lin_buffer *piece = NULL;
    LIN_TRY(lin_buffer_new(strip->memory, PIECE_BYTES, LIN_NOWHERE, &piece, err));
    lin_status status = LIN_PUSH(&strip->pieces, piece, err);
    if (status != LIN_OK) lin_buffer_release(piece);
    return status;
}

lin_status lin_strip_append(lin_strip *strip, const void *items, int64_t count, lin_error *err)
{
    const char *from = items;
    for (size_t left = (size_t)count * strip->item_bytes; left > 0;) {
        size_t index = strip->bytes / PIECE_BYTES, offset = strip->bytes % PIECE_BYTES;
        size_t bytes = LIN_MIN(left, PIECE_BYTES - offset);
        if (index == strip->pieces.count) LIN_TRY(add_piece(strip, err));
        lin_buffer *piece = strip->pieces.items[index];
        void *address = NULL;
        LIN_TRY(lin_buffer_pin(piece, LIN_HOST, offset ? LIN_UPDATE : LIN_WRITE, &address, err));
        memcpy((char *)address + offset, from, bytes);
        lin_buffer_unpin(piece, LIN_HOST);
        from += bytes;
        left -= bytes;
        strip->bytes += bytes;
    }
    return LIN_OK;
}

lin_status lin_strip_read(const lin_strip *strip, int64_t first, int64_t count, void *out,
                          lin_error *err)
{
    char *to = out;
    size_t at = (size_t)first * strip->item_bytes, end = at + (size_t)count * strip->item_bytes;
    while (at < end) {
        lin_buffer *piece = strip->pieces.items[at / PIECE_BYTES];
        size_t offset = at % PIECE_BYTES, bytes = LIN_MIN(end - at, PIECE_BYTES - offset);
        void *address = NULL;
        LIN_TRY(lin_buffer_pin(piece, LIN_HOST, LIN_READ, &address, err));
        memcpy(to, (char *)address + offset, bytes);
        lin_buffer_unpin(piece, LIN_HOST);
        to += bytes;
        at += bytes;
    }
    return LIN_OK;
}
