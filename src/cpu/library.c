#include "cpu/library.h"

#include "base/clock.h"

#include <dlfcn.h>
#include <string.h>

void lin_library_init(lin_library *library)
{
    pthread_mutex_init(&library->lock, NULL);
    atomic_init(&library->ready, false);
    library->handle = NULL;
}

void lin_library_destroy(lin_library *library)
{
    if (library->handle) dlclose(library->handle);
    pthread_mutex_destroy(&library->lock);
}

lin_status lin_library_require(lin_library *library, lin_library_load_fn *load, void *owner,
                               double *seconds, lin_error *err)
{
    if (atomic_load_explicit(&library->ready, memory_order_acquire)) return LIN_OK;

    double start = lin_clock_seconds();
    pthread_mutex_lock(&library->lock);
    lin_status status = atomic_load(&library->ready) ? LIN_OK : load(owner, err);
    atomic_store(&library->ready, status == LIN_OK);
    pthread_mutex_unlock(&library->lock);
    *seconds += lin_clock_seconds() - start;
    return status;
}

bool lin_library_open(lin_library *library, const char *file)
{
    /* It stays mapped after dlclose, so that the next context finds it warm. */
    if (!library->handle) library->handle = dlopen(file, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    return library->handle != NULL;
}

bool lin_library_find(const lin_library *library, const char *name, void *function_address)
{
    void *symbol = dlsym(library->handle, name);
    memcpy(function_address, &symbol, sizeof symbol);
    return symbol != NULL;
}
