/* batches.h: a table and its targets, a few rows at a time, so that they are never held whole. */
#ifndef LIN_DATA_BATCHES_H
#define LIN_DATA_BATCHES_H

#include "base/vector.h"
#include "data/table.h"

/* It may have no rows. Batches agree in their columns, their missing value and which targets they
 * have, but each has its own cell type, sparsity and categories. targets.group_starts is NULL. */
typedef struct lin_batch {
    lin_table table;
    lin_targets targets;    /* `labels` is NULL where there are none */
    const int64_t *queries; /* an id for each row, or NULL; a query's rows are consecutive */
} lin_batch;

/* Some of its rows, which it still owns. */
lin_batch lin_batch_rows(lin_batch batch, int64_t first, int64_t count);

typedef enum lin_rereading {
    LIN_REREAD_CHECKED, /* a later pass that gives other rows is an error */
    LIN_REREAD_TRUSTED, /* every pass gives the same rows */
    LIN_REREAD_NEVER    /* a pass is dear, so the first is copied for the others */
} lin_rereading;

typedef struct lin_batches {
    void *state;
    /* Comes before each pass, the first included. */
    lin_status (*rewind)(void *state, lin_error *err);
    /* What *out points to lasts until the next call. *more is false after the last batch. */
    lin_status (*next)(void *state, lin_batch *out, bool *more, lin_error *err);
    lin_rereading rereading;
} lin_batches;

/* Finds where queries start, from their rows' ids. Start from `{0}`. */
typedef struct lin_query_list {
    LIN_VECTOR(int64_t) ids, starts;
    int64_t rows;
} lin_query_list;

LIN_CHECKED lin_status lin_query_list_add(lin_query_list *list, const int64_t *ids, int64_t rows,
                                          lin_error *err);
/* As in lin_targets. The caller frees *starts, and the list too. */
LIN_CHECKED lin_status lin_query_list_finish(lin_query_list *list, int64_t **starts, int64_t *count,
                                             lin_error *err);
void lin_query_list_free(lin_query_list *list);

#endif
