/* test_model.c: models predict as a plain walk does, on every side and after every round trip. */
#include "cpu/cpu.h"
#include "model/random_forest.h"
#include "support/check.h"
#include "support/test_device.h"
#include "trees/model_document.h"
#include "trees/workspace.h"

#include <float.h>
#include <math.h>

static const forest_shape small_shapes[] = {
    {1, 1, 1, 1, 0, 0, false, LIN_OBJECTIVE_SQUARED},
    {9, 3, 0, 1, 3, 0, false, LIN_OBJECTIVE_POISSON},
    {601, 7, 13, 1, 6, 10, false, LIN_OBJECTIVE_BINARY},
    {333, 10, 5, 3, 5, 10, true, LIN_OBJECTIVE_SOFTPROB},
    {70, 900, 9, 2, 13, 30, false, LIN_OBJECTIVE_GAMMA},
    {3, 20000, 10, 1, 12, 0, false, LIN_OBJECTIVE_SQUARED}, /* too many slots to pack */
};

static lin_engine *open_engine(lin_settings settings, lin_plugin_open_fn *open_device)
{
    lin_backend host;
    lin_engine *engine = NULL;
    CHECK(lin_cpu_open(&host, &err));
    CHECK(lin_engine_new(&settings, host, open_device, &engine, &err));
    return engine;
}

static int open_host(void **state)
{
    *state = open_engine((lin_settings){.device = LIN_DEVICE_NEVER, .threads = 2}, NULL);
    return 0;
}

static int close_host(void **state)
{
    lin_engine_free(*state);
    return 0;
}

static size_t result_bytes(const lin_model *model, const lin_table *table, lin_prediction kind)
{
    const lin_model_header *header = lin_model_describe(model);
    int64_t width = kind == LIN_PREDICT_SHAP ? header->feature_count + 1 : 1;
    return (size_t)(table->rows * header->outputs * width) * sizeof(float);
}

static float *predict(lin_engine *engine, const lin_model *model, lin_predicting request)
{
    request.out = malloc(result_bytes(model, request.table, request.kind) + 1);
    CHECK(lin_model_predict(engine, model, &request, &err));
    return request.out;
}

static void expect(lin_engine *engine, const lin_model *model, lin_predicting request,
                   const float *wanted)
{
    float *got = predict(engine, model, request);
    for (size_t i = 0; i < result_bytes(model, request.table, request.kind) / sizeof *got; i++)
        if (got[i] != wanted[i])
            fail_msg("%lld x %lld, result %zu: %.9g, not %.9g", (long long)request.table->rows,
                     (long long)request.table->cols, i, got[i], wanted[i]);
    free(got);
}

static lin_predicting margins_of(const lin_table *table)
{
    return (lin_predicting){.table = table, .kind = LIN_PREDICT_MARGIN};
}

static lin_text written(const lin_model *model, lin_model_format format)
{
    lin_text text = {0};
    CHECK(lin_model_write(model, format, &text, NULL, &err));
    return text;
}

static lin_model *reloaded(const lin_model *model, lin_model_format format)
{
    lin_text text = written(model, format);
    lin_model *copy = NULL;
    CHECK(lin_model_parse(text.data, text.length, "copy", &copy, &err));
    lin_text_free(&text);
    return copy;
}

/* ---- Prediction ---------------------------------------------------------------------------- */

static void margins_equal_a_plain_walk(void **state)
{
    for (size_t i = 0; i < LIN_COUNT(small_shapes); i++) {
        random_forest forest = random_forest_new(small_shapes[i]);
        int rounds = forest.shape.rounds;
        float *all = plain_margins(&forest, NULL, 0, rounds);
        float *later = plain_margins(&forest, all, rounds / 2, rounds);
        lin_table tables[] = {forest.table, sparse_copy(&forest.table), double_copy(&forest.table)};
        for (size_t t = 0; t < LIN_COUNT(tables); t++) {
            lin_predicting request = margins_of(&tables[t]);
            expect(*state, forest.model, request, all);
            request.base_margins = all;
            request.first_round = rounds / 2;
            request.end_round = rounds;
            expect(*state, forest.model, request, later);
            if (t > 0) table_free(&tables[t]);
        }
        free(all);
        free(later);
        random_forest_free(&forest);
    }
}

