#include "trees/params_text.h"

#include "base/guess.h"
#include "base/number.h"
#include "trees/objective.h"
#include "trees/params_lists.h"
#include "trees/params_peers.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The bits of lin_tree_params.given. */
enum {
    GIVEN_OBJECTIVE = 1 << 0,
    GIVEN_DEPTH = 1 << 1,
    GIVEN_POLICY = 1 << 2,
    GIVEN_NUM_LEAVES = 1 << 3,
    GIVEN_STEP = 1 << 4,
    GIVEN_POISSON_STEP = 1 << 5,
    GIVEN_BASE_SCORE = 1 << 6,
    GIVEN_BARE_ALPHA = 1 << 7,
    GIVEN_LIGHTGBMS_HUBER = 1 << 8,
    GIVEN_NO_BAGGING = 1 << 9,
};

/* ---- Values that are not plain numbers ----------------------------------------------------- */

static lin_status set_objective(lin_tree_params *params, const char *key, const char *value,
                                lin_error *err)
{
    lin_objective found = LIN_OBJECTIVE_SQUARED;
    if (lin_objective_find(value, &found)) {
        params->loss.objective = found;
        params->given &= ~(unsigned)GIVEN_LIGHTGBMS_HUBER;
        if (strcmp(value, "huber") == 0) params->given |= GIVEN_LIGHTGBMS_HUBER;
        return LIN_OK;
    }
    lin_guess guess = {.typed = value};
    for (int i = 0; i < LIN_OBJECTIVES; i++)
        lin_consider(&guess, lin_objective_name((lin_objective)i));
    lin_error_set(err, LIN_ERR_ARGUMENT, "there is no %s '%s'%s", key, value, guess.note);
    for (int i = 0; !guess.note[0] && i < LIN_OBJECTIVES; i++)
        lin_error_set(err, LIN_ERR_ARGUMENT, "%s%s%s", err->message,
                      i ? ", " : "\nThe objectives are ", lin_objective_name((lin_objective)i));
    return LIN_ERR_ARGUMENT;
}

static lin_status set_policy(lin_tree_params *params, const char *key, const char *value,
                             lin_error *err)
{
    bool best_first = strcmp(value, "lossguide") == 0;
    if (!best_first && strcmp(value, "depthwise") != 0)
        return lin_fail(err, LIN_ERR_ARGUMENT, "%s must be depthwise or lossguide, not '%s'", key,
                        value);
    params->growth.best_first = best_first;
    return LIN_OK;
}

static lin_status set_seed(lin_tree_params *params, const char *key, const char *value,
                           lin_error *err)
{
    int64_t seed = 0;
    const char *end = value + strlen(value);
    if (!lin_parse_integer(value, end, &seed)) {
        /* A seed that a script computes is a double, such as 8.0. */
        double number = 0;
        if (!lin_parse_double(value, end, &number) || number != floor(number) ||
            fabs(number) > 0x1p53)
            return lin_fail(err, LIN_ERR_ARGUMENT, "%s must be a whole number, not '%s'", key,
                            value);
        seed = (int64_t)number;
    }
    params->growth.seed = (uint64_t)seed;
    return LIN_OK;
}

/* LightGBM's default is 0, under which it samples no rows. */
static lin_status set_bagging(lin_tree_params *params, const char *key, const char *value,
                              lin_error *err)
{
    bool never = strcmp(value, "0") == 0;
    if (!never && strcmp(value, "1") != 0)
        return lin_fail(err, LIN_ERR_UNSUPPORTED,
                        "%s=%s is not supported\nRows are drawn in every round (1), or never (0).",
                        key, value);
    params->given &= ~(unsigned)GIVEN_NO_BAGGING;
    if (never) params->given |= GIVEN_NO_BAGGING;
    return LIN_OK;
}

/* ---- The keys ------------------------------------------------------------------------------ */

enum { MOST_NAMES = 8 };

typedef struct parameter {
    const char *names[MOST_NAMES]; /* XGBoost's first */
    enum { REAL, INT32, INT64, OTHER, FIXED, IDLE } kind;
    size_t offset;
    double least, most;
    bool above_least;
    lin_param_setter *set;
    const char *only[2]; /* of a FIXED key: the peers' names for the one way that Lineal has */
    unsigned given;
} parameter;

#define NUMBER(kind_, member, least_, most_)                                                       \
    .kind = (kind_), .offset = offsetof(lin_tree_params, member), .least = (least_), .most = (most_)
