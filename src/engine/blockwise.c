#include "engine/blockwise.h"

#include "engine/cost.h"
#include "engine/rearrange.h"
#include "engine/sweep.h"
#include "engine/views.h"

enum { IMMEDIATE = -1 };

typedef struct computation {
    lin_run *run;
    lin_node *node;
    lin_task task;
    lin_call call; /* with its immediate inputs in place */
    lin_split split;
    bool over_right;
    lin_sweep sweep;
    int sources[LIN_MAX_INPUTS]; /* the sweep's input for each of the call's, or IMMEDIATE */
} computation;

/* ---- Operands ------------------------------------------------------------------------------ */

static bool is_large(const lin_engine *engine, const lin_node *node)
{
    return lin_is_large(lin_engine_blocking(engine), lin_node_bytes(node));
}

/* A %*% B with only B large is a sum over the rows of B. */
static bool folds_over_right(const lin_run *run, const lin_node *node)
{
    return node->op == run->ops.product && is_large(run->engine, node->inputs[1]) &&
           !is_large(run->engine, node->inputs[0]) && !is_large(run->engine, node);
}

static bool splits(const computation *job, int index)
{
    const lin_op *op = job->node->op;
    const lin_node *input = job->node->inputs[index];
    if (job->over_right) return index == 1;
    if (op->split == LIN_SPLIT_NONE || (index == 1 && (op->flags & LIN_OP_WHOLE_RIGHT)))
        return false;
    return !input->is_literal && input->shape.rows == job->sweep.rows;
}

bool lin_take_immediate(const lin_node *input, lin_side side, double *out)
{
    if (input->is_literal) {
        *out = input->params[0].real;
        return true;
    }
    lin_tile tile;
    if (lin_shape_cells(input->shape) != 1 || side == LIN_HOST ||
        lin_value_bytes_on(input->value, LIN_HOST) == 0 ||
        lin_value_pin(input->value, LIN_HOST, LIN_READ, &tile, NULL) != LIN_OK)
        return false;
    *out = *tile.data;
    lin_value_unpin(input->value, LIN_HOST);
    return true;
}

/* X * X fetches X once. */
static int add_input(lin_sweep *sweep, lin_sweep_input input)
{
    for (int i = 0; i < sweep->input_count; i++)
        if (sweep->inputs[i].node == input.node && sweep->inputs[i].split == input.split) return i;
    sweep->inputs[sweep->input_count] = input;
    return sweep->input_count++;
}

static void list_operands(computation *job)
{
    const lin_node *node = job->node;
    const lin_op *op = node->op;
    job->over_right = folds_over_right(job->run, node);
    job->split = job->over_right ? LIN_SPLIT_FOLD_ROWS : op->split;
    job->sweep.rows =
        (job->split == LIN_SPLIT_FOLD_ROWS ? node->inputs[job->over_right] : node)->shape.rows;
    job->sweep.input_count = 0;
    job->call = (lin_call){.variant = op->variant, .params = node->params};
    bool stretches = op->flags & (LIN_OP_CELLWISE | LIN_OP_UPDATE);
    for (int i = op->flags & LIN_OP_UPDATE ? 1 : 0; i < op->arity; i++) {
        int place = job->call.input_count++;
        lin_tile *tile = &job->call.inputs[place];
        *tile = (lin_tile){NULL, 1, 1, 1, 0};
        job->sources[place] =
            stretches && lin_take_immediate(node->inputs[i], job->task.side, &tile->immediate)
                ? IMMEDIATE
                : add_input(&job->sweep, (lin_sweep_input){node->inputs[i], splits(job, i)});
    }
}

static lin_status call_kernel(void *user, lin_task *task, int64_t first_row, const lin_tile *inputs,
                              const lin_tile *outputs, lin_error *err)
{
    const computation *job = user;
    const lin_op *op = job->node->op;
    if (!op->kernel) return lin_task_copy(task, (lin_tile){NULL, 1, 1, 1, 0}, outputs[0], err);
    lin_call call = job->call;
    for (int i = 0; i < call.input_count; i++)
        if (job->sources[i] != IMMEDIATE) call.inputs[i] = inputs[job->sources[i]];
    if (job->over_right)
        call.inputs[0] =
            lin_tile_part(call.inputs[0], 0, first_row, call.inputs[0].rows, call.inputs[1].rows);
    call.output = outputs[0];
    call.first_row = job->node->first_row + first_row;
    if (op->aim) op->aim(&call);
    return lin_task_call(task, op->kernel, &call, err);
}

