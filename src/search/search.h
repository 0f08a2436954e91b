/* search.h: cross-validates candidates, ranks them, and fits the best to all rows.
 *
 * The findings depend on neither the device, the budgets, nor how many fits ran at once. */
#ifndef LIN_SEARCH_SEARCH_H
#define LIN_SEARCH_SEARCH_H

#include "search/cell_source.h"
#include "search/options.h"
#include "search/scoreboard.h"

typedef struct lin_searching {
    const lin_data_set *data;
    const lin_cell_source *source; /* of its cells, or NULL */
    const lin_space *space;
    lin_search_options options;
    const int64_t *groups;  /* an id for each row, or NULL */
    const lin_folds *folds; /* the caller's own, or NULL */
    bool refit;
    /* Or NULL. All give the same request and rows, and get the same findings. A rank scores and
     * reports its own fits. */
    lin_ranks *ranks;

    /* Both may be NULL, are called on the searching thread, and return false to end the search.
     * `score` sets the fit's score, where higher is better, and may take its model. `report` comes
     * after each fit, the refit included, and about ten times a second. */
    bool (*score)(void *user, lin_fit *fit);
    bool (*report)(void *user, size_t fits_done, size_t fits);
    void *user;
} lin_searching;

/* They belong to no engine. */
typedef struct lin_findings {
    lin_candidates candidates;
    lin_scoreboard board;
    lin_split_rule split;               /* LIN_SPLIT_AUTO for the caller's own folds */
    char scoring[LIN_METRIC_NAME_SIZE]; /* empty for the caller's own */
    int outputs;                        /* of the best candidate, as are the rest */
    float *out_of_fold;                 /* [row][output] */
    lin_model *model;                   /* of the refit, or NULL */
} lin_findings;

/* Free *out on failure too. */
LIN_CHECKED lin_status lin_cross_validate(lin_engine *engine, const lin_searching *request,
                                          lin_findings *out, lin_error *err);
void lin_findings_free(lin_findings *findings);

#endif
