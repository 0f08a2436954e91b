#include "base/fork.h"

#include <stddef.h>
#include <time.h>

/* Global, because the handlers of a fork take no argument. */
static pthread_mutex_t list_mutex = PTHREAD_MUTEX_INITIALIZER;
static lin_fork_guard *guards;

static void initialise_mutex(const lin_fork_guard *guard)
{
    if (!guard->mutex) return;
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    if (guard->recursive) pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(guard->mutex, &kind);
    pthread_mutexattr_destroy(&kind);
}

static void unlock_before(const lin_fork_guard *end)
{
    for (const lin_fork_guard *guard = guards; guard != end; guard = guard->next)
        if (guard->mutex) pthread_mutex_unlock(guard->mutex);
    pthread_mutex_unlock(&list_mutex);
}

static bool lock_soon(pthread_mutex_t *mutex)
{
    const long patience = 2000000, second = 1000000000; /* nanoseconds */
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += (deadline.tv_nsec + patience) / second;
    deadline.tv_nsec = (deadline.tv_nsec + patience) % second;
    return pthread_mutex_timedlock(mutex, &deadline) == 0;
}

/* The holder of a mutex may be waiting for one that is taken here, so then all begins again. */
static void before_fork(void)
{
    for (;;) {
        pthread_mutex_lock(&list_mutex);
        const lin_fork_guard *guard = guards;
        while (guard && (!guard->mutex || lock_soon(guard->mutex)))
            guard = guard->next;
        if (!guard) return;
        unlock_before(guard);
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    }
}

static void resume_parent(void)
{
    for (const lin_fork_guard *guard = guards; guard; guard = guard->next)
        if (guard->in_parent) guard->in_parent(guard->user);
    unlock_before(NULL);
}

static void resume_child(void)
{
    pthread_mutex_init(&list_mutex, NULL);
    for (const lin_fork_guard *guard = guards; guard; guard = guard->next)
        initialise_mutex(guard);
    for (const lin_fork_guard *guard = guards; guard; guard = guard->next)
        if (guard->in_child) guard->in_child(guard->user);
}

static void install_handlers(void)
{
    (void)pthread_atfork(before_fork, resume_parent, resume_child);
}

static lin_fork_guard **link_to(const lin_fork_guard *guard)
{
    lin_fork_guard **link = &guards;
    while (*link != guard)
        link = &(*link)->next;
    return link;
}

void lin_fork_guard_begin(lin_fork_guard *guard)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
    initialise_mutex(guard);
    guard->next = NULL;
    pthread_mutex_lock(&list_mutex);
    *link_to(NULL) = guard;
    pthread_mutex_unlock(&list_mutex);
}

void lin_fork_guard_end(lin_fork_guard *guard)
{
    pthread_mutex_lock(&list_mutex);
    *link_to(guard) = guard->next;
    pthread_mutex_unlock(&list_mutex);
    if (guard->mutex) pthread_mutex_destroy(guard->mutex);
}