/* ---- Overwriting an input ------------------------------------------------------------------ */

/* Ask only once the value has one owner: until then another run may be taking a view of it. */
static bool owns_buffer(const lin_value *value)
{
    return lin_buffer_owners(value->blocks[0].buffer) == 1;
}

/* Whether the input's node dies with those uses, and its cells are a buffer of the result's size.
 */
static bool dies(const lin_node *input, size_t uses, lin_shape result)
{
    const lin_value *value = input->value;
    if (input->owners != uses || !value || value->count != 1 || value->rows != result.rows ||
        value->cols != result.cols)
        return false;
    const lin_buffer *buffer = value->blocks[0].buffer;
    return lin_buffer_owners(buffer) == 1 && lin_buffer_bytes(buffer) == lin_value_bytes(value);
}

lin_value *lin_spare_value(const lin_node *input, size_t uses, lin_shape result, lin_side side)
{
    lin_value *value = input->value;
    bool spare = dies(input, uses, result) && value->owners == 1 && owns_buffer(value) &&
                 lin_value_bytes_on(value, side) > 0;
    return spare ? value : NULL;
}

static size_t uses_of(const lin_node *node, const lin_node *input)
{
    size_t uses = 0;
    for (int i = 0; i < node->op->arity; i++)
        uses += node->inputs[i] == input;
    return uses;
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
        bool sole = dies(target, uses_of(node, target), node->shape) &&
                    !lin_task_is_foreign(&job->task, target->value->blocks[0].buffer) &&
                    (target->value->owners == 1 || takes_from_cache(job, target));
        return sole && owns_buffer(target->value) ? target->value : NULL;
    }
    if (!(node->op->flags & LIN_OP_CELLWISE)) return NULL;
    for (int i = 0; i < node->op->arity; i++) {
        const lin_node *input = node->inputs[i];
        lin_value *spare =
            lin_spare_value(input, uses_of(node, input), node->shape, job->task.side);
        if (spare) return spare;
    }
    return NULL;
}

/* ---- Operators that do not split ----------------------------------------------------------- */

static double operand_bytes(const lin_node *node)
{
    /* An update is mostly made in place. */
    double bytes = node->op->flags & LIN_OP_UPDATE ? 0 : lin_node_bytes(node);
    for (int i = 0; i < node->op->arity; i++)
        if (i == 0 || node->inputs[i] != node->inputs[0]) bytes += lin_node_bytes(node->inputs[i]);
    return bytes;
}

static lin_status copy_target(computation *job, lin_tile output, lin_error *err)
{
    lin_node *target = job->node->inputs[0];
    lin_value *value = target->value;
    if (!value) LIN_TRY(lin_node_whole(job->run, target, job->task.side, &value, err));
    return lin_task_copy_blocks(&job->task, value, output, err);
}

static lin_status call_on_wholes(computation *job, lin_tile output, lin_error *err)
{
    lin_loan loans[LIN_MAX_INPUTS] = {0};
    lin_tile inputs[LIN_MAX_INPUTS];
    lin_status status = LIN_OK;
    for (int i = 0; i < job->sweep.input_count && status == LIN_OK; i++) {
        lin_value *whole = NULL;
        status = lin_node_whole(job->run, job->sweep.inputs[i].node, job->task.side, &whole, err);
        if (status == LIN_OK) status = lin_task_borrow_whole(&job->task, whole, &loans[i], err);
        inputs[i] = loans[i].tile;
    }
    if (status == LIN_OK) status = call_kernel(job, &job->task, 0, inputs, &output, err);
    for (int i = 0; i < job->sweep.input_count; i++)
        lin_loan_release(&loans[i]);
    return status;
}

