/* expansion.h: which leaves a pass expands, and the nodes that this makes.
 *
 * Without a limit on leaves, tree_plan takes the next most_expansions nodes from next_node on, and
 * expands those that have a split. It is done when there are no such nodes left, and every expanded
 * node is kept.
 *
 * With a limit, leaves must be split one at a time, in the order of lin_splits_before. Passes run
 * ahead of that: among all nodes that have a split, tree_plan finds the first max_leaves - 1 in
 * that order, and expands the first lin_speculation_limit of them that are not expanded yet. A node
 * that is pushed out later was wasted work. It is done when none is left to expand, and exactly
 * those first nodes are kept.
 *
 * Either way, a plan that is not done sets header->passes to the next pass's number. */
#ifndef LIN_TREES_EXPANSION_H
#define LIN_TREES_EXPANSION_H

#include "trees/sampling.h"
#include "trees/split.h"

/* For each leaf allowed: the expansions that may be guesses, and room for the certain ones too. */
enum { LIN_GUESSES_PER_LEAF = 4, LIN_NODES_PER_LEAF = 2 * (LIN_GUESSES_PER_LEAF + 1) };

LIN_PORTABLE lin_grown_node lin_new_node(int32_t parent, uint64_t key)
{
    lin_grown_node node;
    memset(&node, 0, sizeof node);
    node.lower = -INFINITY;
    node.upper = node.weakest = INFINITY;
    node.key = key;
    node.groups = ~UINT64_C(0);
    node.parent = parent;
    node.left = LIN_NO_NODE;
    return node;
}

LIN_PORTABLE void lin_begin_tree(const lin_growth *job)
{
    lin_tree_header header = {{0, 0}, {0, 0}, 1, 1, 0, 0, 0};
    lin_expansion root = {LIN_NO_NODE, 0, -1, 0, true};
    *job->header = header;
    job->expansions[0] = root;
    job->nodes[0] = lin_new_node(LIN_NO_NODE, lin_mix(job->tree_key, 0));
}

/* tree_plan does this for the root in pass 0. */
LIN_PORTABLE void lin_set_value(const lin_growth *job, const lin_scale *scale, lin_grown_node *node)
{
    double weight = lin_leaf_weight(&job->rules, (double)node->sums.g * scale->g_unit,
                                    (double)node->sums.h * scale->h_unit, node->lower, node->upper);
    node->value = (float)(weight * job->rules.learning_rate + 0.0);
}

LIN_PORTABLE int lin_child_count(const lin_expansion *expansion)
{
    return expansion->parent == LIN_NO_NODE ? 1 : 2;
}

/* Whether the child's histogram is summed from its rows. */
LIN_PORTABLE bool lin_is_built(const lin_expansion *expansion, int child)
{
    return expansion->searched && child < lin_child_count(expansion) &&
           (expansion->parent_slot < 0 || child == expansion->smaller);
}

LIN_PORTABLE lin_sums *lin_histogram_at(const lin_growth *job, int32_t pass, int32_t slot)
{
    return (pass % 2 ? job->histograms[1] : job->histograms[0]) + slot * job->total_bins;
}

/* Where the children's weights part, under a monotone constraint. */
LIN_PORTABLE double lin_middle_weight(const lin_growth *job, const lin_scale *scale,
                                      const lin_grown_node *node)
{
    lin_sums left = node->split.left, right = lin_sums_less(node->sums, left);
    return (lin_leaf_weight(&job->rules, (double)left.g * scale->g_unit,
                            (double)left.h * scale->h_unit, node->lower, node->upper) +
            lin_leaf_weight(&job->rules, (double)right.g * scale->g_unit,
                            (double)right.h * scale->h_unit, node->lower, node->upper)) /
           2;
}

/* Makes `parent` expansion number `index` of the next pass. `first_child` is the node count before
 * this plan. Expansions are independent of each other. */
