/* test_search.c: searches through the C interface, and their plans. */
#include "api/trees.h"
#include "search/plan.h"
#include "support/check.h"

#include <math.h>
#include <pthread.h>

/* The rows are padded, and the second column is not part of the table. */
static const double xs[] = {0, -1, 0, -1, 1, -1, 1, -1, 2, -1, 2, -1};
static const float ys[] = {1, 3, 10, 10, 20, 20};

typedef struct rig {
    lin_context *context;
    lin_dataset *rows;
    lin_search *search;
    const lin_search_result *result;
    pthread_t thread;
    size_t calls, last_done, stop_at;
} rig;

static int open_rig(void **state)
{
    static const char *const exact[][2] = {
        {"n_estimators", "1"}, {"eta", "1"}, {"lambda", "0"}, {"min_child_weight", "0"}};
    rig *self = *state = calloc(1, sizeof *self);
    if (!self) abort();
    self->thread = pthread_self();
    CHECK(lin_context_new(NULL, &self->context, &err));
    CHECK(lin_dataset_from_dense(xs, LIN_ELEMENT_FLOAT64, LIN_IN_HOST_MEMORY, 6, 1, 2, &self->rows,
                                 &err));
    CHECK(lin_dataset_set_labels(self->rows, ys, 6, 1, &err));
    CHECK(lin_search_new(self->context, &self->search, &err));
    for (size_t i = 0; i < LIN_COUNT(exact); i++)
        CHECK(lin_search_set(self->search, exact[i][0], exact[i][1], &err));
    CHECK(lin_search_set_option(self->search, "jobs", "3", &err));
    return 0;
}

static int close_rig(void **state)
{
    rig *self = *state;
    lin_search_free(self->search);
    lin_dataset_free(self->rows);
    lin_context_free(self->context);
    free(self);
    return 0;
}

static void add_two_folds(rig *self)
{
    CHECK(lin_search_add_fold(self->search, (int64_t[]){0, 2}, 2, (int64_t[]){3, 1}, 2, &err));
    CHECK(lin_search_add_fold(self->search, (int64_t[]){1, 4}, 2, (int64_t[]){1}, 1, &err));
}

static void given_folds_may_overlap_and_leave_rows_out(void **state)
{
    rig *self = *state;
    lin_booster *refit = NULL;
    add_two_folds(self);
    CHECK(lin_search_vary(self->search, "eta", (const char *[]){"0", NULL}, 2, &err));
    lin_search_end_grid(self->search);
    CHECK(lin_search_vary(self->search, "eta", (const char *[]){"1"}, 1, &err));
    CHECK(lin_search_set_option(self->search, "scoring", "mae", &err));
    CHECK(lin_search_run(self->search, self->rows, &self->result, &refit, &err));
    assert_int_equal(lin_booster_rounds(refit), 1);
    lin_booster_free(refit);

    const lin_search_result *result = self->result;
    const size_t ranks[] = {3, 1, 1}, keys[] = {1, 0, 1};
    assert_int_equal(result->candidate_count, 3);
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(result->candidates[i]->rank, ranks[i]);
        assert_int_equal(result->candidates[i]->key_count, keys[i]);
    }
    assert_int_equal(result->best, 1);
    assert_false(result->higher_is_better);
    assert_float_equal(result->candidates[1]->scores[0], 1, 1e-4);
    assert_float_equal(result->candidates[1]->scores[1], 0, 1e-4);
    assert_float_equal(result->candidates[1]->deviation, 0.5, 1e-4);
    assert_float_equal(result->out_of_fold[1], (1 + 3) / 2.0, 1e-4);
    assert_float_equal(result->out_of_fold[3], 10, 1e-4);
    assert_true(isnan(result->out_of_fold[0]) && isnan(result->out_of_fold[5]));
}

static int score_by_rounds(void *user, const lin_fold_fit *fit, lin_booster *booster, double *score)
{
    rig *self = user;
    *score = lin_booster_rounds(booster) + 100.0 * fit->held_out[0];
    bool matches = strtol(fit->values[0], NULL, 10) == lin_booster_rounds(booster);
    lin_booster_free(booster);
    return !matches || !pthread_equal(self->thread, pthread_self()) ||
           ++self->calls == self->stop_at;
}

