#include "graph/recorder.h"

#include "base/hash.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { LIST_WORDS = 8192, SLOTS = 256 };

/* In the list, its arguments follow it. */
typedef struct header {
    lin_launch_fn *launch;
    size_t words; /* of the two together */
} header;

typedef struct slot {
    lin_key key;
    int credit; /* up for each list with that key, and down for each other list that falls here */
    void *recording;
} slot;

struct lin_recorder {
    lin_recording_device device;
    atomic_int holds;
    atomic_int waiting; /* launches; it falls to 0 only once the device has them */

    pthread_mutex_t mutex; /* guards the rest */
    size_t words;
    uint64_t replays;
    bool cannot_record;
    lin_status status;
    lin_error failure;
    slot slots[SLOTS];
    uint64_t list[LIST_WORDS];
};

lin_status lin_recorder_new(lin_recording_device device, lin_recorder **out, lin_error *err)
{
    *out = calloc(1, sizeof **out);
    if (!*out) return lin_fail_memory(err);
    (*out)->device = device;
    pthread_mutex_init(&(*out)->mutex, NULL);
    return LIN_OK;
}

static void discard(const lin_recorder *self, void *recording)
{
    if (recording) self->device.discard(self->device.state, recording);
}

void lin_recorder_free(lin_recorder *recorder)
{
    if (!recorder) return;
    for (size_t i = 0; i < SLOTS; i++)
        discard(recorder, recorder->slots[i].recording);
    pthread_mutex_destroy(&recorder->mutex);
    free(recorder);
}

/* ---- Giving the list to the device --------------------------------------------------------- */

static lin_status launch_each(const lin_recorder *self, void *queue, lin_error *err)
{
    header next;
    for (size_t at = 0; at < self->words; at += next.words) {
        memcpy(&next, &self->list[at], sizeof next);
        LIN_TRY(next.launch(queue, (const char *)&self->list[at] + sizeof next, err));
    }
    return LIN_OK;
}

static void *record(const lin_recorder *self)
{
    void *queue = self->device.begin(self->device.state);
    if (!queue) return NULL;
    bool is_whole = launch_each(self, queue, NULL) == LIN_OK;
    void *recording = self->device.finish(self->device.state, queue);
    if (is_whole) return recording;
    discard(self, recording);
    return NULL;
}

/* NULL unless the list has come often enough. */
static void *find_recording(lin_recorder *self)
{
    if (self->waiting < LIN_LEAST_RECORDED || self->cannot_record) return NULL;
    lin_key key = lin_hash(self->list, self->words * sizeof *self->list);
    slot *place = &self->slots[key.low % SLOTS];
    if (!lin_key_equal(place->key, key)) {
        if (--place->credit > 0) return NULL;
        discard(self, place->recording);
        *place = (slot){.key = key};
    }
    place->credit = LIN_MIN(place->credit + 1, LIN_RECORD_AFTER);
    if (place->credit == LIN_RECORD_AFTER && !place->recording) {
        place->recording = record(self);
        self->cannot_record = !place->recording;
    }
    return place->recording;
}

/* After a failure the later launches are dropped, since their inputs were never made. */
static void flush_locked(lin_recorder *self)
{
    if (self->waiting > 0 && self->status == LIN_OK) {
        void *queue = self->device.main_queue(self->device.state);
        void *recording = find_recording(self);
        self->replays += recording != NULL;
        self->status = recording
                           ? self->device.replay(self->device.state, recording, &self->failure)
                           : launch_each(self, queue, &self->failure);
    }
    self->words = 0;
    self->waiting = 0;
}

void lin_recorder_flush(lin_recorder *recorder)
{
    if (!recorder || recorder->waiting == 0) return;
    pthread_mutex_lock(&recorder->mutex);
    flush_locked(recorder);
    pthread_mutex_unlock(&recorder->mutex);
}

/* ---- Filling it ---------------------------------------------------------------------------- */

/* False if the last hold has just ended, so that nothing would flush it. */
static bool add_to_list(lin_recorder *self, header first, const void *arguments, size_t size)
{
    pthread_mutex_lock(&self->mutex);
    bool is_held = self->holds > 0;
    if (is_held) {
        if (self->words + first.words > LIST_WORDS) flush_locked(self);
        uint64_t *start = &self->list[self->words];
        start[first.words - 1] = 0;
        memcpy(start, &first, sizeof first);
        memcpy((char *)start + sizeof first, arguments, size);
        self->words += first.words;
        self->waiting++;
    }
    pthread_mutex_unlock(&self->mutex);
    return is_held;
}

lin_status lin_recorder_launch(lin_recorder *recorder, lin_launch_fn *launch, const void *arguments,
                               size_t size, lin_error *err)
{
    header first = {launch, (sizeof first + size + sizeof(uint64_t) - 1) / sizeof(uint64_t)};
    if (recorder->holds > 0 && first.words <= LIST_WORDS &&
        add_to_list(recorder, first, arguments, size))
        return LIN_OK;
    lin_recorder_flush(recorder);
    return launch(recorder->device.main_queue(recorder->device.state), arguments, err);
}

void lin_recorder_hold(lin_recorder *recorder)
{
    recorder->holds++;
}

lin_status lin_recorder_release(lin_recorder *recorder, uint64_t *replays, lin_error *err)
{
    pthread_mutex_lock(&recorder->mutex);
    flush_locked(recorder);
    *replays += recorder->replays;
    recorder->replays = 0;
    lin_status status = recorder->status;
    if (status != LIN_OK) status = lin_fail(err, status, "%s", recorder->failure.message);
    /* Every holder may have lost a launch, so each is told. */
    if (--recorder->holds == 0) recorder->status = LIN_OK;
    pthread_mutex_unlock(&recorder->mutex);
    return status;
}
