/* search.h: parameter searches that share their work. Programs include lineal.h. */
#ifndef LINEAL_SEARCH_H
#define LINEAL_SEARCH_H

#include "lineal/trainer.h"

LIN_BEGIN_C

/* It copies all that it is given, and belongs to one thread at a time. Free it before its context.
 */
typedef struct lin_search lin_search;

LIN_API LIN_CHECKED lin_status lin_search_new(lin_context *context, lin_search **out,
                                              lin_error *err);
LIN_API void lin_search_free(lin_search *search);

/* A parameter of every candidate, as in lin_trainer_set. */
LIN_API LIN_CHECKED lin_status lin_search_set(lin_search *search, const char *key,
                                              const char *value, lin_error *err);
/* Adds a key to the grid. Each of its values may also be a range to draw from ("2..9",
 * "0.01..1:log"), or NULL to leave the parameter alone. */
LIN_API LIN_CHECKED lin_status lin_search_vary(lin_search *search, const char *key,
                                               const char *const *values, size_t count,
                                               lin_error *err);
/* Keys that vary from now on make another grid. */
LIN_API void lin_search_end_grid(lin_search *search);
/* "folds", "split", "shuffle", "seed", "draws", "scoring" or "jobs"; docs/reference/search.md has
 * each. */
LIN_API LIN_CHECKED lin_status lin_search_set_option(lin_search *search, const char *key,
                                                     const char *value, lin_error *err);

/* An id for each row, so that no fold parts a group. NULL takes them away again. */
LIN_API LIN_CHECKED lin_status lin_search_set_groups(lin_search *search, const int64_t *groups,
                                                     int64_t rows, lin_error *err);
/* A fold of the caller's own, by row numbers from 0. With any, the search makes none. */
LIN_API LIN_CHECKED lin_status lin_search_add_fold(lin_search *search, const int64_t *training,
                                                   int64_t training_count, const int64_t *held_out,
                                                   int64_t held_out_count, lin_error *err);

/* Later versions may add members at the end of this and the other structs. */
typedef struct lin_fold_fit {
    size_t key_count; /* of those that vary */
    const char *const *keys, *const *values;
    int fold;
    const int32_t *held_out; /* rows, from 0 */
    int64_t held_out_count;
} lin_fold_fit;

/* Both are called on the thread that searches, and end the search with a result other than 0.
 * A scorer gets the fits in no fixed order, and frees each booster. Higher is better. */
typedef int lin_scorer_fn(void *user, const lin_fold_fit *fit, lin_booster *booster, double *score);
/* Comes after each fit, and about ten times a second. */
typedef int lin_search_progress_fn(void *user, size_t fits_done, size_t fits);

/* NULL means none. */
LIN_API void lin_search_set_scorer(lin_search *search, lin_scorer_fn *scorer, void *user);
LIN_API void lin_search_set_progress(lin_search *search, lin_search_progress_fn *progress,
                                     void *user);

typedef struct lin_search_row {
    size_t key_count; /* of those that vary */
    const char *const *keys, *const *values;
    size_t rank;            /* from 1; equal means share one, and NaN comes last */
    double mean, deviation; /* of the scores */
    const double *scores;   /* for each fold; NaN where training diverged */
    const int *rounds;      /* for each fold, after early stopping */
} lin_search_row;

typedef struct lin_search_result {
    size_t candidate_count, best;
    const lin_search_row *const *candidates; /* in the order of the grids, or of the draws */
    int fold_count;
    const char *scoring; /* NULL with a scorer */
    int higher_is_better;

    /* Of the best candidate. */
    int rounds; /* the mean of its folds', rounded, which the refit grows */
    int outputs;
    const float *out_of_fold; /* [row][output]: the mean of the folds that hold a row out, or NaN */
} lin_search_result;

/* *result lasts until the next run, or until the search is freed. Unless `refit` is NULL, it gets
 * the best candidate fitted to all rows, for the caller to free. */
LIN_API LIN_CHECKED lin_status lin_search_run(lin_search *search, const lin_dataset *dataset,
                                              const lin_search_result **result, lin_booster **refit,
                                              lin_error *err);

LIN_END_C

#endif
