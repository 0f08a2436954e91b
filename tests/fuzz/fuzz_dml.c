/* Compiles a script and runs it, without letting it touch a file outside the scratch folder. */
#include "dml/builtins.h"
#include "dml/interpreter.h"
#include "fuzz/bounded.h"

#include <string.h>

static const char library[] = "source('lib') as self\n"
                              "twice = function(Double x) return (Double y) { y = 2 * x }\n";

static lin_status refuse_file(dml_machine *m, const dml_invocation *in)
{
    return lin_fail(m->err, LIN_ERR_IO, "%s is kept from files", in->call->name);
}

static lin_status small_frame(dml_machine *m, const dml_invocation *in)
{
    LIN_TRY(check_small(in->given[1]->integer, in->given[2]->integer, m->err));
    return dml_find_builtin("frame")->run(m, in);
}

/* An eval can add only the library's functions, and none of those has a file. */
static void confine(dml_program *program)
{
    static struct {
        const char *name;
        lin_status (*run)(dml_machine *m, const dml_invocation *in);
        dml_builtin row;
    } stand_ins[] = {{"read", .run = refuse_file},
                     {"write", .run = refuse_file},
                     {"transformmeta", .run = refuse_file},
                     {"frame", .run = small_frame}};
    for (size_t i = 0; i < program->calls.count; i++) {
        dml_call *call = program->calls.items[i];
        for (size_t k = 0; call->builtin && k < LIN_COUNT(stand_ins); k++) {
            if (strcmp(call->builtin->name, stand_ins[k].name) != 0) continue;
            stand_ins[k].row = *call->builtin;
            stand_ins[k].row.run = stand_ins[k].run;
            call->builtin = &stand_ins[k].row;
        }
    }
}

static bool mentions(const uint8_t *data, size_t size, const char *word)
{
    return memmem(data, size, word, strlen(word)) != NULL;
}

static lin_status compile_and_run(lin_engine *engine, const lin_dml_job *job, lin_error *err)
{
    dml_program program = {.job = job,
                           .registry = lin_engine_registry(engine),
                           .builtin_path = "",
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    dml_file script = {.name = job->name, .text = job->text, .length = job->length};
    lin_run *run = NULL;
    lin_status status = dml_add_file(&program, script, err);
    if (status == LIN_OK) status = dml_compile(&program, err);
    if (status == LIN_OK) status = lin_run_new(engine, &run, err);
    if (status == LIN_OK) {
        confine(&program);
        status = dml_interpret(&program, run, err);
    }
    lin_run_free(run);
    dml_program_free(&program);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (mentions(data, size, "source") &&
        (mentions(data, size, "/") || mentions(data, size, "setwd")))
        return 0;
    if (!bounded) fuzz_file("lib", library, strlen(library));

    const lin_dml_argument arguments[] = {{"1", "3"}, {"x", "0.5"}, {"s", "'a\\n'"}};
    lin_dml_job job = {.name = "script",
                       .text = (const char *)data,
                       .length = size,
                       .arguments = arguments,
                       .argument_count = LIN_COUNT(arguments)};
    lin_error err = {0};
    lin_status status = compile_and_run(begin_bounded()->engine, &job, &err);
    end_bounded();
    if (!fuzz_succeeded(status, &err)) FUZZ_EXPECT(err.line > 0 && err.column > 0);
    return 0;
}
