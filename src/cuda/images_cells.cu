/* A gradient's cell gathers from the windows that cover it, so nothing is added atomically. */
#include "cuda/each_cell.cuh"
#include "cuda/images.h"

namespace
{

/* An index among planes that each have `cells` cells, in rows of `width`. */
struct spot {
    int plane, down, across;

    __device__ spot(int index, int cells, int width)
        : plane(index / cells), down(index % cells / width), across(index % width)
    {
    }
};

struct patch_cell {
    lin_sliding window;
    lin_tile images;

    __device__ double operator()(int row, int col) const
    {
        spot offset(row, window.cells, window.across.size),
            stop(col, window.stops, window.across.stops);
        int i = lin_slide_place(window.down, stop.down, offset.down);
        int j = lin_slide_place(window.across, stop.across, offset.across);
        if (i < 0 || i >= window.down.image || j < 0 || j >= window.across.image) return 0;
        return row_of(images,
                      stop.plane)[offset.plane * window.image_cells + i * window.across.image + j];
    }
};

struct patch_sum {
    lin_sliding window;
    lin_tile patches;

    __device__ double operator()(int image, int col) const
    {
        spot place(col, window.image_cells, window.across.image);
        lin_stretch rows = lin_slide_covering(window.down, place.down);
        lin_stretch cols = lin_slide_covering(window.across, place.across);
        double sum = 0;
        for (int i = rows.first; i < rows.end; i++) {
            int down = place.down - lin_slide_place(window.down, i, 0);
            for (int j = cols.first; j < cols.end; j++) {
                int across = place.across - lin_slide_place(window.across, j, 0);
                int cell = place.plane * window.cells + down * window.across.size + across;
                sum += row_of(patches, cell)[image * window.stops + i * window.across.stops + j];
            }
        }
        return sum;
    }
};

/* Exchanges the rows of a matrix with its blocks of `stops` columns, and so is its own inverse. */
struct exchanged {
    int stops;
    lin_tile from;

    __device__ double operator()(int row, int col) const
    {
        return row_of(from, col / stops)[row * stops + col % stops];
    }
};

enum pooling { LARGEST, MEAN, WINNER };

template <pooling kind> struct pooled {
    lin_sliding window;
    lin_tile x;

    __device__ double operator()(int image, int col) const
    {
        spot stop(col, window.stops, window.across.stops);
        const double *channel = row_of(x, image) + stop.plane * window.image_cells;
        return kind == WINNER ? lin_pool_winner(&window, channel, stop.down, stop.across)
                              : lin_pool(&window, kind == LARGEST ? LIN_CELL_MAX : LIN_CELL_ADD,
                                         channel, stop.down, stop.across);
    }
};

struct unpooled {
    lin_sliding window;
    lin_tile winners, gradient;

    __device__ double operator()(int image, int col) const
    {
        spot place(col, window.image_cells, window.across.image);
        lin_stretch rows = lin_slide_covering(window.down, place.down);
        lin_stretch cols = lin_slide_covering(window.across, place.across);
        double sum = 0;
        for (int i = rows.first; i < rows.end; i++) {
            for (int j = cols.first; j < cols.end; j++) {
                int stop = place.plane * window.stops + i * window.across.stops + j;
                if (!winners.data)
                    sum += row_of(gradient, image)[stop] / window.cells;
                else if (row_of(winners, image)[stop] == col % window.image_cells)
                    sum += row_of(gradient, image)[stop];
            }
        }
        return sum;
    }
};

struct biased {
    bool adds;
    int channel_cells;
    lin_tile x, bias;

    __device__ double operator()(int image, int col) const
    {
        double cell = row_of(x, image)[col], own = *row_of(bias, col / channel_cells);
        return adds ? cell + own : cell * own;
    }
};

} // namespace

cudaError_t lin_launch_patches(cudaStream_t stream, lin_sliding window, lin_tile images,
                               lin_tile patches)
{
    return launch_each_cell(stream, patch_cell{window, images}, patches);
}

cudaError_t lin_launch_unpatch(cudaStream_t stream, lin_sliding window, lin_tile patches,
                               lin_tile images)
{
    return launch_each_cell(stream, patch_sum{window, patches}, images);
}

cudaError_t lin_launch_exchange(cudaStream_t stream, int stops, lin_tile from, lin_tile to)
{
    return launch_each_cell(stream, exchanged{stops, from}, to);
}

cudaError_t lin_launch_pool(cudaStream_t stream, lin_sliding window, lin_cell_fn fn, lin_tile x,
                            lin_tile out)
{
    return fn == LIN_CELL_MAX ? launch_each_cell(stream, pooled<LARGEST>{window, x}, out)
                              : launch_each_cell(stream, pooled<MEAN>{window, x}, out);
}

cudaError_t lin_launch_pool_winners(cudaStream_t stream, lin_sliding window, lin_tile x,
                                    lin_tile out)
{
    return launch_each_cell(stream, pooled<WINNER>{window, x}, out);
}

cudaError_t lin_launch_unpool(cudaStream_t stream, lin_sliding window, lin_tile winners,
                              lin_tile gradient, lin_tile out)
{
    return launch_each_cell(stream, unpooled{window, winners, gradient}, out);
}

cudaError_t lin_launch_bias(cudaStream_t stream, lin_cell_fn fn, lin_tile x, lin_tile bias,
                            lin_tile out)
{
    return launch_each_cell(stream, biased{fn == LIN_CELL_ADD, (int)(x.cols / bias.rows), x, bias},
                            out);
}
