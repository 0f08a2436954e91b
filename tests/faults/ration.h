/* ration.h: counts what the program asks of the system, and refuses some of it.
 *
 * That is blocks of the heap (the C library's own included), mappings, threads, and the test
 * device's memory and locked pages. */
#ifndef LIN_TESTS_RATION_H
#define LIN_TESTS_RATION_H

#include "base/text.h"

#include <stdint.h>

enum { STACK_FRAMES = 32 };

typedef struct call_stack {
    void *frames[STACK_FRAMES];
    int depth;
} call_stack;

typedef enum refusal { REFUSE_ONE, REFUSE_ALL_AFTER, REFUSE_DEVICE_AFTER, REFUSALS } refusal;

typedef struct ration {
    size_t first_refused; /* counted from 1; 0 refuses nothing */
    refusal refusal;
    call_stack *refused_stack;
    /* Unless NULL, it is told of each request. It must not allocate. */
    void (*observe)(size_t number, bool on_device, const call_stack *stack);
} ration;

/* Starts counting from zero. */
void ration_begin(ration plan);
/* While lifted, requests are granted and not counted, but what they get must still come back. */
void ration_lift(bool lifted);
size_t ration_requests(void);
/* Describes what has not come back since the beginning, one thing to a line. */
void ration_end(lin_text *leaks);

/* Whether this thread's requests are the program's, and not the harness's. Gives the old state. */
bool ration_watch(bool watched);
/* Whether this thread's next requests are of the device. */
void ration_on_device(bool on_device);
/* A request for something that the caller provides itself. */
bool ration_grants(void);
/* Counts something that must come back by the end. */
typedef enum holding { HELD_PAGES, HELD_THREADS, HELD_LOCKS, HOLDINGS } holding;
void ration_hold(holding what, int64_t change);

/* Notes where the program and OpenBLAS lie, so call it once that is loaded. OpenBLAS does not check
 * what malloc returns, and is never refused. */
void ration_survey(void);
/* For addr2line; 0 outside the program. */
uintptr_t ration_offset(const void *code);

#endif
