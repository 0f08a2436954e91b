/* trace_events.c: --trace. Each row of each thread is a track, and each tier a counter. */
#include "base/json_builder.h"
#include "report/inert_json.h"
#include "report/view.h"

#include <stdio.h>
#include <stdlib.h>

enum { PROCESS = 1, MOST_DEPTH = 64 };

/* A slice on its track, in nanoseconds. */
typedef struct placed {
    const lin_slice *slice;
    int track;
    int64_t start, end;
} placed;

/* ---- Order and nesting --------------------------------------------------------------------- */

static int outer_first(const void *left, const void *right)
{
    const placed *a = left, *b = right;
    if (a->track != b->track) return a->track < b->track ? -1 : 1;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    return (a->end < b->end) - (a->end > b->end);
}

/* Viewers need the slices of a track to nest, and coalesced ones may overlap in part. The earlier
 * of two such is cut short. */
static void make_nested(placed *slices, size_t count)
{
    placed *open[MOST_DEPTH];
    int depth = 0;
    for (placed *next = slices; next < slices + count; next++) {
        if (depth > 0 && open[0]->track != next->track) depth = 0;
        while (depth > 0 && (open[depth - 1]->end < next->end || depth == MOST_DEPTH ||
                             open[depth - 1]->end <= next->start)) {
            placed *closed = open[--depth];
            closed->end = LIN_MIN(closed->end, next->start);
        }
        open[depth++] = next;
    }
}

static placed *place_slices(const lin_record *record)
{
    size_t count = record->timeline.count;
    placed *slices = calloc(count + 1, sizeof *slices);
    if (!slices) return NULL;
    for (size_t i = 0; i < count; i++) {
        const lin_slice *slice = &record->timeline.slices[i];
        int row = (int)lin_row_of(&record->sites.items[slice->site]);
        slices[i] =
            (placed){slice, 1 + row * LIN_MOST_TRACKS + slice->track,
                     lin_whole_nanoseconds(slice->start), lin_whole_nanoseconds(slice->end)};
    }
    qsort(slices, count, sizeof *slices, outer_first);
    make_nested(slices, count);
    return slices;
}

/* ---- Events -------------------------------------------------------------------------------- */

typedef struct event {
    lin_json_builder json;
    json_object *arguments;
} event;

static event begin_event(const char *phase, const char *name, int track)
{
    event made = {.json = lin_json_begin()};
    lin_json_add_string(&made.json, made.json.root, "ph", phase);
    lin_json_add_string(&made.json, made.json.root, "name", name);
    lin_json_add_integer(&made.json, made.json.root, "pid", PROCESS);
    if (track > 0) lin_json_add_integer(&made.json, made.json.root, "tid", track);
    made.arguments = lin_json_add_object(&made.json, made.json.root, "args");
    return made;
}

static void add_microseconds(event *to, const char *key, int64_t nanoseconds)
{
    lin_json_add_number(&to->json, to->json.root, key, (double)nanoseconds / 1000);
}

static void write_event(event *made, lin_text *text)
{
    lin_text_add(text, ",\n");
    lin_add_inert_json(text, lin_json_end(&made->json));
}

static void name_track(const lin_record *record, const placed *first, lin_text *text)
{
    char name[64];
    const char *row = lin_row_names[lin_row_of(&record->sites.items[first->slice->site])];
    (void)snprintf(name, sizeof name, "%s, thread %d", row, first->slice->track + 1);
    event naming = begin_event("M", "thread_name", first->track);
    lin_json_add_string(&naming.json, naming.arguments, "name",
                        record->track_count > 1 ? name : row);
    write_event(&naming, text);

    event ordering = begin_event("M", "thread_sort_index", first->track);
    lin_json_add_integer(&ordering.json, ordering.arguments, "sort_index", first->track);
    write_event(&ordering, text);
}

static void add_position(event *to, const lin_record *record, const lin_journal_site *site)
{
    if (site->script == LIN_NO_SCRIPT) return;
    json_object *files = json_object_object_get(record->scripts[site->script].outline, "files");
    json_object *file = files ? json_object_array_get_idx(files, site->file) : NULL;
    if (file)
        lin_json_add(&to->json, to->arguments, "file",
                     json_object_get(json_object_object_get(file, "name")));
    lin_json_add_integer(&to->json, to->arguments, "line", site->line);
}

