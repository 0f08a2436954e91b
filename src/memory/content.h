/* content.h: bytes that can be read piece by piece where they lie, on the host or on disk. */
#ifndef LIN_MEMORY_CONTENT_H
#define LIN_MEMORY_CONTENT_H

#include "memory/memory.h"
#include "memory/spill.h"

typedef struct lin_content {
    const char *address; /* NULL if it is on disk */
    bool locked;
    lin_buffer *buffer; /* NULL for memory that is no buffer's */
    lin_extent extent;
    size_t offset; /* in the extent */
} lin_content;

/* Gives a new buffer its content, which stays on disk until it is wanted. Takes the extent over. */
void lin_buffer_lay_on_disk(lin_buffer *buffer, lin_extent extent);

/* The buffer's content from `offset` on. Content that is `wanted_again` comes up from disk if the
 * host has room to spare, and has its pages locked. */
LIN_CHECKED lin_status lin_content_open(lin_buffer *buffer, size_t offset, bool wanted_again,
                                        lin_content *out, lin_error *err);
/* Takes no lock of a manager. `threads` may be NULL for content on disk. */
LIN_CHECKED lin_status lin_content_read(const lin_content *source, lin_threads *threads,
                                        size_t offset, void *to, size_t bytes, lin_error *err);
/* Accepts `{0}`, and leaves that. */
void lin_content_close(lin_content *source);

#endif
