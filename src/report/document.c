#include "report/document.h"

#include "base/json_builder.h"
#include "lineal.h"

static const char *const side_names[LIN_SIDES] = {"cpu", "gpu"};

static void add_settings(lin_json_builder *json, lin_engine *engine)
{
    const lin_settings *settings = lin_engine_settings(engine);
    const lin_device *device = lin_engine_device(engine);
    json_object *part = lin_json_add_object(json, json->root, "settings");
    lin_json_add_integer(json, part, "threads", settings->threads);
    lin_json_add_string(json, part, "gpu", device ? device->name : NULL);
    lin_json_add_integer(json, part, "gpus", settings->device_count);
    lin_json_add_integer(json, part, "ranks", lin_rank_count(settings->ranks));
    lin_json_add_boolean(json, part, "reuse", !settings->no_reuse);
    lin_json_add_boolean(json, part, "cache_folder", lin_engine_folder(engine) != NULL);
    lin_json_add_integer(json, part, "cache_budget", (int64_t)settings->cache_budget);
    lin_json_add_boolean(json, part, "waits_for_kernels", settings->wait_for_kernels);
}

static void add_site(lin_json_builder *json, json_object *list, const lin_view *view,
                     const lin_journal_site *site)
{
    json_object *entry = lin_json_add_object(json, list, NULL);
    lin_json_add_string(json, entry, "kind", lin_kind_name(site->kind));
    lin_json_add_string(json, entry, "row", lin_row_names[lin_row_of(site)]);
    lin_json_add_string(json, entry, "device", side_names[site->side]);
    lin_json_add_string(json, entry, "name", lin_operator_name(view, site));
    lin_json_add_integer(json, entry, "count", (int64_t)site->count);
    lin_json_add_integer(json, entry, "bytes", (int64_t)site->bytes);
    lin_json_add_number(json, entry, "seconds", site->seconds);
    if (site->script == LIN_NO_SCRIPT) return;
    lin_json_add_integer(json, entry, "script", site->script);
    lin_json_add_integer(json, entry, "file", site->file);
    lin_json_add_integer(json, entry, "line", site->line);
    lin_json_add_number(json, entry, "line_seconds", site->line_seconds);
}

static void add_scripts(lin_json_builder *json, const lin_record *record)
{
    json_object *list = lin_json_add_array(json, json->root, "scripts");
    for (int i = 0; i < record->script_count; i++) {
        const lin_journal_script *script = &record->scripts[i];
        json_object *entry = lin_json_add_object(json, list, NULL);
        lin_json_add_integer(json, entry, "runs", (int64_t)script->runs);
        if (script->outline) lin_json_add(json, entry, "outline", json_object_get(script->outline));
    }
    lin_json_add_integer(json, json->root, "unlisted_runs", (int64_t)record->unlisted_runs);
}

static void add_notes(lin_json_builder *json, const char *key, const lin_notes *notes)
{
    json_object *part = lin_json_add_object(json, json->root, key);
    lin_json_add_integer(json, part, "count", (int64_t)notes->count);
    json_object *list = lin_json_add_array(json, part, "latest");
    for (size_t i = notes->count - LIN_MIN(notes->count, LIN_MOST_NOTES); i < notes->count; i++)
        lin_json_add(json, list, NULL, json_object_get(notes->items[i % LIN_MOST_NOTES]));
}

/* A slice is its site, track, start, length and busy time in nanoseconds, count and bytes. */
static void add_timeline(lin_json_builder *json, const lin_timeline *timeline)
{
    json_object *part = lin_json_add_object(json, json->root, "timeline");
    lin_json_add_number(json, part, "grain", timeline->grain);
    json_object *list = lin_json_add_array(json, part, "slices");
    for (const lin_slice *slice = timeline->slices; slice < timeline->slices + timeline->count;
         slice++) {
        int64_t start = lin_whole_nanoseconds(slice->start);
        const int64_t fields[] = {slice->site,
                                  slice->track,
                                  start,
                                  lin_whole_nanoseconds(slice->end) - start,
                                  lin_whole_nanoseconds(slice->busy),
                                  (int64_t)slice->count,
                                  (int64_t)slice->bytes};
        for (size_t i = 0; i < LIN_COUNT(fields); i++)
            lin_json_add_integer(json, list, NULL, fields[i]);
    }
}

static void add_memory(lin_json_builder *json, const lin_view *view)
{
    json_object *part = lin_json_add_object(json, json->root, "memory");
    for (int side = 0; side < LIN_SIDES; side++) {
        const lin_levels *levels = &view->record->levels[side];
        json_object *tier = lin_json_add_object(json, part, side_names[side]);
        lin_json_add_integer(json, tier, "budget", (int64_t)view->budgets[side]);
        lin_json_add_number(json, tier, "step", levels->width);
        lin_json_add_integer(json, tier, "last", (int64_t)levels->now);
        json_object *list = lin_json_add_array(json, tier, "levels");
        for (size_t i = 0; i < levels->count; i++)
            lin_json_add_integer(json, list, NULL, (int64_t)levels->buckets[i].most);
    }
}

json_object *lin_report_document(const lin_view *view)
{
    const lin_record *record = view->record;
    lin_json_builder json = lin_json_begin();
    lin_json_add_string(&json, json.root, "version", LIN_VERSION);
    lin_json_add_string(&json, json.root, "title", record->title);
    lin_json_add_integer(&json, json.root, "date", record->date);
    lin_json_add_number(&json, json.root, "seconds", record->seconds);
    lin_json_add_string(&json, json.root, "outcome", lin_outcome_name(record));
    lin_json_add_string(&json, json.root, "message", record->outcome.message);
    lin_json_add_boolean(&json, json.root, "incomplete", record->incomplete);
    add_settings(&json, view->engine);
    json_object *sites = lin_json_add_array(&json, json.root, "sites");
    for (size_t i = 0; i < record->sites.count; i++)
        add_site(&json, sites, view, &record->sites.items[i]);
    add_scripts(&json, record);
    add_notes(&json, "fits", &record->notes[LIN_TOPIC_FITS]);
    add_notes(&json, "searches", &record->notes[LIN_TOPIC_SEARCHES]);
    add_notes(&json, "warnings", &record->notes[LIN_TOPIC_WARNINGS]);
    add_timeline(&json, &record->timeline);
    add_memory(&json, view);
    return lin_json_end(&json);
}
