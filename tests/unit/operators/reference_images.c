/* reference_images.c: convolution, pooling and biases. */
#include "reference.h"

#include <float.h>
#include <math.h>

typedef struct layer {
    int64_t images, channels, filters;
    int64_t window[LIN_MAX_PARAMS]; /* the params */
} layer;

static const layer layers[] = {
    {0, 2, 3, {4, 4, 2, 2, 1, 1, 0, 0}},
    {1, 1, 1, {1, 1, 1, 1, 1, 1, 0, 0}},
    {3, 2, 4, {7, 5, 3, 2, 1, 2, 1, 0}},
    {37, 3, 2, {6, 9, 2, 4, 3, 1, 2, 1}}, /* some windows are all padding */
    {2, 5, 1, {5, 4, 5, 4, 1, 1, 0, 0}},
    {2, 1, 3, {3, 2, 5, 6, 2, 7, 1, 3}},
    {2, 7, 2, {31, 29, 5, 5, 1, 1, 2, 2}}, /* several strips of patches */
};

enum { HEIGHT, WIDTH, DOWN, ACROSS, STRIDE, PADDING = 6 };

static int64_t stops(const lin_param *window, int axis)
{
    return (window[axis].integer + 2 * window[PADDING + axis].integer -
            window[DOWN + axis].integer) /
               window[STRIDE + axis].integer +
           1;
}

typedef struct sizes {
    int64_t image, window, stops; /* cells of one channel */
} sizes;

static sizes sizes_of(const lin_param *window)
{
    return (sizes){window[HEIGHT].integer * window[WIDTH].integer,
                   window[DOWN].integer * window[ACROSS].integer,
                   stops(window, 0) * stops(window, 1)};
}

/* Where in a channel the window's `cell` lies at a `stop`, or -1 in the padding. */
static int64_t place_of(const lin_param *window, int64_t stop, int64_t cell)
{
    int64_t across = stops(window, 1), width = window[ACROSS].integer;
    int64_t i = stop / across * window[STRIDE].integer + cell / width - window[PADDING].integer;
    int64_t j =
        stop % across * window[STRIDE + 1].integer + cell % width - window[PADDING + 1].integer;
    return i < 0 || j < 0 || i >= window[HEIGHT].integer || j >= window[WIDTH].integer
               ? -1
               : i * window[WIDTH].integer + j;
}

typedef enum role { IMAGES, FILTERS, RESPONSES, POOLED } role;

static void add_layers(trial_list *list, role first, role second, flavour kind)
{
    for (size_t i = 0; i < 2 * LIN_COUNT(layers); i++) {
        const layer *of = &layers[i / 2];
        trial item = {0};
        for (int k = 0; k < LIN_MAX_PARAMS; k++)
            item.params[k].integer = of->window[k];
        sizes cells = sizes_of(item.params);
        layout how = i % 2 ? STRIDED : STACKED;
        const operand parts[] = {
            [IMAGES] = {of->images, of->channels * cells.image, kind, how},
            [FILTERS] = {of->filters, of->channels * cells.window, ORDINARY, how},
            [RESPONSES] = {of->images, of->filters * cells.stops, ORDINARY, how},
            [POOLED] = {of->images, of->channels * cells.stops, ORDINARY, how}};
        item.operands[0] = parts[first];
        item.operands[1] = parts[second];
        add_trial(list, item);
    }
}

/* ---- Convolutions -------------------------------------------------------------------------- */

static void forward_trials(trial_list *list)
{
    add_layers(list, IMAGES, FILTERS, ORDINARY);
}

static void data_trials(trial_list *list)
{
    add_layers(list, RESPONSES, FILTERS, ORDINARY);
}

static void filter_trials(trial_list *list)
{
    add_layers(list, IMAGES, RESPONSES, ORDINARY);
}

/* All three are one sum of triple products, differentiated by one of its parts. */
static answer convolve(const lin_param *window, matrix parts[3], role result)
{
    answer out = answer_new(parts[result].rows, parts[result].cols);
    parts[result] = out.value;
    sizes cells = sizes_of(window);
    for (int64_t n = 0; n < parts[IMAGES].rows; n++) {
        for (int64_t response = 0; response < parts[RESPONSES].cols; response++) {
            for (int64_t cell = 0; cell < parts[FILTERS].cols; cell++) {
                int64_t place = place_of(window, response % cells.stops, cell % cells.window);
                if (place < 0) continue;
                double *terms[] = {
                    [IMAGES] = at(parts[IMAGES], n, cell / cells.window * cells.image + place),
                    [FILTERS] = at(parts[FILTERS], response / cells.stops, cell),
                    [RESPONSES] = at(parts[RESPONSES], n, response)};
                *terms[result] += *terms[(result + 1) % 3] * *terms[(result + 2) % 3];
            }
        }
    }
    return answer_roughly(out, 1e-13);
}

