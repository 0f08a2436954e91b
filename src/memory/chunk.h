/* chunk.h: a piece of a side's memory, and the host's pieces as the system gives them. */
#ifndef LIN_MEMORY_CHUNK_H
#define LIN_MEMORY_CHUNK_H

#include "memory/device.h"

typedef struct lin_chunk {
    void *address;
    size_t bytes;
    const lin_device *locked_by; /* NULL unless its pages are locked */
} lin_chunk;

/* Without an address if the system refuses. */
lin_chunk lin_chunk_allocate(size_t bytes);
/* A large chunk goes straight back to the system. */
void lin_chunk_free(lin_chunk chunk);
/* Lets devices reach the chunk at the speed of the bus, until it is freed. A small chunk stays as
 * it is. The child of a fork does not get a locked one. */
void lin_chunk_lock(lin_chunk *chunk, const lin_device *device);

#endif
