/* boost_place.c: where a training runs, the size of its pages, and what stays where. */
#include "trees/boosting.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_IDLE_BYTES = 512 << 20,
    PAGES_IN_THE_ROOM = 16, /* for each set, and once more; so slots take under half of it */
    LEAST_PAGE_BYTES = 16 << 10,
    LEAST_PAGE_ROWS = 256,
    LEAST_SPILLED_ROWS = 8192, /* the host keeps the fields of fewer, as too small to write out */
    MOST_PAGE_ROWS = 1 << 24,
    /* Batches are paged before their number is known, and perhaps before their side is. */
    BATCH_PAGE_BYTES = 128 << 20,
    SHARDED_BATCH_PAGE_ROWS = 1 << 20
};

/* Claims on room: the state of the training rows, that of the others, and then pages likewise. */
enum { VALID_STATE_CLAIM = LIN_ROW_FIELDS, PAGE_CLAIM = 2 * LIN_ROW_FIELDS };

/* ---- The side ------------------------------------------------------------------------------ */

/* By model. Subtraction halves the rows of every level after the first. */
double lin_boosting_seconds_per_tree(const lin_boosting *self, lin_side side)
{
    const lin_scored_set *train = &self->sets[0];
    const lin_table *table = &train->data->table;
    const lin_growth_rules *rules = &self->params->growth;
    double rows = (double)table->rows, cells = rows * (double)table->cols;
    if (!train->data->batches && table->row_starts) cells = (double)table->row_starts[table->rows];
    if (train->data->batches && train->bins) {
        rows = (double)lin_bins_of(train)->rows;
        cells = (double)lin_bins_of(train)->entries;
    }
    double leaves = fmin(rules->max_leaves ? rules->max_leaves : rows,
                         rules->max_depth ? ldexp(1, rules->max_depth) : INFINITY);
    double levels = log2(leaves + 1);
    double bins = fmin(cells, (double)table->cols * self->params->max_bin);
    double steps = cells * (1 + levels / 2) + 4 * rows * levels + 2 * bins * leaves;
    if (side == LIN_DEVICE) return 40e-6 * levels + steps / 500e9;
    return 20e-6 * levels + steps / 1e9 / lin_engine_settings(self->engine)->threads;
}

/* For batches that have not been read, it is a guess. */
static int outputs_of(const lin_boosting *self)
{
    if (self->outputs > 0) return self->outputs;
    return LIN_MAX(LIN_MAX(self->loss.classes, self->loss.quantile_count), 1);
}

lin_status lin_boosting_choose_side(lin_boosting *self, lin_error *err)
{
    double trees = (double)self->params->rounds * outputs_of(self);
    double on_host = self->training->train->table.on_device
                         ? INFINITY
                         : trees * lin_boosting_seconds_per_tree(self, LIN_HOST);
    return lin_choose_side(self->engine, on_host,
                           trees * lin_boosting_seconds_per_tree(self, LIN_DEVICE), &self->side,
                           err);
}

static int devices_of(const lin_boosting *self)
{
    return self->side == LIN_DEVICE ? lin_engine_settings(self->engine)->device_count : 1;
}

/* ---- Pages --------------------------------------------------------------------------------- */

/* At most, with a label for each output. */
static double state_bytes_per_row(const lin_boosting *self)
{
    return (double)(sizeof(uint32_t) + sizeof(lin_sums) + sizeof(uint64_t) + sizeof(float)) +
           outputs_of(self) * (double)(sizeof(lin_gradient) + 2 * sizeof(float));
}

/* At most: a cell takes up to two bytes, and a page is dense only if 3 % of its cells are stored.
 */
static double table_bytes(const lin_table *table)
{
    double rows = (double)table->rows;
    double cells = rows * ceil((double)table->cols / LIN_GROUP_FEATURES) * LIN_GROUP_FEATURES;
    if (!table->row_starts) return 2 * cells;
    double stored = (double)(table->row_starts[table->rows] - table->row_starts[0]);
    return stored < 0.03 * rows * (double)table->cols ? 4 * stored + 8 * rows : 2 * cells;
}

static bool surely_fits(const lin_boosting *self, double room)
{
    double bytes = 0;
    for (const lin_scored_set *set = self->sets; set < self->sets + self->set_count; set++) {
        if (set->data->batches) return false;
        bytes += table_bytes(&set->data->table) +
                 (double)set->data->table.rows * state_bytes_per_row(self);
    }
    return bytes / devices_of(self) <= room * 2 / 3;
}

