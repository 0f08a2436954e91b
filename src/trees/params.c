#include "trees/params.h"

#include <stdlib.h>

lin_tree_params lin_tree_params_default(void)
{
    return (lin_tree_params){
        .loss = {.objective = LIN_OBJECTIVE_SQUARED,
                 .huber_slope = 1,
                 .tweedie_power = 1.5,
                 .scale_pos_weight = 1,
                 .poisson_step = 0.7,
                 .pairs_per_sample = 32},
        .growth = {.learning_rate = 0.3,
                   .min_child_weight = 1,
                   .lambda = 1,
                   .subsample = 1,
                   .colsample_bytree = 1,
                   .colsample_bylevel = 1,
                   .colsample_bynode = 1,
                   .max_depth = 6,
                   .max_cat_to_onehot = 4,
                   .max_cat_threshold = 64},
        .max_bin = 256,
        .rounds = 100,
    };
}

void lin_tree_params_free(lin_tree_params *params)
{
    free(params->monotone);
    free(params->interaction_groups);
    free(params->monotone_text);
    free(params->interaction_text);
    *params = lin_tree_params_default();
}

lin_key lin_tree_params_key(const lin_tree_params *params)
{
    const lin_loss *loss = &params->loss;
    const lin_growth_rules *growth = &params->growth;
    /* Member by member, since padding holds anything. */
    const double numbers[] = {
        loss->objective,
        loss->classes,
        loss->huber_slope,
        loss->tweedie_power,
        loss->scale_pos_weight,
        loss->poisson_step,
        loss->quantile_count,
        loss->pairs_per_sample,
        growth->learning_rate,
        growth->min_child_weight,
        growth->gamma,
        growth->lambda,
        growth->alpha,
        growth->max_delta_step,
        growth->subsample,
        growth->colsample_bytree,
        growth->colsample_bylevel,
        growth->colsample_bynode,
        growth->max_depth,
        growth->max_leaves,
        growth->min_child_samples,
        growth->max_cat_to_onehot,
        growth->max_cat_threshold,
        growth->best_first,
        params->max_bin,
        params->has_base_score,
        params->has_base_score ? params->base_score : 0,
        (double)params->monotone_count,
        (double)params->interaction_count,
    };
    lin_key key = lin_hash(numbers, sizeof numbers);
    key = lin_hash_after(key, &growth->seed, sizeof growth->seed);
    key = lin_hash_after(key, loss->quantiles, (size_t)loss->quantile_count * sizeof(float));
    if (params->monotone_count) key = lin_hash_after(key, params->monotone, params->monotone_count);
    if (params->interaction_count)
        key = lin_hash_after(key, params->interaction_groups,
                             params->interaction_count * sizeof *params->interaction_groups);
    return key;
}
