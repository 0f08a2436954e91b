#include "base/transport.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/machine.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { DOUBLES_AT_ONCE = 1 << 17, MESSAGE_BYTES = 1 << 20 };
/* In seconds. A rank that has waited long sleeps, and leaves its core to those that work. */
static const double busy_wait = 0.02, patience = 1, announcement_delay = 0.3, abort_delay = 10;

typedef enum occasion { SETTLE, REDUCE, REDUCE_DOUBLES, BROADCAST, EXCHANGE, GATHER } occasion;

struct lin_ranks {
    lin_transport transport;
    lin_events *events;
    void (*last_words)(const lin_error *err);
    lin_error failure; /* that all ranks know of and have yet to settle */
    size_t *starts;    /* work space: one for each rank, and one more */
    int64_t *counts;
    char unwanted[MESSAGE_BYTES];
};

lin_status lin_ranks_new(const lin_transport *transport, lin_ranks **out, lin_error *err)
{
    lin_ranks *ranks = *out = calloc(1, sizeof *ranks);
    if (!ranks) {
        transport->close(transport->state);
        return lin_fail_memory(err);
    }
    ranks->transport = *transport;
    ranks->starts = calloc((size_t)transport->count + 1, sizeof *ranks->starts);
    ranks->counts = calloc((size_t)transport->count, sizeof *ranks->counts);
    if (ranks->starts && ranks->counts) return LIN_OK;
    lin_ranks_leave(ranks);
    *out = NULL;
    return lin_fail_memory(err);
}

void lin_ranks_leave(lin_ranks *ranks)
{
    if (!ranks) return;
    ranks->transport.close(ranks->transport.state);
    free(ranks->starts);
    free(ranks->counts);
    free(ranks);
}

void lin_ranks_log_to(lin_ranks *ranks, lin_events *events)
{
    if (ranks) ranks->events = events;
}

void lin_ranks_allow_abort(lin_ranks *ranks, void (*last_words)(const lin_error *err))
{
    if (ranks) ranks->last_words = last_words;
}

int lin_own_rank(const lin_ranks *ranks)
{
    return ranks ? ranks->transport.rank : 0;
}

int lin_rank_count(const lin_ranks *ranks)
{
    return ranks ? ranks->transport.count : 1;
}

lin_neighbours lin_ranks_neighbours(const lin_ranks *ranks)
{
    return ranks ? ranks->transport.neighbours : (lin_neighbours){.count = 1, .core_share = 1};
}

int lin_neighbours_cores(lin_neighbours neighbours)
{
    const double rounding = 1e-6;
    return (int)fmax(1, lin_machine_cores() * neighbours.core_share + rounding);
}

/* ---- Meeting, and failing together --------------------------------------------------------- */

static void pause_after(double waited)
{
    if (waited < busy_wait)
        sched_yield();
    else
        nanosleep(&(struct timespec){.tv_nsec = (long)(fmin(waited, 1) * 5e6)}, NULL);
}

static bool meets_within(const lin_transport *transport, double seconds)
{
    double started = lin_clock_seconds();
    while (!transport->has_met(transport->state)) {
        double waited = lin_clock_seconds() - started;
        if (waited > seconds) return false;
        pause_after(waited);
    }
    return true;
}

static void name_rank(lin_error *err, int rank)
{
    lin_error plain = *err;
    /* A fault in a script begins with its place. */
    if (plain.line > 0)
        lin_error_set(err, plain.status, "%s\n  This happened on rank %d.", plain.message, rank);
    else
        lin_error_set(err, plain.status, "rank %d: %s", rank, plain.message);
    err->line = plain.line;
    err->column = plain.column;
}

/* Returns if the others come after all. Of several that fail at once, the first rank speaks. */
static void abort_unless_met(const lin_ranks *ranks, lin_error failure)
{
    const lin_transport *transport = &ranks->transport;
    if (meets_within(transport, patience)) return;
    bool speaks = transport->first_to_abort(transport->state) == transport->count;
    if (speaks) transport->announce_abort(transport->state);
    if (meets_within(transport, announcement_delay)) return;
    speaks = speaks && transport->first_to_abort(transport->state) > transport->rank;
    if (!speaks && meets_within(transport, abort_delay)) return;
    name_rank(&failure, transport->rank);
    ranks->last_words(&failure);
    transport->abort(transport->state);
}

