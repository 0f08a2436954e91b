/* dataset.h: what the files that make a lin_dataset share. */
#ifndef LIN_API_DATASET_H
#define LIN_API_DATASET_H

#include "api/trees.h"
#include "data/foreign.h"
#include "engine/kernels.h"

/* A caller's lin_batch_fn as lin_batches. */
typedef struct lin_fetcher {
    lin_batches batches;
    lin_batch_fn *fetch;
    void *user;
    int64_t index;
    LIN_VECTOR(int64_t) queries; /* of a batch that has groups */
    int64_t groups;              /* before it */
} lin_fetcher;

typedef struct lin_owned_dataset {
    lin_dataset dataset; /* first, so that a pointer to one is a pointer to the other */
    lin_loan converted;
    const int64_t *queries;
    lin_fetcher fetcher;
} lin_owned_dataset;

static inline lin_owned_dataset *lin_dataset_owner(const lin_dataset *dataset)
{
    return (lin_owned_dataset *)dataset;
}

/* dataset.c */
/* A data set without cells. */
LIN_CHECKED lin_status lin_dataset_new(int64_t rows, int64_t cols, lin_dataset **out,
                                       lin_error *err);
/* Passes `status` on, and frees *dataset if that is a failure. */
LIN_CHECKED lin_status lin_dataset_keep_if(lin_status status, lin_dataset **dataset);

/* dataset_convert.c */
typedef struct lin_foreign_rows {
    int64_t rows;
    const lin_foreign_column *columns;
} lin_foreign_rows;

/* Gives the data set cells on `side`: float32 if that rounds none, and else float64. */
LIN_CHECKED lin_status lin_dataset_convert(lin_engine *engine, lin_side side,
                                           const lin_foreign_rows *chunks, size_t chunk_count,
                                           lin_dataset *dataset, lin_error *err);

#endif
