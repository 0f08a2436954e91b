#include "engine/rank_steps.h"

#include "engine/fuse.h"
#include "engine/rank_job.h"
#include "engine/views.h"
#include "graph/operators.h"

#include <stdio.h>

enum {
    /* A slice of rows is gathered at once unless this many of it would be worth sharding. */
    SMALL_SLICE_SHARE = 64,
    /* Past so many blocks, and so many more for each rank, a view is copied. */
    MOST_BLOCKS = 32,
    MOST_BLOCKS_PER_RANK = 8
};

static bool has_sharded_input(const lin_node *node)
{
    for (int i = 0; i < node->op->arity; i++)
        if (lin_is_sharded(node->inputs[i]->value)) return true;
    return false;
}

/* Shards are dense. Tall zeros are as a rule about to be filled, or added to. */
static bool is_generated_on_ranks(const lin_run *run, const lin_node *node)
{
    enum { TALL = 16, SMALL_SHARE = 8 };
    const lin_engine *engine = run->engine;
    lin_shape shape = node->shape;
    double share_bytes = lin_shape_cells(shape) * sizeof(double) / engine->team->count;
    bool may_be_dense =
        !node->is_sparse || (node->op == run->ops.zeros && shape.rows >= TALL * shape.cols &&
                             SMALL_SHARE * share_bytes <= (double)engine->settings.host_budget);
    return may_be_dense && lin_is_worth_sharding(engine, shape.rows, shape.cols);
}

/* ---- How a step splits --------------------------------------------------------------------- */

typedef struct splitting {
    lin_split split;
    int64_t rows;
    lin_cut cuts[LIN_MAX_INPUTS];
} splitting;

static splitting splitting_of(const lin_run *run, const lin_node *node)
{
    const lin_op *op = node->op;
    lin_node *const *inputs = node->inputs;
    if (lin_shape_cells(node->shape) == 0 || node->shape.rows == LIN_UNKNOWN || op->compose)
        return (splitting){LIN_SPLIT_NONE};
    if (op->flags & LIN_OP_UPDATE)
        return (splitting){
            LIN_SPLIT_MAP_ROWS,
            node->shape.rows,
            {LIN_CUT_ROWS, lin_shape_cells(inputs[1]->shape) > 1 ? LIN_CUT_ROWS : LIN_UNCUT}};
    /* A %*% X with a small A is a sum over the rows of X. */
    if (op == run->ops.product && lin_is_sharded(inputs[1]->value) &&
        !lin_is_sharded(inputs[0]->value) && node->shape.rows < inputs[1]->shape.rows)
        return (splitting){
            LIN_SPLIT_FOLD_ROWS, inputs[1]->shape.rows, {LIN_CUT_COLUMNS, LIN_CUT_ROWS}};

    splitting found = {.split = op->split,
                       .rows = (op->split == LIN_SPLIT_FOLD_ROWS ? inputs[0] : node)->shape.rows};
    for (int i = 0; i < op->arity; i++) {
        if (lin_shape_cells(inputs[i]->shape) == 0) return (splitting){LIN_SPLIT_NONE};
        bool is_whole = i == 1 && (op->flags & LIN_OP_WHOLE_RIGHT);
        if (!is_whole && inputs[i]->shape.rows == found.rows) found.cuts[i] = LIN_CUT_ROWS;
    }
    return found.rows > 1 ? found : (splitting){LIN_SPLIT_NONE};
}

static bool is_generator(const lin_node *node, splitting how)
{
    for (int i = 0; i < node->op->arity; i++)
        if (how.cuts[i] != LIN_UNCUT) return false;
    return how.split == LIN_SPLIT_MAP_ROWS;
}

static bool may_be_sharded(lin_run *run, const lin_node *input)
{
    const lin_step *step = lin_step_of(run, input);
    return step ? step->is_sharded : lin_is_sharded(input->value);
}

static bool is_small_slice(const lin_run *run, const lin_node *view)
{
    lin_shape shape = view->shape;
    if (view->op != run->ops.slice || shape.rows == view->inputs[0]->shape.rows) return false;
    return shape.rows == 1 ||
           !lin_is_worth_sharding(run->engine, SMALL_SLICE_SHARE * shape.rows, shape.cols);
}

