#include "trees/params_lists.h"

#include "base/guess.h"
#include "base/number.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Lists --------------------------------------------------------------------------------- */

typedef struct span {
    const char *begin, *end;
} span;

static int length_of(span text)
{
    return (int)(text.end - text.begin);
}

static bool equals(span text, const char *string)
{
    size_t length = (size_t)length_of(text);
    return strlen(string) == length && memcmp(text.begin, string, length) == 0;
}

static span trimmed(const char *begin, const char *end)
{
    while (begin < end && strchr(" \t\r\n", *begin))
        begin++;
    while (begin < end && strchr(" \t\r\n", end[-1]))
        end--;
    return (span){begin, end};
}

/* `pairs` is a run of opening and closing characters. */
static bool is_between(span text, const char *pairs)
{
    for (; length_of(text) >= 2 && *pairs; pairs += 2)
        if (text.begin[0] == pairs[0] && text.end[-1] == pairs[1]) return true;
    return false;
}

static bool is_list(span text)
{
    return is_between(text, "[](){}");
}

static bool is_quoted(span text)
{
    return is_between(text, "''\"\"");
}

static span unquoted(span text)
{
    return is_quoted(text) ? (span){text.begin + 1, text.end - 1} : text;
}

static span inside(span list)
{
    return is_list(list) ? trimmed(list.begin + 1, list.end - 1) : list;
}

/* A single item needs no brackets. */
static span items_of(const char *value)
{
    return inside(trimmed(value, value + strlen(value)));
}

/* Takes what comes before the next comma that is outside brackets and quotes. */
static bool next_item(span *rest, span *item)
{
    if (rest->begin == rest->end) return false;
    const char *at = rest->begin;
    char quote = 0;
    for (int depth = 0; at < rest->end && (*at != ',' || depth > 0 || quote); at++) {
        bool starts_word = at == rest->begin || strchr("[({, ", at[-1]);
        if (quote)
            quote = *at == quote ? 0 : quote;
        else if ((*at == '"' || *at == '\'') && starts_word)
            quote = *at;
        else
            depth += (strchr("[({", *at) != NULL) - (strchr("])}", *at) != NULL);
    }
    *item = trimmed(rest->begin, at);
    *rest = trimmed(at + (at < rest->end), rest->end);
    return true;
}

static lin_status refuse_item(const char *key, const char *wanted, span item, lin_error *err)
{
    return lin_fail(err, LIN_ERR_ARGUMENT, "%s takes %s, not '%.*s'", key, wanted, length_of(item),
                    item.begin);
}

/* ---- Quantiles and metrics ----------------------------------------------------------------- */

lin_status lin_set_quantiles(lin_tree_params *params, const char *key, const char *value,
                             lin_error *err)
{
    lin_loss loss = params->loss;
    loss.quantile_count = 0;
    for (span rest = items_of(value), item; next_item(&rest, &item);) {
        double quantile = 0;
        if (!lin_parse_double(item.begin, item.end, &quantile) || !(quantile >= 0 && quantile <= 1))
            return refuse_item(key, "numbers from 0 to 1", item, err);
        if (loss.quantile_count == LIN_MOST_QUANTILES)
            return lin_fail(err, LIN_ERR_ARGUMENT, "%s takes at most %d quantiles", key,
                            LIN_MOST_QUANTILES);
        if (loss.quantile_count > 0 && (float)quantile < loss.quantiles[loss.quantile_count - 1])
            return lin_fail(err, LIN_ERR_ARGUMENT, "%s must ascend, but is %s", key, value);
        loss.quantiles[loss.quantile_count++] = (float)quantile;
    }
    params->loss = loss;
    return LIN_OK;
}

static span metric_name(span typed)
{
    static const char *const aliases[][2] = {
        {"l1", "mae"},
        {"l2_root", "rmse"},
        {"binary_logloss", "logloss"},
        {"binary_error", "error"},
        {"multi_logloss", "mlogloss"},
        {"multi_error", "merror"},
        {"average_precision", "aucpr"},
    };
    for (size_t i = 0; i < LIN_COUNT(aliases); i++)
        if (equals(typed, aliases[i][0])) return items_of(aliases[i][1]);
    return typed;
}

lin_status lin_set_metrics(lin_tree_params *params, const char *key, const char *value,
                           lin_error *err)
{
    char metrics[LIN_MOST_METRICS][LIN_METRIC_NAME_SIZE] = {0};
    int count = 0;
    for (span rest = items_of(value), item; next_item(&rest, &item);) {
        span name = metric_name(unquoted(item));
        if (length_of(name) == 0 || length_of(name) >= LIN_METRIC_NAME_SIZE)
            return refuse_item(key, "names of metrics", item, err);
        if (count == LIN_MOST_METRICS)
            return lin_fail(err, LIN_ERR_ARGUMENT, "%s takes at most %d metrics", key,
                            LIN_MOST_METRICS);
        memcpy(metrics[count++], name.begin, (size_t)length_of(name));
    }
    memcpy(params->metrics, metrics, sizeof metrics);
    params->metric_count = count;
    return LIN_OK;
}

/* ---- Constraints. With NULL for `features` and `out`, a reader only checks the syntax. ------ */

typedef struct features {
    const lin_column *columns;
    int64_t count;
} features;

