/* objective_targets.c: refuses targets that an objective cannot learn. */
#include "trees/scorer.h"

#include "base/consensus.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_OUTPUTS = 65535 };

typedef struct bounds {
    float low, high;
    bool whole;
    const char *words;
} bounds;

static bounds bounds_of(lin_label_range range, int classes)
{
    switch (range) {
    case LIN_LABELS_ABOVE_MINUS_ONE:
        return (bounds){-1 + FLT_EPSILON / 2, FLT_MAX, false, "labels above -1"};
    case LIN_LABELS_UNIT: return (bounds){0, 1, false, "labels from 0 to 1"};
    case LIN_LABELS_NOT_NEGATIVE: return (bounds){0, FLT_MAX, false, "labels of 0 or more"};
    case LIN_LABELS_POSITIVE: return (bounds){FLT_TRUE_MIN, FLT_MAX, false, "labels above 0"};
    case LIN_LABELS_GRADES: return (bounds){0, LIN_TOP_GRADE, true, NULL};
    case LIN_LABELS_CLASSES:
        return (bounds){0, (float)((classes > 0 ? classes : MOST_OUTPUTS) - 1), true, NULL};
    default: return (bounds){-FLT_MAX, FLT_MAX, false, "finite values"};
    }
}

/* `noun` is what one of the values is called. `first` rows came before these. */
static lin_status check_values(const float *values, int64_t first, int64_t rows, int columns,
                               bounds allowed, const char *noun, const char *user, lin_error *err)
{
    int64_t count = rows * columns, i = 0;
    while (i < count && values[i] >= allowed.low && values[i] <= allowed.high &&
           (!allowed.whole || values[i] == (float)(int32_t)values[i]))
        i++;
    if (i == count) return LIN_OK;

    char place[96];
    int length =
        snprintf(place, sizeof place, "the %s in row %" PRId64, noun, first + i / columns + 1);
    if (columns > 1)
        snprintf(place + length, sizeof place - (size_t)length, ", column %d",
                 (int)(i % columns) + 1);
    if (!isfinite(values[i]))
        return lin_fail(err, LIN_ERR_ARGUMENT, "%s is %s", place,
                        isnan(values[i]) ? "NaN" : "infinite");
    if (allowed.whole)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "%s is %.7g, but %s needs whole numbers from 0 to %d", place, values[i],
                        user, (int)allowed.high);
    return lin_fail(err, LIN_ERR_ARGUMENT, "%s is %.7g, but %s needs %s", place, values[i], user,
                    allowed.words);
}

lin_status lin_labels_check(const lin_target_set *targets, lin_label_range range, int classes,
                            const char *user, lin_error *err)
{
    lin_targets part;
    for (int64_t first = 0; first < targets->all.rows; first += part.rows) {
        LIN_TRY(lin_target_part(targets, first, targets->all.rows, &part, err));
        LIN_TRY(check_values(part.labels, targets->first_row + first, part.rows, part.columns,
                             bounds_of(range, classes), "label", user, err));
    }
    return LIN_OK;
}

static lin_status count_classes(const lin_target_set *targets, int *classes, lin_error *err)
{
    float highest = 1;
    lin_targets part;
    for (int64_t first = 0; first < targets->all.rows; first += part.rows) {
        LIN_TRY(lin_target_part(targets, first, targets->all.rows, &part, err));
        for (int64_t row = 0; row < part.rows; row++)
            highest = LIN_MAX(highest, part.labels[row]);
    }
    int64_t count = (int64_t)highest + 1;
    LIN_TRY(lin_ranks_reduce(targets->ranks, LIN_COMBINE_MAX, &count, 1, err));
    *classes = (int)count;
    return LIN_OK;
}

static lin_status check_weights(const lin_target_set *targets, lin_error *err)
{
    const bounds allowed = {0, FLT_MAX, false, "weights that are not negative"};
    bool some_weight = false;
    lin_targets part;
    for (int64_t first = 0; first < targets->all.rows; first += part.rows) {
        LIN_TRY(lin_target_part(targets, first, targets->all.rows, &part, err));
        some_weight |= !part.weights;
        if (!part.weights) break;
        LIN_TRY(check_values(part.weights, targets->first_row + first, part.rows, 1, allowed,
                             "weight", "training", err));
        for (int64_t row = 0; !some_weight && row < part.rows; row++)
            some_weight = part.weights[row] > 0;
    }
    LIN_TRY(lin_ranks_any(targets->ranks, &some_weight, err));
    return some_weight ? LIN_OK : lin_fail(err, LIN_ERR_ARGUMENT, "all weights are zero");
}

static lin_status check_base_margins(const lin_target_set *targets, int outputs, lin_error *err)
{
    if (!lin_has_base_margins(targets) || targets->all.rows == 0) return LIN_OK;
    if (targets->all.margin_columns != outputs)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "the base margins need one column for each of the model's outputs: %d, "
                        "not %d",
                        outputs, targets->all.margin_columns);
    lin_targets part;
    for (int64_t first = 0; first < targets->all.rows; first += part.rows) {
        LIN_TRY(lin_target_part(targets, first, targets->all.rows, &part, err));
        LIN_TRY(check_values(part.base_margins, targets->first_row + first, part.rows, outputs,
                             bounds_of(LIN_LABELS_ANY, 0), "base margin", "training", err));
    }
    return LIN_OK;
}

