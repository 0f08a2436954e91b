/* outputs.c: values that leave for files, and the traces beside them. */
#include "base/clock.h"
#include "engine/leaves.h"
#include "engine/rank_team.h"
#include "engine/storage.h"
#include "engine/sweep.h"
#include "graph/trace.h"
#include "graph/trace_loops.h"
#include "io/output.h"

/* `scalar` is NULL for a matrix. The trace stays empty if none is wanted. */
static lin_status make_trace(const lin_run *run, const lin_file *file, const lin_node *node,
                             const lin_scalar *scalar, lin_text *trace, lin_error *err)
{
    if (!run->engine->settings.trace || lin_output_is_stream(file->path)) return LIN_OK;
    lin_text output = {0};
    lin_text_add(&output, "output");
    lin_trace_add_field(&output, scalar ? lin_trace_type_name(scalar->type) : "MATRIX");
    lin_trace_add_options(&output, file);

    lin_status status = lin_text_status(&output, err);
    if (status == LIN_OK) status = lin_trace_write(output.data, node, scalar, trace, err);
    if (status == LIN_OK && run->engine->settings.compact_traces)
        status = lin_trace_fold(trace, err);
    lin_text_free(&output);
    return status;
}

/* A finished node, on its way through the host. */
typedef struct walk {
    lin_run *run;
    lin_node *node;
    lin_rows_fn *visit;
    void *job;
} walk;

static lin_status visit_range(void *user, lin_task *task, int64_t first_row, const lin_tile *inputs,
                              const lin_tile *outputs, lin_error *err)
{
    (void)task, (void)outputs;
    const walk *rows = user;
    return rows->visit(rows->job, first_row, inputs[0], err);
}

static lin_status walk_rows(void *matrix, lin_rows_fn *visit, void *job, lin_error *err)
{
    walk *rows = matrix;
    lin_node *node = rows->node;
    if (lin_is_sharded(node->value))
        return lin_team_walk(rows->run->engine->team, node->value, visit, job, err);
    rows->visit = visit;
    rows->job = job;
    lin_task task = lin_task_begin(rows->run->engine, LIN_HOST, node->where);
    lin_sweep sweep = {.rows = node->shape.rows,
                       .inputs = {{node, !node->is_literal}},
                       .input_count = 1,
                       .run = visit_range,
                       .user = rows};
    return lin_sweep_rows(rows->run, &task, &sweep, NULL, err);
}

/* Asking for the cells tells placement where they are wanted, but needs room for them all. */
static lin_status finish_for_host(lin_run *run, lin_node *node, lin_error *err)
{
    bool may_be_sparse = node->state == LIN_PENDING ? lin_meets_sparse(node) : node->is_sparse;
    if (may_be_sparse || run->engine->team ||
        lin_is_large(lin_engine_blocking(run->engine), lin_node_bytes(node)))
        return lin_run_evaluate(run, &node, 1, err);
    lin_cells cells;
    LIN_TRY(lin_run_cells(run, node, &cells, err));
    lin_cells_release(&cells);
    return LIN_OK;
}

static lin_status write_cells(lin_run *run, lin_node *node, const lin_io *io, const lin_file *file,
                              const char *trace, lin_error *err)
{
    if (!node->is_sparse) {
        lin_rows matrix = {node->shape.rows, node->shape.cols, walk_rows,
                           .matrix = &(walk){.run = run, .node = node}};
        return lin_write_matrix(io, file, &matrix, trace, err);
    }
    lin_csr csr;
    LIN_TRY(lin_sparse_pin(node->value, LIN_HOST, LIN_READ, &csr, err));
    lin_rows matrix = lin_rows_of_csr(&csr);
    lin_status status = lin_write_matrix(io, file, &matrix, trace, err);
    lin_sparse_unpin(node->value, LIN_HOST);
    return status;
}

lin_status lin_run_write(lin_run *run, lin_node *node, const lin_file *file, lin_position where,
                         lin_error *err)
{
    lin_engine *engine = run->engine;
    LIN_TRY(lin_run_settle(run, err));
    LIN_TRY(finish_for_host(run, node, err));
    double started = lin_clock_seconds();
    lin_io io = {.memory = engine->memory, .threads = engine->threads, .origin = where};
    lin_text trace = {0};
    lin_status status = make_trace(run, file, node, NULL, &trace, err);
    if (status == LIN_OK) status = write_cells(run, node, &io, file, trace.data, err);
    lin_text_free(&trace);
    LIN_TRY(status);
    lin_events_record(engine->events, (lin_event){.kind = LIN_EVENT_OPERATOR,
                                                  .where = where,
                                                  .opcode = "write",
                                                  .seconds = lin_clock_seconds() - started});
    return LIN_OK;
}

lin_status lin_run_write_scalar(lin_run *run, const lin_scalar *scalar, const lin_node *source,
                                const lin_file *file, lin_error *err)
{
    LIN_TRY(lin_run_settle(run, err));
    lin_text trace = {0};
    lin_status status = make_trace(run, file, source, scalar, &trace, err);
    if (status == LIN_OK) status = lin_write_scalar(file, scalar, trace.data, err);
    lin_text_free(&trace);
    return status;
}
