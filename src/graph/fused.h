/* fused.h: several operators as one pass over rows, for the kernel "fused".
 *
 * A program says what is done with one row. Each instruction makes a register, which has the
 * instruction's index and holds `width` cells for that row. Registers never reach memory, but
 * through the results. A program has no row count, addresses or numbers, so one compiled kernel
 * serves all trips of a loop.
 *
 * Each register has one value, so all its readers see the same bits. The order of a sum may depend
 * on shapes alone. */
#ifndef LIN_GRAPH_FUSED_H
#define LIN_GRAPH_FUSED_H

#include "graph/backend.h"

enum {
    LIN_FUSED_INSTRUCTIONS = 64,
    LIN_FUSED_INPUTS = 16,
    LIN_FUSED_NUMBERS = 16,
    LIN_FUSED_RESULTS = 8
};

typedef enum lin_fused_code {
    LIN_FUSED_LOAD,      /* this row of input `source` */
    LIN_FUSED_BROADCAST, /* the only row of input `source`, which may be 1 x 1 */
    LIN_FUSED_NUMBER,    /* numbers[source]; width 1 */
    LIN_FUSED_CELL,      /* `fn` of the operands, where one of width 1 is stretched */
    LIN_FUSED_FOLD,      /* the operand's cells folded by `fn`; width 1 */
    LIN_FUSED_INDEX,     /* as the kernel row_index, for `fn` MIN or MAX; width 1 */
    LIN_FUSED_TIMES,     /* the operand %*% all of input `source` */
    LIN_FUSED_TIMES_T    /* the operand %*% t(all of input `source`) */
} lin_fused_code;

/* Members that a code does not use are 0, and operands that it does not take are -1. */
typedef struct lin_fused_instruction {
    int32_t code, fn; /* a lin_fused_code and a lin_cell_fn */
    int32_t width, source;
    int32_t operands[3]; /* earlier registers */
} lin_fused_instruction;

typedef enum lin_fused_ending {
    LIN_FUSED_STORE,     /* rows x width. It may be the very cells of an input that is loaded */
    LIN_FUSED_FOLD_ALL,  /* 1 x 1: all cells of all rows, folded by `fn` */
    LIN_FUSED_FOLD_COLS, /* 1 x width: the rows folded by `fn` */
    LIN_FUSED_CROSS      /* t(operand) %*% other */
} lin_fused_ending;

typedef struct lin_fused_result {
    int32_t ending, fn;
    int32_t operand, other; /* registers; `other` is -1 but for CROSS */
} lin_fused_result;

/* It has no padding, and its unused entries are 0, so its bytes are its identity. */
typedef struct lin_fused_program {
    int32_t instruction_count, input_count, number_count, result_count;
    int32_t manner; /* that a GPU must keep to (lin_fused_layout), or 0 */
    lin_fused_instruction instructions[LIN_FUSED_INSTRUCTIONS];
    lin_fused_result results[LIN_FUSED_RESULTS];
} lin_fused_program;

/* The kernel's call->job. Nothing in it is empty. */
typedef struct lin_fused_job {
    const lin_fused_program *program;
    int64_t rows;
    const lin_tile *inputs;  /* of any stride, and never immediate */
    const lin_tile *results; /* contiguous */
    const double *numbers;
} lin_fused_job;

#endif