static void compare_on_device(lin_engine *host, lin_engine *device, const lin_model *model,
                              const lin_table *table, lin_prediction kind)
{
    lin_predicting request = {.table = table, .kind = kind};
    float *wanted = predict(host, model, request);
    size_t bytes = result_bytes(model, table, kind);
    float *got = malloc(bytes);
    lin_table there = *table;
    there.on_device = true;
    request = (lin_predicting){.table = &there, .kind = kind, .out_on_device = true};
    lin_workspace space = lin_workspace_open(device, LIN_DEVICE);
    CHECK(lin_workspace_share(&space, table->cells,
                              (size_t)(table->rows * table->stride) * sizeof(float), &there.cells,
                              &err));
    CHECK(lin_workspace_take(&space, bytes, &request.out, &err));
    CHECK(lin_model_predict(device, model, &request, &err));
    CHECK(lin_workspace_get(&space, got, request.out, bytes, &err));
    lin_workspace_release(&space, 0);
    assert_memory_equal(got, wanted, bytes);
    free(got);
    free(wanted);
}

static void compare_sides(lin_engine *host, lin_engine *device, forest_shape shape, bool resident)
{
    random_forest forest = random_forest_new(shape);
    lin_table tables[] = {forest.table, sparse_copy(&forest.table), double_copy(&forest.table),
                          forest.table};
    tables[3].missing = 1;
    lin_model *models[] = {forest.model, NULL};
    if (!shape.categories && shape.rounds > 0 && shape.objective != LIN_OBJECTIVE_GAMMA)
        models[1] = reloaded(forest.model, LIN_LIGHTGBM_TEXT);
    for (size_t m = 0; m < LIN_COUNT(models) && models[m]; m++) {
        for (size_t t = 0; t < LIN_COUNT(tables); t++) {
            lin_predicting request = margins_of(&tables[t]);
            float *margins = predict(host, models[m], request);
            expect(device, models[m], request, margins);
            request = (lin_predicting){
                .table = &tables[t], .base_margins = margins, .first_round = shape.rounds / 3};
            float *values = predict(host, models[m], request);
            expect(device, models[m], request, values);
            free(margins);
            free(values);
        }
    }
    if (resident) compare_on_device(host, device, forest.model, &forest.table, LIN_PREDICT_VALUE);
    if (resident && shape.rows < 1000)
        compare_on_device(host, device, forest.model, &forest.table, LIN_PREDICT_SHAP);
    table_free(&tables[1]);
    table_free(&tables[2]);
    lin_model_free(models[1]);
    random_forest_free(&forest);
}

static uint64_t operators_on(lin_engine *engine, lin_side side)
{
    return lin_events_total(lin_engine_events(engine), LIN_EVENT_OPERATOR, side).count;
}

/* The smallest budget holds no model, and the next one a few rows at a time. */
static void a_device_of_any_size_predicts_the_same(void **state)
{
    static const size_t budgets[] = {1 << 10, 48 << 10, 1 << 30};
    for (size_t b = 0; b < LIN_COUNT(budgets); b++) {
        lin_engine *device =
            open_engine((lin_settings){.device = LIN_DEVICE_ALWAYS, .device_budget = budgets[b]},
                        test_device_open);
        for (size_t i = 0; i < LIN_COUNT(small_shapes); i++)
            compare_sides(*state, device, small_shapes[i], b == 2);
        assert_true(operators_on(device, b == 0 ? LIN_HOST : LIN_DEVICE) > 0);
        lin_engine_free(device);
    }
}

