/* The same rows and parameters give the same file everywhere. */
#include "cases.h"
#include "support/batches.h"
#include "support/test_device.h"
#include "training.h"

#include <stdio.h>

typedef struct configuration {
    const char *name;
    sample_shape shape;
    const char *params; /* three rounds, unless they say otherwise */
    int widest;         /* some level of the first tree must have more nodes than this */
} configuration;

#define LOSSGUIDE "grow_policy=lossguide max_depth=0 "

static const configuration configurations[] = {
    {"one split", {300, 2, .levels = 5}, "max_depth=1", 1},
    {"one row", {1, 3, .levels = 0}, "", 0},
    {"no gain", {300, 3, .levels = 0}, "gamma=1e9", 0},
    {"constant columns", {300, 3, .levels = 1}, "", 0},

    {"squared", {3000, 7, .labels = REAL_LABELS}, "", 8},
    {"two targets", {1000, 5, .labels = TWO_TARGETS}, "max_depth=4", 4},
    {"squared log", {1000, 5, .labels = COUNT_LABELS}, "objective=reg:squaredlogerror", 1},
    {"absolute", {1000, 5, .labels = REAL_LABELS}, "objective=reg:absoluteerror", 4},
    {"Huber", {1000, 5, .labels = REAL_LABELS}, "objective=reg:pseudohubererror", 4},
    {"quantiles",
     {1000, 5, .labels = REAL_LABELS},
     "objective=reg:quantileerror quantile_alpha=[0.1,0.7]",
     4},
    {"logistic", {1000, 5, .labels = NOISE_LABELS}, "objective=reg:logistic", 1},
    {"binary",
     {1000, 5, .labels = BINARY_LABELS},
     "objective=binary:logistic scale_pos_weight=3",
     4},
    {"raw logit", {1000, 5, .labels = BINARY_LABELS}, "objective=binary:logitraw", 4},
    {"softprob", {1000, 5, .labels = CLASS_LABELS}, "objective=multi:softprob", 4},
    {"softmax", {1000, 5, .labels = CLASS_LABELS}, "objective=multi:softmax max_depth=3", 4},
    {"Poisson", {1000, 5, .labels = COUNT_LABELS}, "objective=count:poisson", 4},
    {"gamma", {1000, 5, .labels = COUNT_LABELS}, "objective=reg:gamma", 4},
    {"Tweedie", {1000, 5, .labels = COUNT_LABELS}, "objective=reg:tweedie", 4},
    {"pairwise", {1000, 5, .labels = RANKED_LABELS}, "objective=rank:pairwise", 4},
    {"NDCG", {1000, 5, .labels = RANKED_LABELS}, "objective=rank:ndcg", 1},

    {"penalties", {3000, 7, .levels = 0}, "alpha=2 lambda=5 gamma=0.5 min_child_weight=12", 4},
    {"no penalties",
     {500, 4, .labels = BINARY_LABELS},
     "objective=binary:logistic lambda=0 min_child_weight=0",
     4},
    {"no shrinking", {3000, 7, .missing = 0.2}, "lambda=5 gamma=0.5 min_child_weight=200", 2},
    {"a huge penalty", {1000, 5, .missing = 0.1}, "lambda=1e30", 0},
    {"gains far below the scores", {3000, 7, .missing = 0.1}, "base_score=300 lambda=0", 8},
    {"clipped", {3000, 7, .levels = 0}, "max_delta_step=0.4", 4},
    {"least rows",
     {3000, 7, .labels = BINARY_LABELS},
     "objective=binary:logistic min_child_samples=40",
     4},
    {"monotone", {3000, 7, .missing = 0.1}, "monotone_constraints=[1,-1,0,1,-1]", 4},
    {"interactions", {3000, 7, .levels = 0}, "interaction_constraints=[[0,1,2],[2,3],[4,5]]", 4},

    {"level-wise leaves", {3000, 7, .levels = 0}, "max_depth=7 max_leaves=21", 8},
    {"best first", {3000, 7, .missing = 0.1}, LOSSGUIDE "max_leaves=31", 4},
    {"best first, shallow", {3000, 7, .levels = 0}, LOSSGUIDE "max_leaves=24 max_depth=5", 8},
    {"best first, ties",
     {600, 9, .flags = 9, .labels = BINARY_LABELS},
     LOSSGUIDE "max_leaves=60 lambda=0",
     4},
    {"best first, noise",
     {3000, 5, .labels = NOISE_LABELS},
     LOSSGUIDE "max_leaves=200 max_bin=32",
     4},
    {"best first, 3000 leaves",
     {12000, 4, .levels = 30},
     LOSSGUIDE "max_leaves=3000 lambda=0 n_estimators=1",
     512},
    {"best first, no limit", {1000, 5, .levels = 0}, LOSSGUIDE "min_child_weight=5", 8},
    {"depth 11", {20000, 4, .levels = 30}, "max_depth=11 lambda=0 n_estimators=2", 1024},
    {"depth 13", {20000, 4, .levels = 30}, "max_depth=13 lambda=0 n_estimators=2", 2048},
    {"any depth", {24000, 4, .levels = 30}, "max_depth=0 lambda=0 n_estimators=2", 2048},

    {"row samples", {5000, 7, .missing = 0.1}, "subsample=0.6 min_child_samples=10 seed=3", 8},
    {"column samples",
     {2000, 45, .levels = 40},
     "colsample_bytree=0.6 colsample_bylevel=0.7 colsample_bynode=0.5",
     8},
    {"sampled best first",
     {3000, 20, .levels = 40},
     LOSSGUIDE "max_leaves=40 subsample=0.5 colsample_bynode=0.5",
     4},

    {"3 categories", {2000, 7, .categories = 3, .missing = 0.1}, "", 8},
    {"40 categories", {3000, 7, .categories = 40, .missing = 0.1}, "max_cat_threshold=9", 8},
    {"40 categories, one at a time", {2000, 4, .categories = 40}, "max_cat_to_onehot=64", 4},
    {"300 categories", {6000, 7, .categories = 300, .missing = 0.05}, "", 8},
    {"3000 categories",
     {9000, 4, .categories = 3000},
     LOSSGUIDE "max_leaves=12 max_cat_threshold=500",
     2},

    {"missing", {3000, 7, .missing = 0.4}, "", 8},
    {"empty columns", {1000, 9, .missing = 1}, "", 4},
    {"a tenth stored", {4000, 40, .missing = 0.1, .zeros = 0.9}, "", 4},
    {"a tenth of long rows", {2000, 500, .levels = 20, .zeros = 0.9}, "", 4},
    {"sparse", {6000, 150, .missing = 0.1, .zeros = 0.98}, "colsample_bytree=0.8 subsample=0.9", 2},
    {"sparse, 256 bins", {20000, 60, .missing = 0.1, .zeros = 0.975}, "n_estimators=2", 2},
    {"sparse categories",
     {6000, 60, .categories = 12, .zeros = 0.98},
     LOSSGUIDE "max_leaves=20",
     1},
    {"sparse, many bins", {1500, 9000, .zeros = 0.975}, "max_depth=4 n_estimators=1", 1},
    {"16 bins", {3000, 7, .missing = 0.1}, "max_bin=16", 8},
    {"65 values", {3000, 7, .levels = 65, .missing = 0.1}, "", 8},
    {"1024 bins", {5000, 35, .missing = 0.1}, "max_bin=1024 max_depth=4", 8},
    {"20000 bins", {25000, 3, .missing = 0.1}, "max_bin=20000 max_depth=3 n_estimators=2", 4},
    {"33 features", {3000, 33, .missing = 0.1}, "", 8},
    {"100 features", {3000, 100, .flags = 45}, "max_depth=5", 8},

    {"whole weights", {3000, 7, .weights = WHOLE_WEIGHTS}, "", 8},
    {"zero weights", {3000, 7, .missing = 0.1, .weights = SOME_ZERO_WEIGHTS}, "", 8},
    {"huge weights", {3000, 7, .weights = HUGE_WEIGHTS}, "", 8},
    {"uneven weights", {3000, 7, .categories = 9, .weights = UNEVEN_WEIGHTS}, "", 8},

    {"16 bits",
     {150000, 6, .missing = 0.1, .labels = BINARY_LABELS},
     "objective=binary:logistic max_depth=8 n_estimators=2",
     64},
    {"16 bits, 70 features",
     {66000, 70, .levels = 60, .flags = 30},
     "max_depth=4 subsample=0.7 colsample_bytree=0.7 n_estimators=2",
     8},
    {"16 bits, best first",
     {70000, 5, .categories = 300},
     LOSSGUIDE "max_leaves=50 max_bin=1024 n_estimators=2",
     4},
    {"16 bits, sparse", {70000, 60, .zeros = 0.98}, "n_estimators=2", 2},
    {"16 bits, weighted", {40000, 5, .weights = WHOLE_WEIGHTS}, "n_estimators=2", 8},
    {"31 bits for an outlier",
     {70000, 5, .labels = OUTLIER_LABELS},
     "base_score=0 n_estimators=2",
     1},
};

