#include "engine/rank_draft.h"

#include "engine/fuse.h"
#include "engine/views.h"
#include "graph/operators.h"

#include <stdio.h>

lin_splitting lin_splitting_of(const lin_run *run, const lin_node *node)
{
    const lin_op *op = node->op;
    lin_node *const *inputs = node->inputs;
    if (lin_shape_cells(node->shape) == 0 || node->shape.rows == LIN_UNKNOWN || op->compose)
        return (lin_splitting){.split = LIN_SPLIT_NONE};
    if (op->flags & LIN_OP_UPDATE)
        return (lin_splitting){
            LIN_SPLIT_MAP_ROWS,
            node->shape.rows,
            {LIN_CUT_ROWS, lin_shape_cells(inputs[1]->shape) > 1 ? LIN_CUT_ROWS : LIN_UNCUT}};
    /* A %*% X with a small A is a sum over the rows of X. */
    if (op == run->ops.product && lin_is_sharded(inputs[1]->value) &&
        !lin_is_sharded(inputs[0]->value) && node->shape.rows < inputs[1]->shape.rows)
        return (lin_splitting){
            LIN_SPLIT_FOLD_ROWS, inputs[1]->shape.rows, {LIN_CUT_COLUMNS, LIN_CUT_ROWS}};

    lin_splitting found = {.split = op->split,
                           .rows =
                               (op->split == LIN_SPLIT_FOLD_ROWS ? inputs[0] : node)->shape.rows};
    for (int i = 0; i < op->arity; i++) {
        if (lin_shape_cells(inputs[i]->shape) == 0) return (lin_splitting){.split = LIN_SPLIT_NONE};
        bool is_whole = i == 1 && (op->flags & LIN_OP_WHOLE_RIGHT);
        if (!is_whole && inputs[i]->shape.rows == found.rows) found.cuts[i] = LIN_CUT_ROWS;
    }
    return found.rows > 1 ? found : (lin_splitting){.split = LIN_SPLIT_NONE};
}

/* ---- Steps as a job ------------------------------------------------------------------------ */

typedef struct draft {
    lin_run *run;
    lin_job job;
    lin_step *members[LIN_JOB_OPERATIONS];
    lin_node *operands[LIN_JOB_OPERANDS];
    size_t uses[LIN_JOB_OPERANDS];
} draft;

static int find_input(draft *self, lin_node *input, lin_job_operand wanted)
{
    lin_job *job = &self->job;
    for (int i = 0; i < job->operation_count; i++)
        if (self->members[i]->node == input) return ~i;
    int at = 0;
    while (at < job->operand_count &&
           (self->operands[at] != input || job->operands[at].cut != wanted.cut ||
            job->operands[at].first_row != wanted.first_row))
        at++;
    if (at == job->operand_count) {
        job->operands[job->operand_count++] = wanted;
        self->operands[at] = input;
        self->uses[at] = 0;
    }
    self->uses[at]++;
    return at;
}

static void begin_draft(draft *self, lin_run *run, int64_t rows)
{
    self->run = run;
    self->job.rows = rows;
    self->job.progress = (lin_progress){run->trip, run->trips_left, run->loop_length};
    self->job.operand_count = self->job.operation_count = 0;
}

static void add_member(draft *self, lin_step *step, lin_splitting how, bool is_result)
{
    const lin_node *node = step->node;
    lin_job_operation operation = {.op = node->op,
                                   .split = how.split,
                                   .rows = node->shape.rows,
                                   .cols = node->shape.cols,
                                   .key = node->key,
                                   .where = node->where,
                                   .is_result = is_result};
    memcpy(operation.params, node->params, sizeof operation.params);
    for (int i = 0; i < node->op->arity; i++) {
        lin_job_operand operand = {.cut = how.cuts[i]};
        if (i == 1 && (node->op->flags & LIN_OP_UPDATE))
            operand.first_row = node->params[LIN_FIRST_ROW].integer - 1;
        operation.inputs[i] = find_input(self, node->inputs[i], operand);
    }
    self->members[self->job.operation_count] = step;
    self->job.operations[self->job.operation_count++] = operation;
}

static double sharded_cells(const lin_value *matrix)
{
    double cells = 0;
    for (size_t i = 0; i < matrix->count; i++)
        if (lin_shard_of(&matrix->blocks[i]))
            cells += (double)(matrix->blocks[i].rows * matrix->blocks[i].cols);
    return cells;
}

/* The cells that the step would have to make dense on the ranks, beside its split operands. */
static double cells_made_dense(const lin_node *node, lin_splitting how)
{
    if (node->op->arity == 0) return 0;
    bool keeps_size = node->op->flags & (LIN_OP_CELLWISE | LIN_OP_UPDATE);
    double cells = node->is_sparse && !keeps_size ? lin_shape_cells(node->shape) : 0;
    for (int i = 0; i < node->op->arity; i++)
        if (how.cuts[i] == LIN_UNCUT && node->inputs[i]->is_sparse)
            cells += lin_shape_cells(node->inputs[i]->shape);
    return cells;
}