static void cuda_predicts_as_the_cpu_does(void **state)
{
    static const forest_shape shapes[] = {
        {300001, 28, 9, 1, 8, 0, false, LIN_OBJECTIVE_BINARY},
        {40001, 54, 6, 3, 7, 10, true, LIN_OBJECTIVE_SOFTPROB},
        {40001, 79, 7, 1, 12, 25, false, LIN_OBJECTIVE_SQUARED},
        {35003, 90, 21, 2, 6, 5, true, LIN_OBJECTIVE_TWEEDIE},
        {9001, 500, 50, 1, 8, 0, false, LIN_OBJECTIVE_SQUARED},
        {2203, 2000, 150, 1, 8, 0, false, LIN_OBJECTIVE_BINARY},
        {5, 13000, 1100, 1, 6, 0, false, LIN_OBJECTIVE_SQUARED},
    };
    lin_engine *device = open_engine((lin_settings){.device = LIN_DEVICE_ALWAYS}, NULL);
    lin_error why = {0};
    if (lin_engine_start_device(device, &why) != LIN_OK) {
        print_message("no GPU: %s\n", why.message);
        lin_engine_free(device);
        skip();
        return;
    }
    for (size_t i = 0; i < LIN_COUNT(shapes); i++)
        compare_sides(*state, device, shapes[i], true);
    assert_int_equal(operators_on(device, LIN_HOST), 1); /* the SHAP values of the last */
    for (size_t i = 0; i < LIN_COUNT(small_shapes); i++)
        compare_sides(*state, device, small_shapes[i], true);
    lin_engine_free(device);
}

/* ---- SHAP values --------------------------------------------------------------------------- */

/* The mean output, given the features whose bits are in `known`. */
static double mean_given(const lin_model_tree *tree, int32_t index, const float *cells,
                         unsigned known)
{
    const lin_model_node *node = &tree->nodes[index];
    if (node->left < 0) return node->value;
    if (known >> node->feature & 1)
        return mean_given(tree,
                          goes_right(tree, node, cells[node->feature]) ? node->right : node->left,
                          cells, known);
    return (tree->nodes[node->left].cover * mean_given(tree, node->left, cells, known) +
            tree->nodes[node->right].cover * mean_given(tree, node->right, cells, known)) /
           node->cover;
}

static double shapley_value(const lin_model_tree *tree, const float *cells, int features,
                            int feature)
{
    double sum = 0;
    for (unsigned known = 0; known < 1U << features; known++) {
        int size = __builtin_popcount(known);
        if (known >> feature & 1) continue;
        sum +=
            tgamma(size + 1) * tgamma(features - size) / tgamma(features + 1) *
            (mean_given(tree, 0, cells, known | 1U << feature) - mean_given(tree, 0, cells, known));
    }
    return sum;
}

static void shap_values_follow_their_definition(void **state)
{
    enum { ROWS = 19, FEATURES = 6, OUTPUTS = 2, ROUNDS = 3 };
    random_forest forest = random_forest_new(
        (forest_shape){ROWS, FEATURES, ROUNDS, OUTPUTS, 8, 10, true, LIN_OBJECTIVE_SOFTPROB});
    float *got = predict(*state, forest.model,
                         (lin_predicting){.table = &forest.table, .kind = LIN_PREDICT_SHAP});
    float *margins = plain_margins(&forest, NULL, 0, ROUNDS);
    for (int i = 0; i < ROWS * OUTPUTS; i++) {
        const float *cells = (const float *)forest.table.cells + i / OUTPUTS * forest.table.stride;
        double total = got[i * (FEATURES + 1) + FEATURES];
        for (int feature = 0; feature < FEATURES; feature++) {
            double wanted = 0;
            for (int round = 0; round < ROUNDS; round++)
                wanted += shapley_value(&forest.trees[round * OUTPUTS + i % OUTPUTS], cells,
                                        FEATURES, feature);
            assert_true(fabs(got[i * (FEATURES + 1) + feature] - wanted) < 1e-7);
            total += wanted;
        }
        assert_true(fabs(total - margins[i]) < 1e-6);
    }
    free(got);
    free(margins);
    random_forest_free(&forest);
}

/* ---- Columns ------------------------------------------------------------------------------- */

