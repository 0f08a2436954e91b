/* engine.h: what all runs of a context share: operators, threads, memory, devices and the cache.
 *
 * Threads: any, once its operators are registered. */
#ifndef LIN_ENGINE_ENGINE_H
#define LIN_ENGINE_ENGINE_H

#include "engine/settings.h"
#include "graph/registry.h"

/* Takes over `host`, on failure too. `open_device` is called at most once, when the GPU is first
 * wanted; NULL means the CUDA plug-in. The dense operators are registered already. */
LIN_CHECKED lin_status lin_engine_new(const lin_settings *settings, lin_backend host,
                                      lin_plugin_open_fn *open_device, lin_engine **out,
                                      lin_error *err);
void lin_engine_free(lin_engine *engine);

typedef struct lin_lane_settings {
    lin_device_choice device;
    int ordinal;
    size_t host_budget, device_budget, cache_budget;
    int threads;           /* of a pool of its own; 0 shares that of the engine */
    lin_output_fn *output; /* in place of the engine's, or NULL */
    void *output_user;
} lin_lane_settings;

/* A lane is an engine with a device queue, budgets and a cache of its own, so that its work runs
 * beside that of `engine`. It shares the operators, event log and cancellation. Free it
 * before `engine`. */
LIN_CHECKED lin_status lin_engine_new_lane(lin_engine *engine, const lin_lane_settings *settings,
                                           lin_engine **out, lin_error *err);
/* A branch shares all that `trunk` holds, but is cancelled by itself, and takes the device choice,
 * threads, ranks, output and `explain` from `settings`. Free it before `trunk`. */
LIN_CHECKED lin_status lin_engine_new_branch(lin_engine *trunk, const lin_settings *settings,
                                             lin_engine **out, lin_error *err);
/* The engine, started, of one of the settings' device_count devices: `engine` itself for shard 0,
 * and else a lane that `engine` keeps. */
LIN_CHECKED lin_status lin_engine_shard(lin_engine *engine, int shard, lin_engine **out,
                                        lin_error *err);

/* With the defaults filled in. */
const lin_settings *lin_engine_settings(const lin_engine *engine);
lin_registry *lin_engine_registry(lin_engine *engine);
lin_memory *lin_engine_memory(lin_engine *engine);
lin_threads *lin_engine_threads(lin_engine *engine);
lin_events *lin_engine_events(lin_engine *engine);
/* NULL when alone, and in a lane. */
lin_ranks *lin_engine_ranks(const lin_engine *engine);
lin_cache *lin_engine_cache(lin_engine *engine);
/* NULL without --cache-dir, or without reuse. */
lin_folder *lin_engine_folder(lin_engine *engine);

/* Of the opaque values that the cache folder can give back, up to a NULL. Before any run. */
void lin_engine_set_codecs(lin_engine *engine, const lin_codec *const *codecs);
/* Forgets every result, and that it was ever computed. The cache folder keeps its own. */
void lin_engine_clear_cache(lin_engine *engine);

/* Starts the GPU if that has not been tried. A failure repeats its message on every call. */
LIN_CHECKED lin_status lin_engine_start_device(lin_engine *engine, lin_error *err);
/* NULL unless it has started. */
const lin_device *lin_engine_device(const lin_engine *engine);

/* Ends the runs in progress. Safe in a signal handler. */
void lin_engine_cancel(lin_engine *engine);
/* `text` ends in a newline. */
void lin_engine_say(lin_engine *engine, lin_channel channel, const char *text, size_t length);
/* One line, given without "warning: " or a newline. */
void lin_engine_warn(lin_engine *engine, const char *format, ...) LIN_PRINTF(2, 3);

#endif
