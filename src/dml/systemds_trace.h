/* systemds_trace.h: a .lineage file of SystemDS, as a flat list of steps.
 *
 * A line is "(id) (kind) body": a literal (L), a whole instruction that creates data (C), an opcode
 * and the ids of its inputs (I), or a call (D) of one of the patches that follow the first blank
 * line. A patch is a trace whose creations IN#0, IN#1, ... stand for the call's inputs.
 *
 * Ownership: spans point into the trace's text. */
#ifndef LIN_DML_SYSTEMDS_TRACE_H
#define LIN_DML_SYSTEMDS_TRACE_H

#include "base/vector.h"
#include "io/lines.h"

typedef enum sds_operand_kind {
    SDS_RESULT, /* of an earlier step */
    SDS_BOOLEAN,
    SDS_INTEGER,
    SDS_DOUBLE,
    SDS_STRING,
    SDS_OMITTED,   /* an optional matrix that the script did not give */
    SDS_UNRECORDED /* the name of a variable, in place of its value */
} sds_operand_kind;

typedef struct sds_operand {
    sds_operand_kind kind;
    lin_span text, type; /* as written; `type` may be empty */
    union {
        size_t step;
        int64_t integer; /* booleans too */
        double real;
    };
} sds_operand;

/* An operation, or a creation with its fields as operands. */
typedef struct sds_step {
    lin_span opcode;
    uint32_t line; /* for a patch's step, that of the call */
    size_t first_operand, operand_count;
    bool has_weights; /* a quantile's second operand is their column */
} sds_step;

typedef struct sds_trace {
    const char *path;
    LIN_VECTOR(sds_step) steps; /* the last gives the output */
    LIN_VECTOR(sds_operand) operands;
    bool has_patches;
} sds_trace;

/* By its first line. */
bool sds_is_trace(lin_span text);
/* Free the trace whether or not this succeeds. */
LIN_CHECKED lin_status sds_trace_parse(const char *path, lin_span text, sds_trace *out,
                                       lin_error *err);
void sds_trace_free(sds_trace *trace);

static inline const sds_operand *sds_operands(const sds_trace *trace, const sds_step *step)
{
    return trace->operands.items + step->first_operand;
}

#endif