/* By an index from 0, or by name. Quotes make a number a name. */
static lin_status find_feature(const char *key, span item, const features *known, int64_t *out,
                               lin_error *err)
{
    if (lin_parse_integer(item.begin, item.end, out)) {
        if (*out >= 0 && *out < known->count) return LIN_OK;
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "%s names feature %" PRId64 ", but they are numbered from 0 to %" PRId64,
                        key, *out, known->count - 1);
    }
    span name = unquoted(item);
    char typed[256];
    snprintf(typed, sizeof typed, "%.*s", length_of(name), name.begin);
    lin_guess guess = {.typed = typed};
    for (*out = 0; known->columns && *out < known->count; ++*out) {
        const char *candidate = known->columns[*out].name;
        if (!candidate) continue;
        if (equals(name, candidate)) return LIN_OK;
        lin_consider(&guess, candidate);
    }
    return lin_fail(err, LIN_ERR_ARGUMENT, "%s names '%s', which is not a feature%s", key, typed,
                    guess.note);
}

/* [1,0,-1] for the first features, or [name:1,name:-1]. */
static lin_status read_monotone(const char *key, const char *value, const features *known,
                                int8_t *out, lin_error *err)
{
    int64_t position = 0;
    for (span rest = items_of(value), item; next_item(&rest, &item); position++) {
        const char *colon = memrchr(item.begin, ':', (size_t)length_of(item));
        span number = colon ? trimmed(colon + 1, item.end) : item;
        double direction = 0;
        if (!lin_parse_double(number.begin, number.end, &direction) ||
            (direction != -1 && direction != 0 && direction != 1))
            return refuse_item(key, "-1, 0 or 1 for each feature", item, err);
        if (!known) continue;

        int64_t feature = position;
        if (colon) LIN_TRY(find_feature(key, trimmed(item.begin, colon), known, &feature, err));
        if (feature >= known->count)
            return lin_fail(err, LIN_ERR_ARGUMENT,
                            "%s has more entries than the %" PRId64 " features", key, known->count);
        if (direction != 0 && known->columns && known->columns[feature].categorical)
            return lin_fail(err, LIN_ERR_ARGUMENT,
                            "%s constrains feature %" PRId64 ", whose categories have no order",
                            key, feature);
        out[feature] = (int8_t)direction;
    }
    return LIN_OK;
}

/* [[0,1],[name,name]] */
static lin_status read_interactions(const char *key, const char *value, const features *known,
                                    uint64_t *out, lin_error *err)
{
    int group = 0;
    for (span groups = items_of(value), list; next_item(&groups, &list); group++) {
        if (!is_list(list)) return refuse_item(key, "groups such as [[0,1],[2,3]]", list, err);
        if (group == LIN_MOST_INTERACTION_GROUPS)
            return lin_fail(err, LIN_ERR_ARGUMENT, "%s takes at most %d groups", key,
                            LIN_MOST_INTERACTION_GROUPS);
        for (span rest = inside(list), item; known && next_item(&rest, &item);) {
            int64_t feature = 0;
            LIN_TRY(find_feature(key, item, known, &feature, err));
            out[feature] |= UINT64_C(1) << group;
        }
    }
    return LIN_OK;
}

/* An empty list is kept as NULL. */
static lin_status keep_text(char **kept, const char *value, lin_error *err)
{
    bool empty = length_of(items_of(value)) == 0;
    char *copy = empty ? NULL : strdup(value);
    if (!empty && !copy) return lin_fail_memory(err);
    free(*kept);
    *kept = copy;
    return LIN_OK;
}

lin_status lin_set_monotone(lin_tree_params *params, const char *key, const char *value,
                            lin_error *err)
{
    LIN_TRY(read_monotone(key, value, NULL, NULL, err));
    return keep_text(&params->monotone_text, value, err);
}

lin_status lin_set_interactions(lin_tree_params *params, const char *key, const char *value,
                                lin_error *err)
{
    LIN_TRY(read_interactions(key, value, NULL, NULL, err));
    return keep_text(&params->interaction_text, value, err);
}

lin_status lin_resolve_constraints(lin_tree_params *params, const lin_column *columns,
                                   int64_t count, lin_error *err)
{
    const features known = {columns, count};
    if (params->monotone_text) {
        free(params->monotone);
        params->monotone_count = 0;
        params->monotone = calloc((size_t)count + 1, sizeof *params->monotone);
        if (!params->monotone) return lin_fail_memory(err);
        LIN_TRY(read_monotone("monotone_constraints", params->monotone_text, &known,
                              params->monotone, err));
        /* Trailing zeros go, so that a list of zeros is no constraint. */
        for (size_t i = 0; i < (size_t)count; i++)
            if (params->monotone[i]) params->monotone_count = i + 1;
    }
    if (params->interaction_text) {
        free(params->interaction_groups);
        params->interaction_count = 0;
        params->interaction_groups = calloc((size_t)count + 1, sizeof *params->interaction_groups);
        if (!params->interaction_groups) return lin_fail_memory(err);
        LIN_TRY(read_interactions("interaction_constraints", params->interaction_text, &known,
                                  params->interaction_groups, err));
        params->interaction_count = (size_t)count;
    }
    return LIN_OK;
}
