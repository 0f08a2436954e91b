/* test_fused.c: the kernel "fused" of every back end, on seeded random programs.
 *
 * The arguments, if any, are a pattern for the tests to run, such as "*cuda*", how many programs
 * each tries, and the first seed. */
#include "cpu/cpu.h"
#include "engine/kernels.h"
#include "fused/trial.h"
#include "graph/fused_layout.h"
#include "support/check.h"

#include <inttypes.h>

enum { CPU_PROGRAMS = 400, CUDA_PROGRAMS = 100, MOST_REPORTS = 5 };

static uint64_t program_count, first_seed;

typedef struct subject {
    lin_engine *engine;
    lin_side side;
} subject;

/* ---- Running a trial ----------------------------------------------------------------------- */

/* The margins would spoil any result that read them. */
static lin_value *load(subject on, sheet cells, int margin)
{
    lin_value *value = NULL;
    lin_tile tile;
    CHECK(lin_matrix_new(lin_engine_memory(on.engine), cells.rows, cells.cols + 2 * (int64_t)margin,
                         LIN_NOWHERE, &value, &err));
    CHECK(lin_value_pin(value, LIN_HOST, LIN_WRITE, &tile, &err));
    for (int64_t i = 0; i < tile.rows; i++)
        for (int64_t j = -margin; j < cells.cols + margin; j++)
            tile.data[i * tile.stride + margin + j] =
                j >= 0 && j < cells.cols ? sheet_at(cells, i, j)->value : 3e100;
    lin_value_unpin(value, LIN_HOST);
    return value;
}

static void fetch(lin_value *value, sheet out)
{
    lin_tile tile;
    CHECK(lin_value_pin(value, LIN_HOST, LIN_READ, &tile, &err));
    for (int64_t i = 0; i < out.rows * out.cols; i++)
        out.cells[i].value = tile.data[i];
    lin_value_unpin(value, LIN_HOST);
}

static lin_status run_trial(subject on, const trial *made, sheet *out, lin_error *fault)
{
    const lin_fused_program *program = &made->program;
    lin_value *inputs[LIN_FUSED_INPUTS] = {0}, *results[LIN_FUSED_RESULTS] = {0};
    lin_tile input_tiles[LIN_FUSED_INPUTS], result_tiles[LIN_FUSED_RESULTS];
    for (int i = 0; i < program->input_count; i++) {
        sheet cells = made->inputs[i];
        lin_tile whole;
        inputs[i] = load(on, cells, made->margins[i]);
        CHECK(lin_value_pin(inputs[i], on.side, LIN_UPDATE, &whole, &err));
        input_tiles[i] = lin_tile_part(whole, 0, made->margins[i], cells.rows, cells.cols);
    }
    for (int r = 0; r < program->result_count; r++) {
        out[r] = sheet_new(made->results[r].rows, made->results[r].cols);
        for (int64_t i = 0; i < out[r].rows * out[r].cols; i++)
            out[r].cells[i].value = -7e100;
        results[r] = made->overwrites[r] >= 0 ? lin_value_retain(inputs[made->overwrites[r]])
                                              : load(on, out[r], 0);
        CHECK(lin_value_pin(results[r], on.side, LIN_UPDATE, &result_tiles[r], &err));
    }

    lin_fused_job job = {.program = program,
                         .rows = made->rows,
                         .inputs = input_tiles,
                         .results = result_tiles,
                         .numbers = made->numbers};
    lin_task task = lin_task_begin(on.engine, on.side, LIN_NOWHERE);
    lin_status status = lin_task_call(&task, "fused", &(lin_call){.job = &job}, fault);

    for (int i = 0; i < program->input_count; i++) {
        lin_value_unpin(inputs[i], on.side);
        lin_value_release(inputs[i]);
    }
    for (int r = 0; r < program->result_count; r++) {
        lin_value_unpin(results[r], on.side);
        fetch(results[r], out[r]);
        lin_value_release(results[r]);
    }
    return status;
}

/* ---- Judging it ---------------------------------------------------------------------------- */

