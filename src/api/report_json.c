/* report_json.c: --stats-json. docs/reference/reports.md describes the members. */
#include "api/reports.h"

#include "base/json_builder.h"

#include <stdlib.h>

static void add_count(lin_json_builder *json, json_object *parent, const char *key, uint64_t count)
{
    lin_json_add(json, parent, key, json_object_new_uint64(count));
}

static void add_steps(lin_json_builder *json, lin_engine *engine, json_object *parent,
                      lin_side side)
{
    static const struct {
        const char *key;
        lin_event_kind kind;
        bool on[LIN_SIDES];
    } steps[] = {
        {"start", LIN_EVENT_DEVICE_START, {false, true}},
        {"library_start", LIN_EVENT_LIBRARY_START, {true, true}},
        {"operators", LIN_EVENT_OPERATOR, {true, true}},
        {"graph_launch", LIN_EVENT_GRAPH_LAUNCH, {false, true}},
        {"allocate", LIN_EVENT_ALLOCATE, {true, true}},
        {"allocate_refused", LIN_EVENT_ALLOCATE_REFUSED, {true, true}},
        {"pool_reuse", LIN_EVENT_POOL_REUSE, {true, true}},
        {"release", LIN_EVENT_RELEASE, {true, true}},
        {"zero", LIN_EVENT_ZERO, {true, true}},
        {"upload", LIN_EVENT_UPLOAD, {false, true}},
        {"download", LIN_EVENT_DOWNLOAD, {false, true}},
        {"pool_release", LIN_EVENT_POOL_RELEASE, {true, true}},
        {"cache_drop", LIN_EVENT_CACHE_DROP, {true, true}},
        {"evict", LIN_EVENT_EVICT, {true, true}},
        {"spill", LIN_EVENT_SPILL, {true, false}},
        {"stream", LIN_EVENT_STREAM, {true, true}},
        {"collective", LIN_EVENT_COLLECTIVE, {true, false}},
        {"lock", LIN_EVENT_LOCK, {true, false}},
        {"restore", LIN_EVENT_RESTORE, {true, false}},
        {"forced_pool", LIN_EVENT_FORCE_POOL, {true, true}},
        {"forced_unpinned", LIN_EVENT_FORCE_UNPINNED, {true, true}},
    };
    for (size_t i = 0; i < LIN_COUNT(steps); i++) {
        if (!steps[i].on[side]) continue;
        lin_tally tally = lin_total(engine, steps[i].kind, side);
        json_object *step = lin_json_add_object(json, parent, steps[i].key);
        add_count(json, step, "count", tally.count);
        lin_json_add_number(json, step, "seconds", tally.seconds);
        add_count(json, step, "bytes", tally.bytes);
    }
}

static void add_side(lin_json_builder *json, lin_engine *engine, lin_side side)
{
    json_object *part = lin_json_add_object(json, json->root, side == LIN_HOST ? "cpu" : "gpu");
    const lin_device *device = lin_engine_device(engine);
    if (side == LIN_HOST) {
        add_count(json, part, "threads", (uint64_t)lin_engine_settings(engine)->threads);
    } else {
        lin_json_add_boolean(json, part, "started", device != NULL);
        lin_json_add_string(json, part, "name", device ? device->name : "");
    }
    lin_memory_usage usage = lin_memory_used(lin_engine_memory(engine), side);
    add_count(json, part, "budget_bytes", usage.budget);
    add_count(json, part, "peak_bytes", usage.peak);
    add_steps(json, engine, part, side);
}

