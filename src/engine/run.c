#include "base/clock.h"
#include "base/journal.h"
#include "engine/cost.h"
#include "engine/kernels.h"
#include "engine/passes.h"
#include "engine/rank_steps.h"
#include "engine/views.h"

#include <stdlib.h>

static lin_status start_wanted_device(lin_engine *engine, lin_error *err)
{
    lin_engine *shard = NULL;
    for (int i = 0;
         engine->settings.device == LIN_DEVICE_ALWAYS && i < engine->settings.device_count; i++)
        LIN_TRY(lin_engine_shard(engine, i, &shard, err));
    if (engine->settings.device == LIN_DEVICE_PREFER &&
        engine->device_state == LIN_DEVICE_UNTRIED) {
        lin_error absent;
        if (lin_engine_start_device(engine, &absent) != LIN_OK)
            lin_engine_warn(engine, "%s; running on the CPU", absent.message);
    }
    return LIN_OK;
}

static lin_status new_run(lin_engine *engine, unsigned cancels, lin_run **out, lin_error *err)
{
    *out = NULL;
    lin_run *run = calloc(1, sizeof *run);
    if (!run) return lin_fail_memory(err);
    run->engine = engine;
    run->cancels = cancels;

    lin_find_rewrite_ops(run);

    const lin_settings *settings = &engine->settings;
    lin_graph_settings wanted = {.reuse = !settings->no_reuse,
                                 .trace = settings->trace,
                                 .dense_only = settings->no_sparse,
                                 .single_precision = settings->single_precision &&
                                                     settings->device != LIN_DEVICE_NEVER};
    lin_status status = lin_graph_new(wanted, &run->graph, err);
    if (status == LIN_OK)
        *out = run;
    else
        lin_run_free(run);
    return status;
}

lin_status lin_run_new(lin_engine *engine, lin_run **out, lin_error *err)
{
    *out = NULL;
    unsigned cancels = engine->root->cancels;
    double started = lin_clock_seconds();
    LIN_TRY(start_wanted_device(engine, err));
    lin_events_record(engine->events, (lin_event){.kind = LIN_EVENT_EXECUTE,
                                                  .seconds = lin_clock_seconds() - started});
    return new_run(engine, cancels, out, err);
}

lin_status lin_run_new_worker(lin_run *lead, lin_run **out, lin_error *err)
{
    return new_run(lead->engine, lead->cancels, out, err);
}

void lin_run_free(lin_run *run)
{
    if (!run) return;
    lin_report_tallies(run);
    lin_graph_free(run->graph);
    free(run->plan.items);
    free(run->turns.items);
    free(run->path.items);
    lin_forget_groupings(run);
    free(run->fusion.compiled.items);
    free(run);
}

lin_engine *lin_run_engine(lin_run *run)
{
    return run->engine;
}

lin_graph *lin_run_graph(lin_run *run)
{
    return run->graph;
}

/* ---- Evaluation ---------------------------------------------------------------------------- */

static lin_status decide(lin_run *run, lin_error *err)
{
    if (run->engine->team) lin_expect_ranks(run);
    lin_claim_for_cache(run);
    LIN_TRY(lin_preview_fusion(run, err));
    lin_place(run);
    LIN_TRY(lin_fuse(run, err));
    lin_admit(run);
    return LIN_OK;
}

static lin_status take_turns(lin_run *run, lin_error *err)
{
    for (size_t i = 0; i < run->turns.count && !run->plan_is_stale; i++) {
        lin_turn turn = run->turns.items[i];
        LIN_TRY(lin_run_check_cancel(run, err));
        LIN_TRY(turn.group ? lin_execute_group(run, turn.step, turn.group, err)
                           : lin_execute(run, turn.step, err));
    }
    return LIN_OK;
}

/* A recording saves the host's time alone, and holding launches back would keep the device idle
 * while the host computes. */
static bool is_bound_by_launches(const lin_run *run)
{
    const double short_step_seconds = 25e-6;
    lin_cost total = {0};
    for (size_t i = 0; i < run->plan.count; i++) {
        const lin_step *step = &run->plan.items[i];
        if (step->meets_sparse) return false;
        if (step->side == LIN_HOST && !(step->node->op->flags & LIN_OP_VIEW)) return false;
        total.bytes += step->cost.bytes;
        total.cell_flops += step->cost.cell_flops;
        total.product_flops += step->cost.product_flops;
    }
    return lin_device_seconds(total, run->engine->backends[LIN_DEVICE].rates) <
           short_step_seconds * (double)run->turns.count;
}

static lin_status run_plan(lin_run *run, lin_error *err)
{
    const lin_engine *engine = run->engine;
    lin_recorder *recorder =
        engine->device_state == LIN_DEVICE_READY ? engine->backends[LIN_DEVICE].recorder : NULL;
    if (!recorder || !run->plan_is_replay || engine->settings.no_graphs ||
        !is_bound_by_launches(run))
        return take_turns(run, err);

    lin_recorder_hold(recorder);
    lin_status status = take_turns(run, err);
    lin_journal *journal = lin_events_recording(engine->events);
    double started = journal ? lin_clock_seconds() : 0;
    lin_status released = lin_recorder_release(recorder, &run->tallies.graphs_launched.count,
                                               status == LIN_OK ? err : NULL);
    if (journal) lin_journal_add_stage(journal, "launch", LIN_DEVICE, started);
    return status == LIN_OK ? released : status;
}

