/* builtins_cleaning.h: what two builtins for matrices do if their target is a frame. */
#ifndef LIN_DML_BUILTINS_CLEANING_H
#define LIN_DML_BUILTINS_CLEANING_H

#include "dml/builtins.h"

LIN_CHECKED lin_status dml_replace_in_frame(dml_machine *m, const dml_invocation *in);
LIN_CHECKED lin_status dml_remove_empty_from_frame(dml_machine *m, const dml_invocation *in,
                                                   bool columns);

#endif