static void add_reuse(lin_json_builder *json, lin_engine *engine)
{
    const lin_settings *settings = lin_engine_settings(engine);
    json_object *part = lin_json_add_object(json, json->root, "reuse");
    lin_json_add_boolean(json, part, "enabled", !settings->no_reuse);
    add_count(json, part, "budget_bytes", settings->cache_budget);
    add_count(json, part, "bytes", lin_cache_bytes(lin_engine_cache(engine)));
    add_count(json, part, "hits", lin_total_of_both(engine, LIN_EVENT_HIT).count);
    add_count(json, part, "gpu_hits", lin_total(engine, LIN_EVENT_HIT, LIN_DEVICE).count);
    add_count(json, part, "function_hits", lin_total_of_both(engine, LIN_EVENT_FUNCTION_HIT).count);
    add_count(json, part, "partial_hits", lin_total_of_both(engine, LIN_EVENT_PARTIAL_HIT).count);
    add_count(json, part, "folder_hits", lin_total_of_both(engine, LIN_EVENT_FOLDER_HIT).count);
    add_count(json, part, "folder_puts", lin_total_of_both(engine, LIN_EVENT_FOLDER_PUT).count);
    add_count(json, part, "misses", lin_total_of_both(engine, LIN_EVENT_MISS).count);
    add_count(json, part, "puts", lin_total_of_both(engine, LIN_EVENT_CACHE_PUT).count);
    add_count(json, part, "evictions", lin_total_of_both(engine, LIN_EVENT_CACHE_EVICT).count);
    lin_json_add_number(json, part, "modelled_seconds_saved",
                        lin_total_of_both(engine, LIN_EVENT_HIT).seconds);
    lin_json_add_number(json, part, "modelled_seconds_missed",
                        lin_total_of_both(engine, LIN_EVENT_MISS).seconds);
}

static void add_hitters(lin_json_builder *json, const lin_hitter *hitters, size_t count)
{
    json_object *list = lin_json_add_array(json, json->root, "heavy_hitters");
    for (const lin_hitter *hitter = hitters; hitter < hitters + count; hitter++) {
        json_object *row = lin_json_add_object(json, list, NULL);
        lin_json_add_string(json, row, "opcode", hitter->opcode);
        lin_json_add_string(json, row, "device", hitter->side == LIN_HOST ? "cpu" : "gpu");
        add_count(json, row, "count", hitter->count);
        add_count(json, row, "hits", hitter->hits);
        lin_json_add_number(json, row, "seconds", hitter->seconds);
    }
}

lin_status lin_report_stats_json(lin_engine *engine, lin_text *text, lin_error *err)
{
    lin_hitter *hitters = NULL;
    size_t count = 0;
    LIN_TRY(lin_heavy_hitters(engine, &hitters, &count, err));

    lin_json_builder json = lin_json_begin();
    json_object *root = json.root;
    double compiling = lin_total_of_both(engine, LIN_EVENT_COMPILE).seconds;
    double executing = lin_total_of_both(engine, LIN_EVENT_EXECUTE).seconds;
    lin_json_add_number(&json, root, "elapsed_seconds", compiling + executing);
    lin_json_add_number(&json, root, "compilation_seconds", compiling);
    lin_json_add_number(&json, root, "execution_seconds", executing);
    add_count(&json, root, "rewrites", lin_total_of_both(engine, LIN_EVENT_REWRITE).count);
    add_count(&json, root, "fused_operators", lin_total_of_both(engine, LIN_EVENT_FUSE).count);
    add_count(&json, root, "plans_replayed",
              lin_total_of_both(engine, LIN_EVENT_PLAN_REPLAY).count);
    add_count(&json, root, "kernels_compiled",
              lin_total_of_both(engine, LIN_EVENT_KERNEL_COMPILE).count);
    add_count(&json, root, "updates_in_place", lin_total_of_both(engine, LIN_EVENT_IN_PLACE).count);
    add_side(&json, engine, LIN_HOST);
    add_side(&json, engine, LIN_DEVICE);
    add_reuse(&json, engine);
    add_hitters(&json, hitters, count);
    free(hitters);

    const int layout =
        JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    root = lin_json_end(&json);
    lin_json_write(root, layout, text);
    lin_text_add(text, "\n");
    json_object_put(root);
    return lin_text_status(text, err);
}
