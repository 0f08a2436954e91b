/* The choice of the next pass's expansions. */
#include "cpu/trees/growth.h"

/* A binary heap of the nodes that have a split and are next in line. */
typedef struct leaf_queue {
    const lin_growth *job;
    int32_t *nodes;
    int32_t count;
} leaf_queue;

static bool before(const leaf_queue *queue, int32_t a, int32_t b)
{
    const lin_growth *job = queue->job;
    return lin_leaf_before(job->rules.best_first, &job->nodes[a], &job->nodes[b]);
}

static void offer(leaf_queue *queue, int32_t node)
{
    if (queue->job->nodes[node].split.gain == 0) return;
    int32_t at = queue->count++;
    for (; at > 0 && before(queue, node, queue->nodes[(at - 1) / 2]); at = (at - 1) / 2)
        queue->nodes[at] = queue->nodes[(at - 1) / 2];
    queue->nodes[at] = node;
}

static int32_t take_first(leaf_queue *queue)
{
    int32_t *nodes = queue->nodes, first = nodes[0], last = nodes[--queue->count], at = 0;
    for (int32_t child; (child = 2 * at + 1) < queue->count; at = child) {
        child += child + 1 < queue->count && before(queue, nodes[child + 1], nodes[child]);
        if (!before(queue, nodes[child], last)) break;
        nodes[at] = nodes[child];
    }
    nodes[at] = last;
    return first;
}

/* Replays growth leaf by leaf, as far as the splits are known, and returns its expansions. */
static int32_t expand_first_leaves(const lin_growth *job, const lin_scale *scale, bool keep)
{
    int32_t node_count = job->header->node_count, limit = lin_speculation_limit(job, node_count);
    int32_t count = 0;
    leaf_queue queue = {job, job->by_rank, 0};
    offer(&queue, 0);
    for (int32_t leaves = 1; leaves < job->rules.max_leaves && queue.count > 0 && count < limit;
         leaves++) {
        int32_t next = take_first(&queue);
        lin_grown_node *node = &job->nodes[next];
        node->kept = keep;
        if (node->left == LIN_NO_NODE) {
            lin_expand(job, scale, next, count++, node_count);
        } else {
            offer(&queue, node->left);
            offer(&queue, node->left + 1);
        }
    }
    return count;
}

static int32_t expand_next_nodes(const lin_growth *job, const lin_scale *scale)
{
    lin_tree_header *header = job->header;
    int32_t count = 0;
    for (; header->next_node < header->node_count && count < job->most_expansions;
         header->next_node++)
        if (job->nodes[header->next_node].split.gain > 0)
            lin_expand(job, scale, header->next_node, count++, header->node_count);
    return count;
}

/* Makes the next pass's expansions, or ends the tree.
 * Traffic: the nodes that it considers.
 * Limit: one thread; with a limit on leaves, a heap operation for each leaf in each pass. */
lin_status lin_cpu_tree_plan(lin_call *call, lin_error *err)
{
    (void)err;
    const lin_growth *job = call->job;
    lin_tree_header *header = job->header;
    if (header->done) return LIN_OK;
    lin_scale scale = lin_scale_of(job, header);
    if (job->pass == 0) lin_set_value(job, &scale, &job->nodes[0]);

    bool limited = job->rules.max_leaves > 0;
    int32_t count =
        limited ? expand_first_leaves(job, &scale, false) : expand_next_nodes(job, &scale);
    if (limited && count == 0) expand_first_leaves(job, &scale, true);
    header->expansion_count = count;
    header->node_count += 2 * count;
    header->done = count == 0;
    if (count > 0) header->passes = job->pass + 1;
    return LIN_OK;
}
