/* predict.h: the steps of a prediction. */
#ifndef LIN_TREES_PREDICT_H
#define LIN_TREES_PREDICT_H

#include "trees/model_state.h"

/* A model's nodes in one array, tree after tree, each in the order that the model has. */
struct lin_flat_model {
    void *nodes; /* NULL if the model does not fit the packed form */
    size_t node_size, node_count;
    int distance_shift;
    lin_tree_entry *trees;
    LIN_VECTOR(uint32_t) sets;
    int32_t slots;
    int32_t *slot_features; /* ascending */
};

/* The model keeps the result. Any thread may ask. */
LIN_CHECKED lin_status lin_model_flatten(const lin_model *model, lin_walk_form form,
                                         lin_threads *threads, const lin_flat_model **out,
                                         lin_error *err);

/* How a table's columns and categories become a model's. */
typedef struct lin_column_match {
    lin_slot_source *sources;
    LIN_VECTOR(lin_recoding) recodings;
} lin_column_match;

/* Free `out` on failure too. */
LIN_CHECKED lin_status lin_match_columns(const lin_model *model, const lin_flat_model *flat,
                                         const lin_table *table, lin_column_match *out,
                                         lin_error *err);
void lin_column_match_free(lin_column_match *match);

/* SHAP values of those trees, for a job on the host with exact nodes. */
LIN_CHECKED lin_status lin_shap(const lin_model *model, const lin_flat_model *flat,
                                const lin_tree_groups *groups, const lin_walk_job *job,
                                lin_threads *threads, lin_error *err);
/* Likewise, the number of the leaf that each row reaches in trees `first` to `end` - 1. */
void lin_find_leaves(const lin_flat_model *flat, size_t first, size_t end, const lin_walk_job *job,
                     lin_threads *threads);

#endif
