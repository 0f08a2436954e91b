/* params.h: what decides a model, under XGBoost's names. */
#ifndef LIN_TREES_PARAMS_H
#define LIN_TREES_PARAMS_H

#include "base/hash.h"

typedef enum lin_objective {
    LIN_OBJECTIVE_SQUARED,     /* reg:squarederror */
    LIN_OBJECTIVE_SQUARED_LOG, /* reg:squaredlogerror */
    LIN_OBJECTIVE_ABSOLUTE,    /* reg:absoluteerror */
    LIN_OBJECTIVE_HUBER,       /* reg:pseudohubererror */
    LIN_OBJECTIVE_QUANTILE,    /* reg:quantileerror */
    LIN_OBJECTIVE_LOGISTIC,    /* reg:logistic */
    LIN_OBJECTIVE_BINARY,      /* binary:logistic */
    LIN_OBJECTIVE_LOGIT_RAW,   /* binary:logitraw */
    LIN_OBJECTIVE_SOFTPROB,    /* multi:softprob */
    LIN_OBJECTIVE_SOFTMAX,     /* multi:softmax */
    LIN_OBJECTIVE_POISSON,     /* count:poisson */
    LIN_OBJECTIVE_GAMMA,       /* reg:gamma */
    LIN_OBJECTIVE_TWEEDIE,     /* reg:tweedie */
    LIN_OBJECTIVE_PAIRWISE,    /* rank:pairwise */
    LIN_OBJECTIVE_NDCG,        /* rank:ndcg */
    LIN_OBJECTIVES
} lin_objective;

enum { LIN_MOST_QUANTILES = 256, LIN_MOST_METRICS = 16, LIN_METRIC_NAME_SIZE = 32 };
enum { LIN_MOST_INTERACTION_GROUPS = 64 };

/* The objective, and what it is given. A model keeps these. */
typedef struct lin_loss {
    lin_objective objective;
    int classes; /* of softmax; else 0 */
    double huber_slope, tweedie_power, scale_pos_weight;
    double poisson_step; /* max_delta_step, which also inflates the hessian */
    int quantile_count;
    float quantiles[LIN_MOST_QUANTILES];
    int pairs_per_sample; /* lambdarank_num_pair_per_sample */
} lin_loss;

/* Plain numbers, so that kernels can take them. 0 means no limit for max_*. */
typedef struct lin_growth_rules {
    double learning_rate, min_child_weight, gamma, lambda, alpha, max_delta_step;
    double subsample, colsample_bytree, colsample_bylevel, colsample_bynode;
    int32_t max_depth, max_leaves, min_child_samples, max_cat_to_onehot, max_cat_threshold;
    bool best_first;
    uint64_t seed;
} lin_growth_rules;

typedef struct lin_tree_params {
    lin_loss loss;
    lin_growth_rules growth;
    int max_bin;
    bool has_base_score;
    double base_score; /* in the output's space */
    int8_t *monotone;  /* -1, 0 or 1 for the first monotone_count features */
    size_t monotone_count;
    uint64_t *interaction_groups; /* for each feature, a bit for each group that holds it */
    size_t interaction_count;     /* 0 for no constraint; later features are in no group */

    /* These change no tree. */
    int rounds, early_stopping_rounds;
    int metric_count; /* 0 for the objective's default */
    char metrics[LIN_MOST_METRICS][LIN_METRIC_NAME_SIZE];
    int64_t page_rows; /* gpu_batch_nrows; 0 for the default */

    /* What params_text.h keeps until all keys and the columns are known. */
    unsigned given;
    char *monotone_text, *interaction_text;
} lin_tree_params;

/* XGBoost's defaults, with 100 rounds. */
lin_tree_params lin_tree_params_default(void);
void lin_tree_params_free(lin_tree_params *params);
/* Of all that changes a tree. */
lin_key lin_tree_params_key(const lin_tree_params *params);

#endif
