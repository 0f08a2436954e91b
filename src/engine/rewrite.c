#include "engine/passes.h"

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

void lin_rewrite(lin_run *run, lin_node *node)
{
    if (node->op == run->ops.product)
        fold_transpose(run, node);
    else if (node->op == run->ops.fill && is_positive_zero(node->inputs[0]))
        lin_node_rewrite(node, run->ops.zeros, NULL, NULL);
}
