/* Trainings that exceed a budget: their models and scores, and what they move. */
#include "cases.h"
#include "support/test_device.h"
#include "training.h"

#include <stdio.h>

enum { MOST_SCORES = 16 };

typedef struct outcome {
    lin_model *model;
    int count;
    double scores[MOST_SCORES];
} outcome;

static bool note_scores(void *user, const lin_round_report *report)
{
    outcome *seen = user;
    for (int i = 0; i < report->metric_count && seen->count < MOST_SCORES; i++)
        seen->scores[seen->count++] = report->scores[i];
    return true;
}

/* Both sets come in batches of that size, unless it is 0. */
static outcome train_and_score(lin_engine *engine, sample on, const sample *valid, int batch_rows,
                               const char *params, const lin_model *start)
{
    test_batches rows = {on.data.table, on.data.targets, .sizes = {batch_rows, 0, 17}};
    test_batches others = {valid->data.table, valid->data.targets, .sizes = {batch_rows}};
    lin_data_set scored = batch_rows ? in_batches(&others) : valid->data;
    if (batch_rows) on.data = in_batches(&rows);
    outcome seen = {0};
    lin_training training = {
        .valid = &scored, .valid_count = 1, .start = start, .report = note_scores, .user = &seen};
    seen.model = train_with(engine, &on, params, training);
    test_batches_close(&rows);
    test_batches_close(&others);
    return seen;
}

static void expect_outcome(outcome got, const outcome *wanted, const char *what)
{
    assert_true(same_bytes(wanted->model, got.model, what));
    assert_true(got.count > 0 && got.count == wanted->count);
    for (int i = 0; i < got.count; i++)
        if (got.scores[i] != wanted->scores[i])
            fail_msg("%s: score %d is %.17g, not %.17g", what, i, got.scores[i], wanted->scores[i]);
    lin_model_free(got.model);
}

static uint64_t streamed(lin_engine *engine, lin_side side)
{
    return lin_events_total(lin_engine_events(engine), LIN_EVENT_STREAM, side).bytes;
}

/* ---- Tiers --------------------------------------------------------------------------------- */

static void check_tiers(lin_plugin_open_fn *open_device)
{
    static const struct {
        sample_shape shape;
        const char *params;
    } jobs[] = {
        {{80000, 6, .levels = 24, .missing = 0.1, .labels = BINARY_LABELS},
         "objective=binary:logistic subsample=0.8 eval_metric=[logloss,auc]"},
        {{70000, 4, .levels = 24, .categories = 9, .labels = CLASS_LABELS,
          .weights = UNEVEN_WEIGHTS},
         "objective=multi:softprob n_estimators=2"},
        {{70000, 4, .levels = 24}, "num_leaves=9 objective=reg:absoluteerror min_child_samples=50"},
        {{70000, 4, .levels = 24, .labels = RANKED_LABELS}, "objective=rank:ndcg n_estimators=2"},
        {{90000, 40, .levels = 8, .zeros = 0.98}, "max_depth=2"}};
    static const struct {
        const char *name;
        lin_device_choice device;
        int shards, batch_rows;
        size_t host_budget, device_budget;
    } tiers[] = {{"from disk", LIN_DEVICE_NEVER, 1, 9000, 3 << 20, 0},
                 {"from the host to a device", LIN_DEVICE_ALWAYS, 1, 0, 0, 3 << 20},
                 {"from disk to 2 shards", LIN_DEVICE_ALWAYS, 2, 9000, 3 << 20, 3 << 19}};
    lin_engine *plain = plain_engine();
    for (size_t i = 0; i < LIN_COUNT(jobs); i++) {
        char params[256], what[320];
        (void)snprintf(params, sizeof params, "n_estimators=3 max_depth=3 %s", jobs[i].params);
        sample_shape shape = jobs[i].shape;
        sample on = sample_new(shape, i);
        shape.rows /= 4;
        sample valid = sample_new(shape, i + 10);
        outcome wanted = train_and_score(plain, on, &valid, 0, params, NULL);
        for (size_t k = 0; k < LIN_COUNT(tiers); k++) {
            lin_settings settings = {.device = tiers[k].device,
                                     .device_count = tiers[k].shards,
                                     .threads = 2,
                                     .host_budget = tiers[k].host_budget,
                                     .device_budget = tiers[k].device_budget};
            lin_engine *engine = engine_new(settings, open_device);
            lin_side side = settings.device == LIN_DEVICE_NEVER ? LIN_HOST : LIN_DEVICE;
            (void)snprintf(what, sizeof what, "%s, %s", params, tiers[k].name);
            expect_outcome(train_and_score(engine, on, &valid, tiers[k].batch_rows, params, NULL),
                           &wanted, what);
            lin_tally read =
                lin_events_total(lin_engine_events(engine), LIN_EVENT_RESTORE, LIN_HOST);
            if (boost_runs(engine, side) != 1 || streamed(engine, side) == 0 ||
                (read.bytes > 0) != (settings.host_budget > 0))
                fail_msg("%s: %d runs there, which streamed %.0f bytes and read %.0f", what,
                         (int)boost_runs(engine, side), (double)streamed(engine, side),
                         (double)read.bytes);
            lin_engine_free(engine);
        }
        lin_model_free(wanted.model);
        sample_free(&on);
        sample_free(&valid);
    }
    lin_engine_free(plain);
}

