/* test_booster_api.c: what the C interface offers between a fit's rounds, and of its trees. */
#include "lineal.h"
#include "support/check.h"

static const float xs[] = {0, 0, 1, 1}, ys[] = {0, 0, 16, 16};

typedef struct rig {
    lin_context *trunk, *context;
    lin_dataset *rows;
    lin_trainer *trainer;
    lin_booster *booster, *other;
    float seen[3]; /* the last row's prediction after each round */
} rig;

/* From the mean, 8, each round covers half of the way that is left. */
static int open_rig(void **state)
{
    static const char *const params[][2] = {{"n_estimators", "3"}, {"eta", "0.5"}, {"lambda", "0"}};
    rig *self = *state = calloc(1, sizeof *self);
    if (!self) abort();
    CHECK(lin_context_new(NULL, &self->trunk, &err));
    CHECK(lin_context_branch(self->trunk, NULL, &self->context, &err));
    CHECK(lin_dataset_from_dense(xs, LIN_ELEMENT_FLOAT32, LIN_IN_HOST_MEMORY, 4, 1, 1, &self->rows,
                                 &err));
    CHECK(lin_dataset_set_labels(self->rows, ys, 4, 1, &err));
    CHECK(lin_trainer_new(self->context, &self->trainer, &err));
    for (size_t i = 0; i < LIN_COUNT(params); i++)
        CHECK(lin_trainer_set(self->trainer, params[i][0], params[i][1], &err));
    return 0;
}

static int close_rig(void **state)
{
    rig *self = *state;
    lin_booster_free(self->booster);
    lin_booster_free(self->other);
    lin_trainer_free(self->trainer);
    lin_dataset_free(self->rows);
    lin_context_free(self->context);
    lin_context_free(self->trunk);
    free(self);
    return 0;
}

static float predict_last(rig *self, const lin_booster *booster)
{
    float values[4];
    CHECK(lin_booster_predict(self->context, booster, self->rows, "value", 0, 0, values, 4,
                              LIN_IN_HOST_MEMORY, &err));
    return values[3];
}

static int look_at_round(void *user, const lin_progress *progress)
{
    rig *self = user;
    float values[4];
    lin_booster *so_far = NULL;
    CHECK_FAILS(lin_trainer_predictions(self->trainer, 1, "value", values, 4, &err),
                LIN_ERR_ARGUMENT, "no validation set 1");
    CHECK_FAILS(lin_trainer_predictions(self->trainer, 0, "value", values, 3, &err), LIN_ERR_SHAPE,
                "room for 3");
    CHECK(lin_trainer_predictions(self->trainer, 0, "value", values, 4, &err));
    CHECK(lin_trainer_booster(self->trainer, &so_far, &err));
    assert_int_equal(lin_trainer_outputs(self->trainer), 1);
    assert_int_equal(lin_booster_rounds(so_far), progress->round);
    assert_true(predict_last(self, so_far) == values[3]);
    lin_booster_free(so_far);
    self->seen[progress->round - 1] = values[3];
    return 0;
}

static void trees_and_predictions_are_given_between_rounds(void **state)
{
    rig *self = *state;
    CHECK(lin_trainer_add_validation(self->trainer, self->rows, &err));
    lin_trainer_set_progress(self->trainer, look_at_round, self);
    CHECK(lin_trainer_fit(self->trainer, self->rows, &self->booster, &err));
    assert_true(self->seen[0] == 12 && self->seen[1] == 14 && self->seen[2] == 15);
    CHECK_FAILS(lin_trainer_booster(self->trainer, &self->other, &err), LIN_ERR_ARGUMENT,
                "only between its rounds");
}

static double rate_of_round(void *user, int round)
{
    return ((const double *)user)[round - 1];
}

