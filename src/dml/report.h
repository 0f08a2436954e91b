/* report.h: turns a message into a report that shows where in the script it applies. */
#ifndef LIN_DML_REPORT_H
#define LIN_DML_REPORT_H

#include "base/guess.h"
#include "dml/program.h"

/* Puts the place before the message's first line, and the source line and a marker after it. */
void dml_locate(const dml_program *program, lin_position where, lin_error *err);
/* Adds a note that ends in a place. */
void dml_note_place(const dml_program *program, const char *note, lin_position where,
                    lin_error *err);

/* lin_fail, located. */
#define dml_fail_at(program, where, err, status, ...)                                              \
    (lin_error_set((err), (status), __VA_ARGS__), dml_locate((program), (where), (err)), (status))

#endif
