/* test_dml.c: what a script's output cannot show: when values die, and when work runs. */
#include "cpu/cpu.h"
#include "dml/dml.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { MAX_PRINTS = 8 };

typedef struct fixture {
    lin_engine *engine;
    lin_run *run;
    lin_node *x; /* the script's input X */
    /* At each print(): how many references to X the script held. */
    size_t held[MAX_PRINTS], prints;
    lin_error err;
} fixture;

static void on_print(void *user, lin_channel channel, const char *text, size_t length)
{
    fixture *self = user;
    (void)channel, (void)length;
    if (self->prints < MAX_PRINTS) self->held[self->prints++] = self->x->owners - 1;
    if (strcmp(text, "cancel\n") == 0) lin_engine_cancel(self->engine);
}

static int set_up(void **state)
{
    static const double cells[] = {1, 2, 3, 4, 5, 6};
    const lin_array array = {cells, .rows = 2, .cols = 3, .row_stride = 3, .col_stride = 1};
    fixture *self = *state = calloc(1, sizeof *self);
    lin_settings settings = {.device = LIN_DEVICE_NEVER,
                             .no_reuse = true,
                             .timed = true,
                             .output = on_print,
                             .output_user = self};
    lin_backend host;
    return !self || lin_cpu_open(&host, &self->err) ||
           lin_engine_new(&settings, host, NULL, &self->engine, &self->err) ||
           lin_run_new(self->engine, &self->run, &self->err) ||
           lin_run_array(self->run, &array, LIN_NOWHERE, &self->x, &self->err);
}

static int tear_down(void **state)
{
    fixture *self = *state;
    lin_node_release(self->x);
    lin_run_free(self->run);
    lin_engine_free(self->engine);
    free(self);
    return 0;
}

/* Runs a script that is given X and s. */
static lin_status run_keeping(fixture *self, const char *script, lin_dml_variable *outputs,
                              size_t output_count)
{
    const lin_dml_variable inputs[] = {{"X", .matrix = self->x},
                                       {"s", .scalar = {LIN_STRING, .string = "text"}}};
    lin_dml_job job = {.name = "test",
                       .text = script,
                       .length = strlen(script),
                       .inputs = inputs,
                       .input_count = LIN_COUNT(inputs),
                       .outputs = outputs,
                       .output_count = output_count};
    self->prints = 0;
    lin_status status = lin_dml_run(self->run, &job, &self->err);
    assert_int_equal(self->x->owners, 1);
    return status;
}

static void run(fixture *self, const char *script)
{
    if (run_keeping(self, script, NULL, 0) != LIN_OK) fail_msg("%s", self->err.message);
}

/* `expected` has a digit for each print(). */
static void expect_held(fixture *self, const char *script, const char *expected)
{
    char held[MAX_PRINTS + 1] = {0};
    run(self, script);
    for (size_t i = 0; i < self->prints; i++)
        held[i] = (char)('0' + self->held[i]);
    if (strcmp(held, expected) != 0) fail_msg("%s\nheld %s, not %s", script, held, expected);
}

/* How often the operators written on a line have run. */
static uint64_t runs_on_line(fixture *self, uint32_t line)
{
    lin_event_sum *sums;
    size_t count;
    uint64_t runs = 0;
    assert_int_equal(lin_events_by_site(lin_engine_events(self->engine), &sums, &count, &self->err),
                     LIN_OK);
    for (size_t i = 0; i < count; i++)
        if (sums[i].kind == LIN_EVENT_OPERATOR && sums[i].where.line == line &&
            strcmp(sums[i].opcode, "fused") != 0)
            runs += sums[i].tally.count;
    free(sums);
    return runs;
}

static void test_a_variable_is_released_when_it_dies(void **state)
{
    expect_held(*state, "print(0)", "0");
    expect_held(*state, "print(0); n = nrow(X); print(0)", "10");
    expect_held(*state, "Y = X; print(0); n = nrow(X); print(0); n = nrow(Y)", "21");
    expect_held(*state, "unread = X; print(0)", "0");
    expect_held(*state, "print(0); b = exists(X); print(0)", "10");
    expect_held(*state, "print(0); if (FALSE) n = nrow(X); print(0)", "10");
    expect_held(*state, "if (TRUE) print(0) else n = nrow(X)", "0");
    expect_held(*state, "for (i in 1:2) { n = nrow(X); print(0) } print(0)", "110");
    expect_held(*state, "i = 0; while (i < nrow(X)) { i += 1; print(0) } print(0)", "110");
    expect_held(*state, "for (i in 1:2) { print(0); Y = X } n = nrow(Y)", "11");
}

