#include "random_forest.h"

#include "support/check.h"
#include "trees/objective.h"

#include <float.h>
#include <math.h>

enum { CODES = 40, FAR_CODE = 100000 };

static void *zeros(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory) abort();
    return memory;
}

static int below(uint64_t *state, int limit)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (int)((*state >> 33) % (uint64_t)limit);
}

/* Few distinct values, so that cells often equal thresholds. */
static float random_number(uint64_t *state)
{
    static const float edges[] = {0.0F, -0.0F, INFINITY, -INFINITY, FLT_MAX, -FLT_MAX};
    if (below(state, 8) == 0) return edges[below(state, LIN_COUNT(edges))];
    return (float)(below(state, 41) - 20) / 7;
}

static float random_code(uint64_t *state)
{
    static const float edges[] = {-1, -0.0F, FAR_CODE, FAR_CODE + 1, 3e9F, 2.5F};
    return below(state, 6) == 0 ? edges[below(state, LIN_COUNT(edges))]
                                : (float)below(state, CODES);
}

static bool is_categorical(const forest_shape *shape, int64_t feature)
{
    return shape->categories && feature % 3 == 0;
}

/* Numbers the nodes depth first, which is not the model's order. */
static int32_t grow(const forest_shape *shape, lin_model_tree *tree, int depth, uint64_t *state)
{
    int32_t index = (int32_t)tree->node_count++;
    lin_model_node node = {.left = -1,
                           .right = -1,
                           .value = (float)(below(state, 2001) - 1000) / 3001,
                           .cover = 1 + below(state, 50)};
    if (depth < shape->depth && below(state, 100) >= shape->stop_percent) {
        node.feature = below(state, shape->features);
        node.missing_left = below(state, 2);
        node.categorical = is_categorical(shape, node.feature);
        node.threshold = random_number(state);
        node.gain = below(state, 100);
        node.set_start = (uint32_t)tree->category_count;
        int codes = node.categorical ? below(state, CODES) : 0;
        for (int code = 0; code < codes; code++)
            if (below(state, 2)) tree->categories[tree->category_count++] = code;
        if (node.categorical && below(state, 4) == 0)
            tree->categories[tree->category_count++] = FAR_CODE;
        node.set_count = (uint32_t)tree->category_count - node.set_start;
        node.left = grow(shape, tree, depth + 1, state);
        node.right = grow(shape, tree, depth + 1, state);
        node.cover = tree->nodes[node.left].cover + tree->nodes[node.right].cover;
    }
    tree->nodes[index] = node;
    return index;
}

random_forest random_forest_new(forest_shape shape)
{
    uint64_t state = (uint64_t)shape.rows * 1000 + (uint64_t)shape.features;
    random_forest forest = {
        .shape = shape,
        .trees = zeros((size_t)shape.rounds * (size_t)shape.outputs, sizeof(lin_model_tree))};
    float scores[] = {0.25F, 0.5F, 0.125F, 0.75F};
    lin_model_header header = {.loss.objective = shape.objective,
                               .outputs = shape.outputs,
                               .feature_count = shape.features,
                               .base_scores = scores};
    CHECK(lin_model_new(&header, &forest.model, &err));
    for (int i = 0; i < shape.rounds * shape.outputs; i++) {
        lin_model_tree *tree = &forest.trees[i];
        tree->output = i % shape.outputs;
        tree->nodes = zeros((size_t)2 << shape.depth, sizeof *tree->nodes);
        tree->categories =
            zeros(shape.categories ? (size_t)CODES << shape.depth : 0, sizeof(int32_t));
        grow(&shape, tree, 0, &state);
        CHECK(lin_model_add_tree(forest.model, tree, &err));
    }
    int64_t stride = shape.features + 1;
    float *cells = zeros((size_t)(shape.rows * stride), sizeof *cells);
    for (int64_t i = 0; i < shape.rows * stride; i++) {
        cells[i] = is_categorical(&shape, i % stride) ? random_code(&state) : random_number(&state);
        if (below(&state, 10) == 0) cells[i] = NAN;
    }
    forest.table = (lin_table){.rows = shape.rows,
                               .cols = shape.features,
                               .cells = cells,
                               .stride = stride,
                               .missing = NAN};
    return forest;
}

void random_forest_free(random_forest *forest)
{
    for (int i = 0; i < forest->shape.rounds * forest->shape.outputs; i++) {
        free(forest->trees[i].nodes);
        free(forest->trees[i].categories);
    }
    free(forest->trees);
    lin_model_free(forest->model);
    table_free(&forest->table);
}

lin_table sparse_copy(const lin_table *dense)
{
    size_t room = (size_t)(dense->rows * dense->cols), count = 0;
    float *values = zeros(room, sizeof *values);
    int32_t *indices = zeros(room, sizeof *indices);
    int64_t *starts = zeros((size_t)dense->rows, sizeof *starts);
    for (int64_t row = 0; row < dense->rows; row++) {
        for (int32_t col = 0; col < dense->cols; col++) {
            values[count] = ((const float *)dense->cells)[row * dense->stride + col];
            indices[count] = col;
            count += values[count] != 0;
        }
        starts[row + 1] = (int64_t)count;
    }
    return (lin_table){.rows = dense->rows,
                       .cols = dense->cols,
                       .cells = values,
                       .row_starts = starts,
                       .indices = indices,
                       .missing = NAN};
}

lin_table double_copy(const lin_table *dense)
{
    double *cells = zeros((size_t)(dense->rows * dense->stride), sizeof *cells);
    for (int64_t i = 0; i < dense->rows * dense->stride; i++) /* each still rounds to its float */
        cells[i] = ((const float *)dense->cells)[i] * (1 - 1e-9);
    lin_table copy = *dense;
    copy.cells = cells;
    copy.type = LIN_FLOAT64;
    return copy;
}

void table_free(lin_table *table)
{
    free((void *)table->cells);
    free((void *)table->row_starts);
    free((void *)table->indices);
}

bool goes_right(const lin_model_tree *tree, const lin_model_node *node, float cell)
{
    if (isnan(cell)) return !node->missing_left;
    if (!node->categorical) return cell >= node->threshold;
    for (uint32_t i = 0; i < node->set_count; i++)
        if ((float)tree->categories[node->set_start + i] == floorf(cell)) return true;
    return false;
}

float *plain_margins(const random_forest *forest, const float *base_margins, int first_round,
                     int end_round)
{
    const lin_model_header *header = lin_model_describe(forest->model);
    int outputs = header->outputs;
    float *margins = zeros((size_t)(forest->table.rows * outputs), sizeof *margins);
    for (int64_t i = 0; i < forest->table.rows * outputs; i++) {
        const float *cells =
            (const float *)forest->table.cells + i / outputs * forest->table.stride;
        margins[i] = base_margins ? base_margins[i]
                                  : lin_margin_of_base_score(&header->loss,
                                                             header->base_scores[i % outputs]);
        for (int round = first_round; round < end_round; round++) {
            const lin_model_tree *tree = &forest->trees[round * outputs + i % outputs];
            const lin_model_node *node = tree->nodes;
            while (node->left >= 0)
                node = &tree->nodes[goes_right(tree, node, cells[node->feature]) ? node->right
                                                                                 : node->left];
            margins[i] += (float)node->value;
        }
    }
    return margins;
}