#define NOT_NEGATIVE(member) NUMBER(REAL, member, 0, FLT_MAX)
#define POSITIVE(member) NOT_NEGATIVE(member), .above_least = true
#define FRACTION(member) NUMBER(REAL, member, 0, 1), .above_least = true
#define COUNT(member, least_) NUMBER(INT32, member, least_, INT32_MAX)
#define SET_BY(function) .kind = OTHER, .set = (function)
#define ONLY(...) .kind = FIXED, .only = {__VA_ARGS__}

static const parameter parameters[] = {
    {{"objective", "objective_type", "application"},
     SET_BY(set_objective),
     .given = GIVEN_OBJECTIVE},
    {{"num_class", "num_classes"}, NUMBER(INT32, loss.classes, 0, UINT16_MAX)},
    {{"huber_slope"}, POSITIVE(loss.huber_slope)},
    {{"tweedie_variance_power"}, NUMBER(REAL, loss.tweedie_power, 1, 2)},
    {{"quantile_alpha"}, SET_BY(lin_set_quantiles)},
    {{"scale_pos_weight"}, NOT_NEGATIVE(loss.scale_pos_weight)},
    {{"poisson_max_delta_step"}, NOT_NEGATIVE(loss.poisson_step), .given = GIVEN_POISSON_STEP},
    {{"lambdarank_num_pair_per_sample", "lambdarank_truncation_level"},
     COUNT(loss.pairs_per_sample, 1)},
    {{"base_score"}, NUMBER(REAL, base_score, -FLT_MAX, FLT_MAX), .given = GIVEN_BASE_SCORE},

    {{"n_estimators", "num_boost_round", "num_round", "num_rounds", "nrounds", "num_iterations",
      "num_iteration", "num_trees"},
     COUNT(rounds, 0)},
    {{"learning_rate", "eta", "shrinkage_rate"}, NOT_NEGATIVE(growth.learning_rate)},
    {{"max_depth"}, COUNT(growth.max_depth, -1), .given = GIVEN_DEPTH},
    {{"max_leaves"}, COUNT(growth.max_leaves, 0)},
    {{"num_leaves", "num_leaf"}, COUNT(growth.max_leaves, 2), .given = GIVEN_NUM_LEAVES},
    {{"grow_policy"}, SET_BY(set_policy), .given = GIVEN_POLICY},
    {{"max_bin", "max_bins"}, NUMBER(INT32, max_bin, 2, 65536)},
    {{"min_child_weight", "min_sum_hessian_in_leaf", "min_sum_hessian", "min_hessian"},
     NOT_NEGATIVE(growth.min_child_weight)},
    {{"min_child_samples", "min_data_in_leaf", "min_data", "min_samples_leaf"},
     COUNT(growth.min_child_samples, 0)},
    {{"gamma", "min_split_loss", "min_gain_to_split", "min_split_gain"},
     NUMBER(REAL, growth.gamma, 0, DBL_MAX)},
    {{"reg_lambda", "lambda", "lambda_l2"}, NOT_NEGATIVE(growth.lambda)},
    {{"reg_alpha", "alpha", "lambda_l1"}, NOT_NEGATIVE(growth.alpha)},
    {{"max_delta_step", "max_leaf_output"},
     NOT_NEGATIVE(growth.max_delta_step),
     .given = GIVEN_STEP},
    {{"subsample", "bagging_fraction", "sub_row"}, FRACTION(growth.subsample)},
    {{"subsample_freq", "bagging_freq"}, SET_BY(set_bagging)},
    {{"colsample_bytree", "feature_fraction", "sub_feature"}, FRACTION(growth.colsample_bytree)},
    {{"colsample_bylevel"}, FRACTION(growth.colsample_bylevel)},
    {{"colsample_bynode", "feature_fraction_bynode"}, FRACTION(growth.colsample_bynode)},
    {{"max_cat_to_onehot"}, COUNT(growth.max_cat_to_onehot, 1)},
    {{"max_cat_threshold"}, COUNT(growth.max_cat_threshold, 1)},
    {{"monotone_constraints", "monotone_constraint"}, SET_BY(lin_set_monotone)},
    {{"interaction_constraints"}, SET_BY(lin_set_interactions)},
    {{"seed", "random_state", "random_seed"}, SET_BY(set_seed)},

    {{"eval_metric", "metric", "metrics"}, SET_BY(lin_set_metrics)},
    {{"early_stopping_rounds", "early_stopping_round", "early_stopping"},
     COUNT(early_stopping_rounds, 0)},
    {{"gpu_batch_nrows"}, NUMBER(INT64, page_rows, -1, INT32_MAX)},

    {{"booster", "boosting", "boosting_type"}, ONLY("gbtree", "gbdt")},
    {{"tree_method"}, ONLY("hist", "auto")},
    {{"sampling_method"}, ONLY("uniform")},
    {{"num_parallel_tree"}, ONLY("1")},
    {{"multi_strategy"}, ONLY("one_output_per_tree")},
    {{"lambdarank_pair_method"}, ONLY("topk")},
    {{"boost_from_average"}, ONLY("true", "1")},
    {{"use_missing"}, ONLY("true", "1")},
    {{"enable_categorical"}, ONLY("true", "1")},

    /* With these the peers tune their speed or their logs, so here they change nothing. */
    {{"force_col_wise"}, .kind = IDLE},
    {{"force_row_wise"}, .kind = IDLE},
    {{"deterministic"}, .kind = IDLE},
    {{"histogram_pool_size"}, .kind = IDLE},
    {{"metric_freq", "output_freq"}, .kind = IDLE},
    {{"verbosity", "verbose"}, .kind = IDLE},
    {{"silent"}, .kind = IDLE},
};

