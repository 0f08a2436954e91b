/* transport.h: what the MPI plug-in does for base/ranks.h. A fault in MPI itself ends the job. */
#ifndef LIN_BASE_TRANSPORT_H
#define LIN_BASE_TRANSPORT_H

#include "base/ranks.h"

typedef struct lin_transport {
    void *state;
    int rank, count;
    lin_neighbours neighbours;

    /* Starts to take the maxima of a few words, which are in place once `has_met` says so. */
    void (*start_meeting)(void *state, int64_t *words, int count);
    bool (*has_met)(void *state);

    void (*reduce)(void *state, lin_combine how, int64_t *values, size_t count);
    void (*broadcast)(void *state, int root, void *data, size_t bytes);
    void (*gather)(void *state, void *data, const size_t *starts);
    /* Sends piece r of `mine`, from starts[r] on, to rank r. `theirs` gets each rank's piece for
     * this one, in their order. `mine` is under 2 GiB. */
    void (*exchange)(void *state, const void *mine, const size_t *starts, void *theirs);

    /* Between two ranks, in order. */
    void (*send)(void *state, int to, const void *data, size_t bytes);
    bool (*has_sent)(void *state, int from);
    void (*receive)(void *state, int from, void *data, size_t bytes);

    /* Outside any collective: tells the others that this rank is about to abort, and gives the
     * first rank that has told this one so, or `count`. */
    void (*announce_abort)(void *state);
    int (*first_to_abort)(void *state);
    void (*abort)(void *state);
    void (*close)(void *state);
} lin_transport;

/* The plug-in exports one function of this type under this name, whose number changes with the
 * struct. Without a `communicator` it starts MPI, and joins all ranks. */
typedef lin_status lin_transport_open_fn(const int64_t *communicator, lin_transport *out,
                                         lin_error *err);
#define LIN_TRANSPORT_OPEN lin_transport_open_1

/* Takes over the transport, on failure too. */
LIN_CHECKED lin_status lin_ranks_new(const lin_transport *transport, lin_ranks **out,
                                     lin_error *err);

#endif
