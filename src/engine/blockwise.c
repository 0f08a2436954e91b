#include "engine/blockwise.h"

#include "engine/cost.h"
#include "engine/kernels.h"
#include "engine/views.h"

/* Below this many cells a block, gathering is faster than a kernel for each. */
enum { LEAST_BLOCK_CELLS = 4096 };

typedef struct operand {
    const lin_value *value; /* borrowed from its node; NULL for an immediate */
    double immediate;
    bool split; /* each range of rows takes its own part */
} operand;

typedef struct computation {
    lin_run *run;
    lin_node *node;
    lin_task task;
    lin_node *const *inputs; /* those that the kernel takes */
    operand operands[LIN_MAX_INPUTS];
    int count;
    int64_t rows; /* of the inputs that are split */
    bool in_ranges;
} computation;

/* ---- Operands ------------------------------------------------------------------------------ */

static bool splits(const computation *job, int input)
{
    const lin_op *op = job->node->op;
    if (op->split == LIN_SPLIT_NONE || (input == 1 && (op->flags & LIN_OP_WHOLE_RIGHT)))
        return false;
    return !job->inputs[input]->is_literal && job->inputs[input]->shape.rows == job->rows;
}

static bool has_large_row_blocks(const computation *job)
{
    size_t cuts = 0;
    double cells = 0;
    for (int i = 0; i < job->count; i++) {
        if (!splits(job, i)) continue;
        const lin_value *value = job->inputs[i]->value;
        if (value->count == 0) return false;
        if (lin_is_row_blocked(value)) cuts += value->count - 1;
        cells = LIN_MAX(cells, lin_shape_cells(job->inputs[i]->shape));
    }
    return cuts > 0 && cells / (double)(cuts + 1) >= LEAST_BLOCK_CELLS;
}

/* A single cell that the host has goes to a device as an argument, and not as an upload. */
static bool take_immediate(const computation *job, const lin_node *input, double *out)
{
    if (!(job->node->op->flags & (LIN_OP_CELLWISE | LIN_OP_UPDATE))) return false;
    if (input->is_literal) {
        *out = input->params[0].real;
        return true;
    }
    lin_tile tile;
    if (lin_shape_cells(input->shape) != 1 || job->task.side == LIN_HOST ||
        lin_value_bytes_on(input->value, LIN_HOST) == 0 ||
        lin_value_pin(input->value, LIN_HOST, LIN_READ, &tile, NULL) != LIN_OK)
        return false;
    *out = *tile.data;
    lin_value_unpin(input->value, LIN_HOST);
    return true;
}

static lin_status prepare_operands(computation *job, lin_error *err)
{
    const lin_op *op = job->node->op;
    job->rows =
        op->split == LIN_SPLIT_FOLD_ROWS ? job->inputs[0]->shape.rows : job->node->shape.rows;
    job->in_ranges = has_large_row_blocks(job);
    for (int i = 0; i < job->count; i++) {
        lin_node *input = job->inputs[i];
        operand *prepared = &job->operands[i];
        if (take_immediate(job, input, &prepared->immediate)) continue;
        prepared->split = job->in_ranges && splits(job, i);
        lin_value *value = input->value;
        if (!prepared->split || !lin_is_row_blocked(value))
            LIN_TRY(lin_node_whole(job->run, input, job->task.side, &value, err));
        prepared->value = value;
    }
    return LIN_OK;
}

/* ---- Ranges of rows ------------------------------------------------------------------------ */

static const lin_block *block_at(const lin_value *matrix, int64_t row)
{
    const lin_block *block = matrix->blocks;
    while (block->row + block->rows <= row)
        block++;
    return block;
}

/* A range ends where a block of any split operand does. */
static int64_t range_end(const computation *job, int64_t first)
{
    int64_t end = job->rows;
    for (int i = 0; i < job->count; i++) {
        if (!job->operands[i].split) continue;
        const lin_block *block = block_at(job->operands[i].value, first);
        end = LIN_MIN(end, block->row + block->rows);
    }
    return end;
}

