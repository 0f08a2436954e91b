/* binning_count.c: counts cells within zones. A task has its own columns, so it needs no atomics.
 */
#include "cpu/simd.h"
#include "cpu/trees/binning.h"
#include "trees/cuts_counters.h"

enum { TILE_ROWS = 128, MOST_TASK_COLS = 16 };

typedef struct counting {
    lin_count_job job;
    int64_t task_cols;
} counting;

LIN_SPECIALISED void count_cell(const lin_count_job *job, const lin_zone *zone, uint32_t order,
                                int64_t row)
{
    uint64_t weight = job->weights ? job->weights[row] : 1;
    if (weight == 0) return;
    lin_counter *counter = lin_counter_of(job, zone, order);
    uint64_t earlier = counter->cells++;
    if (zone->factor == 0) {
        if (earlier >= zone->counters) return; /* the source has changed, which shows later */
        counter += earlier;
    }
    counter->weight += weight;
    counter->inverted_low = LIN_MAX(counter->inverted_low, ~order);
    counter->high = LIN_MAX(counter->high, order);
}

/* The searches go in step, and all the counters are fetched before the first is used. */
LIN_SPECIALISED void count_tile(const lin_count_job *job, int64_t first, int rows, int64_t col)
{
    const lin_zone_list list = job->columns[col];
    const uint32_t *lows = job->lows + list.first;
    const lin_zone *zones = job->zones + list.first;
    uint32_t orders[TILE_ROWS] = {0}, nearest[TILE_ROWS] = {0};
    for (int i = 0; i < rows; i++)
        orders[i] =
            lin_order_of(lin_training_cell(&job->table, (first + i) * job->table.stride + col));
    for (uint32_t count = list.count; count > 1; count -= count / 2)
        for (int i = 0; i < TILE_ROWS; i++)
            nearest[i] += count / 2 & (0U - (lows[nearest[i] + count / 2] <= orders[i]));

    int held[TILE_ROWS], count = 0;
    for (int i = 0; i < rows; i++) {
        held[count] = i;
        count += lin_zone_holds(&zones[nearest[i]], orders[i]);
    }
    for (int k = 0; k < count; k++)
        __builtin_prefetch(lin_counter_of(job, &zones[nearest[held[k]]], orders[held[k]]), 1);
    for (int k = 0; k < count; k++)
        count_cell(job, &zones[nearest[held[k]]], orders[held[k]], first + held[k]);
}

LIN_VECTORISED static void count_dense(void *opaque, size_t task, int worker)
{
    (void)worker;
    const counting self = *(const counting *)opaque;
    const lin_table *table = &self.job.table;
    int64_t first = (int64_t)task * self.task_cols;
    for (int64_t row = 0; row < table->rows; row += TILE_ROWS)
        for (int64_t col = first; col < LIN_MIN(first + self.task_cols, table->cols); col++)
            if (self.job.columns[col].count > 0)
                count_tile(&self.job, row, (int)LIN_MIN(TILE_ROWS, table->rows - row), col);
}

static void count_sparse(void *opaque, size_t task, int worker)
{
    (void)worker;
    const counting self = *(const counting *)opaque;
    const lin_table *table = &self.job.table;
    int64_t first = (int64_t)task * self.task_cols, end = first + self.task_cols;
    for (int64_t row = 0; row < table->rows; row++) {
        for (int64_t i = table->row_starts[row]; i < table->row_starts[row + 1]; i++) {
            int32_t col = table->indices[i];
            if (col >= end) break;
            if (col < first || self.job.columns[col].count == 0) continue;
            uint32_t order = lin_order_of(lin_training_cell(table, i));
            const lin_zone *zone = lin_nearest_zone(&self.job, self.job.columns[col], order);
            if (lin_zone_holds(zone, order)) count_cell(&self.job, zone, order, row);
        }
    }
}

/* Traffic: reads the cells, and a counter for each that a zone holds. Limit: the searches. */
lin_status lin_cpu_count_cells(lin_call *call, lin_error *err)
{
    (void)err;
    counting self = {.job = *(const lin_count_job *)call->job};
    const lin_table *table = &self.job.table;
    self.task_cols = (table->cols - 1) / lin_threads_count(call->threads) + 1;
    if (!table->row_starts) self.task_cols = LIN_MIN(self.task_cols, MOST_TASK_COLS);
    lin_parallel_for(call->threads, (size_t)((table->cols - 1) / self.task_cols + 1),
                     table->row_starts ? count_sparse : count_dense, &self);
    return LIN_OK;
}
