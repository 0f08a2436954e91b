#include "search/options.h"

#include "base/number.h"

#include <string.h>

enum { MOST_JOBS = 1024 };

static lin_status set_count(const char *key, const char *value, int least, int most, int *out,
                            lin_error *err)
{
    int64_t count = 0;
    if (!lin_parse_integer(value, value + strlen(value), &count) || count < least)
        return lin_fail(err, LIN_ERR_ARGUMENT, "%s must be a whole number from %d, not '%s'", key,
                        least, value);
    if (count > most) return lin_fail(err, LIN_ERR_ARGUMENT, "%s must be at most %d", key, most);
    *out = (int)count;
    return LIN_OK;
}

static lin_status set_split(lin_search_options *options, const char *value, lin_error *err)
{
    for (int rule = 0; lin_split_names[rule]; rule++) {
        if (strcmp(value, lin_split_names[rule]) != 0) continue;
        options->split = (lin_split_rule)rule;
        return LIN_OK;
    }
    return lin_fail(err, LIN_ERR_ARGUMENT,
                    "split must be auto, plain, stratified, grouped or time, not '%s'", value);
}

static lin_status set_shuffle(lin_search_options *options, const char *value, lin_error *err)
{
    if (strcmp(value, "true") != 0 && strcmp(value, "false") != 0)
        return lin_fail(err, LIN_ERR_ARGUMENT, "shuffle must be true or false, not '%s'", value);
    options->shuffle = *value == 't';
    return LIN_OK;
}

static lin_status set_seed(lin_search_options *options, const char *value, lin_error *err)
{
    int64_t seed = 0;
    if (!lin_parse_integer(value, value + strlen(value), &seed))
        return lin_fail(err, LIN_ERR_ARGUMENT, "the seed must be a whole number, not '%s'", value);
    options->seed = (uint64_t)seed;
    return LIN_OK;
}

static lin_status set_scoring(lin_search_options *options, const char *value, lin_error *err)
{
    if (strlen(value) >= sizeof options->scoring)
        return lin_fail(err, LIN_ERR_ARGUMENT, "unknown metric '%.64s'", value);
    memcpy(options->scoring, value, strlen(value) + 1);
    return LIN_OK;
}

lin_status lin_search_options_set(lin_search_options *options, const char *key, const char *value,
                                  lin_error *err)
{
    if (!strcmp(key, "folds")) return set_count(key, value, 2, INT32_MAX, &options->folds, err);
    if (!strcmp(key, "draws")) return set_count(key, value, 1, INT32_MAX, &options->draws, err);
    if (!strcmp(key, "jobs")) return set_count(key, value, 0, MOST_JOBS, &options->jobs, err);
    if (!strcmp(key, "split")) return set_split(options, value, err);
    if (!strcmp(key, "shuffle")) return set_shuffle(options, value, err);
    if (!strcmp(key, "seed")) return set_seed(options, value, err);
    if (!strcmp(key, "scoring")) return set_scoring(options, value, err);
    return lin_fail(err, LIN_ERR_ARGUMENT,
                    "a search has no option '%s'\n"
                    "It has folds, split, shuffle, seed, draws, scoring and jobs.",
                    key);
}