/* A GPU sums wider slices of the features as the rows grow. These suit up to 200 processors. */
static const configuration tall_configurations[] = {
    {"middling", {520000, 37, .levels = 200, .missing = 0.1}, "n_estimators=2", 16},
    {"middling, weighted",
     {1100000, 5, .levels = 50, .weights = WHOLE_WEIGHTS},
     "n_estimators=1",
     16},
    {"tall", {8100000, 4, .levels = 50}, "max_depth=4 n_estimators=1", 4},
    {"tall, weighted",
     {8100000, 4, .levels = 50, .weights = WHOLE_WEIGHTS},
     "max_depth=3 n_estimators=1",
     2},
};

typedef struct venue {
    const char *name;
    lin_engine *engine;
    int pages;      /* about; 0 for the default */
    int batch_rows; /* 0 for a whole table */
    int most_rows;  /* of the configurations that it is given; 0 for any */
} venue;

static int widest_level(const lin_model_tree *tree)
{
    int *depths = depths_of(tree), *widths = zeroed(tree->node_count, sizeof *widths), widest = 0;
    for (size_t i = 0; i < tree->node_count; i++)
        if (++widths[depths[i]] > widest) widest = widths[depths[i]];
    free(depths);
    free(widths);
    return widest;
}

static bool agrees(const venue *at, const configuration *with, const sample *on,
                   const lin_model *wanted)
{
    char what[128], params[256];
    (void)snprintf(what, sizeof what, "\"%s\" %s", with->name, at->name);
    (void)snprintf(params, sizeof params, "n_estimators=3 gpu_batch_nrows=%d %s",
                   at->pages ? with->shape.rows / at->pages + 1 : 0, with->params);
    lin_model *got = NULL;
    lin_error err = {0};
    sample given = *on;
    test_batches source = {on->data.table, on->data.targets, .sizes = {at->batch_rows}};
    if (at->batch_rows) given.data = in_batches(&source);
    bool trained =
        try_training(at->engine, &given, params, (lin_training){0}, &got, &err) == LIN_OK;
    test_batches_close(&source);
    if (!trained) print_error("%s: %s\n", what, err.message);
    bool same = trained && same_bytes(wanted, got, what);
    lin_model_free(got);
    return same;
}