/* Feature 1's category `code` gets `value`, and all else 0. */
static lin_model *stump(const lin_column *columns, int32_t code, bool missing_left, double value)
{
    lin_model_node nodes[] = {{.left = 1,
                               .right = 2,
                               .feature = 1,
                               .categorical = true,
                               .missing_left = missing_left,
                               .set_count = 1,
                               .gain = value,
                               .cover = 4},
                              {.left = -1, .cover = 3},
                              {.left = -1, .value = value, .cover = 1}};
    lin_model *model = NULL;
    CHECK(lin_model_new(
        &(lin_model_header){
            .outputs = 1, .feature_count = 2, .columns = columns, .base_scores = &(float){0}},
        &model, &err));
    CHECK(lin_model_add_tree(model, &(lin_model_tree){0, 3, 1, nodes, &code}, &err));
    return model;
}

static void columns_and_categories_are_matched_by_name(void **state)
{
    lin_column trained[] = {{.name = "a \"b\"\\"},
                            {"tree", true, (char *[]){"ash", "élm", "7"}, 3}};
    lin_column given[] = {{"tree", true, (char *[]){"yew", "7.0", "élm", "ash"}, 4},
                          {.name = "id"},
                          {.name = "a \"b\"\\"}};
    float cells[] = {0, 0, 0, 1, 0, 0, 2, 0, 0, 3, 0, 0, NAN, 0, 0, 7, 0, 0};
    lin_table table = {
        .rows = 5, .cols = 3, .cells = cells, .stride = 3, .missing = NAN, .columns = given};
    lin_model *model = stump(trained, 1, false, 10);
    const float wanted[] = {10, 0, 10, 0, 10}; /* yew goes as the missing value does */
    for (int format = 0; format <= LIN_LIGHTGBM_TEXT; format++) {
        lin_model *copy = reloaded(model, (lin_model_format)format);
        expect(*state, copy, margins_of(&table), wanted);
        lin_model_free(copy);
    }
    given[0] = (lin_column){.name = "tree"}; /* numbers are categories too, and never codes */
    table.rows = 6;
    expect(*state, model, margins_of(&table), (float[]){10, 10, 10, 10, 10, 0});

    lin_predicting request = {.table = &table, .out = (float[6]){0}};
    given[1].name = "tree";
    CHECK_FAILS(lin_model_predict(*state, model, &request, &err), LIN_ERR_SHAPE, "named 'tree'");
    given[0].name = given[1].name = "wood";
    CHECK_FAILS(lin_model_predict(*state, model, &request, &err), LIN_ERR_SHAPE,
                "no column 'tree'");
    table.columns = NULL;
    CHECK_FAILS(lin_model_predict(*state, model, &request, &err), LIN_ERR_SHAPE, "2 features");
    request.end_round = 2;
    CHECK_FAILS(lin_model_predict(*state, model, &request, &err), LIN_ERR_ARGUMENT,
                "rounds 0 to 2");
    lin_model_free(model);
}

static void an_extended_model_joins_categories_by_name(void **state)
{
    lin_column first[] = {{.name = "a"}, {"tree", true, (char *[]){"ash", "elm"}, 2}};
    lin_column second[] = {{.name = "a"}, {"tree", true, (char *[]){"yew", "ash"}, 2}};
    lin_column given[] = {{.name = "a"}, {"tree", true, (char *[]){"ash", "elm", "yew", "oak"}, 4}};
    lin_model *start = stump(first, 1, true, 10), *more = stump(second, 0, true, 2), *joint = NULL;
    CHECK(lin_model_extend(start, more, &joint, &err));
    lin_table table = {.rows = 4,
                       .cols = 2,
                       .cells = (float[]){0, 0, 0, 1, 0, 2, 0, 3},
                       .stride = 2,
                       .missing = NAN,
                       .columns = given};
    expect(*state, joint, margins_of(&table), (float[]){0, 10, 2, 0});
    assert_int_equal(lin_model_rounds(joint), 2);

    static const double importances[] = {6, 12, 4, 8, 2};
    for (int kind = 0; kind <= LIN_IMPORTANCE_WEIGHT; kind++) {
        double got[2];
        CHECK(lin_model_importance(joint, (lin_importance)kind, got, &err));
        assert_true(got[0] == 0 && got[1] == importances[kind]);
    }
    lin_model_free(start);
    lin_model_free(more);
    lin_model_free(joint);
}

