#include "trees/workspace.h"

#include "base/copy.h"
#include "engine/cost.h"

#include <stdlib.h>
#include <string.h>

lin_status lin_choose_side(lin_engine *engine, double host_seconds, double device_seconds,
                           lin_side *out, lin_error *err)
{
    lin_device_choice choice = lin_engine_settings(engine)->device;
    if (!lin_engine_device(engine)) device_seconds += LIN_DEVICE_START_SECONDS;
    *out = LIN_HOST;
    if (choice == LIN_DEVICE_NEVER || (choice == LIN_DEVICE_AUTO && host_seconds <= device_seconds))
        return LIN_OK;
    lin_status status = lin_engine_start_device(engine, err);
    if (status == LIN_OK) *out = LIN_DEVICE;
    return choice == LIN_DEVICE_ALWAYS ? status : LIN_OK;
}

lin_workspace lin_workspace_open(lin_engine *engine, lin_side side)
{
    return (lin_workspace){.task = lin_task_begin(engine, side, LIN_NOWHERE)};
}

lin_status lin_workspace_record(lin_workspace *space, const char *opcode, lin_error *err)
{
    lin_task *task = &space->task;
    const lin_device *device = task->side == LIN_DEVICE ? lin_engine_device(task->engine) : NULL;
    if (device) LIN_TRY(device->wait_all(device->state, err));
    LIN_TRY(lin_task_end(task, opcode, (lin_cost){0}, err));
    *task = lin_task_begin(task->engine, task->side, task->where);
    return LIN_OK;
}

void lin_workspace_release(lin_workspace *space, size_t kept)
{
    while (space->loans.count > kept)
        lin_loan_release(&space->loans.items[--space->loans.count]);
    if (kept > 0) return;
    free(space->loans.items);
    *space = (lin_workspace){.task = space->task};
}

lin_status lin_workspace_pin(lin_workspace *space, lin_buffer *buffer, lin_access access,
                             void *address, lin_error *err)
{
    void *pinned = NULL;
    LIN_TRY(lin_buffer_pin(buffer, space->task.side, access, &pinned, err));
    lin_loan loan = {.buffer = lin_buffer_retain(buffer), .side = space->task.side};
    lin_status status = LIN_PUSH(&space->loans, loan, err);
    if (status == LIN_OK)
        memcpy(address, &pinned, sizeof pinned);
    else
        lin_loan_release(&loan);
    return status;
}

static lin_status take(lin_workspace *space, size_t bytes, lin_access access, void *address,
                       lin_error *err)
{
    lin_buffer *buffer = NULL;
    LIN_TRY(lin_buffer_new(lin_engine_memory(space->task.engine), bytes, space->task.where, &buffer,
                           err));
    lin_status status = lin_workspace_pin(space, buffer, access, address, err);
    lin_buffer_release(buffer);
    return status;
}

lin_status lin_workspace_take(lin_workspace *space, size_t bytes, void *address, lin_error *err)
{
    return take(space, bytes, LIN_WRITE, address, err);
}

lin_status lin_workspace_take_zeros(lin_workspace *space, size_t bytes, void *address,
                                    lin_error *err)
{
    return take(space, bytes, LIN_ZERO, address, err);
}

lin_status lin_workspace_share(lin_workspace *space, const void *host, size_t bytes, void *address,
                               lin_error *err)
{
    const void *shared = host;
    if (host && space->task.side == LIN_DEVICE) {
        void *copy = NULL;
        LIN_TRY(lin_workspace_take(space, bytes, &copy, err));
        LIN_TRY(lin_workspace_put(space, copy, host, bytes, err));
        shared = copy;
    }
    memcpy(address, &shared, sizeof shared);
    return LIN_OK;
}

static lin_status send(lin_workspace *space, lin_side towards, void *to, const void *from,
                       size_t bytes, lin_error *err)
{
    lin_engine *engine = space->task.engine;
    if (bytes == 0) return LIN_OK;
    if (space->task.side == LIN_DEVICE)
        return lin_memory_send(lin_engine_memory(engine), towards, to, from, bytes,
                               space->task.where, err);
    lin_parallel_copy(lin_engine_threads(engine), to, from, bytes);
    return LIN_OK;
}

lin_status lin_workspace_put(lin_workspace *space, void *to, const void *host, size_t bytes,
                             lin_error *err)
{
    return send(space, LIN_DEVICE, to, host, bytes, err);
}

lin_status lin_workspace_get(lin_workspace *space, void *host, const void *from, size_t bytes,
                             lin_error *err)
{
    return send(space, LIN_HOST, host, from, bytes, err);
}

lin_status lin_workspace_run(lin_workspace *space, const char *kernel, const void *job,
                             lin_error *err)
{
    return lin_task_call(&space->task, kernel, &(lin_call){.job = job}, err);
}
