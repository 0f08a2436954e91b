#include "support/test_launches.h"

#include "base/vector.h"
#include "graph/fused.h"

#include <stdlib.h>

/* A call, with all that it points to. It has no padding. */
typedef struct launch {
    const test_launcher *launcher;
    lin_threads *threads;
    const char *kernel;
    int32_t variant, input_count;
    lin_tile inputs[LIN_FUSED_INPUTS], outputs[LIN_FUSED_RESULTS];
    double numbers[LIN_FUSED_NUMBERS];
    int64_t rows;
    int32_t is_fused;
    lin_fused_program program;
} launch;

/* The queue that records. The main queue is NULL. */
typedef LIN_VECTOR(launch) recording;

/* ---- Running ------------------------------------------------------------------------------- */

typedef struct late_call {
    lin_call call;
    void *scratch[4];
    int scratch_count;
} late_call;

static lin_status serve_scratch(lin_call *call, size_t bytes, void **out, lin_error *err)
{
    late_call *late = (late_call *)call;
    *out = late->scratch[late->scratch_count++] = aligned_alloc(64, (bytes / 64 + 1) * 64);
    return *out ? LIN_OK : lin_fail_memory(err);
}

static lin_status run_now(const test_launcher *launcher, lin_call *call, lin_error *err)
{
    launcher->catch_up(launcher->device);
    call->state = launcher->cpu->state;
    return lin_backend_find(launcher->cpu, call->kernel)(call, err);
}

static lin_status put_in_queue(void *queue, const void *arguments, lin_error *err)
{
    const launch *work = arguments;
    if (queue) return LIN_PUSH((recording *)queue, *work, err);

    lin_fused_job job = {&work->program, work->rows, work->inputs, work->outputs, work->numbers};
    late_call late = {.call = {.kernel = work->kernel,
                               .job = work->is_fused ? &job : NULL,
                               .variant = work->variant,
                               .input_count = work->input_count,
                               .output = work->outputs[0],
                               .threads = work->threads,
                               .scratch = serve_scratch}};
    memcpy(late.call.inputs, work->inputs, sizeof late.call.inputs);
    lin_status status = run_now(work->launcher, &late.call, err);
    for (int i = 0; i < late.scratch_count; i++)
        free(late.scratch[i]);
    return status;
}

static bool may_wait(const char *kernel)
{
    static const char *const names[] = {"fused",       "cellwise",  "reduce_all", "reduce_rows",
                                        "reduce_cols", "row_index", "transpose"};
    for (size_t i = 0; i < LIN_COUNT(names); i++)
        if (strcmp(kernel, names[i]) == 0) return true;
    return false;
}

static void copy_job(const lin_fused_job *job, launch *work)
{
    const lin_fused_program *program = job->program;
    work->program = *program;
    work->rows = job->rows;
    for (int i = 0; i < program->input_count; i++)
        work->inputs[i] = job->inputs[i];
    for (int i = 0; i < program->result_count; i++)
        work->outputs[i] = job->results[i];
    for (int i = 0; i < program->number_count; i++)
        work->numbers[i] = job->numbers[i];
}

lin_status test_launcher_run(test_launcher *launcher, lin_call *call, lin_error *err)
{
    if (!may_wait(call->kernel)) {
        lin_recorder_flush(launcher->recorder);
        return run_now(launcher, call, err);
    }
    launch work = {.launcher = launcher,
                   .threads = call->threads,
                   .kernel = call->kernel,
                   .variant = call->variant,
                   .input_count = call->input_count,
                   .outputs = {call->output},
                   .is_fused = call->job != NULL};
    for (int i = 0; i < call->input_count; i++)
        work.inputs[i] = call->inputs[i];
    if (work.is_fused) copy_job(call->job, &work);
    return lin_recorder_launch(launcher->recorder, put_in_queue, &work, sizeof work, err);
}

/* ---- Recording ----------------------------------------------------------------------------- */

static void *main_queue(void *state)
{
    (void)state;
    return NULL;
}

static void *begin(void *state)
{
    (void)state;
    return calloc(1, sizeof(recording));
}

static void *finish(void *state, void *queue)
{
    (void)state;
    return queue;
}

static lin_status replay(void *state, void *opaque, lin_error *err)
{
    const recording *recorded = opaque;
    for (size_t i = 0; i < recorded->count; i++)
        LIN_TRY(put_in_queue(main_queue(state), &recorded->items[i], err));
    return LIN_OK;
}

static void discard(void *state, void *opaque)
{
    (void)state;
    free(((recording *)opaque)->items);
    free(opaque);
}

lin_status test_launcher_open(test_launcher *launcher, lin_error *err)
{
    return lin_recorder_new(
        (lin_recording_device){launcher, main_queue, begin, finish, replay, discard},
        &launcher->recorder, err);
}
