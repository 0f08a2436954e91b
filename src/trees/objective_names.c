/* objective_names.c: the objectives and metrics by name, and which suit each other. */
#include "base/guess.h"
#include "base/number.h"
#include "trees/scorer.h"

#include <stdio.h>

enum { DEFAULT_TOP_RANKS = 32 };

static const lin_objective_row objectives[LIN_OBJECTIVES] = {
    [LIN_OBJECTIVE_SQUARED] = {"reg:squarederror",
                               "reg:linear regression regression_l2 l2 mse mean_squared_error rmse "
                               "l2_root root_mean_squared_error",
                               "rmse", LIN_OBJECTIVE_SQUARED, LIN_SCORE_AS_IS, LIN_LABELS_ANY},
    [LIN_OBJECTIVE_SQUARED_LOG] = {"reg:squaredlogerror", "", "rmsle", LIN_OBJECTIVE_SQUARED_LOG,
                                   LIN_SCORE_AS_IS, LIN_LABELS_ABOVE_MINUS_ONE},
    [LIN_OBJECTIVE_ABSOLUTE] = {"reg:absoluteerror", "regression_l1 l1 mae mean_absolute_error",
                                "mae", LIN_OBJECTIVE_ABSOLUTE, LIN_SCORE_AS_IS, LIN_LABELS_ANY},
    [LIN_OBJECTIVE_HUBER] = {"reg:pseudohubererror", "huber", "mphe", LIN_OBJECTIVE_HUBER,
                             LIN_SCORE_AS_IS, LIN_LABELS_ANY},
    [LIN_OBJECTIVE_QUANTILE] = {"reg:quantileerror", "quantile", "quantile", LIN_OBJECTIVE_QUANTILE,
                                LIN_SCORE_AS_IS, LIN_LABELS_ANY},
    [LIN_OBJECTIVE_LOGISTIC] = {"reg:logistic", "cross_entropy xentropy", "rmse",
                                LIN_OBJECTIVE_LOGISTIC, LIN_SCORE_SIGMOID, LIN_LABELS_UNIT},
    [LIN_OBJECTIVE_BINARY] = {"binary:logistic", "binary", "logloss", LIN_OBJECTIVE_LOGISTIC,
                              LIN_SCORE_SIGMOID, LIN_LABELS_UNIT},
    [LIN_OBJECTIVE_LOGIT_RAW] = {"binary:logitraw", "", "logloss", LIN_OBJECTIVE_LOGISTIC,
                                 LIN_SCORE_SIGMOID, LIN_LABELS_UNIT},
    [LIN_OBJECTIVE_SOFTPROB] = {"multi:softprob", "multiclass softmax", "mlogloss",
                                LIN_OBJECTIVE_SOFTPROB, LIN_SCORE_AS_IS, LIN_LABELS_CLASSES},
    [LIN_OBJECTIVE_SOFTMAX] = {"multi:softmax", "", "mlogloss", LIN_OBJECTIVE_SOFTPROB,
                               LIN_SCORE_AS_IS, LIN_LABELS_CLASSES},
    [LIN_OBJECTIVE_POISSON] = {"count:poisson", "poisson", "poisson-nloglik", LIN_OBJECTIVE_POISSON,
                               LIN_SCORE_EXP, LIN_LABELS_NOT_NEGATIVE},
    [LIN_OBJECTIVE_GAMMA] = {"reg:gamma", "gamma", "gamma-deviance", LIN_OBJECTIVE_GAMMA,
                             LIN_SCORE_EXP, LIN_LABELS_POSITIVE},
    [LIN_OBJECTIVE_TWEEDIE] = {"reg:tweedie", "tweedie", "tweedie-nloglik", LIN_OBJECTIVE_TWEEDIE,
                               LIN_SCORE_EXP, LIN_LABELS_NOT_NEGATIVE},
    [LIN_OBJECTIVE_PAIRWISE] = {"rank:pairwise", "", "ndcg", LIN_OBJECTIVE_PAIRWISE,
                                LIN_SCORE_AS_IS, LIN_LABELS_ANY},
    [LIN_OBJECTIVE_NDCG] = {"rank:ndcg", "lambdarank", "ndcg", LIN_OBJECTIVE_NDCG, LIN_SCORE_AS_IS,
                            LIN_LABELS_GRADES},
};

#define MEAN(range, kind) LIN_METRIC_MEAN, LIN_LABELS_##range, .term = (kind)
#define ROOT_MEAN(range, kind) LIN_METRIC_ROOT_MEAN, LIN_LABELS_##range, .term = (kind)
#define RANKED(family, range, kind) family, LIN_LABELS_##range, .term = LIN_TERMS, .ranked = (kind)

