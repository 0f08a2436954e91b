/* big_endian.h: numbers in the byte order of Java's data streams. */
#ifndef LIN_IO_BIG_ENDIAN_H
#define LIN_IO_BIG_ENDIAN_H

#include "io/lines.h"

#include <endian.h>

static inline int32_t lin_load_int32(const char *at)
{
    uint32_t bits;
    memcpy(&bits, at, sizeof bits);
    return (int32_t)be32toh(bits);
}

static inline int64_t lin_load_int64(const char *at)
{
    uint64_t bits;
    memcpy(&bits, at, sizeof bits);
    return (int64_t)be64toh(bits);
}

static inline double lin_load_double(const char *at)
{
    int64_t bits = lin_load_int64(at);
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* These three return the place after the number. */
static inline char *lin_store_int32(char *at, int32_t number)
{
    uint32_t bits = htobe32((uint32_t)number);
    return mempcpy(at, &bits, sizeof bits);
}

static inline char *lin_store_int64(char *at, int64_t number)
{
    uint64_t bits = htobe64((uint64_t)number);
    return mempcpy(at, &bits, sizeof bits);
}

static inline char *lin_store_double(char *at, double number)
{
    int64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return lin_store_int64(at, bits);
}

/* ---- Taking from bytes that may end too soon ----------------------------------------------- */

/* Once it has run short, all that is taken is empty or 0, so callers check once. */
typedef struct lin_bytes {
    lin_span rest;
    bool ran_short;
} lin_bytes;

/* `count` items of `size` bytes. A negative count runs short. */
static inline lin_span lin_take_bytes(lin_bytes *bytes, int64_t count, size_t size)
{
    const char *begin = bytes->rest.begin;
    bytes->ran_short |= count < 0 || (uint64_t)count > lin_span_length(bytes->rest) / size;
    if (!bytes->ran_short) bytes->rest.begin += (size_t)count * size;
    return (lin_span){begin, bytes->rest.begin};
}

/* A signed integer of 1 to 8 bytes. */
static inline int64_t lin_take_integer(lin_bytes *bytes, int size)
{
    lin_span taken = lin_take_bytes(bytes, size, 1);
    uint64_t bits = !lin_span_is_empty(taken) && (*taken.begin & 0x80) ? UINT64_MAX : 0;
    for (const char *at = taken.begin; at < taken.end; at++)
        bits = bits << 8 | (unsigned char)*at;
    return (int64_t)bits;
}

#endif
