#include "engine/state.h"

#include "base/journal.h"
#include "base/machine.h"
#include "cache/folder.h"
#include "engine/kernels.h"
#include "engine/mailbox.h"
#include "engine/rank_team.h"
#include "graph/operators.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static lin_settings with_defaults(lin_settings settings)
{
    lin_neighbours neighbours = lin_ranks_neighbours(settings.ranks);
    if (settings.threads == 0) settings.threads = lin_neighbours_cores(neighbours);
    if (settings.host_budget == 0)
        settings.host_budget = lin_machine_free_memory() / 10 * 9 / (size_t)neighbours.count;
    settings.takes_local_gpu = settings.ranks && settings.device_count == 0;
    if (settings.cache_budget == 0) {
        settings.cache_budget = settings.host_budget / 4;
        settings.cache_disk_budget = LIN_MIN(4 * settings.host_budget, lin_spill_room() / 4);
    }
    if (settings.cache_folder_budget == 0) settings.cache_folder_budget = (size_t)10 << 30;
    if (settings.device_share == 0) settings.device_share = 0.9;
    if (settings.device_count == 0) settings.device_count = 1;
    return settings;
}

static void warn_for_folder(void *engine, const char *message)
{
    lin_engine_warn(engine, "%s", message);
}

/* `given` lacks the defaults, which follow the free memory and so differ from run to run. */
static lin_status open_folder(lin_engine *engine, const lin_settings *given, lin_error *err)
{
    if (!*given->cache_folder || given->no_reuse) return LIN_OK;
    const uint64_t choices[] = {given->device,      (uint64_t)engine->settings.device_count,
                                given->host_budget, given->device_budget,
                                given->no_fusion,   given->eager_fusion,
                                given->no_rewrites, given->no_partial_reuse};
    lin_key rounding = lin_hash(choices, sizeof choices);
    const size_t sharding[] = {(size_t)lin_rank_count(given->ranks), given->shard_bytes};
    if (given->ranks) rounding = lin_hash_after(rounding, sharding, sizeof sharding);
    lin_folder_settings settings = {.path = given->cache_folder,
                                    .limit = engine->settings.cache_folder_budget,
                                    .rounding = rounding.low | 1,
                                    .events = engine->events,
                                    .warn = warn_for_folder,
                                    .user = engine};
    return lin_folder_open(&settings, &engine->folder, err);
}

static lin_destination destination_in(void *opaque)
{
    const lin_engine *engine = opaque;
    return (lin_destination){engine->memory, engine->threads, lin_engine_blocking(engine)};
}

static lin_status open_storage(lin_engine *engine, lin_error *err)
{
    const lin_settings *settings = &engine->settings;
    lin_memory_settings memory = {settings->host_budget, settings->eviction,
                                  settings->eager_release};
    LIN_TRY(lin_memory_new(&memory, engine->threads, engine->events, &engine->memory, err));
    LIN_TRY(lin_cache_new(settings->cache_budget, settings->cache_policy, engine->events,
                          &engine->cache, err));
    lin_cache_set_backing(
        engine->cache,
        (lin_cache_backing){settings->cache_disk_budget, engine->folder, destination_in, engine});
    lin_memory_on_pressure(engine->memory, lin_cache_reclaim, engine->cache);
    return LIN_OK;
}

static lin_status build(lin_engine *engine, const lin_settings *given, lin_error *err)
{
    LIN_TRY(lin_register_cellwise(&engine->registry, err));
    LIN_TRY(lin_register_aggregates(&engine->registry, err));
    LIN_TRY(lin_register_algebra(&engine->registry, err));
    LIN_TRY(lin_register_structure(&engine->registry, err));
    LIN_TRY(lin_register_generators(&engine->registry, err));
    LIN_TRY(lin_register_reordering(&engine->registry, err));
    LIN_TRY(lin_register_cumulative(&engine->registry, err));
    LIN_TRY(lin_register_groups(&engine->registry, err));
    LIN_TRY(lin_register_quantiles(&engine->registry, err));
    LIN_TRY(lin_register_factors(&engine->registry, err));
    LIN_TRY(lin_register_fourier(&engine->registry, err));
    LIN_TRY(lin_register_images(&engine->registry, err));

    LIN_TRY(lin_threads_new(engine->settings.threads, &engine->threads, err));
    LIN_TRY(lin_events_new(&engine->events, err));
    lin_ranks_log_to(engine->settings.ranks, engine->events);
    LIN_TRY(open_folder(engine, given, err));
    return open_storage(engine, err);
}

static void close_backend(const lin_backend *backend)
{
    if (backend->close) backend->close(backend->state);
}

lin_status lin_engine_new(const lin_settings *settings, lin_backend host,
                          lin_plugin_open_fn *open_device, lin_engine **out, lin_error *err)
{
    *out = NULL;
    lin_engine *engine = calloc(1, sizeof *engine);
    if (!engine) {
        close_backend(&host);
        return lin_fail_memory(err);
    }
    engine->root = engine;
    engine->settings = with_defaults(*settings);
    engine->backends[LIN_HOST] = host;
    engine->open_device = open_device;
    pthread_mutex_init(&engine->device_mutex, NULL);

    lin_status status = build(engine, settings, err);
    if (status == LIN_OK)
        *out = engine;
    else
        lin_engine_free(engine);
    return status;
}