/* So that trainings that differ a little share their pages through the cache. */
static double power_of_two_below(double x)
{
    return exp2(floor(log2(x)));
}

static void size_pages(const lin_boosting *self, const lin_data_set *set, lin_binning *binning)
{
    binning->page_rows = self->params->page_rows;
    binning->page_bytes = 0;
    if (binning->page_rows != 0) return;
    lin_memory *memory = lin_engine_memory(self->engine);
    double room = self->share * (double)lin_memory_used(memory, self->side).budget;
    if (!surely_fits(self, room)) {
        /* What does not stay passes through the host. */
        double pages = PAGES_IN_THE_ROOM * (double)(self->set_count + 1);
        double bytes = fmax((double)lin_memory_used(memory, LIN_HOST).budget / pages,
                            LEAST_SPILLED_ROWS * state_bytes_per_row(self));
        if (self->side == LIN_DEVICE) bytes = fmin(bytes, room / pages);
        double rows = power_of_two_below(bytes / state_bytes_per_row(self));
        bytes = fmin(power_of_two_below(bytes), set->batches ? BATCH_PAGE_BYTES : 0x1p30);
        binning->page_bytes = (size_t)fmax(bytes, LEAST_PAGE_BYTES);
        binning->page_rows = (int64_t)fmin(fmax(rows, LEAST_PAGE_ROWS), MOST_PAGE_ROWS);
    }

    int64_t shards = devices_of(self),
            most = binning->page_rows ? binning->page_rows : MOST_PAGE_ROWS;
    if (shards == 1) return;
    if (set->table.rows == 0) {
        binning->page_rows = LIN_MIN(most, SHARDED_BATCH_PAGE_ROWS);
        return;
    }
    int64_t pages = shards * ((set->table.rows + shards * most - 1) / (shards * most));
    binning->page_rows = (set->table.rows + pages - 1) / LIN_MAX(pages, 1);
}

static lin_status bin_set(lin_boosting *self, lin_scored_set *set, lin_error *err)
{
    bool trains = set == self->sets;
    lin_binning binning = {.table = &set->data->table,
                           .max_bin = self->params->max_bin,
                           .reference = trains ? NULL : lin_bins_of(self->sets),
                           .side = self->side};
    size_pages(self, set->data, &binning);
    if (set->bins && (set->data->batches || self->training->ranks)) return LIN_OK;
    if (set->data->batches) return lin_boosting_read_batches(self, set, binning, err);
    lin_value_release(set->bins);
    binning.weights = trains || self->training->ranks ? set->data->targets.weights : NULL;
    if (self->training->ranks) return lin_boosting_bin_share(self, set, &binning, err);
    return lin_bin_table(self->run, &binning, &set->bins, err);
}

lin_status lin_boosting_bin(lin_boosting *self, lin_error *err)
{
    lin_memory *memory = lin_engine_memory(self->engine);
    size_t idle = lin_memory_used(memory, self->side).pooled;
    for (lin_scored_set *set = self->sets; set < self->sets + self->set_count; set++)
        LIN_TRY(lin_boosting_blame(self, set, bin_set(self, set, err), err));
    /* A large raw table is in the pool now, and boosting has no use for it. A fit that found its
     * bins in the cache has added nothing. */
    if (lin_memory_used(memory, self->side).pooled > idle + MOST_IDLE_BYTES)
        lin_memory_trim(memory);
    return LIN_OK;
}

/* ---- Rows ---------------------------------------------------------------------------------- */

static bool will_grow(const lin_boosting *self)
{
    return self->forest.trees.count < (size_t)self->params->rounds * (size_t)self->outputs;
}

static bool is_scored(const lin_boosting *self, const lin_scored_set *set)
{
    return set != self->sets || (self->set_count == 1 && self->training->wants_scores);
}

/* Few enough that a request to stop is soon met. */
static int most_waiting(const lin_boosting *self)
{
    const double seconds = 0.01, least_for_a_tree = 1e-5;
    return (int)(seconds / fmax(lin_boosting_seconds_per_tree(self, LIN_DEVICE), least_for_a_tree));
}

/* Trees that are all at hand need no rows, unless those are to be scored. */
static unsigned fields_of(const lin_boosting *self, const lin_scored_set *set)
{
    if (set == self->sets && will_grow(self)) return LIN_ALL_FIELDS;
    return is_scored(self, set) ? LIN_SCORED_FIELDS : 0;
}

