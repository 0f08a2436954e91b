#include "cache/seal.h"

#include "base/descriptor.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* A piece is hashed while it is still in a core's cache. The checksum chains the pieces' hashes. */
enum { PIECE_BYTES = 256 << 10 };

static lin_key with_piece(lin_key checksum, lin_key piece)
{
    return lin_hash((const lin_key[]){checksum, piece}, 2 * sizeof(lin_key));
}

/* ---- Writing ------------------------------------------------------------------------------- */

static void write_piece(lin_sealer *sealer, bool is_last)
{
    sealer->checksum = with_piece(sealer->checksum, lin_hash(sealer->piece, sealer->held));
    if (is_last) {
        memcpy(sealer->piece + sealer->held, &sealer->checksum, LIN_SEAL_BYTES);
        sealer->held += LIN_SEAL_BYTES;
    }
    sealer->cause =
        lin_write_at(sealer->descriptor, (int64_t)sealer->written, sealer->piece, sealer->held);
    sealer->written += sealer->held;
    sealer->held = 0;
}

/* How many of `size` bytes the piece takes next: 0 once they are all in, or after a failure. */
static size_t room_for(lin_sealer *sealer, size_t size)
{
    if (sealer->cause != 0 || size == 0) return 0;
    if (!sealer->piece) sealer->piece = malloc(PIECE_BYTES + LIN_SEAL_BYTES);
    if (!sealer->piece)
        sealer->cause = ENOMEM;
    else if (sealer->held == PIECE_BYTES)
        write_piece(sealer, false);
    return sealer->cause == 0 ? LIN_MIN(size, PIECE_BYTES - sealer->held) : 0;
}

void lin_seal_bytes(lin_sealer *sealer, const void *bytes, size_t size)
{
    for (size_t done = 0, part; (part = room_for(sealer, size - done)) > 0; done += part) {
        memcpy(sealer->piece + sealer->held, (const char *)bytes + done, part);
        sealer->held += part;
    }
}

void lin_seal_buffer(lin_sealer *sealer, lin_buffer *buffer, size_t offset, size_t size)
{
    for (size_t done = 0, part; (part = room_for(sealer, size - done)) > 0; done += part) {
        if (lin_buffer_read(buffer, offset + done, part, sealer->piece + sealer->held, NULL) !=
            LIN_OK)
            sealer->cause = EIO;
        sealer->held += part;
    }
}

int lin_seal_finish(lin_sealer *sealer)
{
    if (sealer->cause == 0 && sealer->piece) write_piece(sealer, true);
    free(sealer->piece);
    sealer->piece = NULL;
    return sealer->cause;
}

/* ---- Checking ------------------------------------------------------------------------------ */

typedef struct check_job {
    int descriptor;
    size_t bytes;
    char *pieces; /* one for each worker */
    lin_key *hashes;
    atomic_bool failed;
} check_job;

static void hash_piece(void *opaque, size_t index, int worker)
{
    check_job *job = opaque;
    size_t start = index * PIECE_BYTES, bytes = LIN_MIN(job->bytes - start, (size_t)PIECE_BYTES);
    char *piece = job->pieces + (job->bytes > PIECE_BYTES ? (size_t)worker * PIECE_BYTES : 0);
    if (lin_read_at(NULL, job->descriptor, (int64_t)start, piece, bytes) == 0)
        job->hashes[index] = lin_hash(piece, bytes);
    else
        job->failed = true;
}

bool lin_seal_holds(int descriptor, size_t file_bytes, lin_threads *threads)
{
    if (file_bytes <= LIN_SEAL_BYTES) return false;
    size_t bytes = file_bytes - LIN_SEAL_BYTES, count = (bytes + PIECE_BYTES - 1) / PIECE_BYTES;
    lin_key stored, checksum = {0};
    if (lin_read_at(NULL, descriptor, (int64_t)bytes, &stored, sizeof stored) != 0) return false;

    size_t room = count == 1 ? bytes : (size_t)lin_threads_count(threads) * PIECE_BYTES;
    check_job job = {descriptor, bytes, malloc(room), calloc(count, sizeof(lin_key)), false};
    bool has_room = job.pieces && job.hashes;
    if (has_room) lin_parallel_for(threads, count, hash_piece, &job);
    for (size_t i = 0; has_room && i < count; i++)
        checksum = with_piece(checksum, job.hashes[i]);
    free(job.pieces);
    free(job.hashes);
    return has_room && !job.failed && lin_key_equal(checksum, stored);
}
