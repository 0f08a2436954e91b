/* schedule.h: how a fused job is cut into tasks and tiles, and where each register lives.
 *
 * The cuts follow from the program and the number of rows, and never from the threads. */
#ifndef LIN_CPU_FUSED_SCHEDULE_H
#define LIN_CPU_FUSED_SCHEDULE_H

#include "cpu/grid.h"
#include "graph/fused.h"

typedef enum lin_home {
    LIN_HOME_SOURCE, /* the input or the number itself */
    LIN_HOME_SLOT,   /* a part of the worker's work space, which other registers use in turn */
    LIN_HOME_RESULT  /* the result that stores it */
} lin_home;

typedef struct lin_register {
    lin_home home;
    int64_t at; /* the slot's first cell, or which result */
} lin_register;

/* Offsets and sizes are in cells. */
typedef struct lin_schedule {
    /* A cell-wise program with long rows is cut across too. Else the grid has one column. */
    bool cuts_columns;
    lin_grid tasks;
    int64_t tile_rows, tile_cols;

    lin_register registers[LIN_FUSED_INSTRUCTIONS];
    int64_t worker_cells;
} lin_schedule;

void lin_schedule_job(const lin_fused_job *job, lin_schedule *out);

/* Rounded up to whole cache lines. */
static inline int64_t lin_whole_lines(int64_t cells)
{
    return (cells + 7) / 8 * 8;
}

#endif