static const lin_metric metrics[] = {
    {"rmse", "l2_root root_mean_squared_error", ROOT_MEAN(ANY, LIN_TERM_SQUARED)},
    {"mse", "l2 mean_squared_error regression regression_l2", MEAN(ANY, LIN_TERM_SQUARED)},
    {"rmsle", "", ROOT_MEAN(ABOVE_MINUS_ONE, LIN_TERM_SQUARED_LOG)},
    {"mae", "l1 mean_absolute_error regression_l1", MEAN(ANY, LIN_TERM_ABSOLUTE)},
    {"mape", "mean_absolute_percentage_error", MEAN(ANY, LIN_TERM_RELATIVE)},
    {"mphe", "", MEAN(ANY, LIN_TERM_HUBER)},
    {"quantile", "", MEAN(ANY, LIN_TERM_PINBALL)},
    {"logloss", "binary_logloss binary cross_entropy xentropy", MEAN(UNIT, LIN_TERM_LOG_LOSS)},
    {"error", "binary_error", MEAN(UNIT, LIN_TERM_ERROR)},
    {"mlogloss", "multi_logloss multiclass softmax", MEAN(ANY, LIN_TERM_CLASS_LOSS)},
    {"merror", "multi_error", MEAN(ANY, LIN_TERM_CLASS_ERROR)},
    {"poisson-nloglik", "poisson", MEAN(NOT_NEGATIVE, LIN_TERM_POISSON)},
    {"gamma-deviance", "gamma_deviance", MEAN(NOT_NEGATIVE, LIN_TERM_GAMMA_DEVIANCE)},
    {"gamma-nloglik", "gamma", MEAN(NOT_NEGATIVE, LIN_TERM_GAMMA)},
    {"tweedie-nloglik", "tweedie", MEAN(NOT_NEGATIVE, LIN_TERM_TWEEDIE)},
    {"auc", "", RANKED(LIN_METRIC_CURVE, UNIT, LIN_QUERY_ROC)},
    {"aucpr", "", RANKED(LIN_METRIC_CURVE, UNIT, LIN_QUERY_PRECISION)},
    {"ndcg", "lambdarank", RANKED(LIN_METRIC_QUERIES, GRADES, LIN_QUERY_NDCG)},
    {"map", "mean_average_precision", RANKED(LIN_METRIC_QUERIES, ANY, LIN_QUERY_MAP)},
};

/* ---- Objectives ----------------------------------------------------------------------------- */

const lin_objective_row *lin_objective_row_of(lin_objective objective)
{
    return &objectives[objective];
}

const char *lin_objective_name(lin_objective objective)
{
    return objectives[objective].name;
}

bool lin_objective_find(const char *name, lin_objective *out)
{
    for (int i = 0; i < LIN_OBJECTIVES; i++) {
        if (!lin_is_among(objectives[i].name, name) && !lin_is_among(objectives[i].aliases, name))
            continue;
        *out = (lin_objective)i;
        return true;
    }
    return false;
}

bool lin_loss_has_classes(const lin_loss *loss)
{
    return objectives[loss->objective].labels == LIN_LABELS_CLASSES;
}

bool lin_loss_has_queries(const lin_loss *loss)
{
    return loss->objective == LIN_OBJECTIVE_PAIRWISE || loss->objective == LIN_OBJECTIVE_NDCG;
}

int lin_loss_top_ranks(const lin_loss *loss)
{
    return loss->pairs_per_sample > 0 ? loss->pairs_per_sample : DEFAULT_TOP_RANKS;
}

int lin_loss_outputs(const lin_loss *loss, int columns)
{
    if (lin_loss_has_classes(loss)) return loss->classes;
    return loss->objective == LIN_OBJECTIVE_QUANTILE ? loss->quantile_count : columns;
}

/* ---- Metrics -------------------------------------------------------------------------------- */

void lin_default_metric(const lin_loss *loss, char name[LIN_METRIC_NAME_SIZE])
{
    char parameter[LIN_NUMBER_TEXT_SIZE] = "";
    if (lin_loss_has_queries(loss))
        snprintf(parameter, sizeof parameter, "%d", lin_loss_top_ranks(loss));
    if (loss->objective == LIN_OBJECTIVE_TWEEDIE) {
        /* Six digits and no ".0", as XGBoost names it. */
        double power = LIN_MIN(rint(loss->tweedie_power * 1e5) / 1e5, 1.99999);
        size_t length = lin_format_double(power, parameter);
        if (power == 1) parameter[length - 2] = '\0';
    }
    snprintf(name, LIN_METRIC_NAME_SIZE, "%.16s%s%.12s", objectives[loss->objective].metric,
             parameter[0] ? "@" : "", parameter);
}

