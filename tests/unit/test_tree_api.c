/* test_tree_api.c: boosted trees through the C interface, and their parameters. */
#include "api/trees.h"
#include "support/check.h"
#include "trees/params_text.h"

static const float xs[] = {0, 0, 1, 2}, ys[] = {0, 0, 10, 10};

typedef struct rig {
    lin_context *context;
    lin_dataset *rows, *other;
    lin_trainer *trainer;
    lin_booster *booster, *second;
} rig;

static int open_rig(void **state)
{
    static const char *const exact[][2] = {
        {"n_estimators", "1"}, {"eta", "1"}, {"lambda_l2", "0"}, {"min_child_weight", "0"}};
    rig *self = *state = calloc(1, sizeof *self);
    if (!self) abort();
    CHECK(lin_context_new(NULL, &self->context, &err));
    CHECK(lin_dataset_from_dense(xs, LIN_ELEMENT_FLOAT32, LIN_IN_HOST_MEMORY, 4, 1, 1, &self->rows,
                                 &err));
    CHECK(lin_dataset_set_labels(self->rows, ys, 4, 1, &err));
    CHECK(lin_trainer_new(self->context, &self->trainer, &err));
    for (size_t i = 0; i < LIN_COUNT(exact); i++)
        CHECK(lin_trainer_set(self->trainer, exact[i][0], exact[i][1], &err));
    return 0;
}

static int close_rig(void **state)
{
    rig *self = *state;
    lin_booster_free(self->booster);
    lin_booster_free(self->second);
    lin_trainer_free(self->trainer);
    lin_dataset_free(self->rows);
    lin_dataset_free(self->other);
    lin_context_free(self->context);
    free(self);
    return 0;
}

static void expect(rig *self, const lin_booster *booster, const lin_dataset *rows,
                   const float wanted[4])
{
    float found[4];
    CHECK(lin_booster_predict(self->context, booster, rows, "value", 0, 0, found, 4,
                              LIN_IN_HOST_MEMORY, &err));
    for (int i = 0; i < 4; i++)
        assert_true(found[i] > wanted[i] - 1e-3 && found[i] < wanted[i] + 1e-3);
}

static void a_saved_model_predicts_sparse_rows(void **state)
{
    rig *self = *state;
    const double values[] = {1, 2};
    const int64_t starts[] = {0, 0, 0, 1, 2};
    const int32_t indices[] = {0, 0};
    char *bytes = NULL;
    size_t size = 0;
    double splits = 0;
    CHECK(lin_trainer_fit(self->trainer, self->rows, &self->booster, &err));
    CHECK(lin_booster_to_bytes(self->context, self->booster, "ubjson", &bytes, &size, &err));
    CHECK(lin_booster_from_bytes(bytes, size, &self->second, &err));
    free(bytes);
    CHECK(lin_dataset_from_csr(values, LIN_ELEMENT_FLOAT64, starts, indices, 4, 1, &self->other,
                               &err));
    expect(self, self->second, self->other, ys);
    CHECK(lin_booster_importance(self->second, "weight", &splits, 1, &err));
    assert_true(splits == 1);
}

static void categories_are_matched_by_name(void **state)
{
    rig *self = *state;
    const char *const trained[] = {"ash", "elm", "oak"}, *const served[] = {"oak", "ash", "elm"};
    CHECK(lin_dataset_set_name(self->rows, 0, "tree", &err));
    CHECK(lin_dataset_set_categories(self->rows, 0, trained, 3, &err));
    CHECK(lin_trainer_fit(self->trainer, self->rows, &self->booster, &err));
    assert_string_equal(lin_booster_feature_name(self->booster, 0), "tree");
    CHECK(lin_dataset_set_categories(self->rows, 0, served, 3, &err));
    expect(self, self->booster, self->rows, (const float[]){10, 10, 0, 10});
}

static void a_model_remembers_its_missing_value(void **state)
{
    rig *self = *state;
    CHECK(lin_trainer_fit(self->trainer, self->rows, &self->booster, &err));
    CHECK(lin_model_set_attribute(self->booster->model, "lineal_missing", "2", &err));
    expect(self, self->booster, self->rows, (const float[]){0, 0, 10, 0});
}

static int stop_after_two(void *user, const lin_progress *progress)
{
    assert_string_equal(progress->metrics[0], "rmse");
    *(double *)user = progress->scores[0];
    return progress->round == 2;
}