LIN_PORTABLE void lin_expand(const lin_growth *job, const lin_scale *scale, int32_t parent,
                             int32_t index, int32_t first_child)
{
    lin_grown_node from = job->nodes[parent];
    int32_t left = first_child + 2 * index, feature = from.split.feature;
    int direction =
        job->monotone && from.split.kind == LIN_SPLIT_VALUE ? job->monotone[feature] : 0;
    double middle = direction ? lin_middle_weight(job, scale, &from) : 0;
    lin_sums right = lin_sums_less(from.sums, from.split.left);

    for (int side = 0; side < 2; side++) {
        lin_grown_node child = lin_new_node(parent, lin_mix(from.key, (uint64_t)side));
        child.sums = side ? right : from.split.left;
        child.lower = direction == (side ? 1 : -1) ? middle : from.lower;
        child.upper = direction == (side ? -1 : 1) ? middle : from.upper;
        child.weakest = LIN_MIN(from.weakest, from.split.gain);
        child.path = from.depth < 64 ? from.path | (uint64_t)side << (63 - from.depth) : from.path;
        if (job->interaction_groups) child.groups = from.groups & job->interaction_groups[feature];
        child.depth = from.depth + 1;
        child.pass = job->pass + 1;
        child.slot = 2 * index + side;
        lin_set_value(job, scale, &child);
        job->nodes[left + side] = child;
    }
    lin_expansion expansion = {parent, left, from.pass == job->pass ? from.slot : -1,
                               right.h < from.split.left.h,
                               job->rules.max_depth == 0 || from.depth + 1 < job->rules.max_depth};
    job->expansions[index] = expansion;
    job->nodes[parent].left = left;
    job->nodes[parent].kept = job->rules.max_leaves == 0;
}

/* ---- A limit on leaves --------------------------------------------------------------------- */

/* Which of two leaves is split first, when both are waiting. */
LIN_PORTABLE bool lin_leaf_before(bool best_first, const lin_grown_node *a, const lin_grown_node *b)
{
    if (best_first && a->split.gain != b->split.gain) return a->split.gain > b->split.gain;
    if (a->depth != b->depth) return a->depth < b->depth;
    return a->path != b->path ? a->path < b->path : a->key < b->key;
}

/* The order in which a queue of leaves, under lin_leaf_before, would give up any two nodes. Below
 * the ancestor that they share, each has to wait for the last in line on its own path. */
LIN_PORTABLE bool lin_splits_before(const lin_growth *job, int32_t first, int32_t second)
{
    const lin_grown_node *a = &job->nodes[first], *b = &job->nodes[second];
    if (!job->rules.best_first) return lin_leaf_before(false, a, b);
    double least_a = LIN_MIN(a->weakest, a->split.gain),
           least_b = LIN_MIN(b->weakest, b->split.gain);
    if (least_a != least_b) return least_a > least_b;

    const lin_grown_node *last_a = NULL, *last_b = NULL;
    while (a != b) {
        if (a->depth >= b->depth) {
            if (!last_a || lin_leaf_before(true, last_a, a)) last_a = a;
            a = &job->nodes[a->parent];
        } else {
            if (!last_b || lin_leaf_before(true, last_b, b)) last_b = b;
            b = &job->nodes[b->parent];
        }
    }
    return last_a && last_b ? lin_leaf_before(true, last_a, last_b) : last_b != NULL;
}

/* The first is never a guess, so a tree always ends within its capacity. */
LIN_PORTABLE int32_t lin_speculation_limit(const lin_growth *job, int32_t node_count)
{
    int64_t guesses = (int64_t)LIN_GUESSES_PER_LEAF * job->rules.max_leaves - node_count / 2;
    return (int32_t)LIN_MAX(1, LIN_MIN(guesses, job->most_expansions));
}

/* The final tree's leaf for a row's position. */
LIN_PORTABLE const lin_grown_node *lin_leaf_of(const lin_growth *job, uint32_t position)
{
    const lin_grown_node *node = &job->nodes[position & ~LIN_OUT_OF_BAG];
    while (node->parent != LIN_NO_NODE && !job->nodes[node->parent].kept)
        node = &job->nodes[node->parent];
    return node;
}

#endif
