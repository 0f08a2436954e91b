/* folds.h: which rows each fold trains on, and which it holds out. */
#ifndef LIN_SEARCH_FOLDS_H
#define LIN_SEARCH_FOLDS_H

#include "base/vector.h"
#include "data/table.h"

typedef LIN_VECTOR(int32_t) lin_row_list;

typedef enum lin_fold_part { LIN_TRAINING_ROWS, LIN_HELD_OUT_ROWS, LIN_FOLD_PARTS } lin_fold_part;

typedef enum lin_split_rule {
    LIN_SPLIT_AUTO,
    LIN_SPLIT_PLAIN,
    LIN_SPLIT_STRATIFIED,
    LIN_SPLIT_GROUPED,
    LIN_SPLIT_TIME
} lin_split_rule;

/* In the order above, up to a NULL. */
extern const char *const lin_split_names[];

typedef struct lin_splitting {
    lin_split_rule rule;
    int count;
    bool shuffle;
    uint64_t seed;
    const int64_t *groups; /* an id for each row, or NULL */
} lin_splitting;

/* Start from `{0}`. */
typedef struct lin_folds {
    int count;
    LIN_VECTOR(lin_row_list) given; /* [fold][part]; or, if there are none, these: */
    lin_split_rule rule;
    int64_t rows;
    int32_t *held_out_by; /* the fold of each row, or -1 */
} lin_folds;

/* A ranking query is never parted. `classes` says whether the labels are meant as such. */
LIN_CHECKED lin_status lin_folds_split(lin_folds *folds, const lin_splitting *splitting,
                                       const lin_targets *targets, bool classes, lin_error *err);
/* Copies a caller's fold. A failure changes nothing. */
LIN_CHECKED lin_status lin_folds_add(lin_folds *folds, const int64_t *const rows[LIN_FOLD_PARTS],
                                     const int64_t counts[LIN_FOLD_PARTS], lin_error *err);
LIN_CHECKED lin_status lin_folds_check_given(const lin_folds *folds, const lin_targets *targets,
                                             lin_error *err);
void lin_folds_free(lin_folds *folds);

/* Replaces what *out held. No part is empty. */
LIN_CHECKED lin_status lin_folds_list(const lin_folds *folds, int fold, lin_fold_part part,
                                      lin_row_list *out, lin_error *err);
/* Of targets that have queries. */
int64_t lin_query_of(const lin_targets *targets, int64_t row);

#endif
