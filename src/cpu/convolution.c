/* convolution.c: convolutions as matrix products with an image's patches.
 *
 * The patches have a row for each cell of a filter, and a column for each stop of the window. They
 * are made for a few rows of stops at a time, so that they stay in the processor's cache.
 * Limit: the FMA units; with few filters, making the patches. */
#include "cpu/fold.h"
#include "cpu/grid.h"
#include "cpu/kernels.h"
#include "graph/images.h"

enum {
    STRIP_CELLS = 1 << 16,
    LEAST_STRIP_STOPS = 128, /* for a product to run at speed */
    MOST_PARTIALS = 32,      /* of the filters' gradient */
    MOST_PARTIAL_CELLS = 1 << 24
};

typedef struct convolution {
    lin_blas *blas;
    lin_sliding window;
    /* The three parts of the product. Whichever is the result is written. */
    lin_tile images, filters, responses;
    int strip_rows, strips; /* rows of stops in each strip of an image, and how many that makes */
    double *patches;        /* room for one strip for each worker */
    int64_t patch_cells;
    lin_tile partials; /* for the filters' gradient: a row for each group of images */
} convolution;

/* Some rows of stops in one image. */
typedef struct strip {
    double *image;
    lin_stretch rows;
    lin_factor patches, responses;
} strip;

static strip strip_at(const convolution *job, int64_t image, int index, int worker)
{
    const lin_sliding *window = &job->window;
    int first = index * job->strip_rows,
        count = LIN_MIN(job->strip_rows, window->down.stops - first);
    int64_t stops = (int64_t)count * window->across.stops;
    lin_tile responses = lin_tile_over(job->responses.data + image * job->responses.stride,
                                       job->filters.rows, window->stops);
    return (strip){
        job->images.data + image * job->images.stride,
        {first, first + count},
        {lin_tile_over(job->patches + worker * job->patch_cells, job->filters.cols, stops), false},
        {lin_tile_part(responses, 0, (int64_t)first * window->across.stops, responses.rows, stops),
         false}};
}

/* The stops at which the window's cell `offset` lies in the image. */
static lin_stretch stops_inside(lin_slide slide, int offset)
{
    int before = slide.padding - offset, within = slide.image + before;
    int end = within > 0 ? LIN_MIN((within - 1) / slide.stride + 1, slide.stops) : 0;
    return (lin_stretch){before > 0 ? LIN_MIN((before - 1) / slide.stride + 1, end) : 0, end};
}

/* Copies the image's cells to the patches, or adds those back to the cells that they came from. */
LIN_SPECIALISED void move_patches(const lin_sliding *window, const strip *part, bool back)
{
    lin_slide down = window->down, across = window->across;
    double *line = part->patches.tile.data;
    for (int cell = 0; cell < part->patches.tile.rows; cell++) {
        double *channel = part->image + (int64_t)(cell / window->cells) * window->image_cells;
        int offset_down = cell % window->cells / across.size, offset = cell % across.size;
        lin_stretch inside = stops_inside(across, offset);
        for (int stop = part->rows.first; stop < part->rows.end; stop++, line += across.stops) {
            int row = lin_slide_place(down, stop, offset_down);
            if (row < 0 || row >= down.image) continue;
            int64_t start = (int64_t)row * across.image + offset - across.padding;
            LIN_INDEPENDENT
            for (int64_t k = inside.first; k < inside.end; k++) {
                if (back)
                    channel[start + k * across.stride] += line[k];
                else
                    line[k] = channel[start + k * across.stride];
            }
        }
    }
}

static void make_patches(const lin_sliding *window, const strip *part)
{
    lin_tile patches = part->patches.tile;
    if (window->down.padding > 0 || window->across.padding > 0)
        memset(patches.data, 0, (size_t)(patches.rows * patches.cols) * sizeof(double));
    move_patches(window, part, false);
}

static void forward_task(void *shared, size_t task, int worker)
{
    const convolution *job = shared;
    strip part =
        strip_at(job, (int64_t)task / job->strips, (int)((int64_t)task % job->strips), worker);
    make_patches(&job->window, &part);
    lin_blas_multiply(job->blas, (lin_factor){job->filters, false}, part.patches,
                      part.responses.tile);
}

