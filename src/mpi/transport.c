/* transport.c: base/transport.h on MPI. */
#include "base/transport.h"

#include <limits.h>
#include <mpi.h>
#include <sched.h>
#include <stdlib.h>

/* MPI counts in ints. */
enum { MOST_BYTES = 1 << 30, ABORT_TAG = 1, MESSAGE_TAG = 2 };

typedef struct job {
    MPI_Comm all; /* a copy, so that no message of the caller's meets ours */
    MPI_Request meeting;
    bool started_mpi;
    int rank, count, first_to_abort;
    int *sizes, *places, *their_sizes, *their_places; /* one for each rank */
    int room[];
} job;

static void start_meeting(void *state, int64_t *words, int count)
{
    job *self = state;
    MPI_Iallreduce(MPI_IN_PLACE, words, count, MPI_INT64_T, MPI_MAX, self->all, &self->meeting);
}

static bool has_met(void *state)
{
    job *self = state;
    int done = 0;
    MPI_Test(&self->meeting, &done, MPI_STATUS_IGNORE);
    return done;
}

static void reduce(void *state, lin_combine how, int64_t *values, size_t count)
{
    const job *self = state;
    const size_t most = MOST_BYTES / sizeof *values;
    MPI_Op op = how == LIN_COMBINE_SUM ? MPI_SUM : how == LIN_COMBINE_MIN ? MPI_MIN : MPI_MAX;
    for (size_t done = 0; done < count; done += most)
        MPI_Allreduce(MPI_IN_PLACE, values + done, (int)LIN_MIN(count - done, most), MPI_INT64_T,
                      op, self->all);
}

static void broadcast(void *state, int root, void *data, size_t bytes)
{
    const job *self = state;
    for (size_t done = 0; done < bytes; done += MOST_BYTES)
        MPI_Bcast((char *)data + done, (int)LIN_MIN(bytes - done, (size_t)MOST_BYTES), MPI_BYTE,
                  root, self->all);
}

static void measure_pieces(job *self, const size_t *starts)
{
    for (int r = 0; r < self->count; r++) {
        self->places[r] = (int)starts[r];
        self->sizes[r] = (int)(starts[r + 1] - starts[r]);
    }
}

static void gather(void *state, void *data, const size_t *starts)
{
    job *self = state;
    if (starts[self->count] > MOST_BYTES) {
        for (int r = 0; r < self->count; r++)
            broadcast(self, r, (char *)data + starts[r], starts[r + 1] - starts[r]);
    } else if (starts[self->count] > starts[0]) {
        measure_pieces(self, starts);
        MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, data, self->sizes, self->places, MPI_BYTE,
                       self->all);
    }
}

static void exchange(void *state, const void *mine, const size_t *starts, void *theirs)
{
    job *self = state;
    measure_pieces(self, starts);
    for (int r = 0; r < self->count; r++) {
        self->their_sizes[r] = self->sizes[self->rank];
        self->their_places[r] = r * self->sizes[self->rank];
    }
    MPI_Alltoallv(mine, self->sizes, self->places, MPI_BYTE, theirs, self->their_sizes,
                  self->their_places, MPI_BYTE, self->all);
}

static void send_to(void *state, int to, const void *data, size_t bytes)
{
    const job *self = state;
    MPI_Send(data, (int)bytes, MPI_BYTE, to, MESSAGE_TAG, self->all);
}

static bool has_sent(void *state, int from)
{
    const job *self = state;
    int found = 0;
    MPI_Iprobe(from, MESSAGE_TAG, self->all, &found, MPI_STATUS_IGNORE);
    return found;
}

static void receive_from(void *state, int from, void *data, size_t bytes)
{
    const job *self = state;
    MPI_Recv(data, (int)bytes, MPI_BYTE, from, MESSAGE_TAG, self->all, MPI_STATUS_IGNORE);
}

static void announce_abort(void *state)
{
    job *self = state;
    for (int r = 0; r < self->count; r++) {
        if (r == self->rank) continue;
        MPI_Request sending;
        MPI_Isend(NULL, 0, MPI_BYTE, r, ABORT_TAG, self->all, &sending);
        MPI_Request_free(&sending);
    }
}

