#include "trees/params_peers.h"

#include "base/guess.h"

typedef struct advice {
    const char *keys; /* with a space between each two */
    const char *sentence;
} advice;

static const advice known[] = {
    {"device device_type", "That is the option device (--device), and it changes no model."},
    {"nthread nthreads n_jobs num_thread num_threads threads",
     "That is the option threads (--threads), and it changes no model."},
    {"gpu_id n_gpus num_gpu gpu_device_id gpu_device_id_list gpu_platform_id",
     "The device names the GPUs, as in device=cuda:1 or device=cuda:0,1."},
    {"tree_learner num_machines machines machine_list_filename local_listen_port time_out "
     "pre_partition",
     "For several machines, see docs/clusters.md."},

    {"task config", "The command is 'lineal train' or 'lineal predict', and it reads no "
                    "configuration file; see docs/migrating.md."},
    {"data train train_data", "The data file comes first: lineal train DATA."},
    {"valid valid_data test test_data", "On the command line, that is --valid DATA."},
    {"output_model model_out model_output", "On the command line, that is -o MODEL."},
    {"output_result name_pred", "On the command line, that is 'lineal predict' with -o FILE."},
    {"input_model model_in model_input", "On the command line, that is --continue MODEL."},
    {"snapshot_freq save_period", "On the command line, --checkpoint FILE saves the rounds."},
    {"header has_header", "A header is detected; --header yes|no overrides that."},
    {"label label_column", "On the command line, that is --label COLUMN."},
    {"weight weight_column", "On the command line, that is --weight COLUMN."},
    {"group group_column query query_column", "On the command line, that is --group COLUMN."},
    {"ignore_column ignore_feature", "On the command line, that is --drop COLUMN."},
    {"categorical_feature categorical_column cat_feature cat_column",
     "Columns of text are categorical. --categorical COLUMN marks others, as feature_types does "
     "in Python."},

    {"is_unbalance unbalance class_weight", "Set scale_pos_weight, or give the rows weights."},
    {"bagging_seed feature_fraction_seed data_random_seed extra_seed drop_seed objective_seed",
     "The parameter seed decides all sampling."},
    {"eval_at ndcg_eval_at ndcg_at map_eval_at map_at",
     "The rank is part of the metric, as in eval_metric=ndcg@10."},
    {"first_metric_only", "Early stopping watches the last metric, so put that one last."},
    {"bin_construct_sample_cnt subsample_for_bin min_data_in_bin sketch_eps",
     "Cuts are exact quantiles of all rows, and only max_bin shapes them."},
    {"zero_as_missing", "missing=0 does that."},
    {"two_round is_enable_sparse enable_bundle feature_pre_filter precise_float_parser gpu_use_dp "
     "use_quantized_grad num_grad_quant_bins quant_train_renew_leaf stochastic_rounding",
     "Lineal chooses for itself how to read, store and sum the data, so leave it out."},

    {"data_sample_strategy pos_bagging_fraction neg_bagging_fraction bagging_by_query top_rate "
     "other_rate extra_trees early_stopping_min_delta linear_tree linear_lambda drop_rate "
     "max_drop skip_drop xgboost_dart_mode uniform_drop min_data_per_group cat_l2 cat_smooth "
     "top_k monotone_constraints_method monotone_penalty feature_contri forcedsplits_filename "
     "forcedbins_filename max_bin_by_feature refit_decay_rate cegb_tradeoff cegb_penalty_split "
     "cegb_penalty_feature_lazy cegb_penalty_feature_coupled path_smooth sigmoid reg_sqrt fair_c "
     "lambdarank_norm label_gain lambdarank_position_bias_regularization multi_error_top_k "
     "auc_mu_weights saved_feature_importance_type parser_config_file",
     "Lineal lacks that feature of LightGBM's."},
    {"updater refresh_leaf process_type feature_weights rate_drop one_drop sample_type "
     "normalize_type feature_selector lambdarank_unbiased lambdarank_bias_norm expectile_alpha "
     "aft_loss_distribution aft_loss_distribution_scale",
     "Lineal lacks that feature of XGBoost's."},
};

const char *lin_advice_on_key(const char *key)
{
    for (size_t i = 0; i < LIN_COUNT(known); i++)
        if (lin_is_among(known[i].keys, key)) return known[i].sentence;
    return NULL;
}
