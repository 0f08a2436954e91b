/* workspace.h: a job's memory and kernels on one side, so that one driver serves both.
 *
 * Addresses are that side's: the host never reads them, but through lin_workspace_get.
 * Failure: LIN_ERR_MEMORY on the device means that the whole job may be run again on the host. */
#ifndef LIN_TREES_WORKSPACE_H
#define LIN_TREES_WORKSPACE_H

#include "base/vector.h"
#include "engine/kernels.h"

typedef struct lin_workspace {
    lin_task task; /* has the engine and the side */
    LIN_VECTOR(lin_loan) loans;
} lin_workspace;

/* Where work that is modelled to take these times should run. Starts the GPU if it is chosen.
 * Fails if the settings demand a GPU and there is none. */
LIN_CHECKED lin_status lin_choose_side(lin_engine *engine, double host_seconds,
                                       double device_seconds, lin_side *out, lin_error *err);

lin_workspace lin_workspace_open(lin_engine *engine, lin_side side);
/* Records the time since it was opened, or last recorded, as one operator. */
LIN_CHECKED lin_status lin_workspace_record(lin_workspace *space, const char *opcode,
                                            lin_error *err);
/* Gives back all that was taken or pinned after the first `kept` loans; 0 closes the workspace. */
void lin_workspace_release(lin_workspace *space, size_t kept);

/* Each stores an address in the pointer that `address` points to. */
LIN_CHECKED lin_status lin_workspace_take(lin_workspace *space, size_t bytes, void *address,
                                          lin_error *err);
LIN_CHECKED lin_status lin_workspace_take_zeros(lin_workspace *space, size_t bytes, void *address,
                                                lin_error *err);
LIN_CHECKED lin_status lin_workspace_pin(lin_workspace *space, lin_buffer *buffer,
                                         lin_access access, void *address, lin_error *err);
/* Host data for kernels to read: uploaded for the device, and just borrowed for the host.
 * NULL stays NULL. */
LIN_CHECKED lin_status lin_workspace_share(lin_workspace *space, const void *host, size_t bytes,
                                           void *address, lin_error *err);

LIN_CHECKED lin_status lin_workspace_put(lin_workspace *space, void *to, const void *host,
                                         size_t bytes, lin_error *err);
/* Waits for the kernels before it. */
LIN_CHECKED lin_status lin_workspace_get(lin_workspace *space, void *host, const void *from,
                                         size_t bytes, lin_error *err);

/* The kernel finds `job` in call->job, and is done with that struct when it returns. */
LIN_CHECKED lin_status lin_workspace_run(lin_workspace *space, const char *kernel, const void *job,
                                         lin_error *err);

#endif
