#include "base/hash.h"

#include <stdlib.h>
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
