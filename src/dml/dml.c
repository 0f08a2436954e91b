#include "dml/dml.h"

#include "base/clock.h"
#include "dml/interpreter.h"

static lin_status compile(dml_program *program, const lin_registry *registry, lin_error *err)
{
    LIN_TRY(dml_parse(program, err));
    LIN_TRY(dml_check(program, registry, err));
    LIN_TRY(dml_mark_deaths(program, err));
    return dml_identify_functions(program, err);
}

static void record_since(lin_engine *engine, lin_event_kind kind, double start)
{
    lin_events_record(lin_engine_events(engine),
                      (lin_event){.kind = kind, .seconds = lin_clock_seconds() - start});
}

lin_status lin_dml_run(lin_run *run, const lin_dml_job *job, lin_error *err)
{
    lin_engine *engine = lin_run_engine(run);
    dml_program program = {.job = job};

    double start = lin_clock_seconds();
    lin_status status = compile(&program, lin_engine_registry(engine), err);
    record_since(engine, LIN_EVENT_COMPILE, start);

    if (status == LIN_OK) {
        start = lin_clock_seconds();
        status = dml_interpret(&program, run, err);
        record_since(engine, LIN_EVENT_EXECUTE, start);
    }
    dml_program_free(&program);
    return status;
}
