/* plugin.c: finds the CUDA plug-in and starts the device. */
#include "engine/state.h"

#include "base/clock.h"
#include "base/plugins.h"

#include <dlfcn.h>

/* It is never unloaded, because CUDA's runtime does not survive that. */
static lin_status load_plugin(lin_plugin_open_fn **open, int *gpus, lin_error *err)
{
    char room[PATH_MAX];
    const char *path = lin_plugin_path("LINEAL_CUDA_PLUGIN", "liblineal_cuda.so", room);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return lin_fail(err, LIN_ERR_DEVICE,
                        "the CUDA plug-in, which is built only where nvcc is installed, "
                        "cannot be loaded (%s)",
                        dlerror());
    *open = (lin_plugin_open_fn *)dlsym(library, LIN_NAME_OF(LIN_PLUGIN_OPEN));
    if (!*open)
        return lin_fail(err, LIN_ERR_DEVICE, "%s belongs to another version of Lineal", path);
    int (*count_gpus)(void) = (int (*)(void))dlsym(library, "lin_count_gpus");
    if (count_gpus) *gpus = count_gpus();
    return LIN_OK;
}

/* The ranks of a machine take its GPUs in turn. Returns how many share this one's. */
static int take_local_gpu(lin_settings *settings, int gpus)
{
    lin_neighbours neighbours = lin_ranks_neighbours(settings->ranks);
    int ordinal = settings->device_ordinals[0] = neighbours.index % gpus;
    return (neighbours.count - ordinal + gpus - 1) / gpus;
}

static lin_status start_device(lin_engine *engine, bool insists, lin_error *cause);

static lin_status join_device(lin_engine *branch, bool insists, lin_error *err)
{
    lin_engine *trunk = branch->trunk;
    LIN_TRY(start_device(trunk, insists, err));
    branch->open_device = trunk->open_device;
    branch->backends[LIN_DEVICE] = trunk->backends[LIN_DEVICE];
    branch->device_budget = trunk->device_budget;
    return LIN_OK;
}

/* On a crowded card, a share of what is free would leave the libraries nothing. */
static size_t budget_for(const lin_settings *settings, size_t free_bytes)
{
    size_t wanted = settings->device_budget ? settings->device_budget
                                            : (size_t)(settings->device_share * (double)free_bytes);
    return LIN_MIN(wanted, free_bytes - LIN_MIN(free_bytes / 2, (size_t)LIN_LIBRARY_BYTES));
}

static lin_status open_device(lin_engine *engine, bool insists, lin_error *err)
{
    const lin_settings *settings = &engine->settings;
    if (settings->device == LIN_DEVICE_NEVER)
        return lin_fail(err, LIN_ERR_DEVICE, "the device is set to cpu");
    if (engine->trunk) return join_device(engine, insists, err);

    double started = lin_clock_seconds();
    lin_backend opened = {0};
    int gpus = 1;
    lin_plugin_open_fn *open = engine->open_device;
    if (!open) LIN_TRY(load_plugin(&open, &gpus, err));
    int sharers =
        settings->takes_local_gpu ? take_local_gpu(&engine->settings, LIN_MAX(gpus, 1)) : 1;
    LIN_TRY(open(settings->device_ordinals[0], &opened, err));
    engine->open_device = open;
    if (sharers > 1) engine->settings.device_share /= sharers;
    engine->backends[LIN_DEVICE] = opened;

    const lin_device *device = &engine->backends[LIN_DEVICE].device;
    engine->device_budget = budget_for(settings, device->free_bytes);
    lin_memory_attach(engine->memory, device, engine->device_budget);
    lin_events_record(engine->events, (lin_event){.kind = LIN_EVENT_DEVICE_START,
                                                  .side = LIN_DEVICE,
                                                  .seconds = lin_clock_seconds() - started});
    return LIN_OK;
}

/* A lack of memory may pass, so one who cannot do without the device tries again. */
static lin_status start_device(lin_engine *engine, bool insists, lin_error *cause)
{
    if (engine->device_state == LIN_DEVICE_READY) return LIN_OK;
    lin_error *last = &engine->device_error;
    pthread_mutex_lock(&engine->device_mutex);
    if (engine->device_state == LIN_DEVICE_UNTRIED ||
        (engine->device_state == LIN_DEVICE_ABSENT && insists && last->status == LIN_ERR_MEMORY))
        engine->device_state =
            open_device(engine, insists, last) == LIN_OK ? LIN_DEVICE_READY : LIN_DEVICE_ABSENT;
    bool ready = engine->device_state == LIN_DEVICE_READY;
    if (!ready) *cause = *last;
    pthread_mutex_unlock(&engine->device_mutex);
    return ready ? LIN_OK : LIN_ERR_DEVICE;
}

lin_status lin_engine_start_device(lin_engine *engine, lin_error *err)
{
    lin_error cause;
    if (start_device(engine, engine->settings.device == LIN_DEVICE_ALWAYS, &cause) == LIN_OK)
        return LIN_OK;
    return lin_fail(err, LIN_ERR_DEVICE, "no GPU can be used: %s", cause.message);
}

lin_status lin_engine_shard(lin_engine *engine, int shard, lin_engine **out, lin_error *err)
{
    *out = engine;
    LIN_TRY(lin_engine_start_device(engine, err));
    if (shard == 0) return LIN_OK;
    engine = lin_trunk_of(engine);

    const lin_settings *settings = &engine->settings;
    lin_lane_settings lane = {.device = LIN_DEVICE_ALWAYS,
                              .ordinal = settings->device_ordinals[shard],
                              .host_budget = settings->host_budget / (size_t)settings->device_count,
                              .device_budget = engine->device_budget};
    pthread_mutex_lock(&engine->device_mutex);
    lin_status status = engine->shards[shard]
                            ? LIN_OK
                            : lin_engine_new_lane(engine, &lane, &engine->shards[shard], err);
    *out = engine->shards[shard];
    pthread_mutex_unlock(&engine->device_mutex);
    return status == LIN_OK ? lin_engine_start_device(*out, err) : status;
}

const lin_device *lin_engine_device(const lin_engine *engine)
{
    return engine->device_state == LIN_DEVICE_READY ? &engine->backends[LIN_DEVICE].device : NULL;
}
