/* options.h: how a search is run, from key=value text. */
#ifndef LIN_SEARCH_OPTIONS_H
#define LIN_SEARCH_OPTIONS_H

#include "search/folds.h"
#include "trees/params.h"

typedef struct lin_search_options {
    lin_split_rule split;
    int folds, draws, jobs; /* 0 for the default */
    bool shuffle;
    uint64_t seed;                      /* of the shuffle and the draws */
    char scoring[LIN_METRIC_NAME_SIZE]; /* empty for the first candidate's last metric */
} lin_search_options;

/* Start from `{0}`. A failure changes nothing. */
LIN_CHECKED lin_status lin_search_options_set(lin_search_options *options, const char *key,
                                              const char *value, lin_error *err);

#endif
