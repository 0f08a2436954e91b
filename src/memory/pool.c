#include "memory/pool.h"

#include <string.h>

static lin_chunk take_at(lin_pool *pool, size_t index)
{
    lin_chunk chunk = pool->chunks[index];
    pool->count--;
    pool->bytes -= chunk.bytes;
    memmove(&pool->chunks[index], &pool->chunks[index + 1], (pool->count - index) * sizeof chunk);
    return chunk;
}

bool lin_pool_take(lin_pool *pool, size_t bytes, lin_chunk *out)
{
    size_t best = pool->count, too_large = bytes + bytes / 8 + 1;
    /* Newest first: it is the likeliest to be in the processor's cache. */
    for (size_t i = pool->count; i-- > 0 && too_large > bytes;) {
        if (pool->chunks[i].bytes < bytes || pool->chunks[i].bytes >= too_large) continue;
        best = i;
        too_large = pool->chunks[i].bytes;
    }
    if (best == pool->count) return false;
    *out = take_at(pool, best);
    return true;
}

lin_chunk lin_pool_take_oldest(lin_pool *pool)
{
    return take_at(pool, 0);
}

void lin_pool_put(lin_pool *pool, lin_chunk chunk)
{
    pool->chunks[pool->count++] = chunk;
    pool->bytes += chunk.bytes;
}
