/* tile.h: a borrowed, row-major window on cells, on the host or on a device. */
#ifndef LIN_DATA_TILE_H
#define LIN_DATA_TILE_H

#include "base/portable.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct lin_tile {
    double *data; /* cell (i, j), from 0, is data[i * stride + j] */
    int64_t rows, cols, stride;
    double immediate; /* the one cell of a 1 x 1 tile whose `data` is NULL */
} lin_tile;

LIN_PORTABLE bool lin_tile_is_contiguous(const lin_tile *tile)
{
    return tile->stride == tile->cols || tile->rows <= 1;
}

LIN_PORTABLE lin_tile lin_tile_part(lin_tile tile, int64_t row, int64_t col, int64_t rows,
                                    int64_t cols)
{
    if (tile.data) tile.data += row * tile.stride + col;
    tile.rows = rows;
    tile.cols = cols;
    return tile;
}

#endif
