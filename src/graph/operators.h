/* operators.h: the rows of the dense operators, by family. */
#ifndef LIN_GRAPH_OPERATORS_H
#define LIN_GRAPH_OPERATORS_H

#include "graph/registry.h"

/* The params of "slice" and "assign": inclusive bounds, from 1, as a script writes them. */
typedef enum lin_range_param {
    LIN_FIRST_ROW,
    LIN_LAST_ROW,
    LIN_FIRST_COL,
    LIN_LAST_COL
} lin_range_param;

LIN_CHECKED lin_status lin_register_cellwise(lin_registry *registry, lin_error *err);
LIN_CHECKED lin_status lin_register_aggregates(lin_registry *registry, lin_error *err);
LIN_CHECKED lin_status lin_register_algebra(lin_registry *registry, lin_error *err);
LIN_CHECKED lin_status lin_register_structure(lin_registry *registry, lin_error *err);
LIN_CHECKED lin_status lin_register_generators(lin_registry *registry, lin_error *err);
LIN_CHECKED lin_status lin_register_reordering(lin_registry *registry, lin_error *err);
LIN_CHECKED lin_status lin_register_cumulative(lin_registry *registry, lin_error *err);
LIN_CHECKED lin_status lin_register_groups(lin_registry *registry, lin_error *err);
LIN_CHECKED lin_status lin_register_quantiles(lin_registry *registry, lin_error *err);
LIN_CHECKED lin_status lin_register_factors(lin_registry *registry, lin_error *err);
LIN_CHECKED lin_status lin_register_fourier(lin_registry *registry, lin_error *err);
LIN_CHECKED lin_status lin_register_images(lin_registry *registry, lin_error *err);

/* The members that every row with a kernel has. Its flags, and any others, follow. */
#define LIN_KERNEL_ROW(name_, opcode_, arity_, params_, shape_, cost_, kernel_, doc_)              \
    .name = (name_), .opcode = (opcode_), .arity = (arity_), .params = (params_),                  \
    .shape = (shape_), .cost = (cost_), .kernel = (kernel_), .doc = (doc_)

/* For shape rules: whether an input has the rows and columns of `whole`, or is a single cell. */
static inline bool lin_shape_covers(lin_shape input, lin_shape whole)
{
    return (input.rows == whole.rows && input.cols == whole.cols) ||
           (input.rows == 1 && input.cols == 1);
}

/* For cost rules: one pass, and `seconds` on a single core, however many there are. */
static inline lin_cost lin_cost_serial(const lin_signature *signature, lin_shape result,
                                       double seconds)
{
    lin_cost cost = lin_cost_one_pass(signature, result);
    cost.serial_steps = seconds * 1e6;
    return cost;
}

#endif
