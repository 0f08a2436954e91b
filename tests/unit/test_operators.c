/* test_operators.c: every operator of the registry, on every back end, against a plain reference.
 *
 * A new operator needs a row in operators/reference*.c, and fails here until it has one.
 * The argument, if any, is a pattern for the tests to run, such as "*cuda*". */
#include "operators/driver.h"
#include "operators/reference.h"
#include "support/test_device.h"

#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { REPORTS_PER_OPERATOR = 3 };

typedef struct subject {
    driver driver;
    driver *twin; /* another that must give the very same bits, or NULL */
    bool on_device;
} subject;

/* ---- Judging one trial: each check returns false after wording the fault -------------------- */

static bool fault(lin_error *err, const char *words)
{
    lin_error_set(err, LIN_ERR_ARGUMENT, "%s", words);
    return false;
}

/* NaN matches only NaN, and an infinity only itself. */
static bool is_close(double got, double want, double slack)
{
    if (isnan(want)) return isnan(got);
    return got == want || (isfinite(got) && isfinite(want) && fabs(got - want) <= slack);
}

static bool matches(matrix got, const answer *want, lin_error *err)
{
    if (got.rows != want->value.rows || got.cols != want->value.cols)
        return fault(err, "the result has the wrong shape");
    for (int64_t i = 0; i < matrix_count(got); i++) {
        if (is_close(got.cells[i], want->value.cells[i], want->slack.cells[i])) continue;
        lin_error_set(err, LIN_ERR_ARGUMENT, "cell [%" PRId64 ", %" PRId64 "] is %.17g, not %.17g",
                      i / got.cols + 1, i % got.cols + 1, got.cells[i], want->value.cells[i]);
        return false;
    }
    return true;
}

static bool is_right(const question *asked, matrix got, const answer *want, lin_error *err)
{
    if (!asked->reference->restate) return matches(got, want, err);
    matrix restated = asked->reference->restate(asked, got);
    bool right = matches(restated, want, err);
    free(restated.cells);
    return right;
}

static bool is_symmetric(matrix m, lin_error *err)
{
    for (int64_t i = 0; i < m.rows; i++)
        for (int64_t j = 0; j < i; j++)
            if (!is_close(*at(m, i, j), *at(m, j, i), 0))
                return fault(err, "the result is not exactly symmetric");
    return true;
}

static bool twin_agrees(driver *twin, const lin_op *op, const trial *plan, const matrix *inputs,
                        matrix got, lin_error *err)
{
    matrix again;
    bool ran = driver_run(twin, op, plan, inputs, true, &again, err) == LIN_OK;
    bool same = ran && matrix_identical(got, again);
    free(again.cells);
    return same || (ran && fault(err, "the bits depend on the number of threads"));
}

/* Views have no kernel, and the engine may take a short cut for one cell or none. */
static bool needs_kernel(const lin_op *op, const matrix *inputs, matrix result)
{
    for (int k = 0; k < op->arity; k++)
        if (matrix_count(inputs[k]) == 0) return false;
    return op->kernel &&
           (matrix_count(result) > 1 || (op->arity > 0 && matrix_count(inputs[0]) > 1));
}

static bool passes(subject *tested, const lin_op *op, const trial *plan, const question *asked,
                   const answer *want, bool keep_inputs, lin_error *err)
{
    const matrix *inputs = asked->inputs;
    uint64_t device_operators = driver_device_operators(&tested->driver);
    matrix got;
    lin_status status = driver_run(&tested->driver, op, plan, inputs, keep_inputs, &got, err);
    bool good = status == want->status || (status == LIN_OK && fault(err, "it should have failed"));

    if (good && status == LIN_OK) {
        good = is_right(asked, got, want, err);
        if (good && !strcmp(op->name, "gram")) good = is_symmetric(got, err);
        if (good && tested->twin) good = twin_agrees(tested->twin, op, plan, inputs, got, err);
        if (good && tested->on_device && !asked->reference->host_only &&
            needs_kernel(op, inputs, got) &&
            driver_device_operators(&tested->driver) == device_operators)
            good = fault(err, "it did not run on the device");
    }
    free(got.cells);
    return good;
}

/* ---- The loop ------------------------------------------------------------------------------ */

