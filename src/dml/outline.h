/* outline.h: what a report shows of a script: its files, their functions, and who calls those.
 *
 * Both do nothing unless a report is being recorded. */
#ifndef LIN_DML_OUTLINE_H
#define LIN_DML_OUTLINE_H

#include "dml/program.h"

typedef struct dml_outline {
    lin_journal *journal;
    lin_key key;
} dml_outline;

/* After compiling, whether or not that succeeded. */
dml_outline dml_outline_begin(const dml_program *program, lin_engine *engine);
/* After the run, since an eval may add files. */
void dml_outline_end(dml_outline outline, const dml_program *program);

#endif