/* ---- Files --------------------------------------------------------------------------------- */

static void a_saved_model_is_the_same_model(void **state)
{
    for (size_t i = 0; i < LIN_COUNT(small_shapes); i++) {
        random_forest forest = random_forest_new(small_shapes[i]);
        CHECK(lin_model_set_attribute(forest.model, "note", "a\tb\x01/\"é\"", &err));
        float *wanted = plain_margins(&forest, NULL, 0, forest.shape.rounds);
        lin_table sparse = sparse_copy(&forest.table);
        lin_text original = written(forest.model, LIN_XGBOOST_JSON);
        assert_null(strstr(original.data, "Inf"));
        for (int format = 0; format <= LIN_XGBOOST_UBJSON; format++) {
            lin_model *copy = reloaded(forest.model, (lin_model_format)format);
            expect(*state, copy, margins_of(&sparse), wanted);
            lin_text again = written(copy, LIN_XGBOOST_JSON);
            assert_string_equal(again.data, original.data);
            lin_text_free(&again);
            lin_model_free(copy);
        }
        lin_text_free(&original);
        table_free(&sparse);
        free(wanted);
        random_forest_free(&forest);
    }
}

static void lightgbm_text_routes_doubles_as_their_floats_went(void **state)
{
    random_forest forest = random_forest_new(small_shapes[2]);
    lin_model *copy = reloaded(forest.model, LIN_LIGHTGBM_TEXT);
    lin_model *twice = reloaded(copy, LIN_XGBOOST_UBJSON);
    lin_table doubles = double_copy(&forest.table);
    float *wanted = plain_margins(&forest, NULL, 0, forest.shape.rounds);
    float *got = predict(*state, copy, margins_of(&doubles));
    for (int64_t row = 0; row < doubles.rows; row++)
        assert_true(fabsf(got[row] - wanted[row]) < 2e-6);
    expect(*state, twice, margins_of(&doubles), got);
    free(got);
    free(wanted);
    table_free(&doubles);
    lin_model_free(twice);
    lin_model_free(copy);
    random_forest_free(&forest);
}

static void floats_read_back_exactly(void **state)
{
    (void)state;
    char text[LIN_FLOAT_TEXT_SIZE];
    for (uint32_t step = 0; step <= 0xFF000; step++) {
        uint32_t bits = (step << 11) - (step % 3 == 1); /* powers of two and their neighbours too */
        float value;
        memcpy(&value, &bits, sizeof value);
        lin_format_float(value, text);
        if (strtof(text, NULL) != value || (float)strtod(text, NULL) != value)
            fail_msg("%a: %s", value, text);
    }
    lin_format_float(-0.1F, text);
    assert_string_equal(text, "-1E-1");
    lin_format_float(FLT_MAX, text);
    assert_string_equal(text, "3.4028235E38");
}

static void an_unsound_tree_is_refused_by_place(void **state)
{
    (void)state;
    static const struct {
        lin_model_node node;
        const char *words;
    } faults[] = {
        {{.left = 3, .right = 5}, "tree 1, node 1: a child is outside"},
        {{.left = 3, .right = 0}, "tree 1, node 1: a child is reached twice"},
        {{.left = 3, .right = 4, .feature = 2}, "its feature"},
        {{.left = 3, .right = 4, .threshold = NAN}, "its threshold"},
        {{.left = 3, .right = 4, .categorical = true, .set_start = 1, .set_count = 2}, "its set"},
        {{.left = 3, .right = 4, .categorical = true, .set_count = 2}, "ascending"},
        {{.left = -1, .value = NAN}, "its value"},
    };
    lin_model *model = stump(NULL, 0, true, 1);
    for (size_t i = 0; i < LIN_COUNT(faults); i++) {
        lin_model_node nodes[] = {
            {.left = 1, .right = 2}, faults[i].node, {.left = -1}, {.left = -1}, {.left = -1}};
        lin_model_tree tree = {0, LIN_COUNT(nodes), 2, nodes, (int32_t[]){4, 1}};
        CHECK_FAILS(lin_model_add_tree(model, &tree, &err), LIN_ERR_FORMAT, faults[i].words);
    }
    lin_model_free(model);
}

