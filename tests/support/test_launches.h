/* test_launches.h: the test device's kernels, which go through a recorder as a GPU's do.
 *
 * They run only when the recorder gives them up, and a replay runs the arguments that were
 * recorded. So a missing flush, or a stale recording, shows as wrong data. */
#ifndef LIN_TESTS_TEST_LAUNCHES_H
#define LIN_TESTS_TEST_LAUNCHES_H

#include "graph/backend.h"

typedef struct test_launcher {
    lin_recorder *recorder;
    const lin_backend *cpu;
    /* Finishes the copies that were queued before a kernel. It must not flush. */
    void (*catch_up)(void *device);
    void *device;
} test_launcher;

/* Sets `recorder`, which the caller frees. */
LIN_CHECKED lin_status test_launcher_open(test_launcher *launcher, lin_error *err);
LIN_CHECKED lin_status test_launcher_run(test_launcher *launcher, lin_call *call, lin_error *err);

#endif
