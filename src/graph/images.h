/* images.h: the kernels of convolutional networks, and the geometry that back ends share.
 *
 * An image is a row: channel after channel, each row by row. So is a filter. All but `bias` have
 * the params lin_window_param, and the inputs' shapes give the number of channels and filters.
 *
 *   kernel            inputs          variant          result
 *   convolve          X, filters                       for each image, a channel for each filter
 *   convolve_data     dout, filters                    its gradient by X
 *   convolve_filters  X, dout                          its gradient by the filters
 *   pool              X               MAX or ADD       each window's largest cell, or its mean
 *   pool_backward     X, dout         the same         its gradient by X
 *   bias              X, column       ADD or MULTIPLY  each channel with its cell of the column
 *
 * Padding counts as 0 in a convolution and a mean, and is no candidate for the largest cell. */
#ifndef LIN_GRAPH_IMAGES_H
#define LIN_GRAPH_IMAGES_H

#include "graph/backend.h"
#include "graph/cell_math.h"

#include <float.h>

/* All are integers, in pairs: down, then across. */
typedef enum lin_window_param {
    LIN_WINDOW_IMAGE = 0,
    LIN_WINDOW_SIZE = 2,
    LIN_WINDOW_STRIDE = 4,
    LIN_WINDOW_PADDING = 6
} lin_window_param;

/* How a window moves along one axis of an image. */
typedef struct lin_slide {
    int image, size, stride, padding;
    int stops; /* and so the result's extent */
} lin_slide;

typedef struct lin_sliding {
    lin_slide down, across;
    int image_cells, cells, stops; /* of one channel, over both axes */
} lin_sliding;

static inline lin_slide lin_slide_of(const lin_param *params)
{
    lin_slide slide = {(int)params[LIN_WINDOW_IMAGE].integer, (int)params[LIN_WINDOW_SIZE].integer,
                       (int)params[LIN_WINDOW_STRIDE].integer,
                       (int)params[LIN_WINDOW_PADDING].integer, 0};
    slide.stops = (slide.image + 2 * slide.padding - slide.size) / slide.stride + 1;
    return slide;
}

/* Of params that a shape rule has passed. */
static inline lin_sliding lin_sliding_of(const lin_param *params)
{
    lin_slide down = lin_slide_of(params), across = lin_slide_of(params + 1);
    lin_sliding window = {down, across, down.image * across.image, down.size * across.size,
                          down.stops * across.stops};
    return window;
}

/* [first, end), which may be empty. */
typedef struct lin_stretch {
    int first, end;
} lin_stretch;

/* The place in the image of a window's cell `offset` at a stop. Padding lies outside it. */
LIN_PORTABLE int lin_slide_place(lin_slide slide, int stop, int offset)
{
    return stop * slide.stride - slide.padding + offset;
}

/* The places that the window covers at a stop. */
LIN_PORTABLE lin_stretch lin_slide_covered(lin_slide slide, int stop)
{
    int first = lin_slide_place(slide, stop, 0);
    lin_stretch covered = {LIN_MAX(first, 0), LIN_MIN(first + slide.size, slide.image)};
    return covered;
}

/* The stops at which the window covers a place. */
LIN_PORTABLE lin_stretch lin_slide_covering(lin_slide slide, int place)
{
    int padded = place + slide.padding;
    lin_stretch stops = {padded < slide.size ? 0 : (padded - slide.size) / slide.stride + 1,
                         LIN_MIN(padded / slide.stride + 1, slide.stops)};
    return stops;
}

/* One cell of `pool`. */
LIN_PORTABLE double lin_pool(const lin_sliding *window, lin_cell_fn fn, const double *channel,
                             int down, int across)
{
    lin_stretch rows = lin_slide_covered(window->down, down);
    lin_stretch cols = lin_slide_covered(window->across, across);
    double result = fn == LIN_CELL_MAX ? -DBL_MAX : 0;
    for (int i = rows.first; i < rows.end; i++) {
        for (int j = cols.first; j < cols.end; j++) {
            double cell = channel[i * window->across.image + j];
            result = fn == LIN_CELL_MAX ? lin_cell(LIN_CELL_MAX, result, cell, 0) : result + cell;
        }
    }
    return fn == LIN_CELL_MAX ? result : result / window->cells;
}

/* Where in the channel a window's first largest number is, or -1 if none exceeds -infinity. */
LIN_PORTABLE int lin_pool_winner(const lin_sliding *window, const double *channel, int down,
                                 int across)
{
    lin_stretch rows = lin_slide_covered(window->down, down);
    lin_stretch cols = lin_slide_covered(window->across, across);
    double largest = -INFINITY;
    int winner = -1;
    for (int i = rows.first; i < rows.end; i++) {
        for (int j = cols.first; j < cols.end; j++) {
            int place = i * window->across.image + j;
            winner = channel[place] > largest ? place : winner;
            largest = channel[place] > largest ? channel[place] : largest;
        }
    }
    return winner;
}

#endif
