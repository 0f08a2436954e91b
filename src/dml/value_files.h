/* value_files.h: a value of any type, from a file and to one. */
#ifndef LIN_DML_VALUE_FILES_H
#define LIN_DML_VALUE_FILES_H

#include "dml/machine.h"

/* -- what the file holds */
LIN_CHECKED lin_status dml_read_file(dml_machine *m, const lin_file *file);
LIN_CHECKED lin_status dml_write_file(dml_machine *m, const dml_value *x, const lin_file *file);

#endif
