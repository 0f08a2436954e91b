/* show.h: any value as toString() gives it. */
#ifndef LIN_DML_SHOW_H
#define LIN_DML_SHOW_H

#include "dml/format.h"
#include "dml/machine.h"

/* Adds the text, which evaluates as much of the value as is shown. */
LIN_CHECKED lin_status dml_show(dml_machine *m, const dml_value *value, const dml_layout *layout,
                                lin_text *text);

#endif
