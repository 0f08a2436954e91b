/* sweep.h: the one way to run work that splits by rows.
 *
 * The rows are cut into ranges: where an input's blocks end, where a budget demands it, and where
 * one device's shard ends. Each range gives those rows of a mapped result, or a part of a folded
 * one. With room for everything and inputs of one block, there is one range. */
#ifndef LIN_ENGINE_SWEEP_H
#define LIN_ENGINE_SWEEP_H

#include "engine/kernels.h"

enum { LIN_SWEEP_INPUTS = 16, LIN_SWEEP_OUTPUTS = 8 };

typedef struct lin_sweep_input {
    lin_node *node; /* finished, and no literal; it may be a view */
    bool split;     /* each range takes its own rows of it, and else all */
} lin_sweep_input;

typedef struct lin_sweep_output {
    int64_t rows, cols; /* never empty */
    lin_split split;    /* MAP_ROWS or FOLD_ROWS */
    int fold;           /* the lin_cell_fn that joins the ranges' parts */
    lin_value *spare;   /* a dying input that a mapped result may overwrite, or NULL */
    bool whole;         /* a mapped result on the host must be one block, however large */
} lin_sweep_output;

/* Runs kernels on `task`, which may be a shard's, for the rows from `first_row`. Inputs may have
 * any stride; outputs are contiguous, and hold garbage. */
typedef lin_status lin_range_fn(void *user, lin_task *task, int64_t first_row,
                                const lin_tile *inputs, const lin_tile *outputs, lin_error *err);

typedef struct lin_sweep {
    int64_t rows;
    lin_sweep_input inputs[LIN_SWEEP_INPUTS];
    lin_sweep_output outputs[LIN_SWEEP_OUTPUTS];
    int input_count, output_count;
    lin_range_fn *run;
    void *user;
} lin_sweep;

/* `results` gets a new reference for each output, or all NULL on failure. After LIN_ERR_MEMORY the
 * inputs are unharmed. The caller begins and ends the task. */
LIN_CHECKED lin_status lin_sweep_rows(lin_run *run, lin_task *task, const lin_sweep *sweep,
                                      lin_value **results, lin_error *err);
/* The same for values that have no nodes. Each input that is not split has at most one block. */
LIN_CHECKED lin_status lin_sweep_values(lin_run *run, lin_task *task, const lin_sweep *sweep,
                                        lin_value *const *inputs, lin_value **results,
                                        lin_error *err);

#endif