/* Whether the bytes load. What loads must predict and save, or say why not. */
static bool try_damaged(lin_engine *engine, const char *bytes, size_t size)
{
    char *exact = malloc(size + !size); /* so that a sanitizer sees any read past the end */
    if (!exact) abort();
    memcpy(exact, bytes, size);
    lin_model *model = NULL;
    lin_error why = {0};
    lin_status status = lin_model_parse(exact, size, "damaged", &model, &why);
    free(exact);
    if (status != LIN_OK) {
        assert_true(status == LIN_ERR_FORMAT || status == LIN_ERR_UNSUPPORTED);
        assert_memory_equal(why.message, "damaged: ", 9);
        return false;
    }
    lin_table table = {
        .rows = 2, .cols = 2, .cells = (float[]){0, 1, NAN, 9}, .stride = 2, .missing = NAN};
    for (int kind = 0; kind <= LIN_PREDICT_SHAP; kind++) {
        lin_predicting request = {.table = &table, .kind = (lin_prediction)kind};
        request.out = malloc(result_bytes(model, &table, request.kind));
        status = lin_model_predict(engine, model, &request, &why);
        assert_true(status == LIN_OK || status == LIN_ERR_SHAPE || status == LIN_ERR_FORMAT);
        free(request.out);
    }
    for (int format = 0; format <= LIN_LIGHTGBM_TEXT; format++) {
        lin_text text = {0};
        status = lin_model_write(model, (lin_model_format)format, &text, NULL, &why);
        assert_true(status == LIN_OK || status == LIN_ERR_UNSUPPORTED);
        lin_text_free(&text);
    }
    lin_model_free(model);
    return true;
}

static void a_damaged_file_is_refused_or_safe(void **state)
{
    lin_column columns[] = {{.name = "a"}, {"tree", true, (char *[]){"ash", "elm"}, 2}};
    lin_model *model = stump(columns, 1, true, 10);
    for (int format = 0; format <= LIN_LIGHTGBM_TEXT; format++) {
        lin_text text = written(model, (lin_model_format)format);
        assert_true(try_damaged(*state, text.data, text.length));
        for (size_t at = 0; at < text.length; at++) {
            bool loaded = try_damaged(*state, text.data, at);
            assert_true(!loaded || format == LIN_LIGHTGBM_TEXT);
            char kept = text.data[at];
            for (size_t i = 0; i < sizeof "09-\\[\xFF"; i++) {
                text.data[at] = "09-\\[\xFF"[i];
                try_damaged(*state, text.data, text.length);
            }
            text.data[at] = kept;
        }
        lin_text_free(&text);
    }
    lin_model_free(model);
}

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(margins_equal_a_plain_walk),
        cmocka_unit_test(a_device_of_any_size_predicts_the_same),
        cmocka_unit_test(cuda_predicts_as_the_cpu_does),
        cmocka_unit_test(shap_values_follow_their_definition),
        cmocka_unit_test(columns_and_categories_are_matched_by_name),
        cmocka_unit_test(an_extended_model_joins_categories_by_name),
        cmocka_unit_test(a_saved_model_is_the_same_model),
        cmocka_unit_test(lightgbm_text_routes_doubles_as_their_floats_went),
        cmocka_unit_test(floats_read_back_exactly),
        cmocka_unit_test(an_unsound_tree_is_refused_by_place),
        cmocka_unit_test(a_damaged_file_is_refused_or_safe),
    };
    return cmocka_run_group_tests(tests, open_host, close_host);
}
