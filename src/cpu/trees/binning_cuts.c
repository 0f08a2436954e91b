/* binning_cuts.c: gathers each column, sorts it, and applies the rule for cuts. */
#include "cpu/simd.h"
#include "cpu/trees/binning.h"
#include "trees/cuts_rule.h"

#include <assert.h>

/* A task gathers several columns of a dense table at once, since they share cache lines. */
enum { MOST_GATHERED = 16, GATHERED_BYTES = 32 << 20, PREFETCHED_ROWS = 16 };
enum { TASKS_PER_THREAD = 4, SPARSE_TASKS_PER_THREAD = 64, LINE_ITEMS = 16 };

/* Work space is in slots, each with room for the longest column. */
typedef struct cutter {
    const lin_cut_job *job;
    int64_t task_cols;
    size_t slot_items, worker_slots;
    lin_sort_items slots;
    uint64_t *sums; /* a slot for each worker, or NULL */

    lin_sort_items entries; /* a sparse table's, by column */
    int64_t *next_entries;
    uint64_t total_weight;
} cutter;

static lin_sort_items items_from(lin_sort_items items, size_t first)
{
    return (lin_sort_items){items.orders + first, items.rows ? items.rows + first : NULL};
}

static lin_sort_items slot_of(const cutter *self, int worker, size_t slot)
{
    return items_from(self->slots, ((size_t)worker * self->worker_slots + slot) * self->slot_items);
}

static lin_status take_slots(lin_call *call, cutter *self, int64_t longest, bool with_sums,
                             lin_error *err)
{
    size_t workers = (size_t)lin_threads_count(call->threads);
    /* An odd number of cache lines, so that slots do not compete for one set. */
    self->slot_items = ((size_t)(longest / LINE_ITEMS + 1) | 1) * LINE_ITEMS;
    size_t items = workers * self->worker_slots * self->slot_items;
    size_t sums = with_sums ? workers * self->slot_items : 0;
    void *space = NULL;
    LIN_TRY(call->scratch(call,
                          sums * sizeof(uint64_t) + (with_sums ? 2 : 1) * items * sizeof(uint32_t),
                          &space, err));
    self->sums = with_sums ? space : NULL;
    self->slots.orders = (uint32_t *)((uint64_t *)space + sums);
    self->slots.rows = with_sums ? self->slots.orders + items : NULL;
    return LIN_OK;
}

static size_t task_count(const cutter *self)
{
    return (size_t)((self->job->table.cols + self->task_cols - 1) / self->task_cols);
}

static bool is_cancelled(const lin_cut_job *job)
{
    return job->is_cancelled && job->is_cancelled(job->source);
}

static uint64_t weight_of(const lin_cut_job *job, int64_t row)
{
    return job->weights ? job->weights[row] : 1;
}

/* An item whose row is the table's row count stands for absent cells of `absent_weight` in all. */
static void cut_items(const cutter *self, int worker, int64_t col, lin_sort_items items,
                      size_t count, bool has_missing, uint64_t absent_weight)
{
    const lin_cut_job *job = self->job;
    items = lin_radix_sort(items, slot_of(self, worker, self->worker_slots - 1), count);
    lin_sorted_column column = {
        .orders = items.orders, .step = 1, .count = (int64_t)count, .has_missing = has_missing};
    if (items.rows) {
        uint64_t *sums = self->sums + (size_t)worker * self->slot_items, sum = 0;
        for (size_t i = 0; i < count; i++) {
            sum += items.rows[i] == job->table.rows ? absent_weight : weight_of(job, items.rows[i]);
            sums[i] = sum;
        }
        column.sums = sums;
    }
    lin_cut_column(job, col, &column);
}

/* ---- Dense tables -------------------------------------------------------------------------- */

/* Leaves out missing cells, and returns the number of rows that have weight. */
LIN_SPECIALISED size_t gather(const cutter *self, lin_sort_items to, int64_t first_col, size_t cols,
                              size_t *counts, lin_cell_type type, const uint64_t *weights)
{
    lin_table table = self->job->table;
    table.type = type;
    size_t weighed = 0, cell_bytes = type == LIN_FLOAT32 ? sizeof(float) : sizeof(double);
    const size_t slot_items = self->slot_items;
    for (int64_t row = 0; row < table.rows; row++) {
        int64_t first = row * table.stride + first_col;
        if (row + PREFETCHED_ROWS < table.rows) {
            const char *ahead = (const char *)table.cells +
                                (size_t)(first + PREFETCHED_ROWS * table.stride) * cell_bytes;
            __builtin_prefetch(ahead);
            __builtin_prefetch(ahead + (cols - 1) * cell_bytes);
        }
        if (weights && weights[row] == 0) continue;
        weighed++;
        uint32_t orders[MOST_GATHERED];
        for (size_t i = 0; i < cols; i++)
            orders[i] = lin_order_of(lin_training_cell(&table, first + (int64_t)i));
        for (size_t i = 0; i < cols; i++) {
            size_t place = i * slot_items + counts[i];
            to.orders[place] = orders[i];
            if (weights) to.rows[place] = (uint32_t)row;
            counts[i] += orders[i] != LIN_ORDER_MISSING;
        }
    }
    return weighed;
}