void lin_expect_ranks(lin_run *run)
{
    for (lin_step *step = run->plan.items; step < run->plan.items + run->plan.count; step++) {
        const lin_node *node = step->node;
        splitting how = splitting_of(run, node);
        bool meets = false, is_cut = false;
        for (int i = 0; i < node->op->arity; i++) {
            meets |= may_be_sharded(run, node->inputs[i]);
            is_cut |= how.cuts[i] == LIN_CUT_ROWS && may_be_sharded(run, node->inputs[i]);
        }
        step->on_ranks = how.split != LIN_SPLIT_NONE &&
                         (is_generator(node, how) ? is_generated_on_ranks(run, node) : is_cut);
        step->is_sharded = node->op->flags & LIN_OP_VIEW
                               ? meets && !is_small_slice(run, node)
                               : step->on_ranks && how.split == LIN_SPLIT_MAP_ROWS;
    }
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

static void add_member(draft *self, lin_step *step, splitting how, bool is_result)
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
static double cells_made_dense(const lin_node *node, splitting how)
{
    bool keeps_size = node->op->flags & (LIN_OP_CELLWISE | LIN_OP_UPDATE);
    double cells = node->is_sparse && !keeps_size ? lin_shape_cells(node->shape) : 0;
    for (int i = 0; i < node->op->arity; i++)
        if (how.cuts[i] == LIN_UNCUT && node->inputs[i]->is_sparse)
            cells += lin_shape_cells(node->inputs[i]->shape);
    return cells;
}

/* The work goes to where most of its cells are. */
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

bool lin_group_meets_shards(const lin_step *steps, const lin_group *group)
{
    for (int i = 0; i < group->member_count; i++)
        if (has_sharded_input(steps[group->members[i]].node)) return true;
    return false;
}

lin_status lin_compute_group_on_ranks(lin_run *run, lin_step *steps, const lin_group *group,
                                      lin_value **results, lin_error *err)
{
    draft self; /* too large to clear */
    begin_draft(&self, run, group->rows);
    for (int i = 0, result = 0; i < group->member_count; i++) {
        lin_step *step = &steps[group->members[i]];
        splitting how = splitting_of(run, step->node);
        if (how.split != step->node->op->split || how.rows != group->rows) return LIN_OK;
        bool is_result =
            result < group->program.result_count && group->results[result] == group->members[i];
        add_member(&self, step, how, is_result);
        result += is_result;
    }
    return belongs_on_ranks(&self, 0) ? run_draft(&self, "fused", group->cost, results, err)
                                      : LIN_OK;
}

/* ---- Gathering ----------------------------------------------------------------------------- */

static lin_status gather(lin_run *run, const lin_value *matrix, lin_position where, lin_value **out,
                         lin_error *err)
{
    lin_task task = lin_task_begin(run->engine, LIN_HOST, where);
    LIN_TRY(lin_team_gather(run->engine->team, matrix, out, err));
    /* Only a device can fail this. */
    return lin_task_end(&task, "gather", (lin_cost){.bytes = (double)lin_value_bytes(matrix)}, err);
}

lin_status lin_gather_whole(lin_run *run, const lin_node *node, lin_side side, lin_value **out,
                            lin_error *err)
{
    lin_value *gathered = NULL;
    LIN_TRY(gather(run, node->value, node->where, &gathered, err));
    lin_status status = lin_gather(run->engine, gathered, side, node->where, out, err);
    lin_value_release(gathered);
    return status;
}

lin_status lin_shard_if_large(lin_run *run, lin_value **matrix, lin_position where, lin_error *err)
{
    const lin_value *value = *matrix;
    if (value->kind != LIN_MATRIX || value->rows < value->cols || lin_is_sharded(value) ||
        !lin_is_worth_sharding(run->engine, value->rows, value->cols))
        return LIN_OK;
    return lin_deal_rows(run->engine->team, matrix, where, err);
}

/* An input that shows gathered cells for a while. */
typedef struct visit {
    lin_node *node;
    lin_value *shards;
    bool was_whole;
} visit;

static lin_status begin_visit(lin_run *run, lin_node *input, lin_position where, visit *out,
                              lin_error *err)
{
    if (!lin_is_sharded(input->value)) return LIN_OK;
    lin_value *gathered = input->whole ? lin_value_retain(input->whole) : NULL;
    if (!gathered) LIN_TRY(gather(run, input->value, where, &gathered, err));
    *out = (visit){lin_node_retain(input), input->value, input->whole != NULL};
    input->value = gathered;
    return LIN_OK;
}

static void end_visit(visit ended)
{
    if (!ended.node) return;
    lin_value_release(ended.node->value);
    ended.node->value = ended.shards;
    if (!ended.was_whole) {
        lin_value_release(ended.node->whole);
        ended.node->whole = NULL;
    }
    lin_node_release(ended.node);
}

static lin_status produce_gathered(lin_run *run, lin_step *step, bool splits, lin_produce_fn *here,
                                   lin_value **out, lin_error *err)
{
    lin_node *node = step->node;
    lin_explain(run, step->site, node, LIN_GATHERED,
                splits ? "most of its operands are on rank 0, so the rest go there"
                       : "it does not split by rows, so its input goes to rank 0");
    visit visits[LIN_MAX_INPUTS] = {0};
    lin_status status = LIN_OK;
    for (int i = 0; i < node->op->arity && status == LIN_OK; i++)
        status = begin_visit(run, node->inputs[i], node->where, &visits[i], err);
    if (status == LIN_OK) status = here(run, step, out, err);
    for (int i = 0; i < LIN_MAX_INPUTS; i++)
        end_visit(visits[i]);
    bool stays = splits && !(node->op->flags & LIN_OP_UPDATE);
    return status == LIN_OK && !stays ? lin_shard_if_large(run, out, node->where, err) : status;
}

/* ---- Single steps -------------------------------------------------------------------------- */

static lin_status bound_blocks(lin_run *run, lin_value **matrix, lin_position where, lin_error *err)
{
    lin_team *team = run->engine->team;
    size_t most = MOST_BLOCKS + MOST_BLOCKS_PER_RANK * (size_t)team->count;
    return (*matrix)->count > most ? lin_deal_rows(team, matrix, where, err) : LIN_OK;
}

static lin_status make_view(lin_run *run, lin_step *step, lin_value **out, lin_error *err)
{
    lin_node *node = step->node;
    lin_value *inputs[LIN_MAX_INPUTS] = {0};
    for (int i = 0; i < node->op->arity; i++) {
        inputs[i] = node->inputs[i]->value;
        if (node->inputs[i]->is_sparse)
            LIN_TRY(lin_node_whole(run, node->inputs[i], LIN_HOST, &inputs[i], err));
        else if (!lin_is_sharded(inputs[i]))
            LIN_TRY(lin_node_view_source(run, node->inputs[i], &inputs[i], err));
    }
    step->runs_sparse = false;
    LIN_TRY(node->op->compose(run->engine, inputs, node->params, out, err));
    if (!is_small_slice(run, node)) return bound_blocks(run, out, node->where, err);

    lin_explain(run, step->site, node, LIN_GATHERED, "it is small, so it goes to rank 0");
    lin_value *view = *out;
    lin_status status = gather(run, view, node->where, out, err);
    lin_value_release(view);
    return status == LIN_OK ? lin_tidy_view(run, out, true, node->where, err) : status;
}

/* A bind is dense if most of it is. */
static bool is_mostly_sparse(const lin_node *view)
{
    double cells = 0;
    for (int i = 0; i < view->op->arity; i++)
        if (view->inputs[i]->is_sparse) cells += lin_shape_cells(view->inputs[i]->shape);
    return 2 * cells > lin_shape_cells(view->shape);
}

lin_status lin_produce_with_ranks(lin_run *run, lin_step *step, lin_produce_fn *here,
                                  lin_value **out, lin_error *err)
{
    const lin_node *node = step->node;
    bool meets_shards = has_sharded_input(node);
    step->on_ranks = false;
    if (meets_shards && (node->op->flags & LIN_OP_VIEW))
        return is_mostly_sparse(node) ? produce_gathered(run, step, true, here, out, err)
                                      : make_view(run, step, out, err);

    splitting how = splitting_of(run, node);
    bool generates = is_generator(node, how);
    if (generates ? is_generated_on_ranks(run, node)
                  : meets_shards && how.split != LIN_SPLIT_NONE) {
        draft self; /* too large to clear */
        begin_draft(&self, run, how.rows);
        add_member(&self, step, how, true);
        if (generates || belongs_on_ranks(&self, cells_made_dense(node, how)))
            return run_draft(&self, node->op->opcode, step->cost, out, err);
    }
    if (!meets_shards) return here(run, step, out, err);
    return produce_gathered(run, step, how.split != LIN_SPLIT_NONE, here, out, err);
}
