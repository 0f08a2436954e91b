/* binning_convert.c: turns foreign columns into rows, a tile at a time. */
#include "cpu/simd.h"
#include "cpu/trees/binning.h"
#include "data/foreign.h"

enum { TILE_ROWS = 256, TASK_CELLS = 1 << 15 };

/* The job and the column are copies, so that the cells stored cannot be taken to change them. */
LIN_SPECIALISED bool convert_as(lin_convert_job job, int64_t col, int element, int64_t first,
                                int64_t end)
{
    const lin_foreign_column column = job.columns[col];
    bool inexact = false;
    for (int64_t row = first; row < end; row++)
        inexact |= lin_store_converted(&job, row * job.cols + col,
                                       lin_foreign_cell(&column, element, row));
    return inexact;
}

static bool convert_column(const lin_convert_job *job, int64_t col, int64_t first, int64_t end)
{
    switch (job->columns[col].element) {
    case LIN_ELEMENT_FLOAT32: return convert_as(*job, col, LIN_ELEMENT_FLOAT32, first, end);
    case LIN_ELEMENT_FLOAT64: return convert_as(*job, col, LIN_ELEMENT_FLOAT64, first, end);
    case LIN_ELEMENT_INT64: return convert_as(*job, col, LIN_ELEMENT_INT64, first, end);
    case LIN_ELEMENT_UINT8: return convert_as(*job, col, LIN_ELEMENT_UINT8, first, end);
    default: return convert_as(*job, col, job->columns[col].element, first, end);
    }
}

static int64_t task_rows(const lin_convert_job *job)
{
    return (TASK_CELLS / TILE_ROWS / job->cols + 1) * TILE_ROWS;
}

static void convert_rows(void *opaque, size_t task, int worker)
{
    (void)worker;
    const lin_convert_job *job = opaque;
    if (__atomic_load_n(job->inexact, __ATOMIC_RELAXED)) return;
    int64_t row = (int64_t)task * task_rows(job), end = LIN_MIN(row + task_rows(job), job->rows);
    for (; row < end; row += TILE_ROWS)
        for (int64_t col = 0; col < job->cols; col++)
            if (convert_column(job, col, row, LIN_MIN(row + TILE_ROWS, end)))
                __atomic_store_n(job->inexact, 1, __ATOMIC_RELAXED);
}

lin_status lin_cpu_convert_cells(lin_call *call, lin_error *err)
{
    (void)err;
    lin_convert_job job = *(const lin_convert_job *)call->job;
    lin_parallel_for(call->threads, (size_t)((job.rows - 1) / task_rows(&job) + 1), convert_rows,
                     &job);
    return LIN_OK;
}
