/* binning.h: the launchers for the jobs of trees/bins_jobs.h, on dense tables. */
#ifndef LIN_CUDA_TREES_BINNING_H
#define LIN_CUDA_TREES_BINNING_H

#include "data/foreign.h"
#include "trees/bins_digest.h"
#include "trees/cuts_counters.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Columns that one sort puts in order. They have under 2^31 cells. */
typedef struct lin_column_batch {
    int64_t first_col;
    int32_t cols, cells;
    uint64_t *items[2];   /* each with room for the cells */
    uint64_t *weights[2]; /* the same, if the job has weights */
    void *work;
    size_t work_bytes;
} lin_column_batch;

/* Raises batch->work_bytes to what its columns need. Launches nothing. */
cudaError_t lin_size_cut_work(const lin_cut_job *job, lin_column_batch *batch);
cudaError_t lin_launch_cut_columns(cudaStream_t stream, const lin_cut_job *job,
                                   const lin_column_batch *batch);
cudaError_t lin_launch_count_cells(cudaStream_t stream, const lin_count_job *job);
cudaError_t lin_launch_bin_dense(cudaStream_t stream, const lin_bin_job *job);
cudaError_t lin_launch_hash_rows(cudaStream_t stream, const lin_hash_job *job);
cudaError_t lin_launch_convert_cells(cudaStream_t stream, const lin_convert_job *job);

#ifdef __cplusplus
}
#endif

#endif