static lin_status borrow(computation *job, const operand *input, int64_t first, int64_t end,
                         lin_loan *out, lin_error *err)
{
    const lin_value *value = input->value;
    if (!value)
        out->tile = (lin_tile){NULL, 1, 1, 1, input->immediate};
    else if (value->count == 0)
        out->tile = (lin_tile){NULL, value->rows, value->cols, value->cols, 0};
    if (!value || value->count == 0) return LIN_OK;
    if (!input->split) return lin_task_borrow(&job->task, value->blocks, out, err);

    lin_block part = *block_at(value, first);
    part.offset += (first - part.row) * part.stride;
    part.rows = end - first;
    return lin_task_borrow(&job->task, &part, out, err);
}

static lin_status run_range(computation *job, int64_t first, int64_t end, lin_tile output,
                            lin_error *err)
{
    const lin_op *op = job->node->op;
    lin_call call = {.variant = op->variant,
                     .input_count = job->count,
                     .output = output,
                     .params = job->node->params};
    lin_loan loans[LIN_MAX_INPUTS] = {0};
    lin_status status = LIN_OK;
    for (int i = 0; i < job->count && status == LIN_OK; i++) {
        status = borrow(job, &job->operands[i], first, end, &loans[i], err);
        call.inputs[i] = loans[i].tile;
    }
    if (status == LIN_OK && op->aim) op->aim(&call);
    if (status == LIN_OK) status = lin_task_call(&job->task, op->kernel, &call, err);
    for (int i = 0; i < job->count; i++)
        lin_loan_release(&loans[i]);
    return status;
}

static lin_status map_ranges(computation *job, lin_tile output, lin_error *err)
{
    for (int64_t first = 0, end = 0; first < job->rows; first = end) {
        end = range_end(job, first);
        LIN_TRY(run_range(job, first, end,
                          lin_tile_part(output, first, 0, end - first, output.cols), err));
    }
    return LIN_OK;
}

static lin_status fold_ranges(computation *job, lin_tile output, lin_error *err)
{
    int64_t end = range_end(job, 0);
    LIN_TRY(run_range(job, 0, end, output, err));

    lin_value *partial = NULL;
    LIN_TRY(lin_matrix_new(job->task.engine->memory, output.rows, output.cols, job->task.where,
                           &partial, err));
    lin_call fold = {
        .variant = job->node->op->fold, .input_count = 2, .inputs = {output}, .output = output};
    lin_status status = lin_value_pin(partial, job->task.side, LIN_WRITE, &fold.inputs[1], err);
    bool pinned = status == LIN_OK;
    for (int64_t first = end; status == LIN_OK && first < job->rows; first = end) {
        end = range_end(job, first);
        status = run_range(job, first, end, fold.inputs[1], err);
        if (status == LIN_OK) status = lin_task_call(&job->task, "cellwise", &fold, err);
    }
    if (pinned) lin_value_unpin(partial, job->task.side);
    lin_value_release(partial);
    return status;
}

/* ---- The output ---------------------------------------------------------------------------- */

/* Ask only once the value has one owner: until then another run may be taking a view of it. */
static bool owns_buffer(const lin_value *value)
{
    return lin_buffer_owners(value->blocks[0].buffer) == 1;
}

/* Whether the input's node dies with this step, and its cells are a buffer of the result's size. */
static bool dies_here(const lin_node *node, const lin_node *input)
{
    size_t uses = 0;
    for (int i = 0; i < node->op->arity; i++)
        uses += node->inputs[i] == input;
    const lin_value *value = input->value;
    if (input->owners != uses || !value || value->count != 1 || value->rows != node->shape.rows ||
        value->cols != node->shape.cols)
        return false;
    const lin_buffer *buffer = value->blocks[0].buffer;
    return lin_buffer_owners(buffer) == 1 && lin_buffer_bytes(buffer) == lin_value_bytes(value);
}

/* Losing a cached result to save a copy pays only if it is about as cheap as the copy. */
static bool takes_from_cache(const computation *job, const lin_node *input)
{
    const lin_engine *engine = job->task.engine;
    double copying =
        lin_host_seconds((lin_cost){.bytes = 2 * lin_node_bytes(input)}, engine->settings.threads);
    return input->work <= 1.5 * copying &&
           lin_cache_surrender(engine->cache, input->key, input->value);
}

