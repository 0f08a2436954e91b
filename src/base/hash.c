#include "base/hash.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* Part of every stored key: changing it orphans them. */
enum { LEAF_BYTES = 1 << 20 };

lin_key lin_hash(const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (lin_key){hash.low64, hash.high64};
}

lin_key lin_hash_after(lin_key first, const void *bytes, size_t size)
{
    lin_key both[] = {first, lin_hash(bytes, size)};
    return lin_hash(both, sizeof both);
}

typedef struct hash_job {
    const char *bytes;
    size_t size;
    lin_key *leaves;
} hash_job;

static void hash_leaf(void *opaque, size_t leaf, int worker)
{
    (void)worker;
    hash_job *job = opaque;
    size_t start = leaf * LEAF_BYTES;
    job->leaves[leaf] = lin_hash(job->bytes + start, LIN_MIN(job->size - start, LEAF_BYTES));
}

lin_status lin_hash_parallel(lin_threads *threads, const void *bytes, size_t size, lin_key *out,
                             lin_error *err)
{
    size_t count = (size + LEAF_BYTES - 1) / LEAF_BYTES;
    hash_job job = {bytes, size, calloc(count + 1, sizeof(lin_key))};
    if (!job.leaves) return lin_fail_memory(err);
    lin_parallel_for(threads, count, hash_leaf, &job);
    *out = lin_hash(job.leaves, count * sizeof(lin_key));
    free(job.leaves);
    return LIN_OK;
}

static lin_status keep_unfinished(lin_hasher *hasher, const char *bytes, size_t size,
                                  lin_error *err)
{
    if (size == 0) return LIN_OK;
    LIN_TRY(lin_reserve(&hasher->unfinished.items, &hasher->unfinished.capacity,
                        hasher->unfinished.count + size, 1, err));
    memcpy(hasher->unfinished.items + hasher->unfinished.count, bytes, size);
    hasher->unfinished.count += size;
    return LIN_OK;
}

static void end_leaf(lin_hasher *hasher)
{
    hasher->leaves.items[hasher->leaves.count++] =
        lin_hash(hasher->unfinished.items, hasher->unfinished.count);
    hasher->unfinished.count = 0;
}

lin_status lin_hasher_add(lin_hasher *hasher, const void *bytes, size_t size, lin_error *err)
{
    /* With room for an unfinished leaf at either end. */
    LIN_TRY(lin_reserve(&hasher->leaves.items, &hasher->leaves.capacity,
                        hasher->leaves.count + size / LEAF_BYTES + 2, sizeof(lin_key), err));
    size_t head = LIN_MIN(size, (LEAF_BYTES - hasher->unfinished.count) % LEAF_BYTES);
    LIN_TRY(keep_unfinished(hasher, bytes, head, err));
    if (hasher->unfinished.count == LEAF_BYTES) end_leaf(hasher);

    size_t count = (size - head) / LEAF_BYTES;
    hash_job job = {(const char *)bytes + head, count * LEAF_BYTES,
                    hasher->leaves.items + hasher->leaves.count};
    lin_parallel_for(hasher->threads, count, hash_leaf, &job);
    hasher->leaves.count += count;
    return keep_unfinished(hasher, job.bytes + job.size, size - head - job.size, err);
}

lin_key lin_hasher_finish(lin_hasher *hasher)
{
    if (hasher->unfinished.count > 0) end_leaf(hasher);
    lin_key key = lin_hash(hasher->leaves.items, hasher->leaves.count * sizeof(lin_key));
    free(hasher->leaves.items);
    free(hasher->unfinished.items);
    return key;
}
