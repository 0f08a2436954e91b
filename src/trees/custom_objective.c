#include "trees/custom_objective.h"

/* The device receives one batch through the pinned ring while threads interleave the next. */
enum { BATCH_ROWS = 1 << 20, TASK_ROWS = 1 << 15 };

typedef struct interleaving {
    const float *gradients, *hessians; /* of the batch's first row */
    int outputs;
    int64_t rows;
    lin_gradient *batch;
} interleaving;

static void interleave(void *opaque, size_t task, int worker)
{
    (void)worker;
    const interleaving *job = opaque;
    int64_t first = (int64_t)task * TASK_ROWS, end = LIN_MIN(first + TASK_ROWS, job->rows);
    for (int64_t i = first; i < end; i++)
        job->batch[i] =
            (lin_gradient){job->gradients[i * job->outputs], job->hessians[i * job->outputs]};
}

static lin_status send_gradients(lin_workspace *space, interleaving all, lin_gradient *out,
                                 lin_error *err)
{
    for (int output = 0; output < all.outputs; output++) {
        for (int64_t first = 0; first < all.rows; first += BATCH_ROWS) {
            int64_t start = first * all.outputs + output;
            interleaving job = {all.gradients + start, all.hessians + start, all.outputs,
                                LIN_MIN(BATCH_ROWS, all.rows - first), all.batch};
            lin_parallel_for(lin_engine_threads(space->task.engine),
                             (size_t)(job.rows + TASK_ROWS - 1) / TASK_ROWS, interleave, &job);
            LIN_TRY(lin_workspace_put(space, out + output * all.rows + first, job.batch,
                                      (size_t)job.rows * sizeof *out, err));
        }
    }
    return LIN_OK;
}

static lin_status call_objective(const lin_training *training, lin_workspace *space,
                                 lin_workspace *host, const lin_binned_rows *rows, int outputs,
                                 int round, lin_gradient *out, lin_error *err)
{
    int64_t count = rows->bins->rows;
    size_t bytes = (size_t)(count * outputs) * sizeof(float);
    float *margins = NULL, *gradients = NULL, *hessians = NULL;
    lin_gradient *batch = NULL;
    LIN_TRY(lin_workspace_take(host, bytes, &margins, err));
    LIN_TRY(lin_workspace_take(host, bytes, &gradients, err));
    LIN_TRY(lin_workspace_take(host, bytes, &hessians, err));
    LIN_TRY(
        lin_workspace_take(host, (size_t)LIN_MIN(count, BATCH_ROWS) * sizeof *batch, &batch, err));

    float *by_output = outputs == 1 ? margins : gradients;
    LIN_TRY(lin_workspace_get(space, by_output, rows->margins, bytes, err));
    for (int64_t i = 0; outputs > 1 && i < count; i++)
        for (int output = 0; output < outputs; output++)
            margins[i * outputs + output] = by_output[output * count + i];

    if (!training->objective(training->user, margins, gradients, hessians))
        return lin_fail(err, LIN_ERR_STOPPED, "the custom objective failed in round %d", round + 1);
    return send_gradients(space, (interleaving){gradients, hessians, outputs, count, batch}, out,
                          err);
}

lin_status lin_custom_gradients(const lin_training *training, lin_workspace *space,
                                const lin_binned_rows *rows, int outputs, int round,
                                lin_gradient *out, lin_error *err)
{
    /* The pool hands the same memory back each round. */
    lin_workspace host = lin_workspace_open(space->task.engine, LIN_HOST);
    lin_status status = call_objective(training, space, &host, rows, outputs, round, out, err);
    lin_workspace_release(&host, 0);
    return status;
}
