#include "engine/bounds.h"

#include "engine/cost.h"
#include "graph/cell_math.h"

#include <math.h>

enum { MOST_VISITS = 64, MOST_FETCHED_BYTES = 1 << 20 };

static double bound_of_tile(lin_tile tile)
{
    double largest = 0, poison = 0;
    for (int64_t i = 0; i < tile.rows; i++) {
        const double *row = tile.data + i * tile.stride;
        for (int64_t j = 0; j < tile.cols; j++) {
            largest = LIN_MAX(largest, fabs(row[j]));
            poison += row[j] - row[j];
        }
    }
    return poison == 0 ? largest : INFINITY;
}

static double bound_by_reading(lin_node *node, double *seconds)
{
    const lin_value *matrix = node->value;
    size_t bytes = lin_value_bytes(matrix);
    double cost = lin_host_seconds((lin_cost){.bytes = 2 * (double)bytes}, 1);
    if (cost > *seconds || bytes - lin_value_bytes_on(matrix, LIN_HOST) > MOST_FETCHED_BYTES)
        return INFINITY;
    *seconds -= cost;
    double bound = 0;
    for (const lin_block *block = matrix->blocks; block < matrix->blocks + matrix->count; block++) {
        lin_tile tile;
        lin_error ignored;
        if (lin_buffer_bytes(block->buffer) > MOST_FETCHED_BYTES &&
            !lin_buffer_resides(block->buffer, LIN_HOST))
            return INFINITY;
        if (lin_block_pin(block, LIN_HOST, LIN_READ, &tile, &ignored) != LIN_OK) return INFINITY;
        bound = fmax(bound, bound_of_tile(tile));
        lin_buffer_unpin(block->buffer, LIN_HOST);
    }
    return node->bound = fmax(bound, 1);
}

static double bound_of_rand(const lin_param *params)
{
    static const double normal = 40; /* sqrt(-2 log u) for the least double u */
    double low = params[LIN_RAND_MIN].real, high = params[LIN_RAND_MAX].real;
    if (params[LIN_RAND_PDF].integer == LIN_PDF_UNIFORM) return fabs(low) + fabs(high);
    return params[LIN_RAND_PDF].integer == LIN_PDF_NORMAL ? normal : INFINITY;
}

static double bound_of_cells(const lin_node *node, const double *inputs)
{
    double a = inputs[0], b = inputs[1];
    const lin_node *second = node->inputs[1];
    double literal = second && second->is_literal ? second->params[0].real : NAN;
    switch ((lin_cell_fn)node->op->variant) {
    case LIN_CELL_COPY:
    case LIN_CELL_NEGATE:
    case LIN_CELL_ABS:
    case LIN_CELL_MIN:
    case LIN_CELL_MAX:
    case LIN_CELL_ADD:
    case LIN_CELL_SUBTRACT: return a + b;
    case LIN_CELL_MULTIPLY: return a * b;
    case LIN_CELL_DIVIDE: return a / fabs(literal);
    case LIN_CELL_POWER: return literal == 2 ? a * a : INFINITY;
    case LIN_CELL_EXP: return exp(a);
    case LIN_CELL_SIN:
    case LIN_CELL_COS:
    case LIN_CELL_TANH:
    case LIN_CELL_SIGN: return a < INFINITY ? 1 : INFINITY;
    case LIN_CELL_EQUAL:
    case LIN_CELL_NOT_EQUAL:
    case LIN_CELL_LESS:
    case LIN_CELL_LESS_EQUAL:
    case LIN_CELL_GREATER:
    case LIN_CELL_GREATER_EQUAL: return 1;
    default: return INFINITY;
    }
}

static double bound_from_inputs(const lin_run *run, const lin_node *node, const double *inputs)
{
    const lin_op *op = node->op;
    double terms = lin_shape_cells(node->inputs[0]->shape);
    if (op == run->ops.transpose || op == run->ops.slice || op == run->ops.rbind ||
        op == run->ops.cbind)
        return inputs[0] + inputs[1];
    if (op == run->ops.sum || op == run->ops.row_sums || op == run->ops.col_sums)
        return terms * inputs[0];
    if (op->flags & LIN_OP_PRODUCT) return terms * inputs[0] * inputs[op->arity - 1];
    return op->kernel && strcmp(op->kernel, "cellwise") == 0 ? bound_of_cells(node, inputs)
                                                             : INFINITY;
}

/* NOLINTNEXTLINE(misc-no-recursion): *visits bounds it */
static double find_bound(lin_run *run, lin_node *node, double *seconds, int *visits)
{
    if (node->bound > 0) return node->bound;
    double bound = INFINITY;
    if (node->is_literal) {
        bound = fabs(node->params[0].real);
    } else if (node->op == run->ops.zeros) {
        bound = 0;
    } else if (node->op == run->ops.rand) {
        bound = bound_of_rand(node->params);
    } else if (node->state != LIN_PENDING) {
        if (node->value->kind == LIN_MATRIX) bound = bound_by_reading(node, seconds);
    } else if (node->op->arity > 0 && ++*visits <= MOST_VISITS) {
        double inputs[LIN_MAX_INPUTS] = {0};
        for (int i = 0; i < node->op->arity; i++)
            inputs[i] = find_bound(run, node->inputs[i], seconds, visits);
        bound = bound_from_inputs(run, node, inputs);
        if (bound < INFINITY) node->bound = bound;
    }
    return isnan(bound) ? INFINITY : bound;
}

double lin_bound(lin_run *run, lin_node *node, double *seconds)
{
    int visits = 0;
    return find_bound(run, node, seconds, &visits);
}
