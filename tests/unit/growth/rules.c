/* What constraints, categories, sampling and weights promise of a model. */
#include "cases.h"
#include "training.h"

#include <math.h>
#include <stdio.h>

static lin_model *train_once(const sample *on, const char *params)
{
    lin_engine *engine = plain_engine();
    lin_model *model = train(engine, on, params);
    lin_engine_free(engine);
    return model;
}

/* ---- Constraints --------------------------------------------------------------------------- */

/* How often a tree moves against `direction`, as the feature rises in some of the rows. */
static int wrong_steps(const lin_model *model, const sample *on, int feature, int direction)
{
    float *row = zeroed((size_t)on->shape.cols, sizeof *row);
    int wrong = 0;
    for (size_t index = 0; index < tree_count(model); index++)
        for (int from = 0; from < 100; from++) {
            const lin_model_tree *tree = tree_at(model, index);
            memcpy(row, sample_row(on, from), (size_t)on->shape.cols * sizeof *row);
            double last = NAN;
            for (int step = -64; step <= 64; step++) {
                row[feature] = (float)step / 60;
                double value = tree->nodes[leaf_for(tree, row)].value;
                wrong += direction * (value - last) < 0;
                last = value;
            }
        }
    free(row);
    return wrong;
}

void monotone_constraints_hold(void **state)
{
    (void)state;
    static const char *const constrained[] = {
        "n_estimators=8 monotone_constraints=[0,1,0,0,-1]",
        "n_estimators=8 monotone_constraints=[0,1,0,0,-1] num_leaves=40 alpha=1 subsample=0.7"};
    sample on = sample_new((sample_shape){3000, 5, .missing = 0.1}, 1);
    lin_model *free_model = train_once(&on, "n_estimators=8");
    assert_true(wrong_steps(free_model, &on, 1, 1) > 0 && wrong_steps(free_model, &on, 4, -1) > 0);
    for (size_t i = 0; i < LIN_COUNT(constrained); i++) {
        lin_model *model = train_once(&on, constrained[i]);
        assert_int_equal(wrong_steps(model, &on, 1, 1) + wrong_steps(model, &on, 4, -1), 0);
        assert_true(wrong_steps(model, &on, 1, -1) > 0 && wrong_steps(model, &on, 4, 1) > 0);
        lin_model_free(model);
    }
    lin_model_free(free_model);
    sample_free(&on);
}

/* Marks, in `seen`, the set of features on each path. */
static void mark_paths(const lin_model_tree *tree, int32_t index, unsigned features, bool *seen)
{
    const lin_model_node *node = &tree->nodes[index];
    seen[features] = true;
    if (node->left < 0) return;
    mark_paths(tree, node->left, features | 1U << node->feature, seen);
    mark_paths(tree, node->right, features | 1U << node->feature, seen);
}

void interaction_constraints_hold(void **state)
{
    (void)state;
    sample on = sample_new((sample_shape){3000, 6, .levels = 0}, 2);
    lin_model *model = train_once(&on, "n_estimators=30 interaction_constraints=[[0,1,2],[2,3]]");
    bool seen[64] = {false};
    for (size_t index = 0; index < tree_count(model); index++)
        mark_paths(tree_at(model, index), 0, 0, seen);
    /* A feature in no group stands alone. */
    for (unsigned path = 0; path < LIN_COUNT(seen); path++)
        if (seen[path]) assert_true(!(path & ~0x7U) || !(path & ~0xCU) || path == 16 || path == 32);
    assert_true(seen[0x7] && seen[0xC] && seen[16]);
    lin_model_free(model);
    sample_free(&on);
}

/* ---- Categories ---------------------------------------------------------------------------- */

static sample one_in_seven(int categories)
{
    sample on = sample_new((sample_shape){8000, 2, .categories = categories, .missing = 0.05}, 3);
    for (int row = 0; row < on.shape.rows; row++)
        on.labels[row] = fmodf(sample_row(&on, row)[0], 7) == 2;
    return on;
}

void one_split_finds_a_set_of_categories(void **state)
{
    (void)state;
    static const int sizes[] = {3, 30, 400};
    for (size_t i = 0; i < LIN_COUNT(sizes); i++) {
        sample on = one_in_seven(sizes[i]);
        lin_model *model =
            train_once(&on, "n_estimators=1 max_depth=1 learning_rate=1 lambda=0 base_score=0");
        const lin_model_tree *tree = tree_at(model, 0);
        assert_true(tree->nodes[0].categorical);
        for (int row = 0; row < on.shape.rows; row++)
            assert_true(tree->nodes[leaf_for(tree, sample_row(&on, row))].value == on.labels[row]);
        lin_model_free(model);
        sample_free(&on);
    }
}

static uint32_t largest_set(const sample *on, const char *params)
{
    lin_model *model = train_once(on, params);
    const lin_model_tree *tree = tree_at(model, 0);
    uint32_t largest = 0;
    for (size_t i = 0; i < tree->node_count; i++)
        largest = LIN_MAX(largest, tree->nodes[i].set_count);
    lin_model_free(model);
    return largest;
}

void sets_keep_to_their_limits(void **state)
{
    (void)state;
    sample on = one_in_seven(70);
    assert_int_equal(largest_set(&on, "n_estimators=1 max_cat_to_onehot=70"), 10);
    assert_int_equal(largest_set(&on, "n_estimators=1 max_cat_to_onehot=71"), 1);
    assert_int_equal(largest_set(&on, "n_estimators=1 max_cat_threshold=4"), 4);
    sample_free(&on);
}

