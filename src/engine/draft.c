#include "engine/draft.h"

#include "cache/folder.h"
#include "engine/cost.h"
#include "graph/operators.h"

#include <stdlib.h>

double lin_plain_seconds(lin_cost cost)
{
    return lin_host_seconds(cost, 1);
}

/* ---- Beginning and committing -------------------------------------------------------------- */

static lin_key way_key(const lin_node *node)
{
    return lin_hash_after(node->key, "way", sizeof "way");
}

static bool recall(const lin_run *run, lin_key key, lin_sighting *how)
{
    lin_engine *engine = run->engine;
    return lin_sightings_recall(&lin_trunk_of(engine)->sightings, key, how) ||
           (engine->folder && lin_folder_recall(engine->folder, key, how));
}

static void note_way(const lin_run *run, const lin_node *node, lin_way way)
{
    lin_engine *engine = run->engine;
    lin_sighting how = {LIN_HOST, way};
    lin_sightings_note(&lin_trunk_of(engine)->sightings, way_key(node), how);
    if (engine->folder) lin_folder_note(engine->folder, way_key(node), how);
}

static lin_way settled_way(const lin_run *run, const lin_node *node)
{
    lin_sighting before;
    if (!(node->op->flags & LIN_OP_ROUNDS)) return LIN_ANY_WAY;
    if (recall(run, way_key(node), &before)) return (lin_way)before.manner;
    return recall(run, node->key, &before) ? LIN_AS_WRITTEN : LIN_ANY_WAY;
}

lin_draft lin_draft_begin(lin_run *run, lin_node *node, const lin_site *site, double work)
{
    return (lin_draft){
        .run = run, .node = node, .site = site, .work = work, .settled = settled_way(run, node)};
}

/* A helper may be a node that the script wrote later, from the very node that it is to replace.
 * When there is too much pending work to tell, it may. */
static bool may_need(const lin_node *top, const lin_node *node)
{
    enum { MOST_VISITS = 4096, MOST_WAITING = 256 };
    const lin_node *waiting[MOST_WAITING] = {top};
    for (int count = 1, visits = 0; count > 0; visits++) {
        const lin_node *next = waiting[--count];
        if (next == node || visits == MOST_VISITS || count + LIN_MAX_INPUTS > MOST_WAITING)
            return true;
        for (int i = 0; i < LIN_MAX_INPUTS && next->inputs[i]; i++) {
            const lin_node *input = next->inputs[i];
            /* What it is made from cannot be made from it. */
            bool is_beneath = input == node->inputs[0] || input == node->inputs[1];
            if (!is_beneath && input->state == LIN_PENDING) waiting[count++] = input;
        }
    }
    return false;
}

bool lin_draft_commit(lin_draft *draft, lin_node *top, lin_way way)
{
    lin_node *node = draft->node;
    lin_error ignored;
    bool done = top && !top->is_literal && !may_need(top, node) &&
                lin_node_become(node, top, &ignored) == LIN_OK;
    if (done) note_way(draft->run, node, way);
    while (draft->helpers.count > 0)
        lin_node_release(draft->helpers.items[--draft->helpers.count]);
    free(draft->helpers.items);
    draft->helpers.items = NULL;
    draft->helpers.capacity = 0;
    return done;
}

/* ---- Builders ------------------------------------------------------------------------------ */

/* Takes over the reference. */
static lin_node *hold(lin_draft *draft, lin_status made, lin_node *helper)
{
    lin_error ignored;
    if (made != LIN_OK) return NULL;
    if (LIN_PUSH(&draft->helpers, helper, &ignored) == LIN_OK) return helper;
    lin_node_release(helper);
    return NULL;
}

static lin_node *add(lin_draft *draft, lin_operation operation)
{
    for (int i = 0; i < operation.op->arity; i++)
        if (!operation.inputs[i]) return NULL;
    operation.where = draft->node->where;
    lin_node *helper = NULL;
    lin_error ignored;
    lin_status made = lin_graph_apply(draft->run->graph, &operation, &helper, &ignored);
    return hold(draft, made, helper);
}

static bool transposes_left(const lin_run *run, const lin_op *op)
{
    return op == run->ops.gram || op == run->ops.crossprod;
}

lin_node *lin_draft_apply(lin_draft *draft, const lin_op *op, lin_node *const *inputs)
{
    const lin_run *run = draft->run;
    lin_operation operation = {.op = op};
    memcpy(operation.inputs, inputs, (size_t)op->arity * sizeof(lin_node *));
    if (transposes_left(run, op) || op == run->ops.tcrossprod) {
        lin_node **flipped = &operation.inputs[transposes_left(run, op) ? 0 : 1];
        operation.op = run->ops.product;
        operation.inputs[1] = inputs[op->arity - 1];
        *flipped = add(draft, (lin_operation){.op = run->ops.transpose, .inputs = {*flipped}});
    }
    return add(draft, operation);
}

lin_node *lin_draft_unary(lin_draft *draft, const lin_op *op, lin_node *input)
{
    return lin_draft_apply(draft, op, (lin_node *[LIN_MAX_INPUTS]){input});
}