static void cut_dense_columns(void *opaque, size_t task, int worker)
{
    const cutter *self = opaque;
    const lin_cut_job *job = self->job;
    if (is_cancelled(job)) return;
    int64_t first = (int64_t)task * self->task_cols;
    size_t cols = (size_t)LIN_MIN(self->task_cols, job->table.cols - first);
    size_t counts[MOST_GATHERED] = {0};
    lin_sort_items to = slot_of(self, worker, 0);
    const uint64_t *weights = to.rows ? job->weights : NULL;
    size_t weighed = job->table.type == LIN_FLOAT32
                         ? gather(self, to, first, cols, counts, LIN_FLOAT32, weights)
                         : gather(self, to, first, cols, counts, LIN_FLOAT64, weights);
    for (size_t i = 0; i < cols; i++)
        cut_items(self, worker, first + (int64_t)i, slot_of(self, worker, i), counts[i],
                  counts[i] < weighed, 0);
}

static lin_status cut_dense(lin_call *call, const lin_cut_job *job, lin_error *err)
{
    int64_t even = job->table.cols / (TASKS_PER_THREAD * lin_threads_count(call->threads));
    int64_t fitting = GATHERED_BYTES / (job->table.rows * (int64_t)sizeof(uint32_t));
    int64_t cols = LIN_MIN(even, fitting);
    cutter self = {.job = job, .task_cols = LIN_MAX(LIN_MIN(cols, MOST_GATHERED), 1)};
    self.worker_slots = (size_t)self.task_cols + 1;
    LIN_TRY(take_slots(call, &self, job->table.rows, job->weights != NULL, err));
    lin_parallel_for(call->threads, task_count(&self), cut_dense_columns, &self);
    return LIN_OK;
}

/* ---- Sparse tables ------------------------------------------------------------------------- */

/* Each task reads all the indices, and takes the entries of its own columns. */
static void transpose_columns(void *opaque, size_t task, int worker)
{
    (void)worker;
    const cutter *self = opaque;
    const lin_table *table = &self->job->table;
    int64_t first = (int64_t)task * self->task_cols, end = first + self->task_cols;
    for (int64_t row = 0; row < table->rows; row++) {
        for (int64_t i = table->row_starts[row]; i < table->row_starts[row + 1]; i++) {
            int32_t col = table->indices[i];
            if (col < first) continue;
            if (col >= end) break;
            int64_t place = self->next_entries[col]++;
            self->entries.orders[place] = lin_order_of(lin_training_cell(table, i));
            self->entries.rows[place] = (uint32_t)row;
        }
    }
}

static void cut_sparse_column(const cutter *self, int worker, int64_t col)
{
    const lin_cut_job *job = self->job;
    lin_sort_items items = slot_of(self, worker, 0);
    assert(items.rows);
    uint64_t absent_weight = self->total_weight;
    size_t count = 0;
    bool has_missing = false;
    for (int64_t i = job->column_starts[col]; i < job->column_starts[col + 1]; i++) {
        uint64_t weight = weight_of(job, self->entries.rows[i]);
        if (weight == 0) continue;
        absent_weight -= weight;
        items.orders[count] = self->entries.orders[i];
        items.rows[count] = self->entries.rows[i];
        has_missing |= items.orders[count] == LIN_ORDER_MISSING;
        count += items.orders[count] != LIN_ORDER_MISSING;
    }
    if (absent_weight > 0) {
        items.orders[count] = lin_order_of(lin_absent_cell(&job->table));
        items.rows[count] = (uint32_t)job->table.rows;
        has_missing |= items.orders[count] == LIN_ORDER_MISSING;
        count += items.orders[count] != LIN_ORDER_MISSING;
    }
    cut_items(self, worker, col, items, count, has_missing, absent_weight);
}

static void cut_sparse_columns(void *opaque, size_t task, int worker)
{
    const cutter *self = opaque;
    if (is_cancelled(self->job)) return;
    int64_t first = (int64_t)task * self->task_cols;
    for (int64_t col = first; col < LIN_MIN(first + self->task_cols, self->job->table.cols); col++)
        cut_sparse_column(self, worker, col);
}

static lin_status cut_sparse(lin_call *call, const lin_cut_job *job, lin_error *err)
{
    const int64_t *starts = job->column_starts;
    int64_t cols = job->table.cols, threads = lin_threads_count(call->threads), longest = 0;
    cutter self = {.job = job, .worker_slots = 2};
    for (int64_t col = 0; col < cols; col++)
        longest = LIN_MAX(longest, starts[col + 1] - starts[col]);
    for (int64_t row = 0; row < job->table.rows; row++)
        self.total_weight += weight_of(job, row);
    LIN_TRY(take_slots(call, &self, longest + 1, true, err));

    void *space = NULL;
    size_t start_bytes = (size_t)cols * sizeof *starts;
    LIN_TRY(call->scratch(call, start_bytes + 2 * (size_t)starts[cols] * sizeof(uint32_t), &space,
                          err));
    self.next_entries = memcpy(space, starts, start_bytes);
    self.entries.orders = (uint32_t *)(self.next_entries + cols);
    self.entries.rows = self.entries.orders + starts[cols];

    self.task_cols = (cols + threads - 1) / threads;
    lin_parallel_for(call->threads, task_count(&self), transpose_columns, &self);
    self.task_cols = LIN_MAX(cols / (threads * SPARSE_TASKS_PER_THREAD), 1);
    lin_parallel_for(call->threads, task_count(&self), cut_sparse_columns, &self);
    return LIN_OK;
}

lin_status lin_cpu_cut_columns(lin_call *call, lin_error *err)
{
    const lin_cut_job *job = call->job;
    return job->table.row_starts ? cut_sparse(call, job, err) : cut_dense(call, job, err);
}