static void write_slice(const lin_view *view, const placed *where, lin_text *text)
{
    const lin_record *record = view->record;
    const lin_slice *slice = where->slice;
    const lin_journal_site *site = &record->sites.items[slice->site];
    const char *kind = lin_kind_name(site->kind);
    char name[96];
    (void)snprintf(name, sizeof name, "%s%s", site->opcode ? lin_operator_name(view, site) : kind,
                   slice->count > 1 ? " and others" : "");
    bool is_instant = where->start == where->end;
    event made = begin_event(is_instant ? "i" : "X", name, where->track);
    lin_json_builder *json = &made.json;
    lin_json_add_string(json, json->root, "cat", kind);
    add_microseconds(&made, "ts", where->start);
    if (is_instant)
        lin_json_add_string(json, json->root, "s", "t");
    else
        add_microseconds(&made, "dur", where->end - where->start);

    add_position(&made, record, site);
    if (slice->bytes > 0)
        lin_json_add_integer(json, made.arguments, "bytes", (int64_t)slice->bytes);
    if (slice->count > 1)
        lin_json_add_integer(json, made.arguments, "count", (int64_t)slice->count);
    if (lin_row_of(site) == LIN_ROW_EVICTIONS)
        lin_json_add_string(json, made.arguments, "from", site->side == LIN_HOST ? "host" : "GPU");
    if (lin_row_of(site) == LIN_ROW_REUSE)
        lin_json_add_number(json, made.arguments, "modelled_seconds_saved", slice->busy);
    else if (slice->count > 1)
        lin_json_add_number(json, made.arguments, "busy_seconds", slice->busy);
    write_event(&made, text);
}

static void write_counter(const char *name, double seconds, size_t bytes, lin_text *text)
{
    event made = begin_event("C", name, 0);
    add_microseconds(&made, "ts", lin_whole_nanoseconds(seconds));
    lin_json_add_integer(&made.json, made.arguments, "bytes", (int64_t)bytes);
    write_event(&made, text);
}

static void write_levels(const lin_view *view, lin_side side, lin_text *text)
{
    static const char *const held[] = {"Host memory", "GPU memory"};
    static const char *const budget[] = {"Host budget", "GPU budget"};
    const lin_levels *levels = &view->record->levels[side];
    if (view->budgets[side] == 0) return;
    write_counter(budget[side], 0, view->budgets[side], text);
    for (size_t i = 0; i < levels->count; i++)
        if (i == 0 || levels->buckets[i].most != levels->buckets[i - 1].most)
            write_counter(held[side], (double)i * levels->width, levels->buckets[i].most, text);
    double end = LIN_MIN((double)levels->count * levels->width, view->record->seconds);
    write_counter(held[side], end, levels->now, text);
}

static json_object *describe_run(const lin_record *record)
{
    lin_json_builder json = lin_json_begin();
    lin_json_add_string(&json, json.root, "outcome", lin_outcome_name(record));
    lin_json_add_string(&json, json.root, "message", record->outcome.message);
    lin_json_add_boolean(&json, json.root, "incomplete", record->incomplete);
    lin_json_add_number(&json, json.root, "coalesced_within_seconds", record->timeline.grain);
    return lin_json_end(&json);
}

static lin_status write_trace(const lin_view *view, lin_text *text, lin_error *err)
{
    const lin_record *record = view->record;
    placed *slices = place_slices(record);
    if (!slices) return lin_fail_memory(err);

    event process = begin_event("M", "process_name", 0);
    lin_json_add_string(&process.json, process.arguments, "name", record->title);
    lin_text_add(text, "{\"traceEvents\":[\n");
    lin_add_inert_json(text, lin_json_end(&process.json));
    for (size_t i = 0; i < record->timeline.count; i++) {
        if (i == 0 || slices[i].track != slices[i - 1].track) name_track(record, &slices[i], text);
        write_slice(view, &slices[i], text);
    }
    free(slices);
    for (int side = 0; side < LIN_SIDES; side++)
        write_levels(view, side, text);
    lin_text_add(text, "\n],\"displayTimeUnit\":\"ms\",\"otherData\":");
    lin_add_inert_json(text, describe_run(record));
    lin_text_add(text, "}\n");
    return LIN_OK;
}

lin_status lin_report_timeline(lin_engine *engine, lin_text *text, lin_error *err)
{
    return lin_view_write(engine, write_trace, text, err);
}
