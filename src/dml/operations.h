/* operations.h: steps on the stack that builtins share when they are made of several operators. */
#ifndef LIN_DML_OPERATIONS_H
#define LIN_DML_OPERATIONS_H

#include "dml/builtins.h"

/* dml_apply, for an operator other than the one that the builtin's row names. */
LIN_CHECKED lin_status dml_apply_named(dml_machine *m, const char *name, const lin_param *params,
                                       dml_type type);
/* X --    Evaluates that operator on X at once, and gives its single cell. */
LIN_CHECKED lin_status dml_measure(dml_machine *m, const char *name, double *out);
/* -- the argument, or a number if it was left out */
void dml_push_or(dml_machine *m, const dml_value *given, double otherwise);
/* X -- X[first:last, ] */
LIN_CHECKED lin_status dml_keep_rows(dml_machine *m, int64_t first, int64_t last);
/* X -- its `count` parts from the top down, each with its number of `rows` */
LIN_CHECKED lin_status dml_unstack(dml_machine *m, size_t count, const int64_t *rows);

/* Which of the choices a string argument is, whatever its case. Leaves `out` alone for NULL. */
LIN_CHECKED lin_status dml_choose(dml_machine *m, const dml_value *given, const char *name,
                                  const char *const *choices, size_t count, int *out);
/* "X (5000 x 20)", or "a 5000 x 20 matrix". */
lin_phrase dml_describe_matrix(const dml_value *matrix);

#endif
