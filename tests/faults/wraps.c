/* wraps.c: what is rationed besides the heap. The linker sends calls to each __wrap_ function. */
#include "faults/wraps.h"

#include "engine/engine.h"
#include "faults/ration.h"
#include "support/test_device.h"

#include <errno.h>
#include <iconv.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* ---- Mappings and threads ------------------------------------------------------------------ */

static int64_t pages_in(size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return (int64_t)((bytes + page - 1) / page);
}

WRAP(void *, mmap, (void *hint, size_t bytes, int protection, int flags, int file, off_t offset))
{
    if (!ration_grants()) return MAP_FAILED;
    void *address = REAL(mmap)(hint, bytes, protection, flags, file, offset);
    if (address != MAP_FAILED && !(flags & MAP_FIXED)) ration_hold(HELD_PAGES, pages_in(bytes));
    return address;
}

WRAP(int, munmap, (void *address, size_t bytes))
{
    ration_hold(HELD_PAGES, -pages_in(bytes));
    return REAL(munmap)(address, bytes);
}

typedef struct thread_start {
    void *(*run)(void *user);
    void *user;
} thread_start;

static void *run_watched(void *opaque)
{
    thread_start start = *(thread_start *)opaque;
    free(opaque);
    ration_watch(true);
    void *result = start.run(start.user);
    ration_watch(false);
    return result;
}

WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *user))
{
    thread_start *start = malloc(sizeof *start);
    if (!start) return EAGAIN;
    *start = (thread_start){run, user};
    bool watched = ration_watch(false); /* the C library keeps a thread's blocks for the next */
    int fault = REAL(pthread_create)(thread, attributes, run_watched, start);
    ration_watch(watched);
    if (fault)
        free(start);
    else
        ration_hold(HELD_THREADS, 1);
    return fault;
}

WRAP(int, pthread_join, (pthread_t thread, void **result))
{
    ration_hold(HELD_THREADS, -1);
    return REAL(pthread_join)(thread, result);
}

/* ---- Calls after which the C library keeps blocks ------------------------------------------ */

WRAP(void *, dlopen, (const char *file, int mode))
{
    bool watched = ration_watch(false);
    void *library = REAL(dlopen)(file, mode);
    ration_watch(watched);
    return library;
}

WRAP(iconv_t, iconv_open, (const char *to, const char *from))
{
    if (!ration_grants()) return (iconv_t)-1;
    bool watched = ration_watch(false);
    iconv_t converter = REAL(iconv_open)(to, from);
    ration_watch(watched);
    return converter;
}

WRAP(locale_t, newlocale, (int categories, const char *name, locale_t base))
{
    if (strcmp(name, "C") == 0) return REAL(newlocale)(categories, name, base); /* built in */
    if (!ration_grants()) return NULL;
    bool watched = ration_watch(false);
    locale_t locale = REAL(newlocale)(categories, name, base);
    ration_watch(watched);
    return locale;
}

/* ---- Waiting for the disk would take most of a trial's time -------------------------------- */

WRAP(int, fsync, (int file))
{
    (void)file;
    return 0;
}

WRAP(int, fdatasync, (int file))
{
    (void)file;
    return 0;
}

/* ---- The device ---------------------------------------------------------------------------- */

static __typeof__(((lin_device *)0)->allocate) _Atomic allocate_on_test_device;

static lin_status allocate(void *state, size_t bytes, void **out, lin_error *err)
{
    ration_on_device(true);
    lin_status status = allocate_on_test_device(state, bytes, out, err);
    ration_on_device(false);
    return status;
}

static bool lock_pages(void *state, void *address, size_t bytes)
{
    (void)state, (void)address, (void)bytes;
    ration_on_device(true);
    bool granted = ration_grants();
    ration_on_device(false);
    ration_hold(HELD_LOCKS, granted);
    return granted;
}

static void unlock_pages(void *state, void *address)
{
    (void)state, (void)address;
    ration_hold(HELD_LOCKS, -1);
}

static lin_status open_rationed_device(int ordinal, lin_backend *out, lin_error *err)
{
    LIN_TRY(test_device_open(ordinal, out, err));
    allocate_on_test_device = out->device.allocate;
    out->device.allocate = allocate;
    out->device.lock_pages = lock_pages;
    out->device.unlock_pages = unlock_pages;
    return LIN_OK;
}

WRAP(lin_status, lin_engine_new,
     (const lin_settings *settings, lin_backend host, lin_plugin_open_fn *open_device,
      lin_engine **out, lin_error *err))
{
    (void)open_device;
    return REAL(lin_engine_new)(settings, host, open_rationed_device, out, err);
}
