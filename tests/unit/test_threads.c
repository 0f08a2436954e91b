/* test_threads.c: the pool, and runs that share a context. It is also run under TSan. */
#include "support/check.h"
#include "support/scripted.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TASKS = 1000, THREADS = 4 };

typedef struct tally {
    lin_threads *threads;
    int runs[TASKS];
    size_t by_worker[THREADS];
} tally;

static void note_task(void *opaque, size_t task, int worker)
{
    tally *job = opaque;
    job->runs[task]++;
    job->by_worker[worker]++;
}

static bool runs_each_task_once(lin_threads *threads)
{
    tally job = {0};
    lin_parallel_for(threads, TASKS, note_task, &job);
    size_t once = 0, by_workers = 0;
    for (size_t i = 0; i < TASKS; i++)
        once += job.runs[i] == 1;
    for (size_t i = 0; i < THREADS; i++)
        by_workers += job.by_worker[i];
    return once == TASKS && by_workers == TASKS;
}

static void nest(void *opaque, size_t task, int worker)
{
    (void)worker;
    tally *job = opaque;
    job->runs[task] = runs_each_task_once(job->threads);
}

static void loops_repeat_and_nest(void **state)
{
    (void)state;
    tally job = {0};
    CHECK(lin_threads_new(THREADS, &job.threads, &err));
    for (int loop = 0; loop < 200; loop++)
        assert_true(runs_each_task_once(job.threads));
    lin_parallel_for(job.threads, 20, nest, &job);
    for (int task = 0; task < 20; task++)
        assert_int_equal(job.runs[task], 1);
    lin_threads_free(job.threads);
}

