#include "support/test_device.h"

#include "cpu/cpu.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_KERNELS = 128,
    MOST_COPIES = 64,
    HEADER_BYTES = 64,
    GARBAGE = 0xFF /* a NaN in every cell */
};

typedef struct queued_copy {
    void *to;
    const void *from;
    size_t bytes;
} queued_copy;

typedef struct test_device {
    test_device_controls controls;
    lin_backend cpu;
    size_t blocks;

    pthread_mutex_t mutex; /* guards the queue: kernels come from outside the manager's lock */
    queued_copy copies[MOST_COPIES];
    size_t queued, done; /* counts since the start */
    size_t fences[LIN_DEVICE_FENCES];

    lin_kernel kernels[MOST_KERNELS + 1]; /* one for each of the CPU's */
    const lin_kernel *tables[2];
} test_device;

/* ---- The queue ----------------------------------------------------------------------------- */

static void run_copies(test_device *device, size_t until)
{
    pthread_mutex_lock(&device->mutex);
    for (; device->done < LIN_MIN(until, device->queued); device->done++) {
        const queued_copy *copy = &device->copies[device->done % MOST_COPIES];
        memcpy(copy->to, copy->from, copy->bytes);
    }
    pthread_mutex_unlock(&device->mutex);
}

static lin_status wait_all(void *state, lin_error *err)
{
    (void)err;
    run_copies(state, SIZE_MAX);
    return LIN_OK;
}

static lin_status queue_copy(void *state, void *to, const void *from, size_t bytes, lin_error *err)
{
    (void)err;
    test_device *device = state;
    if (device->queued >= MOST_COPIES) run_copies(device, device->queued - MOST_COPIES + 1);
    pthread_mutex_lock(&device->mutex);
    device->copies[device->queued++ % MOST_COPIES] = (queued_copy){to, from, bytes};
    pthread_mutex_unlock(&device->mutex);
    return LIN_OK;
}

static lin_status set_fence(void *state, int fence, lin_error *err)
{
    (void)err;
    test_device *device = state;
    device->fences[fence] = device->queued;
    return LIN_OK;
}

static lin_status wait_fence(void *state, int fence, lin_error *err)
{
    (void)err;
    test_device *device = state;
    run_copies(device, device->fences[fence]);
    return LIN_OK;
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
    run_copies(device, SIZE_MAX);
    device->controls.used -= bytes;
    device->blocks--;
    free(block);
}

static lin_status allocate_pinned(void *state, size_t bytes, void **out, lin_error *err)
{
    (void)state;
    *out = malloc(bytes);
    return *out ? LIN_OK : lin_fail_memory(err);
}

static void release_pinned(void *state, void *address)
{
    (void)state;
    free(address);
}

static lin_status zero(void *state, void *address, size_t bytes, lin_error *err)
{
    (void)err;
    run_copies(state, SIZE_MAX);
    memset(address, 0, bytes);
    return LIN_OK;
}

/* ---- Kernels ------------------------------------------------------------------------------- */

static lin_status run_on_cpu(lin_call *call, lin_error *err)
{
    test_device *device = call->state;
    run_copies(device, SIZE_MAX);
    call->state = device->cpu.state;
    return lin_backend_find(&device->cpu, call->kernel)(call, err);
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
    if (device->cpu.close) device->cpu.close(device->cpu.state);
    pthread_mutex_destroy(&device->mutex);
    free(device);
}

lin_status test_device_open(int ordinal, lin_backend *out, lin_error *err)
{
    const size_t capacity = (size_t)4 << 30;
    if (ordinal != 0) return lin_fail(err, LIN_ERR_DEVICE, "there is no GPU number %d", ordinal);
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
    *out = (lin_backend){.state = device,
                         .kernels = device->tables,
                         .close = close_device,
                         .device = {.state = device,
                                    .name = "test device",
                                    .free_bytes = capacity,
                                    .total_bytes = capacity,
                                    .allocate = allocate,
                                    .release = release,
                                    .allocate_pinned = allocate_pinned,
                                    .release_pinned = release_pinned,
                                    .zero = zero,
                                    .upload = queue_copy,
                                    .download = queue_copy,
                                    .set_fence = set_fence,
                                    .wait_fence = wait_fence,
                                    .wait_all = wait_all}};
    return LIN_OK;
}

test_device_controls *test_device_controls_of(const lin_device *device)
{
    return &((test_device *)device->state)->controls;
}
