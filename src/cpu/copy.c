#include "cpu/copy.h"

#include "cpu/grid.h"
#include "cpu/kernels.h"
#include "cpu/simd.h"

/* ---- Copying and stretching ---------------------------------------------------------------- */

LIN_SPECIALISED void copy_rows(lin_tile from, lin_tile to, int64_t cols)
{
    int64_t step = from.rows == 1 ? 0 : from.stride;
    if (from.cols == 1) {
        for (int64_t i = 0; i < to.rows; i++) {
            double cell = from.data[i * step];
            for (int64_t j = 0; j < cols; j++)
                to.data[i * to.stride + j] = cell;
        }
        return;
    }
    for (int64_t i = 0; i < to.rows; i++) {
        LIN_INDEPENDENT
        for (int64_t j = 0; j < cols; j++)
            to.data[i * to.stride + j] = from.data[i * step + j];
    }
}

/* A narrow row is too short to repay setting up a loop, so those widths are unrolled. */
LIN_VECTORISED static void copy_any_width(const lin_tile *from, const lin_tile *to)
{
    switch (to->cols) {
    case 1: copy_rows(*from, *to, 1); break;
    case 2: copy_rows(*from, *to, 2); break;
    case 3: copy_rows(*from, *to, 3); break;
    case 4: copy_rows(*from, *to, 4); break;
    default: copy_rows(*from, *to, to->cols);
    }
}

void lin_copy_cells(lin_tile from, lin_tile to)
{
    copy_any_width(&from, &to);
}

const double *lin_adjacent_cells(lin_tile tile, int64_t first, int64_t count, double *buffer)
{
    if (lin_tile_is_contiguous(&tile)) return tile.data + first;
    int64_t row = first / tile.cols;
    int64_t col = first % tile.cols;
    if (col + count <= tile.cols) return tile.data + row * tile.stride + col;

    /* The end of a row, then whole rows, then the start of one. */
    for (int64_t done = 0; done < count; col = 0) {
        int64_t cols = LIN_MIN(tile.cols - col, count - done);
        int64_t rows = cols == tile.cols ? (count - done) / cols : 1;
        lin_copy_cells(lin_tile_part(tile, row, col, rows, cols),
                       lin_tile_over(buffer + done, rows, cols));
        done += rows * cols;
        row += rows;
    }
    return buffer;
}

/* ---- Transposing --------------------------------------------------------------------------- */

enum {
    STRIP = 8,  /* rows read side by side, so that each write fills a cache line */
    PANEL = 64, /* columns finished before moving on, so that their lines stay in L1 */
    EDGE = 256  /* of a task's piece, unless the matrix is narrower */
};

LIN_SPECIALISED void transpose_strip(const double *from, int64_t from_stride, double *to,
                                     int64_t to_stride, int64_t rows, int64_t cols)
{
    for (int64_t j = 0; j < cols; j++)
        for (int64_t i = 0; i < rows; i++)
            to[j * to_stride + i] = from[i * from_stride + j];
}

void lin_transpose_serial(lin_tile from, lin_tile to)
{
    for (int64_t j = 0; j < from.cols; j += PANEL) {
        int64_t cols = LIN_MIN(PANEL, from.cols - j);
        for (int64_t i = 0; i < from.rows; i += STRIP) {
            const double *source = from.data + i * from.stride + j;
            double *target = to.data + j * to.stride + i;
            if (i + STRIP <= from.rows)
                transpose_strip(source, from.stride, target, to.stride, STRIP, cols);
            else
                transpose_strip(source, from.stride, target, to.stride, from.rows - i, cols);
        }
    }
}

typedef struct transposition {
    lin_tile from, to;
    lin_grid grid;
} transposition;

static void transpose_piece(void *shared, size_t task, int worker)
{
    (void)worker;
    const transposition *job = shared;
    lin_piece piece = lin_grid_piece(&job->grid, task);
    lin_transpose_serial(lin_tile_piece(job->from, piece),
                         lin_tile_part(job->to, piece.col, piece.row, piece.cols, piece.rows));
}

void lin_transpose(lin_threads *threads, lin_tile from, lin_tile to)
{
    if (from.rows * from.cols <= LIN_TASK_CELLS) {
        lin_transpose_serial(from, to);
        return;
    }
    int64_t piece_rows = LIN_MAX(EDGE, LIN_TASK_CELLS / from.cols);
    int64_t piece_cols = LIN_MAX(EDGE, LIN_TASK_CELLS / from.rows);
    transposition job = {from, to, lin_grid_of(from.rows, from.cols, piece_rows, piece_cols)};
    lin_parallel_for(threads, lin_grid_count(&job.grid), transpose_piece, &job);
}

/* out[j, i] = x[i, j]; x is m by n.
 *
 * Traffic: reads 8mn bytes, writes 8mn.
 * Limit: memory bandwidth, and the TLB once rows are longer than a page. */
lin_status lin_cpu_transpose(lin_call *call, lin_error *err)
{
    (void)err;
    lin_transpose(call->threads, lin_cpu_input(call, 0), call->output);
    return LIN_OK;
}
