/* tree_operators.h: boosted trees as operators on matrices.
 *
 * A model, and a list of parameters, is a column with one byte in each cell. So both are hashed,
 * traced, written and read like any other matrix. */
#ifndef LIN_DML_TREE_OPERATORS_H
#define LIN_DML_TREE_OPERATORS_H

#include "base/text.h"
#include "engine/engine.h"

/* gbdt(X, y, parameters; weighted): the parameters are keys and values, each ended by a 0, and
 *   the last column of y holds the weights if `weighted` is 1.
 * gbdtPredict(X, model; kind): `kind` is a lin_prediction. */
LIN_CHECKED lin_status lin_register_tree_operators(lin_registry *registry, lin_error *err);

/* The caller releases *out, on failure too. */
LIN_CHECKED lin_status dml_column_of_bytes(lin_engine *engine, const lin_text *bytes,
                                           lin_value **out, lin_error *err);

#endif
