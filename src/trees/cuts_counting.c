#include "trees/cuts_counting.h"

#include "trees/cuts_summary.h"

#include <stdlib.h>

enum {
    BUDGET_PARTS = 10, /* counters take one; the summaries, of a few passes, some more */
    MOST_COUNTERS = 8 << 20,
    MOST_FIRST_COUNTERS = 128 << 10, /* of a column, as are the next two */
    LEAST_ALLOWANCE = 4096,
    LEAST_ALLOWANCE_FOR_A_BIN = 32,
    FIRST_ZONE_COUNTERS = 64,
    SAMPLED_ROWS = 8192,
    TASKS_PER_THREAD = 16
};

/* A pass's arrays. Each goes to the side of the rows that are being counted. */
enum { COLUMNS, ZONES, LOWS, COUNTERS, ARRAYS };

struct lin_counting {
    lin_engine *engine;
    lin_ranks *ranks;
    int leader;
    int64_t cols;
    uint64_t room; /* in counters */
    lin_buffer *arrays[ARRAYS];
    bool counted; /* the counters are not blank */
    bool weighted;
    uint64_t total_weight;

    lin_summary *summaries; /* NULL until the first pass ends */
    lin_workspace held;     /* their arrays */
    lin_cut_draft draft;
};

/* Work on each column, on the host. */
typedef struct column_work {
    lin_counting *counting;
    void (*run)(const struct column_work *work, int64_t col);
    int64_t task_cols;
    void *arrays[ARRAYS];
    const lin_table *table;
    uint32_t most_zones, counters; /* of a column, in the first pass */
    int64_t *column_starts;
    const lin_bucket **earlier;
} column_work;

static void run_task(void *opaque, size_t task, int worker)
{
    (void)worker;
    const column_work *work = opaque;
    int64_t first = (int64_t)task * work->task_cols;
    for (int64_t col = first; col < LIN_MIN(first + work->task_cols, work->counting->cols); col++)
        work->run(work, col);
}

static void for_each_column(column_work *work, void (*run)(const column_work *, int64_t))
{
    lin_threads *threads = lin_engine_threads(work->counting->engine);
    int64_t cols = work->counting->cols;
    work->run = run;
    work->task_cols = LIN_MAX(cols / (TASKS_PER_THREAD * (int64_t)lin_threads_count(threads)), 1);
    lin_parallel_for(threads, (size_t)((cols - 1) / work->task_cols + 1), run_task, work);
}

/* ---- Arrays -------------------------------------------------------------------------------- */

static void drop_arrays(lin_counting *self)
{
    for (int i = 0; i < ARRAYS; i++) {
        lin_buffer_release(self->arrays[i]);
        self->arrays[i] = NULL;
    }
}

static lin_status new_array(lin_counting *self, int which, size_t bytes, lin_error *err)
{
    return lin_buffer_new(lin_engine_memory(self->engine), LIN_MAX(bytes, 1), LIN_NOWHERE,
                          &self->arrays[which], err);
}

/* Makes all but the counters, and pins them for writing. */
static lin_status new_plan(column_work *work, lin_workspace *host, size_t zones, lin_error *err)
{
    lin_counting *self = work->counting;
    const size_t bytes[] = {[COLUMNS] = (size_t)self->cols * sizeof(lin_zone_list),
                            [ZONES] = zones * sizeof(lin_zone),
                            [LOWS] = zones * sizeof(uint32_t)};
    drop_arrays(self);
    self->counted = false;
    for (int i = 0; i < COUNTERS; i++) {
        LIN_TRY(new_array(self, i, bytes[i], err));
        LIN_TRY(lin_workspace_pin(host, self->arrays[i], LIN_WRITE, &work->arrays[i], err));
    }
    return LIN_OK;
}

static void list_zones(const column_work *work, int64_t col, lin_zone_list list)
{
    ((lin_zone_list *)work->arrays[COLUMNS])[col] = list;
    for (uint32_t i = list.first; i < list.first + list.count; i++)
        ((uint32_t *)work->arrays[LOWS])[i] = ((const lin_zone *)work->arrays[ZONES])[i].low;
}

/* ---- The first pass ------------------------------------------------------------------------ */