lin_node *lin_draft_binary(lin_draft *draft, const lin_op *op, lin_node *left, lin_node *right)
{
    return lin_draft_apply(draft, op, (lin_node *[LIN_MAX_INPUTS]){left, right});
}

lin_node *lin_draft_bind(lin_draft *draft, lin_dimension axis, lin_node *first, lin_node *second)
{
    const lin_run *run = draft->run;
    return lin_draft_binary(draft, axis == LIN_ROW_AXIS ? run->ops.rbind : run->ops.cbind, first,
                            second);
}

/* The input of a pending view that has all of the window, which is moved there; or NULL. */
static lin_node *input_with(const lin_run *run, const lin_node *view, lin_window *window)
{
    if (view->state != LIN_PENDING) return NULL;
    if (view->op == run->ops.slice) {
        window->first[LIN_ROW_AXIS] += (int32_t)view->params[LIN_FIRST_ROW].integer - 1;
        window->first[LIN_COL_AXIS] += (int32_t)view->params[LIN_FIRST_COL].integer - 1;
        return view->inputs[0];
    }
    if (view->op != run->ops.rbind && view->op != run->ops.cbind) return NULL;
    lin_dimension axis = view->op == run->ops.rbind ? LIN_ROW_AXIS : LIN_COL_AXIS;
    int32_t seam = lin_whole_window(view->inputs[0]).size[axis];
    if (window->first[axis] + window->size[axis] <= seam) return view->inputs[0];
    if (window->first[axis] < seam) return NULL;
    window->first[axis] -= seam;
    return view->inputs[1];
}

static bool is_all_of(const lin_node *node, lin_window window)
{
    return window.size[LIN_ROW_AXIS] == node->shape.rows &&
           window.size[LIN_COL_AXIS] == node->shape.cols;
}

lin_node *lin_draft_part(lin_draft *draft, lin_node *whole, lin_window window)
{
    if (!whole) return NULL;
    for (lin_node *input;
         !is_all_of(whole, window) && (input = input_with(draft->run, whole, &window));)
        whole = input;
    if (is_all_of(whole, window)) return whole;

    const int32_t *first = window.first, *size = window.size;
    lin_node *part = add(
        draft,
        (lin_operation){.op = draft->run->ops.slice,
                        .inputs = {whole},
                        .params = {[LIN_FIRST_ROW] = {first[LIN_ROW_AXIS] + 1},
                                   [LIN_LAST_ROW] = {first[LIN_ROW_AXIS] + size[LIN_ROW_AXIS]},
                                   [LIN_FIRST_COL] = {first[LIN_COL_AXIS] + 1},
                                   [LIN_LAST_COL] = {first[LIN_COL_AXIS] + size[LIN_COL_AXIS]}}});
    if (part && part->owners == 1) part->is_piece = true;
    return part;
}

lin_node *lin_draft_known(lin_draft *draft, lin_key key)
{
    lin_run *run = draft->run;
    lin_node *node = lin_graph_find(run->graph, key);
    if (node) return hold(draft, LIN_OK, lin_node_retain(node));
    lin_result found;
    if (!lin_cache_get(run->engine->cache, key, &found)) return NULL;
    lin_error ignored;
    lin_status made =
        lin_graph_leaf(run->graph, found.value, key, NULL, draft->node->where, &node, &ignored);
    lin_value_release(found.value);
    return hold(draft, made, node);
}

lin_node *lin_draft_column(lin_draft *draft, const double *cells, int64_t count)
{
    lin_array array = {.data = cells, .rows = count, .cols = 1, .row_stride = 1, .col_stride = 1};
    lin_node *column = NULL;
    lin_error ignored;
    lin_status made = lin_run_array(draft->run, &array, draft->node->where, &column, &ignored);
    return hold(draft, made, column);
}

/* ---- Questions ----------------------------------------------------------------------------- */

lin_key lin_key_for(const lin_run *run, const lin_op *op, const lin_key *inputs)
{
    if (!transposes_left(run, op) && op != run->ops.tcrossprod)
        return lin_graph_key(run->graph, op, inputs);
    lin_key factors[] = {inputs[0], inputs[op->arity - 1]};
    lin_key *flipped = &factors[transposes_left(run, op) ? 0 : 1];
    *flipped = lin_graph_key(run->graph, run->ops.transpose, flipped);
    return lin_graph_key(run->graph, run->ops.product, factors);
}

bool lin_is_known(lin_run *run, lin_key key)
{
    return lin_graph_find(run->graph, key) || lin_cache_has(run->engine->cache, key);
}

/* Buying once the rent has reached the price is never worse than twice the best. A loop with enough
 * trips left to repay it needs less proof. */
bool lin_is_time_to_buy(lin_run *run, lin_key key, double rent, double price)
{
    enum { EAGERNESS = 8 };
    lin_rent *account = &run->rents[key.low % LIN_COUNT(run->rents)];
    bool is_first = !lin_key_equal(account->key, key);
    if (is_first) *account = (lin_rent){.key = key};
    account->paid += rent;
    bool repays = run->trips_left * rent >= price && EAGERNESS * account->paid >= price;
    if (is_first || !(repays || account->paid >= price)) return false;
    *account = (lin_rent){0};
    return true;
}
