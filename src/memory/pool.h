/* pool.h: freed chunks kept for reuse, because fresh memory is slow to get and slower to touch. */
#ifndef LIN_MEMORY_POOL_H
#define LIN_MEMORY_POOL_H

#include "memory/chunk.h"

enum { LIN_POOL_SLOTS = 128 };

typedef struct lin_pool {
    lin_chunk chunks[LIN_POOL_SLOTS]; /* oldest first */
    size_t count, bytes;
} lin_pool;

/* Takes the closest fit, unless it would waste more than an eighth. */
bool lin_pool_take(lin_pool *pool, size_t bytes, lin_chunk *out);
/* The pool must not be empty. */
lin_chunk lin_pool_take_oldest(lin_pool *pool);
/* The pool must not be full. */
void lin_pool_put(lin_pool *pool, lin_chunk chunk);

#endif
