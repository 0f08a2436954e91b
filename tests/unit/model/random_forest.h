/* random_forest.h: random trees and rows, and the plainest way to predict with them. */
#ifndef LIN_TESTS_RANDOM_FOREST_H
#define LIN_TESTS_RANDOM_FOREST_H

#include "trees/model.h"

typedef struct forest_shape {
    int64_t rows;
    int features, rounds, outputs, depth;
    int stop_percent; /* of nodes that are leaves above that depth */
    bool categories;  /* in every third feature */
    lin_objective objective;
} forest_shape;

typedef struct random_forest {
    forest_shape shape;
    lin_model_tree *trees;
    lin_model *model;
    lin_table table; /* dense float32, with NaN, zeros of both signs and infinities */
} random_forest;

random_forest random_forest_new(forest_shape shape);
void random_forest_free(random_forest *forest);

/* The same cells without the zeros. */
lin_table sparse_copy(const lin_table *dense);
lin_table double_copy(const lin_table *dense);
void table_free(lin_table *table);

bool goes_right(const lin_model_tree *tree, const lin_model_node *node, float cell);
/* The caller frees them. */
float *plain_margins(const random_forest *forest, const float *base_margins, int first_round,
                     int end_round);

#endif
