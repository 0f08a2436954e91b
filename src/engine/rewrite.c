#include "engine/draft.h"
#include "engine/passes.h"
#include "engine/pick.h"
#include "graph/sparsity.h"

#include <math.h>

enum { FEW_CELLS = 1024 };

/* Below the first, looking for a better way would cost too much beside the work. Below the second,
 * an operator on plain matrices has none. */
static const double least_seconds = 40e-6, least_plain_seconds = 8e-3;

void lin_find_rewrite_ops(lin_run *run)
{
    const struct {
        const lin_op **op;
        const char *name;
    } wanted[] = {{&run->ops.transpose, "t"},
                  {&run->ops.product, "%*%"},
                  {&run->ops.crossprod, "crossprod"},
                  {&run->ops.tcrossprod, "tcrossprod"},
                  {&run->ops.gram, "gram"},
                  {&run->ops.fill, "fill"},
                  {&run->ops.zeros, "zeros"},
                  {&run->ops.rand, "rand"},
                  {&run->ops.slice, "slice"},
                  {&run->ops.rbind, "rbind"},
                  {&run->ops.cbind, "cbind"},
                  {&run->ops.copy, "copy"},
                  {&run->ops.diagonal, "diagOf"},
                  {&run->ops.one_hot, "oneHot"},
                  {&run->ops.take_rows, "takeRows"},
                  {&run->ops.add, "+"},
                  {&run->ops.multiply, "*"},
                  {&run->ops.min, "min"},
                  {&run->ops.max, "max"},
                  {&run->ops.sum, "sum"},
                  {&run->ops.row_sums, "rowSums"},
                  {&run->ops.row_index_max, "rowIndexMax"},
                  {&run->ops.col_sums, "colSums"}};
    for (size_t i = 0; i < LIN_COUNT(wanted); i++)
        *wanted[i].op = lin_registry_find(&run->engine->registry, wanted[i].name);
    run->ops.pick = &lin_pick_op;
}

static bool is_pending(const lin_node *node, const lin_op *op)
{
    return node->state == LIN_PENDING && node->op == op;
}

/* The X of a pending t(X), or NULL. */
static lin_node *untransposed(const lin_run *run, const lin_node *node)
{
    return node->state == LIN_PENDING && node->op == run->ops.transpose ? node->inputs[0] : NULL;
}

static void fold_transpose(lin_run *run, lin_node *product)
{
    lin_node *left = product->inputs[0], *right = product->inputs[1];
    lin_node *a = untransposed(run, left), *b = untransposed(run, right);
    if (a && lin_key_equal(a->key, right->key))
        lin_node_rewrite(product, run->ops.gram, a, NULL);
    else if (a)
        lin_node_rewrite(product, run->ops.crossprod, a, right);
    else if (b)
        lin_node_rewrite(product, run->ops.tcrossprod, left, b);
}

static bool is_positive_zero(const lin_node *node)
{
    return node->is_literal && node->params[0].integer == 0;
}

/* NULL on failure, which it passes on. */
static lin_node *helper(lin_run *run, const lin_node *node, const lin_op *op, lin_node *first,
                        lin_node *second)
{
    lin_operation operation = {.op = op, .inputs = {first, second}, .where = node->where};
    lin_node *made = NULL;
    lin_error ignored;
    if (!first || (op->arity == 2 && !second)) return NULL;
    return lin_graph_apply(run->graph, &operation, &made, &ignored) == LIN_OK ? made : NULL;
}

/* Rows that are not chosen may hold NaN, so a table that has been formed must choose too. */
static void choose_rows(lin_run *run, lin_node *product)
{
    lin_node *table = product->inputs[0], *rows = product->inputs[1];
    if (table->state == LIN_PENDING) {
        lin_node_rewrite(product, run->ops.take_rows, table->inputs[0], rows);
        return;
    }
    lin_node *places = helper(run, product, run->ops.row_index_max, table, NULL);
    lin_node *present = helper(run, product, run->ops.row_sums, table, NULL);
    lin_node *labels = helper(run, product, run->ops.multiply, places, present);
    if (labels) lin_node_rewrite(product, run->ops.take_rows, labels, rows);
    lin_node_release(places);
    lin_node_release(present);
    lin_node_release(labels);
}

void lin_rewrite(lin_run *run, lin_node *node)
{
    if (node->op == run->ops.product && node->inputs[0]->op == run->ops.one_hot)
        choose_rows(run, node);
    else if (node->op == run->ops.product)
        fold_transpose(run, node);
    else if (node->op == run->ops.fill && is_positive_zero(node->inputs[0]))
        lin_node_rewrite(node, run->ops.zeros, NULL, NULL);
}

/* The least work at which some rule may apply to the node. */
static double threshold_of(const lin_run *run, const lin_node *node)
{
    bool is_cellwise = node->op->flags & LIN_OP_CELLWISE;
    for (int i = 0; i < node->op->arity; i++) {
        const lin_node *input = node->inputs[i];
        if (input->piece_count > is_cellwise) return least_seconds;
        if (!is_cellwise &&
            (is_pending(input, run->ops.product) || is_pending(input, run->ops.transpose)))
            return lin_shape_cells(input->shape) < FEW_CELLS ? least_seconds : 0;
    }
    return node->op->split == LIN_SPLIT_FOLD_ROWS ? least_plain_seconds : INFINITY;
}

static void try_rules(lin_run *run, lin_node *node, const lin_site *site)
{
    double threshold = threshold_of(run, node);
    if (threshold == INFINITY) return;
    lin_signature signature = lin_node_signature(node);
    double work = lin_plain_seconds(node->op->cost(&signature, node->shape));
    if (work < threshold) return;
    lin_draft draft = lin_draft_begin(run, node, site, work);
    if (!lin_reorder(&draft) && (work < least_seconds || !lin_assemble(&draft))) return;
    if (node->state == LIN_PENDING) lin_rewrite(run, node);
}

void lin_rewrite_deeply(lin_run *run, lin_node *node, const lin_site *site)
{
    /* The rules weigh dense work. */
    if (!node->op->kernel || run->replaying || lin_has_sparse_input(node)) return;
    /* A product that turns out to be some columns of another has a Gram matrix that is, too. */
    lin_node *input = node->inputs[0];
    if (node->op == run->ops.gram && is_pending(input, run->ops.product) && !input->step &&
        input->inputs[1]->piece_count > 0 && !lin_cache_has(run->engine->cache, input->key))
        try_rules(run, input, site);
    try_rules(run, node, site);
}
