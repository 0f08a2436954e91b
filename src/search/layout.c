#include "search/layout.h"

#include "search/subset.h"

#include <math.h>

/* A small fit waits on launches and read-backs, so several fill a GPU better than one. */
enum { FEWEST_DEVICE_LANES = 2, MOST_DEVICE_LANES = 8 };
static const double cells_that_fill_a_device = 400e6, cells_for_each_thread = 8e6;

enum { FEWEST_BATCH_ROWS = 16 };
static const double most_batch_bytes = 64 << 20;

static double stored_cells(const lin_table *table)
{
    const int64_t *starts = table->row_starts;
    return starts ? (double)(starts[table->rows] - starts[0])
                  : (double)table->rows * (double)table->cols;
}

static size_t span_bytes(const lin_table *table)
{
    return (size_t)((table->rows - 1) * table->stride + table->cols) * lin_cell_size(table);
}

static lin_status choose_side(lin_layout *layout, const lin_workload *work, lin_error *err)
{
    const lin_table *table = &work->data->table;
    double levels = 0;
    for (size_t i = 0; i < work->plan->count; i++)
        levels += work->folds * work->plan->families[i].levels;
    double steps = levels * (stored_cells(table) / 2 + 4 * (double)table->rows);
    double host = (levels * 20e-6 + steps / 1e9) / lin_engine_settings(layout->engine)->threads;
    if (table->on_device) LIN_TRY(lin_engine_start_device(layout->engine, err));
    return lin_choose_side(layout->engine, table->on_device ? INFINITY : host,
                           levels * 40e-6 / MOST_DEVICE_LANES + steps / 500e9, &layout->side, err);
}

/* By model: a fold's cells, the space to cut them, bins, gradients and histograms. */
static double lane_bytes(const lin_workload *work)
{
    const lin_table *table = &work->data->table;
    double cells = stored_cells(table), most = 0;
    for (size_t i = 0; i < work->plan->count; i++) {
        const lin_tree_params *params =
            &work->candidates->items[*work->plan->families[i].members].params;
        double bins = fmin(cells, (double)table->cols * params->max_bin);
        double histograms = 16 * bins * lin_most_leaves(params, &work->data->targets);
        double row = 48 + 24.0 * lin_trees_per_round(params, &work->data->targets);
        most = fmax(most, fmin(4 * histograms, 0x1p32) + row * (double)table->rows);
    }
    return most + cells * (double)(lin_cell_size(table) + (table->row_starts ? 16 : 10));
}

static int wanted_lanes(const lin_layout *layout, const lin_workload *work)
{
    double cells = fmax(stored_cells(&work->data->table), 1);
    double threads = lin_engine_settings(layout->engine)->threads, lanes = work->jobs;
    if (lanes == 0 && layout->side == LIN_HOST)
        lanes = threads / ceil(cells / cells_for_each_thread);
    if (lanes == 0) {
        double each = fmax(floor(cells_that_fill_a_device / cells), FEWEST_DEVICE_LANES);
        lanes = fmin(threads, layout->places * fmin(each, MOST_DEVICE_LANES));
    }
    return (int)fmax(1, fmin(lanes, (double)work->plan->count * work->folds));
}

/* What the engine can spare on a side, once cached results have given way to `wanted` bytes. */
static double make_room(lin_engine *engine, lin_side side, double wanted)
{
    lin_memory *memory = lin_engine_memory(engine);
    for (;;) {
        lin_memory_usage used = lin_memory_used(memory, side);
        if ((double)(used.live + used.pooled) + wanted > (double)used.budget) {
            if (used.live + (size_t)wanted > used.budget &&
                lin_cache_reclaim(lin_engine_cache(engine), side))
                continue;
            lin_memory_trim(memory);
            used.pooled = 0;
        }
        return fmax(0, (double)used.budget - (double)(used.live + used.pooled));
    }
}

static lin_status move_table(lin_layout *layout, int place, lin_engine *engine, lin_side side,
                             lin_error *err)
{
    lin_table *table = &layout->data[place].table;
    lin_workspace *space = &layout->copies[place];
    void *copy = NULL;
    *space = lin_workspace_open(engine, side);
    LIN_TRY(lin_workspace_take(space, span_bytes(table), &copy, err));
    LIN_TRY(lin_memory_send(lin_engine_memory(engine), side, copy, table->cells, span_bytes(table),
                            LIN_NOWHERE, err));
    table->cells = copy;
    table->on_device = side == LIN_DEVICE;
    /* The lanes have queues of their own, which would not wait for this one. */
    const lin_device *device = lin_engine_device(engine);
    return device->wait_all(device->state, err);
}

