/* pack.h: a value as a short description and the bulk that follows it, which is how it is saved.
 *
 * Both are in this machine's byte order and this version's layout. A matrix's bulk is its cells row
 * by row, however it was cut into blocks, so a reader cuts it to suit its own budget.
 * Failure: it is remembered and later calls do nothing, so a caller checks once. */
#ifndef LIN_CACHE_PACK_H
#define LIN_CACHE_PACK_H

#include "base/text.h"
#include "base/vector.h"
#include "cache/seal.h"
#include "data/blocking.h"
#include "memory/content.h"

/* One of the two. */
typedef struct lin_bulk {
    const lin_value *matrix;
    lin_buffer *buffer;
} lin_bulk;

/* Start from `{0}`. The bulk is the value's, and is not retained. */
typedef struct lin_packer {
    lin_text description; /* whose `failed` also says that the value cannot be saved */
    LIN_VECTOR(lin_bulk) bulk;
    size_t bulk_bytes;
    bool has_cells; /* of a matrix */
} lin_packer;

/* Where values that are read back go. */
typedef struct lin_destination {
    lin_memory *memory;
    lin_threads *threads;
    lin_blocking blocking;
} lin_destination;

typedef struct lin_unpacker {
    const char *next, *end; /* of the description */
    int descriptor;
    size_t bulk_next, bulk_end; /* in the file */
    lin_spill_file *lasting;    /* if not NULL, cells stay in the file until they are wanted */
    lin_destination to;
    const lin_codec *const *codecs; /* up to a NULL */
    int depth;
    bool failed;
} lin_unpacker;

/* How one kind of opaque value is saved. */
struct lin_codec {
    char name[16];
    void (*pack)(lin_packer *packer, const void *object);
    /* NULL if it has failed. It trusts nothing that it reads. */
    lin_value *(*unpack)(lin_unpacker *unpacker);
};

void lin_pack_bytes(lin_packer *packer, const void *bytes, size_t size);
/* Each of these two accepts NULL. */
void lin_pack_string(lin_packer *packer, const char *string);
void lin_pack_buffer(lin_packer *packer, lin_buffer *buffer);
void lin_pack_value(lin_packer *packer, const lin_value *value);
void lin_packer_write_bulk(const lin_packer *packer, lin_sealer *out);
void lin_packer_free(lin_packer *packer);

/* After a failure these give zeros and NULL. The caller frees or releases what they return. */
void lin_unpack_bytes(lin_unpacker *unpacker, void *out, size_t size);
bool lin_unpack_flag(lin_unpacker *unpacker);
/* Zeroed room for items that are yet to be unpacked, each from `least_bytes` or more. */
void *lin_unpack_room(lin_unpacker *unpacker, size_t count, size_t size, size_t least_bytes);
void *lin_unpack_array(lin_unpacker *unpacker, size_t count, size_t size);
char *lin_unpack_string(lin_unpacker *unpacker);
/* Always a copy, so what has been checked of it stays true. */
lin_buffer *lin_unpack_buffer(lin_unpacker *unpacker);
lin_value *lin_unpack_value(lin_unpacker *unpacker);

/* Fails the unpacker unless the condition holds. Returns whether all is still well. */
static inline bool lin_unpack_expect(lin_unpacker *unpacker, bool condition)
{
    unpacker->failed |= !condition;
    return condition && !unpacker->failed;
}

#define LIN_PACK(packer, item) lin_pack_bytes((packer), &(item), sizeof(item))
#define LIN_UNPACK(unpacker, item) lin_unpack_bytes((unpacker), &(item), sizeof(item))

#endif
