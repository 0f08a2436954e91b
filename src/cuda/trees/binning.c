/* binning.c: binds the launchers that cut and bin a table. */
#include "cuda/trees/binning.h"

#include "cuda/gpu.h"
#include "cuda/trees/tables.h"

/* Each batch ends in a serial choice of cuts, so batches are as large as memory should allow. */
enum { BATCH_BYTES = 768 << 20, ALIGNED_CELLS = 32 };

static void aim_batch(const lin_table *table, int64_t first_col, int64_t most_cols,
                      lin_column_batch *batch)
{
    batch->first_col = first_col;
    batch->cols = (int32_t)LIN_MIN(most_cols, table->cols - first_col);
    batch->cells = (int32_t)(batch->cols * table->rows);
}

/* The arrays are pairs, between which the sort goes back and forth. */
static lin_status take_pair(lin_call *call, int32_t cells, uint64_t **pair, lin_error *err)
{
    size_t room = ((size_t)cells + ALIGNED_CELLS - 1) / ALIGNED_CELLS * ALIGNED_CELLS;
    void *space = NULL;
    LIN_TRY(call->scratch(call, 2 * room * sizeof(uint64_t), &space, err));
    pair[0] = space;
    pair[1] = pair[0] + room;
    return LIN_OK;
}

static lin_status cut_columns(lin_call *call, lin_error *err)
{
    const lin_cut_job *job = call->job;
    const lin_table *table = &job->table;
    int64_t column_bytes = table->rows * (job->weights ? 4 : 2) * (int64_t)sizeof(uint64_t);
    int64_t cols = LIN_MAX(BATCH_BYTES / column_bytes, 1);

    lin_column_batch batch = {0};
    cudaStream_t stream = lin_gpu_enter(call->state)->stream;
    aim_batch(table, (table->cols - 1) / cols * cols, cols, &batch);
    LIN_TRY(lin_gpu_check(lin_size_cut_work(job, &batch), "planning a sort", err));
    aim_batch(table, 0, cols, &batch);
    LIN_TRY(lin_gpu_check(lin_size_cut_work(job, &batch), "planning a sort", err));
    LIN_TRY(take_pair(call, batch.cells, batch.items, err));
    if (job->weights) LIN_TRY(take_pair(call, batch.cells, batch.weights, err));
    LIN_TRY(call->scratch(call, LIN_MAX(batch.work_bytes, 1), &batch.work, err));

    for (int64_t first = 0; first < table->cols; first += cols) {
        aim_batch(table, first, cols, &batch);
        LIN_TRY(lin_gpu_check(lin_launch_cut_columns(stream, job, &batch), "cutting columns", err));
    }
    return LIN_OK;
}

static lin_status count_cells(lin_call *call, lin_error *err)
{
    return lin_gpu_check(lin_launch_count_cells(lin_gpu_enter(call->state)->stream, call->job),
                         "counting cells", err);
}

static lin_status bin_dense(lin_call *call, lin_error *err)
{
    return lin_gpu_check(lin_launch_bin_dense(lin_gpu_enter(call->state)->stream, call->job),
                         "binning a table", err);
}

static lin_status hash_rows(lin_call *call, lin_error *err)
{
    return lin_gpu_check(lin_launch_hash_rows(lin_gpu_enter(call->state)->stream, call->job),
                         "hashing a table", err);
}

static lin_status convert_cells(lin_call *call, lin_error *err)
{
    return lin_gpu_check(lin_launch_convert_cells(lin_gpu_enter(call->state)->stream, call->job),
                         "converting a table", err);
}

const lin_kernel lin_gpu_binning_kernels[] = {
    {"cut_columns", cut_columns}, {"count_cells", count_cells},     {"bin_dense", bin_dense},
    {"hash_rows", hash_rows},     {"convert_cells", convert_cells}, {0},
};
