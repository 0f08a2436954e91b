/* memory.h: the one owner of large buffers, on the device, the host and disk.
 *
 * A buffer has a copy on either side or both. It has an address only while pinned; between pins
 * the manager may move it down a tier to keep a budget.
 *
 * Ownership: buffers are counted. Release them all before freeing their manager.
 * Threads: any; one recursive mutex guards the manager.
 * Failure: a device allocation that no rung of the ladder can serve is LIN_ERR_MEMORY. The host
 *   goes over its budget before it refuses, when all that it holds is pinned. A disk that will not
 *   take what the host has no room for is LIN_ERR_IO. */
#ifndef LIN_MEMORY_MEMORY_H
#define LIN_MEMORY_MEMORY_H

#include "base/events.h"
#include "base/threads.h"
#include "memory/device.h"

typedef struct lin_memory lin_memory;
typedef struct lin_buffer lin_buffer;

/* Which live buffer leaves a full device first. */
typedef enum lin_eviction {
    LIN_EVICT_FEWEST,        /* the smallest that makes enough room, or else the largest */
    LIN_EVICT_LEAST_RECENT,  /* the one pinned longest ago */
    LIN_EVICT_LEAST_FREQUENT /* the one pinned least often */
} lin_eviction;

typedef struct lin_memory_settings {
    size_t host_budget;
    lin_eviction eviction;
    bool eager_release; /* no pools, so that sanitizers see every overrun */
} lin_memory_settings;

typedef struct lin_memory_usage {
    size_t budget; /* a device's falls while another process has its memory */
    size_t live, pooled, peak;
} lin_memory_usage;

/* Drops one cached result that holds memory on `side`, or moves it down a tier. Returns false when
 * there is none. */
typedef bool lin_reclaim_fn(void *user, lin_side side);

LIN_CHECKED lin_status lin_memory_new(const lin_memory_settings *settings, lin_threads *threads,
                                      lin_events *events, lin_memory **out, lin_error *err);
void lin_memory_free(lin_memory *memory);
/* `device` must outlive the manager. */
void lin_memory_attach(lin_memory *memory, const lin_device *device, size_t budget);
void lin_memory_on_pressure(lin_memory *memory, lin_reclaim_fn *reclaim, void *user);
/* Gives the pools back to the system. */
void lin_memory_trim(lin_memory *memory);
lin_memory_usage lin_memory_used(lin_memory *memory, lin_side side);
/* The host's budget, and the room that the disk has left. */
size_t lin_memory_capacity(const lin_memory *memory);

/* Copies between the host's ordinary memory and a pinned buffer's address on the device.
 * `side` is where the bytes go. A download waits for the work queued before it. */
LIN_CHECKED lin_status lin_memory_send(lin_memory *memory, lin_side side, void *to,
                                       const void *from, size_t bytes, lin_position origin,
                                       lin_error *err);

typedef enum lin_access {
    LIN_READ,   /* brings the content over if need be; the other side's copy stays */
    LIN_UPDATE, /* the same, but the other side's copy goes */
    LIN_WRITE,  /* the old content goes; the new is undefined */
    LIN_ZERO    /* the old content goes; the new is zero */
} lin_access;

static inline bool lin_access_reads(lin_access access)
{
    return access == LIN_READ || access == LIN_UPDATE;
}

/* Takes no memory until the first pin, which must write. `origin` tags the buffer's events. */
LIN_CHECKED lin_status lin_buffer_new(lin_memory *memory, size_t bytes, lin_position origin,
                                      lin_buffer **out, lin_error *err);
lin_buffer *lin_buffer_retain(lin_buffer *buffer);
void lin_buffer_release(lin_buffer *buffer);

/* Makes a new buffer stand in for content that another process has. It cannot be read.
 * `release` is called when it is freed, under the manager's lock. */
void lin_buffer_stand_in(lin_buffer *buffer, void *original, void (*release)(void *original));
void *lin_buffer_original(const lin_buffer *buffer);

/* Only a buffer's sole owner may ask for more than LIN_READ. */
LIN_CHECKED lin_status lin_buffer_pin(lin_buffer *buffer, lin_side side, lin_access access,
                                      void **address, lin_error *err);
void lin_buffer_unpin(lin_buffer *buffer, lin_side side);

/* Copies a part out to the host's ordinary memory. A buffer on disk stays there. */
LIN_CHECKED lin_status lin_buffer_read(lin_buffer *buffer, size_t offset, size_t bytes, void *to,
                                       lin_error *err);
/* Frees its copy on `side`, unless that is pinned, and saves the content a tier down if need be. */
LIN_CHECKED lin_status lin_buffer_evict(lin_buffer *buffer, lin_side side, lin_error *err);

/* Whether a reader on `side` that wants only `bytes` of the buffer should have just those sent.
 * Once the parts add up to the whole, the answer is no, unless the whole would crowd the side. */
bool lin_buffer_prefers_part(lin_buffer *buffer, lin_side side, size_t bytes);

/* These take no lock. A buffer on disk resides on neither side. */
lin_memory *lin_buffer_manager(const lin_buffer *buffer);
size_t lin_buffer_bytes(const lin_buffer *buffer);
bool lin_buffer_resides(const lin_buffer *buffer, lin_side side);
size_t lin_buffer_owners(const lin_buffer *buffer);
/* Whether its content stayed behind in the parent of a fork, with the device. */
bool lin_buffer_is_lost(const lin_buffer *buffer);

#endif
