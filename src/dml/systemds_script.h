/* systemds_script.h: the DML script that a trace of SystemDS stands for.
 *
 * Each step is a statement on the line that it has in the trace, so a fault names that line. Only
 * numbers and known opcodes are copied from the trace: its strings become the script's inputs. */
#ifndef LIN_DML_SYSTEMDS_SCRIPT_H
#define LIN_DML_SYSTEMDS_SCRIPT_H

#include "base/text.h"
#include "data/names.h"
#include "dml/dml.h"
#include "dml/systemds_opcodes.h"

typedef struct sds_script {
    lin_text text; /* ends with its last statement, which assigns `result` */
    lin_names strings;
    LIN_VECTOR(lin_dml_variable) inputs; /* by the codes of their strings */
} sds_script;

/* `meanings` has one for each step. Free the script whether or not this succeeds. */
LIN_CHECKED lin_status sds_script_write(const sds_trace *trace, const sds_meaning *const *meanings,
                                        sds_script *out, lin_error *err);
void sds_script_free(sds_script *script);

#endif
