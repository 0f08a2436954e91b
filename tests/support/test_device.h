/* test_device.h: a device made of host memory, with a capacity, that fails on demand.
 *
 * It runs the CPU's kernels, so the whole GPU path but CUDA itself is tested without a GPU.
 * Copies stay queued until something waits for them, so a missing fence shows as wrong data. */
#ifndef LIN_TESTS_TEST_DEVICE_H
#define LIN_TESTS_TEST_DEVICE_H

#include "graph/backend.h"

#include <stdatomic.h>

typedef struct test_device_controls {
    size_t capacity;
    atomic_size_t used;        /* read only */
    atomic_size_t allocations; /* read only: how many were asked for */
    /* Fragmentation: allocations are refused while more than this many blocks are out. */
    size_t most_blocks;
    /* The allocation with this number, from 1, is refused. */
    size_t refuse_allocation;
    bool refuse_locks;
    /* With less free than this, `solve` fails as a library does, and does not say why. */
    size_t library_bytes;
} test_device_controls;

/* A lin_plugin_open_fn, for the ordinals up to 2. The capacity starts at 4 GiB. */
lin_status test_device_open(int ordinal, lin_backend *out, lin_error *err);
test_device_controls *test_device_controls_of(const lin_device *device);

#endif
