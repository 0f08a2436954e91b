/* fit.h: one fold's rows on one engine, and the candidates that are fitted and scored on them. */
#ifndef LIN_SEARCH_FIT_H
#define LIN_SEARCH_FIT_H

#include "search/space.h"
#include "search/subset.h"

#include <stdatomic.h>

/* Start from `{0}`, with the first five members set. */
typedef struct lin_fitter {
    lin_engine *engine;
    const lin_data_set *data;
    lin_gathering gathering;
    const char *scoring; /* NULL if the caller scores */
    const atomic_bool *stopping;

    int fold;
    lin_row_list rows[LIN_FOLD_PARTS];
    lin_subset parts[LIN_FOLD_PARTS];
} lin_fitter;

/* A fit that diverges has no model and no predictions, and scores NaN. */
typedef struct lin_fit {
    size_t candidate;
    int fold, rounds;
    const lin_row_list *held_out; /* the fitter's */
    lin_model *model;
    float *predictions; /* [held-out row][output] */
    size_t bytes;
    double score;
} lin_fit;

/* Lets go of the fold before. */
LIN_CHECKED lin_status lin_fitter_load(lin_fitter *fitter, const lin_folds *folds, int fold,
                                       lin_error *err);
void lin_fitter_close(lin_fitter *fitter);

/* Free *out on failure too. */
LIN_CHECKED lin_status lin_fitter_fit(lin_fitter *fitter, const lin_candidates *candidates,
                                      size_t candidate, lin_fit *out, lin_error *err);
void lin_fit_free(lin_fit *fit);

#endif