/* NaN matches only NaN, and an infinity only itself. */
static bool matches(const sheet *got, const sheet *want, int count, lin_error *fault)
{
    for (int r = 0; r < count; r++) {
        for (int64_t i = 0; i < got[r].rows * got[r].cols; i++) {
            double value = got[r].cells[i].value;
            cell right = want[r].cells[i];
            if (isnan(right.value)
                    ? isnan(value)
                    : value == right.value || fabs(value - right.value) <= right.slack)
                continue;
            lin_error_set(fault, LIN_ERR_NUMERIC,
                          "cell [%" PRId64 ", %" PRId64 "] of result %d is %.17g, not %.17g",
                          i / got[r].cols, i % got[r].cols, r, value, right.value);
            return false;
        }
    }
    return true;
}

/* The twin must give the very same values. */
static bool passes(subject on, subject twin, const trial *made, lin_error *fault)
{
    sheet got[LIN_FUSED_RESULTS] = {0}, again[LIN_FUSED_RESULTS] = {0};
    int count = made->program.result_count;
    bool passed =
        run_trial(on, made, got, fault) == LIN_OK && matches(got, made->results, count, fault) &&
        run_trial(twin, made, again, fault) == LIN_OK && matches(again, got, count, fault);
    for (int r = 0; r < count; r++) {
        free(got[r].cells);
        free(again[r].cells);
    }
    return passed;
}

/* A bit for each code and each ending. */
static unsigned features_of(const lin_fused_program *program)
{
    unsigned features = 0;
    for (int i = 0; i < program->instruction_count; i++)
        features |= 1U << program->instructions[i].code;
    for (int r = 0; r < program->result_count; r++)
        features |= 1U << (LIN_FUSED_TIMES_T + 1 + program->results[r].ending);
    return features;
}

static void check_programs(subject on, subject twin, uint64_t usual_count)
{
    uint64_t count = program_count ? program_count : usual_count, tried = 0;
    unsigned features = 0, failures = 0;
    for (uint64_t seed = first_seed; seed < first_seed + count; seed++) {
        trial made;
        lin_error fault;
        trial_make(seed, &made);
        if (on.side == LIN_HOST || lin_fused_suits_device(&made.program)) {
            tried++;
            features |= features_of(&made.program);
            if (!passes(on, twin, &made, &fault) && ++failures <= MOST_REPORTS) {
                print_message("seed %" PRIu64 ": %s\n", seed, fault.message);
                trial_print(&made);
            }
        }
        trial_free(&made);
    }
    print_message("%u of %" PRIu64 " programs failed\n", failures, tried);
    if (twin.engine != on.engine) lin_engine_free(twin.engine);
    lin_engine_free(on.engine);
    assert_int_equal(failures, 0);
    if (count >= usual_count)
        assert_int_equal(features + 1, 1U << (LIN_FUSED_TIMES_T + LIN_FUSED_CROSS + 2));
}

/* ---- Back ends ----------------------------------------------------------------------------- */

/* Without the pool, a sanitizer sees the ends of buffers. */
static subject open_subject(lin_side side, int threads)
{
    lin_settings settings = {.device = side == LIN_HOST ? LIN_DEVICE_NEVER : LIN_DEVICE_ALWAYS,
                             .threads = threads,
                             .eager_release = true};
    lin_backend host;
    subject opened = {.side = side};
    CHECK(lin_cpu_open(&host, &err));
    CHECK(lin_engine_new(&settings, host, NULL, &opened.engine, &err));
    return opened;
}

static void programs_on_cpu(void **state)
{
    (void)state;
    check_programs(open_subject(LIN_HOST, 3), open_subject(LIN_HOST, 1), CPU_PROGRAMS);
}

static void programs_on_cuda(void **state)
{
    (void)state;
    subject cuda = open_subject(LIN_DEVICE, 1);
    lin_error err;
    if (lin_engine_start_device(cuda.engine, &err) == LIN_OK) {
        check_programs(cuda, cuda, CUDA_PROGRAMS);
        return;
    }
    lin_engine_free(cuda.engine);
    const char *required = getenv("LINEAL_REQUIRE_GPU");
    if (required && !strcmp(required, "1")) fail_msg("%s", err.message);
    print_message("skipped: %s\n", err.message);
    skip();
}

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    if (argc > 2) program_count = strtoull(argv[2], NULL, 10);
    if (argc > 3) first_seed = strtoull(argv[3], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(programs_on_cpu),
        cmocka_unit_test(programs_on_cuda),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