/* Waits for all ranks, and checks that they have come for one purpose, or hears who has failed. */
static lin_status meet(lin_ranks *ranks, uint64_t purpose, bool failed, bool may_abort,
                       lin_error *err)
{
    const lin_transport *transport = &ranks->transport;
    lin_error *failure = &ranks->failure;
    if (failure->status == LIN_OK) {
        if (failed) purpose = lin_hash(err->message, strlen(err->message)).low;
        int64_t words[] = {failed ? transport->count - transport->rank : 0, (int64_t)purpose,
                           (int64_t)~purpose};
        transport->start_meeting(transport->state, words, LIN_COUNT(words));
        if (failed && may_abort && ranks->last_words) abort_unless_met(ranks, *err);
        (void)meets_within(transport, INFINITY);

        bool alike = words[1] == ~words[2];
        if (words[0] > 0) {
            int first = transport->count - (int)words[0];
            if (failed) *failure = *err;
            transport->broadcast(transport->state, first, failure, sizeof *failure);
            if (!alike) name_rank(failure, first);
        } else if (!alike) {
            lin_error_set(failure, LIN_ERR_ARGUMENT,
                          "the ranks have come to different steps\n"
                          "  All must be given the same command and parameters.");
        }
    }
    if (failure->status != LIN_OK) *err = *failure;
    return failure->status;
}

static lin_status settle(lin_ranks *ranks, lin_status status, bool may_abort, lin_error *err)
{
    if (!ranks) return status;
    if (status != LIN_OK) err->status = status;
    status = meet(ranks, SETTLE, status != LIN_OK, may_abort, err);
    ranks->failure.status = LIN_OK;
    return status;
}

lin_status lin_ranks_settle(lin_ranks *ranks, lin_status status, lin_error *err)
{
    return settle(ranks, status, true, err);
}

lin_status lin_ranks_regroup(lin_ranks *ranks, lin_status status, lin_error *err)
{
    return settle(ranks, status, false, err);
}

/* ---- Collectives --------------------------------------------------------------------------- */

static lin_status begin(lin_ranks *ranks, occasion what, int detail, size_t size, lin_error *err)
{
    const uint64_t purpose[] = {what, (uint64_t)detail, size};
    return meet(ranks, lin_hash(purpose, sizeof purpose).low, false, false, err);
}

static lin_status end(const lin_ranks *ranks, size_t bytes, double started)
{
    if (ranks->events)
        lin_events_record(ranks->events, (lin_event){.kind = LIN_EVENT_COLLECTIVE,
                                                     .bytes = bytes,
                                                     .seconds = lin_clock_seconds() - started});
    return LIN_OK;
}

lin_status lin_ranks_reduce(lin_ranks *ranks, lin_combine how, int64_t *values, size_t count,
                            lin_error *err)
{
    if (!ranks) return LIN_OK;
    double started = lin_clock_seconds();
    LIN_TRY(begin(ranks, REDUCE, (int)how, count, err));
    ranks->transport.reduce(ranks->transport.state, how, values, count);
    return end(ranks, count * sizeof *values, started);
}

static double combined(lin_combine how, double a, double b)
{
    if (how == LIN_COMBINE_SUM) return a + b;
    return isnan(b) || (how == LIN_COMBINE_MIN ? b < a : b > a) ? b : a;
}

/* MPI promises no order, so each rank combines a piece itself, and hands it round. */
static void reduce_in_order(lin_ranks *ranks, lin_combine how, double *values, size_t count,
                            double *theirs)
{
    const lin_transport *transport = &ranks->transport;
    size_t *starts = ranks->starts, rank_count = (size_t)transport->count;
    for (size_t r = 0; r <= rank_count; r++)
        starts[r] = count * r / rank_count * sizeof *values;
    transport->exchange(transport->state, values, starts, theirs);

    double *piece = values + starts[transport->rank] / sizeof *values;
    size_t length = (starts[transport->rank + 1] - starts[transport->rank]) / sizeof *values;
    memcpy(piece, theirs, length * sizeof *values);
    for (size_t r = 1; r < rank_count; r++)
        for (size_t i = 0; i < length; i++)
            piece[i] = combined(how, piece[i], theirs[r * length + i]);
    transport->gather(transport->state, values, starts);
}

lin_status lin_ranks_reduce_doubles(lin_ranks *ranks, lin_combine how, double *values, size_t count,
                                    lin_error *err)
{
    if (!ranks) return LIN_OK;
    double started = lin_clock_seconds();
    size_t room = LIN_MIN(count, (size_t)DOUBLES_AT_ONCE) + (size_t)ranks->transport.count;
    double *theirs = malloc(room * sizeof *theirs);
    if (!theirs) return lin_fail_memory(err);
    lin_status status = begin(ranks, REDUCE_DOUBLES, (int)how, count, err);
    for (size_t done = 0; status == LIN_OK && done < count; done += DOUBLES_AT_ONCE)
        reduce_in_order(ranks, how, values + done, LIN_MIN(count - done, (size_t)DOUBLES_AT_ONCE),
                        theirs);
    free(theirs);
    return status == LIN_OK ? end(ranks, count * sizeof *values, started) : status;
}

