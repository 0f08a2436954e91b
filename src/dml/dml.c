#include "dml/dml.h"

#include "base/clock.h"
#include "dml/interpreter.h"
#include "dml/outline.h"

static lin_status compile(dml_program *program, lin_error *err)
{
    const lin_dml_job *job = program->job;
    dml_file script = {
        .name = job->name, .text = job->length ? job->text : "", .length = job->length};
    LIN_TRY(dml_add_file(program, script, err));
    return dml_compile(program, err);
}

static void record_since(lin_engine *engine, lin_event_kind kind, double start)
{
    lin_events_record(lin_engine_events(engine),
                      (lin_event){.kind = kind, .seconds = lin_clock_seconds() - start});
}

lin_status lin_dml_run(lin_run *run, const lin_dml_job *job, lin_error *err)
{
    lin_engine *engine = lin_run_engine(run);
    dml_program program = {.job = job,
                           .registry = lin_engine_registry(engine),
                           .builtin_path = lin_engine_settings(engine)->builtin_path,
                           .lock = PTHREAD_MUTEX_INITIALIZER};

    double start = lin_clock_seconds();
    lin_status status = compile(&program, err);
    record_since(engine, LIN_EVENT_COMPILE, start);

    dml_outline outline = dml_outline_begin(&program, engine);
    if (status == LIN_OK) {
        start = lin_clock_seconds();
        status = dml_interpret(&program, run, err);
        record_since(engine, LIN_EVENT_EXECUTE, start);
    }
    dml_outline_end(outline, &program);
    dml_program_free(&program);
    return status;
}
