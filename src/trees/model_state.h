/* model_state.h: the inside of a model, for the files that read, write and apply one. */
#ifndef LIN_TREES_MODEL_STATE_H
#define LIN_TREES_MODEL_STATE_H

#include "base/number.h"
#include "base/vector.h"
#include "trees/model.h"
#include "trees/predict_walk.h"

#include <stdatomic.h>

typedef enum lin_maker { LIN_BY_LINEAL, LIN_BY_XGBOOST, LIN_BY_LIGHTGBM } lin_maker;

typedef struct lin_attribute {
    char *name, *value;
} lin_attribute;

typedef struct lin_flat_model lin_flat_model;

/* Every tree is in breadth-first order, with right == left + 1, and no set is empty. Numbers are
 * float32 values unless the maker is LightGBM. */
struct lin_model {
    lin_model_header header; /* points to the next two */
    lin_column *columns;
    float *base_scores;

    lin_maker maker;
    size_t xgboost_trees; /* how many of the first trees read an absent entry as missing */
    lin_link link;
    double link_scale;    /* multiplies a margin before the link */
    bool averaged;        /* a margin is also divided by the number of rounds */
    char *peer_objective; /* the maker's words, where header.loss is only the nearest of ours */

    LIN_VECTOR(lin_model_tree) trees;
    LIN_VECTOR(size_t) round_ends;
    LIN_VECTOR(lin_attribute) attributes; /* sorted by name */

    _Atomic(lin_flat_model *) flat[LIN_WALK_FORMS]; /* made by the first prediction */
};

/* What a file says of a tree. Messages count trees and nodes from 0, as files do. */
typedef struct lin_tree_label {
    size_t number;
    size_t deleted_nodes; /* that pruning has left unreached */
} lin_tree_label;

/* model_check.c: all that walkers, writers and SHAP take on trust. No tree gets into a model
 * without this check. */
LIN_CHECKED lin_status lin_model_check_tree(const lin_model *model, const lin_model_tree *tree,
                                            lin_tree_label label, lin_error *err);
/* For a model that has been read whole. */
LIN_CHECKED lin_status lin_model_check_header(const lin_model *model, lin_error *err);

/* model_trees.c. These two check and copy a tree of any node order. */
LIN_CHECKED lin_status lin_model_append(lin_model *model, const lin_model_tree *tree,
                                        lin_error *err);
LIN_CHECKED lin_status lin_model_append_labelled(lin_model *model, const lin_model_tree *tree,
                                                 lin_tree_label label, lin_error *err);
LIN_CHECKED lin_status lin_model_end_round(lin_model *model, lin_error *err);

/* The numbers of some trees, by output and then in the model's order. */
typedef struct lin_tree_groups {
    int32_t *trees;
    int32_t *starts; /* outputs + 1 places in `trees` */
} lin_tree_groups;

/* Of trees `first` to `end` - 1. Free `out` on failure too. */
LIN_CHECKED lin_status lin_model_group_trees(const lin_model *model, size_t first, size_t end,
                                             lin_tree_groups *out, lin_error *err);
void lin_tree_groups_free(lin_tree_groups *groups);

/* model.c */
void lin_model_forget_best_round(lin_model *model);
/* Gives the model nameless numeric columns if it has none. */
LIN_CHECKED lin_status lin_model_need_columns(lin_model *model, lin_error *err);
/* Appends a category. `capacity` belongs to column->categories. */
LIN_CHECKED lin_status lin_model_add_category(lin_column *column, size_t *capacity,
                                              const char *name, size_t length, lin_error *err);
bool lin_columns_named(const lin_column *columns, int64_t count);
lin_link lin_link_of(const lin_loss *loss);
float lin_model_base_margin(const lin_model *model, int output);
/* The least float32 that is not below `value`. */
float lin_float_at_least(double value);
/* The least double that rounds to `threshold` or above. */
double lin_double_threshold(float threshold);

/* model_names.c: names in order, to be found exactly or as numbers ("3" is "3.0"). */
typedef struct lin_name_index {
    struct lin_indexed_name *names;
    lin_recoding *numbers; /* ascending; `to` is the name's position */
    size_t count, number_count;
} lin_name_index;

LIN_CHECKED lin_status lin_name_index_new(char *const *names, size_t count, lin_name_index *out,
                                          lin_error *err);
void lin_name_index_free(lin_name_index *index);
/* A name that is there twice, or NULL. */
const char *lin_repeated_name(const lin_name_index *index);
/* The name's position, or -1. */
int64_t lin_category_find(const lin_name_index *index, const char *name);
/* The same among a peer's, which were read as doubles unless they were text: so a long number is
 * rounded, and True is 1. */
int64_t lin_peer_category_find(const lin_name_index *index, const char *name);
bool lin_name_as_number(const char *name, double *out);
/* A whole number gets no point. */
void lin_number_as_name(double value, char name[LIN_NUMBER_TEXT_SIZE]);
/* Whether every category is an integer as it would be printed, so that numbers give them back. */
bool lin_has_integer_names(const lin_column *column);
bool lin_has_ascii_names(const lin_column *column);
/* For each of the model's features, the column that holds it. */
LIN_CHECKED lin_status lin_model_match_names(const lin_model *model, const lin_column *columns,
                                             int64_t count, int32_t *out, lin_error *err);

/* predict_flatten.c */
void lin_model_forget_flat_forms(lin_model *model);

/* The readers and writers. */
LIN_CHECKED lin_status lin_xgboost_read(const char *bytes, size_t size, lin_model **out,
                                        lin_error *err);
LIN_CHECKED lin_status lin_xgboost_write(const lin_model *model, bool binary, lin_text *out,
                                         lin_text *warnings, lin_error *err);
LIN_CHECKED lin_status lin_lightgbm_read(const char *bytes, size_t size, lin_model **out,
                                         lin_error *err);
LIN_CHECKED lin_status lin_lightgbm_write(const lin_model *model, lin_text *out, lin_text *warnings,
                                          lin_error *err);

/* Attributes that the XGBoost writer adds and the reader takes away. */
#define LIN_FORMAT_ATTRIBUTE "lineal_format"
#define LIN_FORMAT_VERSION "1"
#define LIN_XGBOOST_TREES_ATTRIBUTE "lineal_xgboost_trees"
#define LIN_LIGHTGBM_ATTRIBUTE "lineal_lightgbm"

#endif
