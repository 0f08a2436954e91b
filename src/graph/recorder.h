/* recorder.h: a run of launches that keeps coming again goes to the device as one recording, which
 * on a GPU is a CUDA graph.
 *
 * A back end passes its launches through its recorder. While the engine holds that, they wait in a
 * list, which is known by the hash of its functions and arguments. So a recording is replayed only
 * where every address and number is the same, and is never stale.
 *
 * Order: the back end flushes before it gives its main queue any other work, or waits for it.
 * Threads: any.
 * Failure: a launch that waited, and then failed, is reported by lin_recorder_release. */
#ifndef LIN_GRAPH_RECORDER_H
#define LIN_GRAPH_RECORDER_H

#include "base/status.h"

typedef struct lin_recorder lin_recorder;

/* Puts one kernel in the queue. It depends on nothing but its arguments, and never flushes. */
typedef lin_status lin_launch_fn(void *queue, const void *arguments, lin_error *err);

typedef struct lin_recording_device {
    void *state;
    void *(*main_queue)(void *state); /* made ready for the calling thread */
    /* A queue that runs nothing, and the recording of what it was given. NULL on failure. */
    void *(*begin)(void *state);
    void *(*finish)(void *state, void *queue);
    lin_status (*replay)(void *state, void *recording, lin_error *err);
    /* The recording may still be running. */
    void (*discard)(void *state, void *recording);
} lin_recording_device;

enum {
    LIN_LEAST_RECORDED = 3, /* launches, for one replay to be the cheaper */
    LIN_RECORD_AFTER = 16   /* times that a list has come, since recording costs about as much */
};

LIN_CHECKED lin_status lin_recorder_new(lin_recording_device device, lin_recorder **out,
                                        lin_error *err);
/* Accepts NULL. */
void lin_recorder_free(lin_recorder *recorder);

/* ---- For the back end ---------------------------------------------------------------------- */

/* Copies the arguments if they must wait. Clear their padding, or equal launches look different. */
LIN_CHECKED lin_status lin_recorder_launch(lin_recorder *recorder, lin_launch_fn *launch,
                                           const void *arguments, size_t size, lin_error *err);
/* Cheap when nothing waits. Accepts NULL. */
void lin_recorder_flush(lin_recorder *recorder);

/* ---- For the engine ------------------------------------------------------------------------ */

void lin_recorder_hold(lin_recorder *recorder);
/* Ends a hold, and flushes. Adds the replays since the last release to *replays. */
LIN_CHECKED lin_status lin_recorder_release(lin_recorder *recorder, uint64_t *replays,
                                            lin_error *err);

#endif
