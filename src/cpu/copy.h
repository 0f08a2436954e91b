/* copy.h: moving cells between layouts. */
#ifndef LIN_CPU_COPY_H
#define LIN_CPU_COPY_H

#include "base/threads.h"
#include "data/tile.h"

/* Copies `from` into all of `to`. A `from` with one row or one column is stretched. */
void lin_copy_cells(lin_tile from, lin_tile to);

/* Cells [first, first + count) of a tile, counted row by row: where they lie if they are adjacent,
 * or else copied into `buffer`. */
const double *lin_adjacent_cells(lin_tile tile, int64_t first, int64_t count, double *buffer);

/* to = t(from), on this thread or on the pool. They must not overlap. */
void lin_transpose_serial(lin_tile from, lin_tile to);
void lin_transpose(lin_threads *threads, lin_tile from, lin_tile to);

#endif
