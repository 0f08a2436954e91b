#include "support/test_device.h"

#include "cpu/cpu.h"
#include "support/test_launches.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_KERNELS = 128,
    MOST_QUEUED = 64,
    HEADER_BYTES = 64,
    GARBAGE = 0xFF /* a NaN in every cell */
};

/* The work of a queue so far. */
struct lin_fence {
    lin_queue queue;
    size_t until;
};

/* It follows a fence, and then copies, or zeroes if there is no `from`. */
typedef struct queued_work {
    lin_fence after;
    void *to;
    const void *from;
    size_t bytes;
} queued_work;

typedef struct work_queue {
    queued_work items[MOST_QUEUED];
    size_t queued, done; /* counts since the start */
} work_queue;

typedef struct test_device {
    test_device_controls controls;
    lin_backend cpu;
    test_launcher launcher;
    atomic_size_t blocks;

    pthread_mutex_t mutex; /* guards the queues */
    work_queue queues[LIN_QUEUES];

    lin_kernel kernels[MOST_KERNELS + 1]; /* one for each of the CPU's */
    const lin_kernel *tables[2];
} test_device;

/* ---- The queues ---------------------------------------------------------------------------- */

/* Runs no more than the fence calls for. */
static void run_until(test_device *device, lin_fence fence)
{
    work_queue *queue = &device->queues[fence.queue];
    for (; queue->done < LIN_MIN(fence.until, queue->queued); queue->done++) {
        const queued_work *work = &queue->items[queue->done % MOST_QUEUED];
        run_until(device, work->after);
        if (work->from)
            memcpy(work->to, work->from, work->bytes);
        else if (work->to)
            memset(work->to, 0, work->bytes);
    }
}

static void run_locked(test_device *device, lin_fence fence)
{
    pthread_mutex_lock(&device->mutex);
    run_until(device, fence);
    pthread_mutex_unlock(&device->mutex);
}

static void catch_up(void *device)
{
    run_locked(device, (lin_fence){LIN_QUEUE_MAIN, SIZE_MAX});
}

static lin_status wait_fence(void *state, lin_fence *fence, lin_error *err)
{
    (void)err;
    test_device *device = state;
    lin_recorder_flush(device->launcher.recorder);
    run_locked(device, *fence);
    return LIN_OK;
}

static lin_status wait_all(void *state, lin_error *err)
{
    return wait_fence(state, &(lin_fence){LIN_QUEUE_MAIN, SIZE_MAX}, err);
}

static lin_status add_work(test_device *device, lin_queue which, queued_work work)
{
    work_queue *queue = &device->queues[which];
    lin_recorder_flush(device->launcher.recorder);
    pthread_mutex_lock(&device->mutex);
    if (queue->queued - queue->done == MOST_QUEUED)
        run_until(device, (lin_fence){which, queue->done + 1});
    queue->items[queue->queued++ % MOST_QUEUED] = work;
    pthread_mutex_unlock(&device->mutex);
    return LIN_OK;
}

static lin_status copy(void *state, lin_queue queue, void *to, const void *from, size_t bytes,
                       lin_error *err)
{
    (void)err;
    return add_work(state, queue, (queued_work){.to = to, .from = from, .bytes = bytes});
}

static lin_status zero(void *state, lin_queue queue, void *address, size_t bytes, lin_error *err)
{
    return copy(state, queue, address, NULL, bytes, err);
}

static lin_status new_fence(void *state, lin_fence **out, lin_error *err)
{
    (void)state;
    *out = calloc(1, sizeof **out);
    return *out ? LIN_OK : lin_fail_memory(err);
}

static void free_fence(void *state, lin_fence *fence)
{
    (void)state;
    free(fence);
}

static lin_status set_fence(void *state, lin_queue queue, lin_fence *fence, lin_error *err)
{
    (void)err;
    test_device *device = state;
    lin_recorder_flush(device->launcher.recorder);
    pthread_mutex_lock(&device->mutex);
    *fence = (lin_fence){queue, device->queues[queue].queued};
    pthread_mutex_unlock(&device->mutex);
    return LIN_OK;
}

static lin_status follow_fence(void *state, lin_queue queue, lin_fence *fence, lin_error *err)
{
    (void)err;
    return add_work(state, queue, (queued_work){.after = *fence});
}

/* ---- Memory -------------------------------------------------------------------------------- */