static int compare_orders(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* A sample makes the first buckets about equally heavy, which saves a pass. */
static void plan_first_zones(const column_work *work, int64_t col)
{
    const lin_table *table = work->table;
    uint32_t sample[SAMPLED_ROWS], count = 0, first = (uint32_t)col * work->most_zones;
    int64_t rows = table ? LIN_MIN(table->rows, SAMPLED_ROWS) : 0;
    for (int64_t i = 0; i < rows; i++) {
        float value = lin_training_cell(table, i * table->rows / rows * table->stride + col);
        if (value != 0 && !isnan(value)) sample[count++] = lin_order_of(value);
    }
    qsort(sample, count, sizeof *sample, compare_orders);
    count = lin_first_zones(sample, count, work->most_zones, (uint32_t)col * work->counters,
                            work->counters, (lin_zone *)work->arrays[ZONES] + first);
    list_zones(work, col, (lin_zone_list){first, count});
}

static lin_status plan_first_pass(lin_counting *self, lin_raw_table *first, int64_t expected_rows,
                                  lin_workspace *host, lin_error *err)
{
    bool leads = lin_own_rank(self->ranks) == self->leader;
    int64_t agreed[] = {-(int64_t)self->room, expected_rows, leads && !first->table->row_starts};
    LIN_TRY(lin_ranks_reduce(self->ranks, LIN_COMBINE_MAX, agreed, LIN_COUNT(agreed), err));
    self->room = (uint64_t)-agreed[0];
    bool dense = agreed[2];

    uint64_t counters = LIN_MIN(self->room / (uint64_t)self->cols, (uint64_t)agreed[1] / 16);
    counters = LIN_MAX(LIN_MIN(counters, MOST_FIRST_COUNTERS), LIN_LEAST_FIRST_ZONES);
    if (counters * (uint64_t)self->cols > UINT32_MAX)
        return lin_fail(err, LIN_ERR_SHAPE, "the batches have too many columns");
    column_work work = {
        .counting = self, .most_zones = LIN_LEAST_FIRST_ZONES, .counters = (uint32_t)counters};
    lin_table sampled;
    if (dense && counters >= LEAST_ALLOWANCE) {
        if (leads) LIN_TRY(lin_raw_view(first, LIN_HOST, &sampled, err));
        work.table = &sampled;
        work.most_zones = (uint32_t)LIN_MIN(counters / FIRST_ZONE_COUNTERS, LIN_MOST_FIRST_ZONES);
    }
    LIN_TRY(new_plan(&work, host, (size_t)self->cols * work.most_zones, err));
    if (leads) for_each_column(&work, plan_first_zones);
    for (int i = 0; i < COUNTERS; i++)
        LIN_TRY(lin_ranks_broadcast(self->ranks, self->leader, work.arrays[i],
                                    lin_buffer_bytes(self->arrays[i]), err));
    return new_array(self, COUNTERS, (size_t)self->cols * counters * sizeof(lin_counter), err);
}

lin_status lin_counting_new(lin_raw_table *first, int64_t expected_rows, int max_bin,
                            lin_ranks *ranks, int leader, lin_counting **out, lin_error *err)
{
    lin_counting *self = *out = malloc(sizeof *self);
    if (!self) return lin_fail_memory(err);
    lin_memory *memory = lin_engine_memory(first->engine);
    size_t budget = LIN_MIN(lin_memory_used(memory, LIN_HOST).budget,
                            lin_memory_used(memory, first->side).budget);
    lin_workspace host = lin_workspace_open(first->engine, LIN_HOST);
    *self =
        (lin_counting){.engine = first->engine,
                       .ranks = ranks,
                       .leader = leader,
                       .cols = first->table->cols,
                       .room = LIN_MIN(budget / BUDGET_PARTS / sizeof(lin_counter), MOST_COUNTERS),
                       .held = host,
                       .draft = {.space = host, .job.max_bin = max_bin}};
    lin_status status = plan_first_pass(self, first, expected_rows, &host, err);
    lin_workspace_release(&host, 0);
    return status;
}

void lin_counting_free(lin_counting *self)
{
    if (!self) return;
    drop_arrays(self);
    lin_workspace_release(&self->held, 0);
    lin_workspace_release(&self->draft.space, 0);
    free(self->summaries);
    free(self);
}

/* ---- Counting ------------------------------------------------------------------------------ */

/* A side without room fails before the kernel, so no row is counted twice. */
static lin_status count_on(lin_counting *self, lin_raw_table *rows, const uint64_t *weights,
                           lin_workspace *space, lin_error *err)
{
    lin_count_job job;
    LIN_TRY(lin_workspace_pin(space, self->arrays[COUNTERS], self->counted ? LIN_UPDATE : LIN_ZERO,
                              &job.counters, err));
    LIN_TRY(lin_workspace_pin(space, self->arrays[COLUMNS], LIN_READ, &job.columns, err));
    LIN_TRY(lin_workspace_pin(space, self->arrays[ZONES], LIN_READ, &job.zones, err));
    LIN_TRY(lin_workspace_pin(space, self->arrays[LOWS], LIN_READ, &job.lows, err));
    LIN_TRY(lin_raw_view(rows, space->task.side, &job.table, err));
    LIN_TRY(lin_workspace_share(space, weights, (size_t)job.table.rows * sizeof *weights,
                                &job.weights, err));
    self->counted = true;
    return lin_workspace_run(space, "count_cells", &job, err);
}

static lin_status count_rows(lin_counting *self, lin_raw_table *rows, const float *weights,
                             lin_weight_range range, lin_workspace *host, lin_error *err)
{
    int64_t count = rows->table->rows;
    uint64_t *fixed = NULL, weight = (uint64_t)count;
    if (weights) {
        LIN_TRY(lin_workspace_take(host, (size_t)count * sizeof *fixed, &fixed, err));
        weight = lin_fix_weights(range, weights, count, fixed);
    }
    self->weighted = weights != NULL;
    if (!self->summaries) self->total_weight += weight;
    lin_status status = LIN_OK;
    do {
        lin_workspace space = lin_workspace_open(self->engine, rows->side);
        status = count_on(self, rows, fixed, &space, err);
        lin_workspace_release(&space, 0);
    } while (lin_raw_falls_back(rows, status));
    return status;
}

lin_status lin_counting_add(lin_counting *self, lin_raw_table *rows, const float *weights,
                            lin_weight_range range, lin_error *err)
{
    lin_workspace host = lin_workspace_open(self->engine, LIN_HOST);
    lin_status status = count_rows(self, rows, weights, range, &host, err);
    lin_workspace_release(&host, 0);
    return status;
}

/* ---- Between passes ------------------------------------------------------------------------ */

static lin_column_counts counts_of(const column_work *work, int64_t col)
{
    lin_zone_list list = ((const lin_zone_list *)work->arrays[COLUMNS])[col];
    return (lin_column_counts){(const lin_zone *)work->arrays[ZONES] + list.first, list.count,
                               work->arrays[COUNTERS], work->counting->weighted};
}

static size_t most_buckets(const column_work *work, int64_t col)
{
    const lin_summary *summary = &work->counting->summaries[col];
    lin_column_counts counts = counts_of(work, col);
    size_t count = summary->is_cut ? 0 : (size_t)summary->count + 1;
    for (const lin_zone *zone = counts.zones; zone < counts.zones + counts.zone_count; zone++)
        for (uint32_t i = 0; i < zone->counters; i++)
            count += zone->factor == 0 || counts.counters[zone->first_counter + i].cells > 0;
    return count;
}

static void measure_column(const column_work *work, int64_t col)
{
    work->column_starts[col + 1] = (int64_t)most_buckets(work, col);
}

static void accumulate(int64_t *starts, int64_t cols)
{
    starts[0] = 0;
    for (int64_t col = 0; col < cols; col++)
        starts[col + 1] += starts[col];
}

/* Gives the summaries new arrays, and leaves their buckets in work->earlier. */
static lin_status make_room(column_work *work, lin_workspace *host, lin_error *err)
{
    lin_counting *self = work->counting;
    size_t cols = (size_t)self->cols;
    LIN_TRY(lin_workspace_take(host, (cols + 1) * sizeof(int64_t), &work->column_starts, err));
    LIN_TRY(lin_workspace_take(host, cols * sizeof(lin_bucket *), &work->earlier, err));
    for_each_column(work, measure_column);
    accumulate(work->column_starts, self->cols);

    size_t total = (size_t)work->column_starts[cols] + 1;
    lin_summary all;
    LIN_TRY(lin_workspace_take(&self->held, total * sizeof *all.buckets, &all.buckets, err));
    LIN_TRY(lin_workspace_take(host, total * sizeof *all.sums, &all.sums, err));
    LIN_TRY(lin_workspace_take(host, total * sizeof *all.wanted, &all.wanted, err));
    for (size_t col = 0; col < cols; col++) {
        lin_summary *summary = &self->summaries[col];
        work->earlier[col] = summary->buckets;
        summary->buckets = all.buckets + work->column_starts[col];
        summary->sums = all.sums + work->column_starts[col];
        summary->wanted = all.wanted + work->column_starts[col];
    }
    return LIN_OK;
}

static void start_column(const column_work *work, int64_t col)
{
    lin_counting *self = work->counting;
    const lin_table *table = work->table;
    uint64_t cells = lin_summary_start(&self->summaries[col], counts_of(work, col),
                                       self->total_weight, lin_absent_cell(table));
    if (lin_has_names(table->columns, col)) cells = table->columns[col].category_count;
    work->column_starts[col + 1] = (int64_t)cells;
}

static void take_named_categories(lin_counting *self, const lin_table *table)
{
    lin_cut_draft_take_names(&self->draft, table);
    for (int64_t col = 0; col < table->cols; col++)
        if (lin_has_names(table->columns, col)) self->summaries[col].is_cut = true;
}

static void refine_column(const column_work *work, int64_t col)
{
    lin_summary *summary = &work->counting->summaries[col];
    if (!summary->is_cut) lin_summary_refine(summary, work->earlier[col], counts_of(work, col));
}

static void cut_column(const column_work *work, int64_t col)
{
    lin_summary *summary = &work->counting->summaries[col];
    if (!summary->is_cut) lin_summary_cut(summary, &work->counting->draft.job, col);
}

static lin_status merge_ranks(const column_work *work, bool first, lin_error *err)
{
    lin_counting *self = work->counting;
    int64_t sums[] = {self->weighted, (int64_t)self->total_weight};
    LIN_TRY(lin_ranks_reduce(self->ranks, LIN_COMBINE_SUM, sums, first ? 2 : 1, err));
    self->weighted = sums[0] > 0;
    self->total_weight = (uint64_t)sums[1];
    const lin_count_job job = {.table.cols = self->cols,
                               .columns = work->arrays[COLUMNS],
                               .zones = work->arrays[ZONES],
                               .counters = work->arrays[COUNTERS]};
    size_t count = lin_buffer_bytes(self->arrays[COUNTERS]) / sizeof(lin_counter);
    /* Listed cells, which come after the first pass, always have a weight. */
    return lin_merge_counters(self->ranks, &job, count, self->weighted || !first, err);
}

static lin_status summarise(column_work *work, lin_workspace *host, lin_error *err)
{
    lin_counting *self = work->counting;
    bool first = !self->summaries;
    if (first) self->summaries = calloc((size_t)self->cols, sizeof *self->summaries);
    if (!self->summaries) return lin_fail_memory(err);
    lin_access counters = self->counted ? LIN_UPDATE : LIN_ZERO;
    for (int i = 0; i < ARRAYS; i++)
        LIN_TRY(lin_workspace_pin(host, self->arrays[i], i == COUNTERS ? counters : LIN_READ,
                                  &work->arrays[i], err));
    if (self->ranks) LIN_TRY(merge_ranks(work, first, err));
    LIN_TRY(make_room(work, host, err));
    for_each_column(work, first ? start_column : refine_column);
    if (first) {
        accumulate(work->column_starts, self->cols);
        LIN_TRY(lin_cut_draft_make_room(&self->draft, work->table, work->column_starts, err));
        take_named_categories(self, work->table);
    }
    for_each_column(work, cut_column);
    return LIN_OK;
}

static uint64_t demand_within(const lin_counting *self, uint64_t allowance)
{
    uint64_t demand = 0;
    for (int64_t col = 0; col < self->cols; col++)
        demand += LIN_MIN(self->summaries[col].demand, allowance);
    return demand;
}

/* Columns that find no room wait for a later pass. */
static lin_status plan_next_pass(column_work *work, lin_workspace *host, lin_error *err)
{
    lin_counting *self = work->counting;
    uint64_t least = LIN_MAX(LEAST_ALLOWANCE_FOR_A_BIN * self->draft.job.max_bin, LEAST_ALLOWANCE);
    uint64_t room = LIN_MAX(self->room, least), allowance = room;
    while (allowance > least && demand_within(self, allowance) > room)
        allowance = LIN_MAX(allowance / 4 * 3, least);
    size_t wanted = 0;
    for (int64_t col = 0; col < self->cols; col++)
        wanted += (size_t)self->summaries[col].wanted_count;
    LIN_TRY(new_plan(work, host, LIN_MIN(wanted, room), err));

    uint32_t zones = 0, counters = 0;
    for (int64_t col = 0; col < self->cols; col++) {
        const lin_summary *summary = &self->summaries[col];
        lin_zone_list list = {zones, 0};
        if (counters + LIN_MIN(summary->demand, allowance) <= room)
            list.count = lin_summary_plan(summary, allowance, &counters,
                                          (lin_zone *)work->arrays[ZONES] + zones);
        list_zones(work, col, list);
        zones += list.count;
    }
    return new_array(self, COUNTERS, counters * sizeof(lin_counter), err);
}

lin_status lin_counting_end_pass(lin_counting *self, lin_raw_table *whole, lin_value **cuts,
                                 lin_error *err)
{
    *cuts = NULL;
    lin_workspace earlier = self->held, host = lin_workspace_open(self->engine, LIN_HOST);
    self->held = lin_workspace_open(self->engine, LIN_HOST);
    column_work work = {.counting = self, .table = whole->table};
    lin_status status = summarise(&work, &host, err);
    lin_workspace_release(&earlier, 0);
    if (status == LIN_OK)
        status = demand_within(self, 1) > 0 ? plan_next_pass(&work, &host, err)
                                            : lin_cut_draft_finish(&self->draft, whole, cuts, err);
    lin_workspace_release(&host, 0);
    return status;
}
