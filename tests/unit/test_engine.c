/* test_engine.c: what the engine promises that a command line cannot show. */
#include "engine/run.h"
#include "support/check.h"
#include "support/scripted.h"
#include "support/test_device.h"

static const char workload[] =
    "X = rand(rows=3000, cols=20, seed=1); y = rand(rows=3000, cols=1, seed=2); result = 0;"
    "for (i in 1:3) {"
    "  T = rbind(X[1:1000, ], X[(1000 + 100 * i):3000, ]); X[i, 1] = i;"
    "  b = solve(t(T) %*% T + diag(matrix(i, 20, 1)), t(X) %*% y);"
    "  result = result + sum(exp(cbind(X %*% b, y)) + 1)"
    "}";

static test_device_controls *controls_of(lin_context *context)
{
    CHECK(lin_engine_start_device(context->engine, &err));
    return test_device_controls_of(lin_engine_device(context->engine));
}

static uint64_t on_device(lin_context *context, lin_event_kind kind)
{
    return lin_events_total(lin_engine_events(context->engine), kind, LIN_DEVICE).count;
}

/* Unfused, as on the test device: a fused sum adds in another order. */
static double result_on_host(void)
{
    lin_context *context =
        scripted_context((lin_settings){.device = LIN_DEVICE_NEVER, .no_fusion = true});
    double result = 0;
    CHECK(scripted_run(context, workload, &result, &err));
    lin_context_free(context);
    return result;
}

static void any_device_allocation_may_be_refused(void **state)
{
    (void)state;
    double wanted = result_on_host();
    size_t refused = 0;
    for (bool reached = true; reached;) {
        lin_context *context = scripted_context((lin_settings){.device = LIN_DEVICE_ALWAYS});
        test_device_controls *controls = controls_of(context);
        controls->refuse_allocation = ++refused;
        double result = 0;
        CHECK(scripted_run(context, workload, &result, &err));
        assert_true(result == wanted);
        reached = controls->allocations >= refused;
        assert_int_equal(on_device(context, LIN_EVENT_ALLOCATE_REFUSED), reached);
        lin_context_free(context);
    }
    assert_true(refused > 10);
}

static void a_fragmented_device_changes_no_answer(void **state)
{
    (void)state;
    double wanted = result_on_host();
    for (size_t blocks = 1; blocks <= 6; blocks++) {
        lin_context *context = scripted_context((lin_settings){.device = LIN_DEVICE_ALWAYS});
        controls_of(context)->most_blocks = blocks;
        double result = 0;
        CHECK(scripted_run(context, workload, &result, &err));
        assert_true(result == wanted);
        assert_true(on_device(context, LIN_EVENT_FORCE_UNPINNED) > 0);
        assert_true(on_device(context, LIN_EVENT_OPERATOR) > 0);
        lin_context_free(context);
    }
}

/* ---- Operators that another layer registers ------------------------------------------------ */

static lin_status shape_unknown(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    (void)signature, (void)out, (void)err;
    return LIN_OK;
}

static lin_cost cost_a_second(const lin_signature *signature, lin_shape result)
{
    (void)signature, (void)result;
    return (lin_cost){.bytes = 1e10};
}

static lin_status make_model(lin_engine *engine, lin_value *const *inputs, const lin_param *params,
                             lin_value **out, lin_error *err)
{
    (void)engine, (void)inputs, (void)params;
    void *model = malloc(1);
    return model ? lin_opaque_new(model, 1, free, out, err) : lin_fail_memory(err);
}

static const lin_op own_rows[] = {
    {.name = "fit",
     .opcode = "fit",
     .arity = 1,
     .flags = LIN_OP_PURE,
     .shape = shape_unknown,
     .cost = cost_a_second,
     .compose = make_model},
    {.name = "draw",
     .opcode = "draw",
     .arity = 1,
     .shape = shape_unknown,
     .cost = cost_a_second,
     .compose = make_model},
};

static lin_node *apply(lin_run *run, const char *name, lin_node *first, lin_node *second)
{
    lin_operation operation = {lin_registry_find(lin_engine_registry(lin_run_engine(run)), name),
                               .inputs = {first, second}};
    lin_node *node = NULL;
    CHECK(lin_run_apply(run, &operation, &node, &err));
    return node;
}

typedef struct rig {
    lin_context *context;
    lin_run *run;
    lin_node *data;
} rig;

