/* bounded.h: a context in which any script or trace soon ends, for the targets that run them.
 *
 * Each shape rule sees every input as it is, but an operation that would be large is refused after
 * it. A run is cancelled, as Ctrl-C would, once it has had a little processor time. */
#ifndef LIN_FUZZ_BOUNDED_H
#define LIN_FUZZ_BOUNDED_H

#include "api/context.h"
#include "fuzz/harness.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>

enum { MOST_EXTENT = 1100, MOST_CELLS = 1 << 16, MOST_FLOPS = 1 << 24, RUN_MICROSECONDS = 30000 };

static lin_context *bounded;
static const lin_op *own_rows[LIN_MAX_OPS];
static lin_op bounded_rows[LIN_MAX_OPS];

/* What a script asks for outside the budgets is refused, as on a small machine. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
LIN_API const char *__asan_default_options(void);
/* NOLINTNEXTLINE(bugprone-reserved-identifier,misc-definitions-in-headers) */
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1:max_allocation_size_mb=64";
}

static lin_status check_small(int64_t rows, int64_t cols, lin_error *err)
{
    if (LIN_MAX(rows, cols) <= MOST_EXTENT && (double)rows * (double)cols <= MOST_CELLS)
        return LIN_OK;
    return lin_fail(err, LIN_ERR_MEMORY, "too large to fuzz");
}

static lin_status bounded_shape(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    LIN_TRY(own_rows[signature->op - bounded_rows]->shape(signature, out, err));
    LIN_TRY(check_small(out->rows, out->cols, err));
    lin_cost cost = signature->op->cost(signature, *out);
    if (cost.cell_flops + cost.product_flops + 1000 * cost.serial_steps <= MOST_FLOPS)
        return LIN_OK;
    return lin_fail(err, LIN_ERR_MEMORY, "too slow to fuzz");
}

static void cancel_run(int signal)
{
    (void)signal;
    lin_context_cancel(bounded);
}

static void free_bounded(void)
{
    lin_context_free(bounded);
}

static void make_bounded(void)
{
    static const char *const settings[][2] = {
        {"device", "cpu"}, {"threads", "2"}, {"memory", "64M"}};
    lin_error err;
    lin_options *options;
    FUZZ_EXPECT(lin_options_new(&options, &err) == LIN_OK);
    for (size_t i = 0; i < LIN_COUNT(settings); i++)
        FUZZ_EXPECT(lin_options_set(options, settings[i][0], settings[i][1], &err) == LIN_OK);
    FUZZ_EXPECT(lin_context_new(options, &bounded, &err) == LIN_OK && atexit(free_bounded) == 0);
    lin_options_free(options);

    lin_registry *registry = lin_engine_registry(bounded->engine);
    for (size_t i = 0; i < registry->count; i++) {
        own_rows[i] = registry->ops[i];
        bounded_rows[i] = *own_rows[i];
        bounded_rows[i].shape = bounded_shape;
        registry->ops[i] = &bounded_rows[i];
    }
    struct sigaction action = {.sa_handler = cancel_run, .sa_flags = SA_RESTART};
    FUZZ_EXPECT(sigaction(SIGVTALRM, &action, NULL) == 0);
}

/* The timer repeats, since a cancellation misses a run that has yet to begin. */
static void set_timer(suseconds_t microseconds)
{
    struct itimerval timer = {{.tv_usec = microseconds}, {.tv_usec = microseconds}};
    FUZZ_EXPECT(setitimer(ITIMER_VIRTUAL, &timer, NULL) == 0);
}

static lin_context *begin_bounded(void)
{
    if (!bounded) make_bounded();
    set_timer(RUN_MICROSECONDS);
    return bounded;
}

static void end_bounded(void)
{
    set_timer(0);
    lin_engine_clear_cache(bounded->engine);
}

#endif
