/* device.h: all that the memory manager needs from an accelerator.
 *
 * Each queue runs its work in the order given, which may still be running when its call returns.
 * Queues run side by side, and only a fence orders them with each other or with the host.
 * Threads: any. */
#ifndef LIN_MEMORY_DEVICE_H
#define LIN_MEMORY_DEVICE_H

#include "base/status.h"

/* Kernels go to the main queue. The others carry the transfers that overlap them. */
typedef enum lin_queue { LIN_QUEUE_MAIN, LIN_QUEUE_UP, LIN_QUEUE_DOWN, LIN_QUEUES } lin_queue;

/* A point in a queue. One that was never set has been passed. */
typedef struct lin_fence lin_fence;

typedef struct lin_device {
    void *state; /* the first argument of every function */
    char name[128];
    size_t free_bytes, total_bytes; /* when it was opened */

    /* A refusal is LIN_ERR_MEMORY, and leaves the device usable. */
    lin_status (*allocate)(void *state, size_t bytes, void **out, lin_error *err);
    /* Takes effect after the work already in the main queue. */
    void (*release)(void *state, void *address);
    size_t (*free_bytes_now)(void *state);
    /* Locks host pages in place, for every device. Transfers to and from other pages are right,
     * but slow, and hold up the host. */
    bool (*lock_pages)(void *state, void *address, size_t bytes);
    void (*unlock_pages)(void *state, void *address);

    lin_status (*zero)(void *state, lin_queue queue, void *address, size_t bytes, lin_error *err);
    lin_status (*upload)(void *state, lin_queue queue, void *to, const void *from, size_t bytes,
                         lin_error *err);
    lin_status (*download)(void *state, lin_queue queue, void *to, const void *from, size_t bytes,
                           lin_error *err);

    lin_status (*new_fence)(void *state, lin_fence **out, lin_error *err);
    void (*free_fence)(void *state, lin_fence *fence);
    lin_status (*set_fence)(void *state, lin_queue queue, lin_fence *fence, lin_error *err);
    /* What the queue is given from now on waits for the point where the fence is now. */
    lin_status (*follow_fence)(void *state, lin_queue queue, lin_fence *fence, lin_error *err);
    lin_status (*wait_fence)(void *state, lin_fence *fence, lin_error *err);
    /* Waits for the main queue. */
    lin_status (*wait_all)(void *state, lin_error *err);
} lin_device;

#endif