static lin_status allocate(void *state, size_t bytes, void **out, lin_error *err)
{
    test_device *device = state;
    test_device_controls *controls = &device->controls;
    bool refused = ++controls->allocations == controls->refuse_allocation ||
                   controls->used + bytes > controls->capacity ||
                   (controls->most_blocks > 0 && device->blocks > controls->most_blocks);
    char *block = refused ? NULL : malloc(HEADER_BYTES + bytes);
    if (!block) return lin_fail(err, LIN_ERR_MEMORY, "the test device refused %zu bytes", bytes);
    memcpy(block, &bytes, sizeof bytes);
    *out = memset(block + HEADER_BYTES, GARBAGE, bytes);
    controls->used += bytes;
    device->blocks++;
    return LIN_OK;
}

static void release(void *state, void *address)
{
    test_device *device = state;
    char *block = (char *)address - HEADER_BYTES;
    size_t bytes = 0;
    memcpy(&bytes, block, sizeof bytes);
    (void)wait_all(device, NULL);
    device->controls.used -= bytes;
    device->blocks--;
    free(block);
}

static size_t free_bytes_now(void *state)
{
    const test_device_controls *controls = &((test_device *)state)->controls;
    size_t used = controls->used;
    return controls->capacity - LIN_MIN(used, controls->capacity);
}

static bool lock_pages(void *state, void *address, size_t bytes)
{
    (void)address, (void)bytes;
    return !((test_device *)state)->controls.refuse_locks;
}

static void unlock_pages(void *state, void *address)
{
    (void)state, (void)address;
}

/* ---- Kernels ------------------------------------------------------------------------------- */

static lin_status run_on_cpu(lin_call *call, lin_error *err)
{
    test_device *device = call->state;
    if (free_bytes_now(device) < device->controls.library_bytes &&
        strcmp(call->kernel, "solve") == 0)
        return lin_fail(err, LIN_ERR_DEVICE, "the test device's library failed");
    return test_launcher_run(&device->launcher, call, err);
}

static void forward_kernels(test_device *device)
{
    size_t count = 0;
    for (const lin_kernel *const *table = device->cpu.kernels; *table; table++)
        for (const lin_kernel *kernel = *table; kernel->name && count < MOST_KERNELS; kernel++)
            device->kernels[count++] = (lin_kernel){kernel->name, run_on_cpu};
    device->tables[0] = device->kernels;
}

static void close_device(void *state)
{
    test_device *device = state;
    lin_recorder_free(device->launcher.recorder);
    if (device->cpu.close) device->cpu.close(device->cpu.state);
    pthread_mutex_destroy(&device->mutex);
    free(device);
}

lin_status test_device_open(int ordinal, lin_backend *out, lin_error *err)
{
    const size_t capacity = (size_t)4 << 30;
    if (ordinal > 2) return lin_fail(err, LIN_ERR_DEVICE, "there is no GPU number %d", ordinal);
    lin_backend cpu;
    LIN_TRY(lin_cpu_open(&cpu, err));
    test_device *device = calloc(1, sizeof *device);
    if (!device) {
        if (cpu.close) cpu.close(cpu.state);
        return lin_fail_memory(err);
    }
    device->controls.capacity = capacity;
    device->cpu = cpu;
    forward_kernels(device);
    pthread_mutex_init(&device->mutex, NULL);
    device->launcher = (test_launcher){.cpu = &device->cpu, .catch_up = catch_up, .device = device};
    lin_status status = test_launcher_open(&device->launcher, err);
    if (status != LIN_OK) {
        close_device(device);
        return status;
    }
    *out = (lin_backend){.state = device,
                         .recorder = device->launcher.recorder,
                         .kernels = device->tables,
                         .close = close_device,
                         .device = {.state = device,
                                    .name = "test device",
                                    .free_bytes = capacity,
                                    .total_bytes = capacity,
                                    .allocate = allocate,
                                    .release = release,
                                    .free_bytes_now = free_bytes_now,
                                    .lock_pages = lock_pages,
                                    .unlock_pages = unlock_pages,
                                    .zero = zero,
                                    .upload = copy,
                                    .download = copy,
                                    .new_fence = new_fence,
                                    .free_fence = free_fence,
                                    .set_fence = set_fence,
                                    .follow_fence = follow_fence,
                                    .wait_fence = wait_fence,
                                    .wait_all = wait_all}};
    return LIN_OK;
}

test_device_controls *test_device_controls_of(const lin_device *device)
{
    return &((test_device *)device->state)->controls;
}