static void the_pool_survives_fork(void **state)
{
    (void)state;
#ifdef __SANITIZE_THREAD__
    print_message("ThreadSanitizer cannot start threads after a fork\n");
    skip();
#endif
    lin_threads *threads = NULL;
    CHECK(lin_threads_new(THREADS, &threads, &err));
    assert_true(runs_each_task_once(threads));
    pid_t child = fork();
    if (child == 0) {
        bool worked = runs_each_task_once(threads);
        lin_threads_free(threads);
        _exit(worked ? 0 : 1);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    lin_threads_free(threads);
}

typedef struct runner {
    pthread_t thread;
    lin_context *context;
    const char *text;
    lin_status status;
    double result;
    atomic_bool ended;
} runner;

static void *run_script(void *opaque)
{
    runner *self = opaque;
    lin_error err;
    self->status = scripted_run(self->context, self->text, &self->result, &err);
    self->ended = true;
    return NULL;
}

static void run_together(lin_context *context, const char *text)
{
    runner runners[THREADS];
    for (int i = 0; i < THREADS; i++) {
        runners[i] = (runner){.context = context, .text = text};
        assert_int_equal(pthread_create(&runners[i].thread, NULL, run_script, &runners[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(runners[i].thread, NULL);
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(runners[i].status, LIN_OK);
        assert_true(runners[i].result == runners[0].result && runners[0].result > 0);
    }
}

static void runs_at_once_compute_a_node_once(void **state)
{
    (void)state;
    lin_context *context = scripted_context((lin_settings){.device = LIN_DEVICE_NEVER});
    run_together(context, "X = rand(rows=20000, cols=50, seed=1); result = 0;"
                          "for (i in 1:5) result = result + sum(X %*% matrix(i, 50, 1))");
    assert_int_equal(scripted_runs(context, "ba+*"), 5);
    lin_context_free(context);
}

static void runs_at_once_share_a_small_device(void **state)
{
    (void)state;
    lin_context *context = scripted_context(
        (lin_settings){.device = LIN_DEVICE_ALWAYS, .device_budget = 1 << 20, .threads = 2});
    run_together(context, "A = rand(rows=200, cols=100, seed=1); B = A * 2; C = A + B;"
                          "for (i in 1:40) { A = (A + B) / 2; B[i, 1] = i; C = max(C, A) }"
                          "result = sum(A) + sum(B) + sum(C)");
    lin_context_free(context);
}

/* ---- Fits and predictions on branches of one context, as Python's threads make them --------- */

enum { ROWS = 33000, COLS = 2, ROUNDS = 2 };

typedef struct fitter {
    pthread_t thread;
    lin_context *context;
    bool has_own_objective;
    lin_status status;
    int32_t cells[COLS][ROWS];
    float labels[ROWS], values[ROWS], leaves[ROWS][ROUNDS];
} fitter;

static int squared_error(void *user, const float *margins, float *gradients, float *hessians)
{
    for (int i = 0; i < ROWS; i++) {
        gradients[i] = margins[i] - ((fitter *)user)->labels[i];
        hessians[i] = 1;
    }
    return 0;
}

static lin_status fit_and_predict(fitter *self, lin_dataset **rows, lin_trainer **trainer,
                                  lin_booster **booster, lin_error *err)
{
    LIN_TRY(lin_dataset_from_strided(self->context, self->cells, LIN_ELEMENT_INT32,
                                     LIN_IN_HOST_MEMORY, ROWS, COLS, sizeof(int32_t),
                                     sizeof self->cells[0], rows, err));
    LIN_TRY(lin_dataset_set_labels(*rows, self->labels, ROWS, 1, err));
    LIN_TRY(lin_trainer_new(self->context, trainer, err));
    LIN_TRY(lin_trainer_set(*trainer, "n_estimators", "2", err));
    LIN_TRY(lin_trainer_set(*trainer, "max_depth", "2", err));
    if (self->has_own_objective) lin_trainer_set_objective(*trainer, squared_error, self);
    LIN_TRY(lin_trainer_fit(*trainer, *rows, booster, err));
    LIN_TRY(lin_booster_predict(self->context, *booster, *rows, "value", 0, 0, self->values, ROWS,
                                LIN_IN_HOST_MEMORY, err));
    return lin_booster_predict(self->context, *booster, *rows, "leaf", 0, 0, self->leaves[0],
                               (size_t)ROWS * ROUNDS, LIN_IN_HOST_MEMORY, err);
}

static void *run_fit(void *opaque)
{
    fitter *self = opaque;
    for (int i = 0; i < ROWS; i++) {
        self->cells[0][i] = i % 101;
        self->cells[1][i] = i % 7;
        self->labels[i] = (float)(i % 101 > 40) + (float)(i % 7 > 4);
    }
    lin_dataset *rows = NULL;
    lin_trainer *trainer = NULL;
    lin_booster *booster = NULL;
    self->status = fit_and_predict(self, &rows, &trainer, &booster, &(lin_error){0});
    lin_booster_free(booster);
    lin_trainer_free(trainer);
    lin_dataset_free(rows);
    return NULL;
}

static lin_context *context_with_threads(const char *count)
{
    lin_options *options = NULL;
    lin_context *context = NULL;
    CHECK(lin_options_new(&options, &err));
    CHECK(lin_options_set(options, "device", "cpu", &err));
    CHECK(lin_options_set(options, "threads", count, &err));
    CHECK(lin_context_new(options, &context, &err));
    lin_options_free(options);
    return context;
}

static void fits_at_once_give_what_one_thread_gives(void **state)
{
    (void)state;
    static fitter together[THREADS], alone[2];
    lin_context *trunk = context_with_threads("4"), *single = context_with_threads("1");
    for (int i = 0; i < THREADS; i++) {
        together[i].has_own_objective = i % 2;
        CHECK(lin_context_branch(trunk, NULL, &together[i].context, &err));
        assert_int_equal(pthread_create(&together[i].thread, NULL, run_fit, &together[i]), 0);
    }
    for (int i = 0; i < 2; i++) {
        alone[i].context = single;
        alone[i].has_own_objective = i;
        run_fit(&alone[i]);
        assert_int_equal(alone[i].status, LIN_OK);
        assert_true(alone[i].values[0] < alone[i].values[41]);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(together[i].thread, NULL);
        assert_int_equal(together[i].status, LIN_OK);
        assert_memory_equal(together[i].values, alone[i % 2].values, sizeof alone->values);
        assert_memory_equal(together[i].leaves, alone[i % 2].leaves, sizeof alone->leaves);
        lin_context_free(together[i].context);
    }
    lin_context_free(single);
    lin_context_free(trunk);
}

static void an_array_is_copied_in_parallel(void **state)
{
    (void)state;
    static double cells[ROWS][3];
    for (int i = 0; i < ROWS; i++)
        cells[i][i % 3] = i;
    lin_context *context = context_with_threads("4");
    lin_script *script = NULL;
    double sum = 0;
    CHECK(lin_script_from_text(context, "total = sum(X)", &script, &err));
    CHECK(lin_script_set_matrix(script, "X", &(lin_array){cells[0], ROWS, 3, 3, 1}, &err));
    CHECK(lin_script_keep(script, "total", &err));
    CHECK(lin_script_run(script, &err));
    CHECK(lin_script_get_number(script, "total", &sum, &err));
    assert_true(sum == ROWS * (ROWS - 1.0) / 2);
    lin_script_free(script);
    lin_context_free(context);
}

static void cancelling_ends_a_run_but_not_the_context(void **state)
{
    (void)state;
    lin_context *context = scripted_context((lin_settings){0});
    runner endless = {.context = context, .text = "result = 0; while (TRUE) result = 1"};
    assert_int_equal(pthread_create(&endless.thread, NULL, run_script, &endless), 0);
    while (!endless.ended) {
        usleep(1000);
        lin_context_cancel(context);
    }
    pthread_join(endless.thread, NULL);
    assert_int_equal(endless.status, LIN_ERR_CANCELLED);

    double result = 0;
    CHECK(scripted_run(context, "result = sum(seq(1, 4))", &result, &err));
    assert_true(result == 10);
    lin_context_free(context);
}

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loops_repeat_and_nest),
        cmocka_unit_test(the_pool_survives_fork),
        cmocka_unit_test(runs_at_once_compute_a_node_once),
        cmocka_unit_test(runs_at_once_share_a_small_device),
        cmocka_unit_test(fits_at_once_give_what_one_thread_gives),
        cmocka_unit_test(an_array_is_copied_in_parallel),
        cmocka_unit_test(cancelling_ends_a_run_but_not_the_context),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