static lin_status evaluate(lin_run *run, lin_node *const *roots, size_t count, bool for_host,
                           lin_error *err)
{
    do {
        run->plan_is_stale = false;
        lin_status status = lin_plan(run, roots, count, err);
        if (run->plan.count == 0) return status;
        for (size_t i = 0; for_host && i < count; i++)
            if (roots[i]->step) lin_step_of(run, roots[i])->wanted_on[LIN_HOST] = true;
        if (status == LIN_OK) status = decide(run, err);
        /* From here on a node may be freed as soon as its last consumer has run. */
        for (size_t i = 0; i < run->plan.count; i++)
            run->plan.items[i].node->step = 0;
        LIN_TRY(status);
        LIN_TRY(run_plan(run, err));
    } while (run->plan_is_stale);
    if (run->trips_left == 0) lin_report_tallies(run);
    return LIN_OK;
}

lin_status lin_run_evaluate(lin_run *run, lin_node *const *nodes, size_t count, lin_error *err)
{
    return evaluate(run, nodes, count, false, err);
}

lin_status lin_run_apply(lin_run *run, const lin_operation *operation, lin_node **out,
                         lin_error *err)
{
    LIN_TRY(lin_graph_apply(run->graph, operation, out, err));
    if ((*out)->shape.rows != LIN_UNKNOWN) return LIN_OK;
    lin_status status = evaluate(run, out, 1, false, err);
    if (status != LIN_OK) {
        lin_node_release(*out);
        *out = NULL;
    }
    return status;
}

static lin_status borrow_on_host(lin_run *run, lin_node *node, lin_loan *out, lin_error *err)
{
    LIN_TRY(evaluate(run, &node, 1, true, err));
    if (node->shape.rows == LIN_UNKNOWN) return lin_fail(err, LIN_ERR_TYPE, "expected a matrix");
    lin_value *whole = NULL;
    LIN_TRY(lin_node_whole(run, node, LIN_HOST, &whole, err));
    if (whole->count == 0) return lin_value_pin(whole, LIN_HOST, LIN_READ, &out->tile, err);
    lin_task task = {.engine = run->engine, .side = LIN_HOST, .where = node->where};
    return lin_task_borrow(&task, whole->blocks, out, err);
}

lin_status lin_run_number(lin_run *run, lin_node *node, double *out, lin_error *err)
{
    if (node->is_literal) {
        *out = node->params[0].real;
        return LIN_OK;
    }
    if (node->shape.rows != 1 || node->shape.cols != 1)
        return lin_fail(err, LIN_ERR_SHAPE, "expected a matrix of one cell");
    lin_cells cells;
    LIN_TRY(lin_run_cells(run, node, &cells, err));
    *out = *cells.tile.data;
    lin_cells_release(&cells);
    return LIN_OK;
}

lin_status lin_run_cells(lin_run *run, lin_node *node, lin_cells *out, lin_error *err)
{
    *out = (lin_cells){0};
    lin_loan loan = {0};
    LIN_TRY(borrow_on_host(run, node, &loan, err));
    *out = (lin_cells){loan.tile, loan.buffer};
    return LIN_OK;
}

void lin_cells_release(lin_cells *cells)
{
    lin_loan_release(&(lin_loan){.buffer = cells->owner, .side = LIN_HOST});
    *cells = (lin_cells){0};
}

/* ---- Order and progress -------------------------------------------------------------------- */

lin_status lin_run_settle(lin_run *run, lin_error *err)
{
    for (;;) {
        size_t count = 0;
        lin_node *const *fallible = lin_graph_fallible(run->graph, &count);
        if (count == 0) return LIN_OK;
        lin_node *oldest = lin_node_retain(fallible[0]);
        lin_status status = evaluate(run, &oldest, 1, false, err);
        lin_node_release(oldest);
        if (status != LIN_OK) return status;
    }
}

lin_status lin_run_wait(lin_run *run, lin_error *err)
{
    for (int i = 0; lin_engine_device(run->engine) && i < run->engine->settings.device_count; i++) {
        lin_engine *shard = NULL;
        LIN_TRY(lin_engine_shard(run->engine, i, &shard, err));
        const lin_device *device = lin_engine_device(shard);
        double started = lin_clock_seconds();
        LIN_TRY(device->wait_all(device->state, err));
        lin_journal_add_stage(lin_events_recording(run->engine->events), "wait", LIN_DEVICE,
                              started);
    }
    return LIN_OK;
}

void lin_run_set_trips_left(lin_run *run, double trips, double loop_length)
{
    run->trips_left = trips;
    run->loop_length = loop_length;
    run->trip++;
    run->trip_serial = lin_graph_last_serial(run->graph);
}

double lin_run_work(const lin_run *run)
{
    return run->work;
}

lin_status lin_run_check_cancel(lin_run *run, lin_error *err)
{
    if (atomic_load_explicit(&run->engine->root->cancels, memory_order_relaxed) == run->cancels)
        return LIN_OK;
    return lin_fail(err, LIN_ERR_CANCELLED, "interrupted");
}

lin_position lin_run_fault(const lin_run *run)
{
    return run->fault;
}
