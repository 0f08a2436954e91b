#include "sample.h"

#include "cpu/cpu.h"

#include <math.h>

float sample_draw(uint32_t stream, int64_t index)
{
    uint32_t x = (uint32_t)(index + 1) * 2654435761U + stream * 40503U;
    x = (x ^ x >> 15) * 2246822519U;
    return (float)((x ^ x >> 13) % 1024) / 1024;
}

lin_loss sample_loss(lin_loss given)
{
    if (given.huber_slope == 0) given.huber_slope = 1;
    if (given.tweedie_power == 0) given.tweedie_power = 1.5;
    if (given.scale_pos_weight == 0) given.scale_pos_weight = 1;
    if (given.poisson_step == 0) given.poisson_step = 0.7;
    return given;
}

static void *allocate(int64_t count, size_t size)
{
    void *memory = calloc((size_t)LIN_MAX(count, 1), size);
    if (!memory) abort();
    return memory;
}

static float label_of(label_kind kind, float draw)
{
    switch (kind) {
    case REAL: return draw * 4 - 0.5F;
    case POSITIVE: return draw * 4 + 0.25F;
    case BINARY: return draw > 0.625F;
    default: return floorf(draw * 5);
    }
}

static void add_queries(sample *self)
{
    static const int64_t sizes[] = {1, 2, 17, 45, 135, 400, 0, 32, 33, 256, 257, 3000};
    int64_t rows = self->targets.rows, count = 0;
    self->starts = allocate(rows + 2, sizeof *self->starts);
    for (; self->starts[count] < rows; count++) {
        int64_t start = self->starts[count], size = sizes[count % (int64_t)LIN_COUNT(sizes)];
        self->starts[count + 1] = LIN_MIN(start + size, rows);
        for (int64_t row = start; row < self->starts[count + 1]; row++)
            self->weights[row] = (float)(1 + count % 3);
    }
    self->targets.group_starts = self->starts;
    self->targets.group_count = count;
}

sample sample_new(recipe plan, int64_t rows)
{
    int columns = LIN_MAX(plan.columns, 1);
    sample self = {.loss = sample_loss(plan.loss),
                   .labels = allocate(rows * columns, sizeof(float)),
                   .weights = allocate(rows, sizeof(float))};
    self.targets = (lin_targets){
        .rows = rows, .columns = columns, .labels = self.labels, .weights = self.weights};
    for (int64_t i = 0; i < rows * columns; i++)
        self.labels[i] = label_of(plan.labels, sample_draw(1, i));
    for (int64_t row = 0; row < rows; row++)
        self.weights[row] = rows > 1 ? floorf(sample_draw(3, row) * 4) : 1;
    if (plan.loss.objective == LIN_OBJECTIVE_PAIRWISE || plan.loss.objective == LIN_OBJECTIVE_NDCG)
        add_queries(&self);
    CHECK(lin_targets_check(&self.loss, &self.targets, &self.outputs, &err));
    self.margins = allocate(rows * self.outputs, sizeof(float));
    for (int64_t i = 0; i < rows * self.outputs; i++)
        self.margins[i] = floorf(sample_draw(2, i) * 128) / 32 - 0.875F;
    return self;
}

void sample_free(sample *self)
{
    free(self->labels);
    free(self->weights);
    free(self->margins);
    free(self->starts);
}

lin_engine *engine_new(int threads, lin_plugin_open_fn *open_device)
{
    lin_settings settings = {.threads = threads};
    lin_backend host;
    lin_engine *engine = NULL;
    CHECK(lin_cpu_open(&host, &err));
    CHECK(lin_engine_new(&settings, host, open_device, &engine, &err));
    return engine;
}

typedef struct scoring {
    lin_shards shards;
    lin_target_set targets;
    float *margins; /* [row][output] */
    lin_row_state state;
    lin_scorer *scorer;
} scoring;

static void open_scoring(scoring *self, place where, const sample *data)
{
    int64_t rows = data->targets.rows;
    *self = (scoring){.targets.all = data->targets,
                      .margins = allocate(rows * data->outputs, sizeof(float)),
                      .state = {&self->shards, &self->targets, data->outputs,
                                .fields = LIN_SCORED_FIELDS | LIN_GRADIENTS}};
    for (int64_t i = 0; i < rows * data->outputs; i++)
        self->margins[i % rows * data->outputs + i / rows] = data->margins[i];
    self->targets.all.base_margins = self->margins;
    self->targets.all.margin_columns = data->outputs;
    CHECK(lin_weigh_targets(&self->targets, &err));
    CHECK(lin_shards_open(&self->shards, where.engine, where.side, 1, 1, &err));
    CHECK(lin_row_state_open_alone(&self->state, where.block_rows ? where.block_rows : rows, &err));
    CHECK(lin_row_state_start(&self->state, NULL, &err));
    CHECK(lin_scorer_new(&self->state, &data->loss, &self->scorer, &err));
}

static void close_scoring(scoring *self)
{
    lin_scorer_free(self->scorer);
    lin_row_state_free(&self->state);
    lin_shards_close(&self->shards);
    free(self->margins);
}

lin_gradient *gradients_at(place where, const sample *data)
{
    scoring at;
    open_scoring(&at, where, data);
    lin_gradient *out = allocate(data->targets.rows * data->outputs, sizeof *out);
    /* Twice, so that what one round leaves behind would show. */
    CHECK(lin_scorer_gradients(at.scorer, &err));
    CHECK(lin_scorer_gradients(at.scorer, &err));
    for (size_t i = 0; i < at.state.block_count; i++) {
        lin_row_block *block = &at.state.blocks[i];
        CHECK(lin_row_state_visit(&at.state, block, LIN_GRADIENTS, 0, &err));
        for (int k = 0; k < data->outputs; k++)
            CHECK(lin_workspace_get(
                block->space, out + k * data->targets.rows + block->range.first_row,
                lin_block_gradients(block, k), (size_t)block->range.rows * sizeof *out, &err));
    }
    close_scoring(&at);
    return out;
}

lin_status try_metric_at(place where, const sample *data, const char *name, double *out,
                         lin_error *err)
{
    scoring at;
    open_scoring(&at, where, data);
    size_t loans = at.shards.items[0].space.loans.count;
    lin_status status = lin_scorer_metric(at.scorer, name, out, err);
    assert_int_equal(at.shards.items[0].space.loans.count, loans);
    close_scoring(&at);
    return status;
}

double metric_at(place where, const sample *data, const char *name)
{
    double value = 0;
    CHECK(try_metric_at(where, data, name, &value, &err));
    return value;
}