/* Without room for the table and one lane, folds are gathered on the host, and training pages. */
static lin_status furnish_device(lin_layout *layout, int place, double lane, double *room,
                                 lin_error *err)
{
    const lin_table *table = &layout->data[place].table;
    lin_engine *engine = NULL;
    LIN_TRY(lin_engine_shard(layout->engine, place, &engine, err));
    bool stays = table->on_device || table->row_starts || layout->gathering.source;
    double upload = stays ? 0 : (double)span_bytes(table);
    *room = make_room(engine, LIN_DEVICE, upload + lane);
    if (*room < upload + lane)
        return table->on_device ? move_table(layout, place, engine, LIN_HOST, err) : LIN_OK;
    if (upload == 0) return LIN_OK;
    lin_status status = move_table(layout, place, engine, LIN_DEVICE, err);
    *room = make_room(engine, LIN_DEVICE, 0);
    return status == LIN_ERR_MEMORY ? LIN_OK : status;
}

static int64_t batch_rows(const lin_table *table, double room)
{
    double bytes =
        stored_cells(table) * (double)(lin_cell_size(table) + (table->row_starts ? 4 : 0));
    if (table->on_device || bytes <= room / 2) return 0;
    return (int64_t)ceil(fmin(room / 16, most_batch_bytes) / bytes * (double)table->rows) +
           FEWEST_BATCH_ROWS;
}

lin_status lin_layout_open(lin_layout *layout, lin_engine *engine, const lin_workload *work,
                           lin_error *err)
{
    *layout = (lin_layout){.engine = engine, .places = 1, .gathering.source = work->source};
    LIN_TRY(choose_side(layout, work, err));
    bool on_device = layout->side == LIN_DEVICE;
    if (on_device && !work->data->table.on_device)
        layout->places = lin_engine_settings(engine)->device_count;
    int lanes = wanted_lanes(layout, work);
    layout->places = LIN_MIN(layout->places, lanes);

    double lane = lane_bytes(work), device_room = INFINITY;
    for (int place = 0; place < layout->places; place++) {
        double room = INFINITY;
        layout->data[place] = *work->data;
        if (on_device) LIN_TRY(furnish_device(layout, place, lane, &room, err));
        device_room = fmin(device_room, room);
    }
    double host_lane = layout->data[0].table.on_device ? 64 * (double)work->data->table.rows : lane;
    double host_room = make_room(engine, LIN_HOST, host_lane);
    double affordable =
        fmin(host_room / host_lane, layout->places * fmax(1, floor(device_room / lane)));
    layout->lanes = (int)fmax(1, fmin(lanes, affordable));
    /* A source may fill the budget, but goes to disk to make room. */
    double yielded = work->source ? (double)lin_engine_settings(engine)->host_budget / 4 : 0;
    layout->gathering.batch_rows = batch_rows(&layout->data[0].table, fmax(host_room, yielded));

    /* A budget of 0 would mean the default. */
    int crowd = (layout->lanes - 1) / layout->places + 1;
    layout->room[LIN_HOST] = (size_t)(host_room / layout->lanes) + 1;
    layout->room[LIN_DEVICE] = on_device ? (size_t)(device_room / crowd) + 1 : 0;
    return LIN_OK;
}

void lin_layout_close(lin_layout *layout)
{
    for (int place = 0; place < layout->places; place++)
        lin_workspace_release(&layout->copies[place], 0);
}

bool lin_layout_is_shared(const lin_layout *layout)
{
    return layout->side == LIN_HOST || layout->lanes == 1;
}

lin_status lin_layout_new_lane(const lin_layout *layout, int lane, lin_output_fn *output,
                               void *user, lin_engine **out, lin_error *err)
{
    lin_settings settings = *lin_engine_settings(layout->engine);
    int threads = settings.threads / layout->lanes + (lane < settings.threads % layout->lanes);
    settings.threads = LIN_MAX(threads, 1);
    settings.device = layout->side == LIN_DEVICE ? LIN_DEVICE_ALWAYS : LIN_DEVICE_NEVER;
    settings.output = output;
    settings.output_user = user;
    if (lin_layout_is_shared(layout))
        return lin_engine_new_branch(layout->engine, &settings, out, err);

    lin_lane_settings own = {.device = settings.device,
                             .ordinal = settings.device_ordinals[lane % layout->places],
                             .host_budget = layout->room[LIN_HOST],
                             .device_budget = layout->room[LIN_DEVICE],
                             /* It caches only what its next fits want. */
                             .cache_budget = layout->room[LIN_HOST] + layout->room[LIN_DEVICE],
                             .threads = settings.threads,
                             .output = output,
                             .output_user = user};
    return lin_engine_new_lane(layout->engine, &own, out, err);
}
