/* library.h: a shared library that is opened at first use, so that start-up never pays for it.
 *
 * Threads: any. The first caller opens it, and the others wait. */
#ifndef LIN_CPU_LIBRARY_H
#define LIN_CPU_LIBRARY_H

#include "base/status.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct lin_library {
    pthread_mutex_t lock;
    atomic_bool ready;
    void *handle; /* from lin_library_open, or NULL */
} lin_library;

/* Opens the library and fills in its owner's functions. */
typedef lin_status lin_library_load_fn(void *owner, lin_error *err);

void lin_library_init(lin_library *library);
void lin_library_destroy(lin_library *library);

/* Calls `load` unless that has succeeded before, and adds the time taken to *seconds. */
LIN_CHECKED lin_status lin_library_require(lin_library *library, lin_library_load_fn *load,
                                           void *owner, double *seconds, lin_error *err);

/* These two are for a lin_library_load_fn. After a failure, dlerror() has the reason. */
bool lin_library_open(lin_library *library, const char *file);
/* Stores the function, or NULL, in the pointer at `function_address`. */
bool lin_library_find(const lin_library *library, const char *name, void *function_address);

#endif
