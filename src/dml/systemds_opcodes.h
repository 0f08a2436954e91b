/* systemds_opcodes.h: what the opcodes in SystemDS's traces mean, in DML. */
#ifndef LIN_DML_SYSTEMDS_OPCODES_H
#define LIN_DML_SYSTEMDS_OPCODES_H

#include "dml/systemds_trace.h"

/* One meaning of an opcode. In `dml`, with operands counted from 1:
 *
 *   $1      an operand
 *   #1      the same as a scalar, since a trace does not tell one from a 1 x 1 matrix
 *   @1      its text, as a string
 *   ${, }   all operands, with that between them
 *   $?      the opcode
 *   $0      the result. Without it, `dml` is an expression that gives the result. */
typedef struct sds_meaning {
    const char *opcode;
    int operands; /* 0 for any number */
    const char *dml;
    const char *variant; /* or NULL */
} sds_meaning;

/* A trace leaves out arguments, so a step may have several meanings. The likeliest is first. */
typedef struct sds_meanings {
    const sds_meaning *first;
    size_t count;
} sds_meanings;

LIN_CHECKED lin_status sds_meanings_of(const sds_trace *trace, const sds_step *step,
                                       sds_meanings *out, lin_error *err);

#endif