static lin_status compute_whole(computation *job, lin_value **out, lin_error *err)
{
    const lin_node *node = job->node;
    const lin_task *task = &job->task;
    LIN_TRY(lin_task_check_room(task, operand_bytes(node), err));
    lin_value *spare = spare_input(job);
    if (spare)
        *out = lin_value_retain(spare);
    else
        LIN_TRY(lin_matrix_new(task->engine->memory, node->shape.rows, node->shape.cols,
                               node->where, out, err));
    lin_access access = node->op->flags & LIN_OP_SPARSE ? LIN_ZERO : LIN_WRITE;
    lin_tile output;
    LIN_TRY(lin_value_pin(*out, task->side, spare ? LIN_UPDATE : access, &output, err));
    lin_status status = LIN_OK;
    if ((node->op->flags & LIN_OP_UPDATE) && !spare) status = copy_target(job, output, err);
    if (status == LIN_OK && node->op->kernel) status = call_on_wholes(job, output, err);
    lin_value_unpin(*out, task->side);
    (*out)->blocks[0].nonzeros = node->op->kernel ? LIN_UNKNOWN : 0;
    if (status == LIN_OK && spare) lin_task_note_in_place(task);
    return status;
}

/* ---- Those that do ------------------------------------------------------------------------- */

static lin_status compute_by_rows(computation *job, lin_value **out, lin_error *err)
{
    const lin_node *node = job->node;
    lin_sweep *sweep = &job->sweep;
    sweep->outputs[0] = (lin_sweep_output){.rows = node->shape.rows,
                                           .cols = node->shape.cols,
                                           .split = job->split,
                                           .fold = node->op->fold,
                                           .spare = spare_input(job)};
    sweep->output_count = 1;
    sweep->run = call_kernel;
    sweep->user = job;
    return lin_sweep_rows(job->run, &job->task, sweep, out, err);
}

static lin_status compute(computation *job, lin_value **out, lin_error *err)
{
    const lin_node *node = job->node;
    bool large = is_large(job->run->engine, node);
    if (large && (node->op->flags & LIN_OP_UPDATE))
        return lin_assign_in_blocks(&job->task, node, out, err);
    if (large && node->op == job->run->ops.transpose)
        return lin_transpose_in_blocks(job->run, &job->task, node, out, err);
    list_operands(job);
    /* Zeros that fit are cleared by the memory manager. */
    bool whole = job->split == LIN_SPLIT_NONE || (!node->op->kernel && !large);
    return whole ? compute_whole(job, out, err) : compute_by_rows(job, out, err);
}

double lin_bytes_at_once(const lin_run *run, const lin_node *node)
{
    const lin_op *op = node->op;
    if (op->split == LIN_SPLIT_NONE) {
        bool in_blocks = (op->flags & LIN_OP_UPDATE) || op == run->ops.transpose;
        return in_blocks && is_large(run->engine, node) ? 0 : operand_bytes(node);
    }
    if (folds_over_right(run, node)) return lin_node_bytes(node->inputs[0]) + lin_node_bytes(node);
    if (op->split == LIN_SPLIT_FOLD_ROWS) return lin_node_bytes(node);
    return op->flags & LIN_OP_WHOLE_RIGHT ? lin_node_bytes(node->inputs[1]) : 0;
}

lin_status lin_compute(lin_run *run, const lin_step *step, lin_value **out, lin_error *err)
{
    lin_engine *engine = run->engine;
    lin_node *node = step->node;
    if (lin_shape_cells(node->shape) == 0)
        return lin_matrix_new(engine->memory, node->shape.rows, node->shape.cols, node->where, out,
                              err);

    computation job; /* too large to clear for every small step */
    job.run = run;
    job.node = node;
    job.task = lin_task_begin(engine, step->side, node->where);
    lin_value *result = NULL;
    lin_status status = compute(&job, &result, err);
    if (status == LIN_OK) status = lin_task_end(&job.task, node->op->opcode, step->cost, err);
    if (status == LIN_OK)
        *out = result;
    else
        lin_value_release(result);
    return status;
}