static void data_task(void *shared, size_t image, int worker)
{
    const convolution *job = shared;
    memset(job->images.data + (int64_t)image * job->images.stride, 0,
           (size_t)job->images.cols * sizeof(double));
    for (int index = 0; index < job->strips; index++) {
        strip part = strip_at(job, (int64_t)image, index, worker);
        lin_blas_multiply(job->blas, (lin_factor){job->filters, true}, part.responses,
                          part.patches.tile);
        move_patches(&job->window, &part, true);
    }
}

static void filters_task(void *shared, size_t group, int worker)
{
    const convolution *job = shared;
    lin_tile sum = lin_tile_over(job->partials.data + (int64_t)group * job->partials.stride,
                                 job->filters.rows, job->filters.cols);
    memset(sum.data, 0, (size_t)job->partials.cols * sizeof(double));
    for (int64_t image = (int64_t)group; image < job->images.rows; image += job->partials.rows) {
        for (int index = 0; index < job->strips; index++) {
            strip part = strip_at(job, image, index, worker);
            make_patches(&job->window, &part);
            lin_blas_add_product(job->blas, part.responses, (lin_factor){part.patches.tile, true},
                                 sum);
        }
    }
}

/* Completes a job that has its three parts. */
static lin_status prepare(lin_call *call, convolution *job, lin_error *err)
{
    job->blas = &((lin_cpu *)call->state)->blas;
    LIN_TRY(lin_blas_require(job->blas, &call->library_seconds, err));
    job->window = lin_sliding_of(call->params);
    int64_t rows = job->window.down.stops, cols = job->window.across.stops;
    int64_t stops = LIN_MAX(STRIP_CELLS / job->filters.cols, LEAST_STRIP_STOPS);
    job->strip_rows = (int)lin_parts(rows, lin_parts(rows, lin_parts(stops, cols)));
    job->strips = (int)lin_parts(rows, job->strip_rows);
    job->patch_cells = job->filters.cols * job->strip_rows * cols;

    void *space;
    size_t workers = (size_t)lin_threads_count(call->threads);
    LIN_TRY(call->scratch(call, workers * (size_t)job->patch_cells * sizeof(double), &space, err));
    job->patches = space;
    return LIN_OK;
}

static lin_status convolve(lin_call *call, lin_error *err)
{
    convolution job = {
        .images = call->inputs[0], .filters = call->inputs[1], .responses = call->output};
    LIN_TRY(prepare(call, &job, err));
    lin_parallel_for(call->threads, (size_t)(job.images.rows * job.strips), forward_task, &job);
    return LIN_OK;
}

static lin_status convolve_data(lin_call *call, lin_error *err)
{
    convolution job = {
        .images = call->output, .filters = call->inputs[1], .responses = call->inputs[0]};
    LIN_TRY(prepare(call, &job, err));
    lin_parallel_for(call->threads, (size_t)job.images.rows, data_task, &job);
    return LIN_OK;
}

static lin_status convolve_filters(lin_call *call, lin_error *err)
{
    convolution job = {
        .images = call->inputs[0], .filters = call->output, .responses = call->inputs[1]};
    LIN_TRY(prepare(call, &job, err));
    int64_t cells = job.filters.rows * job.filters.cols;
    int64_t groups =
        LIN_MAX(LIN_MIN(LIN_MIN(job.images.rows, MOST_PARTIALS), MOST_PARTIAL_CELLS / cells), 1);
    void *space;
    LIN_TRY(call->scratch(call, (size_t)(groups * cells) * sizeof(double), &space, err));
    job.partials = lin_tile_over(space, groups, cells);
    lin_parallel_for(call->threads, (size_t)groups, filters_task, &job);
    lin_fold_partials(call->threads, LIN_CELL_ADD, job.partials, call->output.data);
    return LIN_OK;
}

const lin_kernel lin_cpu_convolution_kernels[] = {
    {"convolve", convolve},
    {"convolve_data", convolve_data},
    {"convolve_filters", convolve_filters},
    {0},
};
