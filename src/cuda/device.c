/* device.c: opens a GPU, and gives the memory manager its view of it. */
#include "cuda/gpu.h"

#include <stdio.h>
#include <stdlib.h>

lin_status lin_gpu_check(cudaError_t result, const char *doing, lin_error *err)
{
    if (result == cudaSuccess) return LIN_OK;
    (void)cudaGetLastError(); /* or the next launch would report it again */
    return lin_fail(err, result == cudaErrorMemoryAllocation ? LIN_ERR_MEMORY : LIN_ERR_DEVICE,
                    "the GPU failed while %s: %s", doing, cudaGetErrorString(result));
}

lin_gpu *lin_gpu_enter(void *state)
{
    lin_gpu *gpu = state;
    (void)cudaSetDevice(gpu->ordinal);
    lin_recorder_flush(gpu->recorder);
    return gpu;
}

/* ---- Memory -------------------------------------------------------------------------------- */

static lin_status allocate(void *state, size_t bytes, void **out, lin_error *err)
{
    lin_gpu_enter(state);
    return lin_gpu_check(cudaMalloc(out, bytes), "allocating", err);
}

static void release(void *state, void *address)
{
    (void)cudaStreamSynchronize(lin_gpu_enter(state)->stream);
    (void)cudaFree(address);
}

static size_t free_bytes_now(void *state)
{
    size_t free_bytes = 0, total_bytes = 0;
    lin_gpu_enter(state);
    lin_status status = lin_gpu_check(cudaMemGetInfo(&free_bytes, &total_bytes), "measuring", NULL);
    return status == LIN_OK ? free_bytes : 0;
}

static bool lock_pages(void *state, void *address, size_t bytes)
{
    lin_gpu_enter(state);
    return lin_gpu_check(cudaHostRegister(address, bytes, cudaHostRegisterPortable), "locking",
                         NULL) == LIN_OK;
}

static void unlock_pages(void *state, void *address)
{
    lin_gpu_enter(state);
    (void)cudaHostUnregister(address);
}

/* ---- The queues ---------------------------------------------------------------------------- */

static cudaStream_t stream_of(void *state, lin_queue queue)
{
    lin_gpu *gpu = lin_gpu_enter(state);
    if (queue == LIN_QUEUE_MAIN) return gpu->stream;
    return queue == LIN_QUEUE_UP ? gpu->uploads : gpu->downloads;
}

static lin_status zero(void *state, lin_queue queue, void *address, size_t bytes, lin_error *err)
{
    return lin_gpu_check(cudaMemsetAsync(address, 0, bytes, stream_of(state, queue)), "zeroing",
                         err);
}

static lin_status upload(void *state, lin_queue queue, void *to, const void *from, size_t bytes,
                         lin_error *err)
{
    return lin_gpu_check(
        cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream_of(state, queue)),
        "uploading", err);
}

static lin_status download(void *state, lin_queue queue, void *to, const void *from, size_t bytes,
                           lin_error *err)
{
    return lin_gpu_check(
        cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream_of(state, queue)),
        "downloading", err);
}

static lin_status new_fence(void *state, lin_fence **out, lin_error *err)
{
    cudaEvent_t event = NULL;
    lin_gpu_enter(state);
    LIN_TRY(lin_gpu_check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "transferring",
                          err));
    *out = (lin_fence *)event;
    return LIN_OK;
}

static void free_fence(void *state, lin_fence *fence)
{
    lin_gpu_enter(state);
    (void)cudaEventDestroy((cudaEvent_t)fence);
}

static lin_status set_fence(void *state, lin_queue queue, lin_fence *fence, lin_error *err)
{
    return lin_gpu_check(cudaEventRecord((cudaEvent_t)fence, stream_of(state, queue)),
                         "transferring", err);
}

static lin_status follow_fence(void *state, lin_queue queue, lin_fence *fence, lin_error *err)
{
    return lin_gpu_check(cudaStreamWaitEvent(stream_of(state, queue), (cudaEvent_t)fence, 0),
                         "transferring", err);
}

static lin_status wait_fence(void *state, lin_fence *fence, lin_error *err)
{
    lin_gpu_enter(state);
    return lin_gpu_check(cudaEventSynchronize((cudaEvent_t)fence), "transferring", err);
}

static lin_status wait_all(void *state, lin_error *err)
{
    return lin_gpu_check(cudaStreamSynchronize(lin_gpu_enter(state)->stream), "running a kernel",
                         err);
}

/* ---- Opening and closing ------------------------------------------------------------------- */

static double attribute(const lin_gpu *gpu, enum cudaDeviceAttr which)
{
    int value = 0;
    (void)cudaDeviceGetAttribute(&value, which, gpu->ordinal);
    return value;
}

