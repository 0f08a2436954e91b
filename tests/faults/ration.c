/* The C library lets a program replace its allocator. This file is built without sanitizers,
 * because they allocate before they can check anything. */
#include "faults/ration.h"

#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#ifdef SANITIZED
#define UNDERLYING(name) __interceptor_##name
#else
#define UNDERLYING(name) __libc_##name
#endif

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void *UNDERLYING(malloc)(size_t bytes);
void *UNDERLYING(calloc)(size_t count, size_t bytes);
void *UNDERLYING(realloc)(void *address, size_t bytes);
void *UNDERLYING(memalign)(size_t alignment, size_t bytes);
void UNDERLYING(free)(void *address);
/* NOLINTEND(bugprone-reserved-identifier) */

enum { SLOTS = 1 << 16, SPOILED_BYTES = 1024, GARBAGE = 0xA5, MOST_LEAKS_SHOWN = 5 };

typedef struct block {
    void *address;
    size_t bytes;
    const void *caller;
} block;

typedef struct code_range {
    uintptr_t base, end;
} code_range;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* guards these */
static ration current;
static bool is_lifted;
static size_t requests, block_count;
static int64_t held[HOLDINGS];
static block blocks[SLOTS];

static atomic_bool has_begun; /* until then, a sanitizer may not be ready for any call */
static code_range program, blas;
static _Thread_local bool is_watched, is_on_device;

/* ---- Live blocks, by linear probing -------------------------------------------------------- */

static size_t home_of(const void *address)
{
    return (size_t)(((uintptr_t)address * UINT64_C(0x9E3779B97F4A7C15)) >> 40) % SLOTS;
}

static size_t slot_of(const void *address)
{
    size_t slot = home_of(address);
    while (blocks[slot].address && blocks[slot].address != address)
        slot = (slot + 1) % SLOTS;
    return slot;
}

static void *remember(void *address, size_t bytes, const void *caller)
{
    if (!address) return NULL;
    pthread_mutex_lock(&mutex);
    if (++block_count == SLOTS) abort();
    blocks[slot_of(address)] = (block){address, bytes, caller};
    pthread_mutex_unlock(&mutex);
    return address;
}

/* Gives a block of zeros if it was not remembered. */
static block forget(const void *address)
{
    pthread_mutex_lock(&mutex);
    size_t slot = slot_of(address);
    block found = blocks[slot];
    if (found.address) {
        block_count--;
        blocks[slot] = (block){0};
        for (slot = (slot + 1) % SLOTS; blocks[slot].address; slot = (slot + 1) % SLOTS) {
            block moved = blocks[slot];
            blocks[slot] = (block){0};
            blocks[slot_of(moved.address)] = moved;
        }
    }
    pthread_mutex_unlock(&mutex);
    return found;
}

/* ---- Granting ------------------------------------------------------------------------------ */

static bool refuses(size_t number)
{
    if (current.first_refused == 0 || number < current.first_refused) return false;
    return number == current.first_refused || current.refusal == REFUSE_ALL_AFTER ||
           (current.refusal == REFUSE_DEVICE_AFTER && is_on_device);
}

bool ration_grants(void)
{
    if (!is_watched) return true;
    pthread_mutex_lock(&mutex);
    size_t number = is_lifted ? 0 : ++requests;
    bool refused = number > 0 && refuses(number);
    if (number > 0 && (current.observe || number == current.first_refused)) {
        call_stack stack;
        stack.depth = backtrace(stack.frames, STACK_FRAMES);
        if (current.observe) current.observe(number, is_on_device, &stack);
        if (refused) *current.refused_stack = stack;
    }
    pthread_mutex_unlock(&mutex);
    if (refused) errno = ENOMEM;
    return !refused;
}

void ration_begin(ration plan)
{
    has_begun = true;
    current = plan;
    is_lifted = false;
    requests = 0;
}

void ration_lift(bool lifted)
{
    pthread_mutex_lock(&mutex);
    is_lifted = lifted;
    pthread_mutex_unlock(&mutex);
}

size_t ration_requests(void)
{
    return requests;
}

void ration_end(lin_text *leaks)
{
    static const char *const names[] = {"mapped pages", "threads", "locked ranges"};
    for (int what = 0; what < HOLDINGS; what++)
        if (held[what] != 0)
            lin_text_printf(leaks, "%lld %s\n", (long long)held[what], names[what]);
    memset(held, 0, sizeof held);
    if (block_count == 0) return;
    for (size_t slot = 0, shown = 0; slot < SLOTS && shown < MOST_LEAKS_SHOWN; slot++) {
        block lost = blocks[slot];
        if (!lost.address) continue;
        lin_text_printf(leaks, "%zu bytes from @%zx\n", lost.bytes, ration_offset(lost.caller));
        shown++;
    }
    memset(blocks, 0, sizeof blocks);
    block_count = 0;
}

