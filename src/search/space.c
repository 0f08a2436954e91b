#include "search/space.h"

#include "base/number.h"
#include "trees/sampling.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CANDIDATES = 1 << 20 };

/* ---- Ranges -------------------------------------------------------------------------------- */

typedef struct range {
    double low, high;
    bool whole, logarithmic;
} range;

bool lin_is_range(const char *value)
{
    return value && *value != '[' && strstr(value, "..");
}

static lin_status parse_range(const char *key, const char *value, range *out, lin_error *err)
{
    const char *dots = strstr(value, ".."), *end = dots + strcspn(dots, ":");
    int64_t ignored = 0;
    out->logarithmic = strcmp(end, ":log") == 0;
    out->whole =
        lin_parse_integer(value, dots, &ignored) && lin_parse_integer(dots + 2, end, &ignored);
    if (!lin_parse_double(value, dots, &out->low) || !lin_parse_double(dots + 2, end, &out->high) ||
        (*end && !out->logarithmic) || !isfinite(out->high - out->low) || out->low > out->high)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "a range for %s must be LOW..HIGH or LOW..HIGH:log, not '%s'", key, value);
    if (out->logarithmic && out->low <= 0)
        return lin_fail(err, LIN_ERR_ARGUMENT, "the range %s=%s must start above 0", key, value);
    return LIN_OK;
}

/* `share` is from 0 to below 1. Six digits can be retyped, and hide the last bit of pow(). */
static void point_in(range span, double share, char text[LIN_NUMBER_TEXT_SIZE])
{
    double end = span.high + span.whole;
    double value = span.logarithmic ? exp(log(span.low) + share * (log(end) - log(span.low)))
                                    : span.low + share * (end - span.low);
    if (span.whole) {
        snprintf(text, LIN_NUMBER_TEXT_SIZE, "%.0f", floor(fmin(fmax(value, span.low), span.high)));
        return;
    }
    double scale = pow(10, 5 - floor(log10(fabs(value))));
    if (isfinite(scale)) value = round(value * scale) / scale;
    lin_format_double(fmin(fmax(value, span.low), span.high), text);
}

/* ---- Axes ---------------------------------------------------------------------------------- */

static lin_status try_value(const char *key, const char *value, lin_error *err)
{
    lin_tree_params params = lin_tree_params_default();
    lin_status status = lin_tree_params_set(&params, key, value, err);
    lin_tree_params_free(&params);
    return status;
}

static lin_status check_value(const char *key, const char *value, lin_error *err)
{
    if (!lin_is_range(value)) return value ? try_value(key, value, err) : LIN_OK;
    range span;
    LIN_TRY(parse_range(key, value, &span, err));
    const double shares[] = {0, 0.4321, 1};
    for (size_t i = 0; i < LIN_COUNT(shares); i++) {
        char text[LIN_NUMBER_TEXT_SIZE];
        point_in(span, shares[i], text);
        lin_status status = try_value(key, text, err);
        if (status != LIN_OK)
            return lin_fail(err, status, "in the range %s, %s", value, err->message);
    }
    return LIN_OK;
}

static void free_texts(char **texts, size_t count)
{
    for (size_t i = 0; texts && i < count; i++)
        free(texts[i]);
    free(texts);
}

static void free_axis(lin_axis *axis)
{
    free(axis->key);
    free_texts(axis->values, axis->count);
}

lin_status lin_space_vary(lin_space *space, const char *key, const char *const *values,
                          size_t count, lin_error *err)
{
    if (count == 0) return lin_fail(err, LIN_ERR_ARGUMENT, "%s has no values to try", key);
    for (size_t i = space->axes.count; !space->grid_ended && i-- > 0;) {
        const char *other = space->axes.items[i].key, *meant = lin_tree_params_name(key);
        if (strcmp(key, other) == 0)
            return lin_fail(err, LIN_ERR_ARGUMENT, "%s is given twice", key);
        if (meant && meant == lin_tree_params_name(other))
            return lin_fail(err, LIN_ERR_ARGUMENT,
                            "%s and %s are the same parameter; give only one", other, key);
        if (space->axes.items[i].starts_grid) break;
    }
    for (size_t i = 0; i < count; i++)
        LIN_TRY(check_value(key, values[i], err));

    lin_axis axis = {strdup(key), calloc(count, sizeof(char *)), count,
                     space->grid_ended || space->axes.count == 0};
    bool copied = axis.key && axis.values;
    for (size_t i = 0; copied && i < count; i++)
        if (values[i]) copied = (axis.values[i] = strdup(values[i])) != NULL;
    if (!copied || LIN_PUSH(&space->axes, axis, err) != LIN_OK) {
        free_axis(&axis);
        return lin_fail_memory(err);
    }
    space->grid_ended = false;
    return LIN_OK;
}

void lin_space_free(lin_space *space)
{
    for (size_t i = 0; i < space->axes.count; i++)
        free_axis(&space->axes.items[i]);
    free(space->axes.items);
    lin_tree_params_free(&space->base);
}

/* ---- Candidates ---------------------------------------------------------------------------- */

typedef struct grid {
    size_t first, end; /* axes */
    double points;
} grid;

