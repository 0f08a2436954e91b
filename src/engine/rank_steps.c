#include "engine/rank_steps.h"

#include "engine/fuse.h"
#include "engine/rank_draft.h"
#include "engine/views.h"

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

bool lin_group_meets_shards(const lin_step *steps, const lin_group *group)
{
    for (int i = 0; i < group->member_count; i++)
        if (has_sharded_input(steps[group->members[i]].node)) return true;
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

/* ---- Expectations ---------------------------------------------------------------------------- */

static bool is_generator(const lin_node *node, lin_splitting how)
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
        lin_splitting how = lin_splitting_of(run, node);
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

    lin_splitting how = lin_splitting_of(run, node);
    bool generates = is_generator(node, how);
    if (generates ? is_generated_on_ranks(run, node)
                  : meets_shards && how.split != LIN_SPLIT_NONE) {
        LIN_TRY(lin_compute_step_on_ranks(run, step, how, out, err));
        if (*out) return LIN_OK;
    }
    if (!meets_shards) return here(run, step, out, err);
    return produce_gathered(run, step, how.split != LIN_SPLIT_NONE, here, out, err);
}
