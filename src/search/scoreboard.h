/* scoreboard.h: the scores of a search as they come in, its ranks, and the winner's predictions.
 *
 * Nothing in it depends on the order in which fits arrive. */
#ifndef LIN_SEARCH_SCOREBOARD_H
#define LIN_SEARCH_SCOREBOARD_H

#include "search/fit.h"

typedef struct lin_standing {
    int folds_done;
    double mean, deviation; /* NaN if any fold's score is */
    int rounds;             /* the mean of the folds', rounded */
    size_t rank;            /* from 1; equal means share one */
} lin_standing;

typedef struct lin_scoreboard {
    size_t count;
    int folds;
    bool maximise;
    lin_standing *standings;
    size_t best;   /* the first among equals; `count` until one is complete */
    size_t *order; /* best first */

    /* [candidate][fold] */
    double *scores;
    int *rounds;
    lin_buffer **predictions; /* only of those that may yet win */
} lin_scoreboard;

/* Free it on failure too. */
LIN_CHECKED lin_status lin_scoreboard_open(lin_scoreboard *board, size_t count, int folds,
                                           bool maximise, lin_error *err);
void lin_scoreboard_free(lin_scoreboard *board);

LIN_CHECKED lin_status lin_scoreboard_add(lin_scoreboard *board, lin_memory *memory,
                                          const lin_fit *fit, lin_error *err);
/* *out is one of a board's `predictions`. */
LIN_CHECKED lin_status lin_keep_predictions(lin_memory *memory, const void *predictions,
                                            size_t bytes, lin_buffer **out, lin_error *err);
/* Once all fits are in. */
void lin_scoreboard_rank(lin_scoreboard *board);
/* [row][output]: the mean over the folds that hold a row out, or NaN. The caller frees *out,
 * on failure too. */
LIN_CHECKED lin_status lin_scoreboard_out_of_fold(const lin_scoreboard *board,
                                                  const lin_folds *folds, int64_t rows, int outputs,
                                                  float **out, lin_error *err);
/* They belong to the engine, which the rest may outlive. */
void lin_scoreboard_drop_predictions(lin_scoreboard *board);

#endif
