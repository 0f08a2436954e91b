/* report_json.c: --stats-json. docs/reference/reports.md describes the members. */
#include "api/reports.h"

#include <json-c/json.h>
#include <stdlib.h>

typedef struct builder {
    lin_engine *engine;
    bool failed; /* for want of memory; later additions then go nowhere */
} builder;

/* Adds to an object, or to an array if `key` is NULL. Returns the member, which the parent owns. */
static json_object *add(builder *json, json_object *parent, const char *key, json_object *member)
{
    if (parent && member &&
        (key ? json_object_object_add(parent, key, member)
             : json_object_array_add(parent, member)) == 0)
        return member;
    json_object_put(member);
    json->failed = true;
    return NULL;
}

static void add_count(builder *json, json_object *parent, const char *key, uint64_t count)
{
    add(json, parent, key, json_object_new_uint64(count));
}

static void add_seconds(builder *json, json_object *parent, const char *key, double seconds)
{
    add(json, parent, key, json_object_new_double(seconds));
}

static void add_steps(builder *json, json_object *parent, lin_side side)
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
        lin_tally tally = lin_total(json->engine, steps[i].kind, side);
        json_object *step = add(json, parent, steps[i].key, json_object_new_object());
        add_count(json, step, "count", tally.count);
        add_seconds(json, step, "seconds", tally.seconds);
        add_count(json, step, "bytes", tally.bytes);
    }
}

static void add_side(builder *json, json_object *root, lin_side side)
{
    json_object *part = add(json, root, side == LIN_HOST ? "cpu" : "gpu", json_object_new_object());
    const lin_device *device = lin_engine_device(json->engine);
    if (side == LIN_HOST) {
        add_count(json, part, "threads", (uint64_t)lin_engine_settings(json->engine)->threads);
    } else {
        add(json, part, "started", json_object_new_boolean(device != NULL));
        add(json, part, "name", json_object_new_string(device ? device->name : ""));
    }
    lin_memory_usage usage = lin_memory_used(lin_engine_memory(json->engine), side);
    add_count(json, part, "budget_bytes", usage.budget);
    add_count(json, part, "peak_bytes", usage.peak);
    add_steps(json, part, side);
}

static void add_reuse(builder *json, json_object *root)
{
    lin_engine *engine = json->engine;
    const lin_settings *settings = lin_engine_settings(engine);
    json_object *part = add(json, root, "reuse", json_object_new_object());
    add(json, part, "enabled", json_object_new_boolean(!settings->no_reuse));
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
    add_seconds(json, part, "modelled_seconds_saved",
                lin_total_of_both(engine, LIN_EVENT_HIT).seconds);
    add_seconds(json, part, "modelled_seconds_missed",
                lin_total_of_both(engine, LIN_EVENT_MISS).seconds);
}

static void add_hitters(builder *json, json_object *root, const lin_hitter *hitters, size_t count)
{
    json_object *list = add(json, root, "heavy_hitters", json_object_new_array());
    for (const lin_hitter *hitter = hitters; hitter < hitters + count; hitter++) {
        json_object *row = add(json, list, NULL, json_object_new_object());
        add(json, row, "opcode", json_object_new_string(hitter->opcode));
        add(json, row, "device", json_object_new_string(hitter->side == LIN_HOST ? "cpu" : "gpu"));
        add_count(json, row, "count", hitter->count);
        add_count(json, row, "hits", hitter->hits);
        add_seconds(json, row, "seconds", hitter->seconds);
    }
}

lin_status lin_report_stats_json(lin_engine *engine, lin_text *text, lin_error *err)
{
    lin_hitter *hitters = NULL;
    size_t count = 0;
    LIN_TRY(lin_heavy_hitters(engine, false, &hitters, &count, err));

    builder json = {.engine = engine};
    json_object *root = json_object_new_object();
    double compiling = lin_total_of_both(engine, LIN_EVENT_COMPILE).seconds;
    double executing = lin_total_of_both(engine, LIN_EVENT_EXECUTE).seconds;
    add_seconds(&json, root, "elapsed_seconds", compiling + executing);
    add_seconds(&json, root, "compilation_seconds", compiling);
    add_seconds(&json, root, "execution_seconds", executing);
    add_count(&json, root, "rewrites", lin_total_of_both(engine, LIN_EVENT_REWRITE).count);
    add_count(&json, root, "fused_operators", lin_total_of_both(engine, LIN_EVENT_FUSE).count);
    add_count(&json, root, "plans_replayed",
              lin_total_of_both(engine, LIN_EVENT_PLAN_REPLAY).count);
    add_count(&json, root, "kernels_compiled",
              lin_total_of_both(engine, LIN_EVENT_KERNEL_COMPILE).count);
    add_count(&json, root, "updates_in_place", lin_total_of_both(engine, LIN_EVENT_IN_PLACE).count);
    add_side(&json, root, LIN_HOST);
    add_side(&json, root, LIN_DEVICE);
    add_reuse(&json, root);
    add_hitters(&json, root, hitters, count);
    free(hitters);

    const int layout =
        JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    const char *written = json.failed ? NULL : json_object_to_json_string_ext(root, layout);
    if (written) lin_text_printf(text, "%s\n", written);
    json_object_put(root);
    return written ? LIN_OK : lin_fail_memory(err);
}