static const parameter *find(const char *key, lin_guess *guess)
{
    for (const parameter *row = parameters; row < parameters + LIN_COUNT(parameters); row++)
        for (int i = 0; i < MOST_NAMES && row->names[i]; i++) {
            if (strcmp(key, row->names[i]) == 0) return row;
            lin_consider(guess, row->names[i]);
        }
    return NULL;
}

static lin_status refuse_key(const char *key, const lin_guess *guess, lin_error *err)
{
    const char *advice = lin_advice_on_key(key);
    if (advice)
        return lin_fail(err, LIN_ERR_ARGUMENT, "there is no parameter '%s'\n%s", key, advice);
    return lin_fail(err, LIN_ERR_ARGUMENT, "there is no parameter '%s'%s", key, guess->note);
}

static lin_status refuse_number(const parameter *row, const char *key, const char *value,
                                lin_error *err)
{
    char from[48] = "", to[48] = "";
    if (row->least > -FLT_MAX)
        snprintf(from, sizeof from, " %s %.0f", row->above_least ? "above" : "from", row->least);
    double number = 0;
    bool too_great = lin_parse_double(value, value + strlen(value), &number) && number > row->most;
    if (row->most < INT32_MAX || (too_great && row->kind != REAL))
        snprintf(to, sizeof to, " up to %.0f", row->most);
    return lin_fail(err, LIN_ERR_ARGUMENT, "%s must be a %s number%s%s, not '%s'", key,
                    row->kind == REAL ? "finite" : "whole", from, to, value);
}

static lin_status set_number(lin_tree_params *params, const parameter *row, const char *key,
                             const char *value, lin_error *err)
{
    double number = 0;
    if (!lin_parse_double(value, value + strlen(value), &number) ||
        !(number >= row->least && number <= row->most) ||
        (row->above_least && number == row->least) ||
        (row->kind != REAL && number != floor(number)))
        return refuse_number(row, key, value, err);

    void *member = (char *)params + row->offset;
    /* LightGBM's -1 for "no limit" is XGBoost's 0. */
    if (row->kind == INT32) *(int32_t *)member = (int32_t)fmax(number, 0);
    if (row->kind == INT64) *(int64_t *)member = (int64_t)fmax(number, 0);
    if (row->kind == REAL) *(double *)member = number;
    return LIN_OK;
}

static lin_status check_fixed(const parameter *row, const char *key, const char *value,
                              lin_error *err)
{
    for (size_t i = 0; i < LIN_COUNT(row->only) && row->only[i]; i++)
        if (strcasecmp(value, row->only[i]) == 0) return LIN_OK;
    return lin_fail(err, LIN_ERR_UNSUPPORTED, "%s=%s is not supported\nLineal has only %s=%s.", key,
                    value, key, row->only[0]);
}