lin_status lin_ranks_broadcast(lin_ranks *ranks, int root, void *data, size_t bytes, lin_error *err)
{
    if (!ranks) return LIN_OK;
    double started = lin_clock_seconds();
    LIN_TRY(begin(ranks, BROADCAST, root, bytes, err));
    ranks->transport.broadcast(ranks->transport.state, root, data, bytes);
    return end(ranks, bytes, started);
}

lin_status lin_ranks_gather_in_place(lin_ranks *ranks, void *data, const size_t *starts,
                                     lin_error *err)
{
    if (!ranks) return LIN_OK;
    double started = lin_clock_seconds();
    size_t count = (size_t)ranks->transport.count;
    LIN_TRY(begin(ranks, GATHER, 0, lin_hash(starts, (count + 1) * sizeof *starts).low, err));
    ranks->transport.gather(ranks->transport.state, data, starts);
    return end(ranks, starts[count] - starts[0], started);
}

lin_status lin_ranks_exchange(lin_ranks *ranks, const void *mine, void *theirs, size_t bytes,
                              lin_error *err)
{
    if (!ranks) {
        memcpy(theirs, mine, bytes);
        return LIN_OK;
    }
    double started = lin_clock_seconds();
    size_t count = (size_t)ranks->transport.count;
    LIN_TRY(begin(ranks, EXCHANGE, 0, bytes, err));
    for (size_t r = 0; r <= count; r++)
        ranks->starts[r] = r * bytes;
    ranks->transport.exchange(ranks->transport.state, mine, ranks->starts, theirs);
    return end(ranks, count * bytes, started);
}

/* starts[r] becomes the sum of `mine` over the ranks before r. */
static lin_status find_starts(lin_ranks *ranks, size_t mine, size_t *starts, lin_error *err)
{
    starts[0] = 0;
    starts[1] = mine;
    if (!ranks) return LIN_OK;
    size_t count = (size_t)ranks->transport.count;
    memset(ranks->counts, 0, count * sizeof *ranks->counts);
    ranks->counts[ranks->transport.rank] = (int64_t)mine;
    LIN_TRY(lin_ranks_reduce(ranks, LIN_COMBINE_SUM, ranks->counts, count, err));
    for (size_t r = 0; r < count; r++)
        starts[r + 1] = starts[r] + (size_t)ranks->counts[r];
    return LIN_OK;
}

lin_status lin_ranks_offset(lin_ranks *ranks, size_t mine, size_t *before, size_t *total,
                            lin_error *err)
{
    size_t alone[2], *starts = ranks ? ranks->starts : alone;
    LIN_TRY(find_starts(ranks, mine, starts, err));
    if (before) *before = starts[lin_own_rank(ranks)];
    if (total) *total = starts[lin_rank_count(ranks)];
    return LIN_OK;
}

lin_status lin_ranks_gather(lin_ranks *ranks, const void *mine, size_t bytes, lin_gathered *out,
                            lin_error *err)
{
    size_t count = (size_t)lin_rank_count(ranks);
    *out = (lin_gathered){.starts = calloc(count + 1, sizeof *out->starts)};
    if (!out->starts) return lin_fail_memory(err);
    LIN_TRY(find_starts(ranks, bytes, out->starts, err));
    out->data = malloc(out->starts[count] + 1);
    if (!out->data) return lin_fail_memory(err);
    if (bytes > 0) memcpy(out->data + out->starts[lin_own_rank(ranks)], mine, bytes);
    return lin_ranks_gather_in_place(ranks, out->data, out->starts, err);
}

void lin_gathered_free(lin_gathered *gathered)
{
    free(gathered->data);
    free(gathered->starts);
    *gathered = (lin_gathered){0};
}

/* ---- Messages ------------------------------------------------------------------------------ */

void lin_ranks_send(lin_ranks *ranks, int to, const void *data, size_t bytes)
{
    double started = lin_clock_seconds();
    for (size_t done = 0; done < bytes; done += MESSAGE_BYTES)
        ranks->transport.send(ranks->transport.state, to, (const char *)data + done,
                              LIN_MIN(bytes - done, (size_t)MESSAGE_BYTES));
    (void)end(ranks, bytes, started);
}

void lin_ranks_receive(lin_ranks *ranks, int from, void *data, size_t bytes)
{
    const lin_transport *transport = &ranks->transport;
    double started = lin_clock_seconds();
    while (bytes > 0 && !transport->has_sent(transport->state, from))
        pause_after(lin_clock_seconds() - started);
    for (size_t done = 0; done < bytes; done += MESSAGE_BYTES)
        transport->receive(transport->state, from, data ? (char *)data + done : ranks->unwanted,
                           LIN_MIN(bytes - done, (size_t)MESSAGE_BYTES));
    (void)end(ranks, bytes, started);
}
