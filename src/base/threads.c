#include "base/threads.h"

#include "base/clock.h"
#include "base/fork.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Waking a sleeper costs tens of microseconds, and loops tend to come in bursts. */
enum { SPIN_NANOSECONDS = 50000 };

typedef struct worker {
    lin_threads *threads;
    pthread_t thread;
    int index;
} worker;

struct lin_threads {
    int count;
    lin_fork_guard guard;
    atomic_bool busy; /* its holder runs the one loop, and owns the next two members */
    bool running;
    int started;

    pthread_mutex_t mutex; /* held to change all that follows, but for `next_task` */
    pthread_cond_t wake, idle;
    atomic_size_t loops;   /* how many have begun */
    atomic_size_t helping; /* workers inside the current one */
    bool open, stopping;
    lin_task_fn *run;
    void *job;
    size_t tasks;
    atomic_size_t next_task;

    worker workers[];
};

static void spin_while_equal(atomic_size_t *watched, size_t value)
{
    int64_t deadline = lin_clock_nanoseconds() + SPIN_NANOSECONDS;
    while (atomic_load(watched) == value && lin_clock_nanoseconds() < deadline) {
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
}

/* Relaxed: the mutex orders what must be, and any further order would hide races from TSan. */
static size_t take_task(lin_threads *threads)
{
    return atomic_fetch_add_explicit(&threads->next_task, 1, memory_order_relaxed);
}

static void take_tasks(lin_threads *threads, int index)
{
    for (size_t task; (task = take_task(threads)) < threads->tasks;)
        threads->run(threads->job, task, index);
}

/* TSan sees no race in a short loop that the caller finishes before any worker wakes. */
static void wait_for_a_worker_under_tsan(lin_threads *threads)
{
#ifdef __SANITIZE_THREAD__
    while (threads->started > 0 &&
           atomic_load_explicit(&threads->next_task, memory_order_relaxed) == 1)
        sched_yield();
#else
    (void)threads;
#endif
}

static void *work(void *opaque)
{
    worker *self = opaque;
    lin_threads *threads = self->threads;
    size_t seen = 0;
    for (;;) {
        spin_while_equal(&threads->loops, seen);
        pthread_mutex_lock(&threads->mutex);
        while (threads->loops == seen && !threads->stopping)
            pthread_cond_wait(&threads->wake, &threads->mutex);
        seen = threads->loops;
        bool stopping = threads->stopping, joining = threads->open;
        if (joining) threads->helping++;
        pthread_mutex_unlock(&threads->mutex);
        if (stopping) return NULL;
        if (!joining) continue;

        take_tasks(threads, self->index);
        pthread_mutex_lock(&threads->mutex);
        if (--threads->helping == 0) pthread_cond_signal(&threads->idle);
        pthread_mutex_unlock(&threads->mutex);
    }
}

bool lin_thread_start(pthread_t *thread, void *(*run)(void *user), void *user)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(thread, NULL, run, user) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

/* If the system refuses a thread, fewer do the same work. */
static void start_workers(lin_threads *threads)
{
    pthread_mutex_init(&threads->mutex, NULL);
    pthread_cond_init(&threads->wake, NULL);
    pthread_cond_init(&threads->idle, NULL);
    threads->running = true;
    for (threads->started = 0; threads->started < threads->count - 1; threads->started++) {
        worker *next = &threads->workers[threads->started];
        *next = (worker){.threads = threads, .index = threads->started + 1};
        if (!lin_thread_start(&next->thread, work, next)) break;
    }
}

/* The child of a fork has none of the workers, so all begins anew. */
static void enter_child(void *opaque)
{
    lin_threads *threads = opaque;
    threads->running = threads->open = false;
    atomic_store(&threads->busy, false);
    threads->helping = 0;
}

lin_status lin_threads_new(int count, lin_threads **out, lin_error *err)
{
    count = LIN_MAX(count, 1);
    *out = calloc(1, sizeof(lin_threads) + (size_t)count * sizeof(worker));
    if (!*out) return lin_fail_memory(err);
    (*out)->count = count;
    (*out)->guard = (lin_fork_guard){.in_child = enter_child, .user = *out};
    lin_fork_guard_begin(&(*out)->guard);
    return LIN_OK;
}

void lin_threads_free(lin_threads *threads)
{
    if (!threads) return;
    lin_fork_guard_end(&threads->guard);
    if (threads->running) {
        pthread_mutex_lock(&threads->mutex);
        threads->stopping = true;
        pthread_cond_broadcast(&threads->wake);
        pthread_mutex_unlock(&threads->mutex);
        for (int i = 0; i < threads->started; i++)
            pthread_join(threads->workers[i].thread, NULL);
    }
    free(threads);
}

int lin_threads_count(const lin_threads *threads)
{
    return threads->count;
}

void lin_parallel_for(lin_threads *threads, size_t tasks, lin_task_fn *run, void *job)
{
    if (tasks <= 1 || threads->count == 1 || atomic_exchange(&threads->busy, true)) {
        for (size_t task = 0; task < tasks; task++)
            run(job, task, 0);
        return;
    }
    if (!threads->running) start_workers(threads);

    pthread_mutex_lock(&threads->mutex);
    threads->run = run;
    threads->job = job;
    threads->tasks = tasks;
    threads->next_task = 1; /* the first is the caller's */
    threads->open = true;
    threads->loops++;
    pthread_cond_broadcast(&threads->wake);
    pthread_mutex_unlock(&threads->mutex);

    wait_for_a_worker_under_tsan(threads);
    run(job, 0, 0);
    take_tasks(threads, 0);

    size_t helping = threads->helping;
    if (helping > 0) spin_while_equal(&threads->helping, helping);
    pthread_mutex_lock(&threads->mutex);
    threads->open = false;
    while (threads->helping > 0)
        pthread_cond_wait(&threads->idle, &threads->mutex);
    pthread_mutex_unlock(&threads->mutex);
    atomic_store(&threads->busy, false);
}

typedef struct attempts {
    lin_attempt_fn *run;
    void *job;
    pthread_mutex_t lock; /* for changing the three below */
    _Atomic size_t first_failure;
    lin_status status;
    lin_error *err;
} attempts;

static void attempt(void *job, size_t task, int thread)
{
    (void)thread;
    attempts *all = job;
    lin_error err;
    if (task > all->first_failure || all->run(all->job, task, &err) == LIN_OK) return;
    pthread_mutex_lock(&all->lock);
    if (task < all->first_failure) {
        all->first_failure = task;
        all->status = lin_fail(all->err, err.status, "%s", err.message);
    }
    pthread_mutex_unlock(&all->lock);
}

lin_status lin_parallel_try(lin_threads *threads, size_t tasks, lin_attempt_fn *run, void *job,
                            lin_error *err)
{
    attempts all = {run, job, PTHREAD_MUTEX_INITIALIZER, tasks, LIN_OK, err};
    lin_parallel_for(threads, tasks, attempt, &all);
    pthread_mutex_destroy(&all.lock);
    return all.status;
}