static lin_status find_metric(const char *name, size_t length, lin_metric *out, lin_error *err)
{
    char stem[2 * LIN_METRIC_NAME_SIZE];
    snprintf(stem, sizeof stem, "%.*s", (int)LIN_MIN(length, sizeof stem), name);
    lin_guess guess = {.typed = stem};
    for (size_t i = 0; i < LIN_COUNT(metrics); i++) {
        *out = metrics[i];
        if (lin_is_among(out->name, stem) || lin_is_among(out->aliases, stem)) return LIN_OK;
        lin_consider(&guess, out->name);
    }
    return lin_fail(err, LIN_ERR_ARGUMENT, "unknown metric '%.64s'%s", name, guess.note);
}

/* `text` is what follows the @, up to `end`, or NULL. */
static lin_status read_parameter(const lin_loss *loss, const char *name, const char *text,
                                 const char *end, lin_metric *metric, lin_error *err)
{
    double value = metric->term == LIN_TERM_HUBER     ? loss->huber_slope
                   : metric->term == LIN_TERM_TWEEDIE ? loss->tweedie_power
                   : metric->term == LIN_TERM_ERROR   ? 0.5
                                                      : 0;
    if (text && !lin_parse_double(text, end, &value)) value = NAN;
    const char *wanted = NULL;
    if (metric->term == LIN_TERM_ERROR) {
        if (!(fabs(value) <= FLT_MAX)) wanted = "a threshold after the @";
    } else if (metric->term == LIN_TERM_TWEEDIE) {
        if (!(value >= 1 && value < 2)) wanted = "a power of at least 1 and below 2 after an @";
    } else if (metric->family == LIN_METRIC_QUERIES) {
        if (text && !(value >= 1 && value <= UINT32_MAX && value == floor(value)))
            wanted = "a whole number of at least 1 after the @";
    } else if (text) {
        wanted = "no @";
    } else if (metric->term == LIN_TERM_HUBER && !(value > 0)) {
        wanted = "a huber_slope above 0";
    }
    metric->parameter = value;
    if (!wanted) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT, "the metric '%.64s' needs %s", name, wanted);
}

static lin_status check_suits(const lin_loss *loss, const lin_metric *metric, lin_error *err)
{
    bool of_classes = metric->term == LIN_TERM_CLASS_LOSS || metric->term == LIN_TERM_CLASS_ERROR;
    const char *advice = NULL;
    if (lin_loss_has_classes(loss) && !of_classes && metric->family != LIN_METRIC_CURVE)
        advice = "Use mlogloss, merror, auc or aucpr.";
    else if (of_classes && !lin_loss_has_classes(loss))
        advice =
            "It is for multi:softprob and multi:softmax. For two classes, use logloss or error.";
    else if (metric->term == LIN_TERM_PINBALL && loss->objective != LIN_OBJECTIVE_QUANTILE)
        advice = "It is for reg:quantileerror.";
    if (!advice) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT, "the metric %s does not suit the objective %s\n%s",
                    metric->name, lin_objective_name(loss->objective), advice);
}

lin_status lin_metric_parse(const lin_loss *loss, const char *name, lin_metric *out, lin_error *err)
{
    const char *end = name + strlen(name), *at = strchr(name, '@');
    bool strict = end > name && end[-1] == '-';
    end -= strict;
    LIN_TRY(find_metric(name, (size_t)((at ? at : end) - name), out, err));
    if (strict && out->family != LIN_METRIC_QUERIES)
        return lin_fail(err, LIN_ERR_ARGUMENT, "the metric '%.64s' cannot end in '-'", name);
    out->strict = strict;
    LIN_TRY(check_suits(loss, out, err));
    LIN_TRY(read_parameter(loss, name, at ? at + 1 : NULL, end, out, err));
    if (out->family != LIN_METRIC_CURVE) return LIN_OK;
    if (lin_loss_has_queries(loss)) out->family = LIN_METRIC_QUERIES;
    if (lin_loss_has_queries(loss) || lin_loss_has_classes(loss)) out->labels = LIN_LABELS_ANY;
    return LIN_OK;
}

lin_status lin_metric_check(const lin_loss *loss, const char *name, bool *maximise, lin_error *err)
{
    lin_metric metric;
    LIN_TRY(lin_metric_parse(loss, name, &metric, err));
    if (maximise)
        *maximise = metric.family == LIN_METRIC_CURVE || metric.family == LIN_METRIC_QUERIES;
    return LIN_OK;
}
