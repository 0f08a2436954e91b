/* A device grows trees ahead of the rounds that are reported, and nobody can tell. */
#include "cases.h"
#include "support/test_device.h"
#include "training.h"

#include <stdio.h>

enum { ROUNDS = 60 };

static const sample_shape classes = {1500, 6, .categories = 9, .missing = 0.1,
                                     .labels = CLASS_LABELS};

/* What a caller asks for, and what it was told. */
typedef struct watcher {
    int score_every, stop_after; /* 0 for never */
    int rounds;
    double scores[ROUNDS + 1];
    lin_status status;
    lin_error err;
    uint64_t downloads;
} watcher;

static bool wants_scores(void *user, int round)
{
    const watcher *self = user;
    return self->score_every > 0 && round % self->score_every == 0;
}

static bool note_round(void *user, const lin_round_report *report)
{
    watcher *self = user;
    assert_int_equal(report->round, ++self->rounds);
    assert_int_equal(report->scores != NULL, wants_scores(self, report->round));
    if (report->scores) self->scores[report->round] = report->scores[0];
    return report->round != self->stop_after;
}

static lin_model *watch(lin_device_choice device, const sample *on, const char *more, watcher *self)
{
    char params[128];
    (void)snprintf(params, sizeof params, "n_estimators=%d %s", ROUNDS, more);
    lin_engine *engine =
        engine_new((lin_settings){.device = device, .threads = 2}, test_device_open);
    lin_training training = {.wants_scores = wants_scores, .report = note_round, .user = self};
    lin_model *model = NULL;
    self->status = try_training(engine, on, params, training, &model, &self->err);
    self->downloads =
        lin_events_total(lin_engine_events(engine), LIN_EVENT_DOWNLOAD, LIN_DEVICE).count;
    lin_engine_free(engine);
    return model;
}

/* Gives what was seen of the device, which must be what was seen of the host. */
static watcher compare(sample_shape shape, const char *params, watcher asked)
{
    sample on = sample_new(shape, 1);
    watcher host = asked, device = asked;
    lin_model *wanted = watch(LIN_DEVICE_NEVER, &on, params, &host);
    lin_model *got = watch(LIN_DEVICE_ALWAYS, &on, params, &device);
    assert_int_equal(device.status, host.status);
    assert_string_equal(device.err.message, host.err.message);
    assert_int_equal(device.rounds, host.rounds);
    assert_memory_equal(device.scores, host.scores, sizeof host.scores);
    assert_true(host.status != LIN_OK || same_bytes(wanted, got, params));
    lin_model_free(wanted);
    lin_model_free(got);
    sample_free(&on);
    return device;
}

void waiting_trees_come_back_together(void **state)
{
    (void)state;
    watcher seen = compare(classes, "objective=multi:softprob max_depth=4", (watcher){0});
    assert_int_equal(seen.rounds, ROUNDS);
    assert_in_range(seen.downloads, 1, ROUNDS / 2);
}

void scores_leave_out_the_trees_that_wait(void **state)
{
    (void)state;
    watcher seen =
        compare(classes, "objective=multi:softprob max_depth=8", (watcher){.score_every = 7});
    assert_true(seen.scores[14] > 0 && seen.scores[14] < seen.scores[7]);
}

void a_stop_drops_the_trees_that_wait(void **state)
{
    (void)state;
    watcher seen =
        compare(classes, "objective=multi:softprob max_depth=3", (watcher){.stop_after = 5});
    assert_int_equal(seen.status, LIN_OK);
    assert_int_equal(seen.rounds, 5);
}

void a_waiting_tree_fails_in_its_own_round(void **state)
{
    (void)state;
    const sample_shape shape = {500, 4, .labels = REAL_LABELS};
    const char *diverging = "learning_rate=1e6 max_depth=3";
    watcher failed = compare(shape, diverging, (watcher){0});
    assert_int_equal(failed.status, LIN_ERR_NUMERIC);
    assert_in_range(failed.rounds, 3, 10);
    assert_int_equal(compare(shape, diverging, (watcher){.stop_after = 2}).status, LIN_OK);
}