/* Against one thread and one page. Reports every difference, and returns their number. */
static int differences_in(const configuration *list, size_t length, const venue *venues,
                          size_t count)
{
    lin_engine *plain = engine_new(
        (lin_settings){.device = LIN_DEVICE_NEVER, .threads = 1, .no_reuse = true}, NULL);
    int failures = 0;
    for (size_t i = 0; i < length; i++) {
        const configuration *with = &list[i];
        char params[256];
        (void)snprintf(params, sizeof params, "n_estimators=3 %s", with->params);
        sample on = sample_new(with->shape, i);
        lin_model *wanted = train(plain, &on, params);
        int widest = widest_level(tree_at(wanted, 0));
        if (widest <= with->widest) {
            print_error("\"%s\" has at most %d nodes in a level\n", with->name, widest);
            failures++;
        }
        for (size_t k = 0; k < count; k++)
            if (venues[k].most_rows == 0 || with->shape.rows <= venues[k].most_rows)
                failures += !agrees(&venues[k], with, &on, wanted);
        lin_model_free(wanted);
        sample_free(&on);
    }
    lin_engine_free(plain);
    return failures;
}

static int differences(const venue *venues, size_t count)
{
    return differences_in(configurations, LIN_COUNT(configurations), venues, count);
}

static lin_engine *device_engine(lin_plugin_open_fn *open_device, size_t budget)
{
    lin_settings settings = {
        .device = LIN_DEVICE_ALWAYS, .threads = 2, .device_budget = budget, .no_reuse = true};
    return engine_new(settings, open_device);
}