static lin_status check_groups(const lin_targets *targets, lin_error *err)
{
    const int64_t *starts = targets->group_starts;
    if (!starts || targets->rows == 0) return LIN_OK;
    if (targets->group_count < 1 || starts[0] != 0)
        return lin_fail(err, LIN_ERR_SHAPE, "no query starts at the first row");
    for (int64_t query = 0; query < targets->group_count; query++)
        if (starts[query + 1] < starts[query])
            return lin_fail(err, LIN_ERR_SHAPE, "query %" PRId64 " has a negative size", query + 1);
    if (starts[targets->group_count] != targets->rows)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "the queries hold %" PRId64 " rows, but there are %" PRId64,
                        starts[targets->group_count], targets->rows);
    return LIN_OK;
}

static lin_status check_quantiles(const lin_loss *loss, lin_error *err)
{
    if (loss->quantile_count < 1 || loss->quantile_count > LIN_MOST_QUANTILES)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "reg:quantileerror needs from 1 to %d values of quantile_alpha",
                        LIN_MOST_QUANTILES);
    for (int i = 0; i < loss->quantile_count; i++) {
        float quantile = loss->quantiles[i];
        if (!(quantile >= 0 && quantile <= 1))
            return lin_fail(err, LIN_ERR_ARGUMENT, "quantile_alpha must be from 0 to 1, not %g",
                            quantile);
        if (i > 0 && quantile < loss->quantiles[i - 1])
            return lin_fail(err, LIN_ERR_ARGUMENT,
                            "quantile_alpha must ascend, as a row's predictions do, but %g "
                            "follows %g",
                            quantile, loss->quantiles[i - 1]);
    }
    return LIN_OK;
}

static lin_status check_loss(const lin_loss *loss, lin_error *err)
{
    if (loss->objective == LIN_OBJECTIVE_QUANTILE) return check_quantiles(loss, err);
    if (loss->objective == LIN_OBJECTIVE_HUBER &&
        !(loss->huber_slope >= FLT_MIN && loss->huber_slope <= FLT_MAX))
        return lin_fail(err, LIN_ERR_ARGUMENT, "huber_slope must be above 0, not %g",
                        loss->huber_slope);
    if (loss->objective == LIN_OBJECTIVE_TWEEDIE &&
        !(loss->tweedie_power >= 1 && loss->tweedie_power < 2))
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "tweedie_variance_power must be at least 1 and below 2, not %g",
                        loss->tweedie_power);
    if (lin_loss_has_classes(loss) && (loss->classes < 0 || loss->classes > MOST_OUTPUTS))
        return lin_fail(err, LIN_ERR_ARGUMENT, "num_class must be from 1 to %d, not %d",
                        MOST_OUTPUTS, loss->classes);
    return LIN_OK;
}

lin_status lin_sortable_check(int64_t rows, lin_error *err)
{
    if (rows <= INT32_MAX) return LIN_OK;
    return lin_fail(err, LIN_ERR_UNSUPPORTED, "cannot rank %" PRId64 " rows: the most is %d", rows,
                    INT32_MAX);
}

static lin_status check_shape(const lin_loss *loss, const lin_target_set *set, lin_error *err)
{
    const lin_targets *targets = &set->all;
    if (lin_total_rows(set) < 1) return lin_fail(err, LIN_ERR_SHAPE, "there are no rows");
    if (lin_loss_has_queries(loss)) LIN_TRY(lin_sortable_check(targets->rows, err));
    if (lin_loss_has_queries(loss) && set->ranks && !set->grouped)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "%s needs groups on several ranks, since one query cannot be divided",
                        lin_objective_name(loss->objective));
    if (!(targets->labels || set->labels || targets->rows == 0) || targets->columns < 1)
        return lin_fail(err, LIN_ERR_ARGUMENT, "there are no labels");
    bool single = lin_loss_has_classes(loss) || lin_loss_has_queries(loss) ||
                  loss->objective == LIN_OBJECTIVE_QUANTILE;
    int most = single ? 1 : MOST_OUTPUTS;
    if (targets->columns > most)
        return lin_fail(err, LIN_ERR_SHAPE, "the labels have %d columns, but %s takes at most %d",
                        targets->columns, lin_objective_name(loss->objective), most);
    return LIN_OK;
}

lin_status lin_target_set_check(lin_loss *loss, const lin_target_set *targets, int *outputs,
                                lin_error *err)
{
    const lin_objective_row *objective = lin_objective_row_of(loss->objective);
    LIN_TRY(check_loss(loss, err));
    LIN_TRY(check_shape(loss, targets, err));
    LIN_TRY(lin_labels_check(targets, objective->labels, loss->classes, objective->name, err));
    LIN_TRY(check_weights(targets, err));
    LIN_TRY(check_groups(&targets->all, err));
    if (lin_loss_has_classes(loss) && loss->classes == 0)
        LIN_TRY(count_classes(targets, &loss->classes, err));
    *outputs = lin_loss_outputs(loss, targets->all.columns);
    return check_base_margins(targets, *outputs, err);
}