void one_model_from_every_tier(void **state)
{
    (void)state;
    check_tiers(test_device_open);
}

void one_model_from_every_tier_of_cuda(void **state)
{
    (void)state;
    require_cuda();
    check_tiers(NULL);
}

/* ---- Traffic ------------------------------------------------------------------------------- */

enum { ROUNDS = 6 };

/* How often a tree brings all the pages to a device that holds the rows' state and few of them. */
static double passes_for_a_tree(const char *growth)
{
    enum { ROWS = 30000, COLS = 128 };
    char params[128];
    (void)snprintf(params, sizeof params, "n_estimators=%d learning_rate=0.01 %s", ROUNDS, growth);
    sample on = sample_new((sample_shape){ROWS, COLS, .levels = 3}, 1);
    lin_settings settings = {.device = LIN_DEVICE_ALWAYS, .threads = 2, .device_budget = 2 << 20};
    lin_engine *engine = engine_new(settings, test_device_open), *plain = plain_engine();
    lin_model *got = train(engine, &on, params), *wanted = train(plain, &on, params);
    assert_true(same_bytes(wanted, got, growth));
    double passes = (double)streamed(engine, LIN_DEVICE) / (ROWS * COLS * ROUNDS);
    lin_model_free(got);
    lin_model_free(wanted);
    lin_engine_free(engine);
    lin_engine_free(plain);
    sample_free(&on);
    return passes;
}

void a_tree_streams_its_pages_once_a_level(void **state)
{
    (void)state;
    assert_in_range(100 * passes_for_a_tree("max_depth=4"), 320, 400);
}

void best_first_growth_takes_few_passes(void **state)
{
    (void)state;
    assert_in_range(passes_for_a_tree("num_leaves=32"), 4, 12);
}

/* ---- Mishaps ------------------------------------------------------------------------------- */

/* Another process takes all that is free, and the driver's blocks too. */
static bool crowd_out(void *user, const lin_round_report *report)
{
    test_device_controls *controls = user;
    if (report->round == 2) controls->most_blocks = 1;
    return true;
}

void a_crowded_device_still_gives_the_model(void **state)
{
    (void)state;
    const char *params = "n_estimators=4 num_leaves=12 subsample=0.7";
    sample on = sample_new((sample_shape){60000, 6, .levels = 24}, 1);
    lin_engine *plain = plain_engine();
    lin_model *wanted = train(plain, &on, params);
    for (int late = 0; late < 2; late++) {
        lin_engine *engine = engine_new(
            (lin_settings){.device = LIN_DEVICE_ALWAYS, .threads = 2, .eager_release = late},
            test_device_open);
        CHECK(lin_engine_start_device(engine, &err));
        test_device_controls *controls = test_device_controls_of(lin_engine_device(engine));
        if (!late) controls->capacity = 3 << 20;
        lin_model *got =
            train_with(engine, &on, params,
                       (lin_training){.report = late ? crowd_out : NULL, .user = controls});
        assert_true(same_bytes(wanted, got, late ? "crowded out" : "crowded"));
        assert_int_equal(boost_runs(engine, late ? LIN_HOST : LIN_DEVICE), 1);
        lin_model_free(got);
        lin_engine_free(engine);
    }
    lin_model_free(wanted);
    lin_engine_free(plain);
    sample_free(&on);
}

void batches_continue_a_model(void **state)
{
    (void)state;
    const sample_shape shape = {2000, 6, .categories = 9, .labels = CLASS_LABELS};
    const char *params = "n_estimators=2 objective=multi:softprob subsample=0.8";
    sample on = sample_new(shape, 1), valid = sample_new(shape, 2);
    lin_engine *engine = plain_engine();
    lin_model *start = train(engine, &on, params);
    outcome wanted = train_and_score(engine, on, &valid, 0, params, start);
    expect_outcome(train_and_score(engine, on, &valid, 300, params, start), &wanted, "continued");
    lin_model_free(wanted.model);
    lin_model_free(start);
    lin_engine_free(engine);
    sample_free(&on);
    sample_free(&valid);
}
