/* strip.h: a long array of equal items, in buffers that the memory manager may put on disk.
 *
 * Threads: one may append; any may read once it has stopped. */
#ifndef LIN_DATA_STRIP_H
#define LIN_DATA_STRIP_H

#include "memory/memory.h"

typedef struct lin_strip lin_strip;

LIN_CHECKED lin_status lin_strip_new(lin_memory *memory, size_t item_bytes, lin_strip **out,
                                     lin_error *err);
void lin_strip_free(lin_strip *strip);
int64_t lin_strip_count(const lin_strip *strip);

LIN_CHECKED lin_status lin_strip_append(lin_strip *strip, const void *items, int64_t count,
                                        lin_error *err);
/* Copies out items that exist. */
LIN_CHECKED lin_status lin_strip_read(const lin_strip *strip, int64_t first, int64_t count,
                                      void *out, lin_error *err);

#endif
