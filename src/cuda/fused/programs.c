#include "base/clock.h"
#include "base/hash.h"
#include "cuda/fused/arguments.h"
#include "cuda/fused/compiler.h"
#include "cuda/fused/source.h"
#include "cuda/gpu.h"

#include <stdlib.h>

_Static_assert((int)LIN_KERNEL_INPUTS == LIN_FUSED_INPUTS &&
                   (int)LIN_KERNEL_NUMBERS == LIN_FUSED_NUMBERS &&
                   (int)LIN_KERNEL_RESULTS == LIN_FUSED_RESULTS,
               "a kernel's arguments must hold any program's");

struct lin_loaded_program {
    lin_key key;
    lin_fused_layout layout;
    CUmodule module;
    CUfunction function;
    int shared_bytes, most_blocks; /* that the GPU runs at once */
};

/* ---- Loading --------------------------------------------------------------------------------- */

static lin_status machine_code(lin_call *call, const lin_fused_layout *layout, lin_text *code,
                               lin_error *err)
{
    lin_gpu *gpu = call->state;
    const lin_fused_job *job = call->job;
    lin_text source = {0};
    lin_fused_source(job->program, layout, call->single_precision, &source);
    lin_status status = lin_text_status(&source, err);
    if (status == LIN_OK && !lin_find_compiled(source.data, gpu->architecture, code)) {
        double started = lin_clock_seconds();
        status = lin_compile(&gpu->programs.nvrtc, source.data, gpu->architecture, code, err);
        if (status == LIN_OK) call->compile_seconds += lin_clock_seconds() - started;
    }
    lin_text_free(&source);
    return status;
}

static lin_status load_code(const lin_gpu *gpu, const char *code, lin_loaded_program *program,
                            lin_error *err)
{
    const lin_driver *driver = &gpu->programs.driver;
    LIN_TRY(lin_driver_check(driver->load(&program->module, code), err));
    LIN_TRY(lin_driver_check(driver->find(&program->function, program->module, "fused"), err));
    LIN_TRY(lin_driver_check(driver->set(program->function,
                                         CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                         program->shared_bytes),
                             err));
    int blocks = 0;
    LIN_TRY(lin_driver_check(driver->occupancy(&blocks, program->function, LIN_FUSED_THREADS,
                                               (size_t)program->shared_bytes),
                             err));
    program->most_blocks = blocks * gpu->processors;
    return LIN_OK;
}

static lin_status load(lin_call *call, lin_loaded_program *program, lin_error *err)
{
    lin_gpu *gpu = lin_gpu_enter(call->state);
    const lin_fused_job *job = call->job;
    bool suits = lin_fused_lay_out(job->program, &program->layout);
    program->shared_bytes = program->layout.shared_cells *
                            (int)(call->single_precision ? sizeof(float) : sizeof(double));
    /* The matrix units take float64 from compute capability 8.0, and float32 never. */
    if (!suits || program->shared_bytes > gpu->most_shared_bytes ||
        (program->layout.tiled && (gpu->architecture < 80 || call->single_precision)))
        return lin_fail(err, LIN_ERR_UNSUPPORTED, "the fused program does not suit this GPU");

    lin_text code = {0};
    lin_status status = lin_driver_open(&gpu->programs.driver, err);
    if (status == LIN_OK) status = machine_code(call, &program->layout, &code, err);
    if (status == LIN_OK) status = load_code(gpu, code.data, program, err);
    lin_text_free(&code);
    return status;
}

static void unload(const lin_programs *programs, lin_loaded_program *program)
{
    if (program->module) programs->driver.unload(program->module);
    free(program);
}

static lin_status find(lin_call *call, const lin_loaded_program **out, lin_error *err)
{
    lin_programs *programs = &((lin_gpu *)call->state)->programs;
    const lin_fused_job *job = call->job;
    lin_key key = lin_hash(job->program, sizeof *job->program);
    for (size_t i = programs->loaded.count; i-- > 0;) {
        *out = programs->loaded.items[i];
        if (lin_key_equal((*out)->key, key)) return LIN_OK;
    }

    lin_loaded_program *program = calloc(1, sizeof *program);
    if (!program) return lin_fail_memory(err);
    program->key = key;
    lin_status status = load(call, program, err);
    if (status == LIN_OK) status = LIN_PUSH(&programs->loaded, program, err);
    if (status == LIN_OK)
        *out = program;
    else
        unload(programs, program);
    return status;
}