static int first_to_abort(void *state)
{
    job *self = state;
    for (;;) {
        int found = 0;
        MPI_Status sender;
        MPI_Iprobe(MPI_ANY_SOURCE, ABORT_TAG, self->all, &found, &sender);
        if (!found) return self->first_to_abort;
        MPI_Recv(NULL, 0, MPI_BYTE, sender.MPI_SOURCE, ABORT_TAG, self->all, MPI_STATUS_IGNORE);
        self->first_to_abort = LIN_MIN(self->first_to_abort, sender.MPI_SOURCE);
    }
}

static void abort_job(void *state)
{
    const job *self = state;
    MPI_Abort(self->all, EXIT_FAILURE);
}

static void close_job(void *state)
{
    job *self = state;
    int ended = 0;
    MPI_Finalized(&ended);
    if (!ended) {
        (void)first_to_abort(self); /* takes in announcements that came to nothing */
        MPI_Comm_free(&self->all);
        if (self->started_mpi) MPI_Finalize();
    }
    free(self);
}

/* A core that k ranks may run on counts as a k-th for each. */
static lin_neighbours find_neighbours(MPI_Comm all)
{
    lin_neighbours found = {0};
    MPI_Comm machine;
    MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &found.index);
    MPI_Comm_size(machine, &found.count);

    cpu_set_t allowed;
    int users[CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) CPU_ZERO(&allowed);
    for (int core = 0; core < CPU_SETSIZE; core++)
        users[core] = CPU_ISSET(core, &allowed) != 0;
    MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, machine);
    MPI_Comm_free(&machine);

    for (int core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &allowed)) found.core_share += 1.0 / users[core] / CPU_COUNT(&allowed);
    if (CPU_COUNT(&allowed) == 0) found.core_share = 1.0 / found.count;
    return found;
}

static lin_status find_communicator(const int64_t *handle, MPI_Comm *out, lin_error *err)
{
    int started = 0, ended = 0, level = 0, joins_two = 0;
    if (!handle) {
        *out = MPI_COMM_WORLD;
        if (MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level) == MPI_SUCCESS)
            return LIN_OK;
        return lin_fail(err, LIN_ERR_UNSUPPORTED, "MPI cannot start");
    }
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (!started || ended)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "the communicator's MPI is not running, or is not the one that Lineal was "
                        "built with");
    *out = MPI_Comm_f2c((MPI_Fint)*handle);
    if (!*out || *out == MPI_COMM_NULL)
        return lin_fail(err, LIN_ERR_ARGUMENT, "the communicator is null, or has been freed");
    MPI_Comm_test_inter(*out, &joins_two);
    if (joins_two) return lin_fail(err, LIN_ERR_ARGUMENT, "an intercommunicator cannot be used");
    return LIN_OK;
}

LIN_API lin_transport_open_fn LIN_TRANSPORT_OPEN;

lin_status LIN_TRANSPORT_OPEN(const int64_t *communicator, lin_transport *out, lin_error *err)
{
    MPI_Comm given;
    LIN_TRY(find_communicator(communicator, &given, err));
    int rank = 0, count = 0;
    MPI_Comm_rank(given, &rank);
    MPI_Comm_size(given, &count);
    job *self = malloc(sizeof *self + 4 * (size_t)count * sizeof *self->room);
    if (!self) return lin_fail_memory(err);
    *self = (job){.meeting = MPI_REQUEST_NULL,
                  .started_mpi = !communicator,
                  .rank = rank,
                  .count = count,
                  .first_to_abort = count};
    self->sizes = self->room;
    self->places = self->sizes + count;
    self->their_sizes = self->places + count;
    self->their_places = self->their_sizes + count;
    MPI_Comm_dup(given, &self->all);
    MPI_Comm_set_errhandler(self->all, MPI_ERRORS_ARE_FATAL);

    *out = (lin_transport){.state = self,
                           .rank = rank,
                           .count = count,
                           .neighbours = find_neighbours(self->all),
                           .start_meeting = start_meeting,
                           .has_met = has_met,
                           .reduce = reduce,
                           .broadcast = broadcast,
                           .gather = gather,
                           .exchange = exchange,
                           .send = send_to,
                           .has_sent = has_sent,
                           .receive = receive_from,
                           .announce_abort = announce_abort,
                           .first_to_abort = first_to_abort,
                           .abort = abort_job,
                           .close = close_job};
    return LIN_OK;
}