void one_model_for_any_threads_and_pages(void **state)
{
    (void)state;
    lin_engine *two = plain_engine();
    lin_engine *five = engine_new(
        (lin_settings){.device = LIN_DEVICE_NEVER, .threads = 5, .no_reuse = true}, NULL);
    const venue venues[] = {{"on 2 threads", two, .pages = 0},
                            {"on 5 threads", five, .pages = 0},
                            {"in 2 pages", two, .pages = 2},
                            {"in batches and 19 pages", two, .pages = 19, .batch_rows = 499},
                            {"a row at a time", two, .batch_rows = 1, .most_rows = 1000}};
    int failures = differences(venues, LIN_COUNT(venues));
    lin_engine_free(two);
    lin_engine_free(five);
    assert_int_equal(failures, 0);
}

/* Takes over the engine. */
static void check_device(lin_engine *engine)
{
    const venue venues[] = {
        {"on the device", engine, .pages = 0},
        {"in batches and 3 pages on the device", engine, .pages = 3, .batch_rows = 1300}};
    int failures = differences(venues, LIN_COUNT(venues));
    uint64_t on_device = boost_runs(engine, LIN_DEVICE);
    lin_engine_free(engine);
    assert_int_equal(failures, 0);
    assert_int_equal(on_device, LIN_COUNT(venues) * LIN_COUNT(configurations));
}

void one_model_on_the_test_device(void **state)
{
    (void)state;
    check_device(device_engine(test_device_open, 0));
}

/* A small budget makes passes narrow, and a tiny one moves the work to the host. */
void one_model_under_any_device_budget(void **state)
{
    (void)state;
    lin_engine *small = device_engine(test_device_open, 2 << 20);
    lin_engine *tiny = device_engine(test_device_open, 32 << 10);
    const venue venues[] = {{"with 2 MiB", small, .pages = 0},
                            {"with 32 KiB", tiny, .most_rows = 3000}};
    int failures = differences(venues, LIN_COUNT(venues));
    uint64_t fitted = boost_runs(small, LIN_DEVICE), moved = boost_runs(tiny, LIN_HOST);
    lin_engine_free(small);
    lin_engine_free(tiny);
    assert_int_equal(failures, 0);
    assert_true(fitted > 0 && moved > 0);
}

static void check_shards(lin_plugin_open_fn *open_device)
{
    lin_settings settings = {
        .device = LIN_DEVICE_ALWAYS, .device_count = 2, .threads = 2, .no_reuse = true};
    lin_engine *two = engine_new(settings, open_device);
    settings.device_count = 3;
    lin_engine *three = engine_new(settings, open_device);
    const venue venues[] = {{"on 2 shards", two, .pages = 0},
                            {"in batches on 3 shards", three, 7, 611, .most_rows = 6000}};
    int failures = differences(venues, LIN_COUNT(venues));
    lin_engine *last = NULL;
    CHECK(lin_engine_shard(three, 2, &last, &err));
    size_t used = lin_memory_used(lin_engine_memory(last), LIN_DEVICE).peak;
    uint64_t on_host = boost_runs(two, LIN_HOST) + boost_runs(three, LIN_HOST);
    lin_engine_free(two);
    lin_engine_free(three);
    assert_int_equal(failures, 0);
    assert_true(used > 0 && on_host == 0);
}

void one_model_on_any_shards(void **state)
{
    (void)state;
    check_shards(test_device_open);
}

void one_model_on_cuda(void **state)
{
    (void)state;
    require_cuda();
    check_device(device_engine(NULL, 0));
}

void one_model_of_tall_tables_on_cuda(void **state)
{
    (void)state;
    require_cuda();
    const venue card = {"on the device", device_engine(NULL, 0), .pages = 0};
    int failures = differences_in(tall_configurations, LIN_COUNT(tall_configurations), &card, 1);
    uint64_t on_device = boost_runs(card.engine, LIN_DEVICE);
    lin_engine_free(card.engine);
    assert_int_equal(failures, 0);
    assert_int_equal(on_device, LIN_COUNT(tall_configurations));
}

void one_model_on_any_shards_of_cuda(void **state)
{
    (void)state;
    require_cuda();
    check_shards(NULL);
}
