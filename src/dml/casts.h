/* casts.h: from one kind of value to another. Each replaces the top of the stack.
 *
 * As in SystemDS, a cast of a list takes out its first item. */
#ifndef LIN_DML_CASTS_H
#define LIN_DML_CASTS_H

#include "dml/machine.h"

LIN_CHECKED lin_status dml_as_scalar(dml_machine *m);
/* A list of several scalars gives a column. */
LIN_CHECKED lin_status dml_as_matrix(dml_machine *m);
LIN_CHECKED lin_status dml_as_frame(dml_machine *m);

#endif