static void a_schedule_gives_each_round_its_rate(void **state)
{
    rig *self = *state;
    double rates[] = {0.25, 0, 0.5};
    lin_trainer_set_schedule(self->trainer, rate_of_round, rates);
    CHECK(lin_trainer_fit(self->trainer, self->rows, &self->booster, &err));
    assert_true(predict_last(self, self->booster) == 13);
    rates[2] = -1;
    CHECK_FAILS(lin_trainer_fit(self->trainer, self->rows, &self->other, &err), LIN_ERR_ARGUMENT,
                "learning rate of round 3");
}

static void a_slice_keeps_names_and_attributes_but_not_the_best_round(void **state)
{
    rig *self = *state;
    CHECK(lin_trainer_fit(self->trainer, self->rows, &self->booster, &err));
    CHECK(lin_booster_set_feature_name(self->booster, 0, "width", &err));
    CHECK(lin_booster_set_attribute(self->booster, "note", "mine", &err));
    CHECK(lin_booster_set_attribute(self->booster, "best_iteration", "2", &err));
    CHECK_FAILS(lin_booster_set_attribute(self->booster, "lineal_format", "2", &err),
                LIN_ERR_ARGUMENT, "belongs to the file format");
    CHECK_FAILS(lin_booster_slice(self->booster, 0, 4, 1, &self->other, &err), LIN_ERR_ARGUMENT,
                "a model that has 3");
    CHECK(lin_booster_slice(self->booster, 0, 3, 2, &self->other, &err));
    assert_true(predict_last(self, self->other) == 13);
    assert_string_equal(lin_booster_feature_name(self->other, 0), "width");
    assert_string_equal(lin_booster_attribute_name(self->other, 0), "note");
    assert_null(lin_booster_attribute_name(self->other, 1));
}

static void leaves_are_given_for_a_range_of_rounds(void **state)
{
    rig *self = *state;
    float leaves[8];
    CHECK(lin_trainer_fit(self->trainer, self->rows, &self->booster, &err));
    CHECK(lin_booster_predict(self->context, self->booster, self->rows, "leaf", 1, 3, leaves, 8,
                              LIN_IN_HOST_MEMORY, &err));
    for (int i = 0; i < 8; i++)
        assert_true(leaves[i] == (i < 4 ? 1 : 2));
    CHECK_FAILS(lin_booster_predict(self->context, self->booster, self->rows, "leaf", 0, 0, leaves,
                                    8, LIN_IN_HOST_MEMORY, &err),
                LIN_ERR_SHAPE, "12 numbers");
}

static void validation_columns_in_another_order_are_refused(void **state)
{
    rig *self = *state;
    static const char *const names[] = {"a", "b"};
    lin_dataset *sets[2];
    for (int i = 0; i < 2; i++) {
        CHECK(lin_dataset_from_dense(xs, LIN_ELEMENT_FLOAT32, LIN_IN_HOST_MEMORY, 2, 2, 2, &sets[i],
                                     &err));
        CHECK(lin_dataset_set_labels(sets[i], ys, 2, 1, &err));
        CHECK(lin_dataset_set_name(sets[i], 0, names[i], &err));
        CHECK(lin_dataset_set_name(sets[i], 1, names[1 - i], &err));
    }
    CHECK(lin_trainer_add_validation(self->trainer, sets[1], &err));
    CHECK_FAILS(lin_trainer_fit(self->trainer, sets[0], &self->booster, &err), LIN_ERR_ARGUMENT,
                "has 'b' as column 1, but the training set has it as column 2");
    lin_dataset_free(sets[0]);
    lin_dataset_free(sets[1]);
}

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
#define ON_RIG(test) cmocka_unit_test_setup_teardown(test, open_rig, close_rig)
    const struct CMUnitTest tests[] = {
        ON_RIG(trees_and_predictions_are_given_between_rounds),
        ON_RIG(a_schedule_gives_each_round_its_rate),
        ON_RIG(a_slice_keeps_names_and_attributes_but_not_the_best_round),
        ON_RIG(leaves_are_given_for_a_range_of_rounds),
        ON_RIG(validation_columns_in_another_order_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
