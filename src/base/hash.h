/* hash.h: 128-bit keys (XXH3), wide enough that equal keys are taken to mean equal things. */
#ifndef LIN_BASE_HASH_H
#define LIN_BASE_HASH_H

#include "base/threads.h"
#include "base/vector.h"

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

/* The same key, for bytes that come in pieces of any size. Start from `{threads}`. */
typedef struct lin_hasher {
    lin_threads *threads;
    LIN_VECTOR(lin_key) leaves;
    LIN_VECTOR(char) unfinished; /* the bytes after the last whole leaf */
} lin_hasher;

LIN_CHECKED lin_status lin_hasher_add(lin_hasher *hasher, const void *bytes, size_t size,
                                      lin_error *err);
/* Frees the hasher too, so call it after a failure as well. */
lin_key lin_hasher_finish(lin_hasher *hasher);

#endif