static void test_a_last_use_moves_into_a_function(void **state)
{
    expect_held(*state,
                "f = function(Matrix[Double] M) { print(0); n = nrow(M); print(0) } f(X); f(X)",
                "2110");
    expect_held(*state, "f = function(Matrix[Double] unread) { print(0) } f(X)", "0");
    expect_held(*state,
                "f = function(Matrix[Double] M) return (Int n, Matrix[Double] M) { n = 1 }"
                "n = f(X); print(0)",
                "0");
}

static void test_a_sole_owner_is_updated_in_place(void **state)
{
    fixture *self = *state;
    run(self, "set = function(Matrix[Double] M, Int i) return (Matrix[Double] M) { M[i, 1] = i }"
              "A = matrix(1, 100, 1); for (i in 1:50) A[i, 1] = i;"
              "for (i in 51:100) A = set(A, i); assert(sum(A) == 5050)");
    lin_events *events = lin_engine_events(self->engine);
    assert_true(lin_events_total(events, LIN_EVENT_IN_PLACE, LIN_HOST).count >= 99);
}

static void test_a_loop_evaluates_only_what_it_carries(void **state)
{
    fixture *self = *state;
    run(self, "untouched = exp(X); carried = X\n"
              "for (i in 1:5) { n = nrow(carried); if (i > 9) print(untouched)\n"
              "  carried = sqrt(carried)\n"
              "  unread = sin(X)\n"
              "  last = X * i\n"
              "}\n"
              "print(sum(last) + sum(carried))");
    assert_int_equal(runs_on_line(self, 1), 0);
    assert_int_equal(runs_on_line(self, 3), 5);
    assert_int_equal(runs_on_line(self, 4), 0);
    assert_int_equal(runs_on_line(self, 5), 5);
}

/* A pending chain would hold X at its far end. */
static void test_loops_and_recursion_do_not_pile_up_work(void **state)
{
    expect_held(*state, "for (i in 1:2) { X = X + 1; print(0) } print(sum(X))", "100");
    expect_held(*state, "x = sum(X); i = 0; while (i < 2) { i += 1; print(0); x += 1 } print(x)",
                "100");
    expect_held(*state,
                "f = function(Matrix[Double] M, Int n) return (Matrix[Double] M) {"
                "  if (n == 0) M = M + 1 else M = f(f(M, n - 1), n - 1) }"
                "X = f(X, 11); print(0); print(sum(X))",
                "00");
}

static void test_time_finishes_the_work_of_every_frame(void **state)
{
    expect_held(*state,
                "f = function() { t = time() } Y = X + 1; print(0); f(); print(0); print(sum(Y))",
                "100");
}

static void test_outputs(void **state)
{
    fixture *self = *state;
    lin_dml_variable outputs[] = {{.name = "Y"}, {.name = "big"}, {.name = "s"}};
    assert_int_equal(run_keeping(self, "Y = t(X); big = sum(X) > 20; s += 1", outputs, 3), LIN_OK);
    assert_int_equal(outputs[0].matrix->state, LIN_FINISHED);
    assert_int_equal(outputs[0].matrix->shape.rows, 3);
    assert_null(outputs[1].matrix);
    assert_true(outputs[1].scalar.type == LIN_BOOLEAN && outputs[1].scalar.boolean);
    assert_string_equal(outputs[2].scalar.string, "text1");
    lin_node_release(outputs[0].matrix);
    free(outputs[2].scalar.string);
}

static void test_a_missing_output_is_an_error(void **state)
{
    fixture *self = *state;
    lin_dml_variable output = {.name = "Y"};
    assert_int_equal(run_keeping(self, "Z = X", &output, 1), LIN_ERR_SYNTAX);
    assert_string_equal(self->err.message, "test: error: the script never assigns its result Y");
    assert_int_equal(run_keeping(self, "if (FALSE) Y = X", &output, 1), LIN_ERR_TYPE);
    assert_null(output.matrix);
}

static void test_an_error_has_a_status_and_a_place(void **state)
{
    fixture *self = *state;
    assert_int_equal(run_keeping(self, "\nY = X %*% X", NULL, 0), LIN_ERR_SHAPE);
    assert_int_equal(self->err.status, LIN_ERR_SHAPE);
    assert_int_equal(self->err.line, 2);
    assert_int_equal(self->err.column, 7);
}

static void test_an_endless_loop_can_be_cancelled(void **state)
{
    assert_int_equal(run_keeping(*state, "while (TRUE) print('cancel')", NULL, 0),
                     LIN_ERR_CANCELLED);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_a_variable_is_released_when_it_dies),
        TEST(test_a_last_use_moves_into_a_function),
        TEST(test_a_sole_owner_is_updated_in_place),
        TEST(test_a_loop_evaluates_only_what_it_carries),
        TEST(test_loops_and_recursion_do_not_pile_up_work),
        TEST(test_time_finishes_the_work_of_every_frame),
        TEST(test_outputs),
        TEST(test_a_missing_output_is_an_error),
        TEST(test_an_error_has_a_status_and_a_place),
        TEST(test_an_endless_loop_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
