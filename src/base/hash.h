/* hash.h: 128-bit keys (XXH3), wide enough that equal keys are taken to mean equal things. */
#ifndef LIN_BASE_HASH_H
#define LIN_BASE_HASH_H

#include "base/threads.h"

typedef struct lin_key {
    uint64_t low, high;
} lin_key;

static inline bool lin_key_equal(lin_key a, lin_key b)
{
    return a.low == b.low && a.high == b.high;
}

lin_key lin_hash(const void *bytes, size_t size);
/* The key of `first` followed by the bytes. */
lin_key lin_hash_after(lin_key first, const void *bytes, size_t size);
/* A tree hash of a long run of bytes, computed in parallel. */
LIN_CHECKED lin_status lin_hash_parallel(lin_threads *threads, const void *bytes, size_t size,
                                         lin_key *out, lin_error *err);

#endif