void lin_programs_close(lin_programs *programs)
{
    for (size_t i = 0; i < programs->loaded.count; i++)
        unload(programs, programs->loaded.items[i]);
    free(programs->loaded.items);
}

/* ---- Running --------------------------------------------------------------------------------- */

/* Sends each result that several blocks fold to work space, from where `parts` joins it. */
static lin_status direct_results(lin_call *call, int blocks, int chunks, double **results,
                                 lin_parts *parts, lin_error *err)
{
    const lin_fused_job *job = call->job;
    double **redirected[LIN_FUSED_RESULTS];
    int64_t cells = 0;
    for (int i = 0; i < job->program->result_count; i++) {
        const lin_fused_result *result = &job->program->results[i];
        lin_tile out = job->results[i];
        int count = blocks * (result->ending == LIN_FUSED_FOLD_ALL ? chunks : 1);
        results[i] = out.data;
        if (result->ending == LIN_FUSED_STORE || count == 1) continue;
        lin_cell_fn fn = result->ending == LIN_FUSED_CROSS ? LIN_CELL_ADD : (lin_cell_fn)result->fn;
        redirected[parts->count] = &results[i];
        parts->items[parts->count++] = (lin_part){fn, count, out.rows * out.cols, NULL, out.data};
        cells += count * out.rows * out.cols;
    }
    if (cells == 0) return LIN_OK;

    void *space = NULL;
    LIN_TRY(call->scratch(call, (size_t)cells * sizeof(double), &space, err));
    double *next = space;
    for (int i = 0; i < parts->count; i++) {
        parts->items[i].parts = *redirected[i] = next;
        next += parts->items[i].count * parts->items[i].cells;
    }
    return LIN_OK;
}

typedef struct sweep {
    const lin_driver *driver;
    const lin_loaded_program *program;
    int64_t blocks;
    lin_kernel_arguments arguments;
} sweep;

static lin_status launch_sweep(void *stream, const void *arguments, lin_error *err)
{
    const sweep *job = arguments;
    const lin_loaded_program *program = job->program;
    void *list[] = {(void *)&job->arguments};
    return lin_driver_check(
        job->driver->launch(program->function, (unsigned)job->blocks,
                            (unsigned)program->layout.chunks, 1, LIN_FUSED_THREADS, 1, 1,
                            (unsigned)program->shared_bytes, stream, list, NULL),
        err);
}

static lin_status launch_join(void *stream, const void *parts, lin_error *err)
{
    return lin_gpu_check(lin_launch_join(stream, *(const lin_parts *)parts), "launching a kernel",
                         err);
}

lin_status lin_gpu_fused(lin_call *call, lin_error *err)
{
    const lin_gpu *gpu = call->state;
    const lin_fused_job *job = call->job;
    const lin_loaded_program *program = NULL;
    LIN_TRY(find(call, &program, err));

    lin_kernel_arguments arguments = {.rows = job->rows};
    for (int i = 0; i < job->program->input_count; i++)
        arguments.inputs[i] = (lin_kernel_input){job->inputs[i].data, job->inputs[i].stride};
    for (int i = 0; i < job->program->number_count; i++)
        arguments.numbers[i] = job->numbers[i];
    int block_rows = LIN_FUSED_THREADS / program->layout.lanes, chunks = program->layout.chunks;
    int blocks =
        (int)LIN_MIN((job->rows - 1) / block_rows + 1, LIN_MAX(program->most_blocks / chunks, 1));
    lin_parts parts = {0};
    LIN_TRY(direct_results(call, blocks, chunks, arguments.results, &parts, err));

    sweep launch = {&gpu->programs.driver, program, blocks, arguments};
    LIN_TRY(lin_recorder_launch(gpu->recorder, launch_sweep, &launch, sizeof launch, err));
    if (parts.count == 0) return LIN_OK;
    return lin_recorder_launch(gpu->recorder, launch_join, &parts, sizeof parts, err);
}
