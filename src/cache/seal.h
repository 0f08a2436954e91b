/* seal.h: files that end in a checksum of all that comes before it. */
#ifndef LIN_CACHE_SEAL_H
#define LIN_CACHE_SEAL_H

#include "base/hash.h"
#include "memory/memory.h"

enum { LIN_SEAL_BYTES = sizeof(lin_key) };

/* Writes a file from its start. Set `descriptor`, and leave the rest zero.
 * Failure: it is remembered and later calls do nothing, so a caller checks once. */
typedef struct lin_sealer {
    int descriptor;
    int cause; /* an errno */
    char *piece;
    size_t held, written;
    lin_key checksum;
} lin_sealer;

void lin_seal_bytes(lin_sealer *sealer, const void *bytes, size_t size);
/* A buffer on disk stays there. */
void lin_seal_buffer(lin_sealer *sealer, lin_buffer *buffer, size_t offset, size_t size);
/* Adds the checksum and frees the sealer. Returns 0 or an errno. */
int lin_seal_finish(lin_sealer *sealer);

/* Whether a file of that size matches its checksum. It is read in parallel, in little memory. */
bool lin_seal_holds(int descriptor, size_t file_bytes, lin_threads *threads);

#endif
