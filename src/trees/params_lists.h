/* params_lists.h: the parameters whose values are lists. */
#ifndef LIN_TREES_PARAMS_LISTS_H
#define LIN_TREES_PARAMS_LISTS_H

#include "data/table.h"
#include "trees/params.h"

/* `key` is for messages. A failure changes nothing. */
typedef lin_status lin_param_setter(lin_tree_params *params, const char *key, const char *value,
                                    lin_error *err);

lin_param_setter lin_set_quantiles, lin_set_metrics;
/* These two check the syntax and keep the text, which may name columns. */
lin_param_setter lin_set_monotone, lin_set_interactions;

LIN_CHECKED lin_status lin_resolve_constraints(lin_tree_params *params, const lin_column *columns,
                                               int64_t count, lin_error *err);

#endif
