/* fork.h: keeps objects usable in the child of a fork, which has none of the other threads.
 *
 * A fork waits until it can hold every guarded mutex at once, so the child finds what they guard
 * in one piece, and the mutexes free. */
#ifndef LIN_BASE_FORK_H
#define LIN_BASE_FORK_H

#include <pthread.h>
#include <stdbool.h>

typedef struct lin_fork_guard lin_fork_guard;
struct lin_fork_guard {
    pthread_mutex_t *mutex; /* or NULL */
    bool recursive;
    /* Either may be NULL. The parent's runs with the mutexes held. The child's runs with them
     * free, after those of the guards that began earlier. */
    void (*in_parent)(void *user), (*in_child)(void *user);
    void *user;
    lin_fork_guard *next;
};

/* Also initialises the mutex. The guard must stay in place until it ends. */
void lin_fork_guard_begin(lin_fork_guard *guard);
/* Also destroys the mutex. */
void lin_fork_guard_end(lin_fork_guard *guard);

#endif
