/* reorder.c: products taken in a cheaper order, or not at all when only their sums are wanted.
 *
 * Inf * 0 and Inf - Inf fall differently in another order, so operands must be known to be finite,
 * and small enough that no order overflows. */
#include "engine/bounds.h"
#include "engine/draft.h"
#include "graph/sparsity.h"

#include <math.h>

enum { MOST_FACTORS = 8 };
static const double least_gain = 1.5, scanning_share = 0.5;

typedef struct factor {
    lin_node *node;
    bool transposed;
} factor;

typedef struct chain {
    factor factors[MOST_FACTORS];
    int count;
    double written_seconds;
    lin_node *inner; /* the dearest product beneath the top */
    double inner_seconds;
} chain;

static double rows_of(factor of)
{
    return (double)(of.transposed ? of.node->shape.cols : of.node->shape.rows);
}

static double cols_of(factor of)
{
    return (double)(of.transposed ? of.node->shape.rows : of.node->shape.cols);
}

static double product_seconds(double rows, double inner, double cols)
{
    return lin_plain_seconds(
        (lin_cost){.bytes = sizeof(double) * (rows * inner + inner * cols + rows * cols),
                   .product_flops = 2 * rows * inner * cols});
}

/* ---- Finding the chain --------------------------------------------------------------------- */

static factor without_transposes(const lin_run *run, factor of)
{
    while (of.node->state == LIN_PENDING && of.node->op == run->ops.transpose)
        of = (factor){of.node->inputs[0], !of.transposed};
    return of;
}

/* A product of dense factors that nothing else wants, and that is not there for the taking. */
static bool is_loose_product(lin_run *run, const lin_node *node)
{
    return node->state == LIN_PENDING && node->op == run->ops.product && node->owners == 1 &&
           !node->is_piece && !lin_has_sparse_input(node) &&
           (run->engine->settings.no_reuse || !lin_cache_has(run->engine->cache, node->key));
}

static void split_product(const lin_run *run, const lin_node *product, factor *out)
{
    lin_product kind = (lin_product)product->op->variant;
    bool is_gram = kind == LIN_PRODUCT_ATA;
    factor left = {product->inputs[0], is_gram || kind == LIN_PRODUCT_ATB};
    factor right = {is_gram ? left.node : product->inputs[1], kind == LIN_PRODUCT_ABT};
    out[0] = without_transposes(run, left);
    out[1] = without_transposes(run, right);
}

static double seconds_of_pair(const factor *pair)
{
    double seconds = product_seconds(rows_of(pair[0]), cols_of(pair[0]), cols_of(pair[1]));
    bool is_gram = pair[0].node == pair[1].node && pair[0].transposed && !pair[1].transposed;
    return is_gram ? seconds / 2 : seconds;
}

static void find_chain(lin_run *run, const lin_node *top, chain *out)
{
    factor pair[2];
    split_product(run, top, pair);
    *out = (chain){{pair[0], pair[1]}, 2, .written_seconds = seconds_of_pair(pair)};
    for (int i = 0; i < out->count && out->count < MOST_FACTORS;) {
        factor *at = &out->factors[i];
        lin_node *product = at->node;
        if (at->transposed || !is_loose_product(run, product)) {
            i++;
            continue;
        }
        memmove(at + 1, at, (size_t)(out->count++ - i) * sizeof *at);
        split_product(run, product, at);
        double seconds = seconds_of_pair(at);
        out->written_seconds += seconds;
        if (seconds <= out->inner_seconds) continue;
        out->inner = product;
        out->inner_seconds = seconds;
    }
}

static bool is_safe(lin_run *run, const factor *factors, int count, double saved_seconds)
{
    double bound = 1, seconds = scanning_share * saved_seconds;
    for (int i = 0; i < count && bound < INFINITY; i++)
        bound *= fmax(lin_bound(run, factors[i].node, &seconds), 1) * (1 + cols_of(factors[i]));
    return bound * rows_of(factors[0]) < (run->engine->settings.single_precision ? 1e37 : 1e300);
}

/* t(X) %*% X %*% v is cheaper from the right once, but a loop is better served by a cached Gram
 * matrix. */
static bool is_better_kept(lin_run *run, const lin_node *inner, double rent, double price)
{
    const lin_settings *settings = &run->engine->settings;
    return !settings->no_reuse && lin_node_bytes(inner) < (double)settings->cache_budget / 4 &&
           lin_node_bytes(inner) <
               lin_node_bytes(inner->inputs[0]) + lin_node_bytes(inner->inputs[1]) &&
           lin_is_time_to_buy(run, inner->key, rent, price);
}

/* ---- Chains -------------------------------------------------------------------------------- */

/* For the factors from i to j: the least time, and the last factor of the left side. */
typedef struct order {
    double seconds[MOST_FACTORS][MOST_FACTORS];
    int split[MOST_FACTORS][MOST_FACTORS];
} order;