/* The work space for sorting the set's rows, if they are one block. */
static size_t sorting_bytes(const lin_boosting *self, const lin_scored_set *set)
{
    bool sorts = lin_loss_has_queries(&self->loss);
    for (int i = 0; is_scored(self, set) && i < self->metric_count; i++)
        sorts |= lin_metric_sorts(&self->loss, self->metrics[i]);
    bool one_block = self->shards.count == 1 || set->rows.bins->page_count == 1;
    return sorts && one_block ? (size_t)set->rows.bins->rows * LIN_SORTING_ROW_BYTES : 0;
}

/* If the rows' state can stay whole, this sets room aside for sorting it. */
static bool states_fit(lin_boosting *self, const lin_scored_set *first)
{
    const lin_scored_set *end = self->sets + self->set_count;
    size_t sorting = 0;
    for (const lin_scored_set *set = first; set < end; set++)
        sorting += sorting_bytes(self, set);
    for (int shard = 0; shard < self->shards.count; shard++) {
        size_t bytes = shard == 0 ? sorting : 0;
        for (const lin_scored_set *set = first; set < end; set++)
            bytes += lin_row_state_bytes(&set->rows.state, set->rows.shards[shard].rows);
        if (bytes > lin_shard_spare(&self->shards.items[shard])) return false;
    }
    self->shards.items[0].scratch += sorting;
    return true;
}

static lin_status start_margins(lin_boosting *self, lin_scored_set *first, lin_error *err)
{
    float *starts = malloc((size_t)self->outputs * sizeof *starts);
    if (!starts) return lin_fail_memory(err);
    for (int output = 0; output < self->outputs; output++)
        starts[output] = lin_margin_of_base_score(&self->loss, self->base_scores[output]);
    lin_status status = LIN_OK;
    for (lin_scored_set *set = first; status == LIN_OK && set < self->sets + self->set_count; set++)
        status = lin_row_state_start(&set->rows.state, starts, err);
    free(starts);
    return status;
}

lin_status lin_boosting_open(lin_boosting *self, lin_error *err)
{
    lin_scored_set *train = self->sets, *end = train + self->set_count;
    lin_scored_set *first = fields_of(self, train) ? train : train + 1;
    size_t shards = LIN_MIN((size_t)devices_of(self), LIN_MAX(lin_bins_of(train)->page_count, 1));
    LIN_TRY(
        lin_shards_open(&self->shards, self->engine, self->side, (int)shards, self->share, err));
    self->shards.run = self->run;
    self->shards.ranks = self->training->ranks;

    for (lin_scored_set *set = first; set < end; set++) {
        set->rows = (lin_binned_rows){
            .bins = lin_bins_of(set),
            .forest = &self->forest,
            .state = {&self->shards, &set->targets, self->outputs, .fields = fields_of(self, set)}};
        LIN_TRY(lin_binned_rows_deal(&set->rows, PAGE_CLAIM + (set != train), err));
    }
    if (will_grow(self))
        LIN_TRY(
            lin_grower_open(&self->grower, &train->rows, self->params, most_waiting(self), err));
    lin_grower_set_learning_rate(&self->grower, self->learning_rate);

    bool fits = states_fit(self, first);
    for (lin_scored_set *set = first; set < end; set++) {
        if (!fits && self->side == LIN_HOST && sorting_bytes(self, set) > 0)
            self->shards.items[0].scratch += lin_query_runs_bytes(&set->rows.state);
        LIN_TRY(lin_row_state_open(&set->rows.state, set->rows.pages, set->rows.bins->page_count,
                                   fits, set == train ? 0 : VALID_STATE_CLAIM, err));
        LIN_TRY(lin_scorer_new(&set->rows.state, &self->loss, &set->scorer, err));
    }
    LIN_TRY(lin_shards_start_feeds(&self->shards, err));
    return start_margins(self, first, err);
}

void lin_boosting_close(lin_boosting *self)
{
    lin_grower_close(&self->grower);
    for (lin_scored_set *set = self->sets; set < self->sets + self->set_count; set++) {
        lin_scorer_free(set->scorer);
        set->scorer = NULL;
        lin_binned_rows_free(&set->rows);
    }
    lin_shards_close(&self->shards);
}
