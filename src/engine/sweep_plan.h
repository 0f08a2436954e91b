/* sweep_plan.h: a sweep of several ranges, laid out before any of them runs. */
#ifndef LIN_ENGINE_SWEEP_PLAN_H
#define LIN_ENGINE_SWEEP_PLAN_H

#include "engine/sweep.h"

enum { LIN_SWEEP_OPERANDS = LIN_SWEEP_INPUTS + LIN_SWEEP_OUTPUTS };

/* What a range has of one block of a split input or a mapped result. */
typedef struct lin_piece {
    lin_block block; /* placed within the range */
    int operand;     /* the inputs count first, and then the outputs */
    bool scanned;    /* a scan brings it; else it is pinned when its range runs */
    bool widened;    /* the scan brings its whole buffer */
} lin_piece;

typedef struct lin_range {
    int64_t first, end;
    int shard;
    size_t first_piece, piece_count; /* in the order of their operands */
} lin_range;

typedef struct lin_sweep_plan {
    const lin_sweep *sweep;
    lin_value *const *inputs;
    lin_blocking blocking;

    /* What the operands take of the side: the split and mapped ones each, and the others in all. */
    double weights[LIN_SWEEP_OPERANDS], fixed_bytes;
    bool streams; /* they are not to be there all at once */
    int shard_count;
    const lin_value *leader; /* an input whose blocks say which shard has which rows, or NULL */

    lin_task tasks[LIN_MOST_DEVICES];
    lin_value *mapped[LIN_SWEEP_OUTPUTS]; /* owned; NULL for a folded output */
    LIN_VECTOR(lin_range) ranges;         /* in the order of their rows */
    LIN_VECTOR(lin_piece) pieces;
    double unscanned_bytes; /* the most that a range needs beside its scan */
    double work_bytes;      /* left free for the kernels' work space */
} lin_sweep_plan;

/* sweep_plan.c: fills in the members up to `leader`, which is cheap. */
void lin_sweep_weigh(lin_sweep_plan *plan, const lin_task *task, const lin_sweep *sweep,
                     lin_value *const *inputs);
/* The rest. Free the plan whether or not this succeeds. */
LIN_CHECKED lin_status lin_sweep_cut(lin_sweep_plan *plan, const lin_task *task, lin_error *err);
void lin_sweep_plan_free(lin_sweep_plan *plan);

/* sweep_shares.c: runs the ranges. The caller releases `results`, after a failure too. */
LIN_CHECKED lin_status lin_sweep_run_ranges(lin_run *run, lin_sweep_plan *plan, lin_value **results,
                                            lin_error *err);

#endif