lin_status lin_tree_params_set(lin_tree_params *params, const char *key, const char *value,
                               lin_error *err)
{
    lin_guess guess = {.typed = key};
    const parameter *row = find(key, &guess);
    if (!row) return refuse_key(key, &guess, err);
    if (row->kind == IDLE) return LIN_OK;
    if (row->kind == FIXED) return check_fixed(row, key, value, err);
    LIN_TRY(row->kind == OTHER ? row->set(params, key, value, err)
                               : set_number(params, row, key, value, err));
    params->given |= row->given;
    if (strcmp(key, "alpha") == 0) params->given |= GIVEN_BARE_ALPHA;
    return LIN_OK;
}

const char *lin_tree_params_name(const char *key)
{
    const parameter *row = find(key, &(lin_guess){.typed = key});
    return row ? row->names[0] : NULL;
}

bool lin_tree_params_has_objective(const lin_tree_params *params)
{
    return params->given & GIVEN_OBJECTIVE;
}

/* ---- Keys together ------------------------------------------------------------------------- */

static lin_status finish_loss(lin_tree_params *params, lin_error *err)
{
    lin_loss *loss = &params->loss;
    const char *name = lin_objective_name(loss->objective);
    /* No default, lest LightGBM's `alpha`, which is reg_alpha here, pass for the quantile. */
    if (loss->objective == LIN_OBJECTIVE_QUANTILE && loss->quantile_count == 0)
        return lin_fail(err, LIN_ERR_ARGUMENT, "%s needs quantile_alpha, such as 0.5 or [0.1,0.9]",
                        name);
    if ((params->given & GIVEN_LIGHTGBMS_HUBER) && (params->given & GIVEN_BARE_ALPHA))
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "with objective=huber, alpha has two meanings\nGive huber_slope for "
                        "LightGBM's, or reg_alpha for XGBoost's.");
    if (loss->objective != LIN_OBJECTIVE_QUANTILE && loss->quantile_count > 0)
        return lin_fail(err, LIN_ERR_ARGUMENT, "quantile_alpha is for %s, but the objective is %s",
                        lin_objective_name(LIN_OBJECTIVE_QUANTILE), name);

    bool softmax =
        loss->objective == LIN_OBJECTIVE_SOFTMAX || loss->objective == LIN_OBJECTIVE_SOFTPROB;
    if (!softmax && loss->classes > 1)
        return lin_fail(err, LIN_ERR_ARGUMENT, "num_class is for %s, but the objective is %s",
                        lin_objective_name(LIN_OBJECTIVE_SOFTPROB), name);
    if (!softmax) loss->classes = 0;

    /* XGBoost has one number for both jobs; LightGBM's own key only inflates the hessian. */
    if (loss->objective == LIN_OBJECTIVE_POISSON && !(params->given & GIVEN_POISSON_STEP)) {
        if (params->given & GIVEN_STEP) loss->poisson_step = params->growth.max_delta_step;
        params->growth.max_delta_step = loss->poisson_step;
    }
    return LIN_OK;
}

lin_status lin_tree_params_finish(lin_tree_params *params, const lin_column *columns, int64_t count,
                                  lin_error *err)
{
    if (params->given & GIVEN_NUM_LEAVES) {
        if (!(params->given & GIVEN_POLICY)) params->growth.best_first = true;
        if (!(params->given & GIVEN_DEPTH)) params->growth.max_depth = 0;
    }
    if (params->given & GIVEN_BASE_SCORE) params->has_base_score = true;
    if (params->given & GIVEN_NO_BAGGING) params->growth.subsample = 1;
    LIN_TRY(finish_loss(params, err));
    return lin_resolve_constraints(params, columns, count, err);
}

static void *copy_of(const void *bytes, size_t size, bool *failed)
{
    void *copy = size ? malloc(size) : NULL;
    if (copy) return memcpy(copy, bytes, size);
    *failed |= size > 0;
    return NULL;
}

static char *copy_of_text(const char *text, bool *failed)
{
    return text ? copy_of(text, strlen(text) + 1, failed) : NULL;
}

lin_status lin_tree_params_copy(const lin_tree_params *params, lin_tree_params *out, lin_error *err)
{
    bool failed = false;
    *out = *params;
    out->monotone = copy_of(params->monotone, params->monotone_count, &failed);
    out->interaction_groups =
        copy_of(params->interaction_groups, params->interaction_count * sizeof(uint64_t), &failed);
    out->monotone_text = copy_of_text(params->monotone_text, &failed);
    out->interaction_text = copy_of_text(params->interaction_text, &failed);
    return failed ? lin_fail_memory(err) : LIN_OK;
}