static grid grid_at(const lin_space *space, size_t first)
{
    grid found = {first, first, 1};
    const lin_axis *axes = space->axes.items;
    while (found.end < space->axes.count && (found.end == first || !axes[found.end].starts_grid))
        found.points *= (double)axes[found.end++].count;
    return found;
}

static lin_status add_value(lin_candidate *candidate, const char *key, const char *value,
                            double share, lin_error *err)
{
    char drawn[LIN_NUMBER_TEXT_SIZE];
    if (!value) return LIN_OK;
    if (lin_is_range(value)) {
        range span;
        LIN_TRY(parse_range(key, value, &span, err));
        point_in(span, share, drawn);
        value = drawn;
    }
    size_t at = candidate->count++;
    candidate->keys[at] = strdup(key);
    candidate->values[at] = strdup(value);
    if (!candidate->keys[at] || !candidate->values[at]) return lin_fail_memory(err);
    return lin_tree_params_set(&candidate->params, key, value, err);
}

static double share_of(uint64_t key, uint64_t counter)
{
    return (double)(lin_mix(key, counter) >> 11) * 0x1p-53;
}

/* The point of that number, counting through all grids. With `luck`, just its grid counts, and each
 * value is drawn. */
static lin_status fill_candidate(const lin_space *space, double point, const uint64_t *luck,
                                 lin_candidate *out, lin_error *err)
{
    grid in = grid_at(space, 0);
    for (; point >= in.points && in.end < space->axes.count; in = grid_at(space, in.end))
        point -= in.points;
    out->keys = calloc(in.end - in.first + 1, sizeof *out->keys);
    out->values = calloc(in.end - in.first + 1, sizeof *out->values);
    LIN_TRY(lin_tree_params_copy(&space->base, &out->params, err));
    if (!out->keys || !out->values) return lin_fail_memory(err);
    for (size_t i = in.first; i < in.end; i++) {
        const lin_axis *axis = &space->axes.items[i];
        in.points /= (double)axis->count;
        uint64_t pick = luck ? lin_mix(*luck, 2 * i) : (uint64_t)(point / in.points);
        LIN_TRY(add_value(out, axis->key, axis->values[pick % axis->count],
                          luck ? share_of(*luck, 2 * i + 1) : 0, err));
    }
    return LIN_OK;
}

static const lin_axis *first_with_range(const lin_space *space)
{
    for (size_t i = 0; i < space->axes.count; i++)
        for (size_t k = 0; k < space->axes.items[i].count; k++)
            if (lin_is_range(space->axes.items[i].values[k])) return &space->axes.items[i];
    return NULL;
}

lin_status lin_list_candidates(const lin_space *space, int draws, uint64_t seed,
                               const lin_table *table, lin_candidates *out, lin_error *err)
{
    grid last = grid_at(space, 0);
    double points = last.points;
    while (last.end < space->axes.count) {
        last = grid_at(space, last.end);
        points += last.points;
    }
    const lin_axis *ranged = first_with_range(space);
    if (ranged && draws == 0)
        return lin_fail(err, LIN_ERR_ARGUMENT, "%s has a range, which needs a number of draws",
                        ranged->key);
    bool independent = draws > 0 && (ranged || points > INT32_MAX);
    double count = independent || (draws > 0 && draws < points) ? draws : points;
    if (count > MOST_CANDIDATES)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "there are %.0f candidates, and a search takes %d\nDraw some at random.",
                        count, MOST_CANDIDATES);

    for (int32_t i = 0; i < count; i++) {
        uint64_t luck = lin_mix(seed, (uint64_t)i);
        double point = independent      ? floor(share_of(~luck, 0) * points)
                       : count < points ? lin_shuffled(seed, i, (int32_t)points)
                                        : i;
        LIN_TRY(LIN_PUSH(out, (lin_candidate){0}, err));
        lin_candidate *candidate = &out->items[out->count - 1];
        LIN_TRY(fill_candidate(space, point, independent ? &luck : NULL, candidate, err));
        lin_status status =
            lin_tree_params_finish(&candidate->params, table->columns, table->cols, err);
        if (status != LIN_OK) return lin_blame_candidate(candidate, status, err);
    }
    return LIN_OK;
}

void lin_candidates_free(lin_candidates *candidates)
{
    for (size_t i = 0; i < candidates->count; i++) {
        lin_candidate *candidate = &candidates->items[i];
        lin_tree_params_free(&candidate->params);
        free_texts(candidate->keys, candidate->count);
        free_texts(candidate->values, candidate->count);
    }
    free(candidates->items);
    *candidates = (lin_candidates){0};
}

lin_status lin_blame_candidate(const lin_candidate *candidate, lin_status status, lin_error *err)
{
    if (candidate->count == 0 || status == LIN_ERR_CANCELLED) return status;
    lin_text text = {0};
    for (size_t i = 0; i < candidate->count; i++)
        lin_text_printf(&text, " %s=%s", candidate->keys[i], candidate->values[i]);
    lin_error_set(err, status, "with%s: %s", lin_text_string(&text), err->message);
    lin_text_free(&text);
    return status;
}
