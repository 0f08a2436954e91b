/* fuse.h: which steps of a plan run as one kernel. For the files fuse*.c alone.
 *
 * A plan is grouped a window of steps at a time. The planner sees nothing but the window's outline,
 * so a grouping that is stored under the outline's hash is right for every later trip that has it.
 */
#ifndef LIN_ENGINE_FUSE_H
#define LIN_ENGINE_FUSE_H

#include "engine/passes.h"
#include "graph/fused.h"

enum { LIN_WINDOW_STEPS = 128 };

typedef unsigned __int128 lin_step_set; /* a bit for each step of a window */

static inline lin_step_set lin_only(int step)
{
    return (lin_step_set)1 << step;
}

/* The lowest step of a set that is not empty. */
static inline int lin_first_of(lin_step_set set)
{
    uint64_t low = (uint64_t)set;
    return low ? __builtin_ctzll(low) : 64 + __builtin_ctzll((uint64_t)(set >> 64));
}

/* ---- Outlines ------------------------------------------------------------------------------ */

/* A node without its literals, offsets and addresses. It has no padding. */
typedef struct lin_sketch {
    const lin_op *op; /* NULL for an input from outside the window */
    int64_t rows, cols;
    int32_t inputs[LIN_MAX_INPUTS]; /* other sketches */
    uint32_t consumers;
    int16_t side; /* where it runs, or where an input of one cell is */
    int16_t manner;
    bool is_wanted; /* by more than its consumers */
    bool is_early;  /* written before this trip of a loop */
    bool is_literal, is_two;
} lin_sketch;

typedef struct lin_outline {
    const lin_step *steps;
    int step_count, count;
    bool may_tile; /* the device runs products on its matrix units */
    lin_sketch sketches[LIN_WINDOW_STEPS * (1 + LIN_MAX_INPUTS)]; /* the steps, then their inputs */
} lin_outline;

/* ---- Groups -------------------------------------------------------------------------------- */

/* An input of a step of the window. */
typedef struct lin_use {
    uint8_t step, input;
} lin_use;

struct lin_group {
    lin_fused_program program;
    lin_side side;
    int64_t rows;
    int member_count;
    uint8_t members[LIN_FUSED_INSTRUCTIONS + LIN_FUSED_RESULTS]; /* steps, in order */
    uint8_t results[LIN_FUSED_RESULTS];                          /* likewise */
    lin_use inputs[LIN_FUSED_INPUTS], numbers[LIN_FUSED_NUMBERS];
    uint8_t loads[LIN_FUSED_INPUTS]; /* how often an input is read row by row; 0 if it is whole */
    int manner;                      /* in which it sums a row */
    bool is_tiled;
    bool is_required;             /* a member was summed that way before */
    double bytes, unstored_bytes; /* that it reads and writes, and of its largest register */

    lin_cost cost;
    double seconds, saved_seconds; /* against its members one by one */
    lin_key program_key;
    bool is_refused; /* by the back end */
};

typedef struct lin_grouping lin_grouping;
struct lin_grouping {
    lin_key key;
    lin_grouping *next; /* in the run's table */
    bool has_run;
    int turn_count;
    struct {
        int16_t step, group; /* the group is -1 for a step that runs alone */
    } turns[LIN_WINDOW_STEPS];
    lin_group groups[];
};

/* fuse_program.c: what a step can do in a program, and the program of a set of steps. */
typedef enum lin_role {
    LIN_ROLE_NONE,
    LIN_ROLE_MAP, /* each row gives a row of its result */
    LIN_ROLE_FOLD /* its result is complete after the last row */
} lin_role;

/* Sets *rows to the number that the step passes over. */
lin_role lin_role_of(const lin_outline *outline, int step, int64_t *rows);
/* Whether a step that passes over `rows` reads that input row by row. */
bool lin_reads_by_rows(const lin_outline *outline, lin_use use, int64_t rows);
/* Fills in the first part of `out`. False if the side would not do the program well. */
bool lin_write_program(const lin_outline *outline, lin_step_set members, lin_group *out);

/* fuse_groups.c: the groups of a window, and an order for it. Pass *out to free(). */
LIN_CHECKED lin_status lin_group_steps(const lin_engine *engine, const lin_outline *outline,
                                       lin_grouping **out, size_t *bytes, lin_error *err);

#endif
