/* threads.h: the one thread pool.
 *
 * Workers start at the first parallel loop, and again in the child of a fork.
 * Threads: any. A loop that finds the pool busy, such as a nested one, runs on its caller.
 * To keep results independent of the thread count, cut work by shape, never by worker. */
#ifndef LIN_BASE_THREADS_H
#define LIN_BASE_THREADS_H

#include "base/status.h"

#include <pthread.h>

typedef struct lin_threads lin_threads;

/* `worker` is below lin_threads_count, and distinct among the tasks of a loop that run at once. */
typedef void lin_task_fn(void *job, size_t task, int worker);

LIN_CHECKED lin_status lin_threads_new(int count, lin_threads **out, lin_error *err);
void lin_threads_free(lin_threads *threads);
int lin_threads_count(const lin_threads *threads);

/* Runs tasks 0 to `tasks` - 1, handed out in order, and returns when all have ended. */
void lin_parallel_for(lin_threads *threads, size_t tasks, lin_task_fn *run, void *job);

/* The same for tasks that can fail. It gives the failure of the first that does, and may leave out
 * those after it. */
typedef lin_status lin_attempt_fn(void *job, size_t task, lin_error *err);
LIN_CHECKED lin_status lin_parallel_try(lin_threads *threads, size_t tasks, lin_attempt_fn *run,
                                        void *job, lin_error *err);

/* A thread outside the pool, for waiting on a disk. Like the pool's, it leaves signals to the
 * program's own threads. False if the system refuses. */
bool lin_thread_start(pthread_t *thread, void *(*run)(void *user), void *user);

#endif