static void find_order(const chain *of, order *best)
{
    const factor *factors = of->factors;
    for (int j = 0; j < of->count; j++) {
        best->seconds[j][j] = 0;
        for (int i = j - 1; i >= 0; i--) {
            best->seconds[i][j] = INFINITY;
            for (int k = i; k < j; k++) {
                double own = j == i + 1 ? seconds_of_pair(&factors[i])
                                        : product_seconds(rows_of(factors[i]), cols_of(factors[k]),
                                                          cols_of(factors[j]));
                double seconds = best->seconds[i][k] + best->seconds[k + 1][j] + own;
                if (k > i && seconds >= best->seconds[i][j]) continue;
                best->seconds[i][j] = seconds;
                best->split[i][j] = k;
            }
        }
    }
}

static lin_node *node_of(lin_draft *draft, factor of)
{
    return of.transposed ? lin_draft_unary(draft, draft->run->ops.transpose, of.node) : of.node;
}

/* NOLINTNEXTLINE(misc-no-recursion): a chain is short */
static lin_node *multiply(lin_draft *draft, const chain *of, const order *best, int i, int j)
{
    if (i == j) return node_of(draft, of->factors[i]);
    lin_node *left = multiply(draft, of, best, i, best->split[i][j]);
    lin_node *right = multiply(draft, of, best, best->split[i][j] + 1, j);
    return lin_draft_binary(draft, draft->run->ops.product, left, right);
}

static bool reorder_chain(lin_draft *draft)
{
    lin_run *run = draft->run;
    chain found;
    find_chain(run, draft->node, &found);
    if (!found.inner) return false;
    order best;
    find_order(&found, &best);
    double seconds = best.seconds[0][found.count - 1];
    if (least_gain * seconds > found.written_seconds ||
        !is_safe(run, found.factors, found.count, found.written_seconds - seconds))
        return false;
    double if_kept = found.written_seconds - found.inner_seconds;
    if (draft->settled == LIN_ANY_WAY && seconds > if_kept &&
        is_better_kept(run, found.inner, seconds - if_kept, found.inner_seconds)) {
        found.inner->is_piece = true;
        return false;
    }
    return lin_draft_commit(draft, multiply(draft, &found, &best, 0, found.count - 1),
                            LIN_REORDERED);
}

/* ---- Sums and diagonals of a product ------------------------------------------------------- */

static lin_node *sums_of(lin_draft *draft, factor of, lin_dimension kept)
{
    const lin_run *run = draft->run;
    bool each_row = (kept == LIN_ROW_AXIS) != of.transposed;
    of.node = lin_draft_unary(draft, each_row ? run->ops.row_sums : run->ops.col_sums, of.node);
    return node_of(draft, of);
}

/* Each cell of the diagonal has the terms that it had, so this needs no bounds. */
static lin_node *diagonal_of(lin_draft *draft, const factor *pair)
{
    factor terms = {.transposed = pair[0].transposed};
    lin_node *right =
        node_of(draft, (factor){pair[1].node, pair[1].transposed == terms.transposed});
    terms.node = lin_draft_binary(draft, draft->run->ops.multiply, pair[0].node, right);
    return sums_of(draft, terms, LIN_ROW_AXIS);
}

static bool push_into_product(lin_draft *draft)
{
    lin_run *run = draft->run;
    const lin_op *op = draft->node->op;
    if (!is_loose_product(run, draft->node->inputs[0])) return false;
    factor pair[2];
    split_product(run, draft->node->inputs[0], pair);
    double written = seconds_of_pair(pair) + draft->work;
    double bytes = lin_node_bytes(pair[0].node) + lin_node_bytes(pair[1].node);
    double pushed = lin_plain_seconds((lin_cost){.bytes = bytes});
    if (least_gain * pushed > written) return false;
    if (op == run->ops.diagonal)
        return lin_draft_commit(draft, diagonal_of(draft, pair), LIN_REORDERED);
    if (!is_safe(run, pair, 2, written - pushed)) return false;

    lin_node *left =
        op == run->ops.row_sums ? node_of(draft, pair[0]) : sums_of(draft, pair[0], LIN_COL_AXIS);
    lin_node *right =
        op == run->ops.col_sums ? node_of(draft, pair[1]) : sums_of(draft, pair[1], LIN_ROW_AXIS);
    return lin_draft_commit(draft, lin_draft_binary(draft, run->ops.product, left, right),
                            LIN_REORDERED);
}

static bool push_into_transpose(lin_draft *draft)
{
    const lin_run *run = draft->run;
    const lin_op *op = draft->node->op;
    factor of = {draft->node->inputs[0]->inputs[0], true};
    lin_node *top = op == run->ops.sum || op == run->ops.diagonal
                        ? lin_draft_unary(draft, op, of.node)
                        : sums_of(draft, of, op == run->ops.row_sums ? LIN_ROW_AXIS : LIN_COL_AXIS);
    return lin_draft_commit(draft, top, LIN_REORDERED);
}

bool lin_reorder(lin_draft *draft)
{
    const lin_run *run = draft->run;
    const lin_op *op = draft->node->op;
    if (run->engine->settings.no_rewrites || !lin_draft_allows(draft, LIN_REORDERED)) return false;
    if (op->flags & LIN_OP_PRODUCT) return reorder_chain(draft);
    if (op != run->ops.sum && op != run->ops.row_sums && op != run->ops.col_sums &&
        op != run->ops.diagonal)
        return false;
    const lin_node *input = draft->node->inputs[0];
    if (input->state == LIN_PENDING && input->op == run->ops.transpose)
        return push_into_transpose(draft);
    return push_into_product(draft);
}
