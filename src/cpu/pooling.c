/* pooling.c: the kernels that treat each channel of each image alone: pooling, and biases.
 *
 * Traffic: reads and writes each channel once.
 * Limit: memory bandwidth for biases; the loops over small windows for pooling. */
#include "cpu/grid.h"
#include "cpu/kernels.h"
#include "graph/images.h"

typedef struct channels channels;
typedef void channel_fn(const channels *job, int64_t image, int64_t channel);

struct channels {
    channel_fn *run;
    lin_cell_fn fn;
    lin_sliding window;
    lin_tile x, other, out;
    int64_t cells; /* of one channel of x */
    lin_grid grid; /* images by channels */
};

static double *channel_of(lin_tile images, int64_t image, int64_t channel, int64_t cells)
{
    return images.data + image * images.stride + channel * cells;
}

static void pool_channel(const channels *job, int64_t image, int64_t channel)
{
    const lin_sliding window = job->window;
    const double *x = channel_of(job->x, image, channel, job->cells);
    double *out = channel_of(job->out, image, channel, window.stops);
    for (int i = 0; i < window.down.stops; i++)
        for (int j = 0; j < window.across.stops; j++)
            *out++ = job->fn == LIN_CELL_MAX ? lin_pool(&window, LIN_CELL_MAX, x, i, j)
                                             : lin_pool(&window, LIN_CELL_ADD, x, i, j);
}

static void spread(const lin_sliding *window, int down, int across, double share, double *out)
{
    lin_stretch rows = lin_slide_covered(window->down, down);
    lin_stretch cols = lin_slide_covered(window->across, across);
    for (int i = rows.first; i < rows.end; i++)
        for (int j = cols.first; j < cols.end; j++)
            out[i * window->across.image + j] += share;
}

static void unpool_channel(const channels *job, int64_t image, int64_t channel)
{
    const lin_sliding window = job->window;
    const double *x = channel_of(job->x, image, channel, job->cells);
    const double *gradient = channel_of(job->other, image, channel, window.stops);
    double *out = memset(channel_of(job->out, image, channel, job->cells), 0,
                         (size_t)job->cells * sizeof(double));
    for (int i = 0; i < window.down.stops; i++) {
        for (int j = 0; j < window.across.stops; j++, gradient++) {
            if (job->fn != LIN_CELL_MAX) {
                spread(&window, i, j, *gradient / window.cells, out);
                continue;
            }
            int winner = lin_pool_winner(&window, x, i, j);
            if (winner >= 0) out[winner] += *gradient;
        }
    }
}

static void bias_channel(const channels *job, int64_t image, int64_t channel)
{
    const double *x = channel_of(job->x, image, channel, job->cells);
    double *out = channel_of(job->out, image, channel, job->cells),
           bias = lin_cpu_cell(job->other, channel, 0);
    bool adds = job->fn == LIN_CELL_ADD;
    for (int64_t k = 0, cells = job->cells; k < cells; k++)
        out[k] = adds ? x[k] + bias : x[k] * bias;
}

static void channels_task(void *shared, size_t task, int worker)
{
    (void)worker;
    const channels *job = shared;
    lin_piece piece = lin_grid_piece(&job->grid, task);
    for (int64_t image = piece.row; image < piece.row + piece.rows; image++)
        for (int64_t channel = piece.col; channel < piece.col + piece.cols; channel++)
            job->run(job, image, channel);
}

static lin_status each_channel(lin_call *call, channels job)
{
    job.fn = (lin_cell_fn)call->variant;
    job.x = lin_cpu_input(call, 0);
    job.other = lin_cpu_input(call, call->input_count - 1);
    job.out = call->output;
    job.grid = lin_grid_of_cells(job.x.rows, job.x.cols / job.cells,
                                 LIN_MAX(LIN_TASK_CELLS / job.cells, 1));
    lin_parallel_for(call->threads, lin_grid_count(&job.grid), channels_task, &job);
    return LIN_OK;
}

static lin_status pool(lin_call *call, lin_error *err)
{
    (void)err;
    lin_sliding window = lin_sliding_of(call->params);
    return each_channel(call,
                        (channels){pool_channel, .window = window, .cells = window.image_cells});
}

static lin_status pool_backward(lin_call *call, lin_error *err)
{
    (void)err;
    lin_sliding window = lin_sliding_of(call->params);
    return each_channel(call,
                        (channels){unpool_channel, .window = window, .cells = window.image_cells});
}

static lin_status bias(lin_call *call, lin_error *err)
{
    (void)err;
    return each_channel(
        call, (channels){bias_channel, .cells = call->output.cols / call->inputs[1].rows});
}

const lin_kernel lin_cpu_pooling_kernels[] = {
    {"pool", pool}, {"pool_backward", pool_backward}, {"bias", bias}, {0}};