static int open_rig(void **state)
{
    rig *self = *state = calloc(1, sizeof *self);
    if (!self) abort();
    self->context = scripted_context((lin_settings){0});
    CHECK(lin_registry_add(lin_engine_registry(self->context->engine), own_rows,
                           LIN_COUNT(own_rows), &err));
    CHECK(lin_run_new(self->context->engine, &self->run, &err));
    const double cells[] = {1, 2, 3, 4, 5, 6};
    CHECK(
        lin_run_array(self->run, &(lin_array){cells, 2, 3, 3, 1}, LIN_NOWHERE, &self->data, &err));
    return 0;
}

static int close_rig(void **state)
{
    rig *self = *state;
    lin_node_release(self->data);
    lin_run_free(self->run);
    lin_context_free(self->context);
    free(self);
    return 0;
}

static void only_pure_operators_are_reused(void **state)
{
    rig *self = *state;
    for (int i = 0; i < 3; i++) {
        lin_node_release(apply(self->run, "fit", self->data, NULL));
        lin_node_release(apply(self->run, "draw", self->data, NULL));
    }
    assert_int_equal(scripted_runs(self->context, "fit"), 1);
    assert_int_equal(scripted_runs(self->context, "draw"), 3);
}

static void an_opaque_value_is_no_matrix(void **state)
{
    rig *self = *state;
    lin_node *model = apply(self->run, "fit", self->data, NULL), *sum = NULL;
    lin_operation operation = {lin_registry_find(lin_engine_registry(self->context->engine), "sum"),
                               .inputs = {model}};
    CHECK_FAILS(lin_run_apply(self->run, &operation, &sum, &err), LIN_ERR_TYPE, "not a matrix");
    lin_node_release(model);
}

static void equal_cells_are_one_leaf_in_any_layout(void **state)
{
    rig *self = *state;
    const double by_columns[] = {1, 4, 2, 5, 3, 6}, by_rows[] = {1, 2, 3, 4, 5, 6};
    lin_node *same = NULL, *reshaped = NULL;
    CHECK(lin_run_array(self->run, &(lin_array){by_columns, 2, 3, 1, 2}, LIN_NOWHERE, &same, &err));
    CHECK(
        lin_run_array(self->run, &(lin_array){by_rows, 3, 2, 2, 1}, LIN_NOWHERE, &reshaped, &err));
    assert_true(lin_key_equal(same->key, self->data->key));
    assert_ptr_equal(same->value, self->data->value);
    assert_false(lin_key_equal(reshaped->key, self->data->key));
    lin_node_release(same);
    lin_node_release(reshaped);
}

static void a_finished_node_keeps_only_its_inputs_keys(void **state)
{
    rig *self = *state;
    lin_node *sum = apply(self->run, "+", self->data, self->data);
    assert_int_equal(self->data->owners, 3);
    CHECK(lin_run_evaluate(self->run, &sum, 1, &err));
    assert_int_equal(self->data->owners, 1);
    assert_true(lin_key_equal(sum->input_keys[1], self->data->key));
    lin_node_release(sum);
}

static void a_very_long_chain_needs_no_stack(void **state)
{
    rig *self = *state;
    enum { LINKS = 200000 };
    lin_node *chain = lin_node_retain(self->data);
    for (int i = 0; i < LINKS; i++) {
        lin_node *longer = apply(self->run, "+", chain, self->data);
        lin_node_release(chain);
        chain = longer;
    }
    lin_cells cells;
    CHECK(lin_run_cells(self->run, chain, &cells, &err));
    assert_true(cells.tile.data[5] == 6.0 * (LINKS + 1));
    lin_cells_release(&cells);
    lin_node_release(chain);
}

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_device_allocation_may_be_refused),
        cmocka_unit_test(a_fragmented_device_changes_no_answer),
        cmocka_unit_test_setup_teardown(only_pure_operators_are_reused, open_rig, close_rig),
        cmocka_unit_test_setup_teardown(an_opaque_value_is_no_matrix, open_rig, close_rig),
        cmocka_unit_test_setup_teardown(equal_cells_are_one_leaf_in_any_layout, open_rig,
                                        close_rig),
        cmocka_unit_test_setup_teardown(a_finished_node_keeps_only_its_inputs_keys, open_rig,
                                        close_rig),
        cmocka_unit_test_setup_teardown(a_very_long_chain_needs_no_stack, open_rig, close_rig),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