static void a_scorer_gets_each_model_on_the_calling_thread(void **state)
{
    rig *self = *state;
    add_two_folds(self);
    CHECK(lin_search_vary(self->search, "n_estimators", (const char *[]){"2", "5", "0"}, 3, &err));
    lin_search_set_scorer(self->search, score_by_rounds, self);
    CHECK(lin_search_run(self->search, self->rows, &self->result, NULL, &err));
    assert_int_equal(self->calls, 6);
    assert_int_equal(self->result->best, 1);
    assert_null(self->result->scoring);
    assert_true(self->result->candidates[0]->scores[0] == 302);
    assert_true(self->result->candidates[2]->scores[1] == 100);

    self->stop_at = 8;
    CHECK_FAILS(lin_search_run(self->search, self->rows, &self->result, NULL, &err),
                LIN_ERR_STOPPED, "the scorer failed in fold");
    assert_int_equal(self->calls, 8);
}

static int watch(void *user, size_t fits_done, size_t fits)
{
    rig *self = user;
    self->last_done = fits_done;
    return fits != 6 || fits_done == self->stop_at;
}

static void a_stopped_search_can_run_again(void **state)
{
    rig *self = *state;
    lin_booster *refit = NULL;
    lin_search_set_progress(self->search, watch, self);
    for (self->stop_at = 0; self->stop_at <= 6; self->stop_at += 3) {
        CHECK_FAILS(lin_search_run(self->search, self->rows, &self->result, &refit, &err),
                    LIN_ERR_CANCELLED, "stopped");
        assert_int_equal(self->last_done, self->stop_at);
        assert_null(refit);
    }
    CHECK(lin_search_run(self->search, self->rows, &self->result, &refit, &err));
    assert_non_null(refit);
    lin_booster_free(refit);
}

static void bad_folds_are_named(void **state)
{
    rig *self = *state;
    lin_search *search = self->search;
    const int64_t rows[] = {0, 6, -1};
    CHECK_FAILS(lin_search_add_fold(search, rows, 1, rows, 0, &err), LIN_ERR_SHAPE,
                "fold 1 has no held-out rows");
    CHECK_FAILS(lin_search_add_fold(search, rows, 3, rows, 1, &err), LIN_ERR_SHAPE,
                "the index -1 among its training rows");
    CHECK(lin_search_set_groups(search, rows, 3, &err));
    CHECK_FAILS(lin_search_run(search, self->rows, &self->result, NULL, &err), LIN_ERR_SHAPE,
                "the groups have 3 rows");
    CHECK(lin_search_set_groups(search, NULL, 0, &err));

    CHECK(lin_search_add_fold(search, rows, 1, rows, 2, &err));
    CHECK_FAILS(lin_search_run(search, self->rows, &self->result, NULL, &err), LIN_ERR_SHAPE,
                "fold 1 has the index 6, but there are 6 rows");
    CHECK(lin_dataset_set_groups(self->rows, (int64_t[]){2, 4}, 2, &err));
    CHECK_FAILS(lin_search_run(search, self->rows, &self->result, NULL, &err), LIN_ERR_ARGUMENT,
                "fold 1 parts the rows of query 1");
}

static void a_plan_puts_the_longest_of_each_family_first(void **state)
{
    (void)state;
    lin_space space = {.base = lin_tree_params_default()};
    lin_candidates candidates = {0};
    lin_plan plan;
    CHECK(lin_space_vary(&space, "n_estimators", (const char *[]){"5", "20", "10"}, 3, &err));
    CHECK(lin_space_vary(&space, "max_depth", (const char *[]){"2", "4"}, 2, &err));
    CHECK(lin_list_candidates(&space, 0, 0, &(lin_table){.cols = 1}, &candidates, &err));
    CHECK(lin_plan_search(&candidates, &(lin_targets){.rows = 99, .columns = 1}, &plan, &err));

    const size_t wanted[][3] = {{3, 5, 1}, {2, 4, 0}};
    assert_int_equal(plan.count, 2);
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(plan.families[i].count, 3);
        assert_memory_equal(plan.families[i].members, wanted[i], sizeof wanted[i]);
    }
    lin_plan_free(&plan);
    lin_candidates_free(&candidates);
    lin_space_free(&space);
}

#define WITH_RIG(test) cmocka_unit_test_setup_teardown(test, open_rig, close_rig)

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        WITH_RIG(given_folds_may_overlap_and_leave_rows_out),
        WITH_RIG(a_scorer_gets_each_model_on_the_calling_thread),
        WITH_RIG(a_stopped_search_can_run_again),
        WITH_RIG(bad_folds_are_named),
        cmocka_unit_test(a_plan_puts_the_longest_of_each_family_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