/* An input that the result may overwrite, or NULL. */
static lin_value *spare_input(const computation *job)
{
    const lin_node *node = job->node;
    if (node->op->flags & LIN_OP_UPDATE) {
        const lin_node *target = node->inputs[0];
        bool sole = dies_here(node, target) &&
                    (target->value->owners == 1 || takes_from_cache(job, target));
        return sole && owns_buffer(target->value) ? target->value : NULL;
    }
    /* In ranges, a late failure would leave the input half overwritten. */
    if (!(node->op->flags & LIN_OP_CELLWISE) || job->in_ranges) return NULL;
    for (int i = 0; i < node->op->arity; i++) {
        lin_value *value = node->inputs[i]->value;
        if (dies_here(node, node->inputs[i]) && value->owners == 1 && owns_buffer(value) &&
            lin_value_bytes_on(value, job->task.side) > 0)
            return value;
    }
    return NULL;
}

static lin_status copy_target(computation *job, lin_tile output, lin_error *err)
{
    lin_node *target = job->node->inputs[0];
    lin_value *value = target->value;
    if (!value) LIN_TRY(lin_node_whole(job->run, target, job->task.side, &value, err));
    return lin_task_copy_blocks(&job->task, value, output, err);
}

static lin_status run_kernels(computation *job, lin_tile output, bool in_place, lin_error *err)
{
    const lin_op *op = job->node->op;
    if ((op->flags & LIN_OP_UPDATE) && !in_place) LIN_TRY(copy_target(job, output, err));
    if (!op->kernel) return LIN_OK;
    if (!job->in_ranges) return run_range(job, 0, job->rows, output, err);
    return op->split == LIN_SPLIT_MAP_ROWS ? map_ranges(job, output, err)
                                           : fold_ranges(job, output, err);
}

static lin_status fill_result(computation *job, lin_value *result, bool in_place, lin_error *err)
{
    lin_side side = job->task.side;
    lin_access access = job->node->op->flags & LIN_OP_SPARSE ? LIN_ZERO : LIN_WRITE;
    lin_tile output;
    LIN_TRY(lin_value_pin(result, side, in_place ? LIN_UPDATE : access, &output, err));
    lin_status status = run_kernels(job, output, in_place, err);
    lin_value_unpin(result, side);
    result->blocks[0].nonzeros = job->node->op->kernel ? LIN_UNKNOWN : 0;
    return status;
}

lin_status lin_compute(lin_run *run, const lin_step *step, lin_value **out, lin_error *err)
{
    lin_engine *engine = run->engine;
    lin_node *node = step->node;
    if (lin_shape_cells(node->shape) == 0)
        return lin_matrix_new(engine->memory, node->shape.rows, node->shape.cols, node->where, out,
                              err);

    int skipped = node->op->flags & LIN_OP_UPDATE ? 1 : 0;
    computation job = {.run = run,
                       .node = node,
                       .task.side = step->side,
                       .inputs = node->inputs + skipped,
                       .count = node->op->arity - skipped};
    LIN_TRY(prepare_operands(&job, err));
    job.task = lin_task_begin(engine, step->side, node->where);

    lin_value *spare = spare_input(&job), *result = spare ? lin_value_retain(spare) : NULL;
    if (!spare)
        LIN_TRY(lin_matrix_new(engine->memory, node->shape.rows, node->shape.cols, node->where,
                               &result, err));
    lin_status status = fill_result(&job, result, spare != NULL, err);
    if (status == LIN_OK) status = lin_task_end(&job.task, node->op->opcode, step->cost, err);
    if (status != LIN_OK) {
        lin_value_release(result);
        return status;
    }
    if (spare)
        lin_events_record(
            engine->events,
            (lin_event){.kind = LIN_EVENT_IN_PLACE, .side = step->side, .where = node->where});
    *out = result;
    return LIN_OK;
}
