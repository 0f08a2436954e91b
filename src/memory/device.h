/* device.h: all that the memory manager needs from an accelerator.
 *
 * A device has one queue. Copies and kernels run in the order given, and may still be running
 * when their call returns; a fence tells the host how far the queue has come. */
#ifndef LIN_MEMORY_DEVICE_H
#define LIN_MEMORY_DEVICE_H

#include "base/status.h"

enum { LIN_DEVICE_FENCES = 4 };

typedef struct lin_device {
    void *state; /* the first argument of every function */
    char name[128];
    size_t free_bytes, total_bytes; /* when it was opened */

    /* A refusal is LIN_ERR_MEMORY, and leaves the device usable. */
    lin_status (*allocate)(void *state, size_t bytes, void **out, lin_error *err);
    /* Takes effect after the work already queued. */
    void (*release)(void *state, void *address);
    lin_status (*allocate_pinned)(void *state, size_t bytes, void **out, lin_error *err);
    void (*release_pinned)(void *state, void *address);

    lin_status (*zero)(void *state, void *address, size_t bytes, lin_error *err);
    lin_status (*upload)(void *state, void *to, const void *pinned, size_t bytes, lin_error *err);
    lin_status (*download)(void *state, void *pinned, const void *from, size_t bytes,
                           lin_error *err);

    lin_status (*set_fence)(void *state, int fence, lin_error *err);
    /* Returns at once for a fence that was never set. */
    lin_status (*wait_fence)(void *state, int fence, lin_error *err);
    lin_status (*wait_all)(void *state, lin_error *err);
} lin_device;

#endif
