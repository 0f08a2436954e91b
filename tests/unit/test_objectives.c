/* test_objectives.c: gradients, starting scores and metrics.
 *
 * The argument, if any, is a pattern for the tests to run, such as "*cuda*". */
#include "objectives/known.h"
#include "support/test_device.h"
#include "trees/metric_terms.h"

enum { MOST_OUTPUTS = 5 };

static place host_of(void **state)
{
    return (place){*state, LIN_HOST, 0};
}

static int misses(const char *subject, const char *what, double got, double want, double slack)
{
    if (got == want || fabs(got - want) <= slack) return 0;
    print_message("%s: %s is %.10g, not %.10g\n", subject, what, got, want);
    return 1;
}

static void elementary_functions_are_accurate(void **state)
{
    (void)state;
    int wrong = 0;
#define NEAR(ours, theirs, x, error)                                                               \
    wrong += misses(#ours, #x, ours(x), theirs((double)(x)), fabs(theirs((double)(x))) * (error))
    for (int i = -20000; i <= 20000 && !wrong; i++) {
        float wide = (float)i * 4.3e-3F, narrow = (float)i * 4.9e-5F, positive = expf(wide);
        NEAR(lin_exp_f32, exp, wide, 2 * FLT_EPSILON);
        NEAR(lin_log_f32, log, positive, 2 * FLT_EPSILON);
        NEAR(lin_log1p_f32, log1p, narrow, 2 * FLT_EPSILON);
        NEAR(lin_tanh_f32, tanh, narrow, 4 * FLT_EPSILON);
        NEAR(lin_tanh_f32, tanh, wide, 4 * FLT_EPSILON);
        NEAR(lin_exp_f64, exp, wide * 8.1, 2 * DBL_EPSILON);
        NEAR(lin_log_f64, log, positive * 1.1, 2 * DBL_EPSILON);
        NEAR(lin_log1p_f64, log1p, narrow * 1.001, 3 * DBL_EPSILON);
        double factorial = lgamma(positive + 1.0);
        wrong += misses("lin_log_factorial", "it", lin_log_factorial(positive), factorial,
                        1e-10 * (1 + fabs(factorial)));
    }
    NEAR(lin_log_f32, log, 1e-44F, FLT_EPSILON);
    NEAR(lin_log_f64, log, 1e-320, DBL_EPSILON);
    assert_int_equal(wrong, 0);
    assert_true(lin_exp_f32(-INFINITY) == 0 && lin_exp_f32(89) == INFINITY);
    assert_true(lin_log_f32(0) == -INFINITY && lin_log1p_f32(INFINITY) == INFINITY);
    assert_true(isnan(lin_exp_f32(NAN)) && isnan(lin_log_f32(-1)) && isnan(lin_tanh_f32(NAN)));
}

static lin_status base_scores(lin_engine *engine, const lin_loss *loss, lin_targets targets,
                              float *out, lin_error *err)
{
    lin_target_set set = {.all = targets};
    LIN_TRY(lin_weigh_targets(&set, err));
    return lin_base_scores(engine, loss, &set, out, err);
}

static float last_start(void **state, const sample *data)
{
    float starts[MOST_OUTPUTS] = {0};
    CHECK(base_scores(*state, &data->loss, data->targets, starts, &err));
    return starts[data->outputs - 1];
}

static void values_match_the_peers(void **state)
{
    int wrong = 0;
    for (const known_case *known = known_cases; known < known_cases + known_count; known++) {
        sample data = sample_new(known->plan, KNOWN_ROWS);
        const char *name = lin_objective_name(data.loss.objective);
        wrong += misses(name, "the start", last_start(state, &data), known->start, 1e-6);

        lin_gradient *gradients = gradients_at(host_of(state), &data);
        const lin_gradient *last = gradients + (data.outputs - 1) * KNOWN_ROWS;
        double g = 0, h = 0;
        for (int row = 0; row < KNOWN_ROWS; row++) {
            if (sample_draw(4, row) >= 0.5F) continue;
            g += (double)last[row].g * data.weights[row];
            h += (double)last[row].h * data.weights[row];
        }
        wrong += misses(name, "g", g, known->g, 1e-6 * (known->h + fabs(known->g)));
        wrong += misses(name, "h", h, known->h, 1e-6 * known->h);
        for (const known_metric *metric = known->metrics; metric->name; metric++)
            wrong += misses(name, metric->name, metric_at(host_of(state), &data, metric->name),
                            metric->value, 1e-6 * metric->value);
        free(gradients);
        sample_free(&data);
    }
    assert_int_equal(wrong, 0);
}

/* Each row as often as it weighs, last row first. */
static sample repeated(const known_case *known, const sample *data)
{
    int64_t rows = 0, next = 0, columns = data->targets.columns;
    for (int row = 0; row < KNOWN_ROWS; row++)
        rows += (int64_t)data->weights[row];
    sample copy = sample_new(known->plan, rows);
    copy.targets.weights = NULL;
    for (int row = KNOWN_ROWS - 1; row >= 0; row--) {
        for (int i = 0; i < (int)data->weights[row]; i++, next++) {
            for (int column = 0; column < columns; column++)
                copy.labels[next * columns + column] = data->labels[row * columns + column];
            for (int k = 0; k < data->outputs; k++)
                copy.margins[k * rows + next] = data->margins[k * KNOWN_ROWS + row];
        }
    }
    return copy;
}

static void whole_weights_equal_repeated_rows(void **state)
{
    place host = host_of(state);
    int wrong = 0;
    for (const known_case *known = known_cases; known < known_cases + known_count; known++) {
        sample data = sample_new(known->plan, KNOWN_ROWS);
        const char *name = lin_objective_name(data.loss.objective);
        for (int row = 0; row < KNOWN_ROWS; row++)
            if (data.weights[row] == 0) data.margins[row] = row % 2 ? 1e30F : NAN;
        sample copy = repeated(known, &data);
        if (!data.starts) {
            wrong +=
                misses(name, "the start", last_start(state, &copy), last_start(state, &data), 0);
            for (const known_metric *metric = known->metrics; metric->name; metric++)
                if (strncmp(metric->name, "ndcg", 4) != 0)
                    wrong += misses(name, metric->name, metric_at(host, &copy, metric->name),
                                    metric_at(host, &data, metric->name), 0);
            int first = 0;
            while (data.weights[first] == 0)
                first++;
            lin_gradient *a = gradients_at(host, &copy), *b = gradients_at(host, &data);
            wrong += misses(name, "g", a[copy.targets.rows - 1].g, b[first].g, 0);
            free(a);
            free(b);
        }
        sample_free(&copy);
        sample_free(&data);
    }
    assert_int_equal(wrong, 0);
}

static void expect_finite(void **state, const sample *data)
{
    const char *name = lin_objective_name(data->loss.objective);
    float start = last_start(state, data);
    if (!isfinite(start) || !isfinite(lin_margin_of_base_score(&data->loss, start)))
        fail_msg("%s starts at %g", name, start);
    lin_gradient *gradients = gradients_at(host_of(state), data);
    for (int64_t i = 0; i < data->targets.rows * data->outputs; i++)
        if (!isfinite(gradients[i].g) || !isfinite(gradients[i].h) || gradients[i].h < 0)
            fail_msg("%s gives (%g, %g) at %g", name, gradients[i].g, gradients[i].h,
                     data->margins[i]);
    free(gradients);
    char metric[LIN_METRIC_NAME_SIZE];
    lin_default_metric(&data->loss, metric);
    if (!isfinite(metric_at(host_of(state), data, metric))) fail_msg("%s is not finite", metric);
}

static void extremes_stay_finite(void **state)
{
    static const float margins[] = {0, 100, -100, 1e20F, -1e20F, FLT_MAX, -FLT_MAX, -1, 1e-44F};
    for (const known_case *known = known_cases; known < known_cases + known_count; known++) {
        sample data = sample_new(known->plan, 100);
        int count = 100 * data.targets.columns;
        for (int i = 0; i < 100 * data.outputs; i++)
            data.margins[i] = margins[i % (int)LIN_COUNT(margins)];
        expect_finite(state, &data);

        bool unbounded = known->plan.labels == REAL || known->plan.labels == POSITIVE ||
                         data.loss.objective == LIN_OBJECTIVE_POISSON ||
                         data.loss.objective == LIN_OBJECTIVE_TWEEDIE;
        for (int i = 0; unbounded && i < count; i++)
            data.labels[i] = fabsf(data.labels[i]) * 1e20F;
        expect_finite(state, &data);

        for (int label = data.loss.objective == LIN_OBJECTIVE_GAMMA; label <= 1; label++) {
            for (int i = 0; i < count; i++)
                data.labels[i] = (float)label;
            for (int i = 0; i < 100 * data.outputs; i++)
                data.margins[i] = (float)label;
            expect_finite(state, &data);
        }
        sample_free(&data);
    }
}

static void starts_are_exact_at_any_size(void **state)
{
    float labels[] = {0, 1e20F, 0, 1e20F}, start = 0;
    lin_targets targets = {.rows = 4, .columns = 1, .labels = labels};
    lin_loss loss = sample_loss((lin_loss){0});
    CHECK(base_scores(*state, &loss, targets, &start, &err));
    assert_true(start == 5e19F);

    float tenths[] = {-3, 9, -7, 2, 0, 5, 1, 8, -1, 4}, starts[4];
    targets = (lin_targets){.rows = 10, .columns = 1, .labels = tenths};
    loss =
        (lin_loss){LIN_OBJECTIVE_QUANTILE, .quantile_count = 4, .quantiles = {0, 0.1F, 0.35F, 1}};
    CHECK(base_scores(*state, &loss, targets, starts, &err));
    assert_memory_equal(starts, ((float[]){-7, -7, 0, 9}), sizeof starts);

    loss.objective = LIN_OBJECTIVE_BINARY;
    assert_float_equal(lin_margin_of_base_score(&loss, 0.75F), log(3), 1e-6);
    loss.objective = LIN_OBJECTIVE_GAMMA;
    assert_float_equal(lin_margin_of_base_score(&loss, 3), log(3), 1e-6);
    loss.objective = LIN_OBJECTIVE_LOGIT_RAW;
    assert_true(lin_margin_of_base_score(&loss, 0.75F) == 0.75F);
}

static void one_kind_of_label_has_no_area(void **state)
{
    sample data =
        sample_new((recipe){.loss.objective = LIN_OBJECTIVE_BINARY, .labels = BINARY}, 50);
    memset(data.labels, 0, 50 * sizeof(float));
    assert_true(isnan(metric_at(host_of(state), &data, "auc")));
    assert_true(isnan(metric_at(host_of(state), &data, "aucpr")));
    assert_true(metric_at(host_of(state), &data, "map") == 1);
    assert_true(metric_at(host_of(state), &data, "ndcg@5-") == 0);
    sample_free(&data);
}

static void expect_refusal(lin_objective objective, lin_targets targets, const char *words)
{
    lin_loss loss = sample_loss((lin_loss){.objective = objective, .classes = 3});
    lin_error err = {0};
    int outputs = 0;
    assert_int_not_equal(lin_targets_check(&loss, &targets, &outputs, &err), LIN_OK);
    if (!strstr(err.message, words)) fail_msg("no '%s' in: %s", words, err.message);
}

#define TWO_ROWS(first, second)                                                                    \
    .rows = 2, .columns = 1, .labels = (const float[])                                             \
    {                                                                                              \
        first, second                                                                              \
    }

static void bad_targets_are_named(void **state)
{
    (void)state;
    static const struct {
        lin_objective objective;
        float label;
        const char *words;
    } labels[] = {
        {LIN_OBJECTIVE_SQUARED, NAN, "the label in row 2 is NaN"},
        {LIN_OBJECTIVE_SQUARED, -INFINITY, "the label in row 2 is infinite"},
        {LIN_OBJECTIVE_SQUARED_LOG, -1,
         "row 2 is -1, but reg:squaredlogerror needs labels above -1"},
        {LIN_OBJECTIVE_BINARY, 2, "needs labels from 0 to 1"},
        {LIN_OBJECTIVE_SOFTPROB, 3, "needs whole numbers from 0 to 2"},
        {LIN_OBJECTIVE_SOFTMAX, 0.5F, "row 2 is 0.5"},
        {LIN_OBJECTIVE_POISSON, -1, "needs labels of 0 or more"},
        {LIN_OBJECTIVE_GAMMA, 0, "needs labels above 0"},
        {LIN_OBJECTIVE_NDCG, 32, "needs whole numbers from 0 to 31"},
        {LIN_OBJECTIVE_QUANTILE, 0, "quantile_alpha"},
    };
    for (size_t i = 0; i < LIN_COUNT(labels); i++)
        expect_refusal(labels[i].objective, (lin_targets){TWO_ROWS(1, labels[i].label)},
                       labels[i].words);

    const lin_objective squared = LIN_OBJECTIVE_SQUARED;
    const float zeros[] = {0, 0}, negative[] = {1, -2}, unknown[] = {0, NAN};
    const int64_t starts[] = {0, 3, 2};
    expect_refusal(squared, (lin_targets){.columns = 1}, "no rows");
    expect_refusal(squared, (lin_targets){.rows = 1, .columns = 2, .labels = unknown},
                   "row 1, column 2 is NaN");
    expect_refusal(LIN_OBJECTIVE_SOFTMAX, (lin_targets){.rows = 1, .columns = 2, .labels = zeros},
                   "have 2 columns");
    expect_refusal(squared, (lin_targets){TWO_ROWS(0, 1), .weights = zeros},
                   "all weights are zero");
    expect_refusal(squared, (lin_targets){TWO_ROWS(0, 1), .weights = negative},
                   "the weight in row 2 is -2");
    expect_refusal(squared,
                   (lin_targets){TWO_ROWS(0, 1), .base_margins = unknown, .margin_columns = 1},
                   "the base margin in row 2 is NaN");
    expect_refusal(LIN_OBJECTIVE_SOFTMAX,
                   (lin_targets){TWO_ROWS(0, 1), .base_margins = zeros, .margin_columns = 1},
                   "outputs: 3, not 1");
    expect_refusal(squared, (lin_targets){TWO_ROWS(0, 1), .group_starts = starts, .group_count = 1},
                   "the queries hold 3 rows, but there are 2");
    expect_refusal(squared, (lin_targets){TWO_ROWS(0, 1), .group_starts = starts, .group_count = 2},
                   "query 2 has a negative size");
}

static void classes_are_counted(void **state)
{
    (void)state;
    lin_loss loss = {.objective = LIN_OBJECTIVE_SOFTPROB};
    lin_targets targets = {TWO_ROWS(6, 1)};
    int outputs = 0;
    CHECK(lin_targets_check(&loss, &targets, &outputs, &err));
    assert_int_equal(loss.classes, 7);
    assert_int_equal(outputs, 7);
}

static void names_are_found_or_refused(void **state)
{
    static const char *const defaults[LIN_OBJECTIVES] = {"rmse",
                                                         "rmsle",
                                                         "mae",
                                                         "mphe",
                                                         "quantile",
                                                         "rmse",
                                                         "logloss",
                                                         "logloss",
                                                         "mlogloss",
                                                         "mlogloss",
                                                         "poisson-nloglik",
                                                         "gamma-deviance",
                                                         "tweedie-nloglik@1.5",
                                                         "ndcg@32",
                                                         "ndcg@32"};
    lin_objective found = LIN_OBJECTIVES;
    bool maximise = false;
    for (int i = 0; i < LIN_OBJECTIVES; i++) {
        lin_loss loss = sample_loss((lin_loss){.objective = (lin_objective)i});
        assert_true(lin_objective_find(lin_objective_name(loss.objective), &found));
        assert_int_equal(found, i);
        char name[LIN_METRIC_NAME_SIZE];
        lin_default_metric(&loss, name);
        assert_string_equal(name, defaults[i]);
        CHECK(lin_metric_check(&loss, name, &maximise, &err));
        assert_int_equal(maximise, name[0] == 'n');
    }
    assert_true(lin_objective_find("lambdarank", &found) && found == LIN_OBJECTIVE_NDCG);
    assert_false(lin_objective_find("reg", &found) || lin_objective_find("", &found));

    static const char *const refusals[][2] = {{"rmes", "Did you mean rmse?"},
                                              {"", "unknown metric"},
                                              {"mlogloss", "does not suit"},
                                              {"quantile", "does not suit"},
                                              {"ndcg@0", "at least 1"},
                                              {"error@", "a threshold"},
                                              {"mae@3", "no @"},
                                              {"auc-", "cannot end"},
                                              {"tweedie-nloglik@2", "below 2"}};
    sample data = sample_new((recipe){.labels = REAL, .columns = 2}, 10);
    for (size_t i = 0; i < LIN_COUNT(refusals); i++)
        CHECK_FAILS(lin_metric_check(&data.loss, refusals[i][0], &maximise, &err), LIN_ERR_ARGUMENT,
                    refusals[i][1]);
    double value = 0;
    CHECK_FAILS(try_metric_at(host_of(state), &data, "auc", &value, &err), LIN_ERR_ARGUMENT,
                "auc needs labels from 0 to 1");
    CHECK_FAILS(try_metric_at(host_of(state), &data, "map", &value, &err), LIN_ERR_ARGUMENT,
                "ranks by one output");
    sample_free(&data);
}

static void threads_and_the_test_device_change_no_bit(void **state)
{
    lin_engine *engine = engine_new(3, test_device_open);
    CHECK(lin_engine_start_device(engine, &err));
    place device = {engine, LIN_DEVICE, 0};
    assert_int_equal(count_differences(host_of(state), device, 1), 0);
    assert_int_equal(count_differences(host_of(state), device, 17001), 0);
    device.block_rows = 300;
    assert_int_equal(count_differences(host_of(state), device, 1001), 0);
    lin_engine_free(engine);
}

static void cuda_changes_no_bit(void **state)
{
    (void)state;
    lin_engine *engine = engine_new(0, NULL);
    lin_error err;
    if (lin_engine_start_device(engine, &err) != LIN_OK) {
        lin_engine_free(engine);
        const char *required = getenv("LINEAL_REQUIRE_GPU");
        if (required && !strcmp(required, "1")) fail_msg("%s", err.message);
        print_message("skipped: %s\n", err.message);
        skip();
        return;
    }
    /* The last has more rows than a striding grid has threads. */
    static const int64_t sizes[] = {1, KNOWN_ROWS, 17001, 530001};
    int differences = 0;
    for (size_t i = 0; i < LIN_COUNT(sizes); i++)
        differences += count_differences((place){engine, LIN_HOST, 0},
                                         (place){engine, LIN_DEVICE, 0}, sizes[i]);
    differences +=
        count_differences((place){engine, LIN_HOST, 0}, (place){engine, LIN_DEVICE, 5000}, 17001);
    lin_engine_free(engine);
    assert_int_equal(differences, 0);
}

static int open_engine(void **state)
{
    *state = engine_new(1, test_device_open);
    return 0;
}

static int close_engine(void **state)
{
    lin_engine_free(*state);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(elementary_functions_are_accurate),
        cmocka_unit_test(values_match_the_peers),
        cmocka_unit_test(whole_weights_equal_repeated_rows),
        cmocka_unit_test(extremes_stay_finite),
        cmocka_unit_test(starts_are_exact_at_any_size),
        cmocka_unit_test(one_kind_of_label_has_no_area),
        cmocka_unit_test(bad_targets_are_named),
        cmocka_unit_test(classes_are_counted),
        cmocka_unit_test(names_are_found_or_refused),
        cmocka_unit_test(threads_and_the_test_device_change_no_bit),
        cmocka_unit_test(cuda_changes_no_bit),
    };
    return cmocka_run_group_tests(tests, open_engine, close_engine);
}
