/* outputs.c: values that leave for files, and the traces beside them. */
#include "base/clock.h"
#include "engine/leaves.h"
#include "engine/state.h"
#include "graph/trace.h"
#include "io/output.h"
#include "io/whole_file.h"

/* `scalar` is NULL for a matrix. */
static lin_status write_trace(const lin_run *run, const lin_file *file, const lin_node *node,
                              const lin_scalar *scalar, lin_error *err)
{
    if (!run->engine->settings.trace || lin_output_is_stream(file->path)) return LIN_OK;
    lin_text output = {0}, trace = {0}, path = {0};
    lin_text_add(&output, "output");
    lin_trace_add_field(&output, scalar ? lin_trace_type_name(scalar->type) : "MATRIX");
    lin_trace_add_options(&output, file);
    lin_text_printf(&path, "%s.lineage", file->path);

    lin_status status = output.failed || path.failed ? lin_fail_memory(err) : LIN_OK;
    if (status == LIN_OK) status = lin_trace_write(output.data, node, scalar, &trace, err);
    if (status == LIN_OK) status = lin_write_whole_file(path.data, trace.data, trace.length, err);
    lin_text_free(&output);
    lin_text_free(&trace);
    lin_text_free(&path);
    return status;
}

lin_status lin_run_write(lin_run *run, lin_node *node, const lin_file *file, lin_position where,
                         lin_error *err)
{
    lin_engine *engine = run->engine;
    lin_cells cells;
    LIN_TRY(lin_run_settle(run, err));
    LIN_TRY(lin_run_cells(run, node, &cells, err));
    double started = lin_clock_seconds();
    lin_status status =
        lin_write_matrix(&(lin_io){engine->memory, engine->threads, where}, file, &cells.tile, err);
    lin_cells_release(&cells);
    if (status != LIN_OK) return status;
    lin_events_record(engine->events, (lin_event){.kind = LIN_EVENT_OPERATOR,
                                                  .where = where,
                                                  .opcode = "write",
                                                  .seconds = lin_clock_seconds() - started});
    return write_trace(run, file, node, NULL, err);
}

lin_status lin_run_write_scalar(lin_run *run, const lin_scalar *scalar, const lin_node *source,
                                const lin_file *file, lin_error *err)
{
    LIN_TRY(lin_run_settle(run, err));
    LIN_TRY(lin_write_scalar(file, scalar, err));
    return write_trace(run, file, source, scalar, err);
}
