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

#endif
