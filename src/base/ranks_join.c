/* Recognising a launcher, and opening the MPI plug-in. */
#include "base/transport.h"

#include "base/number.h"
#include "base/plugins.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static bool read_variable(const char *name, int *out)
{
    const char *text = getenv(name);
    int64_t value = 0;
    if (!text || !lin_parse_integer(text, text + strlen(text), &value)) return false;
    if (value < 0 || value > INT_MAX) return false;
    *out = (int)value;
    return true;
}

void lin_ranks_launched(int *rank, int *count)
{
    /* Slurm comes last, since mpirun starts its daemons as a step. SLURM_NTASKS will not do: a
     * batch script has it too. */
    static const char *const launchers[][2] = {{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
                                               {"PMI_SIZE", "PMI_RANK"},
                                               {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"}};
    const char *choice = getenv("LINEAL_MPI");
    bool off = choice && strcmp(choice, "off") == 0;
    for (size_t i = 0; !off && i < LIN_COUNT(launchers); i++)
        if (read_variable(launchers[i][0], count) && read_variable(launchers[i][1], rank)) return;
    *rank = 0;
    *count = 1;
}

static lin_status join(const int64_t *communicator, lin_ranks **out, lin_error *err)
{
    char room[PATH_MAX];
    const char *path = lin_plugin_path("LINEAL_MPI_PLUGIN", "liblineal_mpi.so", room);
    /* Global, because the components of some MPIs look for its symbols there. */
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        return lin_fail(err, LIN_ERR_UNSUPPORTED,
                        "the MPI plug-in, which is built only where MPI's headers are installed, "
                        "cannot be loaded (%s)",
                        dlerror());
    lin_transport_open_fn *open =
        (lin_transport_open_fn *)dlsym(library, LIN_NAME_OF(LIN_TRANSPORT_OPEN));
    if (!open)
        return lin_fail(err, LIN_ERR_UNSUPPORTED, "%s belongs to another version of Lineal", path);
    lin_transport transport;
    LIN_TRY(open(communicator, &transport, err));
    return lin_ranks_new(&transport, out, err);
}

lin_status lin_ranks_join(int64_t communicator, lin_ranks **out, lin_error *err)
{
    *out = NULL;
    return join(&communicator, out, err);
}

lin_status lin_ranks_join_launcher(lin_ranks **out, lin_error *err)
{
    *out = NULL;
    int rank = 0, count = 1;
    lin_ranks_launched(&rank, &count);
    if (count <= 1) return LIN_OK;
    lin_status status = join(NULL, out, err);
    if (status == LIN_OK && lin_rank_count(*out) != count) {
        status = lin_fail(err, LIN_ERR_UNSUPPORTED,
                          "MPI has joined %d of them\n  Use the launcher of the MPI that Lineal "
                          "was built with, or srun --mpi=pmix.",
                          lin_rank_count(*out));
        lin_ranks_leave(*out);
        *out = NULL;
    }
    if (status == LIN_OK) return LIN_OK;
    return lin_fail(err, status,
                    "%d ranks were started, but %s\n  With LINEAL_MPI=off, each runs a job of its "
                    "own.",
                    count, err->message);
}
