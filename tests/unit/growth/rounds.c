/* The ways in which rounds start and end. */
#include "cases.h"
#include "support/test_device.h"
#include "training.h"

#include <math.h>
#include <stdio.h>

#define SAMPLED "subsample=0.8 colsample_bynode=0.7 "

static const sample_shape mixed = {2000, 6, .categories = 9, .missing = 0.1};

static void check_resuming(lin_side side)
{
    sample_shape shape = mixed;
    shape.labels = CLASS_LABELS;
    sample on = sample_new(shape, 1);
    lin_settings settings = {.device = side == LIN_HOST ? LIN_DEVICE_NEVER : LIN_DEVICE_ALWAYS};
    lin_engine *plain = plain_engine(), *caching = engine_new(settings, test_device_open);
    static const struct {
        const char *params;
        uint64_t runs; /* so far */
    } steps[] = {{"n_estimators=6", 1},  {"n_estimators=6", 1}, {"n_estimators=4", 1},
                 {"n_estimators=10", 2}, {"n_estimators=8", 2}, {"n_estimators=4 lambda=2", 3}};
    for (size_t i = 0; i < LIN_COUNT(steps); i++) {
        char params[128];
        (void)snprintf(params, sizeof params, SAMPLED "objective=multi:softprob %s",
                       steps[i].params);
        lin_model *wanted = train(plain, &on, params), *got = train(caching, &on, params);
        assert_true(same_bytes(wanted, got, params));
        assert_int_equal(boost_runs(caching, side), steps[i].runs);
        lin_model_free(wanted);
        lin_model_free(got);
    }
    lin_engine_free(plain);
    lin_engine_free(caching);
    sample_free(&on);
}

void training_resumes_from_the_cache(void **state)
{
    (void)state;
    check_resuming(LIN_HOST);
    check_resuming(LIN_DEVICE);
}

typedef struct history {
    int rounds, best_round;
    double best_score;
} history;

static bool note_round(void *user, const lin_round_report *report)
{
    history *seen = user;
    seen->rounds = report->round;
    if (report->scores[0] < seen->best_score) {
        seen->best_score = report->scores[0];
        seen->best_round = report->round;
    }
    return true;
}

static double root_mean_square_error(const lin_model *model, const sample *on)
{
    double sum = 0;
    for (int row = 0; row < on->shape.rows; row++) {
        double error = lin_model_describe(model)->base_scores[0] - on->labels[row];
        for (size_t index = 0; index < tree_count(model); index++) {
            const lin_model_tree *tree = tree_at(model, index);
            error += tree->nodes[leaf_for(tree, sample_row(on, row))].value;
        }
        sum += error * error;
    }
    return sqrt(sum / on->shape.rows);
}

void early_stopping_keeps_the_best_round(void **state)
{
    (void)state;
    sample on = sample_new(mixed, 2), valid = sample_new(mixed, 3);
    lin_engine *engine = plain_engine();
    history seen = {.best_score = INFINITY};
    lin_training training = {
        .valid = &valid.data, .valid_count = 1, .report = note_round, .user = &seen};
    lin_model *got = train_with(engine, &on, "n_estimators=300 early_stopping_rounds=4", training);
    assert_true(seen.best_round > 1 && seen.rounds < 300);
    assert_int_equal(seen.rounds, seen.best_round + 4);
    assert_true(fabs(root_mean_square_error(got, &valid) - seen.best_score) < 1e-5);

    char text[32];
    (void)snprintf(text, sizeof text, "%d", seen.best_round - 1);
    assert_string_equal(lin_model_attribute(got, "best_iteration"), text);
    (void)snprintf(text, sizeof text, "n_estimators=%d", seen.best_round);
    lin_model *wanted = train(engine, &on, text);
    assert_true(same_trees(wanted, got, "stopped early"));
    lin_model_free(wanted);
    lin_model_free(got);
    lin_engine_free(engine);
    sample_free(&on);
    sample_free(&valid);
}

void continued_training_equals_one_run(void **state)
{
    (void)state;
    sample on = sample_new(mixed, 4);
    lin_engine *engine = plain_engine();
    lin_model *wanted = train(engine, &on, SAMPLED "n_estimators=7");
    lin_model *start = train(engine, &on, SAMPLED "n_estimators=3");
    lin_model *got =
        train_with(engine, &on, SAMPLED "n_estimators=4", (lin_training){.start = start});
    assert_true(same_bytes(wanted, got, "continued"));
    lin_model_free(wanted);
    lin_model_free(start);
    lin_model_free(got);
    lin_engine_free(engine);
    sample_free(&on);
}

static bool squared_error(void *user, const float *margins, float *gradients, float *hessians)
{
    const lin_targets *targets = user;
    for (int64_t i = 0; i < targets->rows * targets->columns; i++) {
        gradients[i] = margins[i] - targets->labels[i];
        hessians[i] = 1;
    }
    return true;
}

void a_custom_objective_equals_the_built_in(void **state)
{
    (void)state;
    sample on =
        sample_new((sample_shape){2000, 6, .labels = TWO_TARGETS, .weights = UNEVEN_WEIGHTS}, 5);
    lin_training custom = {.objective = squared_error, .user = &on.data.targets};
    lin_engine *engines[] = {
        plain_engine(), engine_new((lin_settings){.device = LIN_DEVICE_ALWAYS}, test_device_open)};
    lin_model *wanted = train(engines[0], &on, "n_estimators=4 base_score=0.5");
    for (size_t i = 0; i < LIN_COUNT(engines); i++) {
        lin_model *got = train_with(engines[i], &on, "n_estimators=4", custom);
        assert_true(same_bytes(wanted, got, "custom"));
        lin_model_free(got);
        lin_engine_free(engines[i]);
    }
    lin_model_free(wanted);
    sample_free(&on);
}

static bool infinite_gradient(void *user, const float *margins, float *gradients, float *hessians)
{
    squared_error(user, margins, gradients, hessians);
    gradients[5] = INFINITY;
    return true;
}

static bool refusal(void *user, const float *margins, float *gradients, float *hessians)
{
    return !squared_error(user, margins, gradients, hessians);
}

void bad_custom_gradients_are_errors(void **state)
{
    (void)state;
    sample on = sample_new(mixed, 6);
    lin_engine *engine = plain_engine();
    lin_model *model = NULL;
    lin_training training = {.objective = infinite_gradient, .user = &on.data.targets};
    CHECK_FAILS(try_training(engine, &on, "", training, &model, &err), LIN_ERR_NUMERIC, "round 1");
    training.objective = refusal;
    CHECK_FAILS(try_training(engine, &on, "", training, &model, &err), LIN_ERR_STOPPED, "round 1");
    assert_null(model);
    lin_engine_free(engine);
    sample_free(&on);
}