static void a_stopped_fit_is_continued(void **state)
{
    rig *self = *state;
    double score = 0;
    CHECK(lin_trainer_set(self->trainer, "eta", "0.5", &err));
    CHECK(lin_trainer_set(self->trainer, "n_estimators", "9", &err));
    CHECK(lin_trainer_add_validation(self->trainer, self->rows, &err));
    lin_trainer_set_progress(self->trainer, stop_after_two, &score);
    CHECK(lin_trainer_fit(self->trainer, self->rows, &self->booster, &err));
    assert_int_equal(lin_booster_rounds(self->booster), 2);
    assert_true(score > 1.249 && score < 1.251);

    lin_trainer_set_progress(self->trainer, NULL, NULL);
    lin_trainer_set_start(self->trainer, self->booster);
    CHECK(lin_trainer_set(self->trainer, "n_estimators", "1", &err));
    CHECK(lin_trainer_fit(self->trainer, self->rows, &self->second, &err));
    expect(self, self->second, self->rows, (const float[]){0.625F, 0.625F, 9.375F, 9.375F});
}

static int aim_at_twice(void *user, const float *margins, float *gradients, float *hessians)
{
    (void)user;
    for (int i = 0; i < 4; i++) {
        gradients[i] = margins[i] - 2 * ys[i];
        hessians[i] = 1;
    }
    return 0;
}

static void a_custom_objective_decides_the_trees(void **state)
{
    rig *self = *state;
    lin_trainer_set_objective(self->trainer, aim_at_twice, NULL);
    CHECK(lin_trainer_fit(self->trainer, self->rows, &self->booster, &err));
    expect(self, self->booster, self->rows, (const float[]){0, 0, 20, 20});
}

static void bad_input_is_named(void **state)
{
    rig *self = *state;
    const int64_t starts[] = {0, 2}, sizes[] = {1, 2};
    const int32_t indices[] = {1, 0};
    float out[3];
    CHECK_FAILS(
        lin_dataset_from_csr(xs, LIN_ELEMENT_FLOAT32, starts, indices, 1, 2, &self->other, &err),
        LIN_ERR_ARGUMENT, "row 1 must ascend");
    CHECK_FAILS(lin_dataset_set_weights(self->rows, ys, 3, &err), LIN_ERR_SHAPE, "3 rows");
    CHECK_FAILS(lin_dataset_set_groups(self->rows, sizes, 2, &err), LIN_ERR_SHAPE, "3 rows");
    CHECK_FAILS(lin_trainer_set(self->trainer, "max_bin", "1", &err), LIN_ERR_ARGUMENT, "from 2");
    CHECK_FAILS(lin_trainer_set(self->trainer, "booster", "dart", &err), LIN_ERR_UNSUPPORTED,
                "gbtree");
    CHECK(lin_trainer_fit(self->trainer, self->rows, &self->booster, &err));
    CHECK_FAILS(lin_booster_predict(self->context, self->booster, self->rows, "value", 0, 0, out, 3,
                                    LIN_IN_HOST_MEMORY, &err),
                LIN_ERR_SHAPE, "room for 3");
}

static void keys_mean_the_same_in_any_order(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {{"max_depth", "3"},
                                           {"num_leaves", "7"},
                                           {"objective", "count:poisson"},
                                           {"monotone_constraints", "[b:-1]"},
                                           {"interaction_constraints", "[[0,b], [1]]"}};
    const lin_column columns[] = {{.name = "a"}, {.name = "b"}};
    const size_t count = LIN_COUNT(pairs);
    lin_key keys[2];
    for (int backwards = 0; backwards < 2; backwards++) {
        lin_tree_params params = lin_tree_params_default();
        for (size_t i = 0; i < count; i++) {
            const char *const *pair = pairs[backwards ? count - 1 - i : i];
            CHECK(lin_tree_params_set(&params, pair[0], pair[1], &err));
        }
        CHECK(lin_tree_params_finish(&params, columns, 2, &err));
        assert_true(params.growth.best_first && params.growth.max_depth == 3);
        assert_true(params.growth.max_delta_step == 0.7 && params.monotone[1] == -1);
        assert_true(params.interaction_groups[0] == 1 && params.interaction_groups[1] == 3);
        keys[backwards] = lin_tree_params_key(&params);
        lin_tree_params_free(&params);
    }
    assert_true(lin_key_equal(keys[0], keys[1]));
}

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_saved_model_predicts_sparse_rows, open_rig, close_rig),
        cmocka_unit_test_setup_teardown(categories_are_matched_by_name, open_rig, close_rig),
        cmocka_unit_test_setup_teardown(a_stopped_fit_is_continued, open_rig, close_rig),
        cmocka_unit_test_setup_teardown(a_custom_objective_decides_the_trees, open_rig, close_rig),
        cmocka_unit_test_setup_teardown(bad_input_is_named, open_rig, close_rig),
        cmocka_unit_test_setup_teardown(a_model_remembers_its_missing_value, open_rig, close_rig),
        cmocka_unit_test(keys_mean_the_same_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
