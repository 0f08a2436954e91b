/* test_api.c: the C interface, as a program that embeds Lineal uses it. */
#include "support/check.h"
#include "support/scripted.h"

#include <pthread.h>
#include <stdio.h>

typedef struct rig {
    lin_context *context;
    lin_script *script;
    char printed[256];
    pthread_t caller;
    int calls, calls_on_other_threads;
} rig;

static void collect(void *user, lin_channel channel, const char *text, size_t length)
{
    rig *self = user;
    self->calls++;
    self->calls_on_other_threads += !pthread_equal(self->caller, pthread_self());
    size_t used = strlen(self->printed);
    snprintf(self->printed + used, sizeof self->printed - used, "%d:%.*s", channel, (int)length,
             text);
}

static rig *open_rig(void **state, const char *text)
{
    rig *self = *state = calloc(1, sizeof *self);
    if (!self) abort();
    self->caller = pthread_self();
    lin_options *options = NULL;
    CHECK(lin_options_new(&options, &err));
    CHECK(lin_options_set(options, "device", "cpu", &err));
    CHECK(lin_options_set(options, "threads", "3", &err));
    lin_options_set_output(options, collect, self);
    CHECK(lin_context_new(options, &self->context, &err));
    lin_options_free(options);
    CHECK(lin_script_from_text(self->context, text, &self->script, &err));
    return self;
}

static int close_rig(void **state)
{
    rig *self = *state;
    lin_script_free(self->script);
    lin_context_free(self->context);
    free(self);
    return 0;
}

static void values_go_in_and_come_out(void **state)
{
    rig *self = open_rig(state, "Y = X[, 2:3] * k; s = sum(Y); name = $who + s; print(name)");
    double cells[] = {1, 2, 3, 4, 5, 6}, sum = 0;
    CHECK(lin_script_set_matrix(self->script, "X", &(lin_array){cells, 2, 3, 3, 1}, &err));
    cells[5] = -1; /* the script has its own copy */
    CHECK(lin_script_set_number(self->script, "k", 10, &err));
    CHECK(lin_script_set_argument(self->script, "who", "total ", &err));
    CHECK(lin_script_keep(self->script, "Y", &err));
    CHECK(lin_script_keep(self->script, "s", &err));
    CHECK(lin_script_keep(self->script, "name", &err));
    CHECK(lin_script_run(self->script, &err));

    lin_array y;
    const char *name = NULL;
    CHECK(lin_script_get_matrix(self->script, "Y", &y, &err));
    CHECK(lin_script_get_number(self->script, "s", &sum, &err));
    CHECK(lin_script_get_text(self->script, "name", &name, &err));
    assert_true(y.rows == 2 && y.cols == 2 && y.data[y.row_stride + y.col_stride] == 60);
    assert_true(sum == 160);
    assert_string_equal(name, "total 160.0");
    assert_string_equal(self->printed, "0:total 160.0\n");

    CHECK_FAILS(lin_script_get_matrix(self->script, "s", &y, &err), LIN_ERR_TYPE, "s is a scalar");
    CHECK_FAILS(lin_script_get_number(self->script, "name", &sum, &err), LIN_ERR_TYPE, "a string");
    CHECK_FAILS(lin_script_get_number(self->script, "k", &sum, &err), LIN_ERR_ARGUMENT, "not kept");
}

static double run_on(rig *self, const double *cells)
{
    double result = 0;
    if (cells)
        CHECK(lin_script_set_matrix(self->script, "X", &(lin_array){cells, 2, 2, 2, 1}, &err));
    CHECK(lin_script_keep(self->script, "s", &err));
    CHECK(lin_script_run(self->script, &err));
    CHECK(lin_script_get_number(self->script, "s", &result, &err));
    return result;
}

static void a_second_run_reuses_the_first(void **state)
{
    rig *self = open_rig(state, "s = sum(t(X) %*% X)");
    double cells[] = {1, 2, 3, 4};
    assert_true(run_on(self, cells) == 58 && run_on(self, cells) == 58);
    assert_int_equal(scripted_runs(self->context, "tsmm"), 1);

    cells[0] = 0; /* the same address, and other content */
    assert_true(run_on(self, cells) == 53);
    lin_context_clear_cache(self->context);
    assert_true(run_on(self, NULL) == 53);
    assert_int_equal(scripted_runs(self->context, "tsmm"), 3);
}

static void a_run_leaves_its_inputs_as_they_were(void **state)
{
    rig *self = open_rig(state, "X[1, 1] = X[1, 1] + 1; s = sum(X * 2)");
    assert_true(run_on(self, (double[]){1, 2, 3, 4}) == 22);
    lin_context_clear_cache(self->context);
    assert_true(run_on(self, NULL) == 22);
}

static void a_fault_has_a_status_and_a_place(void **state)
{
    rig *self = open_rig(state, "A = matrix(0, 2, 2)\nx = solve(A, A)\nprint(sum(x))");
    lin_error fault;
    assert_int_equal(lin_script_run(self->script, &fault), LIN_ERR_NUMERIC);
    assert_true(fault.line == 2 && fault.column == 5);
    assert_string_equal(self->printed, "");
}

static void a_parfor_prints_on_the_callers_thread(void **state)
{
    rig *self = open_rig(state, "parfor (i in 1:200) print(sum(rand(rows=99, cols=99, seed=i)))");
    CHECK(lin_script_run(self->script, &err));
    assert_int_equal(self->calls, 200);
    assert_int_equal(self->calls_on_other_threads, 0);
}

static void bad_options_are_named(void **state)
{
    (void)state;
    lin_options *options = NULL;
    CHECK(lin_options_new(&options, &err));
    CHECK_FAILS(lin_options_set(options, "colour", "red", &err), LIN_ERR_ARGUMENT, "'colour'");
    CHECK_FAILS(lin_options_set(options, "memory", "2X", &err), LIN_ERR_ARGUMENT, "not '2X'");
    CHECK_FAILS(lin_options_load(options, "absent.xml", &err), LIN_ERR_IO, "absent.xml");
    lin_options_free(options);
}

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(values_go_in_and_come_out, close_rig),
        cmocka_unit_test_teardown(a_second_run_reuses_the_first, close_rig),
        cmocka_unit_test_teardown(a_run_leaves_its_inputs_as_they_were, close_rig),
        cmocka_unit_test_teardown(a_fault_has_a_status_and_a_place, close_rig),
        cmocka_unit_test_teardown(a_parfor_prints_on_the_callers_thread, close_rig),
        cmocka_unit_test(bad_options_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
