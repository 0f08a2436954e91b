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

/* `all` starts at the data set's first row. */
static lin_status send_gradients(const lin_row_block *block, interleaving all, lin_error *err)
{
    for (int output = 0; output < all.outputs; output++) {
        for (int64_t first = 0; first < block->range.rows; first += BATCH_ROWS) {
            int64_t start = (block->range.first_row + first) * all.outputs + output;
            interleaving job = {all.gradients + start, all.hessians + start, all.outputs,
                                LIN_MIN(BATCH_ROWS, block->range.rows - first), all.batch};
            lin_parallel_for(lin_engine_threads(block->space->task.engine),
                             (size_t)(job.rows + TASK_ROWS - 1) / TASK_ROWS, interleave, &job);
            LIN_TRY(lin_workspace_put(block->space, lin_block_gradients(block, output) + first,
                                      job.batch, (size_t)job.rows * sizeof *job.batch, err));
        }
    }
    return LIN_OK;
}

static lin_status call_objective(const lin_training *training, lin_row_state *state,
                                 lin_workspace *host, int round, lin_error *err)
{
    int64_t count = state->targets->all.rows;
    size_t bytes = (size_t)(count * state->outputs) * sizeof(float);
    float *margins = NULL, *gradients = NULL, *hessians = NULL;
    lin_gradient *batch = NULL;
    LIN_TRY(lin_workspace_take(host, bytes, &margins, err));
    LIN_TRY(lin_workspace_take(host, bytes, &gradients, err));
    LIN_TRY(lin_workspace_take(host, bytes, &hessians, err));
    LIN_TRY(
        lin_workspace_take(host, (size_t)LIN_MIN(count, BATCH_ROWS) * sizeof *batch, &batch, err));

    LIN_TRY(lin_gather_margins_by_row(state, margins, gradients, err));
    if (!training->objective(training->user, margins, gradients, hessians))
        return lin_fail(err, LIN_ERR_STOPPED, "the custom objective failed in round %d", round + 1);
    for (lin_row_block *block = state->blocks; block < state->blocks + state->block_count;
         block++) {
        LIN_TRY(lin_row_state_visit(state, block, 0, LIN_GRADIENTS, err));
        LIN_TRY(send_gradients(
            block, (interleaving){gradients, hessians, state->outputs, count, batch}, err));
    }
    return LIN_OK;
}

lin_status lin_custom_gradients(const lin_training *training, lin_row_state *state, int round,
                                lin_error *err)
{
    /* The pool hands the same memory back each round. */
    lin_workspace host = lin_workspace_open(state->shards->items[0].space.task.engine, LIN_HOST);
    lin_status status = call_objective(training, state, &host, round, err);
    lin_workspace_release(&host, 0);
    return status;
}
