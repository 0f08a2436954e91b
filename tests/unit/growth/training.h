/* training.h: trains on samples, and looks into the models. */
#ifndef LIN_TESTS_GROWTH_TRAINING_H
#define LIN_TESTS_GROWTH_TRAINING_H

#include "sample.h"
#include "support/batches.h"
#include "support/check.h"

/* `open_device` is as for lin_engine_new. Warnings are dropped. */
lin_engine *engine_new(lin_settings settings, lin_plugin_open_fn *open_device);
/* On two threads of the CPU, and without reuse. */
lin_engine *plain_engine(void);
uint64_t boost_runs(lin_engine *engine, lin_side side);
/* Skips the test if there is no GPU. */
void require_cuda(void);
/* Opens the source, which the caller closes. */
lin_data_set in_batches(test_batches *source);

/* From "key=value key=value". The caller frees them. */
lin_tree_params params_of(const char *text, const sample *on);
/* Fills in the parameters and the training set of `training`. */
lin_status try_training(lin_engine *engine, const sample *on, const char *params,
                        lin_training training, lin_model **out, lin_error *err);
lin_model *train_with(lin_engine *engine, const sample *on, const char *params,
                      lin_training training);
lin_model *train(lin_engine *engine, const sample *on, const char *params);

size_t tree_count(const lin_model *model);
const lin_model_tree *tree_at(const lin_model *model, size_t index);
/* The child of an inner node that the row goes to. */
int32_t child_for(const lin_model_tree *tree, int32_t node, const float *row);
int32_t leaf_for(const lin_model_tree *tree, const float *row);
/* For each node. The caller frees them. */
int *depths_of(const lin_model_tree *tree);

/* Each prints where they first differ, after `what`. The second compares their files. */
bool same_trees(const lin_model *wanted, const lin_model *got, const char *what);
bool same_bytes(const lin_model *wanted, const lin_model *got, const char *what);

#endif