static void report(const lin_op *op, const trial *plan, size_t seed, const char *words)
{
    static const char *const layouts[] = {
        [PLAIN] = "plain",     [STRIDED] = "strided",   [STACKED] = "stacked",
        [LITERAL] = "literal", [IN_TUPLE] = "in tuple", [SIDE_BY_SIDE] = "side by side"};
    print_error("%s", op->name);
    for (int k = 0; k < op->arity; k++) {
        operand in = plan->operands[k];
        print_error(" (%" PRId64 " x %" PRId64 ", %s)", in.rows, in.cols, layouts[in.layout]);
    }
    for (int k = 0; k < lin_op_param_count(op); k++) {
        if (op->params[k] == 'i')
            print_error(" %" PRId64, plan->params[k].integer);
        else
            print_error(" %g", plan->params[k].real);
    }
    print_error(", seed %zu: %s\n", seed, words);
}

static bool run_trial(subject *tested, const lin_op *op, const reference *plain, const trial *plan,
                      size_t seed, lin_error *err)
{
    matrix inputs[LIN_MAX_INPUTS] = {0};
    for (int k = 0; k < op->arity; k++) {
        operand in = plan->operands[k];
        inputs[k] = matrix_random(in.rows, in.cols, in.flavour, seed * LIN_MAX_INPUTS + (size_t)k);
    }
    question asked = {plain, op->arity, inputs, plan->params};
    answer want = plain->compute(&asked);
    bool good = passes(tested, op, plan, &asked, &want, seed % 3 == 0, err);
    answer_free(&want);
    for (int k = 0; k < LIN_MAX_INPUTS; k++)
        free(inputs[k].cells);
    return good;
}

/* Returns the number of failures, and adds to *runs. */
static size_t check_operator(subject *tested, const lin_op *op, size_t *runs)
{
    const reference *plain = reference_find(op->name);
    if (!plain) {
        print_error("%s has no reference\n", op->name);
        return 1;
    }
    trial_list trials = {0};
    plain->list_trials(&trials);

    size_t failures = 0;
    for (size_t seed = 0; seed < trials.count; seed++) {
        lin_error err;
        if (run_trial(tested, op, plain, &trials.items[seed], seed, &err)) continue;
        if (failures++ < REPORTS_PER_OPERATOR) report(op, &trials.items[seed], seed, err.message);
    }
    if (failures > 0)
        print_error("%s failed %zu of %zu trials\n", op->name, failures, trials.count);
    *runs += trials.count;
    free(trials.items);
    return failures;
}

/* Closes the subject. */
static void check_registry(subject *tested)
{
    const lin_registry *registry = lin_engine_registry(tested->driver.engine);
    size_t runs = 0;
    size_t failures = 0;
    for (size_t i = 0; i < tested->driver.operator_count; i++)
        failures += check_operator(tested, registry->ops[i], &runs);
    print_message("%zu operators, %zu trials, %" PRIu64 " operators run on the device\n",
                  tested->driver.operator_count, runs, driver_device_operators(&tested->driver));

    driver_close(&tested->driver);
    if (tested->twin) driver_close(tested->twin);
    assert_true(runs > 0);
    assert_int_equal(failures, 0);
}

/* ---- The back ends ------------------------------------------------------------------------- */

static driver open_driver(lin_settings settings, lin_plugin_open_fn *open_device)
{
    driver opened;
    lin_error err;
    if (driver_open(&opened, settings, open_device, &err) != LIN_OK) fail_msg("%s", err.message);
    return opened;
}

static void operators_on_cpu(void **state)
{
    (void)state;
    /* Without the pool, a sanitizer sees the ends of buffers. */
    lin_settings settings = {.device = LIN_DEVICE_NEVER, .threads = 1, .eager_release = true};
    driver serial = open_driver(settings, NULL);
    driver threaded = open_driver((lin_settings){.device = LIN_DEVICE_NEVER, .threads = 3}, NULL);
    check_registry(&(subject){.driver = threaded, .twin = &serial});
}

static void operators_on_test_device(void **state)
{
    (void)state;
    lin_settings settings = {.device = LIN_DEVICE_ALWAYS, .timed = true};
    check_registry(
        &(subject){.driver = open_driver(settings, test_device_open), .on_device = true});
}

static void operators_on_cuda(void **state)
{
    (void)state;
    lin_settings settings = {.device = LIN_DEVICE_ALWAYS, .timed = true, .eager_release = true};
    subject cuda = {.on_device = true};
    lin_error err;
    if (driver_open(&cuda.driver, settings, NULL, &err) == LIN_OK) {
        check_registry(&cuda);
        return;
    }
    driver_close(&cuda.driver);
    const char *required = getenv("LINEAL_REQUIRE_GPU");
    if (required && !strcmp(required, "1")) fail_msg("%s", err.message);
    print_message("skipped: %s\n", err.message);
    skip();
}

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_on_cpu),
        cmocka_unit_test(operators_on_test_device),
        cmocka_unit_test(operators_on_cuda),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