/* ---- Sampling ------------------------------------------------------------------------------ */

/* A bit for each feature that the tree splits on at that depth, or at any if it is negative. */
static unsigned features_at(const lin_model_tree *tree, int depth)
{
    int *depths = depths_of(tree);
    unsigned features = 0;
    for (size_t i = 0; i < tree->node_count; i++)
        if (tree->nodes[i].left >= 0 && (depth < 0 || depths[i] == depth))
            features |= 1U << tree->nodes[i].feature;
    free(depths);
    return features;
}

/* Each tree must use `count` of the 12 features there, and the trees together all of them. */
static void check_columns(const sample *on, const char *sampling, int depth, int count)
{
    char params[160];
    (void)snprintf(params, sizeof params, "n_estimators=40 max_depth=9 eta=0.01 lambda=0 %s",
                   sampling);
    lin_model *model = train_once(on, params);
    unsigned all = 0;
    int most = 0;
    for (size_t index = 0; index < tree_count(model); index++) {
        unsigned features = features_at(tree_at(model, index), depth);
        most = LIN_MAX(most, __builtin_popcount(features));
        all |= features;
    }
    assert_int_equal(most, count);
    assert_int_equal(all, 0xFFF);
    lin_model_free(model);
}

void column_samples_have_their_sizes(void **state)
{
    (void)state;
    sample on = sample_new((sample_shape){2000, 12, .levels = 16}, 4);
    check_columns(&on, "colsample_bytree=0.5", -1, 6);
    check_columns(&on, "colsample_bylevel=0.25", 8, 3);
    check_columns(&on, "colsample_bytree=0.5 colsample_bylevel=0.5", 8, 3);
    /* A node with one feature has no choice, so in time the roots take them all. */
    check_columns(&on, "colsample_bynode=0.01 n_estimators=150 max_depth=1", 0, 1);
    check_columns(&on, "colsample_bynode=0.01", 8, 12);
    sample_free(&on);
}

void row_samples_have_their_sizes(void **state)
{
    (void)state;
    sample on = sample_new((sample_shape){10000, 3, .levels = 0}, 5);
    lin_model *model = train_once(&on, "n_estimators=20 max_depth=2 subsample=0.3");
    lin_model *other = train_once(&on, "n_estimators=20 max_depth=2 subsample=0.3 seed=1");
    int new_rounds = 0, new_seeds = 0;
    for (size_t index = 0; index < tree_count(model); index++) {
        /* Each row has a hessian of 1, and the count has a standard deviation of 46. */
        double rows = tree_at(model, index)->nodes[0].cover;
        assert_true(fabs(rows - 3000) < 4 * 46);
        new_rounds += rows != tree_at(model, 0)->nodes[0].cover;
        new_seeds += rows != tree_at(other, index)->nodes[0].cover;
    }
    assert_true(new_rounds > 15 && new_seeds > 15);
    lin_model_free(model);
    lin_model_free(other);
    sample_free(&on);
}

void leaves_have_min_child_samples(void **state)
{
    (void)state;
    sample on = sample_new((sample_shape){4000, 5, .missing = 0.1}, 6);
    lin_model *model = train_once(&on, "n_estimators=1 max_depth=0 min_child_samples=25");
    const lin_model_tree *tree = tree_at(model, 0);
    int *rows = zeroed(tree->node_count, sizeof *rows), least = on.shape.rows;
    for (int row = 0; row < on.shape.rows; row++)
        rows[leaf_for(tree, sample_row(&on, row))]++;
    for (size_t i = 0; i < tree->node_count; i++)
        if (tree->nodes[i].left < 0) least = LIN_MIN(least, rows[i]);
    assert_int_equal(least, 25);
    free(rows);
    lin_model_free(model);
    sample_free(&on);
}

/* ---- Weights ------------------------------------------------------------------------------- */

static void check_repeats(sample_shape shape, const char *params)
{
    sample weighted = sample_new(shape, 7), repeated = sample_repeated(&weighted);
    lin_model *wanted = train_once(&repeated, params), *got = train_once(&weighted, params);
    assert_true(same_bytes(wanted, got, params));
    lin_model_free(wanted);
    lin_model_free(got);
    sample_free(&weighted);
    sample_free(&repeated);
}

static void check_weights(weight_kind kind)
{
    check_repeats((sample_shape){2000, 6, .missing = 0.1, .weights = kind}, "n_estimators=5");
    check_repeats(
        (sample_shape){2000, 6, .categories = 20, .labels = CLASS_LABELS, .weights = kind},
        "n_estimators=3 objective=multi:softprob grow_policy=lossguide max_leaves=15");
    /* Enough for 16 bits. */
    check_repeats((sample_shape){100000, 3, .labels = BINARY_LABELS, .weights = kind},
                  "n_estimators=3 objective=binary:logistic");
}

void whole_weights_equal_repeated_rows(void **state)
{
    (void)state;
    check_weights(WHOLE_WEIGHTS);
}

void zero_weights_equal_absent_rows(void **state)
{
    (void)state;
    check_weights(SOME_ZERO_WEIGHTS);
}
