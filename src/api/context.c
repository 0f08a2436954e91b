#include "api/context.h"

#include "api/options.h"
#include "api/reports.h"
#include "base/clock.h"
#include "base/journal.h"
#include "cpu/cpu.h"
#include "dml/reference_page.h"
#include "dml/systemds_replay.h"
#include "dml/tree_operators.h"
#include "graph/trace.h"
#include "io/whole_file.h"
#include "report/report.h"
#include "trees/bins.h"
#include "trees/codecs.h"

#include <stdlib.h>
#include <string.h>

const char *lin_version(void)
{
    return LIN_VERSION;
}

static lin_status open_context(lin_options chosen, lin_context **out, lin_error *err)
{
    lin_backend host;
    lin_engine *engine = NULL;
    LIN_TRY(lin_cpu_open(&host, err));
    LIN_TRY(lin_engine_new(&chosen.settings, host, NULL, &engine, err));

    lin_engine_set_codecs(engine, lin_tree_codecs);
    lin_status status = lin_register_binning(lin_engine_registry(engine), err);
    if (status == LIN_OK) status = lin_register_tree_operators(lin_engine_registry(engine), err);
    if (status == LIN_OK) *out = malloc(sizeof **out);
    if (!*out) {
        lin_engine_free(engine);
        return status == LIN_OK ? lin_fail_memory(err) : status;
    }
    **out = (lin_context){.engine = engine, .heavy_hitters = chosen.heavy_hitters};
    if (chosen.unused.length > 0)
        lin_engine_warn(engine, "these settings have no effect: %s", chosen.unused.data);
    return LIN_OK;
}

lin_status lin_context_new(const lin_options *options, lin_context **out, lin_error *err)
{
    *out = NULL;
    lin_options chosen = options ? *options : LIN_DEFAULT_OPTIONS;
    if (!chosen.has_communicator) return open_context(chosen, out, err);

    lin_ranks *ranks = NULL;
    LIN_TRY(lin_ranks_join(chosen.communicator, &ranks, err));
    chosen.settings.ranks = ranks;
    lin_status status = lin_ranks_settle(ranks, open_context(chosen, out, err), err);
    if (status == LIN_OK && *out) {
        (*out)->ranks = ranks;
        (*out)->owns_ranks = true;
        return LIN_OK;
    }
    lin_context_free(*out);
    *out = NULL;
    lin_ranks_leave(ranks);
    return status;
}

lin_status lin_context_branch(lin_context *trunk, const lin_options *options, lin_context **out,
                              lin_error *err)
{
    *out = malloc(sizeof **out);
    if (!*out) return lin_fail_memory(err);
    **out = *trunk;
    (*out)->owns_ranks = false;
    const lin_settings *settings =
        options ? &options->settings : lin_engine_settings(trunk->engine);
    lin_status status = lin_engine_new_branch(trunk->engine, settings, &(*out)->engine, err);
    if (status != LIN_OK) {
        free(*out);
        *out = NULL;
    }
    return status;
}

void lin_context_free(lin_context *context)
{
    if (context) lin_engine_free(context->engine);
    if (context && context->owns_ranks) lin_ranks_leave(context->ranks);
    free(context);
}

void lin_context_cancel(lin_context *context)
{
    lin_engine_cancel(context->engine);
}

void lin_context_clear_cache(lin_context *context)
{
    lin_engine_clear_cache(context->engine);
    lin_memory_trim(lin_engine_memory(context->engine));
}

static lin_journal *journal_of(lin_context *context)
{
    return lin_events_journal(lin_engine_events(context->engine));
}

lin_status lin_context_start_recording(lin_context *context, const char *title, lin_error *err)
{
    size_t live[LIN_SIDES];
    for (int side = 0; side < LIN_SIDES; side++)
        live[side] = lin_memory_used(lin_engine_memory(context->engine), side).live;
    return lin_journal_start(journal_of(context), title ? title : "", live, err);
}

void lin_context_stop_recording(lin_context *context, lin_status outcome, const char *message)
{
    lin_journal_stop(journal_of(context), outcome, message);
}

static lin_status write_report(lin_context *context, lin_report report, lin_text *text,
                               lin_error *err)
{
    switch (report) {
    case LIN_REPORT_STATS:
        return lin_report_stats(context->engine, context->heavy_hitters, text, err);
    case LIN_REPORT_STATS_JSON: return lin_report_stats_json(context->engine, text, err);
    case LIN_REPORT_MACHINE: lin_report_machine(context->engine, text); return LIN_OK;
    case LIN_REPORT_OPERATORS: lin_report_operators(context->engine, text); return LIN_OK;
    case LIN_REPORT_BUILTINS:
        dml_describe_builtins(lin_engine_registry(context->engine), text);
        return LIN_OK;
    case LIN_REPORT_PAGE: return lin_report_page(context->engine, text, err);
    case LIN_REPORT_TIMELINE: return lin_report_timeline(context->engine, text, err);
    }
    return lin_fail(err, LIN_ERR_ARGUMENT, "there is no report number %d", (int)report);
}

lin_status lin_context_report(lin_context *context, lin_report report, char **text, lin_error *err)
{
    lin_text written = {0};
    lin_status status = write_report(context, report, &written, err);
    if (status == LIN_OK) status = lin_text_status(&written, err);
    if (status != LIN_OK) lin_text_free(&written);
    *text = written.data;
    return status;
}

lin_status lin_context_save_report(lin_context *context, lin_report report, const char *path,
                                   lin_error *err)
{
    char *text = NULL;
    LIN_TRY(lin_context_report(context, report, &text, err));
    lin_status status = lin_write_whole_file(path, text, strlen(text), err);
    free(text);
    return status;
}

static lin_status replay_own(lin_run *run, const lin_replay_request *request, lin_text *text,
                             lin_error *err)
{
    double started = lin_clock_seconds();
    lin_status status = lin_run_replay(run, request, text, err);
    lin_events_record(
        lin_engine_events(lin_run_engine(run)),
        (lin_event){.kind = LIN_EVENT_EXECUTE, .seconds = lin_clock_seconds() - started});
    return status;
}

lin_status lin_replay(lin_context *context, const char *trace_path, const char *output_path,
                      const char *format, lin_error *err)
{
    lin_run *run = NULL;
    LIN_TRY(lin_run_new(context->engine, &run, err));
    lin_replay_request request = {trace_path, output_path, format};
    lin_text text = {0};
    lin_status status =
        lin_read_file_within(trace_path, LIN_TRACE_MOST_BYTES, "a trace", &text, err);
    lin_span trace = {lin_text_string(&text), lin_text_string(&text) + text.length};
    if (status == LIN_OK)
        status = sds_is_trace(trace) ? sds_replay(run, &request, trace, err)
                                     : replay_own(run, &request, &text, err);
    lin_text_free(&text);
    lin_run_free(run);
    return status;
}