lin_status lin_engine_new_lane(lin_engine *engine, const lin_lane_settings *settings,
                               lin_engine **out, lin_error *err)
{
    *out = NULL;
    lin_engine *lane = calloc(1, sizeof *lane);
    if (!lane) return lin_fail_memory(err);
    lane->root = engine->root;
    lane->registry = engine->registry;
    lane->threads = engine->threads;
    lane->events = engine->events;
    lane->folder = engine->folder;
    lane->backends[LIN_HOST] = engine->backends[LIN_HOST];
    lane->open_device = engine->open_device;
    pthread_mutex_init(&lane->device_mutex, NULL);

    lane->settings = engine->settings;
    lane->settings.ranks = NULL;
    lane->settings.takes_local_gpu = false;
    lane->settings.device = settings->device;
    lane->settings.device_ordinals[0] = settings->ordinal;
    lane->settings.device_count = 1;
    lane->settings.host_budget = settings->host_budget;
    lane->settings.device_budget = settings->device_budget;
    lane->settings.cache_budget = settings->cache_budget;
    lane->settings.cache_disk_budget = 0;
    if (settings->threads > 0) lane->settings.threads = settings->threads;
    if (settings->output) {
        lane->settings.output = settings->output;
        lane->settings.output_user = settings->output_user;
    }

    lin_status status =
        settings->threads > 0 ? lin_threads_new(settings->threads, &lane->threads, err) : LIN_OK;
    if (status == LIN_OK) status = open_storage(lane, err);
    if (status == LIN_OK)
        *out = lane;
    else
        lin_engine_free(lane);
    return status;
}

static void free_branch(lin_engine *branch)
{
    if (branch->threads != branch->trunk->threads) lin_threads_free(branch->threads);
    pthread_mutex_destroy(&branch->device_mutex);
    free(branch);
}

lin_status lin_engine_new_branch(lin_engine *trunk, const lin_settings *settings, lin_engine **out,
                                 lin_error *err)
{
    *out = NULL;
    lin_engine *branch = calloc(1, sizeof *branch);
    if (!branch) return lin_fail_memory(err);
    branch->root = branch;
    branch->trunk = lin_trunk_of(trunk);
    branch->registry = trunk->registry;
    branch->threads = branch->trunk->threads;
    branch->events = trunk->events;
    branch->memory = trunk->memory;
    branch->cache = trunk->cache;
    branch->folder = trunk->folder;
    branch->backends[LIN_HOST] = trunk->backends[LIN_HOST];
    pthread_mutex_init(&branch->device_mutex, NULL);

    branch->settings = trunk->settings;
    branch->settings.device = settings->device;
    branch->settings.ranks = settings->ranks;
    branch->settings.explain = settings->explain;
    branch->settings.output = settings->output;
    branch->settings.output_user = settings->output_user;
    if (settings->threads > 0) branch->settings.threads = settings->threads;

    lin_status status = LIN_OK;
    if (branch->settings.threads != lin_threads_count(branch->threads))
        status = lin_threads_new(branch->settings.threads, &branch->threads, err);
    /* Cost models must know that a running GPU takes no time to start. */
    if (status == LIN_OK && lin_engine_device(branch->trunk) &&
        settings->device != LIN_DEVICE_NEVER)
        status = lin_engine_start_device(branch, err);
    if (status == LIN_OK)
        *out = branch;
    else
        free_branch(branch);
    return status;
}

void lin_engine_free(lin_engine *engine)
{
    if (!engine) return;
    if (engine->trunk) {
        free_branch(engine);
        return;
    }
    lin_cache_free(engine->cache);
    lin_team_free(engine->team);
    for (int i = 1; i < LIN_MOST_DEVICES; i++)
        lin_engine_free(engine->shards[i]);
    lin_memory_free(engine->memory);
    close_backend(&engine->backends[LIN_DEVICE]);
    if (engine->root == engine) {
        close_backend(&engine->backends[LIN_HOST]);
        lin_folder_close(engine->folder);
        lin_ranks_log_to(engine->settings.ranks, NULL);
        lin_events_free(engine->events);
    }
    if (engine->root == engine || engine->threads != engine->root->threads)
        lin_threads_free(engine->threads);
    pthread_mutex_destroy(&engine->device_mutex);
    free(engine);
}

const lin_settings *lin_engine_settings(const lin_engine *engine)
{
    return &engine->settings;
}

lin_registry *lin_engine_registry(lin_engine *engine)
{
    return &engine->registry;
}

lin_memory *lin_engine_memory(lin_engine *engine)
{
    return engine->memory;
}

lin_threads *lin_engine_threads(lin_engine *engine)
{
    return engine->threads;
}

lin_events *lin_engine_events(lin_engine *engine)
{
    return engine->events;
}

lin_ranks *lin_engine_ranks(const lin_engine *engine)
{
    return engine->settings.ranks;
}

lin_cache *lin_engine_cache(lin_engine *engine)
{
    return engine->cache;
}

lin_folder *lin_engine_folder(lin_engine *engine)
{
    return engine->folder;
}

void lin_engine_set_codecs(lin_engine *engine, const lin_codec *const *codecs)
{
    if (engine->folder) lin_folder_set_codecs(engine->folder, codecs);
}

void lin_engine_clear_cache(lin_engine *engine)
{
    lin_cache_clear(engine->cache);
    lin_sightings_clear(&lin_trunk_of(engine)->sightings);
}

void lin_engine_cancel(lin_engine *engine)
{
    engine->root->cancels++;
}

void lin_engine_say(lin_engine *engine, lin_channel channel, const char *text, size_t length)
{
    lin_mailbox_say(&engine->settings, channel, text, length);
}

void lin_engine_warn(lin_engine *engine, const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line - 1, format, arguments);
    va_end(arguments);
    lin_journal_add_warning(lin_events_recording(engine->events), line);
    size_t length = strlen(line);
    memcpy(line + length, "\n", 2);
    lin_engine_say(engine, LIN_CHANNEL_WARNING, line, length + 1);
}
