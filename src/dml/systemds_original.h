/* systemds_original.h: the output that SystemDS wrote beside a trace, as far as it is still there.
 *
 * Such a trace has no hashes of its inputs, and leaves out some arguments. The original is all that
 * can show whether a replay is right. */
#ifndef LIN_DML_SYSTEMDS_ORIGINAL_H
#define LIN_DML_SYSTEMDS_ORIGINAL_H

#include "dml/dml.h"
#include "io/paths.h"
#include "io/spec.h"

typedef struct sds_original {
    lin_path path;
    bool exists;
    lin_spec spec; /* from its .mtd file, which may exist alone */
} sds_original;

/* Free the spec whether or not this succeeds. */
LIN_CHECKED lin_status sds_find_original(const char *trace_path, sds_original *out, lin_error *err);
/* Whether the value equals it but for rounding. It must exist. */
LIN_CHECKED lin_status sds_equals_original(lin_run *run, const sds_original *original,
                                           lin_dml_variable value, bool *out, lin_error *err);

#endif