/* The work goes to where most of its cells are. That holds for a generator, which has none. */
static bool belongs_on_ranks(const draft *self, double more_here)
{
    double away = 0, all = more_here;
    for (int i = 0; i < self->job.operand_count; i++) {
        const lin_node *operand = self->operands[i];
        if (self->job.operands[i].cut == LIN_UNCUT) continue;
        away += sharded_cells(operand->value);
        all += lin_shape_cells(operand->shape);
        if (self->job.operations->op->flags & LIN_OP_UPDATE) break; /* its target alone counts */
    }
    return 2 * away >= all;
}

static bool is_in_one_piece(const lin_value *matrix)
{
    return lin_is_row_blocked(matrix) &&
           sharded_cells(matrix) == (double)matrix->rows * (double)matrix->cols;
}

static lin_status fill_operand(draft *self, int index, lin_error *err)
{
    lin_job_operand *operand = &self->job.operands[index];
    lin_node *node = self->operands[index];
    if (node->is_literal) {
        operand->literal = node->params[0].real;
        return LIN_OK;
    }
    if (node->is_sparse || (operand->cut == LIN_UNCUT && lin_is_sharded(node->value)))
        return lin_node_whole(self->run, node, LIN_HOST, &operand->value, err);

    /* A rank has no cache, and would join columns, or be sent rows, in every trip of a loop. */
    enum { MANY_USES = 3 };
    bool dies = node->owners == self->uses[index];
    if (!dies && lin_is_sharded(node->value) && !is_in_one_piece(node->value) &&
        ++node->views >= MANY_USES) {
        lin_value *joined = lin_value_retain(node->value);
        lin_status status = lin_join_rows(self->run->engine->team, &joined, node->where, err);
        lin_value_release(node->value);
        node->value = joined;
        LIN_TRY(status);
    }
    /* Joining may replace the value of another operand too, so this one is read afterwards. */
    operand->dies = dies && node->value->owners == 1;
    return LIN_OK;
}

static void explain_turnout(lin_run *run, lin_turnout turnout)
{
    int length = snprintf(run->turnout, sizeof run->turnout, "on %d rank%s", turnout.ranks,
                          turnout.ranks == 1 ? "" : "s");
    if (turnout.devices > 0)
        (void)snprintf(run->turnout + length, sizeof run->turnout - (size_t)length,
                       ", %d with a GPU", turnout.devices);
}

static lin_status run_draft(draft *self, const char *opcode, lin_cost cost, lin_value **results,
                            lin_error *err)
{
    lin_run *run = self->run;
    lin_job *job = &self->job;
    for (int i = 0; i < job->operand_count; i++)
        LIN_TRY(fill_operand(self, i, err));
    for (int i = 0; i < job->operand_count; i++)
        if (!job->operands[i].value) job->operands[i].value = self->operands[i]->value;

    lin_task task =
        lin_task_begin(run->engine, LIN_HOST, job->operations[job->operation_count - 1].where);
    lin_turnout turnout;
    LIN_TRY(lin_job_run(run->engine->team, job, results, &turnout, err));
    if (run->engine->settings.explain) explain_turnout(run, turnout);
    for (int i = 0; i < job->operation_count; i++) {
        self->members[i]->on_ranks = true;
        self->members[i]->reason = run->turnout;
    }
    return lin_task_end(&task, opcode, cost, err);
}

lin_status lin_compute_group_on_ranks(lin_run *run, lin_step *steps, const lin_group *group,
                                      lin_value **results, lin_error *err)
{
    draft self; /* too large to clear */
    begin_draft(&self, run, group->rows);
    for (int i = 0, result = 0; i < group->member_count; i++) {
        lin_step *step = &steps[group->members[i]];
        lin_splitting how = lin_splitting_of(run, step->node);
        if (how.split != step->node->op->split || how.rows != group->rows) return LIN_OK;
        bool is_result =
            result < group->program.result_count && group->results[result] == group->members[i];
        add_member(&self, step, how, is_result);
        result += is_result;
    }
    return belongs_on_ranks(&self, 0) ? run_draft(&self, "fused", group->cost, results, err)
                                      : LIN_OK;
}

lin_status lin_compute_step_on_ranks(lin_run *run, lin_step *step, lin_splitting how,
                                     lin_value **out, lin_error *err)
{
    draft self; /* too large to clear */
    begin_draft(&self, run, how.rows);
    add_member(&self, step, how, true);
    if (!belongs_on_ranks(&self, cells_made_dense(step->node, how))) return LIN_OK;
    return run_draft(&self, step->node->op->opcode, step->cost, out, err);
}
