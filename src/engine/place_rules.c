/* place_rules.c: SystemDS's placement. All that fits starts on the GPU, and three rules, applied
 * from the inputs up, bring operators back. */
#include "engine/passes.h"

#include "graph/random.h"

static const double memory_bound_bytes = 256.0 * (1 << 20);

static void count_nonzeros(lin_node *node)
{
    const lin_value *value = node->value;
    int64_t nonzeros = 0;
    for (size_t b = 0; b < value->count; b++) {
        lin_tile tile;
        if (lin_block_pin(&value->blocks[b], LIN_HOST, LIN_READ, &tile, NULL) != LIN_OK) return;
        for (int64_t i = 0; i < tile.rows; i++)
            for (int64_t j = 0; j < tile.cols; j++)
                nonzeros += tile.data[i * tile.stride + j] != 0;
        lin_buffer_unpin(value->blocks[b].buffer, LIN_HOST);
    }
    node->shape.nonzeros = nonzeros;
}

static bool is_known_sparse(lin_node *node)
{
    if (node->shape.rows <= 0 || node->shape.cols <= 1) return false;
    if (node->shape.nonzeros == LIN_UNKNOWN && node->value &&
        lin_value_bytes_on(node->value, LIN_HOST) == lin_value_bytes(node->value))
        count_nonzeros(node);
    return node->shape.nonzeros != LIN_UNKNOWN &&
           lin_is_sparse(node->shape.rows, node->shape.cols, node->shape.nonzeros);
}

static bool has_sparse_input(const lin_node *node)
{
    for (int i = 0; i < node->op->arity; i++)
        if (is_known_sparse(node->inputs[i])) return true;
    return false;
}

static bool is_compute_bound_product(const lin_node *node)
{
    if (!(node->op->flags & LIN_OP_PRODUCT)) return false;
    const lin_node *left = node->inputs[0], *right = node->inputs[node->op->arity - 1];
    bool thin = left->shape.rows == 1 || left->shape.cols == 1 || right->shape.rows == 1 ||
                right->shape.cols == 1;
    return !thin || LIN_MAX(lin_node_bytes(left), lin_node_bytes(right)) <= memory_bound_bytes;
}

/* The only matrix, the larger of two (both, if they are equal), or most of three.
 * A value that was finished earlier counts for neither side. */
static bool is_fed_by_host(lin_run *run, const lin_node *node)
{
    int matrices = 0, from_host = 0;
    double largest_from_host = -1, largest_other = -1;
    for (int i = 0; i < node->op->arity; i++) {
        const lin_node *input = node->inputs[i];
        if (input->is_literal) continue;
        const lin_step *step = lin_step_of(run, input);
        bool on_host = step && step->side == LIN_HOST;
        double *largest = on_host ? &largest_from_host : &largest_other;
        *largest = LIN_MAX(*largest, lin_node_bytes(input));
        matrices++;
        from_host += on_host;
    }
    return matrices >= 3 ? 2 * from_host > matrices : largest_from_host > largest_other;
}

static bool is_generator(const lin_node *node)
{
    for (int i = 0; i < node->op->arity; i++)
        if (!node->inputs[i]->is_literal) return false;
    return true;
}

static void choose(lin_step *step, lin_side side, const char *reason)
{
    step->side = side;
    step->reason = reason;
}

/* The first two rules, which look at the step alone. Leaves no reason where neither applies. */
static void place_alone(lin_run *run, lin_step *step)
{
    const char *obstacle = lin_device_obstacle(run, step);
    if (obstacle)
        choose(step, LIN_HOST, obstacle);
    else if (is_generator(step->node))
        choose(step, LIN_HOST, "under the rules, data are generated on the CPU");
    else if (has_sparse_input(step->node))
        choose(step, LIN_HOST, "rule 1: an input is mostly zeros");
    else if (is_compute_bound_product(step->node))
        choose(step, LIN_DEVICE, "rule 2: a compute-bound product");
    else
        choose(step, LIN_DEVICE, NULL);
}

void lin_place_by_rules(lin_run *run)
{
    /* Consumers are judged by where they would start, as in SystemDS. */
    for (size_t i = 0; i < run->plan.count; i++) {
        lin_step *step = &run->plan.items[i];
        place_alone(run, step);
        lin_want_inputs(run, step);
    }
    for (size_t i = 0; i < run->plan.count; i++) {
        lin_step *step = &run->plan.items[i];
        if (step->reason) continue;
        if (!step->held && !step->wanted_on[LIN_HOST])
            choose(step, LIN_DEVICE, "rule 3: all its consumers are on the GPU");
        else if (is_fed_by_host(run, step->node))
            choose(step, LIN_HOST, "rule 3: a cheap operator between CPU operators");
        else
            choose(step, LIN_DEVICE, "rule 3: its main input is not computed on the CPU");
    }
}
