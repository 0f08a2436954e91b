/* model.h: a trained forest, Lineal's own or a peer's. Once built, any thread may read it. */
#ifndef LIN_TREES_MODEL_H
#define LIN_TREES_MODEL_H

#include "base/text.h"
#include "data/table.h"
#include "engine/engine.h"
#include "trees/params.h"

enum {
    LIN_MOST_MODEL_FEATURES = 1 << 28,
    LIN_MOST_MODEL_OUTPUTS = 1 << 20,
    LIN_MOST_MODEL_TREES = 1 << 30
};

/* In XGBoost's terms: x < threshold goes left, and a category in the set goes right. */
typedef struct lin_model_node {
    int32_t left, right; /* within the tree, whose root is 0; -1 at a leaf */
    int32_t feature;
    bool missing_left, categorical;
    bool zero_missing;             /* a zero goes where a missing value does; LightGBM's alone */
    double threshold;              /* -INFINITY parts missing values from all others */
    uint32_t set_start, set_count; /* ascending category codes, in the tree's `categories` */
    double value;                  /* the learning rate included; inner nodes have one too */
    double gain, cover;            /* cover is the sum of hessians */
} lin_model_node;

typedef struct lin_model_tree {
    int output;
    size_t node_count, category_count;
    lin_model_node *nodes;
    int32_t *categories;
} lin_model_tree;

/* Frees its arrays. */
void lin_model_tree_free(lin_model_tree *tree);

typedef struct lin_model lin_model;

/* The attribute that holds the `missing=` of a training, which prediction then applies too. */
#define LIN_MISSING_ATTRIBUTE "lineal_missing"

typedef struct lin_model_header {
    lin_loss loss;
    int outputs;
    int32_t feature_count;
    const lin_column *columns; /* or NULL */
    const float *base_scores;  /* one for each output, in the output's space */
} lin_model_header;

/* These copy what they are given. A round adds one tree for each output, in order. */
LIN_CHECKED lin_status lin_model_new(const lin_model_header *header, lin_model **out,
                                     lin_error *err);
LIN_CHECKED lin_status lin_model_add_tree(lin_model *model, const lin_model_tree *tree,
                                          lin_error *err);
/* Gives tree `index` its nodes and categories, which the caller frees, on failure too. */
typedef lin_status lin_tree_source_fn(const void *user, size_t index, lin_model_tree *tree,
                                      lin_error *err);
/* Gives a new model its trees, many at once. After a failure, it can only be freed. */
LIN_CHECKED lin_status lin_model_fill(lin_model *model, int rounds, lin_tree_source_fn *make,
                                      const void *user, lin_threads *threads, lin_error *err);
LIN_CHECKED lin_status lin_model_set_attribute(lin_model *model, const char *name,
                                               const char *value, lin_error *err);
/* Sets LIN_MISSING_ATTRIBUTE, unless `missing` is NaN. */
LIN_CHECKED lin_status lin_model_note_missing(lin_model *model, float missing, lin_error *err);
void lin_model_remove_attribute(lin_model *model, const char *name);
/* NULL takes the name away. */
LIN_CHECKED lin_status lin_model_set_feature_name(lin_model *model, int32_t feature,
                                                  const char *name, lin_error *err);
/* Fails for a peer's model whose labels or margins mean what no objective of ours takes them to. */
LIN_CHECKED lin_status lin_model_check_trainable(const lin_model *model, lin_error *err);
/* A copy of `start` with the trees of `more` after its own, their categories matched by name.
 * The objective's settings become those of `more`. */
LIN_CHECKED lin_status lin_model_extend(const lin_model *start, const lin_model *more,
                                        lin_model **out, lin_error *err);

typedef struct lin_rounds {
    int first, end, step; /* within the model's; `step` is 1 or more */
} lin_rounds;

/* A copy with those rounds. Unless they are all, it loses best_iteration and best_score. */
LIN_CHECKED lin_status lin_model_slice(const lin_model *model, lin_rounds rounds, lin_model **out,
                                       lin_error *err);
void lin_model_free(lin_model *model);

const lin_model_header *lin_model_describe(const lin_model *model);
int lin_model_rounds(const lin_model *model);
size_t lin_model_trees_before(const lin_model *model, int round);
/* NULL if it has none of that name. */
const char *lin_model_attribute(const lin_model *model, const char *name);
/* Whether the file format itself writes an attribute of that name. */
bool lin_attribute_is_reserved(const char *name);
/* NULL past the last. */
const char *lin_model_attribute_name(const lin_model *model, size_t index);

typedef enum lin_model_format {
    LIN_XGBOOST_JSON,
    LIN_XGBOOST_UBJSON,
    LIN_LIGHTGBM_TEXT
} lin_model_format;

/* Tells the format by content. `name` is for messages. */
LIN_CHECKED lin_status lin_model_parse(const char *bytes, size_t size, const char *name,
                                       lin_model **out, lin_error *err);
/* The same of a file. One that is no model is refused by its first bytes. */
LIN_CHECKED lin_status lin_model_load(const char *path, lin_model **out, lin_error *err);
/* Names what the format cannot express. `warnings` gets a line for each thing that changes. */
LIN_CHECKED lin_status lin_model_write(const lin_model *model, lin_model_format format,
                                       lin_text *out, lin_text *warnings, lin_error *err);

typedef enum lin_prediction {
    LIN_PREDICT_VALUE,  /* [row][output], after the objective's transform */
    LIN_PREDICT_MARGIN, /* [row][output] */
    LIN_PREDICT_SHAP,   /* [row][output][feature_count + 1]; the last is the bias */
    LIN_PREDICT_LEAF    /* [row][tree]: the leaf's number among the tree's nodes */
} lin_prediction;

typedef struct lin_predicting {
    const lin_table *table; /* its columns are matched by name where both sides have names */
    lin_prediction kind;
    const float *base_margins; /* [row][output] on the host, or NULL; they replace the base score */
    int first_round, end_round; /* 0 and 0 for all */
    float *out;
    bool out_on_device; /* only with a table that is on the device */
} lin_predicting;

/* A margin of Lineal's or XGBoost's is a float32 sum: the base, then each tree in order. */
LIN_CHECKED lin_status lin_model_predict(lin_engine *engine, const lin_model *model,
                                         const lin_predicting *request, lin_error *err);

/* The objective's transform of [row][output], in place and on this thread. */
void lin_margins_to_values(const lin_loss *loss, int outputs, int64_t rows, float *margins);

typedef enum lin_importance {
    LIN_IMPORTANCE_GAIN,
    LIN_IMPORTANCE_TOTAL_GAIN,
    LIN_IMPORTANCE_COVER,
    LIN_IMPORTANCE_TOTAL_COVER,
    LIN_IMPORTANCE_WEIGHT
} lin_importance;

/* One for each feature. */
LIN_CHECKED lin_status lin_model_importance(const lin_model *model, lin_importance kind,
                                            double *out, lin_error *err);

typedef struct lin_feature_use {
    int32_t feature;
    double splits, total_gain, total_cover;
} lin_feature_use;

/* The features that some split uses, in order, however many others there are. The caller frees
 * *out. */
LIN_CHECKED lin_status lin_model_feature_uses(const lin_model *model, lin_feature_use **out,
                                              size_t *count, lin_error *err);

#endif