/* Most cards for desktops do float64 at a 64th of their float32 rate, which placement must know. */
static lin_rates rates_of(const lin_gpu *gpu)
{
    const double reachable = 0.85, float32_flops_per_cycle = 256;
    double bytes = 2e3 * attribute(gpu, cudaDevAttrMemoryClockRate) *
                   attribute(gpu, cudaDevAttrGlobalMemoryBusWidth) / 8;
    double flops = 1e3 * attribute(gpu, cudaDevAttrClockRate) * float32_flops_per_cycle *
                   attribute(gpu, cudaDevAttrMultiProcessorCount) /
                   LIN_MAX(1, attribute(gpu, cudaDevAttrSingleToDoublePrecisionPerfRatio));
    if (flops == 0) return (lin_rates){0};
    return (lin_rates){reachable * bytes, flops / 4, reachable * flops};
}

static lin_status check_present(int ordinal, lin_error *err)
{
    int driver = 0, count = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
        return lin_fail(err, LIN_ERR_DEVICE, "no NVIDIA driver is installed");
    cudaError_t result = cudaGetDeviceCount(&count);
    if (result != cudaSuccess)
        return lin_fail(err, LIN_ERR_DEVICE, "%s", cudaGetErrorString(result));
    if (ordinal >= count)
        return lin_fail(err, LIN_ERR_DEVICE, "there is no GPU number %d; this machine has %d",
                        ordinal, count);
    return LIN_OK;
}

static lin_status start(lin_gpu *gpu, lin_device *device, lin_error *err)
{
    struct cudaDeviceProp properties;
    LIN_TRY(lin_gpu_check(cudaGetDeviceProperties(&properties, gpu->ordinal), "starting", err));
    gpu->architecture = properties.major * 10 + properties.minor;
    if (gpu->architecture < 75)
        return lin_fail(err, LIN_ERR_DEVICE, "%s has compute capability %d.%d, and 7.5 is needed",
                        properties.name, properties.major, properties.minor);
    gpu->processors = properties.multiProcessorCount;
    gpu->most_shared_bytes = (int)properties.sharedMemPerBlockOptin;
    (void)snprintf(device->name, sizeof device->name, "%.127s", properties.name);

    LIN_TRY(lin_gpu_check(cudaSetDevice(gpu->ordinal), "starting", err));
    cudaStream_t *streams[] = {&gpu->stream, &gpu->uploads, &gpu->downloads};
    for (size_t i = 0; i < LIN_COUNT(streams); i++)
        LIN_TRY(lin_gpu_check(cudaStreamCreateWithFlags(streams[i], cudaStreamNonBlocking),
                              "starting", err));
    return lin_gpu_check(cudaMemGetInfo(&device->free_bytes, &device->total_bytes), "starting",
                         err);
}

static void close_gpu(void *state)
{
    lin_gpu *gpu = lin_gpu_enter(state);
    lin_recorder_free(gpu->recorder);
    gpu->recorder = NULL;
    lin_programs_close(&gpu->programs);
    lin_solver_close(&gpu->solver);
    lin_cusparse_close(&gpu->cusparse);
    lin_blas_close(&gpu->blas);
    cudaStream_t streams[] = {gpu->stream, gpu->uploads, gpu->downloads};
    for (size_t i = 0; i < LIN_COUNT(streams); i++)
        if (streams[i]) (void)cudaStreamDestroy(streams[i]);
    free(gpu);
}

LIN_API lin_plugin_open_fn LIN_PLUGIN_OPEN;

lin_status LIN_PLUGIN_OPEN(int ordinal, lin_backend *out, lin_error *err)
{
    LIN_TRY(check_present(ordinal, err));
    lin_gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu) return lin_fail_memory(err);
    gpu->ordinal = ordinal;

    lin_device device = {.state = gpu,
                         .allocate = allocate,
                         .release = release,
                         .free_bytes_now = free_bytes_now,
                         .lock_pages = lock_pages,
                         .unlock_pages = unlock_pages,
                         .zero = zero,
                         .upload = upload,
                         .download = download,
                         .new_fence = new_fence,
                         .free_fence = free_fence,
                         .set_fence = set_fence,
                         .follow_fence = follow_fence,
                         .wait_fence = wait_fence,
                         .wait_all = wait_all};
    lin_status status = start(gpu, &device, err);
    if (status == LIN_OK) status = lin_gpu_open_recorder(gpu, err);
    if (status != LIN_OK) {
        close_gpu(gpu);
        return status;
    }
    *out = (lin_backend){.state = gpu,
                         .kernels = lin_gpu_kernels,
                         .device = device,
                         .rates = rates_of(gpu),
                         .recorder = gpu->recorder,
                         .close = close_gpu};
    return LIN_OK;
}
