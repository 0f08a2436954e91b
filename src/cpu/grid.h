/* grid.h: a matrix cut into pieces by its shape alone, so threads never change a result. */
#ifndef LIN_CPU_GRID_H
#define LIN_CPU_GRID_H

#include "base/threads.h"
#include "data/tile.h"

/* Cheap work on fewer cells than this does not repay handing it to another thread. */
enum { LIN_TASK_CELLS = 1 << 15 };

typedef struct lin_grid {
    int64_t rows, cols;
    int64_t piece_rows, piece_cols; /* the last pieces may be smaller */
    int64_t down, across;           /* how many pieces there are */
} lin_grid;

typedef struct lin_piece {
    int64_t row, col, rows, cols;
} lin_piece;

/* How many parts of `size` cover `extent`; at least one. Spares small matrices the division. */
static inline int64_t lin_parts(int64_t extent, int64_t size)
{
    return extent <= size ? 1 : (extent + size - 1) / size;
}

static inline lin_grid lin_grid_of(int64_t rows, int64_t cols, int64_t piece_rows,
                                   int64_t piece_cols)
{
    return (lin_grid){rows,
                      cols,
                      piece_rows,
                      piece_cols,
                      lin_parts(rows, piece_rows),
                      lin_parts(cols, piece_cols)};
}

/* Pieces of about `cells` cells that never split a row. */
static inline lin_grid lin_grid_of_rows(int64_t rows, int64_t cols, int64_t cells)
{
    return lin_grid_of(rows, cols, rows * cols <= cells ? rows : LIN_MAX(cells / cols, 1), cols);
}

/* Pieces of at most `cells` cells: several whole rows, or a part of one. */
static inline lin_grid lin_grid_of_cells(int64_t rows, int64_t cols, int64_t cells)
{
    return cols > cells ? lin_grid_of(rows, cols, 1, cells) : lin_grid_of_rows(rows, cols, cells);
}

static inline size_t lin_grid_count(const lin_grid *grid)
{
    return (size_t)(grid->down * grid->across);
}

/* Pieces are numbered row by row. */
static inline lin_piece lin_grid_piece(const lin_grid *grid, size_t index)
{
    int64_t down = grid->across == 1 ? (int64_t)index : (int64_t)index / grid->across;
    int64_t row = down * grid->piece_rows;
    int64_t col = ((int64_t)index - down * grid->across) * grid->piece_cols;
    return (lin_piece){row, col, LIN_MIN(grid->piece_rows, grid->rows - row),
                       LIN_MIN(grid->piece_cols, grid->cols - col)};
}

/* A contiguous tile. */
static inline lin_tile lin_tile_over(double *data, int64_t rows, int64_t cols)
{
    return (lin_tile){.data = data, .rows = rows, .cols = cols, .stride = cols};
}

static inline lin_tile lin_tile_piece(lin_tile tile, lin_piece piece)
{
    return lin_tile_part(tile, piece.row, piece.col, piece.rows, piece.cols);
}

#endif