static answer forward(const question *asked)
{
    matrix x = asked->inputs[0], filters = asked->inputs[1];
    matrix responses = {x.rows, filters.rows * sizes_of(asked->params).stops, NULL};
    return convolve(asked->params, (matrix[]){x, filters, responses}, RESPONSES);
}

static answer by_data(const question *asked)
{
    matrix responses = asked->inputs[0], filters = asked->inputs[1];
    sizes cells = sizes_of(asked->params);
    matrix x = {responses.rows, filters.cols / cells.window * cells.image, NULL};
    return convolve(asked->params, (matrix[]){x, filters, responses}, IMAGES);
}

static answer by_filters(const question *asked)
{
    matrix x = asked->inputs[0], responses = asked->inputs[1];
    sizes cells = sizes_of(asked->params);
    matrix filters = {responses.cols / cells.stops, x.cols / cells.image * cells.window, NULL};
    return convolve(asked->params, (matrix[]){x, filters, responses}, FILTERS);
}

/* ---- Pooling and biases -------------------------------------------------------------------- */

static void pool_trials(trial_list *list)
{
    add_layers(list, IMAGES, POOLED, HOSTILE);
}

static double pool_window(const question *asked, const double *channel, int64_t stop)
{
    bool largest = asked->reference->binary == reference_max;
    int64_t cells = sizes_of(asked->params).window;
    double result = largest ? -DBL_MAX : 0;
    for (int64_t cell = 0; cell < cells; cell++) {
        int64_t place = place_of(asked->params, stop, cell);
        if (place >= 0) result = asked->reference->binary(result, channel[place]);
    }
    return largest ? result : result / (double)cells;
}

static answer pool(const question *asked)
{
    matrix x = asked->inputs[0];
    sizes cells = sizes_of(asked->params);
    answer out = answer_new(x.rows, x.cols / cells.image * cells.stops);
    for (int64_t k = 0; k < matrix_count(out.value); k++)
        out.value.cells[k] =
            pool_window(asked, x.cells + k / cells.stops * cells.image, k % cells.stops);
    return out;
}

static answer unpool(const question *asked)
{
    matrix x = asked->inputs[0], gradient = asked->inputs[1];
    sizes cells = sizes_of(asked->params);
    answer out = answer_new(x.rows, x.cols);
    for (int64_t k = 0; k < matrix_count(gradient); k++) {
        int64_t channel = k / cells.stops * cells.image, winner = -1;
        for (int64_t cell = 0; cell < cells.window; cell++) {
            int64_t place = place_of(asked->params, k % cells.stops, cell);
            if (place < 0) continue;
            if (asked->reference->binary == reference_add)
                out.value.cells[channel + place] += gradient.cells[k] / (double)cells.window;
            else if (x.cells[channel + place] > (winner < 0 ? -INFINITY : x.cells[winner]))
                winner = channel + place;
        }
        if (winner >= 0) out.value.cells[winner] += gradient.cells[k];
    }
    return out;
}

static void bias_trials(trial_list *list)
{
    static const int64_t shapes[][3] = {{0, 2, 3}, {2, 3, 0},  {1, 1, 1},
                                        {5, 5, 1}, {3, 7, 33}, {70, 3, 401}};
    for (size_t i = 0; i < LIN_COUNT(shapes); i++)
        add_trial(list, (trial){.operands = {{shapes[i][0], shapes[i][1] * shapes[i][2], HOSTILE,
                                              i % 2 ? STACKED : STRIDED},
                                             {shapes[i][1], 1, ORDINARY, STRIDED}}});
}

static answer bias(const question *asked)
{
    matrix x = asked->inputs[0], own = asked->inputs[1];
    answer out = answer_new(x.rows, x.cols);
    for (int64_t k = 0; k < matrix_count(x); k++)
        out.value.cells[k] =
            asked->reference->binary(x.cells[k], own.cells[k % x.cols * own.rows / x.cols]);
    return out;
}

const reference image_references[] = {
    {"conv2d", forward_trials, .compute = forward},
    {"conv2d_backward_data", data_trials, .compute = by_data},
    {"conv2d_backward_filter", filter_trials, .compute = by_filters},
    {"max_pool", pool_trials, pool, .binary = reference_max},
    {"avg_pool", pool_trials, pool, .binary = reference_add},
    {"max_pool_backward", pool_trials, unpool, .binary = reference_max},
    {"avg_pool_backward", pool_trials, unpool, .binary = reference_add},
    {"bias_add", bias_trials, bias, .binary = reference_add},
    {"bias_multiply", bias_trials, bias, .binary = reference_multiply},
    {0},
};
