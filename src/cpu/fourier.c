/* fourier.c: discrete Fourier transforms, by Cooley and Tukey's halving, in place in the result. */
#include "graph/fourier.h"

#include "cpu/copy.h"
#include "cpu/grid.h"
#include "cpu/kernels.h"

#include <math.h>

enum { STRIP_COLS = 16 };

/* Transforms of `length` points, where a point is a row of `re` and of `im`. */
typedef struct transform {
    lin_tile re, im;
    int64_t length;
    bool inverse;
    const double *cosines, *sines; /* of k / length turns, for half a turn */
    lin_grid grid;
} transform;

static void exchange_rows(lin_tile cells, int64_t a, int64_t b)
{
    for (int64_t j = 0; j < cells.cols; j++) {
        double held = cells.data[a * cells.stride + j];
        cells.data[a * cells.stride + j] = cells.data[b * cells.stride + j];
        cells.data[b * cells.stride + j] = held;
    }
}

static void reverse_index_bits(lin_tile cells)
{
    for (int64_t i = 1, mirrored = 0; i < cells.rows; i++) {
        int64_t bit = cells.rows / 2;
        for (; mirrored & bit; bit /= 2)
            mirrored ^= bit;
        mirrored |= bit;
        if (i < mirrored) exchange_rows(cells, i, mirrored);
    }
}

/* One transform for each column. */
static void transform_columns(const transform *job, lin_tile re, lin_tile im)
{
    reverse_index_bits(re);
    reverse_index_bits(im);
    for (int64_t half = 1, step = job->length / 2; half < job->length; half *= 2, step /= 2) {
        for (int64_t first = 0; first < job->length; first += 2 * half) {
            for (int64_t k = 0; k < half; k++) {
                double cosine = job->cosines[k * step], sine = job->sines[k * step];
                int64_t even = (first + k) * re.stride, odd = even + half * re.stride;
                for (int64_t j = 0; j < re.cols; j++) {
                    double turned_re = cosine * re.data[odd + j] - sine * im.data[odd + j];
                    double turned_im = cosine * im.data[odd + j] + sine * re.data[odd + j];
                    re.data[odd + j] = re.data[even + j] - turned_re;
                    im.data[odd + j] = im.data[even + j] - turned_im;
                    re.data[even + j] += turned_re;
                    im.data[even + j] += turned_im;
                }
            }
        }
    }
    for (int64_t i = 0; job->inverse && i < re.rows; i++) {
        for (int64_t j = 0; j < re.cols; j++) {
            re.data[i * re.stride + j] /= (double)job->length;
            im.data[i * re.stride + j] /= (double)job->length;
        }
    }
}

static void columns_task(void *shared, size_t task, int worker)
{
    (void)worker;
    const transform *job = shared;
    lin_piece piece = lin_grid_piece(&job->grid, task);
    transform_columns(job, lin_tile_piece(job->re, piece), lin_tile_piece(job->im, piece));
}

static void rows_task(void *shared, size_t task, int worker)
{
    (void)worker;
    const transform *job = shared;
    lin_piece piece = lin_grid_piece(&job->grid, task);
    for (int64_t i = piece.row; i < piece.row + piece.rows; i++)
        transform_columns(job, lin_tile_over(job->re.data + i * job->length, job->length, 1),
                          lin_tile_over(job->im.data + i * job->length, job->length, 1));
}

/* Transforms the call's result, seen as rows of `width` cells, along those rows or down columns. */
static lin_status transform_output(lin_call *call, int64_t width, bool down, lin_error *err)
{
    int64_t cells = call->output.rows / 2 * call->output.cols, rows = cells / width;
    int64_t length = down ? rows : width;
    void *space;
    LIN_TRY(call->scratch(call, (size_t)length * sizeof(double), &space, err));
    double *cosines = space, *sines = cosines + length / 2;
    bool inverse = call->variant & LIN_FOURIER_INVERSE;
    for (int64_t k = 0; k < length / 2; k++) {
        double angle = (inverse ? 2 : -2) * M_PI * (double)k / (double)length;
        cosines[k] = 4 * k == length ? 0 : cos(angle);
        sines[k] = sin(angle);
    }

    transform job = {lin_tile_over(call->output.data, rows, width),
                     lin_tile_over(call->output.data + cells, rows, width),
                     length,
                     inverse,
                     cosines,
                     sines,
                     down ? lin_grid_of(rows, width, rows, STRIP_COLS)
                          : lin_grid_of_rows(rows, width, LIN_TASK_CELLS / 8)};
    lin_parallel_for(call->threads, lin_grid_count(&job.grid), down ? columns_task : rows_task,
                     &job);
    return LIN_OK;
}

static lin_status fourier(lin_call *call, lin_error *err)
{
    int64_t rows = call->inputs[0].rows, cols = call->inputs[0].cols;
    for (int part = 0; part < 2; part++)
        lin_copy_cells(lin_cpu_input(call, part),
                       lin_tile_part(call->output, part * rows, 0, rows, cols));
    LIN_TRY(transform_output(call, cols, false, err));
    return call->variant & LIN_FOURIER_COLUMNS ? transform_output(call, cols, true, err) : LIN_OK;
}

static lin_status windowed(lin_call *call, lin_error *err)
{
    int64_t window = call->params[0].integer, step = window - call->params[1].integer;
    int64_t rows = call->inputs[0].rows, cols = call->inputs[0].cols;
    double *out = call->output.data;
    for (int part = 0; part < 2; part++) {
        lin_tile signal = lin_cpu_input(call, part);
        for (int64_t i = 0; i < rows; i++)
            for (int64_t frame = 0; frame < call->output.cols / window; frame++)
                for (int64_t j = frame * step; j < frame * step + window; j++)
                    *out++ = j < cols ? lin_cpu_cell(signal, i, j) : 0;
    }
    return transform_output(call, window, false, err);
}

const lin_kernel lin_cpu_fourier_kernels[] = {{"fourier", fourier}, {"stft", windowed}, {0}};