bool ration_watch(bool watched)
{
    bool before = is_watched;
    is_watched = watched;
    return before;
}

void ration_on_device(bool on_device)
{
    is_on_device = on_device;
}

void ration_hold(holding what, int64_t change)
{
    pthread_mutex_lock(&mutex);
    held[what] += change;
    pthread_mutex_unlock(&mutex);
}

/* ---- Whose code asks ----------------------------------------------------------------------- */

static int note_object(struct dl_phdr_info *object, size_t size, void *is_first)
{
    (void)size;
    code_range range = {object->dlpi_addr, 0};
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++)
        range.end = LIN_MAX(range.end, range.base + part->p_vaddr + part->p_memsz);
    if (*(bool *)is_first) program = range;
    if (strstr(object->dlpi_name, "blas")) blas = range;
    *(bool *)is_first = false;
    return 0;
}

void ration_survey(void)
{
    dl_iterate_phdr(note_object, &(bool){true});
    /* The first backtrace loads the unwinder, which allocates. */
    backtrace(&(void *){NULL}, 1);
}

static bool contains(code_range range, const void *code)
{
    return range.base <= (uintptr_t)code && (uintptr_t)code < range.end;
}

uintptr_t ration_offset(const void *code)
{
    /* Less one, to lie inside the call and not after it. */
    return contains(program, code) ? (uintptr_t)code - program.base - 1 : 0;
}

/* ---- The allocator ------------------------------------------------------------------------- */

#define CALLER __builtin_return_address(0)
#define REPLACEMENT __attribute__((visibility("default")))

static bool counts(const void *caller)
{
    return is_watched && !contains(blas, caller);
}

/* So that reading a block before it is written, or after it is freed, goes wrong. */
static void *spoil(void *address, size_t bytes)
{
    if (address) memset(address, GARBAGE, LIN_MIN(bytes, (size_t)SPOILED_BYTES));
    return address;
}

static void *allocate(size_t alignment, size_t bytes, const void *caller)
{
    if (counts(caller) && !ration_grants()) return NULL;
    void *address = alignment ? UNDERLYING(memalign)(alignment, bytes) : UNDERLYING(malloc)(bytes);
    return counts(caller) ? remember(spoil(address, bytes), bytes, caller) : address;
}

static void *resize(void *address, size_t bytes, const void *caller)
{
    if (counts(caller) && !ration_grants()) return NULL;
    if (address && has_begun) forget(address);
    void *moved = UNDERLYING(realloc)(address, bytes);
    return counts(caller) ? remember(moved, bytes, caller) : moved;
}

static char *copy_text(const char *text, size_t length, const void *caller)
{
    char *copy = allocate(0, length + 1, caller);
    if (!copy) return NULL;
    copy[length] = '\0';
    return memcpy(copy, text, length);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

REPLACEMENT void *malloc(size_t bytes)
{
    return allocate(0, bytes, CALLER);
}

REPLACEMENT void *calloc(size_t count, size_t bytes)
{
    if (!counts(CALLER)) return UNDERLYING(calloc)(count, bytes);
    if (!ration_grants()) return NULL;
    return remember(UNDERLYING(calloc)(count, bytes), count * bytes, CALLER);
}

REPLACEMENT void *realloc(void *address, size_t bytes)
{
    return resize(address, bytes, CALLER);
}

REPLACEMENT void *reallocarray(void *address, size_t count, size_t bytes)
{
    size_t total = 0;
    return __builtin_mul_overflow(count, bytes, &total) ? NULL : resize(address, total, CALLER);
}

REPLACEMENT void *aligned_alloc(size_t alignment, size_t bytes)
{
    return allocate(alignment, bytes, CALLER);
}

REPLACEMENT int posix_memalign(void **out, size_t alignment, size_t bytes)
{
    void *address = allocate(alignment, bytes, CALLER);
    if (address) *out = address;
    return address ? 0 : ENOMEM;
}

/* The sanitizers' versions of these two would not come through malloc. */
REPLACEMENT char *strdup(const char *text)
{
    return copy_text(text, strlen(text), CALLER);
}

REPLACEMENT char *strndup(const char *text, size_t most)
{
    return copy_text(text, strnlen(text, most), CALLER);
}

REPLACEMENT void free(void *address)
{
    if (address && has_begun) spoil(address, forget(address).bytes);
    UNDERLYING(free)(address);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
