/* objective_targets.c: refuses targets that an objective cannot learn, and measures weights. */
#include "trees/scorer.h"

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

/* `noun` is what one of the values is called. */
static lin_status check_values(const float *values, int64_t rows, int columns, bounds allowed,
                               const char *noun, const char *user, lin_error *err)
{
    int64_t count = rows * columns, i = 0;
    while (i < count && values[i] >= allowed.low && values[i] <= allowed.high &&
           (!allowed.whole || values[i] == (float)(int32_t)values[i]))
        i++;
    if (i == count) return LIN_OK;

    char place[96];
    int length = snprintf(place, sizeof place, "the %s in row %" PRId64, noun, i / columns + 1);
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

lin_status lin_labels_check(const lin_targets *targets, lin_label_range range, int classes,
                            const char *user, lin_error *err)
{
    return check_values(targets->labels, targets->rows, targets->columns, bounds_of(range, classes),
                        "label", user, err);
}

static float largest_of(const float *values, int64_t count)
{
    float largest = 0;
    for (int64_t i = 0; i < count; i++)
        largest = LIN_MAX(largest, values[i]);
    return largest;
}

static lin_status check_weights(const lin_targets *targets, lin_error *err)
{
    if (!targets->weights) return LIN_OK;
    LIN_TRY(check_values(targets->weights, targets->rows, 1,
                         (bounds){0, FLT_MAX, false, "weights that are not negative"}, "weight",
                         "training", err));
    for (int64_t row = 0; row < targets->rows; row++)
        if (targets->weights[row] > 0) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT, "all weights are zero");
}

static lin_status check_groups(const lin_targets *targets, lin_error *err)
{
    const int64_t *starts = targets->group_starts;
    if (!starts) return LIN_OK;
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

static lin_status check_shape(const lin_loss *loss, const lin_targets *targets, lin_error *err)
{
    if (targets->rows < 1) return lin_fail(err, LIN_ERR_SHAPE, "there are no rows");
    if (lin_loss_has_queries(loss)) LIN_TRY(lin_sortable_check(targets->rows, err));
    if (!targets->labels || targets->columns < 1)
        return lin_fail(err, LIN_ERR_ARGUMENT, "there are no labels");
    bool single = lin_loss_has_classes(loss) || lin_loss_has_queries(loss) ||
                  loss->objective == LIN_OBJECTIVE_QUANTILE;
    int most = single ? 1 : MOST_OUTPUTS;
    if (targets->columns > most)
        return lin_fail(err, LIN_ERR_SHAPE, "the labels have %d columns, but %s takes at most %d",
                        targets->columns, lin_objective_name(loss->objective), most);
    return LIN_OK;
}

lin_status lin_targets_check(lin_loss *loss, const lin_targets *targets, int *outputs,
                             lin_error *err)
{
    const lin_objective_row *objective = lin_objective_row_of(loss->objective);
    LIN_TRY(check_loss(loss, err));
    LIN_TRY(check_shape(loss, targets, err));
    LIN_TRY(lin_labels_check(targets, objective->labels, loss->classes, objective->name, err));
    LIN_TRY(check_weights(targets, err));
    LIN_TRY(check_groups(targets, err));
    if (lin_loss_has_classes(loss) && loss->classes == 0) {
        int highest = (int)largest_of(targets->labels, targets->rows);
        loss->classes = LIN_MAX(highest + 1, 2);
    }
    *outputs = lin_loss_outputs(loss, targets->columns);

    if (!targets->base_margins) return LIN_OK;
    if (targets->margin_columns != *outputs)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "the base margins need one column for each of the model's outputs: %d, "
                        "not %d",
                        *outputs, targets->margin_columns);
    return check_values(targets->base_margins, targets->rows, *outputs,
                        bounds_of(LIN_LABELS_ANY, 0), "base margin", "training", err);
}

static double total_weight(const float *weights, int64_t count)
{
    if (!weights) return (double)count;
    double grid =
        lin_power_of_two(lin_grid_exponent(lin_term_magnitude(largest_of(weights, count))));
    lin_wide sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += (int64_t)(weights[i] * grid);
    return lin_double_of_wide(sum) / grid;
}

lin_weighting lin_weighting_of(const float *weights, int64_t count)
{
    /* One bit less than a term's grid, so that the total's rounding cannot matter. */
    int exponent = lin_grid_exponent(lin_term_magnitude(total_weight(weights, count))) - 1;
    lin_weighting weighting = {.weights = weights, .scale = lin_power_of_two(exponent)};
    if (!weights && count > 0) weighting.total = count * lin_weight_steps(&weighting, 0);
    for (int64_t i = 0; weights && i < count; i++)
        weighting.total += lin_weight_steps(&weighting, i);
    return weighting;
}
