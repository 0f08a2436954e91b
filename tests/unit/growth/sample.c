#include "sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { QUERY_ROWS = 23, TELLING_COLUMNS = 12 };

void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory) abort();
    return memory;
}

double uniform(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (double)(*state >> 11) * 0x1p-53;
}

static bool is_categorical(const sample_shape *shape, int col)
{
    return shape->categories > 0 && col % 3 == 0;
}

static float draw_cell(const sample_shape *shape, int col, uint64_t *state)
{
    if (uniform(state) < shape->zeros) return 0;
    if (col % 4 != 3 && uniform(state) < shape->missing) return NAN;
    double u = uniform(state);
    if (is_categorical(shape, col)) return (float)floor(u * shape->categories);
    if (col >= shape->cols - shape->flags) return u > 0.8;
    return (float)(2 * (shape->levels ? floor(u * shape->levels) / shape->levels : u) - 1);
}

/* Depends on columns all across the table, and on which of their cells are missing. */
static double draw_score(const sample_shape *shape, const float *row, uint64_t *state)
{
    double score = uniform(state) - 0.5, last = 1;
    int telling = shape->cols < TELLING_COLUMNS ? shape->cols : TELLING_COLUMNS;
    for (int k = 0; k < telling; k++) {
        int col = telling > 1 ? k * (shape->cols - 1) / (telling - 1) : 0;
        double x = isnan(row[col]) ? k % 3 - 1 : row[col];
        if (is_categorical(shape, col)) x = sin(7 * x);
        score += 0.5 * (k % 3 == 0 ? x : k % 3 == 1 ? sin(4 * x) : x * last);
        last = x;
    }
    return score;
}

static float label_of(label_kind kind, double score, int64_t row, uint64_t *state)
{
    switch (kind) {
    case NOISE_LABELS: return (float)uniform(state);
    case OUTLIER_LABELS: return row == 7 ? 1e6F : (float)score;
    case COUNT_LABELS: return (float)(1 + floor(exp(score)));
    case BINARY_LABELS: return score > 0;
    case CLASS_LABELS:
    case RANKED_LABELS: return (float)((score > -0.3) + (score > 0.4));
    default: return (float)score;
    }
}

static float draw_weight(weight_kind kind, uint64_t *state)
{
    double u = uniform(state);
    if (kind == HUGE_WEIGHTS) return u < 0.1 ? 1e8F : 1;
    return (float)(kind == WHOLE_WEIGHTS       ? 1 + floor(3 * u)
                   : kind == SOME_ZERO_WEIGHTS ? u > 0.3
                                               : pow(10, 6 * u - 4));
}

static void make_sparse(sample *made)
{
    size_t cells = (size_t)made->shape.rows * (size_t)made->shape.cols;
    made->stored = zeroed(cells, sizeof *made->stored);
    made->indices = zeroed(cells, sizeof *made->indices);
    made->row_starts = zeroed((size_t)made->shape.rows + 1, sizeof *made->row_starts);
    int64_t count = 0;
    for (int row = 0; row < made->shape.rows; row++) {
        for (int col = 0; col < made->shape.cols; col++) {
            made->stored[count] = sample_row(made, row)[col];
            made->indices[count] = col;
            count += made->stored[count] != 0;
        }
        made->row_starts[row + 1] = count;
    }
    made->data.table.cells = made->stored;
    made->data.table.indices = made->indices;
    made->data.table.row_starts = made->row_starts;
}

static void make_queries(sample *made)
{
    int count = (made->shape.rows + QUERY_ROWS - 1) / QUERY_ROWS;
    made->group_starts = zeroed((size_t)count + 1, sizeof *made->group_starts);
    for (int query = 1; query <= count; query++)
        made->group_starts[query] = query < count ? query * QUERY_ROWS : made->shape.rows;
    made->data.targets.group_starts = made->group_starts;
    made->data.targets.group_count = count;
}

static sample blank(sample_shape shape)
{
    size_t rows = (size_t)shape.rows, cols = (size_t)shape.cols;
    int targets = shape.labels == TWO_TARGETS ? 2 : 1;
    sample made = {.shape = shape,
                   .cells = zeroed(rows * cols, sizeof(float)),
                   .labels = zeroed(rows * (size_t)targets, sizeof(float)),
                   .weights = shape.weights ? zeroed(rows, sizeof(float)) : NULL,
                   .columns = shape.categories ? zeroed(cols, sizeof(lin_column)) : NULL};
    for (int col = 0; made.columns && col < shape.cols; col++)
        made.columns[col].categorical = is_categorical(&shape, col);
    made.data.table = (lin_table){.rows = shape.rows,
                                  .cols = shape.cols,
                                  .type = LIN_FLOAT32,
                                  .cells = made.cells,
                                  .stride = shape.cols,
                                  .missing = NAN,
                                  .columns = made.columns};
    made.data.targets = (lin_targets){
        .rows = shape.rows, .columns = targets, .labels = made.labels, .weights = made.weights};
    return made;
}

sample sample_new(sample_shape shape, uint64_t seed)
{
    sample made = blank(shape);
    uint64_t state = seed * UINT64_C(0x9E3779B97F4A7C15) + 1;
    int targets = made.data.targets.columns;
    for (int64_t row = 0; row < shape.rows; row++) {
        for (int col = 0; col < shape.cols; col++)
            made.cells[row * shape.cols + col] = draw_cell(&shape, col, &state);
        double score = draw_score(&shape, sample_row(&made, row), &state);
        made.labels[row * targets] = label_of(shape.labels, score, row, &state);
        if (targets > 1) made.labels[row * targets + 1] = (float)(score * score);
        if (made.weights) made.weights[row] = draw_weight(shape.weights, &state);
    }
    if (shape.zeros > 0) make_sparse(&made);
    if (shape.labels == RANKED_LABELS) make_queries(&made);
    return made;
}

sample sample_repeated(const sample *weighted)
{
    sample_shape shape = weighted->shape;
    shape.weights = NO_WEIGHTS;
    shape.rows = 0;
    for (int row = 0; row < weighted->shape.rows; row++)
        shape.rows += (int)weighted->weights[row];
    sample made = blank(shape);
    for (int64_t row = 0, next = 0; row < weighted->shape.rows; row++)
        for (int copy = 0; copy < (int)weighted->weights[row]; copy++, next++) {
            memcpy(made.cells + next * shape.cols, sample_row(weighted, row),
                   (size_t)shape.cols * sizeof(float));
            made.labels[next] = weighted->labels[row];
        }
    return made;
}

void sample_free(sample *made)
{
    free(made->cells);
    free(made->labels);
    free(made->weights);
    free(made->stored);
    free(made->row_starts);
    free(made->group_starts);
    free(made->indices);
    free(made->columns);
}
