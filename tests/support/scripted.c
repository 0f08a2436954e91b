#include "support/scripted.h"

#include "api/reports.h"
#include "cpu/cpu.h"
#include "support/check.h"
#include "support/test_device.h"

lin_context *scripted_context(lin_settings settings)
{
    lin_backend host;
    lin_engine *engine = NULL;
    CHECK(lin_cpu_open(&host, &err));
    CHECK(lin_engine_new(&settings, host, test_device_open, &engine, &err));
    lin_context *context = malloc(sizeof *context);
    if (!context) abort();
    *context = (lin_context){.engine = engine};
    return context;
}

lin_status scripted_run(lin_context *context, const char *text, double *result, lin_error *err)
{
    lin_script *script = NULL;
    LIN_TRY(lin_script_from_text(context, text, &script, err));
    lin_status status = lin_script_keep(script, "result", err);
    if (status == LIN_OK) status = lin_script_run(script, err);
    if (status == LIN_OK) status = lin_script_get_number(script, "result", result, err);
    lin_script_free(script);
    return status;
}

uint64_t scripted_runs(lin_context *context, const char *opcode)
{
    lin_hitter *hitters = NULL;
    size_t count = 0;
    CHECK(lin_heavy_hitters(context->engine, &hitters, &count, &err));
    uint64_t runs = 0;
    for (size_t i = 0; i < count; i++)
        if (strcmp(hitters[i].opcode, opcode) == 0) runs += hitters[i].count;
    free(hitters);
    return runs;
}
