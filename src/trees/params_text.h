/* params_text.h: parameters from key=value text, under XGBoost's names or LightGBM's.
 *
 * Start from lin_tree_params_default(), set the keys in any order, then finish. */
#ifndef LIN_TREES_PARAMS_TEXT_H
#define LIN_TREES_PARAMS_TEXT_H

#include "data/table.h"
#include "trees/params.h"

/* A later value replaces an earlier one. A failure changes nothing. */
LIN_CHECKED lin_status lin_tree_params_set(lin_tree_params *params, const char *key,
                                           const char *value, lin_error *err);
/* The first of the key's names, or NULL if it is no parameter. */
const char *lin_tree_params_name(const char *key);
bool lin_tree_params_has_objective(const lin_tree_params *params);
/* Applies what one key implies for another, and resolves the constraints against the `count`
 * features. `columns` may be NULL. */
LIN_CHECKED lin_status lin_tree_params_finish(lin_tree_params *params, const lin_column *columns,
                                              int64_t count, lin_error *err);

/* The caller frees *out, on failure too. */
LIN_CHECKED lin_status lin_tree_params_copy(const lin_tree_params *params, lin_tree_params *out,
                                            lin_error *err);

#endif
